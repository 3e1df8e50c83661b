//! One small grid, written in every format that is read.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use terrafan::{Dem, ReadOptions};

pub const WIDTH: usize = 4;
pub const HEIGHT: usize = 3;
/// From the north-west, with no symmetry.
pub const VALUES: [i16; 12] = [10, 11, 12, 13, 20, -21, 22, 23, 30, 31, 32, 1500];
pub const PLACE: [f64; 6] = [500_000.0, 30.0, 0.0, 4_000_090.0, 0.0, -30.0];

pub const ASC: &str = "ncols 4\nnrows 3\nxllcorner 500000\nyllcorner 4000000\ncellsize 30\n\
    NODATA_value -9999\n10 11 12 13\n20 -21 22 23\n30 31 32 1500\n";
pub const HDR: &str = "BYTEORDER M\nLAYOUT BIL\nNROWS 3\nNCOLS 4\nNBANDS 1\nNBITS 16\n\
    PIXELTYPE SIGNEDINT\nULXMAP 500015\nULYMAP 4000075\nXDIM 30\nYDIM 30\n";
pub const ENVI_HDR: &str = "ENVI\ndescription = {\nlines = 9}\nsamples = 4\nlines   = 3\nbands = 1\n\
    data type = 2\nbyte order = 1\nmap info = {UTM, 2, 1.5, 500030, 4000075, 30, 30, 12, North}\n";
pub const UTM_PRJ: &str = r#"PROJCS["NAD_1983_UTM_Zone_12N",GEOGCS["GCS_North_American_1983",
    DATUM["D_North_American_1983",SPHEROID["GRS_1980",6378137.0,298.257222101]],
    PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],
    PARAMETER["False_Easting",500000.0],PARAMETER["False_Northing",0.0],
    PARAMETER["Central_Meridian",-111.0],PARAMETER["Scale_Factor",0.9996],UNIT["Meter",1.0]]"#;

/// A temporary folder to write files in and read them from.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn read(&self, name: &str, bytes: impl AsRef<[u8]>) -> Dem {
        read(self.put(name, bytes))
    }

    /// Asserts that a file is refused by name, in a message that holds `words`.
    #[track_caller]
    pub fn refuses(&self, name: &str, bytes: impl AsRef<[u8]>, words: &str) {
        assert_unread(self.put(name, bytes), &ReadOptions::default(), &[name, words]);
    }
}

#[track_caller]
pub fn read(path: impl AsRef<Path>) -> Dem {
    Dem::open(path, &ReadOptions::default()).unwrap()
}

#[track_caller]
pub fn assert_unread(path: impl AsRef<Path>, options: &ReadOptions, words: &[&str]) {
    let message = Dem::open(path, options).map(|dem| dem.meta).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} in: {message}");
}

/// The heights in metres, with `None` for holes.
pub fn heights(dem: &Dem) -> Vec<Option<f32>> {
    let height = |value: &f32| value.is_finite().then(|| dem.meta.height_m((*value).into()) as f32);
    dem.values.iter().map(height).collect()
}

pub fn usual_heights() -> Vec<Option<f32>> {
    VALUES.iter().map(|&value| Some(value.into())).collect()
}

pub fn is_noted(dem: &Dem, words: &str) -> bool {
    dem.meta.notes.iter().any(|note| note.contains(words))
}

#[track_caller]
pub fn assert_placed(dem: &Dem, expected: [f64; 6]) {
    let found = dem.meta.georeference.geotransform.unwrap();
    let is_near = |(a, b): (&f64, f64)| (a - b).abs() <= 1e-12 * b.abs().max(1.0);
    assert!(found.iter().zip(expected).all(is_near), "{found:?} is not {expected:?}");
}

pub fn big_endian(values: impl IntoIterator<Item = i16>) -> Vec<u8> {
    values.into_iter().flat_map(i16::to_be_bytes).collect()
}

/// Each sample's X, Y and Z, row by row.
pub fn points() -> Vec<[f64; 3]> {
    let point = |(i, &z): (usize, &i16)| {
        [500_015.0 + 30.0 * (i % WIDTH) as f64, 4_000_075.0 - 30.0 * (i / WIDTH) as f64, z.into()]
    };
    VALUES.iter().enumerate().map(point).collect()
}

pub fn xyz(points: &[[f64; 3]]) -> String {
    points.iter().map(|[x, y, z]| format!("{x} {y} {z}\n")).collect()
}

/// An Esri ASCII grid with its south-west corner at `x`, `y`.
pub fn asc(size: [usize; 2], [x, y, cell]: [f64; 3], z: impl Fn(usize, usize) -> f64) -> String {
    let [width, height] = size;
    let row = |row| (0..width).map(|col| format!("{} ", z(col, row))).collect::<String>() + "\n";
    format!(
        "ncols {width}\nnrows {height}\nxllcorner {x}\nyllcorner {y}\ncellsize {cell}\n\
         NODATA_value -9999\n{}",
        (0..height).map(row).collect::<String>()
    )
}

/// A tile of 121² whose heights are `100 * row + column`, but for a void at its fourth.
pub fn hgt() -> Vec<u8> {
    big_endian((0..121 * 121).map(|i| if i == 3 { i16::MIN } else { i / 121 * 100 + i % 121 }))
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn column_from_south(col: usize) -> impl Iterator<Item = i16> {
    VALUES.into_iter().skip(col).step_by(WIDTH).rev()
}

/// With its south-west sample at 80° W, 43° S, and 60″ by 30″ between samples.
pub fn dted() -> Vec<u8> {
    let label = format!("UHL10800000W0430000S06000300{:19}00040003", "");
    let mut bytes = format!("{label:3428}").into_bytes();
    for col in 0..WIDTH {
        bytes.extend([0xaa, 0, 0, col as u8, 0, col as u8, 0, 0]);
        let signed = |height: i16| if height < 0 { -height | i16::MIN } else { height };
        bytes.extend(big_endian(column_from_south(col).map(signed)).into_iter().chain([0; 4]));
    }
    bytes
}

/// In NAD83's UTM zone 12, with heights in feet if `z_unit` is 1. Its second profile is one short in
/// the south.
pub fn usgs(z_unit: u8) -> String {
    let reals = |numbers: &[f64]| -> String {
        numbers.iter().map(|number| format!("{number:>24.15E}").replace('E', "D")).collect()
    };
    let corners = reals(&[499_990.0, 4_000_025.0, 499_995.0, 4_000_070.0, 500_110.0, 4_000_075.0]);
    let header = format!(
        "{:144}     1     1     1    12{}     2{z_unit:6}     4{corners}{}     0{}     1     4{:26} 4",
        "A SMALL SHEET",
        reals(&[0.0; 15]),
        reals(&[500_105.0, 4_000_022.0, -21.0, 1500.0, 0.0]),
        "0.300000E+020.300000E+020.100000E+01",
        ""
    );
    let profile = |col: usize| {
        let skipped = usize::from(col == 1);
        let start = [500_010.0 + 30.0 * col as f64, 4_000_020.0 + 30.0 * skipped as f64];
        let heights: String =
            column_from_south(col).skip(skipped).map(|h| format!("{h:6}")).collect();
        let fields = reals(&[start[0], start[1], 0.0, 0.0, 0.0]);
        format!("     1{:6}{:6}     1{fields}{heights}", col + 1, HEIGHT - skipped)
    };
    [header].into_iter().chain((0..WIDTH).map(profile)).map(|r| format!("{r:1024}")).collect()
}

pub fn png(width: u32, colours: png::ColorType, depth: png::BitDepth, bytes: &[u8]) -> Vec<u8> {
    let height = bytes.len() * 8 / (width as usize * colours.samples() * depth as usize);
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height as u32);
    encoder.set_color(colours);
    encoder.set_depth(depth);
    encoder.write_header().unwrap().write_image_data(bytes).unwrap();
    file
}

pub fn exr(
    size: (usize, usize),
    encoding: exr::image::Encoding,
    colour: impl Fn(usize, usize) -> [f32; 3] + Sync,
) -> Vec<u8> {
    use exr::prelude::{Image, SpecificChannels, Vec2, WritableImage};
    let pixels = SpecificChannels::rgb(|Vec2(col, row)| <(f32, f32, f32)>::from(colour(col, row)));
    let mut file = Cursor::new(Vec::new());
    Image::from_encoded_channels(size, encoding, pixels).write().to_buffered(&mut file).unwrap();
    file.into_inner()
}

/// A VRT of this size whose band holds `sources`.
pub fn vrt([width, height]: [u32; 2], sources: &str) -> String {
    format!(
        r#"<VRTDataset rasterXSize="{width}" rasterYSize="{height}"><SRS>EPSG:26912</SRS>
        <GeoTransform>5e5, 30, 0, 4000090, 0, -30</GeoTransform>
        <VRTRasterBand dataType="Int16" band="1">{sources}</VRTRasterBand></VRTDataset>"#
    )
}

/// A source of a VRT, with its `from` and `to` as a column, a row, a width and a height.
pub fn source(name: &str, from: [i32; 4], to: [i32; 4], more: &str) -> String {
    let rectangle =
        |[x, y, w, h]: [i32; 4]| format!(r#"xOff="{x}" yOff="{y}" xSize="{w}" ySize="{h}""#);
    format!(
        r#"<ComplexSource><SourceFilename relativeToVRT="1">{name}</SourceFilename>
        <SourceBand>1</SourceBand><SrcRect {}/><DstRect {}/>{more}</ComplexSource>"#,
        rectangle(from),
        rectangle(to)
    )
}

/// Each file to spoil, and the file to open, which may be another.
pub fn seeds() -> Vec<(&'static str, Vec<u8>, &'static str)> {
    let whole = [0, 0, 4, 3];
    let aux = "<PAMDataset><SRS>+proj=utm +units=ft</SRS><PAMRasterBand><Scale>2</Scale></PAMRasterBand></PAMDataset>";
    let alone = [
        ("a.asc", ASC.into()),
        ("b.xyz", format!("x y z\n{}", xyz(&points())).into()),
        ("c.bil", big_endian(VALUES)),
        ("d.dt0", dted()),
        ("e.dem", usgs(2).into()),
        ("N00E000.hgt.zip", zip(&[("N00E000.hgt", &[0; 2 * 121 * 121])])),
        ("N00E000.hgt.gz", gzip(&[0; 2 * 121 * 121])),
        ("f.png", png(4, png::ColorType::Grayscale, png::BitDepth::Sixteen, &big_endian(VALUES))),
        ("g.exr", exr((4, 40), exr::image::Encoding::SMALL_LOSSLESS, |col, _| [col as f32; 3])),
        ("h.vrt", vrt([4, 3], &source("c.bil", whole, whole, "<NODATA>1</NODATA>")).into()),
        ("i.tif", include_bytes!("../files/blocks_mask.tif").into()),
        ("j.tif", include_bytes!("../files/big_endian_lerc.tif").into()),
        ("m.raw", big_endian(VALUES)),
        ("l.raw", vec![7; 2 * 17 * 17]),
        ("k.tif", include_bytes!("../files/half_floats.tif").into()),
    ];
    let beside = [
        ("c.hdr", HDR.into(), "c.bil"),
        ("m.hdr", ENVI_HDR.into(), "m.raw"),
        ("a.prj", UTM_PRJ.into(), "a.asc"),
        ("b.prj", b"Projection UTM\nZone 12\nDatum NAD27\nUnits METERS".into(), "b.xyz"),
        ("f.pgw", b"30\n0\n0\n-30\n500015\n4000075\n".into(), "f.png"),
        ("c.bil.aux.xml", aux.into(), "c.bil"),
    ];
    alone.into_iter().map(|(name, bytes)| (name, bytes, name)).chain(beside).collect()
}
