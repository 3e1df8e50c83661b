//! The binary, run as a user would.

use serde_json::{Value, json};
use tiff::decoder::{Decoder, DecodingResult};

use crate::site::{Site, assert_refused};

#[test]
fn render_writes_the_picture_the_depth_and_the_statistics() {
    let site = Site::new();
    let [out, messages] = site.run("render dem.tif -o a.png --depth a.tif --stats a.json --lod gpu --look plain --size 101x61 --max-error 0.0625 --eye -2085,-1765,4900 --target -2085,-1765,0");
    assert_eq!([out, messages], ["", ""]);
    let picture = png::Decoder::new(std::io::Cursor::new(site.read("a.png"))).read_info().unwrap();
    assert_eq!(picture.info().size(), (101, 61));

    let DecodingResult::F32(depth) =
        Decoder::new(std::io::Cursor::new(site.read("a.tif"))).unwrap().read_image().unwrap()
    else {
        panic!("the depth is not of 32-bit floats")
    };
    assert!(depth.len() == 101 * 61 && depth[0].is_nan());
    assert!((3999.0..4020.0).contains(&depth[30 * 101 + 50]), "{}", depth[30 * 101 + 50]);

    let stats = site.json("a.json");
    assert_eq!(stats["error_bound_px"], 0.0625);
    assert!(stats["adapter"].is_string() && stats["constraint_iterations"].is_u64());
    assert!(
        ["triangles", "fans", "nodes_visited", "gpu_bytes"]
            .iter()
            .all(|key| stats[key].as_u64() > Some(0))
    );
    assert!(
        ["bake", "select", "constrain", "emit", "draw"]
            .iter()
            .all(|pass| stats["passes_ms"][pass].as_f64() > Some(0.0))
    );
}

#[test]
fn the_built_in_terrain_needs_no_input() {
    let site = Site::new();
    site.run("render -o demo.png --size 320x180 --stats demo.json");
    assert!(site.json("demo.json")["triangles"].as_u64() > Some(2000));
}

#[test]
fn completions_name_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let [script, _] = Site::new().run(&format!("completions {shell}"));
        assert!(script.contains("simplify") && script.contains("max-error-m"), "{shell}");
    }
}

#[test]
fn info_describes_the_file() {
    let site = Site::new();
    let info: Value = serde_json::from_str(&site.run("info dem.tif --json")[0]).unwrap();
    let expected = json!({"width": 60, "height": 50, "min": 432.0, "max": 900.0, "nodata_cells": 1, "epsg": 3857,
        "geotransform": [-3000.0, 30.0, 0.0, -1000.0, 0.0, -30.0]});
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| assert_eq!(&info[key], value, "{key}"));
    let [table, _] = site.run("info dem.tif");
    assert!(
        table.contains("EPSG:3857")
            && table.contains("-3000 to -1200")
            && table.contains("432 to 900 m"),
        "{table}"
    );
}

#[test]
fn mesh_writes_the_same_ply_on_both_paths() {
    let site = Site::new();
    site.run("mesh dem.tif -o gpu.ply --max-error 3");
    let mut without_device = site.command("mesh dem.tif -o cpu.ply --max-error 3 --lod cpu");
    assert!(without_device.env("WGPU_BACKEND", "none").status().unwrap().success());
    let bytes = site.read("gpu.ply");
    assert!(bytes == site.read("cpu.ply"));

    let header_length =
        bytes.windows(11).position(|window| window == b"end_header\n").unwrap() + 11;
    let header = std::str::from_utf8(&bytes[..header_length]).unwrap();
    let count = |element| {
        header.lines().find_map(|line| line.strip_prefix(element)?.parse::<usize>().ok()).unwrap()
    };
    assert!(header.contains("binary_little_endian") && header.contains("property double z"));
    let (vertices, faces) = bytes[header_length..].split_at(24 * count("element vertex "));
    assert_eq!(faces.len(), 13 * count("element face "));
    let positions: Vec<[f64; 3]> = bytemuck::pod_collect_to_vec(vertices);
    assert!(positions.contains(&[-2985.0, -1015.0, 432.0]));
}

#[test]
fn verify_prints_a_table_of_passes() {
    let [table, _] = Site::new().run("verify dem.tif --size 320x180");
    assert_eq!(table.lines().filter(|line| line.ends_with("  ok")).count(), 19, "{table}");
}

#[test]
fn an_impossible_bound_gives_a_coarser_mesh_and_a_message() {
    let site = Site::new();
    let [_, message] =
        site.run("render dem.tif -o a.png --size 320x180 --stats a.json --max-error 1e-9");
    assert!(message.starts_with("warning:") && message.contains("0.0039 px"), "{message}");
    let [_, message] = site.run("render dem.tif -o a.png --size 320x180 --stats a.json --max-error 0.01 --max-triangles 500");
    let stats = site.json("a.json");
    assert!(
        message.contains("--max-triangles 500")
            && message.contains(&format!("{:.4} px", stats["error_bound_px"].as_f64().unwrap()))
    );
    assert!(stats["triangles"].as_u64() <= Some(500));
}

#[test]
fn each_mistake_gives_one_error_and_harms_no_file() {
    let site = Site::new();
    let dem = site.read("dem.tif");
    std::fs::write(site.0.path().join("cut.tif"), &dem[..dem.len() / 2]).unwrap();
    std::fs::write(site.0.path().join("notes.tif"), "these are not heights").unwrap();
    std::fs::write(site.0.path().join("old.png"), "old").unwrap();
    for (arguments, status, words) in [
        ("absent.tif", 1, "absent.tif"),
        ("cut.tif", 1, "cut.tif: the file is truncated"),
        ("notes.tif", 1, "not a TIFF"),
        (".", 1, "in this directory, ./cut.tif"),
        ("dem.tif --eye 1,2,3 --target 1,2,3", 2, "same point"),
        ("dem.tif --eye 1,2", 2, "3 numbers"),
        ("dem.tif --eye 1e300,0,0", 2, "within"),
        ("dem.tif --max-error -1", 2, "0 px or more"),
        ("dem.tif --max-error nan", 2, "0 px or more"),
        ("dem.tif --fov 180", 2, "field of view"),
        ("dem.tif --size 0x9", 2, "at least 1"),
        ("dem.tif --size 999999x9", 1, "limit"),
        ("dem.tif --sun 0,100", 2, "sun"),
        ("dem.tif --z-scale 0", 1, "scale"),
        ("dem.tif --depth dem.tif", 2, "also the input"),
        ("dem.tif --depth depth.png", 2, ".tif"),
        ("dem.tif --stats absent/a.json", 1, "absent/a.json"),
    ] {
        assert_refused(&mut site.command(&format!("render -o old.png {arguments}")), status, words);
    }
    assert_refused(
        site.command("render dem.tif -o old.png").env("WGPU_BACKEND", "none"),
        1,
        "no graphics adapter",
    );
    assert_eq!((site.read("old.png"), site.read("dem.tif")), (b"old".to_vec(), dem));
    assert_eq!(std::fs::read_dir(site.0.path()).unwrap().count(), 4);
}
