//! The full-resolution samples that the checks measure against.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{DVec2, DVec3, IVec2};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cell::Cell;
use crate::bake::sample::height;
use crate::bake::{TILE_BITS, TILE_CELLS, TILE_PITCH};
use crate::geo::page::positions;
use crate::store::tile::Words;
use crate::{Projection, Result, Terrain};

/// A terrain of up to this many tiles is checked whole: about 6,000² samples.
const MOST_WHOLE: u64 = 576;
/// How many tiles of a larger one are checked.
const SAMPLED: usize = 256;
const MOST_TRIES: u32 = 200_000;

/// One tile of samples.
#[derive(Debug)]
pub(super) struct Tile {
    pub origin: IVec2,
    /// How many samples it stands for. Its far edges count only at the grid's.
    pub size: IVec2,
    pub words: Words,
}

impl Tile {
    /// A sample by its position in the grid.
    pub fn sample(&self, at: IVec2) -> u32 {
        let local = (at - self.origin + 1).as_usizevec2();
        self.words[local.y * TILE_PITCH + local.x]
    }
}

/// The true surface: all of it, or tiles of 256² cells from all over a view where that is too much.
#[derive(Debug)]
pub struct Truth {
    pub(super) terrain: Terrain,
    pub(super) tiles: Vec<Tile>,
    cells: IVec2,
    pub(super) core_m: Option<DVec3>,
    numbers: FxHashMap<IVec2, usize>,
}

impl Truth {
    /// Reads the samples.
    ///
    /// # Errors
    /// If a tile cannot be read.
    pub fn new(terrain: &Terrain, projection: &Projection) -> Result<Self> {
        let tree = terrain.quadtree();
        let indices = match Self::covers_all(terrain) {
            true => positions(tree.squares(TILE_BITS)).collect(),
            false => spread_over_view(terrain, projection),
        };
        let empty = Arc::new(vec![0; TILE_PITCH.pow(2)]);
        let read = |&index: &IVec2| {
            let origin = index << TILE_BITS;
            let is_last = (origin + TILE_CELLS).cmpge(tree.cells);
            let size = IVec2::select(is_last, tree.cells + 1 - origin, IVec2::splat(TILE_CELLS));
            Ok(Tile { origin, size, words: terrain.base(index)?.unwrap_or_else(|| empty.clone()) })
        };
        let tiles = indices.par_iter().map(read).collect::<Result<_>>()?;
        Ok(Self {
            terrain: terrain.clone(),
            tiles,
            cells: tree.cells,
            core_m: terrain.placement().core_m(),
            numbers: indices.into_iter().zip(0..).collect(),
        })
    }

    /// How many tiles it has, and how many the terrain has.
    pub fn tiles(&self) -> [u64; 2] {
        [self.tiles.len() as u64, tile_count(&self.terrain)]
    }

    pub(super) fn covers_all(terrain: &Terrain) -> bool {
        tile_count(terrain) <= MOST_WHOLE
    }

    /// Where in `tiles` the tile in this column and row is.
    pub(super) fn number(&self, index: IVec2) -> Option<usize> {
        self.numbers.get(&index).copied()
    }

    /// A cell, if it is valid. Nothing is known of one whose tile was not read.
    pub(super) fn cell(&self, at: IVec2) -> Option<Option<Cell>> {
        if at.cmplt(IVec2::ZERO).any() || at.cmpge(self.cells).any() {
            return Some(None);
        }
        self.number(at >> TILE_BITS).map(|number| Cell::at(&self.tiles[number], at))
    }

    /// The world position of a tile's sample.
    pub(super) fn position(&self, tile: &Tile, at: IVec2) -> DVec3 {
        self.terrain.placement().world_from_grid(at.extend(height(tile.sample(at))).as_dvec3())
    }
}

fn tile_count(terrain: &Terrain) -> u64 {
    terrain.quadtree().squares(TILE_BITS).as_u64vec2().element_product()
}

/// The tiles under points that are spread evenly over the picture and over the logarithm of depth,
/// so that every level of the mesh is measured.
fn spread_over_view(terrain: &Terrain, projection: &Projection) -> Vec<IVec2> {
    // Its multiples fill a cube evenly.
    const STEP: DVec3 = DVec3::new(0.819_172_513_396, 0.671_043_606_704, 0.549_700_477_902);
    let (placement, cells) = (terrain.placement(), terrain.quadtree().cells.as_dvec2());
    let [low_m, high_m] = terrain.range_m();
    let [low, high] = terrain.range().map(f64::from);
    let middle = placement.world_from_grid((cells / 2.0).extend(low.midpoint(high)));
    let across_m = placement.ellipsoid().map_or(f64::INFINITY, |body| 2.0 * body.equator_m);
    let radius_m = (placement.cell_m() * cells).length().min(across_m) + high_m - low_m;
    let far_m = projection.eye.distance(middle) + radius_m;
    let near_m = (far_m - 2.0 * radius_m).max(placement.cell_m().min_element());

    let [near_m, far_m] = if projection.is_parallel { projection.land_m } else { [near_m, far_m] };

    let mut indices = BTreeSet::new();
    for shares in (1..MOST_TRIES).map(|i| (STEP * f64::from(i)).fract()) {
        let depth_m = near_m * (far_m / near_m).powf(shares.z);
        let pixel = shares.truncate() * projection.size.as_dvec2();
        let grid = placement.grid_from_world(projection.unproject(pixel.extend(depth_m)));
        let (at, on_land) =
            (grid.truncate(), placement.world_from_grid(grid.with_z(grid.z.clamp(low, high))));
        if at.cmpge(DVec2::ZERO).all()
            && at.cmplt(cells).all()
            && projection.shows(projection.project(on_land))
        {
            indices.insert((at.as_ivec2() >> TILE_BITS).to_array());
        }
        if indices.len() == SAMPLED {
            break;
        }
    }
    indices.into_iter().map(IVec2::from).collect()
}
