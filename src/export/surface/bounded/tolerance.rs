//! How far a triangle may be from the true surface, given what rounding will add.
//!
//! A file of `f32` moves each vertex a little. That lifts a triangle by the vertical move, and by
//! the sideways move times its slope. Whole metres on a grid of round numbers do not move at all,
//! which matters because many errors on such a grid equal a round bound exactly.

use glam::{DMat2, DVec2, DVec3};

use crate::export::Region;
use crate::export::surface::ROUNDING;
use crate::export::surface::region::box_round;
use crate::{Error, Placement, Result, Terrain};

/// The share of a model's extent that its vertices are within of its origin.
const REACH: f64 = 0.52;

pub struct Tolerance {
    /// The bound, in height steps.
    pub steps: f64,
    /// How far a vertex may move along a row and along a column, in cells.
    sideways: DVec2,
    /// How far a height that is not in whole metres may be from the source's, in steps.
    upward: f64,
    /// From the lowest land to the highest, in steps. No triangle on it rises more in a cell.
    relief: f64,
    placement: Placement,
}

impl Tolerance {
    pub fn new(terrain: &Terrain, max_error_m: f64, region: Region) -> Result<Self> {
        if !(0.0..f64::INFINITY).contains(&max_error_m) {
            return Err(Error::Setting(format!(
                "the largest error must be a finite number of metres, 0 or more, not {max_error_m:?}"
            )));
        }
        let (placement, axes) = (*terrain.placement(), terrain.placement().axes());
        let (step_m, axes) = (axes.z_axis.z, DMat2::from_mat3(axes));
        let [low, high] = box_round([DVec2::ZERO, region.size().as_dvec2()], |at| axes * at);
        let reach_m = (high - low) * REACH;
        // A float of that size holds every multiple of this.
        let grain_m = (reach_m * 2.0 * ROUNDING).log2().floor().exp2();
        let is_round = placement.ellipsoid().is_none()
            && placement.unit() == DMat2::IDENTITY
            && [axes.x_axis, axes.y_axis].iter().all(|&vector| vector % grain_m == DVec2::ZERO);
        let moved_m = if is_round { DVec2::ZERO } else { reach_m * ROUNDING };
        let [low_m, high_m] = terrain.range_m();
        Ok(Self {
            steps: max_error_m / step_m,
            sideways: axes.inverse().abs() * moved_m,
            upward: 1.0 + 2.0 * ROUNDING * low_m.abs().max(high_m.abs()) / step_m,
            relief: (high_m - low_m) / step_m,
            placement,
        })
    }

    /// The error in steps that triangles may have if they rise by at most these steps for each column
    /// and row.
    pub fn allowed(&self, rises: DVec2) -> f64 {
        (self.steps - rises.dot(self.sideways) - self.upward).max(0.0)
    }

    /// Whether they may have this one. One with no error gains nothing from a split.
    pub fn allows(&self, error: f64, rises: DVec2) -> bool {
        error <= self.allowed(rises)
    }

    /// Whether a triangle may have an error because its corners' heights are whole metres.
    pub fn allows_if_whole(&self, error: f64, rises: DVec2, heights: [i32; 3]) -> bool {
        let is_whole = |steps: i32| {
            let height_m = self.placement.place(DVec3::Z * f64::from(steps)).z;
            height_m == f64::from(height_m as i32 as f32)
        };
        error + rises.dot(self.sideways) <= self.steps && heights.into_iter().all(is_whole)
    }

    /// The error that any triangle may have, and the one that none may exceed, in steps.
    pub fn doubtful(&self) -> [f64; 2] {
        let margin = self.upward + self.relief * self.sideways.element_sum();
        [(self.steps - margin).max(0.0), self.steps]
    }
}
