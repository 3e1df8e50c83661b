//! Whether the surface changes smoothly as the camera moves.
//!
//! The camera follows a short path, which is halved again and again, keeping the half in which the
//! surface jumps more. A slide shrinks with the step; a pop does not.

use std::borrow::Cow;

use glam::{DQuat, DVec3};

use super::Truth;
use super::mesh_error::Projected;
use crate::{Camera, Extent, LodSettings, Result, Selector};

/// How far the picture moves, at most, in each of the steps that [`largest_jumps`] reports on.
pub const JUMP_STEPS_PX: [f64; 3] = [1.0, 1.0 / 8.0, 1.0 / 64.0];

/// How far the picture moves along a whole path.
const PATH_PX: f64 = 16.0;
/// Radians from the vertical.
const LEAST_TILT: f64 = 1e-5;

/// The furthest that any sample in view jumps, in pixels, as the camera moves forward, moves
/// sideways or turns by each of [`JUMP_STEPS_PX`]. `nearest_m` is the least depth in the picture.
/// It also returns how many samples are in view.
///
/// # Errors
/// If a selection fails.
pub fn largest_jumps(
    selector: &mut Selector,
    truth: &Truth,
    camera: &Camera,
    settings: &LodSettings,
    nearest_m: f64,
) -> Result<([f64; 3], u64)> {
    let placement = truth.terrain.placement();
    let projection = camera.projection(placement)?;
    let [right, _, forward] = [0, 1, 2].map(|i| projection.view_from_world.row(i));
    let (focal_px, radius_px) = (projection.focal_px, projection.radius_px());
    // Half of the turn is about the vertical, and half is a tilt toward the horizon.
    let up = projection.world_from_local.z_axis;
    let rate = 0.5
        / match projection.is_parallel {
            true => focal_px * projection.land_m[1] + radius_px,
            false => focal_px + radius_px.powi(2) / focal_px,
        };
    let motions = [
        (forward * nearest_m / radius_px, 0.0),
        (right * projection.pixel_m(nearest_m), 0.0),
        (DVec3::ZERO, rate),
    ];
    let mut aim = placement.world_from_input(camera.target) - projection.eye;
    // Looking straight down, north is up, which would spin a camera that moves near a pole.
    if placement.ellipsoid().is_some() && forward.cross(up).length() < LEAST_TILT {
        aim = DQuat::from_axis_angle(right, -forward.dot(up) * LEAST_TILT) * aim;
    }

    let (mut largest, mut sample_count) = ([0.0_f64; 3], None);
    for (shift, turn) in motions {
        let mut surface_at = |time: f64| {
            let eye = placement.input_from_world(projection.eye + shift * time);
            // Over an ellipsoid the camera keeps its pitch as the ground turns under it.
            let aim = DQuat::from_scaled_axis(up.cross(placement.east_north_up(eye).z_axis))
                * DQuat::from_axis_angle(up, turn * time)
                * DQuat::from_axis_angle(right, -forward.dot(up).signum() * turn * time)
                * aim;
            let target = placement.input_from_world(projection.eye + shift * time + aim);
            let moved = Camera { eye, target, ..*camera };
            let mesh = selector.select(&moved, settings, Extent::InView)?.mesh;
            Result::<_>::Ok((time, Projected::of_mesh(truth, &projection, Cow::Owned(mesh))))
        };
        let jump =
            |a: &(f64, Projected), b: &(f64, Projected)| a.1.jump_px(&b.1, truth, &projection);
        let (mut start, mut end) = (surface_at(0.0)?, surface_at(PATH_PX)?);
        sample_count.get_or_insert_with(|| start.1.count_shown(&projection));
        let mut jump_px = 0.0;
        for (step_px, largest_px) in JUMP_STEPS_PX.into_iter().zip(&mut largest) {
            while end.0 - start.0 > step_px {
                let middle = surface_at((start.0 + end.0) / 2.0)?;
                let (early_px, late_px) = (jump(&start, &middle), jump(&middle, &end));
                jump_px = early_px.max(late_px);
                *(if early_px > late_px { &mut end } else { &mut start }) = middle;
            }
            *largest_px = largest_px.max(jump_px);
        }
    }
    Ok((largest, sample_count.unwrap_or(0)))
}
