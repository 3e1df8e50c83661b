//! The bookkeeping of one stream: which page has which slot, and how far it has faded in.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::geo::page::Page;
use crate::geo::quadtree::{MAX_LEVELS, Quadtree};
use crate::gpu::atlas::{Residency, Resident};
use crate::lod::FULL;
use crate::lod::feedback::{NEEDED, PageFeedback};

#[derive(Debug, Clone, Copy)]
struct Entry {
    slot: u32,
    fade: u32,
    /// When it was last among the pages to keep.
    kept_at: u64,
}

/// What must be resident before a page can be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dependencies {
    Parent,
    /// All in which the constraint can force a node.
    Forced,
}

#[derive(Debug)]
pub struct PageAllocator {
    tree: Quadtree,
    needs: Dependencies,
    /// The most pages that it may hold.
    room: usize,
    entries: FxHashMap<Page, Entry>,
    /// Slots that have been used and freed.
    free: Vec<u32>,
    clock: u64,
    /// The pages to keep that are not resident, the most urgent first.
    pub missing: Vec<Page>,
    /// Whether the view needs more pages than there is room for.
    pub is_short: bool,
}

impl PageAllocator {
    pub fn new(tree: Quadtree, needs: Dependencies, slots: u32) -> Self {
        let (entries, free, missing) = Default::default();
        let room = slots as usize - 1;
        Self { tree, needs, room, entries, free, clock: 0, missing, is_short: false }
    }

    fn needs_of(&self, page: Page) -> impl Iterator<Item = Page> + use<> {
        let (tree, most) =
            (self.tree, if self.needs == Dependencies::Parent { 1 } else { usize::MAX });
        page.needs(tree).into_iter().take(most).filter(move |need| need.exists(tree))
    }

    pub fn slot_of(&self, page: Page) -> Option<u32> {
        self.entries.get(&page).map(|entry| entry.slot)
    }

    pub fn slots(&self) -> impl Iterator<Item = (Page, u32)> {
        self.entries.iter().map(|(page, entry)| (*page, entry.slot))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn vacancies(&self) -> usize {
        self.room - self.entries.len()
    }

    /// Chooses the pages to keep: the most urgent that fit, with all that they need. Those already
    /// resident count as `bonus` more urgent, so that two do not take turns.
    pub fn plan(&mut self, feedback: &PageFeedback, bonus: u32) {
        let mut levels = vec![FxHashMap::<Page, u32>::default(); MAX_LEVELS + 1];
        let raise = |level: &mut FxHashMap<Page, u32>, page: Page, priority: u32| {
            let known = level.entry(page).or_default();
            *known = priority.max(*known);
        };
        let seam = self.tree.seam_pages().filter(|_| self.needs == Dependencies::Forced);
        let summit = Page::summit(self.tree).chain(seam).map(|page| (page, u32::MAX));
        for (page, priority) in feedback.0.iter().copied().chain(summit) {
            let favoured = priority >= NEEDED && self.entries.contains_key(&page);
            let priority = priority.saturating_add(if favoured { bonus } else { 0 });
            raise(&mut levels[page.level as usize], page, priority);
        }
        let mut requested = Vec::new();
        for level in 0..MAX_LEVELS {
            for (page, priority) in std::mem::take(&mut levels[level]) {
                self.needs_of(page).for_each(|need| raise(&mut levels[level + 1], need, priority));
                requested.push((page, priority));
            }
        }

        let rank = |&(page, priority): &(Page, u32)| {
            Reverse((priority, page.level, page.index.to_array()))
        };
        self.is_short = requested.len() > self.room
            && requested.select_nth_unstable_by_key(self.room, rank).1.1 >= NEEDED;
        requested.truncate(self.room);
        self.clock += 1;
        requested.retain(|(page, _)| {
            self.entries.get_mut(page).map(|entry| entry.kept_at = self.clock).is_none()
        });
        requested.sort_unstable_by_key(rank);
        self.missing = requested.into_iter().map(|(page, _)| page).collect();
    }

    /// Moves every fade by `step`. Pages fade out, the longest unused first, as far as it takes to
    /// leave room for the missing ones and `spare` more. Returns whether anything changed.
    pub fn fade(&mut self, step: u32, spare: usize) -> bool {
        let lacking = (self.missing.len() + spare).saturating_sub(self.vacancies());
        let rank = |page: &Page, entry: &Entry| (entry.kept_at, page.level, page.index.to_array());
        let mut unused = Vec::new();
        if lacking > 0 {
            let entries = self.entries.iter().filter(|(_, entry)| entry.kept_at < self.clock);
            unused.extend(entries.map(|(page, entry)| rank(page, entry)));
            unused.sort_unstable();
            unused.truncate(lacking);
        }

        let mut changed = false;
        self.entries.retain(|page, entry| {
            let leaving = unused.last().is_some_and(|last| rank(page, entry) <= *last);
            let fade =
                if leaving { entry.fade.saturating_sub(step) } else { FULL.min(entry.fade + step) };
            changed |= std::mem::replace(&mut entry.fade, fade) != fade;
            self.free.extend((leaving && fade == 0).then_some(entry.slot));
            !(leaving && fade == 0)
        });
        changed
    }

    /// Gives a slot to a page, unless it has one or there is none.
    pub fn admit(&mut self, page: Page, fade: u32) -> Option<u32> {
        if self.vacancies() == 0 || self.entries.contains_key(&page) {
            return None;
        }
        let slot = self.free.pop().unwrap_or(self.entries.len() as u32 + 1);
        self.entries.insert(page, Entry { slot, fade, kept_at: self.clock });
        Some(slot)
    }

    /// Holds just these pages, with these fades, as far as they are resident. The rest are missing.
    pub fn keep_only(&mut self, fades: &Residency) {
        self.entries.retain(|page, entry| {
            entry.fade = fades.get(page).map_or(0, |resident| resident.fade);
            self.free.extend((entry.fade == 0).then_some(entry.slot));
            entry.fade > 0
        });
        self.missing =
            fades.keys().copied().filter(|page| !self.entries.contains_key(page)).collect();
    }

    /// The pages that can be used, each with the least fade of itself and all that it needs.
    pub fn residency(&self) -> Residency {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_unstable_by_key(|(page, _)| Reverse(page.level));
        let mut residency = Residency::with_capacity_and_hasher(entries.len(), Default::default());
        for (&page, entry) in entries {
            let needs = self.needs_of(page).map(|need| residency.get(&need).map_or(0, |r| r.fade));
            let fade = needs.fold(entry.fade, u32::min);
            residency.extend((fade > 0).then_some((page, Resident { slot: entry.slot, fade })));
        }
        residency
    }
}
