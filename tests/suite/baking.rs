//! `bake`, `generate` and the cache, run as a user would: also killed, short of disk, and twice at
//! once.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::site::{Site, assert_refused};

/// Just over the size from which a source goes to the cache.
const GENERATE_LARGE: &str = "generate --size 4100x8200 -o large.tif";
const MESH_LARGE: &str = "mesh large.tif --lod cpu --size 160x90 --max-error 4 -o";

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
    paths.sort();
    paths
}

fn cache_entries(site: &Site) -> Vec<PathBuf> {
    let mut paths = files_in(&site.0.path().join("cache"));
    paths.retain(|path| path.to_string_lossy().ends_with(".cached.tfan"));
    paths
}

#[test]
fn a_baked_file_serves_every_command_as_its_source_does() {
    let site = Site::new();
    assert_eq!(site.run("bake dem.tif -o dem.tfan"), ["", ""]);
    let [source, baked] = ["dem.tif", "dem.tfan"].map(|name| {
        site.run(&format!("render {name} -o a.png --size 160x90"));
        site.run(&format!("mesh {name} -o a.ply --exaggeration 2"));
        let info: Value =
            serde_json::from_str(&site.run(&format!("info {name} --json"))[0]).unwrap();
        let keys = ["width", "height", "min", "max", "nodata_cells", "epsg", "geotransform"];
        (site.read("a.png"), site.read("a.ply"), keys.map(|key| info[key].clone()))
    });
    assert!(source == baked);
    site.run("verify dem.tfan --size 160x90");

    assert_refused(&mut site.command("bake dem.tfan -o again.tfan"), 2, "already baked");
    assert_refused(&mut site.command("bake dem.tif -o dem.png"), 2, ".tfan");
    assert_refused(&mut site.command("render dem.tfan -o a.png --nodata 0"), 1, "bake its source");
    assert_refused(&mut site.command("render dem.tfan -o a.png --gpu-memory 7"), 2, "8 MiB");
}

#[test]
fn generate_gives_the_same_land_in_both_formats_and_other_land_for_another_seed() {
    let site = Site::new();
    for line in ["--seed 3 -o a.tif", "--seed 3 -o a.tfan", "--seed 4 -o b.tfan"] {
        site.run(&format!("generate --size 400x300 --lod cpu {line}"));
    }
    let [tif, tfan, other] = ["a.tif", "a.tfan", "b.tfan"].map(|name| {
        site.run(&format!("mesh {name} -o a.ply --lod cpu --size 160x90"));
        site.read("a.ply")
    });
    assert!(tif == tfan && tfan != other);
    assert_refused(&mut site.command("generate --size 9999999x5 -o c.tif"), 2, "1048577");
}

#[test]
fn a_bake_that_runs_out_of_room_says_so_and_leaves_the_old_file() {
    let site = Site::new();
    site.run("bake dem.tif -o old.tfan --lod cpu");
    let (old, files) = (site.read("old.tfan"), files_in(site.0.path()));
    for output in ["old.tfan", "new.tfan", "new.tif"] {
        let mut limited = Command::new("sh");
        limited.args(["-c", "trap '' XFSZ; ulimit -f 200; exec \"$@\"", "sh"]);
        limited.args([
            env!("CARGO_BIN_EXE_terrafan"),
            "generate",
            "--size",
            "999x999",
            "--lod",
            "cpu",
        ]);
        assert_refused(limited.args(["-o", output]).current_dir(site.0.path()), 1, output);
    }
    assert!(site.read("old.tfan") == old);
    assert_eq!(files_in(site.0.path()), files);
}

#[test]
fn a_bake_that_is_killed_leaves_the_old_file_and_nothing_else() {
    let site = Site::new();
    site.run("bake dem.tif -o old.tfan --lod cpu");
    let (old, files) = (site.read("old.tfan"), files_in(site.0.path()));
    let mut bake =
        site.command("generate --size 3000x900000 -o old.tfan --lod cpu").spawn().unwrap();
    let open_files = PathBuf::from(format!("/proc/{}/fd", bake.id()));
    let is_well_begun = |path: &PathBuf| {
        path.read_link().is_ok_and(|target| target.starts_with(site.0.path()))
            && path.metadata().is_ok_and(|found| found.len() > 4 << 20)
    };
    while !files_in(&open_files).iter().any(is_well_begun) {
        assert_eq!(bake.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    bake.kill().unwrap();
    assert!(!bake.wait().unwrap().success());
    assert!(site.read("old.tfan") == old);
    assert_eq!(files_in(site.0.path()), files);
}

#[test]
fn the_cache_serves_two_processes_at_once_and_notices_a_change_and_damage() {
    let site = Site::new();
    site.run(GENERATE_LARGE);
    let both = ["a.ply", "b.ply"].map(|out| site.command(&format!("{MESH_LARGE} {out}")).spawn());
    assert!(both.into_iter().all(|process| process.unwrap().wait().unwrap().success()));
    let (first, mesh) = (cache_entries(&site), site.read("a.ply"));
    assert!(first.len() == 1 && mesh == site.read("b.ply"));

    // Damage to all but the coarsest tiles shows that the entry is what is read. It costs one run.
    File::options().write(true).open(&first[0]).unwrap().write_all_at(&[1; 17_136], 32).unwrap();
    assert_refused(&mut site.command(&format!("{MESH_LARGE} a.ply")), 1, "damaged");
    site.run(&format!("{MESH_LARGE} c.ply"));
    assert!(site.read("c.ply") == mesh);

    // One sample changes, and neither the file's length nor its time does.
    let source = File::options().write(true).open(site.0.path().join("large.tif")).unwrap();
    let before = source.metadata().unwrap();
    source.write_all_at(&[0x46; 4], before.len() / 8 * 4).unwrap();
    source.set_modified(before.modified().unwrap()).unwrap();
    site.run(&format!("{MESH_LARGE} d.ply"));
    let second = cache_entries(&site);
    assert!(second.len() == 1 && second != first && site.read("d.ply") != mesh);
}

#[test]
fn the_cache_keeps_within_its_limit_and_removes_only_its_own_files() {
    let site = Site::new();
    site.run(GENERATE_LARGE);
    site.run(&format!("{MESH_LARGE} a.ply"));
    let (first, foreign) = (cache_entries(&site), site.0.path().join("cache/mine.tfan"));
    fs::write(&foreign, "mine").unwrap();
    let run_within = |mib: u64, options: &str| {
        let mut command = site.command(&format!("{MESH_LARGE} a.ply {options}"));
        assert!(command.env("TERRAFAN_CACHE_MIB", mib.to_string()).status().unwrap().success());
        cache_entries(&site)
    };
    let second = run_within((first[0].metadata().unwrap().len() * 3 / 2) >> 20, "--z-offset 5");
    assert!(second.len() == 1 && second != first);
    assert!(run_within(1, "--z-offset 5").is_empty() && foreign.exists());

    let mut misplaced = site.command(&format!("{MESH_LARGE} a.ply"));
    assert_refused(misplaced.env("TERRAFAN_CACHE", "dem.tif"), 1, "cache folder");
}
