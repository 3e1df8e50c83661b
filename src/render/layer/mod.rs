//! The frame path: from a frame's views to their compute passes and draws, with no wait.

mod debug_mesh;
mod view_state;

use std::time::Duration;

pub(super) use self::view_state::FrameReadback;
use self::view_state::{FrameRecord, ViewState};
use super::draw::Fans;
use super::land_cover::LandCover;
use super::scene::Scene;
use super::textures::{
    Coarseness, Detail, ShadingErrorTest, TextureRequest, TextureSources, TextureStreamer,
};
use super::view::PreparedView;
use super::{DebugView, Drawing, LodPath, Style, View};
use crate::gpu::binding::Binding;
use crate::gpu::shader::Grid;
use crate::lod::budget::LodRequest;
use crate::lod::gpu::LodReadback;
use crate::streaming::LodBackend;
use crate::{Extent, Gpu, GpuMemory, Result, Selector, Terrain};

/// A terrain that is drawn in the caller's own render passes, among the caller's own geometry.
///
/// Each frame, [`Self::prepare`] records the compute passes of all views, and each [`Drawing`] then
/// draws one. The views share the resident tiles.
#[derive(Debug)]
pub struct Layer {
    pub(super) gpu: Gpu,
    pub(super) selector: Selector,
    /// The other path, while the two are being compared.
    twin: Option<Selector>,
    memory: GpuMemory,
    style: Style,
    /// For the plain look and for the natural one.
    texture_sources: [Option<TextureSources>; 2],
    /// Created for the look of the first frame, and again when that changes.
    textures: Option<TextureStreamer>,
    grid: wgpu::Buffer,
    pub(super) views: Vec<ViewState>,
    drawings: Vec<Drawing>,
}

impl Layer {
    /// Reads the terrain's coarsest tiles, for every look and shading. `memory` covers the tiles and
    /// one view, and each further view takes up to a third as much again.
    ///
    /// # Errors
    /// If the tiles cannot be read, or the device fails.
    pub fn new(gpu: &Gpu, terrain: &Terrain, memory: GpuMemory) -> Result<Self> {
        let mut layer = Self::with_path(gpu, terrain, LodPath::Gpu, memory)?;
        layer.selector.preload_lit()?;
        for style in [Style::default(), Style::plain(Default::default())] {
            layer.preload_textures(&style)?;
        }
        Ok(layer)
    }

    /// A layer that reads the coarsest tiles of a look or a shading in the first frame that has it.
    pub(super) fn with_path(
        gpu: &Gpu,
        terrain: &Terrain,
        path: LodPath,
        memory: GpuMemory,
    ) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            selector: Selector::new((path == LodPath::Gpu).then_some(gpu), terrain, memory)?,
            twin: None,
            memory,
            style: Style::default(),
            texture_sources: [None, None],
            textures: None,
            grid: Grid::buffer(gpu, terrain.quadtree()),
            views: Vec::new(),
            drawings: Vec::new(),
        })
    }

    /// Waits for every tile that some views need and that fits, so that the next frame of them is
    /// complete. It suits a loading screen or a cut. Without it, land sharpens over the first frames.
    ///
    /// # Errors
    /// As [`Self::prepare`], or if a tile cannot be read.
    pub fn load(&mut self, views: &[View], style: &Style) -> Result<()> {
        self.drawings.clear();
        if views.is_empty() {
            return Ok(());
        }
        let views = self.begin_still(views, style)?;
        let (texture_requests, lod_requests): (Vec<_>, Vec<_>) =
            views.iter().map(|view| (view.textures, &view.request)).unzip();
        self.get_textures().complete(&texture_requests, false)?;
        let results = self.selector.load_views(&lod_requests, false)?;
        for (view, result) in views.into_iter().zip(results.into_iter().flatten()) {
            self.selector.note(view.request, result);
        }
        Ok(())
    }

    /// Records the passes that choose each view's mesh, and returns what draws them, in the same
    /// order. `elapsed` is the time since the last frame, over which new tiles fade in. It waits neither
    /// for the disk nor for the device, and makes one submission, of its uploads.
    ///
    /// Give it all the views of a frame at once, each at the same index as before. Submit or drop
    /// `encoder`, and those that draw, before the next call. [`Style::antialias`] has no effect, since
    /// the samples are the target's.
    ///
    /// # Errors
    /// If a camera, a setting, a target or a material is not valid, or the device fails. A tile that
    /// cannot be read is retried, and reported in [`FrameStats::read_error`](crate::FrameStats::read_error).
    pub fn prepare(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        views: &[View],
        style: &Style,
        elapsed: Duration,
    ) -> Result<&[Drawing]> {
        self.drawings.clear();
        self.views.truncate(views.len());
        if views.is_empty() {
            return Ok(&[]);
        }
        self.collect_feedback(0)?;
        for (index, (view, coarseness)) in
            self.update_residency(views, style, elapsed)?.into_iter().enumerate()
        {
            self.views[index].profiler.begin_in(encoder);
            let (drawing, record) = self.encode_view(view, coarseness, encoder)?;
            let lod = self.record_readback(&record, encoder);
            let state = &mut self.views[index];
            let times = state.profiler.end(&self.gpu, encoder);
            state.frames_in_flight.push_back((record, FrameReadback { lod, times }));
            self.drawings.push(Drawing { stats: state.stats.clone(), ..drawing });
        }
        // They are submitted separately, or a dropped encoder would lose them.
        self.gpu.submit(None, None);
        Ok(&self.drawings)
    }

    /// What [`Self::prepare`] last returned, for a caller that draws somewhere else.
    pub fn drawings(&self) -> &[Drawing] {
        &self.drawings
    }

    /// The terrain that it draws.
    pub fn terrain(&self) -> &Terrain {
        self.selector.terrain()
    }

    fn preload_textures(&mut self, style: &Style) -> Result<&TextureSources> {
        let sources = &mut self.texture_sources[usize::from(style.is_natural())];
        let read = || TextureSources::read(self.selector.terrain(), self.memory, style);
        let preloaded = sources.take().map_or_else(read, Ok)?;
        Ok(sources.insert(preloaded))
    }

    pub(super) fn get_textures(&mut self) -> &mut TextureStreamer {
        self.textures.as_mut().expect("a frame has begun")
    }

    /// Applies `style`, and makes a state for each of `views`, which must not be empty.
    fn begin_frame(&mut self, views: &[View], style: &Style) -> Result<()> {
        style.check()?;
        (self.style, self.selector.light) = (*style, style.light);
        self.selector.hold(views.len(), views.iter().any(|view| view.settings.is_lit()))?;
        self.views.resize_with(views.len(), || ViewState::new(&self.gpu));
        self.twin.take_if(|_| style.debug != Some(DebugView::Differences));
        self.textures.take_if(|textures| textures.survey().is_some() != style.is_natural());
        if self.textures.is_none() {
            let (gpu, terrain) = (self.gpu.clone(), self.terrain().clone());
            let textures = TextureStreamer::new(&gpu, &terrain, self.preload_textures(style)?)?;
            self.textures = Some(textures);
        }
        Ok(())
    }

    /// Places `views` in the world. `request_lod` makes the request for the view with an index.
    fn prepare_views<'a>(
        &mut self,
        views: &[View<'a>],
        request_lod: impl Fn(&mut Selector, usize, &View) -> Result<LodRequest>,
    ) -> Result<Vec<PreparedView<'a>>> {
        let style = self.style;
        let land = self.get_textures().survey().map(|survey| LandCover::new(survey, &style));
        let prepare_view = |(index, view): (usize, &View<'a>)| {
            let request = request_lod(&mut self.selector, index, view)?;
            let projection = view.camera.projection(request.terrain.placement())?;
            let error_test = ShadingErrorTest {
                light: style.light,
                max_shading_error: request.settings.max_shading_error,
                land,
                has_own_normals: request.settings.is_lit(),
                is_custom: view.material.is_some(),
            };
            let detail = Detail::new(&request.terrain, &projection, request.max_error_px());
            let textures = TextureRequest { projection, detail, error_test };
            Ok(PreparedView { request, textures, target: view.target, material: view.material })
        };
        views.iter().enumerate().map(prepare_view).collect()
    }

    /// Discards the frames in flight, and places the views of a still image, whose tiles are yet to be
    /// loaded.
    pub(super) fn begin_still<'a>(
        &mut self,
        views: &[View<'a>],
        style: &Style,
    ) -> Result<Vec<PreparedView<'a>>> {
        self.views.iter_mut().for_each(|state| state.frames_in_flight.clear());
        self.begin_frame(views, style)?;
        self.prepare_views(views, |selector, index, view| {
            let camera = view.frozen.unwrap_or(view.camera);
            selector.request(index, camera, &view.settings, Extent::InView)
        })
    }

    /// Takes in the frames that have finished, as the first `finished_count` of each view are known to.
    pub(super) fn collect_feedback(&mut self, finished_count: usize) -> Result<()> {
        self.gpu.check()?;
        let Self { gpu, selector, views, .. } = self;
        views.iter_mut().try_for_each(|state| state.collect_feedback(gpu, selector, finished_count))
    }

    /// Advances the streams by one frame: fades pages, uploads those that have been read, and starts
    /// reading those that are missing. Returns the views, with how coarse their textures are.
    pub(super) fn update_residency<'a>(
        &mut self,
        views: &[View<'a>],
        style: &Style,
        elapsed: Duration,
    ) -> Result<Vec<(PreparedView<'a>, Coarseness)>> {
        self.begin_frame(views, style)?;
        self.selector.advance(&*self.gpu.executor, elapsed);
        let views = self.prepare_views(views, |selector, index, view| {
            let camera = view.frozen.unwrap_or(view.camera);
            selector.moving_request(index, camera, &view.settings, Extent::InView)
        })?;
        let requests = Vec::from_iter(views.iter().map(|view| view.textures));
        Ok(views.into_iter().zip(self.get_textures().advance(&requests, elapsed)).collect())
    }

    /// Records the passes that select a view's mesh, and builds the draw that follows them.
    pub(super) fn encode_view(
        &mut self,
        view: PreparedView,
        coarseness: Coarseness,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(Drawing, FrameRecord)> {
        let (request, traced_view) = (&view.request, self.style.traced_view());
        let is_drawn_from_cpu = matches!(self.selector.path, LodBackend::Cpu(_))
            || traced_view.is_some_and(DebugView::is_made_on_cpu);
        let tagged =
            is_drawn_from_cpu.then(|| self.select_tagged(request, traced_view)).transpose()?;

        let textures = self.textures.as_ref().expect("a frame has begun");
        let state = &mut self.views[request.view];
        let origin = view.material.map(|material| material.origin).unwrap_or_default();
        self.gpu
            .write(&state.scene, &Scene::new(&request.terrain, &view.textures, textures, origin));
        let resources = (textures.resources())
            .with_buffer(Binding::Grid, &self.grid)
            .with_buffer(Binding::Scene, &state.scene);
        let (texture_bytes, mut cpu_times) = (resources.bytes(), textures.take_work_times());
        let read_error =
            self.selector.get_read_error().or(textures.get_read_error()).map(Into::into);

        let fans = match (&tagged, &mut self.selector.path) {
            (Some(tagged), _) => Fans::Given(&tagged.mesh, &tagged.tags),
            (None, LodBackend::Gpu(lod)) => {
                Fans::Emitted(lod.encode(request, encoder, &mut state.profiler))
            }
            (None, LodBackend::Cpu(_)) => unreachable!("the CPU path gives a mesh"),
        };
        let drawing =
            state.drawing_cache.get_drawing(&self.gpu, fans, &view, &self.style, resources)?;
        cpu_times.extend(tagged.iter().flat_map(|tagged| tagged.times.iter().copied()));
        let record = FrameRecord {
            request: view.request,
            coarseness,
            texture_bytes,
            cpu_times,
            read_error,
            differing_triangles: tagged.as_ref().and_then(|tagged| tagged.differing_triangles),
            cpu_result: tagged.map(|tagged| tagged.result),
        };
        Ok((drawing, record))
    }

    /// Records the read-back of a frame's counters and feedback, if the device selects its mesh.
    pub(super) fn record_readback(
        &self,
        record: &FrameRecord,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Option<LodReadback> {
        match (&self.selector.path, &record.cpu_result) {
            (LodBackend::Gpu(lod), None) => Some(lod.record_readback(&record.request, encoder)),
            _ => None,
        }
    }
}
