//! Imagery in a `.tfan`, in the cache and on the command line.

use std::assert_matches;
use std::path::{Path, PathBuf};

use terrafan::glam::{DVec2, UVec2, dvec2};
use terrafan::{Cache, Dem, Imagery, Terrain};

use crate::grids::{Folder, png};
use crate::site::{Site, assert_refused};

/// The colours of the quadrants, row by row.
pub const QUADRANTS: [[u8; 4]; 4] =
    [[200, 40, 40, 255], [40, 180, 60, 255], [30, 60, 220, 255], [240, 220, 50, 255]];

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/pictures").join(name)
}

/// A PNG of [`QUADRANTS`].
pub fn quadrants(width: u32, height: u32) -> Vec<u8> {
    let pixel = |i: u32| QUADRANTS[(i / width * 2 / height * 2 + i % width * 2 / width) as usize];
    let bytes = Vec::from_iter((0..width * height).flat_map(pixel));
    png(width, png::ColorType::Rgba, png::BitDepth::Eight, &bytes)
}

pub fn plain() -> Terrain {
    Terrain::new(Dem::from_fn(UVec2::new(90, 70), 10.0, |col, _| col as f32)).unwrap()
}

pub fn drape(terrain: &Terrain, path: impl AsRef<Path>) -> terrafan::Result<Imagery> {
    let folder = Folder::new();
    let cache = Cache { folder: folder.path().into(), ..Cache::default() };
    Ok(terrain.with_imagery(path, &cache, &mut |_| ())?.imagery().unwrap().clone())
}

/// The colours on the diagonals of a grid position, row by row.
pub fn around(imagery: &Imagery, middle: DVec2, reach: DVec2) -> [[u8; 4]; 4] {
    [dvec2(-1.0, -1.0), dvec2(1.0, -1.0), dvec2(-1.0, 1.0), dvec2(1.0, 1.0)]
        .map(|toward| imagery.colour_at(middle + toward * reach, 0).unwrap())
}

/// The colours at the corners of a terrain.
pub fn corners(terrain: &Terrain, imagery: &Imagery) -> [[u8; 4]; 4] {
    let half = (terrain.size() - 1).as_dvec2() / 2.0;
    around(imagery, half, half)
}

fn stored_corners(site: &Site, name: &str) -> [[u8; 4]; 4] {
    let terrain = Terrain::open(site.0.path().join(name)).unwrap().exaggerated(2.0).unwrap();
    corners(&terrain, terrain.imagery().unwrap())
}

fn site() -> Site {
    let site = Site::new();
    std::fs::write(site.0.path().join("map.png"), quadrants(40, 30)).unwrap();
    std::fs::copy(fixture("grey.tif"), site.0.path().join("grey.tif")).unwrap();
    site
}

#[test]
fn a_tfan_holds_imagery_that_can_be_added_and_replaced() {
    let site = site();
    site.run("bake dem.tif --imagery map.png -o draped.tfan --lod cpu");
    assert_eq!(stored_corners(&site, "draped.tfan"), QUADRANTS);
    assert!(site.run("info draped.tfan")[0].contains("map.png, 40 x 30 pixels"));

    site.run("bake dem.tif -o bare.tfan --lod cpu");
    assert!(site.run("info bare.tfan --json")[0].contains(r#""imagery": null"#));
    site.run("bake bare.tfan --imagery grey.tif -o grey.tfan");
    assert_eq!(stored_corners(&site, "grey.tfan")[0], [32, 32, 32, 255]);
    site.run("bake grey.tfan --imagery map.png -o again.tfan");
    assert!(site.read("again.tfan") == site.read("draped.tfan"));

    let grey = Terrain::open(site.0.path().join("grey.tfan")).unwrap();
    assert_eq!(corners(&grey, &drape(&grey, site.0.path().join("map.png")).unwrap()), QUADRANTS);
}

#[test]
fn a_failed_bake_harms_nothing_and_no_output_replaces_the_picture() {
    let site = site();
    site.run("bake dem.tif -o out.tfan --lod cpu");
    let (before, picture) = (site.read("out.tfan"), site.read("map.png"));
    std::fs::write(site.0.path().join("cut.png"), &picture[..picture.len() - 30]).unwrap();
    let line = "bake dem.tif --imagery cut.png -o out.tfan --lod cpu";
    assert_refused(&mut site.command(line), 1, "cut.png: the file is empty or truncated");
    assert_refused(
        &mut site.command("render dem.tif --imagery map.png -o map.png"),
        2,
        "also the input",
    );
    assert!(site.read("out.tfan") == before && site.read("map.png") == picture);
    assert_refused(&mut site.command("probe dem.tif --cell 0,0 --imagery map.png"), 2, "--imagery");
}

#[test]
fn damage_to_any_byte_of_stored_imagery_is_reported() {
    let site = site();
    site.run("bake dem.tif -o bare.tfan --lod cpu");
    site.run("bake dem.tif --imagery map.png -o draped.tfan --lod cpu");
    let (bare, whole, path) =
        (site.read("bare.tfan"), site.read("draped.tfan"), site.0.path().join("bad.tfan"));
    let read_all = || {
        let terrain = Terrain::open(&path)?;
        let mut places = (0..8).flat_map(|level| (0..4).map(move |i| (level, i % 2, i / 2)));
        places.try_for_each(|(level, x, y)| {
            terrain.imagery().unwrap().colour_at(dvec2(x.into(), y.into()) * 60.0, level).map(drop)
        })
    };
    for at in (bare.len()..whole.len()).step_by(13) {
        let mut bytes = whole.clone();
        bytes[at] ^= 4;
        std::fs::write(&path, bytes).unwrap();
        let message = read_all().unwrap_err().to_string();
        assert!(message.contains("bad.tfan: the file is damaged"), "{message}");
    }
}

#[test]
fn a_large_picture_is_warped_into_the_cache_once_for_each_version_and_terrain() {
    let folder = Folder::new();
    let cache = Cache { folder: folder.path().join("cache"), ..Cache::default() };
    let grey = |level| {
        png(4400, png::ColorType::Grayscale, png::BitDepth::Eight, &vec![level; 4400 * 4400])
    };
    let path = folder.put("large.png", grey(50));
    // Most of it is off the terrain.
    folder.put("large.pgw", "5\n0\n0\n-5\n-10000\n10000\n");
    let entries = || {
        let paths = std::fs::read_dir(&cache.folder).unwrap().map(|entry| entry.unwrap().path());
        Vec::from_iter(paths.filter(|path| path.extension().unwrap() == "tfan"))
    };
    let open = |terrain: &Terrain| {
        let mut was_warped = false;
        let draped = terrain.with_imagery(&path, &cache, &mut |_| was_warped = true).unwrap();
        (draped.imagery().unwrap().colour_at(DVec2::ZERO, 0).map(|texel| texel[0]), was_warped)
    };
    assert_matches!([open(&plain()), open(&plain())], [(Ok(50), true), (Ok(50), false)]);
    folder.put("large.png", grey(90));
    assert_matches!(open(&plain()), (Ok(90), true));

    let [entry] = &entries()[..] else { panic!("{:?}", entries()) };
    let mut bytes = std::fs::read(entry).unwrap();
    bytes[50] ^= 1;
    std::fs::write(entry, bytes).unwrap();
    assert!(open(&plain()).0.unwrap_err().to_string().contains("only a cached copy"));
    assert_matches!(open(&plain()), (Ok(90), true));
    let other = Terrain::new(Dem::from_fn(UVec2::splat(9), 10.0, |_, _| 0.0)).unwrap();
    assert_matches!(open(&other), (Ok(90), true));
    assert_eq!(entries().len(), 2);
}

#[test]
#[ignore = "needs TERRAFAN_DATA"]
fn real_pictures_land_on_their_terrains() {
    let data = PathBuf::from(std::env::var_os("TERRAFAN_DATA").expect("TERRAFAN_DATA is set"));
    let open = |heights: &str, picture: &str| {
        let terrain = Terrain::new(crate::grids::read(data.join(heights))).unwrap();
        (drape(&terrain, data.join(picture)).unwrap(), terrain)
    };
    let (aerial, terrain) =
        open("formats/santa_barbara_elev.tif", "formats/santa_barbara_aerial.tif");
    // As gdallocationinfo reads the corners of the picture, which has the same grid.
    assert_eq!(
        corners(&terrain, &aerial),
        [[9, 26, 17, 255], [24, 39, 26, 255], [152, 156, 81, 255], [179, 180, 111, 255],]
    );

    // The map is blue over the sea, which is the lowest ground.
    let (map, terrain) = open("real/puget_sound_1025.png", "real/puget_sound_texture_1024.png");
    let places = (0..32 * 32).map(|i| UVec2::new(i % 32, i / 32).as_ivec2() * 32);
    let is_blue = |at: &terrafan::glam::IVec2| {
        matches!(map.colour_at(at.as_dvec2(), 0).unwrap(), [0..60, 0..120, 150..=255, 255])
    };
    let sea_m =
        Vec::from_iter(places.filter(is_blue).map(|at| terrain.position(at).unwrap().unwrap().z));
    let [low_m, high_m] = terrain.range_m();
    assert!(
        sea_m.len() > 20 && sea_m.iter().all(|m| m - low_m < (high_m - low_m) / 50.0),
        "{sea_m:?}"
    );
}
