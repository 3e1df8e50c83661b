//! A rectangle of land on one level's grid, and the steps that shape it.
//!
//! Level `n` has a point at every 2ⁿth sample. No step's result at a point depends on where the
//! rectangle's edges lie, so patches join exactly.

use std::array;

use glam::{IVec2, UVec2, ivec2};
use multiversion::multiversion;

use super::gullies::{Gullies, LANES};
use super::noise::Frame;
use super::relief::{self, Ground, Relief};

pub struct Patch {
    corner: IVec2,
    /// Points in a row, with the padding.
    stride: usize,
    /// The floor and the height in rises, and the height's slopes along X and Y in rises a span.
    planes: [Vec<f32>; 4],
}

impl Patch {
    fn zeroed(corner: IVec2, size: UVec2) -> Self {
        let stride = (size.x as usize).next_multiple_of(LANES);
        Self { corner, stride, planes: array::from_fn(|_| vec![0.0; stride * size.y as usize]) }
    }

    /// The relief alone.
    pub fn of_relief(corner: IVec2, size: UVec2, relief: Relief, frame: Frame, salt: u32) -> Self {
        let mut wider = Self::zeroed(corner - 1, size + 2);
        let [floors, heights, ..] = &mut wider.planes;
        let rows = floors.chunks_mut(wider.stride).zip(heights.chunks_mut(wider.stride));
        for (row, (floor, height)) in (wider.corner.y..).zip(rows) {
            raise(relief, frame, salt, ivec2(wider.corner.x, row), floor, height);
        }

        let mut patch = Self::zeroed(corner, size);
        let (width, per_span) = (size.x as usize, (0.5 / frame.step.x) as f32);
        for row in 0..size.y as usize {
            let [floor, height, slope_x, slope_y] = patch.row_mut(row).map(|row| &mut row[..width]);
            let near = |right, down| &wider.row(1, row + down)[right..][..width];
            floor.copy_from_slice(&wider.row(0, row + 1)[1..][..width]);
            height.copy_from_slice(near(1, 1));
            let ends = [(near(0, 1), near(2, 1)), (near(1, 0), near(1, 2))];
            for (slopes, (from, to)) in [slope_x, slope_y].into_iter().zip(ends) {
                for ((slope, from), to) in slopes.iter_mut().zip(from).zip(to) {
                    *slope = (to - from) * per_span;
                }
            }
        }
        patch
    }

    /// Interpolates the next coarser level, whose patch `coarser` makes from a corner and a size.
    pub fn refined(corner: IVec2, size: UVec2, coarser: impl FnOnce(IVec2, UVec2) -> Self) -> Self {
        let mut patch = Self::zeroed(corner, size);
        let coarse = coarser((corner >> 1) - 1, size / 2 + 3);
        let mut between = vec![0.0; coarse.stride];
        let mut doubled = vec![[0.0; 2]; coarse.stride - 2];
        let (skip, width) = ((corner & 1).as_usizevec2(), size.x as usize);
        for row in 0..size.y as usize {
            let (above, odd) = ((row + skip.y) / 2, (row + skip.y) % 2 == 1);
            for (plane, out) in patch.row_mut(row).into_iter().enumerate() {
                let rows = array::from_fn(|down| coarse.row(plane, above + down));
                double(rows, odd, &mut between, &mut doubled);
                out[..width].copy_from_slice(&doubled.as_flattened()[skip.x..][..width]);
            }
        }
        patch
    }

    /// Cuts gullies that run down the slope of all that is there, on the lattice of `frame`.
    pub fn cut(&mut self, gullies: &Gullies, frame: Frame) {
        for row in 0..self.planes[0].len() / self.stride {
            let start = self.corner + ivec2(0, row as i32);
            let [_, height, slope_x, slope_y] = self.row_mut(row);
            gullies.cut(frame, start, [height, slope_x, slope_y]);
        }
    }

    /// A row's whole heights, in rises.
    pub fn heights(&self, row: usize) -> impl Iterator<Item = f32> {
        self.row(0, row).iter().zip(self.row(1, row)).map(|(floor, height)| floor + height)
    }

    fn row(&self, plane: usize, row: usize) -> &[f32] {
        &self.planes[plane][row * self.stride..][..self.stride]
    }

    fn row_mut(&mut self, row: usize) -> [&mut [f32]; 4] {
        self.planes.each_mut().map(|plane| &mut plane[row * self.stride..][..self.stride])
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn raise(
    relief: Relief,
    frame: Frame,
    salt: u32,
    start: IVec2,
    floor: &mut [f32],
    height: &mut [f32],
) {
    for (i, (floor, height)) in floor.iter_mut().zip(height).enumerate() {
        let point = frame.point(start.x + i as i32, start.y);
        Ground { floor: *floor, height: *height } = match relief {
            Relief::Range => relief::range(point, salt),
            Relief::Continent => relief::continent(point, salt),
        };
    }
}

/// Subdivides three rows as a cubic B-spline, giving the row at the second or, if `odd`, after it.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn double(rows: [&[f32]; 3], odd: bool, between: &mut [f32], out: &mut [[f32; 2]]) {
    let at = |a: f32, b: f32, c: f32| 0.75 * b + 0.125 * (a + c);
    let after = |b: f32, c: f32| 0.5 * (b + c);
    let [a, b, c] = rows;
    for (((out, &a), &b), &c) in between.iter_mut().zip(a).zip(b).zip(c) {
        *out = if odd { after(b, c) } else { at(a, b, c) };
    }
    for (((out, &a), &b), &c) in out.iter_mut().zip(&*between).zip(&between[1..]).zip(&between[2..])
    {
        *out = [at(a, b, c), after(b, c)];
    }
}
