//! Whether X and Y are degrees, where a file is silent or contradicts itself.
//!
//! Degrees taken for metres would draw needles, and metres taken for degrees would be off the globe.

use glam::{DVec2, UVec2};

use super::raster::Raster;
use super::{Coordinates, Metadata, ReadOptions, Tally, affine};

/// How many rows are read for the relief, in the few cases that only it can decide.
const SAMPLED_ROWS: u32 = 9;

/// The corners of a grid's extent.
struct Extent {
    low: DVec2,
    high: DVec2,
    cell: DVec2,
}

impl Extent {
    fn new(geotransform: [f64; 6], size: UVec2) -> Self {
        let (map, size) = (affine(geotransform), size.as_dvec2());
        let corners = [DVec2::ZERO, size.with_x(0.0), size.with_y(0.0), size];
        let corners = corners.map(|corner| map.transform_point2(corner));
        let [low, high] =
            [DVec2::min, DVec2::max].map(|pick| corners.into_iter().fold(corners[0], pick));
        Self { low, high, cell: DVec2::new(map.x_axis.length(), map.y_axis.length()) }
    }

    /// Cells that are centred on a pole reach beyond it.
    fn fits_globe(&self, longitude: f64) -> bool {
        let reach = self.low.abs().max(self.high.abs());
        reach.cmple(DVec2::new(longitude, 90.0) + self.cell).all()
    }

    /// Whether the numbers alone say that they are degrees, or that they are not.
    fn is_degrees(&self) -> Option<bool> {
        if !self.fits_globe(360.0) || self.cell.max_element() > 5.0 {
            return Some(false);
        }
        let is_whole = |number: f64| number > 0.5 && (number - number.round()).abs() < 1e-3;
        let is_sexagesimal = is_whole(self.cell.y * 108_000.0) && !is_whole(self.cell.y * 1e5);
        let is_world =
            self.low.y < -50.0 && (self.high.x - self.low.x - 360.0).abs() <= self.cell.x;
        let nearest = self.low.abs().min(self.high.abs());
        if is_world || (is_sexagesimal && self.cell.y < 0.1) {
            Some(true)
        } else if nearest.cmple(self.cell).all() || self.cell.x > 1.0 {
            // A plain grid starts at the origin, where the globe has only sea.
            Some(false)
        } else {
            (self.cell.x < 0.01).then_some(true)
        }
    }
}

impl std::fmt::Display for Extent {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [low, high] = [self.low, self.high].map(|corner| corner.as_vec2());
        write!(f, "X {} to {}, Y {} to {}", low.x, high.x, low.y, high.y)
    }
}

/// Whether the placement alone says that a grid is in degrees.
pub fn are_evident(geotransform: [f64; 6], size: UVec2) -> bool {
    Extent::new(geotransform, size).is_degrees() == Some(true)
}

/// Puts a grid with no system on WGS 84 if it looks like degrees, and refuses one whose coordinates
/// cannot be what they are said to be.
pub fn settle(
    meta: &mut Metadata,
    raster: &mut Raster,
    told: Option<Coordinates>,
) -> Result<(), String> {
    let place = meta.georeference;
    let Some(geotransform) = place.geotransform else {
        return match told {
            Some(Coordinates::Degrees) => Err("it has no coordinates to take as degrees; leave \
                out --coordinates, and give the size of a cell in metres with --cell-size"
                .into()),
            _ => Ok(()),
        };
    };
    if !geotransform.iter().all(|number| number.is_finite()) {
        return Err("its position is not a number; give the size of a cell with --cell-size".into());
    }
    let extent = Extent::new(geotransform, meta.size);
    let system = place.epsg.map_or("its system".into(), |code| format!("its system EPSG:{code}"));
    if place.is_geographic() {
        let who = if told.is_some() { "--coordinates" } else { &system };
        return extent.fits_globe(720.0).then_some(()).ok_or(format!(
            "{who} says degrees, but its coordinates ({extent}) are off the globe; if they are \
             metres, pass --coordinates metres"
        ));
    }
    let is_degrees = match extent.is_degrees() {
        _ if told.is_some() => false,
        Some(is_degrees) => is_degrees,
        None => relief(raster)? * meta.z_scale.abs() > 3.0 * extent.low.distance(extent.high),
    };
    if is_degrees && raster.header.crs.is_some() {
        return Err(format!(
            "its coordinates ({extent}) look like degrees, but {system} is a flat one; pass \
             --coordinates degrees if they are, or --coordinates metres if not"
        ));
    }
    if is_degrees {
        meta.apply(&ReadOptions { coordinates: Some(Coordinates::Degrees), ..Default::default() });
        meta.notes.push(
            "it names no coordinate system, and its coordinates look like degrees, so they are \
             taken as longitude and latitude on WGS 84; if not, pass --coordinates metres"
                .into(),
        );
    }
    Ok(())
}

/// The range of the values in some rows from top to bottom.
fn relief(raster: &mut Raster) -> Result<f64, String> {
    Ok(Tally::of(&read_sample_rows(raster)?).range.map_or(0.0, |[low, high]| high - low))
}

/// The values of up to [`SAMPLED_ROWS`] evenly spaced rows.
pub fn read_sample_rows(raster: &mut Raster) -> Result<Vec<f32>, String> {
    let (size, mut values) = (raster.header.size, Vec::new());
    for first in (0..size.y).step_by(size.y.div_ceil(SAMPLED_ROWS) as usize) {
        let start = values.len();
        values.resize(start + size.x as usize, 0.0);
        raster.read(first as usize, &mut values[start..])?;
    }
    Ok(values)
}
