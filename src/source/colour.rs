//! Heights in pictures of several channels.

use std::ops::RangeInclusive;

use super::Encoding;

/// The refusal of a picture, of which `evidence` says how it is known to be one.
pub fn not_heights(evidence: &str) -> String {
    format!(
        "{evidence}, so it is a picture and not heights. If its colours encode heights, pass \
         --encoding terrain-rgb or --encoding terrarium; to drape a photograph or a map over a \
         terrain, name the heights as the input and pass it as --imagery"
    )
}

pub const NOT_ENCODED: &str =
    "--encoding is for pictures of 8-bit red, green and blue, which this is not; leave it out";

impl Encoding {
    /// The height of `65536 R + 256 G + B`, which a float holds exactly.
    pub(super) fn height_m(self, packed: f32) -> f32 {
        match self {
            Self::TerrainRgb => (packed - 100_000.0) / 10.0,
            Self::Terrarium => packed / 256.0 - 32768.0,
        }
    }

    fn get_option_value(self) -> &'static str {
        match self {
            Self::TerrainRgb => "terrain-rgb",
            Self::Terrarium => "terrarium",
        }
    }

    /// The error for an image that decodes to about `height_m`, which is not in `possible_m`.
    pub(super) fn explain_impossible(
        self,
        height_m: f32,
        possible_m: &RangeInclusive<f32>,
    ) -> String {
        let (other, packed) = match self {
            Self::TerrainRgb => (Self::Terrarium, height_m * 10.0 + 100_000.0),
            Self::Terrarium => (Self::TerrainRgb, (height_m + 32768.0) * 256.0),
        };
        let remedy = match other.height_m(packed) {
            other_m if possible_m.contains(&other_m) => {
                format!("pass --encoding {}, which gives {other_m:.0} m", other.get_option_value())
            }
            _ => "for another packing, give its --z-scale and --z-offset".into(),
        };
        format!(
            "--encoding {} gives impossible heights, such as {height_m:.0} m; {remedy}",
            self.get_option_value()
        )
    }
}
