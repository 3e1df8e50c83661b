//! `-` as an output.

use serde_json::Value;

use super::{SMALL_RENDER, assert_fails_cleanly};
use crate::site::Site;

fn capture_stdout(site: &Site, command_line: &str) -> Vec<u8> {
    let output = site.command(command_line).output().unwrap();
    assert!(output.status.success(), "{command_line}: {output:?}");
    assert!(!site.0.path().join("-").exists());
    output.stdout
}

#[test]
fn a_hyphen_writes_the_bytes_of_the_file_to_standard_output() {
    let site = Site::new();
    for (command, name) in [
        (&*format!("render dem.tif {SMALL_RENDER} -o"), "a.png"),
        (&format!("render dem.tif {SMALL_RENDER} -o a.png --depth"), "a.tif"),
        ("mesh dem.tif --max-error-m 9 -o", "a.ply"),
        ("simplify a.ply --max-distance 20 -o", "b.ply"),
    ] {
        site.run(&format!("{command} {name}"));
        assert!(capture_stdout(&site, &format!("{command} -")) == site.read(name), "{command}");
    }
    for (command, key) in [
        ("render -o a.png --stats -", "triangles"),
        ("profile --frames 1 --trace -", "traceEvents"),
    ] {
        let stdout = capture_stdout(&site, &format!("{command} dem.tif {SMALL_RENDER}"));
        assert!(serde_json::from_slice::<Value>(&stdout).unwrap().get(key).is_some());
    }
    site.run("mesh dem.tif --max-error-m 9 -o ./-");
    assert!(site.read("-") == site.read("a.ply"));
}

#[test]
fn a_hyphen_is_a_usage_error_where_the_output_cannot_stream() {
    let site = Site::new();
    for (command, expected_text) in [
        ("bake dem.tif -o -", "standard output"),
        ("generate --size 9x9 -o -", "standard output"),
        ("fly dem.tif -o -", "standard output"),
        ("profile dem.tif --json --trace -", "standard output"),
        ("render dem.tif -o - --stats -", "another output"),
    ] {
        assert_fails_cleanly(&site, command, 2, expected_text);
    }
}
