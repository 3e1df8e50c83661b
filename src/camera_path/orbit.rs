//! A circle round a terrain.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3};

use super::{CameraPath, Keyframe};
use crate::{Camera, Result, Terrain};

const DURATION_S: f64 = 12.0;
/// With this many keyframes, the path is within 1/100,000 of its radius of the lines between them.
const KEYS: usize = 720;
/// An eye within this angle of the target's vertical would hardly move, so it leans by the other.
const PLUMB_DEG: f64 = 1.0;
const LEAN_DEG: f64 = 25.0;
/// The least and the most that it keeps above the land, as shares of its distance from the target.
const CLEARANCE: [f64; 2] = [0.002, 0.02];
/// A climb takes four times this many keyframes.
const EASE: usize = 24;

impl CameraPath {
    /// One turn round a camera's target in 12 seconds, from its eye, anticlockwise from above. With
    /// [`Terrain::overview`] it shows the land from every side.
    ///
    /// It climbs smoothly over any land in its way, and so may start above the eye. A camera that
    /// looks straight down goes round a whole globe, and otherwise leans by 25° first.
    ///
    /// # Errors
    /// If the camera is out of range, or a tile cannot be read.
    pub fn orbit(terrain: &Terrain, camera: &Camera) -> Result<Self> {
        let placement = terrain.placement();
        let centre = placement.world_from_input(camera.target);
        let mut arm = camera.projection(placement)?.eye - centre;
        let axes = placement.east_north_up(camera.target);
        let is_plumb = arm.angle_between(axes.z_axis) < PLUMB_DEG.to_radians();
        if is_plumb {
            arm = DQuat::from_axis_angle(axes.x_axis, LEAN_DEG.to_radians()) * arm;
        }
        let keyframe = |i: usize| {
            let share = (i % KEYS) as f64 / KEYS as f64;
            let swung = centre + DQuat::from_axis_angle(axes.z_axis, TAU * share) * arm;
            let [eye, target] = match i % KEYS {
                _ if is_plumb && terrain.quadtree().wraps => {
                    let x_period = terrain.metadata().georeference.get_x_period().unwrap_or(0.0);
                    [camera.eye, camera.target].map(|point| point + DVec3::X * x_period * share)
                }
                0 if !is_plumb => [camera.eye, camera.target],
                _ => [placement.input_from_world(swung), camera.target],
            };
            Keyframe { time_s: DURATION_S * i as f64 / KEYS as f64, eye, target }
        };
        let mut keyframes = Vec::from_iter((0..=KEYS).map(keyframe));

        let start = keyframes[0].eye;
        let altitude_m = terrain.height_m(start.truncate())?.map_or(f64::MAX, |z| start.z - z);
        let [least_m, most_m] = CLEARANCE.map(|share| share * arm.length());
        let clearance_m = (altitude_m / 2.0).clamp(least_m, most_m);
        let need_m = |keys: &[Keyframe]| rise_m(terrain, [keys[0].eye, keys[1].eye], clearance_m);
        let needs_m = keyframes.windows(2).map(need_m).collect::<Result<Vec<_>>>()?;

        // Means of the greatest need nearby are smooth, and nowhere below the need itself.
        let greatest = around(&needs_m, 2 * EASE + 1, f64::max);
        let mean =
            |values: &[f64]| around(values, EASE, |sum, own| sum + own / (2 * EASE + 1) as f64);
        for (keyframe, rise_m) in keyframes.iter_mut().zip(mean(&mean(&greatest)).iter().cycle()) {
            keyframe.eye.z += rise_m;
        }
        Ok(Self { is_loop: true, ..Self::new(keyframes)? })
    }
}

/// How far a line must be raised to clear the land, to within a quarter of the clearance.
fn rise_m(terrain: &Terrain, [from, to]: [DVec3; 2], clearance_m: f64) -> Result<f64> {
    let is_clear = |rise_m: f64| {
        let shift = DVec3::Z * (rise_m - clearance_m);
        terrain.line_of_sight(from + shift, to + shift)
    };
    let (mut low_m, mut high_m) = (0.0, terrain.range_m()[1] + clearance_m - from.z.min(to.z));
    if high_m <= 0.0 || is_clear(0.0)? {
        return Ok(0.0);
    }
    for _ in 0..(4.0 * high_m / clearance_m).log2().clamp(0.0, 64.0).ceil() as u32 {
        let middle_m = f64::midpoint(low_m, high_m);
        *(if is_clear(middle_m)? { &mut high_m } else { &mut low_m }) = middle_m;
    }
    Ok(high_m)
}

/// Folds the values within `reach` of each one on a ring, from zero.
fn around(values: &[f64], reach: usize, fold: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    let near =
        |i| values.iter().copied().cycle().skip(i + values.len() - reach).take(2 * reach + 1);
    (0..values.len()).map(|i| near(i).fold(0.0, &fold)).collect()
}
