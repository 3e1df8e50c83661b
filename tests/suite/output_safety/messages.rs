//! Mistakes that get a message, and control characters in messages.

use super::{SMALL_RENDER, assert_fails_cleanly, encode_png, write_file};
use crate::site::Site;

/// The commands that take a camera, apart from `verify`.
const CAMERA_COMMANDS: [&str; 3] = ["render -o a.png", "mesh -o a.ply", "profile --frames 1"];

fn run_with_camera(site: &Site, command: &str, camera: &str) -> String {
    let [_, messages] = site.run(&format!("{command} dem.tif --size 64x36 --lod cpu {camera}"));
    messages
}

#[test]
fn an_eye_under_the_ground_gets_a_warning_with_the_height_of_the_ground() {
    let site = Site::new();
    for command in CAMERA_COMMANDS {
        let messages =
            run_with_camera(&site, command, "--eye -2085,-1765,899 --target -2500,-1765,0");
        assert!(messages.contains("under the ground at 900.0 m"), "{command}: {messages}");
        let messages =
            run_with_camera(&site, command, "--eye -2085,-1765,901 --target -2500,-1765,0");
        assert_eq!(messages, "", "{command}");
    }
    let messages = run_with_camera(&site, "fly -o frames --frames 1", "--eye -2000,-1765,0");
    assert!(messages.contains("under the ground"), "{messages}");
}

#[test]
fn a_camera_that_selects_triangles_but_shows_no_terrain_gets_a_warning() {
    let site = Site::new();
    // Within the terrain's bounding box, near its corner, looking outwards.
    let (eye, target) = ("-2900,-1100,700", "-3900,-100,1200");
    let camera = format!("--eye {eye} --target {target}");
    for command in CAMERA_COMMANDS {
        let messages = run_with_camera(&site, command, &camera);
        assert_eq!(messages.matches("no land is in view").count(), 1, "{command}: {messages}");
    }
    run_with_camera(&site, "render -o a.png --stats a.json", &camera);
    assert!(site.json("a.json")["triangles"].as_u64() > Some(0));

    write_file(
        &site,
        "path.json",
        format!(r#"[{{"time": 0, "eye": [{eye}], "target": [{target}]}}]"#),
    );
    for command in ["fly -o frames", "profile --frames 1"] {
        assert!(run_with_camera(&site, command, "--path path.json").contains("no land is in view"));
    }
    // The terrain covers about 2x2 pixels, away from the centre.
    let distant_camera = "--eye -2085,-1765,28000 --target 7000,4000,0";
    assert_eq!(run_with_camera(&site, CAMERA_COMMANDS[0], distant_camera), "");
}

#[test]
fn an_option_with_no_effect_gets_an_error_or_a_warning() {
    let site = Site::new();
    write_file(&site, "photo.png", encode_png([9; 4]));
    for command in ["render -o a.png", "fly -o frames", "profile"] {
        let command = format!("{command} dem.tif --imagery photo.png --look plain");
        assert_fails_cleanly(&site, &command, 2, "--look plain draws no imagery");
    }
    site.run("bake dem.tif -o dem.tfan");
    for (command, option) in [
        ("render dem.tif -o a.png --size 16x9 --debug level", "--contours 10"),
        ("render dem.tif -o a.png --size 16x9", "--light-test cones"),
        ("mesh dem.tif -o a.ply --lod cpu", "--sun 10,10"),
        ("mesh dem.tif -o a.ply --max-error-m 9", "--gpu-memory 64"),
        ("mesh dem.tif -o a.ply --max-error-m 9", "--texture-px 64"),
        ("generate --size 9x9 -o a.tif", "--lod gpu"),
        ("bake dem.tif -o a.tfan --lod cpu", "--adapter 0"),
        ("info", "--nodata 0"),
    ] {
        assert_eq!(site.run(command)[1], "", "{command}");
        let [_, messages] = site.run(&format!("{command} {option}"));
        let option_name = option.split(' ').next().unwrap();
        assert!(
            messages.starts_with(&format!("warning: {option_name} has no effect")),
            "{messages}"
        );
    }
}

#[test]
fn an_unknown_key_in_a_camera_path_is_an_error() {
    let site = Site::new();
    write_file(
        &site,
        "path.json",
        r#"[{"time": 0, "eye": [0, 0, 9], "target": [9, 9, 0], "fov": 20}]"#,
    );
    let command = format!("fly dem.tif -o frames --path path.json {SMALL_RENDER}");
    assert_fails_cleanly(&site, &command, 1, "unknown field `fov`");
}

#[cfg(unix)]
#[test]
fn control_characters_in_a_file_name_never_reach_the_terminal() {
    let site = Site::new();
    let name = "Höhe山\x1b]0;title\x07\u{9b}2J\u{202e}\r\x7f.tif";
    write_file(&site, name, site.read("dem.tif"));
    for command in [
        format!("verify {name} --size 64x36"),
        format!("info {name}"),
        format!("info absent{name}"),
        format!("render -o {name}"),
        format!("render -o a.png --{name}"),
    ] {
        let output = site.command(&command).env("CLICOLOR_FORCE", "1").output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains("Höhe山"), "{command:?}: {text:?}");
        assert!(!text.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}', '\r', '\x7f']), "{text:?}");
    }
}
