//! A mesh that does not fit in memory is an error, not an abort.

use std::process::Command;

use super::assert_fails_cleanly;
use crate::site::{Site, assert_refused};

#[test]
fn a_mesh_over_the_memory_limit_is_an_error_and_a_smaller_one_is_written() {
    let site = Site::new();
    site.run("generate --size 2400x2400 -o large.tfan --lod cpu");
    let create_command = |limit: &str, options: &str| {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("ulimit {limit}; exec \"$0\" mesh large.tfan {options}")]);
        command.arg(env!("CARGO_BIN_EXE_terrafan")).current_dir(site.0.path());
        // Each thread reserves address space.
        command.env("RAYON_NUM_THREADS", "2");
        command
    };
    for limit in ["-v 500000", "-d 200000"] {
        for options in ["-o a.ply", "-o a.glb --tin", "-o a.stl --solid"] {
            let mut command = create_command(limit, &format!("{options} --max-error-m 0"));
            assert_refused(&mut command, 1, "not enough memory");
        }
        let mut camera_mesh = create_command(limit, "-o a.ply --lod cpu --max-error 0.01");
        assert_refused(&mut camera_mesh, 1, "not enough memory");
        assert!(create_command(limit, "-o a.ply --max-error-m 20").status().unwrap().success());
    }
}

#[test]
fn a_region_outside_the_terrain_is_reported_before_the_bake() {
    let site = Site::new();
    // The source is large enough for the cache, whose directory a bake would create.
    let source = std::fs::File::create(site.0.path().join("large.r16")).unwrap();
    source.set_len(2 * 6000 * 6000).unwrap();
    let command = "mesh large.r16 -o a.ply --max-error-m 1 --region -20,-20,-10,-10";
    assert_fails_cleanly(&site, command, 2, "lies off the terrain");
}
