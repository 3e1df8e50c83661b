//! Which values of a raster could be fill, before any survey.

use std::ops::RangeInclusive;

use multiversion::multiversion;

use crate::source::Encoding;
use crate::source::header::RasterHeader;

/// Stored values that files use for nodata without declaring it.
pub const KNOWN_FILLS: [f32; 20] = [
    -9_999_999.0,
    -999_999.0,
    -99_999.0,
    // Terrarium's black.
    -32768.0,
    -32767.0,
    -32766.0,
    // Terrain-RGB's black.
    -10_000.0,
    -9999.99,
    -9999.9,
    -9999.0,
    -9998.0,
    -999.9,
    -999.0,
    9999.0,
    32767.0,
    // Terrarium's white.
    32_767.996,
    65535.0,
    99_999.0,
    999_999.0,
    // Terrain-RGB's white.
    1_667_721.5,
];
/// From below the Challenger Deep to above Olympus Mons.
pub const POSSIBLE_HEIGHTS_M: RangeInclusive<f32> = -12_000.0..=22_000.0;
/// The values of a 16-bit heightmap.
pub const HEIGHTMAP_VALUES: RangeInclusive<f32> = 0.0..=65535.0;
/// Larger than any height in millimetres, and than any rocky planet's radius in metres.
pub const MAX_LENGTH: f32 = 1e8;
/// An extreme with this many similar values in its row is part of the surface.
const MIN_SIMILAR_COUNT: u32 = 4;

pub struct Criteria {
    /// The file's nodata value and the caller's, each NaN if there is none.
    pub(super) nodata: [f32; 2],
    /// The stored values that are physically possible heights.
    pub(super) possible: RangeInclusive<f32>,
    /// Whether the raster is a heightmap image, whose values have no unit.
    pub(super) is_unitless: bool,
    /// The encoding whose decoded heights must be possible.
    pub(super) encoding: Option<Encoding>,
}

impl Criteria {
    pub fn new(
        header: &RasterHeader,
        extra_nodata: Option<f64>,
        encoding: Option<Encoding>,
    ) -> Self {
        let nodata = [header.nodata, extra_nodata].map(|value| value.unwrap_or(f64::NAN) as f32);
        let [scale, _] = header.metres_from_value().map(|number| number as f32);
        let [a, b] = [POSSIBLE_HEIGHTS_M.start(), POSSIBLE_HEIGHTS_M.end()].map(|m| m / scale);
        let is_unitless = header.is_picture && scale == 1.0;
        let max = if is_unitless { *HEIGHTMAP_VALUES.end() } else { a.max(b) };
        Self { nodata, possible: a.min(b)..=max, is_unitless, encoding }
    }

    /// Whether `value` is a known fill or physically impossible.
    pub fn is_suspect(&self, value: f32) -> bool {
        value.is_finite() && (!self.possible.contains(&value) || KNOWN_FILLS.contains(&value))
    }

    /// Whether `row` alone cannot show that `extreme`, its minimum or maximum, is a height.
    pub(super) fn needs_survey(&self, extreme: f32, row: &[f32]) -> bool {
        self.is_suspect(extreme)
            && (self.encoding.is_some()
                || extreme.abs() >= MAX_LENGTH
                || count_similar(row, extreme) < MIN_SIMILAR_COUNT)
    }
}

/// Counts the values within 1/16 of `reference`, except those near enough to be a second fill, as
/// −32767 is to −32768.
#[multiversion(targets("x86_64+avx2"))]
fn count_similar(row: &[f32], reference: f32) -> u32 {
    let distances = row.iter().map(|value| (value - reference).abs());
    distances
        .map(|distance| u32::from((distance > 2.0) & (distance < reference.abs() / 16.0)))
        .sum()
}
