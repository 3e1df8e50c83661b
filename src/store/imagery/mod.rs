//! A picture that is draped over a terrain. `docs/imagery.md` describes it.
//!
//! It is warped once into the terrain's grid space, as a pyramid of pages over a *virtual grid*
//! whose cells are the terrain's divided by a power of two. A *texel* is little-endian RGBA8: the
//! colour times the coverage in linear light, encoded as sRGB, and then the coverage.

pub mod alone;
mod codec;
mod drape;
mod layout;
mod light;
mod patch;
mod pyramid;
mod resample;
mod section;
mod sweep;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DVec2, UVec2};
use serde::{Deserialize, Serialize};

pub use self::drape::Drape;
use self::layout::virtual_tree;
pub use self::section::{Bytes, Section};
use super::damage::damaged;
use crate::geo::page::{PAGE_SAMPLES, Page};
use crate::geo::quadtree::Quadtree;
use crate::{Error, Result};

/// Which picture is draped, and how finely.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageryInfo {
    /// The name of its file, without the folder.
    pub name: String,
    /// Its pixels across and down.
    pub size: UVec2,
    /// It is kept at 2 to this power of texels along each cell of the terrain.
    pub shift: i32,
}

/// A picture that has been warped onto a terrain's grid. Clones share its data, and any thread can
/// use them.
#[derive(Clone)]
pub struct Imagery(Arc<Shared>);

struct Shared {
    section: Section,
    tree: Quadtree,
    /// The position in the terrain's grid space of its source's first sample.
    origin: DVec2,
    bytes: Bytes,
    /// What errors name.
    path: PathBuf,
    /// What is done about one.
    on_error: fn(Error) -> Error,
}

impl fmt::Debug for Imagery {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Imagery").field(self.info()).finish_non_exhaustive()
    }
}

impl Imagery {
    /// The imagery that a section of `bytes` holds for a terrain with this tree.
    pub(super) fn new(
        section: Section,
        terrain: Quadtree,
        bytes: Bytes,
        path: &Path,
        on_error: fn(Error) -> Error,
    ) -> Result<Self> {
        let path = path.to_owned();
        let Some(tree) = virtual_tree(terrain, section.info.shift) else {
            return Err(Error::Read { path, cause: damaged("its imagery does not fit its grid") });
        };
        let origin = DVec2::Y * f64::from(terrain.first_source_row);
        Ok(Self(Arc::new(Shared { section, tree, origin, bytes, path, on_error })))
    }

    /// Which picture it is, and how finely it is kept.
    pub fn info(&self) -> &ImageryInfo {
        &self.0.section.info
    }

    /// Whether the picture is transparent or nodata wherever it overlaps the terrain.
    pub fn is_empty(&self) -> bool {
        self.0.section.root.is_none()
    }

    /// The texel nearest to a column and row of the terrain, which need not be whole. Each `level`
    /// has texels twice as far apart as the one before. It is red, green and blue, multiplied by
    /// alpha in linear light and encoded as sRGB, and then alpha.
    ///
    /// # Errors
    /// If its page cannot be read.
    pub fn colour_at(&self, grid: DVec2, level: u32) -> Result<[u8; 4]> {
        let (tree, level) = (self.quadtree(), level.min(self.quadtree().top_level));
        let texel =
            ((self.0.origin + grid) * f64::from(self.shift() - level as i32).exp2()).round();
        let at = texel.max(DVec2::ZERO).as_ivec2().min(tree.squares(level)) << level;
        let page = Page::owning(at, level);
        let index = page.local(at).y as usize * PAGE_SAMPLES as usize + page.local(at).x as usize;
        Ok(self.page(page)?.map_or(0, |texels| texels[index]).to_le_bytes())
    }

    /// The finest texels are 2 to minus this power of the terrain's cells apart.
    pub(crate) fn shift(&self) -> i32 {
        self.info().shift
    }

    /// The tree of the virtual grid.
    pub(crate) fn quadtree(&self) -> Quadtree {
        self.0.tree
    }

    /// A page's texels, row by row. There are none if it and all under it are transparent.
    pub(crate) fn page(&self, page: Page) -> Result<Option<Vec<u32>>> {
        let Shared { section, tree, bytes, path, on_error, .. } = &*self.0;
        (section.page(bytes, *tree, page))
            .map_err(|cause| on_error(Error::Read { path: path.clone(), cause }))
    }
}
