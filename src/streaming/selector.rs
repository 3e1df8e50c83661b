//! Chooses meshes from a terrain, streaming in the geometry that they need.

use std::sync::Arc;
use std::time::Duration;

use super::budget_controller::LodBudgetController;
use super::ground_tiles::Ground;
use super::{Dependencies, GpuMemory, LodBackend, PageSource, PageStreamer, PreloadedSource};
use crate::geo::page::Page;
use crate::lod::backface::OpeningSpheres;
use crate::lod::budget::LodRequest;
use crate::lod::cpu::CpuLod;
use crate::lod::feedback::PageFeedback;
use crate::lod::gpu::GpuLod;
use crate::lod::result::LodResult;
use crate::store::pages::Geometry;
use crate::{
    Executor, Extent, Gpu, Light, Limit, LodSettings, LodStats, Matrix, Result, Selection, Terrain,
    Viewpoint,
};

/// A terrain's geometry, with its normals if it is `lit` at the vertices.
#[derive(Debug)]
pub struct GeometrySource {
    terrain: Terrain,
    lit: bool,
}

impl PageSource for GeometrySource {
    type Page = Geometry;

    fn read(&self, page: Page) -> Result<Geometry> {
        if self.lit { self.terrain.lit_geometry(page) } else { self.terrain.geometry(page) }
    }
}

impl GeometrySource {
    fn preload(terrain: &Terrain, lit: bool) -> Result<PreloadedSource<Self>> {
        let source = Self { terrain: terrain.clone(), lit };
        PreloadedSource::read(source, terrain.quadtree(), Dependencies::Forced)
    }
}

/// A backend that holds the pinned pages of `source`, and its stream.
fn create_backend(
    gpu: Option<&Gpu>,
    source: &PreloadedSource<GeometrySource>,
    memory: GpuMemory,
) -> Result<(LodBackend, PageStreamer<GeometrySource>)> {
    let (tree, lit) = (source.source.terrain.quadtree(), source.source.lit);
    let mut backend = match gpu {
        Some(gpu) => LodBackend::Gpu(Box::new(GpuLod::new(gpu, tree, lit))),
        None => LodBackend::Cpu(Box::new(CpuLod::new(tree))),
    };
    let streamer = PageStreamer::new(source, memory.geometry_slots(gpu, lit), &mut backend)?;
    Ok((backend, streamer))
}

/// Chooses meshes for cameras, with the compute shaders or with the CPU reference. Both choose the
/// same, bit for bit.
#[derive(Debug)]
pub struct Selector {
    /// What meshes are refined for under Phong and Gouraud shading. A renderer sets it for each
    /// frame.
    pub light: Light,
    terrain: Terrain,
    memory: GpuMemory,
    pub(crate) path: LodBackend,
    pub(super) streamer: PageStreamer<GeometrySource>,
    /// The geometry without normals, and with them once that has been preloaded.
    unlit_source: PreloadedSource<GeometrySource>,
    lit_source: Option<PreloadedSource<GeometrySource>>,
    openings: Arc<OpeningSpheres>,
    /// By view. The public calls have just one.
    watches: Vec<LodBudgetController>,
}

impl Selector {
    /// One that uses the compute shaders, within the default memory.
    ///
    /// # Errors
    /// As [`Self::new`].
    pub fn on_gpu(gpu: &Gpu, terrain: &Terrain) -> Result<Self> {
        Self::new(Some(gpu), terrain, GpuMemory::default())
    }

    /// One that uses the CPU reference, within the default memory.
    ///
    /// # Errors
    /// As [`Self::new`].
    pub fn on_cpu(terrain: &Terrain) -> Result<Self> {
        Self::new(None, terrain, GpuMemory::default())
    }

    /// With no device it uses the CPU reference, which holds as many pages as `memory` would.
    ///
    /// # Errors
    /// If the terrain's coarsest tiles cannot be read, or the device fails.
    pub fn new(gpu: Option<&Gpu>, terrain: &Terrain, memory: GpuMemory) -> Result<Self> {
        let unlit_source = GeometrySource::preload(terrain, false)?;
        let (path, streamer) = create_backend(gpu, &unlit_source, memory)?;
        let (light, openings) = (Light::default(), Arc::new(OpeningSpheres::new(terrain)?));
        Ok(Self {
            light,
            terrain: terrain.clone(),
            memory,
            path,
            streamer,
            unlit_source,
            lit_source: None,
            openings,
            watches: Vec::new(),
        })
    }

    /// Reads the pinned pages with normals, if it has not yet.
    pub(crate) fn preload_lit(&mut self) -> Result<()> {
        if self.lit_source.is_none() {
            self.lit_source = Some(GeometrySource::preload(&self.terrain, true)?);
        }
        Ok(())
    }

    /// Makes ready for some views, which are `lit` at the vertices or not. If the resident pages are of
    /// the other kind, it starts again from the coarsest.
    pub(crate) fn hold(&mut self, views: usize, lit: bool) -> Result<()> {
        self.watches.resize_with(views, || {
            LodBudgetController::new(Ground::new(&self.terrain, &self.openings))
        });
        if let LodBackend::Gpu(lod) = &mut self.path {
            lod.lists.truncate(views);
        }
        if self.streamer.source.lit != lit {
            let gpu =
                if let LodBackend::Gpu(lod) = &self.path { Some(lod.gpu.clone()) } else { None };
            if lit {
                self.preload_lit()?;
            }
            let source = self.lit_source.as_ref().filter(|_| lit).unwrap_or(&self.unlit_source);
            (self.path, self.streamer) = create_backend(gpu.as_ref(), source, self.memory)?;
        }
        Ok(())
    }

    /// The terrain that it chooses from.
    pub fn terrain(&self) -> &Terrain {
        &self.terrain
    }

    /// Chooses the mesh for a camera, and waits for the tiles that it needs. If it would not fit
    /// the memory or [`LodSettings::max_triangles`], it is coarser, and its statistics say so.
    ///
    /// # Errors
    /// If the camera or a setting is out of range, a tile cannot be read, or the device fails.
    pub fn select(
        &mut self,
        camera: &dyn Viewpoint,
        settings: &LodSettings,
        extent: Extent,
    ) -> Result<Selection> {
        self.hold(1, settings.is_lit())?;
        let mut request = self.request(0, camera, settings, extent)?;
        let result = request.settle(|request| self.load_view(request))?;
        self.selection(&request, &result)
    }

    /// Chooses a mesh as a moving picture does: in one pass, from the tiles that are resident now,
    /// with their fades.
    ///
    /// # Errors
    /// If the camera or a setting is out of range, or the device fails.
    pub fn select_resident(
        &mut self,
        camera: &dyn Viewpoint,
        settings: &LodSettings,
        extent: Extent,
    ) -> Result<Selection> {
        self.hold(1, settings.is_lit())?;
        let request = self.moving_request(0, camera, settings, extent)?;
        let result = self.path.run(&request)?;
        self.selection(&request, &result)
    }

    /// Takes on another selector's resident tiles, their fades, its light and its bound in force, so that
    /// [`Self::select_resident`] gives the same. It must have the same terrain and memory.
    ///
    /// # Errors
    /// If a tile cannot be read, or the device fails.
    pub fn mirror(&mut self, other: &Self) -> Result<()> {
        self.hold(other.watches.len(), other.streamer.source.lit)?;
        for (own, other) in self.watches.iter_mut().zip(&other.watches) {
            own.ground.mirror(&other.ground);
            own.looser = other.looser;
        }
        (self.light, self.streamer.allocator.is_short) =
            (other.light, other.streamer.allocator.is_short);
        self.streamer.mirror(&other.streamer.residency, &mut self.path)
    }

    /// The matrix alone of [`Self::select_resident`], which is quicker to bring back.
    ///
    /// # Errors
    /// As that.
    pub fn resident_matrix(
        &mut self,
        camera: &dyn Viewpoint,
        settings: &LodSettings,
    ) -> Result<Matrix> {
        self.hold(1, settings.is_lit())?;
        let request = self.moving_request(0, camera, settings, Extent::InView)?;
        let result = self.path.run(&request)?;
        self.path.matrix(&result)
    }

    /// A request that has waited for the tile beneath the eye, and is as tight as was asked.
    pub(crate) fn request(
        &mut self,
        view: usize,
        camera: &dyn Viewpoint,
        settings: &LodSettings,
        extent: Extent,
    ) -> Result<LodRequest> {
        self.watches[view].ground.complete(&camera.projection(self.terrain.placement())?)?;
        self.watches[view].looser = 1.0;
        self.moving_request(view, camera, settings, extent)
    }

    pub(crate) fn moving_request(
        &self,
        view: usize,
        camera: &dyn Viewpoint,
        settings: &LodSettings,
        extent: Extent,
    ) -> Result<LodRequest> {
        let (nodes, LodBudgetController { ground, looser, .. }) =
            (self.memory.nodes(), &self.watches[view]);
        let mut request =
            LodRequest::new(&self.terrain, camera, (settings, &self.light), extent, nodes)?;
        (request.view, request.cull_range) = (view, ground.cull_range(&request.projection));
        Ok(if *looser > 1.0 { request.loosened(*looser) } else { request })
    }

    /// How far a page has faded in. One that is missing has zero.
    pub(crate) fn fade_of(&self, page: Page) -> u32 {
        self.streamer.residency.get(&page).map_or(0, |resident| resident.fade)
    }

    pub(crate) fn stats(&self, request: &LodRequest, result: &LodResult) -> LodStats {
        request.stats(result, self.streamer.lacking())
    }

    fn selection(&mut self, request: &LodRequest, result: &LodResult) -> Result<Selection> {
        let (mesh, matrix) = (self.path.mesh()?, self.path.matrix(result)?);
        Ok(Selection { mesh, matrix, stats: self.stats(request, result) })
    }

    /// Selects and loads in turn until no view needs more. With `give_up`, it returns nothing as soon as
    /// they are known not to fit the memory.
    pub(crate) fn load_views(
        &mut self,
        requests: &[&LodRequest],
        give_up: bool,
    ) -> Result<Option<Vec<LodResult>>> {
        let select_all = |_: &PageStreamer<_>, backend: &mut LodBackend| {
            let results: Vec<_> =
                requests.iter().map(|request| backend.run(request)).collect::<Result<_>>()?;
            let overflows_memory = |(request, result): (&&LodRequest, &LodResult)| {
                result.overflowed() && request.node_limit() == Limit::Memory
            };
            if give_up && requests.iter().zip(&results).any(overflows_memory) {
                return Ok((None, PageFeedback::default()));
            }
            let feedback = PageFeedback::of_all(results.iter().map(|result| &result.feedback));
            Ok((Some(results), feedback))
        };
        Ok(self.streamer.load_all(&mut self.path, give_up, select_all)?.flatten())
    }

    /// The same for one view, whether it fits or not.
    pub(crate) fn load_view(&mut self, request: &LodRequest) -> Result<LodResult> {
        Ok(self.load_views(&[request], false)?.expect("it does not give up").swap_remove(0))
    }

    pub(crate) fn get_read_error(&self) -> Option<&str> {
        self.streamer.get_read_error()
    }

    /// Takes in what a frame found, for [`Self::advance`] to act on.
    pub(crate) fn note(&mut self, request: LodRequest, result: LodResult) {
        if let Some(watch) = self.watches.get_mut(request.view) {
            (watch.last, watch.is_new) = (Some((request, result)), true);
        }
    }

    /// Moves on by one frame of a moving picture.
    pub(crate) fn advance(&mut self, executor: &dyn Executor, elapsed: Duration) {
        self.watches.iter_mut().for_each(|watch| watch.advance(executor, &mut self.path));
        let results = self.watches.iter().flat_map(|watch| &watch.last);
        let feedback = PageFeedback::of_all(results.map(|(_, result)| &result.feedback));
        self.streamer.advance(executor, &mut self.path, &feedback, elapsed);
    }
}
