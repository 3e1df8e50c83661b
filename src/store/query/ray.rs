//! Rays and lines of sight.

use glam::{DVec2, DVec3, IVec2};

use super::block::Cell;
use super::line::{Line, meet, normal};
use super::walk::{Stretch, Walk, clip, walk_block};
use crate::geo::Placement;
use crate::store::Terrain;
use crate::{Error, Result, Viewpoint};

/// A ray starts on the surface if it is within this share of what a line of sight may graze.
const TOUCH: f64 = 0.01;

/// Where a ray meets the surface.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hit {
    /// Metres from the ray's origin.
    pub distance_m: f64,
    /// The point, in the world. [`Placement::input_from_world`] gives the input's coordinates.
    pub world: DVec3,
    /// The triangle's unit normal, in the world. It points out of the ground, from whichever side
    /// the ray came.
    pub normal: DVec3,
}

impl Terrain {
    /// Where a ray first meets the true surface, from either side, within `max_m` metres, which may
    /// be infinite. The origin and the direction are in the [world](Placement), and the direction
    /// may have any length.
    ///
    /// A ray that starts on the surface hits it there if it points into the ground, and not if it
    /// points out. On an ellipsoid the body is solid below the lowest land, and hides the far side.
    ///
    /// # Errors
    /// If the origin is not within 10¹² m, the direction is zero or not finite, `max_m` is negative
    /// or NaN, or a tile cannot be read.
    pub fn cast(&self, origin: DVec3, direction: DVec3, max_m: f64) -> Result<Option<Hit>> {
        let unit = (direction / direction.abs().max_element()).try_normalize();
        let Some(direction) = unit.filter(|_| is_in_reach(origin) && max_m >= 0.0) else {
            return Err(Error::Setting(format!(
                "a ray needs an origin within 1e12 m, a finite direction that is not zero and a \
                 length of at least 0, not {origin}, {direction} and {max_m}"
            )));
        };
        let span_m = match self.in_core(origin, direction) {
            Some([enters_m, _]) if enters_m >= 0.0 => [0.0, max_m.min(enters_m)],
            Some([_, leaves_m]) => [leaves_m.max(0.0), max_m],
            None => [0.0, max_m],
        };
        let (line, placement) = (Line::new(origin, direction), self.placement());
        let (touch_m, mut found) = (TOUCH * self.queries.graze_m, None);
        self.search(&line, span_m, false, |cell, _, end_m| {
            for half in line.sees_halves(cell.at, cell.corners(placement)) {
                let Some(distance_m) = meet(half).filter(|met_m| met_m <= end_m) else { continue };
                let normal = normal(half) * placement.handedness();
                let is_on = (distance_m * normal.z).abs() <= touch_m;
                if if is_on { normal.z < 0.0 } else { distance_m > 0.0 } {
                    *end_m = distance_m.max(0.0);
                    found = Some((*end_m, normal));
                }
            }
        })?;
        Ok(found.map(|(distance_m, normal)| Hit {
            distance_m,
            world: origin + direction * distance_m,
            normal: line.world_from_line * normal,
        }))
    }

    /// The point of the true surface under a position in a camera's picture, in pixels from the top
    /// left corner. A pixel's centre is at a half. The hit's distance is from the near plane.
    ///
    /// # Errors
    /// If the camera is not valid, the position is not finite, or a tile cannot be read.
    pub fn pick(&self, camera: &dyn Viewpoint, pixel: DVec2) -> Result<Option<Hit>> {
        let seen = camera.projection(self.placement())?;
        self.cast(seen.unproject(pixel.extend(seen.near_m)), seen.ray(pixel), f64::INFINITY)
    }

    /// Whether the straight line between two points is nowhere under the true surface. They are in
    /// the input's own X and Y, with Z in metres, as a [`Camera`](crate::Camera)'s eye is.
    ///
    /// The line may lie on the ground, or a millimetre into it (a thousandth of a cell, if that is
    /// less). Holes hide nothing, but on an ellipsoid the body does. Light is not refracted.
    ///
    /// # Errors
    /// If a point is not within 10¹² m or is past a pole, or a tile cannot be read.
    pub fn line_of_sight(&self, from: DVec3, to: DVec3) -> Result<bool> {
        let (placement, shell) = (self.placement(), self.queries.shell.as_ref());
        let lifted = |input: DVec3| {
            self.check_point(input.truncate())?;
            let world = placement.world_from_input(input + DVec3::Z * self.queries.graze_m);
            let fault = || Error::Setting(format!("the point {input} is not within 1e12 m"));
            is_in_reach(world).then_some(world).ok_or_else(fault)
        };
        let (from, to) = (lifted(from)?, lifted(to)?);
        let (direction, length_m) = ((to - from).normalize_or(DVec3::Z), from.distance(to));
        if self.in_core(from, direction).is_some_and(|[a, b]| a <= length_m && b >= 0.0) {
            return Ok(false);
        }
        let (line, mut is_clear) = (Line::new(from, direction), true);
        self.search(&line, [0.0, length_m], true, |cell, stretch, end_m| {
            let corners = cell.corners(placement);
            let meets = |line: &Line, most_m: f64| {
                let is_met =
                    |&half| meet(half).is_some_and(|met_m| (0.0..=most_m).contains(&met_m));
                line.sees_halves(cell.at, corners).iter().any(is_met)
            };
            // If it does not cross a cell, it is all above that or all below.
            let first = cell.at.as_dvec2();
            let column = [first.extend(f64::NEG_INFINITY), (first + 1.0).extend(f64::INFINITY)];
            let [enters_m, leaves_m] =
                clip(stretch.origin, stretch.per_metre, column, stretch.span_m);
            let amid = from + direction * ((enters_m + leaves_m) / 2.0).clamp(0.0, length_m);
            let up = Line::new(amid, shell.map_or(DVec3::Z, |shell| shell.up(amid)));
            if meets(&line, length_m) || meets(&up, f64::INFINITY) {
                (is_clear, *end_m) = (false, f64::NEG_INFINITY);
            }
        })?;
        Ok(is_clear)
    }

    fn in_core(&self, origin: DVec3, direction: DVec3) -> Option<[f64; 2]> {
        self.queries.shell.as_ref()?.in_core(origin, direction)
    }

    /// Visits the cells that a part of a line may touch, or if `is_solid`, pass under.
    fn search(
        &self,
        line: &Line,
        span_m: [f64; 2],
        is_solid: bool,
        mut visit: impl FnMut(Cell, &Stretch, &mut f64),
    ) -> Result<()> {
        let mut walk = Walk { terrain: self, is_solid, end_m: span_m[1], visit: &mut visit };
        let (direction, slack_m) = (line.world_from_line.z_axis, TOUCH * self.queries.graze_m);
        let mut tables = self.queries.shelf.tables()?;
        let tables = &mut tables[..self.queries.shelf.tiers()];
        self.follow(line.origin, direction, span_m, slack_m, |stretch| {
            walk_block(&mut walk, tables, IVec2::ZERO, stretch).map(|()| walk.end_m)
        })
    }
}

fn is_in_reach(world: DVec3) -> bool {
    world.length_squared() < Placement::LIMIT_M * Placement::LIMIT_M
}
