//! The options that commands share.

use std::panic::resume_unwind;

use terrafan::glam::UVec2;
use terrafan::{
    Baker, Camera, Criterion, Gpu, GpuMemory, Light, LodPath, LodSettings, LodStats, Stitch,
    Terrain,
};

use super::Failure;
use super::diagnostics::{describe_limit, warn_if_underground};
use super::framing::Framing;
use super::input::{Input, Opened};
use super::light::LightArgs;
use super::pipeline_warmup::warm_up_pipelines;
use super::values::positive;

/// Whether the CPU takes longer to bake a grid than it takes to open a device.
fn is_large(size: UVec2) -> bool {
    size.as_u64vec2().element_product() > 1 << 22
}

/// Where the work is done.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct Where {
    /// Bake and select with the shaders or with the CPU reference [default: the shaders, but a
    /// software adapter leaves the bake to the CPU]
    #[arg(long, value_enum)]
    lod: Option<LodPath>,
    /// The graphics adapter: its number, or part of its name or kind. One that matches none lists
    /// them [default: a discrete GPU, if there is one]
    #[arg(long, value_name = "NAME")]
    pub adapter: Option<String>,
}

impl Where {
    pub fn path(&self) -> LodPath {
        self.lod.unwrap_or_default()
    }

    pub fn open(&self) -> Result<Gpu, Failure> {
        Ok(Gpu::open(self.adapter.as_deref())?)
    }

    /// The device, unless the CPU is to do everything.
    pub fn gpu(&self) -> Result<Option<Gpu>, Failure> {
        (self.path() == LodPath::Gpu).then(|| self.open()).transpose()
    }

    pub fn baker(&self, gpu: Option<&Gpu>) -> Baker {
        match (self.lod, gpu) {
            (None, Some(gpu)) => Baker::suited_to(gpu),
            (Some(LodPath::Gpu), Some(gpu)) => Baker::Gpu(gpu.clone()),
            _ => Baker::Cpu,
        }
    }

    /// The baker for a command that draws nothing, and so can do without an adapter.
    pub fn baker_alone(&self, size: UVec2) -> Result<Baker, Failure> {
        let gpu = if self.lod.is_some() || self.adapter.is_some() {
            self.gpu()?
        } else if is_large(size) {
            Gpu::new().ok()
        } else {
            None
        };
        Ok(self.baker(gpu.as_ref()))
    }
}

/// A terrain, a camera on it, and how finely to draw.
#[derive(Debug, clap::Args)]
pub struct View {
    #[command(flatten)]
    pub work: Where,
    #[command(flatten)]
    pub input: Input,
    /// Multiply heights by this. The bound holds for the result
    #[arg(long, value_name = "K", default_value_t = 1.0, value_parser = positive)]
    pub exaggeration: f64,

    #[command(flatten)]
    pub framing: Framing,

    /// The furthest that the drawn surface may be from the true one, in pixels
    #[arg(long, value_name = "PX", default_value_t = 1.0, help_heading = "Detail")]
    max_error: f64,
    /// Exit with 1, and write nothing, if the error bound exceeds --max-error or there is no bound
    #[arg(long, help_heading = "Detail")]
    strict: bool,
    /// The test that decides where to refine
    #[arg(long, value_enum, default_value_t, help_heading = "Detail")]
    criterion: Criterion,
    /// How cracks between levels are closed
    #[arg(long, value_enum, default_value_t, help_heading = "Detail")]
    stitch: Stitch,
    /// Switch morphing off
    #[arg(long, help_heading = "Detail")]
    no_morph: bool,
    /// Loosen the bound if the mesh may need more triangles than this
    #[arg(long, value_name = "N", help_heading = "Detail")]
    max_triangles: Option<u32>,
    /// The most device memory to use, apart from the picture's own
    #[arg(long, value_name = "MIB", default_value_t = GpuMemory::default().mib(), help_heading = "Detail")]
    gpu_memory: u32,

    #[command(flatten)]
    light: LightArgs,
}

/// What a view's options come to.
pub struct Loaded {
    pub terrain: Terrain,
    pub camera: Camera,
    pub settings: LodSettings,
    pub memory: GpuMemory,
}

impl View {
    pub fn light(&self) -> Light {
        self.light.light()
    }

    pub fn settings(&self) -> terrafan::Result<LodSettings> {
        let settings = LodSettings {
            criterion: self.criterion,
            stitch: self.stitch,
            morph: !self.no_morph,
            max_triangles: self.max_triangles.unwrap_or(LodSettings::NO_BUDGET),
            ..self.light.settings(self.max_error)
        };
        settings.check().map(|()| settings)
    }

    pub fn memory(&self) -> terrafan::Result<GpuMemory> {
        GpuMemory::from_mib(self.gpu_memory)
    }

    /// Under `--strict`, fails unless `stats` has an error bound within `--max-error`.
    pub fn check_strict(&self, stats: &LodStats) -> Result<(), Failure> {
        if !self.strict || stats.error_bound_px.is_some_and(|bound_px| bound_px <= self.max_error) {
            return Ok(());
        }
        let reason = match stats.limited_by.filter(|_| self.criterion == Criterion::Bounded) {
            Some(limit) => describe_limit(limit, &self.settings()?, self.memory()?),
            None => "is guaranteed only by --criterion bounded".into(),
        };
        let bound = stats.error_bound_px.map_or("no error bound".into(), |bound_px| {
            format!("an error bound of {bound_px:.4} px")
        });
        Err(Failure::Failed(format!(
            "--strict: --max-error {:?} {reason}; the mesh has {bound}",
            self.max_error
        )))
    }

    /// Rejects `--strict` for a command that writes no still image or mesh.
    pub fn reject_strict(&self, command_name: &str) -> Result<(), Failure> {
        if self.strict {
            return Err(Failure::Usage(format!(
                "--strict applies to render, fly, mesh and verify, not to {command_name}"
            )));
        }
        Ok(())
    }

    /// Checks the settings and the input's headers, then calls `open_device`, and only then bakes.
    /// Warns if the eye is under the ground.
    pub fn load<D>(
        &self,
        open_device: impl FnOnce() -> Result<D, Failure>,
        gpu: impl Fn(&D) -> Option<&Gpu>,
    ) -> Result<(Loaded, D), Failure> {
        let (loaded, device) = self.load_opened(self.open_input()?, open_device, gpu)?;
        warn_if_underground(&loaded.terrain, &loaded.camera)?;
        Ok((loaded, device))
    }

    /// Checks the settings, and reads the input's headers.
    pub fn open_input(&self) -> Result<Opened, Failure> {
        self.settings()?;
        self.light().check()?;
        self.memory()?;
        self.input.open()
    }

    /// The rest of [`Self::load`] after [`Self::open_input`], with no warning about the camera.
    pub fn load_opened<D>(
        &self,
        opened: Opened,
        open_device: impl FnOnce() -> Result<D, Failure>,
        gpu: impl Fn(&D) -> Option<&Gpu>,
    ) -> Result<(Loaded, D), Failure> {
        let (settings, memory) = (self.settings()?, self.memory()?);
        let device = open_device()?;
        let (gpu, meta) = (gpu(&device), opened.metadata().clone());
        let terrain = std::thread::scope(|scope| {
            let baking = scope.spawn(|| self.input.terrain(opened, &self.work.baker(gpu)));
            if let Some(gpu) =
                gpu.filter(|_| self.work.path() == LodPath::Gpu && is_large(meta.size))
            {
                // Any fault in this comes up again with the real terrain.
                let _ = warm_up_pipelines(gpu, meta, self);
            }
            baking.join().unwrap_or_else(|panic| resume_unwind(panic))
        })?;
        let terrain =
            terrain.exaggerated(self.exaggeration).map_err(|error| self.input.failure(error))?;
        let camera = self.framing.camera(&terrain)?;
        self.input.print_notes(terrain.metadata());
        Ok((Loaded { terrain, camera, settings, memory }, device))
    }
}
