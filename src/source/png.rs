//! PNG: shades of grey, or heights packed into colours. A transparent pixel is a hole.

use png::{BitDepth, Decoder, DecodingError, Limits, Reader, Transformations};

use super::handle::{self, Handle, Stream, TRUNCATED, damaged};
use super::header::RasterHeader;
use super::raster::{Raster, Rows};
use super::{ByteOrder, Encoding, SampleType, colour};

/// Deflate shrinks nothing more than this.
const MAX_RATIO: u64 = 1032;
/// An interlaced picture is decoded whole, so it must fit in memory.
const MAX_INTERLACED_BYTES: usize = 1 << 30;

fn explain(error: DecodingError) -> String {
    match error {
        DecodingError::IoError(cause) => handle::explain(cause),
        _ => damaged(error),
    }
}

fn decoder(file: &Handle) -> Result<Reader<Stream>, String> {
    let mut decoder = Decoder::new_with_limits(file.stream(0), Limits { bytes: 64 << 20 });
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(explain)?.size();
    RasterHeader::of_size(width.into(), height.into())?;
    decoder.read_info().map_err(explain)
}

enum Progress {
    /// The decoder, and the row that it gives next.
    At(Box<Reader<Stream>>, usize),
    Whole(Vec<u8>),
}

/// What a row's bytes are.
#[derive(Clone, Copy)]
struct Pixels {
    width: usize,
    channels: usize,
    sample: SampleType,
    encoding: Option<Encoding>,
}

/// The rows of a PNG, with palettes and low depths expanded.
pub struct Scanlines {
    file: Handle,
    pub width: usize,
    pub channels: usize,
    pub sample: SampleType,
    pub exif: Option<Vec<u8>>,
    progress: Option<Progress>,
}

struct Heights(Scanlines, Pixels);

pub fn open(file: &Handle, encoding: Option<Encoding>) -> Result<Raster, String> {
    let (mut header, lines) = Scanlines::open(file)?;
    let Scanlines { width, channels, sample, .. } = lines;
    match encoding {
        None => header.is_picture = true,
        Some(_) if channels >= 3 && sample == SampleType::U8 => header.unit_m = Some(Ok(1.0)),
        Some(_) => return Err(colour::NOT_ENCODED.into()),
    }
    Ok(Raster::new(header, Heights(lines, Pixels { width, channels, sample, encoding })))
}

impl Pixels {
    fn convert(&self, row: &[u8], out: &mut [f32], spare: &mut Vec<f32>) -> Result<(), String> {
        if self.channels == 1 {
            self.sample.convert(ByteOrder::Big, row, out);
            return Ok(());
        }
        spare.resize(self.width * self.channels, 0.0);
        self.sample.convert(ByteOrder::Big, row, spare);
        for (pixel, out) in spare.chunks_exact(self.channels).zip(out) {
            *out = match (pixel, self.encoding) {
                ([_, 0.0] | [_, _, _, 0.0], _) => f32::NAN,
                (&[red, green, blue, ..], Some(encoding)) => {
                    encoding.height_m(red * 65536.0 + green * 256.0 + blue)
                }
                (&[red, green, blue, ..], None) if red != green || red != blue => {
                    return Err(colour::not_heights("it is in colour"));
                }
                _ => pixel[0],
            };
        }
        Ok(())
    }
}

impl Rows for Heights {
    fn read(&mut self, first: usize, out: &mut [f32]) -> Result<(), String> {
        let mut spare = Vec::new();
        self.0.read(first, out, |bytes, out| self.1.convert(bytes, out, &mut spare))
    }
}

impl Scanlines {
    pub fn open(file: &Handle) -> Result<(RasterHeader, Self), String> {
        let reader = decoder(file)?;
        let (info, (colours, depth)) = (reader.info(), reader.output_color_type());
        let header = RasterHeader::of_size(info.width.into(), info.height.into())?;
        if info.raw_row_length() as u64 * u64::from(info.height) / MAX_RATIO > file.length() {
            return Err(TRUNCATED.into());
        }
        if info.interlaced && reader.output_buffer_size().is_none_or(|n| n > MAX_INTERLACED_BYTES) {
            return Err(
                "it is interlaced, and too large to hold; save it without interlacing".into()
            );
        }
        let lines = Self {
            file: file.clone(),
            width: info.width as usize,
            channels: colours.samples(),
            sample: if depth == BitDepth::Sixteen { SampleType::U16 } else { SampleType::U8 },
            exif: info.exif_metadata.as_deref().map(Vec::from),
            progress: None,
        };
        Ok((header, lines))
    }

    fn begin(&self) -> Result<Progress, String> {
        let mut reader = decoder(&self.file)?;
        if !reader.info().interlaced {
            return Ok(Progress::At(Box::new(reader), 0));
        }
        let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0).min(MAX_INTERLACED_BYTES)];
        reader.next_frame(&mut bytes).map_err(explain)?;
        Ok(Progress::Whole(bytes))
    }

    /// Has `convert` fill each of the whole rows in `out`, from row `first`.
    pub fn read<T>(
        &mut self,
        first: usize,
        out: &mut [T],
        mut convert: impl FnMut(&[u8], &mut [T]) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut progress = match self.progress.take() {
            Some(Progress::At(_, next)) if next > first => self.begin()?,
            Some(progress) => progress,
            None => self.begin()?,
        };
        let row_bytes = self.width * self.channels * self.sample.bytes();
        for (row, out) in (first..).zip(out.chunks_mut(self.width)) {
            let bytes = match &mut progress {
                Progress::Whole(bytes) => bytes.chunks(row_bytes).nth(row),
                Progress::At(reader, next) => {
                    for _ in std::mem::replace(next, row + 1)..row {
                        reader.next_row().map_err(explain)?;
                    }
                    reader.next_row().map_err(explain)?.map(|row| row.data())
                }
            };
            let bytes = bytes.filter(|bytes| bytes.len() == row_bytes).ok_or(TRUNCATED)?;
            convert(bytes, out)?;
        }
        // The last rows are vouched for only by the checksum that follows them.
        if let Progress::At(reader, next) = &mut progress
            && *next == reader.info().height as usize
        {
            reader.next_row().map_err(explain)?;
        }
        self.progress = Some(progress);
        Ok(())
    }
}
