//! A ray's way through the grid, as straight stretches.
//!
//! On a plane there is one. On an ellipsoid a ray is a curve in longitude, latitude and height. It
//! is cut into chords, each with a margin of an eighth of its length squared times a bound on the
//! curve's second derivative.

use glam::{DMat3, DVec2, DVec3, dvec3};

use super::walk::{Stretch, clip};
use crate::Result;
use crate::geo::ellipsoid::crossings;
use crate::geo::{Ellipsoid, Placement};
use crate::store::Terrain;
use crate::store::header::Header;

/// The share of a coordinate by which the arithmetic on it may be wrong.
const ROUNDING: f64 = 1e-14;
/// The square of a chord's radians over those of a cell. An eighth of it is the margin in cells.
const BEND: f64 = 0.25;

/// The room that the land takes on an ellipsoid.
#[derive(Debug, Clone, Copy)]
pub struct Shell {
    pub body: Ellipsoid,
    /// The radii of ellipsoids below all of the surface, and above it.
    core_m: DVec3,
    roof_m: DVec3,
    /// A box round the land and the ground under it, and the world's vectors in its axes.
    corners_m: [DVec3; 2],
    box_from_world: DMat3,
    /// The radians from one column to the next, and from one row to the next.
    pub radians: DVec2,
    /// How far a flat triangle may stray from its cell's box in grid space.
    pub stray: DVec3,
}

impl Shell {
    pub fn new(header: &Header, placement: &Placement) -> Option<Self> {
        let body = placement.ellipsoid()?;
        let [low_m, high_m] = header.range().map(|steps| placement.height_m(steps.into()));
        let (core_m, sag_m) = placement.core_and_sag_m()?;
        let radians = placement.degrees() * 1_f64.to_radians();
        let steps =
            |height_m: f64| (height_m - placement.height_m(0.0)) * placement.grid_axes().z_axis.z;

        let deepest_m = core_m.x - body.equator_m - low_m.abs() * body.flattening;
        let cells = placement.tree.cells.as_dvec2();
        let patch = placement.patches(DVec3::ZERO)([
            DVec3::Z * steps(deepest_m),
            cells.extend(steps(high_m)),
        ]);
        let turning_m = (core_m.z - body.equator_m * body.eccentricity_squared()).max(1e-9);
        let rows = (sag_m / turning_m / radians.y.abs()).min(cells.y);
        Some(Self {
            body,
            core_m,
            roof_m: body.roof_m(high_m),
            corners_m: [patch.corners[0] - sag_m, patch.corners[1] + sag_m],
            box_from_world: patch.axes.transpose(),
            radians,
            // The sides of a column lie in the planes of their meridians.
            stray: dvec3(0.0, rows, sag_m * placement.grid_axes().z_axis.z),
        })
    }

    /// The distances at which a line enters the core and leaves it.
    pub fn in_core(&self, origin: DVec3, direction: DVec3) -> Option<[f64; 2]> {
        crossings(self.core_m, origin, direction)
    }

    /// Nearly the vertical at a world position.
    pub fn up(&self, world: DVec3) -> DVec3 {
        (world / (self.roof_m * self.roof_m)).normalize_or(DVec3::Z)
    }

    /// The length of the chord from a point, and how far from it, in degrees and metres, the ray
    /// and its slack may be.
    fn chord(&self, from: DVec3, direction: DVec3, most_m: f64, slack_m: f64) -> (f64, DVec3) {
        let off_centre_m = self.body.equator_m * self.body.eccentricity_squared();
        // The vertical turns by no more than a radian in this distance, and the meridian in that.
        let (radius_m, axis_m) = (from.length() - off_centre_m, from.truncate().length());
        let (cell, level) = (self.radians.abs(), direction.truncate().length());
        let roomy_m = radius_m.max(self.body.equator_m / 8.0);
        let length_m = (axis_m * (BEND * cell.x).sqrt() / level)
            .max(roomy_m * cell.y / 2.0)
            .min(roomy_m * (BEND * cell.y).sqrt())
            .min(most_m);

        let per_radius = 1.0 / (radius_m - length_m).max(1e-30);
        let tilt = length_m * per_radius;
        let per_axis = 1.0 / (axis_m - length_m * level - slack_m).max(1e-30);
        let swing = length_m * level * per_axis;
        let latitude = tilt * (tilt * (1.0 + 2.0 * off_centre_m * per_radius) + swing) / 8.0;
        let doubt = dvec3(
            (swing * swing / 8.0 + slack_m * per_axis).to_degrees().min(180.0),
            latitude.min(tilt / 2.0).to_degrees().min(180.0),
            length_m * (tilt / 8.0).min(0.5),
        );
        (length_m, doubt)
    }
}

impl Terrain {
    /// Gives the stretches of a ray in order, until it is past the distance that `walk` returns. They
    /// also come near whatever is within `slack_m` of the ray.
    #[inline]
    pub(super) fn follow(
        &self,
        origin: DVec3,
        direction: DVec3,
        span_m: [f64; 2],
        slack_m: f64,
        mut walk: impl FnMut(&Stretch) -> Result<f64>,
    ) -> Result<()> {
        let (placement, axes) = (self.placement(), self.placement().grid_axes());
        let slack_m = slack_m + ROUNDING * origin.abs().element_sum();
        let Some(shell) = &self.queries.shell else {
            let (origin, per_metre) = (placement.grid_from_place(origin), axes * direction);
            let margin = axes.abs() * DVec3::splat(slack_m) + ROUNDING * origin.abs();
            return walk(&Stretch { origin, per_metre, margin, span_m }).map(drop);
        };

        let Some([above_m, beyond_m]) = crossings(shell.roof_m + slack_m, origin, direction) else {
            return Ok(());
        };
        let [mut start_m, mut end_m] = clip(
            shell.box_from_world * origin,
            shell.box_from_world * direction,
            [shell.corners_m[0] - slack_m, shell.corners_m[1] + slack_m],
            [span_m[0].max(above_m), span_m[1].min(beyond_m)],
        );
        if start_m > end_m {
            return Ok(());
        }
        let radius_m = shell.body.equator_m / 8.0;
        let doubt_m = slack_m + radius_m * shell.radians.y.abs() / 64.0;
        let place_at = |distance_m: f64, near_deg: f64| {
            shell.body.place_within(origin + direction * distance_m, near_deg, doubt_m)
        };
        let (turn, scale) = (360.0 * axes.x_axis.x.abs(), axes.diagonal());
        let mut from = place_at(start_m, 0.0);
        loop {
            let (length_m, doubt) =
                shell.chord(origin + direction * start_m, direction, end_m - start_m, slack_m);
            let stop_m = (start_m + length_m).max(start_m.next_up());
            let to = place_at(stop_m, from.x);
            let (first, way) = (placement.grid_from_place(from), (to - from) * scale);
            let margin = (doubt + dvec3(0.0, (doubt_m / radius_m).to_degrees(), doubt_m))
                * scale.abs()
                + shell.stray;
            let per_metre = way / (stop_m - start_m).max(1e-100);

            // It is tried at each whole turn that brings it onto the grid.
            let [left, right] = [way.x.min(0.0) - margin.x, way.x.max(0.0) + margin.x];
            let mut x = first.x - ((first.x + right) / turn).floor() * turn;
            while x + left <= self.queries.cells.x {
                let origin = first.with_x(x) - per_metre * start_m;
                let margin = margin + ROUNDING * origin.abs();
                end_m = end_m.min(walk(&Stretch {
                    origin,
                    per_metre,
                    margin,
                    span_m: [start_m, stop_m],
                })?);
                x += turn;
            }
            if stop_m >= end_m {
                return Ok(());
            }
            (from, start_m) = (to, stop_m);
        }
    }
}
