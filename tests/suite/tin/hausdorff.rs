//! The distance from every point of a model to its simplification, by dense sampling.

use std::f64::consts::TAU;

use proptest::prelude::*;
use terrafan::export::Surface;
use terrafan::glam::{DVec2, DVec3, dvec3};
use terrafan::tin::{Cut, Hierarchy, Rules, simplify};

use super::measures::{corners, is_near};
use super::shapes::{rock, sheet, welded};
use crate::properties::config;
use crate::support::random;

/// Each edge of a triangle is sampled at this many intervals.
const SUBDIVISIONS: u32 = 7;

/// Asserts that a lattice of points on each triangle of `original` is within `distance`.
fn assert_within(original: &Surface, simplified: &Surface, distance: f64) {
    for [a, b, c] in corners(original) {
        let [min, max] = [a.min(b).min(c) - 2.0 * distance, a.max(b).max(c) + 2.0 * distance];
        let nearby = corners(simplified).filter(|&[p, q, r]| {
            p.min(q).min(r).cmple(max).all() && p.max(q).max(r).cmpge(min).all()
        });
        let positions = Vec::from_iter(nearby.flatten());
        let triangles =
            (0..positions.len() as u32 / 3).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
        let nearby = Surface { positions, triangles };
        for (i, j) in (0..=SUBDIVISIONS).flat_map(|i| (0..=SUBDIVISIONS - i).map(move |j| (i, j))) {
            let at =
                a + ((b - a) * f64::from(i) + (c - a) * f64::from(j)) / f64::from(SUBDIVISIONS);
            assert!(is_near(at, &nearby, distance), "{at} is beyond {distance}");
        }
    }
}

/// The results of `simplify` and of `Cut::within`.
fn simplify_both_ways(original: &Surface, distance: f64, rules: &Rules) -> [Surface; 2] {
    let hierarchy = Hierarchy::new(original, rules).unwrap();
    let mut cut = Cut::new(&hierarchy);
    cut.within(distance).unwrap();
    [simplify(original, distance, rules).unwrap(), cut.surface()]
}

/// A rough sheet, pleats that overhang, a tight roll, a crumpled sheet, or a rough sheet of
/// slivers. The fraction `missing` of its triangles is left out.
fn generate_model(shape: u32, cells: u32, seed: u32, noise: f64, missing: f32) -> Surface {
    let mut model = welded(sheet(cells, |at| {
        let cell = (at * f64::from(cells)).round().as_uvec2();
        let jitter = DVec3::from(
            [0, 1, 2].map(|axis| f64::from(random(cell.x, cell.y, 3 * seed + axis)) - 0.5),
        );
        let (wave, jitter) =
            (DVec2::from_angle(3.0 * TAU * at.x), jitter * noise / f64::from(cells));
        match shape {
            0 => at.extend(2.0 * jitter.z + 0.05 * wave.x),
            1 => dvec3(at.x + 0.2 * wave.x * wave.y, at.y, 0.08 * wave.y) + 0.3 * jitter,
            2 => (wave * (0.05 + 0.2 * at.x)).extend(at.y) + 0.3 * jitter,
            3 => at.extend(0.0) + 2.0 * jitter,
            _ => (at + 0.8 * jitter.truncate()).powf(3.0).extend(0.3 * jitter.z),
        }
    }));
    let mut index = 0;
    model.triangles.retain(|_| {
        index += 1;
        random(index, 0, seed) >= missing
    });
    model
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_point_of_a_ragged_or_folded_model_is_within_the_distance(
        (shape, cells, seed) in (0..5_u32, 8..28_u32, 0..1000_u32),
        noise in 0.0..1.0,
        missing in prop_oneof![Just(0.0), 0.0..0.3_f32],
        distance in 0.005..0.12,
        sharp_deg in prop_oneof![Just(40.0), Just(180.0)],
    ) {
        let original = generate_model(shape, cells, seed, noise, missing);
        for simplified in simplify_both_ways(&original, distance, &Rules { sharp_deg, ..Rules::default() }) {
            assert_within(&original, &simplified, distance);
        }
    }
}

#[test]
fn a_far_vertex_or_a_large_offset_changes_neither_the_distance_nor_the_count() {
    let (near, distance) = (rock(16, 2, 0.1), 0.01);
    let expected_counts = simplify_both_ways(&near, distance, &Rules::default())
        .map(|surface| surface.triangles.len());
    for far in [1e6, 1e9, 5e11] {
        let (mut unused, first) = (near.clone(), near.positions.len() as u32);
        unused.positions.extend([dvec3(far, 0.0, 0.0), dvec3(far, 1.0, 0.0), dvec3(far, 0.0, 1.0)]);
        let [mut detached, mut spike] = [unused.clone(), unused.clone()];
        detached.triangles.push([first, first + 1, first + 2]);
        spike.positions[100] *= far;
        let mut translated = near.clone();
        translated.positions.iter_mut().for_each(|at| *at += dvec3(6e5, 5e6, 2e3));

        for original in [unused, detached, spike, translated] {
            let results = simplify_both_ways(&original, distance, &Rules::default());
            for (simplified, expected_count) in results.iter().zip(expected_counts) {
                // The oracle's own rounding is too large on the spike.
                let mut sampled = original.clone();
                sampled.triangles.retain(|ids| {
                    let [a, b, c] = ids.map(|i| original.positions[i as usize]);
                    a.distance(b).max(a.distance(c)) < 10.0
                });
                assert_within(&sampled, simplified, distance);
                let count = simplified.triangles.len();
                assert!(
                    count.abs_diff(expected_count) < expected_count / 8,
                    "{far}: {count}, not {expected_count}"
                );
            }
        }
    }
}

#[test]
fn a_far_triangle_does_not_turn_a_crease_into_noise() {
    let mut roof = welded(sheet(20, |at| at.extend(-(at.x - 0.5).abs())));
    let first = roof.positions.len() as u32;
    roof.positions.extend(DVec3::AXES.map(|axis| axis + 1e9));
    roof.triangles.push([first, first + 1, first + 2]);
    for distance in [0.0, 10.0] {
        assert_eq!(simplify(&roof, distance, &Rules::default()).unwrap().triangles.len(), 5);
    }
}
