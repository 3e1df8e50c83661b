//! Triangles on shared vertices, and the ways to choose them for a terrain.

mod bounded;
mod crop;
mod drawn;
mod region;

use glam::{DMat2, DVec3};
use rayon::prelude::*;

pub(crate) use self::bounded::{Budget, Tolerance};
pub use self::region::Region;
use crate::{Error, Result, Terrain};

/// How many vertices or triangles a thread takes at a time.
pub(super) const RUN: usize = 1 << 14;
/// The share of its size by which an `f32` may be wrong.
pub(super) const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

/// Triangles on shared vertices, with Z up.
///
/// That of a terrain has just the land that shows, in the input's own X and Y with Z in metres. On
/// an ellipsoid its triangles are flat in those, and so have none of the sag that drawn ones do.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Surface {
    /// Each vertex, once.
    pub positions: Vec<DVec3>,
    /// The triangles, anticlockwise from above or from outside.
    pub triangles: Vec<[u32; 3]>,
}

impl Surface {
    /// A terrain's surface from any triangles in its grid space (column, row, height steps), cut to
    /// a region. They may turn either way, and must not overlap.
    ///
    /// # Errors
    /// If a position is not finite, or a triangle names one that is not there.
    pub fn from_grid(terrain: &Terrain, mut grid: Self, region: Region) -> Result<Self> {
        grid.check()?;
        let Self { positions, triangles } = &mut grid;
        let turn = DMat2::from_mat3(terrain.placement().axes()).determinant().signum();
        triangles.par_iter_mut().for_each(|corners| {
            let [a, b, c] = corners.map(|i| positions[i as usize].truncate());
            if (b - a).perp_dot(c - a) * turn < 0.0 {
                corners.swap(1, 2);
            }
        });
        grid.crop(region.on(terrain));
        grid.positions.par_iter_mut().for_each(|at| *at = terrain.placement().input_from_grid(*at));
        Ok(grid)
    }

    #[inline(always)]
    pub(crate) fn corners(&self, [a, b, c]: [u32; 3]) -> [DVec3; 3] {
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }

    /// The lowest and highest corners of the box round the vertices.
    pub(super) fn bounds(&self) -> [DVec3; 2] {
        let none = [DVec3::INFINITY, DVec3::NEG_INFINITY];
        let join = |a: [DVec3; 2], b: [DVec3; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let of_run = |run: &[DVec3]| run.iter().map(|&at| [at; 2]).fold(none, join);
        self.positions.par_chunks(RUN).map(of_run).reduce(|| none, join)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (count, largest) =
            (self.positions.len(), |run: &[u32]| run.iter().fold(0, |a, &b| b.max(a)));
        if let Some(i) = self.positions.par_iter().position_first(|at| !at.is_finite()) {
            return Err(Error::Setting(format!("vertex {i} of the surface is not finite")));
        }
        match self.triangles.as_flattened().par_chunks(RUN).map(largest).max() {
            Some(i) if i as usize >= count => Err(Error::Setting(format!(
                "a triangle names vertex {i}, but the surface has {count}"
            ))),
            _ => Ok(()),
        }
    }
}
