//! The shaders that draw, and their pipelines.

use std::mem::offset_of;

use wgpu::VertexFormat::{Float32x2, Float32x4, Sint32x3, Uint32};

use super::material::PREFIX;
use super::ramp::RAMP_STOPS;
use super::textures::BLEND_PERCENT;
use super::{CustomMaterial, DebugView, Target};
use crate::bake::gpu::RECORD_CONSTANTS;
use crate::gpu::Gpu;
use crate::gpu::atlas::PAGE_CONSTANTS;
use crate::gpu::shader::{Constants, Shader, constants, wgsl};
use crate::lod::gpu::shaders::{PLACES, TEST_CONSTANTS, TESTS, VERTEX_CONSTANTS};
use crate::lod::{MeshVertex, Step};
use crate::store::relief::HORIZON_BITS;
use crate::store::shading::NORMAL_ZERO;
use crate::{Depth, Error, Result};

const DRAW_CONSTANTS: Constants = constants![NORMAL_ZERO, BLEND_PERCENT, HORIZON_BITS, RAMP_STOPS];
const DRAW_BODY: &str = wgsl!("morph", "picture", "texels", "air", "land", "light", "draw");

pub const DRAW: Shader = Shader {
    name: "draw",
    constants: &[PAGE_CONSTANTS, VERTEX_CONSTANTS, DRAW_CONSTANTS],
    body: &[PLACES, DRAW_BODY, wgsl!("look")],
};
/// What a caller's material is added to.
pub const MATERIAL: Shader = Shader { body: &[PLACES, DRAW_BODY, wgsl!("material")], ..DRAW };
pub const TRACE: Shader = Shader {
    name: "trace",
    constants: &[
        PAGE_CONSTANTS,
        VERTEX_CONSTANTS,
        DRAW_CONSTANTS,
        RECORD_CONSTANTS,
        TEST_CONSTANTS,
        &[
            ("VIEW_WIREFRAME", DebugView::Wireframe as u32),
            ("VIEW_STEP", DebugView::Step as u32),
            ("VIEW_MORPH", DebugView::Morph as u32),
            ("VIEW_FORCED", DebugView::Forced as u32),
            ("VIEW_ERROR", DebugView::Error as u32),
            ("VIEW_TILES", DebugView::Tiles as u32),
            ("VIEW_DIFFERENCES", DebugView::Differences as u32),
            ("STEP_BACK_FACING", Step::BackFacing as u32),
            ("STEP_GEOMETRY", Step::Geometry as u32),
            ("STEP_SMALL", Step::Small as u32),
            ("STEP_UNLIT", Step::Unlit as u32),
            ("STEP_SHIFT", Step::Shift as u32),
            ("STEP_BRIGHTNESS", Step::Brightness as u32),
            ("STEP_LINEAR", Step::Linear as u32),
            ("STEP_FINEST", Step::Finest as u32),
            ("STEP_INHERITED", Step::Inherited as u32),
        ],
    ],
    body: &[PLACES, TESTS, DRAW_BODY, wgsl!("look", "step", "trace")],
};
pub const RESOLVE: Shader =
    Shader { name: "resolve", constants: &[], body: &[wgsl!("picture", "resolve")] };

impl Depth {
    /// The test that keeps what is nearer, or as near.
    pub fn compare(self) -> wgpu::CompareFunction {
        match self {
            Self::Standard => wgpu::CompareFunction::LessEqual,
            Self::Reversed => wgpu::CompareFunction::GreaterEqual,
        }
    }
}

/// Where entry points come from.
#[derive(Debug, Clone, Copy)]
pub enum Program<'a> {
    Own(&'a Shader),
    Custom(&'a CustomMaterial),
}

/// What makes a render pipeline.
#[derive(Debug, Clone, Copy)]
pub struct PipelineDescriptor<'a> {
    pub program: Program<'a>,
    pub vertex: &'a str,
    pub fragment: &'a str,
    pub constants: &'a [(&'a str, f64)],
    pub target: Target,
    pub depth: Depth,
    /// That of bind group 0, with a name for it. Without it, all follow from the shader.
    pub layout: Option<(&'a str, &'a wgpu::BindGroupLayout)>,
    /// How many vertex buffers it reads: of [`MeshVertex`], and then of tags.
    pub buffers: usize,
}

impl PipelineDescriptor<'_> {
    pub fn pipeline(&self, gpu: &Gpu) -> Result<wgpu::RenderPipeline> {
        let Self { vertex, fragment, constants, target, depth, .. } = self;
        let layout = self.layout.map(|(name, _)| name);
        let key = format!("{vertex} {fragment} {target:?} {depth:?} {constants:?} {layout:?}");
        let (cache, fault): (_, fn(String) -> Error) = match self.program {
            Program::Own(_) => (&gpu.pipelines.render, Error::Setting),
            Program::Custom(material) => (&*material.pipelines, Error::Material),
        };
        cache.try_get(key, || {
            gpu.validated(|| self.create(gpu))
                .map_err(|cause| fault(format!("cannot draw into {target:?}: {cause}")))
        })
    }

    fn create(&self, gpu: &Gpu) -> wgpu::RenderPipeline {
        let (module, prefix, more_layouts) = match self.program {
            Program::Own(shader) => (&shader.module(gpu), "", &[][..]),
            Program::Custom(material) => (&material.module, PREFIX, &material.layouts[..]),
        };
        let names = Vec::from_iter(self.constants.iter().map(|(name, _)| [prefix, name].concat()));
        let values = self.constants.iter().map(|&(_, value)| value);
        let constants = &Vec::from_iter(names.iter().map(String::as_str).zip(values));
        let compilation_options =
            wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        let layout = self.layout.map(|(_, own)| {
            let bind_group_layouts =
                &Vec::from_iter([own].into_iter().chain(more_layouts).map(Some));
            let descriptor =
                wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() };
            gpu.device.create_pipeline_layout(&descriptor)
        });
        let attribute = |format, offset: usize, shader_location| wgpu::VertexAttribute {
            format,
            offset: offset as u64,
            shader_location,
        };
        let of_vertex = [
            attribute(Sint32x3, offset_of!(MeshVertex, at), 0),
            attribute(Float32x4, offset_of!(MeshVertex, shift_m), 1),
            attribute(Float32x2, offset_of!(MeshVertex, light), 2),
        ];
        let of_tag = [attribute(Uint32, 0, 3)];
        let buffers = [(size_of::<MeshVertex>(), &of_vertex[..]), (4, &of_tag)].map(
            |(stride, attributes)| {
                Some(wgpu::VertexBufferLayout {
                    array_stride: stride as u64,
                    step_mode: wgpu::VertexStepMode::Vertex,
                    attributes,
                })
            },
        );
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(self.fragment),
            layout: layout.as_ref(),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(&[prefix, self.vertex].concat()),
                compilation_options: compilation_options.clone(),
                buffers: &buffers[..self.buffers],
            },
            // No face is culled. A driver may find a sliver's face before it snaps the corners, after
            // which that sliver can be all that covers a pixel.
            primitive: Default::default(),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: self.target.depth,
                depth_write_enabled: Some(true),
                depth_compare: Some(self.depth.compare()),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState {
                count: self.target.samples,
                ..Default::default()
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(&[prefix, self.fragment].concat()),
                compilation_options,
                targets: &Vec::from_iter(self.target.colour.map(|format| Some(format.into()))),
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
