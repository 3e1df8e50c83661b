//! A camera that is aimed in a terrain's own coordinates.

use glam::{DAffine2, DMat3, DVec2, DVec3, UVec2};

use super::projection::Optics;
use super::{Depth, MatrixCamera, Placement, Projection, Viewpoint};
use crate::{Error, Result};

/// Within these radians of the vertical, which way a camera faces may be only rounding.
const PLUMB: f64 = 1e-7;

/// How much a [`Camera`] shows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lens {
    /// Rays spread from the eye.
    Perspective {
        /// The vertical field of view, from 0.01° to 175°.
        fov_deg: f64,
    },
    /// Rays are parallel, and start on the plane through the eye.
    Orthographic {
        /// The metres from the bottom of the picture to its top.
        height_m: f64,
    },
}

/// A camera with no roll. Looking straight down, north is up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera {
    /// X and Y in the input's own coordinates, Z in metres.
    pub eye: DVec3,
    /// The point at the centre of the picture, in the same coordinates.
    pub target: DVec3,
    /// How much it shows.
    pub lens: Lens,
    /// The picture's width and height in pixels.
    pub size: UVec2,
}

impl Camera {
    /// Places the camera in a terrain's world.
    ///
    /// # Errors
    /// If the eye is at the target, or a number is out of range.
    pub fn projection(&self, placement: &Placement) -> Result<Projection> {
        let refuse = |message: String| Err(Error::Setting(message));
        let [eye, target] = [self.eye, self.target].map(|p| placement.world_from_input(p));
        if !(eye.length() < Placement::LIMIT_M && target.length() < Placement::LIMIT_M) {
            return refuse("the eye and the target must be finite and within 1e12 m".into());
        }
        let latitudes = [self.eye, self.target].map(|point| placement.place_from_input(point).y);
        if placement.ellipsoid().is_some() && latitudes.iter().any(|y| y.abs() > 90.0) {
            if !placement.is_geographic() {
                return refuse("the Y of the eye or of the target is past a pole".into());
            }
            return refuse(
                "this terrain is in degrees, so the eye and the target are longitude, latitude and \
                 metres, and a latitude must be -90 to 90"
                    .into(),
            );
        }
        let height = match self.lens {
            Lens::Perspective { fov_deg } if (0.01..=175.0).contains(&fov_deg) => {
                2.0 * (fov_deg.to_radians() / 2.0).tan()
            }
            Lens::Orthographic { height_m } if (1e-6..1e12).contains(&height_m) => height_m,
            Lens::Perspective { fov_deg } => {
                return refuse(format!("the field of view must be 0.01° to 175°, not {fov_deg:?}"));
            }
            Lens::Orthographic { height_m } => {
                return refuse(format!("the picture must span 1e-6 to 1e12 m, not {height_m:?}"));
            }
        };
        let Some(forward) = (target - eye).try_normalize() else {
            return refuse(
                "the eye and the target are the same point, so the camera has no direction; move \
                 one of them"
                    .into(),
            );
        };
        let world_from_local = placement.east_north_up(self.eye);
        let level = forward.cross(world_from_local.z_axis);
        let is_plumb = level.length() < PLUMB;
        let right = (if is_plumb { world_from_local.x_axis.reject_from(forward) } else { level })
            .normalize();
        let optics = Optics {
            eye,
            world_from_local,
            view_from_world: DMat3::from_cols(right, right.cross(forward), forward).transpose(),
            is_parallel: matches!(self.lens, Lens::Orthographic { .. }),
            focal_px: f64::from(self.size.y) / height,
            pixel_from_offset: DAffine2::from_cols(DVec2::X, -DVec2::Y, self.size.as_dvec2() / 2.0),
            near_m: [placement.least_near_m(); 2],
        };
        Projection::new(placement, optics, self.size)
    }

    /// The same view as a matrix, to draw other things with. It shows depths from `near_m` to
    /// `far_m`, which may be infinite under a perspective lens.
    ///
    /// # Errors
    /// As [`Self::projection`], or if the depths are not in that order or `near_m` is not above zero.
    pub fn to_matrix(
        &self,
        placement: &Placement,
        [near_m, far_m]: [f64; 2],
        depth: Depth,
    ) -> Result<MatrixCamera> {
        let projection = self.projection(placement)?;
        if !(0.0 < near_m && near_m < far_m && (far_m.is_finite() || !projection.is_parallel)) {
            let message = format!("this camera cannot show depths from {near_m} to {far_m} m");
            return Err(Error::Setting(message));
        }
        let clip_from_world =
            projection.with_depths([near_m, far_m], depth).clip_from_world(DVec3::ZERO);
        Ok(MatrixCamera { clip_from_world, size: self.size, depth })
    }
}

impl Viewpoint for Camera {
    fn projection(&self, placement: &Placement) -> Result<Projection> {
        self.projection(placement)
    }
}
