//! The tiles beneath the eye, which say whether it is above the land.

use std::sync::Arc;

use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

use super::page_loader::PageLoader;
use crate::bake::{TILE_BITS, TILE_CELLS};
use crate::geo::page::{PAGE_BITS, Page, positions};
use crate::lod::backface::{BackfaceCullRange, OpeningSpheres};
use crate::store::surface::height_in_tile;
use crate::store::tile::Words;
use crate::{Executor, Projection, Result, Terrain};

#[derive(Debug)]
pub struct Ground {
    terrain: Terrain,
    openings: Arc<OpeningSpheres>,
    tiles: FxHashMap<IVec2, Option<Words>>,
    loader: PageLoader<Option<Words>>,
}

impl Ground {
    pub fn new(terrain: &Terrain, openings: &Arc<OpeningSpheres>) -> Self {
        let (tiles, loader) = Default::default();
        Self { terrain: terrain.clone(), openings: Arc::clone(openings), tiles, loader }
    }

    pub fn mirror(&mut self, other: &Self) {
        self.tiles.clone_from(&other.tiles);
    }

    /// The tiles within `reach` cells of the eye, unless that is far above them all.
    fn near(&self, projection: &Projection, reach: i32) -> Vec<IVec2> {
        let placement = self.terrain.placement();
        let eye = placement.grid_from_world(projection.eye);
        if placement.place(eye).z > self.terrain.range_m()[1] + placement.cell_m().max_element() {
            return Vec::new();
        }
        let last = self.terrain.quadtree().squares(TILE_BITS) - 1;
        let tile = |by: i32| (eye.truncate() + f64::from(by)).floor().as_ivec2() >> TILE_BITS;
        let first = tile(-reach).max(IVec2::ZERO);
        positions(tile(reach).min(last) - first + 1).map(|step| first + step).collect()
    }

    /// Reads the tile beneath the eye, and waits for it.
    pub fn complete(&mut self, projection: &Projection) -> Result<()> {
        let read = |index| Ok((index, self.terrain.base(index)?));
        self.tiles = self.near(projection, 0).into_iter().map(read).collect::<Result<_>>()?;
        Ok(())
    }

    /// Takes in what has been read, and starts reading the tiles round the eye.
    /// One that cannot be read only leaves back-facing land refined.
    pub fn advance(&mut self, executor: &dyn Executor, projection: &Projection) {
        let near = self.near(projection, TILE_CELLS / 2);
        if near.is_empty() {
            return;
        }
        while let Some((page, tile)) = self.loader.take_page() {
            self.tiles.insert(page.index, tile);
        }
        self.tiles.retain(|index, _| near.contains(index));
        for index in near.into_iter().filter(|index| !self.tiles.contains_key(index)) {
            let (terrain, page) =
                (self.terrain.clone(), Page { level: TILE_BITS - PAGE_BITS, index });
            self.loader.start_read(executor, page, move || terrain.base(index));
        }
    }

    pub fn cull_range(&self, projection: &Projection) -> BackfaceCullRange {
        self.openings.cull_range(&self.terrain, projection, |at: DVec2| {
            height_in_tile(self.tiles.get(&(at.floor().as_ivec2() >> TILE_BITS))?.as_ref()?, at)
        })
    }
}
