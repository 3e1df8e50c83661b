//! Writers for pictures, depth and meshes.
//!
//! Each writes to an [`Output`], which takes its file's place only once it is whole. A mesh is chosen
//! as a [`Surface`], and made ready for a file as a [`Model`].

mod geotiff;
mod image;
mod model;
mod output;
mod sidecar;
mod surface;
mod transaction;

pub use geotiff::write_geotiff;
pub use image::{write_depth_tiff, write_png, write_png_bands};
pub use model::{Base, MeshFormat, Model, ModelOptions};
pub use output::{Output, Sink};
pub use sidecar::Sidecar;
pub(crate) use surface::{Budget, Tolerance};
pub use surface::{Region, Surface};
pub use transaction::Transaction;

#[cfg(doctest)]
#[doc = include_str!("../../docs/meshes.md")]
struct Manual;
