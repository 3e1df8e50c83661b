//! What select asks to have streamed in.
//!
//! Each resident page has a word for each of its four children and its four neighbours, which its
//! nodes raise to the *priority* of that page. From [`NEEDED`] up, the mesh needs the page, and the
//! rest is the logarithm of how far over the bound the picture may be without it. Below that, the
//! page will be needed if the camera comes closer.

use super::FULL;
use crate::geo::exact::OCTAVE;
use crate::geo::page::Page;
use crate::geo::quadtree::{Quadtree, SIDES};
use crate::gpu::atlas::Residency;

/// Pages are asked for from this far below the bound, as a logarithm.
pub const NEEDED: u32 = OCTAVE as u32;
pub const FEEDBACK_WORDS: u32 = 8;

/// Pages with their priorities. One may be listed more than once.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PageFeedback(pub Vec<(Page, u32)>);

impl PageFeedback {
    /// Names the pages in the words that select left.
    pub fn from_words(words: &[u32], residency: &Residency, tree: Quadtree) -> Self {
        let of_page = |(page, slot): (Page, u32)| {
            let own = &words[(slot * FEEDBACK_WORDS) as usize..][..FEEDBACK_WORDS as usize];
            let asked = move |i: usize| {
                if i < 4 { page.child(i) } else { page.beside(SIDES[i - 4]).wrapped(tree) }
            };
            (0..own.len()).filter(|&i| own[i] > 0).map(move |i| (asked(i), own[i]))
        };
        Self(residency.iter().map(|(page, found)| (*page, found.slot)).flat_map(of_page).collect())
    }

    /// All that several views ask for.
    pub fn of_all<'a>(all_feedback: impl IntoIterator<Item = &'a Self>) -> Self {
        Self(all_feedback.into_iter().flat_map(|feedback| &feedback.0).copied().collect())
    }

    /// Only what the view needs now.
    pub fn needed(&self) -> Self {
        Self(self.0.iter().copied().filter(|(_, priority)| *priority >= NEEDED).collect())
    }

    /// If a page that is needed is missing or fading, the logarithm of how far over the bound that
    /// may leave the picture.
    pub fn shortfall(&self, residency: &Residency) -> Option<i32> {
        let lacking = self.0.iter().filter(|(page, priority)| {
            *priority >= NEEDED && residency.get(page).is_none_or(|found| found.fade < FULL)
        });
        lacking.map(|(_, priority)| (priority - NEEDED) as i32).max()
    }
}
