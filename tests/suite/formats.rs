//! The binary formats, and the USGS's.

use exr::image::Encoding as ExrEncoding;
use png::BitDepth::{Eight, Sixteen};
use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
use terrafan::{
    Baker, ByteOrder, Cache, Dataset, Dem, Ellipsoid, Encoding, Input, RawLayout, ReadOptions,
    SampleType, Source,
};
use tiff::encoder::colortype;

use crate::geotiff::{Tags, write};
use crate::geotiff_rows::bits_in_runs;
use crate::grids::*;

#[test]
fn an_srtm_tile_is_placed_by_its_name_however_it_is_packed() {
    let (folder, tile) = (Folder::new(), hgt());
    let zipped = zip(&[("readme.txt", b"hello"), ("a/s10e020.hgt", &tile)]);
    for (name, bytes) in [
        ("S10E020.hgt", tile.clone()),
        ("s10_e020.dat", tile.clone()),
        ("download.zip", zipped.clone()),
        ("S10E020.SRTMGL3.hgt.gz", gzip(&tile)),
    ] {
        let dem = folder.read(name, bytes);
        let cell = 1.0 / 120.0;
        assert_placed(&dem, [20.0 - cell / 2.0, cell, 0.0, -9.0 + cell / 2.0, 0.0, -cell]);
        assert_eq!(heights(&dem)[2..5], [Some(2.0), None, Some(4.0)], "{name}");
        assert_eq!(dem.values[121 * 120 + 7], 12_007.0);
        assert_eq!(dem.meta.georeference.ellipsoid, Some(Ellipsoid::WGS84));
    }
    folder.refuses("tile.hgt", &tile, "N46W122.hgt");
    folder.refuses("N00E000.hgt", &tile[2..], "--raw-size");
    folder.refuses("two.zip", zip(&[("N00E000.hgt", &tile), ("N00E001.hgt", &tile)]), "unpack");
    let mut flipped = gzip(&tile);
    let checksum = flipped.len() - 6;
    flipped[checksum] ^= 1;
    folder.refuses("N00E000.hgt.gz", flipped, "checksum");
}

#[test]
fn a_zip_bomb_is_refused_from_its_headers() {
    let bomb = zip(&[("N00E000.hgt", &vec![0; 30 << 20])]);
    let path = Folder::new();
    let error = Dataset::open(path.put("N00E000.hgt.zip", bomb), &Default::default()).unwrap_err();
    assert!(error.to_string().contains("31457280 bytes are not"), "{error}");
}

#[test]
fn bil_and_flt_follow_their_header() {
    let folder = Folder::new();
    let floats: Vec<u8> = VALUES.iter().flat_map(|&v| f32::from(v).to_le_bytes()).collect();
    let flt_header = ASC[..ASC.find("10 11").unwrap()].to_owned() + "byteorder LSBFIRST";
    let rows = VALUES.chunks(WIDTH).flat_map(|row| row.iter().copied().chain([7]));
    let padded = big_endian([7, 7, 7].into_iter().chain(rows));
    for (name, header, bytes) in [
        ("a.bil", HDR.to_owned(), big_endian(VALUES)),
        ("b.flt", flt_header, floats),
        (
            "c.dem",
            HDR.replace("PIXELTYPE SIGNEDINT\n", "").replace('\n', "\r\n"),
            big_endian(VALUES),
        ),
        ("e.raw", ENVI_HDR.to_owned(), big_endian(VALUES)),
        ("d.bil", format!("{HDR}SKIPBYTES 6\nTOTALROWBYTES 10"), padded),
    ] {
        folder.put(&format!("{}.hdr", &name[..1]), header);
        let dem = folder.read(name, bytes);
        assert_eq!(heights(&dem), usual_heights(), "{name}");
        assert_placed(&dem, PLACE);
        assert_eq!(is_noted(&dem, "PIXELTYPE"), name == "c.dem");
    }
    folder.refuses("a.bil", &big_endian(VALUES)[1..], "truncated");
    folder.refuses("alone.bil", big_endian(VALUES), ".hdr");
    folder.refuses("a.hdr", HDR.replace("NBANDS 1", "NBANDS 3"), "name the one with the heights");
    folder.refuses("a.bil", [0; 72], "--imagery");
}

#[test]
fn columns_from_the_south_become_rows_from_the_north() {
    let folder = Folder::new();
    let dem = folder.read("s43.dt1", dted());
    assert_eq!((heights(&dem), dem.meta.georeference.epsg), (usual_heights(), Some(4326)));
    let [across, down] = [1.0 / 60.0, 1.0 / 120.0];
    assert_placed(&dem, [-80.0 - across / 2.0, across, 0.0, -43.0 + 2.5 * down, 0.0, -down]);
    folder.refuses("cut.dt1", &dted()[..3490], "truncated");

    let mut expected = usual_heights();
    expected[9] = None;
    let lines: Vec<String> = usgs(2)
        .as_bytes()
        .chunks(1024)
        .map(|r| String::from_utf8_lossy(r).trim_end().into())
        .collect();
    for text in [usgs(2), lines.join("\r\n")] {
        let dem = folder.read("sheet.dem", text);
        assert_eq!((heights(&dem), dem.meta.georeference.epsg), (expected.clone(), Some(26912)));
        assert_placed(&dem, [499_995.0, 30.0, 0.0, 4_000_095.0, 0.0, -30.0]);
    }
    assert_eq!(heights(&folder.read("feet.dem", usgs(1)))[11], Some(457.2));
    folder.refuses("cut.dem", &usgs(2)[..4000], "profile 4");
}

#[test]
fn pictures_give_their_own_values() {
    let folder = Folder::new();
    for (colours, depth, bytes, expected) in [
        (Grayscale, Eight, &[0, 7, 255, 9][..], [Some(0.0), Some(7.0), Some(255.0), Some(9.0)]),
        (
            Grayscale,
            Sixteen,
            &[0, 1, 240, 0, 255, 255, 0, 0],
            [1.0, 61440.0, 65535.0, 0.0].map(Some),
        ),
        (GrayscaleAlpha, Eight, &[1, 9, 2, 0, 3, 9, 4, 9], [Some(1.0), None, Some(3.0), Some(4.0)]),
        (Rgb, Eight, &[1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4], [1.0, 2.0, 3.0, 4.0].map(Some)),
    ] {
        assert_eq!(heights(&folder.read("a.png", png(2, colours, depth, bytes))), expected);
    }
    let interlaced = folder.read("b.png", include_bytes!("../files/interlaced.png"));
    assert_eq!(interlaced.values, (10..22_u8).map(f32::from).collect::<Vec<_>>());
    let z = |col: usize, row: usize| (3 * col + 7 * row) as f32 / 2048.0;
    let expected = Dem::from_fn([70, 150].into(), 1.0, |col, row| z(col as usize, row as usize));
    for encoding in
        [ExrEncoding::UNCOMPRESSED, ExrEncoding::FAST_LOSSLESS, ExrEncoding::SMALL_LOSSLESS]
    {
        let grey = exr((70, 150), encoding, |col, row| [z(col, row); 3]);
        assert!(folder.read("grey.exr", grey).values == expected.values);
    }
    let red = exr((70, 150), ExrEncoding::default(), |col, row| [z(col, row), 0.0, 0.0]);
    assert!(folder.read("red.exr", red).values == expected.values);
}

#[test]
fn colours_are_heights_only_with_an_encoding() {
    let folder = Folder::new();
    let colours = [1, 134, 160, 1, 173, 177, 128, 0, 0, 127, 255, 128];
    let tiff = write::<colortype::RGB8>(folder.path(), 2, &colours, &Tags::default());
    for path in [folder.put("a.png", png(2, Rgb, Eight, &colours)), tiff] {
        assert_unread(&path, &Default::default(), &["--encoding", "--imagery"]);
        let decode = |encoding| {
            let options = ReadOptions { encoding: Some(encoding), ..Default::default() };
            Dem::open(&path, &options).unwrap().values
        };
        assert_eq!(decode(Encoding::TerrainRgb)[..2], [0.0, 1000.1]);
        assert_eq!(decode(Encoding::Terrarium)[2..], [0.0, -0.5]);
    }
    let options = ReadOptions { encoding: Some(Encoding::Terrarium), ..Default::default() };
    let clear = folder.put("b.png", png(1, Rgba, Eight, &[128, 1, 0, 255, 128, 1, 0, 0]));
    assert_eq!(heights(&Dem::open(clear, &options).unwrap()), [Some(1.0), None]);
    assert_unread(folder.put("a.asc", ASC), &options, &["leave it out"]);
    folder.refuses("a.exr", exr((2, 2), Default::default(), |_, _| [0.1, 0.5, 0.9]), "--imagery");
    folder.refuses("a.jpg", b"\xff\xd8\xff\xe0\0\x10JFIF", "--imagery");
}

#[test]
fn a_picture_with_no_scale_is_drawn_with_a_stated_relief() {
    let folder = Folder::new();
    let ramp = big_endian((0..100 * 100).map(|i| (i % 100 * 500 + 1000) as i16));
    let fraction = exr((100, 100), Default::default(), |col, _| [col as f32 / 99.0; 3]);
    for (path, top) in [
        (folder.put("a.png", png(100, Grayscale, Sixteen, &ramp)), 50_500.0),
        (folder.put("a.exr", fraction), 1.0),
    ] {
        let range_m = |options| {
            let input = Input::open(&path, &options).unwrap();
            input.terrain(&Baker::Cpu, &Cache::default(), &mut |_| ()).unwrap().range_m()
        };
        let [low, high] = range_m(ReadOptions::default());
        assert!((11.0..13.0).contains(&(high - low)), "{low} to {high}");
        assert_eq!(range_m(ReadOptions { z_scale: Some(2.0), ..Default::default() })[1], 2.0 * top);

        let mut input = Input::open(&path, &ReadOptions::default()).unwrap();
        let tally = input.tally(&mut |_| ()).unwrap();
        let (z_scale, note) = input.metadata().fitted_relief(&tally).unwrap();
        assert!(note.contains(&format!("--z-scale {z_scale};")), "{note}");
        assert!((z_scale * top - high).abs() < 1e-6);
        assert_eq!(tally.range_m(input.metadata()).unwrap()[1], top);
        assert_eq!(input.height_m([99, 0].into()).unwrap(), Some(top));
    }
    // With its cell size, these are a likely landscape as they stand.
    let options = ReadOptions { cell_size_m: Some(5000.0), ..Default::default() };
    let mut input = Input::open(folder.path().join("a.png"), &options).unwrap();
    let tally = input.tally(&mut |_| ()).unwrap();
    assert_eq!(input.metadata().fitted_relief(&tally), None);
}

#[test]
fn bare_samples_open_if_their_size_is_clear() {
    let folder = Folder::new();
    let hill = |count: usize| (0..count).map(|i| (900 + i % 33 * 37 + i / 33 * 11) as u16);
    let little = |count| hill(count).flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let floats = |count| hill(count).flat_map(|v| f32::from(v).to_le_bytes()).collect::<Vec<_>>();
    let expected: Vec<f32> = hill(33 * 33).map(f32::from).collect();
    for (name, bytes, words) in [
        ("a.r16", little(33 * 33), "33x33 (--raw-size), u16 (--raw-type), little-endian"),
        ("a.RAW", little(33 * 33), "u16"),
        ("mac.raw", hill(33 * 33).flat_map(u16::to_be_bytes).collect(), "big-endian"),
        ("a.r32", floats(33 * 33), "f32 (--raw-type), little-endian"),
        ("b.raw", floats(33 * 33), "f32"),
    ] {
        let dem = folder.read(name, bytes);
        assert!(dem.values == expected && is_noted(&dem, words), "{name}: {:?}", dem.meta);
    }
    folder.refuses("c.raw", floats(32 * 32), "64x64 of u8 or 32x32 of f32; give --raw-size");
    folder.refuses("wide.r16", big_endian(VALUES), "--raw-size WxH, --raw-type");
    let raw = RawLayout {
        size: Some([4, 3].into()),
        sample: Some(SampleType::I16),
        order: Some(ByteOrder::Big),
    };
    let (path, options) =
        (folder.put("wide.bin", big_endian(VALUES)), ReadOptions { raw, ..Default::default() });
    assert_eq!(heights(&Dem::open(path, &options).unwrap()), usual_heights());
    assert_unread(folder.put("short.bin", [1; 22]), &options, &["22 bytes are not 4x3"]);
}

#[test]
fn content_counts_for_more_than_the_name() {
    let folder = Folder::new();
    let tiff = write::<colortype::GrayI16>(folder.path(), 4, &VALUES, &Tags::default());
    for bytes in [ASC.into(), xyz(&points()).into(), dted(), std::fs::read(tiff).unwrap()] {
        for name in ["a.tif", "a.png", "a.dem", "a.hgt", "a.raw", "a.txt", "a"] {
            assert_eq!(heights(&folder.read(name, &bytes)), usual_heights(), "{name}");
        }
    }
    folder.refuses("a.las", b"LASF\0\0\x01\x02 points", "none of the formats");
    folder.refuses("empty.asc", "", "empty");
}

#[test]
fn every_format_reads_any_run_of_rows_as_it_reads_the_whole() {
    let folder = Folder::new();
    let z = |col: usize, row: usize| (col * 7 + row * 300) as f64 / 8.0;
    // The texts are of several chunks.
    let many =
        (0..200 * 150).map(|i| [(i / 150 * 9) as f64, (i % 150 * 9) as f64, z(i / 150, i % 150)]);
    folder.put("a.hdr", HDR);
    for (name, bytes) in [
        ("a.asc", asc([1441, 80], [5e5, 4e6, 30.0], z).into_bytes()),
        ("a.xyz", xyz(&many.collect::<Vec<_>>()).into_bytes()),
        ("a.bil", big_endian(VALUES)),
        ("N00E000.hgt.zip", zip(&[("N00E000.hgt", &hgt())])),
        ("a.png", png(121, Grayscale, Sixteen, &hgt())),
        ("a.exr", exr((70, 150), ExrEncoding::FAST_LOSSLESS, |c, r| [z(c, r) as f32; 3])),
        ("a.dt0", dted()),
        ("a.dem", usgs(2).into_bytes()),
    ] {
        let mut source = Dataset::open(folder.put(name, bytes), &Default::default()).unwrap();
        let size = source.metadata().size;
        let whole = bits_in_runs(&mut source, size.y);
        assert!([2, 37].iter().all(|&rows| bits_in_runs(&mut source, rows) == whole), "{name}");
        for at in [size - 1, size / 2, [1, 0].into()] {
            let expected = whole[(at.y * size.x + at.x) as usize];
            assert_eq!(source.value(at).unwrap().to_bits(), expected, "{name}");
        }
        if name == "a.asc" {
            assert!(
                whole
                    .iter()
                    .enumerate()
                    .all(|(i, v)| *v == (z(i % 1441, i / 1441) as f32).to_bits())
            );
        }
    }
}

#[test]
fn every_kind_of_nodata_is_a_hole_and_the_sea_floor_is_not() {
    let folder = Folder::new();
    let half_empty = |declared: &str, stored: &str| {
        let line =
            if declared.is_empty() { String::new() } else { format!("NODATA_value {declared}\n") };
        let values = format!("{stored} {stored} -10911.5 -1001\n").repeat(3);
        folder.read("a.asc", ASC[..ASC.find("NODATA").unwrap()].to_owned() + &line + &values)
    };
    for (declared, stored) in [
        ("-3.4028234663852886e+38", "-3.40282e+38"),
        ("-3.4e38", "-3.4028235e38"),
        ("nan", "NaN"),
        ("32767", "32767.0"),
        ("0", "0"),
        ("-9999.9", "-9999.900390625"),
        ("", "-3.4028235e38"),
        ("", "-32767"),
        ("", "-32768"),
    ] {
        let dem = half_empty(declared, stored);
        assert_eq!((dem.nodata_count(), dem.range_m()), (6, Some([-10911.5, -1001.0])), "{stored}");
        assert_eq!(is_noted(&dem, "undeclared nodata"), stored.starts_with("-327"));
        assert_eq!(terrafan::Terrain::new(dem).unwrap().range_m(), [-10911.5, -1001.0]);
    }
}
