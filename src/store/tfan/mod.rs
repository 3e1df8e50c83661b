//! The `.tfan` file: a preamble, an index, compressed tiles and a header. `docs/format.md` is its
//! specification.

mod codec;
mod reader;
mod writer;

pub use reader::Reader;
pub use writer::bake_file;
pub(super) use writer::{bake_source, copy_with_imagery};

use super::tile::{FIRST_KEPT_LEVEL, TileId};
use crate::bake::{FIRST_KEPT_NORMALS, TILE_BITS};
use crate::geo::page::Page;
use crate::geo::quadtree::Quadtree;

/// As in PNG, it shows a transfer that changed line endings or dropped the top bit.
pub const MAGIC: [u8; 8] = *b"\x89TFAN\r\n\x1a";
pub(super) const VERSION: u32 = 3;
/// The oldest version that is read. Its globes have no pole caps.
const FIRST_VERSION: u32 = 2;
/// The magic, the version, their checksum, and the header's entry.
const PREAMBLE_BYTES: u64 = 32;
const ENTRY_BYTES: u64 = 16;
/// What stands for a tile's number in the header's checksum.
const HEADER_NUMBER: u64 = u64::MAX;

/// Where some bytes are in the file. A tile with no land has none.
#[derive(Debug, Clone, Copy)]
struct Entry {
    offset: u64,
    length: u32,
    checksum: u32,
}

/// The checksum covers the tile's number, so an entry that is blank or misplaced does not pass.
fn checksum(number: u64, offset: u64, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for part in [&number.to_le_bytes(), &offset.to_le_bytes(), bytes] {
        hasher.update(part);
    }
    hasher.finalize()
}

impl Entry {
    fn new(number: u64, offset: u64, bytes: &[u8]) -> Self {
        Self { offset, length: bytes.len() as u32, checksum: checksum(number, offset, bytes) }
    }

    fn to_bytes(self) -> [u8; ENTRY_BYTES as usize] {
        let all = u128::from(self.checksum) << 96 | u128::from(self.length) << 64;
        (all | u128::from(self.offset)).to_le_bytes()
    }

    fn from_bytes(bytes: [u8; ENTRY_BYTES as usize]) -> Self {
        let all = u128::from_le_bytes(bytes);
        Self { offset: all as u64, length: (all >> 64) as u32, checksum: (all >> 96) as u32 }
    }
}

/// The first half of the preamble, which every version will keep.
fn signature(version: u32) -> Vec<u8> {
    let start = [&MAGIC[..], &version.to_le_bytes()].concat();
    [&start[..], &crc32fast::hash(&start).to_le_bytes()].concat()
}

/// How many entries of the index come before those of a level's pages.
fn tiles_before(tree: Quadtree, level: u32) -> u64 {
    let tiles = |k| Page::count(tree, k).as_u64vec2().element_product() * kinds_at(k);
    let pages: u64 = (FIRST_KEPT_LEVEL..level).map(tiles).sum();
    tree.squares(TILE_BITS).as_u64vec2().element_product() + pages
}

/// How many kinds of tile a level's pages have.
fn kinds_at(level: u32) -> u64 {
    if level < FIRST_KEPT_NORMALS { 2 } else { 3 }
}

/// A tile's place in the index.
fn number_of(tree: Quadtree, id: TileId) -> u64 {
    let of_page = |page: Page, kind: i32| {
        let count = Page::count(tree, page.level);
        (tiles_before(tree, page.level), count, page.index.with_y(kind * count.y + page.index.y))
    };
    let (before, count, index) = match id {
        TileId::Base(index) => (0, tree.squares(TILE_BITS), index),
        TileId::Geometry(page) => of_page(page, 0),
        TileId::Shading(page) => of_page(page, 1),
        TileId::Normals(page) => of_page(page, 2),
    };
    before + index.y as u64 * count.x as u64 + index.x as u64
}

fn entry_offset(number: u64) -> u64 {
    PREAMBLE_BYTES + ENTRY_BYTES * number
}

/// Where the index ends and the tiles start.
fn index_end(tree: Quadtree) -> u64 {
    entry_offset(tiles_before(tree, tree.top_level + 1))
}
