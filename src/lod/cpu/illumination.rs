//! Puts a node's triangles to the [`Decision`]. With that, the twin of `shaders/illumination.wgsl`.

use glam::{IVec2, Vec4, Vec4Swizzles, vec4};

use super::criterion::{LogErrorRatio, Seen};
use super::decision::{Decision, Facet, Tests, chord_squared};
use crate::bake::tilt::NORMAL_CELLS;
use crate::geo::exact::{
    OCTAVE, length_squared, log_fixed, reciprocal, square_root, transform, unit,
};
use crate::geo::quadtree::{CORNERS, half_edge};
use crate::lod::light::{Sun, local_slope, normal_on};
use crate::lod::settings::PipelineKey;
use crate::store::normals::Normals;

/// What a node's triangles share.
pub struct Surround {
    halfway: Vec4,
    halfway_spread: f32,
    /// The logarithm of the square of the pixels from the centre to a side.
    size: i32,
}

impl Seen<'_> {
    pub fn surround(&self) -> Surround {
        let (view, bounds) = (self.view, self.bounds);
        let half = bounds.extent * bounds.metres;
        let size = log_fixed(length_squared(vec4(half.x.max(half.y), half.z, 0.0, 0.0)));
        let from_eye = transform(&view.sun.local, bounds.line);
        let between = view.sun.toward - unit(from_eye);
        let apart = (length_squared(from_eye) * length_squared(between)).max(length_squared(half));
        Surround {
            halfway: unit(between),
            halfway_spread: square_root(length_squared(half) * reciprocal(apart)),
            size: size - log_fixed(self.depth_squared()) + 2 * view.pixel_scale,
        }
    }

    pub fn unit_normal(&self, normal: IVec2) -> Vec4 {
        normal_on(local_slope(self.bounds.slopes, normal))
    }

    /// A node's deviations as slopes.
    pub fn deviations(&self, kept: [f32; 5]) -> [f32; 5] {
        let sizes = self.bounds.slopes.xy().abs() + self.bounds.slopes.zw().abs();
        kept.map(|deviation| deviation * (sizes.max_element() / NORMAL_CELLS as f32))
    }

    /// The first normal is at the right angle.
    pub fn test(
        &self,
        [a, b, c]: [Vec4; 3],
        deviation: f32,
        is_centre: bool,
        surround: &Surround,
    ) -> Tests {
        let size = surround.size + (1 + i32::from(is_centre)) * OCTAVE;
        let axis = unit(b + c);
        let spread = square_root(chord_squared(axis, a).max(chord_squared(axis, b)));
        // A change of slope turns a steep normal less.
        let alpha = (deviation * (axis.z + spread + deviation).min(1.0)).min(2.0);
        let PipelineKey { material, shading, light_test, .. } = self.key;
        let Sun { toward, ambient, diffuse, gloss, .. } = self.view.sun;
        let (level_scale, turns) = (self.view.level_scale, [b - a, c - a]);
        let &Surround { halfway, halfway_spread, .. } = surround;
        Decision { toward, ambient, diffuse, gloss, level_scale, material, shading, light_test }
            .test(&Facet {
                normals: [a, b, c],
                axis,
                spread,
                alpha,
                halfway,
                halfway_spread,
                turns,
                size,
            })
    }

    /// `local` is where the node's centre is in its page.
    pub fn light_excess(&self, centre: IVec2, normals: Normals, local: IVec2) -> LogErrorRatio {
        let (surround, deviations) = (self.surround(), self.deviations(normals.deviations(local)));
        let hub = self.unit_normal(normals.normal(local));
        let corners = CORNERS.map(|corner| self.unit_normal(normals.normal(local + corner)));
        let corner = |i: usize| corners[i % 4];
        let first = usize::from(half_edge(centre).y < 0);
        let [one, other] = [first, first + 2].map(|i| {
            self.test([corner(i + 1), corner(i), corner(i + 2)], deviations[4], true, &surround)
        });
        let edge = |i| self.test([hub, corner(i), corner(i + 1)], deviations[i], false, &surround);
        LogErrorRatio {
            centre: one.excess().max(other.excess()),
            edges: [0, 1, 2, 3].map(|i| edge(i).excess()),
        }
    }
}
