//! What the bake keeps of a node's slopes, in three words. Twin of `shaders/tilt.wgsl`.
//!
//! | Word | Bits, from the lowest |
//! | --- | --- |
//! | 0 | The steepest rise of any triangle in the node, 8 each: rightward, downward, leftward, upward |
//! | 1 | Deviations of the top, right and bottom triangles, 10 each |
//! | 2 | Deviations of the left and the centre triangles, 10 each |
//!
//! A *normal* is kept as the slope that it stands on, which does not depend on where the grid lies
//! or how it is exaggerated. A triangle's *deviation* is the furthest that a true normal in it can be
//! from the one interpolated between its corners.

use glam::{IVec2, Vec4};

use super::record::{HALF_BITS, decode, encode};

/// The three words, and one that is always zero. That of a node with no valid cell is all zeros.
pub type Tilt = [u32; 4];

/// A normal's parts are height steps for this many cells, along the row and down the column.
pub const NORMAL_CELLS: u32 = 8;
/// How many low bits of a float each code drops.
pub const RISE_SHIFT: u32 = 21;
pub const DEVIATION_SHIFT: u32 = 18;
pub const MOST_DEVIATION: u32 = 1 << 30;

/// A rise in steps for each cell, rounded up. The codes are in the same order as the rises.
#[inline(always)]
pub fn encode_rise(rise: i32) -> u32 {
    let bits = (rise.wrapping_abs() as f32).to_bits().max(HALF_BITS).wrapping_sub(HALF_BITS);
    let up = bits.wrapping_add((1 << RISE_SHIFT) - 1) >> RISE_SHIFT;
    if rise > 0 { up.wrapping_add(128) } else { 128_u32.wrapping_sub(bits >> RISE_SHIFT) }
}

/// The four rises of a first word.
pub fn rises(word: u32) -> Vec4 {
    Vec4::from_array(word.to_le_bytes().map(|code| {
        let signed = i32::from(code) - 128;
        decode(signed.unsigned_abs(), RISE_SHIFT).copysign(signed as f32)
    }))
}

/// Deviations in the units of a normal: top, right, bottom, left, centre.
#[inline(always)]
pub fn pack_deviations([top, right, bottom, left, centre]: [f32; 5]) -> [u32; 2] {
    let most = (MOST_DEVIATION as f32).to_bits();
    let code = |value: f32| encode(f32::from_bits(value.to_bits().min(most)), DEVIATION_SHIFT);
    [code(top) | code(right) << 10 | code(bottom) << 20, code(left) | code(centre) << 10]
}

#[inline(always)]
pub fn deviations([x, y]: [u32; 2]) -> [f32; 5] {
    let value = |code: u32| decode(code & 0x3ff, DEVIATION_SHIFT);
    [value(x), value(x >> 10), value(x >> 20), value(y), value(y >> 10)]
}

/// Half the length of a vector, never too small and up to 9% too large.
#[inline(always)]
pub fn half_length(IVec2 { x, y }: IVec2) -> f32 {
    let (x, y) = (x.wrapping_abs(), y.wrapping_abs());
    let less = x.min(y);
    (x.max(y).wrapping_add((less >> 1).wrapping_sub(less >> 4)).wrapping_add(1) >> 1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rise_is_rounded_up_by_a_quarter_at_most() {
        for rise in (-3000..3000).chain([-(1 << 25), (1 << 24) - 1, 1 << 25]) {
            let kept = rises(encode_rise(rise)).x;
            assert!((0.0..=rise.abs() as f32 / 4.0).contains(&(kept - rise as f32)), "{rise}");
        }
    }
}
