//! Reads a `.tfan` file a tile at a time. Opening one takes the same time whatever its size.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use positioned_io::RandomAccessFile;

use super::{
    ENTRY_BYTES, Entry, FIRST_VERSION, HEADER_NUMBER, MAGIC, PREAMBLE_BYTES, VERSION, checksum,
    codec, entry_offset, index_end, number_of, signature,
};
use crate::geo::page::Page;
use crate::geo::quadtree::Quadtree;
use crate::source::check_size;
use crate::store::Imagery;
use crate::store::damage::{TRUNCATED, damaged, read_exact};
use crate::store::header::Header;
use crate::store::tile::{TileId, Tiles, Words};
use crate::{Error, Result};

/// No tile or header is longer.
const MAX_LENGTH: u32 = 1 << 20;

pub struct Reader {
    path: PathBuf,
    file: Arc<RandomAccessFile>,
    tree: Quadtree,
    /// Where the tiles end, and the imagery or the header starts.
    tiles_end: u64,
}

impl Reader {
    pub fn open(path: &Path) -> Result<(Header, Self)> {
        let open = || {
            let unreadable = |cause| format!("{cause}; check the path");
            let mut file = File::open(path).map_err(unreadable)?;
            let mut preamble = Vec::new();
            (&file).take(PREAMBLE_BYTES).read_to_end(&mut preamble).map_err(unreadable)?;
            let length = file.seek(SeekFrom::End(0)).map_err(unreadable)?;
            let file = RandomAccessFile::try_new(file).map_err(unreadable)?;
            let (version, entry) = parse_preamble(&preamble)?;
            let header = read_header(&file, version, entry, length)?;
            let tiles_end = header.imagery.as_ref().map_or(entry.offset, |section| section.offset);
            let tree = header.quadtree();
            if !(index_end(tree)..=entry.offset).contains(&tiles_end) {
                return Err(damaged("its imagery is not where it can be"));
            }
            Ok((header, Self { path: path.to_owned(), file: Arc::new(file), tree, tiles_end }))
        };
        open().map_err(|cause| Error::Read { path: path.to_owned(), cause })
    }

    pub fn imagery(&self, header: &Header) -> Result<Option<Imagery>> {
        let open = |section| {
            Imagery::new(section, self.tree, self.file.clone(), &self.path, |error| error)
        };
        header.imagery.clone().map(open).transpose()
    }

    /// Calls `write_at` with the offset and the bytes of each part of the index and of each tile, whose
    /// checksum it verifies. Returns the offset at which the tiles end.
    pub(super) fn copy_tiles(
        &self,
        mut write_at: impl FnMut(u64, &[u8]) -> Result<()>,
    ) -> Result<u64> {
        let read_error = |cause| Error::Read { path: self.path.clone(), cause };
        let tiles_start = index_end(self.tree);
        let mut tile_numbers = 0..;
        for offset in (PREAMBLE_BYTES..tiles_start).step_by(MAX_LENGTH as usize) {
            let mut index = vec![0; (tiles_start - offset).min(MAX_LENGTH.into()) as usize];
            read_exact(&*self.file, offset, &mut index).map_err(read_error)?;
            write_at(offset, &index)?;
            for (&entry, number) in index.as_chunks().0.iter().zip(&mut tile_numbers) {
                let entry = Entry::from_bytes(entry);
                let tile = read_entry(&self.file, entry, number).map_err(read_error)?;
                if tile.is_empty() {
                    continue;
                }
                if entry.offset < tiles_start
                    || entry.offset.saturating_add(entry.length.into()) > self.tiles_end
                {
                    return Err(read_error(damaged(format!(
                        "tile {number} is outside the tile data"
                    ))));
                }
                write_at(entry.offset, &tile)?;
            }
        }
        Ok(self.tiles_end)
    }

    fn tile(&self, id: TileId, planes: usize) -> Result<Option<Words>, String> {
        let number = number_of(self.tree, id);
        let mut entry = [0; ENTRY_BYTES as usize];
        read_exact(&*self.file, entry_offset(number), &mut entry)?;
        let bytes = read_entry(&self.file, Entry::from_bytes(entry), number)?;
        if bytes.is_empty() {
            return Ok(None);
        }
        let words = codec::decode(id, &bytes, planes);
        Ok(Some(Arc::new(words.ok_or_else(|| damaged(format!("tile {number} does not decode")))?)))
    }
}

impl Tiles for Reader {
    fn read(&self, id: TileId) -> Result<Option<Words>> {
        self.tile(id, usize::MAX).map_err(|cause| Error::Read { path: self.path.clone(), cause })
    }

    fn heights(&self, page: Page) -> Result<Option<Words>> {
        let tile = self.tile(TileId::Geometry(page), 1);
        tile.map_err(|cause| Error::Read { path: self.path.clone(), cause })
    }
}

/// Returns the format version and the header's entry.
fn parse_preamble(preamble: &[u8]) -> Result<(u32, Entry), String> {
    if !preamble.iter().zip(MAGIC).all(|(byte, magic)| *byte == magic) {
        return Err("it is not a .tfan file, or its start is damaged; copy or bake it again".into());
    }
    let &[start, entry] = preamble.as_chunks().0 else { return Err(TRUNCATED.into()) };
    let version = u32::from_le_bytes(start.as_chunks().0[2]);
    if start[..] != signature(version) {
        return Err(damaged("its version fails its checksum"));
    }
    if !(FIRST_VERSION..=VERSION).contains(&version) {
        let (age, remedy) = if version > VERSION {
            ("newer", "upgrade terrafan")
        } else {
            ("older", "bake it again")
        };
        return Err(format!(
            "it is of format version {version}, which is {age} than the versions {FIRST_VERSION} to {VERSION} that this \
             terrafan reads; {remedy}"
        ));
    }
    Ok((version, Entry::from_bytes(entry)))
}

fn read_header(
    file: &RandomAccessFile,
    version: u32,
    entry: Entry,
    file_length: u64,
) -> Result<Header, String> {
    if entry.offset.saturating_add(entry.length.into()) > file_length {
        return Err("the file is truncated or damaged; copy or bake it again".into());
    }
    let mut header: Header =
        serde_json::from_slice(&read_entry(file, entry, HEADER_NUMBER)?).map_err(damaged)?;
    let size = header.meta.size;
    check_size(size)?;
    if version == FIRST_VERSION {
        header.remove_pole_caps();
    }
    let has_period =
        header.period.is_none_or(|cells| matches!(size.x.checked_sub(cells), Some(0 | 1)));
    let has_period = has_period && (header.period.is_some() || header.get_pole_caps().is_empty());
    if size.min_element() < 2 || !has_period || index_end(header.quadtree()) > entry.offset {
        return Err(damaged(format!(
            "it cannot hold the {}x{} samples that it claims",
            size.x, size.y
        )));
    }
    if !header.tally.range.is_some_and(|range| range.is_sorted() && header.rounding.holds(range)) {
        return Err(damaged("its heights do not fit its steps"));
    }
    Ok(header)
}

fn read_entry(file: &RandomAccessFile, entry: Entry, number: u64) -> Result<Vec<u8>, String> {
    let mut bytes = vec![0; entry.length.min(MAX_LENGTH) as usize];
    let read = read_exact(file, entry.offset, &mut bytes);
    if let Err(cause) = read
        && cause != TRUNCATED
    {
        return Err(cause);
    }
    if checksum(number, entry.offset, &bytes) != entry.checksum {
        let what =
            if number == HEADER_NUMBER { "its header".into() } else { format!("tile {number}") };
        return Err(damaged(what + " fails its checksum"));
    }
    Ok(bytes)
}
