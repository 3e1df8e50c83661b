//! Where a line in the world meets a triangle.
//!
//! Corners are first turned so that the line is the Z axis. Neighbours then work out the edge that
//! they share from the same numbers, and no line slips between them (Woop, Benthin and Wald,
//! "Watertight Ray/Triangle Intersection", 2013).

use glam::{DMat3, DVec3, IVec2, dvec3};

use crate::store::surface::halves;

/// The share of a triangle by which a line may miss it, for the sake of those along an outline.
const OVERLAP: f64 = 1e-7;

/// A line, and a right-handed space that starts at its origin and has it for Z.
#[derive(Debug, Clone, Copy)]
pub struct Line {
    pub origin: DVec3,
    pub world_from_line: DMat3,
}

impl Line {
    /// `direction` must have a length of one.
    #[inline(always)]
    pub fn new(origin: DVec3, direction: DVec3) -> Self {
        let (x, y) = direction.any_orthonormal_pair();
        Self { origin, world_from_line: DMat3::from_cols(x, y, direction) }
    }

    /// A world position in its space.
    #[inline(always)]
    pub fn sees(&self, world: DVec3) -> DVec3 {
        self.world_from_line.transpose() * (world - self.origin)
    }

    /// The two triangles of the cell at a column and row in its space, from the cell's corners.
    #[inline(always)]
    pub fn sees_halves(&self, cell: IVec2, [a, b, c, d]: [DVec3; 4]) -> [[DVec3; 3]; 2] {
        let corners = [self.sees(a), self.sees(b), self.sees(c), self.sees(d)];
        let [[a, b, c], [d, e, f]] = halves(cell);
        [[corners[a], corners[b], corners[c]], [corners[d], corners[e], corners[f]]]
    }
}

/// Where the Z axis meets a triangle, from either side.
#[inline(always)]
pub fn meet([a, b, c]: [DVec3; 3]) -> Option<f64> {
    let edge = |from: DVec3, to: DVec3| from.truncate().perp_dot(to.truncate());
    let areas = dvec3(edge(b, c), edge(c, a), edge(a, b));
    let whole = areas.element_sum();
    let is_inside = (areas * whole).min_element() > -OVERLAP * whole * whole;
    is_inside.then(|| areas.dot(dvec3(a.z, b.z, c.z)) / whole)
}

/// The unit normal of a triangle, on the side from which its corners run anticlockwise.
#[inline(always)]
pub fn normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a).normalize_or_zero()
}
