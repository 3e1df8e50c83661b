//! `probe`, and what the commands say of their input.

use crate::grids::{ASC, UTM_PRJ, asc, png};
use crate::site::{Site, assert_refused};

fn put(site: &Site, name: &str, bytes: impl AsRef<[u8]>) {
    std::fs::write(site.0.path().join(name), bytes).unwrap();
}

#[test]
fn probe_answers_in_order_from_a_source_and_from_its_bake() {
    let site = Site::new();
    site.run("bake dem.tif -o dem.tfan --lod cpu");
    for name in ["dem.tif", "dem.tfan"] {
        let places = "--at -2085,-1765 --cell 20,3 --cell 0,0 --at -2071,-1779 --z-offset 0.5";
        assert_eq!(site.run(&format!("probe {name} {places}"))[0], "900.5\nnodata\n432.5\n900.5\n");
        for (place, words) in [
            (" --cell 60,0", "columns are 0 to 59"),
            (" --cell 0,0 --at 0,0", "outside the grid"),
            (" --cell -1,0", "whole numbers"),
            ("", "--cell"),
        ] {
            assert_refused(&mut site.command(&format!("probe {name}{place}")), 2, words);
        }
    }
    assert_refused(&mut site.command("info dem.tif dem.tfan"), 1, "name it alone");
}

#[test]
fn probe_reads_only_the_tile_that_it_needs() {
    let site = Site::new();
    put(&site, "a.asc", ASC);
    put(&site, "b.asc", ASC.replace("500000", "500120").replace("22", "damaged"));
    assert_eq!(site.run("probe a.asc b.asc --cell 1,1")[0], "-21\n");
    assert_refused(&mut site.command("probe a.asc b.asc --cell 5,1"), 1, "b.asc: line 8");
}

#[test]
fn info_says_what_was_assumed() {
    let site = Site::new();
    put(&site, "a.asc", ASC);
    let [table, notes] = site.run("info a.asc");
    assert!(
        table.contains("X and Y are metres") && table.contains("heights are metres"),
        "{table}"
    );
    assert_eq!(notes, "");
    assert!(!site.run("info a.asc --z-scale 1 --coordinates metres")[0].contains("assumed"));

    put(&site, "a.png", png(2, png::ColorType::Grayscale, png::BitDepth::Eight, &[0, 9, 9, 240]));
    let [table, notes] = site.run("info a.png");
    assert!(
        table.contains("0 to 240 m") && notes.contains("drawn with --z-scale 0.001;"),
        "{notes}"
    );
    assert!(site.run("mesh a.png -o a.ply --lod cpu")[1].contains("drawn with --z-scale 0.001;"));
}

#[test]
fn text_from_files_does_not_drive_the_terminal() {
    let site = Site::new();
    put(
        &site,
        "a.vrt",
        crate::grids::vrt([4, 3], &crate::grids::source("\u{9b}2J", [0; 4], [0; 4], "")),
    );
    put(&site, "a.asc", ASC.replace("-21", "\u{9b}2J"));
    for name in ["a.vrt", "a.asc"] {
        let message =
            String::from_utf8(site.command(&format!("info {name}")).output().unwrap().stderr)
                .unwrap();
        assert!(
            message.contains("2J") && !message.trim_end().contains(char::is_control),
            "{message:?}"
        );
    }
}

#[test]
fn no_output_replaces_a_tile_or_a_side_file() {
    let site = Site::new();
    std::fs::create_dir(site.0.path().join("tiles")).unwrap();
    std::fs::copy(site.0.path().join("dem.tif"), site.0.path().join("tiles/a.tif")).unwrap();
    put(&site, "a.asc", asc([3, 3], [5e5, 4e6, 30.0], |_, _| 1.0));
    put(&site, "a.prj", UTM_PRJ);
    for line in [
        "render tiles -o a.png --depth tiles/../tiles/a.tif",
        "render a.asc -o a.png --stats a.prj",
    ] {
        assert_refused(&mut site.command(line), 2, "also the input");
    }
    assert_eq!(
        (site.read("tiles/a.tif"), site.read("a.prj")),
        (site.read("dem.tif"), UTM_PRJ.into())
    );
}
