//! The PNG text chunk that identifies a frame as unmodified output of `fly`.
//!
//! It holds the frame's index and a checksum of all bytes before it. So it no longer matches after the
//! file is renamed to another index, or saved by an editor that preserves text chunks.

use std::io;
use std::path::Path;

use terrafan::Image;
use terrafan::export::write_png;

/// A chunk's length, type and CRC. The final `IEND` chunk has nothing else.
const CHUNK_OVERHEAD_BYTES: usize = 12;
/// No frame is larger: 16384x16384 RGB takes 768 MiB uncompressed.
const MAX_FRAME_BYTES: u64 = 1 << 31;

fn encode_chunk(chunk_type: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let body = [chunk_type, data].concat();
    [&(data.len() as u32).to_be_bytes()[..], &body, &crc32fast::hash(&body).to_be_bytes()].concat()
}

/// The marker and `IEND` chunks that follow `preceding_bytes`. Their length is constant.
fn encode_trailer(index: u32, preceding_bytes: &[u8]) -> Vec<u8> {
    // The chunks end in their own CRC-32, which would cancel part of a CRC-32 over them.
    let checksum = libdeflater::adler32(preceding_bytes);
    let text = format!("terrafan fly\0frame {index:06}, adler32 {checksum:08x}");
    [encode_chunk(b"tEXt", text.as_bytes()), encode_chunk(b"IEND", &[])].concat()
}

/// Encodes `image` as a PNG that is marked as frame `index`.
pub fn encode_frame(index: u32, image: &Image<[u8; 4]>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    write_png(&mut bytes, image)?;
    bytes.truncate(bytes.len() - CHUNK_OVERHEAD_BYTES);
    bytes.extend(encode_trailer(index, &bytes));
    Ok(bytes)
}

/// Whether `path` is a regular file that [`encode_frame`] produced for `index`.
pub fn is_own_frame(index: u32, path: &Path) -> io::Result<bool> {
    let metadata = path.symlink_metadata()?;
    if !metadata.is_file() || metadata.len() > MAX_FRAME_BYTES {
        return Ok(false);
    }
    let bytes = std::fs::read(path)?;
    let trailer_offset = bytes.len().saturating_sub(encode_trailer(index, &[]).len());
    let (preceding_bytes, trailer) = bytes.split_at(trailer_offset);
    Ok(trailer == encode_trailer(index, preceding_bytes))
}
