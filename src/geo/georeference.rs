//! What a file says about the position of its grid.

use glam::{DAffine2, DVec2, UVec2};
use serde::{Deserialize, Serialize};

use super::Ellipsoid;

/// The share of a cell by which a grid may miss a whole turn, since files round their cell sizes.
const TURN_TOLERANCE: f64 = 0.1;
/// The most vertices that every mesh may have to keep along a seam.
const MOST_SEAM_VERTICES: u32 = 8192;

/// What a file says about the position of its grid.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Georeference {
    /// GDAL's six numbers, which refer to cell corners. Without them the cells are 1 m wide, row 0
    /// is the northernmost, and the south-west corner is at the origin.
    pub geotransform: Option<[f64; 6]>,
    /// The EPSG code of the coordinate system.
    pub epsg: Option<u32>,
    /// Metres in one unit of X and Y.
    pub unit_m: f64,
    /// The ellipsoid that the grid lies on, unless it is flat. X and Y are then degrees of longitude
    /// and latitude, or are mapped to those by `ground_from_input`.
    pub ellipsoid: Option<Ellipsoid>,
    /// The map from X and Y to ground metres on a plane, or to degrees on `ellipsoid`. It includes
    /// `unit_m`, the projection's scale and the axis directions. `None` applies `unit_m` alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ground_from_input: Option<DAffine2>,
    /// The maximum relative error of a horizontal length on a flat grid, where the projection's
    /// scale varies by more than 0.5% across it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scale_error: Option<f64>,
    /// Whether X and Y are in a projection whose scale cannot be computed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_scale_unknown: bool,
    /// The body of a flat grid that is not on the Earth.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Ellipsoid>,
    /// Whether the first and last columns stay apart even if the grid spans 360°.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_seam_open: bool,
    /// Whether a globe's grid ends at its outermost rows even if they are next to the poles.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub are_poles_open: bool,
}

impl Default for Georeference {
    fn default() -> Self {
        Self {
            geotransform: None,
            epsg: None,
            unit_m: 1.0,
            ellipsoid: None,
            ground_from_input: None,
            scale_error: None,
            is_scale_unknown: false,
            body: None,
            is_seam_open: false,
            are_poles_open: false,
        }
    }
}

impl Georeference {
    /// A north-up grid of `rows` rows of square cells, with its south-west corner at the origin.
    pub fn plain(cell_m: f64, rows: u32) -> Self {
        let geotransform = Self::default().geotransform_or_plain(rows).map(|n| n * cell_m);
        Self { geotransform: Some(geotransform), ..Self::default() }
    }

    /// The geotransform in use for a grid of `rows` rows.
    pub fn geotransform_or_plain(&self, rows: u32) -> [f64; 6] {
        self.geotransform.unwrap_or([0.0, 1.0, 0.0, f64::from(rows), 0.0, -1.0])
    }

    /// Whether X and Y are degrees of longitude and latitude.
    pub fn is_geographic(&self) -> bool {
        self.ellipsoid.is_some() && self.ground_from_input.is_none()
    }

    /// The body that the grid is on, or `None` for the Earth.
    pub(crate) fn get_non_earth_body(&self) -> Option<Ellipsoid> {
        self.ellipsoid.or(self.body).filter(|body| !body.is_earth())
    }

    /// The map from X and Y to ground metres on a plane, or to degrees on an ellipsoid.
    pub(crate) fn get_ground_from_input(&self) -> DAffine2 {
        let unit = if self.ellipsoid.is_some() { 1.0 } else { self.unit_m };
        self.ground_from_input.unwrap_or(DAffine2::from_scale(DVec2::splat(unit)))
    }

    /// On an ellipsoid, the change in X over 360° of longitude.
    pub(crate) fn get_x_period(&self) -> Option<f64> {
        self.ellipsoid.map(|_| 360.0 / self.get_ground_from_input().x_axis.x.abs())
    }

    /// How many cells go round the body, if a grid of this size is joined to itself at its sides.
    /// Its last column may repeat its first, or stop one short of that.
    pub(crate) fn period(&self, size: UVec2) -> Option<u32> {
        let cell_width = self.geotransform.filter(|_| !self.is_seam_open)?[1].abs();
        let cells = self.get_x_period()? / cell_width;
        // A size such as 0.008333 may be out by its last digit.
        let text = format!("{cell_width}");
        let is_rounded =
            text.trim_start_matches(['0', '.']).len() >= 4 && (cells - cells.round()).abs() > 1e-6;
        let digits = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let doubt = if is_rounded { cells * 0.1_f64.powi(digits as i32) / cell_width } else { 0.0 };
        let closes = |&period: &u32| {
            period > 0 && (cells - f64::from(period)).abs() <= doubt.max(TURN_TOLERANCE)
        };
        let periods = [size.x, size.x.saturating_sub(1)].into_iter().filter(closes);
        (periods.max_by_key(|period| period.trailing_zeros()))
            .filter(|period| size.y >> period.trailing_zeros() <= MOST_SEAM_VERTICES)
    }
}
