//! One terrain, drawn a frame at a time.

mod poster;
mod still;

use std::time::Duration;

use glam::UVec2;

pub use self::poster::Band;
use super::layer::FrameReadback;
use super::targets::{Image, Targets};
use super::textures::Coarseness;
use super::view::PreparedView;
use super::{CustomMaterial, FrameStats, Layer, Style, View};
use crate::gpu::Gpu;
use crate::{
    Camera, GpuMemory, Light, LodSettings, Projection, Result, Selector, Terrain, Viewpoint,
};

/// How many frames of a moving picture the device may be behind.
const FRAMES_IN_FLIGHT: usize = 2;

/// Where the mesh is chosen. Drawing is always on the device.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum LodPath {
    /// The compute shaders.
    #[default]
    Gpu,
    /// The CPU reference.
    Cpu,
}

/// Draws a terrain into textures of its own, as still pictures or as a moving one.
#[derive(Debug)]
pub struct Renderer {
    /// What colours the land, in place of the style's look.
    pub material: Option<CustomMaterial>,
    layer: Layer,
    frozen: Option<Camera>,
    targets: Targets,
    /// The camera, settings and light of the last picture, if it was a still that needed no more.
    settled: Option<(Projection, LodSettings, Light)>,
}

impl Renderer {
    /// A renderer within the default memory.
    ///
    /// # Errors
    /// As [`Self::with_memory`].
    pub fn new(gpu: &Gpu, terrain: &Terrain, path: LodPath) -> Result<Self> {
        Self::with_memory(gpu, terrain, path, GpuMemory::default())
    }

    /// Loads the terrain's coarsest tiles.
    ///
    /// # Errors
    /// If they cannot be read, or the device fails.
    pub fn with_memory(
        gpu: &Gpu,
        terrain: &Terrain,
        path: LodPath,
        memory: GpuMemory,
    ) -> Result<Self> {
        Ok(Self {
            material: None,
            layer: Layer::with_path(gpu, terrain, path, memory)?,
            frozen: None,
            targets: Targets::new(gpu, UVec2::ONE)?,
            settled: None,
        })
    }

    /// What the frames' meshes are chosen by.
    pub fn selector(&mut self) -> &mut Selector {
        self.settled = None;
        &mut self.layer.selector
    }

    /// Has [`Self::stream`] choose its meshes for this camera, whichever one it draws them from, so
    /// that one can fly round a selection. `None` ends that.
    pub fn freeze(&mut self, camera: Option<Camera>) {
        self.frozen = camera;
    }

    /// Draws a still picture, and waits for it and for every tile that it needs. A view that does
    /// not fit the memory is drawn in parts. One that would pass [`LodSettings::max_triangles`], or
    /// whose parts still do not fit, is coarser, and its statistics say so.
    ///
    /// # Errors
    /// If the camera or a setting is out of range, a tile cannot be read, or the device fails.
    pub fn render(
        &mut self,
        camera: &dyn Viewpoint,
        settings: &LodSettings,
        style: &Style,
    ) -> Result<FrameStats> {
        let whole = camera.projection(self.layer.selector.terrain().placement())?;
        self.render_tiles(&whole, &[whole], settings, style, |_| Ok(()))
    }

    /// Submits the next frame of a moving picture, from the tiles that are resident. Worker threads
    /// read what earlier frames requested, and it fades in. Only the first frame of a look or a shading
    /// reads tiles itself: the few coarsest. `elapsed`
    /// is the time since the last frame.
    ///
    /// Returns the statistics of the newest frame that has finished since the last call. It waits
    /// for the device only when that is two frames behind.
    ///
    /// # Errors
    /// If the camera or a setting is out of range, those tiles cannot be read, or the device fails.
    /// Any other tile is retried, and reported in [`FrameStats::read_error`].
    pub fn stream(
        &mut self,
        camera: &dyn Viewpoint,
        settings: &LodSettings,
        style: &Style,
        elapsed: Duration,
    ) -> Result<Option<FrameStats>> {
        self.settled = None;
        let stats = self.wait_for_frames(FRAMES_IN_FLIGHT - 1)?;
        let (projection, material, frozen) =
            (self.aim(camera)?, self.material.clone(), self.frozen);
        let view = View {
            settings: *settings,
            material: material.as_ref(),
            frozen: frozen.as_ref().map(|camera| camera as &dyn Viewpoint),
            ..View::new(&projection, Targets::target(style.is_antialiased()))
        };
        let (view, coarseness) =
            self.layer.update_residency(&[view], style, elapsed)?.swap_remove(0);
        self.submit_frame(view, coarseness)?;
        Ok(stats)
    }

    /// Waits for the frames that [`Self::stream`] has submitted, and returns the statistics of the
    /// last, if there are any.
    ///
    /// # Errors
    /// If the device fails.
    pub fn finish(&mut self) -> Result<Option<FrameStats>> {
        self.wait_for_frames(0)
    }

    /// Waits until at most `max_in_flight` frames are unfinished. Returns the statistics of the newest
    /// that has finished since the last call.
    fn wait_for_frames(&mut self, max_in_flight: usize) -> Result<Option<FrameStats>> {
        let Some(state) = self.layer.views.first() else { return Ok(None) };
        let finished_count = state.frames_in_flight.len().saturating_sub(max_in_flight);
        if let Some(index) = finished_count.checked_sub(1) {
            state.frames_in_flight[index].1.times.wait(&self.layer.gpu)?;
        }
        self.layer.collect_feedback(finished_count)?;
        Ok(self.layer.views[0].stats.take())
    }

    /// Places a camera, and makes the textures its size.
    fn aim(&mut self, camera: &dyn Viewpoint) -> Result<Projection> {
        let projection =
            camera.projection(self.layer.selector.terrain().placement())?.with_own_depths();
        if self.targets.size != projection.size {
            self.targets = Targets::new(&self.layer.gpu, projection.size)?;
        }
        self.targets.projection = Some(projection);
        Ok(projection)
    }

    /// Selection and drawing are one submission.
    fn submit_frame(&mut self, view: PreparedView, coarseness: Coarseness) -> Result<()> {
        let (gpu, part) = (&self.layer.gpu.clone(), view.textures.projection.part);
        self.targets.prepare(gpu, part, view.target.samples > 1)?;
        let mut encoder = self.layer.views[0].profiler.begin(gpu);
        let (drawing, record) = self.layer.encode_view(view, coarseness, &mut encoder)?;
        let profiler = &mut self.layer.views[0].profiler;
        let mut pass = self.targets.begin(&mut encoder, part, profiler);
        drawing.draw(&mut pass);
        drawing.draw_sky(&mut pass);
        drop(pass);
        self.targets.resolve(&mut encoder, part, profiler);
        let lod = self.layer.record_readback(&record, &mut encoder);
        let state = &mut self.layer.views[0];
        let times = state.profiler.submit(gpu, encoder);
        state.frames_in_flight.push_back((record, FrameReadback { lod, times }));
        Ok(())
    }

    /// The texture that frames are drawn into, to sample or to copy. It is `Rgba8UnormSrgb`, and can
    /// be viewed as `Rgba8Unorm`. A frame of another size replaces it.
    pub fn texture(&self) -> &wgpu::Texture {
        self.targets.views[0].texture()
    }

    /// The last frame, in sRGB with opaque alpha.
    ///
    /// # Errors
    /// If the device fails.
    pub fn picture(&self) -> Result<Image<[u8; 4]>> {
        self.targets.read_colour(&self.layer.gpu)
    }

    /// The last frame's depth at pixel centres: metres along the view axis, or NaN where there is
    /// no land. Where an antialiased pixel shows several surfaces, it is that of the nearest.
    /// [`LodSettings::bound_depth`] says how accurate it is.
    ///
    /// # Errors
    /// If the device fails.
    pub fn depth(&self) -> Result<Image<f32>> {
        self.targets.read_depth(&self.layer.gpu)
    }
}
