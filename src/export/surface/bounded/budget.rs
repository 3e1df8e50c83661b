//! Stops a mesh that grows too large, before it has taken much time or memory.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicU64, Ordering};

use glam::IVec2;
use rayon::prelude::*;

use crate::bake::TILE_CELLS;
use crate::{Error, Result};

/// A forecast tries one tile in this many, and counts it as fewer to allow for chance.
const TRIED_OF: u64 = 32;
const COUNTED_AS: usize = 24;
/// A smaller budget is soon spent anyway, and too few tiles would decide its forecast.
const LEAST_FORECAST: u32 = 1 << 27;

pub struct Budget {
    max_triangles: u32,
    vertices: AtomicU64,
}

impl Budget {
    pub fn new(max_triangles: u32) -> Self {
        Self { max_triangles, vertices: AtomicU64::new(0) }
    }

    pub fn spend(&self, vertices: usize) -> Result<()> {
        let total = self.vertices.fetch_add(vertices as u64, Ordering::Relaxed) + vertices as u64;
        if 2 * total <= self.max_triangles.into() {
            return Ok(());
        }
        Err(Error::TooLarge(format!(
            "the mesh would have more than the {} triangles that it may; allow a larger error, or \
             take a smaller region",
            self.max_triangles
        )))
    }

    /// Refuses tiles that are far over the budget, by some that are scattered among them.
    pub fn forecast<'a>(
        &self,
        origins: impl ExactSizeIterator<Item = &'a IVec2>,
        vertices_of: impl Fn(IVec2) -> Result<usize> + Sync,
    ) -> Result<()> {
        let most = origins.len() as u64 * 2 * TILE_CELLS.pow(2) as u64;
        if self.max_triangles < LEAST_FORECAST || most <= self.max_triangles.into() {
            return Ok(());
        }
        let (trial, scatter) =
            (Self::new(self.max_triangles), BuildHasherDefault::<DefaultHasher>::new());
        let tried = origins.filter(|&origin| scatter.hash_one(origin).is_multiple_of(TRIED_OF));
        Vec::from_iter(tried)
            .into_par_iter()
            .try_for_each(|&origin| trial.spend(vertices_of(origin)? * COUNTED_AS))
    }
}
