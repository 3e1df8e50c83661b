//! How fine a view needs texels to be.
//!
//! The fragment shader takes no finer a level than the pixel's distance calls for, so the pages
//! follow from the camera and the ranges of their heights alone.

use glam::DVec3;

use crate::geo::exact::OCTAVE;
use crate::geo::placement::Patch;
use crate::lod::feedback::NEEDED;
use crate::{Projection, Terrain};

/// The share of each octave of distance over which two levels are blended.
pub const BLEND_PERCENT: u32 = 30;
/// Texels count as this much larger, to cover rounding and the mesh's own error.
const MARGIN: f64 = 1.03;
/// Pages are read ahead from this share of the size at which they are needed, and from this share of
/// the picture's half-diagonal beyond its edges.
const AHEAD: f64 = 0.9;
const BEYOND: f64 = 0.1;

#[derive(Debug, Clone, Copy)]
pub struct Detail {
    /// For each metre of depth, the most cells that a texel may span for its slope, and for its cover.
    pub shading_cells: f64,
    pub outline_cells: f64,
    /// How far land may then be drawn beyond its outline.
    pub outline_px: f64,
    /// The least ratio of depth to distance in the picture.
    corner_cos: f64,
}

impl Detail {
    pub fn new(terrain: &Terrain, projection: &Projection, bound_px: f64) -> Self {
        let (placement, focal_px) = (terrain.placement(), projection.focal_px);
        let (column, row) = (placement.axes().x_axis, placement.axes().y_axis);
        // Rows are further apart toward the poles.
        let swell = placement.ellipsoid().map_or(1.0, |body| (1.0 - body.flattening).powi(-3));
        let diagonal_m = swell * (column + row).length().max((column - row).length());
        let spread_px = if projection.is_parallel { 0.0 } else { projection.radius_px() };
        let (outline_px, corner_cos) = (bound_px.min(1.0), focal_px / focal_px.hypot(spread_px));
        Self {
            shading_cells: 1.0 / (focal_px * placement.cell_m().max_element()),
            outline_cells: outline_px * corner_cos / (focal_px * diagonal_m),
            outline_px,
            corner_cos,
        }
    }
}

/// A page of texels as the camera sees it.
#[derive(Debug, Clone, Copy)]
pub struct Seen {
    /// How many times too large the texels are at most: to shade by, and to draw outlines by.
    pub for_shading: f64,
    pub for_outlines: f64,
    in_view: bool,
}

impl Seen {
    /// The priority of finer texels, for those that are this many times too large, if they are wanted.
    pub fn priority(&self, times: f64) -> Option<u32> {
        let priority = (f64::from(NEEDED) + times.log2() * f64::from(OCTAVE)) as u32;
        (times >= AHEAD).then_some(if self.in_view { priority } else { priority.min(NEEDED / 2) })
    }
}

/// What sees texels of some cells a side, between two grid positions, unless those are far out of view.
pub fn sight(
    terrain: &Terrain,
    projection: &Projection,
    detail: Detail,
) -> impl Fn([DVec3; 2], f64) -> Option<Seen> {
    let (patch_round, forward) =
        (terrain.placement().patches(projection.eye), projection.forward());
    let planes = [1.0, BEYOND * projection.radius_px() + 1.0].map(|px| projection.planes(px));
    // A level is used alone until its texels are this many pixels wide.
    let unblended = (0.5 - f64::from(BLEND_PERCENT) / 200.0).exp2();
    move |corners, texel_cells| {
        let Patch { corners: [first, last], axes, metres } = patch_round(corners);
        let least = |direction: DVec3| {
            let in_patch = axes.transpose() * direction;
            (in_patch * first).min(in_patch * last).element_sum()
        };
        let [in_view, near_view] = planes
            .map(|planes| planes.into_iter().all(|plane| least(plane.truncate()) + plane.w <= 0.0));
        let gap = first.max(-last).max(DVec3::ZERO) * metres * detail.corner_cos;
        let depth_m = least(forward).max(gap.length()).max(projection.near_m);
        let texel = MARGIN * texel_cells / projection.divisor(depth_m);
        let (for_shading, for_outlines) =
            (texel / (detail.shading_cells * unblended), texel / detail.outline_cells);
        near_view.then_some(Seen { for_shading, for_outlines, in_view })
    }
}
