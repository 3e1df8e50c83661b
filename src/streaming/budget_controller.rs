//! What a selector keeps of one view from frame to frame. None of it is the mesh.

use super::LodBackend;
use super::ground_tiles::Ground;
use crate::Executor;
use crate::lod::budget::LodRequest;
use crate::lod::result::LodResult;

/// The shares of the lists that moving pictures keep between when they cannot grow. The gap lets a
/// view that stands still come to rest.
const LISTS_AIM: [f64; 2] = [0.65, 0.85];

#[derive(Debug)]
pub struct LodBudgetController {
    pub ground: Ground,
    /// How many times looser than asked moving pictures are drawn, to fit the lists.
    pub looser: f64,
    /// What the newest finished frame found, and whether that has yet to be acted on.
    pub last: Option<(LodRequest, LodResult)>,
    pub is_new: bool,
}

impl LodBudgetController {
    pub fn new(ground: Ground) -> Self {
        Self { ground, looser: 1.0, last: None, is_new: false }
    }

    /// Moves on by one frame of a moving picture: fits the lists and the bound to the last.
    pub fn advance(&mut self, executor: &dyn Executor, path: &mut LodBackend) {
        let Some((request, result)) = &self.last else { return };
        self.ground.advance(executor, &request.projection);
        if !std::mem::take(&mut self.is_new) {
            return;
        }
        let nodes = f64::from(result.counts.split_nodes());
        if let LodBackend::Gpu(lod) = path
            && nodes > f64::from(lod.lists(request.view).capacity) / 2.0
        {
            lod.grow_lists(request);
        }
        // Lists that can hold the whole tree never overflow.
        let holds_all = u64::from(request.node_budget()) == request.terrain.quadtree().node_count();
        let used = if holds_all { 0.0 } else { nodes / f64::from(request.node_budget()) };
        let factor = match used {
            _ if used > 1.0 => 1.2,
            _ if used > LISTS_AIM[1] => 1.03,
            _ if used < LISTS_AIM[0] => 0.97,
            _ => 1.0,
        };
        self.looser = (self.looser * factor).min(request.loosest()).max(1.0);
    }
}
