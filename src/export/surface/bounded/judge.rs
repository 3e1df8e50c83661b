//! Decides whether a triangle must be split, from what the bake found or from the samples.

use glam::{DVec2, IVec2, IVec3, dvec2};

use super::samples::Samples;
use super::tolerance::Tolerance;
use super::triangle::Triangle;
use crate::bake::TILE_CELLS;
use crate::export::Region;
use crate::geo::page::Page;
use crate::geo::quadtree::{SIDES, level_of};
use crate::store::pages::{Cover, Geometry};
use crate::store::tile::Words;
use crate::{Result, Terrain};

/// Nodes of this many cells a side, or more, are looked up before any sample is read.
const LOOKED_UP_SIDE: i32 = 32;
/// In a region of more cells than this the look-up is final, so that a coarse mesh reads few tiles.
const MOST_MEASURED_CELLS: i64 = 1 << 26;

/// What is to be meshed.
pub struct Job<'a> {
    pub terrain: &'a Terrain,
    pub region: Region,
    /// A tile's side in cells, or the root's if that is less.
    pub tile_side: i32,
    pub tolerance: Tolerance,
    trusts_bake: bool,
}

impl<'a> Job<'a> {
    pub fn new(terrain: &'a Terrain, max_error_m: f64, region: Region) -> Result<Self> {
        Ok(Self {
            terrain,
            region,
            tile_side: TILE_CELLS.min(2 << terrain.quadtree().top_level),
            tolerance: Tolerance::new(terrain, max_error_m, region)?,
            trusts_bake: region.size().as_i64vec2().element_product() > MOST_MEASURED_CELLS,
        })
    }

    /// Whether a sample is in the root's square, and not a corner of it.
    pub fn is_below_root(&self, vertex: IVec2) -> bool {
        let tree = self.terrain.quadtree();
        vertex == vertex.clamp(IVec2::ZERO, 2 * tree.root()) && level_of(vertex) <= tree.top_level
    }
}

/// What the bake knows of a triangle.
#[derive(Default)]
struct Baked {
    cover: Cover,
    /// Never less than its error, or that of any triangle in it.
    error: f64,
    /// The same for the steps that it rises or falls for each column and row.
    rises: DVec2,
    corners: [IVec3; 3],
}

/// Judges triangles, and keeps the last tile and the last page that it read, if they have land.
pub struct Judge<'a> {
    job: &'a Job<'a>,
    tile: Option<(IVec2, Option<Samples>)>,
    page: Option<(Page, Option<Geometry>)>,
}

/// The value that is kept with a key, which is read unless that is the last one.
fn kept<K: PartialEq, V>(
    last: &mut Option<(K, V)>,
    key: K,
    read: impl FnOnce() -> Result<V>,
) -> Result<&V> {
    last.take_if(|(last, _)| *last != key);
    match last {
        Some((_, value)) => Ok(value),
        None => Ok(&last.insert((key, read()?)).1),
    }
}

impl<'a> Judge<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self { job, tile: None, page: None }
    }

    fn samples(&mut self, cell: IVec2) -> Result<Option<&Samples>> {
        let (Job { terrain, region, .. }, origin) = (self.job, cell & -TILE_CELLS);
        Ok(kept(&mut self.tile, origin, || Samples::read(terrain, origin, *region))?.as_ref())
    }

    /// The words of the tile that starts here, if all its cells are valid and in the region.
    pub fn plain(&mut self, origin: IVec2) -> Result<Option<Words>> {
        if !self.job.region.holds([origin, origin + TILE_CELLS]) {
            return Ok(None);
        }
        Ok(self.samples(origin)?.and_then(Samples::solid))
    }

    /// Nothing if the triangle is too small to look up.
    fn baked(&mut self, triangle: Triangle) -> Result<Option<Baked>> {
        if triangle.node_side() < LOOKED_UP_SIDE {
            return Ok(None);
        }
        let centre = if triangle.is_quarter() { triangle.0[0] } else { triangle.middle() };
        let page = Page::owning(centre, level_of(centre));
        let read = || self.job.terrain.recent_geometry(page);
        let Some(geometry) = kept(&mut self.page, page, read)? else {
            return Ok(Some(Baked::default()));
        };
        let (record, rises) =
            (geometry.record(page.local(centre)), geometry.rises(page.local(centre)));
        let toward = (triangle.middle() - centre).signum();
        let (error, quadrants) = match SIDES.iter().position(|&side| side == toward) {
            Some(side) => (record.edge_errors[side], 1 << side | 1 << ((side + 1) % 4)),
            None => (record.centre_error, 15),
        };
        let cover = match (record.covered & quadrants, !record.whole & quadrants) {
            (0, _) => Cover::None,
            (_, 0) => Cover::All,
            _ if self.job.terrain.has_holes() => Cover::Part,
            _ => Cover::All,
        };
        Ok(Some(Baked {
            cover,
            error: error.into(),
            rises: dvec2(rises.x.max(rises.z).into(), rises.y.max(rises.w).into()),
            corners: triangle.0.map(|at| at.extend(geometry.height(page.local(at)))),
        }))
    }

    /// Whether it is known, with no sample read, that no triangle in this one must be split.
    pub fn is_surely_fine(&mut self, triangle: Triangle) -> Result<bool> {
        let tolerance = &self.job.tolerance;
        Ok(!self.job.region.overlaps(triangle.bounds())
            || self.baked(triangle)?.is_some_and(|baked| match baked.cover {
                Cover::None => true,
                Cover::Part => false,
                Cover::All => tolerance.allows(baked.error, baked.rises),
            }))
    }

    /// Whether a triangle within a tile is too far from the land, or reaches over a hole.
    pub fn must_split(&mut self, triangle: Triangle) -> Result<bool> {
        let Job { tolerance, trusts_bake, .. } = self.job;
        if self.is_surely_fine(triangle)? {
            return Ok(false);
        }
        if *trusts_bake && triangle.node_side() >= LOOKED_UP_SIDE {
            return Ok(true);
        }
        Ok(self.samples(triangle.bounds()[0])?.is_some_and(|samples| {
            match samples.cover(triangle) {
                Cover::None => false,
                Cover::Part => true,
                Cover::All => !samples.fits(triangle, tolerance),
            }
        }))
    }

    /// The corners of a triangle that need not be split, with their heights, if it has land.
    pub fn on_land(&mut self, triangle: Triangle) -> Result<Option<[IVec3; 3]>> {
        if !self.job.region.overlaps(triangle.bounds()) {
            return Ok(None);
        }
        if let Some(baked) = self.baked(triangle)?.filter(|baked| baked.cover != Cover::Part) {
            return Ok((baked.cover == Cover::All).then_some(baked.corners));
        }
        let samples = self.samples(triangle.bounds()[0])?;
        let on_land = samples.filter(|samples| samples.cover(triangle) == Cover::All);
        Ok(on_land.map(|samples| samples.corners(triangle)))
    }
}
