//! OpenEXR: one channel of the first layer, at full resolution.

use exr::block::reader::{ChunksReader, Reader};
use exr::block::{BlockIndex, UncompressedBlock};
use exr::math::Vec2;
use exr::meta::attribute::{ChannelList, SampleType as ExrSample};
use rayon::prelude::*;

use super::handle::{self, Handle, Stream, TRUNCATED, damaged};
use super::header::RasterHeader;
use super::raster::{Raster, Rows};
use super::text::quoted;
use super::{ByteOrder, SampleType, colour};

/// A block is decoded whole, so it must fit in memory.
const MAX_BLOCK_BYTES: usize = 256 << 20;
/// Blocks are decoded in parallel, in batches of about this size.
const BATCH_BYTES: usize = 16 << 20;

fn explain(error: exr::error::Error) -> String {
    match error {
        exr::error::Error::Io(cause) => handle::explain(cause),
        exr::error::Error::NotSupported(what) => {
            format!("{what} is not read; save it as a flat picture with ZIP compression")
        }
        _ => damaged(error),
    }
}

fn headers(file: &Handle) -> Result<Reader<Stream>, String> {
    exr::block::read(file.stream(0), false).map_err(explain)
}

struct Picture {
    file: Handle,
    width: usize,
    block_rows: u32,
    /// The channel of the heights.
    channel: usize,
    /// The green and the blue, if the heights are the red.
    others: Vec<usize>,
}

pub fn open(file: &Handle) -> Result<Raster, String> {
    let reader = headers(file)?;
    let layer = reader.headers().first().ok_or(TRUNCATED)?;
    let Vec2(width, height) = layer.layer_size;
    let header =
        RasterHeader { is_picture: true, ..RasterHeader::of_size(width as u64, height as u64)? };
    // Each block has an offset of 8 bytes, and a header of as many.
    if reader.headers().iter().any(|layer| layer.chunk_count as u64 > file.length() / 16) {
        return Err(TRUNCATED.into());
    }
    if layer.deep || layer.max_block_byte_size() > MAX_BLOCK_BYTES {
        return Err("it is deep, or its blocks are too large; save it flat, in tiles".into());
    }

    let names: Vec<String> = layer.channels.list.iter().map(|c| c.name.to_string()).collect();
    let find = |wanted: &str| {
        let is_wanted = |name: &str| name.eq_ignore_ascii_case(wanted);
        names.iter().position(|name| name.rsplit('.').next().is_some_and(is_wanted))
    };
    let channel = (["height", "Y", "R", "Z"].into_iter().find_map(find))
        .or((names.len() == 1).then_some(0))
        .ok_or_else(|| {
            let names = quoted(names.join(", ").as_bytes());
            format!("none of its channels {names} is Y, R or Z; save the heights alone")
        })?;
    let others = ["G", "B"].into_iter().filter_map(find).filter(|_| find("R") == Some(channel));
    let (others, block_rows) = (others.collect(), layer.max_block_pixel_size().y() as u32);
    Ok(Raster::new(header, Picture { file: file.clone(), width, block_rows, channel, others }))
}

impl Picture {
    /// A block's place, and its heights row by row.
    fn heights(
        &self,
        block: &UncompressedBlock,
        channels: &ChannelList,
    ) -> Result<(BlockIndex, Vec<f32>), String> {
        let Vec2(width, height) = block.index.pixel_size;
        if width == 0 || block.data.len() != width * height * channels.bytes_per_pixel {
            return Err(damaged("a block has the wrong size"));
        }
        let plane = |channel: usize| {
            let sample = match channels.list[channel].sample_type {
                ExrSample::U32 => SampleType::U32,
                ExrSample::F16 => SampleType::F16,
                ExrSample::F32 => SampleType::F32,
            };
            let mut values = vec![0.0; width * height];
            let lines = block.lines(channels).filter(|line| line.location.channel == channel);
            for (line, out) in lines.zip(values.chunks_mut(width)) {
                sample.convert(ByteOrder::NATIVE, line.value, out);
            }
            values
        };
        let heights = plane(self.channel);
        // Heights are saved as grey or as red alone, and lossy compression tints them a little.
        let is_coloured = |(red, other): (&f32, f32)| {
            other != 0.0 && (other - red).abs() > 0.02 * red.abs().max(0.5)
        };
        if self.others.iter().any(|&other| heights.iter().zip(plane(other)).any(is_coloured)) {
            return Err(colour::not_heights("it is in colour"));
        }
        Ok((block.index, heights))
    }
}

impl Rows for Picture {
    fn block_rows(&self) -> u32 {
        self.block_rows
    }

    fn read(&mut self, first: usize, out: &mut [f32]) -> Result<(), String> {
        let rows = first..first + out.len() / self.width;
        let is_wanted = |block: &BlockIndex| {
            let top = block.pixel_position.y();
            let touches = top < rows.end && top + block.pixel_size.y() > rows.start;
            block.layer == 0 && block.level == Vec2(0, 0) && touches
        };
        let chunks = headers(&self.file)?.filter_chunks(true, |_, _, block| is_wanted(&block));
        let mut chunks = chunks.map_err(explain)?;
        let meta = chunks.meta_data().clone();
        let layer = &meta.headers[0];
        if layer.layer_size.x() != self.width || layer.channels.list.len() <= self.channel {
            return Err("it changed while it was being read; try again".into());
        }
        let (mut places, batch) = (Vec::new(), BATCH_BYTES.div_ceil(layer.max_block_byte_size()));
        while chunks.len() > 0 {
            let stored: Result<Vec<_>, _> = chunks.by_ref().take(batch).collect();
            let decode = |chunk| {
                let block = UncompressedBlock::decompress_chunk(chunk, &meta, false);
                let block = Some(block.map_err(explain)?).filter(|block| is_wanted(&block.index));
                self.heights(&block.ok_or(damaged("a block is misplaced"))?, &layer.channels)
            };
            let blocks = stored.map_err(explain)?.into_par_iter().map(decode);
            for (block, heights) in blocks.collect::<Result<Vec<_>, String>>()? {
                let Vec2(left, top) = block.pixel_position;
                let lines = (top..).zip(heights.chunks(block.pixel_size.x()));
                for (row, line) in lines.filter(|(row, _)| rows.contains(row)) {
                    out[(row - first) * self.width + left..][..line.len()].copy_from_slice(line);
                }
                places.push([top, left]);
            }
        }
        places.sort_unstable();
        if places.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(damaged("a block is missing"));
        }
        Ok(())
    }
}
