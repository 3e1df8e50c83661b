//! Reading GeoTIFFs that the tests write themselves.

use std::fs::File;
use std::path::{Path, PathBuf};

use terrafan::glam::{UVec2, dvec3, ivec2};
use terrafan::{Dem, ReadOptions, Terrain};
use tiff::encoder::{TiffEncoder, TiffValue, colortype};
use tiff::tags::Tag;

/// The georeferencing and GDAL's tags.
#[derive(Default)]
pub struct Tags {
    /// The corner's X and Y, and the cell size.
    pub place: Option<[f64; 3]>,
    pub keys: &'static [[u16; 2]],
    pub nodata: Option<&'static str>,
    pub metadata: Option<&'static str>,
}

pub fn write<C: colortype::ColorType>(
    folder: &Path,
    width: u32,
    values: &[C::Inner],
    tags: &Tags,
) -> PathBuf
where
    [C::Inner]: TiffValue,
{
    let path = folder.join("höhe 1.tif");
    let height = (values.len() / C::BITS_PER_SAMPLE.len()) as u32 / width;
    let mut encoder = TiffEncoder::new(File::create(&path).unwrap()).unwrap();
    let mut image = encoder.new_image::<C>(width, height).unwrap();
    let directory = image.encoder();
    if let Some([x, y, cell]) = tags.place {
        directory.write_tag(Tag::ModelPixelScaleTag, &[cell, cell, 0.0][..]).unwrap();
        directory.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, x, y, 0.0][..]).unwrap();
    }
    let keys = tags.keys.iter().flat_map(|&[id, value]| [id, 0, 1, value]);
    let keys: Vec<u16> = [1, 1, 0, tags.keys.len() as u16].into_iter().chain(keys).collect();
    directory.write_tag(Tag::GeoKeyDirectoryTag, &keys[..]).unwrap();
    for (tag, text) in [(Tag::GdalNodata, tags.nodata), (Tag::Unknown(42112), tags.metadata)] {
        text.into_iter().for_each(|text| directory.write_tag(tag, text).unwrap());
    }
    image.write_data(values).unwrap();
    path
}

fn read<C: colortype::ColorType>(
    width: u32,
    values: &[C::Inner],
    tags: &Tags,
    options: &ReadOptions,
) -> terrafan::Result<Dem>
where
    [C::Inner]: TiffValue,
{
    Dem::open(write::<C>(tempfile::tempdir().unwrap().path(), width, values, tags), options)
}

fn square(tags: &Tags) -> Dem {
    read::<colortype::GrayI16>(2, &[10, -20, 30, 40], tags, &ReadOptions::default()).unwrap()
}

#[test]
fn samples_stand_at_cell_centres() {
    let place = Some([500_000.0, 4_000_000.0, 30.0]);
    let dem = square(&Tags { place, keys: &[[1024, 1], [3072, 32610]], ..Tags::default() });
    assert_eq!((dem.meta.size, dem.meta.georeference.epsg), (UVec2::new(2, 2), Some(32610)));
    assert_eq!(
        Terrain::new(dem).unwrap().position(ivec2(1, 0)).unwrap(),
        Some(dvec3(500_045.0, 3_999_985.0, -20.0))
    );

    let points = square(&Tags { place, keys: &[[1024, 1], [1025, 2]], ..Tags::default() });
    assert_eq!(
        Terrain::new(points).unwrap().position(ivec2(0, 0)).unwrap(),
        Some(dvec3(500_000.0, 4_000_000.0, 10.0))
    );

    let plain = Terrain::new(square(&Tags::default())).unwrap();
    assert_eq!(plain.position(ivec2(0, 0)).unwrap(), Some(dvec3(0.5, 1.5, 10.0)));
}

#[test]
fn feet_become_metres() {
    let place = Some([1e6, 2e6, 10.0]);
    // By the system's code alone, and by a key that overrides it.
    for keys in [&[[1024, 1], [3072, 2263]][..], &[[1024, 1], [3072, 32610], [3076, 9003]]] {
        let terrain = Terrain::new(square(&Tags { place, keys, ..Tags::default() })).unwrap();
        assert!((terrain.placement().cell_m().x - 3.048_006).abs() < 1e-6);
    }
    assert_eq!(
        square(&Tags { keys: &[[4099, 9002]], ..Tags::default() }).range_m(),
        Some([-20.0 * 0.3048, 40.0 * 0.3048])
    );
}

#[test]
fn depths_become_heights() {
    let dem = square(&Tags { keys: &[[4096, 5866]], ..Tags::default() });
    assert_eq!(dem.range_m(), Some([-40.0, 20.0]));
}

#[test]
fn scale_and_offset_apply_unless_overridden() {
    let metadata = Some(
        r#"<GDALMetadata><Item name="OFFSET" sample="0" role="offset">100</Item><Item name="SCALE" sample="0" role="scale">-0.5</Item></GDALMetadata>"#,
    );
    let mut dem = square(&Tags { metadata, ..Tags::default() });
    assert_eq!(dem.range_m(), Some([80.0, 110.0]));
    let terrain = Terrain::new(dem.clone()).unwrap().exaggerated(2.0).unwrap();
    assert_eq!(
        (terrain.range_m(), terrain.position(ivec2(0, 0)).unwrap().unwrap().z),
        ([160.0, 220.0], 190.0)
    );
    dem.meta.apply(&ReadOptions {
        z_scale: Some(2.0),
        z_offset_m: Some(1.0),
        ..ReadOptions::default()
    });
    assert_eq!(dem.range_m(), Some([-39.0, 81.0]));
}

#[test]
fn nodata_is_matched_however_it_was_printed() {
    let cases = [
        ("-9999", -9999.0),
        ("0.1", 0.1),
        ("nan", f32::NAN),
        ("-3.402823e+38", f32::MIN),
        ("-3.4e38", f32::MIN),
        ("-1.7976931348623157e+308", f32::MIN),
        ("-inf", f32::NEG_INFINITY),
    ];
    for (text, value) in cases {
        let tags = Tags { nodata: Some(text), ..Tags::default() };
        let options = ReadOptions { nodata: Some(5.0), ..ReadOptions::default() };
        let dem =
            read::<colortype::Gray32Float>(2, &[value, 1.0, 5.0, 2.0], &tags, &options).unwrap();
        assert_eq!((dem.nodata_count(), dem.range_m()), (2, Some([1.0, 2.0])), "{text}");
    }
}

#[test]
fn a_mask_makes_holes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("masked.tif");
    let mut encoder = TiffEncoder::new(File::create(&path).unwrap()).unwrap();
    encoder.write_image::<colortype::GrayI16>(2, 2, &[0, 5, 6, 7]).unwrap();
    let mut mask = encoder.new_image::<colortype::Gray8>(2, 2).unwrap();
    mask.encoder().write_tag(Tag::NewSubfileType, 4_u32).unwrap();
    mask.write_data(&[0, 255, 255, 255]).unwrap();
    let dem = Dem::open(&path, &ReadOptions::default()).unwrap();
    assert_eq!((dem.nodata_count(), dem.range_m()), (1, Some([5.0, 7.0])));
}

#[test]
fn files_as_gdal_writes_them_give_the_right_heights() {
    let open = |name: &str, options| {
        Dem::open(format!("{}/tests/files/{name}.tif", env!("CARGO_MANIFEST_DIR")), &options)
    };
    for (name, range_m) in [
        ("heights_in_feet", [10.0 * 0.3048, 21.0 * 0.3048]),
        ("scaled_under_vertical_system", [-45.0, -39.5]),
        ("centimetres", [0.1, 0.21]),
        ("big_endian_lerc", [10.0, 21.0]),
        ("big_endian_lerc_float", [10.0, 21.0]),
        ("alpha", [11.0, 21.0]),
        ("side_mask", [11.0, 21.0]),
        ("world_file", [10.0, 21.0]),
        ("half_floats", [10.0, 21.0]),
    ] {
        let dem = open(name, ReadOptions::default()).unwrap();
        assert_eq!((dem.range_m(), &dem.meta.notes[..]), (Some(range_m), &[][..]), "{name}");
        assert_eq!(
            dem.meta.georeference.geotransform,
            Some([5e5, 30.0, 0.0, 4e6, 0.0, -30.0]),
            "{name}"
        );
    }
    for (name, words) in [("cubits", "--z-scale"), ("lzma", "COMPRESS=DEFLATE")] {
        assert!(
            open(name, ReadOptions::default()).unwrap_err().to_string().contains(words),
            "{name}"
        );
    }
    let cubits = open("cubits", ReadOptions { z_scale: Some(0.5), ..ReadOptions::default() });
    assert_eq!(cubits.unwrap().range_m(), Some([5.0, 10.5]));
}

#[test]
fn an_undeclared_fill_is_a_hole_with_a_note() {
    let tags = Tags { place: Some([5e5, 4e6, 30.0]), ..Tags::default() };
    let with = |fill, nodata| {
        let options = ReadOptions { nodata, ..ReadOptions::default() };
        let dem = read::<colortype::GrayI16>(2, &[fill, 1, 2, 3], &tags, &options).unwrap();
        (dem.nodata_count(), dem.meta.notes.len())
    };
    let outcomes =
        [with(-32768, None), with(-32767, None), with(-9999, None), with(-32768, Some(f64::NAN))];
    assert_eq!(outcomes, [(1, 1), (1, 1), (1, 1), (0, 0)]);
}

#[test]
fn what_cannot_be_drawn_says_why() {
    let refusal = |dem: Dem| Terrain::new(dem).unwrap_err().to_string();
    assert!(
        refusal(square(&Tags { nodata: Some("10"), ..Tags::default() }))
            .contains("nothing to draw")
    );
    assert!(
        refusal(square(&Tags { place: Some([9e5, 9e5, 0.0]), ..Tags::default() }))
            .contains("--cell-size")
    );
    assert!(refusal(Dem::from_fn([1, 9].into(), 1.0, |_, _| 0.0)).contains("at least 2x2"));
    assert!(
        refusal(Dem::from_fn([3, 3].into(), 1.0, |col, _| col as f32 * -1.7e38))
            .contains("--nodata")
    );

    let picture = read::<colortype::RGB8>(2, &[0; 12], &Tags::default(), &ReadOptions::default());
    assert!(picture.unwrap_err().to_string().contains("3 bands"));
}

#[test]
fn every_truncation_is_an_error_that_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let tags = Tags { place: Some([5e5, 4e6, 30.0]), nodata: Some("-9999"), ..Tags::default() };
    let path = write::<colortype::GrayI16>(folder.path(), 4, &[7; 16], &tags);
    let bytes = std::fs::read(&path).unwrap();
    for length in 0..bytes.len() {
        std::fs::write(&path, &bytes[..length]).unwrap();
        let error = Dem::open(&path, &ReadOptions::default()).unwrap_err().to_string();
        assert!(error.contains("höhe 1.tif") && error.contains("truncated"), "{length}: {error}");
    }
}

#[test]
fn the_indices_of_an_8_bit_palette_are_heights_only_with_a_scale() {
    let file = tempfile::NamedTempFile::with_suffix(".tif").unwrap();
    let mut encoder = TiffEncoder::new(file.as_file()).unwrap();
    let mut image = encoder.new_image::<colortype::Gray8>(2, 2).unwrap();
    image.encoder().write_tag(Tag::ColorMap, &[0_u16; 768][..]).unwrap();
    image.write_data(&[1, 2, 3, 4]).unwrap();
    let message = Dem::open(file.path(), &ReadOptions::default()).unwrap_err().to_string();
    assert!(message.contains("palette") && message.contains("--z-scale"), "{message}");
    let options = ReadOptions { z_scale: Some(10.0), ..ReadOptions::default() };
    assert_eq!(Dem::open(file.path(), &options).unwrap().values, [1.0, 2.0, 3.0, 4.0]);
}
