//! Hills of any extent, as a sum of waves whose curvature is known.

use terrafan::glam::{DVec2, UVec2};
use terrafan::{Formula, Metadata};

/// A wave's height for each metre of its length.
const STEEPNESS: f64 = 0.012;
/// No wave is higher, in metres.
const HIGHEST_M: f64 = 250.0;
/// The largest second derivative of `crest(u) * crest(v)`, in any direction.
const CURVATURE: f64 = 64.0;

/// A square of cells of one metre.
#[derive(Debug, Clone)]
pub struct Waves {
    side: u32,
    middle_m: f64,
    waves: Vec<Wave>,
}

#[derive(Debug, Clone, Copy)]
struct Wave {
    length_m: f64,
    height_m: f64,
    /// Its direction, over its length.
    per_metre: DVec2,
}

/// Like a sine of period 1, but made of parabolas.
fn crest(turns: f64) -> f64 {
    let shifted = turns + f64::from(1 << 22);
    let phase = 2.0 * (shifted - shifted as i64 as f64) - 1.0;
    4.0 * phase * (1.0 - phase.abs())
}

impl Waves {
    pub fn new(side: u32) -> Self {
        let wave = |octave: i32| {
            let length_m = 9.0 * 1.9_f64.powi(octave);
            let per_metre = DVec2::from_angle(2.4 * f64::from(octave) + 0.3) / length_m;
            Wave { length_m, height_m: HIGHEST_M.min(STEEPNESS * length_m), per_metre }
        };
        let waves: Vec<Wave> = (0..16).map(wave).collect();
        Self { side, middle_m: waves.iter().map(|wave| wave.height_m).sum(), waves }
    }
}

impl Formula for Waves {
    fn metadata(&self) -> Metadata {
        Metadata::plain(UVec2::splat(self.side), 1.0)
    }

    fn range(&self) -> [f64; 2] {
        [0.0, 2.0 * self.middle_m]
    }

    fn value(&self, at: UVec2) -> f64 {
        self.smoothed(at, 0)
    }

    fn smoothed(&self, at: UVec2, stride: u32) -> f64 {
        let long = self.waves.iter().filter(|wave| wave.length_m > 3.0 * f64::from(stride));
        let height_m = |wave: &Wave| {
            let turns = wave.per_metre.rotate(at.as_dvec2());
            wave.height_m * crest(turns.x) * crest(turns.y)
        };
        self.middle_m + long.map(height_m).sum::<f64>()
    }

    /// A plane through three points misses by at most half the curvature times the square of the
    /// radius of a circle round them, and by at most the wave's range.
    fn deviation(&self, _corner: UVec2, side: u32) -> f64 {
        let of_wave = |wave: &Wave| {
            let radius_squared = (f64::from(side) / wave.length_m).powi(2) / 2.0;
            wave.height_m * (CURVATURE * radius_squared / 2.0).min(2.0)
        };
        self.waves.iter().map(of_wave).sum()
    }
}
