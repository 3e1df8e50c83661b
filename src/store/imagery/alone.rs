//! Imagery in a file of its own, as the cache keeps it: the section, its description as JSON, and
//! the length and checksum of that.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use positioned_io::RandomAccessFile;

use super::{Drape, Imagery};
use crate::geo::quadtree::Quadtree;
use crate::staging::{stage_file, write_error};
use crate::store::Progress;
use crate::store::damage::{damaged, read_exact};
use crate::{Error, Result};

const MAX_JSON_BYTES: u32 = 1 << 16;

pub fn write(drape: Drape, path: &Path, progress: Progress) -> Result<()> {
    let mut file = stage_file(path)?;
    let section = drape.write(&mut file, 0, path, progress)?;
    let finish = || -> io::Result<()> {
        let json = serde_json::to_vec(&section)?;
        let end = [json.len() as u32, crc32fast::hash(&json)].map(u32::to_le_bytes);
        file.write_all(&[&json, end.as_flattened()].concat())?;
        file.commit()
    };
    finish().map_err(|cause| write_error(path, cause))
}

pub fn open(path: &Path, terrain: Quadtree, on_error: fn(Error) -> Error) -> Result<Imagery> {
    let read = || {
        let opened = File::open(path)
            .and_then(|file| Ok((file.metadata()?.len(), RandomAccessFile::try_new(file)?)));
        let (file_length, file) = opened.map_err(|cause| cause.to_string())?;
        let (mut end, json_end) = ([[0; 4]; 2], file_length.saturating_sub(8));
        read_exact(&file, json_end, end.as_flattened_mut())?;
        let [length, checksum] = end.map(u32::from_le_bytes);
        let mut json = vec![0; length.min(MAX_JSON_BYTES) as usize];
        read_exact(&file, json_end.saturating_sub(length.into()), &mut json)?;
        if crc32fast::hash(&json) != checksum {
            return Err(damaged("its description fails its checksum"));
        }
        Ok((serde_json::from_slice(&json).map_err(damaged)?, file))
    };
    let (section, file) = read().map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
    Imagery::new(section, terrain, Arc::new(file), path, on_error)
}
