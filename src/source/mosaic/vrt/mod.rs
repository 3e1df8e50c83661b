//! GDAL's VRT, where it only copies rectangles of plain local files into a grid.
//!
//! As in GDAL, the VRT's own nodata value, scale, offset, data type and mask apply to the stored
//! values of its sources, whose own nodata value, scale and offset do not.

mod source;

use roxmltree::Node;

use self::source::{VrtSource, open_sources};
use super::tile::{PasteRule, Tile};
use super::{Mosaic, TileFile, get_conversion};
use crate::source::handle::Handle;
use crate::source::header::RasterHeader;
use crate::source::holes::Criteria;
use crate::source::raster::Raster;
use crate::source::sidecar::{self, child_number, child_text, children};
use crate::source::text::number;
use crate::source::{ReadOptions, colour};

fn explain_unsupported(feature: &str) -> String {
    format!("{feature}, and only mosaics of plain files are read; convert it with gdal_translate")
}

fn parse_attribute(node: Node, name: &str) -> Result<f64, String> {
    number(name, node.attribute(name).unwrap_or(""))
}

fn is_set(node: Node, name: &str) -> bool {
    let is_false = |text: &str| ["0", "false", "no", "off"].contains(&&*text.to_lowercase());
    child_text(node, name).is_some_and(|text| !is_false(text))
}

fn check_subclass(node: Node) -> Result<(), String> {
    match node.attribute("subClass") {
        None | Some("VRTSourcedRasterBand") => Ok(()),
        Some(_) => Err(explain_unsupported("it warps or computes its values")),
    }
}

/// The range of the band's data type, if that is an integer type.
fn get_integer_range(band: Node) -> Option<[f64; 2]> {
    let is_signed_byte = || band.descendants().any(|node| node.text() == Some("SIGNEDBYTE"));
    let (is_signed, bit_count) = match band.attribute("dataType")?.to_lowercase().as_str() {
        "byte" => (is_signed_byte(), 8),
        name => (name.starts_with('i'), name.split_once("int")?.1.parse().ok()?),
    };
    let value_count = 2_f64.powi(bit_count);
    let min = if is_signed { -value_count / 2.0 } else { 0.0 };
    Some([min, min + value_count - 1.0])
}

pub fn open(file: &Handle, options: &ReadOptions) -> Result<Raster, String> {
    let xml = sidecar::whole_text(file)?;
    let document = sidecar::parse_xml(&xml)?;
    let root = document.root_element();
    let bands: Vec<Node> = children(root, "VRTRasterBand").collect();
    let band = *bands.first().ok_or("it has no band; make it again with gdalbuildvrt")?;
    check_subclass(root).and(check_subclass(band))?;
    let is_alpha = |band: &&Node| {
        child_text(**band, "ColorInterp").is_some_and(|name| name.eq_ignore_ascii_case("Alpha"))
    };
    if bands.iter().filter(|band| !is_alpha(band)).count() > 1 && options.encoding.is_none() {
        return Err(colour::not_heights(&format!("it has {} bands", bands.len())));
    }
    let [width, height] = ["rasterXSize", "rasterYSize"].map(|name| parse_attribute(root, name));
    let size = RasterHeader::of_size(width? as u64, height? as u64)?.size;
    let mut header = RasterHeader { size, ..sidecar::from_xml(root, Some(band))? };

    let sources = open_sources(band, file.path(), |node| match source::get_band_name(node) {
        "1" => Ok(*options),
        _ => Err(explain_unsupported("it picks one of the bands of a source")),
    })?;
    let mut mosaic = build_heights(band, &sources, &mut header)?;

    let mask_parent = [band, root].into_iter().find_map(|node| children(node, "MaskBand").next());
    let mask_band = mask_parent.and_then(|node| children(node, "VRTRasterBand").next());
    if let Some(mask_band) = mask_band.or(bands[1..].iter().find(is_alpha).copied()) {
        mosaic.mask = Some(Box::new(build_mask(mask_band, file, &mut header, options)?));
    }
    let files: Vec<TileFile> = sources.into_iter().map(|source| source.file).collect();
    mosaic.into_raster(header, &files)
}

/// The mosaic of the band of heights. It applies `header`'s nodata value, which is removed.
fn build_heights(
    band: Node,
    sources: &[VrtSource],
    header: &mut RasterHeader,
) -> Result<Mosaic, String> {
    let first = sources.first().ok_or("it names no files; make it again with gdalbuildvrt")?;
    let options = first.options;
    let declared_nodata = header.nodata.take().filter(|_| options.encoding.is_none());
    // A hidden nodata value is the height of empty ground, unless it is evidently fill.
    let keeps_fill = options.nodata.is_some_and(f64::is_nan);
    let is_fill = |value| Criteria::new(header, None, None).is_suspect(value as f32);
    let background = declared_nodata
        .filter(|&value| is_set(band, "HideNoDataValue") && (keeps_fill || !is_fill(value)));
    let nodata = declared_nodata.filter(|_| background.is_none());

    // GDAL leaves the sources' vertical unit and direction out of a VRT, though their values are still in it.
    let get_unit_only = |(path, header): &TileFile| {
        (path.clone(), RasterHeader { scale: None, offset: None, ..header.clone() })
    };
    let (_, first_header) = get_unit_only(&first.file);
    let is_rescaled = sources.iter().any(|source| child_text(source.node, "ScaleRatio").is_some());
    let inherits_unit = !is_rescaled && header.declared_unit_m().is_none();
    header.is_depth |= !is_rescaled && first_header.metres_from_value()[0] < 0.0;
    if inherits_unit {
        (header.unit_m, header.is_picture) =
            (first_header.declared_unit_m(), first_header.is_picture);
    }

    let configure = |source: &VrtSource, mut tile: Tile| {
        if options.encoding.is_some() {
            return Ok(tile);
        }
        let conversion = source.get_conversion()?;
        let skipped_value = child_number(source.node, "NODATA")?;
        let uses_mask = is_set(source.node, "UseMaskBand");
        let is_opaque = skipped_value.is_none() && !uses_mask;
        let is_identity = conversion == PasteRule::IDENTITY.conversion;
        tile.nodata = (skipped_value.or(tile.nodata.filter(|_| uses_mask)))
            .or(nodata.filter(|_| is_opaque && is_identity));
        tile.rule = PasteRule {
            conversion,
            integer_range: get_integer_range(band),
            nodata: nodata.unwrap_or(f64::NAN) as f32,
            unit_ratio: match inherits_unit {
                true => get_conversion(&get_unit_only(&source.file), &first_header)?[0],
                false => 1.0,
            },
            is_opaque,
            fallback: match (skipped_value, declared_nodata) {
                (Some(_), None) => 0.0,
                _ => f32::NAN,
            },
        };
        Ok::<_, String>(tile)
    };
    let mut mosaic = build_mosaic(sources, header, configure)?;
    mosaic.background = background.unwrap_or(f64::NAN) as f32;
    Ok(mosaic)
}

/// The mosaic of a mask band or an alpha band. Adds its files to `header`.
fn build_mask(
    band: Node,
    vrt: &Handle,
    header: &mut RasterHeader,
    options: &ReadOptions,
) -> Result<Mosaic, String> {
    check_subclass(band)?;
    // A source's own mask or alpha band is zero exactly where its first band is read as nodata.
    let is_validity = |node: Node| source::get_band_name(node) != "1";
    let sources = open_sources(band, vrt.path(), |node| {
        let is_constant = child_number(node, "ScaleRatio")? == Some(0.0);
        let encoding = options.encoding.filter(|_| is_validity(node) || is_constant);
        Ok(ReadOptions { encoding, nodata: Some(f64::NAN), ..ReadOptions::default() })
    })?;
    header.files.extend(sources.iter().flat_map(|source| source.file.1.files.iter().cloned()));
    build_mosaic(&sources, header, |source, mut tile| {
        tile.rule.conversion = source.get_conversion()?;
        tile.rule.integer_range = get_integer_range(band);
        if is_validity(source.node) {
            let [scale, offset] = tile.rule.conversion;
            tile.rule.conversion = [0.0, 255.0 * scale + offset];
        } else if !is_set(source.node, "UseMaskBand") {
            tile.nodata = child_number(source.node, "NODATA")?;
        }
        Ok(tile)
    })
}

fn build_mosaic(
    sources: &[VrtSource],
    header: &RasterHeader,
    configure: impl Fn(&VrtSource, Tile) -> Result<Tile, String>,
) -> Result<Mosaic, String> {
    let mut tiles = Vec::new();
    for source in sources {
        if let Some(tile) = source.get_tile(header.size)? {
            tiles.push(configure(source, tile)?);
        }
    }
    Ok(Mosaic::new(header.size, tiles))
}
