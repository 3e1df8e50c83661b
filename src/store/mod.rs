//! The true surface, baked into tiles that are kept in memory, kept in a file, or computed.
//!
//! The finest heights are kept in *base* tiles, from which the pages of levels 0 and 1 are baked when
//! they are read. Each coarser page is two tiles of its own: its geometry and its shading.

mod build;
mod cache;
mod damage;
mod formula;
mod framing;
mod header;
mod imagery;
mod input;
pub(crate) mod normals;
pub(crate) mod pages;
mod query;
pub(crate) mod relief;
pub(crate) mod shading;
mod slopes;
pub(crate) mod surface;
mod terrain;
mod tfan;
pub(crate) mod tile;

pub use build::Progress;
pub use cache::Cache;
pub use formula::Formula;
pub use imagery::{Drape, Imagery, ImageryInfo};
pub use input::Input;
pub use query::{Ground, HeightPatch, Hit, PatchMesh};
pub use terrain::Terrain;
pub use tfan::bake_file;
