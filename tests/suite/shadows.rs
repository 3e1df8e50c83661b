//! Shadows and occlusion come from the heights, whatever the mesh, the pages or the frames before.

use std::time::Duration;

use terrafan::glam::UVec2;
use terrafan::verify::{RayCaster, ShadowError, Truth, shadow_error};
use terrafan::{
    Baker, Camera, DebugView, Dem, Ellipsoid, GpuMemory, Lens, Light, LodPath, LodSettings,
    Renderer, Style, Terrain, bake_file,
};

use crate::support::{at, bound, camera, draw, gpu, mountains, sun, terrain};

fn shadows_of(light: Light) -> Style {
    Style { light, debug: Some(DebugView::Shadow), antialias: false, ..Style::default() }
}

fn measure(
    renderer: &mut Renderer,
    camera: &Camera,
    settings: &LodSettings,
    light: Light,
) -> ShadowError {
    renderer.render(camera, settings, &shadows_of(light)).unwrap();
    let terrain = renderer.selector().terrain().clone();
    let projection = camera.projection(terrain.placement()).unwrap();
    let caster = RayCaster::new(Truth::new(&terrain, &projection).unwrap());
    shadow_error(
        &caster,
        &projection,
        &light,
        &renderer.picture().unwrap(),
        &renderer.depth().unwrap(),
    )
}

fn assert_agrees(error: ShadowError) {
    assert!(
        error.shaded > 200 && error.pixels - error.shaded > 200 && 100 * error.wrong < error.pixels,
        "{error:?}"
    );
}

fn from_above(x: f64, y: f64, z: f64) -> Camera {
    camera([x, y, z], [x, y, 0.0])
}

#[test]
fn shadows_agree_with_rays_from_any_side_and_at_any_bound() {
    let (terrain, camera) = mountains();
    let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    for (light, max_error_px) in [
        (sun(270.0, 12.0), 1.0),
        (sun(33.0, 20.0), 0.25),
        (sun(135.0, 15.0), 4.0),
        (sun(-130.0, 7.0), 1.0),
    ] {
        assert_agrees(measure(&mut renderer, &camera, &bound(max_error_px), light));
    }
    // The check does tell one sun's shadows from another's.
    let projection = camera.projection(terrain.placement()).unwrap();
    let caster = RayCaster::new(Truth::new(&terrain, &projection).unwrap());
    let error = shadow_error(
        &caster,
        &projection,
        &sun(100.0, 7.0),
        &renderer.picture().unwrap(),
        &renderer.depth().unwrap(),
    );
    assert!(10 * error.wrong > error.pixels, "{error:?}");
}

#[test]
fn they_agree_on_an_ellipsoid_with_holes_streamed_from_a_file_in_parts() {
    let (mut dem, folder) = (Dem::demo(1400), tempfile::tempdir().unwrap());
    dem.values.chunks_mut(1400).take(800).skip(500).for_each(|row| row[300..600].fill(f32::NAN));
    dem.meta.georeference.geotransform = Some([7.0, 3e-4, 0.0, 62.0, 0.0, -1.3e-4]);
    dem.meta.georeference.ellipsoid = Some(Ellipsoid::WGS84);
    bake_file(&mut &dem, folder.path().join("a.tfan"), &Baker::Cpu, &mut |_| ()).unwrap();
    let terrain = Terrain::open(folder.path().join("a.tfan")).unwrap();
    let mut renderer =
        Renderer::with_memory(gpu(), &terrain, LodPath::Gpu, GpuMemory::from_mib(12).unwrap())
            .unwrap();
    let camera = terrain.overview(60.0, UVec2::new(640, 360));
    assert!(
        renderer.render(&camera, &bound(1.0), &shadows_of(sun(250.0, 12.0))).unwrap().parts > 1
    );
    assert_agrees(measure(&mut renderer, &camera, &bound(1.0), sun(250.0, 12.0)));
}

#[test]
fn the_mesh_does_not_move_them() {
    // Seen from far above, even a coarse mesh moves the ground by only part of a pixel.
    let (terrain, far) = (
        mountains().0,
        Camera { lens: Lens::Perspective { fov_deg: 2.0 }, ..from_above(10_000.0, 10_000.0, 3e5) },
    );
    let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    let [(fine, many), (coarse, few)] = [0.01, 0.25].map(|max_error_px| {
        let stats =
            renderer.render(&far, &bound(max_error_px), &shadows_of(sun(250.0, 15.0))).unwrap();
        (renderer.picture().unwrap().pixels, stats.lod.triangles)
    });
    let shaded = fine.iter().filter(|pixel| pixel[0] < 128).count();
    let flipped = fine.iter().zip(&coarse).filter(|(a, b)| a[0].abs_diff(b[0]) > 180).count();
    assert!(many > 20 * few && shaded > 5000 && flipped == 0, "{many} {few} {shaded} {flipped}");
}

#[test]
fn a_wall_out_of_view_casts_one_straight_shadow_across_pages_and_levels() {
    let land = terrain(2049, 700, 1.0, |col, _| if col < 64 { 200.0 } else { 0.0 });
    let light = sun(270.0, (200.0_f64 / 1200.0).atan().to_degrees());
    for height_m in [300.0, 1500.0] {
        let (picture, depth) =
            draw(&land, &from_above(1263.5, 350.0, height_m), &bound(1.0), &shadows_of(light));
        let rows = (0..180).filter(|&y| !at(&depth, 160, y).is_nan());
        let edges = Vec::from_iter(
            rows.map(|y| (110..320).find(|&x| at(&picture, x, y)[0] >= 188).unwrap()),
        );
        let cell_px = 90.0 / 30_f64.to_radians().tan() / height_m;
        // The wall is seen from there on a level whose samples are 64 cells apart.
        assert!(edges.len() > 60 && edges.iter().all(|&x| x == edges[0]), "{edges:?}");
        assert!((f64::from(edges[0]) - 160.0).abs() < 64.0 * cell_px, "{height_m}: {}", edges[0]);
    }
}

#[test]
fn a_pit_is_darker_than_the_plain_even_with_no_shadows() {
    let land = terrain(257, 257, 1.0, |col, row| {
        if col.abs_diff(128) < 20 && row.abs_diff(128) < 20 { 0.0 } else { 40.0 }
    });
    let style =
        Style { shadows: false, colours: Some("888888".parse().unwrap()), ..Style::default() };
    let (picture, _) = draw(&land, &from_above(128.5, 128.5, 250.0), &bound(1.0), &style);
    assert!(at(&picture, 160, 90)[1] + 20 < at(&picture, 220, 90)[1]);
}

#[test]
fn they_are_kept_while_the_sun_keeps_its_bearing_and_follow_it_in_a_moving_picture() {
    let (terrain, camera) = mountains();
    let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    let suns = [sun(270.0, 20.0), sun(270.0, 20.0), sun(270.0, 9.0), sun(100.0, 9.0)];
    let relit = suns.map(|light| {
        renderer
            .render(&camera, &bound(1.0), &shadows_of(light))
            .unwrap()
            .cpu_ms
            .contains_key("shadows")
    });
    assert_eq!(relit, [false, false, false, true]);
    assert!(
        renderer.picture().unwrap() == draw(&terrain, &camera, &bound(1.0), &shadows_of(suns[3])).0
    );

    let mut frame = |azimuth_deg| {
        renderer
            .stream(
                &camera,
                &bound(1.0),
                &shadows_of(sun(azimuth_deg, 9.0)),
                Duration::from_secs(1),
            )
            .unwrap();
        renderer.finish().unwrap().unwrap().loading
    };
    assert!(frame(140.0) && frame(170.0));
    assert!((0..2000).any(|_| !frame(200.0)));
    assert!(
        renderer.picture().unwrap()
            == draw(&terrain, &camera, &bound(1.0), &shadows_of(sun(200.0, 9.0))).0
    );
}
