//! The band that says where an image has no data: within its file, or in a `.msk` beside it.

use std::path::Path;
use std::sync::Arc;

use geotiff_core::tags::TAG_NEW_SUBFILE_TYPE;
use tiff_reader::{Ifd, RasterLayout, TiffFile};

use super::band::Band;
use super::{explain, parse};
use crate::source::handle::Handle;

const SUBFILE_MASK: u32 = 4;

/// A band that is zero at holes.
pub struct Mask {
    pub band: Band,
    /// What leads its errors.
    lead: String,
}

impl Mask {
    /// The mask of the first image, or else its `alpha` band.
    pub fn find(
        side_path: &Path,
        file: &Arc<TiffFile>,
        alpha: Option<usize>,
        masked: &RasterLayout,
    ) -> Result<Option<Self>, String> {
        let is_mask = |other: &Ifd| {
            other.tag(TAG_NEW_SUBFILE_TYPE).and_then(|tag| tag.value.as_u32()) == Some(SUBFILE_MASK)
        };
        let band = |file: &Arc<TiffFile>, image, band| {
            let ifd = file.ifd(image).map_err(explain)?;
            if [ifd.width() as usize, ifd.height() as usize] != [masked.width, masked.height] {
                return Err("the mask is not the size of the image; export it again".into());
            }
            Band::new(file, image, band)
        };
        Ok(if let Some(image) = file.ifds().iter().position(is_mask) {
            Some(Self { band: band(file, image, 0)?, lead: String::new() })
        } else if side_path.exists() {
            let lead = format!("its mask {}: ", side_path.display());
            let mask = Handle::open(side_path).and_then(|side| band(&parse(&side)?, 0, 0));
            Some(Self { band: mask.map_err(|cause| format!("{lead}{cause}"))?, lead })
        } else if let Some(alpha) = alpha {
            Some(Self { band: band(file, 0, alpha)?, lead: String::new() })
        } else {
            None
        })
    }

    /// Puts `hole` wherever the mask is zero, in whole rows from row `first`.
    pub fn clear<T: Copy + Send + Sync>(
        &mut self,
        first: usize,
        out: &mut [T],
        hole: T,
    ) -> Result<(), String> {
        let bytes = self.band.layout.bytes_per_sample;
        let clear = |opacities: Option<&[u8]>, out: &mut [T]| {
            let Some(opacities) = opacities else { return out.fill(hole) };
            for (opacity, value) in opacities.chunks_exact(bytes).zip(out) {
                if opacity.iter().all(|&byte| byte == 0) {
                    *value = hole;
                }
            }
        };
        self.band.read(first, out, clear).map_err(|cause| format!("{}{cause}", self.lead))
    }
}
