//! Undeclared fill is nodata, and real extremes are not.

use std::path::Path;

use png::{BitDepth, ColorType};
use terrafan::glam::UVec2;
use terrafan::{Dataset, Dem, Encoding, ReadOptions, Source};
use tiff::encoder::colortype::{Gray16, Gray32Float};

use super::{create_grid, get_hill_height, write_tile};
use crate::geotiff::Tags;
use crate::grids::{Folder, assert_unread, heights, is_noted, png, read};

const SIDE: u32 = 48;

/// A function of a column and a row.
type CellFunction<T> = fn(u32, u32) -> T;

/// Asserts that `path` holds `expected`, whose NaNs are nodata, however its rows are read.
#[track_caller]
fn assert_values(path: &Path, options: &ReadOptions, expected: &[f32], label: &str) {
    let is_equal = |a: &[f32], b: &[f32]| {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b || (a.is_nan() && b.is_nan()))
    };
    assert!(is_equal(&Dem::open(path, options).unwrap().values, expected), "{label}: whole");

    let mut dataset = Dataset::open(path, options).unwrap();
    let size = dataset.metadata().size;
    let run_rows = size.y.div_ceil(16) as usize;
    for (index, expected) in expected.chunks(run_rows * size.x as usize).enumerate().rev() {
        let mut run = vec![0.0; expected.len()];
        dataset.read_rows((index * run_rows) as u32, &mut run).unwrap();
        assert!(is_equal(&run, expected), "{label}: run {index}");
    }
    for cell in [UVec2::ZERO, size / 2, size - 1] {
        let value = Dataset::open(path, options).unwrap().value(cell).unwrap();
        let expected = expected[(cell.y * size.x + cell.x) as usize];
        assert!(is_equal(&[value], &[expected]), "{label}: {value} at {cell}");
    }
}

/// Asserts that the values that `get_fill` gives are nodata, and those of `get_height` are kept.
#[track_caller]
fn assert_fill_cleared(
    size: [u32; 2],
    get_height: impl Fn(u32, u32) -> f32,
    get_fill: impl Fn(u32, u32) -> Option<f32>,
    label: &str,
) {
    let directory = Folder::new();
    let stored = create_grid(size, |x, y| get_fill(x, y).unwrap_or(get_height(x, y)));
    let expected = create_grid(size, |x, y| get_fill(x, y).map_or(get_height(x, y), |_| f32::NAN));
    let tags = Tags { nodata: Some("-1234"), ..Tags::default() };
    let path = write_tile::<Gray32Float>(&directory, "a.tif", [0, size[0]], &stored, tags);
    assert_values(&path, &ReadOptions::default(), &expected, label);
    let keeping = ReadOptions { nodata: Some(f64::NAN), ..ReadOptions::default() };
    assert!(Dem::open(&path, &keeping).unwrap().values == stored, "{label}");
}

fn get_distance_from_centre(column: u32, row: u32, side: u32) -> f32 {
    UVec2::new(column, row).as_vec2().distance(UVec2::splat(side / 2).as_vec2())
}

#[test]
fn known_fills_and_impossible_values_are_nodata() {
    let fills =
        [-999.0, -9999.0, -32768.0, -88888.0, 9999.0, 32767.0, 65535.0, 5e4, 1e9, 1.70141e38];
    for fill in fills {
        let shapes: [(&str, CellFunction<bool>); 4] = [
            ("margin", |column, _| column < 8),
            ("whole rows", |_, row| row < 9),
            ("one sample", |column, row| [column, row] == [SIDE / 2; 2]),
            ("nearly all", |column, row| column < 45 || row < 45),
        ];
        for (name, is_fill) in shapes {
            let get_fill = |column, row| is_fill(column, row).then_some(fill);
            assert_fill_cleared([SIDE; 2], get_hill_height, get_fill, &format!("{fill}, {name}"));
        }
    }
}

#[test]
fn several_fills_in_one_raster_are_all_nodata() {
    let fills = [-9999.0, -32767.0, -32768.0, 32767.0, 65535.0, 1e9, 3e9, -1e20];
    let get_fill = |column, row| fills.get(column as usize).copied().filter(|_| row < 2);
    assert_fill_cleared([SIDE; 2], get_hill_height, get_fill, "several");
}

#[test]
fn fill_is_found_beside_any_kind_of_height() {
    let kinds: [(&str, f32, CellFunction<f32>); 5] = [
        ("sea floor", -9999.0, |column, row| (column * SIDE + row) as f32 * 5.0 - 7800.0),
        ("feet", 65535.0, |column, row| get_hill_height(column, row) * 41.0),
        ("millimetres", -9999.0, |column, row| get_hill_height(column, row) * 1000.0),
        ("radii", 32767.0, |column, row| get_hill_height(column, row) + 1_737_400.0),
        ("radii", 1e9, |column, row| get_hill_height(column, row) + 3_396_190.0),
    ];
    for (name, fill, get_height) in kinds {
        assert_fill_cleared([SIDE; 2], get_height, |_, row| (row == 0).then_some(fill), name);
    }
}

#[test]
fn real_extremes_are_heights() {
    fn get_cone(column: u32, row: u32, radius: f32) -> f32 {
        (1.0 - get_distance_from_centre(column, row, SIDE) / radius).max(0.0)
    }
    let surfaces: [(&str, CellFunction<f32>); 12] = [
        ("trench", |column, row| -9999.0 * get_cone(column, row, 6.0)),
        ("abyssal plain", |_, row| (row as f32 * 150.0 - 11_000.0).max(-9999.0)),
        ("peak", |column, row| 65535.0 * get_cone(column, row, 3.0)),
        ("plateau", |column, row| (2e5 * get_cone(column, row, 20.0)).min(65535.0)),
        ("ramp by rows", |_, row| (row as f32 * 1500.0).min(65535.0)),
        ("radii", |column, row| 1_737_400.0 + get_hill_height(column, row)),
        ("radii beside zeros", |x, y| if x < 9 { 0.0 } else { 1_737_400.0 + y as f32 }),
        ("constant radius", |_, _| 3_396_190.0),
        ("cliffs in mm", |x, y| if x < 44 { 0.0 } else { 1000.0 * get_hill_height(x, y) }),
        ("terraces in mm", |column, _| (column / 4) as f32 * 50_000.0),
        ("unitless", |column, row| get_hill_height(column, row) * 1e12),
        ("exponential", |column, _| 2_f32.powi(column as i32)),
    ];
    for (name, get_height) in surfaces {
        assert_fill_cleared([SIDE; 2], get_height, |_, _| None, name);
    }
}

#[test]
fn a_sampled_survey_misses_neither_fill_nor_a_narrow_peak() {
    const LARGE_SIDE: u32 = 1100;
    let size = [LARGE_SIDE; 2];
    let get_peak = |column, row| {
        let cone = 65535.0 - 8000.0 * get_distance_from_centre(column, row, LARGE_SIDE);
        get_hill_height(column, row).max(cone)
    };
    let get_margin = |column, _| (column < 9).then_some(-9999.0);
    assert_fill_cleared(size, get_peak, get_margin, "peak");
    assert_fill_cleared(size, get_hill_height, |_, row| (row < 3).then_some(32767.0), "top rows");
    assert_fill_cleared(size, get_hill_height, |_, row| (row > 2).then_some(-9999.0), "island");
}

#[test]
fn a_flat_or_two_level_heightmap_keeps_its_levels() {
    let directory = Folder::new();
    for levels in [[65535_u16, 65535], [32767, 32767], [0, 65535]] {
        let bytes = [levels, levels]
            .as_flattened()
            .iter()
            .flat_map(|v| v.to_be_bytes())
            .collect::<Vec<_>>();
        let dem = directory.read("a.png", png(2, ColorType::Grayscale, BitDepth::Sixteen, &bytes));
        assert_eq!(dem.values[..2], levels.map(f32::from));
    }
}

#[test]
fn a_tile_of_one_value_is_fill_or_a_plateau_as_its_neighbours_show() {
    let size = [SIDE; 2];
    let hill = create_grid(size, |column, row| get_hill_height(column, row) as u16);
    let ramp = create_grid(size, |column, _| 60_000 + 115 * column as u16);
    for (terrain, expected_top) in [(hill, f32::NAN), (ramp, 65535.0)] {
        let directory = Folder::new();
        let top = create_grid(size, |_, _| 65535);
        for (index, values) in (0..).zip([&terrain, &top, &top]) {
            let name = format!("{index}.tif");
            write_tile::<Gray16>(&directory, &name, [index * SIDE, SIDE], values, Tags::default());
        }
        let expected = create_grid([3 * SIDE, SIDE], |column, row| match column < SIDE {
            true => terrain[(row * SIDE + column) as usize].into(),
            false => expected_top,
        });
        assert_values(directory.path(), &ReadOptions::default(), &expected, "mosaic");
        assert_eq!(is_noted(&read(directory.path()), "65535"), expected_top.is_nan());
    }
}

#[test]
fn an_earlier_tile_shows_through_fill() {
    let directory = Folder::new();
    write_tile::<Gray32Float>(&directory, "a.tif", [0, 4], &[1.0, 2.0, 3.0, 4.0], Tags::default());
    let values = [-9999.0, 5.0, 6.0, 7.0];
    write_tile::<Gray32Float>(&directory, "b.tif", [3, 4], &values, Tags::default());
    assert_eq!(heights(&read(directory.path())), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0].map(Some));
}

#[test]
fn black_is_nodata_and_the_wrong_encoding_is_an_error() {
    let directory = Folder::new();
    let encodings = [
        (Encoding::TerrainRgb, "terrain-rgb", [10_000, 10]),
        (Encoding::Terrarium, "terrarium", [32768, 256]),
    ];
    for (encoding, name, [offset, steps_per_metre]) in encodings {
        let get_height =
            |column: u32, row| (column > 0).then(|| get_hill_height(column, row) as u32);
        let pixels = create_grid([SIDE; 2], |column, row| {
            let packed = get_height(column, row).map_or(0, |m| (m + offset) * steps_per_metre);
            let [_, red, green, blue] = packed.to_be_bytes();
            [red, green, blue]
        });
        let path = directory
            .put("a.png", png(SIDE, ColorType::Rgb, BitDepth::Eight, pixels.as_flattened()));
        let expected =
            create_grid([SIDE; 2], |x, y| get_height(x, y).map_or(f32::NAN, |m| m as f32));
        for (given, ..) in encodings {
            let options = ReadOptions { encoding: Some(given), ..ReadOptions::default() };
            if given == encoding {
                assert_values(&path, &options, &expected, name);
            } else {
                assert_unread(&path, &options, &["impossible", &format!("pass --encoding {name}")]);
            }
        }
    }
}
