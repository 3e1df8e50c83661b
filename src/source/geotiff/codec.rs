//! Decompression of one block, by the fastest library for each scheme.

use tiff_reader::constants::TAG_JPEG_TABLES;
use tiff_reader::{Ifd, PhotometricInterpretation, TiffError, filters};
use weezl::BitOrder;
use weezl::decode::Configuration;

use crate::source::picture;

const NONE: u16 = 1;
const LZW: u16 = 5;
const DEFLATE: u16 = 8;
const PACKBITS: u16 = 32773;
const OLD_DEFLATE: u16 = 32946;
const ZSTD: u16 = 50000;
/// Left to the TIFF library, whose blocks come out as samples.
pub const LERC: u16 = 34887;
/// Only for pictures, as it would spoil heights.
pub const JPEG: u16 = 7;

/// Refuses a scheme that heights cannot be decoded from.
pub fn check(scheme: u16) -> Result<(), TiffError> {
    match scheme {
        NONE | LZW | DEFLATE | PACKBITS | OLD_DEFLATE | ZSTD | LERC => Ok(()),
        _ => Err(TiffError::UnsupportedCompression(scheme)),
    }
}

/// As [`Decoders::decompress`], for a JPEG block whose rows must have `row_bytes`.
pub fn jpeg(
    ifd: &Ifd,
    index: usize,
    stored: &[u8],
    row_bytes: usize,
    out: &mut [u8],
) -> Result<usize, TiffError> {
    // The shared tables are a stream of their own, whose end and the block's start are cut out.
    let tables = ifd.tag(TAG_JPEG_TABLES).and_then(|tag| tag.value.as_bytes());
    let stream = match (tables.and_then(|t| t.strip_suffix(b"\xff\xd9")), stored.get(2..)) {
        (Some(tables), Some(rest)) => &[tables, rest].concat(),
        _ => stored,
    };
    let to_rgb = ifd.photometric_interpretation_enum() == Some(PhotometricInterpretation::YCbCr);
    picture::jpeg::block(stream, to_rgb, row_bytes, out)
        .map_err(|reason| TiffError::DecompressionFailed { index, reason })
}

/// The decoders' tables, which are costly to make for each small block.
#[derive(Default)]
pub struct Decoders {
    deflate: Option<libdeflater::Decompressor>,
    lzw: Option<weezl::decode::Decoder>,
    zstd: Option<zstd::bulk::Decompressor<'static>>,
}

impl Decoders {
    /// Decompresses block `index` into the start of `out`, and says how many bytes that gave.
    pub fn decompress(
        &mut self,
        scheme: u16,
        index: usize,
        stored: &[u8],
        out: &mut [u8],
    ) -> Result<usize, TiffError> {
        let failed = |cause: &dyn std::error::Error| TiffError::DecompressionFailed {
            index,
            reason: cause.to_string(),
        };
        match scheme {
            DEFLATE | OLD_DEFLATE => (self.deflate.get_or_insert_default())
                .zlib_decompress(stored, out)
                .map_err(|cause| failed(&cause)),
            ZSTD => (self.zstd.get_or_insert_default())
                .decompress_to_buffer(stored, out)
                .map_err(|cause| failed(&cause)),
            LZW => self.lzw(stored, out).map_err(|cause| failed(&cause)),
            _ => {
                let bytes = filters::decompress(scheme, stored, index, None, out.len())?;
                out[..bytes.len()].copy_from_slice(&bytes);
                Ok(bytes.len())
            }
        }
    }

    fn lzw(&mut self, mut stored: &[u8], out: &mut [u8]) -> Result<usize, weezl::LzwError> {
        let decoder = self.lzw.get_or_insert_with(|| {
            Configuration::with_tiff_size_switch(BitOrder::Msb, 8)
                .with_yield_on_full_buffer(true)
                .build()
        });
        decoder.reset();
        let mut filled = 0;
        loop {
            let step = decoder.decode_bytes(stored, &mut out[filled..]);
            step.status?;
            stored = &stored[step.consumed_in..];
            filled += step.consumed_out;
            if filled == out.len() || step.consumed_in + step.consumed_out == 0 {
                return Ok(filled);
            }
        }
    }
}
