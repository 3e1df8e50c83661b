//! Whether a triangle will do for a camera and a light: the paper's figure 5.
//!
//! Facing and the geometric error are judged here, and the light by the quadtree's own [`Decision`].

use glam::{DVec4, Vec3};

use super::Hierarchy;
use super::facet::Facet;
use crate::geo::exact::log_fixed;
use crate::lod::cpu::decision::{self, Decision};
use crate::lod::light::{AMBIENT, LEVELS_AT_WHITE};
use crate::{Camera, Light, LodSettings, Projection, Result, Shading};

pub struct Judge<'a> {
    hierarchy: &'a Hierarchy,
    projection: Projection,
    planes: [DVec4; 4],
    max_error_px: f64,
    decision: Decision,
    /// Whether what faces away is behind something that does not.
    hides_back: bool,
}

/// The cone round three unit vectors: its axis, and the chord to its side.
fn cone(vectors @ [a, b, c]: [Vec3; 3]) -> (Vec3, f32) {
    let axis = (a + b + c).normalize_or(a);
    (axis, vectors.iter().fold(0.0, |most, vector| vector.distance(axis).max(most)))
}

impl<'a> Judge<'a> {
    pub fn new(
        hierarchy: &'a Hierarchy,
        camera: &Camera,
        light: &Light,
        settings: &LodSettings,
    ) -> Result<Self> {
        settings.check()?;
        light.check()?;
        let projection = camera.projection(&hierarchy.placement)?;
        let [diffuse, gloss] = light.material.shares().map(|share| share as f32);
        let decision = Decision {
            toward: (projection.world_from_local * light.toward_sun()).as_vec3().extend(0.0),
            ambient: AMBIENT as f32,
            diffuse,
            gloss,
            level_scale: log_fixed((LEVELS_AT_WHITE / settings.max_shading_error.max(1e-3)) as f32),
            material: light.material,
            shading: settings.shading,
            light_test: settings.light_test,
        };
        let ([low, high], max_error_px) = (hierarchy.bounds, settings.max_error_px);
        let [to_low, to_high] = [low, high].map(|at| (at - projection.eye) * projection.forward());
        let gap = match projection.is_parallel {
            true => to_low.min(to_high).element_sum(),
            false => projection.eye.distance(projection.eye.clamp(low, high)),
        };
        let is_clear = gap > 100.0 * projection.near_m;
        let (planes, hides_back) =
            (projection.planes(max_error_px), hierarchy.is_solid && is_clear);
        Ok(Self { hierarchy, projection, planes, max_error_px, decision, hides_back })
    }

    /// Whether a facet may stay, if its corners have these normals. They may be other than its own,
    /// and then widen its deviation angles.
    pub fn keeps(&self, facet: &Facet, mut normals: [Vec3; 3]) -> bool {
        let (projection, distance) = (&self.projection, f64::from(facet.distance));
        let corners @ [a, b, c] = facet.corners.map(|vertex| self.hierarchy.vertices.at(vertex));
        let is_beyond = |plane: &DVec4| {
            corners.iter().all(|at| plane.dot((at - projection.eye).extend(1.0)) > distance)
        };
        if self.planes.iter().any(is_beyond) {
            return true;
        }
        let in_view = corners.map(|at| projection.in_view(at));
        let depth = in_view.iter().fold(f64::INFINITY, |least, at| at.z.min(least)) - distance;
        let aside = in_view.iter().fold(0.0, |most, at| (at.truncate().length() / at.z).max(most));
        // Away from the axis, a step moves further in the picture.
        let widest =
            if projection.is_parallel { 0.0 } else { projection.radius_px() / projection.focal_px };
        let px_per_unit =
            aside.min(widest).hypot(1.0) / projection.pixel_m(depth.max(projection.near_m));

        let own = facet.normals();
        let alphas = [0, 1, 2].map(|i| facet.deviations[i] + normals[i].distance(own[i]));
        let lines = corners.map(|at| projection.line_to(at).normalize_or_zero().as_vec3());
        let doubt = facet.roughness + (distance * px_per_unit / projection.focal_px) as f32;
        let faces_away = (b - a).cross(c - a).as_vec3().dot(lines[0]) > 0.0
            && (0..3).all(|i| lines.iter().all(|line| normals[i].dot(*line) > alphas[i] + doubt));
        if faces_away && self.hides_back {
            return true;
        } else if distance * px_per_unit > self.max_error_px {
            return false;
        } else if self.decision.shading == Shading::Pixel {
            return true;
        } else if faces_away {
            normals = normals.map(|normal| -normal);
        }

        let (axis, spread) = cone(normals);
        let toward = self.decision.toward.truncate();
        let (halfway, halfway_spread) =
            cone(lines.map(|line| (toward - line).normalize_or(toward)));
        // The steps are along the first edge and across it, and as long as the longest.
        let (along, other) = (b - a, c - a);
        let longest = along.length().max(other.length()).max(b.distance(c));
        let share = other.dot(along) / along.length_squared();
        let turns = [
            (normals[1] - normals[0], along),
            (normals[2] - normals[0].lerp(normals[1], share as f32), other - along * share),
        ];
        let tests = self.decision.test(&decision::Facet {
            normals: normals.map(|normal| normal.extend(0.0)),
            axis: axis.extend(0.0),
            spread,
            alpha: alphas.into_iter().fold(0.0, f32::max).min(2.0),
            halfway: halfway.extend(0.0),
            halfway_spread,
            turns: turns
                .map(|(turn, step)| turn.extend(0.0) * (longest / step.length()).min(1e6) as f32),
            size: log_fixed((longest * px_per_unit).powi(2).min(1e30) as f32),
        });
        tests.excess() <= 0
    }
}
