//! The camera's moves on each kind of terrain, and the command that copies a view.

use std::path::Path;

use terrafan::glam::{DVec2, DVec3, UVec2, dvec2};
use terrafan::{Dem, Ellipsoid, Terrain};

use super::Settings;
use super::captures::Recording;
use super::navigator::Navigator;
use crate::cli::input::Input;

const SIZE: UVec2 = UVec2::new(640, 360);

/// Flat land, a degree of land, and a whole globe.
pub fn navigators() -> [Navigator; 3] {
    let height_m = |col: u32, row: u32| 900.0 * (col as f32 / 5.0).sin() * (row as f32 / 7.0).cos();
    let corners = [None, Some([7.0, 47.0, 1.0 / 120.0]), Some([-180.0, 90.0, 3.0])];
    corners.map(|corner| {
        let mut dem = Dem::from_fn(UVec2::new(120, 60), 200.0, height_m);
        if let Some([west, north, cell]) = corner {
            dem.meta.georeference.geotransform = Some([west, cell, 0.0, north, 0.0, -cell]);
            dem.meta.georeference.ellipsoid = Some(Ellipsoid::WGS84);
        }
        let terrain = Terrain::new(dem).unwrap();
        Navigator::new(&terrain, terrain.overview(60.0, SIZE)).unwrap()
    })
}

fn miss_px(navigator: &Navigator, point: DVec3, pixel: DVec2) -> f64 {
    navigator.projection().unwrap().project(point).truncate().distance(pixel)
}

#[test]
fn the_point_under_the_cursor_stays_under_it() {
    for mut navigator in navigators() {
        let (from, to) = (dvec2(330.0, 200.0), dvec2(350.0, 215.0));
        let held = navigator.land_at(from).unwrap().unwrap();
        navigator.pan(held, from, to).unwrap();
        assert!(miss_px(&navigator, held, to) < 1.0, "{navigator:?}");
        let distance_m = |navigator: &Navigator| navigator.projection().unwrap().eye.distance(held);
        let before_m = distance_m(&navigator);
        (0..20).for_each(|_| navigator.zoom(to, 0.8).unwrap());
        assert!(distance_m(&navigator) < before_m / 50.0);
        assert!(miss_px(&navigator, held, to) < 1.0, "{navigator:?}");

        let (held, heading) = (navigator.grip(to).unwrap(), navigator.heading().unwrap());
        navigator.orbit(held, dvec2(0.7, -0.1)).unwrap();
        assert!(miss_px(&navigator, held, to) < 1.0, "{navigator:?}");
        assert!((navigator.heading().unwrap() - heading - 0.7).abs() < 0.02);
        navigator.face_north().unwrap();
        assert!(navigator.heading().unwrap().abs() < 1e-3);
    }
}

#[test]
fn no_moves_take_the_camera_underground_or_lose_it() {
    for mut navigator in navigators() {
        let mut lowest_m = f64::INFINITY;
        for i in 0..3000 {
            let wave = |rate: f64| (f64::from(i) * rate).sin();
            let pixel = (dvec2(wave(1.3), wave(2.9)) + 1.0) / 2.0 * SIZE.as_dvec2();
            let (angles, held) =
                (dvec2(wave(0.7), wave(0.31)) * 2.0, navigator.grip(pixel).unwrap());
            match i % 5 {
                0 => navigator.pan(held, pixel, pixel + angles * 200.0),
                1 => navigator.orbit(held, angles),
                2 => navigator.look(angles),
                3 => navigator.zoom(pixel, (3.0 * wave(0.01) - 1.0).exp()),
                _ => navigator.fly(angles.extend(wave(0.013) - 0.5)),
            }
            .unwrap();
            let altitude_m = navigator.altitude_m(navigator.camera.eye).unwrap();
            assert!((1.99..2e8).contains(&altitude_m), "{i}: {altitude_m} {navigator:?}");
            lowest_m = lowest_m.min(altitude_m);
        }
        assert!(lowest_m < 2.01, "the ground was never reached");
    }
}

#[test]
fn speed_follows_height() {
    let [mut navigator, ..] = navigators();
    let steps_m = [0.0, 9.0].map(|climb| {
        navigator.fly(DVec3::Z * climb).unwrap();
        let before = navigator.camera.eye;
        navigator.fly(DVec3::Y * 0.001).unwrap();
        navigator.camera.eye.distance(before)
    });
    assert!((steps_m[1] / steps_m[0] - 10.0).abs() < 0.1, "{steps_m:?}");
}

#[test]
fn a_recording_thins_its_moves_and_keeps_its_rests() {
    let ([navigator, ..], mut recording) = (navigators(), Recording::default());
    let east =
        |x: f64| terrafan::Camera { eye: navigator.camera.eye.with_x(x), ..navigator.camera };
    for frame in 0..=100 {
        recording.note_at(f64::from(frame) / 100.0, &east(frame.into()));
    }
    for (time_s, x) in [(1.01, 100.0), (1.02, 100.0), (9.0, 200.0)] {
        recording.note_at(time_s, &east(x));
    }
    let path = recording.path().unwrap();
    assert!((10..16).contains(&path.keyframes().len()), "{path:?}");
    let x_at =
        |after_s| path.place(navigator.camera, after_s, navigator.terrain().placement()).eye.x;
    assert!((x_at(0.555) - 55.5).abs() < 1e-9);
    assert_eq!([1.0, 5.0, 8.8, 9.0].map(x_at), [100.0, 100.0, 100.0, 200.0]);
}

#[test]
fn a_name_that_could_drive_a_terminal_is_not_copied() {
    let ([navigator, ..], input) = (navigators(), Input::of(vec!["a\u{1b}[201~.tif".into()]));
    let command = Settings::default().command(&input, None, &navigator.camera, Path::new("a.png"));
    assert!(command.unwrap_err().contains("rename the file"));
}
