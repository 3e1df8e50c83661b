//! Camera paths, and `terrafan fly`.

use std::fs;
use std::process::Stdio;

use terrafan::glam::{DVec2, DVec3, UVec2, dvec3};
use terrafan::{CameraPath, Dem, Keyframe, Terrain};

use crate::queries::earth;
use crate::site::{Site, assert_refused};
use crate::support::{SMALL, camera, mountains};

fn eyes(terrain: &Terrain, keys: &[(f64, DVec3)]) -> impl Fn(f64) -> DVec3 {
    let keyframe =
        |&(time_s, eye): &(f64, DVec3)| Keyframe { time_s, eye, target: eye.with_z(0.0) };
    let path = CameraPath::new(keys.iter().map(keyframe).collect()).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    path.write(file.as_file()).unwrap();
    assert_eq!(CameraPath::read(file.path()).unwrap(), path);
    let camera = terrain.overview(60.0, SMALL);
    move |after_s| path.place(camera, after_s, terrain.placement()).eye
}

#[test]
fn a_path_passes_its_keyframes_smoothly_and_never_overshoots() {
    let (terrain, rest) = (mountains().0, dvec3(900.0, 50.0, 10.0));
    let keys =
        [(5.0, dvec3(0.0, 0.1, 1000.0)), (5.5, dvec3(700.0, 5.0, 20.0)), (9.0, rest), (10.0, rest)];
    let eye_at = eyes(&terrain, &keys);
    for (time_s, eye) in keys {
        assert_eq!(eye_at(time_s - 5.0), eye);
    }
    assert_eq!([eye_at(-1.0), eye_at(4.5), eye_at(99.0)], [keys[0].1, rest, rest]);
    assert!((0..500).map(|i| -eye_at(f64::from(i) / 100.0).z).is_sorted());
    for after_s in [0.5, 4.0] {
        let [before, after] = [-1e-6, 1e-6].map(|by| (eye_at(after_s + by) - eye_at(after_s)) / by);
        assert!(before.distance(after) < 0.1, "{before} {after}");
    }
    assert_eq!(eyes(&terrain, &keys[..1])(3.0), keys[0].1);

    let across = [(0.0, dvec3(170.0, 0.0, 9e5)), (2.0, dvec3(-170.0, 0.0, 9e5))];
    assert_eq!((eyes(&earth(), &across)(1.0).x, eyes(&terrain, &across)(1.0).x), (180.0, 0.0));
}

/// The slowest speed and the largest change of velocity over steps of a millisecond, in the world.
fn speed_and_jolt(terrain: &Terrain, eye_at: impl Fn(f64) -> DVec3, duration_s: f64) -> [f64; 2] {
    let world = |ms: u32| terrain.placement().world_from_input(eye_at(f64::from(ms) / 1e3));
    let velocities =
        Vec::from_iter((0..(duration_s * 1e3) as u32).map(|ms| world(ms + 1) - world(ms)));
    let jolts = velocities.windows(2).map(|pair| pair[0].distance(pair[1]));
    [velocities.iter().map(|v| v.length()).fold(f64::MAX, f64::min), jolts.fold(0.0, f64::max)]
}

#[test]
fn a_path_keeps_its_speed_round_corners_and_across_the_date_line() {
    let corners =
        [(0.0, 179.0, 60.0), (3.0, -179.0, 60.0), (5.0, -179.0, 61.0), (9.5, 178.0, 61.5)];
    let on_globe = corners.map(|(time_s, x, y)| (time_s, dvec3(x, y, 9e4)));
    let flat =
        on_globe.map(|(time_s, eye)| (time_s, dvec3(eye.x.rem_euclid(360.0) / 2.0, eye.y, 9.0)));
    for (terrain, keys, metres) in [(earth(), on_globe, 111e3), (mountains().0, flat, 1.0)] {
        let [slowest, jolt] = speed_and_jolt(&terrain, eyes(&terrain, &keys), 9.5);
        assert!(slowest > 0.25e-3 * metres && jolt < slowest / 200.0, "{slowest} {jolt}");
    }
    // It does not depend on which way north is.
    let (terrain, turn) =
        (mountains().0, |eye: DVec3| DVec2::from_angle(0.7).rotate(eye.truncate()).extend(eye.z));
    let turned = flat.map(|(time_s, eye)| (time_s, turn(eye)));
    assert!(turn(eyes(&terrain, &flat)(4.2)).distance(eyes(&terrain, &turned)(4.2)) < 1e-9);
}

#[test]
fn an_orbit_closes_smoothly_and_stays_above_the_ground() {
    let needle = |col, row| if (col, row) == (100, 40) { 400.0 } else { 0.0 };
    let needle = Terrain::new(Dem::from_fn(UVec2::splat(201), 10.0, needle)).unwrap();
    let (mountains, earth) = (mountains().0, earth());
    for (terrain, camera, is_raised) in [
        (&mountains, mountains.overview(60.0, SMALL), false),
        (&mountains, camera([7000.0, 7000.0, 0.0], [11000.0, 11000.0, 1500.0]), true),
        (&mountains, camera([9000.0, 9000.0, 9000.0], [9000.0, 9000.0, 0.0]), true),
        (&needle, camera([1005.0, 405.0, 30.0], [1005.0, 1005.0, 0.0]), false),
        (&earth, earth.overview(60.0, SMALL), false),
        (&earth, camera([170.0, 75.0, 2e4], [-170.0, 80.0, 0.0]), true),
    ] {
        let path = CameraPath::orbit(terrain, &camera).unwrap();
        let eye_at = |after_s| path.place(camera, after_s, terrain.placement()).eye;
        assert_eq!(eye_at(0.0) != camera.eye, is_raised, "{camera:?}");
        assert_eq!(eye_at(0.0), eye_at(path.duration_s()));
        assert_eq!(path.frame_time_s(3, 4), 0.75 * path.duration_s());
        for eye in (0..24_000).map(|i| eye_at(path.frame_time_s(i, 24_000))) {
            assert!(terrain.height_m(eye.truncate()).unwrap().is_none_or(|z| z < eye.z), "{eye}");
        }
        let [slowest, jolt] = speed_and_jolt(terrain, eye_at, path.duration_s());
        assert!(jolt < slowest / 50.0, "{slowest} {jolt} {camera:?}");
    }
}

const LOOK: &str = "--size 161x90 --colours atlas --sun 100,20 --exaggeration 1.5";

fn names(site: &Site, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(site.0.path().join(folder)).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

fn write_path(site: &Site, keys: &[(f64, [f64; 3])]) -> CameraPath {
    let target = dvec3(-2100.0, -1750.0, 800.0);
    let keyframe = |&(time_s, eye): &(f64, [f64; 3])| Keyframe { time_s, eye: eye.into(), target };
    let path = CameraPath::new(keys.iter().map(keyframe).collect()).unwrap();
    path.write(fs::File::create(site.0.path().join("p.json")).unwrap()).unwrap();
    path
}

#[test]
fn frames_are_what_render_draws_and_replace_an_earlier_flight() {
    let site = Site::new();
    let keys = [
        (1.0, [-2100.0, -4000.0, 2500.0]),
        (1.2, [-1500.0, -2200.0, 1300.0]),
        (2.0, [900.0, -900.0, 3000.0]),
    ];
    let path = write_path(&site, &keys);
    let [out, told] = site.run(&format!("fly dem.tif -o a/b --path p.json --fps 4 {LOOK}"));
    assert!(
        out.is_empty() && told.contains("ffmpeg -framerate 4 ") && !told.contains("warning"),
        "{told}"
    );
    assert_eq!(names(&site, "a/b"), Vec::from_iter((0..5).map(|i| format!("frame_00000{i}.png"))));
    for frame in [2, 4] {
        let any = camera([0.0; 3], [0.0; 3]);
        let DVec3 { x, y, z } =
            path.place(any, f64::from(frame) / 4.0, mountains().0.placement()).eye;
        site.run(&format!(
            "render dem.tif -o still.png --eye {x},{y},{z} --target -2100,-1750,800 {LOOK}"
        ));
        // A frame differs only by its marker, which precedes the 12 bytes of the IEND chunk.
        let still = site.read("still.png");
        assert!(
            site.read(format!("a/b/frame_00000{frame}.png"))
                .starts_with(&still[..still.len() - 12])
        );
    }

    for own in ["frame_7.png", "frame_000009.png.txt"] {
        fs::write(site.0.path().join("a/b").join(own), "mine").unwrap();
    }
    let [_, told] = site.run(&format!("fly dem.tif -o a/b --frames 2 {LOOK}"));
    assert!(told.contains("removed 3 later frames"), "{told}");
    let left = ["frame_000000.png", "frame_000001.png", "frame_000009.png.txt", "frame_7.png"];
    assert_eq!(names(&site, "a/b"), left);
    assert!(site.read("a/b/frame_000000.png") != site.read("a/b/frame_000001.png"));
}

#[test]
fn a_flight_that_cannot_be_made_is_refused_before_it_starts() {
    let site = Site::new();
    write_path(&site, &[(0.0, [-2100.0, -2000.0, 800.0]), (1e6, [-2100.0, -1750.0, 800.0])]);
    for (line, status, words) in [
        ("-o f --frames 0", 2, "--frames"),
        ("-o f --fps 0", 2, "above zero"),
        ("-o film.mp4", 2, "names a folder"),
        ("-o dem.tif", 1, "cannot write dem.tif"),
        ("-o f --path p.json", 2, "over 1000000 frames"),
        ("-o f/g --path p.json --frames 3", 1, "cannot follow p.json at 1000000.00 s"),
    ] {
        assert_refused(&mut site.command(&format!("fly dem.tif {line}")), status, words);
        assert_eq!(names(&site, ""), ["dem.tif", "p.json"]);
    }
    let [_, told] = site.run("fly dem.tif -o f --path p.json --frames 1 --size 16x9 --look plain");
    assert!(told.contains("under the ground in 1 of 1 frames"), "{told}");
}

#[cfg(unix)]
#[test]
fn a_flight_that_is_stopped_or_cannot_write_leaves_the_folder_as_it_was() {
    let site = Site::new();
    let (folder, old) = (site.0.path().join("f"), ["frame_000000.png"]);
    site.run("fly dem.tif -o f --size 16x9 --look plain --frames 1");
    let old_frame = site.read("f/frame_000000.png");
    let line = "fly dem.tif -o f --size 160x90 --look plain";
    let start = || {
        let mut child =
            site.command(&format!("{line} --frames 99999")).stderr(Stdio::null()).spawn().unwrap();
        while !folder.join(".terrafan-unfinished/frame_000002.png").exists() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        child
    };
    let shell = |script: String| {
        let mut command = std::process::Command::new("sh");
        command.current_dir(site.0.path()).args(["-c", &script]);
        command
    };

    let mut child = start();
    let second = site.command(line).output().unwrap();
    assert!(shell(format!("kill -INT {}", child.id())).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(String::from_utf8_lossy(&second.stderr).contains("another `terrafan fly`"));
    assert_eq!(names(&site, "f"), old);

    // A frame cannot be written, as a folder has its name.
    let mut child = start();
    let path = |frame: u32| folder.join(format!(".terrafan-unfinished/frame_{frame:06}.png"));
    assert!((10..99_999).step_by(10).any(|frame| fs::create_dir(path(frame)).is_ok()));
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(names(&site, "f"), old);
    assert_eq!(site.read("f/frame_000000.png"), old_frame);

    let mut child = start();
    child.kill().and_then(|()| child.wait()).unwrap();
    site.run(&format!("{line} --frames 1"));
    assert_eq!(names(&site, "f"), old);
    assert!(site.read("f/frame_000000.png") != old_frame);
}
