//! Cuts triangles along the sides of a rectangle, each in its own plane, so that the surface does
//! not move and a straight border costs few triangles.

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::{Region, Surface};

/// What is left of a convex polygon on the side of a line where `sign * (at[axis] - line) >= 0`.
fn cut(polygon: &[DVec3], axis: usize, line: f64, sign: f64) -> Vec<DVec3> {
    let mut kept = Vec::new();
    for (&a, &b) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        if sign * (a[axis] - line) >= 0.0 {
            kept.push(a);
        }
        if (a[axis] - line) * (b[axis] - line) < 0.0 {
            // Both triangles of an edge measure from the same end, and so get the same bits.
            let (a, b) = if a[axis] < line { (a, b) } else { (b, a) };
            let mut crossing = a + (b - a) * (line - a[axis]) / (b[axis] - a[axis]);
            crossing[axis] = line;
            kept.push(crossing);
        }
    }
    kept
}

/// What tells the vertices of a terrain apart.
pub fn place_of(at: DVec3) -> [u64; 2] {
    [at.x, at.y].map(|n| (n + 0.0).to_bits().rotate_left(32))
}

impl Surface {
    /// Keeps the part of a surface in grid space that is over a region, and the vertices of that.
    pub(super) fn crop(&mut self, region: Region) {
        let [low, high] = region.samples().map(|at| at.as_dvec2());
        let is_inside = |at: &DVec3| at.truncate().clamp(low, high) == at.truncate();
        if self.positions.iter().all(is_inside) {
            return;
        }
        let whole = std::mem::take(self);
        let mut renamed = vec![None; whole.positions.len()];
        let mut on_sides = FxHashMap::default();
        let mut add = |at: DVec3| {
            self.positions.push(at);
            self.positions.len() as u32 - 1
        };
        for &triangle in &whole.triangles {
            let corners = whole.corners(triangle);
            let mut own = |i: usize, add: &mut dyn FnMut(DVec3) -> u32| {
                *renamed[triangle[i] as usize].get_or_insert_with(|| add(corners[i]))
            };
            if corners.iter().all(is_inside) {
                self.triangles.push([0, 1, 2].map(|i| own(i, &mut add)));
                continue;
            }
            let polygon = (0..2).fold(corners.to_vec(), |polygon, axis| {
                cut(&cut(&polygon, axis, low[axis], 1.0), axis, high[axis], -1.0)
            });
            if polygon.len() < 3 {
                continue;
            }
            let index = |&at: &DVec3| match corners.iter().position(|&corner| corner == at) {
                Some(i) => own(i, &mut add),
                None => *on_sides.entry(place_of(at)).or_insert_with(|| add(at)),
            };
            let ring = Vec::from_iter(polygon.iter().map(index));
            self.triangles.extend(ring[1..].windows(2).map(|pair| [ring[0], pair[0], pair[1]]));
        }
    }
}
