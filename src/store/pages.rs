//! Makes pages out of a terrain's tiles.

use std::sync::Arc;

use glam::{IVec2, Vec4};

use super::Terrain;
use super::normals::Normals;
use super::shading::Slopes;
use super::slopes::slopes_in_tile;
use super::tile::{FIRST_KEPT_LEVEL, TileId, Words};
use crate::bake::cpu::bake_exact;
use crate::bake::record::Packed;
use crate::bake::sample::{HEIGHT_MASK, ON_SURFACE};
use crate::bake::tilt::{Tilt, rises};
use crate::bake::{Baked, NodeRecord, TILE_BITS, TILE_CELLS, TILE_PITCH};
use crate::geo::page::{
    NODES_IN_PAGE, PAGE_BITS, PAGE_NODES, PAGE_SAMPLES, Page, SAMPLES_IN_PAGE, positions,
};
use crate::geo::quadtree::{CORNERS, centre_above, centre_of};
use crate::{Error, Result};

/// What a mesh is chosen from and placed by: a page's heights, its records and the first words of
/// its tilts, each row by row. For Phong and Gouraud shading, its [`Normals`] follow.
#[derive(Debug, Clone)]
pub struct Geometry(pub Words);

impl Geometry {
    pub const RISES_AT: usize = SAMPLES_IN_PAGE + 4 * NODES_IN_PAGE;
    pub const WORDS: usize = Self::RISES_AT + NODES_IN_PAGE;

    pub fn words(
        samples: impl Iterator<Item = u32>,
        records: &[Packed],
        tilts: &[Tilt],
    ) -> Vec<u32> {
        let mut words = Vec::with_capacity(Self::WORDS);
        samples.for_each(|sample| words.push(sample & HEIGHT_MASK));
        words.extend(records.as_flattened());
        words.extend(tilts.iter().map(|tilt| tilt[0]));
        words
    }

    pub fn heights(&self) -> &[u32] {
        &self.0[..SAMPLES_IN_PAGE]
    }

    pub fn records(&self) -> &[Packed] {
        self.0[SAMPLES_IN_PAGE..Self::RISES_AT].as_chunks().0
    }

    pub fn packed_rises(&self) -> &[u32] {
        &self.0[Self::RISES_AT..Self::WORDS]
    }

    pub fn normals(&self) -> Option<Normals<'_>> {
        Some(Normals(&self.0[Self::WORDS..])).filter(|normals| !normals.0.is_empty())
    }

    pub fn height(&self, local: IVec2) -> i32 {
        self.heights()[(local.y * PAGE_SAMPLES as i32 + local.x) as usize] as i32
    }

    /// The record of the node whose centre is at this sample of the page.
    pub fn record(&self, local: IVec2) -> NodeRecord {
        NodeRecord::unpack(self.records()[node_index(local)])
    }

    pub fn rises(&self, local: IVec2) -> Vec4 {
        rises(self.packed_rises()[node_index(local)])
    }
}

/// The index in its page of the node whose centre is at a sample.
pub fn node_index(local: IVec2) -> usize {
    (local.y / 2 * PAGE_NODES as i32 + local.x / 2) as usize
}

/// How many of a square's cells are valid.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Cover {
    #[default]
    None,
    Part,
    All,
}

/// The base tile that a fine page comes from, and where the page starts in it.
pub(super) fn in_base(page: Page) -> (IVec2, IVec2) {
    (page.origin() >> TILE_BITS, page.origin() % TILE_CELLS)
}

/// Bakes a level's nodes from a place in a base tile: a page of them, or as many as the tile has.
pub(super) fn bake_page(tile: &[u32], start: IVec2, level: u32, with_normals: bool) -> Baked {
    let samples = &tile[start.y as usize * TILE_PITCH + start.x as usize..];
    let side = TILE_CELLS.min(1 << (PAGE_BITS + level));
    bake_exact(samples, side, level..level + 1, with_normals.then_some(level))
}

/// The samples of a fine page, with their flags.
fn samples_in(tile: &[u32], page: Page) -> impl Iterator<Item = u32> {
    let start = (in_base(page).1 + 1).as_usizevec2();
    let (stride, side) = (1 << page.level, PAGE_SAMPLES as usize);
    let rows = tile[start.y * TILE_PITCH + start.x..].chunks(TILE_PITCH).step_by(stride).take(side);
    rows.flat_map(move |row| row.iter().step_by(stride).take(side).copied())
}

fn fine_geometry(tile: &[u32], page: Page) -> Vec<u32> {
    let baked = bake_page(tile, in_base(page).1, page.level, false);
    Geometry::words(samples_in(tile, page), &baked.levels[0], &baked.tilts[0])
}

impl Terrain {
    pub(crate) fn base(&self, index: IVec2) -> Result<Option<Words>> {
        let id = TileId::Base(index);
        self.store.recent.get_or_insert_with(&id, || self.store.tiles.read(id))
    }

    pub(super) fn geometry_with_land(&self, page: Page) -> Result<Option<Words>> {
        if page.level >= FIRST_KEPT_LEVEL {
            return self.store.tiles.read(TileId::Geometry(page));
        }
        Ok(self.base(in_base(page).0)?.map(|tile| Arc::new(fine_geometry(&tile, page))))
    }

    /// A page of `count` words that start with `each` for every sample. One with no land still owns
    /// the vertices on its far borders, which its neighbours' fans use.
    pub(super) fn with_borders(
        &self,
        page: Page,
        each: usize,
        count: usize,
        read: fn(&Self, Page) -> Result<Option<Words>>,
    ) -> Result<Words> {
        if let Some(words) = read(self, page)? {
            return Ok(words);
        }
        let mut words = vec![0; count];
        let start = |at: IVec2| each * (at.y * PAGE_SAMPLES as i32 + at.x) as usize;
        for step in [IVec2::X, IVec2::Y] {
            if page.beside(step).exists(self.quadtree())
                && let Some(neighbour) = read(self, page.beside(step))?
            {
                for theirs in (0..PAGE_SAMPLES as i32).map(|i| (1 - step) * i) {
                    words[start(theirs + (step << PAGE_BITS))..][..each]
                        .copy_from_slice(&neighbour[start(theirs)..][..each]);
                }
            }
        }
        Ok(Arc::new(words))
    }

    pub(crate) fn geometry(&self, page: Page) -> Result<Geometry> {
        self.with_borders(page, 1, Geometry::WORDS, Self::geometry_with_land).map(Geometry)
    }

    pub(crate) fn slopes(&self, page: Page) -> Result<Slopes> {
        let found = if page.level >= FIRST_KEPT_LEVEL {
            self.store.tiles.read(TileId::Shading(page))?.map(|words| Slopes::from_words(&words))
        } else {
            self.base(in_base(page).0)?.map(|tile| {
                Slopes::new(
                    slopes_in_tile(&tile, page, self.quadtree()),
                    &fine_geometry(&tile, page),
                )
            })
        };
        Ok(found.unwrap_or_default())
    }

    /// A page's samples, of whose flags only `ON_SURFACE` is right. It may be set beyond the grid.
    /// Nothing is baked for them.
    pub(crate) fn samples(&self, page: Page) -> Result<Option<Vec<u32>>> {
        if page.level < FIRST_KEPT_LEVEL {
            return Ok(self.base(in_base(page).0)?.map(|tile| samples_in(&tile, page).collect()));
        }
        let Some(words) = self.store.tiles.heights(page)? else { return Ok(None) };
        let slopes = self.has_holes().then(|| self.slopes(page)).transpose()?;
        let flagged = |(at, height): (IVec2, &u32)| {
            let is_land = slopes.as_ref().is_none_or(|slopes| slopes.is_amid_land(at));
            height | if is_land { ON_SURFACE } else { 0 }
        };
        Ok(Some(
            positions(IVec2::splat(PAGE_SAMPLES as i32)).zip(&words[..]).map(flagged).collect(),
        ))
    }

    /// A page's geometry if it has land, which is kept for a while.
    pub(crate) fn recent_geometry(&self, page: Page) -> Result<Option<Geometry>> {
        let read = || self.geometry_with_land(page);
        Ok(self.store.recent.get_or_insert_with(&TileId::Geometry(page), read)?.map(Geometry))
    }

    /// The record of the node with this centre, which must overlap the grid.
    pub(crate) fn record(&self, centre: IVec2, level: u32) -> Result<NodeRecord> {
        let page = Page::owning(centre, level);
        let geometry = self.recent_geometry(page)?;
        Ok(geometry.map(|geometry| geometry.record(page.local(centre))).unwrap_or_default())
    }

    /// What the bake found for every node: level after level from the finest, row by row. It takes
    /// about 15 bytes for each sample of the terrain.
    ///
    /// # Errors
    /// If a tile cannot be read, or the terrain has more than 2²⁶ nodes.
    pub fn records(&self) -> Result<Vec<NodeRecord>> {
        let tree = self.quadtree();
        if tree.node_count() > 1 << 26 {
            return Err(Error::TooLarge("the terrain has too many nodes to list".into()));
        }
        let of_level = |level| positions(tree.nodes_at(level)).map(move |node| (node, level));
        let nodes = (0..=tree.top_level).flat_map(of_level);
        nodes.map(|(node, level)| self.record(centre_of(node, level), level)).collect()
    }

    /// How much land there is in the aligned square of `1 << level` cells that holds a cell. The
    /// square must be within the root's.
    pub(crate) fn cover(&self, cell: IVec2, level: u32) -> Result<Cover> {
        let (tree, first) = (self.quadtree(), cell >> level << level);
        let (covered, whole) = if first.cmplt(IVec2::ZERO).any() || first.cmpge(tree.cells).any() {
            (false, false)
        } else if !self.has_holes() {
            (true, (first + (1 << level)).cmple(tree.cells).all())
        } else if level > tree.top_level {
            (true, false)
        } else {
            let centre = centre_above(cell, level);
            let toward = 2 * IVec2::from(cell.cmpge(centre)) - 1;
            let bit = 1 << CORNERS.iter().take_while(|&&corner| corner != toward).count();
            let record = self.record(centre, level)?;
            (record.covered & bit != 0, record.whole & bit != 0)
        };
        Ok(match (covered, whole) {
            (false, _) => Cover::None,
            (true, false) => Cover::Part,
            (true, true) => Cover::All,
        })
    }
}
