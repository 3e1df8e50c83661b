//! A block's triangles, and Delaunay insertion into them (Bowyer and Watson).
//!
//! Ties between cocircular samples go to the true surface's diagonal. So two vertices that share an
//! edge of the true surface share one here, and the mesh of all samples is the true surface.

use glam::{I64Vec2, I64Vec3, IVec2, ivec2};

use super::raster::{Point, Raster, get_area, get_parity};
use crate::tin::links::{Hole, Links, NONE, next, previous};

#[derive(Debug, Default)]
pub struct BlockMesh {
    pub points: Vec<Point>,
    pub links: Links,
    /// The polygon that the last operation changed.
    pub cavity: Hole,
    pending_edges: Vec<u32>,
}

/// Whether a sample is inside a triangle's circumcircle. A tie is decided as if samples of odd
/// parity were lifted infinitesimally above the paraboloid.
#[inline(always)]
pub fn is_in_circumcircle(corners: [Point; 3], at: IVec2) -> bool {
    let [a, b, c] = corners.map(|corner| (corner.at - at).as_i64vec2());
    let weights = I64Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
    match weights.dot([a, b, c].map(I64Vec2::length_squared).into()) {
        0 => weights.dot(corners.map(|p| i64::from(get_parity(p.at) - get_parity(at))).into()) > 0,
        determinant => determinant > 0,
    }
}

impl BlockMesh {
    /// Two Delaunay triangles over the whole block.
    pub fn new(raster: &Raster) -> Self {
        let [first, last] = raster.bounds;
        let mut points = [first, ivec2(last.x, first.y), last, ivec2(first.x, last.y)]
            .map(|at| raster.get_point(at));
        if is_in_circumcircle([points[0], points[1], points[2]], points[3].at) {
            points.rotate_left(1);
        }
        let links = Links {
            starts: vec![0, 1, 2, 0, 2, 3],
            twins: vec![NONE, NONE, 3, 2, NONE, NONE],
            leaving: vec![0, 1, 4, 5],
        };
        Self { points: points.into(), links, ..Self::default() }
    }

    #[inline(always)]
    pub fn get_point(&self, vertex: u32) -> Point {
        self.points[vertex as usize]
    }

    #[inline(always)]
    pub fn get_corners(&self, triangle: u32) -> [Point; 3] {
        self.links.corners(triangle).map(|vertex| self.get_point(vertex))
    }

    #[inline(always)]
    pub fn get_ends(&self, edge: u32) -> [Point; 2] {
        [edge, next(edge)].map(|edge| self.get_point(self.links.start(edge)))
    }

    /// Positive if `point` is on the side of `edge` that its triangle is on.
    #[inline(always)]
    fn get_side(&self, edge: u32, point: Point) -> i32 {
        let [a, b] = self.get_ends(edge);
        get_area([a, b, point])
    }

    /// Adds a point, unless it is a vertex. The search starts from the last one added.
    pub fn add_point(&mut self, point: Point) {
        let mut triangle = self.links.leaving[self.points.len() - 1] / 3;
        while let Some(edge) =
            (3 * triangle..3 * triangle + 3).find(|&edge| self.get_side(edge, point) < 0)
        {
            triangle = self.links.twin(edge) / 3;
        }
        if !self.get_corners(triangle).contains(&point) {
            self.insert_point(triangle, point);
        }
    }

    /// Removes the triangles whose centroid is in a cell that fails `is_valid`.
    pub fn retain_triangles(&mut self, is_valid: impl Fn(IVec2) -> bool) {
        for triangle in 0..self.links.starts.len() as u32 / 3 {
            let [a, b, c] = self.get_corners(triangle);
            if !is_valid((a.at + b.at + c.at) / 3) {
                self.links.starts.as_chunks_mut().0[triangle as usize] = [NONE; 3];
            }
        }
        self.links.mend();
    }

    /// Replaces the triangles whose circumcircles contain `point` by a fan round it, which is left
    /// in `cavity`. `triangle` must be one of them.
    pub fn insert_point(&mut self, triangle: u32, point: Point) {
        self.cavity.clear();
        self.cavity.triangles.push(triangle);
        self.pending_edges.extend([2, 1, 0].map(|i| 3 * triangle + i));
        let mut split_side = None;
        while let Some(edge) = self.pending_edges.pop() {
            let twin = self.links.twin(edge);
            if twin != NONE && is_in_circumcircle(self.get_corners(twin / 3), point.at) {
                self.cavity.triangles.push(twin / 3);
                self.pending_edges.extend([previous(twin), next(twin)]);
                continue;
            }
            if twin == NONE && self.get_side(edge, point) == 0 {
                split_side = Some(self.cavity.ring.len());
            }
            self.cavity.ring.push((self.links.start(edge), twin));
        }
        self.points.push(point);
        self.links.leaving.push(NONE);
        self.links.fan(&mut self.cavity, self.points.len() as u32 - 1, split_side);
    }
}
