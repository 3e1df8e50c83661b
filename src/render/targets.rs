//! The colour and depth textures of a picture.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use super::Target;
use super::pipeline::{PipelineDescriptor, Program, RESOLVE};
use crate::gpu::Gpu;
use crate::gpu::binding::{Binding, Resources};
use crate::gpu::profiler::Profiler;
use crate::{Depth, Error, Projection, Result};

const COLOUR_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;
/// How the draw sees it. Its shader encodes the colours, which a software driver would take several
/// times as long over.
const DRAWN_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// Samples for each pixel of an antialiased picture. Every device has this many.
const SAMPLES: u32 = 4;
/// Those take 32 bytes a pixel, so a still of more pixels than this is drawn in parts.
pub const MAX_SAMPLED_PIXELS: u64 = 1 << 24;

/// The first pixel of a part of the picture, and the one past its last. The part at the top left
/// must be drawn first.
pub type Part = [UVec2; 2];

/// A picture on the CPU.
#[derive(Debug, Clone, PartialEq)]
pub struct Image<T> {
    /// Pixels across and down.
    pub size: UVec2,
    /// The pixels, row by row from the top.
    pub pixels: Vec<T>,
}

/// The multisampled attachments of one part, and the draw that resolves them.
#[derive(Debug)]
struct SampledTargets {
    part: Part,
    views: [wgpu::TextureView; 2],
    pipeline: wgpu::RenderPipeline,
    groups: [wgpu::BindGroup; 2],
}

#[derive(Debug)]
pub struct Targets {
    pub size: UVec2,
    /// The colour and the depth.
    pub views: [wgpu::TextureView; 2],
    sampled: Option<SampledTargets>,
    /// That of the last frame.
    pub projection: Option<Projection>,
}

impl Targets {
    pub fn new(gpu: &Gpu, size: UVec2) -> Result<Self> {
        let limit = Self::limit(gpu);
        if size.max_element() > limit {
            return Err(Error::TooLarge(format!(
                "a picture of {}x{} is over the limit of {limit} pixels a side on {}",
                size.x,
                size.y,
                gpu.name()
            )));
        }
        let usage = TextureUsages::RENDER_ATTACHMENT
            | TextureUsages::COPY_SRC
            | TextureUsages::TEXTURE_BINDING;
        let views = create_views(|format| gpu.texture("target", size.extend(1), format, usage));
        Ok(Self { size, views, sampled: None, projection: None })
    }

    /// Makes ready for a part, with antialiasing or without.
    pub fn prepare(&mut self, gpu: &Gpu, part: Part, antialias: bool) -> Result<()> {
        let old = self.sampled.take_if(|sampled| !antialias || sampled.part != part);
        if !antialias || self.sampled.is_some() {
            return Ok(());
        }
        let size = part[1] - part[0];
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let create =
            |format| gpu.sampled_texture("samples", size.extend(1), SAMPLES, format, usage);
        let old = old.filter(|old| old.part[1] - old.part[0] == size);
        let views = old.map_or_else(|| create_views(create), |old| old.views);
        let descriptor = PipelineDescriptor {
            program: Program::Own(&RESOLVE),
            vertex: "resolve_vertex",
            fragment: "resolve_fragment",
            constants: &[],
            target: Self::target(false),
            depth: Depth::Reversed,
            layout: None,
            buffers: 0,
        };
        let pipeline = descriptor.pipeline(gpu)?;
        let used = [Binding::SampledColour, Binding::SampledDepth];
        let decoded_colour = views[0].texture().create_view(&Default::default());
        let resources = Resources::default()
            .with_texture(used[0], &decoded_colour)
            .with_texture(used[1], &views[1]);
        let groups = [
            resources.group(gpu, &pipeline.get_bind_group_layout(0), &used),
            gpu.argument(&pipeline.get_bind_group_layout(1), &part[0].as_ivec2()),
        ];
        self.sampled = Some(SampledTargets { part, views, pipeline, groups });
        Ok(())
    }

    pub fn target(antialias: bool) -> Target {
        let samples = if antialias { SAMPLES } else { 1 };
        Target { colour: Some(DRAWN_FORMAT), depth: DEPTH_FORMAT, samples }
    }

    /// The most pixels along a side.
    pub fn limit(gpu: &Gpu) -> u32 {
        gpu.device.limits().max_texture_dimension_2d.min(16_384)
    }

    /// The pass that draws a part.
    pub fn begin<'e>(
        &self,
        encoder: &'e mut wgpu::CommandEncoder,
        part: Part,
        profiler: &mut Profiler,
    ) -> wgpu::RenderPass<'e> {
        let Some(sampled) = &self.sampled else {
            return self.begin_on_picture(encoder, part, ("draw", profiler));
        };
        let mut pass = begin_pass(encoder, &sampled.views, true, ("draw", profiler));
        let (first, size) = (part[0].as_vec2(), self.size.as_vec2());
        pass.set_viewport(-first.x, -first.y, size.x, size.y, 0.0, 1.0);
        pass
    }

    fn begin_on_picture<'e>(
        &self,
        encoder: &'e mut wgpu::CommandEncoder,
        [first, end]: Part,
        timed: (&'static str, &mut Profiler),
    ) -> wgpu::RenderPass<'e> {
        let mut pass = begin_pass(encoder, &self.views, first == UVec2::ZERO, timed);
        pass.set_scissor_rect(first.x, first.y, end.x - first.x, end.y - first.y);
        pass
    }

    /// Merges the samples of a part that has been drawn, if it has several for each pixel.
    pub fn resolve(&self, encoder: &mut wgpu::CommandEncoder, part: Part, profiler: &mut Profiler) {
        let Some(sampled) = &self.sampled else { return };
        let mut pass = self.begin_on_picture(encoder, part, ("resolve", profiler));
        pass.set_pipeline(&sampled.pipeline);
        for (index, group) in (0..).zip(&sampled.groups) {
            pass.set_bind_group(index, group, &[]);
        }
        pass.draw(0..3, 0..1);
    }

    pub fn read_colour(&self, gpu: &Gpu) -> Result<Image<[u8; 4]>> {
        Ok(Image { size: self.size, pixels: gpu.read_texture(self.views[0].texture())? })
    }

    pub fn read_depth(&self, gpu: &Gpu) -> Result<Image<f32>> {
        let mut pixels: Vec<f32> = gpu.read_texture(self.views[1].texture())?;
        for depth in &mut pixels {
            let seen = self.projection.as_ref().filter(|_| *depth > 0.0);
            *depth = seen.map_or(f32::NAN, |seen| seen.depth_m((*depth).into()) as f32);
        }
        Ok(Image { size: self.size, pixels })
    }
}

/// The attachment views of a colour and a depth texture from `create_texture`.
fn create_views(create_texture: impl Fn(TextureFormat) -> wgpu::Texture) -> [wgpu::TextureView; 2] {
    [(COLOUR_FORMAT, DRAWN_FORMAT), (DEPTH_FORMAT, DEPTH_FORMAT)].map(|(format, view_format)| {
        let descriptor =
            wgpu::TextureViewDescriptor { format: Some(view_format), ..Default::default() };
        create_texture(format).create_view(&descriptor)
    })
}

fn begin_pass<'e>(
    encoder: &'e mut wgpu::CommandEncoder,
    [colour, depth]: &[wgpu::TextureView; 2],
    clears: bool,
    (name, profiler): (&'static str, &mut Profiler),
) -> wgpu::RenderPass<'e> {
    fn ops<V>(clear: Option<V>) -> wgpu::Operations<V> {
        let load = clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear);
        wgpu::Operations { load, store: wgpu::StoreOp::Store }
    }
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(name),
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: colour,
            depth_slice: None,
            resolve_target: None,
            ops: ops(clears.then_some(wgpu::Color::BLACK)),
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops: Some(ops(clears.then_some(0.0))),
            stencil_ops: None,
        }),
        timestamp_writes: profiler.render_writes(name),
        ..Default::default()
    })
}
