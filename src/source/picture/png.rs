//! A PNG of any colour type as a picture.

use super::{Orientation, Picture, pack};
use crate::source::SampleType;
use crate::source::handle::Handle;
use crate::source::png::Scanlines;
use crate::source::raster::Rows;

pub fn open(file: &Handle) -> Result<Picture, String> {
    let (header, lines) = Scanlines::open(file)?;
    Ok(Picture::new(header, Orientation::of_exif(lines.exif.as_ref()), Box::new(lines)))
}

impl Rows<u32> for Scanlines {
    fn read(&mut self, first: usize, out: &mut [u32]) -> Result<(), String> {
        let (channels, sample, mut high_bytes) = (self.channels, self.sample, Vec::new());
        Scanlines::read(self, first, out, |bytes, out| {
            if sample == SampleType::U8 {
                pack(bytes, channels, out);
            } else {
                high_bytes.clear();
                high_bytes.extend(bytes.iter().step_by(2));
                pack(&high_bytes, channels, out);
            }
            Ok(())
        })
    }
}
