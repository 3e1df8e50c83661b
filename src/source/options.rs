//! What a caller can say of a file that the file does not.

use glam::UVec2;

use super::SampleType;

/// What a file does not say, or says wrongly. `None` takes the file's word.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ReadOptions {
    /// Replaces the georeferencing with square cells of this size, starting at the origin.
    pub cell_size_m: Option<f64>,
    /// Metres in one unit of the stored values.
    pub z_scale: Option<f64>,
    /// The height of a stored zero, in metres.
    pub z_offset_m: Option<f64>,
    /// A stored value that marks a hole, besides the file's own.
    pub nodata: Option<f64>,
    /// What X and Y are, whatever the file says.
    pub coordinates: Option<Coordinates>,
    /// How a picture's colours hold heights.
    pub encoding: Option<Encoding>,
    /// The layout of a file with no header.
    pub raw: RawLayout,
}

/// What a grid's X and Y are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Coordinates {
    /// Longitude and latitude
    Degrees,
    /// Metres on a plane, with no correction for a projection's scale
    #[cfg_attr(feature = "cli", value(alias = "meters"))]
    Metres,
}

/// A way to pack a height in metres into 8 bits each of red, green and blue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Encoding {
    /// Mapbox's and MapTiler's: (65536 R + 256 G + B) / 10 - 10000
    TerrainRgb,
    /// Mapzen's: 256 R + G + B / 256 - 32768
    Terrarium,
}

/// The order of a sample's bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum ByteOrder {
    /// The least significant first, which some exporters call Windows or Intel
    Little,
    /// The most significant first, which some exporters call Mac or Motorola
    Big,
}

/// The layout of a file that is only samples, row by row from the north. What is `None` is told
/// from the file's name, length and content.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RawLayout {
    /// Samples across and down.
    pub size: Option<UVec2>,
    /// The type of each sample.
    pub sample: Option<SampleType>,
    /// The order of each sample's bytes.
    pub order: Option<ByteOrder>,
}
