//! Draws the patches, into the same kind of targets as terrafan and with its fragment shader.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use terrafan::glam::{IVec2, Vec2, ivec2};
use terrafan::wgpu::util::DeviceExt;
use terrafan::{Camera, Depth, Gpu, GpuMemory, Layer, Target, Terrain, View, wgpu};

use super::tree::{Patch, Sight, falls};
use super::{Plan, Tree};
use crate::support::{REFRESH, Result, plain};

const COLOUR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
/// Cells across the strips in which a patch is indexed, so that a vertex cache holds two rows.
const STRIP_CELLS: i32 = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    origins: [IVec2; 2],
    level: u32,
    ramp: Vec2,
}

/// A terrain on the device: its levels of heights, and terrafan's texels.
pub struct Heights<'a> {
    gpu: &'a Gpu,
    tree: &'a Tree,
    layer: Layer,
    layout: wgpu::BindGroupLayout,
    group: wgpu::BindGroup,
}

/// The finest level is on the left, and the others are beneath each other on its right.
fn level_origin(tree: &Tree, level: u32) -> IVec2 {
    let above = (1..level).map(|finer| (tree.cells >> finer) + 1).sum();
    ivec2(if level == 0 { 0 } else { tree.cells + 1 }, above)
}

fn texture<'a>(
    size: IVec2,
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'a> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: size.x as u32, height: size.y as u32, ..Default::default() },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

impl<'a> Heights<'a> {
    pub fn new(gpu: &'a Gpu, tree: &'a Tree, terrain: &Terrain) -> Result<Self> {
        let size = ivec2(tree.cells * 3 / 2 + 2, tree.cells + 16);
        let mut texels = vec![[0; 2]; size.element_product() as usize];
        for level in 0..tree.cells.ilog2() {
            let (origin, side) = (level_origin(tree, level), (tree.cells >> level) + 1);
            let rows = texels.par_chunks_mut(size.x as usize).skip(origin.y as usize);
            rows.zip(0..side).for_each(|(row, y)| {
                for (texel, x) in row[origin.x as usize..].iter_mut().zip(0..side) {
                    let at = ivec2(x, y) << level;
                    *texel = [tree.height(at), tree.twice_off(at, level)];
                }
            });
        }
        let descriptor =
            texture(size, wgpu::TextureFormat::Rg32Sint, wgpu::TextureUsages::TEXTURE_BINDING);
        let (device, bytes) = (gpu.device(), bytemuck::cast_slice(&texels));
        let levels =
            device.create_texture_with_data(gpu.queue(), &descriptor, Default::default(), bytes);
        let ty = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Sint,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let entries = &[wgpu::BindGroupLayoutEntry {
            binding: 0,
            visibility: wgpu::ShaderStages::VERTEX,
            ty,
            count: None,
        }];
        let layout = device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let resource = wgpu::BindingResource::TextureView(&levels.create_view(&Default::default()));
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource }];
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries,
        });
        Ok(Self {
            gpu,
            tree,
            layer: Layer::new(gpu, terrain, GpuMemory::default())?,
            layout,
            group,
        })
    }

    /// Loads the texels of a view, and sets the uniform that its plans then share.
    pub fn aim(&mut self, camera: &Camera) -> Result<()> {
        let target = Target { colour: Some(COLOUR_FORMAT), depth: DEPTH_FORMAT, samples: 1 };
        let views = [View::new(camera, target)];
        self.layer.load(&views, &plain())?;
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        self.layer.prepare(&mut encoder, &views, &plain(), REFRESH)?;
        self.gpu.queue().submit([encoder.finish()]);
        Ok(())
    }
}

/// One plan for the view that some heights are aimed at.
pub struct Cdlod<'a> {
    pub plan: Plan,
    heights: &'a Heights<'a>,
    sight: Sight,
    pipeline: wgpu::RenderPipeline,
    shading: wgpu::BindGroup,
    indices: wgpu::Buffer,
    instances: wgpu::Buffer,
    targets: [wgpu::TextureView; 2],
}

fn patch_indices(cells: i32) -> Vec<u16> {
    let of_cell = |i: i32| {
        let cell = ivec2(
            i / (STRIP_CELLS * cells) * STRIP_CELLS + i % STRIP_CELLS,
            i / STRIP_CELLS % cells,
        );
        let [a, b, c, d] =
            [0, 1, cells + 1, cells + 2].map(|step| (cell.y * (cells + 1) + cell.x + step) as u16);
        if falls(cell) { [a, c, d, a, d, b] } else { [a, c, b, b, c, d] }
    };
    (0..cells * cells).flat_map(of_cell).collect()
}

impl<'a> Cdlod<'a> {
    pub fn new(
        heights: &'a Heights,
        camera: &Camera,
        plan: Plan,
        picture: &wgpu::Texture,
    ) -> Result<Self> {
        let (device, terrain) = (heights.gpu.device(), heights.layer.terrain());
        let sight = Sight::new(terrain, &camera.projection(terrain.placement())?);
        let buffer = |contents: &[u8], usage| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            })
        };
        let room = vec![0; size_of::<Instance>() * (heights.tree.select(&sight, plan).len() + 1)];
        let depth =
            texture(camera.size.as_ivec2(), DEPTH_FORMAT, wgpu::TextureUsages::RENDER_ATTACHMENT);
        let (pipeline, shading) = pipeline(heights, plan);
        let colour =
            wgpu::TextureViewDescriptor { format: Some(COLOUR_FORMAT), ..Default::default() };
        Ok(Self {
            plan,
            heights,
            sight,
            pipeline,
            shading,
            indices: buffer(
                bytemuck::cast_slice(&patch_indices(plan.patch_cells)),
                wgpu::BufferUsages::INDEX,
            ),
            instances: buffer(&room, wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST),
            targets: [
                picture.create_view(&colour),
                device.create_texture(&depth).create_view(&Default::default()),
            ],
        })
    }

    /// Selects and draws, waits for the device, and returns the count of triangles.
    pub fn frame(&self) -> Result<u64> {
        let Heights { gpu, tree, layer, group, .. } = self.heights;
        let cell_m = layer.terrain().placement().cell_m().x as f32;
        let instance = |Patch { origin, level }| {
            let [start, end] = self.plan.morph(level);
            let origins = [origin, level_origin(tree, level) + (origin >> level)];
            Instance { origins, level, ramp: Vec2::new(cell_m.recip(), -start) / (end - start) }
        };
        let instances =
            Vec::from_iter(tree.select(&self.sight, self.plan).into_iter().map(instance));
        gpu.queue().write_buffer(&self.instances, 0, bytemuck::cast_slice(&instances));

        fn clear<V>(value: V) -> wgpu::Operations<V> {
            wgpu::Operations { load: wgpu::LoadOp::Clear(value), store: wgpu::StoreOp::Store }
        }
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.targets[0],
                depth_slice: None,
                resolve_target: None,
                ops: clear(wgpu::Color::BLACK),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.targets[1],
                depth_ops: Some(clear(Depth::Reversed.far())),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.shading, &[]);
        pass.set_bind_group(1, group, &[]);
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        pass.set_vertex_buffer(0, self.instances.slice(..));
        let corners = self.indices.size() / 2;
        pass.draw_indexed(0..corners as u32, 0, 0..instances.len() as u32);
        drop(pass);
        gpu.queue().submit([encoder.finish()]);
        gpu.device().poll(wgpu::PollType::wait_indefinitely())?;
        gpu.check()?;
        Ok(corners / 3 * instances.len() as u64)
    }
}

fn pipeline(heights: &Heights, plan: Plan) -> (wgpu::RenderPipeline, wgpu::BindGroup) {
    let gpu = heights.gpu;
    let (ref module, layout, shading) =
        heights.layer.drawings()[0].shading(gpu, include_str!("patches.wgsl"));
    let bind_group_layouts = &[Some(&layout), Some(&heights.layout)];
    let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() };
    let constants = &[
        ("PATCH_CELLS", plan.patch_cells.into()),
        ("NATURAL", 0.0),
        ("HAS_HOLES", 0.0),
        ("ENCODES", 1.0),
    ];
    let compilation_options = wgpu::PipelineCompilationOptions { constants, ..Default::default() };
    let pipeline = gpu.device().create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("cdlod"),
        layout: Some(&gpu.device().create_pipeline_layout(&layout)),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("patch_vertex"),
            compilation_options: compilation_options.clone(),
            buffers: &[Some(wgpu::VertexBufferLayout {
                array_stride: size_of::<Instance>() as u64,
                step_mode: wgpu::VertexStepMode::Instance,
                attributes: &wgpu::vertex_attr_array![0 => Sint32x4, 1 => Uint32, 2 => Float32x2],
            })],
        },
        primitive: wgpu::PrimitiveState { cull_mode: Some(wgpu::Face::Back), ..Default::default() },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            depth_compare: Some(Depth::Reversed.compare()),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some("solid_fragment"),
            compilation_options,
            targets: &[Some(COLOUR_FORMAT.into())],
        }),
        multiview_mask: None,
        cache: None,
    });
    (pipeline, shading)
}
