//! How far a point of the original is from a triangle or an edge that stands for it.

use glam::DVec3;

use super::Distance;

/// A point is over a triangle, but for rounding, if no barycentric coordinate is less than this.
const MIN_SHARE: f64 = -1e-7;

/// A triangle, ready to measure from.
#[derive(Debug, Clone, Copy)]
pub struct Gauge {
    pub corners: [DVec3; 3],
    /// Their products with a step from the first corner are the shares of the second and third.
    duals: [DVec3; 2],
    distance: Distance,
}

impl Gauge {
    #[inline(always)]
    pub fn new(corners @ [a, b, c]: [DVec3; 3], distance: Distance) -> Self {
        let (u, v) = (b - a, c - a);
        let normal = u.cross(v);
        let way = if distance == Distance::Vertical { DVec3::Z } else { normal };
        let scale = normal.dot(way).recip();
        let duals = [v.cross(way) * scale, way.cross(u) * scale];
        Self { corners, duals, distance }
    }

    /// Each corner's share in the point of the plane that is under or over a point.
    #[inline(always)]
    pub fn shares(&self, at: DVec3) -> DVec3 {
        let [u, v] = [0, 1].map(|i| self.duals[i].dot(at - self.corners[0]));
        DVec3::new(1.0 - u - v, u, v)
    }

    /// The distance is measured to a point of the triangle, so rounding in a sliver can only
    /// overestimate it. A vertical distance is infinite from a point that is beside the triangle.
    #[inline(always)]
    pub fn distance(&self, at: DVec3) -> f64 {
        let ([a, b, c], shares) = (self.corners, self.shares(at));
        let is_vertical = self.distance == Distance::Vertical;
        if shares.min_element() >= if is_vertical { MIN_SHARE } else { 0.0 } {
            return at.distance(a * shares.x + b * shares.y + c * shares.z);
        } else if is_vertical {
            return f64::INFINITY;
        }
        let to_side = |i: usize| {
            self.distance.to_edge([(i + 1) % 3, (i + 2) % 3].map(|i| self.corners[i]), at)
        };
        (0..3).filter(|&i| shares[i] < 0.0).map(to_side).fold(f64::INFINITY, f64::min)
    }
}

impl Distance {
    /// A vertical distance is infinite from a point that is beside the edge.
    #[inline(always)]
    pub(super) fn to_edge(self, [a, b]: [DVec3; 2], at: DVec3) -> f64 {
        let (along, step) = (b - a, at - a);
        if self == Self::Nearest {
            let share = (step.dot(along) / along.length_squared()).clamp(0.0, 1.0);
            return (step - along * share).length();
        }
        let (length_squared, step_across) = (along.truncate().length_squared(), step.truncate());
        if along.truncate().perp_dot(step_across).abs() > 1e-7 * length_squared {
            return f64::INFINITY;
        }
        (step.z - along.z * step_across.dot(along.truncate()) / length_squared).abs()
    }
}
