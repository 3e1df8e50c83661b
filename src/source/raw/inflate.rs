//! The content of a zip member or a gzip file, inflated only as far as it is read.

use std::io::{self, Read};

use flate2::CrcReader;
use flate2::bufread::{DeflateDecoder, GzDecoder};

use crate::source::handle::{Handle, damaged, explain};

#[derive(Clone, Copy)]
pub enum Packing {
    Stored,
    Deflate,
    Gzip,
}

/// Where the content is, and what its container says of it.
pub struct Packed {
    pub file: Handle,
    pub packing: Packing,
    pub offset: u64,
    pub length: u64,
    pub checksum: u32,
}

pub struct Inflater {
    packed: Packed,
    /// The decoder, and how much it has given.
    stream: Option<(CrcReader<Box<dyn Read + Send>>, u64)>,
}

impl Inflater {
    pub fn new(packed: Packed) -> Self {
        Self { packed, stream: None }
    }

    fn start(&self) -> CrcReader<Box<dyn Read + Send>> {
        let bytes = self.packed.file.stream(self.packed.offset);
        CrcReader::new(match self.packed.packing {
            Packing::Stored => Box::new(bytes),
            Packing::Deflate => Box::new(DeflateDecoder::new(bytes)),
            Packing::Gzip => Box::new(GzDecoder::new(bytes)),
        })
    }

    /// To go back is to start again.
    pub fn fill(&mut self, offset: u64, bytes: &mut [u8]) -> Result<(), String> {
        let going = self.stream.take().filter(|&(_, position)| position <= offset);
        let (mut stream, position) = going.unwrap_or_else(|| (self.start(), 0));
        io::copy(&mut stream.by_ref().take(offset - position), &mut io::sink()).map_err(explain)?;
        stream.read_exact(bytes).map_err(explain)?;
        let position = offset + bytes.len() as u64;
        if position == self.packed.length && stream.crc().sum() != self.packed.checksum {
            return Err(damaged("its content fails its checksum"));
        }
        self.stream = Some((stream, position));
        Ok(())
    }
}
