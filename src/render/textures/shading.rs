//! The shading pages on the device, which of them a view needs, and their shadows as the sun moves.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use glam::IVec2;
use rayon::prelude::*;
use wgpu::TextureFormat;

use super::storage::{TexelStorage, Texels};
use super::{Coarseness, TextureRequest, mip_selection::sight};
use crate::geo::page::Page;
use crate::geo::quadtree::quadrant_of;
use crate::gpu::Gpu;
use crate::gpu::atlas::{PageStorage, Residency};
use crate::lod::feedback::PageFeedback;
use crate::store::pages::Cover;
use crate::store::relief::{Relief, Shade};
use crate::store::shading::Quadrants;
use crate::streaming::{PageLoader, PageSource, PageStreamer, PreloadedSource, WorkTime};
use crate::{Result, Terrain};

#[derive(Debug, Clone, Copy, Default)]
pub struct Note {
    quadrants: Quadrants,
    /// As in [`Shade`], under the natural look.
    azimuth_deg: Option<f64>,
    horizons: [[f32; 2]; 4],
}

#[derive(Debug)]
pub struct ShadingSource {
    terrain: Terrain,
    /// Under the natural look.
    pub relief: Option<Relief>,
    /// The bits of the sun's azimuth for pages that are read from now on.
    azimuth_deg: AtomicU64,
    pub horizon_time: WorkTime,
    pub shadow_time: WorkTime,
}

impl PageSource for ShadingSource {
    type Page = Texels<Note>;

    fn read(&self, page: Page) -> Result<Texels<Note>> {
        let mut slopes = self.terrain.slopes(page)?;
        let note = Note { quadrants: slopes.quadrants, ..Note::default() };
        let Some(relief) = &self.relief else {
            return Ok(Texels {
                layers: [slopes.texels(self.terrain.placement(), page), Vec::new()],
                note,
            });
        };
        let azimuth_deg = f64::from_bits(self.azimuth_deg.load(Relaxed));
        let (texels, shade) =
            self.horizon_time.add(|| relief.page(page, &mut slopes, azimuth_deg))?;
        Ok(with_shade(texels, note, shade))
    }
}

fn with_shade(texels: Vec<u32>, note: Note, shade: Shade) -> Texels<Note> {
    let note = Note { azimuth_deg: Some(shade.azimuth_deg), horizons: shade.horizons, ..note };
    Texels { layers: [texels, shade.texels], note }
}

/// What a view asks of the shading pages.
#[derive(Default)]
struct PageRequests {
    all: PageFeedback,
    outlines: PageFeedback,
    slopes: PageFeedback,
    /// Whether a page is left out because it would not change the picture.
    has_spared: bool,
}

#[derive(Debug)]
pub struct ShadingPool {
    pub storage: TexelStorage<Note>,
    pub streamer: PageStreamer<ShadingSource>,
    /// Whether the table hides some of the resident pages.
    is_narrowed: bool,
    /// Shadows for a new sun are all shown at once, so they wait here for the last.
    relit: Vec<(Page, Shade)>,
    loader: PageLoader<Shade>,
}

impl ShadingPool {
    pub fn new(gpu: &Gpu, source: &PreloadedSource<ShadingSource>, max_slots: u32) -> Result<Self> {
        let (formats, is_natural) = ([TextureFormat::R32Uint; 2], source.source.relief.is_some());
        let mut storage = TexelStorage::new(gpu, formats, [true, is_natural]);
        let streamer = PageStreamer::new(source, max_slots, &mut storage)?;
        Ok(Self {
            storage,
            streamer,
            is_narrowed: false,
            relit: Vec::new(),
            loader: PageLoader::default(),
        })
    }

    /// Loads what some views need, and waits for it. With `give_up`, it returns nothing as soon as
    /// they are known not to fit.
    pub fn complete(
        &mut self,
        requests: &[TextureRequest],
        give_up: bool,
    ) -> Result<Option<Vec<Coarseness>>> {
        let (azimuth_deg, source) =
            (requests[0].error_test.light.azimuth_deg, Arc::clone(&self.streamer.source));
        (self.loader, self.relit) = Default::default();
        for batch in self.turn_to(azimuth_deg).chunks(self.streamer.uploads()) {
            let shade = |&page: &Page| Ok((page, source.shade(page, azimuth_deg)?));
            self.relit = batch.par_iter().map(shade).collect::<Result<_>>()?;
            self.show_relit();
            self.storage.flush()?;
        }
        let get_feedback = |streamer: &PageStreamer<_>, storage: &mut TexelStorage<_>| {
            let (page_requests, all) = list_all_requests(streamer, storage, requests);
            Ok(((page_requests, all.clone()), all))
        };
        let loaded = self.streamer.load_all(&mut self.storage, give_up, get_feedback)?;
        Ok(loaded.map(|(page_requests, all)| {
            self.narrow(page_requests.iter().any(|view| view.has_spared).then_some(&all));
            self.coarseness(&page_requests, requests, false)
        }))
    }

    /// Moves on by one frame without waiting.
    pub fn advance(&mut self, requests: &[TextureRequest], elapsed: Duration) -> Vec<Coarseness> {
        self.narrow(None);
        let azimuth_deg = requests[0].error_test.light.azimuth_deg;
        let executor = Arc::clone(&self.storage.gpu.executor);
        self.relit.extend(std::iter::from_fn(|| self.loader.take_page()));
        if self.loader.pending.is_empty() {
            self.show_relit();
            for page in self.turn_to(azimuth_deg) {
                let source = Arc::clone(&self.streamer.source);
                self.loader.start_read(&*executor, page, move || source.shade(page, azimuth_deg));
            }
        }
        let (page_requests, all) = list_all_requests(&self.streamer, &self.storage, requests);
        self.streamer.advance(&*executor, &mut self.storage, &all, elapsed);
        let is_relighting =
            self.stale(azimuth_deg).into_iter().any(|page| self.loader.get_error(page).is_none());
        self.coarseness(&page_requests, requests, is_relighting)
    }

    pub fn get_read_error(&self) -> Option<&str> {
        let get_shadow_error = |(page, _)| self.loader.get_error(page);
        self.streamer.get_read_error().or_else(|| self.streamer.slots().find_map(get_shadow_error))
    }

    /// Has new pages read for a sun, and returns those that are for another.
    fn turn_to(&self, azimuth_deg: f64) -> Vec<Page> {
        self.streamer.source.azimuth_deg.store(azimuth_deg.to_bits(), Relaxed);
        self.stale(azimuth_deg)
    }

    fn stale(&self, azimuth_deg: f64) -> Vec<Page> {
        let is_stale = |slot: u32| {
            self.storage.notes[slot as usize].azimuth_deg.is_some_and(|own| own != azimuth_deg)
        };
        self.streamer.slots().filter(|(_, slot)| is_stale(*slot)).map(|(page, _)| page).collect()
    }

    fn show_relit(&mut self) {
        for (page, shade) in self.relit.drain(..) {
            if let Some(slot) = self.streamer.slot_of(page) {
                self.storage
                    .put(slot, with_shade(Vec::new(), self.storage.notes[slot as usize], shade));
            }
        }
    }

    /// Shows the shader only the pages that are needed, if they are given. A spared page that is
    /// left from an earlier picture would otherwise change this one a little.
    fn narrow(&mut self, requested: Option<&PageFeedback>) {
        if let Some(requested) = requested {
            let summit = Page::summit(self.streamer.source.terrain.quadtree());
            let pages = requested.needed().0.into_iter().map(|(page, _)| page).chain(summit);
            let shown: Residency = pages
                .filter_map(|page| Some((page, *self.streamer.residency.get(&page)?)))
                .collect();
            self.storage.publish(&Arc::new(shown));
        } else if self.is_narrowed {
            self.storage.publish(&self.streamer.residency);
        }
        self.is_narrowed = requested.is_some();
    }

    /// The heights in a page's square, or in one round it, as far as the resident pages say.
    pub fn range_in(&self, mut page: Page) -> [i32; 2] {
        let terrain = &self.streamer.source.terrain;
        while page.level < terrain.quadtree().top_level {
            if let Some(slot) = self.streamer.slot_of(page.parent()) {
                let quadrant =
                    self.storage.notes[slot as usize].quadrants[quadrant_of(page.index & 1)];
                return if quadrant.cover() == Cover::None {
                    terrain.range()
                } else {
                    quadrant.range
                };
            }
            page = page.parent();
        }
        terrain.range()
    }

    fn coarseness(
        &self,
        page_requests: &[PageRequests],
        requests: &[TextureRequest],
        is_relighting: bool,
    ) -> Vec<Coarseness> {
        let of_view = |(page_requests, ask): (&PageRequests, &TextureRequest)| Coarseness {
            outline_px: (self.streamer.times_short(&page_requests.outlines))
                .map(|times| times * ask.detail.outline_px),
            is_relighting,
            ..Coarseness::of(&self.streamer, &page_requests.slopes)
        };
        page_requests.iter().zip(requests).map(of_view).collect()
    }
}

fn list_all_requests(
    streamer: &PageStreamer<ShadingSource>,
    storage: &TexelStorage<Note>,
    requests: &[TextureRequest],
) -> (Vec<PageRequests>, PageFeedback) {
    let page_requests =
        Vec::from_iter(requests.iter().map(|ask| list_requests(streamer, storage, ask)));
    let all = PageFeedback::of_all(page_requests.iter().map(|page_requests| &page_requests.all));
    (page_requests, all)
}

/// Walks down the resident pages, as far as their texels are too large.
fn list_requests(
    streamer: &PageStreamer<ShadingSource>,
    storage: &TexelStorage<Note>,
    ask: &TextureRequest,
) -> PageRequests {
    let terrain = &streamer.source.terrain;
    let (tree, see) = (terrain.quadtree(), sight(terrain, &ask.projection, ask.detail));
    let mut page_requests = PageRequests::default();
    let mut open = Vec::from_iter(Page::summit(tree).last().filter(|page| page.level > 0));
    while let Some(page) = open.pop() {
        let Some(note) = streamer.slot_of(page).map(|slot| &storage.notes[slot as usize]) else {
            continue;
        };
        for (i, quadrant) in
            note.quadrants.iter().enumerate().filter(|pair| pair.1.cover() != Cover::None)
        {
            let (child, [low, high]) = (page.child(i), quadrant.range);
            let corners = [
                child.origin().extend(low),
                child.beside(IVec2::ONE).origin().min(tree.cells).extend(high),
            ];
            let Some(seen) = see(corners.map(|at| at.as_dvec3()), f64::from(1 << page.level))
            else {
                continue;
            };
            let has_holes = quadrant.cover() == Cover::Part && terrain.has_holes();
            let outlines = seen.priority(seen.for_outlines).filter(|_| has_holes);
            let by_size = seen.priority(seen.for_shading);
            let slopes = by_size
                .filter(|_| ask.error_test.changes(terrain, child, quadrant, note.horizons[i]));
            page_requests.has_spared |= slopes != by_size;
            for (feedback, priority) in [
                (&mut page_requests.slopes, slopes),
                (&mut page_requests.outlines, outlines),
                (&mut page_requests.all, slopes.max(outlines)),
            ] {
                feedback.0.extend(priority.map(|priority| (child, priority)));
            }
            open.extend(slopes.or(outlines).filter(|_| child.level > 0).map(|_| child));
        }
    }
    page_requests
}

impl ShadingSource {
    /// With the sun's `azimuth_deg`, it is for the natural look.
    pub fn new(terrain: &Terrain, max_slots: u32, azimuth_deg: Option<f64>) -> Result<Self> {
        // The heights of the resident pages are cached, and those of the pages round them.
        let cached_page_count = max_slots + max_slots / 2 + 64;
        Ok(Self {
            terrain: terrain.clone(),
            relief: azimuth_deg.map(|_| Relief::new(terrain, cached_page_count)).transpose()?,
            azimuth_deg: azimuth_deg.unwrap_or_default().to_bits().into(),
            horizon_time: WorkTime::default(),
            shadow_time: WorkTime::default(),
        })
    }

    fn shade(&self, page: Page, azimuth_deg: f64) -> Result<Shade> {
        let relief = self.relief.as_ref().expect("only the natural look has shadows");
        self.shadow_time.add(|| relief.shade(page, azimuth_deg))
    }
}
