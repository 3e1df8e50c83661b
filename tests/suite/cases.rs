//! Small inputs with known results, listed in `cases.json` in the directory that `TERRAFAN_CASES` names.

use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::Output;

use serde::Deserialize;
use serde_json::{Map, Value};
use terrafan::glam::DVec3;

use crate::site::Site;

const VARIABLE: &str = "TERRAFAN_CASES";

#[derive(Deserialize)]
struct Case {
    group: String,
    name: String,
    arguments: Vec<String>,
    expected: Map<String, Value>,
}

fn copy_directory(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_directory(&entry.path(), &to.join(entry.file_name())),
            false => {
                fs::write(to.join(entry.file_name()), fs::read(entry.path()).unwrap()).unwrap()
            }
        }
    }
}

/// The RGB value of a PNG's pixel at `position`, in fractions of its size.
fn read_pixel(png: &[u8], position: [f64; 2]) -> Vec<f64> {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut bytes).unwrap();
    let (x, y) = (position[0] * f64::from(info.width), position[1] * f64::from(info.height));
    let start = y as usize * info.line_size + x as usize * info.color_type.samples();
    bytes[start..start + 3].iter().map(|&level| level.into()).collect()
}

fn measure_obj(text: &str) -> Vec<f64> {
    let parse_vertex = |line: &str| {
        let numbers = line.strip_prefix("v ")?.split_whitespace().map(|word| word.parse().unwrap());
        Some(DVec3::from_slice(&Vec::from_iter(numbers)))
    };
    let vertices = || text.lines().filter_map(parse_vertex);
    (vertices().reduce(DVec3::max).unwrap() - vertices().reduce(DVec3::min).unwrap())
        .to_array()
        .into()
}

fn check_case(site: &Site, Case { name, arguments, expected, .. }: &Case) {
    let Output { status, stdout, stderr } =
        site.command(&arguments[0]).args(&arguments[1..]).output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let error_word = expected.get("error_naming");
    if let Some(word) = error_word.or(expected.get("or_error_naming").filter(|_| !status.success()))
    {
        assert_eq!(status.code(), Some(1), "{name}: {stderr}");
        assert!(stderr.to_lowercase().contains(word.as_str().unwrap()), "{name}: {stderr}");
        return;
    }
    assert!(status.success(), "{name}: {stderr}");

    let get_tolerance = |key: &str| expected.get(key).map_or(0.0, |value| value.as_f64().unwrap());
    let to_numbers = |value: &Value| -> Vec<f64> {
        value.as_f64().map_or_else(|| Vec::deserialize(value).unwrap(), |number| vec![number])
    };
    let read_info = |key: &str| to_numbers(&serde_json::from_str::<Value>(&stdout).unwrap()[key]);
    for (key, value) in expected {
        let (actual, absolute_tolerance) = match key.as_str() {
            "elevations_m" => {
                let heights_m = stdout.lines().map(|line| line.parse().unwrap_or(f64::NAN));
                (heights_m.collect(), get_tolerance("tolerance_m"))
            }
            "min" | "max" => (read_info(key), get_tolerance("tolerance_m")),
            "width" | "height" | "nodata_cells" | "xy_unit_m" => (read_info(key), 1e-12),
            "mesh_extents_m" => {
                (measure_obj(str::from_utf8(&site.read("output.obj")).unwrap()), 0.0)
            }
            "centre_texel_rgb" => {
                let glb = site.read("output.glb");
                let start = memchr::memmem::find(&glb, b"\x89PNG").unwrap();
                (read_pixel(&glb[start..], [0.5, 0.5]), get_tolerance("tolerance_levels"))
            }
            "centre_pixel_is_grey" => {
                let rgb = read_pixel(&site.read("output.png"), [0.5, 0.5]);
                let is_grey =
                    rgb.iter().all(|level| *level > 16.0 && (level - rgb[1]).abs() <= 12.0);
                assert!(is_grey, "{name}: {rgb:?}");
                continue;
            }
            "top_left_pixel_is_black" => {
                let rgb = read_pixel(&site.read("output.png"), [0.0, 0.0]);
                assert!(rgb.iter().all(|&level| level <= 8.0), "{name}: {rgb:?}");
                continue;
            }
            "gdal_elevations_m" | "or_error_naming" => continue,
            _ if key.contains("tolerance") => continue,
            _ => panic!("{name}: the key {key} is unknown"),
        };
        let (numbers, relative_tolerance) =
            (to_numbers(value), get_tolerance("relative_tolerance"));
        let is_close = |(actual, expected): (&f64, &f64)| {
            (actual - expected).abs() <= absolute_tolerance + relative_tolerance * expected.abs()
        };
        assert!(
            actual.len() == numbers.len() && actual.iter().zip(&numbers).all(is_close),
            "{name}: {key} is {actual:?}, expected {numbers:?}"
        );
    }
}

fn check_group(group: &str) {
    let directory =
        PathBuf::from(std::env::var_os(VARIABLE).unwrap_or_else(|| panic!("set {VARIABLE}")));
    let site = Site::new();
    copy_directory(&directory, site.0.path());
    let mut cases: Vec<Case> = serde_json::from_slice(&site.read("cases.json")).unwrap();
    cases.retain(|case| case.group == group);
    assert!(!cases.is_empty(), "no case is in the group {group}");
    cases.iter().for_each(|case| check_case(&site, case));
}

macro_rules! test_groups {
    ($($group:ident),*) => {$(
        #[test]
        #[ignore = "needs TERRAFAN_CASES"]
        fn $group() {
            check_group(stringify!($group));
        }
    )*};
}

test_groups!(directory, scale, planetary, nodata, text, metadata, drape);
