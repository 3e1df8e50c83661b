//! What the land is covered with, as `shaders/land.wgsl` reads it. Heights there are shares of the
//! way from the lowest to the highest.

use encase::ShaderType;
use glam::{DVec2, Vec2, Vec4, dvec2, dvec4};

use super::ramp::RAMP_STOPS;
use super::{Ramp, Style, Water};
use crate::store::relief::{Sea, Survey, horizon_share};

/// Snow lies no lower than this above the lowest land. Lesser hills reach only this share of the way
/// to it, which is meadow.
const MIN_SNOW_M: f64 = 1500.0;
const HILL_TOPS: f64 = 0.72;
/// Shadows fade out over this height of the sun, to either side.
const PENUMBRA_DEG: f64 = 0.9;
/// Water of a chosen level hides its bed below this share of the relief.
const CLEAR_DEPTH: f64 = 0.012;
/// What bodies with no plants are drawn in.
const BARREN: [[u8; 3]; 2] = [[112, 106, 102], [190, 184, 176]];

#[derive(Debug, Clone, Copy, Default, ShaderType)]
pub struct LandCover {
    pub ramp: [Vec4; RAMP_STOPS],
    /// The level, one over the depth of its darkest colour, the share of that depth at which it
    /// starts, and how much of the bed it hides.
    pub water: Vec4,
    /// Each is a factor and a term. They take a height to 0 at the lowest land and 1 at the snow line;
    /// to an index in `ramp`; and to a count of contours.
    pub zone: Vec2,
    pub stop: Vec2,
    pub contour: Vec2,
    /// The sun's height and half the width of the penumbra, as horizons are kept.
    pub sun: Vec2,
}

/// What the land needs of the shader.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LandCoverFeatures {
    pub ramp: bool,
    pub water: bool,
    pub contours: bool,
}

impl LandCover {
    pub fn new(survey: &Survey, style: &Style) -> (Self, LandCoverFeatures) {
        let [low_m, high_m] = survey.range_m;
        // What takes two heights in metres to 0 and 1.
        let between = |[from_m, to_m]: [f64; 2]| {
            dvec2(survey.relief_m(), low_m - from_m)
                / (to_m - from_m).abs().max(1e-9).copysign(to_m - from_m)
        };
        // Flat land at a round height must lie clearly to one side of a line at that height.
        let hair = 2e-6;
        let water = match (style.water, survey.sea) {
            (Water::Level(level_m), _) => {
                Some(dvec4(survey.share(level_m) + hair, CLEAR_DEPTH.recip(), 0.1, 1.0))
            }
            (Water::Sea, Sea::Surface) => {
                Some(dvec4(survey.share(survey.shore_m) + hair, 0.0, 0.8, 1.0))
            }
            (Water::Sea, Sea::Floor) if style.colours.is_none() => {
                Some(dvec4(survey.share(0.0), survey.share(0.0).recip(), 0.0, 0.0))
            }
            _ => None,
        };
        let shore_m = if survey.sea == Sea::None || water.is_none() { low_m } else { 0.0 };
        let min_snow_m = ((high_m - shore_m) / HILL_TOPS).clamp(1.0, MIN_SNOW_M);
        let ramp = style.colours.or_else(|| Ramp::new(&BARREN).ok().filter(|_| !survey.is_earth));
        let (stops, last) = ramp.map(|ramp| ramp.stops()).unwrap_or_default();
        let share =
            |degrees: f64| horizon_share(degrees.clamp(0.0, 89.99).to_radians().tan() as f32);
        let [lower, upper] =
            [-PENUMBRA_DEG, PENUMBRA_DEG].map(|by| share(style.light.elevation_deg + by));
        let contour = style.contours_m.map(|apart_m| {
            let DVec2 { x, y } = between([0.0, apart_m]);
            dvec2(x, (y + 4.0 * hair * x).rem_euclid(5.0))
        });
        let land = Self {
            ramp: stops,
            water: water.unwrap_or_default().as_vec4(),
            zone: between([shore_m, survey.summits_m.max(shore_m + min_snow_m)]).as_vec2(),
            stop: between(style.colour_range_m.unwrap_or(survey.range_m)).as_vec2() * last,
            contour: contour.unwrap_or_default().as_vec2(),
            sun: match style.shadows {
                true => Vec2::new(lower.midpoint(upper), ((upper - lower) / 2.0).max(1e-3)),
                false => Vec2::new(1e3, 1.0),
            },
        };
        (
            land,
            LandCoverFeatures {
                ramp: ramp.is_some(),
                water: water.is_some(),
                contours: contour.is_some(),
            },
        )
    }
}
