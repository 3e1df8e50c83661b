//! Keeps blocks where any thread finds them without a lock or a shared counter.
//!
//! One cache owns the blocks, and each thread has its own table of those that it has used. A thread
//! empties its table whenever a part of the cache may have been replaced, which lets go of what the
//! cache has dropped and tells it again what is in use.

use std::cell::{RefCell, RefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::IVec2;
use thread_local::ThreadLocal;

use super::block::{BLOCK_BYTES, Block, LEAF_BITS, block_bits};
use crate::bake::TILE_BITS;
use crate::geo::quadtree::Quadtree;
use crate::store::Terrain;
use crate::{Error, Result};

/// Enough for the largest grid.
const TIERS: usize = 4;
/// The most slots in a table. Beyond that, blocks about a hundred apart share one.
const MOST_SLOTS: usize = 1 << 14;
const SHARED_PITCH: i32 = 131;
/// Enough blocks for a short ray in every tier.
const FEWEST_BLOCKS: usize = 16;
/// Tables are emptied when one in this many of the cache's blocks is new.
const TURNOVER: usize = 8;

pub struct Shelf {
    pub memory_mib: u32,
    tree: Quadtree,
    blocks: quick_cache::sync::Cache<(usize, IVec2), Option<Arc<Block>>>,
    /// How many blocks have been read, and how many more make a table stale.
    reads: AtomicUsize,
    stale_after: usize,
    desks: ThreadLocal<Desk>,
}

/// A thread's table for each tier, on cache lines of their own.
#[repr(align(128))]
struct Desk(RefCell<[Table; TIERS]>);

/// The blocks of one tier that a thread has at hand.
pub struct Table {
    tier: usize,
    pitch: i32,
    slots: Box<[Slot]>,
    /// The shelf's count of reads when this was last empty.
    emptied_at: usize,
}

#[derive(Clone)]
struct Slot {
    index: IVec2,
    block: Option<Arc<Block>>,
}

const VACANT: Slot = Slot { index: IVec2::MIN, block: None };

impl Shelf {
    pub fn new(tree: Quadtree, memory_mib: u32) -> Self {
        let most = ((u64::from(memory_mib) << 20) / BLOCK_BYTES as u64).min(i32::MAX as u64);
        let most = (most as usize).max(FEWEST_BLOCKS);
        // One shard, so that all the room is usable however the blocks hash. It grows as it fills.
        let options = quick_cache::OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity(most.min(MOST_SLOTS))
            .weight_capacity(most as u64)
            .build()
            .expect("both capacities are given");
        let (weighter, hasher, lifecycle) = Default::default();
        Self {
            memory_mib,
            tree,
            blocks: quick_cache::sync::Cache::with_options(options, weighter, hasher, lifecycle),
            reads: AtomicUsize::new(0),
            stale_after: most / TURNOVER,
            desks: ThreadLocal::new(),
        }
    }

    /// The tiers up to the one with a single block.
    pub fn tiers(&self) -> usize {
        1 + (self.tree.top_level + 1).saturating_sub(TILE_BITS).div_ceil(LEAF_BITS) as usize
    }

    /// This thread's tables. A formula may run anything on it, so they may be in use already.
    #[inline(always)]
    pub fn tables(&self) -> Result<RefMut<'_, [Table; TIERS]>> {
        let desk = self.desks.get().unwrap_or_else(|| self.new_desk());
        desk.0.try_borrow_mut().map_err(|_| nested())
    }

    #[cold]
    fn new_desk(&self) -> &Desk {
        let table = |tier| {
            let count = self.tree.squares(block_bits(tier));
            let blocks = count.as_u64vec2().element_product().next_power_of_two();
            let pitch = if blocks > MOST_SLOTS as u64 { SHARED_PITCH } else { count.x };
            let slots = vec![VACANT; blocks.min(MOST_SLOTS as u64) as usize].into();
            Table { tier, pitch, slots, emptied_at: self.reads.load(Ordering::Relaxed) }
        };
        self.desks.get_or(|| Desk(RefCell::new(std::array::from_fn(table))))
    }
}

#[cold]
fn nested() -> Error {
    let message = "a query began while its terrain's formula was being asked on the same thread; \
        a formula must not query its own terrain, or hand work to a thread pool that does";
    Error::Terrain(message.into())
}

impl Table {
    /// The block in this column and row of the tier, which must overlap the grid. There is none
    /// where it would have no land.
    #[inline(always)]
    pub fn block(&mut self, terrain: &Terrain, index: IVec2) -> Result<Option<&Block>> {
        let slot = self.slot(index);
        if self.slots[slot].index != index {
            return self.fetch(terrain, index, slot);
        }
        Ok(self.slots[slot].block.as_deref())
    }

    /// The same, if it is at hand.
    #[inline(always)]
    pub fn held(&self, index: IVec2) -> Option<&Block> {
        self.slots.get(self.slot(index)).filter(|slot| slot.index == index)?.block.as_deref()
    }

    #[inline(always)]
    fn slot(&self, index: IVec2) -> usize {
        (index.y * self.pitch + index.x) as usize & (self.slots.len() - 1)
    }

    #[cold]
    fn fetch(&mut self, terrain: &Terrain, index: IVec2, slot: usize) -> Result<Option<&Block>> {
        let shelf = &terrain.queries.shelf;
        let reads = shelf.reads.load(Ordering::Relaxed);
        if reads.wrapping_sub(self.emptied_at) > shelf.stale_after {
            self.slots.fill(VACANT);
            self.emptied_at = reads;
        }
        let read = || {
            shelf.reads.fetch_add(1, Ordering::Relaxed);
            Block::read(terrain, self.tier, index).map(|block| block.map(Arc::new))
        };
        let block = shelf.blocks.get_or_insert_with(&(self.tier, index), read)?;
        self.slots[slot] = Slot { index, block };
        Ok(self.slots[slot].block.as_deref())
    }
}
