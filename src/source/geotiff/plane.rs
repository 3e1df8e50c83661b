//! The bands of a picture, grouped so that no block is decoded twice if that can be helped.

use std::sync::Arc;

use tiff_reader::TiffFile;

use super::band::Band;
use super::samples::sample_type;
use super::{codec, explain};
use crate::source::{ByteOrder, SampleType};

const CHUNKY: u16 = 1;
/// How many rows stand for all the values of a picture.
const SAMPLED_ROWS: usize = 8;

/// Bands that are decoded together.
pub struct Plane {
    pub band: Band,
    pub sample: SampleType,
    /// How many they are.
    pub interleaved: usize,
    /// The place among them of each that is wanted.
    pub places: Vec<usize>,
}

impl Plane {
    /// One plane that has all of `bands` of the first image, or else one for each.
    pub fn all(file: &Arc<TiffFile>, bands: &[usize]) -> Result<Vec<Self>, String> {
        let ifd = file.ifd(0).map_err(explain)?;
        let plane = |band, interleaved, places: &[usize]| -> Result<Self, String> {
            let band = Band::of_any_codec(file, 0, band)?;
            Ok(Self {
                sample: sample_type(&band.layout)?,
                band,
                interleaved,
                places: places.into(),
            })
        };
        let is_together = bands.len() > 1
            && ifd.planar_configuration() == CHUNKY
            && !ifd.raster_layout().map_err(explain)?.is_bit_packed()
            && ifd.compression() != codec::LERC;
        match is_together {
            true => Ok(vec![plane(None, ifd.samples_per_pixel().into(), bands)?]),
            false => bands.iter().map(|&band| plane(Some(band), 1, &[0])).collect(),
        }
    }

    /// The greatest integer that a sample can be, or 1 if it is a float.
    pub fn full_scale(&self) -> f32 {
        use SampleType::{F16, F32, F64, I8, I16, I32, I64};
        let bits = f32::from(self.band.layout.bits_per_sample);
        match self.sample {
            F16 | F32 | F64 => 1.0,
            I8 | I16 | I32 | I64 => (bits - 1.0).exp2() - 1.0,
            _ => bits.exp2() - 1.0,
        }
    }
}

/// Values of some bands, from rows all the way down. Those of one plane take turns along a row.
pub fn some_values(file: &Arc<TiffFile>, bands: &[usize]) -> Result<Vec<f32>, String> {
    let mut values = Vec::new();
    for Plane { mut band, sample, interleaved, places } in Plane::all(file, bands)? {
        let pick = |bytes: Option<&[u8]>, out: &mut [f32]| {
            let Some(bytes) = bytes else { return out.fill(f32::NAN) };
            let pixels = bytes.chunks(interleaved * sample.bytes()).zip(places.iter().cycle());
            for ((pixel, place), out) in pixels.zip(out.chunks_mut(1)) {
                sample.convert(ByteOrder::NATIVE, &pixel[place * sample.bytes()..], out);
            }
        };
        let mut row = vec![0.0; band.layout.width];
        for part in 0..SAMPLED_ROWS {
            band.read((2 * part + 1) * band.layout.height / (2 * SAMPLED_ROWS), &mut row, pick)?;
            values.extend(&row);
        }
    }
    Ok(values)
}
