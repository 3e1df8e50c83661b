//! Planetary DEMs that store the distance from the body's centre in place of an elevation.

use super::raster::Raster;
use super::{Metadata, degrees};
use crate::geo::Ellipsoid;

/// Bodies with a smaller radius are not round.
const MIN_ROUND_RADIUS_M: f64 = 1e6;
/// The maximum relative difference between a radius on the surface and the equatorial radius, for a
/// round and for an irregular body.
const ROUND_TOLERANCE: f64 = 0.012;
const IRREGULAR_TOLERANCE: f64 = 0.5;
/// The interquartile range of real terrain exceeds this fraction of its diagonal. That of kilometres
/// that are read as metres does not.
const MIN_RELIEF_RATIO: f64 = 3e-4;

/// Subtracts the body's equatorial radius if the offset or the median height is near it. Unless
/// `is_unit_known`, radii may also be in kilometres.
pub fn convert_to_elevations(
    meta: &mut Metadata,
    raster: &mut Raster,
    is_unit_known: bool,
) -> Result<(), String> {
    let georeference = meta.georeference;
    let body = georeference.ellipsoid.or(georeference.body).unwrap_or(Ellipsoid::WGS84);
    let radius_m = body.equator_m;
    let tolerance =
        if radius_m < MIN_ROUND_RADIUS_M { IRREGULAR_TOLERANCE } else { ROUND_TOLERANCE };
    let is_radius = |length_m: f64| (length_m / radius_m - 1.0).abs() < tolerance;

    let unit_m = if is_radius(meta.z_offset_m) {
        1.0
    } else if body.is_earth() {
        return Ok(());
    } else {
        let Some([low, median, high]) = sample_quantiles(meta, raster)? else { return Ok(()) };
        let is_too_flat = (high - low).abs() < MIN_RELIEF_RATIO * meta.get_extent_m().length();
        match median {
            _ if is_radius(median) => 1.0,
            _ if !is_unit_known && is_too_flat && is_radius(median * 1000.0) => 1000.0,
            _ => return Ok(()),
        }
    };
    meta.z_scale *= unit_m;
    meta.z_offset_m = meta.z_offset_m * unit_m - radius_m;
    // The radii include the flattening, so the elevations are above a sphere.
    meta.georeference.ellipsoid.iter_mut().for_each(|body| body.flattening = 0.0);
    meta.notes.push(format!(
        "its values are radii in {}, so heights are measured from a sphere of radius {radius_m} m",
        if unit_m == 1.0 { "metres" } else { "kilometres" }
    ));
    Ok(())
}

/// The heights at the first quartile, the median and the third quartile of some rows' values.
fn sample_quantiles(meta: &Metadata, raster: &mut Raster) -> Result<Option<[f64; 3]>, String> {
    let mut values = degrees::read_sample_rows(raster)?;
    values.retain(|value| value.is_finite());
    let count = values.len();
    Ok((count > 0).then(|| {
        [1, 2, 3].map(|quartile| {
            let (_, value, _) = values.select_nth_unstable_by(count * quartile / 4, f32::total_cmp);
            meta.height_m((*value).into())
        })
    }))
}
