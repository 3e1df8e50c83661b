//! The imagery's pages on the device, and which of them a view needs.

use std::time::Duration;

use glam::IVec2;
use wgpu::TextureFormat;

use super::shading::ShadingPool;
use super::storage::{TexelStorage, Texels};
use super::{Coarseness, TextureRequest, mip_selection::sight};
use crate::geo::page::{Page, SAMPLES_IN_PAGE};
use crate::gpu::Gpu;
use crate::lod::feedback::PageFeedback;
use crate::streaming::{PageSource, PageStreamer, PreloadedSource};
use crate::{Imagery, Result, Terrain};

pub const FORMATS: [TextureFormat; 2] = [TextureFormat::Rgba8UnormSrgb; 2];

/// A page's note is whether any of it is opaque.
impl PageSource for Imagery {
    type Page = Texels<bool>;

    fn read(&self, page: Page) -> Result<Texels<bool>> {
        let texels = self.page(page)?;
        let note = texels.is_some();
        Ok(Texels {
            layers: [texels.unwrap_or_else(|| vec![0; SAMPLES_IN_PAGE]), Vec::new()],
            note,
        })
    }
}

#[derive(Debug)]
pub struct ImageryPool {
    terrain: Terrain,
    pub storage: TexelStorage<bool>,
    pub streamer: PageStreamer<Imagery>,
}

impl ImageryPool {
    pub fn new(
        gpu: &Gpu,
        terrain: &Terrain,
        source: &PreloadedSource<Imagery>,
        max_slots: u32,
    ) -> Result<Self> {
        let mut storage = TexelStorage::new(gpu, FORMATS, [true, false]);
        let streamer = PageStreamer::new(source, max_slots, &mut storage)?;
        Ok(Self { terrain: terrain.clone(), storage, streamer })
    }

    /// As [`ShadingPool::complete`], whose pages say how high the land is.
    pub fn complete(
        &mut self,
        requests: &[TextureRequest],
        shading: &ShadingPool,
        give_up: bool,
    ) -> Result<Option<Vec<Coarseness>>> {
        let get_feedback = |streamer: &PageStreamer<_>, storage: &mut TexelStorage<_>| {
            let list = |ask| list_requests(&self.terrain, streamer, storage, ask, shading);
            let page_requests = Vec::from_iter(requests.iter().map(list));
            let feedback = PageFeedback::of_all(&page_requests);
            Ok((page_requests, feedback))
        };
        let page_requests = self.streamer.load_all(&mut self.storage, give_up, get_feedback)?;
        Ok(page_requests.map(|page_requests| self.coarseness(&page_requests)))
    }

    pub fn advance(
        &mut self,
        requests: &[TextureRequest],
        shading: &ShadingPool,
        elapsed: Duration,
    ) -> Vec<Coarseness> {
        let list = |ask| list_requests(&self.terrain, &self.streamer, &self.storage, ask, shading);
        let page_requests = Vec::from_iter(requests.iter().map(list));
        let (executor, feedback) =
            (self.storage.gpu.executor.clone(), PageFeedback::of_all(&page_requests));
        self.streamer.advance(&*executor, &mut self.storage, &feedback, elapsed);
        self.coarseness(&page_requests)
    }

    fn coarseness(&self, page_requests: &[PageFeedback]) -> Vec<Coarseness> {
        page_requests.iter().map(|requested| Coarseness::of(&self.streamer, requested)).collect()
    }
}

/// Walks down the resident pages, as far as their texels are too large.
fn list_requests(
    terrain: &Terrain,
    streamer: &PageStreamer<Imagery>,
    storage: &TexelStorage<bool>,
    ask: &TextureRequest,
    shading: &ShadingPool,
) -> PageFeedback {
    let (tree, shift) = (streamer.source.quadtree(), streamer.source.shift());
    let (see, cells) = (sight(terrain, &ask.projection, ask.detail), f64::from(-shift).exp2());
    let mut page_requests = PageFeedback::default();
    let mut open = Vec::from_iter(Page::summit(tree).last().filter(|page| page.level > 0));
    while let Some(page) = open.pop() {
        if !streamer.slot_of(page).is_some_and(|slot| storage.notes[slot as usize]) {
            continue;
        }
        for child in (0..4).map(|i| page.child(i)).filter(|child| child.exists(tree)) {
            let level = child.level as i32 - shift;
            let [low, high] = shading.range_in(Page {
                level: level.max(0) as u32,
                index: child.index >> (-level).max(0),
            });
            let corner = |at: IVec2, steps: i32| {
                (at.min(tree.cells).as_dvec2() * cells).extend(steps.into())
            };
            let corners =
                [corner(child.origin(), low), corner(child.beside(IVec2::ONE).origin(), high)];
            if let Some(priority) = see(corners, cells * f64::from(1 << page.level))
                .and_then(|seen| seen.priority(seen.for_shading))
            {
                page_requests.0.push((child, priority));
                open.extend((child.level > 0).then_some(child));
            }
        }
    }
    page_requests
}
