//! Brings what the shaders made back to the CPU, for export, statistics and checks.

use encase::ShaderType;
use glam::{IVec2, UVec2};
use rayon::prelude::*;
use wgpu::BufferUsages;

use super::buffers::LodBuffers;
use super::counters::Counters;
use super::shaders;
use crate::Result;
use crate::geo::page::{PAGE_NODES, positions};
use crate::geo::quadtree::MAX_LEVELS;
use crate::gpu::Gpu;
use crate::gpu::atlas::Residency;
use crate::gpu::binding::Binding;
use crate::lod::result::LodResult;
use crate::lod::stages::STAGE_LEVELS;
use crate::lod::{Mesh, MeshVertex};

/// Vertices that are placed at once, which any device can bind.
const BATCH: usize = 1 << 18;

impl LodBuffers {
    /// The triangles in the index list, with the vertex shader's own morph applied.
    pub fn read_mesh(&self, gpu: &Gpu) -> Result<Mesh> {
        let words = gpu.read_buffer(&self.counters, 0, Counters::min_size().get() as usize / 4)?;
        let counters = Counters::from_words(&words);
        let [solid, holed] = [counters.solid, counters.holed].map(|draw| {
            gpu.read_buffer(
                &self.indices,
                4 * u64::from(draw.first_index),
                draw.index_count as usize / 3,
            )
        });
        Mesh::assemble([&solid?, &holed?], |indices| {
            let batches = indices.chunks(BATCH).map(|batch| self.morph_vertices(gpu, batch));
            Ok(batches.collect::<Result<Vec<_>>>()?.concat())
        })
    }

    fn morph_vertices(&self, gpu: &Gpu, indices: &[u32]) -> Result<Vec<MeshVertex>> {
        use Binding::{Grid, Heights, Normals, PageSlots, SlotPages, Vertices, View, Weights};
        let key = self.key();
        let pipeline = &shaders::MESH.compute(gpu, "morph_vertices", &key.vertex_constants());
        let named = |&index| MeshVertex { weight: index, ..bytemuck::Zeroable::zeroed() };
        let words: Vec<MeshVertex> = indices.iter().map(named).collect();
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        let vertices = gpu.buffer_from("vertices", bytemuck::cast_slice(&words), usage);
        let resources = self.resources.clone().with_buffer(Vertices, &vertices);
        let used = [Grid, PageSlots, SlotPages, Heights, Normals, Weights, Vertices, View];

        let mut encoder = gpu.encoder();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(
            0,
            &resources.group(gpu, &pipeline.get_bind_group_layout(0), &used),
            &[],
        );
        pass.dispatch_workgroups((indices.len() as u32).div_ceil(256), 1, 1);
        drop(pass);
        gpu.submit(None, Some(encoder));
        gpu.read_buffer(&vertices, 0, indices.len())
    }

    /// The centres in the lists of selected nodes, down to the finest level that is drawn.
    pub fn read_selected(&self, gpu: &Gpu, result: &LodResult) -> Result<Vec<IVec2>> {
        let drawn = result.finest_level..MAX_LEVELS as u32;
        let mut centres = Vec::new();
        for list in 0..STAGE_LEVELS {
            let levels = drawn.clone().filter(|level| level % STAGE_LEVELS == list);
            let count = levels.map(|level| result.counts.selected[level as usize] as usize).sum();
            let offset = 16 * u64::from(list * result.capacity);
            let entries: Vec<[IVec2; 2]> = gpu.read_buffer(&self.selected, offset, count)?;
            centres.extend(entries.into_iter().map(|[centre, _]| centre));
        }
        Ok(centres)
    }

    /// The centres of the split nodes in the node-state texture, down to a level.
    pub fn read_split(&self, gpu: &Gpu, residency: &Residency, finest: u32) -> Result<Vec<IVec2>> {
        let texture = self.states.view.texture();
        let texels: Vec<u32> = gpu.read_texture(texture)?;
        let pages = residency.par_iter().filter(|(page, _)| page.level >= finest);
        let split = pages.flat_map_iter(|(page, resident)| {
            let origin = self.states.origin(resident.slot);
            let first = origin.truncate() + UVec2::Y * origin.z * texture.height();
            let is_split = move |node: IVec2, texels: &[u32]| {
                let at = first + node.as_uvec2();
                texels[(at.y * texture.width() + at.x) as usize] == self.stamp
            };
            let (nodes, texels) = (positions(IVec2::splat(PAGE_NODES as i32)), &texels);
            page.centres()
                .zip(nodes)
                .filter(move |(_, node)| is_split(*node, texels))
                .map(|pair| pair.0)
        });
        Ok(split.collect())
    }
}
