//! Land made of noise.
//!
//! A few broad octaves make the relief. Each finer octave then cuts gullies that run down the slope
//! of everything before it, so that ridges and valleys branch as drainage does.
//!
//! Each octave is evaluated on the coarsest grid that keeps its crests sharp, and interpolated from
//! there. A sample so costs about five octaves, however many there are.

mod gullies;
mod noise;
mod patch;
mod relief;

use std::iter::successors;

use glam::{DVec2, IVec2, UVec2, ivec2, uvec2};
use rayon::prelude::*;

use self::gullies::Gullies;
use self::noise::{Frame, random};
use self::patch::Patch;
use self::relief::Relief;
use super::{Dem, MAX_SIDE, Metadata, Source, check_run, stretches};
use crate::{Error, Result};

/// The width of one mountain range, which is the relief's unit of distance.
const SPAN_M: f64 = 20_480.0;
/// The relief's unit of height.
const RISE_M: f32 = 2700.0;
/// The samples that are made together, few enough to stay in a core's cache.
const PATCH: UVec2 = uvec2(512, 64);
/// The fewest points across a gully that keep its crest sharp.
const GULLY_POINTS: f64 = 20.0;
/// How many times as many gullies each octave has as the one before.
const LACUNARITY: f64 = 1.93;

/// Seeded land of any size, made as it is read: mountain ranges, foothills and plains.
///
/// A sample depends only on its column and row, the cell size and the seed, and has the same bits
/// on every machine. A high summit stands near column and row 512, so small grids have one too.
#[derive(Debug, Clone)]
pub struct Landscape {
    meta: Metadata,
    relief: Relief,
    /// The samples' grid on the relief's plane.
    frame: Frame,
    /// The level that the relief is evaluated on.
    top: u32,
    salt: u32,
    octaves: Vec<Octave>,
}

#[derive(Debug, Clone, Copy)]
struct Octave {
    gullies: Gullies,
    /// The level whose grid they are cut on.
    level: u32,
    /// That grid on their lattice.
    frame: Frame,
}

impl Landscape {
    /// A north-up grid of `size` samples in square cells of `cell_m` metres.
    ///
    /// # Errors
    /// If a side is not from 2 to 2²⁰ + 1 samples, or the cells are not from 1 cm to 100 km.
    pub fn new(size: UVec2, cell_m: f64, seed: u64) -> Result<Self> {
        if size.min_element() < 2 || size.max_element() > MAX_SIDE {
            return Err(Error::Setting(format!(
                "a landscape's sides must be from 2 to {MAX_SIDE} samples, not {}x{}",
                size.x, size.y
            )));
        }
        if !(0.01..=1e5).contains(&cell_m) {
            return Err(Error::Setting(format!(
                "a landscape's cells must be from 0.01 to 100000 m wide, not {cell_m:?}"
            )));
        }
        // Cells too wide to show a range's valleys stretch the land instead.
        let step = (cell_m / SPAN_M).min(1.0 / 128.0);
        let frame = Frame { origin: Self::summit(seed) - 512.0 * step, step: DVec2::X * step };
        Ok(Self::continent(Metadata::plain(size, cell_m), frame, seed))
    }

    /// The top of a high mountain of a seed's continent, found on a small grid.
    fn summit(seed: u64) -> DVec2 {
        const SIDE: u32 = 128;
        let step = DVec2::X / 512.0;
        let origin = relief::high_ground(seed, random(seed, 0)) - f64::from(SIDE / 2) * step.x;
        let (frame, size) = (Frame { origin, step }, UVec2::splat(SIDE));
        let heights = Self::continent(Metadata::plain(size, 1.0), frame, seed).into_dem().values;
        let top = (0..).zip(heights).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(i, _)| i);
        frame.point((top % SIDE) as i32, (top / SIDE) as i32)
    }

    fn continent(meta: Metadata, frame: Frame, seed: u64) -> Self {
        let mut land = Self::bare(meta, Relief::Continent, frame, random(seed, 0));
        let mut bearing = DVec2::X;
        let frequencies = successors(Some(3.7), |frequency| Some(frequency * LACUNARITY));
        for (n, frequency) in (1..).zip(frequencies.take_while(|f| f * frame.step.x < 0.4)) {
            bearing = relief::turn(bearing);
            // Hillsides are smoother at the scale of metres than of their valleys.
            let depth = (1.85 / frequency / (1.0 + frequency / 20.0).sqrt().sqrt()).min(0.45);
            // A broad gully fades over a broad strip, or it leaves a dyke along a valley's floor.
            let gentle = 0.15 + 6.5 / (frequency + 2.0);
            let wander = 0.7 * frequency / (frequency + 150.0);
            let salt = random(seed, n);
            let gullies = Gullies { frequency, depth, least: 0.012, gentle, wander, salt };
            land.add_octave(gullies, bearing);
        }
        land
    }

    /// The built-in mountain range.
    fn range(side: u32) -> Self {
        let salt = 7;
        let meta = Metadata::plain(UVec2::splat(side), SPAN_M / f64::from(side));
        let frame = Frame { origin: DVec2::ZERO, step: DVec2::X / f64::from(side.max(1)) };
        let mut land = Self::bare(meta, Relief::Range, frame, salt);
        let octaves =
            successors(Some((19.0, 0.085)), |(f, depth)| Some((f * LACUNARITY, depth / 2.0)));
        for (frequency, depth) in octaves.take(6) {
            let gullies = Gullies { frequency, depth, least: 0.12, gentle: 1.5, wander: 0.0, salt };
            land.add_octave(gullies, DVec2::X);
        }
        land
    }

    fn bare(meta: Metadata, relief: Relief, frame: Frame, salt: u32) -> Self {
        let top = coarsest_level(frame.step.x * relief.points());
        Self { meta, relief, frame, top, salt, octaves: Vec::new() }
    }

    /// Adds gullies on a lattice that is turned by `bearing`.
    fn add_octave(&mut self, gullies: Gullies, bearing: DVec2) {
        let Frame { origin, step } = self.frame;
        let level = coarsest_level(step.x * gullies.frequency * GULLY_POINTS).min(self.top);
        let [origin, step] = [origin, step].map(|v| (bearing * gullies.frequency).rotate(v));
        // Any place on the lattice will do, and a near one keeps its coordinates in range.
        let frame = Frame { origin: origin % 65_536.0, step }.at_level(level);
        self.octaves.push(Octave { gullies, level, frame });
    }

    fn patch(&self, level: u32, corner: IVec2, size: UVec2) -> Patch {
        let mut patch = if level == self.top {
            Patch::of_relief(corner, size, self.relief, self.frame.at_level(level), self.salt)
        } else {
            Patch::refined(corner, size, |corner, size| self.patch(level + 1, corner, size))
        };
        for octave in self.octaves.iter().filter(|octave| octave.level == level) {
            patch.cut(&octave.gullies, octave.frame);
        }
        patch
    }

    fn into_dem(self) -> Dem {
        let mut values = vec![0.0; super::dem::samples_held(self.meta.size).unwrap_or(0)];
        self.fill(0, &mut values);
        Dem { meta: self.meta, values }
    }

    fn fill(&self, first: u32, out: &mut [f32]) {
        let width = self.meta.size.x.max(1) as usize;
        let (patch_width, patch_rows) = (PATCH.x as usize, PATCH.y as usize);
        out.par_chunks_mut(width * patch_rows).enumerate().for_each(|(down, out)| {
            stretches(out, width, patch_width).into_par_iter().enumerate().for_each(
                |(across, rows)| {
                    let corner = ivec2(
                        (across * patch_width) as i32,
                        first as i32 + (down * patch_rows) as i32,
                    );
                    let patch =
                        self.patch(0, corner, uvec2(rows[0].len() as u32, rows.len() as u32));
                    for (row, out) in rows.into_iter().enumerate() {
                        out.iter_mut()
                            .zip(patch.heights(row))
                            .for_each(|(out, h)| *out = RISE_M * h);
                    }
                },
            );
        });
    }
}

/// The highest level whose points are at most 1 apart, if samples are `step` apart, or else 0.
fn coarsest_level(step: f64) -> u32 {
    ((1.0 / step) as u32).max(1).ilog2()
}

impl Source for Landscape {
    fn metadata(&self) -> &Metadata {
        &self.meta
    }

    fn block_rows(&self) -> u32 {
        PATCH.y
    }

    fn read_rows(&mut self, first: u32, out: &mut [f32]) -> Result<()> {
        check_run(self.meta.size, first, out.len())?;
        self.fill(first, out);
        Ok(())
    }
}

impl Dem {
    /// The built-in mountain range, 20 km wide, with `side` samples along each side. It has the
    /// limit of [`Self::from_fn`].
    pub fn demo(side: u32) -> Self {
        Landscape::range(side).into_dem()
    }
}
