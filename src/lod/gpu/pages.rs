//! The geometry of the resident pages on the device.

use wgpu::{BufferUsages, TextureFormat};

use crate::geo::page::{NODES_IN_PAGE, PAGE_NODES, PAGE_SAMPLES};
use crate::geo::quadtree::Quadtree;
use crate::gpu::Gpu;
use crate::gpu::atlas::{Atlas, PageTable};
use crate::gpu::binding::{Binding, Resources};
use crate::gpu::shader::Grid;
use crate::store::pages::Geometry;

const RECORDS_PAGE_BYTES: u64 = 16 * NODES_IN_PAGE as u64;

#[derive(Debug)]
pub struct GpuPages {
    pub slots: u32,
    pub table: PageTable,
    grid: wgpu::Buffer,
    heights: Atlas,
    records: wgpu::Buffer,
    rises: Atlas,
    /// The normals and the deviations. They have no texels to speak of unless the pages are lit.
    light: [Atlas; 2],
}

fn records(gpu: &Gpu, slots: u32) -> wgpu::Buffer {
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    gpu.buffer("records", RECORDS_PAGE_BYTES * u64::from(slots), usage)
}

impl GpuPages {
    /// With only the slot that stands for missing pages.
    pub fn new(gpu: &Gpu, tree: Quadtree, lit: bool) -> Self {
        let light =
            [(PAGE_SAMPLES, TextureFormat::Rg32Sint), (PAGE_NODES, TextureFormat::Rg32Uint)];
        Self {
            slots: 1,
            table: PageTable::new(gpu, 1),
            grid: Grid::buffer(gpu, tree),
            heights: Atlas::for_uploads(gpu, PAGE_SAMPLES, TextureFormat::R32Sint),
            rises: Atlas::for_uploads(gpu, PAGE_NODES, TextureFormat::R32Uint),
            light: light.map(|(pitch, format)| {
                Atlas::for_uploads(gpu, if lit { pitch } else { 1 }, format)
            }),
            records: records(gpu, 1),
        }
    }

    pub fn grow(&mut self, gpu: &Gpu, slots: u32) {
        for atlas in [&mut self.heights, &mut self.rises].into_iter().chain(&mut self.light) {
            atlas.grow(gpu, slots);
        }
        let old = std::mem::replace(&mut self.records, records(gpu, slots));
        gpu.record_copies(|encoder| encoder.copy_buffer_to_buffer(&old, 0, &self.records, 0, None));
        (self.slots, self.table) = (slots, PageTable::new(gpu, slots));
    }

    pub fn put(&self, gpu: &Gpu, slot: u32, page: &Geometry) {
        self.heights.write(gpu, slot, page.heights());
        self.rises.write(gpu, slot, page.packed_rises());
        if let Some(normals) = page.normals() {
            self.light[0].write(gpu, slot, normals.of_samples());
            self.light[1].write(gpu, slot, normals.of_nodes());
        }
        let offset = RECORDS_PAGE_BYTES * u64::from(slot);
        gpu.write_values(&self.records, offset, page.records());
    }

    pub fn resources(&self) -> Resources {
        Resources::default()
            .with_buffer(Binding::Grid, &self.grid)
            .with_texture(Binding::PageSlots, &self.table.slots)
            .with_texture(Binding::SlotPages, &self.table.pages)
            .with_atlas(Binding::Heights, &self.heights)
            .with_atlas(Binding::Rises, &self.rises)
            .with_atlas(Binding::Normals, &self.light[0])
            .with_atlas(Binding::Deviations, &self.light[1])
            .with_buffer(Binding::Records, &self.records)
    }
}
