//! The light that the air gives and takes, as `shaders/air.wgsl` reads it.

use encase::ShaderType;
use glam::{DVec3, DVec4, Vec3, Vec4, dvec3};

use crate::{Light, Projection, Terrain};

/// The sky darkens by a factor of e over this height.
const AIR_DEPTH_M: f64 = 40e3;
/// The glow of a horizon that is this far away looks half as thick.
const GLOW_REACH_M: f64 = 1e6;
/// The optical depth of the air straight up, in red, green and blue.
const DEPTH: DVec3 = dvec3(0.035, 0.085, 0.19);

#[derive(Debug, Clone, Copy, Default, ShaderType)]
pub struct Atmosphere {
    /// One over the eye's distance from the ellipsoid's centre, the sine of the horizon's dip, how
    /// many times thinner the glow above it looks than from the ground, and the share of the air
    /// that is above the eye.
    pub horizon: Vec4,
    /// What falls on land that faces the sun, and on level land from the whole sky.
    pub sunlight: Vec3,
    pub haze_per_m: f32,
    pub skylight: Vec3,
    /// The colour of endless air, and what is added to it toward the sun.
    pub scattered: Vec3,
    pub glow: Vec3,
}

fn horizon(terrain: &Terrain, projection: &Projection) -> DVec4 {
    if terrain.placement().ellipsoid().is_none() {
        return DVec4::new(0.0, 0.0, 1.0, 1.0);
    }
    let (from_centre_m, height_m) = (
        projection.eye.length().max(1.0),
        terrain.placement().input_from_world(projection.eye).z.max(0.0),
    );
    let to_horizon_m = (height_m * (2.0 * from_centre_m - height_m)).sqrt();
    let (thinner, atmosphere) =
        (1.0 + to_horizon_m / GLOW_REACH_M, (-height_m / AIR_DEPTH_M).exp());
    DVec4::new(from_centre_m.recip(), to_horizon_m / from_centre_m, thinner, atmosphere)
}

impl Atmosphere {
    /// Only the Earth has any.
    pub fn new(terrain: &Terrain, projection: &Projection, light: &Light, is_earth: bool) -> Self {
        let rise = light.toward_sun().z;
        let above = |from: f64, to: f64| ((rise - from) / (to - from)).clamp(0.0, 1.0);
        // The eye adapts to a low sun, so level land keeps more of its brightness than it would.
        let exposure = (0.45 / (rise.max(0.0) + 0.12)).powf(0.55);
        if !is_earth {
            let sunlight = Vec3::splat((2.6 * exposure * above(-0.01, 0.01)) as f32);
            return Self { sunlight, skylight: Vec3::splat(0.05), ..Self::default() };
        }
        let airmass = 1.0 / (rise.max(0.0) + 0.045);
        let through = |share: f64| (-DEPTH * share * airmass).exp() / (-DEPTH * share).exp();
        let day = 0.03 + 0.97 * above(-0.16, 0.22).powf(1.5);
        let diagonal_m = (terrain.placement().cell_m() * terrain.size().as_dvec2()).length();
        Self {
            horizon: horizon(terrain, projection).as_vec4(),
            sunlight: (3.35 * exposure * through(0.8) * above(-0.02, 0.01)).as_vec3(),
            haze_per_m: (0.2 / diagonal_m).clamp(2e-6, 8e-6) as f32,
            skylight: (dvec3(0.36, 0.49, 0.79) * day * exposure).as_vec3(),
            scattered: (dvec3(0.68, 0.86, 1.17) * day.powf(0.8) * through(0.08)).as_vec3(),
            glow: (1.8 * through(1.1) * above(-0.12, 0.02)).as_vec3(),
        }
    }
}
