//! One valid cell of the true surface.

use glam::{DVec2, DVec3, DVec4, IVec2};

use super::truth::Tile;
use crate::Placement;
use crate::bake::sample::{VALID_CELL, height};
use crate::store::surface::{QUADRANTS, falls, shares};

pub(super) struct Cell {
    origin: DVec2,
    /// Heights in the order of `QUADRANTS`.
    corners: DVec4,
    /// Whether the diagonal joins the first corner and the last.
    falling: bool,
}

impl Cell {
    pub fn at(tile: &Tile, cell: IVec2) -> Option<Self> {
        (tile.sample(cell) & VALID_CELL != 0).then(|| Self {
            origin: cell.as_dvec2(),
            corners: QUADRANTS.map(|corner| f64::from(height(tile.sample(cell + corner)))).into(),
            falling: falls(cell),
        })
    }

    /// Which side of the diagonal a point is on, in a measure that is linear along a ray.
    pub fn side(&self, point: DVec2) -> f64 {
        let DVec2 { x, y } = point - self.origin;
        if self.falling { x - y } else { x + y - 1.0 }
    }

    /// Each corner's share in the point of the cell that is nearest to `point`.
    fn shares(&self, point: DVec2) -> DVec4 {
        shares(self.falling, (point - self.origin).clamp(DVec2::ZERO, DVec2::ONE))
    }

    /// The world position of that point. The cell's two triangles are flat in the world.
    pub fn position(&self, placement: &Placement, point: DVec2) -> DVec3 {
        let corner = |i: usize| (self.origin + QUADRANTS[i].as_dvec2()).extend(self.corners[i]);
        let shares = self.shares(point).to_array().into_iter().enumerate();
        let used = shares.filter(|(_, share)| *share != 0.0);
        used.map(|(i, share)| placement.world_from_grid(corner(i)) * share).sum()
    }

    /// How far above a point the surface surely is, or below it if negative, when the point is known
    /// only to within `doubt` along each axis.
    pub fn gap(&self, point: DVec3, doubt: DVec3) -> f64 {
        let [a, b, c, d] = self.corners.to_array();
        let steepness =
            DVec3::new((b - a).abs().max((d - c).abs()), (c - a).abs().max((d - b).abs()), 1.0);
        let gap = self.shares(point.truncate()).dot(self.corners) - point.z;
        (gap.abs() - steepness.dot(doubt)).max(0.0).copysign(gap)
    }
}
