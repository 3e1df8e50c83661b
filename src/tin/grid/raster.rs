//! A block's samples, and the exact vertical error of edges and triangles over them.
//!
//! The mesh and the true surface are both piecewise linear, so the error is largest at a sample
//! inside a triangle or where a mesh edge crosses a grid edge.
//!
//! Heights are integer steps below 2²⁵ and areas are below 2¹⁸, so every `f64` here is exact. No
//! result depends on rounding or on the processor.

use glam::{IVec2, ivec2};
use multiversion::multiversion;

use super::crossings::{CROSSING_CACHE, Crossing, CrossingCache, try_for_each_crossing};
use crate::bake::TILE_PITCH;
use crate::bake::sample::height;

/// The number of samples that are measured at once.
const LANES: usize = 8;

/// A sample: its column and row in the tile, and its height in steps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Point {
    pub at: IVec2,
    pub height: i32,
}

/// Twice the signed area of a triangle. It is positive for those of a mesh.
#[inline(always)]
pub fn get_area([a, b, c]: [Point; 3]) -> i32 {
    (b.at - a.at).perp_dot(c.at - a.at)
}

/// The difference between the indices of two samples that are `delta` apart.
#[inline(always)]
pub fn get_offset(delta: IVec2) -> i32 {
    delta.x + delta.y * TILE_PITCH as i32
}

/// A sample's index in a tile, which has an apron of one sample.
#[inline(always)]
pub fn get_index(at: IVec2) -> usize {
    get_offset(at + 1) as usize
}

/// 1 for a sample that no cell diagonal touches, and otherwise 0.
#[inline(always)]
pub fn get_parity(at: IVec2) -> i32 {
    (at.x + at.y) & 1
}

pub struct Raster {
    /// The tile's heights, followed by [`LANES`] of padding.
    heights: Vec<i32>,
    /// The block's first and last samples.
    pub bounds: [IVec2; 2],
    /// The error that the mesh may have, in steps.
    pub max_error: i64,
    cache: &'static CrossingCache,
}

/// A triangle's plane. Scaled by the area, it is an integer at every sample.
struct Plane {
    origin: Point,
    area: f64,
    gradient: [f64; 2],
}

impl Plane {
    #[inline(always)]
    fn new(corners @ [a, b, c]: [Point; 3]) -> Self {
        let [u, v] = [b, c].map(|p| (p.at - a.at).as_dvec2());
        let [du, dv] = [b, c].map(|p| f64::from(p.height - a.height));
        Self {
            origin: a,
            area: get_area(corners).into(),
            gradient: [du * v.y - dv * u.y, dv * u.x - du * v.x],
        }
    }

    #[inline(always)]
    fn evaluate(&self, at: IVec2) -> f64 {
        let delta = (at - self.origin.at).as_dvec2();
        f64::from(self.origin.height) * self.area
            + delta.x * self.gradient[0]
            + delta.y * self.gradient[1]
    }
}

impl Raster {
    pub fn new(tile: &[u32], bounds: [IVec2; 2], max_error: i64) -> Self {
        let heights = tile.iter().map(|&sample| height(sample)).chain([0; LANES]).collect();
        Self { heights, bounds, max_error, cache: &CROSSING_CACHE }
    }

    #[inline(always)]
    pub fn get_point(&self, at: IVec2) -> Point {
        Point { at, height: self.heights[get_index(at)] }
    }

    /// Whether a sample is in the block, and not on its boundary.
    #[inline(always)]
    pub fn is_interior(&self, at: IVec2) -> bool {
        (at - self.bounds[0]).min(self.bounds[1] - at).min_element() > 0
    }

    /// The error of the edge from `a` to `b` at a crossing, times the crossing's denominator.
    #[inline(always)]
    fn measure_crossing(&self, [a, b]: [Point; 2], crossing: &Crossing) -> i64 {
        let [u, v] = crossing
            .offsets
            .map(|offset| self.heights[get_index(a.at).wrapping_add_signed(offset as isize)]);
        let scale = |height: i32, factor: i16| i64::from(height) * i64::from(factor);
        (scale(u - a.height, crossing.denominator) + scale(v - u, crossing.along_grid)
            - scale(b.height - a.height, crossing.along_mesh))
        .abs()
    }

    /// Calls `visit` with each of an edge's crossings that exceeds `max_error` and its scaled error,
    /// until that returns `None`.
    #[inline(always)]
    fn visit_violations(
        &self,
        ends @ [a, b]: [Point; 2],
        mut visit: impl FnMut(Crossing, i64) -> Option<()>,
    ) -> Option<()> {
        let (delta, parity) = (b.at - a.at, get_parity(a.at));
        let mut test = |crossing: Crossing| {
            let error = self.measure_crossing(ends, &crossing);
            let is_within = error <= self.max_error * i64::from(crossing.denominator);
            if is_within { Some(()) } else { visit(crossing, error) }
        };
        match self.cache.get(delta, parity) {
            Some(crossings) => crossings.iter().copied().try_for_each(test),
            None => try_for_each_crossing(delta, parity, &mut test),
        }
    }

    /// Whether every point of an edge is within `max_error`.
    #[inline]
    pub fn edge_fits(&self, ends: [Point; 2]) -> bool {
        self.visit_violations(ends, |_, _| None).is_some()
    }

    /// The ends of the grid edge where an edge's error is largest, the nearer one first, if that
    /// error exceeds `max_error`.
    pub fn find_worst_crossing(&self, ends: [Point; 2]) -> Option<[IVec2; 2]> {
        let mut worst: Option<(Crossing, i64)> = None;
        self.visit_violations(ends, |crossing, error| {
            worst = worst
                .filter(|&(other, max)| {
                    max * i64::from(crossing.denominator) >= error * i64::from(other.denominator)
                })
                .or(Some((crossing, error)));
            Some(())
        });
        let (crossing, _) = worst?;
        let [u, v] = crossing.offsets.map(|offset| {
            let (index, pitch) = (get_index(ends[0].at) as i32 + offset, TILE_PITCH as i32);
            ivec2(index % pitch, index / pitch) - 1
        });
        Some(if 2 * crossing.along_grid <= crossing.denominator { [u, v] } else { [v, u] })
    }

    /// Whether every sample strictly inside a triangle is within `max_error`.
    #[inline(always)]
    pub fn interior_fits(&self, corners: [Point; 3]) -> bool {
        // By Pick's theorem, a smaller triangle has no sample inside it.
        let area = get_area(corners);
        area < 3 || measure_interior(self, &corners) <= (self.max_error * i64::from(area)) as f64
    }

    /// The sample strictly inside a triangle with the largest error, and that error in steps, if it
    /// exceeds `max_error`.
    #[inline(always)]
    pub fn find_worst_sample(&self, corners: [Point; 3]) -> Option<(IVec2, f64)> {
        let area = f64::from(get_area(corners));
        if area < 3.0 {
            return None;
        }
        let (at, error) = locate_max_error(self, &corners);
        (error > self.max_error as f64 * area).then(|| (at, error / area))
    }

    /// Calls `visit` with the start of each run of samples that covers a triangle, and their errors
    /// times its area. The error is zero unless the sample is strictly inside.
    #[inline(always)]
    fn scan_interior(&self, &corners: &[Point; 3], mut visit: impl FnMut(IVec2, [f64; LANES])) {
        let ([a, b, c], plane) = (corners.map(|corner| corner.at), Plane::new(corners));
        let (min, max) = (a.min(b).min(c) + 1, a.max(b).max(c) - 1);
        let sides = [(a, b - a), (b, c - b), (c, a - c)];
        for x in (min.x..max.x + 1).step_by(LANES) {
            let (mut top, mut bottom) = (min.y, max.y);
            // A wide triangle leaves most of its bounding box empty.
            if max.x - min.x >= 2 * LANES as i32 {
                for (from, delta) in sides.into_iter().filter(|(_, delta)| delta.x != 0) {
                    let [p, q] = [x, x + LANES as i32 - 1]
                        .map(|x| from.y + (x - from.x) * delta.y / delta.x);
                    if delta.x > 0 {
                        top = top.max(p.min(q))
                    } else {
                        bottom = bottom.min(p.max(q))
                    }
                }
            }
            let first = ivec2(x, top);
            let mut edge_functions = [[0.0; LANES]; 3];
            let mut levels = [0.0; LANES];
            for i in 0..LANES {
                for (values, (from, delta)) in edge_functions.iter_mut().zip(sides) {
                    values[i] =
                        f64::from(delta.perp_dot(first - from) - 1) - f64::from(delta.y) * i as f64;
                }
                levels[i] = plane.evaluate(first) + plane.gradient[0] * i as f64;
            }
            for y in top..bottom + 1 {
                let heights = &self.heights[get_index(ivec2(x, y))..][..LANES];
                let mut errors = [0.0; LANES];
                for i in 0..LANES {
                    let signs = edge_functions[0][i].to_bits()
                        | edge_functions[1][i].to_bits()
                        | edge_functions[2][i].to_bits();
                    let error = (f64::from(heights[i]) * plane.area - levels[i]).abs();
                    errors[i] = if (signs as i64) < 0 { 0.0 } else { error };
                    levels[i] += plane.gradient[1];
                    for (values, (_, delta)) in edge_functions.iter_mut().zip(sides) {
                        values[i] += f64::from(delta.x);
                    }
                }
                visit(ivec2(x, y), errors);
            }
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn measure_interior(raster: &Raster, corners: &[Point; 3]) -> f64 {
    let mut maxima = [0.0; LANES];
    raster.scan_interior(
        corners,
        #[inline(always)]
        |_, errors| {
            for i in 0..LANES {
                maxima[i] = if errors[i] > maxima[i] { errors[i] } else { maxima[i] };
            }
        },
    );
    f64::from_bits(maxima.into_iter().fold(0, |a, b| a.max(b.to_bits())))
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn locate_max_error(raster: &Raster, corners: &[Point; 3]) -> (IVec2, f64) {
    let (mut maxima, mut keys) = ([0.0; LANES], [0_i64; LANES]);
    raster.scan_interior(
        corners,
        #[inline(always)]
        |at, errors| {
            let key = i64::from(at.y << 16 | at.x);
            for i in 0..LANES {
                let is_larger = errors[i] > maxima[i];
                keys[i] = if is_larger { key + i as i64 } else { keys[i] };
                maxima[i] = if is_larger { errors[i] } else { maxima[i] };
            }
        },
    );
    let error = f64::from_bits(maxima.into_iter().fold(0, |a, b| a.max(b.to_bits())));
    let key = (0..LANES).fold(0, |a, i| a.max(if maxima[i] == error { keys[i] } else { 0 })) as i32;
    (ivec2(key & 0xffff, key >> 16), error)
}
