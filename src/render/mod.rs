//! Draws a terrain. A `Layer` is the one frame path, for the caller's passes. A `Renderer` wraps one,
//! and draws in its own.

mod atmosphere;
mod draw;
mod drawing;
mod gauge;
mod land_cover;
mod layer;
mod material;
mod pipeline;
mod ramp;
mod renderer;
mod scene;
#[cfg(test)]
mod shader_tests;
mod stats;
mod style;
mod targets;
mod textures;
mod view;

pub use drawing::Drawing;
pub use layer::Layer;
pub use material::CustomMaterial;
pub use ramp::Ramp;
pub use renderer::{Band, LodPath, Renderer};
pub use stats::FrameStats;
pub use style::{DebugView, Look, Style, Water};
pub use targets::Image;
pub use view::{Target, View};
