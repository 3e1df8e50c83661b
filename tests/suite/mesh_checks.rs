//! Checks of exported meshes, which use only the source's samples and the geotransform.

use std::collections::HashSet;

use terrafan::Dem;
use terrafan::export::{Region, Surface};
use terrafan::glam::{DAffine2, DVec2, DVec3, IVec2, dvec2, ivec2};

/// The share of a cell by which a vertex may be out of place, as in a file of floats.
const SLACK: f64 = 1e-3;

fn places(low: IVec2, high: IVec2) -> impl Iterator<Item = IVec2> {
    (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| ivec2(x, y)))
}

fn edges(triangles: &[[u32; 3]]) -> impl Iterator<Item = [u32; 2]> {
    triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]])
}

/// The edges with no triangle on their other side. No edge may be used twice in one direction.
fn open_edges(triangles: &[[u32; 3]]) -> Vec<[u32; 2]> {
    let mut all = Vec::from_iter(edges(triangles));
    all.sort_unstable();
    assert!(all.windows(2).all(|pair| pair[0] != pair[1]), "an edge has over two triangles");
    all.iter().copied().filter(|&[a, b]| all.binary_search(&[b, a]).is_err()).collect()
}

/// Rasterises a surface back, and returns its largest distance from a sample. Asserts that it faces
/// up and covers the valid cells of the region once each, with no crack, and nothing else.
pub fn rasterised_error_m(dem: &Dem, surface: &Surface, region: Region) -> f64 {
    let (size, [first, last]) = (dem.meta.size.as_ivec2(), region.samples());
    let [x, a, b, y, c, d] = dem.meta.georeference.geotransform_or_plain(size.y as u32);
    let grid_from_input = DAffine2::from_cols_array(&[a, c, b, d, x, y]).inverse();
    let in_grid = |at: &DVec3| (grid_from_input.transform_point2(at.truncate()) - 0.5).extend(at.z);
    let grid = Vec::from_iter(surface.positions.iter().map(in_grid));
    let period =
        if last.x == size.x || repeats_first_column(dem) { last.x.max(size.x - 1) } else { size.x };
    let height_m =
        |at: IVec2| dem.meta.height_m(dem.values[(at.y * size.x + at.x % period) as usize].into());
    let is_valid = |cell: IVec2| {
        cell == cell.clamp(first, last - 1)
            && places(cell, cell + 1).all(|at| height_m(at).is_finite())
    };

    let (mut worst_m, mut area) = (0.0_f64, 0.0);
    let mut layers = vec![0; (last - first).element_product() as usize];
    let slot = |cell: IVec2| (cell - first).dot(ivec2(1, last.x - first.x)) as usize;
    for triangle in &surface.triangles {
        let [p, q, r] = triangle.map(|i| grid[i as usize]);
        let twice_area = (q - p).truncate().perp_dot((r - p).truncate());
        assert!(twice_area * (a * d - b * c) > 0.0, "{p} {q} {r} does not face up");
        area += twice_area.abs() / 2.0;
        let (low, high) = (p.min(q).min(r).truncate(), p.max(q).max(r).truncate());
        let (low, high) = ((low + SLACK).floor().as_ivec2(), (high - SLACK).ceil().as_ivec2());
        assert!(low.cmpge(first).all() && high.cmple(last).all(), "{p} {q} {r} is outside");
        let sides = [[q, r], [r, p], [p, q]].map(|ends| ends.map(DVec3::truncate));
        let shares =
            |at: DVec2| DVec3::from(sides.map(|[u, v]| (v - u).perp_dot(at - u) / twice_area));
        let slack = DVec3::from(sides.map(|[u, v]| SLACK * u.distance(v) / twice_area.abs()));
        for at in places(low, high) {
            // A sample that rounding leaves just outside is measured at the nearest side.
            let own = shares(at.as_dvec2());
            if own.cmpge(-slack).all() {
                let own = own.max(DVec3::ZERO) / own.max(DVec3::ZERO).element_sum();
                let error_m = (own.dot(DVec3::new(p.z, q.z, r.z)) - height_m(at)).abs();
                assert!(error_m.is_finite(), "the hole at {at} is covered");
                worst_m = worst_m.max(error_m);
            }
            if shares(at.as_dvec2() + dvec2(0.314_159_26, std::f64::consts::EULER_GAMMA))
                .min_element()
                > 0.0
            {
                layers[slot(at)] += 1;
            }
        }
    }
    let (mut cells, mut outline) = (0.0, 0.0);
    for cell in places(first, last - 1) {
        assert_eq!(layers[slot(cell)], u8::from(is_valid(cell)), "layers over the cell {cell}");
        if is_valid(cell) {
            let sides = [IVec2::X, IVec2::Y, -IVec2::X, -IVec2::Y];
            cells += 1.0;
            outline += sides.into_iter().filter(|&side| !is_valid(cell + side)).count() as f64;
        }
    }
    let length = |[a, b]: [u32; 2]| (grid[a as usize] - grid[b as usize]).truncate().length();
    let open: f64 = open_edges(&surface.triangles).into_iter().map(length).sum();
    assert!((open - outline).abs() < 0.1, "{open} cells of open edges on an outline of {outline}");
    assert!((area - cells).abs() <= SLACK * outline, "an area of {area} for {cells} cells");
    let mut is_used = vec![false; grid.len()];
    surface.triangles.as_flattened().iter().for_each(|&i| is_used[i as usize] = true);
    assert!(!is_used.contains(&false), "a vertex has no triangle");
    worst_m
}

fn repeats_first_column(dem: &Dem) -> bool {
    let place = dem.meta.georeference;
    let span = |numbers: [f64; 6]| numbers[1].abs() * f64::from(dem.meta.size.x - 1);
    place
        .ellipsoid
        .and(place.geotransform)
        .is_some_and(|numbers| (span(numbers) - 360.0).abs() < 1e-6)
}

/// The volume of a solid. Asserts that it is watertight, and stays so if equal vertices are merged.
pub fn solid_volume(surface: &Surface) -> f64 {
    assert_eq!(open_edges(&surface.triangles), [[0; 2]; 0]);
    let distinct: HashSet<_> =
        surface.positions.iter().map(|at| at.to_array().map(f64::to_bits)).collect();
    assert_eq!(distinct.len(), surface.positions.len(), "two vertices are at one place");
    let floor = surface.positions.iter().map(|at| at.z).fold(f64::INFINITY, f64::min);
    let prism = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|i| surface.positions[i as usize]);
        let (normal, height) = ((b - a).cross(c - a), (a.z + b.z + c.z) / 3.0 - floor);
        assert!(normal != DVec3::ZERO, "{a} {b} {c} has no area");
        assert!(a.z.max(b.z).max(c.z) > floor || normal.z < 0.0, "the floor faces up at {a}");
        normal.z / 2.0 * height
    };
    surface.triangles.iter().map(prism).sum()
}
