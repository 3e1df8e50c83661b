//! Samples with no header, as game engines and terrain editors write them.

use glam::{U64Vec2, UVec2};

use super::{Layout, Plain, ehdr};
use crate::source::SampleType::{F32, U8, U16};
use crate::source::handle::Handle;
use crate::source::header::RasterHeader;
use crate::source::raster::Raster;
use crate::source::sidecar::extension;
use crate::source::{ByteOrder, RawLayout, SampleType};

pub fn open(file: &Handle, told: RawLayout) -> Result<Raster, String> {
    let (size, sample) = shape(file, told)?;
    let mut header = RasterHeader { is_picture: true, ..RasterHeader::of_size(size.x, size.y)? };
    // One that appeared would send the file to another reader.
    header.files.extend(ehdr::get_header_paths(file.path()));
    let mut layout = Layout::packed(header.size.x, sample, told.order.unwrap_or(ByteOrder::Little));
    let mut assumed = Vec::new();
    if told.size.is_none() {
        assumed.push(format!("{}x{} (--raw-size)", size.x, size.y));
    }
    if told.sample.is_none() {
        assumed.push(format!("{sample:?} (--raw-type)").to_lowercase());
    }
    if told.order.is_none() && sample.bytes() > 1 {
        assumed.push(format!("{} (--raw-order)", layout.guess_order(file)?));
    }
    if !assumed.is_empty() {
        header.notes.push(format!("it has no header, so it is taken as {}", assumed.join(", ")));
    }
    Ok(Raster::new(header, Plain(file.clone(), layout)))
}

/// The one size and type that fit the file's name and length, and what the caller says.
fn shape(file: &Handle, told: RawLayout) -> Result<(U64Vec2, SampleType), String> {
    let length = file.length();
    let samples = match (told.sample, extension(file.path()).as_str()) {
        (Some(sample), _) => vec![sample],
        (None, "r8") => vec![U8],
        (None, "r16") => vec![U16],
        (None, "r32") => vec![F32],
        (None, _) => vec![U8, U16, F32],
    };
    let fit = |sample: SampleType| {
        let square = U64Vec2::splat((length / sample.bytes() as u64).isqrt());
        let size = told.size.map_or(square, UVec2::as_u64vec2);
        (size.element_product().checked_mul(sample.bytes() as u64) == Some(length))
            .then_some((size, sample))
    };
    let fits: Vec<_> = samples.into_iter().filter_map(fit).collect();
    let options = "--raw-size WxH, --raw-type (such as u8, u16, i16 or f32) and, if it is \
        big-endian, --raw-order big";
    match (&fits[..], told.size) {
        (&[only], _) => Ok(only),
        // Engines like a side of 2ⁿ + 1, and none likes twice that.
        (&[_, (size, sample)], _) if size.x > 2 && (size.x - 1).is_power_of_two() => {
            Ok((size, sample))
        }
        (&[(bytes, _), (floats, _)], _) => Err(format!(
            "it has no header, and could be {0}x{0} of u8 or {1}x{1} of f32; give {options}",
            bytes.x, floats.x
        )),
        (_, Some(UVec2 { x, y })) => {
            Err(format!("its {length} bytes are not {x}x{y} samples of that type; check {options}"))
        }
        (_, None) => {
            Err(format!("it has no header, and its {length} bytes make no square; give {options}"))
        }
    }
}
