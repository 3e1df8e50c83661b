//! What happens when a view wants more nodes than there is room for.
//!
//! Within a frame, the finest levels are dropped whole, going by their counts alone. That mesh is
//! watertight and its bound is known, but it is coarsest where it matters most, so a caller that can
//! wait looks for the tightest bound that fits instead.

use super::backface::BackfaceCullRange;
use super::result::{Limit, LodResult, LodStats};
use super::settings::PipelineKey;
use super::stages::dispatches;
use super::view::{View, guard_px, rounding_px};
use super::{Criterion, Extent, Light, LodSettings, Shading};
use crate::geo::Projection;
use crate::geo::exact::OCTAVE;
use crate::{Error, Result, Terrain, Viewpoint};

/// A rasteriser places vertices no more finely than this.
const TIGHTEST_PX: f64 = 1.0 / 256.0;

/// Under Phong and Gouraud shading, a budget loosens the light this many times before it touches the
/// bound.
const LIGHT_FIRST: f64 = 32.0;

/// The split nodes whose triangles fit one storage buffer within wgpu's default limits.
const MAX_LIST_NODES: u32 = 1_833_333;

/// The most triangles that this many split nodes make: they leave `3n + 1` quadrants of two each.
pub fn max_triangle_count(nodes: u32) -> u32 {
    6 * nodes + 2
}

/// One camera's selection, tried at whatever bound and capacity it takes.
#[derive(Debug, Clone)]
pub struct LodRequest {
    pub terrain: Terrain,
    pub projection: Projection,
    pub settings: LodSettings,
    pub light: Light,
    pub cull_range: BackfaceCullRange,
    pub extent: Extent,
    /// Which of the views that share the pages it is for.
    pub view: usize,
    /// How many times a budget has loosened the tests of light.
    pub looser: f64,
    /// The most split nodes that there is memory for.
    memory_nodes: u32,
    limited_by: Option<Limit>,
}

impl LodRequest {
    pub fn new(
        terrain: &Terrain,
        camera: &dyn Viewpoint,
        (settings, light): (&LodSettings, &Light),
        extent: Extent,
        memory_nodes: u32,
    ) -> Result<Self> {
        settings.check()?;
        light.check()?;
        let projection = camera.projection(terrain.placement())?;
        let tightest_px = TIGHTEST_PX.max(2.0 * rounding_px(terrain, &projection));
        let limited_by = (settings.max_error_px < tightest_px || !terrain.has_valid_step())
            .then_some(Limit::Precision);
        let max_error_px = settings.max_error_px.min(projection.radius_px()).max(tightest_px);
        let settings = LodSettings { max_error_px, ..*settings };
        let request = Self {
            terrain: terrain.clone(),
            projection,
            settings,
            light: *light,
            cull_range: BackfaceCullRange::default(),
            looser: 1.0,
            extent,
            view: 0,
            memory_nodes: memory_nodes.min(MAX_LIST_NODES),
            limited_by,
        };
        let pinned_count = terrain.quadtree().pinned_count();
        if request.node_budget() < pinned_count {
            let option = match request.node_limit() {
                Limit::Memory => "--gpu-memory".into(),
                _ => format!("--max-triangles to {} or more", max_triangle_count(pinned_count)),
            };
            return Err(Error::TooLarge(format!(
                "the budget is too small to join this globe at its seam; raise {option}"
            )));
        }
        Ok(request)
    }

    /// The same for a part of the picture.
    pub fn within(&self, projection: Projection) -> Self {
        Self { projection, ..self.clone() }
    }

    pub fn max_error_px(&self) -> f64 {
        self.settings.max_error_px
    }

    pub fn max_shading_error(&self) -> f64 {
        self.settings.max_shading_error * if self.settings.is_lit() { self.looser } else { 1.0 }
    }

    fn nodes_for_triangles(&self) -> u32 {
        (self.settings.max_triangles - max_triangle_count(0))
            / (max_triangle_count(1) - max_triangle_count(0))
    }

    /// The most split nodes that the budgets of triangles and of memory allow.
    pub fn node_budget(&self) -> u32 {
        let nodes = self.nodes_for_triangles().min(self.memory_nodes);
        u64::from(nodes).min(self.terrain.quadtree().node_count()) as u32
    }

    /// Which of the two budgets is the tighter.
    pub fn node_limit(&self) -> Limit {
        if self.memory_nodes < self.nodes_for_triangles() { Limit::Memory } else { Limit::Budget }
    }

    /// How many times the light is loosened before the bound is.
    fn light_first(&self) -> f64 {
        if self.settings.shading == Shading::Pixel { 1.0 } else { LIGHT_FIRST }
    }

    /// The most that [`Self::loosened`] can do.
    pub fn loosest(&self) -> f64 {
        let px = self.projection.radius_px() / self.settings.max_error_px;
        px * self.light_first().max(self.looser)
    }

    /// The same request, some times looser for the sake of [`Self::node_budget`].
    pub fn loosened(&self, times: f64) -> Self {
        let (looser, limited_by) = (times.min(self.loosest()), Some(self.node_limit()));
        let max_error_px = self.settings.max_error_px * (looser / self.light_first()).max(1.0);
        let settings = LodSettings { max_error_px, ..self.settings };
        Self { settings, looser, limited_by, ..self.clone() }
    }

    /// The same request, reported as coarser because of `limit`.
    pub fn with_limit(self, limit: Limit) -> Self {
        Self { limited_by: Some(limit), ..self }
    }

    pub fn key(&self) -> PipelineKey {
        let curved = self.terrain.placement().ellipsoid().is_some();
        let parallel = self.projection.is_parallel;
        let LodSettings { criterion, stitch, shading, light_test, .. } = self.settings;
        // Whatever makes no difference has one value, so that it makes no more pipelines.
        let (light_test, material) = if shading == Shading::Pixel {
            Default::default()
        } else {
            (light_test, self.light.material)
        };
        PipelineKey { criterion, stitch, shading, light_test, material, curved, parallel }
    }

    pub fn uniform(&self, capacity: u32) -> View {
        View::new(self, capacity)
    }

    /// `lacking` is why pages are missing, if they are.
    pub fn stats(&self, result: &LodResult, lacking: Limit) -> LodStats {
        let (max_error_px, counts) = (self.settings.max_error_px, &result.counts);
        let dropped = result.finest_level.checked_sub(1).map(|level| level as usize);
        let excess =
            dropped.map_or(0, |level| counts.worst[level]).max(result.shortfall.unwrap_or(0));
        let bound_px = max_error_px * (f64::from(excess) / f64::from(OCTAVE)).exp2();
        let proven = self.settings.criterion == Criterion::Bounded
            && self.terrain.has_valid_step()
            && bound_px <= guard_px(&self.projection, max_error_px);
        LodStats {
            triangles: counts.triangles,
            fans: counts.fans,
            nodes_visited: 1 + 4 * counts.selected[1..].iter().sum::<u32>(),
            nodes_forced: counts.forced.iter().sum(),
            constraint_iterations: counts.raised_levels.count_ones(),
            dispatches: dispatches(self.terrain.quadtree()),
            max_error_px,
            max_shading_error: self.max_shading_error(),
            error_bound_px: proven.then_some(bound_px),
            limited_by: (result.shortfall.map(|_| lacking))
                .or(self.limited_by)
                .or(dropped.map(|_| self.node_limit())),
            overflowed: dropped.is_some(),
        }
    }

    /// The tightest loosening of this request, to within a tenth, for which `fits` is true. It is the
    /// loosest if there is none. This request itself is taken not to fit.
    pub fn loosen_until(&self, mut fits: impl FnMut(&Self) -> Result<bool>) -> Result<Self> {
        let (mut too_tight, mut loose_enough) = (1.0, self.loosest());
        while loose_enough > 1.1 * too_tight {
            let times = (loose_enough * too_tight).sqrt();
            *(if fits(&self.loosened(times))? { &mut loose_enough } else { &mut too_tight }) =
                times;
        }
        Ok(self.loosened(loose_enough))
    }

    /// Loosens the bound until the lists hold the mesh. `frame` selects with a request and reports;
    /// its last call is with the request as it is left.
    pub fn settle(
        &mut self,
        mut frame: impl FnMut(&Self) -> Result<LodResult>,
    ) -> Result<LodResult> {
        let result = frame(self)?;
        if !result.overflowed() {
            return Ok(result);
        }
        *self = self.loosen_until(|request| Ok(!frame(request)?.overflowed()))?;
        frame(self)
    }
}
