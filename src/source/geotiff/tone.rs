//! Which values of a picture are black and white, and what each of its bands adds to a pixel.

use tiff_reader::ColorMap;

use crate::source::picture::OPAQUE;

/// The share of the values that a stretch makes black, and that it makes white.
const CLIPPED: f64 = 0.005;

/// The values that are black and white.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Levels(pub [f32; 2]);

impl Levels {
    /// Levels for a sample of values. They are from zero to one of `whites` if the values reach its
    /// upper half, as those of a finished picture do. Measurements are stretched, which the flag
    /// tells.
    pub fn fitting(mut values: Vec<f32>, whites: &[f32]) -> (Self, bool) {
        // Zero is often a margin that is not declared as nodata.
        values.retain(|value| value.is_finite() && *value != 0.0);
        values.sort_unstable_by(f32::total_cmp);
        let clipped = (values.len() as f64 * CLIPPED) as usize;
        let kept = &values[clipped..values.len() - clipped];
        let [low, high] = [kept.first(), kept.last()].map(|end| end.copied().unwrap_or(0.0));
        let room = whites.iter().copied().find(|&white| high <= white).filter(|_| low >= 0.0);
        match room {
            Some(white) if high >= white / 2.0 || low == high => (Self([0.0, white]), false),
            _ if low == high => (Self([0.0, 2.0 * high]), true),
            _ => (Self([low, high]), true),
        }
    }
}

/// What one band gives to a pixel.
pub struct Channel {
    black: f32,
    steps_per_unit: f32,
    /// The pixel's bits for each step from black.
    table: Vec<u32>,
    nodata: f32,
    is_alpha: bool,
}

impl Channel {
    /// A band that sets those bytes of a pixel that are 1 in `bytes`.
    pub fn colour(Levels([black, white]): Levels, bytes: u32, nodata: f32) -> Self {
        let table = (0..256).map(|level| level * bytes).collect();
        Self { black, steps_per_unit: 255.0 / (white - black), table, nodata, is_alpha: false }
    }

    pub fn palette(map: &ColorMap, nodata: f32) -> Self {
        let entry =
            |i: usize| [map.red()[i], map.green()[i], map.blue()[i], 0].map(|n| (n >> 8) as u8);
        let table = (0..map.len()).map(entry).map(u32::from_le_bytes).collect();
        Self { black: 0.0, steps_per_unit: 1.0, table, nodata, is_alpha: false }
    }

    pub fn alpha(opaque: f32) -> Self {
        Self { is_alpha: true, ..Self::colour(Levels([0.0, opaque]), 1 << 24, f32::NAN) }
    }

    /// Adds the band to pixels that start as zero. A pixel stays transparent only if all of its
    /// colours are nodata. Alpha comes last.
    pub fn add(&self, values: impl Iterator<Item = f32>, pixels: &mut [u32]) {
        for (value, pixel) in values.zip(pixels) {
            let step = ((value - self.black) * self.steps_per_unit + 0.5) as u32 as usize;
            let bits = self.table.get(step).or(self.table.last()).copied().unwrap_or(0);
            if self.is_alpha {
                *pixel &= bits | !OPAQUE;
            } else {
                *pixel |= bits | if value == self.nodata || value.is_nan() { 0 } else { OPAQUE };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_values_that_leave_their_range_unused_are_stretched() {
        let fit = |low: u16, high: u16| {
            Levels::fitting((low..=high).map(f32::from).collect(), &[255.0, 65535.0])
        };
        assert_eq!(fit(0, 200), (Levels([0.0, 255.0]), false));
        assert_eq!(fit(900, 60_000), (Levels([0.0, 65535.0]), false));
        assert_eq!(fit(1001, 3000), (Levels([1011.0, 2990.0]), true));
        assert_eq!(fit(0, 0), (Levels([0.0, 255.0]), false));
    }
}
