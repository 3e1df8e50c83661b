//! Random functions of the plane.
//!
//! They are free of branches, so that loops over them vectorise, and use only operations that
//! IEEE 754 rounds exactly, so that they give the same bits on every machine.

use glam::{DVec2, UVec2, Vec2, uvec2, vec2};

/// How a grid lies on the plane of a noise.
#[derive(Debug, Clone, Copy)]
pub struct Frame {
    pub origin: DVec2,
    /// The step from one column to the next. A row's step is the same, turned a quarter.
    pub step: DVec2,
}

impl Frame {
    /// The frame of the grid that has every 2ⁿth point of this one.
    pub fn at_level(self, n: u32) -> Self {
        Self { step: self.step * f64::from(1 << n), ..self }
    }

    #[inline(always)]
    pub fn point(self, col: i32, row: i32) -> DVec2 {
        self.origin + self.step.perp() * f64::from(row) + self.step * f64::from(col)
    }
}

/// A point of a lattice of unit cells, as precise far from the origin as near it.
#[derive(Clone, Copy)]
pub struct Spot {
    pub cell: UVec2,
    pub inside: Vec2,
}

impl Spot {
    /// Splits a point whose coordinates are within ±2²⁷.
    #[inline(always)]
    pub fn new(point: DVec2) -> Self {
        // The sum's last 24 bits are the fraction. Unlike a cast, this vectorises.
        let fixed = point + f64::from(3 << 27);
        let (x, y) = (fixed.x.to_bits(), fixed.y.to_bits());
        let cell = |bits: u64| ((bits >> 24) as u32 & 0xFFF_FFFF).wrapping_sub(1 << 27);
        let inside = |bits: u64| (bits as i32 & 0xFF_FFFF) as f32 / 16_777_216.0;
        Self { cell: uvec2(cell(x), cell(y)), inside: vec2(inside(x), inside(y)) }
    }

    /// A repeatable random vector within ±1 for a corner of the cell, and the way from that corner.
    #[inline(always)]
    pub fn corner(self, x: u32, y: u32, salt: u32) -> (Vec2, Vec2) {
        let seed = self.cell.x.wrapping_add(x).wrapping_mul(0x9E37_79B1)
            ^ self.cell.y.wrapping_add(y).wrapping_mul(0x85EB_CA77);
        let bits = mix(mix(seed.wrapping_add(salt)));
        let random = vec2((bits >> 16) as f32, (bits >> 4 & 0xFFFF) as f32) / 32768.0 - 1.0;
        (random, self.inside - vec2(x as f32, y as f32))
    }
}

#[inline(always)]
fn mix(bits: u32) -> u32 {
    (bits ^ (bits >> 15)).wrapping_mul(0x2C1B_3C6D)
}

/// The `n`th of a seed's random numbers, by SplitMix64.
pub fn random(seed: u64, n: u32) -> u32 {
    let bits = seed.wrapping_add(u64::from(n + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    (bits >> 32) as u32
}

/// Gradient noise, roughly within ±0.7.
#[inline(always)]
pub fn noise(point: DVec2, salt: u32) -> f32 {
    let spot = Spot::new(point);
    let Spot { inside, .. } = spot;
    let ease = inside * inside * inside * (inside * (inside * 6.0 - 15.0) + 10.0);
    let north = blend(ramp(spot.corner(0, 0, salt)), ramp(spot.corner(1, 0, salt)), ease.x);
    let south = blend(ramp(spot.corner(0, 1, salt)), ramp(spot.corner(1, 1, salt)), ease.x);
    blend(north, south, ease.y)
}

#[inline(always)]
fn ramp((gradient, away): (Vec2, Vec2)) -> f32 {
    gradient.dot(away)
}

#[inline(always)]
fn blend(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}
