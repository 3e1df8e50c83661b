//! A relief to draw with, for a grid whose heights are in no known proportion to its cells.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::{Metadata, ReadOptions, Tally, affine};

/// The relief that is given, as a share of the longer side.
const FITTED: f64 = 0.12;
/// A relief above this share of the longer side would be needles.
const STEEPEST: f64 = 0.5;
/// Below this share, values from about 0 to 1 would be a plane.
const FLATTEST: f64 = 0.02;

/// Whether a grid's heights are known to be in proportion to its cells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relief {
    /// They are.
    #[default]
    True,
    /// The size of a cell is unknown.
    NoCellSize,
    /// The values are a picture's, and have no unit.
    NoUnit,
}

impl Relief {
    /// What is left unknown once `options` are applied.
    pub(super) fn given(self, options: &ReadOptions) -> Self {
        match self {
            _ if options.z_scale.is_some() => Self::True,
            Self::NoCellSize if options.cell_size_m.is_some() => Self::True,
            _ => self,
        }
    }
}

impl Metadata {
    /// The ground lengths of a row and a column, with degrees as long as on the equator.
    pub(super) fn get_extent_m(&self) -> DVec2 {
        let georeference = &self.georeference;
        let unit_m = georeference.ellipsoid.map_or(1.0, |body| body.equator_m.to_radians());
        let map = georeference.get_ground_from_input()
            * affine(georeference.geotransform_or_plain(self.size.y));
        DVec2::new(map.x_axis.length(), map.y_axis.length()) * self.size.as_dvec2() * unit_m
    }

    /// The `z_scale` to draw with, and a note that says so, if the proportion is unknown and the
    /// values of `tally` would make needles or a plane as they stand.
    pub fn fitted_relief(&self, tally: &Tally) -> Option<(f64, String)> {
        let advice = match self.relief {
            Relief::True => return None,
            Relief::NoCellSize => "for true scale, give --cell-size",
            Relief::NoUnit => "for true scale, give --cell-size and --z-scale",
        };
        let side_m = self.get_extent_m().max_element();
        let [low, high] = tally.range.filter(|[low, high]| low < high)?;
        let share = (high - low) * self.z_scale.abs() / side_m;
        let is_fraction = low >= -2.0 && high <= 2.0;
        if !(share > STEEPEST || (is_fraction && share < FLATTEST)) {
            return None;
        }
        // Two digits, so that the note gives the very number.
        let z_scale: f64 = format!("{:.1e}", self.z_scale * FITTED / share).parse().ok()?;
        let look = if share > STEEPEST { "needles" } else { "flat" };
        let note = format!(
            "as metres its values would be {look}, so it is drawn with --z-scale {z_scale}; {advice}"
        );
        Some((z_scale, note))
    }
}
