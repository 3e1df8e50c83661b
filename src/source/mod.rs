//! Heights as their source gives them, before they are rounded to a [`Terrain`](crate::Terrain).

mod cancel;
mod colour;
mod control_points;
mod crs;
mod dataset;
mod degrees;
mod dem;
mod dted;
mod exr;
mod format;
mod geotiff;
pub(crate) mod handle;
mod header;
mod holes;
mod landscape;
mod mosaic;
mod options;
mod picture;
mod png;
mod radii;
mod raster;
mod raw;
mod relief;
mod sample;
mod sidecar;
pub(crate) mod snapshot;
mod tally;
mod text;
mod usgs;

use glam::{DAffine2, DVec2, UVec2};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use cancel::Cancel;
pub use dataset::Dataset;
pub use dem::Dem;
pub use landscape::Landscape;
pub use options::{ByteOrder, Coordinates, Encoding, RawLayout, ReadOptions};
pub(crate) use picture::{OPAQUE, Overlay, Picture};
pub use relief::Relief;
pub use sample::SampleType;
pub use tally::Tally;

use crate::geo::{Ellipsoid, Georeference};
use crate::{Error, Result};

/// The most samples that a grid may have along one side.
pub(crate) const MAX_SIDE: u32 = (1 << 20) + 1;

/// All that describes a grid of elevations but its values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Metadata {
    /// Samples across and down.
    pub size: UVec2,
    /// Metres in one unit of the values.
    pub z_scale: f64,
    /// The height of a value of zero, in metres.
    pub z_offset_m: f64,
    /// Where the grid lies.
    pub georeference: Georeference,
    /// The coordinate system, as a PROJ string if it could be made one, where it has no known EPSG
    /// code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub projection: Option<String>,
    /// What was assumed in reading it that the user should know.
    pub notes: Vec<String>,
    /// Whether the heights are known to be in proportion to the cells.
    #[serde(default)]
    pub relief: Relief,
}

impl Serialize for Metadata {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// Computes the projection's scale if the serialized form has only the coordinate system.
impl<'de> Deserialize<'de> for Metadata {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut meta = Self::deserialize(deserializer)?;
        meta.resolve_baked_ground();
        Ok(meta)
    }
}

impl Metadata {
    /// Applies the projection's scale to a grid whose tiles were laid out without it, and so have no
    /// column that closes a seam.
    pub(crate) fn resolve_baked_ground(&mut self) {
        let was_flat = self.georeference.ellipsoid.is_none();
        crs::ground::resolve(self);
        self.georeference.is_seam_open |= was_flat && self.georeference.ellipsoid.is_some();
    }

    /// A north-up grid of square cells whose values are metres, with its south-west corner at the
    /// origin.
    pub fn plain(size: UVec2, cell_m: f64) -> Self {
        let georeference = Georeference::plain(cell_m, size.y);
        let (notes, relief) = (Vec::new(), Relief::True);
        Self { size, z_scale: 1.0, z_offset_m: 0.0, georeference, projection: None, notes, relief }
    }

    /// The height of a value, in metres.
    pub fn height_m(&self, value: f64) -> f64 {
        value * self.z_scale + self.z_offset_m
    }

    /// The column and row of the cell that holds a point in the input's own X and Y, if one does.
    /// Longitudes count modulo 360°.
    pub fn cell_at(&self, point: DVec2) -> Option<UVec2> {
        let grid_from_input =
            affine(self.georeference.geotransform_or_plain(self.size.y)).inverse();
        let turns = if self.georeference.is_geographic() { 3 } else { 1 };
        [0.0, 360.0, -360.0].into_iter().take(turns).find_map(|east| {
            let at = grid_from_input.transform_point2(point + DVec2::X * east);
            let inside = at.cmpge(DVec2::ZERO).all() && at.cmple(self.size.as_dvec2()).all();
            self.size.checked_sub(UVec2::ONE).filter(|_| inside).map(|last| at.as_uvec2().min(last))
        })
    }

    /// Refuses a column and row that the grid does not have.
    ///
    /// # Errors
    /// If it has no such cell.
    pub fn check_cell(&self, at: UVec2) -> Result<()> {
        let last = self.size.saturating_sub(UVec2::ONE);
        if at.cmpge(self.size).any() {
            return Err(Error::Setting(format!(
                "the cell {},{} is outside the grid, whose columns are 0 to {} and rows 0 to {}",
                at.x, at.y, last.x, last.y
            )));
        }
        Ok(())
    }

    /// Replaces the cell size, kind of coordinates, scale and offset with those that `options` sets.
    pub fn apply(&mut self, options: &ReadOptions) {
        self.z_scale = options.z_scale.unwrap_or(self.z_scale);
        self.z_offset_m = options.z_offset_m.unwrap_or(self.z_offset_m);
        self.relief = self.relief.given(options);
        let before = self.georeference;
        let (geotransform, body) = (before.geotransform, before.get_non_earth_body());
        let flat = Georeference { geotransform, body, ..Georeference::default() };
        match options.coordinates {
            Some(Coordinates::Degrees) if !before.is_geographic() => {
                let ellipsoid = Some(body.unwrap_or(Ellipsoid::WGS84));
                self.georeference = Georeference { ellipsoid, body: None, ..flat };
                self.projection = None;
            }
            Some(Coordinates::Metres) if before.is_geographic() || before.unit_m != 1.0 => {
                (self.georeference, self.projection) = (flat, None);
            }
            // The explicit identity keeps the scale from being computed again for a `.tfan`.
            Some(Coordinates::Metres) if before.epsg.is_some() || self.projection.is_some() => {
                let ground_from_input = Some(DAffine2::IDENTITY);
                self.georeference = Georeference { epsg: before.epsg, ground_from_input, ..flat };
            }
            _ => (),
        }
        if let Some(cell_m) = options.cell_size_m {
            self.georeference = Georeference { body, ..Georeference::plain(cell_m, self.size.y) };
            if geotransform.is_some_and(|numbers| numbers[5] > 0.0) {
                self.georeference.geotransform = Some([0.0, cell_m, 0.0, 0.0, 0.0, cell_m]);
            }
            self.projection = None;
        }
    }
}

/// A grid of elevations that is read some rows at a time, so that it need not fit in memory.
pub trait Source: Send {
    /// What the grid is. Reading may add to its notes.
    fn metadata(&self) -> &Metadata;

    /// Reading is fastest in runs of rows that start and end at multiples of this.
    fn block_rows(&self) -> u32 {
        1
    }

    /// Fills `out` with whole rows, from row `first`. A value that is not finite is a hole.
    ///
    /// # Errors
    /// If the rows cannot be read.
    fn read_rows(&mut self, first: u32, out: &mut [f32]) -> Result<()>;
}

/// Refuses a size whose sides cannot be addressed.
pub(crate) fn check_size(size: UVec2) -> Result<(), String> {
    if size.max_element() > MAX_SIDE {
        return Err(format!(
            "its {}x{} samples are over the limit of {MAX_SIDE} a side; cut out a part of it",
            size.x, size.y
        ));
    }
    Ok(())
}

/// The map from columns and rows, counted from the grid's outer corner, to X and Y.
fn affine([x, x_col, x_row, y, y_col, y_row]: [f64; 6]) -> DAffine2 {
    DAffine2::from_cols_array(&[x_col, y_col, x_row, y_row, x, y])
}

/// Refuses a run of `samples` from row `first` that is not whole rows of the grid.
fn check_run(size: UVec2, first: u32, samples: usize) -> Result<()> {
    let UVec2 { x, y } = size;
    let room = u64::from(y.saturating_sub(first)) * u64::from(x);
    if !samples.is_multiple_of(x as usize) || samples as u64 > room {
        return Err(Error::Setting(format!(
            "{samples} samples from row {first} are not whole rows of a grid of {x}x{y}"
        )));
    }
    Ok(())
}

/// Cuts whole rows of `width` into columns of `stretch`, each as its part of every row, so that
/// threads can fill the columns.
fn stretches<T>(rows: &mut [T], width: usize, stretch: usize) -> Vec<Vec<&mut [T]>> {
    let count = rows.len() / width;
    let mut columns: Vec<_> =
        (0..width.div_ceil(stretch)).map(|_| Vec::with_capacity(count)).collect();
    for row in rows.chunks_mut(width) {
        columns.iter_mut().zip(row.chunks_mut(stretch)).for_each(|(rows, part)| rows.push(part));
    }
    columns
}
