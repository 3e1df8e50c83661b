//! Whether drawn shadows are where rays to the sun say.

use glam::{DVec2, DVec3, IVec2, ivec2};
use rayon::prelude::*;

use super::cell::Cell;
use super::rays::{Event, Ray, RayCaster};
use crate::geo::page::positions;
use crate::store::surface::QUADRANTS;
use crate::{Image, Light, Projection};

/// A pixel is near an edge if the rays disagree within this many pixels. Shadows are kept for each
/// sample, so it is also if they disagree at the corners of a larger cell.
const EDGE_PX: i32 = 2;
/// The level of half the light.
const HALF_LIT: u8 = 188;

/// How a picture's shadows compare with rays at the true surface.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShadowError {
    /// How many pixels show land, with no true shadow's edge within two pixels or in their cell.
    pub pixels: u64,
    /// How many of them are truly in shadow.
    pub shaded: u64,
    /// How many of them are drawn otherwise.
    pub wrong: u64,
}

/// Measures a picture of [`DebugView::Shadow`](crate::DebugView::Shadow) with no antialiasing. The
/// caster must have the whole terrain.
pub fn shadow_error(
    caster: &RayCaster,
    projection: &Projection,
    light: &Light,
    picture: &Image<[u8; 4]>,
    depth: &Image<f32>,
) -> ShadowError {
    let (placement, size) = (caster.truth.terrain.placement(), picture.size.as_ivec2());
    let pixel_of = |index: usize| ivec2(index as i32 % size.x, index as i32 / size.x);
    let is_lit = |cell: &Cell, at: DVec2| {
        let direction = placement.axes_at_level(at.y as i32, 0).inverse() * light.toward_sun();
        let origin = at.extend(cell.gap(at.extend(0.0), DVec3::ZERO));
        let mut is_lit = light.elevation_deg > 0.0;
        let span_m = [placement.cell_m().min_element() / 100.0, f64::INFINITY];
        caster.cast(&Ray { origin, direction, doubt: [DVec3::ZERO; 2] }, span_m, &mut |event| {
            is_lit &= !matches!(event, Event::Gap { steps, .. } if steps > 0.0);
        });
        is_lit
    };
    // Whether the pixel's point is lit, and whether the corners of its cell all agree with it.
    let of_pixel = |corners: &mut (IVec2, [bool; 4]), (index, &depth_m): (usize, &f32)| {
        let depth_m = f64::from(Some(depth_m).filter(|m| !m.is_nan())?);
        let point = projection.unproject((pixel_of(index).as_dvec2() + 0.5).extend(depth_m));
        let at = placement.grid_from_world(point).truncate();
        let (first, cell) = (at.floor().as_ivec2(), caster.truth.cell(at.floor().as_ivec2())??);
        let is_large =
            placement.cell_m().max_element() > f64::from(EDGE_PX) * projection.pixel_m(depth_m);
        if is_large && corners.0 != first {
            *corners = (first, QUADRANTS.map(|step| is_lit(&cell, (first + step).as_dvec2())));
        }
        let own = is_lit(&cell, at);
        Some((own, !is_large || corners.1 == [own; 4]))
    };
    let truly: Vec<Option<(bool, bool)>> = depth
        .pixels
        .par_iter()
        .enumerate()
        .map_init(|| (IVec2::MIN, [false; 4]), of_pixel)
        .collect();

    let mut error = ShadowError::default();
    for (index, &found) in truly.iter().enumerate() {
        let Some((is_lit, true)) = found else { continue };
        let round = positions(IVec2::splat(2 * EDGE_PX + 1))
            .map(|step| (pixel_of(index) + step - EDGE_PX).clamp(IVec2::ZERO, size - 1));
        if round
            .into_iter()
            .all(|at| truly[(at.y * size.x + at.x) as usize].is_none_or(|other| other.0 == is_lit))
        {
            error.pixels += 1;
            error.shaded += u64::from(!is_lit);
            error.wrong += u64::from((picture.pixels[index][1] >= HALF_LIT) != is_lit);
        }
    }
    error
}
