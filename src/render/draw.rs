//! Sets up `shaders/draw.wgsl`: the solid fans, the fans over holes, and the sky behind them.

use wgpu::{BufferUsages, ShaderStages};

use super::drawing::{Counts, Drawing};
use super::pipeline::{DRAW, PipelineDescriptor, Program, TRACE};
use super::view::PreparedView;
use super::{DebugView, Style, Target};
use crate::gpu::Gpu;
use crate::gpu::binding::{Binding, Resources};
use crate::lod::gpu::buffers::LodBuffers;
use crate::lod::settings::PipelineKey;
use crate::lod::{Mesh, MeshVertex};
use crate::{Depth, Material, Result};

/// The triangles of a frame.
#[derive(Clone, Copy)]
pub enum Fans<'a> {
    /// In the index list that emit filled, to be morphed by the vertex shader.
    Emitted(&'a LodBuffers),
    /// Morphed by the CPU reference. A view of the triangles themselves has a tag for each corner.
    Given(&'a Mesh, &'a [u32]),
}

/// Values for the shaders' `override` constants.
fn constants(view: &PreparedView, style: &Style, is_holed: bool) -> Vec<(&'static str, f64)> {
    // A frozen selection may be for another kind of camera.
    let key = PipelineKey { parallel: view.textures.projection.is_parallel, ..view.request.key() };
    let terrain = &view.request.terrain;
    let (_, covers) = view.textures.error_test.land.unwrap_or_default();
    let switches = [
        ("GLOSSY", style.light.material == Material::Glossy),
        ("NATURAL", style.is_natural()),
        ("RAMP", covers.ramp),
        ("WATER", covers.water),
        ("CONTOURS", covers.contours),
        ("IMAGERY", terrain.imagery().is_some() && style.is_natural()),
        ("SHOWS_SHADOW", style.debug == Some(DebugView::Shadow)),
        ("HAS_HOLES", terrain.has_holes() && is_holed),
        ("ENCODES", view.target.is_encoded_by_shader()),
    ];
    let mut constants = Vec::from(switches.map(|(name, is_on)| (name, f64::from(is_on))));
    constants.extend(key.vertex_constants());
    if let Some(traced) = style.traced_view() {
        constants.extend([("VIEW", f64::from(traced as u32)), ("IS_HOLED", is_holed.into())]);
        let of_tests = key.constants().into_iter();
        constants.extend(of_tests.filter(|(name, _)| ["CRITERION", "CONES"].contains(name)));
    }
    constants
}

/// Bind group 0, and its layout.
fn bind(
    gpu: &Gpu,
    fans: Fans,
    is_traced: bool,
    mut resources: Resources,
) -> (wgpu::BindGroupLayout, wgpu::BindGroup) {
    use Binding::*;
    let mut used =
        vec![(Grid, ShaderStages::VERTEX_FRAGMENT), (Scene, ShaderStages::VERTEX_FRAGMENT)];
    used.extend(
        [ShadingSlots, Shading, Relief, ImagerySlots, Imagery, Nearest]
            .map(|own| (own, ShaderStages::FRAGMENT)),
    );
    if let Fans::Emitted(frame) = fans {
        let traced =
            [Counters, Indices, View, Records, Rises, Deviations].into_iter().filter(|_| is_traced);
        let of_vertices =
            [PageSlots, SlotPages, Heights, Normals, Weights].into_iter().chain(traced);
        used.extend(of_vertices.map(|own| (own, ShaderStages::VERTEX)));
        resources = resources.with_all(&frame.resources);
    }
    let layout = resources.layout(gpu, &used);
    let group = resources.group(gpu, &layout, &Vec::from_iter(used.iter().map(|pair| pair.0)));
    (layout, group)
}

/// All that the pipelines and bind group 0 of an indirect draw depend on.
#[derive(Debug, PartialEq)]
struct DrawKey {
    resources: Resources,
    /// It identifies the view's [`LodBuffers`].
    counters: wgpu::Buffer,
    constants: Vec<(&'static str, f64)>,
    target: Target,
    depth: Depth,
    material: Option<wgpu::ShaderModule>,
}

/// One view's last drawing, so that a steady frame creates no bind group.
#[derive(Debug, Default)]
pub struct DrawingCache(Option<(DrawKey, Drawing)>);

impl DrawingCache {
    /// `resources` are all but those of `fans`.
    pub fn get_drawing(
        &mut self,
        gpu: &Gpu,
        fans: Fans,
        view: &PreparedView,
        style: &Style,
        resources: Resources,
    ) -> Result<Drawing> {
        let cached = self.0.take();
        let mut drawing = match fans {
            Fans::Given(..) => create_drawing(gpu, fans, view, style, resources)?,
            Fans::Emitted(buffers) => {
                let key = DrawKey {
                    resources,
                    counters: buffers.counters.clone(),
                    constants: constants(view, style, true),
                    target: view.target,
                    depth: view.textures.projection.depth,
                    material: view.material.map(|material| material.module.clone()),
                };
                let drawing = match cached.filter(|(cached_key, _)| *cached_key == key) {
                    Some((_, drawing)) => drawing,
                    None => create_drawing(gpu, fans, view, style, key.resources.clone())?,
                };
                self.0.insert((key, drawing)).1.clone()
            }
        };
        // The caller may replace a material's groups in any frame.
        let material = view.material.filter(|_| style.traced_view().is_none());
        drawing.groups.extend(material.into_iter().flat_map(|material| material.groups.clone()));
        Ok(drawing)
    }
}

fn create_drawing(
    gpu: &Gpu,
    fans: Fans,
    view: &PreparedView,
    style: &Style,
    resources: Resources,
) -> Result<Drawing> {
    let (is_traced, depth) = (style.traced_view().is_some(), view.textures.projection.depth);
    let (layout, group) = bind(gpu, fans, is_traced, resources);
    let (vertex, buffers) = match (fans, is_traced) {
        (Fans::Emitted(_), false) => ("morph_vertex", 0),
        (Fans::Emitted(_), true) => ("traced_vertex", 0),
        (Fans::Given(..), false) => ("given_vertex", 1),
        (Fans::Given(..), true) => ("given_traced_vertex", 2),
    };
    let material = view.material.filter(|_| !is_traced);
    let own = Program::Own(if is_traced { &TRACE } else { &DRAW });
    let descriptor = PipelineDescriptor {
        program: material.map_or(own, Program::Custom),
        vertex,
        fragment: "traced_fragment",
        constants: &[],
        target: view.target,
        depth,
        layout: Some((vertex, &layout)),
        buffers,
    };

    let terrain = &view.request.terrain;
    let has_outline =
        terrain.has_holes() || terrain.quadtree().cells != 2 * terrain.quadtree().root();
    let pipeline = |(fragment, is_holed)| {
        let fragment = if is_traced { descriptor.fragment } else { fragment };
        PipelineDescriptor { fragment, constants: &constants(view, style, is_holed), ..descriptor }
            .pipeline(gpu)
    };
    // A material may discard, so it runs even where there is no colour.
    let kinds = match view.target.colour.is_none() && material.is_none() {
        true => [("solid_depth", false), ("holed_depth", true)].into_iter(),
        false => [("solid_fragment", false), ("holed_fragment", true)].into_iter(),
    };
    let sky = PipelineDescriptor {
        program: Program::Own(&DRAW),
        vertex: "sky_vertex",
        fragment: "sky_fragment",
        constants: &[
            ("FAR_DEPTH", depth.far().into()),
            ("ENCODES", view.target.is_encoded_by_shader().into()),
        ],
        buffers: 0,
        ..descriptor
    };
    let has_sky = style.is_natural()
        && style.debug != Some(DebugView::Shadow)
        && view.target.colour.is_some();

    let (vertices, indices, counts) = match fans {
        Fans::Emitted(frame) => {
            let indices = (!is_traced).then(|| frame.indices.clone());
            (Vec::new(), indices, Counts::Emitted(frame.counters.clone()))
        }
        Fans::Given(mesh, tags) => upload_mesh(gpu, mesh, tags),
    };
    Ok(Drawing {
        pipelines: kinds.take(1 + usize::from(has_outline)).map(pipeline).collect::<Result<_>>()?,
        sky: has_sky.then(|| sky.pipeline(gpu)).transpose()?,
        groups: vec![group],
        vertices,
        indices,
        counts,
        stats: None,
    })
}

/// A mesh's vertex buffers and its indices. With tags, its triangles share no vertices.
fn upload_mesh(
    gpu: &Gpu,
    mesh: &Mesh,
    tags: &[u32],
) -> (Vec<wgpu::Buffer>, Option<wgpu::Buffer>, Counts) {
    let indices: Vec<u32> = mesh.triangles().flatten().collect();
    let solid = 3 * mesh.solid.len() as u32;
    let counts = Counts::Given([0..solid, solid..indices.len() as u32]);
    let buffer = |words: &[u32], usage| gpu.buffer_from("mesh", bytemuck::cast_slice(words), usage);
    let vertices = |all: &[MeshVertex]| buffer(bytemuck::cast_slice(all), BufferUsages::VERTEX);
    if indices.is_empty() {
        (Vec::new(), None, counts)
    } else if tags.is_empty() {
        (vec![vertices(&mesh.vertices)], Some(buffer(&indices, BufferUsages::INDEX)), counts)
    } else {
        let corners = Vec::from_iter(indices.iter().map(|&index| mesh.vertices[index as usize]));
        (vec![vertices(&corners), buffer(tags, BufferUsages::VERTEX)], None, counts)
    }
}
