//! The coarsest quadtree mesh that is within a vertical distance of the true surface.
//!
//! A triangle is bisected if it is too far from a sample under it, or lies on both land and holes.
//! That forces others to split, whose halves are judged in turn. Nothing else is ever split, so no
//! mesh of these triangles that keeps the bound has fewer.
//!
//! Triangles larger than a tile are judged by their baked errors. Tiles are then refined side by
//! side, and pass each other the vertices on their borders until none is new.

mod budget;
mod join;
mod judge;
mod samples;
mod tile;
mod tolerance;
mod triangle;

use glam::IVec2;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::budget::Budget;
use self::judge::{Job, Judge};
use self::tile::Tile;
pub(crate) use self::tolerance::Tolerance;
use self::triangle::Triangle;
use super::{Region, Surface};
use crate::geo::quadtree::apexes;
use crate::{Result, Terrain};

impl Surface {
    /// The coarsest quadtree mesh of a region that is nowhere further than `max_error_m` above or
    /// below the true surface, exaggeration included. It leaves room for
    /// the rounding to `f32` in a file. It needs no device, and memory follows the size of the result.
    ///
    /// # Errors
    /// If the bound is negative or not finite, a tile cannot be read, or the mesh would have more
    /// than about `max_triangles`, which stops the work early.
    pub fn within(
        terrain: &Terrain,
        max_error_m: f64,
        region: Region,
        max_triangles: u32,
    ) -> Result<Self> {
        let job = Job::new(terrain, max_error_m, region.on(terrain))?;
        let budget = Budget::new(max_triangles);
        let mut summit = Summit::new(&job, &budget);
        for root in Triangle::halves_of(IVec2::ZERO, 2 << terrain.quadtree().top_level) {
            summit.refine(root)?;
        }
        let open = summit.open_tiles();
        budget.forecast(open.keys(), |origin| {
            let mut tile = Tile::new(origin, job.tile_side);
            tile.refine(&job, &[]).map(|_| tile.vertex_count())
        })?;
        let tiles = refine_tiles(&job, &budget, open)?;
        tiles.iter().for_each(|tile| summit.require(tile.centre()));
        let mut pieces: Vec<_> =
            tiles.into_par_iter().map(|tile| tile.surface(&job)).collect::<Result<_>>()?;
        pieces.push(summit.surface()?);
        Ok(join::join(pieces, &job))
    }
}

/// The vertices of the triangles that are larger than a tile, and the centres of the split tiles.
struct Summit<'a> {
    job: &'a Job<'a>,
    budget: &'a Budget,
    judge: Judge<'a>,
    vertices: FxHashSet<IVec2>,
    /// The first samples of the tiles that may need splitting.
    open: Vec<IVec2>,
}

impl<'a> Summit<'a> {
    fn new(job: &'a Job, budget: &'a Budget) -> Self {
        Self { job, budget, judge: Judge::new(job), vertices: Default::default(), open: Vec::new() }
    }

    /// Baked errors are nested, so the halves of a triangle that passes need no judging.
    fn refine(&mut self, triangle: Triangle) -> Result<()> {
        if self.judge.is_surely_fine(triangle)? {
            return Ok(());
        }
        if triangle.node_side() <= self.job.tile_side {
            self.open.push(triangle.middle() & -self.job.tile_side);
            return Ok(());
        }
        let count = self.vertices.len();
        self.require(triangle.middle());
        self.budget.spend(self.vertices.len() - count)?;
        triangle.halves().into_iter().try_for_each(|half| self.refine(half))
    }

    /// Adds a vertex, and those that it needs.
    fn require(&mut self, vertex: IVec2) {
        if self.job.is_below_root(vertex) && self.vertices.insert(vertex) {
            apexes(vertex).into_iter().for_each(|apex| self.require(apex));
        }
    }

    fn open_tiles(&mut self) -> FxHashMap<IVec2, Vec<IVec2>> {
        self.open.drain(..).map(|origin| (origin, Vec::new())).collect()
    }

    /// The triangles that are not in a split tile, in grid space.
    fn surface(mut self) -> Result<Surface> {
        let side = 2 << self.job.terrain.quadtree().top_level;
        let mut open = Triangle::halves_of(IVec2::ZERO, side).to_vec();
        let mut surface = Surface::default();
        let mut indices = FxHashMap::default();
        while let Some(triangle) = open.pop() {
            if self.vertices.contains(&triangle.middle()) {
                let is_above_tiles = triangle.node_side() > self.job.tile_side;
                open.extend(triangle.halves().into_iter().filter(|_| is_above_tiles));
            } else if let Some(corners) = self.judge.on_land(triangle)? {
                surface.triangles.push(corners.map(|corner| {
                    *indices.entry(corner).or_insert_with(|| {
                        surface.positions.push(corner.as_dvec3());
                        surface.positions.len() as u32 - 1
                    })
                }));
            }
        }
        surface.crop(self.job.region);
        Ok(surface)
    }
}

/// Refines tiles, given the vertices that each must take from its neighbours. Returns the split
/// ones, row by row.
fn refine_tiles(
    job: &Job,
    budget: &Budget,
    mut mail: FxHashMap<IVec2, Vec<IVec2>>,
) -> Result<Vec<Tile>> {
    let mut tiles: FxHashMap<IVec2, Tile> = FxHashMap::default();
    while !mail.is_empty() {
        let take = |(origin, given)| {
            (tiles.remove(&origin).unwrap_or_else(|| Tile::new(origin, job.tile_side)), given)
        };
        let mut round = Vec::from_iter(mail.drain().map(take));
        round.sort_unstable_by_key(|(tile, _)| (tile.origin.y, tile.origin.x));
        let refine = |(tile, vertices): &mut (Tile, Vec<IVec2>)| {
            let count = tile.vertex_count();
            *vertices = tile.refine(job, vertices)?;
            budget.spend(tile.vertex_count() - count)
        };
        round.par_iter_mut().try_for_each(refine)?;
        for (tile, new_on_borders) in round {
            for vertex in new_on_borders {
                let neighbour = tile.across(vertex);
                if job.is_below_root(neighbour + job.tile_side / 2) {
                    mail.entry(neighbour).or_default().push(vertex);
                }
            }
            tiles.insert(tile.origin, tile);
        }
    }
    let mut tiles = Vec::from_iter(tiles.into_values().filter(|tile| tile.vertex_count() > 0));
    tiles.sort_unstable_by_key(|tile| (tile.origin.y, tile.origin.x));
    Ok(tiles)
}
