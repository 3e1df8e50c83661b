//! Compresses a tile's words without loss.
//!
//! Each field of the words makes a plane. What a prediction leaves of it is cut into bytes of equal
//! weight, and each such run of bytes is a zstd frame with statistics of its own.

use std::io;

use multiversion::multiversion;

use crate::bake::TILE_PITCH;
use crate::bake::sample::{HEIGHT_BITS, MEASURED, flag_surface};
use crate::geo::page::{PAGE_NODES, PAGE_SAMPLES, SAMPLES_IN_PAGE};
use crate::store::normals::Normals;
use crate::store::pages::Geometry;
use crate::store::shading::{SLOPE_BITS, Slopes};
use crate::store::tile::TileId;

const ZSTD_LEVEL: i32 = 1;

/// What is subtracted from a plane's values.
#[derive(Clone, Copy)]
enum Prediction {
    /// The plane through the values to the left, above, and above and to the left.
    Gradient,
    /// The value above.
    Above,
    /// The value at the same place in an earlier plane.
    Plane(usize),
}

/// One field of a rectangle of words.
#[derive(Clone, Copy)]
struct Plane {
    first_word: usize,
    stride: usize,
    width: usize,
    count: usize,
    lowest_bit: u32,
    bits: u32,
    prediction: Prediction,
}

/// The planes of a kind of tile, and how many words it has.
fn planes(kind: TileId) -> (Vec<Plane>, usize) {
    use Prediction::{Above, Gradient, Plane as Like};
    let square = |width: usize, lowest_bit, bits, prediction| Plane {
        first_word: 0,
        stride: 1,
        width,
        count: width * width,
        lowest_bit,
        bits,
        prediction,
    };
    let of_sample = |lowest_bit, bits, by| square(PAGE_SAMPLES as usize, lowest_bit, bits, by);
    let of_node = |word: usize, lowest_bit, bits, by| Plane {
        first_word: SAMPLES_IN_PAGE + word,
        stride: 4,
        ..square(PAGE_NODES as usize, lowest_bit, bits, by)
    };
    let of_rise = |lowest_bit| Plane {
        first_word: Geometry::RISES_AT,
        ..square(PAGE_NODES as usize, lowest_bit, 8, Above)
    };
    match kind {
        TileId::Base(_) => (
            vec![
                square(TILE_PITCH, 0, HEIGHT_BITS, Gradient),
                square(TILE_PITCH, MEASURED.ilog2(), 1, Above),
            ],
            TILE_PITCH.pow(2),
        ),
        TileId::Geometry(_) => (
            vec![
                of_sample(0, HEIGHT_BITS, Gradient),
                of_node(2, 0, 12, Above),
                of_node(0, 0, 12, Like(1)),
                of_node(0, 12, 12, Like(1)),
                of_node(1, 0, 12, Like(1)),
                of_node(1, 12, 12, Like(1)),
                of_node(0, 24, 8, Above),
                of_node(2, 12, 10, Above),
                of_node(2, 22, 10, Above),
                of_node(3, 0, 16, Gradient),
                of_node(3, 16, 16, Like(9)),
                of_rise(0),
                of_rise(8),
                of_rise(16),
                of_rise(24),
            ],
            Geometry::WORDS,
        ),
        TileId::Shading(_) => {
            let count = Slopes::WORDS - SAMPLES_IN_PAGE;
            let rest = Plane { first_word: SAMPLES_IN_PAGE, count, ..square(count, 0, 32, Above) };
            let slope = |lowest_bit| of_sample(lowest_bit, SLOPE_BITS, Gradient);
            (
                vec![slope(0), slope(SLOPE_BITS), of_sample(2 * SLOPE_BITS, 1, Above), rest],
                Slopes::WORDS,
            )
        }
        TileId::Normals(_) => {
            let part = |first_word| Plane { first_word, stride: 2, ..of_sample(0, 32, Above) };
            let deviation = |word: usize, lowest_bit, by| Plane {
                first_word: 2 * SAMPLES_IN_PAGE + word,
                stride: 2,
                ..square(PAGE_NODES as usize, lowest_bit, 10, by)
            };
            let edges =
                [(0, 0), (0, 10), (0, 20), (1, 0)].map(|(word, bit)| deviation(word, bit, Like(2)));
            ([&[part(0), part(1), deviation(1, 10, Above)][..], &edges].concat(), Normals::WORDS)
        }
    }
}

impl Plane {
    #[inline(always)]
    fn mask(&self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    #[inline(always)]
    fn take(&self, words: &[u32]) -> Vec<u32> {
        let field = |word: &u32| word >> self.lowest_bit & self.mask();
        let words = &words[self.first_word..];
        match self.stride {
            1 => words[..self.count].iter().map(field).collect(),
            stride => words.iter().step_by(stride).take(self.count).map(field).collect(),
        }
    }

    #[inline(always)]
    fn put(&self, values: &[u32], words: &mut [u32]) {
        let put =
            |(word, value): (&mut u32, &u32)| *word |= (value & self.mask()) << self.lowest_bit;
        let words = &mut words[self.first_word..];
        match self.stride {
            1 => words.iter_mut().zip(values).for_each(put),
            stride => words.iter_mut().step_by(stride).zip(values).for_each(put),
        }
    }
}

#[inline(always)]
fn differences(values: &[u32], others: impl IntoIterator<Item = u32>) -> impl Iterator<Item = u32> {
    values.iter().zip(others).map(|(value, other)| value.wrapping_sub(other))
}

#[multiversion(targets("x86_64+avx2"))]
pub fn encode(kind: TileId, words: &[u32]) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
    let (mut out, planes) = (Vec::new(), planes(kind).0);
    for plane in &planes {
        let (values, width) = (plane.take(words), plane.width);
        // The row above the first is all `start`.
        let start = values[0];
        let mut left = Vec::with_capacity(values.len());
        if let Prediction::Plane(other) = plane.prediction {
            left.extend(differences(&values, planes[other].take(words)));
        } else {
            left.extend(values[..width].iter().map(|value| value.wrapping_sub(start)));
            left.extend(differences(&values[width..], values.iter().copied()));
        }
        if let Prediction::Gradient = plane.prediction {
            let mut before = vec![0; width];
            for row in left.chunks_mut(width) {
                before.copy_from_slice(row);
                row[1..]
                    .iter_mut()
                    .zip(&before)
                    .for_each(|(v, before)| *v = v.wrapping_sub(*before));
            }
        }

        let shift = left.iter().fold(0, |all, value| all | value).trailing_zeros() % 32;
        let zigzag = |signed: i32| ((signed << 1) ^ (signed >> 31)) as u32;
        left.iter_mut().for_each(|value| *value = zigzag(*value as i32 >> shift));
        let bytes = left.iter().fold(0, |all, value| all | value).bit_width().div_ceil(8);
        out.extend(start.to_le_bytes().into_iter().chain([shift as u8, bytes as u8]));
        for byte in 0..bytes {
            let run: Vec<u8> = left.iter().map(|value| (value >> (8 * byte)) as u8).collect();
            let frame = compressor.compress(&run)?;
            out.extend((frame.len() as u32).to_le_bytes());
            out.extend(frame);
        }
    }
    Ok(out)
}

/// Returns nothing if the bytes are not a tile of this kind. The fields after the first `wanted`
/// planes are left zero.
#[multiversion(targets("x86_64+avx2"))]
pub fn decode(kind: TileId, bytes: &[u8], wanted: usize) -> Option<Vec<u32>> {
    let mut decompressor = zstd::bulk::Decompressor::new().ok()?;
    let ((planes, count), mut rest) = (planes(kind), bytes);
    let mut words = vec![0; count];
    let number = |rest: &mut &[u8]| Some(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?));
    for plane in planes.iter().take(wanted) {
        let start = number(&mut rest)?;
        let &[shift @ 0..32, runs @ 0..=4] = rest.split_off(..2)? else { return None };
        let (mut values, mut run) = (vec![0_u32; plane.count], vec![0; plane.count]);
        for byte in 0..runs {
            let length = number(&mut rest)? as usize;
            let filled = decompressor.decompress_to_buffer(rest.split_off(..length)?, &mut run[..]);
            filled.ok().filter(|&filled| filled == plane.count)?;
            values.iter_mut().zip(&run).for_each(|(v, &part)| *v |= u32::from(part) << (8 * byte));
        }
        values.iter_mut().for_each(|v| *v = ((*v >> 1) ^ (*v & 1).wrapping_neg()) << shift);

        let add = |values: &mut [u32], others: &[u32]| {
            values.iter_mut().zip(others).for_each(|(v, other)| *v = v.wrapping_add(*other));
        };
        if let Prediction::Plane(other) = plane.prediction {
            add(&mut values, &planes[other].take(&words));
        } else {
            let mut above = &vec![start; plane.width][..];
            for row in values.chunks_mut(plane.width) {
                if let Prediction::Gradient = plane.prediction {
                    let mut sum = 0_u32;
                    for value in row.iter_mut() {
                        sum = sum.wrapping_add(*value);
                        *value = sum;
                    }
                }
                add(row, above);
                above = row;
            }
        }
        plane.put(&values, &mut words);
    }
    if let TileId::Base(_) = kind {
        flag_surface(&mut words, TILE_PITCH);
    }
    (rest.is_empty() || wanted < planes.len()).then_some(words)
}
