//! A stale sidecar neither applies to a new raster nor is deleted.

use super::{SMALL_RENDER, assert_fails_cleanly, write_file};
use crate::site::Site;

const AUX_XML: &str = "<PAMDataset><GeoTransform>5, 77, 0, 5, 0, -77</GeoTransform></PAMDataset>";
const WORLD_FILE: &str = "77\n0\n0\n-77\n5\n5\n";
const PRJ_IN_FEET: &str = r#"LOCAL_CS["site",UNIT["foot",0.3048]]"#;

#[test]
fn generate_renames_the_sidecars_that_would_override_its_output() {
    let site = Site::new();
    let generate = "generate --size 9x9 -o a.tif";
    site.run(generate);
    let expected_info = site.run("info a.tif --json");
    for index in [1, 2] {
        let sidecars = [
            ("a.tif", "aux.xml", AUX_XML),
            ("a.tif", "msk", "mask"),
            ("a.tif", "OVR", "overviews"),
            ("a", "tfw", WORLD_FILE),
        ];
        for (base, suffix, contents) in sidecars {
            write_file(&site, &format!("{base}.{suffix}"), contents);
        }
        let [_, notes] = site.run(generate);
        assert_eq!(notes.matches("note: renamed").count(), sidecars.len(), "{notes}");
        assert_eq!(site.run("info a.tif --json"), expected_info);
        for (base, suffix, contents) in sidecars {
            assert_eq!(site.read(format!("{base}.stale-{index}.{suffix}")), contents.as_bytes());
        }
    }
    write_file(&site, "a.prj", PRJ_IN_FEET);
    site.run(generate);
    assert_eq!(site.run("info a.tif --json"), expected_info);
    assert_eq!(site.read("a.stale-1.prj"), PRJ_IN_FEET.as_bytes());
}

#[test]
fn render_and_fly_rename_the_sidecars_of_their_rasters() {
    let site = Site::new();
    let names = ["a.pgw", "depth.tif.aux.xml", "depth.wld", "frames/frame_000000.png.aux.xml"];
    names.iter().for_each(|name| write_file(&site, name, "old"));
    site.run(&format!("render dem.tif -o a.png --depth depth.tif {SMALL_RENDER}"));
    site.run(&format!("fly dem.tif -o frames --frames 1 {SMALL_RENDER}"));
    assert_eq!(names.map(|name| site.0.path().join(name).exists()), [false; 4]);
    assert_eq!(site.read("depth.stale-1.wld"), b"old");
}

#[test]
fn a_sidecar_of_another_file_is_never_renamed() {
    let site = Site::new();
    write_file(&site, "roads.shp", "shapes");
    write_file(&site, "roads.prj", PRJ_IN_FEET);
    assert_fails_cleanly(&site, "generate --size 9x9 -o roads.tif", 1, "may belong to roads.shp");
    // A `.prj` does not apply to a raster with no geotransform.
    assert_eq!(site.run(&format!("render dem.tif -o roads.png {SMALL_RENDER}"))[1], "");
    assert_eq!(site.read("roads.prj"), PRJ_IN_FEET.as_bytes());

    write_file(&site, "dem.png.ovr", site.read("dem.tif"));
    assert_fails_cleanly(
        &site,
        "render dem.png.ovr -o dem.png",
        2,
        "dem.png.ovr is also the input",
    );
}
