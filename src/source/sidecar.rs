//! The files beside a grid that say where it lies and what its values mean.

use std::path::{Path, PathBuf};

use roxmltree::{Document, Node};

use super::control_points;
use super::crs::{Crs, units};
use super::handle::Handle;
use super::header::RasterHeader;
use super::text::{self, number};

/// Histograms and attribute tables make some `.aux.xml` files long.
const MAX_BYTES: u64 = 64 << 20;
const WORLD: [&str; 10] =
    ["tfw", "tifw", "tiffw", "pgw", "pngw", "jgw", "jpgw", "blw", "bilw", "wld"];
const OTHER: [&str; 11] =
    ["prj", "hdr", "xml", "aux", "msk", "ovr", "rrd", "stx", "clr", "dbf", "cpg"];

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Whether a file is named as one that goes beside a grid.
pub fn is_sidecar(path: &Path) -> bool {
    let own = extension(path);
    WORLD.iter().chain(&OTHER).any(|name| *name == own)
}

/// The path with another extension, in lower and in upper case.
pub fn beside(path: &Path, extension: &str) -> [PathBuf; 2] {
    [extension.to_owned(), extension.to_uppercase()].map(|name| path.with_extension(name))
}

/// The whole of a short text file.
pub fn whole_text(file: &Handle) -> Result<String, String> {
    if file.length() > MAX_BYTES {
        return Err(format!("it is over the limit of {} MiB for such a file", MAX_BYTES >> 20));
    }
    let bytes = file.up_to(0, MAX_BYTES as usize)?;
    Ok(String::from_utf8_lossy(&bytes[text::start(&bytes)?..]).into_owned())
}

/// Parses the first of `paths` that exists, and adds them all to `files`.
pub fn read<T>(
    paths: impl IntoIterator<Item = PathBuf>,
    files: &mut Vec<PathBuf>,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<Option<T>, String> {
    let before = files.len();
    files.extend(paths);
    let Some(path) = files[before..].iter().find(|path| path.exists()) else { return Ok(None) };
    let parsed = Handle::open(path).and_then(|file| parse(&whole_text(&file)?));
    parsed.map(Some).map_err(|cause| format!("{} beside it: {cause}", path.display()))
}

/// Fills in what the file at `path` leaves out. As in GDAL, what an `.aux.xml` says of a TIFF
/// `overrides` the file.
pub fn complete(header: &mut RasterHeader, path: &Path, overrides: bool) -> Result<(), String> {
    let auxiliary = read([path.with_added_extension("aux.xml")], &mut header.files, |xml| {
        let document = parse_xml(xml)?;
        let root = document.root_element();
        let is_first = |band: &Node| band.attribute("band").is_none_or(|band| band == "1");
        from_xml(root, children(root, "PAMRasterBand").find(is_first))
    })?;
    if let Some(other) = auxiliary {
        merge(header, other, overrides);
    }
    if header.geotransform.is_none() {
        let own = extension(path);
        let short: String = [own.chars().next(), own.chars().last()].iter().flatten().collect();
        let names = [short + "w", own + "w", "wld".into()];
        let paths = names.iter().filter(|name| !name.contains('/')).flat_map(|n| beside(path, n));
        header.geotransform = read(paths, &mut header.files, world)?;
    }
    if header.geotransform.is_some() && header.crs.is_none() {
        header.crs = read(beside(path, "prj"), &mut header.files, Crs::parse)?.flatten();
    }
    Ok(())
}

/// Takes from `other` what `header` lacks, and all that it has if it `overrides`.
pub fn merge(header: &mut RasterHeader, other: RasterHeader, overrides: bool) {
    fn take<T>(own: &mut Option<T>, other: Option<T>, overrides: bool) {
        if other.is_some() && (overrides || own.is_none()) {
            *own = other;
        }
    }
    header.geotransform.take_if(|_| overrides && other.control_point_error.is_some());
    take(&mut header.control_point_error, other.control_point_error, overrides);
    take(&mut header.geotransform, other.geotransform, overrides);
    take(&mut header.crs, other.crs, overrides);
    take(&mut header.scale, other.scale, overrides);
    take(&mut header.offset, other.offset, overrides);
    take(&mut header.unit_m, other.unit_m, overrides);
    header.is_depth |= other.is_depth;
    take(&mut header.nodata, other.nodata, overrides);
}

/// The geotransform of a world file, whose numbers refer to a cell's centre.
fn world(text: &str) -> Result<[f64; 6], String> {
    let [x_col, y_col, x_row, y_row, x, y] = six(text.split_whitespace())?;
    Ok([x - (x_col + x_row) / 2.0, x_col, x_row, y - (y_col + y_row) / 2.0, y_col, y_row])
}

fn six<'a>(words: impl Iterator<Item = &'a str>) -> Result<[f64; 6], String> {
    let numbers: Result<Vec<f64>, _> = words.map(|word| number("placement", word)).collect();
    numbers?.try_into().map_err(|_| "its placement must be six numbers; export it again".into())
}

pub fn parse_xml(xml: &str) -> Result<Document<'_>, String> {
    Document::parse(xml.trim_start())
        .map_err(|cause| format!("its XML is damaged ({cause}); export it again"))
}

pub fn children<'a, 'x>(node: Node<'a, 'x>, name: &'a str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.tag_name().name().eq_ignore_ascii_case(name))
}

pub fn child_text<'a>(node: Node<'a, '_>, name: &'a str) -> Option<&'a str> {
    children(node, name).next()?.text().map(str::trim).filter(|text| !text.is_empty())
}

pub fn child_number(node: Node, name: &str) -> Result<Option<f64>, String> {
    child_text(node, name).map(|text| number(name, text)).transpose()
}

/// Whether a metadata item is the CF convention's `positive=down`, which GDAL copies from netCDF.
pub fn declares_depth(key: Option<&str>, value: Option<&str>) -> bool {
    key.is_some_and(|key| key.eq_ignore_ascii_case("positive"))
        && value.is_some_and(|value| value.trim().eq_ignore_ascii_case("down"))
}

/// What GDAL's XML says of a dataset and its band, in an `.aux.xml` or a VRT.
pub fn from_xml(root: Node, band: Option<Node>) -> Result<RasterHeader, String> {
    let of_band = |name| band.map_or(Ok(None), |band| child_number(band, name));
    let find_descendant = |name| root.descendants().find(|node| node.has_tag_name(name));
    let (gcp_list, esri_transform) =
        (children(root, "GCPList").next(), find_descendant("GeodataXform"));
    let esri_wkt = esri_transform
        .and_then(|transform| child_text(children(transform, "SpatialReference").next()?, "WKT"));
    let gcp_system = gcp_list.and_then(|list| list.attribute("Projection"));
    let system = child_text(root, "SRS").or(gcp_system).or(esri_wkt);
    let is_depth = band.is_some_and(|band| {
        band.descendants().any(|item| declares_depth(item.attribute("key"), item.text()))
    });
    let mut header = RasterHeader {
        geotransform: child_text(root, "GeoTransform").map(|t| six(t.split(','))).transpose()?,
        crs: system.map(Crs::parse).transpose()?.flatten(),
        is_depth,
        scale: of_band("Scale")?,
        offset: of_band("Offset")?,
        unit_m: band.and_then(|band| child_text(band, "UnitType")).and_then(units::declared),
        nodata: of_band("NoDataValue")?,
        ..RasterHeader::default()
    };
    if header.geotransform.is_none() {
        header.set_fitted_geotransform(control_points::fit_xml(gcp_list, esri_transform));
    }
    Ok(header)
}
