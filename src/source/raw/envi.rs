//! ENVI's `.hdr`, which GDAL writes beside the `.raw` that it makes for a game engine.

use super::ehdr::Described;
use crate::source::SampleType::{F32, F64, I16, I32, I64, U8, U16, U32, U64};
use crate::source::crs::{Axes, Crs, Datum, units};
use crate::source::header::RasterHeader;
use crate::source::text::number;
use crate::source::{ByteOrder, colour};

/// The value of a `key = value` line, or of one whose value is in braces and may run over lines.
fn get<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut rest = text;
    loop {
        let (before, after) = rest.split_once('=')?;
        let value;
        (value, rest) = match after.trim_start().strip_prefix('{') {
            Some(inside) => inside.split_once('}')?,
            None => after.split_once('\n').unwrap_or((after, "")),
        };
        if before.rsplit('\n').next()?.trim().eq_ignore_ascii_case(key) {
            return Some(value.trim());
        }
    }
}

pub(super) fn describe(text: &str) -> Result<Described, String> {
    let optional = |key| get(text, key).map(|value| number(key, value)).transpose();
    let needed = |key| optional(key)?.ok_or(format!("it has no {key}; add that line"));
    if let Some(bands) = optional("bands")?.filter(|&bands| bands != 1.0) {
        return Err(colour::not_heights(&format!("it has {bands} bands")));
    }
    let mut header = RasterHeader::of_size(needed("samples")? as u64, needed("lines")? as u64)?;
    header.nodata = optional("data ignore value")?;
    (header.scale, header.offset) =
        (optional("data gain values")?, optional("data offset values")?);
    header.crs = get(text, "coordinate system string").map(Crs::parse).transpose()?.flatten();
    match get(text, "map info") {
        Some(info) => place(&mut header, &info.to_lowercase())?,
        None => header.is_picture = true,
    }
    let types = [(1, U8), (2, I16), (3, I32), (4, F32), (5, F64), (12, U16), (13, U32)];
    let code = needed("data type")? as u32;
    let (_, sample) = (types.into_iter().chain([(14, I64), (15, U64)]).find(|own| own.0 == code))
        .ok_or(format!("its data type {code} is not one of heights"))?;
    let order = optional("byte order")?;
    let order = order.map(|order| if order == 0.0 { ByteOrder::Little } else { ByteOrder::Big });
    let skipped = optional("header offset")?.unwrap_or(0.0) as u64;
    Ok(Described { header, sample, order, skipped, stride: None })
}

/// `info` is the projection's name, a column and row counted from 1, their X and Y, the size of a
/// cell, and then details of the projection.
fn place(header: &mut RasterHeader, info: &str) -> Result<(), String> {
    let fields: Vec<&str> = info.split(',').map(str::trim).collect();
    let field = |index: usize| number("map info", fields.get(index).unwrap_or(&""));
    let named =
        |key| fields.iter().find_map(|field| field.strip_prefix(key)?.trim().strip_prefix('='));
    if named("rotation").is_some_and(|angle| number("rotation", angle) != Ok(0.0)) {
        return Err("its grid is rotated; convert it to GeoTIFF with gdal_translate".into());
    }
    let (across, down) = (field(5)?, field(6)?);
    let centre = [field(3)? + (1.5 - field(1)?) * across, field(4)? - (1.5 - field(2)?) * down];
    header.place(centre, [across, down]);
    if header.crs.is_none() && fields[0].starts_with("geographic") {
        header.crs = Some(Crs { epsg: None, ..Crs::geographic(Datum::Wgs84) });
    } else if header.crs.is_none() && fields[0] != "arbitrary" {
        let unit_m = named("units").map_or(Ok(1.0), units::by_name)?;
        let definition = [&fields[..1], &fields[7..]].concat().join(" ");
        header.crs = Some(Crs { definition, ..Crs::new(None, Axes::Planar { unit_m }) });
    }
    Ok(())
}
