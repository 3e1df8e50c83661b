//! The samples of a GeoTIFF, with NaN where a mask or a missing block makes a hole.

use std::path::Path;
use std::sync::Arc;

use tiff_reader::{ExtraSample, RasterLayout, TiffFile};

use super::band::Band;
use super::explain;
use super::mask::Mask;
use crate::source::raster::Rows;
use crate::source::sample::Number;
use crate::source::{ByteOrder, Encoding, SampleType, colour};

/// The first image of a file, and its mask.
pub struct Samples {
    /// The heights, or the red of their colours.
    first: Band,
    sample: SampleType,
    /// The green and the blue, if colours hold the heights.
    rest: Option<([Band; 2], Encoding)>,
    /// The value throughout a block that a sparse file leaves out.
    absent: f32,
    mask: Option<Mask>,
}

impl Samples {
    pub fn new(
        file: &Arc<TiffFile>,
        mask_path: &Path,
        encoding: Option<Encoding>,
        has_nodata: bool,
    ) -> Result<Self, String> {
        let ifd = file.ifd(0).map_err(explain)?;
        let has_alpha = matches!(
            ifd.extra_samples().map_err(explain)?[..],
            [ExtraSample::AssociatedAlpha | ExtraSample::UnassociatedAlpha]
        );
        let all = usize::from(ifd.samples_per_pixel());
        let bands = all.saturating_sub(has_alpha.into());
        if encoding.is_none() && bands != 1 {
            return Err(colour::not_heights(&format!("it has {all} bands"))
                + "; to take one band as heights, use gdal_translate -b");
        }
        let first = Band::new(file, 0, 0)?;
        let sample = sample_type(&first.layout)?;
        let rest = match encoding {
            None => None,
            Some(encoding) if bands == 3 && sample == SampleType::U8 => {
                Some(([Band::new(file, 0, 1)?, Band::new(file, 0, 2)?], encoding))
            }
            Some(_) => return Err(colour::NOT_ENCODED.into()),
        };
        let mask = Mask::find(mask_path, file, has_alpha.then_some(bands), &first.layout)?;
        let absent = if has_nodata || encoding.is_some() { f32::NAN } else { 0.0 };
        Ok(Self { first, sample, rest, absent, mask })
    }
}

impl Rows for Samples {
    fn block_rows(&self) -> u32 {
        self.first.block_rows() as u32
    }

    fn read(&mut self, first: usize, out: &mut [f32]) -> Result<(), String> {
        let (sample, absent) = (self.sample, self.absent);
        self.first.read(first, out, |samples: Option<&[u8]>, out: &mut [f32]| match samples {
            Some(samples) => sample.convert(ByteOrder::NATIVE, samples, out),
            None => out.fill(absent),
        })?;
        if let Some((bands, encoding)) = &mut self.rest {
            let append = |bytes: Option<&[u8]>, out: &mut [f32]| {
                for (i, packed) in out.iter_mut().enumerate() {
                    *packed = *packed * 256.0 + bytes.map_or(0.0, |bytes| bytes[i].into());
                }
            };
            bands.iter_mut().try_for_each(|band| band.read(first, out, append))?;
            out.iter_mut().for_each(|packed| *packed = encoding.height_m(*packed));
        }
        self.mask.iter_mut().try_for_each(|mask| mask.clear(first, out, f32::NAN))
    }
}

pub fn sample_type(layout: &RasterLayout) -> Result<SampleType, String> {
    let RasterLayout { sample_format, bytes_per_sample, .. } = *layout;
    let number = match sample_format {
        1 => Number::Unsigned,
        2 => Number::Signed,
        _ => Number::Float,
    };
    SampleType::of(number, bytes_per_sample).ok_or_else(|| {
        format!("its samples (format {sample_format}, {bytes_per_sample} bytes) are not heights")
    })
}
