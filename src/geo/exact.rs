//! Arithmetic that gives the same bits on every device. Twin of `shaders/exact.wgsl`, which
//! explains it. Rust neither fuses nor reorders float operations, so nothing needs pinning here.

use glam::{Mat4, Vec4};

/// A factor of two, in the units of [`log_fixed`].
pub const OCTAVE: i32 = 1 << 20;

/// The first three columns of `m` times `v`.
pub fn transform(m: &Mat4, v: Vec4) -> Vec4 {
    m.x_axis * v.x + m.y_axis * v.y + m.z_axis * v.z
}

pub fn sum(v: Vec4) -> f32 {
    (v.x + v.y) + (v.z + v.w)
}

pub fn length_squared(v: Vec4) -> f32 {
    sum(v * v)
}

/// `1 / x` for positive `x`: a guess from the exponent, then Newton's method.
#[inline(always)]
pub fn reciprocal(x: f32) -> f32 {
    let guess = f32::from_bits(0x7ef3_11c7 - x.to_bits());
    (0..3).fold(guess, |y, _| y * (2.0 - x * y))
}

/// `1 / √x` for `x` above 1e-30, found in the same way.
pub fn inverse_root(x: f32) -> f32 {
    let guess = f32::from_bits(0x5f37_5a86 - (x.to_bits() >> 1));
    (0..3).fold(guess, |y, _| y * (1.5 - 0.5 * x * y * y))
}

pub fn unit(v: Vec4) -> Vec4 {
    v * inverse_root(length_squared(v).max(1e-30))
}

pub fn square_root(x: f32) -> f32 {
    x * inverse_root(x.max(1e-30))
}

/// The base-2 logarithm in units of `1 / OCTAVE`. A float's bits are its logarithm but for a bow
/// within each octave, which a cubic puts back.
pub fn log_fixed(x: f32) -> i32 {
    let bits = x.max(1e-30).to_bits() as i32;
    let m = (bits >> 8) & 0x7fff;
    let bow = ((m * (0x8000 - m)) >> 13) * (13850 - ((5200 * m) >> 15));
    (bits >> 3) - 127 * OCTAVE + (bow >> 12)
}

/// A power of two, given in units of `1 / OCTAVE`. It is up to 7% too large, and never too small.
pub fn exp_above(log: i32) -> f32 {
    f32::from_bits(((log + 127 * OCTAVE) << 3) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_approximations_are_as_close_as_the_bound_assumes() {
        for i in -200_000..200_000 {
            let x = (f64::from(i) * 1.37e-4).exp2() as f32;
            let log = f64::from(log_fixed(x)) / f64::from(OCTAVE);
            assert!((log - f64::from(x).log2()).abs() < 0.001, "log2({x})");
            let power =
                f64::from(exp_above(97 * i)) / (f64::from(97 * i) / f64::from(OCTAVE)).exp2();
            assert!((1.0..1.07).contains(&power), "2^{i}");
            assert!((f64::from(reciprocal(x)) * f64::from(x) - 1.0).abs() < 3e-7, "1 / {x}");
            assert!((f64::from(square_root(x)) / f64::from(x).sqrt() - 1.0).abs() < 3e-7, "√{x}");
        }
    }
}
