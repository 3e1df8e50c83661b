//! The true surface: heights rounded once to whole steps, and which cells have them.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, IVec2, IVec3, UVec2};

use super::build::build;
use super::formula::{Computed, Formula};
use super::header::Header;
use super::query::{DEFAULT_MEMORY_MIB, Queries};
use super::tfan::Reader;
use super::tile::{InMemory, TileId, Tiles, Words};
use super::{Cache, Drape, Imagery, Input, Progress};
use crate::bake::sample::{ON_SURFACE, height};
use crate::bake::{Baker, TILE_BITS, TILE_PITCH};
use crate::geo::Placement;
use crate::geo::quadtree::Quadtree;
use crate::{Dem, Error, Metadata, ReadOptions, Result, Source, Tally};

/// How many tiles are kept after use, each of 270 kB at most. Several pages come from one.
const RECENT_TILES: usize = 192;
/// The most samples of a terrain that is baked into memory.
const MAX_IN_MEMORY: u64 = 1 << 29;

/// What the clones of a terrain share.
pub(super) struct Store {
    pub tiles: Box<dyn Tiles>,
    pub recent: quick_cache::sync::Cache<TileId, Option<Words>>,
}

/// A baked surface to draw. Clones share its data, and any thread can use them.
///
/// It is the mesh of all cells that have four valid corners, each split by the diagonal through its
/// corner of odd row and column. Heights are rounded once, to steps that keep whole numbers exact.
#[derive(Clone)]
pub struct Terrain {
    pub(super) store: Arc<Store>,
    pub(super) header: Arc<Header>,
    placement: Placement,
    /// Whether the height step is within its limit. That of a `.tfan` may not be.
    has_valid_step: bool,
    pub(super) queries: Queries,
    imagery: Option<Imagery>,
    /// Grid positions that outline the land.
    pub(super) landmarks: Arc<[IVec3]>,
    /// Whether the shaders baked it, and the milliseconds that they or their twin took.
    pub(crate) baked: Option<(bool, f64)>,
}

impl fmt::Debug for Terrain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Terrain").field(&self.header).finish_non_exhaustive()
    }
}

impl Terrain {
    /// Bakes a DEM into memory, on the CPU.
    ///
    /// # Errors
    /// As [`Self::bake`].
    pub fn new(dem: Dem) -> Result<Self> {
        Self::bake(&mut &dem, &Baker::Cpu)
    }

    /// Bakes heights in metres, row by row from the north, on square cells `cell_m` wide. The world's
    /// origin is the south-west corner of the grid, and a height that is not finite is a hole.
    ///
    /// # Errors
    /// As [`Self::bake`], or if the heights do not fill `size` columns and rows.
    pub fn from_heights(size: UVec2, cell_m: f64, heights_m: &[f32]) -> Result<Self> {
        Self::new(Dem { meta: Metadata::plain(size, cell_m), values: heights_m.to_vec() })
    }

    /// Bakes a source into memory, at about 5 bytes a sample. [`bake_file`](crate::bake_file) takes
    /// larger ones.
    ///
    /// # Errors
    /// If it cannot be read, has no valid cell, has absurd heights or placement, or
    /// has more than 2²⁹ samples.
    pub fn bake(source: &mut dyn Source, baker: &Baker) -> Result<Self> {
        let size = source.metadata().size;
        if size.as_u64vec2().element_product() > MAX_IN_MEMORY {
            return Err(Error::TooLarge(format!(
                "{}x{} samples are too many to hold in memory; bake them to a file",
                size.x, size.y
            )));
        }
        let built = build(source, baker, &mut |_| Ok(InMemory::default()), &mut |_| ())?;
        let baked = Some((matches!(baker, Baker::Gpu(_)), built.measuring_ms));
        let terrain = Self { baked, ..Self::from_tiles(built.header, Box::new(built.sink))? };
        // Its tiles are all in memory anyway.
        Ok(terrain.with_query_memory(u32::MAX))
    }

    /// Opens any elevation file or folder of tiles, as the commands do with no options. [`Input`]
    /// has those. A `.tfan` is read a tile at a time as views need it.
    ///
    /// # Errors
    /// If the file is missing, truncated, damaged or of a newer version, or makes no surface. Damage
    /// within a tile of a `.tfan` is reported by whatever first needs that tile.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Input::open(path, &ReadOptions::default())?.terrain(
            &Baker::Cpu,
            &Cache::default(),
            &mut |_| (),
        )
    }

    pub(super) fn open_baked(path: &Path) -> Result<Self> {
        let (mut header, reader) = Reader::open(path)?;
        if let Err(error) = header.check_step() {
            header.meta.notes.push(format!("no frame of it has a bound; bake it again: {error}"));
        }
        let imagery = reader.imagery(&header)?;
        Ok(Self { imagery, ..Self::from_tiles(header, Box::new(reader))? })
    }

    /// A terrain that is computed where views need it, and never visited whole.
    ///
    /// # Errors
    /// If its size, range or placement is absurd.
    pub fn computed(formula: impl Formula) -> Result<Self> {
        let computed = Computed::new(formula)?;
        Self::from_tiles(computed.header.clone(), Box::new(computed))
    }

    pub(super) fn from_tiles(header: Header, tiles: Box<dyn Tiles>) -> Result<Self> {
        let store = Arc::new(Store { tiles, recent: quick_cache::sync::Cache::new(RECENT_TILES) });
        let (placement, header) = (header.placement(1.0)?, Arc::new(header));
        let terrain = Self {
            store,
            queries: Queries::new(&header, &placement, DEFAULT_MEMORY_MIB),
            has_valid_step: header.check_step().is_ok(),
            header,
            placement,
            imagery: None,
            landmarks: Arc::default(),
            baked: None,
        };
        Ok(Self { landmarks: terrain.find_landmarks()?.into(), ..terrain })
    }

    /// The same terrain with its source's heights multiplied by `exaggeration`. Nothing is baked
    /// again.
    ///
    /// # Errors
    /// If that is not above zero, or makes the heights absurd.
    pub fn exaggerated(&self, exaggeration: f64) -> Result<Self> {
        let placement = self.header.placement(exaggeration)?;
        let queries = self.queries.rescaled(&self.header, &placement);
        Ok(Self { placement, queries, ..self.clone() })
    }

    /// The same terrain with a GeoTIFF, PNG or JPEG draped over it, in place of any that it had.
    ///
    /// # Errors
    /// As [`Drape::new`] and [`Self::draped`].
    pub fn with_imagery(
        &self,
        path: impl AsRef<Path>,
        cache: &Cache,
        progress: Progress,
    ) -> Result<Self> {
        self.draped(Drape::new(path, self.metadata())?, cache, progress)
    }

    /// As [`Self::with_imagery`], for a picture that has been placed already. One of up to about
    /// 4,096² pixels is warped into memory, and a larger one into the cache unless it is there already.
    ///
    /// # Errors
    /// If it was placed on another terrain or cannot be read, or the cache cannot be written.
    pub fn draped(&self, drape: Drape, cache: &Cache, progress: Progress) -> Result<Self> {
        drape.check(self.metadata())?;
        Ok(Self { imagery: Some(drape.warp(cache, progress)?), ..self.clone() })
    }

    /// The picture that is draped over it.
    pub fn imagery(&self) -> Option<&Imagery> {
        self.imagery.as_ref()
    }

    /// The same terrain with another cell size, scale or offset.
    pub(super) fn reinterpreted(self, options: &ReadOptions) -> Result<Self> {
        if options.nodata.is_some() {
            let message = "holes are fixed by the bake; bake its source with that --nodata";
            return Err(Error::Terrain(message.into()));
        }
        let mut header = Header::clone(&self.header);
        header.meta.apply(options);
        let place = header.meta.georeference;
        let has_same_layout =
            place.period(self.size()) == header.period && header.quadtree() == self.quadtree();
        if place != self.metadata().georeference && !has_same_layout {
            let message = "whether it goes round a globe is fixed by the bake; bake its source with \
                that --cell-size or --coordinates";
            return Err(Error::Terrain(message.into()));
        }
        let placement = header.placement(1.0)?;
        let queries = Queries::new(&header, &placement, self.queries.memory_mib());
        let has_valid_step = header.check_step().is_ok();
        Ok(Self { placement, queries, has_valid_step, header: Arc::new(header), ..self })
    }

    /// Samples across and down.
    pub fn size(&self) -> UVec2 {
        self.header.meta.size
    }

    /// What its source said of itself.
    pub fn metadata(&self) -> &Metadata {
        &self.header.meta
    }

    /// The range of its source's values, and the count of holes.
    pub fn tally(&self) -> Tally {
        self.header.tally
    }

    /// Where the grid lies in the world.
    #[inline]
    pub fn placement(&self) -> &Placement {
        &self.placement
    }

    /// The lowest and highest heights in metres.
    pub fn range_m(&self) -> [f64; 2] {
        self.placement.range_m()
    }

    /// The world position of the sample in this column and row, if it lies on the surface.
    ///
    /// # Errors
    /// If its tile cannot be read.
    pub fn position(&self, at: IVec2) -> Result<Option<DVec3>> {
        let cells = self.quadtree().cells;
        let at = at.saturating_add(IVec2::Y * self.placement.get_first_source_row());
        if at != at.clamp(IVec2::ZERO, cells) {
            return Ok(None);
        }
        let index = at.min(cells - 1) >> TILE_BITS;
        let local = (at - (index << TILE_BITS) + 1).as_usizevec2();
        let sample = self.base(index)?.map_or(0, |tile| tile[local.y * TILE_PITCH + local.x]);
        let grid = at.extend(height(sample)).as_dvec3();
        Ok((sample & ON_SURFACE != 0).then(|| self.placement.world_from_grid(grid)))
    }

    #[inline]
    pub(crate) fn quadtree(&self) -> Quadtree {
        self.placement.tree
    }

    /// The lowest and highest heights in steps.
    pub(crate) fn range(&self) -> [i32; 2] {
        self.header.range()
    }

    /// Whether heights are rounded finely enough for a frame to have a bound.
    pub(crate) fn has_valid_step(&self) -> bool {
        self.has_valid_step
    }

    /// See [`Header::step_and_limit_m`].
    pub(crate) fn step_and_limit_m(&self) -> Result<[f64; 2]> {
        self.header.step_and_limit_m()
    }

    /// The source's value that a height of `steps` stands for.
    pub(crate) fn value_of(&self, steps: i32) -> f64 {
        self.header.rounding.base + f64::from(steps) / self.header.rounding.steps_per_unit
    }

    pub(crate) fn has_holes(&self) -> bool {
        self.header.tally.holes > 0
    }
}
