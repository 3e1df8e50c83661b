//! Whether finer shading would change the picture: the reasoning of `lod/cpu/decision.rs`, for a
//! quarter of a page in place of a triangle.

use glam::{DVec2, DVec3, IVec2, dvec2};

use crate::geo::page::Page;
use crate::geo::placement::slopes_from_grid;
use crate::lod::light::{AMBIENT, LEVELS_AT_WHITE, SHININESS};
use crate::render::land_cover::{LandCover, LandCoverFeatures};
use crate::store::shading::Quadrant;
use crate::{Light, Terrain};

/// Under the natural look slope also chooses the cover, which may change this much faster than light.
const COVER_GAIN: f64 = 2.0;

/// What a picture's brightness depends on.
#[derive(Debug, Clone, Copy)]
pub struct ShadingErrorTest {
    pub light: Light,
    pub max_shading_error: f64,
    /// Under the natural look.
    pub land: Option<(LandCover, LandCoverFeatures)>,
    /// Whether the plain look has its normals from the vertices.
    pub has_own_normals: bool,
    /// Whether the material is a caller's, which may show any detail.
    pub is_custom: bool,
}

impl ShadingErrorTest {
    /// `horizons` are the least and the most in the quadrant, which `finer` covers.
    pub fn changes(
        &self,
        terrain: &Terrain,
        finer: Page,
        quadrant: &Quadrant,
        horizons: [f32; 2],
    ) -> bool {
        if self.is_custom {
            return true;
        }
        let Some((land, covers)) = &self.land else {
            return !self.has_own_normals
                && self.levels(terrain, finer, quadrant) > self.max_shading_error;
        };
        let [low, high] = terrain.range().map(|steps| steps as f32);
        let [least, most] =
            quadrant.range.map(|steps| (steps as f32 - low) / (high - low).max(1.0));
        let contour = |height: f32| (height * land.contour.x + land.contour.y).floor();
        // A coarse level misses a little of the horizon.
        let [lowest, highest] =
            [horizons[0] - 3.0 * land.sun.y, 1.1 * horizons[1] + 3.0 * land.sun.y];
        COVER_GAIN * self.levels(terrain, finer, quadrant) > self.max_shading_error
            || (lowest..highest).contains(&land.sun.x)
            || (covers.water && (least..=most).contains(&land.water.x))
            || (covers.contours && contour(least) != contour(most))
    }

    /// The most 8-bit levels by which finer normals can change the light.
    fn levels(&self, terrain: &Terrain, finer: Page, quadrant: &Quadrant) -> f64 {
        let (sun, [diffuse, gloss]) = (self.light.toward_sun(), self.light.material.shares());
        let [least, most] = quadrant.slopes.map(|slope| slope.as_dvec2());
        let corners = [least, most, dvec2(least.x, most.y), dvec2(most.x, least.y)];
        let (mut darkest, mut brightest, mut deviation) = (1.0_f64, -1.0_f64, 0.0_f64);
        let last_row = finer.beside(IVec2::Y).origin().y.min(terrain.quadtree().cells.y);
        for row in [finer.origin().y, last_row] {
            let axes = terrain.placement().axes_at_level(row, finer.level);
            let to_local = slopes_from_grid(axes);
            let cosine =
                |slope: DVec2| DVec3::from((-(to_local * slope), 1.0)).normalize().dot(sun);
            (darkest, brightest) = corners
                .map(cosine)
                .into_iter()
                .fold((darkest, brightest), |(low, high), cosine| {
                    (low.min(cosine), high.max(cosine))
                });
            deviation = deviation.max((to_local.abs() * quadrant.deviation.as_dvec2()).length());
        }
        // The sky lights what the sun does not.
        if brightest <= 0.0 && self.land.is_none() {
            return 0.0;
        }
        let dark = if self.land.is_some() { 0.0 } else { darkest.max(0.0) };
        let slope = (diffuse + gloss) * (1.0 - dark * dark).sqrt()
            + gloss * (f64::from(SHININESS) / std::f64::consts::E).sqrt();
        LEVELS_AT_WHITE * (AMBIENT + diffuse * dark).powf(-7.0 / 12.0) * slope * deviation
    }
}
