//! The metadata that a reader finds in a raster's headers and sidecar files.

use std::path::PathBuf;

use glam::UVec2;

use super::check_size;
use super::crs::{Axes, Crs, registry, units};
use crate::geo::Georeference;

/// What a file says of its grid. `None` is where it is silent.
#[derive(Debug, Clone, Default)]
pub struct RasterHeader {
    pub size: UVec2,
    pub geotransform: Option<[f64; 6]>,
    /// Why the control points give no geotransform. It is an error only if nothing else gives one.
    pub control_point_error: Option<String>,
    pub crs: Option<Crs>,
    /// A height is the value times `scale`, plus `offset`, in `unit_m`.
    pub scale: Option<f64>,
    pub offset: Option<f64>,
    /// An unknown unit is an error only if the caller does not replace it.
    pub unit_m: Option<Result<f64, String>>,
    /// Whether values increase downwards, whatever `crs` says.
    pub is_depth: bool,
    /// Whether the format is one of pictures, whose values need not be lengths.
    pub is_picture: bool,
    pub nodata: Option<f64>,
    pub notes: Vec<String>,
    /// Every file whose presence or content can affect what is read, whether or not it exists.
    pub files: Vec<PathBuf>,
}

impl RasterHeader {
    pub fn of_size(width: u64, height: u64) -> Result<Self, String> {
        let size = UVec2::from([width, height].map(|side| side.try_into().unwrap_or(u32::MAX)));
        check_size(size)?;
        if size.min_element() == 0 {
            return Err(format!("its {width}x{height} grid has no samples; export it again"));
        }
        Ok(Self { size, ..Self::default() })
    }

    /// Places a north-up grid by the centre of its first cell.
    pub fn place(&mut self, [x, y]: [f64; 2], [across, down]: [f64; 2]) {
        self.geotransform = Some([x - across / 2.0, across, 0.0, y + down / 2.0, 0.0, -down]);
    }

    /// Takes the geotransform that was fitted to control points, or the cause of its failure.
    pub fn set_fitted_geotransform(&mut self, fitted: Result<Option<[f64; 6]>, String>) {
        match fitted {
            Ok(geotransform) => self.geotransform = geotransform,
            Err(cause) => self.control_point_error = Some(cause),
        }
    }

    /// Returns an error if the raster is georeferenced only by unusable control points.
    pub fn check_control_points(&self) -> Result<(), String> {
        self.control_point_error.clone().filter(|_| self.geotransform.is_none()).map_or(Ok(()), Err)
    }

    /// Where the grid lies, with angles in degrees.
    pub fn georeference(&self) -> Georeference {
        let mut place = Georeference { geotransform: self.geotransform, ..Georeference::default() };
        match self.crs.as_ref().map(|crs| (crs.epsg, crs.axes)) {
            Some((epsg, Axes::Planar { unit_m })) if place.geotransform.is_some() => {
                (place.epsg, place.unit_m) = (epsg, unit_m);
            }
            Some((epsg, Axes::Angular { ellipsoid, unit_deg })) if place.geotransform.is_some() => {
                place.geotransform = place.geotransform.map(|all| all.map(|n| n * unit_deg));
                (place.epsg, place.ellipsoid) = (epsg.filter(|_| unit_deg == 1.0), Some(ellipsoid));
            }
            unplaced => place.epsg = unplaced.and_then(|(epsg, _)| epsg),
        }
        place
    }

    /// See [`Metadata::projection`](super::Metadata::projection).
    pub fn projection(&self) -> Option<String> {
        let crs = self.geotransform.and(self.crs.as_ref())?;
        let listed = crs.epsg.and_then(registry::find_definition);
        match self.georeference().epsg {
            Some(_) if listed.is_some() => None,
            _ => crs.projection.clone().or(listed),
        }
    }

    /// The unit of the heights, if the file or its coordinate system declares one.
    pub fn declared_unit_m(&self) -> Option<Result<f64, String>> {
        match (&self.unit_m, self.crs.as_ref().and_then(|crs| crs.z_unit_m)) {
            (None | Some(Err(_)), Some(unit_m)) => Some(Ok(unit_m)),
            (own, _) => own.clone(),
        }
    }

    /// The unit of heights that declare none: the foot if X and Y are in feet, and else the metre.
    pub fn get_default_unit_m(&self) -> f64 {
        Some(self.georeference().unit_m).filter(|&unit_m| units::is_foot(unit_m)).unwrap_or(1.0)
    }

    /// The scale and offset that take a value to metres upwards, with an unknown unit as the metre.
    pub fn metres_from_value(&self) -> [f64; 2] {
        let unit_m = (self.declared_unit_m())
            .map_or(self.get_default_unit_m(), |declared| declared.unwrap_or(1.0));
        let is_depth = self.is_depth || self.crs.as_ref().is_some_and(|crs| crs.is_depth);
        let unit_m = if is_depth { -unit_m } else { unit_m };
        [self.scale.unwrap_or(1.0) * unit_m, self.offset.unwrap_or(0.0) * unit_m + 0.0]
    }
}
