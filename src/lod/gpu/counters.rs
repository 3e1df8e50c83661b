//! The counts that a frame's passes keep on the device. They begin with the two indirect draws.

use encase::ShaderType;

use crate::geo::quadtree::MAX_LEVELS;
use crate::lod::result::Counts;

#[derive(Debug, Clone, Copy, Default, ShaderType)]
pub struct DrawArguments {
    pub index_count: u32,
    pub instance_count: u32,
    pub first_index: u32,
    pub base_vertex: i32,
    pub first_instance: u32,
}

/// [`Counts`] explains the fields that it shares.
#[derive(Debug, Clone, Copy, Default, ShaderType)]
pub struct Counters {
    pub solid: DrawArguments,
    pub holed: DrawArguments,
    pub fans: u32,
    /// The length of the list of forced nodes.
    pub forced_total: u32,
    pub raised_levels: u32,
    /// Where each level starts in its list of selected nodes.
    pub first: [u32; MAX_LEVELS],
    pub selected: [u32; MAX_LEVELS],
    pub forced: [u32; MAX_LEVELS],
    pub worst: [i32; MAX_LEVELS],
}

impl Counters {
    /// Byte offsets of the solid and the holed draw.
    pub const DRAW_OFFSETS: [u64; 2] = [0, size_of::<wgpu::util::DrawIndexedIndirectArgs>() as u64];

    /// The counters at the start of a frame, for an index list of this length.
    pub fn empty(index_capacity: u32) -> Self {
        let solid = DrawArguments { instance_count: 1, ..Default::default() };
        Self {
            solid,
            holed: DrawArguments { first_index: index_capacity, ..solid },
            ..Default::default()
        }
    }

    pub fn from_words(words: &[u32]) -> Self {
        let bytes: &[u8] = bytemuck::cast_slice(words);
        encase::StorageBuffer::new(bytes).create().expect("the counters were read whole")
    }

    pub fn counts(&self) -> Counts {
        let Self { selected, forced, worst, raised_levels, fans, .. } = *self;
        let triangles = (self.solid.index_count + self.holed.index_count) / 3;
        Counts { selected, forced, worst, raised_levels, fans, triangles }
    }
}
