//! A box round a node, as the camera sees it. Twin of `shaders/bounds.wgsl`.

use glam::{IVec2, Mat4, Vec2, Vec4, Vec4Swizzles, ivec4, vec4};

use crate::NodeRecord;
use crate::geo::exact::{reciprocal, transform};
use crate::geo::globe::Spot;
use crate::geo::quadtree::level_of;
use crate::lod::FULL;
use crate::lod::settings::PipelineKey;
use crate::lod::view::View;

/// It is along the grid's axes on a plane, and along east, north and up on an ellipsoid.
pub struct Bounds {
    /// From the eye.
    pub centre: Vec4,
    pub extent: Vec4,
    /// The line of sight to the centre.
    pub line: Vec4,
    parallel: bool,
    /// As in [`View`], for these axes.
    pub metres: Vec4,
    planes: Mat4,
    pub axes: Mat4,
    /// The radians by which up differs within the node.
    pub lean: f32,
    /// How far the centre's triangles and the edges' stray for lying flat, in any direction.
    pub sag_m: Vec2,
    /// As in [`Sun`](crate::lod::light::Sun), at the centre, which is this far from an ellipsoid's axis.
    pub slopes: Vec4,
    pub axis_m: f32,
    /// Whether the node overlaps a pole cap, whose rows are not evenly spaced.
    pub is_on_cap: bool,
}

impl Bounds {
    pub fn new(view: &View, key: PipelineKey, centre: IVec2, record: &NodeRecord) -> Self {
        let (half, half_range) = (1 << level_of(centre), (record.high + 1 - record.low) / 2);
        let middle = centre.extend(record.low + half_range);
        let extent = ivec4(half, half, half_range, 0).as_vec4();
        if key.curved {
            let (globe, apart) = (&view.eye.globe, middle - view.eye.whole);
            let is_on_cap = apart.y - half < globe.cap_rows.x || apart.y + half > globe.cap_rows.y;
            return Self::curved(view, key, &globe.spot_at(apart), extent, is_on_cap);
        }
        let centre = (middle - view.eye.whole).extend(0).as_vec4() - view.eye.rest;
        let View { metres, planes, axes, .. } = *view;
        let (sag_m, slopes) = (Vec2::ZERO, view.sun.slopes);
        let (parallel, line) = (key.parallel, if key.parallel { view.eye.ahead } else { centre });
        Self {
            centre,
            extent,
            line,
            parallel,
            metres,
            planes,
            axes,
            lean: 0.0,
            sag_m,
            slopes,
            axis_m: 0.0,
            is_on_cap: false,
        }
    }

    fn curved(view: &View, key: PipelineKey, spot: &Spot, in_grid: Vec4, is_on_cap: bool) -> Self {
        let world_from_local = spot.east_north_up();
        let ([east, north, up], local_from_world) =
            ([0, 1, 2].map(|i| world_from_local.col(i)), world_from_local.transpose());

        let (half, lean) = (in_grid * view.metres, in_grid.x * view.bow.z);
        let bow_m = in_grid.x * in_grid.x * view.bow.xy() + half.z * lean;
        let sag_m = bow_m + if is_on_cap { view.cap_shift_m } else { 0.0 };
        let [a, b, c] = [east, north, up].map(|axis| transform(&view.planes, axis));
        // The lever's parts are along the camera's right and up, each crossed with the node's up.
        let [of_east, of_north, of_up] = [east, north, up].map(|axis| transform(&view.axes, axis));
        let axes = Mat4::from_cols(
            vec4(of_east.x, of_north.y, of_north.z, 0.0),
            vec4(of_north.x, -of_east.y, -of_east.z, 0.0),
            vec4(of_up.x, 0.0, 0.0, 0.0),
            Vec4::ZERO,
        );
        let centre = transform(&local_from_world, spot.reach - view.eye.rest);
        Self {
            centre,
            line: if key.parallel { transform(&local_from_world, view.eye.ahead) } else { centre },
            parallel: key.parallel,
            extent: half.with_x(half.x * spot.axis_m.abs()) + Vec4::splat(sag_m.x).with_w(0.0),
            metres: Vec4::ONE.with_w(0.0),
            planes: Mat4::from_cols(a, b, c, Vec4::ZERO),
            axes,
            lean,
            sag_m,
            slopes: view.sun.slopes_at(spot.axis_m),
            axis_m: spot.axis_m,
            is_on_cap,
        }
    }

    /// The middle of the box's image under a matrix, and its reach from there.
    pub fn through(&self, matrix: &Mat4) -> (Vec4, Vec4) {
        (transform(matrix, self.centre), transform(&matrix.abs(), self.extent))
    }

    /// Metres to the box's near side along each axis.
    pub fn near_gaps(&self) -> Vec4 {
        (self.centre.abs() - self.extent).max(Vec4::ZERO) * self.metres
    }

    pub fn far_gaps(&self) -> Vec4 {
        (self.centre.abs() + self.extent) * self.metres
    }

    /// `FULL` where the box touches the frustum, falling to zero over a small angle beyond it.
    pub fn frustum_weight(&self, view: &View) -> u32 {
        let (centre, extent) = self.through(&self.planes);
        let angle = if self.parallel {
            (centre - extent + view.planes.w_axis).max_element().max(0.0)
        } else {
            (centre - extent).max_element().max(0.0) * reciprocal(self.far_gaps().max_element())
        };
        FULL - (angle * view.fade_rate).min(FULL as f32) as u32
    }
}
