//! Reading and writing GeoTIFFs a run of rows at a time.

use terrafan::export::write_geotiff;
use terrafan::glam::UVec2;
use terrafan::{Dataset, Dem, Georeference, ReadOptions, Source};
use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use crate::geotiff::{Tags, write};

/// The bits of all of a source's values, read in runs of `rows` rows.
pub fn bits_in_runs(source: &mut dyn Source, rows: u32) -> Vec<u32> {
    let size = source.metadata().size;
    let mut values = vec![-1.0_f32; size.element_product() as usize];
    for (run, out) in (0..).zip(values.chunks_mut((rows * size.x) as usize)) {
        source.read_rows(run * rows, out).unwrap();
    }
    bytemuck::cast_vec(values)
}

#[test]
fn any_run_of_rows_reads_as_the_whole_does() {
    type IsHole = fn(u32, u32) -> bool;
    let solid = ["plain_tiles", "twelve_bits", "packbits", "lzw", "big_endian", "zstd", "doubles"];
    let kinds: [(&[&str], IsHole); 3] = [
        (&solid, |_, _| false),
        (&["mask", "alpha", "alpha_planes"], |col, row| (col + row) % 5 == 0),
        (&["sparse", "sparse_lerc"], |_, row| (16..32).contains(&row)),
    ];
    for (names, is_hole) in kinds {
        let expected = Dem::from_fn(UVec2::new(40, 50), 30.0, |col, row| {
            if is_hole(col, row) { f32::NAN } else { (7 * row + 3 * col) as f32 }
        });
        let expected = bits_in_runs(&mut &expected, 50);
        for name in names {
            let path = format!("{}/tests/files/blocks_{name}.tif", env!("CARGO_MANIFEST_DIR"));
            let mut file = Dataset::open(path, &ReadOptions::default()).unwrap();
            for rows in [50, 1, 7, 16, 17, 33] {
                assert!(bits_in_runs(&mut file, rows) == expected, "{name} in runs of {rows}");
            }
            for (first, row) in expected.chunks(40).enumerate().rev() {
                let mut out = [0.0; 40];
                file.read_rows(first as u32, &mut out).unwrap();
                assert_eq!(out.map(f32::to_bits), row, "{name} upwards");
            }
            assert!(file.read_rows(49, &mut [0.0; 80]).is_err());
            assert!(file.read_rows(0, &mut [0.0; 41]).is_err());
        }
    }
}

#[test]
fn an_undeclared_fill_is_noted_once_and_side_files_are_listed() {
    let folder = tempfile::tempdir().unwrap();
    let values = [-32768, 1, 2, -32768];
    let path = write::<colortype::GrayI16>(folder.path(), 2, &values, &Tags::default());
    std::fs::write(path.with_extension("wld"), "30 0 0 -30 5e5 4e6").unwrap();
    let mut file = Dataset::open(&path, &ReadOptions::default()).unwrap();
    assert_eq!(bits_in_runs(&mut file, 1), [f32::NAN, 1.0, 2.0, f32::NAN].map(f32::to_bits));
    assert_eq!(file.metadata().notes.len(), 1);
    for extension in ["tif", "tif.msk", "tif.aux.xml", "tfw", "wld", "prj"] {
        assert!(file.files().contains(&path.with_extension(extension)), "{extension}");
    }
}

/// Opens a file of bytes, `side` along each side, whose strips of `rows` rows have these offsets
/// and lengths. It is followed by a hole in the file of `padding` bytes.
fn open_claim(
    [side, rows]: [u32; 2],
    compression: u16,
    strips: &[[u32; 2]],
    padding: u64,
) -> terrafan::Result<Dataset> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let mut encoder = TiffEncoder::new(file.as_file_mut()).unwrap();
    let mut tags = encoder.image_directory().unwrap();
    for (tag, value) in
        [(Tag::ImageWidth, side), (Tag::ImageLength, side), (Tag::RowsPerStrip, rows)]
    {
        tags.write_tag(tag, value).unwrap();
    }
    for (tag, value) in [(Tag::BitsPerSample, 8), (Tag::Compression, compression)] {
        tags.write_tag(tag, value).unwrap();
    }
    for (i, tag) in [Tag::StripOffsets, Tag::StripByteCounts].into_iter().enumerate() {
        tags.write_tag(tag, &strips.iter().map(|strip| strip[i]).collect::<Vec<_>>()[..]).unwrap();
    }
    tags.finish().unwrap();
    let length = file.as_file().metadata().unwrap().len();
    file.as_file().set_len(length + padding).unwrap();
    Dataset::open(file.path(), &ReadOptions::default())
}

#[test]
fn absurd_headers_are_refused_when_opened() {
    for (shape, compression, strip, words) in [
        ([(1 << 20) + 2, u32::MAX], 1, [0, 0], "1048577 a side"),
        ([1 << 20, 1], 8, [8, 8], "take 1048576 blocks"),
        ([60_000, 60_000], 1, [8, 3_600_000_000], "truncated"),
        ([60_000, 60_000], 1, [8, 8], "has 8 bytes"),
        ([60_000, 60_000], 8, [8, 8], "TILED=YES"),
        ([4, 0], 1, [8, 16], "blocks are 4x0"),
    ] {
        let error = open_claim(shape, compression, &[strip], 0).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    let mut garbled = open_claim([4, 4], 8, &[[8, 8]], 0).unwrap();
    assert!(Dem::read(&mut garbled).unwrap_err().to_string().contains("damaged"));
}

#[test]
fn huge_grids_stream_but_are_not_held() {
    let sparse = open_claim([(1 << 20) + 1, 4096], 8, &[[0, 0]; 257], 0);
    let one_strip = open_claim([24_000, 24_000], 1, &[[4096, 576_000_000]], 576_004_096);
    for mut file in [sparse.unwrap(), one_strip.unwrap()] {
        let size = file.metadata().size;
        let mut last_rows = vec![1.0; 2 * size.x as usize];
        file.read_rows(size.y - 2, &mut last_rows).unwrap();
        assert!(last_rows.iter().all(|&value| value == 0.0));
        assert!(Dem::read(&mut file).unwrap_err().to_string().contains("held in memory"));
    }
}

#[test]
fn what_is_written_reads_back() {
    let north_up = Some([5e5, 30.0, 0.0, 4e6, 0.0, -20.0]);
    let turned = Some([5e5, 24.0, 18.0, 4e6, 18.0, -24.0]);
    let plain = Georeference::default();
    for (size, z_scale, georeference) in [
        ([2049, 4100], 1.0, Georeference { geotransform: north_up, ..plain }),
        ([3, 2], 0.1, Georeference { geotransform: north_up, epsg: Some(32610), ..plain }),
        ([5, 7], 1.0, Georeference { geotransform: turned, unit_m: 0.3048, ..plain }),
    ] {
        let mut dem = Dem::from_fn(size.into(), 1.0, |col, row| {
            if col == row { f32::NAN } else { col as f32 / 3.0 - row as f32 }
        });
        (dem.meta.georeference, dem.meta.z_scale) = (georeference, z_scale);
        let (file, mut done) = (tempfile::NamedTempFile::new().unwrap(), Vec::new());
        write_geotiff(file.as_file(), &mut &dem, &mut |rows| done.push(rows)).unwrap();
        assert!(done.is_sorted() && done.last() == Some(&size[1]), "{done:?}");
        let mut back = Dataset::open(file.path(), &ReadOptions::default()).unwrap();
        assert_eq!(back.metadata(), &dem.meta);
        assert!(bits_in_runs(&mut back, size[1]) == bits_in_runs(&mut &dem, size[1]));
    }
    let full = std::io::Cursor::new([0; 300]);
    assert!(write_geotiff(full, &mut &Dem::demo(16), &mut |_| ()).is_err());
}
