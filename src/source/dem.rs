//! A grid of elevations that is held in memory.

use std::path::Path;

use glam::UVec2;
use rayon::prelude::*;

use super::{Dataset, Metadata, ReadOptions, Source, Tally, check_run};
use crate::{Error, Result};

/// The most samples that are read into memory.
const MAX_SAMPLES: u64 = 1 << 29;

/// The samples of a grid, unless they are too many to hold.
pub(super) fn samples_held(size: UVec2) -> Option<usize> {
    Some(size.as_u64vec2().element_product())
        .filter(|&count| count <= MAX_SAMPLES)
        .map(|count| count as usize)
}

/// A grid of elevations in memory.
#[derive(Debug, Clone, PartialEq)]
pub struct Dem {
    /// Its size, where it lies, and what its values mean.
    pub meta: Metadata,
    /// The samples, row by row. One that is not finite is a hole.
    pub values: Vec<f32>,
}

impl Dem {
    /// A north-up grid of square cells, with the height in metres that `height_m` gives for each
    /// column and row. One of over 2²⁹ samples is left empty, and refused when it is baked.
    pub fn from_fn(size: UVec2, cell_m: f64, height_m: impl Fn(u32, u32) -> f32 + Sync) -> Self {
        let values = (0..samples_held(size).unwrap_or(0))
            .into_par_iter()
            .map(|i| height_m((i % size.x as usize) as u32, (i / size.x as usize) as u32))
            .collect();
        Self { meta: Metadata::plain(size, cell_m), values }
    }

    /// Reads the whole of a file or a folder of tiles, as [`Dataset::open`] opens it.
    ///
    /// # Errors
    /// If the file is missing, damaged, too large to hold, or holds something other than heights.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        Self::read(&mut Dataset::open(path, options)?)
    }

    /// Reads the whole of a source.
    ///
    /// # Errors
    /// If it has more than 2²⁹ samples, or cannot be read.
    pub fn read(source: &mut dyn Source) -> Result<Self> {
        let UVec2 { x, y } = source.metadata().size;
        let Some(count) = samples_held(source.metadata().size) else {
            return Err(Error::TooLarge(format!(
                "{x}x{y} samples are over the limit of {MAX_SAMPLES} that can be held in memory; \
                 cut out a part of them"
            )));
        };
        let mut values = vec![0.0; count];
        source.read_rows(0, &mut values)?;
        Ok(Self { meta: source.metadata().clone(), values })
    }

    /// The lowest and highest valid heights in metres, if any sample is valid.
    pub fn range_m(&self) -> Option<[f64; 2]> {
        Tally::of(&self.values).range_m(&self.meta)
    }

    /// How many samples are holes.
    pub fn nodata_count(&self) -> u64 {
        Tally::of(&self.values).holes
    }
}

impl Source for &Dem {
    fn metadata(&self) -> &Metadata {
        &self.meta
    }

    fn read_rows(&mut self, first: u32, out: &mut [f32]) -> Result<()> {
        let UVec2 { x, y } = self.meta.size;
        if self.values.len() != x as usize * y as usize {
            let count = self.values.len();
            return Err(Error::Terrain(format!("{count} values do not fill a grid of {x}x{y}")));
        }
        check_run(self.meta.size, first, out.len())?;
        out.copy_from_slice(&self.values[first as usize * x as usize..][..out.len()]);
        Ok(())
    }
}
