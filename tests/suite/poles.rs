//! The surface between a globe's outermost rows and its poles.

use terrafan::glam::{DVec3, UVec2, dvec2, ivec2};
use terrafan::verify::{Truth, Verifier, source_error};
use terrafan::{
    Baker, Dem, Ellipsoid, Light, LodPath, LodSettings, Renderer, Stitch, Style, Terrain, bake_file,
};

use crate::globe::{earth, in_degrees, rough};
use crate::support::{assert_smooth, assert_still, bound, camera, gpu};

/// Globes whose outermost rows are 0.5, 1, 1.1 and 0.1 rows from the poles. The last is south-up.
fn create_globes() -> [Dem; 4] {
    let mut south_up = in_degrees([0.0, 0.0], 1.0, [120, 61], rough);
    let row_deg = 180.0 / 60.2;
    south_up.meta.georeference.geotransform =
        Some([0.0, 3.0, 0.0, -90.0 - 0.4 * row_deg, 0.0, row_deg]);
    let mut wide_gap = in_degrees([0.0, 0.0], 1.0, [72, 30], rough);
    let row_deg = 180.0 / 31.2;
    wide_gap.meta.georeference.geotransform =
        Some([0.0, 5.0, 0.0, 90.0 - 0.6 * row_deg, 0.0, -row_deg]);
    [earth(258, rough), in_degrees([0.0, 88.0], 2.0, [180, 89], rough), wide_gap, south_up]
}

#[test]
fn every_pixel_over_a_pole_has_terrain_within_the_bound() {
    for (index, dem) in create_globes().into_iter().enumerate() {
        let terrain = Terrain::new(dem).unwrap();
        let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
        let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
        for (latitude, height_m) in [(90.0, 2e4), (-90.0, 6e5), (89.0, 1.5e6), (-89.9, 8e4)] {
            let view = camera([40.0, latitude, height_m], [40.0, 90_f64.copysign(latitude), 0.0]);
            for settings in [bound(0.5), LodSettings { stitch: Stitch::Delete, ..bound(8.0) }] {
                renderer.render(&view, &settings, &Style::plain(Light::default())).unwrap();
                let depth = renderer.depth().unwrap();
                let empty_count = depth.pixels.iter().filter(|depth| depth.is_nan()).count();
                assert_eq!(empty_count, 0, "globe {index}, {view:?}, {settings:?}");
                assert_still(&mut verifier, &view, &settings);
            }
        }
        assert_smooth(&mut verifier, &camera([0.0, 88.0, 9e5], [0.0, 90.0, 0.0]), Stitch::Insert);
    }
}

#[test]
fn the_bound_holds_two_metres_above_a_pole() {
    let terrain = Terrain::new(earth(360, |_, _| 100.0)).unwrap();
    let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    for sign in [1.0, -1.0] {
        let view = camera([10.0, sign * 89.9999, 102.0], [10.0, sign * 90.0, 100.0]);
        assert_still(&mut verifier, &view, &bound(1.0));
    }
}

#[test]
fn a_pole_has_the_mean_height_of_the_adjacent_row() {
    let get_height_m = |column: u32, row: u32| (row * 100 + column % 2 * 20) as f32;
    let terrain = Terrain::new(earth(36, get_height_m)).unwrap();
    for (latitude, expected_m) in [(90.0_f64, 10.0), (-90.0, 1710.0)] {
        for longitude in [-175.0, 3.0, 180.0] {
            let ground = terrain.ground(dvec2(longitude, latitude)).unwrap().unwrap();
            assert!((ground.height_m - expected_m).abs() < 1e-3, "{ground:?}");
            assert!(ground.normal.is_normalized(), "{ground:?}");
        }
        let down = DVec3::Z * -latitude.signum();
        let hit = terrain.cast(down * -7e6 + DVec3::new(3.0, 1.0, 0.0), down, 1e7).unwrap();
        let pole_m = Ellipsoid::WGS84.equator_m * (1.0 - Ellipsoid::WGS84.flattening);
        assert!((hit.unwrap().distance_m - (7e6 - pole_m - expected_m)).abs() < 1.0);
    }
}

#[test]
fn a_query_in_a_cap_meets_the_same_surface_as_a_ray() {
    for dem in create_globes() {
        let terrain = Terrain::new(dem).unwrap();
        let placement = terrain.placement();
        for step in 0..400 {
            let latitude = (90.0 - f64::from(step) * 0.02) * if step % 2 == 0 { 1.0 } else { -1.0 };
            let at = dvec2(f64::from(step * 37 % 360) - 179.9, latitude);
            let [above, ground] = [1e4, 0.0].map(|z| placement.world_from_input(at.extend(z)));
            let hit = terrain.cast(above, ground - above, 1e5).unwrap().unwrap();
            let height_m = terrain.height_m(at).unwrap().unwrap();
            assert!((height_m - (1e4 - hit.distance_m)).abs() < 1e-3, "{at}: {height_m}, {hit:?}");
        }
    }
}

#[test]
fn samples_keep_their_source_rows_in_a_baked_file() {
    let (directory, dem) = (tempfile::tempdir().unwrap(), earth(256, rough));
    let path = directory.path().join("earth.tfan");
    bake_file(&mut &dem, &path, &Baker::Cpu, &mut |_| ()).unwrap();
    let terrain = Terrain::open(path).unwrap();
    assert_eq!((terrain.size(), terrain.tally().holes), (UVec2::new(256, 128), 0));
    for row in [0, 1, 126, 127] {
        let world = terrain.position(ivec2(5, row as i32)).unwrap().unwrap();
        let input = terrain.placement().input_from_world(world);
        assert!((input.y - (90.0 - (f64::from(row) + 0.5) * 180.0 / 128.0)).abs() < 1e-9);
        assert!((input.z - f64::from(rough(5, row))).abs() < 1e-3);
        let patch = terrain.height_patch(ivec2(5, row as i32), UVec2::splat(2)).unwrap().unwrap();
        let corner =
            patch.world_from_local.transform_point3(patch.mesh().vertices[0].map(f64::from).into());
        assert!(corner.distance(world) < 0.1);
    }
    let view = camera([0.0, 0.0, 2e7], [0.0, 0.0, 0.0]).projection(terrain.placement()).unwrap();
    let error = source_error(&Truth::new(&terrain, &view).unwrap(), &mut &dem).unwrap();
    assert!(error.max_difference < 1e-3 && error.sample_count >= 256 * 128, "{error:?}");
}

#[test]
fn nodata_next_to_a_pole_extends_to_it() {
    let get_height_m = |column, row| if column < 18 && row == 0 { f32::NAN } else { 5.0 };
    let terrain = Terrain::new(earth(36, get_height_m)).unwrap();
    let [west, east] = [-90.0, 90.0].map(|x| terrain.height_m(dvec2(x, 89.0)).unwrap());
    assert!(west.is_none() && east.is_some(), "{west:?}, {east:?}");
}

#[test]
fn a_globe_of_format_version_2_keeps_its_rows() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/version_2_globe.tfan");
    let terrain = Terrain::open(path).unwrap();
    assert_eq!(terrain.placement().get_first_source_row(), 0);
    for (column, row) in [(1, 0), (7, 3), (11, 5)] {
        let world = terrain.position(ivec2(column, row)).unwrap().unwrap();
        let expected = [column * 30 - 165, 75 - row * 30, row * 100 + column].map(f64::from);
        assert!(terrain.placement().input_from_world(world).abs_diff_eq(expected.into(), 1e-3));
    }
}
