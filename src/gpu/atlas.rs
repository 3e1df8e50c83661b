//! Pages on the device. Each has a *slot*, which addresses its cell in every atlas and buffer.
//!
//! A hash table finds a page's slot, so its size follows the count of slots and not the terrain's.
//! `shaders/pages.wgsl` reads it. Slot 0 holds no page, and stands for any that is missing.

use std::sync::Arc;

use glam::{UVec2, UVec3};
use rustc_hash::FxHashMap;
use wgpu::{TextureFormat, TextureUsages};

use super::Gpu;
use super::shader::{Constants, constants};
use crate::Result;
use crate::geo::page::{PAGE_BITS, PAGE_NODES, PAGE_SAMPLES, Page};

/// Pages along the side of one layer of an atlas.
const ATLAS_PAGES: u32 = 8;
pub const LAYER_PAGES: u32 = ATLAS_PAGES * ATLAS_PAGES;
/// Entries in a row of a table's texture.
const TABLE_WIDTH: u32 = 64;
/// A key holds the page's level this many bits above its row.
const LEVEL_SHIFT: u32 = 24;
/// Fractions of the plastic number, whose multiples spread a block of pages evenly over a table.
const HASH_X: u32 = 0xC13F_A9A9;
const HASH_Y: u32 = 0x91E1_0DA5;

/// What `shaders/pages.wgsl` needs.
pub const PAGE_CONSTANTS: Constants = constants![
    PAGE_BITS,
    PAGE_SAMPLES,
    PAGE_NODES,
    ATLAS_PAGES,
    TABLE_WIDTH,
    LEVEL_SHIFT,
    HASH_X,
    HASH_Y
];

/// A page that can be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Resident {
    pub slot: u32,
    /// How far it has faded in, as a weight above zero. No page that it needs has less.
    pub fade: u32,
}

/// The pages that a frame can use.
pub type Residency = FxHashMap<Page, Resident>;

/// Where resident pages are kept.
pub trait PageStorage<T> {
    /// The slots to start with, if the terrain and the budget allow as many.
    fn first_slots(&self) -> u32 {
        0
    }

    /// Makes room for more slots, and keeps what is in the old ones.
    fn grow(&mut self, slots: u32);

    fn put(&mut self, slot: u32, page: T);

    /// Waits for the uploads, so that their staging memory stays bounded.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    /// Says which pages the next frames can use.
    fn publish(&mut self, residency: &Arc<Residency>);
}

/// The most slots that an atlas can have on any device, within `most`, with none of it unused.
pub fn whole_slots(most: u64) -> u32 {
    let layers = wgpu::Limits::default().max_texture_array_layers;
    let most = most.min((LAYER_PAGES * layers).into()) as u32;
    most - most % if most < LAYER_PAGES { ATLAS_PAGES } else { LAYER_PAGES }
}

/// A texture with a square of texels for each slot.
#[derive(Debug)]
pub struct Atlas {
    /// An array view, even if the texture has one layer.
    pub view: wgpu::TextureView,
    pitch: u32,
}

impl Atlas {
    pub fn new(
        gpu: &Gpu,
        slots: u32,
        pitch: u32,
        format: TextureFormat,
        usage: TextureUsages,
    ) -> Self {
        let pages = UVec2::new(slots, slots.div_ceil(ATLAS_PAGES)).min(UVec2::splat(ATLAS_PAGES));
        let size = (pages * pitch).extend(slots.div_ceil(LAYER_PAGES));
        let usage = usage | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC;
        let dimension = Some(wgpu::TextureViewDimension::D2Array);
        let descriptor = wgpu::TextureViewDescriptor { dimension, ..Default::default() };
        Self { view: gpu.texture("atlas", size, format, usage).create_view(&descriptor), pitch }
    }

    /// An atlas that pages are uploaded to, with one slot so far.
    pub fn for_uploads(gpu: &Gpu, pitch: u32, format: TextureFormat) -> Self {
        Self::new(gpu, 1, pitch, format, TextureUsages::COPY_DST)
    }

    /// Moves the pages to a larger texture, in the next submission.
    pub fn grow(&mut self, gpu: &Gpu, slots: u32) {
        let old = self.view.texture().clone();
        *self = Self::new(gpu, slots, self.pitch, old.format(), old.usage());
        let [from, to] = [&old, self.view.texture()].map(wgpu::Texture::as_image_copy);
        gpu.record_copies(|encoder| encoder.copy_texture_to_texture(from, to, old.size()));
    }

    /// The column, row and layer at which a slot starts.
    pub fn origin(&self, slot: u32) -> UVec3 {
        let cell = UVec2::new(slot, slot / ATLAS_PAGES) % ATLAS_PAGES;
        (cell * self.pitch).extend(slot / LAYER_PAGES)
    }

    pub fn write<T: bytemuck::Pod>(&self, gpu: &Gpu, slot: u32, texels: &[T]) {
        gpu.write_texels(self.view.texture(), self.origin(slot), self.pitch, texels);
    }
}

/// The textures that map pages to slots, and slots to pages.
#[derive(Debug)]
pub struct PageTable {
    pub slots: wgpu::TextureView,
    pub pages: wgpu::TextureView,
}

impl PageTable {
    /// An empty table, with four entries or more for each slot so that searches are short.
    pub fn new(gpu: &Gpu, slots: u32) -> Self {
        let table = |entries: u32, format| {
            let size = UVec3::new(TABLE_WIDTH, entries.div_ceil(TABLE_WIDTH), 1);
            let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
            gpu.texture("page table", size, format, usage).create_view(&Default::default())
        };
        Self {
            slots: table(4 * slots.next_power_of_two(), TextureFormat::Rgba32Uint),
            pages: table(slots.next_power_of_two(), TextureFormat::Rg32Uint),
        }
    }

    pub fn write(&self, gpu: &Gpu, residency: &Residency) {
        let count = TABLE_WIDTH * self.slots.texture().height();
        let mut entries = vec![[0; 4]; count as usize];
        let mut keys = vec![[0; 2]; (TABLE_WIDTH * self.pages.texture().height()) as usize];
        for (page, resident) in residency {
            let [x, y] = [page.index.x as u32, page.index.y as u32 | page.level << LEVEL_SHIFT];
            let hash = x.wrapping_mul(HASH_X).wrapping_add(y.wrapping_mul(HASH_Y));
            let mut at = hash >> (32 - count.ilog2());
            while entries[at as usize] != [0; 4] {
                at = (at + 1) % count;
            }
            entries[at as usize] = [x, y, resident.slot, resident.fade];
            keys[resident.slot as usize] = [x, y];
        }
        gpu.write_texels(self.slots.texture(), UVec3::ZERO, TABLE_WIDTH, &entries);
        gpu.write_texels(self.pages.texture(), UVec3::ZERO, TABLE_WIDTH, &keys);
    }
}
