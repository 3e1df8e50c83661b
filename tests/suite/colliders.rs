//! Height patches.

use std::assert_matches;

use proptest::prelude::*;
use terrafan::glam::{DVec2, DVec3, IVec2, UVec2, Vec3, dvec2, ivec2, uvec2};
use terrafan::{Error, HeightPatch};

use crate::brute_force::triangles;
use crate::properties::{config, land};
use crate::queries::earth;
use crate::support::mountains;

fn in_world(patch: &HeightPatch) -> Vec<[DVec3; 3]> {
    let mesh = patch.mesh();
    let place = |i: u32| Vec3::from(mesh.vertices[i as usize]).as_dvec3();
    (mesh.triangles.iter())
        .map(|corners| corners.map(|i| patch.world_from_local.transform_point3(place(i))))
        .collect()
}

/// The triangles that an engine makes of the height field.
fn as_height_field(patch: &HeightPatch) -> Vec<[DVec3; 3]> {
    let corner = |at: UVec2| {
        let across = patch.steps_m * (at.as_dvec2() - (patch.size - 1).as_dvec2() / 2.0);
        let height_m = patch.heights_m[(at.y * patch.size.x + at.x) as usize];
        patch.world_from_local.transform_point3(across.extend(height_m.into()))
    };
    let cells = (0..patch.size.y).flat_map(|y| (0..patch.size.x).map(move |x| uvec2(x, y)));
    let halves = |cell: UVec2| {
        let [a, b, c, d] =
            [UVec2::ZERO, UVec2::X, UVec2::ONE, UVec2::Y].map(|step| corner(cell + step));
        if patch.splits_from_first(cell) { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] }
    };
    cells.filter(|&cell| patch.is_land(cell)).flat_map(halves).collect()
}

/// Both have each cell's two triangles together, in the same order of cells.
fn assert_same(found: &[[DVec3; 3]], expected: &[[DVec3; 3]], close_m: f64) {
    assert_eq!(found.len(), expected.len());
    for (i, triangle) in expected.iter().enumerate() {
        let is_same = |other: &[DVec3; 3]| {
            triangle.iter().all(|corner| other.iter().any(|own| own.distance(*corner) < close_m))
        };
        assert!(found[i & !1..][..2].iter().any(is_same), "{triangle:?}");
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_patch_is_the_true_surface(land in land(), x in 0.0..1.0, y in 0.0..1.0, size in [2..70_u32, 2..70_u32]) {
        let (terrain, size) = (land.terrain(), UVec2::from(size));
        let mut first = (terrain.size().as_dvec2() * dvec2(x, y)).as_ivec2() - 9;
        let mut size = size;
        if terrain.placement().ellipsoid().is_some() {
            first.x = first.x.clamp(0, terrain.size().x as i32 - 2);
            size.x = size.x.min(terrain.size().x - first.x as u32);
        }
        let expected = triangles(&terrain, first, size.as_ivec2());
        let Some(patch) = terrain.height_patch(first, size).unwrap() else {
            assert!(expected.is_empty());
            return Ok(());
        };
        let (placement, close_m) = (terrain.placement(), terrain.placement().cell_m().max_element() * 1e-4);
        assert_same(&in_world(&patch), &expected, close_m);
        if placement.ellipsoid().is_none() {
            assert_same(&as_height_field(&patch), &expected, close_m);
        }
        for [a, b, c] in in_world(&patch) {
            let up = placement.east_north_up(placement.input_from_world(a + (b + c - 2.0 * a) / 3.0)).z_axis;
            assert!((b - a).cross(c - a).dot(up) > -close_m * a.distance(b).max(a.distance(c)));
        }
    }
}

#[test]
fn a_patch_round_a_point_covers_its_radius_and_crosses_the_seam() {
    let terrain = mountains().0;
    let (at, radius_m) = (dvec2(7000.0, 9000.0), 500.0);
    let patch = terrain.height_patch_around(at, radius_m).unwrap().unwrap();
    let half_m = (patch.steps_m * (patch.size - 1).as_dvec2()).abs() / 2.0;
    let spare_m = half_m - (patch.world_from_local.translation.truncate() - at).abs() - radius_m;
    assert!(spare_m.min_element() >= 0.0 && spare_m.max_element() < terrain.placement().cell_m().x);
    let whole = terrain.height_patch_around(at, f64::INFINITY).unwrap().unwrap();
    assert_eq!((whole.first, whole.size), (IVec2::ZERO, terrain.size()));
    assert_eq!(terrain.height_patch_around(DVec2::splat(-1e5), 10.0).unwrap(), None);

    let earth = earth();
    let patch = earth.height_patch_around(dvec2(180.0, 60.0), 9e5).unwrap().unwrap();
    let (first, size) = (patch.first, patch.size.as_ivec2());
    let west = 120 - first.x.rem_euclid(120);
    assert!(west > 5 && size.x - west > 5, "{first} {size}");
    let row = |y| {
        let start = ivec2(120 - west, first.y + y);
        let before = triangles(&earth, start, ivec2(west + 1, 2));
        [before, triangles(&earth, start.with_x(0), ivec2(size.x - west, 2))].concat()
    };
    assert_same(&in_world(&patch), &Vec::from_iter((0..size.y - 1).flat_map(row)), 0.5);
    assert_eq!(earth.height_patch_around(dvec2(0.0, 15.0), 1e5).unwrap(), None);
}

#[test]
fn a_patch_of_no_size_or_of_too_much_is_refused() {
    let terrain = mountains().0;
    let patch = |first, size| terrain.height_patch(IVec2::splat(first), UVec2::splat(size));
    assert_matches!(patch(0, 1), Err(Error::Setting(_)));
    assert_matches!(patch(i32::MAX - 3, 9), Err(Error::Setting(_)));
    assert_matches!(patch(0, 1 << 20), Err(Error::TooLarge(_)));
    assert_eq!(patch(i32::MIN, 9).unwrap(), None);
    for (at, radius_m) in [(DVec2::NAN, 1.0), (DVec2::ONE, -1.0), (DVec2::ONE, f64::NAN)] {
        assert_matches!(terrain.height_patch_around(at, radius_m), Err(Error::Setting(_)));
    }
}
