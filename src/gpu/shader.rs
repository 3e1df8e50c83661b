//! Shaders are files of `shaders/` joined together, after constants that Rust defines.
//!
//! No `if` or loop in them may depend on uniforms alone. Mesa 22's lavapipe would optimise and load
//! the shader again for every dispatch, at 2 ms each. Use an `override`, or `select`.

use std::convert::Infallible;
use std::sync::{Mutex, PoisonError};

use encase::ShaderType;
use glam::IVec2;
use rustc_hash::FxHashMap;

use super::Gpu;
use super::binding::BINDINGS;
use crate::geo::exact::OCTAVE;
use crate::geo::quadtree::{MAX_LEVELS, Quadtree};

/// Threads in a workgroup.
pub const GROUP_SIZE: u32 = 64;

/// The uniform of `shaders/quadtree.wgsl`.
#[derive(Debug, ShaderType)]
pub struct Grid {
    pub cells: IVec2,
    pub top_level: u32,
    pub zero: u32,
}

impl Grid {
    pub fn buffer(gpu: &Gpu, tree: Quadtree) -> wgpu::Buffer {
        let buffer = gpu.uniform::<Self>("grid");
        gpu.write(&buffer, &Self { cells: tree.cells, top_level: tree.top_level, zero: 0 });
        buffer
    }
}

/// The text of files in `shaders/`, by stem.
macro_rules! wgsl {
    ($($stem:literal),*) => {
        concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $stem, ".wgsl"))),*)
    };
}
pub(crate) use wgsl;

/// Rust constants as WGSL constants of the same name.
macro_rules! constants {
    ($($name:ident),*) => { &[$((stringify!($name), $name as u32)),*] };
}
pub(crate) use constants;

pub type Constants = &'static [(&'static str, u32)];

/// A shader module. Each has the quadtree and exact arithmetic.
#[derive(Debug, Clone, Copy)]
pub struct Shader {
    pub name: &'static str,
    pub constants: &'static [Constants],
    pub body: &'static [&'static str],
}

impl Shader {
    pub fn source(&self) -> String {
        let common: [Constants; 2] = [BINDINGS, constants![MAX_LEVELS, OCTAVE, GROUP_SIZE]];
        let constants = common.iter().chain(self.constants).copied().flatten();
        let declarations = constants.map(|(name, value)| format!("const {name} = {value}u;\n"));
        declarations.collect::<String>() + wgsl!("quadtree", "exact") + &self.body.concat()
    }

    pub fn module(&self, gpu: &Gpu) -> wgpu::ShaderModule {
        gpu.pipelines.modules.get(self.name.into(), || compile(gpu, self.name, self.source()))
    }

    /// The pipeline for a compute entry point, with values for its `override` constants.
    pub fn compute(
        &self,
        gpu: &Gpu,
        entry_point: &str,
        constants: &[(&str, f64)],
    ) -> wgpu::ComputePipeline {
        gpu.pipelines.compute.get(format!("{entry_point} {constants:?}"), || {
            gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry_point),
                layout: None,
                module: &self.module(gpu),
                entry_point: Some(entry_point),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants,
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            })
        })
    }
}

/// Compiles WGSL of the project's own. wgpu still checks every access, but does not count each loop's
/// rounds in 64 bits, which costs a tenth of the draw.
#[expect(unsafe_code, reason = "wgpu has no safe way to leave loops as they are")]
pub fn compile(gpu: &Gpu, name: &str, source: String) -> wgpu::ShaderModule {
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(name), source };
    let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..Default::default() };
    // SAFETY: every loop ends whatever a terrain's file holds. It runs over a list, or up the
    // quadtree's levels, or along a hash table that the CPU has left three quarters empty.
    unsafe { gpu.device.create_shader_module_trusted(descriptor, checks) }
}

/// What a device has compiled, so that each terrain and view after the first costs no compilation.
#[derive(Debug, Default)]
pub struct Pipelines {
    modules: Cache<wgpu::ShaderModule>,
    compute: Cache<wgpu::ComputePipeline>,
    pub render: Cache<wgpu::RenderPipeline>,
}

#[derive(Debug)]
pub struct Cache<T>(Mutex<FxHashMap<String, T>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Cache<T> {
    pub fn get(&self, key: String, make: impl FnOnce() -> T) -> T {
        let Ok(made) = self.try_get(key, || Ok::<_, Infallible>(make()));
        made
    }

    /// A failure is not kept. Other threads can make other values meanwhile.
    pub fn try_get<E>(&self, key: String, make: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = known().get(&key) {
            return Ok(value.clone());
        }
        let made = make()?;
        Ok(known().entry(key).or_insert(made).clone())
    }
}
