//! One block's mesh, from its tile alone.
//!
//! The vertices on a side depend only on that line of samples and the two lines beside it, so the
//! blocks on both sides choose the same ones independently.

use glam::{IVec2, ivec2};

use super::mesh::BlockMesh;
use super::raster::{Raster, get_index};
use super::seeds::find_seeds;
use crate::bake::sample::{HEIGHT_MASK, ON_SURFACE, VALID_CELL, height};
use crate::export::Tolerance;
use crate::geo::page::positions;

/// A rectangle of cells in one tile. Positions are relative to the tile's first cell.
pub struct Block<'a> {
    pub tile: &'a [u32],
    /// The first and last samples.
    pub bounds: [IVec2; 2],
    pub tolerance: &'a Tolerance,
    pub has_nodata: bool,
}

impl Block<'_> {
    pub fn triangulate(&self) -> BlockMesh {
        let [first, last] = self.bounds;
        let mut vertices = Vec::from_iter(self.find_nodata_outline());
        for step in [IVec2::X, IVec2::Y] {
            self.simplify_side(first, step, &mut vertices);
            self.simplify_side(first + (last - first) * (1 - step), step, &mut vertices);
        }
        // Delaunay insertion is slow for points in order along a line, so a sparse subset goes first.
        let get_rank =
            |at: &IVec2| (at.dot(ivec2(1, 1031)) as u32).wrapping_mul(0x9E37_79B1).leading_zeros();
        vertices.sort_by_key(|at| std::cmp::Reverse(get_rank(at) / 2));

        let raster = Raster::new(self.tile, self.bounds, self.get_max_error(self.bounds));
        find_seeds(&raster, &mut vertices);
        let mut mesh = BlockMesh::new(&raster);
        vertices.into_iter().for_each(|at| mesh.add_point(raster.get_point(at)));
        mesh.retain_triangles(|cell| self.is_valid(cell));
        mesh.refine(&raster);
        mesh.decimate(&raster);
        mesh
    }

    /// The cell may be one beyond the block.
    fn is_valid(&self, cell: IVec2) -> bool {
        self.tile[get_index(cell)] & VALID_CELL != 0
    }

    /// The error in steps that a mesh may have between two samples, less what rounding to `f32`
    /// adds. That moves a point sideways, which changes its error by the true surface's slope.
    fn get_max_error(&self, [first, last]: [IVec2; 2]) -> i64 {
        let get_row =
            |y: i32| &self.tile[get_index(ivec2(first.x - 1, y))..=get_index(ivec2(last.x + 1, y))];
        let (mut slope, mut any_bits, mut all_bits) = (IVec2::ZERO, 0, HEIGHT_MASK);
        for y in first.y - 1..=last.y + 1 {
            let (row, next_row) = (get_row(y), get_row((y + 1).min(last.y + 1)));
            slope = slope.max([&row[1..], next_row].map(|next| get_max_rise(row, next)).into());
            for &sample in row {
                let mask = if sample & ON_SURFACE == 0 { 0 } else { HEIGHT_MASK };
                (any_bits, all_bits) = (any_bits | sample & mask, all_bits & (sample | !mask));
            }
        }
        // Every height is `all_bits` plus a multiple of `quantum`, so three stand for all of them.
        let quantum = (any_bits ^ all_bits).isolate_lowest_one();
        let heights = [all_bits, all_bits + quantum, any_bits].map(u32::cast_signed);
        let (tolerance, slope) = (self.tolerance, slope.as_dvec2());
        let is_exact = tolerance.allows_if_whole(tolerance.steps, slope, heights);
        let max_error = if is_exact { tolerance.steps } else { tolerance.allowed(slope) };
        max_error.min(HEIGHT_MASK.into()) as i64
    }

    /// Appends the vertices of the side that runs from `start` along `step`, except its ends.
    ///
    /// An edge may skip samples if its line and both lines beside it each lie in a band of its
    /// slope that is `max_error` high. The strip of cells on either side is then within half of
    /// that of one plane, so any triangle in the strip fits, and refinement can always finish.
    fn simplify_side(&self, start: IVec2, step: IVec2, vertices: &mut Vec<IVec2>) {
        let (length, across) = ((self.bounds[1] - self.bounds[0]).dot(step), 1 - step);
        let get_sample = |i: i32| start + step * i;
        let get_validity = |i: i32| [1, 0].map(|back| self.is_valid(get_sample(i) - across * back));
        let mut from = 0;
        while from < length {
            // The run ends where a nodata outline meets the side.
            let validity @ [is_valid_before, is_valid_after] = get_validity(from);
            let end = (from + 1..length).find(|&i| get_validity(i) != validity).unwrap_or(length);
            let max_error = self.get_max_error([from, end].map(get_sample));
            let edge_fits = |from: i32, to: i32| {
                (-i32::from(is_valid_before)..=i32::from(is_valid_after)).all(|line| {
                    let get_height = |i: i32, line: i32| {
                        i64::from(height(self.tile[get_index(get_sample(i) + across * line)]))
                    };
                    let (run, rise) =
                        (i64::from(to - from), get_height(to, 0) - get_height(from, 0));
                    let (min, max) = (from..=to)
                        .map(|i| get_height(i, line) * run - rise * i64::from(i))
                        .fold((i64::MAX, i64::MIN), |(min, max), at| (min.min(at), max.max(at)));
                    max - min <= max_error * run
                })
            };
            while from < end {
                from = match validity {
                    [false, false] => end,
                    _ => from + find_longest(end - from, |length| edge_fits(from, from + length)),
                };
                vertices.extend((from < length).then(|| get_sample(from)));
            }
        }
    }

    /// The block's interior samples that are on the outline of nodata. The edges of one cell between
    /// them are in any Delaunay mesh, so no triangle crosses an outline.
    fn find_nodata_outline(&self) -> impl Iterator<Item = IVec2> {
        let [first, last] = self.bounds;
        let size = if self.has_nodata { last - first - 1 } else { IVec2::ZERO };
        positions(size).filter_map(move |cell| {
            let validity = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE]
                .map(|step| self.is_valid(first + cell + step));
            (validity != [validity[0]; 4]).then_some(first + cell + 1)
        })
    }
}

/// The largest difference in height between corresponding samples that are both on the surface.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn get_max_rise(a: &[u32], b: &[u32]) -> i32 {
    let get_rise =
        |(&a, &b)| if a & b & ON_SURFACE == 0 { 0 } else { (height(a) - height(b)).abs() };
    a.iter().zip(b).map(get_rise).fold(0, i32::max)
}

/// A long length up to `max` that is 1 or passes `fits`, by exponential and then binary search.
fn find_longest(max: i32, fits: impl Fn(i32) -> bool) -> i32 {
    let (mut passed, mut failed) = (1, max + 1);
    while passed + 1 < failed {
        let length = if failed > max { max.min(2 * passed) } else { passed.midpoint(failed) };
        if fits(length) { passed = length } else { failed = length }
    }
    passed
}
