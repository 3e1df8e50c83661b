//! Slopes for shading, in height steps for each cell, filtered for each level of the pyramid so that
//! distant land does not sparkle.

use glam::{IVec2, Vec2};
use multiversion::multiversion;

use crate::bake::sample::height;
use crate::bake::{TILE_CELLS, TILE_PITCH};
use crate::geo::page::{PAGE_SAMPLES, Page, SAMPLES_IN_PAGE};
use crate::geo::quadtree::Quadtree;

/// The Sobel differences at the samples of a page that lies within a base tile.
#[multiversion(targets("x86_64+avx2"))]
pub fn slopes_in_tile(tile: &[u32], page: Page, tree: Quadtree) -> Vec<Vec2> {
    // Where each sample and those beside it are in the tile. At a border there is only one beside it.
    let taps = |axis: usize| -> Vec<([usize; 3], f32)> {
        let (start, last) = (page.origin()[axis], tree.cells[axis]);
        let around = |i: i32| {
            let at = (start + (i << page.level)).min(last);
            let taps = [(at - 1).max(0), at, (at + 1).min(last)];
            let in_tile = taps.map(|tap| (tap + 1 - start / TILE_CELLS * TILE_CELLS) as usize);
            (in_tile, 0.25 / (taps[2] - taps[0]) as f32)
        };
        (0..PAGE_SAMPLES as i32).map(around).collect()
    };
    let (columns, rows) = (taps(0), taps(1));
    let mut slopes = Vec::with_capacity(SAMPLES_IN_PAGE);
    // For each column: the tent-weighted sum of three rows, and the last less the first.
    let (mut sums, mut rises) = ([0; TILE_PITCH], [0; TILE_PITCH]);
    for (ys, per_row) in rows {
        let [above, here, below] = ys.map(|y| &tile[y * TILE_PITCH..][..TILE_PITCH]);
        for x in 0..TILE_PITCH {
            sums[x] = height(above[x]) + 2 * height(here[x]) + height(below[x]);
            rises[x] = height(below[x]) - height(above[x]);
        }
        slopes.extend(columns.iter().map(|&([left, x, right], per_column)| {
            let rise =
                IVec2::new(sums[right] - sums[left], rises[left] + 2 * rises[x] + rises[right]);
            rise.as_vec2() * Vec2::new(per_column, per_row)
        }));
    }
    slopes
}

/// One row of a level, by a tent filter over three rows of the level below.
pub fn halve([above, here, below]: [&[Vec2]; 3], out: &mut [Vec2]) {
    let last = here.len() - 1;
    let column = |x: usize| above[x.min(last)] + 2.0 * here[x.min(last)] + below[x.min(last)];
    let mut left = column(0);
    for (x, slope) in out.iter_mut().enumerate() {
        let right = column(2 * x + 1);
        *slope = (left + 2.0 * column(2 * x) + right) / 16.0;
        left = right;
    }
}
