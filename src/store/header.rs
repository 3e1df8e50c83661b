//! What a baked terrain says of itself, and how its values became whole steps.

use glam::UVec2;
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::imagery::Section;
use crate::bake::sample::{HEIGHT_BITS, HEIGHT_MASK, MEASURED};
use crate::geo::Placement;
use crate::geo::poles::PoleCaps;
use crate::geo::quadtree::Quadtree;
use crate::{Error, Metadata, Result, Tally};

/// Heights further than this from zero are taken for an undeclared nodata value.
const MAX_HEIGHT_M: f64 = 1e9;
/// A height step is at most this long, or [`MAX_STEP_CELLS`] if that is longer.
const MAX_STEP_M: f64 = 0.001;
/// The same limit, as a fraction of a cell's shorter side.
const MAX_STEP_CELLS: f64 = 1.0 / 4096.0;
/// The height that is half way up those that can be held.
pub const MIDDLE_STEP: u32 = 1 << (HEIGHT_BITS - 1);

/// A value is `base + steps / steps_per_unit`. That is a power of two, so that whole numbers stay
/// exact, and is negative where greater values are lower.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Rounding {
    pub base: f64,
    pub steps_per_unit: f64,
}

impl Rounding {
    /// The finest steps that hold a range of values.
    pub fn fitting([low, high]: [f64; 2], z_scale: f64) -> Self {
        let span = (high - low).max(1e-6 / z_scale.abs());
        let steps_per_unit = (f64::from(HEIGHT_MASK) / span).log2().floor().exp2();
        let base = if z_scale > 0.0 { low } else { high };
        Self { base, steps_per_unit: steps_per_unit.copysign(z_scale) }
    }

    /// Steps of at most a millimetre and one unit, with as much room above a range as below it. For
    /// values in metres, that is 16 km each way.
    pub fn around([low, high]: [f64; 2], z_scale: f64) -> Self {
        let steps_per_unit =
            (1000.0 * z_scale.abs()).log2().ceil().max(0.0).exp2().copysign(z_scale);
        let base = (low.midpoint(high) - f64::from(MIDDLE_STEP) / steps_per_unit).round();
        Self { base, steps_per_unit }
    }

    #[inline(always)]
    pub fn steps(&self, value: f64) -> f64 {
        (value - self.base) * self.steps_per_unit
    }

    pub fn holds(&self, range: [f64; 2]) -> bool {
        range.iter().all(|&value| (0.0..=HEIGHT_MASK.into()).contains(&self.steps(value).round()))
    }

    /// Whether it changes none of `values`.
    pub fn is_exact(&self, values: &[f32]) -> bool {
        values.iter().all(|&value| !value.is_finite() || self.steps(value.into()).fract() == 0.0)
    }

    /// A sample from a value that is held, or from a hole.
    #[inline(always)]
    pub fn sample(&self, value: f64) -> u32 {
        // Adding this leaves the nearest whole number in the low bits.
        const WHOLE: f64 = (3_u64 << 51) as f64;
        let steps = (self.steps(value) + WHOLE).to_bits() as u32;
        if value.is_finite() { steps & HEIGHT_MASK | MEASURED } else { 0 }
    }
}

/// Turns the bits of floats into samples.
#[multiversion(targets("x86_64+avx2"))]
pub fn round_in_place(words: &mut [u32], rounding: Rounding) {
    for word in words {
        *word = rounding.sample(f32::from_bits(*word).into());
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    #[serde(flatten)]
    pub meta: Metadata,
    #[serde(flatten)]
    pub tally: Tally,
    #[serde(flatten)]
    pub rounding: Rounding,
    /// Whether the step is over its limit, but every value is a whole number of steps.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_lossless: bool,
    /// The cells round the body, if the tiles have a last column that repeats the first.
    pub period: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imagery: Option<Section>,
}

/// The quadtree over a grid's tiles, given its [`Header::period`].
pub fn quadtree(meta: &Metadata, period: Option<u32>) -> Quadtree {
    let [before, after] = PoleCaps::new(&meta.georeference, meta.size).get_row_counts();
    let column_count = period.map_or(meta.size.x, |cells| cells + 1);
    let size = UVec2::new(column_count, meta.size.y + (before + after) as u32);
    let wraps = period.and(meta.georeference.ellipsoid).is_some();
    Quadtree { wraps, first_source_row: before, ..Quadtree::new(size) }
}

impl Header {
    pub fn new(mut meta: Metadata, tally: Tally, rounding: Rounding) -> Self {
        meta.resolve_baked_ground();
        let period = meta.georeference.period(meta.size);
        Self { meta, tally, rounding, is_lossless: false, period, imagery: None }
    }

    pub fn quadtree(&self) -> Quadtree {
        quadtree(&self.meta, self.period)
    }

    pub fn get_pole_caps(&self) -> PoleCaps {
        PoleCaps::new(&self.meta.georeference, self.meta.size)
    }

    /// Records that the tiles have no pole caps.
    pub fn remove_pole_caps(&mut self) {
        self.meta.georeference.are_poles_open |= !self.get_pole_caps().is_empty();
    }

    /// The lowest and highest heights, in steps.
    pub fn range(&self) -> [i32; 2] {
        let ends = self.tally.range.unwrap_or_default();
        let [a, b] = ends.map(|value| (self.rounding.sample(value) & HEIGHT_MASK) as i32);
        [a.min(b), a.max(b)]
    }

    /// The height step and its limit, in metres at the scale that the terrain is drawn with before any
    /// exaggeration.
    pub fn step_and_limit_m(&self) -> Result<[f64; 2]> {
        let fitted_scale = self.meta.fitted_relief(&self.tally).map(|(z_scale, _)| z_scale);
        let step_m = fitted_scale.unwrap_or(self.meta.z_scale) / self.rounding.steps_per_unit;
        let cell_m = self.placement(1.0)?.cell_m().min_element();
        let limit_m = MAX_STEP_M.max(MAX_STEP_CELLS * cell_m);
        Ok([step_m.abs(), if self.is_lossless { limit_m.max(step_m.abs()) } else { limit_m }])
    }

    /// Refuses a range of values that is too wide for steps within the limit.
    pub fn check_step(&self) -> Result<()> {
        let ([step_m, limit_m], [low, high]) =
            (self.step_and_limit_m()?, self.tally.range.unwrap_or_default().map(|v| v as f32));
        if step_m <= limit_m {
            return Ok(());
        }
        Err(Error::Terrain(format!(
            "its values span {low:?} to {high:?}, which rounds heights to steps of {step_m:.1e} m, over \
             the limit of {limit_m:.1e} m; if an extreme value marks holes, pass it as --nodata, or \
             else check --z-scale"
        )))
    }

    /// Where the grid lies, with every height multiplied by `exaggeration`.
    pub fn placement(&self, exaggeration: f64) -> Result<Placement> {
        let (meta, [low, high]) = (&self.meta, self.tally.range.ok_or_else(no_surface)?);
        let scale = meta.z_scale * exaggeration;
        let to_metres = |value: f64| meta.height_m(value) * exaggeration;
        if !(1e-12..=1e12).contains(&scale.abs()) {
            return Err(Error::Terrain(format!("a vertical scale of {scale:e} is out of range")));
        }
        if let Some(value) = [low, high].into_iter().find(|&v| {
            let height_m = to_metres(v).abs();
            height_m.is_nan() || height_m > MAX_HEIGHT_M
        }) {
            return Err(Error::Terrain(format!(
                "the value {value:e} gives a height of {:e} m; check the scale and the \
                 exaggeration, or if it marks holes, pass it as --nodata",
                to_metres(value)
            )));
        }
        let step_m = scale / self.rounding.steps_per_unit;
        if !(1e-30..MAX_HEIGHT_M).contains(&step_m) {
            return Err(Error::Terrain(
                "a baked terrain cannot be turned upside down; bake its source with that --z-scale"
                    .into(),
            ));
        }
        let deepest_m = to_metres(low).min(to_metres(high));
        if meta.georeference.ellipsoid.is_some_and(|body| deepest_m < -body.equator_m / 2.0) {
            return Err(Error::Terrain(format!(
                "a height of {deepest_m:e} m is over half way to the centre of the globe; check \
                 the scale, the exaggeration and --nodata"
            )));
        }
        let base_m = to_metres(self.rounding.base);
        let (tree, caps) = (self.quadtree(), self.get_pole_caps());
        Placement::new(&meta.georeference, tree, caps, self.range(), base_m, step_m)
    }
}

pub fn no_surface() -> Error {
    Error::Terrain(
        "no cell has four valid corners, so there is nothing to draw; check --nodata".into(),
    )
}
