//! From a block's decompressed row to whole, native samples of one band.

use std::num::Wrapping;
use std::ops::AddAssign;

use bytemuck::Pod;
use tiff_reader::{ByteOrder, RasterLayout, TiffError, filters};

const HORIZONTAL: u16 = 2;
const FLOATING_POINT: u16 = 3;

/// Undoes the predictor and the byte order of a row of `bands` interleaved bands, in place.
///
/// The library handles every case, but the usual ones are up to three times as fast here.
pub fn undo(
    row: &mut [u8],
    layout: &RasterLayout,
    bands: usize,
    order: ByteOrder,
    spare: &mut Vec<u8>,
) -> Result<(), TiffError> {
    let native = (order == ByteOrder::LittleEndian) == cfg!(target_endian = "little");
    match (layout.predictor, layout.bits_per_sample, bands) {
        _ if layout.is_bit_packed() => (),
        (HORIZONTAL, 8, 3) => accumulate_pixels::<3>(row),
        (HORIZONTAL, 8, 4) => accumulate_pixels::<4>(row),
        (HORIZONTAL, 16, 1) if native => accumulate::<Wrapping<u16>>(row),
        (HORIZONTAL, 32, 1) if native => accumulate::<Wrapping<u32>>(row),
        (FLOATING_POINT, 32, 1) => {
            accumulate::<Wrapping<u8>>(row);
            (*row).clone_into(spare);
            interleave(spare, row);
        }
        (predictor, bits, _) => {
            filters::fix_endianness_and_predict(row, bits, bands as u16, order, predictor)?;
        }
    }
    Ok(())
}

/// Replaces differences with their running sum.
fn accumulate<T: Pod + AddAssign>(row: &mut [u8]) {
    let mut sum = T::zeroed();
    for sample in row.chunks_exact_mut(size_of::<T>()) {
        sum += bytemuck::pod_read_unaligned(sample);
        sample.copy_from_slice(bytemuck::bytes_of(&sum));
    }
}

/// The same for each of `N` interleaved bands of bytes.
fn accumulate_pixels<const N: usize>(row: &mut [u8]) {
    let mut sum = [0_u8; N];
    for pixel in row.as_chunks_mut::<N>().0 {
        sum = std::array::from_fn(|band| sum[band].wrapping_add(pixel[band]));
        *pixel = sum;
    }
}

/// Joins four planes of bytes, the most significant first.
fn interleave(planes: &[u8], row: &mut [u8]) {
    let samples = row.as_chunks_mut::<4>().0;
    let count = samples.len();
    let [a, b, c, d] = [0, 1, 2, 3].map(|plane| &planes[plane * count..][..count]);
    for (sample, (((&a, &b), &c), &d)) in samples.iter_mut().zip(a.iter().zip(b).zip(c).zip(d)) {
        let bits = u32::from(a) << 24 | u32::from(b) << 16 | u32::from(c) << 8 | u32::from(d);
        *sample = bits.to_ne_bytes();
    }
}

/// The first `count` samples of one of a row's `bands`, side by side and in whole bytes.
pub fn pick<'a>(
    row: &'a [u8],
    layout: &RasterLayout,
    [band, bands]: [usize; 2],
    count: usize,
    spare: &'a mut Vec<u8>,
) -> &'a [u8] {
    let (bits, bytes) = (usize::from(layout.bits_per_sample), layout.bytes_per_sample);
    if bands == 1 && !layout.is_bit_packed() {
        return &row[..count * bytes];
    }
    let starts = (0..count).map(|pixel| (pixel * bands + band) * bits);
    spare.clear();
    if bits == 1 {
        spare.extend(starts.map(|bit| row[bit / 8] >> (7 - bit % 8) & 1));
    } else if layout.is_bit_packed() {
        let unpacked = starts.map(|bit| {
            let byte = |ahead| row.get(bit / 8 + ahead).copied().unwrap_or(0);
            (u32::from_be_bytes([0, 1, 2, 3].map(byte)) << (bit % 8) >> (32 - bits)) as u16
        });
        match bytes {
            1 => spare.extend(unpacked.map(|sample| sample as u8)),
            _ => spare.extend(unpacked.flat_map(u16::to_ne_bytes)),
        }
    } else {
        starts.for_each(|bit| spare.extend_from_slice(&row[bit / 8..][..bytes]));
    }
    spare
}
