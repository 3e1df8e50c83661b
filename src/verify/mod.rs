//! The promises as checks.
//!
//! They measure results: meshes, matrices and depth pictures. They work in `f64` from the terrain's
//! samples, and use nothing that the bake or the criterion computed.

mod agreement;
mod brightness;
mod cell;
mod coverage;
mod depth;
mod hidden;
mod jump;
mod mesh_error;
mod rays;
mod records;
mod report;
mod shadows;
mod slivers;
mod source;
mod topology;
mod truth;
mod verifier;

pub use agreement::{Differences, differences};
pub use brightness::{BrightnessError, Reference};
pub use depth::{DepthError, depth_error};
pub use jump::{JUMP_STEPS_PX, largest_jumps};
pub use mesh_error::{MeshError, mesh_error};
pub use rays::RayCaster;
pub use records::{RecordFaults, differing_records, record_faults};
pub use report::{Check, Outcome, Report, Unit};
pub use shadows::{ShadowError, shadow_error};
pub use source::{SourceError, source_error};
pub use topology::{Seams, incomplete_nodes, seams};
pub use truth::Truth;
pub use verifier::Verifier;
