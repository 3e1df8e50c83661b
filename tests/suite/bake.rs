//! The bake against brute force.

use terrafan::glam::{DVec2, IVec2, ivec2};
use terrafan::{NodeRecord, Terrain};

use crate::support::{random, terrain};

const CORNERS: [IVec2; 4] = [ivec2(-1, -1), ivec2(1, -1), ivec2(1, 1), ivec2(-1, 1)];

/// Rough land of 257² samples, with one spike as tall as the heights allow.
fn rough() -> Terrain {
    terrain(257, 257, 1.0, |col, row| match (col, row) {
        (201, 77) => 32_767.0,
        _ => (900.0 * random(col / 40, row / 25, 1) + 60.0 * random(col, row, 2)).round(),
    })
}

/// Each node's centre, half its side, and its record.
fn nodes(terrain: &Terrain) -> Vec<(IVec2, i32, NodeRecord)> {
    let records = terrain.records().unwrap();
    let of_level = |level: u32| {
        let (half, count) = (1 << level, 128 >> level);
        (0..count * count).map(move |i| ((ivec2(i % count, i / count) * 2 + 1) * half, half))
    };
    (0..8)
        .flat_map(of_level)
        .zip(records)
        .map(|((centre, half), record)| (centre, half, record))
        .collect()
}

fn height(terrain: &Terrain, at: IVec2) -> f64 {
    terrain.placement().grid_from_world(terrain.position(at).unwrap().unwrap()).z.round()
}

fn block(centre: IVec2, half: i32) -> impl Iterator<Item = IVec2> {
    (-half..=half).flat_map(move |y| (-half..=half).map(move |x| centre + ivec2(x, y)))
}

/// The furthest sample from a triangle's plane, among those under it.
fn distance(terrain: &Terrain, corners: [IVec2; 3], samples: impl Iterator<Item = IVec2>) -> f64 {
    let [a, b, c] = corners.map(|corner| corner.as_dvec2());
    let off_plane = |at: IVec2| {
        let share = |p: DVec2, q: DVec2| {
            (p - at.as_dvec2()).perp_dot(q - at.as_dvec2()) / (b - a).perp_dot(c - a)
        };
        let shares = [share(b, c), share(c, a), share(a, b)];
        let plane: f64 = (0..3).map(|i| shares[i] * height(terrain, corners[i])).sum();
        shares.iter().all(|&share| share >= 0.0).then(|| (plane - height(terrain, at)).abs())
    };
    samples.filter_map(off_plane).fold(0.0, f64::max)
}

#[test]
fn errors_are_never_below_brute_force_and_exact_up_to_64_cells() {
    let terrain = rough();
    let nodes = nodes(&terrain);
    let centre_errors: std::collections::HashMap<_, _> =
        nodes.iter().map(|(centre, _, r)| (*centre, r.centre_error)).collect();
    for (centre, half, record) in nodes {
        let corner = |i: usize| centre + CORNERS[i % 4] * half;
        let check = |baked: f32, brute: f64, nested: f32| {
            let least = brute.max(nested.into());
            assert!(f64::from(baked) >= least, "{centre}: {baked} < {least}");
            // A part of the lattice is at most twice as far from the surface as the whole is.
            let slack = if half <= 32 { 1.008 } else { 3.03 };
            assert!(f64::from(baked) <= least * slack + 1.0, "{centre}: {baked} > {least}");
        };
        for (side, baked) in record.edge_errors.into_iter().enumerate() {
            let child = |i: usize| {
                if half > 1 { centre_errors[&(centre + CORNERS[i % 4] * half / 2)] } else { 0.0 }
            };
            let brute =
                distance(&terrain, [centre, corner(side), corner(side + 1)], block(centre, half));
            check(baked, brute, child(side).max(child(side + 1)));
        }
        let first = (centre / (2 * half)).element_sum() as usize % 2;
        let halves = [first, first + 2].map(|i| {
            distance(&terrain, [corner(i), corner(i + 1), corner(i + 2)], block(centre, half))
        });
        check(
            record.centre_error,
            halves[0].max(halves[1]),
            record.edge_errors.into_iter().fold(0.0, f32::max),
        );
    }
}

#[test]
fn roughness_is_the_spread_of_all_samples_and_the_range_holds_them() {
    let terrain = rough();
    for (centre, half, record) in nodes(&terrain) {
        let heights: Vec<f64> = block(centre, half).map(|at| height(&terrain, at)).collect();
        let mean = heights.iter().sum::<f64>() / heights.len() as f64;
        let roughness =
            (heights.iter().map(|h| (h - mean).powi(2)).sum::<f64>() / heights.len() as f64).sqrt();
        let ratio = f64::from(record.variance).sqrt() / roughness;
        assert!((0.98..1.04).contains(&ratio), "{centre}: {ratio}");

        let [low, high] =
            [f64::min, f64::max].map(|pick| heights.iter().copied().reduce(pick).unwrap());
        assert!((0.0..512.0).contains(&(low - f64::from(record.low))));
        assert!((0.0..512.0).contains(&(f64::from(record.high) - high)));
    }
}

#[test]
fn delta_is_the_largest_midpoint_error_at_or_below_a_node() {
    let terrain = rough();
    for (centre, half, record) in nodes(&terrain) {
        let own_delta = |at: IVec2| {
            let size = 1 << (at.x | at.y).trailing_zeros().min(16);
            let step = (at / size % 2) * size;
            let is_midpoint = size <= half && step.min_element() == 0;
            is_midpoint.then(|| {
                (height(&terrain, at)
                    - (height(&terrain, at + step) + height(&terrain, at - step)) / 2.0)
                    .abs()
            })
        };
        let brute = block(centre, half).filter_map(own_delta).fold(0.0, f64::max);
        assert!((brute..=brute * 1.032 + 1.0).contains(&record.delta.into()), "{centre}");
    }
}

#[test]
fn a_plane_has_no_error_and_holes_add_none() {
    let plane = terrain(257, 257, 1.0, |col, row| (3 * col + 5 * row) as f32);
    assert!(
        nodes(&plane).iter().all(|(_, _, record)| record.centre_error == 0.0 && record.whole == 15)
    );

    let holed = terrain(257, 257, 1.0, |col, row| if col + row < 150 { f32::NAN } else { 7.0 });
    let nodes = nodes(&holed);
    assert!(nodes.iter().all(|(_, _, record)| record.centre_error == 0.0));
    let (_, _, root) = nodes.last().unwrap();
    assert_eq!((root.covered, root.whole), (0b1111, 0b0100));
}
