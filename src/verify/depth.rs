//! The true pixel error of a rendered picture, from its depth.
//!
//! Each pixel is checked twice. The point that it shows must be near the true surface. And the ray
//! to that point must not have passed through true land that should have been drawn in front.

use glam::{DVec2, DVec3, IVec2, UVec2, dvec2};
use rayon::prelude::*;

use super::Truth;
use super::mesh_error::apart_px;
use super::rays::{Event, Ray, RayCaster};
use super::slivers::exact_depths;
use crate::geo::page::positions;
use crate::{Image, Mesh, Placement, Projection};

/// A rasteriser moves each vertex to a grid of 1/256 of a pixel, so a pixel may show what lies this
/// far from its centre.
pub(super) const SNAP_PX: f64 = 1.0 / 128.0;
/// Rays that a pixel may stand for, from its centre.
pub(super) const SNAPS: [DVec2; 5] = {
    let (a, b) = (SNAP_PX, -SNAP_PX);
    [DVec2::ZERO, dvec2(a, a), dvec2(b, a), dvec2(a, b), dvec2(b, b)]
};
/// The share of a depth by which `f32` interpolation may miss it.
const DEPTH_ROUNDING: f64 = 1e-6;

/// How far a rendered picture is from the true surface.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct DepthError {
    /// The furthest that a pixel's point is from the true surface above or below it, in pixels.
    /// Where depth is bounded, it is no less than their distance in space, in pixel widths.
    /// Over a hole it is the distance to the outline, or unlimited if that is over a pixel.
    pub drawn_px: f64,
    /// The deepest that a pixel's ray passes through true land before it reaches what is drawn.
    pub missing_px: f64,
    /// How many pixels show land whose true surface is known.
    pub pixels: u64,
}

impl DepthError {
    pub(super) fn join(self, other: Self) -> Self {
        Self {
            drawn_px: self.drawn_px.max(other.drawn_px),
            missing_px: self.missing_px.max(other.missing_px),
            pixels: self.pixels + other.pixels,
        }
    }
}

/// The distance in pixels between a drawn point and a true one, both projected. With `bounds_depth`,
/// it is no less than their distance in space, in pixel widths at the drawn point.
pub(super) fn distance_px(
    projection: &Projection,
    bounds_depth: bool,
    drawn: DVec3,
    truly: DVec3,
) -> f64 {
    let on_screen_px = apart_px(projection, drawn, truly);
    if !bounds_depth {
        return on_screen_px;
    }
    let distance_m = projection.unproject(drawn).distance(projection.unproject(truly));
    on_screen_px.max(distance_m / projection.pixel_m(drawn.z))
}

/// Measures a depth picture against the true surface.
///
/// `mesh` is the one that was drawn. On a plane it is used only for pixels that are over
/// `bound_px`, to recognise those whose depth the rasteriser interpolated badly on a thin triangle.
/// On an ellipsoid it says which true point each pixel stands for. `bounds_depth` is as in
/// [`LodSettings::bound_depth`](crate::LodSettings::bound_depth).
pub fn depth_error(
    caster: &RayCaster,
    projection: &Projection,
    depth: &Image<f32>,
    mesh: &Mesh,
    bound_px: f64,
    bounds_depth: bool,
) -> DepthError {
    if caster.truth.terrain.placement().ellipsoid().is_some() {
        return super::coverage::depth_error(&caster.truth, projection, depth, mesh, bounds_depth);
    }
    let of_row = |(y, row): (usize, &[f32])| {
        let (mut within, mut over) = (DepthError::default(), Vec::new());
        for (x, &depth_m) in row.iter().enumerate() {
            let pixel = (UVec2::new(x as u32, y as u32), f64::from(depth_m));
            let error = pixel_error(caster, projection, pixel, bound_px, bounds_depth);
            if error.drawn_px.max(error.missing_px) <= bound_px {
                within = within.join(error);
            } else {
                over.push((pixel, error));
            }
        }
        (within, over)
    };
    let (within, over): (Vec<_>, Vec<_>) =
        depth.pixels.par_chunks(depth.size.x as usize).enumerate().map(of_row).unzip();

    let (pixels, mut errors): (Vec<_>, Vec<_>) = over.into_iter().flatten().unzip();
    for (index, exact_m) in exact_depths(&caster.truth, projection, mesh, &pixels) {
        let exact =
            pixel_error(caster, projection, (pixels[index].0, exact_m), bound_px, bounds_depth);
        errors[index].drawn_px = errors[index].drawn_px.min(exact.drawn_px);
        errors[index].missing_px = errors[index].missing_px.min(exact.missing_px);
    }
    within.into_iter().chain(errors).fold(DepthError::default(), DepthError::join)
}

fn pixel_error(
    caster: &RayCaster,
    projection: &Projection,
    (at, depth_m): (UVec2, f64),
    bound_px: f64,
    bounds_depth: bool,
) -> DepthError {
    let pixel = at.as_dvec2() + 0.5;
    let mut error = DepthError { missing_px: f64::INFINITY, ..DepthError::default() };
    let mut reach_m = f64::INFINITY;
    if !depth_m.is_nan() {
        reach_m = depth_m - DEPTH_ROUNDING * depth_m.max(projection.land_m[1]);
        if let Some(drawn_px) = drawn_px(&caster.truth, projection, pixel, depth_m, bounds_depth) {
            (error.drawn_px, error.pixels) = (drawn_px, 1);
        }
    }
    // Along the outline of a hole, it matters which of the rays within the snap the pixel stands for.
    for snap in SNAPS {
        error.missing_px =
            error.missing_px.min(missing_px(caster, projection, pixel + snap, reach_m));
        if error.missing_px <= bound_px {
            break;
        }
    }
    error
}

/// The ray through a position in the picture.
fn ray_through(placement: &Placement, projection: &Projection, pixel: DVec2) -> Ray {
    let direction = projection.ray(pixel);
    let per_metre = placement.grid_axes().transpose();
    let per_metre = DVec3::from_array([0, 1, 2].map(|axis| per_metre.col(axis).length()));
    let doubt = SNAP_PX / projection.focal_px
        + DEPTH_ROUNDING
            * match projection.is_parallel {
                true => projection.land_m[1] + projection.start(pixel).length(),
                false => direction.length(),
            };
    let doubt = if projection.is_parallel { [doubt, 0.0] } else { [0.0, doubt] };
    Ray {
        origin: placement.grid_from_world(projection.origin(pixel)),
        direction: placement.grid_axes() * direction,
        doubt: doubt.map(|metres| per_metre * metres),
    }
}

/// Returns nothing where the true surface was not read.
fn drawn_px(
    truth: &Truth,
    projection: &Projection,
    pixel: DVec2,
    depth_m: f64,
    bounds_depth: bool,
) -> Option<f64> {
    let (placement, last_cell) = (truth.terrain.placement(), truth.terrain.quadtree().cells - 1);
    let ray = ray_through(placement, projection, pixel);
    let (point, doubt) = (ray.at(depth_m), ray.doubt_at(depth_m));
    let cells_within = |reach: DVec3| {
        let first = (point - reach).truncate().floor().as_ivec2().max(IVec2::ZERO);
        let last = (point + reach).truncate().floor().as_ivec2().min(last_cell);
        positions(last - first + 1).map(move |step| first + step)
    };

    let mut nearest_px = f64::INFINITY;
    for at in cells_within(doubt) {
        if let Some(cell) = truth.cell(at)? {
            let on_surface = placement.world_from_grid(point + DVec3::Z * cell.gap(point, doubt));
            nearest_px = nearest_px.min(distance_px(
                projection,
                bounds_depth,
                pixel.extend(depth_m),
                projection.project(on_surface),
            ));
        }
    }
    if nearest_px.is_finite() || cells_within(doubt).next().is_none() {
        return Some(nearest_px);
    }
    // Over a hole, the outline must be within a pixel's width.
    let pixel_m = projection.pixel_m(depth_m);
    for at in cells_within(pixel_m / placement.metres()) {
        if truth.cell(at)?.is_some() {
            let gap = point.truncate().clamp(at.as_dvec2(), at.as_dvec2() + 1.0) - point.truncate();
            nearest_px = nearest_px.min((placement.axes() * gap.extend(0.0)).length() / pixel_m);
        }
    }
    Some(if nearest_px <= 1.0 { nearest_px } else { f64::INFINITY })
}

/// Over each stretch of valid cells, a ray that has not yet hit is wholly above the drawn surface
/// or wholly below it. So the drawn surface is at least as far from the true one as the ray is, on
/// whichever side that is less.
fn missing_px(caster: &RayCaster, projection: &Projection, pixel: DVec2, reach_m: f64) -> f64 {
    let placement = caster.truth.terrain.placement();
    let direction = projection.ray(pixel);
    let ray = ray_through(placement, projection, pixel);
    let step = projection.view_from_world * placement.axes().z_axis;
    let lever_px =
        (step - projection.view_from_world * direction * step.z).length() * projection.focal_px;

    let (mut worst_px, mut above_px, mut below_px) = (0.0_f64, 0.0_f64, 0.0_f64);
    caster.cast(&ray, [projection.near_m, reach_m], &mut |event| match event {
        Event::Hole => (above_px, below_px) = (0.0, 0.0),
        Event::Gap { depth_m, steps } => {
            let side_px = if steps > 0.0 { &mut below_px } else { &mut above_px };
            *side_px = side_px.max(
                lever_px * steps.abs()
                    / projection.divisor((depth_m + steps * step.z).max(projection.near_m)),
            );
            worst_px = worst_px.max(above_px.min(below_px));
        }
    });
    worst_px
}
