//! Inputs in any coordinate system.

use std::fs::File;
use std::path::PathBuf;

use geotiff_core::geokeys::{GeoKeyDirectory, GeoKeyValue};
use terrafan::glam::DVec2;
use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use crate::grids::{Folder, asc};

pub const US_FOOT_M: f64 = 1200.0 / 3937.0;

/// Writes `dem.asc` and its `.prj`. The grid is centred on `centre`.
pub fn write_grid(
    directory: &Folder,
    crs: &str,
    size: [usize; 2],
    centre: DVec2,
    cell_size: f64,
    get_value: impl Fn(usize, usize) -> f64,
) -> PathBuf {
    let corner = centre - DVec2::from(size.map(|side| side as f64)) * cell_size / 2.0;
    directory.put("dem.prj", crs);
    directory.put("dem.asc", asc(size, [corner.x, corner.y, cell_size], get_value))
}

/// Esri's WKT of a geographic system. `ellipsoid` is the radius and the inverse flattening.
pub fn format_geographic(datum: &str, ellipsoid: &str) -> String {
    format!(
        r#"GEOGCS["g",DATUM["{datum}",SPHEROID["s",{ellipsoid}]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]"#
    )
}

/// Esri's WKT of a projected system in metres.
pub fn format_projected(geographic: &str, method: &str, parameters: &[(&str, f64)]) -> String {
    let parameters: String =
        parameters.iter().map(|(name, value)| format!(r#"PARAMETER["{name}",{value}],"#)).collect();
    format!(r#"PROJCS["p",{geographic},PROJECTION["{method}"],{parameters}UNIT["Meter",1.0]]"#)
}

/// A GeoTIFF of one band of bytes, with keys of every type.
#[derive(Default, Clone)]
pub struct GeoTiff {
    pub tiepoints: Vec<f64>,
    pub pixel_scale: Vec<f64>,
    pub minor_revision: u16,
    pub shorts: Vec<(u16, u16)>,
    pub doubles: Vec<(u16, f64)>,
    pub citations: Vec<(u16, String)>,
    pub text_tags: Vec<(u16, &'static str)>,
    pub colour_map: Vec<u16>,
}

impl GeoTiff {
    pub const SIZE: [u32; 2] = [72, 36];

    pub fn new(centre: DVec2, pixel_size: f64, shorts: &[(u16, u16)]) -> Self {
        Self {
            tiepoints: vec![36.0, 18.0, 0.0, centre.x, centre.y, 0.0],
            pixel_scale: vec![pixel_size, pixel_size, 0.0],
            shorts: shorts.into(),
            ..Self::default()
        }
    }

    /// Writes `raster.tif`, whose quadrants hold 10, 20, 30 and 40, row by row.
    pub fn write(&self, directory: &Folder) -> PathBuf {
        let mut keys = GeoKeyDirectory::new();
        self.shorts.iter().for_each(|&(id, value)| keys.set(id, GeoKeyValue::Short(value)));
        self.doubles.iter().for_each(|&(id, value)| keys.set(id, GeoKeyValue::Double(vec![value])));
        self.citations
            .iter()
            .for_each(|(id, text)| keys.set(*id, GeoKeyValue::Ascii(text.clone())));
        let (mut shorts, doubles, ascii) = keys.serialize().unwrap();
        shorts[2] = self.minor_revision;

        let (path, [width, height]) = (directory.path().join("raster.tif"), Self::SIZE);
        let mut encoder = TiffEncoder::new(File::create(&path).unwrap()).unwrap();
        let mut image = encoder.new_image::<colortype::Gray8>(width, height).unwrap();
        let tags = image.encoder();
        let lists = [(33550, &self.pixel_scale), (33922, &self.tiepoints), (34736, &doubles)];
        for (tag, values) in lists.into_iter().filter(|(_, values)| !values.is_empty()) {
            tags.write_tag(Tag::Unknown(tag), &values[..]).unwrap();
        }
        let lists = [(34735, &shorts), (320, &self.colour_map)];
        for (tag, values) in lists.into_iter().filter(|(_, values)| !values.is_empty()) {
            tags.write_tag(Tag::Unknown(tag), &values[..]).unwrap();
        }
        for &(tag, text) in self.text_tags.iter().chain([&(34737, ascii.as_str())]) {
            tags.write_tag(Tag::Unknown(tag), text).unwrap();
        }
        let get_value =
            |i: u32| 10 + 20 * u8::from(i / width >= 18) + 10 * u8::from(i % width >= 36);
        image.write_data(&Vec::from_iter((0..width * height).map(get_value))).unwrap();
        path
    }
}
