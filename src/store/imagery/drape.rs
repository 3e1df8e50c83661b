//! A picture that has been matched to a terrain, and is ready to be warped onto it.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::layout::Layout;
use super::sweep::{Fault, sweep};
use super::{Imagery, ImageryInfo, Section};
use crate::geo::poles::PoleCaps;
use crate::geo::quadtree::Quadtree;
use crate::source::{Overlay, Picture};
use crate::staging::write_error;
use crate::store::header::{no_surface, quadtree};
use crate::store::{Cache, Progress};
use crate::{Error, Metadata, Result};

/// Imagery of more texels than this, or from more pixels, is warped into the cache.
const MAX_SMALL: f64 = (1 << 24) as f64 * 1.1;

/// A GeoTIFF, PNG or JPEG and its place on a terrain. Only headers are read for it, so it can be
/// refused before any heights are baked.
///
/// [`Terrain::draped`](crate::Terrain::draped) warps it for drawing, and [`Self::bake_file`] or
/// [`Input::bake_file`](crate::Input::bake_file) stores it.
pub struct Drape {
    path: PathBuf,
    terrain: Metadata,
    picture: Picture,
    layout: Layout,
}

impl fmt::Debug for Drape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Drape").field(&self.path).finish_non_exhaustive()
    }
}

impl Drape {
    /// Places a picture by its georeferencing, in any coordinate system. If it or the terrain has
    /// none, it is stretched over the whole terrain with its top to the north.
    ///
    /// # Errors
    /// If the file is missing, damaged or no picture, if its coordinate system or the terrain's
    /// cannot be computed, or if it does not overlap the terrain.
    pub fn new(path: impl AsRef<Path>, terrain: &Metadata) -> Result<Self> {
        let path = path.as_ref().to_owned();
        if terrain.size.min_element() < 2 {
            return Err(no_surface());
        }
        let unusable = |cause| Error::Read { path: path.clone(), cause };
        let mut picture = Picture::open(&path).map_err(unusable)?;
        let overlay = Overlay::new(&mut picture, terrain).map_err(unusable)?;
        let tree = quadtree(terrain, terrain.georeference.period(terrain.size));
        let caps = PoleCaps::new(&terrain.georeference, terrain.size);
        let layout = Layout::new(overlay, tree, caps, picture.size().as_dvec2().element_product());
        Ok(Self { path, terrain: terrain.clone(), picture, layout })
    }

    /// Which picture it is, and how finely it will be kept.
    pub fn info(&self) -> ImageryInfo {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().into();
        ImageryInfo { name, size: self.picture.size(), shift: self.layout.shift }
    }

    /// What was assumed in reading and placing it that the user should know.
    pub fn notes(&self) -> &[String] {
        self.picture.notes()
    }

    /// The picture, and the files that may lie beside it, whether or not they exist.
    pub fn files(&self) -> &[PathBuf] {
        self.picture.files()
    }

    pub(in crate::store) fn path(&self) -> &Path {
        &self.path
    }

    pub(in crate::store) fn terrain_tree(&self) -> Quadtree {
        self.layout.terrain
    }

    /// All that the warp takes from a terrain.
    pub(in crate::store) fn grid(terrain: &Metadata) -> String {
        let mut terrain = terrain.clone();
        terrain.resolve_baked_ground();
        format!("{:?}", (terrain.size, terrain.georeference, &terrain.projection))
    }

    /// Refuses a terrain other than the one that it was placed on.
    pub(in crate::store) fn check(&self, terrain: &Metadata) -> Result<()> {
        let message =
            "the picture was placed on another terrain; make its Drape from this one's metadata";
        (Self::grid(terrain) == Self::grid(&self.terrain))
            .then_some(())
            .ok_or(Error::Setting(message.into()))
    }

    /// Warps it into `out`, which is at `offset` in the file at `path`.
    pub(in crate::store) fn write(
        mut self,
        out: &mut (dyn Write + Send),
        offset: u64,
        path: &Path,
        progress: Progress,
    ) -> Result<Section> {
        match sweep(&mut self.picture, &self.layout, out, progress) {
            Ok(root) => Ok(Section { info: self.info(), offset, root }),
            Err(Fault::Picture(cause)) => Err(Error::Read { path: self.path, cause }),
            Err(Fault::Output(cause)) => Err(write_error(path, cause)),
        }
    }

    /// Warps it into memory, or a large one into the cache unless it is there already.
    pub(in crate::store) fn warp(self, cache: &Cache, progress: Progress) -> Result<Imagery> {
        let pixels = self.picture.size().as_dvec2().element_product();
        if self.layout.texels.max(pixels) > MAX_SMALL {
            // Texels take about two bytes each, with the coarser levels.
            return cache.imagery(&self, &self.terrain, 2 * self.layout.texels as u64, progress);
        }
        let (mut bytes, path, tree) = (Vec::new(), self.path.clone(), self.terrain_tree());
        let section = self.write(&mut bytes, 0, &path, progress)?;
        Imagery::new(section, tree, Arc::new(bytes), &path, |error| error)
    }
}
