//! What the bake keeps for a node, in 16 bytes. Twin of `shaders/record.wgsl`.
//!
//! | Word | Bits, from the lowest |
//! | --- | --- |
//! | 0 | top error 12, right error 12, covered 4, whole 4 |
//! | 1 | bottom error 12, left error 12 |
//! | 2 | centre error 12, delta 10, variance 10 |
//! | 3 | low 16, high 16 |
//!
//! Errors, delta and variance are the top bits of floats, rounded up. The range is rounded outward.

use super::sample::HEIGHT_BITS;

/// A record in its 16 bytes. That of a node with no valid cell is all zeros.
pub type Packed = [u32; 4];

pub fn has_land(records: &[Packed]) -> bool {
    records.iter().any(|record| *record != Packed::default())
}

/// Levels below this are measured against every sample: nodes of up to 64 cells.
pub const EXACT_LEVELS: u32 = 6;
/// Larger nodes are measured on a lattice of `1 << LATTICE_BITS` smaller nodes a side.
pub const LATTICE_BITS: u32 = 4;

/// The bits of `0.5_f32`, from which codes count.
pub const HALF_BITS: u32 = 0.5_f32.to_bits();
/// How many low bits of a float each code drops. Errors keep 7 of the mantissa.
pub const ERROR_SHIFT: u32 = 16;
pub const DELTA_SHIFT: u32 = 18;
pub const VARIANCE_SHIFT: u32 = 19;
pub const RANGE_SHIFT: u32 = HEIGHT_BITS - 16;

/// What is known of a node before any camera is. Lengths are in height steps.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct NodeRecord {
    /// The furthest that the true surface is from the triangle on each side (top, right, bottom,
    /// left), and no less than the centre errors of the two children under it.
    pub edge_errors: [f32; 4],
    /// The same for the two triangles that the centre splits, and no less than the edge errors.
    pub centre_error: f32,
    /// Lindstrom's δ: the largest distance of a midpoint from its edge, here or further down.
    pub delta: f32,
    /// The variance of the samples' heights: the square of their roughness.
    pub variance: f32,
    /// A bit for each quadrant, clockwise from the top left, that has a valid cell.
    pub covered: u32,
    /// A bit for each quadrant that has only valid cells.
    pub whole: u32,
    /// The lowest height.
    pub low: i32,
    /// The highest height.
    pub high: i32,
}

#[inline(always)]
pub(super) fn encode(value: f32, shift: u32) -> u32 {
    let above_half = value.to_bits().max(1.0_f32.to_bits()) - HALF_BITS;
    if value == 0.0 { 0 } else { ((above_half - 1) >> shift) + 1 }
}

#[inline(always)]
pub(super) fn decode(code: u32, shift: u32) -> f32 {
    if code == 0 { 0.0 } else { f32::from_bits((code << shift) + HALF_BITS) }
}

impl NodeRecord {
    #[inline(always)]
    pub(crate) fn pack(&self) -> Packed {
        let error = |error: f32| encode(error, ERROR_SHIFT);
        let [top, right, bottom, left] = self.edge_errors;
        let kept = if self.covered == 0 { 0 } else { u32::MAX };
        [
            kept & (error(top) | error(right) << 12 | self.covered << 24 | self.whole << 28),
            kept & (error(bottom) | error(left) << 12),
            kept & (error(self.centre_error)
                | encode(self.delta, DELTA_SHIFT) << 12
                | encode(self.variance, VARIANCE_SHIFT) << 22),
            kept & ((self.low >> RANGE_SHIFT) as u32 | ((self.high >> RANGE_SHIFT) as u32) << 16),
        ]
    }

    #[inline(always)]
    pub(crate) fn unpack([x, y, z, range]: Packed) -> Self {
        let error = |code: u32| decode(code & 0xfff, ERROR_SHIFT);
        Self {
            edge_errors: [error(x), error(x >> 12), error(y), error(y >> 12)],
            centre_error: error(z),
            delta: decode(z >> 12 & 0x3ff, DELTA_SHIFT),
            variance: decode(z >> 22, VARIANCE_SHIFT),
            covered: x >> 24 & 15,
            whole: x >> 28,
            low: ((range & 0xffff) as i32) << RANGE_SHIFT,
            high: (((range >> 16) as i32 + 1) << RANGE_SHIFT) - 1,
        }
    }
}
