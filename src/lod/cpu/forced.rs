//! Which nodes the constraint split.

use glam::IVec2;

use super::CpuLod;
use crate::lod::result::LodResult;

impl CpuLod {
    /// The centres of the nodes that select itself split in the last run. They lead each level.
    pub fn selected(&self, result: &LodResult) -> Vec<IVec2> {
        let levels = self.frame.split.iter().zip(self.frame.counts.selected);
        let levels = levels.skip(result.finest_level as usize);
        levels.flat_map(|(split, count)| split.iter().take(count as usize).copied()).collect()
    }
}
