//! The bytes that imagery is kept in, be it in memory, in the cache or in a `.tfan`.
//!
//! Each page starts with the offsets of the four under it. So the index is as sparse as the picture,
//! and none of it is read on opening.

use std::io::{self, Write};
use std::sync::Arc;

use positioned_io::ReadAt;
use serde::{Deserialize, Serialize};

use super::{ImageryInfo, codec};
use crate::geo::page::Page;
use crate::geo::quadtree::Quadtree;
use crate::store::damage::{damaged, read_exact};

/// Four offsets, the texels' length and checksum, and a checksum of those.
const NODE_BYTES: usize = 44;
/// The offset of a page that is left out.
const ABSENT: u64 = u64::MAX;
/// No page's texels are longer.
const MAX_LENGTH: u32 = 1 << 17;

pub type Bytes = Arc<dyn ReadAt + Send + Sync>;

/// Where imagery is in its file, and what it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Section {
    #[serde(flatten)]
    pub info: ImageryInfo,
    /// Offsets within the section count from here.
    pub offset: u64,
    /// The coarsest page, unless all is transparent.
    pub root: Option<u64>,
}

/// It covers the page's address, so that a page in the wrong place does not pass.
fn checksum(page: Page, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for number in [page.level, page.index.x as u32, page.index.y as u32] {
        hasher.update(&number.to_le_bytes());
    }
    hasher.update(bytes);
    hasher.finalize()
}

/// Which of the pages under its parent a page is, row by row.
pub fn place_in_parent(page: Page) -> usize {
    ((page.index.y & 1) * 2 + (page.index.x & 1)) as usize
}

/// The bytes of a page, given the offsets of those under it.
pub fn record(page: Page, children: [Option<u64>; 4], texels: &[u32]) -> io::Result<Vec<u8>> {
    let encoded = codec::encode(texels)?;
    let mut bytes = Vec::with_capacity(NODE_BYTES + encoded.len());
    bytes.extend(children.iter().flat_map(|child| child.unwrap_or(ABSENT).to_le_bytes()));
    bytes.extend(
        [encoded.len() as u32, checksum(page, &encoded)].map(u32::to_le_bytes).as_flattened(),
    );
    bytes.extend(checksum(page, &bytes).to_le_bytes());
    bytes.extend(encoded);
    Ok(bytes)
}

/// Appends records, and tells where each went.
pub struct Appender<'a> {
    pub out: &'a mut (dyn Write + Send),
    pub end: u64,
}

impl Appender<'_> {
    pub fn append(&mut self, record: &[u8]) -> io::Result<u64> {
        self.out.write_all(record)?;
        self.end += record.len() as u64;
        Ok(self.end - record.len() as u64)
    }
}

impl Section {
    /// Walks down from the root to a page.
    pub(super) fn page(
        &self,
        file: &Bytes,
        tree: Quadtree,
        page: Page,
    ) -> Result<Option<Vec<u32>>, String> {
        let Some(mut offset) = self.root.filter(|_| page.exists(tree)) else { return Ok(None) };
        let above = |level: u32| Page { level, index: page.index >> (level - page.level) };
        let fails = |page: Page, how: &str| {
            let Page { level, index } = page;
            damaged(format!("imagery page {},{} of level {level} {how}", index.x, index.y))
        };
        let read = |offset: u64, bytes: &mut [u8]| {
            read_exact(&**file, self.offset.saturating_add(offset), bytes)
        };
        let node = |page: Page, offset: u64| {
            let mut node = [0; NODE_BYTES];
            read(offset, &mut node)?;
            let (body, sum) = node.split_at(NODE_BYTES - 4);
            let is_sound = checksum(page, body).to_le_bytes() == sum;
            is_sound.then_some(node).ok_or_else(|| fails(page, "fails its checksum"))
        };
        for level in (page.level..tree.top_level).rev() {
            let parent = node(above(level + 1), offset)?;
            offset = u64::from_le_bytes(parent.as_chunks().0[place_in_parent(above(level))]);
            if offset == ABSENT {
                return Ok(None);
            }
        }
        let own = node(page, offset)?;
        let [length, sum] = [8, 9].map(|word| u32::from_le_bytes(own.as_chunks().0[word]));
        let mut bytes = vec![0; length.min(MAX_LENGTH) as usize];
        read(offset + NODE_BYTES as u64, &mut bytes)?;
        if checksum(page, &bytes) != sum {
            return Err(fails(page, "fails its checksum"));
        }
        codec::decode(&bytes).map(Some).ok_or_else(|| fails(page, "does not decode"))
    }
}
