//! The device, and what every pass needs from it: shaders, bindings, pages and timestamps.

mod adapter;
pub(crate) mod atlas;
pub(crate) mod binding;
mod context;
mod executor;
pub(crate) mod profiler;
pub(crate) mod readback;
pub(crate) mod shader;
mod staging;

pub use context::Gpu;
pub use executor::{Executor, Job};
