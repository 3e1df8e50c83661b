//! Orthographic cameras, and those given as a matrix.

use std::assert_matches;

use proptest::prelude::*;
use terrafan::glam::{DMat4, DVec2, DVec3, DVec4, UVec2, dvec2};
use terrafan::verify::{RayCaster, Truth, Verifier, depth_error, mesh_error};
use terrafan::{
    Camera, Dem, Depth, Ellipsoid, Error, Extent, Lens, Light, LodPath, LodSettings, Material,
    MatrixCamera, Renderer, Selector, Shading, Style, Terrain, Viewpoint,
};

use crate::properties::{config, land, shot};
use crate::site::{Site, assert_refused};
use crate::support::{SMALL, at, bound, camera, draw, gpu, mountains};

/// What is done to a picture in clip space: a turn, a stretch that may mirror it, and a shift.
fn warp() -> impl Strategy<Value = DMat4> {
    let stretch = || prop_oneof![Just(1.0), 0.5..2.0, -2.0..-0.5];
    (prop_oneof![Just(0.0), 0.0..6.3], [stretch(), stretch()], [-1.0..1.0, -1.0..1.0]).prop_map(
        |(turn, stretch, shift)| {
            DMat4::from_translation(DVec2::from(shift).extend(0.0))
                * DMat4::from_scale(DVec2::from(stretch).extend(1.0))
                * DMat4::from_rotation_z(turn)
        },
    )
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_matrix_keeps_the_bound(land in land(), shot in shot(), warp in warp(), is_standard in any::<bool>(), unit in 0.01..100.0) {
        let terrain = land.terrain();
        let (plain, placement) = (shot.camera(&terrain), terrain.placement());
        let (depth, cell_m) = (if is_standard { Depth::Standard } else { Depth::Reversed }, placement.cell_m().x);
        let matrix = plain.to_matrix(placement, [cell_m / 100.0, cell_m * 1e4], depth).unwrap();
        let camera = MatrixCamera { clip_from_world: warp * matrix.clip_from_world * unit, ..matrix };
        let projection = camera.projection(placement).unwrap();

        let target = placement.world_from_input(plain.target);
        let clip = camera.clip_from_world.project_point3(target);
        let pixel = dvec2(1.0 + clip.x, 1.0 - clip.y) * camera.size.as_dvec2() / 2.0;
        prop_assert!(projection.project(target).truncate().abs_diff_eq(pixel, 1e-3));
        prop_assert!(projection.unproject(projection.project(target)).abs_diff_eq(target, cell_m * 1e-6));

        let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
        let stats = renderer.render(&camera, &bound(1.0), &Style::plain(Light::default())).unwrap();
        prop_assert_eq!(stats.lod.error_bound_px, Some(1.0));
        let drawn = renderer.selector().select(&camera, &bound(1.0), Extent::InView).unwrap();
        prop_assert!(drawn == Selector::on_cpu(&terrain).unwrap().select(&camera, &bound(1.0), Extent::InView).unwrap());
        let caster = RayCaster::new(Truth::new(&terrain, &projection).unwrap());
        let of_mesh = mesh_error(&caster.truth, &projection, &drawn.mesh);
        let of_depth = depth_error(&caster, &projection, &renderer.depth().unwrap(), &drawn.mesh, 1.0, projection.is_parallel);
        prop_assert!(of_mesh.max_px <= 1.0 && of_mesh.missing == 0, "{:?}", of_mesh);
        prop_assert!(of_depth.drawn_px.max(of_depth.missing_px) <= 1.0, "{:?}", of_depth);
    }
}

#[test]
fn a_matrix_that_is_no_camera_is_refused_with_the_cause() {
    let (terrain, camera) = mountains();
    let good = camera.to_matrix(terrain.placement(), [1.0, 1e5], Depth::Standard).unwrap();
    let with = |clip_from_world| MatrixCamera { clip_from_world, ..good };
    let flattened = DMat4::from_diagonal(DVec4::new(1.0, 0.0, 1.0, 1.0)) * good.clip_from_world;
    for (camera, words) in [
        (with(DMat4::ZERO), "finite and invertible"),
        (with(DMat4::NAN), "finite and invertible"),
        (with(flattened), "finite and invertible"),
        (MatrixCamera { depth: Depth::Reversed, ..good }, "the other Depth"),
        (MatrixCamera { size: UVec2::X, ..good }, "at least 1x1"),
    ] {
        let error = camera.projection(terrain.placement()).unwrap_err();
        assert_matches!(&error, Error::Setting(why) if why.contains(words));
    }
    assert!(camera.to_matrix(terrain.placement(), [0.0, 1.0], Depth::Standard).is_err());
}

#[test]
fn parallel_rays_from_above_make_a_map_with_true_depths() {
    let heights_m = Vec::from_iter((0..101 * 101).map(|i| if i % 101 > 50 { 300.0 } else { 0.0 }));
    let terrain = Terrain::from_heights(UVec2::splat(101), 10.0, &heights_m).unwrap();
    let lens = Lens::Orthographic { height_m: 1800.0 };
    let above = Camera { lens, ..camera([505.0, 505.0, 1000.0], [505.0, 505.0, 0.0]) };
    let (_, depth) = draw(&terrain, &above, &bound(1.0), &Style::plain(Light::default()));
    // A pixel is a cell, on the plateau as on the plain.
    assert_eq!(depth.pixels.iter().filter(|depth_m| !depth_m.is_nan()).count(), 100 * 100);
    assert_eq!(
        [(110, 40), (159, 90), (161, 90), (209, 139)].map(|(x, y)| at(&depth, x, y).round()),
        [1000.0, 1000.0, 700.0, 700.0]
    );
}

#[test]
fn parallel_rays_keep_the_light_and_the_shadows() {
    let (terrain, camera) = mountains();
    let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    verifier.light.material = Material::Glossy;
    let camera = Camera { lens: Lens::Orthographic { height_m: 5000.0 }, ..camera };
    let report =
        verifier.check(&camera, &LodSettings { shading: Shading::Gouraud, ..bound(1.0) }).unwrap();
    assert!(
        report.passed() && report.checks.iter().any(|check| check.name.starts_with("light")),
        "{report}"
    );
}

#[test]
fn the_orthographic_view_holds_all_the_land_and_little_else() {
    let mut wide = Dem::demo(257);
    wide.meta.georeference.geotransform = Some([160.0, 0.3, 0.0, 60.0, 0.0, -0.2]);
    wide.meta.georeference.ellipsoid = Some(Ellipsoid::WGS84);
    for terrain in [mountains().0, Terrain::new(wide).unwrap()] {
        let camera = terrain.orthographic(&terrain.overview(60.0, SMALL)).unwrap();
        let projection = camera.projection(terrain.placement()).unwrap();
        let samples =
            (0..257 * 257).map(|i| terrain.position([i % 257, i / 257].into()).unwrap().unwrap());
        let seen = Vec::from_iter(samples.map(|at| projection.project(at)));
        assert!(seen.iter().all(|&at| projection.shows(at)));
        let [low, high] =
            [DVec3::min, DVec3::max].map(|pick| seen.iter().copied().fold(seen[0], pick));
        assert!(((high - low).truncate() / SMALL.as_dvec2()).max_element() > 0.9);
        assert!((seen[128].x - seen[128 + 256 * 257].x).abs() < 1.0, "north is not up");
    }
}

#[test]
fn the_commands_take_parallel_rays() {
    let site = Site::new();
    site.run("verify dem.tif --ortho --size 160x90");
    site.run("verify dem.tif --ortho-height 500 --size 160x90");
    assert_refused(&mut site.command("render dem.tif -o a.png --ortho --fov 30"), 2, "--fov");
    assert_refused(&mut site.command("render dem.tif -o a.png --ortho-height 1e30"), 2, "1e12 m");
}
