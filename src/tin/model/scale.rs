//! The lengths that a model's heuristics are relative to. Far vertices do not change them.

use glam::DVec3;

use crate::export::Surface;

/// About how many triangles are sampled.
const SAMPLE_COUNT: usize = 4096;
/// A vertex is an outlier beyond this many times the median distance from the median position.
const OUTLIER_RATIO: f64 = 100.0;

#[derive(Debug, Clone, Copy)]
pub struct Scale {
    /// The AABB of the vertices that triangles use.
    pub bounds: [DVec3; 2],
    /// The same without outliers.
    pub inlier_bounds: [DVec3; 2],
    /// The median length of a triangle's shortest edge.
    pub edge_length: f64,
}

fn get_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    let index = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}

fn get_bounds(positions: impl Iterator<Item = DVec3>) -> [DVec3; 2] {
    positions.fold([DVec3::MAX, DVec3::MIN], |[min, max], at| [min.min(at), max.max(at)])
}

impl Scale {
    pub fn new(surface: &Surface) -> Self {
        let stride = surface.triangles.len() / SAMPLE_COUNT + 1;
        let sample = || surface.triangles.iter().step_by(stride).map(|&ids| surface.corners(ids));
        let used = || surface.triangles.iter().flat_map(|&ids| surface.corners(ids));
        let center = DVec3::from(
            [0, 1, 2].map(|axis| get_median(sample().flatten().map(|at| at[axis])).unwrap_or(0.0)),
        );
        let radii = sample().flatten().map(|at| at.distance(center)).filter(|&radius| radius > 0.0);
        let max_radius = OUTLIER_RATIO * get_median(radii).unwrap_or(f64::INFINITY);
        let lengths = sample().map(|[a, b, c]| a.distance(b).min(b.distance(c)).min(c.distance(a)));
        Self {
            bounds: get_bounds(used()),
            inlier_bounds: get_bounds(
                used().filter(|at| at.distance_squared(center) <= max_radius * max_radius),
            ),
            edge_length: get_median(lengths.filter(|&length| length > 0.0)).unwrap_or(0.0),
        }
    }

    /// The diagonal of `bounds`.
    pub fn get_diagonal(&self) -> f64 {
        self.bounds[0].distance(self.bounds[1])
    }

    /// The diagonal of `inlier_bounds`, unless they are one point.
    pub fn get_inlier_diagonal(&self) -> f64 {
        let diagonal = self.inlier_bounds[0].distance(self.inlier_bounds[1]);
        if diagonal > 0.0 { diagonal } else { self.get_diagonal() }
    }
}
