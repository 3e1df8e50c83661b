//! The map from a projected grid's X and Y to the ground.
//!
//! A plane takes the Jacobian of the inverse projection at the grid's centre. An equirectangular grid
//! is linear in longitude and latitude, so where no plane fits it lies on its ellipsoid.

use glam::{DAffine2, DMat2, DVec2, dvec2};

use super::projection::Projection;
use super::{proj_string, registry};
use crate::geo::{Ellipsoid, Georeference};
use crate::source::{Metadata, affine};

/// A scale that is within this of 1 is not applied.
const SCALE_TOLERANCE: f64 = 0.005;
/// The step of the central differences, as a fraction of the body's radius.
const DIFFERENCE_STEP: f64 = 1e-4;
/// A smaller shear is the truncation error of a conformal projection's series.
const MIN_SHEAR: f64 = 1e-4;
/// The scale is sampled on a lattice with this many intervals a side.
const LATTICE_INTERVALS: u32 = 4;

/// Sets the fields of `meta.georeference` that follow from its projection, unless they are set.
pub fn resolve(meta: &mut Metadata) {
    let georeference = &mut meta.georeference;
    let is_unresolved =
        georeference.ellipsoid.is_none() && georeference.ground_from_input.is_none();
    let Some(geotransform) = georeference.geotransform.filter(|_| is_unresolved) else { return };
    let epsg = georeference.epsg;
    let definition = (epsg.and_then(registry::find_definition))
        .or_else(|| meta.projection.clone())
        .or_else(|| Some(registry::find_unlisted_axes(epsg?)?.into()));
    let Some(definition) = definition.filter(|text| !proj_string::is_geographic(text)) else {
        return;
    };
    let body = proj_string::get_ellipsoid(&definition).unwrap_or(Ellipsoid::WGS84);
    georeference.body = Some(body).filter(|body| !body.is_earth());

    let axis_directions = proj_string::get_axis_directions(&definition);
    let mut scale = DMat2::IDENTITY;
    match ScaleSampler::new(&definition, body, georeference.unit_m) {
        Some(sampler) => {
            let (size, input_from_grid) = (meta.size.as_dvec2(), affine(geotransform));
            let input_from_fraction = input_from_grid
                * DAffine2::from_scale_angle_translation(size - 1.0, 0.0, DVec2::splat(0.5));
            let get_input = |fraction| input_from_fraction.transform_point2(fraction);
            (scale, georeference.scale_error) =
                sampler.fit_plane(|fraction| axis_directions * get_input(fraction));
            if georeference.scale_error.is_some()
                && proj_string::get_parameter(&definition, "proj") == Some("eqc")
                && axis_directions == DMat2::IDENTITY
                && let Some(curved) = sampler.map_to_ellipsoid(georeference, input_from_fraction)
            {
                *georeference = curved;
                return;
            }
        }
        None => georeference.is_scale_unknown = epsg.is_none() && definition.starts_with("+proj"),
    }
    georeference.ground_from_input = Some(scale * axis_directions)
        .filter(|&matrix| matrix != DMat2::IDENTITY)
        .map(|matrix| DAffine2::from_mat2(matrix * georeference.unit_m));
}

/// Measures a projection in easting and northing.
struct ScaleSampler {
    projection: Projection,
    body: Ellipsoid,
    unit_m: f64,
}

impl ScaleSampler {
    fn new(definition: &str, body: Ellipsoid, unit_m: f64) -> Option<Self> {
        let mut definition = proj_string::remove_parameters(definition, &["axis", "czech"]);
        if Projection::is_cylindrical(&definition) {
            // The grid may reach past 180°.
            definition += " +over";
        }
        Some(Self { projection: Projection::new(&definition).ok()?, body, unit_m })
    }

    /// Ground metres for each projected metre, rotated so that easting stays along X. Returns `None`
    /// outside the projection's domain.
    fn get_scale(&self, point: DVec2) -> Option<DMat2> {
        let step_m = DIFFERENCE_STEP * self.body.equator_m;
        let step = step_m / self.unit_m;
        // Outside its domain, an inverse projection may return any position.
        let round_trip = self.projection.project(self.projection.unproject(point)?)?;
        if round_trip.distance(point) > step {
            return None;
        }
        let get_position = |point| {
            let degrees = self.projection.unproject(point).filter(|at| at.y.abs() <= 90.0)?;
            Some(self.body.world_from_place(degrees.extend(0.0)))
        };
        let differentiate = |axis: DVec2| {
            let chord = get_position(point + axis * step)? - get_position(point - axis * step)?;
            Some(chord / (2.0 * step_m))
        };
        let (east, north) = (differentiate(DVec2::X)?, differentiate(DVec2::Y)?);
        let along_east = east.try_normalize()?;
        let shear = Some(north.dot(along_east)).filter(|shear| shear.abs() > MIN_SHEAR);
        let north = dvec2(shear.unwrap_or(0.0), north.cross(along_east).length());
        (north.y > 0.0).then_some(DMat2::from_cols(DVec2::X * east.length(), north))
    }

    /// The scale to apply to a grid, and the [`Georeference::scale_error`] that remains. `get_point`
    /// maps the unit square to the grid's eastings and northings.
    fn fit_plane(&self, get_point: impl Fn(DVec2) -> DVec2) -> (DMat2, Option<f64>) {
        let Some(centre) = self.get_scale(get_point(DVec2::splat(0.5))) else {
            return (DMat2::IDENTITY, None);
        };
        let scale =
            if get_length_error(centre) > SCALE_TOLERANCE { centre } else { DMat2::IDENTITY };
        let fractions =
            || (0..=LATTICE_INTERVALS).map(|i| f64::from(i) / f64::from(LATTICE_INTERVALS));
        let lattice = fractions().flat_map(|y| fractions().map(move |x| dvec2(x, y)));
        let errors = (lattice.filter_map(|fraction| self.get_scale(get_point(fraction))))
            .map(|local| get_length_error(local * scale.inverse()));
        (scale, Some(errors.fold(0.0, f64::max)).filter(|&error| error > SCALE_TOLERANCE))
    }

    /// The georeference of an equirectangular grid on its ellipsoid, if its rows follow the parallels.
    fn map_to_ellipsoid(
        &self,
        flat: &Georeference,
        input_from_fraction: DAffine2,
    ) -> Option<Georeference> {
        let is_north_up =
            input_from_fraction.x_axis.y == 0.0 && input_from_fraction.y_axis.x == 0.0;
        let degrees_per_unit = dvec2(
            360.0 / self.projection.get_x_period()?,
            (self.unit_m / self.body.equator_m).to_degrees(),
        );
        let centre = input_from_fraction.transform_point2(DVec2::splat(0.5));
        let offset = self.projection.unproject(centre)? - degrees_per_unit * centre;
        is_north_up.then_some(Georeference {
            ellipsoid: Some(self.body),
            ground_from_input: Some(DAffine2::from_scale_angle_translation(
                degrees_per_unit,
                0.0,
                offset,
            )),
            scale_error: None,
            body: None,
            ..*flat
        })
    }
}

/// The maximum relative change of a length under `matrix` or its inverse, from its singular values.
fn get_length_error(matrix: DMat2) -> f64 {
    let [a, c, b, d] = matrix.to_cols_array();
    let (conformal, anticonformal) = ((a + d).hypot(c - b) / 2.0, (a - d).hypot(c + b) / 2.0);
    let (max, min) = (conformal + anticonformal, (conformal - anticonformal).abs());
    max.max(min.recip()) - 1.0
}
