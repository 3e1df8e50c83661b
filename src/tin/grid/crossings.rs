//! Where a mesh edge crosses the edges of the true surface.
//!
//! Those lie on four families of parallel lines: the columns, the rows, and the diagonals on which
//! `x + y` or `x - y` is even. Along a mesh edge the error is linear between crossings.

use std::ops::Range;
use std::sync::LazyLock;

use glam::{IVec2, ivec2};

use super::raster::get_offset;

/// The crossings of edges that span at most this many columns and rows are precomputed.
const MAX_CACHED_SPAN: i32 = 20;
const CACHE_WIDTH: i32 = 2 * MAX_CACHED_SPAN + 1;

/// For each family, its normal and the unit step along its lines.
const FAMILIES: [[IVec2; 2]; 4] = [
    [ivec2(1, 0), ivec2(0, 1)],
    [ivec2(0, 1), ivec2(1, 0)],
    [ivec2(1, 1), ivec2(1, -1)],
    [ivec2(1, -1), ivec2(1, 1)],
];

/// The intersection of a mesh edge with a grid edge.
#[derive(Debug, Clone, Copy)]
pub struct Crossing {
    /// The index offsets of the grid edge's two samples from the mesh edge's start.
    pub offsets: [i32; 2],
    /// The positions along the grid edge and along the mesh edge, as numerators.
    pub along_grid: i16,
    pub along_mesh: i16,
    pub denominator: i16,
}

/// The crossings strictly between the ends of an edge from `0` to `delta`. `parity` is that of
/// `x + y` at its start. A sample on the edge is a crossing with `along_grid` 0.
#[inline(always)]
pub fn try_for_each_crossing(
    delta: IVec2,
    parity: i32,
    mut visit: impl FnMut(Crossing) -> Option<()>,
) -> Option<()> {
    for (family, [normal, step]) in FAMILIES.into_iter().enumerate() {
        let signed_count = normal.dot(delta);
        let (count, period) = (signed_count.abs(), if family < 2 { 1 } else { 2 });
        let first = if family < 2 { 1 } else { 2 - parity };
        if first >= count {
            continue;
        }
        // `axis` is the coordinate that `step` increments, and `across` moves to the next line.
        let axis = usize::from(family == 0);
        let across = ivec2(i32::from(family == 0), normal.y) * signed_count.signum();
        let locate = |line: i32| {
            let numerator = line * delta[axis];
            let sample = across * line + step * numerator.div_euclid(count);
            (get_offset(sample), numerator.rem_euclid(count))
        };
        let ((mut offset, mut remainder), increment) = (locate(first), locate(period));
        let mut line = first;
        while line < count {
            visit(Crossing {
                offsets: [offset, offset + get_offset(step)],
                along_grid: remainder as i16,
                along_mesh: line as i16,
                denominator: count as i16,
            })?;
            remainder += increment.1;
            let carry = i32::from(remainder >= count);
            remainder -= carry * count;
            offset += increment.0 + carry * get_offset(step);
            line += period;
        }
    }
    Some(())
}

/// The crossings of all short edges.
pub struct CrossingCache {
    ranges: Vec<Range<u32>>,
    crossings: Vec<Crossing>,
}

pub static CROSSING_CACHE: LazyLock<CrossingCache> = LazyLock::new(|| {
    let (mut ranges, mut crossings) = (Vec::new(), Vec::new());
    for key in 0..2 * CACHE_WIDTH * CACHE_WIDTH {
        let delta = ivec2(key / 2 % CACHE_WIDTH, key / 2 / CACHE_WIDTH) - MAX_CACHED_SPAN;
        let start = crossings.len();
        try_for_each_crossing(delta, key % 2, |crossing| {
            crossings.push(crossing);
            Some(())
        });
        // The error is usually largest near the midpoint, so those crossings are tested first.
        crossings[start..].sort_by_key(|crossing| {
            let denominator = i32::from(crossing.denominator);
            (2 * i32::from(crossing.along_mesh) - denominator).abs() * 16 / denominator
        });
        ranges.push(start as u32..crossings.len() as u32);
    }
    CrossingCache { ranges, crossings }
});

impl CrossingCache {
    /// The crossings that [`try_for_each_crossing`] visits, if the edge is short enough.
    #[inline(always)]
    pub fn get(&self, delta: IVec2, parity: i32) -> Option<&[Crossing]> {
        if delta.abs().max_element() > MAX_CACHED_SPAN {
            return None;
        }
        let key = 2 * (delta + MAX_CACHED_SPAN).dot(ivec2(1, CACHE_WIDTH)) + parity;
        let Range { start, end } = self.ranges[key as usize];
        Some(&self.crossings[start as usize..end as usize])
    }
}
