//! Where the strips or tiles of one band lie in a file. Both are called blocks.

use std::ops::Range;

use tiff_reader::{Ifd, RasterLayout, TiffError};

use super::{damaged, explain};

/// A compressed block is decoded whole, so it must fit in memory.
const MAX_DECODED_BYTES: u64 = 512 << 20;
const COMPRESSION_NONE: u16 = 1;
const PLANAR: u16 = 2;

/// The grid of blocks, checked against the size of the image and of its file.
pub struct Blocks {
    /// Pixels across a block, including those beyond the image's edge.
    pub width: usize,
    /// Rows in a block, including those beyond the image's edge.
    pub height: usize,
    /// Blocks across the image.
    pub across: usize,
    /// How many bands have their samples interleaved in a block.
    pub bands: usize,
    /// Bytes in a block's row, once it is decompressed.
    pub row_bytes: usize,
    pub compressed: bool,
    /// Each block's bytes in the file, row by row. A sparse file leaves some empty.
    spans: Vec<Range<u64>>,
}

impl Blocks {
    pub fn new(
        ifd: &Ifd,
        layout: &RasterLayout,
        band: usize,
        file_bytes: u64,
    ) -> Result<Self, String> {
        let ((width, height), offsets, counts) = match ifd.tile_width().zip(ifd.tile_height()) {
            Some(tile) => (tile, ifd.tile_offsets(), ifd.tile_byte_counts()),
            None => {
                let strip = (ifd.width(), ifd.rows_per_strip().min(ifd.height()));
                (strip, ifd.strip_offsets(), ifd.strip_byte_counts())
            }
        };
        let (width, height) = (width as usize, height as usize);
        if width == 0 || height == 0 {
            return Err(damaged(format!("its blocks are {width}x{height}")));
        }
        let (bands, plane) = match layout.planar_configuration {
            PLANAR => (1, band),
            _ => (layout.samples_per_pixel, 0),
        };
        let across = layout.width.div_ceil(width);
        let needed = across * layout.height.div_ceil(height);
        let spans: Vec<_> = (offsets.into_iter().flatten().zip(counts.into_iter().flatten()))
            .skip(plane * needed)
            .take(needed)
            .map(|(offset, count)| {
                offset..offset.saturating_add(if offset > 0 { count } else { 0 })
            })
            .collect();
        if spans.len() < needed {
            return Err(damaged(format!(
                "its {}x{} samples take {needed} blocks, but it lists {}",
                layout.width,
                layout.height,
                spans.len()
            )));
        }
        let row_bytes = (width * bands * usize::from(layout.bits_per_sample)).div_ceil(8);
        let compressed = ifd.compression() != COMPRESSION_NONE;
        let blocks = Self { width, height, across, bands, row_bytes, compressed, spans };
        (0..needed).try_for_each(|index| blocks.check(index, layout.height, file_bytes))?;
        Ok(blocks)
    }

    /// Where a block is stored, unless the file leaves it out.
    pub fn span(&self, index: usize) -> Option<Range<u64>> {
        Some(self.spans[index].clone()).filter(|span| !span.is_empty())
    }

    /// Bytes in a whole block, once it is decompressed.
    pub fn bytes(&self) -> usize {
        self.row_bytes.saturating_mul(self.height)
    }

    fn check(&self, index: usize, image_rows: usize, file_bytes: u64) -> Result<(), String> {
        let Some(span) = self.span(index) else { return Ok(()) };
        let (offset, length) = (span.start, span.end - span.start);
        if span.end > file_bytes {
            let data_len = file_bytes;
            return Err(explain(TiffError::OffsetOutOfBounds { offset, length, data_len }));
        }
        let whole = self.bytes() as u64;
        if self.compressed && whole > MAX_DECODED_BYTES {
            return Err(format!(
                "its compressed blocks of {}x{} samples are over the limit of {} MiB each; convert \
                 it with gdal_translate -co TILED=YES -co COMPRESS=ZSTD -co BIGTIFF=YES",
                self.width,
                self.height,
                MAX_DECODED_BYTES >> 20
            ));
        }
        let rows = self.height.min(image_rows - index / self.across * self.height);
        let needed = rows.saturating_mul(self.row_bytes) as u64;
        // No codec makes its input many times larger.
        let plausible = if self.compressed { length <= 8 * whole + 8192 } else { length >= needed };
        if !plausible {
            return Err(damaged(format!(
                "block {index} has {length} bytes for {needed} bytes of samples"
            )));
        }
        Ok(())
    }
}
