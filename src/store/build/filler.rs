//! Heights for holes. They are never shown, but coarse triangles rest on them, so the better they
//! continue the land around, the less an outline has to be refined.
//!
//! The valid samples are averaged up a pyramid until no hole is left, then interpolated back down.

use rayon::prelude::*;

use crate::bake::sample::{HEIGHT_MASK, MEASURED};
use crate::store::header::MIDDLE_STEP;

/// Gives a height to every sample that is not `MEASURED`, after the first `fixed_rows`.
///
/// Where the land is whole numbers of a `unit` of steps, so are they, which compresses better. With
/// no land at all they continue the last fixed row.
pub fn fill(samples: &mut [u32], width: usize, fixed_rows: usize, unit: u32) {
    let of_row = |row: &[u32]| {
        row.iter().fold(0, |all, &sample| all | if sample & MEASURED == 0 { 0 } else { sample })
    };
    let bits = samples.par_chunks(width).map(of_row).reduce(|| 0, |a, b| a | b);
    if bits != 0 {
        let grain = 1 << (bits | unit.max(1)).trailing_zeros().min(MIDDLE_STEP.ilog2());
        return interpolate(samples, width, fixed_rows, grain);
    }
    let (fixed, rest) = samples.split_at_mut(fixed_rows * width);
    match fixed.rchunks(width).next() {
        Some(last) => rest.par_chunks_mut(width).for_each(|row| row.copy_from_slice(last)),
        None => rest.fill(MIDDLE_STEP),
    }
}

fn interpolate(samples: &mut [u32], width: usize, fixed_rows: usize, grain: u32) {
    if samples.par_chunks(width).all(|row| row.iter().all(|sample| sample & MEASURED != 0)) {
        return;
    }
    let height = samples.len() / width;
    let (half_width, half_height) = (width.div_ceil(2), height.div_ceil(2));
    let mut coarse = vec![0; half_width * half_height];
    coarse.par_chunks_mut(half_width).zip(samples.par_chunks(2 * width)).for_each(|(out, rows)| {
        for (x, mean) in out.iter_mut().enumerate() {
            let block = rows.chunks(width).flat_map(|row| &row[2 * x..width.min(2 * x + 2)]);
            let measured = block.filter(|&sample| sample & MEASURED != 0);
            let (sum, count) =
                measured.fold((0, 0), |(sum, n), s| (sum + (s & HEIGHT_MASK), n + 1));
            *mean = u32::checked_div(sum, count).map_or(0, |mean| mean | MEASURED);
        }
    });
    interpolate(&mut coarse, half_width, 0, 1);

    // The two coarse samples round a fine one, with their weights in quarters.
    let around = |i: usize, count: usize| {
        let other = if i.is_multiple_of(2) { (i / 2).saturating_sub(1) } else { i / 2 + 1 };
        [(i / 2, 3), (other.min(count - 1), 1)]
    };
    samples.par_chunks_mut(width).enumerate().skip(fixed_rows).for_each(|(y, row)| {
        for (x, sample) in row.iter_mut().enumerate().filter(|(_, s)| **s & MEASURED == 0) {
            let mut sum = 0;
            for (v, row_weight) in around(y, half_height) {
                for (u, weight) in around(x, half_width) {
                    sum += (coarse[v * half_width + u] & HEIGHT_MASK) * weight * row_weight;
                }
            }
            *sample = (sum / 16 + grain / 2) & !(grain - 1);
        }
    });
}
