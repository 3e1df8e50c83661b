//! The sun and the material, which both the selection and the draw follow.
//!
//! With `n` the normal, `l` toward the sun and `h` half way from there to the eye, brightness is
//! `AMBIENT + max(n·l, 0) * (diffuse + gloss * (n·h)^SHININESS)` in linear light.

use encase::ShaderType;
use glam::{DVec3, IVec2, Mat4, Vec2, Vec4, Vec4Swizzles};

use crate::bake::tilt::NORMAL_CELLS;
use crate::geo::exact::{reciprocal, sum, unit};
use crate::geo::placement::slopes_from_grid;
use crate::{Error, Result, Terrain};

pub const AMBIENT: f64 = 0.04;
pub const SHININESS: u32 = 64;

/// How a surface reflects the sun.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Material {
    /// Alike in all directions.
    #[default]
    Matte,
    /// With a highlight.
    Glossy,
}

impl Material {
    /// The diffuse and the specular share of the sun's light.
    pub(crate) fn shares(self) -> [f64; 2] {
        match self {
            Self::Matte => [0.7, 0.0],
            Self::Glossy => [0.4, 0.55],
        }
    }
}

/// The sun, and how the land reflects it. On a globe it has the same bearing and height everywhere,
/// as on a map.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Light {
    /// Where the sun is, in degrees clockwise from north.
    pub azimuth_deg: f64,
    /// How high the sun is, in degrees above the horizon.
    pub elevation_deg: f64,
    /// How the land reflects it.
    pub material: Material,
}

impl Default for Light {
    fn default() -> Self {
        Self { azimuth_deg: 255.0, elevation_deg: 19.0, material: Material::default() }
    }
}

impl Light {
    /// Checks the light ahead of its use.
    ///
    /// # Errors
    /// If an angle is out of range.
    pub fn check(&self) -> Result<()> {
        if self.azimuth_deg.is_finite() && (-90.0..=90.0).contains(&self.elevation_deg) {
            return Ok(());
        }
        Err(Error::Setting("the sun needs a finite azimuth and an elevation of -90° to 90°".into()))
    }

    /// The direction of the sun: east, north and up.
    pub fn toward_sun(&self) -> DVec3 {
        let (east, north) = (self.azimuth_deg % 360.0).to_radians().sin_cos();
        let (up, level) = self.elevation_deg.to_radians().sin_cos();
        DVec3::new(east * level, north * level, up)
    }
}

/// The 8-bit sRGB levels that a small change of linear light makes at a brightness of 1. At others
/// it is the brightness to the power of -7/12 times that.
pub const LEVELS_AT_WHITE: f64 = 255.0 * 1.055 / 2.4;

/// The light as the shaders read it. Its methods are the twins of those in `shaders/sun.wgsl`.
#[derive(Debug, Clone, Copy, ShaderType)]
pub struct Sun {
    /// On a plane, it takes a reach to metres east, north and up. On an ellipsoid it changes nothing.
    pub local: Mat4,
    pub toward: Vec4,
    /// The slopes to the east and north of a step in each column, then those of a step in each row.
    /// On an ellipsoid the first is yet to be divided by the distance from the axis.
    pub slopes: Vec4,
    pub ambient: f32,
    pub diffuse: f32,
    pub gloss: f32,
    /// Columns meet at a pole, so the distance from the axis counts as no less than this.
    pub min_axis_m: f32,
}

impl Sun {
    pub fn new(terrain: &Terrain, light: &Light) -> Self {
        let placement = terrain.placement();
        let mut axes = placement.axes_in_row(f64::from(terrain.size().y) / 2.0);
        if placement.ellipsoid().is_some() {
            axes.x_axis = DVec3::X * placement.degrees().x.to_radians();
        }
        let slopes = slopes_from_grid(axes);
        let [diffuse, gloss] = light.material.shares().map(|share| share as f32);
        Self {
            local: Mat4::from_mat3(placement.world_from_reach().as_mat3()),
            toward: light.toward_sun().as_vec3().extend(0.0),
            slopes: slopes.as_mat2().to_cols_array().into(),
            ambient: AMBIENT as f32,
            diffuse,
            gloss,
            min_axis_m: placement.cell_m().y as f32,
        }
    }

    /// [`Self::slopes`] at a distance from an ellipsoid's axis.
    pub fn slopes_at(&self, axis_m: f32) -> Vec4 {
        self.slopes.with_x(self.slopes.x * reciprocal(axis_m.max(self.min_axis_m)))
    }

    /// The diffuse and the specular light, as shares of their most.
    pub fn sunlit(&self, slope: Vec2, from_eye: Vec4) -> Vec2 {
        let normal = normal_on(slope);
        let cosine = sum(normal * self.toward).max(0.0);
        let facing = sum(normal * unit(self.toward - unit(from_eye))).max(0.5);
        Vec2::new(cosine, cosine * (0..SHININESS.ilog2()).fold(facing, |power, _| power * power))
    }
}

/// What a kept normal stands on: metres of rise for each metre east and north.
pub fn local_slope(slopes: Vec4, normal: IVec2) -> Vec2 {
    let in_grid = normal.as_vec2() / NORMAL_CELLS as f32;
    slopes.xy() * in_grid.x + slopes.zw() * in_grid.y
}

pub fn normal_on(slope: Vec2) -> Vec4 {
    unit((-slope).extend(1.0).extend(0.0))
}
