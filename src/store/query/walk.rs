//! Takes a straight stretch down the boxes to the cells that it may touch, nearest first.
//!
//! Sixteen boxes are tested at once, in `f32`. A stretch is cut to each block and measured from its
//! corner, so that a margin of a few millionths of the block covers all the rounding.

use glam::{DVec3, IVec2, Vec2, ivec2};
use multiversion::multiversion;

use super::block::{Cell, LEAF_BITS, Node, block_bits};
use super::shelf::Table;
use crate::Result;
use crate::bake::lanes;
use crate::bake::sample::HEIGHT_MASK;
use crate::store::Terrain;

/// The share of a block's size and of the range of steps by which an `f32` may be wrong here.
const ROUNDING: f32 = 2e-6;
/// How many of a node's squares are fetched at once.
const AHEAD: usize = 4;
/// Each square's bit in the order of travel, for each [`Local::flip`].
static ORDERS: [[u32; 16]; 16] = {
    let (mut orders, mut i) = ([[0; 16]; 16], 0);
    while i < 256 {
        orders[i / 16][i % 16] = 1 << ((i / 16) ^ (i % 16));
        i += 1;
    }
    orders
};

/// A part of a ray in grid space. Between the two distances of `span_m`, it comes within `margin` of
/// the box of every cell that the ray touches.
#[derive(Debug, Clone, Copy)]
pub struct Stretch {
    /// Where it would be at a distance of zero.
    pub origin: DVec3,
    pub per_metre: DVec3,
    pub margin: DVec3,
    pub span_m: [f64; 2],
}

/// The part of a span in which a line is within a box. It ends before it starts if there is none.
#[inline(always)]
pub fn clip(
    origin: DVec3,
    direction: DVec3,
    [low, high]: [DVec3; 2],
    [start, end]: [f64; 2],
) -> [f64; 2] {
    // A line that never moves along an axis would give 0 / 0 on a face.
    let inverse = (1.0 / direction).clamp(DVec3::splat(-1e200), DVec3::splat(1e200));
    let (a, b) = ((low - origin) * inverse, (high - origin) * inverse);
    [a.min(b).max_element().max(start), a.max(b).min_element().min(end)]
}

/// A search along one ray.
pub struct Walk<'a> {
    pub terrain: &'a Terrain,
    /// Whether the cells that it passes under are wanted too.
    pub is_solid: bool,
    /// Nothing beyond this distance is wanted.
    pub end_m: f64,
    /// Looks at a cell of land, and may bring that end nearer.
    pub visit: &'a mut dyn FnMut(Cell, &Stretch, &mut f64),
}

/// Visits the cells in a block of the last table's tier.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+bmi1+bmi2", "x86_64+avx2+bmi1+bmi2"))]
pub fn walk_block(
    walk: &mut Walk,
    tables: &mut [Table],
    index: IVec2,
    stretch: &Stretch,
) -> Result<()> {
    let Some((table, finer)) = tables.split_last_mut() else { return Ok(()) };
    let Some(block) = table.block(walk.terrain, index)? else { return Ok(()) };
    let bits = block_bits(finer.len());
    let Some(mut local) = Local::new(walk, stretch, index << bits, bits, block.range) else {
        return Ok(());
    };
    let mut outer = local.squares(&block.nodes[0], IVec2::ZERO, 64);
    while let Some((i, at)) = local.next(&mut outer) {
        let mut inner = local.squares(&block.nodes[1 + i], at, 16);
        // What will be needed is asked for together, so that the waits for memory overlap.
        local.peek(&inner, |j, _| block.nodes[17 + 16 * i + j].fetch());
        while let Some((j, at)) = local.next(&mut inner) {
            let mut leaves = local.squares(&block.nodes[17 + 16 * i + j], at, 4);
            if finer.is_empty() {
                local.peek(&leaves, |_, at| block.fetch_cells(at));
            }
            while let Some((_, at)) = local.next(&mut leaves) {
                if !finer.is_empty() {
                    walk_block(walk, finer, (index << LEAF_BITS) + (at >> 2), stretch)?;
                    local.end_at(walk.end_m);
                    continue;
                }
                let mut cells = local.squares(&block.cells(at), at, 1);
                while let Some((_, at)) = local.next(&mut cells) {
                    if let Some(cell) = block.cell((index << bits) + at).filter(Cell::is_land) {
                        (walk.visit)(cell, stretch, &mut walk.end_m);
                        local.end_at(walk.end_m);
                    }
                }
            }
        }
    }
    Ok(())
}

/// A stretch within a block that is 256 units wide. Its time runs from 0 to 1.
struct Local {
    /// When it enters and leaves the margin round the block's first corner, along each axis.
    enters: Vec2,
    leaves: Vec2,
    per_unit: Vec2,
    /// Its bottom and top in steps at time 0, and their rise.
    bottom: f32,
    top: f32,
    rise: f32,
    end: f32,
    start_m: f64,
    per_metre: f64,
    /// What turns a square's place in the order of travel into its index, by exclusive or.
    flip: u32,
}

/// The squares of a node that are still to be visited, a bit for each in the order of travel.
struct Squares {
    bits: u32,
    corner: IVec2,
    side: i32,
    /// When the stretch enters each.
    enters: [f32; 16],
}

impl Local {
    #[inline(always)]
    fn new(
        walk: &Walk,
        stretch: &Stretch,
        corner: IVec2,
        bits: u32,
        [low, high]: [f32; 2],
    ) -> Option<Self> {
        let (side, steps) = (f64::from(1 << bits), f64::from(HEIGHT_MASK));
        let origin = stretch.origin - corner.extend(0).as_dvec3();
        let margin = stretch.margin + DVec3::new(side, side, steps) * f64::from(ROUNDING);
        let low = if walk.is_solid { f64::NEG_INFINITY } else { low.into() };
        let corners = [DVec3::ZERO.with_z(low), DVec3::splat(side).with_z(high.into())];
        let [start_m, end_m] = clip(
            origin,
            stretch.per_metre,
            [corners[0] - margin, corners[1] + margin],
            [stretch.span_m[0], stretch.span_m[1].min(walk.end_m)],
        );
        if start_m > end_m || high < 0.0 {
            return None;
        }
        let units = DVec3::splat(256.0 / side).with_z(1.0);
        let start = ((origin + stretch.per_metre * start_m) * units).as_vec3();
        let way = (stretch.per_metre * (end_m - start_m) * units).as_vec3();
        let margin = (margin * units).as_vec3() + (start.abs() + way.abs()) * ROUNDING;
        let per_unit = (1.0 / way.truncate()).clamp(Vec2::splat(-1e6), Vec2::splat(1e6));
        let (reaches, doubt) = (-start.truncate() * per_unit, margin.truncate() * per_unit.abs());
        Some(Self {
            enters: reaches - doubt,
            leaves: reaches + doubt,
            per_unit,
            bottom: start.z - margin.z,
            top: if walk.is_solid { f32::MAX } else { start.z + margin.z },
            rise: way.z,
            end: 1.0,
            start_m,
            per_metre: 1.0 / (end_m - start_m).max(1e-200),
            flip: 3 * u32::from(per_unit.x < 0.0) + 12 * u32::from(per_unit.y < 0.0),
        })
    }

    #[inline(always)]
    fn end_at(&mut self, end_m: f64) {
        self.end = ((end_m - self.start_m) * self.per_metre).min(1.0) as f32;
    }

    /// The squares of a node whose boxes it touches. Each is `side` units wide.
    #[inline(always)]
    fn squares(&self, node: &Node, corner: IVec2, side: i32) -> Squares {
        // These become single instructions, which `f32::min` and `max` do not.
        let min = |a: f32, b: f32| if a < b { a } else { b };
        let max = |a: f32, b: f32| if a > b { a } else { b };
        let (first, step) = (corner.as_vec2() * self.per_unit, side as f32 * self.per_unit);
        let enters = self.enters + step.min(Vec2::ZERO) + first;
        let leaves = self.leaves + step.max(Vec2::ZERO) + first;
        let across = lanes(|i| (i % 4) as f32);
        let down = lanes(|i| (i / 4) as f32);
        let (across, down) = (lanes(|i| across[i] * step.x), lanes(|i| down[i] * step.y));
        let from = lanes(|i| max(max(across[i] + enters.x, down[i] + enters.y), 0.0));
        let to = lanes(|i| min(min(across[i] + leaves.x, down[i] + leaves.y), self.end));
        let (a, b) = (lanes(|i| from[i] * self.rise), lanes(|i| to[i] * self.rise));
        // How far it is from missing, in whichever way it comes nearest to that.
        let room = lanes(|i| {
            let under = node.high[i] - self.bottom - min(a[i], b[i]);
            let over = self.top - node.low[i] + max(a[i], b[i]);
            min(min(under, over), to[i] - from[i])
        });
        let order = &ORDERS[self.flip as usize & 15];
        let bits = lanes(|i| order[i] & !((room[i].to_bits() as i32 >> 31) as u32));
        Squares { bits: bits.into_iter().fold(0, |all, bit| all | bit), corner, side, enters: from }
    }

    /// Takes the lowest of some bits, and gives its square's index and first corner.
    #[inline(always)]
    fn take(&self, bits: &mut u32, corner: IVec2, side: i32) -> (usize, IVec2) {
        let index = (bits.trailing_zeros() ^ self.flip) as i32 & 15;
        *bits &= *bits - 1;
        (index as usize, corner + ivec2(index & 3, index >> 2) * side)
    }

    /// The next square that is not beyond the end.
    #[inline(always)]
    fn next(&self, squares: &mut Squares) -> Option<(usize, IVec2)> {
        while squares.bits != 0 {
            let (index, at) = self.take(&mut squares.bits, squares.corner, squares.side);
            if squares.enters[index] <= self.end {
                return Some((index, at));
            }
        }
        None
    }

    /// Shows the first few squares. Some may be shown twice, which saves a branch.
    #[inline(always)]
    fn peek(&self, squares: &Squares, show: impl Fn(usize, IVec2)) {
        if squares.bits & squares.bits.wrapping_sub(1) != 0 {
            let mut bits = squares.bits;
            for _ in 0..AHEAD {
                bits = if bits == 0 { squares.bits } else { bits };
                let (index, at) = self.take(&mut bits, squares.corner, squares.side);
                show(index, at);
            }
        }
    }
}
