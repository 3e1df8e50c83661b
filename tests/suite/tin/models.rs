//! What a simplified model keeps, and what is made of a faulty one.

use std::f64::consts::{PI, TAU};

use terrafan::Error;
use terrafan::export::Surface;
use terrafan::glam::{DVec2, DVec3, dvec3};
use terrafan::tin::{Rules, shade, simplify};

use super::measures::{borders, corners, is_near, normal, to_segment, topology};
use super::shapes::{cube, plate, rock, sheet, welded};
use crate::support::random;

fn within(surface: &Surface, distance: f64) -> Surface {
    let simple = simplify(surface, distance, &Rules::default()).unwrap();
    assert!(corners(surface).flatten().all(|at| is_near(at, &simple, distance)));
    simple
}

pub fn assert_cube(surface: &Surface) {
    assert_eq!((surface.triangles.len(), topology(surface)), (12, (2, 0)));
    assert!(surface.positions.iter().all(|at| at.abs() == DVec3::ONE));
    assert!(corners(surface).all(|corners| normal(corners).dot(corners[0]) == 4.0));
}

#[test]
fn a_cube_keeps_its_edges_at_any_distance_and_has_a_normal_for_each_side() {
    [0.0, 0.5, 1e300].into_iter().for_each(|distance| assert_cube(&within(&cube(7), distance)));
    let (split, normals) = shade(&cube(1), &Rules::default()).unwrap();
    assert!(
        split.positions.len() == 24
            && normals.iter().all(|normal| normal.abs().max_element() == 1.0)
    );
    let blunt = Rules { sharp_deg: 180.0, ..Rules::default() };
    assert_eq!(shade(&cube(1), &blunt).unwrap().0.positions.len(), 8);
    assert_eq!(topology(&simplify(&cube(7), 10.0, &blunt).unwrap()), (2, 0));
}

#[test]
fn a_curved_crease_and_the_borders_stay_where_they_are() {
    let crease = |y: f64| dvec3(0.1 * (5.0 * y).sin(), y, 0.0);
    let roof = welded(sheet(40, |at| crease(at.y) + dvec3(at.x - 0.5, 0.0, -(at.x - 0.5).abs())));
    let simple = within(&roof, 0.01);
    assert!(simple.triangles.len() < roof.triangles.len() / 20);
    let edges = || corners(&simple).flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]);
    for at in (0..=40).map(|i| crease(f64::from(i) / 40.0)) {
        assert!(
            edges().any(|edge| edge.iter().all(|end| end.z == 0.0) && to_segment(at, edge) <= 0.01)
        );
    }

    let plate = plate(40, 3, 0.2);
    let simple = within(&plate, 0.03);
    let outline = Vec::from_iter(
        borders(&simple).into_iter().map(|ends| ends.map(|i| simple.positions[i as usize])),
    );
    assert_eq!(
        simple.positions.iter().filter(|at| at.x.abs() == 1.0 && at.y.abs() == 1.0).count(),
        4
    );
    for [vertex, _] in borders(&plate) {
        assert!(
            outline.iter().any(|&edge| to_segment(plate.positions[vertex as usize], edge) <= 0.03)
        );
    }
}

#[test]
fn the_bound_holds_between_the_vertices_of_large_triangles() {
    for (seed, distance) in [(1, 0.02), (2, 0.05), (3, 0.1), (4, 0.2)] {
        let original = rock(6, seed, 0.5);
        let simple = within(&original, distance);
        assert!(simple.triangles.len() < original.triangles.len());
        for ([a, b, c], i) in
            corners(&original).flat_map(|corners| (0..36).map(move |i| (corners, i)))
        {
            let at = a.lerp(b, f64::from(i % 6) / 5.0).lerp(c, f64::from(i / 6) / 6.0);
            assert!(is_near(at, &simple, distance), "{seed}: {at}");
        }
    }
}

#[test]
fn noise_is_not_taken_for_edges() {
    let scan = welded(sheet(120, |at| {
        let cell = (at * 120.0).round().as_uvec2();
        at.extend(0.008 * f64::from(random(cell.x, cell.y, 1)))
    }));
    let simple = simplify(&scan, 0.012, &Rules::default()).unwrap();
    assert!(simple.triangles.len() < scan.triangles.len() / 50, "{}", simple.triangles.len());
}

#[test]
fn a_soup_with_turned_repeated_and_empty_triangles_gives_the_clean_result() {
    let mut soup = Surface::default();
    for (i, [a, b, c]) in corners(&cube(5)).enumerate() {
        let copies: &[[DVec3; 3]] = match i % 7 {
            0 => &[[a, c, b]],
            1 => &[[a, b, c], [b, c, a], [c, b, a]],
            2 => &[[a, b, c], [a, a, b]],
            _ => &[[a, b, c]],
        };
        soup.positions.extend(copies.as_flattened());
    }
    soup.triangles =
        (0..soup.positions.len() as u32 / 3).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    soup.positions.push(DVec3::splat(1e30));
    assert_cube(&within(&soup, 0.1));

    // A triangle with no area closes a T-junction.
    let (mut needled, middle) = (cube(1), 8);
    let [a, b, c] = needled.triangles.swap_remove(0);
    needled.positions.push(needled.positions[a as usize].midpoint(needled.positions[c as usize]));
    needled.triangles.extend([[a, b, middle], [middle, b, c], [a, middle, c]]);
    assert_cube(&within(&needled, 0.1));
}

#[test]
fn fins_touching_parts_and_a_band_with_one_side_stay_joined() {
    let fin = |turn: f64| sheet(12, move |at| (DVec2::from_angle(turn) * at.x).extend(at.y));
    let fins = within(&welded([0.0, 2.0, 4.0].into_iter().flat_map(fin)), 1e-6);
    assert_eq!((fins.triangles.len(), fins.positions.len()), (6, 8));

    let one = cube(4);
    let touching = within(
        &welded(corners(&one).chain(corners(&one).map(|corners| corners.map(|at| at + 2.0)))),
        0.1,
    );
    assert_eq!((touching.triangles.len(), touching.positions.len()), (24, 15));

    let band = welded(sheet(40, |at| {
        let (round, twist) =
            (DVec2::from_angle(TAU * at.x), DVec2::from_angle(PI * at.x) * (at.y - 0.5));
        (round * (2.0 + twist.x)).extend(twist.y)
    }));
    let simple = within(&band, 0.02);
    let edges = simple.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let edges = std::collections::BTreeSet::from_iter(edges.map(|[a, b]| [a.min(b), a.max(b)]));
    assert!(
        simple.triangles.len() < 400
            && simple.positions.len() + simple.triangles.len() == edges.len()
    );
}

#[test]
fn threads_and_a_far_origin_change_nothing() {
    let original = rock(40, 5, 0.1);
    let [one, five] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| simplify(&original, 0.01, &Rules::default()).unwrap())
    });
    assert!(one == five);
    let mut far = rock(16, 5, 0.1);
    far.positions.iter_mut().for_each(|at| *at += dvec3(6e5, 5e6, 2e3));
    assert!(within(&far, 0.02).triangles.len() < far.triangles.len() / 3);
}

#[test]
fn what_is_no_surface_is_refused() {
    let fault =
        |surface: &Surface, distance| simplify(surface, distance, &Rules::default()).unwrap_err();
    assert!(
        [-1.0, f64::NAN]
            .iter()
            .all(|&distance| matches!(fault(&cube(1), distance), Error::Setting(_)))
    );
    assert!(fault(&Surface::default(), 1.0).to_string().contains("no triangle"));
    let mut broken = cube(1);
    broken.positions[3].x = 1e200;
    assert!(fault(&broken, 1.0).to_string().contains("across"));
    broken.positions[3].x = f64::NAN;
    assert!(fault(&broken, 1.0).to_string().contains("vertex 3"));
    broken.positions.truncate(3);
    assert!(fault(&broken, 1.0).to_string().contains("names vertex 7"));
}
