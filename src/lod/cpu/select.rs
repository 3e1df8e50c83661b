//! Top-down selection, a level at a time. Twin of `shaders/select.wgsl`.

use std::sync::atomic::{AtomicU32, Ordering};

use glam::IVec2;
use rayon::prelude::*;

use super::Frame;
use super::bounds::Bounds;
use super::criterion::{Seen, weight_of};
use super::pages::{Node, Pages};
use crate::geo::page::PAGE_SAMPLES;
use crate::geo::quadtree::{CORNERS, SIDES, apexes, level_of, quadrant_of};
use crate::lod::FULL;
use crate::lod::feedback::{FEEDBACK_WORDS, NEEDED};
use crate::lod::settings::PipelineKey;
use crate::lod::stages::stages;
use crate::lod::view::View;

/// A node whose centre exists.
struct Selected {
    centre: IVec2,
    weight: u32,
    edges: [u32; 4],
    excess: i32,
}

pub fn select(pages: &Pages, view: &View, key: PipelineKey) -> Frame {
    let levels = pages.tree.top_level as usize + 1;
    let feedback = (0..pages.slots.len() as u32 * FEEDBACK_WORDS).map(|_| 0.into()).collect();
    let pass = Pass { pages, view, key, feedback };
    let mut frame = Frame {
        split: vec![Vec::new(); levels],
        requested: vec![Vec::new(); levels],
        ..Frame::default()
    };
    let mut nodes = Vec::from_iter(pass.visit(pages.tree.root(), FULL));
    let mut total = 0;
    for level in (0..levels).rev() {
        frame.counts.selected[level] = nodes.len() as u32;
        frame.counts.worst[level] = nodes.iter().map(|node| node.excess).fold(0, i32::max);
        total += nodes.len() as u32;
        for node in &nodes {
            frame.weights.raise(node.centre, node.weight);
        }
        // The shaders find that the list is full only at the end of a stage.
        let fits = total <= view.capacity;
        if !fits && stages(pages.tree).any(|stage| *stage.start() == level as u32) {
            break;
        }

        for node in nodes.iter().filter(|_| fits) {
            frame.split[level].push(node.centre);
            if key.midpoints_force() {
                let midpoints = SIDES.map(|side| node.centre + (side << level as u32));
                frame.requested[level]
                    .extend(midpoints.into_iter().zip(node.edges).filter(|edge| edge.1 > 0));
            } else if level + 1 < levels {
                frame.requested[level + 1]
                    .extend(apexes(node.centre).map(|corner| (corner, node.weight)));
            }
        }
        if level > 0 {
            let children = |parent: &Selected| {
                let (centre, edges, pass) = (parent.centre, parent.edges, &pass);
                (0..4).filter_map(move |i| {
                    let cap = edges[i].min(edges[(i + 3) % 4]);
                    (cap > 0)
                        .then(|| pass.visit(centre + (CORNERS[i] << (level as u32 - 1)), cap))?
                })
            };
            nodes = nodes.par_iter().flat_map_iter(children).collect();
        }
    }
    Frame { feedback: pass.feedback.into_iter().map(AtomicU32::into_inner).collect(), ..frame }
}

struct Pass<'a> {
    pages: &'a Pages,
    view: &'a View,
    key: PipelineKey,
    feedback: Vec<AtomicU32>,
}

impl Pass<'_> {
    /// Weighs a node's five vertices. The root's centre is always `FULL`.
    fn visit(&self, centre: IVec2, parent_cap: u32) -> Option<Selected> {
        let (tree, view, level) = (self.pages.tree, self.view, level_of(centre));
        let Node { record, page, resident, local } = self.pages.node(centre)?;
        if record.covered == 0 {
            return None;
        }
        let bounds = &Bounds::new(view, self.key, centre, &record);
        let seen = Seen { view, key: self.key, bounds, level };
        let mut excess = seen.excess(&record);
        if let Some(normals) = page.normals() {
            let of_light = seen.light_excess(centre, normals, local);
            excess.centre = excess.centre.max(of_light.centre);
            excess.edges = std::array::from_fn(|i| excess.edges[i].max(of_light.edges[i]));
        }
        let in_view = bounds.frustum_weight(view).min(seen.facing_weight(page.rises(local)));
        let weigh = |excess, cap| weight_of(view, excess, cap);
        let own_weight = weigh(excess.centre, parent_cap.min(resident.fade).min(in_view));
        let mut edges = excess.edges.map(|excess| weigh(excess, own_weight));
        let ask = |which: usize, excess: i32, needed: bool| {
            let word = &self.feedback[(resident.slot * FEEDBACK_WORDS) as usize + which];
            word.fetch_max(priority(excess, needed, in_view == FULL), Ordering::Relaxed);
        };

        // A midpoint on the page's border needs the page across, and weighs no more than its fade.
        for (side, step) in SIDES.into_iter().enumerate() {
            let across = tree.wrapped(centre + (step << (level + 1)));
            let on_border = ((local + step) % (PAGE_SAMPLES as i32 - 1)).min_element() == 0
                || tree.twin(centre + (step << level)).is_some();
            if on_border && tree.has_node(across) {
                ask(4 + side, excess.edges[side], edges[side] > 0);
                let fade = self.pages.fade(across);
                edges[side] = edges[side].min(if fade >= view.min_weight { fade } else { 0 });
            }
        }
        // The children's errors are no more than those of the edges that they touch.
        let half = local / (PAGE_SAMPLES as i32 / 2);
        let mut with_land = (0..4).filter(|i| level > 0 && record.covered >> i & 1 == 1);
        let of_child = |i: usize| excess.edges[i].min(excess.edges[(i + 3) % 4]);
        if let Some(worst) = with_land.clone().map(of_child).max() {
            let needed = with_land.any(|i| edges[i].min(edges[(i + 3) % 4]) > 0);
            ask(quadrant_of(half), worst, needed);
        }

        let weight = if centre == tree.root() { FULL } else { own_weight };
        (weight > 0).then_some(Selected { centre, weight, edges, excess: excess.centre })
    }
}

fn priority(excess: i32, needed: bool, in_view: bool) -> u32 {
    let needs = NEEDED as i32;
    (match (needed, in_view) {
        (true, true) => needs + excess.max(0),
        (true, false) => needs,
        (false, true) => (needs + excess).clamp(0, needs - 1),
        (false, false) => (needs + excess).clamp(0, needs / 2),
    }) as u32
}
