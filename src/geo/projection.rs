//! A camera placed in the world.
//!
//! A point's *offset* is its distance from the camera's axis, times the focal length, over its
//! *divisor*: its depth under perspective, and 1 where rays are parallel. Offsets are in square
//! pixels, to the right and up, and the level of detail knows no others. The picture's own pixels are
//! never smaller.

use glam::{DAffine2, DMat3, DMat4, DVec2, DVec3, DVec4, UVec2, dvec2};

use super::{Depth, Placement};
use crate::{Error, Result};

/// A picture is cut into at most this many parts along a side.
const MOST_PARTS: u32 = 16;

/// A [`Camera`](super::Camera) or a [`MatrixCamera`](super::MatrixCamera).
pub trait Viewpoint: std::fmt::Debug {
    /// Places it in a terrain's world.
    ///
    /// # Errors
    /// If it has no direction, or a number is out of range.
    fn projection(&self, placement: &Placement) -> Result<Projection>;
}

/// What a [`Projection`] is made from. That explains the fields.
#[derive(Debug, Clone, Copy)]
pub(super) struct Optics {
    pub eye: DVec3,
    pub world_from_local: DMat3,
    pub view_from_world: DMat3,
    pub is_parallel: bool,
    pub focal_px: f64,
    pub pixel_from_offset: DAffine2,
    /// The least and the most depth of the near plane.
    pub near_m: [f64; 2],
}

/// A camera placed in the world. View space is metres right, up and forward from the eye.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Projection {
    /// The eye, in world metres. If rays are parallel, that of the picture's centre starts here.
    pub eye: DVec3,
    /// The world directions of east, north and up at the eye.
    pub world_from_local: DMat3,
    /// Turns world directions into view directions.
    pub view_from_world: DMat3,
    /// Whether the camera is orthographic.
    pub is_parallel: bool,
    /// The focal length in pixels, or if rays are parallel the pixels in a metre.
    pub focal_px: f64,
    /// The picture's width and height in pixels.
    pub size: UVec2,
    /// Nothing nearer than this is drawn.
    pub near_m: f64,
    /// Nothing further than this is cut by the near plane.
    pub(crate) cut_m: f64,
    /// If rays are parallel, the depths between which they can meet land. Otherwise both are zero.
    pub(crate) land_m: [f64; 2],
    /// What gives clip space's z from view space, and which end of that is near.
    pub(crate) depth_row: DVec4,
    pub(crate) depth: Depth,
    /// The first pixel of the part of the picture that is being drawn, and the one past its last.
    pub(crate) part: [UVec2; 2],
    pub(super) pixel_from_offset: DAffine2,
    pub(super) offset_from_pixel: DAffine2,
    /// The largest offsets in the picture, before any cropping.
    pub(super) half_size: DVec2,
}

impl Viewpoint for Projection {
    fn projection(&self, _: &Placement) -> Result<Projection> {
        Ok(*self)
    }
}

impl Projection {
    pub(super) fn new(placement: &Placement, optics: Optics, size: UVec2) -> Result<Self> {
        if size.min_element() == 0 {
            return Err(Error::Setting("the picture must be at least 1x1 pixels".into()));
        }
        let mut seen = Self {
            eye: optics.eye,
            world_from_local: optics.world_from_local,
            view_from_world: optics.view_from_world,
            is_parallel: optics.is_parallel,
            focal_px: optics.focal_px,
            size,
            near_m: optics.near_m[0],
            cut_m: optics.near_m[1],
            land_m: [0.0; 2],
            depth_row: DVec4::ZERO,
            depth: Depth::Reversed,
            part: [UVec2::ZERO, size],
            pixel_from_offset: optics.pixel_from_offset,
            offset_from_pixel: optics.pixel_from_offset.inverse(),
            half_size: DVec2::ZERO,
        };
        let [low, high] = seen.part_offsets();
        seen.half_size = high.max(-low);
        if seen.is_parallel {
            seen.land_m = placement.depths_of_land(&seen);
        }
        Ok(seen.with_own_depths())
    }

    /// Where a world point falls: pixels from the top left corner, and depth in metres. The pixels
    /// mean nothing unless the depth is positive.
    pub fn project(&self, world: DVec3) -> DVec3 {
        self.project_from_view(self.in_view(world))
    }

    /// The inverse of [`Self::project`].
    pub fn unproject(&self, projected: DVec3) -> DVec3 {
        self.origin(projected.truncate()) + self.ray(projected.truncate()) * projected.z
    }

    /// Whether a result of [`Self::project`] is in the picture.
    pub fn shows(&self, projected: DVec3) -> bool {
        let half = self.size.as_dvec2() / 2.0;
        projected.z >= self.near_m && (projected.truncate() - half).abs().cmple(half).all()
    }

    /// Where in the world the ray through a position in the picture starts: the eye, unless rays
    /// are parallel. The position is in pixels from the top left corner.
    pub fn origin(&self, pixel: DVec2) -> DVec3 {
        self.eye + self.start(pixel)
    }

    /// The world direction of that ray, scaled to one metre of depth.
    pub fn ray(&self, pixel: DVec2) -> DVec3 {
        let spread = if self.is_parallel { DVec2::ZERO } else { self.tangents(pixel) };
        self.view_from_world.transpose() * spread.extend(1.0)
    }

    /// The ray's origin, from the eye.
    pub(crate) fn start(&self, pixel: DVec2) -> DVec3 {
        let aside = if self.is_parallel { self.tangents(pixel) } else { DVec2::ZERO };
        self.view_from_world.transpose() * aside.extend(0.0)
    }

    /// What view space's x and y are at a position in the picture, where the divisor is 1.
    pub(crate) fn tangents(&self, pixel: DVec2) -> DVec2 {
        self.offset_from_pixel.transform_point2(pixel) / self.focal_px
    }

    pub(crate) fn forward(&self) -> DVec3 {
        self.view_from_world.row(2)
    }

    /// The world vector to a point from the origin of the ray through it.
    pub(crate) fn line_to(&self, world: DVec3) -> DVec3 {
        let from_eye = world - self.eye;
        if self.is_parallel { from_eye.project_onto_normalized(self.forward()) } else { from_eye }
    }

    pub(crate) fn in_view(&self, world: DVec3) -> DVec3 {
        self.view_from_world * (world - self.eye)
    }

    pub(crate) fn divisor(&self, depth_m: f64) -> f64 {
        if self.is_parallel { 1.0 } else { depth_m }
    }

    /// The width of a pixel at a depth.
    pub(crate) fn pixel_m(&self, depth_m: f64) -> f64 {
        self.divisor(depth_m) / self.focal_px
    }

    pub(crate) fn project_from_view(&self, view: DVec3) -> DVec3 {
        let offset = view.truncate() * (self.focal_px / self.divisor(view.z));
        self.pixel_from_offset.transform_point2(offset).extend(view.z)
    }

    /// What shaders measure from. Parallel rays look the same from anywhere along them, and floats are
    /// most precise close by.
    pub(crate) fn anchor(&self) -> DVec3 {
        self.eye + self.forward() * self.land_m[0]
    }

    /// How many pixels a float's error moves a point, for each share of its distance from the anchor.
    pub(crate) fn leverage_px(&self) -> f64 {
        let along_px = (self.land_m[1] - self.land_m[0]) * self.focal_px;
        if self.is_parallel { along_px + self.radius_px() } else { self.focal_px }
    }

    /// Half the picture's diagonal, or more if it is off its axis.
    pub(crate) fn radius_px(&self) -> f64 {
        self.half_size.length()
    }

    pub(crate) fn half_size(&self) -> DVec2 {
        self.half_size
    }

    fn part_offsets(&self) -> [DVec2; 2] {
        let [first, end] = self.part.map(|pixel| pixel.as_dvec2());
        let corners = [first, end, dvec2(first.x, end.y), dvec2(end.x, first.y)]
            .map(|corner| self.offset_from_pixel.transform_point2(corner));
        [DVec2::min, DVec2::max].map(|pick| corners.into_iter().fold(corners[0], pick))
    }

    /// The four planes round the part that is being drawn, with a margin. Each takes a world vector
    /// from the eye or the anchor, and a 1, to metres outside.
    pub(crate) fn planes(&self, margin_px: f64) -> [DVec4; 4] {
        let [right, up, forward] = [0, 1, 2].map(|i| self.view_from_world.row(i));
        let [low, high] = self.part_offsets();
        [(right, high.x), (-right, -low.x), (up, high.y), (-up, -low.y)].map(|(side, px)| match (px
            + margin_px)
            / self.focal_px
        {
            aside_m if self.is_parallel => side.extend(-aside_m),
            tangent => (side - forward * tangent).normalize().extend(0.0),
        })
    }

    /// The two halves of the part that is being drawn, unless it is as small as parts get.
    pub(crate) fn halves(&self) -> Option<[Self; 2]> {
        let ([first, end], size) = (self.part, self.part[1] - self.part[0]);
        let half = size / 2 * if size.x >= size.y { UVec2::X } else { UVec2::Y };
        let parts = [[first, end - half], [first + (size * half.min(UVec2::ONE) - half), end]];
        (size.max_element() > self.size.max_element().div_ceil(MOST_PARTS))
            .then(|| parts.map(|part| Self { part, ..*self }))
    }

    /// A rectangle of the picture as a picture of its own, with the same level of detail.
    pub(crate) fn cropped(&self, first: UVec2, size: UVec2) -> Self {
        self.repainted(DAffine2::from_translation(-first.as_dvec2()), size)
    }

    /// The same view with some times as many pixels along each side.
    pub(crate) fn magnified(&self, times: u32) -> Self {
        let (mut pixel_from_offset, scale) = (self.pixel_from_offset, f64::from(times));
        pixel_from_offset.translation *= scale;
        let (focal_px, half_size) = (self.focal_px * scale, self.half_size * scale);
        Self { focal_px, half_size, pixel_from_offset, ..*self }
            .repainted(DAffine2::IDENTITY, self.size * times)
    }

    fn repainted(&self, new_from_old: DAffine2, size: UVec2) -> Self {
        let pixel_from_offset = new_from_old * self.pixel_from_offset;
        let (offset_from_pixel, part) = (pixel_from_offset.inverse(), [UVec2::ZERO, size]);
        Self { pixel_from_offset, offset_from_pixel, size, part, ..*self }
    }

    /// The same view, with its depth buffer spread over these depths.
    pub(super) fn with_depths(&self, [near_m, far_m]: [f64; 2], depth: Depth) -> Self {
        let reversed = match self.is_parallel {
            true => dvec2(-1.0, far_m) / (far_m - near_m),
            false => dvec2(-1.0 / far_m, 1.0) * near_m / (1.0 - near_m / far_m),
        };
        let reversed = DVec4::from((DVec2::ZERO, reversed));
        let depth_row =
            if depth == Depth::Reversed { reversed } else { self.divisor_row() - reversed };
        Self { depth_row, depth, ..*self }
    }

    /// The same view with reversed depth, over all that it can show.
    pub(crate) fn with_own_depths(&self) -> Self {
        let depths_m = if self.is_parallel { self.land_m } else { [self.near_m, f64::INFINITY] };
        self.with_depths(depths_m, Depth::Reversed)
    }

    /// The depth in metres at which a depth buffer has this value, if its planes face the camera.
    pub(crate) fn depth_m(&self, stored: f64) -> f64 {
        let zero = self.depth_row - stored * self.divisor_row();
        -zero.w / zero.z
    }

    fn divisor_row(&self) -> DVec4 {
        if self.is_parallel { DVec4::W } else { DVec4::Z }
    }

    /// The matrix to clip space, from world vectors that start at `origin`.
    pub(crate) fn clip_from_world(&self, origin: DVec3) -> DMat4 {
        let DAffine2 { matrix2, translation } = self.pixel_from_offset;
        let (w, per_px) = (self.divisor_row(), 2.0 / self.size.as_dvec2());
        let [x, y] = [0, 1].map(|i| {
            let aside = DVec4::from((matrix2.row(i) * self.focal_px, DVec2::ZERO));
            aside * per_px[i] + w * (translation[i] * 2.0 / f64::from(self.size[i]) - 1.0)
        });
        DMat4::from_cols(x, -y, self.depth_row, w).transpose()
            * DMat4::from_mat3_translation(self.view_from_world, self.in_view(origin))
    }
}
