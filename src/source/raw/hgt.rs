//! SRTM tiles: one degree of big-endian 16-bit heights, placed by the file's name and sized by its
//! length. They come plain, zipped or gzipped.

use zip::{CompressionMethod, ZipArchive};

use super::inflate::{Inflater, Packed, Packing};
use super::{Deflated, Layout, Plain};
use crate::source::crs::{Crs, Datum};
use crate::source::handle::{Handle, TRUNCATED, damaged};
use crate::source::header::RasterHeader;
use crate::source::raster::Raster;
use crate::source::{ByteOrder, ReadOptions, SampleType};

const UNPACK: &str = "unpack it, and name the file or the folder that it gives";

/// The longitude and latitude of the south-west corner, from a name such as `N46W122.hgt`.
pub fn corner(name: &str) -> Option<[f64; 2]> {
    let name = name.rsplit(['/', '\\']).next()?.to_ascii_uppercase().replace('_', "");
    name.as_bytes().windows(7).find_map(|word| {
        let angle = |word: &[u8], [plus, minus]: [u8; 2], limit: f64| {
            let sign = [(plus, 1.0), (minus, -1.0)].into_iter().find(|s| s.0 == word[0])?.1;
            let digit =
                |sum: f64, c: &u8| Some(sum * 10.0 + f64::from(char::from(*c).to_digit(10)?));
            let angle = sign * word[1..].iter().try_fold(0.0, digit)?;
            (-limit..limit).contains(&angle).then_some(angle)
        };
        Some([angle(&word[3..], *b"EW", 180.0)?, angle(&word[..3], *b"NS", 90.0)?])
    })
}

/// The size of a tile of this many bytes. Those far from the equator may have half the columns.
fn size(bytes: u64) -> Option<[u64; 2]> {
    let sides = [121, 301, 601, 1201, 1801, 3601, 7201].map(|side| [side; 2]);
    sides.into_iter().chain([[1801, 3601]]).find(|[width, height]| 2 * width * height == bytes)
}

fn name(file: &Handle) -> String {
    file.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether a file has the name and the length of a tile, whatever its extension.
pub fn is_tile(file: &Handle) -> bool {
    size(file.length()).is_some() && corner(&name(file)).is_some()
}

fn describe(
    names: &[&str],
    bytes: u64,
    options: &ReadOptions,
) -> Result<(RasterHeader, Layout), String> {
    let [width, height] = size(bytes).ok_or(format!(
        "its {bytes} bytes are not the 1201x1201 or 3601x3601 heights of an SRTM tile; download it \
         again, or read it unpacked with --raw-size WxH --raw-type i16 --raw-order big"
    ))?;
    let mut header = RasterHeader::of_size(width, height)?;
    (header.unit_m, header.nodata) = (Some(Ok(1.0)), Some(i16::MIN.into()));
    if let Some([west, south]) = names.iter().find_map(|name| corner(name)) {
        header.place([west, south + 1.0], [width, height].map(|side| 1.0 / (side - 1) as f64));
        header.crs = Some(Crs::geographic(Datum::Wgs84));
    } else if options.cell_size_m.is_none() {
        return Err("an SRTM tile is placed by its name, and this one's has no position; name it \
            after its south-west corner, such as N46W122.hgt, or give --cell-size"
            .into());
    }
    Ok((header, Layout::packed(width as u32, SampleType::I16, ByteOrder::Big)))
}

pub fn open(file: &Handle, options: &ReadOptions) -> Result<Raster, String> {
    let (header, layout) = describe(&[&name(file)], file.length(), options)?;
    Ok(Raster::new(header, Plain(file.clone(), layout)))
}

/// Only a tile's length is ever inflated, whatever the archive holds.
fn open_packed(packed: Packed, names: &[&str], options: &ReadOptions) -> Result<Raster, String> {
    let (header, layout) = describe(names, packed.length, options)?;
    Ok(Raster::new(header, Deflated(Inflater::new(packed), layout)))
}

pub fn open_zip(file: &Handle, options: &ReadOptions) -> Result<Raster, String> {
    let mut archive = ZipArchive::new(file.stream(0)).map_err(damaged)?;
    let names = archive.file_names().map(|name| name.map(String::from).unwrap_or_default());
    let is_tile = |(_, name): &(usize, String)| {
        name.to_ascii_lowercase().ends_with(".hgt") && !name.starts_with("__MACOSX")
    };
    let tiles: Vec<_> = names.enumerate().filter(is_tile).collect();
    let [(index, inner)] = &tiles[..] else {
        let count = tiles.len();
        return Err(format!("it is a zip with {count} .hgt tiles, where one is read; {UNPACK}"));
    };
    let member = archive.by_index_raw(*index).map_err(damaged)?;
    let packing = match member.compression() {
        CompressionMethod::Stored if !member.encrypted() => Packing::Stored,
        CompressionMethod::Deflated if !member.encrypted() => Packing::Deflate,
        _ => return Err(format!("it is encrypted, or packed in an unusual way; {UNPACK}")),
    };
    let offset = member.data_start().ok_or(TRUNCATED)?;
    let (length, checksum) = (member.size(), member.crc32());
    let packed = Packed { file: file.clone(), packing, offset, length, checksum };
    open_packed(packed, &[inner, &name(file)], options)
}

pub fn open_gzip(file: &Handle, options: &ReadOptions) -> Result<Raster, String> {
    if !name(file).to_ascii_lowercase().contains(".hgt") {
        return Err(format!("it is gzipped, and only .hgt tiles are read so; {UNPACK}"));
    }
    let mut trailer = [[0; 4]; 2];
    file.fill(file.length().saturating_sub(8), trailer.as_flattened_mut())?;
    let [checksum, length] = trailer.map(u32::from_le_bytes);
    let (packing, length) = (Packing::Gzip, length.into());
    let packed = Packed { file: file.clone(), packing, offset: 0, length, checksum };
    open_packed(packed, &[&name(file)], options)
}
