//! Pages of texels on the device, and what the CPU keeps of each.

use std::sync::Arc;

use wgpu::TextureFormat;

use crate::Result;
use crate::geo::page::PAGE_SAMPLES;
use crate::gpu::Gpu;
use crate::gpu::atlas::{Atlas, PageStorage, PageTable, Residency};

/// A page's texels for each of two atlases. Either list may be empty.
#[derive(Debug, Clone)]
pub struct Texels<Note> {
    pub layers: [Vec<u32>; 2],
    pub note: Note,
}

#[derive(Debug)]
pub struct TexelStorage<Note> {
    pub gpu: Gpu,
    pub atlases: [Atlas; 2],
    pub table: PageTable,
    /// By slot.
    pub notes: Vec<Note>,
}

impl<Note> TexelStorage<Note> {
    /// An atlas that is not used has one texel for each page, so that there is something to bind.
    pub fn new(gpu: &Gpu, formats: [TextureFormat; 2], used: [bool; 2]) -> Self {
        let atlas =
            |i: usize| Atlas::for_uploads(gpu, if used[i] { PAGE_SAMPLES } else { 1 }, formats[i]);
        Self {
            gpu: gpu.clone(),
            atlases: [atlas(0), atlas(1)],
            table: PageTable::new(gpu, 1),
            notes: Vec::new(),
        }
    }
}

impl<Note: Clone + Default> PageStorage<Texels<Note>> for TexelStorage<Note> {
    fn grow(&mut self, slots: u32) {
        self.atlases.iter_mut().for_each(|atlas| atlas.grow(&self.gpu, slots));
        self.table = PageTable::new(&self.gpu, slots);
        self.notes.resize(slots as usize, Note::default());
    }

    fn put(&mut self, slot: u32, page: Texels<Note>) {
        for (atlas, texels) in
            self.atlases.iter().zip(&page.layers).filter(|pair| !pair.1.is_empty())
        {
            atlas.write(&self.gpu, slot, texels);
        }
        self.notes[slot as usize] = page.note;
    }

    fn flush(&self) -> Result<()> {
        self.gpu.flush_uploads()
    }

    fn publish(&mut self, residency: &Arc<Residency>) {
        self.table.write(&self.gpu, residency);
    }
}
