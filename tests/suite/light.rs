//! Phong and Gouraud shading: the mesh follows the light, and keeps every promise.

use std::collections::HashSet;

use terrafan::glam::UVec2;
use terrafan::verify::{Outcome, Reference, Truth, Verifier};
use terrafan::{
    Baker, Camera, DebugView, Dem, Ellipsoid, Extent, Light, LightTest, Limit, LodPath,
    LodSettings, Material, Renderer, Selector, Shading, Style, Terrain, bake_file,
};

use crate::contest::Contest;
use crate::support::{SMALL, assert_still, bound, camera, draw, gpu, mountains, sun, terrain};
use crate::waves::Waves;
use crate::{bonnet, scenes};

fn shaded(shading: Shading) -> LodSettings {
    LodSettings { shading, ..LodSettings::default() }
}

/// Asserts that the brightness and the shadows are within their limits, and returns the rows.
fn assert_lit(verifier: &mut Verifier, camera: &Camera, settings: &LodSettings) -> Vec<f64> {
    let checks = verifier.check_light(camera, settings).unwrap();
    assert_eq!(checks[0].limit, Some(settings.max_shading_error));
    assert!(
        checks.iter().all(|check| check.outcome() != Outcome::Fail),
        "{camera:?}\n{:?}\n{checks:#?}",
        verifier.light
    );
    checks.iter().map(|check| check.measured).collect()
}

fn assert_all(terrain: &Terrain, camera: &Camera, light: Light, shading: Shading) {
    let mut verifier = Verifier::new(gpu(), terrain, LodPath::Gpu).unwrap();
    verifier.light = light;
    assert_still(&mut verifier, camera, &shaded(shading));
    assert_lit(&mut verifier, camera, &shaded(shading));
}

#[test]
fn rough_and_smooth_land_keep_the_promises_under_any_sun() {
    let (rough, among) = mountains();
    let (smooth, (above, glossy)) =
        (Terrain::new(bonnet::bonnet(257)).unwrap(), bonnet::view(SMALL));
    for shading in [Shading::Phong, Shading::Gouraud] {
        assert_all(&rough, &among, sun(100.0, 65.0), shading);
        assert_all(&rough, &among, Light { material: Material::Glossy, ..sun(10.0, 8.0) }, shading);
        assert_all(&smooth, &above, glossy, shading);
        assert_all(&smooth, &above, sun(90.0, 6.0), shading);
    }
}

#[test]
fn holes_skewed_cells_and_an_ellipsoid_keep_them_too() {
    let mut dem = Dem::demo(300);
    dem.values.chunks_mut(300).take(200).skip(90).for_each(|row| row[100..170].fill(f32::NAN));
    for (geotransform, ellipsoid) in [
        ([0.0, 60.0, 25.0, 0.0, 10.0, 90.0], None),
        ([7.0, 2e-3, 0.0, 62.0, 0.0, -1e-3], Some(Ellipsoid::WGS84)),
    ] {
        (dem.meta.georeference.geotransform, dem.meta.georeference.ellipsoid) =
            (Some(geotransform), ellipsoid);
        let terrain = Terrain::new(dem.clone()).unwrap().exaggerated(1.5).unwrap();
        let light = Light { material: Material::Glossy, ..sun(40.0, 30.0) };
        assert_all(&terrain, &terrain.overview(60.0, SMALL), light, Shading::Phong);
    }
}

#[test]
fn a_formula_keeps_them_too() {
    let terrain = Terrain::computed(Waves::new(1025)).unwrap();
    assert_all(
        &terrain,
        &terrain.overview(60.0, UVec2::new(160, 90)),
        sun(300.0, 35.0),
        Shading::Phong,
    );
}

#[test]
fn a_file_has_the_normals_of_every_level() {
    let (mut dem, folder) = (Dem::demo(1100), tempfile::tempdir().unwrap());
    dem.values.chunks_mut(1100).take(1030).for_each(|row| row[..1030].fill(f32::NAN));
    bake_file(&mut &dem, folder.path().join("a.tfan"), &Baker::Gpu(gpu().clone()), &mut |_| ())
        .unwrap();
    let terrains =
        [Terrain::open(folder.path().join("a.tfan")).unwrap(), Terrain::new(dem).unwrap()];
    let camera = terrains[0].overview(60.0, SMALL);
    let [from_file, in_memory] = terrains.each_ref().map(|terrain| {
        Selector::on_cpu(terrain)
            .unwrap()
            .select(&camera, &shaded(Shading::Phong), Extent::Whole)
            .unwrap()
    });
    assert!(from_file == in_memory);
    assert_all(&terrains[0], &camera, Light::default(), Shading::Phong);
}

#[test]
fn the_check_fails_a_mesh_that_ignores_the_light() {
    let (terrain, camera) = mountains();
    let (light, projection) = (sun(270.0, 20.0), camera.projection(terrain.placement()).unwrap());
    let reference = Reference::new(
        &Truth::new(&terrain, &projection).unwrap(),
        &projection,
        &light,
        Shading::Phong,
    );
    let [tight, careless] = [4.0, 1e6].map(|max_shading_error| {
        let settings = LodSettings { max_shading_error, ..shaded(Shading::Phong) };
        let (picture, depth) = draw(&terrain, &camera, &settings, &Style::plain(light));
        reference.error(&picture, &depth)
    });
    assert!(
        tight.pixels > 20_000 && tight.shifted <= 4.0 && careless.shifted > 8.0,
        "{tight:?}\n{careless:?}"
    );
}

#[test]
fn the_mesh_follows_the_sun_only_where_normals_are_interpolated() {
    let (terrain, camera) = mountains();
    let mut selector = Selector::on_gpu(gpu(), &terrain).unwrap();
    let mut mesh = |shading, light| {
        selector.light = light;
        selector.select(&camera, &shaded(shading), Extent::InView).unwrap().mesh
    };
    let (west, east, night) = (sun(270.0, 10.0), sun(90.0, 10.0), sun(0.0, -85.0));
    assert!(mesh(Shading::Pixel, west) == mesh(Shading::Pixel, east));
    assert!(mesh(Shading::Phong, west) != mesh(Shading::Phong, east));
    let [by_pixel, by_night, by_day, gouraud] = [
        (Shading::Pixel, west),
        (Shading::Phong, night),
        (Shading::Phong, west),
        (Shading::Gouraud, west),
    ]
    .map(|(shading, light)| mesh(shading, light).triangles().count());
    assert!(
        by_pixel <= by_night && 3 * by_night < 2 * by_day && by_day < gouraud,
        "{by_pixel} {by_night} {by_day} {gouraud}"
    );
}

#[test]
fn the_surface_and_its_light_slide_as_the_camera_and_the_sun_move() {
    let (terrain, (camera, light)) =
        (Terrain::new(bonnet::bonnet(129)).unwrap(), bonnet::view(SMALL));
    let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    verifier.light = light;
    let checks = verifier.check_motion(&camera, &shaded(Shading::Gouraud)).unwrap();
    assert!(checks.iter().all(|check| check.outcome() == Outcome::Pass), "{checks:#?}");

    // With so loose a tolerance, a vertex that popped in would change the light by many levels.
    let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    let mut largest_change = |morph| {
        let settings =
            LodSettings { max_shading_error: 60.0, shading: Shading::Gouraud, morph, ..bound(8.0) };
        let mut under = |azimuth_deg: f64| {
            renderer
                .render(&camera, &settings, &Style::plain(Light { azimuth_deg, ..light }))
                .unwrap();
            (azimuth_deg, renderer.picture().unwrap().pixels)
        };
        // The step that changes most is cut into smaller ones, again and again.
        let (mut from_deg, mut change) = (0.0, 0);
        for (steps, step_deg) in [(60, 0.25), (8, 0.25 / 8.0), (8, 0.25 / 64.0)] {
            let pictures =
                Vec::from_iter((0..=steps).map(|i| under(from_deg + step_deg * f64::from(i))));
            let changes = pictures.windows(2).map(|pair| {
                let on_land = pair[0].1.iter().zip(&pair[1].1).filter(|(a, b)| a[1].min(b[1]) > 0);
                (pair[0].0, on_land.map(|(a, b)| a[1].abs_diff(b[1])).max().unwrap())
            });
            (from_deg, change) = changes.max_by_key(|&(_, change)| change).unwrap();
        }
        change
    };
    let (sliding, popping) = (largest_change(true), largest_change(false));
    assert!(sliding <= 1 && popping >= 3, "{sliding} {popping}");
}

#[test]
fn a_budget_loosens_the_light_before_the_bound() {
    let (terrain, camera) = mountains();
    let mut selector = Selector::on_gpu(gpu(), &terrain).unwrap();
    for (max_triangles, keeps_the_bound) in [(50_000, true), (4000, false)] {
        let settings = LodSettings { max_triangles, ..shaded(Shading::Phong) };
        let stats = selector.select(&camera, &settings, Extent::InView).unwrap().stats;
        assert!(
            stats.triangles <= max_triangles && stats.max_shading_error > 4.0 && !stats.overflowed,
            "{stats:?}"
        );
        assert_eq!(
            (stats.limited_by, stats.error_bound_px == Some(1.0)),
            (Some(Limit::Budget), keeps_the_bound)
        );
    }
}

#[test]
fn deviation_angles_take_under_half_the_triangles_of_cones_on_a_glossy_bonnet() {
    let (camera, light) = bonnet::view(UVec2::new(400, 300));
    let mut contest =
        Contest::new(gpu(), &Terrain::new(bonnet::bonnet(513)).unwrap(), camera, light).unwrap();
    let own = contest.enter(LightTest::Deviation, 4.0).unwrap();
    let cones = contest.cones_to_match(&own, |error| error.shifted).unwrap();
    assert!(
        cones.error.shifted >= own.error.shifted && 2 * own.triangles <= cones.triangles,
        "{own:?}\n{cones:?}"
    );
}

/// The steps of the debug view, by their hues.
fn steps_in(pixels: &[[u8; 4]]) -> HashSet<&'static str> {
    let hues = [
        ("back", 0x40_4040),
        ("geometry", 0x3f_b950),
        ("small", 0xf0_e442),
        ("unlit", 0x2f_5fd0),
        ("shift", 0xb5_65d9),
        ("brightness", 0x56_d4e9),
        ("linear", 0xf0_9a30),
        ("finest", 0xd9_433b),
    ];
    let hue = |rgb: [u8; 3]| terrafan::glam::Vec3::from(rgb.map(f32::from)).normalize_or_zero();
    let shows = |srgb: u32| {
        let [_, rgb @ ..] = srgb.to_be_bytes();
        pixels.iter().filter(|&&[r, g, b, _]| hue([r, g, b]).distance(hue(rgb)) < 0.03).count() > 20
    };
    hues.into_iter().skip(1).filter(|(_, srgb)| shows(*srgb)).map(|(name, _)| name).collect()
}

#[test]
fn the_debug_view_shows_each_step_alike_on_both_paths() {
    // Smooth hills, with rough ground in the east.
    let land = terrain(400, 400, 10.0, |col, row| {
        let rough = if col > 280 { 6.0 * crate::support::random(col, row, 1) } else { 0.0 };
        170.0 * (col as f32 / 25.0).sin() * (row as f32 / 35.0).cos() + rough
    });
    let view = camera([2000.0, -300.0, 900.0], [2000.0, 1500.0, 0.0]);
    let style = Style { debug: Some(DebugView::Step), ..Style::plain(sun(270.0, 12.0)) };
    let expected = [
        (Shading::Pixel, &["geometry"][..]),
        (Shading::Phong, &["small", "unlit", "shift", "brightness", "finest"]),
        (Shading::Gouraud, &["unlit", "linear"]),
    ];
    for (shading, steps) in expected {
        let [on_gpu, on_cpu] = [LodPath::Gpu, LodPath::Cpu].map(|path| {
            let mut renderer = Renderer::new(gpu(), &land, path).unwrap();
            renderer.render(&view, &shaded(shading), &style).unwrap();
            renderer.picture().unwrap().pixels
        });
        let shown = steps_in(&on_gpu);
        assert!(steps.iter().all(|step| shown.contains(step)), "{shading:?}: {shown:?}");
        assert_eq!(on_gpu.iter().zip(&on_cpu).filter(|(a, b)| a != b).count(), 0, "{shading:?}");
    }
}

#[test]
#[ignore = "needs TERRAFAN_DATA"]
fn real_land_is_lit_within_the_tolerance() {
    for file in ["real/mt_hood_30m_utm.tif", "real/rainier_adams_srtm3_filled.tif"] {
        let terrain = Terrain::new(scenes::read(file)).unwrap();
        let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
        for (shading, light) in
            [(Shading::Phong, sun(140.0, 65.0)), (Shading::Gouraud, sun(280.0, 8.0))]
        {
            verifier.light = light;
            let errors = assert_lit(
                &mut verifier,
                &terrain.overview(60.0, UVec2::new(480, 270)),
                &shaded(shading),
            );
            println!("{file}, {shading:?}, {}°: {errors:.2?}", light.elevation_deg);
        }
    }
}
