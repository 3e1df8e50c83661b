//! `--strict`.

use super::{assert_fails_cleanly, write_file};
use crate::site::Site;

const COMMANDS: [&str; 3] = [
    "render dem.tif -o keep.png --depth new.tif --stats new.json --look plain",
    "fly dem.tif -o frames --frames 2 --look plain",
    "mesh dem.tif -o keep.ply",
];

#[test]
fn strict_fails_and_writes_nothing_unless_the_bound_is_met() {
    let site = Site::new();
    write_file(&site, "keep.png", "old");
    write_file(&site, "keep.ply", "old");
    let commands = COMMANDS.map(|command| format!("{command} --size 160x90 --lod cpu --strict"));
    for command in &commands {
        for (options, expected_text) in [
            ("--max-error 1e-9", "finer than the rasteriser"),
            ("--max-error 0.01 --max-triangles 500", "--max-triangles 500"),
            ("--criterion vertex", "no error bound"),
        ] {
            assert_fails_cleanly(&site, &format!("{command} {options}"), 1, expected_text);
        }
    }
    for command in &commands {
        site.run(command);
    }
    assert_eq!(site.json("new.json")["error_bound_px"], 1.0);
    assert!(site.read("frames/frame_000001.png").starts_with(b"\x89PNG"));
    assert!(site.read("keep.ply").starts_with(b"ply"));
}

#[test]
fn commands_with_no_still_reject_strict() {
    let site = Site::new();
    for command in [
        "profile dem.tif",
        "mesh dem.tif -o a.ply --max-error-m 1",
        "bake dem.tif -o a.tfan",
        #[cfg(feature = "viewer")]
        "view dem.tif",
    ] {
        assert_fails_cleanly(&site, &format!("{command} --strict"), 2, "--strict");
    }
}
