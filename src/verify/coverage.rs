//! The true pixel error of a rendered picture, by way of the mesh that it shows.
//!
//! On an ellipsoid a drawn point does not lie above its true one, so only the mesh can say which
//! that is. The mesh is rasterised again here in `f64`. Each pixel must lie on one of its triangles
//! and behind none, and is measured against the true surface at the same grid position.

use glam::{DVec2, DVec3, IVec2, UVec2, dvec2};
use rayon::prelude::*;

use super::cell::Cell;
use super::depth::{DepthError, SNAP_PX, SNAPS, distance_px};
use super::slivers::Facet;
use super::truth::Truth;
use crate::geo::page::positions;
use crate::{Image, Mesh, Projection};

/// Rows of the picture that one thread takes.
const BAND: u32 = 8;
/// A pixel that is this far behind land on each of its few rays is given more: this many steps to each
/// side, within the same snap. They find the gap between two outlines that nearly touch.
const DOUBTFUL_PX: f64 = 0.1;
const FINE_STEPS: i32 = 8;

/// What the mesh has at a pixel.
#[derive(Clone, Copy)]
struct Pixel {
    /// The least error among the triangles that the pixel's depth may stand for, and whether the
    /// true surface is known there.
    drawn: (f64, bool),
    /// The least exact depth among those.
    depth_m: f64,
    /// For some rays within the snap.
    nearest: [Nearest; SNAPS.len()],
}

/// The depth of the nearest triangle over land on a ray, and how many metres behind its plane a point
/// is for each metre further.
#[derive(Clone, Copy)]
struct Nearest {
    depth_m: f64,
    slant: f64,
}

impl Nearest {
    const NONE: Self = Self { depth_m: f64::INFINITY, slant: 0.0 };

    /// With one more triangle, for the ray that is a snap away from a pixel's centre.
    fn with(
        self,
        truth: &Truth,
        projection: &Projection,
        facet: &Facet,
        [centre, snap]: [DVec2; 2],
    ) -> Self {
        let pixel = centre + snap * (1.0 + facet.slack_px / SNAP_PX);
        let is_nearer_land = |&(depth_m, at): &(f64, DVec2)| {
            (projection.near_m..self.depth_m).contains(&depth_m)
                && truth.cell(at.floor().as_ivec2()).flatten().is_some()
                && !may_be_behind_core(truth, projection, pixel.extend(depth_m))
        };
        facet.hit(projection.tangents(pixel)).filter(is_nearer_land).map_or(self, |(depth_m, _)| {
            Self { depth_m, slant: facet.normal.dot(projection.ray(pixel)).abs() }
        })
    }

    /// How far behind it something is drawn.
    fn behind_px(self, projection: &Projection, drawn_m: f64) -> f64 {
        match drawn_m {
            _ if drawn_m <= self.depth_m => 0.0,
            f64::INFINITY => f64::INFINITY,
            _ => self.slant * (drawn_m - self.depth_m) / projection.pixel_m(drawn_m),
        }
    }
}

pub(super) fn depth_error(
    truth: &Truth,
    projection: &Projection,
    depth: &Image<f32>,
    mesh: &Mesh,
    bounds_depth: bool,
) -> DepthError {
    let triangles: Vec<[u32; 3]> = mesh.triangles().collect();
    let facets: Vec<Facet> =
        triangles.par_iter().map(|&corners| Facet::new(truth, projection, mesh, corners)).collect();
    let mut bands = vec![Vec::new(); depth.size.y.div_ceil(BAND) as usize];
    for facet in facets.iter().filter(|facet| facet.pixels[0].cmplt(facet.pixels[1]).all()) {
        let [first, end] = facet.pixels.map(|pixel| pixel.y);
        (first / BAND..end.div_ceil(BAND)).for_each(|band| bands[band as usize].push(facet));
    }

    let width = depth.size.x;
    let of_band = |(band, (depths, facets)): (usize, (&[f32], Vec<&Facet>))| {
        let (top, far) = (band as u32 * BAND, f64::INFINITY);
        let empty =
            Pixel { drawn: (far, true), depth_m: far, nearest: [Nearest::NONE; SNAPS.len()] };
        let mut pixels = vec![empty; depths.len()];
        for facet in &facets {
            let [first, end] = facet.pixels;
            for y in first.y.max(top)..end.y.min(top + BAND) {
                for x in first.x..end.x {
                    let index = ((y - top) * width + x) as usize;
                    let shown = (UVec2::new(x, y), f64::from(depths[index]));
                    pixels[index].take(truth, projection, facet, shown, bounds_depth);
                }
            }
        }
        let errors = (0..).zip(pixels.iter().zip(depths)).map(|(index, (pixel, depth_m))| {
            let mut error = pixel.error(projection, *depth_m);
            if error.missing_px > DOUBTFUL_PX {
                let at = UVec2::new(index % width, top + index / width);
                error.missing_px = pixel.least_behind_px(truth, projection, &facets, at);
            }
            error
        });
        errors.fold(DepthError::default(), DepthError::join)
    };
    let rows = depth.pixels.par_chunks((BAND * width) as usize).zip(bands).enumerate();
    rows.map(of_band).reduce(DepthError::default, DepthError::join)
}

impl Pixel {
    fn take(
        &mut self,
        truth: &Truth,
        projection: &Projection,
        facet: &Facet,
        shown: (UVec2, f64),
        bounds_depth: bool,
    ) {
        let pixel = shown.0.as_dvec2() + 0.5;
        if facet.is_far_from(projection, projection.tangents(pixel)) {
            return;
        }
        for (nearest, snap) in self.nearest.iter_mut().zip(SNAPS) {
            *nearest = nearest.with(truth, projection, facet, [pixel, snap]);
        }
        for (depth_m, at) in facet.explanations(projection, shown) {
            let drawn_px = drawn_px(truth, projection, pixel.extend(depth_m), at, bounds_depth);
            if drawn_px.unwrap_or(0.0) < self.drawn.0 {
                self.drawn = (drawn_px.unwrap_or(0.0), drawn_px.is_some());
            }
            self.depth_m = self.depth_m.min(depth_m);
        }
    }

    fn least_behind_px(
        &self,
        truth: &Truth,
        projection: &Projection,
        facets: &[&Facet],
        at: UVec2,
    ) -> f64 {
        let centre = at.as_dvec2() + 0.5;
        let near = Vec::from_iter(facets.iter().filter(|facet| {
            (at.cmpge(facet.pixels[0]) & at.cmplt(facet.pixels[1])).all()
                && !facet.is_far_from(projection, projection.tangents(centre))
        }));
        let on_ray = |step: IVec2| {
            let ray = [centre, (step - FINE_STEPS).as_dvec2() * (SNAP_PX / f64::from(FINE_STEPS))];
            let nearest = near
                .iter()
                .fold(Nearest::NONE, |own, facet| own.with(truth, projection, facet, ray));
            nearest.behind_px(projection, self.depth_m)
        };
        positions(IVec2::splat(2 * FINE_STEPS + 1)).map(on_ray).fold(f64::INFINITY, f64::min)
    }

    fn error(&self, projection: &Projection, shown_m: f32) -> DepthError {
        let behind_px = |nearest: &Nearest| nearest.behind_px(projection, self.depth_m);
        let missing_px = self.nearest.iter().map(behind_px).fold(f64::INFINITY, f64::min);
        let (drawn_px, is_known) = if shown_m.is_nan() { (0.0, false) } else { self.drawn };
        DepthError { drawn_px, missing_px, pixels: is_known.into() }
    }
}

/// Whether the line to a point, from the eye, passes within a pixel of the body's core on its way.
fn may_be_behind_core(truth: &Truth, projection: &Projection, projected: DVec3) -> bool {
    truth.core_m.is_some_and(|radii_m| {
        let pixel = projected.truncate();
        let [eye, way] = [projection.origin(pixel), projection.ray(pixel) * projected.z]
            .map(|vector| vector / radii_m);
        let share = -eye.dot(way) / way.length_squared();
        let margin = 1e-6 * eye.length()
            + projection.pixel_m(share * projected.z) * way.length() / projected.z;
        let is_ahead = match projection.is_parallel {
            true => projection.eye.dot(projection.forward()) < 0.0,
            false => share >= 0.0 && eye.length() > 1.0,
        };
        is_ahead && share < 1.001 && (eye + way * share).length() < 1.0 + margin
    })
}

/// How far a drawn point is on screen from the true one at a grid position. Returns nothing where
/// the true surface was not read.
fn drawn_px(
    truth: &Truth,
    projection: &Projection,
    drawn: DVec3,
    at: DVec2,
    bounds_depth: bool,
) -> Option<f64> {
    let placement = truth.terrain.placement();
    let on_surface = |cell: Cell| projection.project(cell.position(placement, at));
    if let Some(cell) = truth.cell(at.floor().as_ivec2())? {
        return Some(distance_px(projection, bounds_depth, drawn, on_surface(cell)));
    }
    // Over a hole, the outline must be within a pixel's width.
    let axes = placement.axes_in_row(at.y);
    let cell_px = dvec2(axes.x_axis.x, axes.y_axis.y).abs() / projection.pixel_m(drawn.z);
    let reach = cell_px.recip().min(truth.terrain.size().as_dvec2());
    let [first, last] = [at - reach, at + reach].map(|corner| corner.floor().as_ivec2());
    let mut nearest_px = f64::INFINITY;
    for cell in positions(last - first + IVec2::ONE).map(|step| first + step) {
        if truth.cell(cell)?.is_some() {
            let gap = at.clamp(cell.as_dvec2(), cell.as_dvec2() + 1.0) - at;
            nearest_px = nearest_px.min((gap * cell_px).length());
        }
    }
    Some(if nearest_px <= 1.0 { nearest_px } else { f64::INFINITY })
}
