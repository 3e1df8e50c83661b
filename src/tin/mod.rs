//! Irregular meshes, which take far fewer triangles than the quadtree's for the same error.
//!
//! [`triangulate`] meshes a terrain of any size. [`simplify`] reduces any surface, such as one from
//! [`read_model`]. A [`Hierarchy`] holds a surface at every level of detail, and a [`Cut`] follows a
//! camera and a light through it. All of it runs on the CPU.

mod grid;
mod hierarchy;
mod links;
mod model;
mod read;

pub use grid::triangulate;
pub use hierarchy::{Cut, Hierarchy, Update};
pub use model::{Distance, Rules, shade, simplify};
pub use read::read_model;

#[cfg(doctest)]
#[doc = include_str!("../../docs/irregular.md")]
struct Manual;
