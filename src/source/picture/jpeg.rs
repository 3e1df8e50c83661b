//! JPEG, as a file of its own or as a block of a TIFF.

use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::{ZByteReaderTrait, ZCursor};
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, ScanlineReadStatus};

use super::{Orientation, Picture, pack};
use crate::source::handle::{Handle, Stream, TRUNCATED, damaged};
use crate::source::header::RasterHeader;
use crate::source::raster::Rows;

/// The coefficients of a progressive picture are all held, at two bytes a sample.
const MAX_PROGRESSIVE_SAMPLES: usize = 1 << 30;
/// A block of 64 pixels takes at least a bit.
const MAX_PIXELS_PER_BYTE: usize = 8 * 64;
/// Enough for the decoder to write a stripe straight out.
const ROWS_AT_ONCE: usize = 64;

fn explain(error: DecodeErrors) -> String {
    match error {
        _ if error.is_recoverable_eof() => TRUNCATED.into(),
        DecodeErrors::Unsupported(_) => {
            format!("its kind of JPEG is not read ({error}); save it as an ordinary JPEG or a PNG")
        }
        _ => damaged(error.to_string().trim()),
    }
}

/// A decoder that has read the headers.
fn decoder<T: ZByteReaderTrait>(
    bytes: T,
    colours: ColorSpace,
) -> Result<JpegDecoder<T>, DecodeErrors> {
    let options = (DecoderOptions::new_fast().jpeg_set_out_colorspace(colours))
        .set_max_width(u16::MAX.into())
        .set_max_height(u16::MAX.into());
    let mut decoder = JpegDecoder::new_with_options(bytes, options);
    decoder.decode_headers().map(|()| decoder)
}

/// Decodes a stream with rows of `row_bytes` into the start of `out`, and says how many bytes that
/// gave. Unless they are to be turned from YCbCr `to_rgb`, its components are left as they are.
pub fn block(
    stream: &[u8],
    to_rgb: bool,
    row_bytes: usize,
    out: &mut [u8],
) -> Result<usize, String> {
    let failed = |error: DecodeErrors| error.to_string();
    let mut decoder = decoder(ZCursor::new(stream), ColorSpace::RGB).map_err(failed)?;
    let own = decoder.input_colorspace().filter(|_| !to_rgb).unwrap_or(ColorSpace::RGB);
    decoder.set_options(decoder.options().jpeg_set_out_colorspace(own).set_strict_mode(true));
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let out = (out.get_mut(..row_bytes * height))
        .filter(|_| width * own.num_components() == row_bytes)
        .ok_or(format!("its JPEG of {width}x{height} pixels is not the size of a block"))?;
    decoder.decode_into(out).map_err(failed)?;
    Ok(out.len())
}

struct Jpeg {
    file: Handle,
    width: usize,
    /// The decoder, and the row that it gives next.
    progress: Option<(Box<JpegDecoder<Stream>>, usize)>,
}

pub fn open(file: &Handle) -> Result<Picture, String> {
    let decoder = decoder(file.stream(0), ColorSpace::RGB).map_err(explain)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let header = RasterHeader::of_size(width as u64, height as u64)?;
    if (width * height / MAX_PIXELS_PER_BYTE) as u64 > file.length() {
        return Err(TRUNCATED.into());
    }
    let samples = width * height * decoder.input_colorspace().map_or(1, |c| c.num_components());
    if decoder.buffers_all_coefficients() == Some(true) && samples > MAX_PROGRESSIVE_SAMPLES {
        return Err("it is progressive, and too large to hold; save it as a baseline JPEG, for \
            example with jpegtran"
            .into());
    }
    let rows = Box::new(Jpeg { file: file.clone(), width, progress: None });
    Ok(Picture::new(header, Orientation::of_exif(decoder.exif()), rows))
}

impl Rows<u32> for Jpeg {
    fn read(&mut self, first: usize, out: &mut [u32]) -> Result<(), String> {
        let (mut decoder, mut next) = match self.progress.take() {
            Some((decoder, next)) if next <= first => (decoder, next),
            _ => (Box::new(decoder(self.file.stream(0), ColorSpace::RGB).map_err(explain)?), 0),
        };
        let mut session = decoder.scanline_output();
        session.start().map_err(explain)?;
        let (row_bytes, end) = (3 * self.width, first + out.len() / self.width);
        let mut bytes = vec![0; row_bytes * ROWS_AT_ONCE];
        while next < end {
            let status = match next < first {
                true => session.skip_scanlines(first - next),
                false => session.read_scanlines(
                    &mut bytes[..row_bytes * ROWS_AT_ONCE.min(end - next)],
                    row_bytes,
                ),
            };
            let ScanlineReadStatus::RowsProcessed { rows: rows @ 1.. } = status.map_err(explain)?
            else {
                return Err(TRUNCATED.into());
            };
            if next >= first {
                pack(&bytes[..rows * row_bytes], 3, &mut out[(next - first) * self.width..]);
            }
            next += rows;
        }
        drop(session);
        self.progress = Some((decoder, next));
        Ok(())
    }
}
