//! The `.tfan` file: what it keeps, and what it refuses.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use terrafan::glam::{IVec2, UVec2, ivec2};
use terrafan::verify::Verifier;
use terrafan::{Baker, Dem, Error, LodPath, Renderer, Source, Style, Terrain, bake_file};

use crate::support::{SMALL, assert_still, bound, gpu, random};

const VERSION_2: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/version_2.tfan");

fn bake(folder: &Path, source: &mut dyn Source, baker: &Baker) -> PathBuf {
    let path = folder.join("land.tfan");
    bake_file(source, &path, baker, &mut |_| ()).unwrap();
    path
}

fn height_m(terrain: &Terrain, at: IVec2) -> Option<f64> {
    terrain.position(at).unwrap().map(|position| position.z)
}

/// Opens a file and draws it finely enough to read every tile that has a part in a picture.
fn read_through(path: &Path) -> terrafan::Result<(Vec<terrafan::NodeRecord>, Vec<[u8; 4]>)> {
    let terrain = Terrain::open(path)?;
    let records = terrain.records()?;
    let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Cpu)?;
    renderer.render(&terrain.overview(60.0, UVec2::splat(32)), &bound(4.0), &Style::default())?;
    Ok((records, renderer.picture()?.pixels))
}

/// What `tests/files/version_2.tfan` was baked from.
fn first_land() -> Dem {
    let mut dem = Dem::from_fn(UVec2::new(600, 20), 1.0, |col, row| match (col, row) {
        (250..520, _) | (40, 7) => f32::NAN,
        _ => (col * col / 64 + row * (col % 5)) as f32 - 100.25,
    });
    dem.meta.georeference.geotransform = Some([500_000.0, 30.0, 0.0, 5_000_000.0, 0.0, -20.0]);
    dem.meta.georeference.epsg = Some(32610);
    (dem.meta.z_scale, dem.meta.z_offset_m) = (0.5, 10.0);
    dem
}

#[test]
fn a_file_of_version_2_opens_whole() {
    let (terrain, dem) = (Terrain::open(VERSION_2).unwrap(), first_land());
    assert_eq!(terrain.metadata(), &dem.meta);
    assert_eq!(terrain.tally(), terrafan::Tally::of(&dem.values));
    for (i, &value) in (0..).zip(&dem.values) {
        let expected = value.is_finite().then(|| dem.meta.height_m(value.into()));
        assert_eq!(height_m(&terrain, ivec2(i % 600, i / 600)), expected, "{i}");
    }
    let corner = terrain.position(IVec2::ZERO).unwrap().unwrap();
    assert_eq!(corner.to_array(), [500_015.0, 4_999_990.0, -40.125]);

    let camera = terrain.overview(60.0, SMALL);
    assert_still(&mut Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap(), &camera, &bound(0.5));
    let [old, new] = [terrain, Terrain::new(dem).unwrap()].map(|terrain| {
        let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
        renderer.render(&camera, &bound(0.5), &Style::default()).unwrap();
        renderer.picture().unwrap().pixels.into_flattened()
    });
    assert!(old.iter().zip(new).all(|(old, new)| old.abs_diff(new) <= 2));
}

#[test]
fn both_bakers_write_the_same_bytes_and_they_draw_as_the_source_does() {
    let mut dem = Dem::demo(700);
    dem.values[200_000..290_000].fill(f32::NAN);
    let folder = tempfile::tempdir().unwrap();
    let [on_gpu, on_cpu] = [Baker::Gpu(gpu().clone()), Baker::Cpu]
        .map(|baker| fs::read(bake(folder.path(), &mut &dem, &baker)).unwrap());
    assert!(on_gpu == on_cpu);

    let terrains =
        [Terrain::open(folder.path().join("land.tfan")), Terrain::new(dem)].map(Result::unwrap);
    let [from_file, from_memory] = terrains.map(|terrain| {
        let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
        renderer.render(&terrain.overview(60.0, SMALL), &bound(1.0), &Style::default()).unwrap();
        (terrain.records().unwrap(), renderer.picture().unwrap())
    });
    assert!(from_file == from_memory);
}

/// Over 2²⁵ samples, so that its steps are chosen before it has all been read.
const LARGE: UVec2 = UVec2::new(4099, 8200);

/// Bakes a large source, and returns the furthest that a sample of its heights has moved.
fn largest_rounding_m(value: impl Fn(u32, u32) -> f32 + Sync) -> f64 {
    let (dem, folder) = (Dem::from_fn(LARGE, 1.0, &value), tempfile::tempdir().unwrap());
    let terrain = Terrain::open(bake(folder.path(), &mut &dem, &Baker::Cpu)).unwrap();
    assert_eq!(terrain.tally(), terrafan::Tally::of(&dem.values));
    let rows = (0..LARGE.y).step_by(41).chain([LARGE.y - 1]);
    let samples = rows.flat_map(|row| (0..LARGE.x).step_by(3).map(move |col| (col, row)));
    let moved_m = |(col, row)| {
        let (wanted, kept) = (value(col, row), height_m(&terrain, ivec2(col as i32, row as i32)));
        assert_eq!(kept.is_some(), wanted.is_finite(), "{col}, {row}");
        kept.map_or(0.0, |kept| (kept - f64::from(wanted)).abs())
    };
    samples.map(moved_m).fold(0.0, f64::max)
}

#[test]
fn a_large_source_keeps_floats_to_a_millimetre() {
    let moved_m = largest_rounding_m(|col, row| match row {
        ..700 => f32::NAN,
        _ => row as f32 * 2.4 - 12_600.0 + random(col, row, 1),
    });
    assert!(moved_m > 0.0 && moved_m <= 0.0005, "{moved_m}");
}

#[test]
fn a_large_source_keeps_integers_however_far_they_stray_from_its_first_rows() {
    assert_eq!(largest_rounding_m(|col, row| (row * 1000 + col % 7) as f32), 0.0);
}

#[test]
fn a_large_source_of_slight_relief_keeps_its_detail() {
    assert!(largest_rounding_m(|col, row| (col + row) as f32 * 1e-6) < 1e-8);
}

#[test]
fn empty_regions_cost_only_their_index() {
    let folder = tempfile::tempdir().unwrap();
    let [alone, in_a_sea] = [600, 4000].map(|side| {
        let island = |col, row| if col < 500 && row < 500 { random(col, row, 0) } else { f32::NAN };
        let dem = Dem::from_fn(UVec2::splat(side), 1.0, island);
        bake(folder.path(), &mut &dem, &Baker::Cpu).metadata().unwrap().len()
    });
    assert!(in_a_sea < alone + alone / 20, "{alone} against {in_a_sea}");
}

fn refusal(bytes: &[u8]) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("land.tfan");
    fs::write(&path, bytes).unwrap();
    match read_through(&path) {
        Ok(found) => (found != read_through(VERSION_2.as_ref()).unwrap()).then(|| panic!("wrong")),
        Err(Error::Read { path: named, cause }) if named == path => Some(cause),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_changed_bit_gives_an_error_and_never_other_heights() {
    let whole = fs::read(VERSION_2).unwrap();
    // The preamble and the entries of the three base tiles, then a spread over the rest.
    let places = (0..80).chain((80..whole.len()).step_by(whole.len() / 60));
    let mut unread = 0;
    for place in places {
        let mut bytes = whole.clone();
        bytes[place] ^= 1 << (place % 8);
        match refusal(&bytes) {
            Some(cause) => assert!(cause.contains("damaged"), "{place}: {cause}"),
            // The shading of the levels that this picture has no use for.
            None => unread += if place < 80 { 100 } else { 1 },
        }
    }
    assert!(unread < 20, "{unread}");

    let mut blanked = whole;
    blanked[32..48].fill(0);
    assert!(refusal(&blanked).unwrap().contains("damaged"));
}

#[test]
fn a_truncated_file_is_refused_on_opening() {
    let (whole, folder) = (fs::read(VERSION_2).unwrap(), tempfile::tempdir().unwrap());
    let path = folder.path().join("cut.tfan");
    for length in [0, 5, 16, 31, 32, 100, whole.len() / 2, whole.len() - 1] {
        fs::write(&path, &whole[..length]).unwrap();
        let message = Terrain::open(&path).unwrap_err().to_string();
        assert!(message.contains("truncated"), "{length}: {message}");
    }
}

#[test]
fn a_newer_version_asks_for_an_upgrade() {
    let mut bytes = fs::read(VERSION_2).unwrap();
    bytes[8] = 200;
    let checksum = crc32fast::hash(&bytes[..12]);
    bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    let cause = refusal(&bytes).unwrap();
    assert!(cause.contains("version 200") && cause.contains("upgrade"), "{cause}");
}

/// The file of version 2 with a key of its header changed, and the checksum to match.
fn with_header(key: &str, value: Value) -> Vec<u8> {
    let mut bytes = fs::read(VERSION_2).unwrap();
    let offset = u64::from_le_bytes(bytes[16..24].try_into().unwrap());
    let mut header: Value = serde_json::from_slice(&bytes.split_off(offset as usize)).unwrap();
    header[key] = value;
    let text = header.to_string().into_bytes();
    let checksum = crc32fast::hash(&[&[255; 8], &bytes[16..24], &text].concat());
    bytes[24..32]
        .copy_from_slice([text.len() as u32, checksum].map(u32::to_le_bytes).as_flattened());
    [bytes, text].concat()
}

#[test]
fn an_absurd_header_is_refused_and_an_unknown_key_is_not() {
    assert_eq!(refusal(&with_header("author", json!("a later version"))), None);
    for (key, value, words) in [
        ("size", json!([4_000_000_000_u32, 4_000_000_000_u32]), "over the limit of 1048577"),
        ("size", json!([1_000_000, 1_000_000]), "cannot hold"),
        ("size", json!([0, 20]), "cannot hold"),
        ("size", json!([-1, 20]), "damaged"),
        ("range", json!([0, 1e300]), "damaged"),
        ("range", Value::Null, "damaged"),
    ] {
        let cause = refusal(&with_header(key, value)).unwrap();
        assert!(cause.contains(words), "{key}: {cause}");
    }
}
