//! Many files as one terrain, by a folder, a list or a VRT.

use std::process::Command;

use terrafan::glam::{UVec2, dvec2};
use terrafan::{Baker, Cache, Dataset, Dem, Input, ReadOptions};

use crate::geotiff_rows::bits_in_runs;
use crate::grids::*;

fn land(col: usize, row: usize) -> f64 {
    (col + 100 * row) as f64
}

/// The part of `land` that starts at a column and a row, where cells are 30 m.
fn tile(size: [usize; 2], [left, top]: [usize; 2]) -> String {
    let corner = [5e5 + 30.0 * left as f64, 4e6 - 30.0 * (top + size[1]) as f64, 30.0];
    asc(size, corner, |col, row| land(left + col, top + row))
}

#[test]
fn a_folder_of_tiles_with_gaps_and_shared_edges_is_one_grid() {
    let folder = Folder::new();
    folder.put("b.asc", tile([5, 5], [0, 0]));
    // Its hole on the shared edge lets the other tile's height through.
    folder.put("east/a.txt", tile([6, 5], [4, 0]).replace("\n104 ", "\n-9999 "));
    folder.put("south.asc", tile([5, 3], [0, 5]));
    folder.put("readme.txt", "Tiles of 2019\n1 2 3\nSee the licence.\n");
    folder.put("preview.png", png(1, png::ColorType::Rgb, png::BitDepth::Eight, &[1, 2, 3]));
    folder.put("._b.asc", "resource fork");
    folder.put("all.vrt", vrt([1, 1], ""));

    let dem = read(folder.path());
    let expected = Dem::from_fn(UVec2::new(10, 8), 30.0, |col, row| {
        if col > 4 && row > 4 { f32::NAN } else { land(col as usize, row as usize) as f32 }
    });
    assert_eq!(heights(&dem), heights(&expected));
    assert_placed(&dem, [5e5, 30.0, 0.0, 4e6, 0.0, -30.0]);
    assert!(is_noted(&dem, "preview.png"));

    let names = ["south.asc", "east", "b.asc", "b.asc"].map(|name| folder.path().join(name));
    let mut list = Dataset::open_all(&names, &ReadOptions::default()).unwrap();
    for rows in [8, 1, 3] {
        assert_eq!(bits_in_runs(&mut list, rows), bits_in_runs(&mut &expected, 8));
    }
    assert_eq!(list.value(UVec2::new(9, 4)).unwrap(), 409.0);
}

#[test]
fn tiles_in_other_units_are_converted() {
    let folder = Folder::new();
    folder.put("a.asc", tile([2, 2], [0, 0]));
    folder.put("b.asc", tile([2, 2], [2, 0]));
    let feet = "<PAMDataset><PAMRasterBand><UnitType>feet</UnitType></PAMRasterBand></PAMDataset>";
    folder.put("b.asc.aux.xml", feet);
    assert_eq!(heights(&read(folder.path()))[..4], [0.0, 1.0, 0.6096, 0.9144].map(Some));
}

#[test]
fn tiles_either_side_of_the_antimeridian_are_neighbours() {
    let folder = Folder::new();
    folder.put("S17W180.hgt", hgt());
    folder.put("S17W180.hgt.zip", zip(&[("S17W180.hgt", &hgt())]));
    folder.put("S17E179.hgt.gz", gzip(&hgt()));
    let dem = read(folder.path());
    let cell = 1.0 / 120.0;
    assert_eq!(dem.meta.size, UVec2::new(241, 121));
    assert_placed(&dem, [179.0 - cell / 2.0, cell, 0.0, -16.0 + cell / 2.0, 0.0, -cell]);
    assert_eq!(dem.meta.cell_at(dvec2(-179.5, -16.0)), Some(UVec2::new(180, 0)));
    assert_eq!([dem.values[60], dem.values[180]], [60.0; 2]);
}

#[test]
fn tiles_that_do_not_fit_are_both_named() {
    let other_zone = UTM_PRJ.replace("-111.0", "-117.0");
    for (place, prj, words) in [
        ([500_120.0, 4e6, 30.0], other_zone.as_str(), "(EPSG:26912 and EPSG:26911)"),
        ([500_120.0, 4e6, 30.0], "", "(EPSG:26912 and none)"),
        ([500_120.0, 4e6, 10.0], UTM_PRJ, "differ in size"),
        ([500_135.0, 4e6, 30.0], UTM_PRJ, "offset by 0.50"),
        ([500_000.0, 4e6, 30.0], UTM_PRJ, "the same ground"),
        ([3_500_000.0, 7e6, 30.0], UTM_PRJ, "nearly all"),
    ] {
        let folder = Folder::new();
        folder.put("one.asc", ASC);
        folder.put("one.prj", UTM_PRJ);
        folder.put("two.asc", asc([4, 3], place, land));
        folder.put("two.prj", prj);
        assert_unread(folder.path(), &ReadOptions::default(), &["one.asc", "two.asc", words]);
    }
    let folder = Folder::new();
    assert_unread(folder.path(), &ReadOptions::default(), &["no file holds heights"]);
    folder.put("one.asc", ASC);
    folder.put("two.asc", tile([2, 2], [4, 0]).replace("105", "x"));
    assert_unread(folder.path(), &ReadOptions::default(), &["two.asc: line 8"]);
}

#[cfg(unix)]
#[test]
fn a_row_of_more_tiles_than_may_be_open_is_read() {
    let folder = Folder::new();
    for i in 0..2000 {
        folder.put(&format!("{i}.asc"), tile([2, 3], [i % 1000 * 2, i / 1000 * 3]));
    }
    let line = r#"ulimit -n 128 && "$0" info "$1" --json"#;
    let mut command = Command::new("sh");
    let output = command.args(["-c", line, env!("CARGO_BIN_EXE_terrafan")]).arg(folder.path());
    let output = output.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let info: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let found = ["width", "height", "max", "nodata_cells"].map(|key| info[key].as_f64().unwrap());
    assert_eq!(found, [2000.0, 6.0, 2499.0, 0.0]);
}

#[test]
fn a_vrt_lays_out_parts_of_files() {
    let folder = Folder::new();
    folder.put("tiles/a.asc", ASC);
    let scaled = "<NODATA>31</NODATA><ScaleRatio>2</ScaleRatio><ScaleOffset>1</ScaleOffset>";
    let sources = source("tiles/a.asc", [0, 0, 4, 3], [-2, -1, 4, 3], "")
        + &source("tiles\\a.asc", [0, 1, 3, 2], [2, 1, 3, 2], scaled);
    let dem = folder.read("a.vrt", vrt([4, 3], &format!("<NoDataValue>23</NoDataValue>{sources}")));
    let expected = [22, 0, 0, 0, 32, 1500, 41, -41, 0, 0, 61, 0];
    assert_eq!(heights(&dem), expected.map(|z| (z != 0).then_some(z as f32)));
    assert_placed(&dem, PLACE);
    assert_eq!(dem.meta.georeference.epsg, Some(26912));
}

#[test]
fn a_vrt_reads_only_plain_local_files() {
    let (folder, whole) = (Folder::new(), [0, 0, 4, 3]);
    let naming = |name: &str| vrt([4, 3], &source(name, whole, whole, ""));
    folder.put("a.asc", ASC);
    folder.put("other.vrt", naming("a.vrt"));
    for (xml, words) in [
        (naming("a.vrt"), "this VRT or another"),
        (naming("other.vrt"), "this VRT or another"),
        (naming("/vsicurl/a.asc"), "only plain local files"),
        (naming("https://tiles.invalid/a.asc"), "only plain local files"),
        (naming(r"\\tiles.invalid\share\a.asc"), "only plain local files"),
        (naming("absent.tif"), "absent.tif"),
        (naming("."), "plain file"),
        (vrt([4, 3], &source("a.asc", whole, [0, 0, 2, 2], "")), "resamples"),
        (vrt([4, 3], &source("a.asc", whole, whole, "<LUT>0:1</LUT>")), "filters"),
        (vrt([900_000, 900_000], &source("a.asc", whole, whole, "")), "nearly all"),
        (naming("a.asc").replacen(' ', " subClass=\"VRTWarpedDataset\" ", 1), "warps"),
        (format!("<!DOCTYPE a [<!ENTITY b \"a.asc\">]>{}", naming("&b;")), "XML"),
    ] {
        folder.refuses("a.vrt", xml, words);
    }
}

#[test]
fn the_cache_follows_every_tile_and_side_file() {
    let (folder, store) = (Folder::new(), Folder::new());
    let cache = Cache { folder: store.path().into(), ..Cache::default() };
    // Far enough apart to make more samples than are baked in memory.
    folder.put("a.asc", tile([3, 3], [0, 0]));
    folder.put("b.asc", tile([3, 3], [5800, 5800]).replace("585", "1"));
    let highest = || {
        let (input, mut is_baked) =
            (Input::open(folder.path(), &Default::default()).unwrap(), false);
        let terrain = input.terrain(&Baker::Cpu, &cache, &mut |_| is_baked = true).unwrap();
        (terrain.range_m()[1], is_baked)
    };
    assert_eq!([highest(), highest()], [(586_002.0, true), (586_002.0, false)]);
    let scale = "<PAMDataset><PAMRasterBand><Scale>0.125</Scale></PAMRasterBand></PAMDataset>";
    folder.put("b.asc.aux.xml", scale);
    assert_eq!(highest(), (73_250.25, true));
}
