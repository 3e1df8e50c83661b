//! A camera as a rigid body in the world, flat or round.

use terrafan::glam::{DMat3, DQuat, DVec3};
use terrafan::{Camera, Placement, Projection};

/// Short of the vertical, where an eye and a target no longer give a heading.
const STEEPEST: f64 = 89.99_f64.to_radians();

#[derive(Debug, Clone, Copy)]
pub struct Pose {
    pub eye: DVec3,
    pub right: DVec3,
    pub forward: DVec3,
}

/// East, north and up at a world position.
pub fn axes_at(placement: &Placement, world: DVec3) -> DMat3 {
    placement.east_north_up(placement.input_from_world(world))
}

impl Pose {
    pub fn of(projection: &Projection) -> Self {
        let [right, forward] = [0, 2].map(|i| projection.view_from_world.row(i));
        Self { eye: projection.eye, right, forward }
    }

    /// Turned about a point.
    pub fn turned(self, pivot: DVec3, turn: DQuat) -> Self {
        let eye = pivot + turn * (self.eye - pivot);
        Self { eye, right: turn * self.right, forward: turn * self.forward }
    }

    /// Moved level with the ground: along a plane, or round a body's centre.
    pub fn slid(self, placement: &Placement, step: DVec3) -> Self {
        if placement.ellipsoid().is_none() {
            return Self { eye: self.eye + step.with_z(0.0), ..self };
        }
        let axis = self.eye.cross(step) / self.eye.length_squared();
        self.turned(DVec3::ZERO, DQuat::from_scaled_axis(axis))
    }

    /// The level direction that it faces. Looking straight down, that is up the picture.
    pub fn ahead(&self, placement: &Placement) -> DVec3 {
        axes_at(placement, self.eye).z_axis.cross(self.right).normalize()
    }

    /// Radians clockwise from north.
    pub fn heading(&self, placement: &Placement) -> f64 {
        let local = axes_at(placement, self.eye).transpose() * self.ahead(placement);
        local.x.atan2(local.y)
    }

    /// Radians above the level, after `more`, and short of the vertical.
    pub fn pitch_with(&self, placement: &Placement, more: f64) -> f64 {
        let up = axes_at(placement, self.eye).z_axis;
        let pitch = self.forward.dot(up).atan2(self.forward.dot(self.ahead(placement)));
        (pitch + more).clamp(-STEEPEST, STEEPEST)
    }

    /// The camera with this pose but no roll, whose target is `reach_m` away.
    pub fn camera(&self, placement: &Placement, reach_m: f64, like: Camera) -> Camera {
        let (sine, cosine) = self.pitch_with(placement, 0.0).sin_cos();
        let forward = self.ahead(placement) * cosine + axes_at(placement, self.eye).z_axis * sine;
        let [eye, target] =
            [self.eye, self.eye + forward * reach_m].map(|at| placement.input_from_world(at));
        Camera { eye, target, ..like }
    }
}
