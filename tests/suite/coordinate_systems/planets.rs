//! Bodies other than the Earth, equirectangular globes, and values that are radii.

use std::f64::consts::TAU;
use std::io::Cursor;

use terrafan::glam::{DVec2, dvec2, ivec2};
use terrafan::{Dem, ReadOptions, Terrain};

use super::support::write_grid;
use crate::grids::{Folder, read};
use crate::imagery::{QUADRANTS, corners, drape, quadrants};
use crate::site::Site;

const MOON_RADIUS_M: f64 = 1_737_400.0;
const MOON_DEGREES: &str = "+proj=longlat +R=1737400";
const MOON_METRES: &str = "+proj=eqc +R=1737400";
/// The length of 5° on the Moon's equator.
const CELL_M: f64 = TAU * MOON_RADIUS_M / 72.0;

fn get_elevation_m(column: usize, row: usize) -> f64 {
    -4000.0 + 8.0 * column as f64 + 16.0 * row as f64
}

/// The RGB of the centre pixel and of the top left one.
fn render_pixels(crs: &str, centre: DVec2, cell_size: f64, options: &str) -> [[u8; 3]; 2] {
    let (site, directory) = (Site::new(), Folder::new());
    let path = write_grid(&directory, crs, [72, 36], centre, cell_size, get_elevation_m);
    let line = format!("render --size 64x36 -o out.png{options}");
    assert!(site.command(&line).arg(path).status().unwrap().success());
    let mut reader = png::Decoder::new(Cursor::new(site.read("out.png"))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let channel_count = reader.next_frame(&mut bytes).unwrap().color_type.samples();
    [18 * 64 + 32, 0].map(|index| *bytes[index * channel_count..].first_chunk().unwrap())
}

#[test]
fn a_projected_body_is_grey_under_a_black_sky() {
    let mars = "+proj=eqc +a=3396190 +b=3376200";
    for (crs, centre, cell_size, options) in [
        (mars, dvec2(8.14e6, -2.7e5), 30.0, ""),
        (mars, dvec2(8.14e6, -2.7e5), 30.0, " --cell-size 50"),
        ("+proj=stere +lat_0=-90 +R=1737400", DVec2::ZERO, 30.0, ""),
        (MOON_METRES, DVec2::ZERO, CELL_M, ""),
    ] {
        let [ground @ [red, _, blue], sky] = render_pixels(crs, centre, cell_size, options);
        assert!(red > 40 && red.abs_diff(blue) < 20, "{crs}: {ground:?}");
        assert_eq!(sky, [0; 3], "{crs}");
    }
}

#[test]
fn an_equirectangular_globe_has_the_shape_of_its_degrees() {
    let directory = Folder::new();
    let open = |crs, centre, cell_size| {
        let path = write_grid(&directory, crs, [72, 36], centre, cell_size, get_elevation_m);
        Terrain::new(read(path)).unwrap()
    };
    let expected = open(MOON_DEGREES, dvec2(180.0, 0.0), 5.0);
    let terrain = open("+proj=eqc +lon_0=180 +x_0=1000 +R=1737400", dvec2(1000.0, 0.0), CELL_M);
    for sample in [ivec2(0, 0), ivec2(20, 9), ivec2(71, 35)] {
        let [position, expected] =
            [&terrain, &expected].map(|t| t.position(sample).unwrap().unwrap());
        assert!(position.abs_diff_eq(expected, 1e-3), "{sample}: {position} is not {expected}");
    }
    let input =
        terrain.placement().input_from_world(terrain.position(ivec2(1, 0)).unwrap().unwrap());
    assert!(input.truncate().abs_diff_eq(dvec2(1000.0 - 34.5 * CELL_M, 17.5 * CELL_M), 1e-3));

    let imagery = drape(&terrain, directory.put("map.png", quadrants(720, 360))).unwrap();
    assert_eq!(corners(&terrain, &imagery), QUADRANTS);
    assert_eq!(imagery.colour_at(dvec2(72.0, 0.0), 0).unwrap(), QUADRANTS[0], "the seam is joined");
}

#[test]
fn a_tfan_with_only_a_projection_lies_on_its_globe() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/version_2_moon.tfan");
    let (terrain, directory) = (Terrain::open(path).unwrap(), Folder::new());
    let radius_m = terrain.position(ivec2(3, 1)).unwrap().unwrap().length();
    assert!((radius_m - MOON_RADIUS_M - 10.0).abs() < 1e-3, "{radius_m}");
    let imagery = drape(&terrain, directory.put("map.png", quadrants(720, 360))).unwrap();
    assert_eq!(corners(&terrain, &imagery), QUADRANTS);
}

#[test]
fn radii_become_elevations() {
    let directory = Folder::new();
    let km = "<UnitType>km</UnitType>";
    for (crs, cell_size) in [(MOON_DEGREES, 5.0), (MOON_METRES, 30.0)] {
        // A stored value is `elevation * scale + offset`.
        for (band, [scale, offset]) in [
            ("", [1.0, 0.0]),
            ("<Offset>1737400</Offset><Scale>0.5</Scale>", [2.0, 0.0]),
            ("", [1.0, MOON_RADIUS_M]),
            (km, [1e-3, 1737.4]),
            ("", [1e-3, 1737.4]),
            ("<Offset>1737.4</Offset>", [1e-3, 0.0]),
        ] {
            let xml = format!("<PAMDataset><PAMRasterBand>{band}</PAMRasterBand></PAMDataset>");
            directory.put("dem.asc.aux.xml", xml);
            let get_value = |column, row| get_elevation_m(column, row) * scale + offset;
            let dem =
                read(write_grid(&directory, crs, [72, 36], DVec2::ZERO, cell_size, get_value));
            let range_m = DVec2::from(dem.range_m().unwrap());
            assert!(range_m.abs_diff_eq(dvec2(-4000.0, -2872.0), 0.1), "{crs} {band}: {range_m}");
        }
    }
}

#[test]
fn elevations_near_the_radius_in_kilometres_stay() {
    let directory = Folder::new();
    let get_value = |column, _| 1720.0 + column as f64 / 2.0;
    let path = write_grid(&directory, MOON_METRES, [72, 36], DVec2::ZERO, 30.0, get_value);
    assert_eq!(read(path).range_m(), Some([1720.0, 1755.5]));

    let path = write_grid(&directory, MOON_METRES, [4, 4], DVec2::ZERO, 30.0, |_, _| MOON_RADIUS_M);
    let options = ReadOptions { z_offset_m: Some(0.0), ..ReadOptions::default() };
    assert_eq!(Dem::open(path, &options).unwrap().range_m(), Some([MOON_RADIUS_M; 2]));
}

#[test]
fn cameras_and_queries_on_an_equirectangular_globe_are_in_metres() {
    let (site, directory) = (Site::new(), Folder::new());
    let path = write_grid(&directory, MOON_METRES, [72, 36], DVec2::ZERO, CELL_M, |_, _| 100.0);
    for line in [
        "render --size 64x36 -o out.png --eye 2e6,1e6,3e5 --target 2e6,1.5e6,0",
        "render --size 64x36 -o top.png --ortho",
        "fly --size 64x36 -o frames --frames 2",
    ] {
        assert!(site.command(line).arg(&path).status().unwrap().success(), "{line}");
    }
    let terrain = Terrain::new(read(path)).unwrap();
    let height_m = terrain.height_m(dvec2(10.5, 7.5) * CELL_M).unwrap().unwrap();
    assert!((height_m - 100.0).abs() < 1e-3, "{height_m}");
    assert!(terrain.height_m(dvec2(0.0, 19.0 * CELL_M)).is_err());

    let keyframe = |time_s, x| {
        let eye = dvec2(x, 1e6).extend(1e5);
        terrafan::Keyframe { time_s, eye, target: eye.with_z(0.0) }
    };
    let path = terrafan::CameraPath::new(vec![keyframe(0.0, 1e6), keyframe(2.0, 2e6)]).unwrap();
    let camera = path.place(terrain.overview(60.0, [64, 36].into()), 1.0, terrain.placement());
    assert!(camera.eye.abs_diff_eq(dvec2(1.5e6, 1e6).extend(1e5), 1e-3), "{}", camera.eye);
}
