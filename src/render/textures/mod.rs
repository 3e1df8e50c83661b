//! The texels that pixels are lit and coloured from: which pages a view needs, and keeping them on
//! the device.

mod imagery;
mod mip_selection;
mod shading;
mod shading_error;
mod storage;

use std::time::Duration;

use self::imagery::ImageryPool;
pub use self::mip_selection::{BLEND_PERCENT, Detail};
use self::shading::{ShadingPool, ShadingSource};
pub use self::shading_error::ShadingErrorTest;
use self::storage::TexelStorage;
use super::Style;
use crate::gpu::Gpu;
use crate::gpu::binding::{Binding, Resources};
use crate::lod::feedback::PageFeedback;
use crate::store::relief::Survey;
use crate::streaming::{Dependencies, PageSource, PageStreamer, PreloadedSource};
use crate::{GpuMemory, Imagery, Limit, Projection, Result, Terrain};

/// A view of the texels. Those that are drawn together have one light.
#[derive(Debug, Clone, Copy)]
pub struct TextureRequest {
    pub projection: Projection,
    pub detail: Detail,
    pub error_test: ShadingErrorTest,
}

/// How much coarser than a view needs the resident texels are.
#[derive(Debug, Clone, Copy)]
pub struct Coarseness {
    /// The largest size on screen of a texel that stands in for finer ones, or 1.
    pub texel_px: f64,
    /// How far the outlines of holes may be wrong, if more than the view allows.
    pub outline_px: Option<f64>,
    pub lacking: Limit,
    /// Whether some shadows are still those of an earlier sun.
    pub is_relighting: bool,
}

impl Coarseness {
    fn of<P: PageSource>(streamer: &PageStreamer<P>, requested: &PageFeedback) -> Self {
        let texel_px = streamer.times_short(requested).unwrap_or(1.0);
        Self { texel_px, outline_px: None, lacking: streamer.lacking(), is_relighting: false }
    }

    fn with_imagery(self, imagery: Self) -> Self {
        let is_worse = imagery.texel_px > self.texel_px;
        let lacking =
            if is_worse && self.outline_px.is_none() { imagery.lacking } else { self.lacking };
        Self { texel_px: self.texel_px.max(imagery.texel_px), lacking, ..self }
    }
}

/// The sources of one look's textures.
#[derive(Debug)]
pub struct TextureSources {
    shading: PreloadedSource<ShadingSource>,
    imagery: Option<PreloadedSource<Imagery>>,
    /// The slots in each atlas.
    max_slots: u32,
}

impl TextureSources {
    /// Reads the pinned pages for the look of `style`.
    pub fn read(terrain: &Terrain, memory: GpuMemory, style: &Style) -> Result<Self> {
        let is_natural = style.is_natural();
        let imagery = terrain.imagery().filter(|_| is_natural);
        let max_slots =
            memory.shading_slots(1 + u64::from(is_natural) + u64::from(imagery.is_some()));
        let shading =
            ShadingSource::new(terrain, max_slots, is_natural.then_some(style.light.azimuth_deg))?;
        let read_imagery = |imagery: &Imagery| {
            PreloadedSource::read(imagery.clone(), imagery.quadtree(), Dependencies::Parent)
        };
        Ok(Self {
            shading: PreloadedSource::read(shading, terrain.quadtree(), Dependencies::Parent)?,
            imagery: imagery.map(read_imagery).transpose()?,
            max_slots,
        })
    }
}

#[derive(Debug)]
pub struct TextureStreamer {
    shading: ShadingPool,
    imagery: Option<ImageryPool>,
    /// What is bound in place of imagery.
    blank: TexelStorage<bool>,
    nearest: wgpu::Sampler,
}

impl TextureStreamer {
    /// Uploads the pinned pages of `sources`.
    pub fn new(gpu: &Gpu, terrain: &Terrain, sources: &TextureSources) -> Result<Self> {
        Ok(Self {
            shading: ShadingPool::new(gpu, &sources.shading, sources.max_slots)?,
            imagery: (sources.imagery.as_ref())
                .map(|imagery| ImageryPool::new(gpu, terrain, imagery, sources.max_slots))
                .transpose()?,
            blank: TexelStorage::new(gpu, imagery::FORMATS, [false; 2]),
            nearest: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                lod_max_clamp: 0.0,
                ..Default::default()
            }),
        })
    }

    /// There is one under the natural look.
    pub fn survey(&self) -> Option<&Survey> {
        self.shading.streamer.source.relief.as_ref().map(|relief| &relief.survey)
    }

    /// The time that all threads have spent on new pages' horizons, and on shadows for a new sun,
    /// since this was last asked.
    pub fn take_work_times(&self) -> Vec<(&'static str, Duration)> {
        let source = &self.shading.streamer.source;
        let times = [("horizons", &source.horizon_time), ("shadows", &source.shadow_time)];
        times.into_iter().filter_map(|(name, time)| Some((name, time.take()?))).collect()
    }

    /// Those of the resident shading and imagery, so that no pixel searches the levels below.
    pub fn finest_levels(&self) -> [u32; 2] {
        [
            self.shading.streamer.finest_level(),
            self.imagery.as_ref().map_or(0, |pool| pool.streamer.finest_level()),
        ]
    }

    pub fn resources(&self) -> Resources {
        let (shading, imagery) = (
            &self.shading.storage,
            self.imagery.as_ref().map_or(&self.blank, |pool| &pool.storage),
        );
        Resources::default()
            .with_texture(Binding::ShadingSlots, &shading.table.slots)
            .with_atlas(Binding::Shading, &shading.atlases[0])
            .with_atlas(Binding::Relief, &shading.atlases[1])
            .with_texture(Binding::ImagerySlots, &imagery.table.slots)
            .with_atlas(Binding::Imagery, &imagery.atlases[0])
            .with_sampler(Binding::Nearest, &self.nearest)
    }

    /// Loads what some views need, and waits for it. With `give_up`, it returns nothing as soon as
    /// they are known not to fit.
    pub fn complete(
        &mut self,
        requests: &[TextureRequest],
        give_up: bool,
    ) -> Result<Option<Vec<Coarseness>>> {
        Ok(match (self.shading.complete(requests, give_up)?, &mut self.imagery) {
            (Some(shading), Some(pool)) => pool
                .complete(requests, &self.shading, give_up)?
                .map(|imagery| with_imagery(shading, imagery)),
            (shading, _) => shading,
        })
    }

    /// Moves on by one frame without waiting.
    pub fn advance(&mut self, requests: &[TextureRequest], elapsed: Duration) -> Vec<Coarseness> {
        let shading = self.shading.advance(requests, elapsed);
        let Some(pool) = &mut self.imagery else { return shading };
        with_imagery(shading, pool.advance(requests, &self.shading, elapsed))
    }

    pub fn get_read_error(&self) -> Option<&str> {
        (self.shading.get_read_error()).or_else(|| self.imagery.as_ref()?.streamer.get_read_error())
    }
}

fn with_imagery(shading: Vec<Coarseness>, imagery: Vec<Coarseness>) -> Vec<Coarseness> {
    shading.into_iter().zip(imagery).map(|(own, imagery)| own.with_imagery(imagery)).collect()
}
