//! Grid addresses, georeferencing and the camera. No device and no I/O.
//!
//! There are three spaces. *Grid*: column, row and height steps. *Input*: the file's own X and Y,
//! with Z in metres. *World*: metres, east, north and up on a plane, and from the centre of an
//! ellipsoid.

mod camera;
pub(crate) mod ellipsoid;
pub(crate) mod exact;
mod extent;
mod georeference;
pub(crate) mod globe;
mod matrix_camera;
pub(crate) mod page;
pub(crate) mod placement;
pub(crate) mod poles;
mod projection;
pub(crate) mod quadtree;
mod seam;

pub use camera::{Camera, Lens};
pub use ellipsoid::Ellipsoid;
pub use georeference::Georeference;
pub use matrix_camera::{Depth, MatrixCamera};
pub use placement::Placement;
pub use projection::{Projection, Viewpoint};
