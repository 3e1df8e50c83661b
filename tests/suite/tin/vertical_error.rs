//! The exact vertical distance from a mesh to a DEM's true surface.
//!
//! Both are piecewise linear, so it is largest at a sample or where an edge of one crosses an edge
//! of the other. Every pair whose bounding boxes overlap is tried.

use terrafan::Dem;
use terrafan::glam::{DVec3, IVec2, ivec2};

/// The samples from `min` to `max`, inclusive.
pub fn iter_rectangle(min: IVec2, max: IVec2) -> impl Iterator<Item = IVec2> {
    (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| ivec2(x, y)))
}

/// A sample's column, row and height in metres, which is NaN for nodata and outside the grid.
pub fn get_sample(dem: &Dem, at: IVec2) -> DVec3 {
    let size = dem.meta.size.as_ivec2();
    let is_inside = at == at.clamp(IVec2::ZERO, size - 1);
    let value = if is_inside { dem.values[(at.y * size.x + at.x) as usize] } else { f32::NAN };
    at.as_dvec2().extend(dem.meta.height_m(value.into()))
}

/// The difference in height where two segments cross, seen from above.
fn measure_crossing([a, b]: [DVec3; 2], [c, d]: [DVec3; 2]) -> Option<f64> {
    let [along, other, offset] = [b - a, d - c, c - a].map(DVec3::truncate);
    let [s, t] = [other, along].map(|side| offset.perp_dot(side) / along.perp_dot(other));
    let is_crossing = (0.0..=1.0).contains(&s) && (0.0..=1.0).contains(&t);
    is_crossing.then(|| (a.lerp(b, s).z - c.lerp(d, t).z).abs())
}

/// The largest error over a triangle whose corners are columns, rows and heights in metres.
pub fn measure_triangle(dem: &Dem, [a, b, c]: [DVec3; 3]) -> f64 {
    let [min, max] =
        [a.min(b).min(c).floor(), a.max(b).max(c).ceil()].map(|at| at.truncate().as_ivec2());
    let (sides, mut max_error_m) = ([[b, c], [c, a], [a, b]], 0.0_f64);
    for at in iter_rectangle(min, max) {
        let [sample, right, below, opposite] =
            [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(|step| get_sample(dem, at + step));
        let weights = DVec3::from(sides.map(|[p, q]| (p - sample).cross(q - sample).z));
        let weights = weights / weights.element_sum();
        // The diagonal passes through the cell's corner of odd row and column.
        let diagonal = if at.x % 2 == at.y % 2 { [sample, opposite] } else { [right, below] };
        let grid_edges = [[sample, right], [sample, below], diagonal];
        let at_crossings = grid_edges.into_iter().flat_map(|grid_edge| {
            sides.into_iter().filter_map(move |side| measure_crossing(side, grid_edge))
        });
        let at_sample = (weights.min_element() >= 0.0)
            .then(|| (weights.dot(DVec3::new(a.z, b.z, c.z)) - sample.z).abs());
        // `max` ignores the NaN of nodata.
        max_error_m = at_crossings.chain(at_sample).fold(max_error_m, f64::max);
    }
    max_error_m
}

#[test]
fn the_wrong_diagonal_of_a_cell_is_measured() {
    let dem =
        Dem::from_fn([3, 2].into(), 1.0, |col, row| if (col, row) == (1, 1) { 8.0 } else { 0.0 });
    let measure = |corners: [[i32; 2]; 3]| {
        measure_triangle(&dem, corners.map(|at| get_sample(&dem, at.into())))
    };
    assert_eq!(measure([[0, 0], [1, 0], [1, 1]]), 0.0);
    assert_eq!(measure([[0, 0], [1, 0], [0, 1]]), 4.0);
    assert_eq!(measure([[1, 0], [2, 0], [1, 1]]), 0.0);
    assert_eq!(measure([[1, 0], [2, 0], [2, 1]]), 4.0);
}
