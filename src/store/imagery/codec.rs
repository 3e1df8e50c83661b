//! A page's texels, compressed without loss so that neighbours still share their borders.

use std::io;

use multiversion::multiversion;
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::CParameter;

use crate::geo::page::{PAGE_SAMPLES, SAMPLES_IN_PAGE};

const SIDE: usize = PAGE_SAMPLES as usize;
const ZSTD_LEVEL: i32 = 1;
/// Shorter matches in a photograph are chance, and cost more than they save.
const ZSTD_SEARCH: [CParameter; 2] = [CParameter::MinMatch(7), CParameter::HashLog(8)];

/// Green, then red and blue less green, then alpha. Each byte is taken less the one above it, and
/// then less the one before it.
#[multiversion(targets("x86_64+avx2"))]
fn residuals(texels: &[u32]) -> Vec<u8> {
    let mut all = vec![0; 4 * SAMPLES_IN_PAGE];
    // A blank row and one more byte stand before the first.
    let mut padded = [0_u8; SIDE + 1 + SAMPLES_IN_PAGE];
    let planes = [(8, 0), (0, 0xff), (16, 0xff), (24, 0)];
    for (out, (shift, green_mask)) in
        all.as_chunks_mut::<SAMPLES_IN_PAGE>().0.iter_mut().zip(planes)
    {
        for (byte, texel) in padded[SIDE + 1..].iter_mut().zip(texels) {
            *byte = (texel >> shift).wrapping_sub(texel >> 8 & green_mask) as u8;
        }
        let [corner, above, before, own] =
            [0, 1, SIDE, SIDE + 1].map(|i| &padded[i..][..SAMPLES_IN_PAGE]);
        for (i, residual) in out.iter_mut().enumerate() {
            *residual =
                own[i].wrapping_sub(above[i]).wrapping_sub(before[i]).wrapping_add(corner[i]);
        }
    }
    all
}

pub fn encode(texels: &[u32]) -> io::Result<Vec<u8>> {
    let (mut compressor, mut bytes) = (Compressor::new(ZSTD_LEVEL)?, Vec::new());
    ZSTD_SEARCH.into_iter().try_for_each(|parameter| compressor.set_parameter(parameter))?;
    // A frame for each plane gives each its own Huffman code.
    for plane in residuals(texels).as_chunks::<SAMPLES_IN_PAGE>().0 {
        bytes.extend(compressor.compress(plane)?);
    }
    Ok(bytes)
}

pub fn decode(bytes: &[u8]) -> Option<Vec<u32>> {
    let mut all = Decompressor::new().ok()?.decompress(bytes, 4 * SAMPLES_IN_PAGE).ok()?;
    let [green, red, blue, alpha] = all.as_chunks_mut::<SAMPLES_IN_PAGE>().0 else { return None };
    for plane in [&mut *green, red, blue, alpha] {
        let mut sum = 0_u8;
        for byte in plane.iter_mut() {
            sum = sum.wrapping_add(*byte);
            *byte = sum;
        }
        let mut above = [0_u8; SIDE];
        for row in plane.as_chunks_mut::<SIDE>().0 {
            above.iter_mut().zip(&*row).for_each(|(sum, byte)| *sum = sum.wrapping_add(*byte));
            *row = above;
        }
    }
    let texel = |i: usize| {
        let [red, blue] = [red[i], blue[i]].map(|byte| byte.wrapping_add(green[i]));
        u32::from_le_bytes([red, green[i], blue, alpha[i]])
    };
    Some((0..SAMPLES_IN_PAGE).map(texel).collect())
}
