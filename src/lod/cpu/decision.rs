//! Whether a triangle's interpolated light will do, after Klein, Schilling and Straßer. The quadtree
//! and the irregular model both decide here. Twin of part of `shaders/illumination.wgsl`.
//!
//! Each test gives the logarithm of how many times over its limit the triangle is, so that weights
//! stay continuous. Angles are chords between unit vectors. `docs/light.md` derives the bounds.

use glam::{Vec4, Vec4Swizzles};

use crate::geo::exact::{OCTAVE, exp_above, length_squared, log_fixed, square_root, sum};
use crate::lod::light::SHININESS;
use crate::lod::{LightTest, Material, Shading};

/// The highlight falls by at least this logarithm times the square of the chord from its middle.
pub const FALLOFF: u32 = (SHININESS - 2) * (OCTAVE as f64 * std::f64::consts::LOG2_E / 2.0) as u32;
/// The chord at which it falls fastest: `1 / √(SHININESS - 2)`.
pub const STEEPEST_BITS: u32 = 0.127_f32.to_bits();

/// The light, and how wrong it may be.
#[derive(Debug, Clone, Copy)]
pub struct Decision {
    /// The direction of the sun.
    pub toward: Vec4,
    pub ambient: f32,
    pub diffuse: f32,
    pub gloss: f32,
    /// The logarithm of `LEVELS_AT_WHITE` over the tolerated levels.
    pub level_scale: i32,
    pub material: Material,
    pub shading: Shading,
    pub light_test: LightTest,
}

/// A triangle's normals, and how the camera sees it.
#[derive(Debug, Clone, Copy)]
pub struct Facet {
    pub normals: [Vec4; 3],
    /// The cone that holds those.
    pub axis: Vec4,
    pub spread: f32,
    /// How far a true normal can be from the interpolated one.
    pub alpha: f32,
    /// The cone that holds the vectors half way between the sun and the eye.
    pub halfway: Vec4,
    pub halfway_spread: f32,
    /// How the interpolated normal changes over two steps that are at right angles and equally long.
    pub turns: [Vec4; 2],
    /// The logarithm of the square of the most pixels in such a step.
    pub size: i32,
}

#[derive(Debug, Clone, Copy)]
pub struct Tests {
    /// Its size against a pixel.
    pub size: i32,
    /// The most sunlight on any true normal in it, against the tolerance.
    pub unlit: i32,
    /// The deviation, against the least that the interpolated normal turns in a pixel.
    pub shift: i32,
    /// The deviation times the slope of brightness, against the tolerance.
    pub brightness: i32,
    /// How far brightness is from linear, against the tolerance.
    pub linear: i32,
}

impl Tests {
    pub fn excess(self) -> i32 {
        self.size.min(self.unlit).min(self.shift.min(self.brightness).max(self.linear))
    }
}

pub fn chord_squared(a: Vec4, b: Vec4) -> f32 {
    length_squared(a - b)
}

/// No less than the highlight's strength, at a chord from its middle.
fn highlight_above(chord: f32) -> f32 {
    exp_above(-((chord * chord * FALLOFF as f32).min((40 * OCTAVE) as f32) as i32))
}

impl Decision {
    #[inline]
    pub fn test(&self, facet: &Facet) -> Tests {
        let &Facet {
            normals: [a, b, c], axis, spread, alpha, turns: [along, across], size, ..
        } = facet;
        let [x, y, z] = [a, b, c].map(|normal| sum(normal * self.toward));
        let (brightest, darkest) = (x.max(y).max(z), x.min(y).min(z));
        let dark = (darkest - alpha).clamp(0.0, 1.0);
        let sine = square_root(1.0 - dark * dark);

        let (mut share, mut slope, mut bend) = (self.diffuse, sine * self.diffuse, 0.0);
        if self.material == Material::Glossy {
            let gap = square_root(chord_squared(axis, facet.halfway));
            let wide = spread + facet.halfway_spread;
            let nearest = (gap - (wide + alpha)).max(0.0);
            let steepest = f32::from_bits(STEEPEST_BITS).max(nearest).min(gap + (wide + alpha));
            let (strength, shine) = (self.gloss * highlight_above(nearest), SHININESS as f32);
            share += strength;
            slope = sine * share + self.gloss * shine * steepest * highlight_above(steepest);
            let curve = (strength * (1.0 + shine * (nearest * nearest))).min(self.gloss);
            bend = curve * shine * (wide * wide);
        }
        bend += (share + 2.0 * slope) * (spread * spread);
        // Where the sunlight ends within the triangle.
        let kink = share * brightest.min(-darkest).max(0.0);

        let area = length_squared(along.yzxw() * across.zxyw() - along.zxyw() * across.yzxw());
        let sides = length_squared(along) + length_squared(across);
        let shift = log_fixed(alpha) + ((size + log_fixed(sides) - log_fixed(area)) >> 1);
        // The encoding is steepest where the triangle is darkest.
        let least = log_fixed(self.ambient + self.diffuse * dark);
        let levels = |light: f32| self.level_scale - (least >> 7) * 75 + log_fixed(light);
        let by_cones = self.light_test == LightTest::Cones;
        Tests {
            size: size >> 1,
            unlit: levels(share * (brightest + alpha).max(0.0)),
            shift: if by_cones { 64 * OCTAVE } else { shift },
            brightness: levels(slope * if by_cones { 2.0 * (spread + alpha) } else { alpha }),
            linear: match self.shading {
                Shading::Gouraud => levels(0.5 * bend + kink),
                _ => -64 * OCTAVE,
            },
        }
    }
}
