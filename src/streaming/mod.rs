//! Which pages are resident: budgets, loading, fading and eviction.
//!
//! Geometry and shading are two streams of pages. Each is told what the view asks for and how
//! urgently, and holds the most urgent pages that fit. So when memory is short, the error is about
//! the same all over the picture.

mod backend;
mod budget_controller;
mod ground_tiles;
mod memory;
mod page_allocator;
mod page_loader;
mod page_streamer;
mod selector;
#[cfg(test)]
mod tests;

pub(crate) use backend::LodBackend;
pub use memory::GpuMemory;
pub(crate) use page_allocator::Dependencies;
pub(crate) use page_loader::{PageLoader, WorkTime};
pub(crate) use page_streamer::{PageSource, PageStreamer, PreloadedSource};
pub use selector::Selector;
