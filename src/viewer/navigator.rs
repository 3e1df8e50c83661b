//! Moves a camera over a terrain, and keeps it above the ground.

use terrafan::glam::{DQuat, DVec2, DVec3};
use terrafan::{Camera, Placement, Projection, Result, Terrain};

use super::pose::{Pose, axes_at};

/// The eye stays this far above the ground, or a quarter of a cell if that is less.
const CLEARANCE_M: f64 = 2.0;
/// It goes no further from the ground than this many times the terrain's size.
const FURTHEST: f64 = 12.0;
/// Below this sine, a ray meets level ground too far off to drag the ground by.
const GRAZING: f64 = 0.08;

#[derive(Debug, Clone)]
pub struct Navigator {
    terrain: Terrain,
    pub camera: Camera,
}

impl Navigator {
    pub fn new(terrain: &Terrain, camera: Camera) -> Result<Self> {
        let mut navigator = Self { terrain: terrain.clone(), camera };
        navigator.go_to(camera).map(|()| navigator)
    }

    pub fn terrain(&self) -> &Terrain {
        &self.terrain
    }

    fn placement(&self) -> &Placement {
        self.terrain.placement()
    }

    pub fn projection(&self) -> Result<Projection> {
        self.camera.projection(self.placement())
    }

    fn pose(&self) -> Result<Pose> {
        Ok(Pose::of(&self.projection()?))
    }

    pub fn heading(&self) -> Result<f64> {
        Ok(self.pose()?.heading(self.placement()))
    }

    /// Metres above the land, or above its lowest point where there is none below.
    pub fn altitude_m(&self, eye: DVec3) -> Result<f64> {
        Ok(eye.z - self.terrain.height_m(eye.truncate())?.unwrap_or(self.terrain.range_m()[0]))
    }

    fn clearance_m(&self) -> f64 {
        CLEARANCE_M.min(self.placement().cell_m().min_element() / 4.0)
    }

    fn furthest_m(&self) -> f64 {
        let [low_m, high_m] = self.terrain.range_m();
        let size_m = (self.terrain.size().as_dvec2() * self.placement().cell_m()).length();
        let body_m = self.placement().ellipsoid().map_or(f64::INFINITY, |body| body.equator_m);
        FURTHEST * (size_m.min(body_m) + high_m - low_m)
    }

    /// Takes on a camera, raised if it is too low.
    pub fn go_to(&mut self, mut camera: Camera) -> Result<()> {
        let rise_m = self.clearance_m() - self.altitude_m(camera.eye)?;
        if rise_m > 0.0 {
            camera.eye.z += rise_m;
            camera.target.z += rise_m;
        }
        camera.projection(self.placement())?;
        self.camera = camera;
        Ok(())
    }

    fn take(&mut self, pose: Pose) -> Result<()> {
        let altitude_m = self.altitude_m(self.placement().input_from_world(pose.eye))?;
        if altitude_m > self.furthest_m().max(self.altitude_m(self.camera.eye)?) {
            return Ok(());
        }
        let reach_m = altitude_m.max(self.placement().cell_m().min_element());
        self.go_to(pose.camera(self.placement(), reach_m, self.camera))
    }

    /// Takes a pose that shows a point at the same pixel. Over a globe, levelling the camera moves
    /// the point, so it is dragged back.
    fn take_holding(&mut self, held: DVec3, pose: Pose) -> Result<()> {
        let pixel = self.projection()?.project(held).truncate();
        self.take(pose)?;
        for _ in 0..3 {
            let (projection, is_round) =
                (self.projection()?, self.placement().ellipsoid().is_some());
            let strayed = projection.project(held);
            if is_round && projection.shows(strayed) {
                self.pan(held, strayed.truncate(), pixel)?;
            }
        }
        Ok(())
    }

    /// Follows the land to another exaggeration, `factor` times the last.
    pub fn rescale(&mut self, terrain: &Terrain, factor: f64) -> Result<()> {
        let (pose, focus) = (self.pose()?, self.grip(self.camera.size.as_dvec2() / 2.0)?);
        let [low_m, high_m] = self.terrain.range_m();
        let height_m = self.placement().input_from_world(focus).z.clamp(low_m, high_m);
        let rise = axes_at(self.placement(), focus).z_axis * height_m * (factor - 1.0);
        self.terrain = terrain.clone();
        self.take(Pose { eye: pose.eye + rise, ..pose })
    }

    /// The land that a pixel shows.
    pub fn land_at(&self, pixel: DVec2) -> Result<Option<DVec3>> {
        Ok(self.terrain.pick(&self.projection()?, pixel)?.map(|hit| hit.world))
    }

    /// Where the ray through a pixel meets the level of a point, unless it misses or only grazes it.
    fn on_level_of(&self, point: DVec3, pixel: DVec2) -> Result<Option<DVec3>> {
        let projection = self.projection()?;
        let (eye, ray) = (projection.eye, projection.ray(pixel).normalize());
        let distance_m = match self.placement().ellipsoid() {
            None => (point.z - eye.z) / ray.z,
            Some(_) => {
                let along = -eye.dot(ray);
                along - (along * along - eye.length_squared() + point.length_squared()).sqrt()
            }
        };
        let met = (distance_m > 0.0).then_some(eye + ray * distance_m);
        Ok(met.filter(|&met| -axes_at(self.placement(), met).z_axis.dot(ray) > GRAZING))
    }

    /// What a gesture at a pixel holds: the land, or else its level, or else a point in the air.
    pub fn grip(&self, pixel: DVec2) -> Result<DVec3> {
        let ([low_m, _], projection) = (self.terrain.range_m(), self.projection()?);
        let floor = self.placement().world_from_input(self.camera.eye.with_z(low_m));
        let distance_m = self.altitude_m(self.camera.eye)?;
        let in_air = projection.eye + projection.ray(pixel).normalize() * 2.0 * distance_m;
        Ok(self.land_at(pixel)?.or(self.on_level_of(floor, pixel)?).unwrap_or(in_air))
    }

    /// Drags the ground, so that a held point follows the cursor from one pixel to another.
    pub fn pan(&mut self, held: DVec3, from: DVec2, to: DVec2) -> Result<()> {
        let (pose, placement) = (self.pose()?, self.placement());
        let moved = match self.on_level_of(held, from)?.zip(self.on_level_of(held, to)?) {
            Some((from, to)) if placement.ellipsoid().is_some() => {
                // The usual arc between two directions rounds small angles to nothing.
                let (axis, angle) = (to.cross(from), to.cross(from).length().atan2(to.dot(from)));
                pose.turned(DVec3::ZERO, DQuat::from_scaled_axis(axis.normalize_or_zero() * angle))
            }
            Some((from, to)) => pose.slid(placement, from - to),
            None => {
                let step = (to - from) * pose.eye.distance(held) / self.projection()?.focal_px;
                pose.slid(placement, pose.ahead(placement) * step.y - pose.right * step.x)
            }
        };
        self.take(moved)
    }

    /// Turns the view to the right and upward by these radians, about a point that stays where it
    /// is in the picture.
    pub fn orbit(&mut self, pivot: DVec3, angles: DVec2) -> Result<()> {
        let (pose, placement) = (self.pose()?, self.placement());
        let rise = pose.pitch_with(placement, angles.y) - pose.pitch_with(placement, 0.0);
        let swing = DQuat::from_axis_angle(axes_at(placement, pivot).z_axis, -angles.x);
        let tilted = pose.turned(pivot, swing * DQuat::from_axis_angle(pose.right, rise));
        // Tilting into the ground would push the eye up, and the pivot out of its place.
        let is_clear =
            self.altitude_m(placement.input_from_world(tilted.eye))? > self.clearance_m();
        self.take_holding(pivot, if is_clear { tilted } else { pose.turned(pivot, swing) })
    }

    /// The same about the eye.
    pub fn look(&mut self, angles: DVec2) -> Result<()> {
        let (pose, placement) = (self.pose()?, self.placement());
        let rise = pose.pitch_with(placement, angles.y) - pose.pitch_with(placement, 0.0);
        let swing = DQuat::from_axis_angle(axes_at(placement, pose.eye).z_axis, -angles.x);
        self.take(pose.turned(pose.eye, swing * DQuat::from_axis_angle(pose.right, rise)))
    }

    pub fn face_north(&mut self) -> Result<()> {
        let pivot = self.grip(self.camera.size.as_dvec2() / 2.0)?;
        self.orbit(pivot, DVec2::NEG_X * self.heading()?)?;
        // On a globe, north at the eye has moved with it.
        self.look(DVec2::NEG_X * self.heading()?)
    }

    /// Multiplies the distance to what a pixel shows.
    pub fn zoom(&mut self, pixel: DVec2, factor: f64) -> Result<()> {
        let (pose, held) = (self.pose()?, self.grip(pixel)?);
        let distance_m = pose.eye.distance(held);
        let nearest_m = (2.0 * self.clearance_m()).min(distance_m);
        let factor =
            factor.clamp(nearest_m / distance_m, (self.furthest_m() / distance_m).max(1.0));
        self.take_holding(held, Pose { eye: held + (pose.eye - held) * factor, ..pose })
    }

    /// Moves right, ahead and up, by these multiples of the height above the ground.
    pub fn fly(&mut self, step: DVec3) -> Result<()> {
        let (pose, placement) = (self.pose()?, self.placement());
        let altitude_m = self.altitude_m(self.camera.eye)?;
        let step_m = step * altitude_m.max(placement.cell_m().min_element() / 2.0);
        let pose = pose.slid(placement, pose.right * step_m.x + pose.ahead(placement) * step_m.y);
        let rise_m = step_m.z.max(-altitude_m);
        self.take(Pose { eye: pose.eye + axes_at(placement, pose.eye).z_axis * rise_m, ..pose })
    }
}
