//! The shaders or their twins, behind one interface.

use std::sync::Arc;

use glam::IVec2;

use crate::gpu::atlas::{LAYER_PAGES, PageStorage, Residency};
use crate::lod::budget::LodRequest;
use crate::lod::cpu::CpuLod;
use crate::lod::gpu::GpuLod;
use crate::lod::result::LodResult;
use crate::store::pages::Geometry;
use crate::{Matrix, Mesh, Result};

#[derive(Debug)]
pub enum LodBackend {
    Gpu(Box<GpuLod>),
    Cpu(Box<CpuLod>),
}

impl LodBackend {
    pub fn run(&mut self, request: &LodRequest) -> Result<LodResult> {
        match self {
            Self::Gpu(lod) => lod.run(request),
            Self::Cpu(lod) => Ok(lod.run(request)),
        }
    }

    /// The mesh that the last run chose.
    pub fn mesh(&mut self) -> Result<Mesh> {
        match self {
            Self::Gpu(lod) => lod.mesh(),
            Self::Cpu(lod) => Ok(lod.mesh()),
        }
    }

    pub fn matrix(&self, result: &LodResult) -> Result<Matrix> {
        match self {
            Self::Gpu(lod) => lod.matrix(result),
            Self::Cpu(lod) => Ok(lod.matrix()),
        }
    }

    /// The centres of the nodes that select itself split, and not the constraint.
    pub fn selected(&self, result: &LodResult) -> Result<Vec<IVec2>> {
        match self {
            Self::Gpu(lod) => lod.selected(result),
            Self::Cpu(lod) => Ok(lod.selected(result)),
        }
    }
}

impl PageStorage<Geometry> for LodBackend {
    /// From here the atlases only gain layers. lavapipe compiles the passes again when one changes in
    /// any other way, or gains its second layer.
    fn first_slots(&self) -> u32 {
        if matches!(self, Self::Gpu(_)) { 2 * LAYER_PAGES } else { 0 }
    }

    fn grow(&mut self, slots: u32) {
        match self {
            Self::Gpu(lod) => lod.grow(slots),
            Self::Cpu(lod) => lod.grow(slots),
        }
    }

    fn put(&mut self, slot: u32, page: Geometry) {
        match self {
            Self::Gpu(lod) => lod.put(slot, page),
            Self::Cpu(lod) => lod.put(slot, page),
        }
    }

    fn flush(&self) -> Result<()> {
        if let Self::Gpu(lod) = self { lod.gpu.flush_uploads() } else { Ok(()) }
    }

    fn publish(&mut self, residency: &Arc<Residency>) {
        match self {
            Self::Gpu(lod) => lod.publish(residency),
            Self::Cpu(lod) => lod.publish(residency),
        }
    }
}
