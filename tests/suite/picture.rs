//! What the pictures show.

use terrafan::glam::UVec2;
use terrafan::{Dem, LodPath, LodSettings, Renderer, Style, Terrain};

use crate::support::{SMALL, at, bound, camera, draw, gpu, mountains, sun, terrain};

#[test]
fn north_is_up_and_east_is_right_whichever_way_the_rows_run() {
    let north_up =
        Dem::from_fn(
            [101, 101].into(),
            10.0,
            |col, row| if col > 50 && row < 50 { 100.0 } else { 0.0 },
        );
    let mut south_up = north_up.clone();
    south_up.values = north_up.values.chunks(101).rev().flatten().copied().collect();
    south_up.meta.georeference.geotransform = Some([0.0, 10.0, 0.0, 0.0, 0.0, 10.0]);
    for dem in [north_up, south_up] {
        let from_above = camera([505.0, 505.0, 1000.0], [505.0, 505.0, 0.0]);
        let (_, depth) =
            draw(&Terrain::new(dem).unwrap(), &from_above, &bound(1.0), &Style::default());
        let depths =
            [(200, 50), (120, 50), (200, 130), (120, 130)].map(|(x, y)| at(&depth, x, y).round());
        assert_eq!(depths, [900.0, 1000.0, 1000.0, 1000.0]);
        assert!(at(&depth, 5, 5).is_nan());
    }
}

#[test]
fn the_plain_look_is_lambert_shading_at_every_distance() {
    // The land rises to the east and, less, to the south.
    let slope = terrain(700, 700, 2.0, |col, row| col as f32 + row as f32 / 2.0);
    let normal = terrafan::glam::dvec3(-0.5, 0.25, 1.0).normalize();
    for (azimuth, altitude) in [(270.0_f64, 1000.0), (0.0, 600.0), (120.0, 9000.0)] {
        let style = Style::plain(sun(azimuth, 45.0));
        let sun =
            terrafan::glam::dvec3(azimuth.to_radians().sin(), azimuth.to_radians().cos(), 1.0)
                .normalize();
        let expected = 255.0 * (1.055 * (0.04 + 0.7 * normal.dot(sun)).powf(1.0 / 2.4) - 0.055);
        let (picture, _) = draw(
            &slope,
            &camera([700.0, 700.0, altitude], [700.0, 700.0, 0.0]),
            &bound(1.0),
            &style,
        );
        assert!((f64::from(at(&picture, 160, 90)[1]) - expected).abs() < 2.0, "{azimuth}");
    }
}

#[test]
fn the_tint_shows_heights_that_the_mesh_is_too_coarse_for_and_a_deep_sea_is_blue() {
    let isle = terrain(129, 129, 5e4, |col, row| {
        if col.abs_diff(77) < 4 && row.abs_diff(51) < 4 { 100.0 } else { -4000.0 }
    });
    let above = isle.position([77, 51].into()).unwrap().unwrap();
    let view = camera(above.with_z(5e6).into(), above.into());
    let (picture, _) = draw(&isle, &view, &bound(1.0), &Style::default());
    let is_blue = |[red, green, blue, _]: [u8; 4]| blue > green && blue - 30 > red;
    assert!(!is_blue(at(&picture, 160, 90)) && is_blue(at(&picture, 172, 90)));
}

#[test]
fn both_paths_draw_the_same_picture() {
    let (terrain, camera) = mountains();
    let [on_gpu, on_cpu] = [LodPath::Gpu, LodPath::Cpu].map(|path| {
        let mut renderer = Renderer::new(gpu(), &terrain, path).unwrap();
        renderer.render(&camera, &bound(1.0), &Style::default()).unwrap();
        renderer.picture().unwrap()
    });
    assert!(on_gpu == on_cpu);
    assert!(on_gpu.pixels.iter().collect::<std::collections::HashSet<_>>().len() > 2000);
}

#[test]
fn a_frame_does_not_depend_on_those_before_it() {
    let (terrain, camera) = mountains();
    let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    renderer
        .render(&terrain.overview(30.0, UVec2::new(500, 400)), &bound(0.1), &Style::default())
        .unwrap();
    renderer.render(&camera, &LodSettings::default(), &Style::default()).unwrap();
    assert!(
        renderer.picture().unwrap() == draw(&terrain, &camera, &bound(1.0), &Style::default()).0
    );
}

#[test]
fn the_default_view_shows_every_piece_of_scattered_land() {
    let is_land = |col: u32, row: u32| (col < 40 && row > 359) || (col > 359 && row < 40);
    let pieces = terrain(400, 400, 30.0, |col, row| if is_land(col, row) { 0.0 } else { f32::NAN });
    let projection = pieces.overview(60.0, SMALL).projection(pieces.placement()).unwrap();
    for corner in [[0, 399], [399, 0]] {
        let position = pieces.position(corner.into()).unwrap().unwrap();
        assert!(projection.shows(projection.project(position)), "{corner:?}");
    }
}

#[test]
fn the_default_view_finds_the_land() {
    let island = terrain(500, 500, 30.0, |col, row| {
        if col.abs_diff(420) < 30 && row.abs_diff(60) < 30 { col as f32 } else { f32::NAN }
    });
    let strip = terrain(2000, 40, 30.0, |col, _| col as f32);
    let upright = terrain(40, 2000, 30.0, |_, row| row as f32);
    let north_face = terrain(100, 100, 30.0, |_, row| 11.0 * row as f32);
    for (terrain, least_share) in
        [(mountains().0, 0.5), (island, 0.4), (strip, 0.03), (upright, 0.03), (north_face, 0.5)]
    {
        for (size, fov_deg, allowance) in
            [(SMALL, 60.0, 1.0), (SMALL, 10.0, 0.5), (UVec2::new(120, 200), 60.0, 0.15)]
        {
            let (_, depth) =
                draw(&terrain, &terrain.overview(fov_deg, size), &bound(1.0), &Style::default());
            let share = depth.pixels.iter().filter(|depth| !depth.is_nan()).count() as f64
                / depth.pixels.len() as f64;
            assert!(
                (least_share * allowance..0.95).contains(&share),
                "{} at {size} and {fov_deg}: {share}",
                terrain.size()
            );
        }
    }
}
