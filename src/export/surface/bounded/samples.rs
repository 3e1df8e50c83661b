//! Measures triangles against the samples of a base tile.

use glam::{IVec2, IVec3, ivec2};

use super::tolerance::Tolerance;
use super::triangle::Triangle;
use crate::bake::sample::{ON_SURFACE, VALID_CELL, height};
use crate::bake::{TILE_BITS, TILE_CELLS, TILE_PITCH};
use crate::export::Region;
use crate::store::pages::Cover;
use crate::store::tile::Words;
use crate::{Result, Terrain};

const PITCH: i32 = TILE_PITCH as i32;

/// How far apart a tile's words are for samples that are this step apart.
#[inline(always)]
pub fn stride(step: IVec2) -> i32 {
    step.y * PITCH + step.x
}

/// The index of a sample's word, given its column and row in the tile.
#[inline(always)]
pub fn index_of(local: IVec2) -> i32 {
    stride(local + 1)
}

#[inline(always)]
pub fn place_of(index: i32) -> IVec2 {
    ivec2(index % PITCH, index / PITCH) - 1
}

/// A base tile that has land.
pub struct Samples {
    origin: IVec2,
    words: Words,
    region: Region,
    /// Whether every cell that it has in the region is valid.
    is_solid: bool,
}

impl Samples {
    pub fn read(terrain: &Terrain, origin: IVec2, region: Region) -> Result<Option<Self>> {
        let Some(words) = terrain.base(origin >> TILE_BITS)? else { return Ok(None) };
        let [first, end] =
            region.samples().map(|at| (at - origin).clamp(IVec2::ZERO, IVec2::splat(TILE_CELLS)));
        let is_valid = |y: i32| {
            let row = &words[index_of(first.with_y(y)) as usize..index_of(end.with_y(y)) as usize];
            row.iter().fold(VALID_CELL, |all, sample| all & sample) != 0
        };
        let is_solid = !terrain.has_holes() || (first.y..end.y).all(is_valid);
        Ok(Some(Self { origin, words, region, is_solid }))
    }

    /// Its words, if it has no hole in the region.
    pub fn solid(&self) -> Option<Words> {
        self.is_solid.then(|| self.words.clone())
    }

    #[inline(always)]
    fn at(&self, at: IVec2) -> u32 {
        self.words[index_of(at - self.origin) as usize]
    }

    pub fn corners(&self, Triangle([apex, a, b]): Triangle) -> [IVec3; 3] {
        let corner = |at: IVec2| at.extend(height(self.at(at)));
        [corner(apex), corner(a), corner(b)]
    }

    /// How many of the cells under a triangle are valid, of those in the region.
    pub fn cover(&self, triangle: Triangle) -> Cover {
        if self.is_solid {
            return Cover::All;
        }
        let cells = triangle.cells().filter(|&cell| self.region.holds([cell, cell + 1]));
        let mut valid = cells.map(|cell| self.at(cell) & VALID_CELL != 0);
        match valid.next() {
            Some(first) if valid.any(|other| other != first) => Cover::Part,
            Some(true) => Cover::All,
            _ => Cover::None,
        }
    }

    /// Whether a triangle is within the tolerance at each of its samples in the region.
    pub fn fits(&self, triangle: Triangle, tolerance: &Tolerance) -> bool {
        let (lines, side) = (triangle.lines(), i64::from(triangle.node_side()));
        let is_cut = !self.region.holds(triangle.bounds());
        let [apex, a, b] = self.corners(triangle);
        let heights = [apex.z, a.z, b.z];
        // Heights are multiplied by the node's side, which keeps the plane's whole.
        let (apex, a, b) = (i64::from(apex.z), i64::from(a.z), i64::from(b.z));
        let (ahead, across) =
            if lines.widens { (a + b - 2 * apex, b - a) } else { (a - apex, b - apex) };
        let (limit, mut worst) = ((tolerance.steps * side as f64) as i64, 0);
        for line in (0..lines.last + 1).rev() {
            let [first, last] = lines.reach(line);
            let mut at = triangle.0[0] + line * lines.ahead + first * lines.across;
            let mut plane = apex * side + i64::from(line) * ahead + i64::from(first) * across;
            for _ in first..last + 1 {
                let sample = self.at(at);
                if !is_cut || self.region.holds([at, at]) && sample & ON_SURFACE != 0 {
                    worst = worst.max((i64::from(height(sample)) * side - plane).abs());
                }
                (at, plane) = (at + lines.across, plane + across);
            }
            if worst > limit {
                return false;
            }
        }
        let rises = lines.ahead.as_dvec2() * ahead as f64 + lines.across.as_dvec2() * across as f64;
        let (error, rises) = (worst as f64 / side as f64, rises.abs() / side as f64);
        tolerance.allows(error, rises)
            || !is_cut && tolerance.allows_if_whole(error, rises, heights)
    }
}

/// Nearly all triangles are small, and those are measured with no loop, in this share of a step.
pub const SMALL_SCALE: i32 = 8;
/// The highest [rank](crate::geo::quadtree::rank) of the vertex that splits a small triangle.
pub const SMALL_RANK: usize = 4;

/// The index of each corner of a triangle, and its plane's height there.
type Corners = [(i32, i32); 3];

/// The error at the middle of a triangle's long edge, or in its halves if that is larger.
#[inline(always)]
fn error_over(words: &[u32], [apex, a, b]: Corners, of_half: impl Fn(Corners) -> i32) -> i32 {
    let middle = ((a.0 + b.0) >> 1, (a.1 + b.1) >> 1);
    let error = (height(words[middle.0 as usize]) * SMALL_SCALE - middle.1).abs();
    error.max(of_half([middle, apex, a])).max(of_half([middle, b, apex]))
}

/// The error of a small triangle whose corners have these indices.
#[inline(always)]
pub fn small_error(words: &[u32], [apex, a, b]: [i32; 3], rank: usize) -> i32 {
    #[inline(always)]
    fn of_rank<const RANK: usize>(words: &[u32], corners: Corners) -> i32 {
        error_over(
            words,
            corners,
            #[inline(always)]
            |half| match RANK {
                0 => 0,
                1 => of_rank::<0>(words, half),
                2 => of_rank::<1>(words, half),
                3 => of_rank::<2>(words, half),
                _ => of_rank::<3>(words, half),
            },
        )
    }
    let corner = |index: i32| (index, height(words[index as usize]) * SMALL_SCALE);
    let corners = [corner(apex), corner(a), corner(b)];
    match rank {
        0 => of_rank::<0>(words, corners),
        1 => of_rank::<1>(words, corners),
        2 => of_rank::<2>(words, corners),
        3 => of_rank::<3>(words, corners),
        _ => of_rank::<SMALL_RANK>(words, corners),
    }
}
