//! One band of one image, decoded in parallel a run of rows at a time.
//!
//! A run is cut into pieces, one for each block that it touches. A thread takes a piece from the
//! file to the caller's rows while it is in the cache, so no copy of the whole run is made.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use tiff_reader::{ByteOrder, Ifd, RasterLayout, TiffError, TiffFile};

use super::blocks::Blocks;
use super::codec::{self, Decoders};
use super::{explain, row};
use crate::source::stretches;

/// A long run is read in batches of about this many samples, which bounds what is held for it.
const BATCH_SAMPLES: usize = 1 << 24;
/// An uncompressed block is read in pieces of about this size.
const PIECE_BYTES: usize = 256 << 10;
/// The most that decompressed blocks may take together, unless one alone is larger.
const HELD_BYTES: usize = 160 << 20;
const FILL_ORDER_REVERSED: u16 = 2;
const FORMAT_FLOAT: u16 = 3;

/// Takes the native bytes of a stretch of samples, or `None` where a sparse file leaves them out,
/// and the values that stand in the same place.
pub trait Visit<T>: Fn(Option<&[u8]>, &mut [T]) + Sync {}
impl<T, F: Fn(Option<&[u8]>, &mut [T]) + Sync> Visit<T> for F {}

pub struct Band {
    pub layout: RasterLayout,
    file: Arc<TiffFile>,
    image: usize,
    /// With none, all the bands are visited together, interleaved as they are stored.
    band: Option<usize>,
    /// Blocks wholly outside these are passed over.
    pub columns: Range<usize>,
    blocks: Blocks,
    /// The blocks that the last run ended within, by rising index, for the next run to go on with.
    kept: Vec<(usize, Vec<u8>)>,
}

/// The part of a run that lies in one block.
struct Piece<'a, T> {
    block: usize,
    /// The image's row that `rows` starts at.
    first: usize,
    rows: Vec<&'a mut [T]>,
    /// The decompressed block, if it is kept from the run before or for the run after.
    kept: Option<Vec<u8>>,
}

/// What a thread reuses from piece to piece.
#[derive(Default)]
struct Scratch {
    decoders: Decoders,
    block: Vec<u8>,
    row: Vec<u8>,
}

impl Band {
    pub fn new(file: &Arc<TiffFile>, image: usize, band: usize) -> Result<Self, String> {
        codec::check(file.ifd(image).map_err(explain)?.compression()).map_err(explain)?;
        Self::of_any_codec(file, image, Some(band))
    }

    /// The caller has checked the codec. All the bands can be read at once only if they are
    /// interleaved in whole bytes, and not by LERC.
    pub fn of_any_codec(
        file: &Arc<TiffFile>,
        image: usize,
        band: Option<usize>,
    ) -> Result<Self, String> {
        let ifd = file.ifd(image).map_err(explain)?;
        let layout = layout(ifd).map_err(explain)?;
        let blocks = Blocks::new(ifd, &layout, band.unwrap_or(0), file.source().len())?;
        let columns = 0..layout.width;
        Ok(Self { layout, file: file.clone(), image, band, columns, blocks, kept: Vec::new() })
    }

    /// The rows that must be decoded together.
    pub fn block_rows(&self) -> usize {
        if self.blocks.compressed { self.blocks.height.min(self.layout.height) } else { 1 }
    }

    /// Visits all of `out`, which is whole rows from row `first`.
    pub fn read<T: Send>(
        &mut self,
        first: usize,
        out: &mut [T],
        visit: impl Visit<T>,
    ) -> Result<(), String> {
        let width = self.layout.width;
        let batch_rows = (BATCH_SAMPLES / width).next_multiple_of(self.block_rows());
        for (first, out) in cut(first, out, width, batch_rows) {
            let read = match self.ifd().compression() {
                codec::LERC => self.read_lerc(first, out, &visit),
                _ => self.read_batch(first, out, &visit),
            };
            read.map_err(explain)?;
        }
        Ok(())
    }

    fn ifd(&self) -> &Ifd {
        &self.file.ifds()[self.image]
    }

    fn read_batch<T: Send>(
        &mut self,
        first: usize,
        out: &mut [T],
        visit: &impl Visit<T>,
    ) -> Result<(), TiffError> {
        let mut pieces = self.pieces(first, out);
        for (block, bytes) in mem::take(&mut self.kept) {
            if let Ok(found) = pieces.binary_search_by_key(&block, |piece| piece.block) {
                pieces[found].kept = Some(bytes);
            }
        }
        let block_bytes = if self.blocks.compressed { self.blocks.bytes() } else { PIECE_BYTES };
        let least_each = pieces.len() / (HELD_BYTES / block_bytes).max(1);
        (pieces.par_iter_mut().with_min_len(least_each))
            .try_for_each_init(Scratch::default, |scratch, piece| {
                self.read_piece(piece, scratch, visit)
            })?;
        self.kept = pieces.into_iter().filter_map(|p| Some((p.block, p.kept?))).collect();
        Ok(())
    }

    fn pieces<'a, T>(&self, first: usize, out: &'a mut [T]) -> Vec<Piece<'a, T>> {
        let Blocks { width, height, across, row_bytes, compressed, .. } = self.blocks;
        let most_rows = if compressed { height } else { PIECE_BYTES.div_ceil(row_bytes) };
        let mut pieces = Vec::new();
        for (first, out) in cut(first, out, self.layout.width, height) {
            let blocks = first / height * across..(first / height + 1) * across;
            let parts = out.chunks_mut(self.layout.width * most_rows.min(self.layout.height));
            for (first, out) in (first..).step_by(most_rows).zip(parts) {
                let columns = blocks.clone().zip(stretches(out, self.layout.width, width));
                let wanted = self.columns.start / width..self.columns.end.div_ceil(width);
                let columns = columns.filter(|(block, _)| wanted.contains(&(block % across)));
                pieces.extend(columns.map(|(block, rows)| Piece {
                    block,
                    first,
                    rows,
                    kept: None,
                }));
            }
        }
        pieces
    }

    fn read_piece<T>(
        &self,
        piece: &mut Piece<T>,
        scratch: &mut Scratch,
        visit: &impl Visit<T>,
    ) -> Result<(), TiffError> {
        let Blocks { height, across, bands, row_bytes, compressed, .. } = self.blocks;
        let Some(span) = self.blocks.span(piece.block) else {
            piece.rows.iter_mut().for_each(|out| visit(None, out));
            return Ok(());
        };
        let skipped = piece.first % height;
        let block_rows = height.min(self.layout.height - (piece.first - skipped));
        let fresh = match piece.kept.take() {
            Some(bytes) => {
                scratch.block = bytes;
                0
            }
            None if compressed => {
                let stored = self.stored(span.start, (span.end - span.start) as usize)?;
                self.decompress(piece.block, &stored, block_rows, scratch)?;
                block_rows
            }
            None => {
                let offset = span.start + skipped as u64 * row_bytes as u64;
                scratch.block = self.stored(offset, piece.rows.len() * row_bytes)?;
                piece.rows.len()
            }
        };
        for bytes in scratch.block.chunks_exact_mut(row_bytes).take(fresh) {
            row::undo(bytes, &self.layout, bands, self.file.byte_order(), &mut scratch.row)?;
        }
        let rows = scratch.block.chunks_exact(row_bytes).skip(if compressed { skipped } else { 0 });
        for (bytes, out) in rows.zip(&mut piece.rows) {
            let samples = self.band.map_or(bytes, |band| {
                row::pick(bytes, &self.layout, [band % bands, bands], out.len(), &mut scratch.row)
            });
            visit(Some(samples), out);
        }
        let affordable = across == 1 || across * self.blocks.bytes() <= HELD_BYTES;
        if compressed && affordable && skipped + piece.rows.len() < block_rows {
            piece.kept = Some(mem::take(&mut scratch.block));
        }
        Ok(())
    }

    fn stored(&self, offset: u64, length: usize) -> Result<Vec<u8>, TiffError> {
        let mut bytes = self.file.source().read_exact_at(offset, length)?;
        if self.ifd().fill_order() == FILL_ORDER_REVERSED {
            bytes.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        Ok(bytes)
    }

    /// Leaves at least `rows` rows of a block in the scratch.
    fn decompress(
        &self,
        index: usize,
        stored: &[u8],
        rows: usize,
        Scratch { decoders, block, .. }: &mut Scratch,
    ) -> Result<(), TiffError> {
        if block.is_empty() {
            *block = vec![0; self.blocks.bytes()];
        }
        let length = match self.ifd().compression() {
            codec::JPEG => codec::jpeg(self.ifd(), index, stored, self.blocks.row_bytes, block)?,
            scheme => decoders.decompress(scheme, index, stored, block)?,
        };
        if length < rows * self.blocks.row_bytes {
            let reason = format!("its {length} bytes are too few for {rows} rows");
            return Err(TiffError::DecompressionFailed { index, reason });
        }
        Ok(())
    }

    fn read_lerc<T: Send>(
        &self,
        first: usize,
        out: &mut [T],
        visit: &impl Visit<T>,
    ) -> Result<(), TiffError> {
        let RasterLayout { width, bytes_per_sample, .. } = self.layout;
        let (ifd, band, rows) = (self.ifd(), self.band.unwrap_or(0), out.len() / width);
        let mut bytes =
            self.file.read_band_window_bytes_from_ifd(ifd, band, first, 0, rows, width)?;
        // libtiff puts samples in the file's byte order before LERC sees them, and the decoder does not undo it.
        if self.file.byte_order() == ByteOrder::BigEndian {
            bytes.chunks_exact_mut(bytes_per_sample).for_each(<[u8]>::reverse);
        }
        self.pieces(first, out).into_par_iter().for_each(|piece| {
            let col = piece.block % self.blocks.across * self.blocks.width;
            for (row, out) in (piece.first - first..).zip(piece.rows) {
                let samples = &bytes[(row * width + col) * bytes_per_sample..];
                visit(self.blocks.span(piece.block).map(|_| samples), out);
            }
        });
        Ok(())
    }
}

/// The library reads half floats only with a feature that pins an old release of `half`. All that
/// it would do for them is check the layout.
fn layout(ifd: &Ifd) -> Result<RasterLayout, TiffError> {
    let is_plain = ifd.samples_per_pixel() == 1 && (1..=3).contains(&ifd.predictor());
    match ifd.raster_layout() {
        Err(TiffError::UnsupportedBitsPerSample(16)) if is_plain => Ok(RasterLayout {
            width: ifd.width() as usize,
            height: ifd.height() as usize,
            samples_per_pixel: 1,
            bits_per_sample: 16,
            bytes_per_sample: 2,
            sample_format: FORMAT_FLOAT,
            planar_configuration: 1,
            predictor: ifd.predictor(),
        }),
        other => other,
    }
}

/// Cuts whole rows from row `first` at each multiple of `step`, giving each part's first row too.
fn cut<T>(
    first: usize,
    rows: &mut [T],
    width: usize,
    step: usize,
) -> impl Iterator<Item = (usize, &mut [T])> {
    let aligned = first.next_multiple_of(step);
    let (head, rest) = rows.split_at_mut(rows.len().min((aligned - first) * width));
    let rest = (aligned..).step_by(step).zip(rest.chunks_mut(step * width));
    Some((first, head)).filter(|(_, head)| !head.is_empty()).into_iter().chain(rest)
}
