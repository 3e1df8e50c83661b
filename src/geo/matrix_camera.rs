//! An application's own camera, taken apart into what the level of detail needs.
//!
//! The matrix's rows for x, y and w say where a point falls in the picture, whatever the
//! application's handedness, up axis and unit. The row for z only says what is clipped.

use glam::{DAffine2, DMat2, DMat3, DMat4, DVec2, DVec3, DVec4, UVec2, Vec4Swizzles, dvec2};

use super::projection::Optics;
use super::{Placement, Projection, Viewpoint};
use crate::{Error, Result};

/// Which end of a depth buffer is near.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// 0 is near, and the buffer is cleared to 1.
    Standard,
    /// 1 is near, and the buffer is cleared to 0. A float buffer is far more precise this way.
    Reversed,
}

impl Depth {
    /// What the buffer is cleared to.
    pub fn far(self) -> f32 {
        if self == Self::Standard { 1.0 } else { 0.0 }
    }
}

/// Any perspective or orthographic camera. It may be rolled, mirrored or off its axis.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MatrixCamera {
    /// From the terrain's [world](Placement), in metres, to wgpu's clip space, whose depth is 0 to 1.
    /// Multiply it out in `f64`, since those metres are often millions.
    pub clip_from_world: DMat4,
    /// The viewport's width and height in pixels.
    pub size: UVec2,
    /// Which end of the matrix's depth is near.
    pub depth: Depth,
}

/// The most by which a matrix stretches any vector.
fn stretch(matrix: DMat2) -> f64 {
    let [a, b, c, d] = matrix.to_cols_array();
    ((a + d).hypot(b - c) + (a - d).hypot(b + c)) / 2.0
}

impl Viewpoint for MatrixCamera {
    fn projection(&self, placement: &Placement) -> Result<Projection> {
        let [x, y, z, w] = [0, 1, 2, 3].map(|i| self.clip_from_world.row(i));
        // It is positive beyond the near plane.
        let beyond_near = if self.depth == Depth::Standard { z } else { w - z };
        let is_parallel = w.xyz() == DVec3::ZERO;
        let (last, forward, unit) = match is_parallel {
            true => {
                let axis = x.xyz().cross(y.xyz()).normalize();
                (beyond_near, axis * axis.dot(beyond_near.xyz()).signum(), w.w)
            }
            false => (w, w.xyz().normalize(), w.xyz().length()),
        };
        let eye = DMat3::from_cols(x.xyz(), y.xyz(), last.xyz()).transpose().inverse()
            * -DVec3::new(x.w, y.w, last.w);
        let right = x.xyz().reject_from(forward).normalize();
        let up = y.xyz().reject_from(forward).reject_from(right).normalize();

        let half = self.size.as_dvec2() / 2.0;
        let pixels = |way: DVec3| dvec2(x.xyz().dot(way), -y.xyz().dot(way)) * half / unit;
        let sides = DMat2::from_cols(pixels(right), pixels(up));
        let focal_px = stretch(sides);
        let centre = half + if is_parallel { DVec2::ZERO } else { pixels(forward) };
        let optics = Optics {
            eye,
            world_from_local: placement.east_north_up(placement.input_from_world(eye)),
            view_from_world: DMat3::from_cols(right, up, forward).transpose(),
            is_parallel,
            focal_px,
            pixel_from_offset: DAffine2::from_mat2_translation(sides / focal_px, centre),
            near_m: [0.0; 2],
        };
        let is_sound = eye.length() < Placement::LIMIT_M
            && optics.view_from_world.is_finite()
            && z.is_finite()
            && unit > 0.0
            && (1e-12..1e12).contains(&focal_px)
            && optics.pixel_from_offset.inverse().is_finite();
        if !is_sound && self.size.min_element() > 0 {
            return Err(Error::Setting(
                "clip_from_world is no camera's matrix: it must be finite and invertible, with its \
                 eye within 1e12 m"
                    .into(),
            ));
        }

        let seen = Projection::new(placement, optics, self.size)?;
        let near_at = |pixel: DVec2| {
            -beyond_near.dot(seen.origin(pixel).extend(1.0))
                / beyond_near.xyz().dot(seen.ray(pixel))
        };
        let nears_m =
            [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|at| near_at(2.0 * half * at));
        if !is_parallel && beyond_near.dot(eye.extend(1.0)) >= 0.0 {
            return Err(Error::Setting(format!(
                "clip_from_world does not have {:?} depth from 0 to 1, with its near plane ahead of \
                 the eye; try the other Depth",
                self.depth
            )));
        }
        // A plane that is aslant, as a mirror's is, may cut some rays nowhere.
        let is_cut = is_parallel || nears_m.iter().all(|&near_m| near_m > 0.0);
        let [least_m, most_m] =
            [f64::min, f64::max].map(|pick| nears_m.into_iter().fold(nears_m[0], pick));
        let near_m = if is_cut { [least_m, most_m] } else { [0.0, f64::INFINITY] };
        // Parallel rays start a little before it, so that all depths are above zero.
        let back_m = if is_parallel { placement.least_near_m() - least_m } else { 0.0 };
        let eye = eye - forward * back_m;
        let near_m = near_m.map(|near_m| (near_m + back_m).max(placement.least_near_m()));
        let seen = Projection::new(placement, Optics { eye, near_m, ..optics }, self.size)?;
        let depth_row =
            DVec4::from((seen.view_from_world * z.xyz(), z.dot(eye.extend(1.0)))) / unit;
        Ok(Projection { depth_row, depth: self.depth, ..seen })
    }
}
