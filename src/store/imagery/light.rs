//! Between 8-bit sRGB and linear light, in which all filtering is done.

use fast_srgb8::srgb8_to_f32;
use glam::Vec4;

use crate::source::OPAQUE;

/// The light of each value of each byte of a texel. To add these is quicker than to gather lanes.
static LIGHT: [[Vec4; 256]; 4] = {
    let mut all = [[Vec4::ZERO; 256]; 4];
    let mut value = 0;
    while value < 256 {
        let light = srgb8_to_f32(value as u8);
        all[0][value] = Vec4::new(light, 0.0, 0.0, 0.0);
        all[1][value] = Vec4::new(0.0, light, 0.0, 0.0);
        all[2][value] = Vec4::new(0.0, 0.0, light, 0.0);
        all[3][value] = Vec4::new(0.0, 0.0, 0.0, value as f32 / 255.0);
        value += 1;
    }
    all
};

/// The darkest levels of sRGB are five of these steps apart.
const STEPS: usize = (1 << 14) - 1;

/// The nearest level to each step of light.
static LEVELS: [u8; STEPS + 1] = {
    let (mut all, mut step, mut level) = ([0; STEPS + 1], 0, 0);
    while step <= STEPS {
        let light = step as f32 / STEPS as f32;
        if level < 255 && light > srgb8_to_f32(level).midpoint(srgb8_to_f32(level + 1)) {
            level += 1;
        }
        all[step] = level;
        step += 1;
    }
    all
};

#[inline(always)]
pub fn from_texel(texel: u32) -> Vec4 {
    let byte = |which: usize| LIGHT[which][usize::from(texel.to_le_bytes()[which])];
    (byte(0) + byte(1)) + (byte(2) + byte(3))
}

/// Unlike a texel, a picture's pixel is not yet multiplied by its alpha.
#[inline(always)]
pub fn from_pixel(pixel: u32) -> Vec4 {
    let light = from_texel(pixel);
    if pixel >= OPAQUE { light } else { light.with_w(1.0) * light.w }
}

/// The light must be from 0 to 1.
#[inline(always)]
pub fn to_texel(light: Vec4) -> u32 {
    let steps = light.min(Vec4::splat(light.w)) * Vec4::splat(STEPS as f32).with_w(255.0);
    // Adding this leaves the nearest whole number in the low bits.
    const WHOLE: f32 = (1 << 23) as f32;
    let whole = (steps + WHOLE).to_array().map(f32::to_bits);
    let [red, green, blue] = [0, 1, 2].map(|i| LEVELS[whole[i] as usize & STEPS]);
    let alpha = whole[3] as u8;
    if alpha == 0 { 0 } else { u32::from_le_bytes([red, green, blue, alpha]) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opaque_level_comes_back_from_light() {
        let mut texels = (0..256).map(|level| OPAQUE | (level * 0x01_01_01));
        assert!(texels.all(|texel| to_texel(from_texel(texel)) == texel));
    }
}
