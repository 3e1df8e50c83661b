//! The pieces in which a terrain is kept. Each is a fixed number of 32-bit words.

use std::sync::Arc;

use glam::IVec2;
use rustc_hash::FxHashMap;

use crate::Result;
use crate::bake::TILE_BITS;
use crate::geo::page::{PAGE_BITS, Page};

/// Pages below this level are not kept, because one base tile gives them.
pub const FIRST_KEPT_LEVEL: u32 = TILE_BITS - PAGE_BITS + 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TileId {
    /// Samples with their flags, `TILE_PITCH` a side, starting one before the tile's first cell.
    Base(IVec2),
    /// See [`Geometry`](super::pages::Geometry).
    Geometry(Page),
    /// See [`Slopes`](super::shading::Slopes).
    Shading(Page),
    /// See [`Normals`](super::normals::Normals).
    Normals(Page),
}

impl TileId {
    /// The tile of the same kind that is this many columns to the right.
    pub fn along(self, columns: usize) -> Self {
        let step = IVec2::new(columns as i32, 0);
        match self {
            Self::Base(index) => Self::Base(index + step),
            Self::Geometry(page) => Self::Geometry(page.beside(step)),
            Self::Shading(page) => Self::Shading(page.beside(step)),
            Self::Normals(page) => Self::Normals(page.beside(step)),
        }
    }
}

pub type Words = Arc<Vec<u32>>;

/// Where a terrain's tiles come from.
pub trait Tiles: Send + Sync {
    /// A tile of the pyramid, or nothing where it has no land.
    fn read(&self, id: TileId) -> Result<Option<Words>>;

    /// The start of a page's geometry tile, of which only the heights need be there.
    fn heights(&self, page: Page) -> Result<Option<Words>> {
        self.read(TileId::Geometry(page))
    }
}

/// Where a bake puts tiles.
pub trait Sink: Send {
    /// Takes neighbouring tiles of one row.
    fn put(&mut self, first: TileId, run: Vec<Option<Vec<u32>>>) -> Result<()>;
}

#[derive(Default)]
pub struct InMemory(FxHashMap<TileId, Words>);

impl Tiles for InMemory {
    fn read(&self, id: TileId) -> Result<Option<Words>> {
        Ok(self.0.get(&id).cloned())
    }
}

impl Sink for InMemory {
    fn put(&mut self, first: TileId, run: Vec<Option<Vec<u32>>>) -> Result<()> {
        let kept = run.into_iter().enumerate();
        self.0.extend(kept.filter_map(|(i, words)| Some((first.along(i), Arc::new(words?)))));
        Ok(())
    }
}
