//! Level of detail: which triangles stand for the terrain under a camera.
//!
//! Every vertex of the quadtree has a weight between 0 and [`FULL`], and exists when it is above
//! zero. For each camera, *select* weighs vertices from the
//! top down, *constrain* raises those that others need, *emit* turns the result into fans, and
//! *morph* places each vertex by its weight. Each stage is a shader, driven from `gpu/`, with a twin
//! of the same name in `cpu/` that gives the same bits.

pub(crate) mod backface;
pub(crate) mod budget;
pub(crate) mod cpu;
pub(crate) mod eye;
pub(crate) mod feedback;
pub(crate) mod gpu;
pub(crate) mod light;
mod matrix;
mod mesh;
pub(crate) mod result;
pub(crate) mod settings;
pub(crate) mod stages;
pub(crate) mod view;

pub use light::{Light, Material};
pub use matrix::{Matrix, NodeState};
pub use mesh::{Mesh, MeshVertex};
pub use result::{Limit, LodStats};
pub use settings::{Criterion, LightTest, LodSettings, Shading, Stitch};

/// The weight of a vertex that stands at its true height.
pub(crate) const FULL: u32 = 1 << 15;

/// How much of the terrain a selection's mesh covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// The fans that may be in the picture: what a frame draws.
    InView,
    /// The whole terrain, coarse where the camera does not look.
    Whole,
}

/// The test that left a triangle as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    BackFacing,
    /// It is within the bound, and shaded for each pixel.
    Geometry,
    Small,
    Unlit,
    Shift,
    Brightness,
    Linear,
    /// It is half a cell.
    Finest,
    /// A larger one passed, or the page that would split it is missing.
    Inherited,
}

/// All that is chosen for one camera.
#[derive(Debug, Clone, PartialEq)]
pub struct Selection {
    /// The fans' triangles, morphed.
    pub mesh: Mesh,
    /// The state of every node.
    pub matrix: Matrix,
    /// What it took, and the bound reached.
    pub stats: LodStats,
}
