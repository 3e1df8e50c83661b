//! Takes out the terraces of heights that were rounded, say to whole metres.
//!
//! The smooth land is the one that each coarser level suggests, blurred a little, but never further
//! from a sample than its rounding allows. So gentle slopes lose their steps, and relief stays.

use glam::{IVec2, Vec2};
use multiversion::multiversion;

use super::heights::Heights;
use super::plane::{Area, Plane};
use crate::Result;

const BLURS: i32 = 2;
/// Terraces are looked for on this many coarser levels, so they may be up to about 100 samples wide.
const MOST_LEVELS: u32 = 6;

/// Heights in steps, which were rounded to multiples of `grain`.
pub fn smoothed(heights: &Heights, level: u32, area: Area, grain: f32) -> Result<Plane> {
    let last = if grain > 0.0 {
        heights.terrain.quadtree().top_level.min(level + MOST_LEVELS)
    } else {
        level
    };
    from_level(heights, level, last, area, grain)
}

fn from_level(heights: &Heights, level: u32, last: u32, area: Area, grain: f32) -> Result<Plane> {
    if level == last {
        let mut own = heights.window(level, area)?;
        own.values.iter_mut().for_each(|steps| *steps = steps.abs());
        return Ok(own);
    }
    let wide = area.grown(BLURS);
    let coarser = from_level(heights, level + 1, last, wide.halved(), grain)?;
    Ok(settle(&coarser, &heights.window(level, wide)?, grain / 2.0))
}

#[multiversion(targets("x86_64+avx2"))]
fn settle(coarser: &Plane, own: &Plane, most: f32) -> Plane {
    let mut smooth = coarser.doubled(own.area);
    for blurs in 0..=BLURS {
        if blurs > 0 {
            smooth = blurred(&smooth);
        }
        for (start, row) in smooth.rows_mut() {
            for (steps, own) in row.iter_mut().zip(own.from(start)) {
                *steps = own.abs() + within(*steps - own.abs(), most);
            }
        }
    }
    smooth
}

#[inline(always)]
fn within(value: f32, most: f32) -> f32 {
    let value = if value < most { value } else { most };
    if value > -most { value } else { -most }
}

/// The three rows round a position, from a column before it.
#[inline(always)]
fn rows_round(plane: &Plane, at: IVec2, length: usize) -> [&[f32]; 3] {
    let row = |down: i32| &plane.from(at + IVec2::new(-1, down))[..length + 2];
    [row(-1), row(0), row(1)]
}

#[inline(always)]
fn blurred(plane: &Plane) -> Plane {
    let mut out = Plane::zeros(plane.area.grown(-1));
    for (start, row) in out.rows_mut() {
        let [above, here, below] = rows_round(plane, start, row.len());
        let column = |x: usize| (above[x] + below[x]) + 2.0 * here[x];
        for (x, steps) in row.iter_mut().enumerate() {
            *steps = ((column(x) + column(x + 2)) + 2.0 * column(x + 1)) / 16.0;
        }
    }
    out
}

/// Moves a page's slopes toward those of its smooth heights, as far as rounding can have moved them.
#[multiversion(targets("x86_64+avx2"))]
pub fn mend(slopes: &mut [Vec2], smooth: &Plane, level: u32, grain: f32) {
    let (area, stride) = (smooth.area.grown(-1), (1 << level) as f32);
    let most = grain / stride.max(2.0);
    for (y, row) in (area.first.y..).zip(slopes.chunks_exact_mut(area.size().x as usize)) {
        let [above, here, below] = rows_round(smooth, area.first.with_y(y), row.len());
        for (x, slope) in row.iter_mut().enumerate() {
            let (across, down) =
                (|row: &[f32]| row[x + 2] - row[x], |x: usize| below[x] - above[x]);
            let right = (across(above) + 2.0 * across(here) + across(below)) / (8.0 * stride);
            let down = (down(x) + 2.0 * down(x + 1) + down(x + 2)) / (8.0 * stride);
            *slope += Vec2::new(within(right - slope.x, most), within(down - slope.y, most));
        }
    }
}
