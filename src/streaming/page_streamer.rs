//! One stream of pages, from a source to its storage.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::page_allocator::{Dependencies, PageAllocator};
use super::page_loader::PageLoader;
use crate::geo::exact::OCTAVE;
use crate::geo::page::Page;
use crate::geo::quadtree::Quadtree;
use crate::gpu::atlas::{PageStorage, Residency, whole_slots};
use crate::lod::feedback::PageFeedback;
use crate::lod::{FULL, Limit};
use crate::{Error, Executor, Result};

/// How long a page takes to fade in or out.
const FADE: Duration = Duration::from_millis(250);
/// The most pages that are uploaded for one frame. A small pool takes a quarter of itself at most.
const UPLOADS: usize = 48;
/// How much more urgent a page must be than a resident one to take its place.
const RESIDENT_BONUS: u32 = OCTAVE as u32 / 4;

/// A view is complete after about one round of loading for each level. One that does not fit may
/// instead go on trading pages of about equal priority.
const MAX_ROUNDS: u32 = 64;

/// What makes a stream's pages, on any thread.
pub trait PageSource: Debug + Send + Sync + 'static {
    type Page: Debug + Clone + Send + Sync + 'static;

    fn read(&self, page: Page) -> Result<Self::Page>;
}

/// A source with its *pinned* pages, which are always resident: the coarsest, and those along a seam.
/// A stream can start from it with no I/O.
#[derive(Debug)]
pub struct PreloadedSource<P: PageSource> {
    pub source: Arc<P>,
    tree: Quadtree,
    dependencies: Dependencies,
    pinned_pages: Vec<(Page, P::Page)>,
}

impl<P: PageSource> PreloadedSource<P> {
    pub fn read(source: P, tree: Quadtree, dependencies: Dependencies) -> Result<Self> {
        let mut allocator = PageAllocator::new(tree, dependencies, u32::MAX);
        allocator.plan(&PageFeedback::default(), 0);
        let pinned_pages = read_pages(&source, &allocator.missing)?;
        Ok(Self { source: Arc::new(source), tree, dependencies, pinned_pages })
    }
}

fn read_pages<P: PageSource>(source: &P, pages: &[Page]) -> Result<Vec<(Page, P::Page)>> {
    pages.par_iter().map(|&page| Ok((page, source.read(page)?))).collect()
}

#[derive(Debug)]
pub struct PageStreamer<P: PageSource> {
    pub source: Arc<P>,
    pub(super) allocator: PageAllocator,
    /// The slots that the storage has, and the least and the most that it may.
    slots: u32,
    min_slots: u32,
    max_slots: u32,
    loader: PageLoader<P::Page>,
    /// Whether the last frame changed a page's fade.
    is_fading: bool,
    pub residency: Arc<Residency>,
}

impl<P: PageSource> PageStreamer<P> {
    /// Uploads the pinned pages.
    pub fn new(
        PreloadedSource { source, tree, dependencies, pinned_pages }: &PreloadedSource<P>,
        max_slots: u32,
        storage: &mut dyn PageStorage<P::Page>,
    ) -> Result<Self> {
        let max_slots = max_slots.min(whole_slots(Page::total(*tree) + 64));
        if pinned_pages.len() >= max_slots as usize {
            return Err(Error::TooLarge(
                "the memory budget cannot hold the tiles along this globe's seam; raise --gpu-memory".into(),
            ));
        }
        let mut streamer = Self {
            source: Arc::clone(source),
            allocator: PageAllocator::new(*tree, *dependencies, max_slots),
            slots: 0,
            min_slots: (Page::total(*tree) + 1).min(storage.first_slots().into()) as u32,
            max_slots,
            loader: PageLoader::default(),
            is_fading: false,
            residency: Arc::default(),
        };
        streamer.reserve_slots(storage, pinned_pages.len());
        for (page, data) in pinned_pages {
            streamer.admit(storage, *page, FULL, data.clone());
        }
        streamer.publish(storage);
        Ok(streamer)
    }

    /// Why needed pages are missing, if they are.
    pub fn lacking(&self) -> Limit {
        let missing = &self.allocator.missing;
        let has_failed = |&page: &Page| self.loader.get_error(page).is_some();
        match self.allocator.is_short {
            true => Limit::Memory,
            false if !self.is_fading && !missing.is_empty() && missing.iter().all(has_failed) => {
                Limit::Unreadable
            }
            false => Limit::Loading,
        }
    }

    /// Why the most urgent of the missing pages that cannot be read failed.
    pub fn get_read_error(&self) -> Option<&str> {
        self.allocator.missing.iter().find_map(|&page| self.loader.get_error(page))
    }

    pub fn slot_of(&self, page: Page) -> Option<u32> {
        self.allocator.slot_of(page)
    }

    /// The pages that have a slot, whether they can be used yet or not.
    pub fn slots(&self) -> impl Iterator<Item = (Page, u32)> {
        self.allocator.slots()
    }

    pub fn finest_level(&self) -> u32 {
        self.residency.keys().map(|page| page.level).min().unwrap_or(0)
    }

    /// If a needed page is missing or fading, how many times too coarse that leaves the picture.
    pub fn times_short(&self, feedback: &PageFeedback) -> Option<f64> {
        Some((f64::from(feedback.shortfall(&self.residency)?) / f64::from(OCTAVE)).exp2())
    }

    /// Loads pages with no fades and waits for them, until `get_feedback` requests no more. It returns
    /// a value and the feedback, and the last value is the result. With `give_up`, there is none if the
    /// pages do not fit.
    pub fn load_all<S: PageStorage<P::Page> + ?Sized, T>(
        &mut self,
        storage: &mut S,
        give_up: bool,
        mut get_feedback: impl FnMut(&Self, &mut S) -> Result<(T, PageFeedback)>,
    ) -> Result<Option<T>> {
        for _ in 0..MAX_ROUNDS {
            let (value, feedback) = get_feedback(self, storage)?;
            self.allocator.plan(&feedback.needed(), 0);
            if give_up && self.allocator.is_short {
                return Ok(None);
            }
            if !self.allocator.fade(FULL, 0) && self.allocator.missing.is_empty() {
                return Ok(Some(value));
            }
            self.load_missing(storage, |_| FULL)?;
        }
        Ok(Some(get_feedback(self, storage)?.0))
    }

    /// Takes on the pages and fades of another stream.
    pub fn mirror(
        &mut self,
        other: &Residency,
        storage: &mut dyn PageStorage<P::Page>,
    ) -> Result<()> {
        self.allocator.keep_only(other);
        self.load_missing(storage, |page| other[&page].fade)
    }

    fn load_missing(
        &mut self,
        storage: &mut (impl PageStorage<P::Page> + ?Sized),
        get_fade: impl Fn(Page) -> u32,
    ) -> Result<()> {
        let mut pages = std::mem::take(&mut self.allocator.missing);
        // Pages that come from one tile are then read together.
        pages.sort_unstable_by_key(|page| {
            let tile = page.origin() >> crate::bake::TILE_BITS;
            (tile.y, tile.x, page.level)
        });
        self.reserve_slots(storage, pages.len());
        let result = pages.chunks(self.uploads()).try_for_each(|batch| {
            for (page, data) in read_pages(&*self.source, batch)? {
                self.admit(storage, page, get_fade(page), data);
            }
            storage.flush()
        });
        self.publish(storage);
        result
    }

    /// Moves on by one frame without waiting: fades, uploads what has been read, and starts reading
    /// what is missing.
    pub fn advance(
        &mut self,
        executor: &dyn Executor,
        storage: &mut dyn PageStorage<P::Page>,
        feedback: &PageFeedback,
        elapsed: Duration,
    ) {
        self.allocator.plan(feedback, RESIDENT_BONUS);
        let step = (elapsed.min(FADE).div_duration_f32(FADE) * FULL as f32).ceil() as u32;
        // Spare slots save a new page from waiting for an old one to fade out.
        self.is_fading = self.allocator.fade(step, self.max_slots as usize / 16);

        for _ in 0..self.uploads() {
            let Some((page, data)) = self.loader.take_page() else { break };
            self.reserve_slots(storage, 1);
            self.admit(storage, page, step.min(FULL), data);
            self.is_fading = true;
        }
        let max_pending = self.allocator.vacancies().min(2 * self.uploads());
        for &page in &self.allocator.missing {
            if self.loader.pending.len() < max_pending && self.allocator.slot_of(page).is_none() {
                let source = Arc::clone(&self.source);
                self.loader.start_read(executor, page, move || source.read(page));
            }
        }
        if self.is_fading {
            self.publish(storage);
        }
    }

    fn admit(
        &mut self,
        storage: &mut (impl PageStorage<P::Page> + ?Sized),
        page: Page,
        fade: u32,
        data: P::Page,
    ) {
        if let Some(slot) = self.allocator.admit(page, fade) {
            storage.put(slot, data);
        }
    }

    /// The most pages to upload at once.
    pub fn uploads(&self) -> usize {
        UPLOADS.min(self.max_slots as usize / 4)
    }

    /// Grows `storage` to the smallest halving of the limit that has room for `more` pages.
    fn reserve_slots(&mut self, storage: &mut (impl PageStorage<P::Page> + ?Sized), more: usize) {
        let requested =
            ((self.allocator.len() + more + 1) as u32).max(self.min_slots).min(self.max_slots);
        if requested > self.slots {
            let halvings =
                (0..u32::BITS).map(|shift| whole_slots((self.max_slots >> shift).into()));
            let slots =
                halvings.filter(|&slots| slots >= requested).min().unwrap_or(self.max_slots);
            storage.grow(slots);
            self.slots = slots;
        }
    }

    fn publish(&mut self, storage: &mut (impl PageStorage<P::Page> + ?Sized)) {
        self.residency = Arc::new(self.allocator.residency());
        storage.publish(&self.residency);
    }
}
