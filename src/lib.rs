//! A terrain renderer, driven by compute shaders, that proves how far a pixel can be from the true
//! terrain.
//!
//! ```
//! use terrafan::glam::UVec2;
//! use terrafan::{Dem, Gpu, LodPath, LodSettings, Renderer, Style, Terrain};
//!
//! let terrain = Terrain::new(Dem::demo(257))?;
//! let mut renderer = Renderer::new(&Gpu::new()?, &terrain, LodPath::Gpu)?;
//! let camera = terrain.overview(60.0, UVec2::new(640, 360));
//! let stats = renderer.render(&camera, &LodSettings::default(), &Style::default())?;
//! assert_eq!(stats.lod.error_bound_px, Some(1.0));
//! let picture = renderer.picture()?;
//! # assert_eq!(picture.pixels.len(), 640 * 360);
//! # Ok::<(), terrafan::Error>(())
//! ```
//!
//! A [`Renderer`] draws pictures of its own, and a [`Layer`] draws in the caller's render passes. A
//! [`Terrain`] answers queries with no device, [`export`] writes meshes and pictures, and [`verify`]
//! checks the promises.
//!
//! Each module imports only from those after it in this list: `tin`, `verify` and `export`,
//! `render`, `streaming`, `lod`, `store`, `bake`, `gpu`, `source`, `geo`.

mod bake;
mod camera_path;
mod error;
pub mod export;
mod geo;
mod gpu;
mod lod;
mod render;
mod source;
mod staging;
mod store;
mod streaming;
pub mod tin;
pub mod verify;

pub use {glam, wgpu};

pub use bake::{Baker, NodeRecord};
pub use camera_path::{CameraPath, Keyframe};
pub use error::{Error, Result};
pub use geo::{
    Camera, Depth, Ellipsoid, Georeference, Lens, MatrixCamera, Placement, Projection, Viewpoint,
};
pub use gpu::{Executor, Gpu, Job};
pub use lod::{
    Criterion, Extent, Light, LightTest, Limit, LodSettings, LodStats, Material, Matrix, Mesh,
    MeshVertex, NodeState, Selection, Shading, Stitch,
};
pub use render::{
    Band, CustomMaterial, DebugView, Drawing, FrameStats, Image, Layer, LodPath, Look, Ramp,
    Renderer, Style, Target, View, Water,
};
pub use source::{
    ByteOrder, Cancel, Coordinates, Dataset, Dem, Encoding, Landscape, Metadata, RawLayout,
    ReadOptions, Relief, SampleType, Source, Tally,
};
pub use store::{Cache, Drape, Formula, Imagery, ImageryInfo, Input, Progress, Terrain, bake_file};
pub use store::{Ground, HeightPatch, Hit, PatchMesh};
pub use streaming::{GpuMemory, Selector};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../docs/queries.md")]
struct QueriesManual;

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingManual;
