//! What the user asks of the level of detail.

use super::Material;
use crate::{Error, Projection, Result};

/// The test that decides where the mesh is refined.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Criterion {
    /// Exact errors, projected so that the pixel bound is guaranteed.
    #[default]
    Bounded,
    /// Lindstrom's projected midpoint errors. No guarantee.
    Vertex,
    /// Least-squares roughness of each block, after Lei, Zeng and Wu. No guarantee.
    Roughness,
}

/// How the mesh is closed where a node meets a coarser one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Stitch {
    /// The coarser node takes the finer one's midpoint into its fan.
    #[default]
    Insert,
    /// The finer node leaves out the midpoint that the coarser one lacks.
    Delete,
}

/// Where normals come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Shading {
    /// From the terrain, for each pixel. The mesh does not depend on the light.
    #[default]
    Pixel,
    /// From the vertices, interpolated. The mesh is refined where the light needs it.
    Phong,
    /// As for Phong, but it is brightness that is interpolated.
    Gouraud,
}

/// How Phong and Gouraud shading decide that a triangle's normals will do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum LightTest {
    /// By how far the true normals are from the interpolated ones.
    #[default]
    Deviation,
    /// By how far they spread. It takes more triangles, and is there to be compared with.
    Cones,
}

/// The settings that choose between code paths, rather than give them numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct PipelineKey {
    pub criterion: Criterion,
    pub stitch: Stitch,
    pub shading: Shading,
    pub light_test: LightTest,
    pub material: Material,
    /// Whether the terrain is on an ellipsoid.
    pub curved: bool,
    /// Whether the camera is orthographic.
    pub parallel: bool,
}

impl PipelineKey {
    /// Values for the `override` constants of the shaders that place vertices.
    pub fn vertex_constants(self) -> Vec<(&'static str, f64)> {
        vec![
            ("CURVED", self.curved.into()),
            ("PARALLEL", self.parallel.into()),
            ("SHADING", f64::from(self.shading as u32)),
        ]
    }

    /// Those of the shaders that test nodes.
    pub fn constants(self) -> Vec<(&'static str, f64)> {
        let own = [
            ("CRITERION", f64::from(self.criterion as u32)),
            ("CONES", (self.light_test == LightTest::Cones).into()),
            ("GLOSSY", (self.material == Material::Glossy).into()),
        ];
        [&self.vertex_constants(), &own[..]].concat()
    }

    /// Under the paper's criteria, edge deletion lets no midpoint force the node across from it.
    pub fn midpoints_force(self) -> bool {
        self.criterion == Criterion::Bounded || self.stitch == Stitch::Insert
    }
}

/// How finely to draw.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LodSettings {
    /// The furthest that the drawn surface may be from the true one, in pixels. One that
    /// cannot be met is loosened: see [`Limit`](super::Limit).
    pub max_error_px: f64,
    /// The test that decides where to refine.
    pub criterion: Criterion,
    /// How cracks are closed.
    pub stitch: Stitch,
    /// Whether vertices slide into place. Without it, the mesh pops as the camera moves.
    pub morph: bool,
    /// Whether the bound covers depth too: each drawn point is then within `max_error_px` pixel widths
    /// of the true surface in space, and not only on screen. That takes more triangles where the camera
    /// looks down. It always holds for an orthographic camera.
    pub bound_depth: bool,
    /// The budget of triangles for a frame, over all its parts. A frame that may need more gets a
    /// looser bound. By default there is none.
    pub max_triangles: u32,
    /// Where normals come from.
    pub shading: Shading,
    /// How far brightness may be wrong, in 8-bit levels of sRGB. Under [`Shading::Pixel`], it decides
    /// which finer tiles are not worth loading.
    pub max_shading_error: f64,
    /// How Phong and Gouraud shading decide where to refine.
    pub light_test: LightTest,
}

impl Default for LodSettings {
    fn default() -> Self {
        Self {
            max_error_px: 1.0,
            criterion: Criterion::default(),
            stitch: Stitch::default(),
            morph: true,
            bound_depth: false,
            max_triangles: Self::NO_BUDGET,
            shading: Shading::default(),
            max_shading_error: 4.0,
            light_test: LightTest::default(),
        }
    }
}

impl LodSettings {
    /// The `max_triangles` that sets no budget.
    pub const NO_BUDGET: u32 = u32::MAX;

    /// Whether the bound covers depth for `projection`.
    pub(crate) fn bounds_depth(&self, projection: &Projection) -> bool {
        self.bound_depth || projection.is_parallel
    }

    /// Whether vertices have normals.
    pub(crate) fn is_lit(&self) -> bool {
        self.shading != Shading::Pixel
    }

    /// Checks the settings ahead of their use.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        if !(0.0..f64::INFINITY).contains(&self.max_error_px) {
            let message =
                format!("the error bound must be 0 px or more, not {:?}", self.max_error_px);
            return Err(Error::Setting(message));
        }
        if !(0.0..f64::INFINITY).contains(&self.max_shading_error) {
            return Err(Error::Setting(format!(
                "the shading error must be 0 levels or more, not {:?}",
                self.max_shading_error
            )));
        }
        if self.max_triangles < 8 {
            let message =
                format!("the budget must be 8 triangles or more, not {}", self.max_triangles);
            return Err(Error::Setting(message));
        }
        Ok(())
    }
}
