//! The camera and the settings, reduced to the numbers that select, constrain and emit read.
//!
//! They are worked out once in `f64`, and the shaders and their twins both start from the same bits.
//! `docs/method.md` derives them.

use encase::ShaderType;
use glam::{DMat4, DVec2, DVec3, DVec4, Mat4, Vec4};

use super::budget::LodRequest;
use super::eye::Eye;
use super::light::{LEVELS_AT_WHITE, Sun};
use super::{Criterion, Extent, FULL};
use crate::Terrain;
use crate::geo::Projection;
use crate::geo::exact::OCTAVE;

/// Fractional bits of [`View::band_rate`].
pub const BAND_RATE_BITS: u32 = 15;
/// Octaves by which errors are overrated, to cover the approximate logarithms and `MIN_ERROR`.
const SAFETY: f64 = 1.0 / 128.0;
/// A triangle's corners reach the rasteriser as floats, so it is only as exact as a small share of
/// its size. This share of a node's side counts as error, however flat the node is.
const MIN_ERROR: f64 = 1.0 / 16384.0;
/// The least that gain counts as: this fraction of the tangent of half the diagonal.
const MIN_GAIN: f64 = 0.25;
/// Above this bound the morph band stops widening, so vertices slide faster.
const SMOOTH_UP_TO_PX: f64 = 8.0;
/// The threshold for roughness is `factor * bound^power`, fitted on real terrain so that a setting
/// gives about the mean error that it does under the other criteria.
const ROUGHNESS_FACTOR: f64 = 7.5;
const ROUGHNESS_POWER: f64 = 1.78;

#[derive(Debug, Clone, Copy, ShaderType)]
pub struct View {
    pub eye: Eye,
    pub sun: Sun,
    /// Takes a reach to metres outside each side of the frustum, widened by the bound.
    pub planes: Mat4,
    /// Takes a reach to its depth and the two parts of its lever: a vertical step δ at depth z moves
    /// `focal * δ * lever / z²` pixels. On an ellipsoid the lever depends on the node, so this gives
    /// metres to the camera's right and up instead.
    pub axes: Mat4,
    /// Metres in a column, a row and a height step. On an ellipsoid a column is in radians.
    pub metres: Vec4,
    /// For a node of level 0 on an ellipsoid: how far its centre's triangles and its edges' can sag
    /// in metres, the radians to its corners, and the height steps in a metre.
    pub bow: Vec4,
    /// How far a point of a triangle that overlaps a pole cap may be from the true point at its
    /// column and row, for the cap's uneven rows.
    pub cap_shift_m: f32,
    pub near_m: f32,
    /// The least `(depth / distance)²` within the widened frustum.
    pub cone_cos_squared: f32,
    /// Weight lost for each radian outside the frustum, or each metre where rays are parallel.
    pub fade_rate: f32,
    /// `MIN_ERROR` of a node of level 0, in height steps.
    pub min_error: f32,
    /// Limits on the logarithm of `(lever / depth)²`.
    pub min_gain: i32,
    pub max_gain: i32,
    /// The logarithm of `focal * step / threshold`.
    pub scale: i32,
    /// The logarithms of the focal length, and of `LEVELS_AT_WHITE` over the tolerated levels.
    pub pixel_scale: i32,
    pub level_scale: i32,
    /// The most weight that a node loses for facing away, and one over the square of the distance
    /// within which it may.
    pub cull_range: f32,
    pub per_cull_range_squared: f32,
    /// The share by which a slope on an ellipsoid may differ from what [`Sun::slopes`] gives.
    pub slope_uncertainty: f32,
    /// How far below the bound a vertex starts to appear, as a logarithm.
    pub band: i32,
    /// Weight gained for each unit of the band.
    pub band_rate: u32,
    /// Lighter weights count as zero. `FULL` switches morphing off.
    pub min_weight: u32,
    /// Whether emit leaves out fans that cannot be seen.
    pub cull: u32,
    /// The most split nodes that the frame may have.
    pub capacity: u32,
    /// Tells this frame's weights and states from older ones.
    pub stamp: u32,
}

fn to_log(value: f64) -> i32 {
    (value.log2() * f64::from(OCTAVE)).ceil() as i32
}

/// The matrix that takes a reach to its world vector's products with four planes.
fn products(terrain: &Terrain, planes: [DVec4; 4]) -> Mat4 {
    let in_reach = terrain.placement().world_from_reach().transpose();
    let [a, b, c, d] = planes.map(|plane| (in_reach * plane.truncate()).extend(plane.w));
    DMat4::from_cols(a, b, c, d).transpose().as_mat4()
}

/// How far beyond the picture errors are still projected truly, in pixels.
pub fn guard_px(projection: &Projection, bound_px: f64) -> f64 {
    bound_px.max(projection.radius_px() / 16.0)
}

/// How far `f32` rounding in the vertex shader may move a vertex. It matters only at long focal lengths.
pub fn rounding_px(terrain: &Terrain, projection: &Projection) -> f64 {
    let roundings = if terrain.placement().ellipsoid().is_some() { 12.0 } else { 2.0 };
    roundings * f64::from(f32::EPSILON) * projection.leverage_px()
}

impl View {
    /// The view for a request, whose bound must be above [`rounding_px`].
    pub fn new(request: &LodRequest, capacity: u32) -> Self {
        let LodRequest { terrain, projection, settings, light, cull_range, .. } = request;
        let (bound_px, focal_px) = (settings.max_error_px, projection.focal_px);
        let radius_px = projection.radius_px();
        let [right, up, forward] = [0, 1, 2].map(|i| projection.view_from_world.row(i));

        let guarded = (projection.half_size() + guard_px(projection, bound_px)) / focal_px;
        let spread = if projection.is_parallel { DVec2::ZERO } else { guarded };

        let placement = terrain.placement();
        let (cell_m, mut metres) = (placement.cell_m(), placement.metres());
        let (step_m, mut bow, mut slope_uncertainty) = (metres.z, DVec4::ZERO, 0.0);
        let mut axes = [forward, DVec3::Z.cross(right), DVec3::Z.cross(up), DVec3::ZERO];
        let mut max_gain = (DVec2::new(right.z, up.z).abs() + spread * forward.z.abs()).length();
        if let Some(body) = placement.ellipsoid() {
            let radians = placement.degrees().abs() * 1_f64.to_radians();
            let [low_m, top_m] = terrain.range_m();
            slope_uncertainty = 4.0 * body.flattening + 2.0 * top_m.max(-low_m) / body.equator_m;
            let [corner, side] = [radians.length(), radians.max_element()];
            let [centre_m, edge_m] = [corner, side].map(|angle| body.bow_m(top_m) * angle * angle);
            bow = DVec4::new(centre_m, edge_m, corner, step_m.recip());
            metres = DVec3::new(radians.x, radians.y * body.most_radius_m(top_m), step_m);
            axes = [forward, right, up, DVec3::ZERO];
            // That of a step in any direction.
            max_gain = spread.extend(1.0).length();
        }
        // Near the point straight below the eye the gain would change too fast for a smooth morph.
        let mut min_gain = (MIN_GAIN * radius_px / focal_px).min(max_gain);
        // At a gain of 1, a vertical step counts at its full length in pixel widths.
        if settings.bounds_depth(projection) {
            (min_gain, max_gain) = (min_gain.max(1.0), max_gain.max(1.0));
        }

        let threshold = match settings.criterion {
            Criterion::Bounded => (bound_px - rounding_px(terrain, projection)) / SAFETY.exp2(),
            Criterion::Vertex => bound_px,
            Criterion::Roughness => ROUGHNESS_FACTOR * bound_px.powf(ROUGHNESS_POWER),
        };
        // Both the band and the fade widen with the bound, so that for each pixel by which the
        // picture moves, a vertex slides by the same small part of a pixel.
        let sliding_px = bound_px.min(SMOOTH_UP_TO_PX);
        let band = (24.0 * sliding_px / radius_px).clamp(1.0 / 16.0, 8.0) * f64::from(OCTAVE);
        let fade_px = 12.0 * sliding_px.max(1.0);

        Self {
            eye: Eye::new(terrain, projection),
            sun: Sun::new(terrain, light),
            pixel_scale: to_log(focal_px / request.looser),
            level_scale: to_log(LEVELS_AT_WHITE / request.max_shading_error().max(1e-3)),
            cull_range: (cull_range.strength * f64::from(FULL)) as f32,
            per_cull_range_squared: cull_range.reach_m.max(projection.cut_m).powi(-2) as f32,
            slope_uncertainty: slope_uncertainty as f32,
            planes: products(terrain, projection.planes(bound_px)),
            axes: products(terrain, axes.map(|axis| axis.extend(0.0))),
            metres: metres.as_vec3().extend(0.0),
            bow: bow.as_vec4(),
            cap_shift_m: (placement.caps.get_max_shift() * metres.y) as f32,
            near_m: projection.near_m as f32 / 2.0,
            cone_cos_squared: (1.0 + guarded.length_squared()).recip() as f32,
            fade_rate: (f64::from(FULL) * focal_px / fade_px) as f32,
            min_error: (2.0 * MIN_ERROR * cell_m.max_element() / step_m) as f32,
            min_gain: 2 * to_log(min_gain),
            max_gain: 2 * to_log(max_gain),
            scale: to_log(focal_px * step_m / threshold),
            band: band as i32,
            band_rate: (FULL << BAND_RATE_BITS).div_ceil(band as u32),
            min_weight: if settings.morph { 0 } else { FULL },
            cull: u32::from(request.extent == Extent::InView),
            capacity,
            stamp: 0,
        }
    }
}
