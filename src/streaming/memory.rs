//! How the budget of device memory is shared out.

use crate::geo::page::{NODES_IN_PAGE, SAMPLES_IN_PAGE};
use crate::gpu::Gpu;
use crate::gpu::atlas::whole_slots;
use crate::lod::gpu::buffers::{NODE_BYTES, WEIGHTS_PAGE_BYTES};
use crate::store::normals::Normals;
use crate::{Error, Result};

/// Shares of the budget, in 32nds. The rest is for the old shading atlas while it is copied to one
/// of twice its size, and for tables and uploads.
const GEOMETRY_SHARE: u64 = 14;
const SHADING_SHARE: u64 = 9;
const LISTS_SHARE: u64 = 4;

/// Heights, weights, records, rises and node states.
const GEOMETRY_PAGE_BYTES: u64 = (8 * SAMPLES_IN_PAGE + 24 * NODES_IN_PAGE) as u64;
const NORMALS_PAGE_BYTES: u64 = 4 * Normals::WORDS as u64;
const SHADING_PAGE_BYTES: u64 = 4 * SAMPLES_IN_PAGE as u64;

/// The most device memory to use for a terrain, apart from the picture's own textures. It is taken
/// only as views need it. The default is 1,024 MiB.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GpuMemory {
    mib: u32,
}

impl Default for GpuMemory {
    fn default() -> Self {
        Self { mib: 1024 }
    }
}

impl GpuMemory {
    /// The smallest budget, which holds little more than the coarsest pages.
    pub const LEAST_MIB: u32 = 8;

    /// A budget in MiB.
    ///
    /// # Errors
    /// If it is below [`Self::LEAST_MIB`].
    pub fn from_mib(mib: u32) -> Result<Self> {
        if mib < Self::LEAST_MIB {
            let message = format!("the memory budget must be {} MiB or more", Self::LEAST_MIB);
            return Err(Error::Setting(message));
        }
        Ok(Self { mib })
    }

    /// The budget in MiB.
    pub fn mib(self) -> u32 {
        self.mib
    }

    fn share(self, share: u64) -> u64 {
        (u64::from(self.mib) << 20) / 32 * share
    }

    pub(crate) fn geometry_slots(self, gpu: Option<&Gpu>, lit: bool) -> u32 {
        let buffer_bytes = gpu.map_or(u64::MAX, |gpu| {
            let limits = gpu.device.limits();
            limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
        });
        whole_slots(
            (self.share(GEOMETRY_SHARE)
                / (GEOMETRY_PAGE_BYTES + u64::from(lit) * NORMALS_PAGE_BYTES))
                .min(buffer_bytes / WEIGHTS_PAGE_BYTES),
        )
    }

    /// The slots in each of some atlases of shading.
    pub(crate) fn shading_slots(self, atlases: u64) -> u32 {
        whole_slots(self.share(SHADING_SHARE) / SHADING_PAGE_BYTES / atlases)
    }

    /// The most split nodes that the lists can hold.
    pub(crate) fn nodes(self) -> u32 {
        (self.share(LISTS_SHARE) / NODE_BYTES).min(u32::MAX.into()) as u32
    }
}
