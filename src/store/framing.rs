//! The default view of a terrain.

use glam::{DMat3, DVec3, FloatExt, IVec2, IVec3, UVec2, dvec3, ivec2};

use super::Terrain;
use crate::Result;
use crate::geo::page::{PAGE_NODES, Page};
use crate::geo::quadtree::CORNERS;
use crate::geo::{Camera, Lens};

/// How far the camera looks down at level land, and at most.
const PITCH_DEG: f64 = 20.0;
const STEEPEST_DEG: f64 = 80.0;
/// The angle of a relief over its depth that needs no steeper view.
const GENTLE_DEG: f64 = 10.0;
/// It faces north, or east at land that is this many times longer from south to north than wide.
const LONG: f64 = 2.5;
/// Land that is this many times wider than deep would be a line unless seen more from above.
const THIN: f64 = 6.0;
/// It looks down by this many times more than the land curves or falls away.
const STEEPENING: f64 = 1.5;
/// Land that curves further than this is seen from straight above, out to this share of the picture.
const WIDE_DEG: f64 = 35.0;
const RIM: f64 = 0.92;
/// Land that fills less of its box than this is shown whole, and more from above.
const SCATTERED: f64 = 0.55;
/// The land must fit the picture's width from this share of its depth onward. Perspective spreads
/// the near corners so wide that fitting them too would leave it a thin strip.
const FITTED_FROM: f64 = 0.48;
/// How far the land may reach above and below the picture's centre, in halves of the picture.
const TOP: f64 = 0.8;
const BOTTOM: f64 = -1.55;
const CENTRINGS: u32 = 4;

fn corners_of(points: &[DVec3]) -> [DVec3; 2] {
    [DVec3::min, DVec3::max].map(|pick| points.iter().copied().fold(points[0], pick))
}

/// The camera's axes for points in metres east, north and up, and whether those stand so tall that
/// nothing can be cropped.
fn aim(points: &[DVec3], spread: f64, is_scattered: bool) -> (DMat3, bool) {
    let [low, high] = corners_of(points);
    let faces_east = high.y - low.y > LONG * (high.x - low.x);
    let turn = DMat3::from_rotation_z(if faces_east { -90_f64.to_radians() } else { 0.0 });
    let span = (turn.transpose() * (high - low)).abs();

    // Land that falls away from the camera, or is rugged for its depth, would show its underside.
    let mean = points.iter().sum::<DVec3>() / points.len() as f64;
    let turned = points.iter().map(|point| turn.transpose() * (point - mean));
    let moments: DVec3 = turned.map(|point| point * point.y).sum();
    let fall =
        (-moments.z).atan2(moments.y).max(span.z.atan2(span.y) - GENTLE_DEG.to_radians()).max(0.0);
    let thinness = (1.0 - THIN * span.y / span.x).max(if is_scattered { 0.5 } else { 0.0 });
    let pitch = PITCH_DEG.lerp(STEEPEST_DEG, thinness).to_radians() + STEEPENING * (spread + fall);
    let tilt = DMat3::from_rotation_x(90_f64.to_radians() - pitch.min(STEEPEST_DEG.to_radians()));
    (turn * tilt * DMat3::from_diagonal(dvec3(1.0, 1.0, -1.0)), span.z > span.x.max(span.y) / 2.0)
}

impl Terrain {
    /// A camera in the south that fills the picture with the land. It shows all but the near edge
    /// and corners, or all of it if it is scattered. A long strip is seen from the side, and a
    /// large part of a globe from above.
    pub fn overview(&self, fov_deg: f64, size: UVec2) -> Camera {
        let lens = Lens::Perspective { fov_deg };
        let tangents = size.as_dvec2() / f64::from(size.y) * (fov_deg.to_radians() / 2.0).tan();
        let in_world = |at: &IVec3| self.placement().world_from_grid(at.as_dvec3());
        let mut points: Vec<DVec3> = self.landmarks.iter().map(in_world).collect();
        let (middle, spread) = self.middle_and_spread(&points);
        if spread.to_degrees() > WIDE_DEG {
            let radius_m = self.placement().world_from_input(middle).length();
            // The land's rim, or the limb if that hides it, is just within the picture.
            let tangent = RIM * tangents.min_element();
            let (sine, cosine) = spread.min(tangent.recip().atan()).sin_cos();
            let eye = middle + DVec3::Z * radius_m * (cosine + sine / tangent - 1.0);
            return Camera { eye, target: middle, lens, size };
        }
        let world_from_local = self.placement().east_north_up(middle);
        points.iter_mut().for_each(|point| *point = world_from_local.transpose() * *point);
        let is_scattered = self.is_scattered();
        let (local_from_view, is_tall) = aim(&points, spread, is_scattered);
        points.iter_mut().for_each(|point| *point = local_from_view.transpose() * *point);
        let world_from_view = world_from_local * local_from_view;
        let (fitted_from, bottom) =
            if is_tall || is_scattered { (0.0, -TOP) } else { (FITTED_FROM, BOTTOM) };
        let most =
            |of: &dyn Fn(DVec3) -> f64| points.iter().copied().map(of).fold(f64::MIN, f64::max);
        let [low, high] = corners_of(&points);
        let middle = low.midpoint(high);

        // Opposite sides of the frustum that just touch the land meet at some depth. The eye is no
        // further forward than that, and stays short of the land.
        let fitted_z = low.z.lerp(high.z, fitted_from);
        let [right, left] =
            [1.0, -1.0].map(|side| most(&|p| side * p.x - tangents.x * p.z.max(fitted_z)));
        let [top, bottom] = [TOP, bottom].map(|share| share * tangents.y);
        let (above, below) = (most(&|p| p.y - top * p.z), most(&|p| bottom * p.z - p.y));
        let z = (-(right + left) / (2.0 * tangents.x))
            .min((above + below) / (bottom - top))
            .min(low.z - (high.z - low.z) / 9.0);
        let y = (bottom * z - below).min(middle.y).max(above + top * z);

        let eye = dvec3((right - left) / 2.0, y, z);
        let [eye, target] = [eye, eye.with_z(middle.z)]
            .map(|point| self.placement().input_from_world(world_from_view * point));
        Camera { eye, target, lens, size }
    }

    /// An orthographic camera that looks the same way as `camera`, and shows all the land.
    ///
    /// # Errors
    /// As [`Camera::projection`].
    pub fn orthographic(&self, camera: &Camera) -> Result<Camera> {
        let (placement, aspect) =
            (self.placement(), camera.size.as_dvec2() / f64::from(camera.size.y));
        let heading = placement.east_north_up(camera.target).transpose()
            * camera.projection(placement)?.forward();
        let mut fitted = *camera;
        // On an ellipsoid the camera turns with the ground as it is centred, which moves the middle.
        for _ in 0..CENTRINGS {
            let (seen, target) =
                (fitted.projection(placement)?, placement.world_from_input(fitted.target));
            let in_view = |at: &IVec3| {
                seen.view_from_world * (placement.world_from_grid(at.as_dvec3()) - target)
            };
            let [low, high] = corners_of(&Vec::from_iter(self.landmarks.iter().map(in_view)));
            let target = target + seen.view_from_world.transpose() * low.midpoint(high).with_z(0.0);
            let back_m = (high - low).length() / 8.0 - low.z.min(0.0);
            fitted.target = placement.input_from_world(target);
            fitted.eye = placement.input_from_world(
                target - placement.east_north_up(fitted.target) * heading * back_m,
            );
            let height_m = ((high - low).truncate() / aspect).max_element() / RIM;
            fitted.lens = Lens::Orthographic { height_m };
        }
        Ok(fitted)
    }

    /// Whether the land fills so little of its box that cropping that could lose a whole piece.
    fn is_scattered(&self) -> bool {
        let [low, high] =
            corners_of(&Vec::from_iter(self.landmarks.iter().map(|at| at.as_dvec3())));
        let samples = self.size().as_u64vec2().element_product().saturating_sub(self.tally().holes);
        (samples as f64) < SCATTERED * (high - low).truncate().element_product()
    }

    /// On an ellipsoid, the top of the land's middle in the input's coordinates, and the radians
    /// from there to its furthest part. On a plane both are zero.
    fn middle_and_spread(&self, points: &[DVec3]) -> (DVec3, f64) {
        let placement = self.placement();
        let Some(body) = placement.ellipsoid() else { return (DVec3::ZERO, 0.0) };
        let [low, high] = corners_of(points);
        let mut middle = low.midpoint(high);
        // Land that goes right round has its middle underground.
        if middle.length() < body.equator_m / 3.0 {
            middle = placement.world_from_grid(self.quadtree().cells.extend(0).as_dvec3() / 2.0);
        }
        let spread = points.iter().map(|point| point.angle_between(middle)).fold(0.0, f64::max);
        (placement.input_from_world(middle).with_z(self.range_m()[1]), spread)
    }

    /// Grid positions that outline the land: the ends and the summit of each row of nodes in the
    /// finest page that covers it all. Rows that curve round an ellipsoid add some between.
    pub(super) fn find_landmarks(&self) -> Result<Vec<IVec3>> {
        let tree = self.quadtree();
        let page = Page::summit(tree).last().expect("the root has a page");
        let (geometry, [low, high]) = (self.geometry(page)?, self.range());
        let place = |local: IVec2, height: i32| {
            (local << page.level).min(tree.cells).extend(height.clamp(low, high))
        };
        let mut points = Vec::new();
        for y in 0..PAGE_NODES as i32 {
            let centres = (0..PAGE_NODES as i32).map(|x| 2 * ivec2(x, y) + 1);
            let nodes = centres.map(|centre| (centre, geometry.record(centre)));
            let land = nodes.filter(|(_, record)| record.covered != 0);
            let step = if self.placement().ellipsoid().is_some() { 4 } else { usize::MAX };
            for (centre, record) in land.clone().step_by(step).chain(land.clone().next_back()) {
                let corners = (0..4)
                    .filter(|i| record.covered >> i & 1 == 1)
                    .flat_map(|i| CORNERS.map(|corner| centre + (CORNERS[i] + corner) / 2));
                points.extend(corners.map(|local| place(local, geometry.height(local))));
            }
            let summit = land.max_by_key(|(_, record)| record.high);
            points.extend(summit.map(|(centre, record)| place(centre, record.high)));
        }
        if points.is_empty() { Err(super::header::no_surface()) } else { Ok(points) }
    }
}
