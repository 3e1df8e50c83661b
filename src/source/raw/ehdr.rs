//! Samples that a `.hdr` beside them describes, as in Esri's `.bil` and `.flt`.

use std::path::{Path, PathBuf};

use super::{Layout, Plain, envi};
use crate::source::handle::Handle;
use crate::source::header::RasterHeader;
use crate::source::raster::Raster;
use crate::source::sample::Number;
use crate::source::text::keywords::{Keywords, NO_POSITION_NOTE};
use crate::source::{ByteOrder, SampleType, colour, sidecar};

/// Rows are padded to a word or a block, and no further.
const MAX_PADDING: u64 = 1 << 16;

/// What a `.hdr` of either dialect says.
pub(super) struct Described {
    pub header: RasterHeader,
    pub sample: SampleType,
    pub order: Option<ByteOrder>,
    /// The bytes before the first row, and from one row to the next.
    pub skipped: u64,
    pub stride: Option<u64>,
}

fn describe(file: &Handle, text: &str) -> Result<Described, String> {
    let keywords = Keywords::new(text.as_bytes());
    let mut header = keywords.header()?;
    if let Some(bands) = keywords.count("nbands")?.filter(|&bands| bands != 1) {
        return Err(colour::not_heights(&format!("it has {bands} bands")));
    }
    let skipped = keywords.count("skipbytes")?.unwrap_or(0);
    let sample = sample_type(file, &keywords, &mut header, file.length().saturating_sub(skipped))?;
    let order = match keywords.word("byteorder").and_then(|word| word.chars().next()) {
        Some('i' | 'l') => Some(ByteOrder::Little),
        Some('m') => Some(ByteOrder::Big),
        Some(_) => return Err("its byteorder must be I, M, LSBFIRST or MSBFIRST".into()),
        None => None,
    };
    Ok(Described { header, sample, order, skipped, stride: keywords.count("totalrowbytes")? })
}

/// The paths that a raster's header may have, in order of precedence: `NAME.EXT.hdr`, `NAME.hdr`.
pub fn get_header_paths(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let appended = ["hdr", "HDR"].map(|extension| path.with_added_extension(extension));
    appended.into_iter().chain(sidecar::beside(path, "hdr"))
}

/// Parses the raster's `.hdr`, in either dialect.
fn read_header(file: &Handle) -> Result<Described, String> {
    let mut files = Vec::new();
    let described = sidecar::read(get_header_paths(file.path()), &mut files, |text| {
        if text.starts_with("ENVI") { envi::describe(text) } else { describe(file, text) }
    })?;
    let mut described = described.ok_or(
        "it needs the .hdr file of the same name beside it; put that there, or give --raw-size \
         WxH and --raw-type",
    )?;
    described.header.files = files;
    Ok(described)
}

pub fn read_sample_type(file: &Handle) -> Result<SampleType, String> {
    Ok(read_header(file)?.sample)
}

/// Whether the header has no position, or unit cells at the origin, which writers use for none.
fn has_default_placement(header: &RasterHeader) -> bool {
    let Some([left, across, _, top, _, down]) = header.geotransform else { return true };
    let bottom = top + down * f64::from(header.size.y);
    let is_at_origin = left.abs() <= 1.0 && top.abs().min(bottom.abs()) <= 1.0;
    (is_at_origin && [across, down.abs()] == [1.0; 2])
        || header.notes.iter().any(|note| note == NO_POSITION_NOTE)
}

/// Replaces the header's placement with that of a sidecar file, if one has a placement.
fn apply_sidecar_placement(header: &mut RasterHeader, path: &Path) -> Result<(), String> {
    let mut sidecars = RasterHeader { size: header.size, ..RasterHeader::default() };
    sidecar::complete(&mut sidecars, path, false)?;
    header.files.append(&mut sidecars.files);
    if sidecars.geotransform.is_some() {
        (header.geotransform, header.is_picture) = (sidecars.geotransform, false);
        header.notes.retain(|note| note != NO_POSITION_NOTE);
    }
    Ok(())
}

pub fn open(file: &Handle) -> Result<Raster, String> {
    let Described { mut header, sample, order, skipped, stride } = read_header(file)?;
    if has_default_placement(&header) {
        apply_sidecar_placement(&mut header, file.path())?;
    }
    let packed = Layout::packed(header.size.x, sample, order.unwrap_or(ByteOrder::Little));
    let (rows, least) = (u64::from(header.size.y), packed.stride as u64);
    let fits = |stride: &u64| skipped.saturating_add((rows - 1) * stride + least) <= file.length();
    // GDAL pays no heed to the stride, so files in which it is wrong are about.
    let stride = stride.filter(|s| (least..least + MAX_PADDING).contains(s)).filter(fits);
    let stride = stride.unwrap_or(least);
    let needed = skipped.saturating_add(rows * stride);
    if !fits(&stride) || file.length() >= needed.saturating_mul(2) {
        return Err(format!(
            "it has {} bytes where its .hdr describes {needed}, so it is truncated or the .hdr is \
             wrong; copy or download both again",
            file.length()
        ));
    }
    let mut layout = Layout { skipped, stride: stride as usize, ..packed };
    if order.is_none() && sample.bytes() > 1 {
        let order = layout.guess_order(file)?;
        header.notes.push(format!("its .hdr has no BYTEORDER, so it is taken as {order}"));
    }
    Ok(Raster::new(header, Plain(file.clone(), layout)))
}

fn sample_type(
    file: &Handle,
    keywords: &Keywords,
    header: &mut RasterHeader,
    bytes: u64,
) -> Result<SampleType, String> {
    let by_length = bytes / header.size.as_u64vec2().element_product() * 8;
    let is_flt = sidecar::extension(file.path()) == "flt";
    let bits = keywords.count("nbits")?.unwrap_or(if is_flt { 32 } else { by_length.max(8) });
    let number = match keywords.word("pixeltype").and_then(|word| word.chars().next()) {
        Some('f') => Number::Float,
        Some('s') => Number::Signed,
        Some('u') => Number::Unsigned,
        _ if is_flt => Number::Float,
        _ if bits == 8 => Number::Unsigned,
        _ => {
            // Heights are below zero far more often than above 32,767.
            let is_high = header.nodata.is_some_and(|value| value == f64::from(u16::MAX));
            let (number, name) = match bits {
                16 if is_high => (Number::Unsigned, "UNSIGNEDINT"),
                32 | 64 if keywords.word("cellsize").is_some() => (Number::Float, "FLOAT"),
                _ => (Number::Signed, "SIGNEDINT"),
            };
            header.notes.push(format!("its .hdr has no PIXELTYPE, so that is taken as {name}"));
            number
        }
    };
    (bits.is_multiple_of(8).then(|| SampleType::of(number, bits as usize / 8)).flatten())
        .ok_or(format!("its samples of {bits} bits are not read; convert it with gdal_translate"))
}
