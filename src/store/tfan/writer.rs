//! Writes a `.tfan` file as its tiles are baked.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use rayon::prelude::*;

use super::{
    Entry, HEADER_NUMBER, Reader, VERSION, codec, entry_offset, index_end, number_of, signature,
};
use crate::bake::Baker;
use crate::geo::quadtree::Quadtree;
use crate::source::snapshot::FileSnapshot;
use crate::staging::{stage_file, write_error};
use crate::store::build::{Progress, build};
use crate::store::header::Header;
use crate::store::tile::{Sink, TileId};
use crate::{Drape, Metadata, Result, Source};

/// Bakes a source of any size into a `.tfan` file, which [`Terrain::open`](crate::Terrain::open)
/// streams. The file appears only once it is whole, and its bytes do not depend on the baker.
///
/// # Errors
/// If the source cannot be read or makes no surface, or the file cannot be written. A file that was
/// at `path` is then unharmed.
pub fn bake_file(
    source: &mut dyn Source,
    path: impl AsRef<Path>,
    baker: &Baker,
    progress: Progress,
) -> Result<()> {
    bake_source(source, None, FileSnapshot::default(), path.as_ref(), baker, progress)
}

/// As [`bake_file`], with optional imagery. Fails if a file of `snapshot` or of `drape` changes.
pub fn bake_source(
    source: &mut dyn Source,
    drape: Option<Drape>,
    mut snapshot: FileSnapshot,
    path: &Path,
    baker: &Baker,
    progress: Progress,
) -> Result<()> {
    let drape =
        drape.map(|drape| reopen_drape(&drape, source.metadata(), &mut snapshot)).transpose()?;
    let built = build(source, baker, &mut |tree| Writer::new(path, tree), progress);
    let built = snapshot.validate(built)?;
    built.sink.finish(built.header, drape, &snapshot, progress)
}

/// Writes the tiles of the `.tfan` at `input_path` unchanged, with `meta`, and with `drape` replacing
/// any imagery. Fails if a tile is corrupt, or a file of `snapshot` or of `drape` changes.
pub fn copy_with_imagery(
    input_path: &Path,
    meta: &Metadata,
    drape: Drape,
    mut snapshot: FileSnapshot,
    path: &Path,
    progress: Progress,
) -> Result<()> {
    let drape = reopen_drape(&drape, meta, &mut snapshot)?;
    let (header, reader) = snapshot.validate(Reader::open(input_path))?;
    let mut writer = Writer::new(path, header.quadtree())?;
    writer.end = snapshot.validate(reader.copy_tiles(|offset, bytes| {
        writer.write_at(offset, bytes).map_err(|cause| write_error(path, cause))
    }))?;
    writer.finish(Header { meta: meta.clone(), ..header }, Some(drape), &snapshot, progress)
}

/// Adds the files of `drape` to `snapshot`, and reads their headers again so that none predates it.
fn reopen_drape(drape: &Drape, meta: &Metadata, snapshot: &mut FileSnapshot) -> Result<Drape> {
    drape.check(meta)?;
    snapshot.add_files(drape.files());
    Drape::new(drape.path(), meta)
}

impl Drape {
    /// As [`bake_file`], with this picture stored in the file too. `progress` runs once for the
    /// heights and once for the picture.
    ///
    /// # Errors
    /// As [`bake_file`], or if the picture was placed on another terrain, cannot be read or changes
    /// during the bake.
    pub fn bake_file(
        self,
        source: &mut dyn Source,
        path: impl AsRef<Path>,
        baker: &Baker,
        progress: Progress,
    ) -> Result<()> {
        bake_source(source, Some(self), FileSnapshot::default(), path.as_ref(), baker, progress)
    }
}

struct Writer<'a> {
    path: &'a Path,
    file: AtomicWriteFile,
    tree: Quadtree,
    /// Where the next bytes go.
    end: u64,
}

impl<'a> Writer<'a> {
    fn new(path: &'a Path, tree: Quadtree) -> Result<Self> {
        Ok(Self { path, file: stage_file(path)?, tree, end: index_end(tree) })
    }

    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.write_all(bytes)
    }

    fn append(&mut self, number: u64, bytes: &[u8]) -> io::Result<Entry> {
        let entry = Entry::new(number, self.end, bytes);
        if !bytes.is_empty() {
            self.write_at(self.end, bytes)?;
        }
        self.end += bytes.len() as u64;
        Ok(entry)
    }

    fn put_run(&mut self, first: TileId, run: Vec<Option<Vec<u32>>>) -> io::Result<()> {
        let encode =
            |tile: Option<Vec<u32>>| tile.map_or(Ok(Vec::new()), |t| codec::encode(first, &t));
        let encoded: Vec<Vec<u8>> = run.into_par_iter().map(encode).collect::<io::Result<_>>()?;
        let first = number_of(self.tree, first);
        let mut entries = Vec::new();
        for (number, bytes) in (first..).zip(&encoded) {
            entries.extend(self.append(number, bytes)?.to_bytes());
        }
        self.write_at(entry_offset(first), &entries)
    }

    fn finish(
        mut self,
        mut header: Header,
        drape: Option<Drape>,
        snapshot: &FileSnapshot,
        progress: Progress,
    ) -> Result<()> {
        let path = self.path;
        let failed = |cause| write_error(path, cause);
        if let Some(drape) = drape {
            self.file.seek(SeekFrom::Start(self.end)).map_err(failed)?;
            let section = drape.write(&mut self.file, self.end, path, progress);
            header.imagery = Some(snapshot.validate(section)?);
            self.end = self.file.stream_position().map_err(failed)?;
        }
        self.commit(&header).map_err(failed)
    }

    /// The preamble goes in last, so that no unfinished file passes for a terrain.
    fn commit(mut self, header: &Header) -> io::Result<()> {
        let entry = self.append(HEADER_NUMBER, &serde_json::to_vec(header)?)?;
        self.write_at(0, &[&signature(VERSION)[..], &entry.to_bytes()].concat())?;
        self.file.commit()
    }
}

impl Sink for Writer<'_> {
    fn put(&mut self, first: TileId, run: Vec<Option<Vec<u32>>>) -> Result<()> {
        self.put_run(first, run).map_err(|cause| write_error(self.path, cause))
    }
}
