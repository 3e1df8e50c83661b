//! The application's own geometry: red cubes, drawn with no help from terrafan.

use terrafan::glam::{DMat4, Mat4};
use terrafan::wgpu::util::DeviceExt;
use terrafan::{Depth, Target, wgpu};

const SHADER: &str = "
struct Varyings { @builtin(position) clip: vec4f, @location(0) light: f32 }

@vertex
fn vertex(@builtin(vertex_index) i: u32, @location(0) x: vec4f, @location(1) y: vec4f,
          @location(2) z: vec4f, @location(3) w: vec4f) -> Varyings {
    var corners = array(0u, 1u, 2u, 2u, 1u, 3u);
    let face = i / 6u;
    let point = vec3f(vec3(corners[i % 6u], corners[i % 6u] >> 1u, face) & vec3(1u)) - 0.5;
    var turned = array(point, point.yzx, point.zxy);
    return Varyings(mat4x4(x, y, z, w) * vec4(turned[face / 2u], 1.0), 1.0 - 0.12 * f32(face));
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    return vec4(in.light, 0.0, 0.0, 1.0);
}";

pub struct Cubes {
    device: wgpu::Device,
    pipeline: wgpu::RenderPipeline,
}

impl Cubes {
    pub fn new(device: &wgpu::Device, target: Target, depth: Depth) -> Self {
        let source = wgpu::ShaderSource::Wgsl(SHADER.into());
        let module =
            &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let matrices = wgpu::VertexBufferLayout {
            array_stride: size_of::<Mat4>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Float32x4],
        };
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("cubes"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[Some(matrices)],
            },
            primitive: Default::default(),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: target.depth,
                depth_write_enabled: Some(true),
                depth_compare: Some(depth.compare()),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: target.samples, ..Default::default() },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[target.colour.map(Into::into)],
            }),
            multiview_mask: None,
            cache: None,
        });
        Self { device: device.clone(), pipeline }
    }

    /// Each matrix takes a cube of side 1 round the origin to clip space.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, clip_from_cubes: &[DMat4]) {
        let numbers = clip_from_cubes.iter().flat_map(|matrix| matrix.as_mat4().to_cols_array());
        let matrices = self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: &Vec::from_iter(numbers.flat_map(f32::to_ne_bytes)),
            usage: wgpu::BufferUsages::VERTEX,
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, matrices.slice(..));
        pass.draw(0..36, 0..clip_from_cubes.len() as u32);
    }
}
