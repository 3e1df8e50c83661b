//! The conversion between a system's X and Y and longitude and latitude on its own datum.

use glam::{DMat2, DVec2};
use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;

use super::proj_string::{get_axis_directions, get_parameter, remove_parameters};

/// Longitudes are from Greenwich, and angles are in degrees.
pub struct Projection {
    /// The system with east and north axes.
    proj: Proj,
    /// It has no datum, so `proj4rs` applies no shift to or from it.
    geographic: Proj,
    axis_directions: DMat2,
}

/// Parses a PROJ string without the parameters for which `proj4rs` would open a grid file.
pub fn parse_proj(definition: &str) -> Result<Proj, String> {
    let definition = remove_parameters(definition, &["nadgrids", "axis", "czech"]);
    Proj::from_proj_string(&definition.replace("+datum=NAD27", "+ellps=clrk66"))
        .map_err(|cause| cause.to_string())
}

/// Transforms a point, with angles in degrees. Returns `None` outside the domain of either system.
pub fn transform_point(from: &Proj, to: &Proj, point: DVec2) -> Option<DVec2> {
    let point = if from.is_latlong() { point.map(f64::to_radians) } else { point };
    let point = DVec2::from(transform_xy(from, to, point.x, point.y).ok()?);
    Some(if to.is_latlong() { point.map(f64::to_degrees) } else { point }).filter(|p| p.is_finite())
}

impl Projection {
    pub fn new(definition: &str) -> Result<Self, String> {
        let proj = parse_proj(definition)?;
        if !proj.has_forward() || !proj.has_inverse() || proj.is_geocent() {
            return Err("it is not an invertible map projection".into());
        }
        let geographic = parse_proj("+proj=longlat +ellps=WGS84")?;
        Ok(Self { proj, geographic, axis_directions: get_axis_directions(definition) })
    }

    /// Whether X is proportional to longitude, and so repeats every 360°.
    pub fn is_cylindrical(definition: &str) -> bool {
        matches!(
            get_parameter(definition, "proj"),
            Some("merc" | "webmerc" | "eqc" | "cea" | "mill")
        )
    }

    pub fn unproject(&self, point: DVec2) -> Option<DVec2> {
        transform_point(&self.proj, &self.geographic, self.axis_directions * point)
    }

    pub fn project(&self, degrees: DVec2) -> Option<DVec2> {
        let point = transform_point(&self.geographic, &self.proj, degrees)?;
        Some(self.axis_directions.transpose() * point)
    }

    /// For a cylindrical projection, the change in X over 360° of longitude.
    pub fn get_x_period(&self) -> Option<f64> {
        let meridian = (self.proj.longitude_of_origin() + self.proj.from_greenwich()).to_degrees();
        let [west, east] = [-45.0, 45.0].map(|offset| self.project(DVec2::X * (meridian + offset)));
        Some(4.0 * (east?.x - west?.x).abs())
    }
}
