//! A caller's own WGSL, joined to the draw's.
//!
//! All that the draw declares is given a prefix, so no name of the caller's can clash with one of
//! ours, now or in a later version.

use std::sync::Arc;

use glam::DVec3;
use rustc_hash::FxHashSet;

use super::pipeline::MATERIAL;
use crate::gpu::shader::{Cache, wgsl};
use crate::{Error, Gpu, Result};

pub const PREFIX: &str = "terrafan_";
/// The one function that a material can call.
const SHADE: &str = "shade";

/// WGSL that colours the land. It defines `material`, which returns linear light and alpha, and may
/// call `shade(albedo: vec3f) -> vec3f` for what the style's look makes of an albedo at that pixel.
///
/// ```wgsl
/// fn material(ground: Ground) -> vec4f {
///     return vec4(shade(mix(vec3(0.3), ground.albedo, ground.normal.z)), 1.0);
/// }
/// ```
///
/// `Ground` is:
///
/// ```wgsl
#[doc = include_str!("../../shaders/ground.wgsl")]
/// ```
///
/// Clones share their compiled pipelines.
#[derive(Debug, Clone)]
pub struct CustomMaterial {
    /// The world position, in metres, from which `Ground::position_m` is measured. That is an `f32`,
    /// so keep it near what is seen. It starts at zero.
    pub origin: DVec3,
    /// What is bound as groups 1 and up. They can be replaced by others of the same layouts.
    pub groups: Vec<wgpu::BindGroup>,
    pub(super) layouts: Vec<wgpu::BindGroupLayout>,
    pub(super) module: wgpu::ShaderModule,
    pub(super) pipelines: Arc<Cache<wgpu::RenderPipeline>>,
}

impl CustomMaterial {
    /// Compiles a material, whose own bindings are in groups 1 and up. The terrain takes five of the
    /// fragment stage's textures, one of its samplers and two of its uniform buffers.
    ///
    /// # Errors
    /// If the WGSL is not valid. The message has its line.
    pub fn new(
        gpu: &Gpu,
        wgsl: &str,
        groups: &[(&wgpu::BindGroupLayout, &wgpu::BindGroup)],
    ) -> Result<Self> {
        let source = wgpu::ShaderSource::Wgsl(source_with(wgsl).into());
        let descriptor = wgpu::ShaderModuleDescriptor { label: Some("material"), source };
        let module = (gpu.validated(|| gpu.device.create_shader_module(descriptor)))
            .map_err(|cause| Error::Material(cause.to_string()))?;
        let (layouts, groups) =
            groups.iter().map(|&(layout, group)| (layout.clone(), group.clone())).unzip();
        Ok(Self { origin: DVec3::ZERO, groups, layouts, module, pipelines: Arc::default() })
    }
}

fn is_separator(c: char) -> bool {
    !(c.is_alphanumeric() || c == '_')
}

/// The name that a line at the margin declares.
fn declared(line: &str) -> Option<&str> {
    let words = line.split("//").next()?.split(is_separator).filter(|word| !word.is_empty());
    let mut words =
        words.skip_while(|word| !["fn", "struct", "const", "override", "var"].contains(word));
    words.next().filter(|_| !line.starts_with(' '))?;
    words.find(|word| !["uniform", "storage", "private", "read"].contains(word))
}

/// The material comes first, so that errors have its own line numbers.
pub fn source_with(material: &str) -> String {
    let own = MATERIAL.source();
    let names =
        FxHashSet::from_iter(own.lines().filter_map(declared).filter(|name| *name != SHADE));
    let prefixed = own.split_inclusive(is_separator).flat_map(|word| {
        [if names.contains(word.trim_end_matches(is_separator)) { PREFIX } else { "" }, word]
    });
    let material = material.trim_start_matches('\u{feff}');
    [material, "\n", wgsl!("ground")].into_iter().chain(prefixed).collect()
}
