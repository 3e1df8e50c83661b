//! Rays against the true surface.

use glam::{DVec2, DVec3, IVec2};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Truth;
use super::truth::Tile;
use crate::bake::sample::{VALID_CELL, height};
use crate::bake::{TILE_BITS, TILE_CELLS};
use crate::geo::page::positions;
use crate::store::surface::QUADRANTS;

/// The heights of the valid cells in a square, and whether it has any other cells.
#[derive(Debug, Clone, Copy)]
struct Block {
    low: i32,
    high: i32,
    has_hole: bool,
}

impl Block {
    const HOLE: Self = Self { low: i32::MAX, high: i32::MIN, has_hole: true };

    fn join(blocks: [Self; 4]) -> Self {
        Self {
            low: blocks.iter().fold(i32::MAX, |low, block| low.min(block.low)),
            high: blocks.iter().fold(i32::MIN, |high, block| high.max(block.high)),
            has_hole: blocks.iter().any(|block| block.has_hole),
        }
    }
}

/// What a ray meets, in order.
pub(super) enum Event {
    /// At this depth, the true surface is at least this many steps above the ray, or below it if
    /// negative.
    Gap { depth_m: f64, steps: f64 },
    /// The ray is over a hole, or over a tile that was not read.
    Hole,
}

/// A ray in grid space. Its parameter is depth in metres.
pub(super) struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
    /// How well its points are known along each axis: at its origin, and for each metre of depth.
    pub doubt: [DVec3; 2],
}

impl Ray {
    pub fn at(&self, depth_m: f64) -> DVec3 {
        self.origin + self.direction * depth_m
    }

    pub fn doubt_at(&self, depth_m: f64) -> DVec3 {
        self.doubt[0] + self.doubt[1] * depth_m
    }

    /// The depths at which the ray crosses a column and a row.
    fn crossings(&self, corner: IVec2) -> DVec2 {
        (corner.as_dvec2() - self.origin.truncate()) / self.direction.truncate()
    }
}

/// A pyramid of height ranges over the true surface, for casting rays at it.
#[derive(Debug)]
pub struct RayCaster {
    /// The samples.
    pub truth: Truth,
    /// For each tile, the blocks of 2 cells and up to its own size, level after level.
    in_tiles: Vec<Vec<Vec<Block>>>,
    /// The larger blocks, by position and level.
    above: FxHashMap<(IVec2, u32), Block>,
}

fn blocks_in(tile: &Tile) -> Vec<Vec<Block>> {
    let of_cell = |local: IVec2| {
        let at = tile.origin + local;
        let corner = |step| height(tile.sample(at + step));
        let corners = QUADRANTS.map(corner).map(|h| Block { low: h, high: h, has_hole: false });
        if tile.sample(at) & VALID_CELL == 0 { Block::HOLE } else { Block::join(corners) }
    };
    let mut levels: Vec<Vec<Block>> = Vec::new();
    for side in (1..=TILE_BITS).map(|level| TILE_CELLS >> level) {
        let part = |at: IVec2| {
            levels
                .last()
                .map_or_else(|| of_cell(at), |below| below[(at.y * 2 * side + at.x) as usize])
        };
        let joined = |at: IVec2| Block::join(QUADRANTS.map(|quadrant| part(2 * at + quadrant)));
        levels.push(positions(IVec2::splat(side)).map(joined).collect());
    }
    levels
}

impl RayCaster {
    /// Builds the pyramid.
    pub fn new(truth: Truth) -> Self {
        let in_tiles = truth.tiles.par_iter().map(blocks_in).collect();
        let mut caster = Self { truth, in_tiles, above: FxHashMap::default() };
        for level in TILE_BITS + 1..=caster.top_level() {
            for at in caster.truth.tiles.iter().map(|tile| tile.origin >> level) {
                let parts = QUADRANTS.map(|quadrant| caster.block(2 * at + quadrant, level - 1));
                caster.above.insert((at, level), Block::join(parts));
            }
        }
        caster
    }

    fn top_level(&self) -> u32 {
        self.truth.terrain.quadtree().top_level + 1
    }

    fn block(&self, at: IVec2, level: u32) -> Block {
        let Some(bits) = TILE_BITS.checked_sub(level) else {
            return self.above.get(&(at, level)).copied().unwrap_or(Block::HOLE);
        };
        let local = at & ((1 << bits) - 1);
        self.truth.number(at >> bits).map_or(Block::HOLE, |number| {
            self.in_tiles[number][level as usize - 1][((local.y << bits) + local.x) as usize]
        })
    }

    /// Reports what a ray meets between two depths.
    pub(super) fn cast(
        &self,
        ray: &Ray,
        [near_m, far_m]: [f64; 2],
        report: &mut impl FnMut(Event),
    ) {
        // A direction of exactly zero would cross a grid line at 0 / 0.
        let direction =
            DVec3::select(ray.direction.cmpeq(DVec3::ZERO), DVec3::splat(1e-100), ray.direction);
        let ray = Ray { direction, ..*ray };
        let level = self.top_level();
        let [first, last] =
            [IVec2::ZERO, IVec2::splat(1 << level)].map(|corner| ray.crossings(corner));
        let span =
            [first.min(last).max_element().max(near_m), first.max(last).min_element().min(far_m)];
        if span[0] < span[1] {
            self.visit(&ray, IVec2::ZERO, level, span, report);
        }
    }

    fn visit(
        &self,
        ray: &Ray,
        at: IVec2,
        level: u32,
        span: [f64; 2],
        report: &mut impl FnMut(Event),
    ) {
        if level == 0 {
            return self.visit_cell(ray, at, span, report);
        }
        let block = self.block(at, level);
        if block.low > block.high {
            return report(Event::Hole);
        }
        let heights = span.map(|depth_m| ray.at(depth_m).z);
        let above = heights[0].min(heights[1]) > block.high.into();
        if !block.has_hole && (above || heights[0].max(heights[1]) < block.low.into()) {
            let nearest = f64::from(if above { block.high } else { block.low });
            return (0..2).for_each(|i| {
                report(Event::Gap { depth_m: span[i], steps: nearest - heights[i] })
            });
        }

        let middle = ray.crossings((2 * at + 1) << (level - 1));
        let [first_cut, second_cut] =
            [middle.min_element(), middle.max_element()].map(|cut| cut.clamp(span[0], span[1]));
        for part in [[span[0], first_cut], [first_cut, second_cut], [second_cut, span[1]]] {
            if part[0] < part[1] {
                let passed = middle.cmple(DVec2::splat(part[0]));
                let far_side = !(passed ^ ray.direction.truncate().cmpgt(DVec2::ZERO));
                self.visit(ray, 2 * at + IVec2::from(far_side), level - 1, part, report);
            }
        }
    }

    fn visit_cell(
        &self,
        ray: &Ray,
        at: IVec2,
        [start, end]: [f64; 2],
        report: &mut impl FnMut(Event),
    ) {
        let Some(cell) = self.truth.cell(at).flatten() else {
            return report(Event::Hole);
        };
        let [from, to] = [start, end].map(|depth_m| cell.side(ray.at(depth_m).truncate()));
        let diagonal = (from * to < 0.0).then(|| start + (end - start) * from / (from - to));
        for depth_m in [start, end].into_iter().chain(diagonal) {
            report(Event::Gap { depth_m, steps: cell.gap(ray.at(depth_m), ray.doubt_at(depth_m)) });
        }
    }
}
