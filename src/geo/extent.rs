//! The space that a terrain takes up.

use glam::DVec3;

use super::ellipsoid::crossings;
use super::placement::Patch;
use super::{Placement, Projection};

/// The share of its radius by which a core is smaller still, for a shader's rounding.
const CORE_MARGIN: f64 = 2e-6;
/// What parallel rays show is within this many times the picture's radius of the true surface, at any
/// bound that can be asked for.
const MOST_STRAY: f64 = 4.0;

impl Placement {
    /// The lowest and highest heights in metres.
    pub(crate) fn range_m(&self) -> [f64; 2] {
        self.corners.map(|corner| self.height_m(corner.z))
    }

    /// How near to the eye a camera of our own draws.
    pub(crate) fn least_near_m(&self) -> f64 {
        (self.cell_m().min_element() / 100.0).min(0.001)
    }

    /// On an ellipsoid, the radii of a solid *core* that lies below all of the true surface. It
    /// hides the far side, which would otherwise show through holes.
    pub(crate) fn core_m(&self) -> Option<DVec3> {
        Some(self.core_and_sag_m()?.0)
    }

    /// Those, and how far the triangles of a cell stray from the curve.
    pub(crate) fn core_and_sag_m(&self) -> Option<(DVec3, f64)> {
        let (body, [low_m, high_m]) = (self.ellipsoid()?, self.range_m());
        let sag_m = body.sag_m(high_m, high_m - low_m, self.degrees().length().to_radians() / 2.0);
        let core_m =
            body.axes_m() * (1.0 - CORE_MARGIN) + low_m - sag_m - low_m.abs() * body.flattening;
        Some((core_m.max(DVec3::ONE), sag_m))
    }

    /// The depths between which parallel rays can meet land.
    pub(super) fn depths_of_land(&self, seen: &Projection) -> [f64; 2] {
        let reach_m = (1.0 + MOST_STRAY) * seen.radius_px() / seen.focal_px;
        let Patch { corners: [first, last], axes, .. } = self.patches(seen.eye)(self.corners);
        let (mut near_m, mut far_m) = (seen.near_m, f64::INFINITY);
        for axis in 0..3 {
            let per_m = axes.inverse().row(axis);
            let grown = per_m.length() * reach_m;
            let [a, b] =
                [first[axis] - grown, last[axis] + grown].map(|at| at / per_m.dot(seen.forward()));
            (near_m, far_m) = (near_m.max(a.min(b)), far_m.min(a.max(b)));
        }
        if let Some((body, core_m)) = self.ellipsoid().zip(self.core_m()) {
            // Where the middle ray enters and leaves an ellipsoid that is grown or shrunk.
            let meet = |radii_m: DVec3, more_m: f64| {
                crossings(radii_m * (1.0 + more_m / radii_m.z).max(0.0), seen.eye, seen.forward())
            };
            if let Some([entry_m, exit_m]) = meet(body.roof_m(self.range_m()[1]), reach_m) {
                (near_m, far_m) = (near_m.max(entry_m), far_m.min(exit_m));
            }
            if let Some([hidden_m, _]) = meet(core_m, -reach_m).filter(|ends_m| ends_m[0] > 0.0) {
                far_m = far_m.min(hidden_m);
            }
        }
        // Rays that miss the land may miss it anywhere.
        if near_m < far_m { [near_m, far_m] } else { [seen.near_m, seen.near_m + reach_m] }
    }
}
