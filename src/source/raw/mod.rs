//! Formats that are rows of binary samples, and differ only in what says how to read them.

pub mod bare;
pub mod ehdr;
mod envi;
pub mod hgt;
mod inflate;

use rayon::prelude::*;

use self::inflate::Inflater;
use super::handle::Handle;
use super::raster::Rows;
use super::{ByteOrder, SampleType};

/// Rows are read in pieces of about this size, and converted while they are in the cache.
const PIECE_BYTES: usize = 256 << 10;

/// Where the samples are among the bytes.
#[derive(Clone, Copy)]
struct Layout {
    width: usize,
    sample: SampleType,
    order: ByteOrder,
    /// The bytes before the first row.
    skipped: u64,
    /// The bytes from one row to the next.
    stride: usize,
}

impl Layout {
    /// Rows with nothing before or between them.
    fn packed(width: u32, sample: SampleType, order: ByteOrder) -> Self {
        let width = width as usize;
        Self { width, sample, order, skipped: 0, stride: width * sample.bytes() }
    }

    /// The bytes from the start of one row to the end of the `rows`th.
    fn span(&self, rows: usize) -> usize {
        (rows - 1) * self.stride + self.width * self.sample.bytes()
    }

    fn piece_rows(&self) -> usize {
        PIECE_BYTES.div_ceil(self.stride)
    }

    /// Reads a piece through `fill`, which takes an offset.
    fn read(
        &self,
        first: usize,
        out: &mut [f32],
        bytes: &mut Vec<u8>,
        fill: impl FnOnce(u64, &mut [u8]) -> Result<(), String>,
    ) -> Result<(), String> {
        bytes.resize(self.span(out.len() / self.width), 0);
        fill(self.skipped + first as u64 * self.stride as u64, bytes)?;
        for (bytes, out) in bytes.chunks(self.stride).zip(out.chunks_mut(self.width)) {
            self.sample.convert(self.order, bytes, out);
        }
        Ok(())
    }

    /// Takes the byte order that makes the middle of the file much smoother, or else keeps its own.
    /// Returns the order in words.
    fn guess_order(&mut self, file: &Handle) -> Result<&'static str, String> {
        let size = self.sample.bytes();
        let middle = (file.length() - self.skipped) / 2 / self.stride as u64 * self.stride as u64;
        let bytes = file.up_to(self.skipped + middle.saturating_sub(32 << 10), 64 << 10)?;
        // Floats are in the order of their bits, so one measure serves every type.
        let roughness = |order| {
            let number = |sample: &[u8]| {
                let append = |number: f64, byte: &u8| number * 256.0 + f64::from(*byte);
                match order {
                    ByteOrder::Big => sample.iter().fold(0.0, append),
                    ByteOrder::Little => sample.iter().rfold(0.0, append),
                }
            };
            let numbers: Vec<f64> = bytes.chunks_exact(size).map(number).collect();
            let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
            let steps = numbers.windows(2).map(|pair| (pair[1] - pair[0]).abs());
            steps.sum::<f64>() / numbers.iter().map(|number| (number - mean).abs()).sum::<f64>()
        };
        let other = if self.order == ByteOrder::Big { ByteOrder::Little } else { ByteOrder::Big };
        if bytes.len() >= 256 * size && 3.0 * roughness(other) < roughness(self.order) {
            self.order = other;
        }
        Ok(if self.order == ByteOrder::Big { "big-endian" } else { "little-endian" })
    }
}

struct Plain(Handle, Layout);

impl Rows for Plain {
    fn read(&mut self, first: usize, out: &mut [f32]) -> Result<(), String> {
        let (Self(file, layout), rows) = (&*self, self.1.piece_rows());
        let pieces = out.par_chunks_mut(rows * layout.width).enumerate();
        pieces.try_for_each_init(Vec::new, |bytes, (piece, out)| {
            layout.read(first + piece * rows, out, bytes, |at, bytes| file.fill(at, bytes))
        })
    }
}

struct Deflated(Inflater, Layout);

impl Rows for Deflated {
    fn read(&mut self, first: usize, out: &mut [f32]) -> Result<(), String> {
        let (rows, Self(inflater, layout), mut bytes) = (self.1.piece_rows(), self, Vec::new());
        for (first, out) in (first..).step_by(rows).zip(out.chunks_mut(rows * layout.width)) {
            layout.read(first, out, &mut bytes, |at, bytes| inflater.fill(at, bytes))?;
        }
        Ok(())
    }
}
