//! Pictures of every kind that is read. `tests/files/pictures/make` writes them.

use terrafan::glam::UVec2;
use terrafan::{Dem, Drape, Terrain};

use crate::grids::{Folder, png};
use crate::imagery::{QUADRANTS, corners, drape, fixture, plain};
use crate::mutations::spoil;

fn fixtures(start: &str) -> Vec<String> {
    let names = std::fs::read_dir(fixture("")).unwrap().map(|entry| entry.unwrap().file_name());
    names.map(|name| name.into_string().unwrap()).filter(|name| name.starts_with(start)).collect()
}

fn greys(levels: [u8; 4]) -> [[u8; 4]; 4] {
    levels.map(|level| [level, level, level, 255])
}

#[track_caller]
fn assert_shows(path: impl AsRef<std::path::Path>, expected: [[u8; 4]; 4]) {
    let found = corners(&plain(), &drape(&plain(), &path).unwrap());
    let mut pairs = found.as_flattened().iter().zip(expected.as_flattened());
    assert!(pairs.all(|(a, b)| a.abs_diff(*b) <= 2), "{:?}: {found:?}", path.as_ref());
}

#[test]
fn every_kind_of_file_shows_the_same_colours() {
    let [a, b, c, _] = QUADRANTS;
    let kinds = [
        ("rgb", 14, QUADRANTS),
        ("holed", 5, [a, b, c, [0; 4]]),
        ("grey", 3, greys([32, 96, 160, 224])),
    ];
    for (start, count, expected) in kinds {
        assert_eq!(fixtures(start).len(), count);
        fixtures(start).iter().for_each(|name| assert_shows(fixture(name), expected));
    }
}

#[test]
fn associated_alpha_is_not_applied_twice() {
    assert_shows(fixture("other_premultiplied.tif"), [[188, 188, 188, 128]; 4]);
}

#[test]
fn measurements_are_stretched_with_a_note() {
    assert_shows(fixture("other_reflectance.tif"), greys([0, 85, 170, 255]));
    let drape = Drape::new(fixture("other_reflectance.tif"), plain().metadata()).unwrap();
    assert!(drape.notes()[0].contains("from 1000 to 4000"));
}

#[test]
fn a_png_may_be_one_pixel_or_have_low_depths_and_part_alpha() {
    use png::{BitDepth, ColorType};
    let folder = Folder::new();
    let bits = png(8, ColorType::Grayscale, BitDepth::One, &[0x0f, 0x0f, 0xf0, 0xf0]);
    assert_shows(folder.put("bits.png", bits), greys([0, 255, 255, 0]));
    let half = png(1, ColorType::GrayscaleAlpha, BitDepth::Eight, &[255, 128]);
    assert_shows(folder.put("half.png", half), [[188, 188, 188, 128]; 4]);
    let clear = png(1, ColorType::GrayscaleAlpha, BitDepth::Eight, &[255, 0]);
    assert!(drape(&plain(), folder.put("clear.png", clear)).unwrap().is_empty());
}

#[test]
fn exif_turns_and_flips_a_jpeg() {
    let (folder, jpeg) = (Folder::new(), std::fs::read(fixture("rgb_baseline.jpg")).unwrap());
    let shown = [
        [0, 1, 2, 3],
        [1, 0, 3, 2],
        [3, 2, 1, 0],
        [2, 3, 0, 1],
        [0, 2, 1, 3],
        [2, 0, 3, 1],
        [3, 1, 2, 0],
        [1, 3, 0, 2],
    ];
    for (orientation, order) in (1..).zip(shown) {
        let exif = b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
        let bytes = [&jpeg[..2], exif, &[orientation, 0, 0, 0, 0, 0, 0], &jpeg[2..]].concat();
        assert_shows(folder.put("turned.jpg", bytes), order.map(|i| QUADRANTS[i]));
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_its_name_and_cause() {
    let folder = Folder::new();
    let cut = |name: &str| {
        let bytes = std::fs::read(fixture(name)).unwrap();
        folder.put(name, &bytes[..bytes.len() - 40])
    };
    let cases = [
        (folder.path().join("missing.png"), "check the path"),
        (folder.put("empty.png", ""), "empty"),
        (folder.put("other.webp", "RIFF....WEBP"), "not a GeoTIFF, a PNG or a JPEG"),
        (fixture("other_cmyk.tif"), "not RGB"),
        (fixture("../lzma.tif"), "unsupported compression"),
        (cut("rgb_baseline.jpg"), "truncated"),
        (cut("rgb_progressive.jpg"), "truncated"),
        (cut("rgb_ycbcr.tif"), "truncated"),
    ];
    for (path, words) in cases {
        let message = drape(&plain(), &path).unwrap_err().to_string();
        assert!(message.contains(path.to_str().unwrap()) && message.contains(words), "{message}");
    }
}

#[test]
fn spoilt_pictures_are_draped_or_refused_by_name() {
    let (folder, mut refusals) = (Folder::new(), 0);
    let terrain = Terrain::new(Dem::from_fn(UVec2::splat(9), 1.0, |_, _| 0.0)).unwrap();
    for name in [fixtures("rgb"), fixtures("holed"), fixtures("other")].concat() {
        let bytes = std::fs::read(fixture(&name)).unwrap();
        for round in 0..60 {
            let path = folder.put(&name, spoil(&bytes, round));
            // A size that was spoilt upward would only make the test slow.
            let is_large = Drape::new(&path, terrain.metadata())
                .is_ok_and(|drape| drape.info().size.max_element() > 500);
            if !is_large && let Err(error) = drape(&terrain, path) {
                assert!(error.to_string().contains(&name), "{error}");
                refusals += 1;
            }
        }
    }
    assert!(refusals > 300, "{refusals}");
}
