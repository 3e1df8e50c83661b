//! One octave of gullies: sharp-crested waves whose crests run down the slope.

use std::f32::consts::TAU;

use glam::{IVec2, Vec2, Vec3, uvec2, vec2};
use multiversion::multiversion;

use super::noise::{Frame, Spot};

/// How many points are cut together. Rows are padded to a multiple of it.
pub const LANES: usize = 16;
/// Gullies are no deeper in land that stands higher than this above its valley floors.
const MAX_RELIEF: f32 = 0.55;

/// Gullies of one size, one to each cell of a lattice.
#[derive(Debug, Clone, Copy)]
pub struct Gullies {
    /// How many there are in a span.
    pub frequency: f64,
    /// Their depth, as a share of the land's height above its valley floors.
    pub depth: f64,
    /// What is added to that height, so that plains have gullies too.
    pub least: f64,
    /// The slope, for each rise of that height, on which they have half their depth.
    pub gentle: f64,
    /// The tangent of the most that they stray from the way down.
    pub wander: f64,
    pub salt: u32,
}

impl Gullies {
    /// Adds them to a row's heights and its slopes along X and Y. The row begins at `start`.
    pub fn cut(&self, frame: Frame, start: IVec2, row: [&mut [f32]; 3]) {
        let [height, slope_x, slope_y] = row.map(|plane| plane.as_chunks_mut().0);
        cut(self, frame, start, height, slope_x, slope_y);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn cut(
    gullies: &Gullies,
    frame: Frame,
    start: IVec2,
    height: &mut [[f32; LANES]],
    slope_x: &mut [[f32; LANES]],
    slope_y: &mut [[f32; LANES]],
) {
    let Gullies { frequency, depth, least, gentle, wander, salt } = *gullies;
    let [frequency, depth, least, gentle, wander] =
        [frequency, depth, least, gentle, wander].map(|number| number as f32);
    let onto_lattice = frame.step.normalize().as_vec2();
    let groups = height.iter_mut().zip(slope_x).zip(slope_y);
    for (col, ((height, slope_x), slope_y)) in (start.x..).step_by(LANES).zip(groups) {
        // Doubles have a loop of their own, or they would halve the width of the other's vectors.
        let ([mut cols, mut rows], [mut xs, mut ys]) = ([[0; LANES]; 2], [[0.0; LANES]; 2]);
        for i in 0..LANES {
            let Spot { cell, inside } = Spot::new(frame.point(col + i as i32, start.y));
            (cols[i], rows[i], xs[i], ys[i]) = (cell.x, cell.y, inside.x, inside.y);
        }
        for i in 0..LANES {
            let spot = Spot { cell: uvec2(cols[i], rows[i]), inside: vec2(xs[i], ys[i]) };
            let slope = vec2(slope_x[i], slope_y[i]);
            let relief = (least + height[i]).clamp(0.001, MAX_RELIEF);
            // Where there is no slope to follow, the gullies widen and fade out.
            let steepness = slope.length();
            let scale = 1.0 / (steepness + gentle * relief);
            let across = slope.perp() * scale;
            let (value, rate) = profile(spot, onto_lattice.rotate(across), wander, salt);
            let amplitude = depth * relief * steepness * scale;
            let slope = slope + across * (amplitude * frequency * rate);
            (height[i], slope_x[i], slope_y[i]) = (height[i] + amplitude * value, slope.x, slope.y);
        }
    }
}

/// Waves along `across`, blended from the cell's corners: the value, and its rate of change.
#[inline(always)]
fn profile(spot: Spot, across: Vec2, wander: f32, salt: u32) -> (f32, f32) {
    let sum = wave(spot.corner(0, 0, salt), across, wander)
        + wave(spot.corner(1, 0, salt), across, wander)
        + wave(spot.corner(0, 1, salt), across, wander)
        + wave(spot.corner(1, 1, salt), across, wander);
    let wave = sum.truncate() * (1.0 / sum.z);
    let crest = ((1.0 - wave.x) / 2.0 + 0.002).sqrt();
    (1.3 - 2.0 * crest, -TAU / 2.0 * wave.y / crest.max(0.3))
}

/// One corner's cosine and sine times its weight, and that weight.
#[inline(always)]
fn wave((random, away): (Vec2, Vec2), across: Vec2, wander: f32) -> Vec3 {
    let turns = away.dot(across) + wander * random.y * away.perp_dot(across) + 0.5 * random.x;
    let near = 1.0 - away * away;
    Vec3::new(sine(turns + 0.25), sine(turns), 1.0) * (near * near).element_product()
}

/// A sine made of parabolas.
#[inline(always)]
fn sine(turns: f32) -> f32 {
    // Adding this rounds to a whole number.
    const WHOLE: f32 = 12_582_912.0;
    let within = turns - (turns + WHOLE - WHOLE);
    within * (8.0 - 16.0 * within.abs())
}
