//! Depths that a rasteriser gets wrong on thin triangles.
//!
//! It interpolates depth from a triangle's plane. For a long, thin triangle that plane is tilted by
//! `f32` rounding. And some rasterisers, lavapipe among them, decide coverage with snapped vertices
//! but interpolate with exact ones, so a pixel just outside a triangle that is seen edge-on gets a
//! depth far along the plane. Such pixels show the right triangle, at the wrong depth.

use glam::{DVec2, DVec3, UVec2};
use rayon::prelude::*;

use super::Truth;
use super::depth::SNAP_PX;
use crate::{Mesh, Projection};

/// How far off a thin triangle's plane a pixel may be: twice the least precision that Vulkan allows.
const TILT_PX: f64 = 1.0 / 8.0;

/// How far `f32` may misplace a vertex on an ellipsoid, as a share of its distance.
const GLOBE_ROUNDING: f64 = 1e-6;

/// A triangle of the mesh, as the camera sees it.
pub(super) struct Facet {
    /// From the eye.
    corners: [DVec3; 3],
    depths_m: DVec3,
    in_grid: [DVec2; 3],
    pub normal: DVec3,
    /// Each takes a ray's tangents and a 1 to something in proportion to a corner's share.
    sides: [DVec3; 3],
    /// The first pixel that it may touch, and the one past the last.
    pub pixels: [UVec2; 2],
    /// How far rounding may have moved it, besides the snap.
    pub slack_px: f64,
}

impl Facet {
    pub fn new(truth: &Truth, projection: &Projection, mesh: &Mesh, triangle: [u32; 3]) -> Self {
        let vertices = triangle.map(|index| mesh.vertices[index as usize]);
        let in_world = vertices.map(|vertex| vertex.position(&truth.terrain));
        Self::of(truth, projection, in_world, vertices.map(|vertex| vertex.at.as_dvec2()))
    }

    pub fn of(
        truth: &Truth,
        projection: &Projection,
        in_world: [DVec3; 3],
        in_grid: [DVec2; 3],
    ) -> Self {
        let corners @ [a, b, c] = in_world.map(|corner| corner - projection.eye);
        let normal = (b - a).cross(c - a).normalize();
        let is_curved = truth.terrain.placement().ellipsoid().is_some();
        let slack_px = if is_curved { GLOBE_ROUNDING * projection.leverage_px() } else { 0.0 };
        let in_view = in_world.map(|corner| projection.in_view(corner));
        let [a, b, c] = in_view.map(|corner| corner.with_z(projection.divisor(corner.z)));
        let turn = (b - a).cross(c - a).dot(a).signum();
        Self {
            slack_px,
            corners,
            depths_m: DVec3::from_array(in_view.map(|corner| corner.z)),
            in_grid,
            normal,
            sides: [b.cross(c), c.cross(a), a.cross(b)].map(|side| side * turn),
            pixels: picture_box(projection, in_world, slack_px),
        }
    }

    /// Whether the ray with these tangents misses by so much that no snap can matter.
    pub fn is_far_from(&self, projection: &Projection, tangents: DVec2) -> bool {
        let reach = (0.1 + 2.0 * self.slack_px) / projection.focal_px;
        let size =
            |side: &DVec3| if projection.is_parallel { side.with_z(0.0) } else { *side }.length();
        self.sides.iter().any(|side| side.dot(tangents.extend(1.0)) < -reach * size(side))
    }

    /// The depth and the grid position at which that ray meets it.
    pub fn hit(&self, tangents: DVec2) -> Option<(f64, DVec2)> {
        let shares = DVec3::from_array(self.sides.map(|side| side.dot(tangents.extend(1.0))));
        shares.cmpge(DVec3::ZERO).all().then(|| {
            let shares = shares / shares.element_sum();
            (self.depths_m.dot(shares), (0..3).map(|i| self.in_grid[i] * shares[i]).sum())
        })
    }

    /// The exact depths and grid positions that a pixel may stand for. Its centre must be on the
    /// triangle, give or take the snap, and its depth on the plane, unless the triangle is thinner
    /// there than the snap.
    pub fn explanations(
        &self,
        projection: &Projection,
        (at, depth_m): (UVec2, f64),
    ) -> impl Iterator<Item = (f64, DVec2)> + use<> {
        let pixel = at.as_dvec2() + 0.5;
        let (ray, corners) =
            (projection.ray(pixel), self.corners.map(|at| at - projection.start(pixel)));
        let off_plane_m = self.normal.dot(ray * depth_m - corners[0]).abs();
        let on_edges = [(0, 1), (1, 2), (2, 0)].map(|(i, j)| {
            let (start, end) = (corners[i], corners[j]);
            let (off, along) = (start.reject_from(ray), (end - start).reject_from(ray));
            let share = (-off.dot(along) / along.length_squared()).clamp(0.0, 1.0);
            let edge_m = start.lerp(end, share).dot(projection.forward());
            ((off + along * share).length()
                <= (SNAP_PX + self.slack_px) * projection.pixel_m(edge_m))
            .then(|| (edge_m, self.in_grid[i].lerp(self.in_grid[j], share)))
        });
        let explained = off_plane_m <= (TILT_PX + self.slack_px) * projection.pixel_m(depth_m)
            || (on_edges.iter().flatten().count() > 1 && !depth_m.is_nan());
        let within = self.hit(projection.tangents(pixel));
        on_edges.into_iter().chain([within]).flatten().filter(move |_| explained)
    }
}

/// Finds the triangles that pixels stand for. Returns indices into `pixels`, which must be in row
/// order, each with the exact depth of its triangle.
pub(super) fn exact_depths(
    truth: &Truth,
    projection: &Projection,
    mesh: &Mesh,
    pixels: &[(UVec2, f64)],
) -> Vec<(usize, f64)> {
    if pixels.is_empty() {
        return Vec::new();
    }
    let of_triangle = |&triangle: &[u32; 3]| {
        let facet = Facet::new(truth, projection, mesh, triangle);
        let [first, last] = facet.pixels;
        let index_of = |x: u32, y: u32| pixels.partition_point(|(at, _)| (at.y, at.x) < (y, x));
        let in_box = (first.y..last.y).flat_map(move |y| index_of(first.x, y)..index_of(last.x, y));
        in_box.flat_map(move |index| {
            facet.explanations(projection, pixels[index]).map(move |(exact_m, _)| (index, exact_m))
        })
    };
    mesh.solid.par_iter().chain(&mesh.holed).flat_map_iter(of_triangle).collect()
}

fn picture_box(projection: &Projection, corners: [DVec3; 3], slack_px: f64) -> [UVec2; 2] {
    let projected = corners.map(|corner| projection.project(corner));
    if projected.iter().any(|point| projection.divisor(point.z) <= 0.0) {
        let is_ahead = projected.iter().any(|point| point.z > 0.0);
        return [UVec2::ZERO, projection.size * u32::from(is_ahead)];
    }
    let [a, b, c] = projected.map(DVec3::truncate);
    [(a.min(b).min(c) - slack_px).floor(), (a.max(b).max(c) + slack_px).ceil()]
        .map(|corner: DVec2| corner.as_uvec2().min(projection.size))
}
