//! Measures the quadtree's nodes, a piece of terrain at a time.
//!
//! A node has six triangles: one on each side, with its apex at the centre, and the two halves that
//! the centre splits. A triangle's error is its furthest distance from the true surface under it.
//! Small nodes are measured within a *tile*, and each row of larger ones on a [`Lattice`].

pub(crate) mod cpu;
pub(crate) mod gpu;
mod node;
pub(crate) mod record;
pub(crate) mod sample;
pub(crate) mod slopes;
pub(crate) mod tilt;

use std::time::Instant;

use bytemuck::{Pod, Zeroable};
use glam::IVec2;
use rayon::prelude::*;

pub(crate) use node::lanes;
pub use record::NodeRecord;

use self::record::{EXACT_LEVELS, Packed};
use self::tilt::Tilt;
use crate::{Gpu, Result};

/// A tile is `1 << TILE_BITS` cells wide.
pub(crate) const TILE_BITS: u32 = 8;
pub(crate) const TILE_CELLS: i32 = 1 << TILE_BITS;
/// Samples along a tile's side: those of its cells, and a ring of one more round them.
pub(crate) const TILE_PITCH: usize = TILE_CELLS as usize + 3;

/// The bake of a whole terrain keeps the normals at the samples of this level.
pub(crate) const FIRST_KEPT_NORMALS: u32 = 3;

/// How many threads share a small node's rows. A GPU would sit idle while one walked thousands of
/// samples. Sums are made for each thread and then added, so this also fixes their rounding.
fn team(level: u32) -> u32 {
    if level < 3 { 1 } else { 2 << level }
}

/// How many samples a node has, their mean height above its centre's, and their variance.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Moments {
    count: f32,
    mean: f32,
    variance: f32,
    unused: f32,
}

/// The records and tilts of some levels, finest first and row by row, and the moments of the last.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Baked {
    pub levels: Vec<Vec<Packed>>,
    pub tilts: Vec<Vec<Tilt>>,
    /// Those at the samples of one level, if they were asked for.
    pub normals: Vec<IVec2>,
    pub moments: Vec<Moments>,
}

impl Baked {
    pub fn has_land(&self) -> bool {
        self.levels.last().is_some_and(|records| record::has_land(records))
    }
}

/// What one row of large nodes is measured from. Each list runs row by row across all the nodes.
#[derive(Debug)]
pub(crate) struct Lattice {
    pub level: u32,
    /// Whether the first node's diagonal falls to the right. They alternate.
    pub first_falls: bool,
    /// The nodes `LATTICE_BITS` levels down, and the samples at their corners.
    pub parts: Vec<Packed>,
    pub samples: Vec<u32>,
    pub normals: Vec<IVec2>,
    /// The nodes one level down.
    pub children: Vec<Packed>,
    pub tilts: Vec<Tilt>,
    pub moments: Vec<Moments>,
}

impl Lattice {
    fn nodes(&self) -> usize {
        self.children.len() / 4
    }
}

/// What measures a terrain's errors. Both give the same bits.
#[derive(Debug, Clone)]
pub enum Baker {
    /// The compute shaders, on this device.
    Gpu(Gpu),
    /// Their twin on the CPU.
    Cpu,
}

impl Baker {
    /// The shaders, unless the adapter runs on the CPU, where their twin is faster.
    pub fn suited_to(gpu: &Gpu) -> Self {
        if gpu.is_software() { Self::Cpu } else { Self::Gpu(gpu.clone()) }
    }

    /// Bakes the small nodes of tiles, and keeps those from `first_level` up. The time that it
    /// takes is added to `spent_ms`.
    pub(crate) fn tiles(
        &self,
        tiles: &[&[u32]],
        first_level: u32,
        spent_ms: &mut f64,
    ) -> Result<Vec<Baked>> {
        let bake = |tile: &&[u32]| {
            cpu::bake_exact(tile, TILE_CELLS, first_level..EXACT_LEVELS, Some(FIRST_KEPT_NORMALS))
        };
        match self {
            Self::Gpu(gpu) => gpu::bake_exact(gpu, tiles, first_level, spent_ms),
            Self::Cpu => Ok(timed(spent_ms, || tiles.par_iter().map(bake).collect())),
        }
    }

    /// Bakes a row of large nodes.
    pub(crate) fn row(&self, lattice: &Lattice, spent_ms: &mut f64) -> Result<Baked> {
        match self {
            Self::Gpu(gpu) => gpu::bake_merged(gpu, lattice, spent_ms),
            Self::Cpu => Ok(timed(spent_ms, || cpu::bake_merged(lattice))),
        }
    }
}

fn timed<T>(spent_ms: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *spent_ms += start.elapsed().as_secs_f64() * 1e3;
    result
}
