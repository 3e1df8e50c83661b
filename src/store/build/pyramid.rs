//! Turns rows of samples into base tiles, and into the pages of every coarser level.

use glam::{IVec2, Vec2, ivec2};
use rayon::prelude::*;

use super::rows::Rows;
use crate::Result;
use crate::bake::record::{EXACT_LEVELS, LATTICE_BITS, Packed, has_land};
use crate::bake::sample::{HEIGHT_MASK, MEASURED, flag_surface};
use crate::bake::tilt::Tilt;
use crate::bake::{Baker, FIRST_KEPT_NORMALS, Lattice, Moments, TILE_BITS, TILE_CELLS, TILE_PITCH};
use crate::geo::page::{PAGE_BITS, PAGE_NODES, PAGE_SAMPLES, Page};
use crate::geo::quadtree::Quadtree;
use crate::store::normals::Normals;
use crate::store::pages::Geometry;
use crate::store::shading::Slopes;
use crate::store::slopes::{halve, slopes_in_tile};
use crate::store::tile::{FIRST_KEPT_LEVEL, Sink, TileId};

/// Tiles that are baked at once: enough to fill a GPU.
const BATCH: i32 = 64;
/// The level whose page is a whole base tile.
const TILE_LEVEL: u32 = TILE_BITS - PAGE_BITS;

/// The rows of a level that are still needed.
struct Level {
    samples: Rows<u32>,
    slopes: Rows<Vec2>,
    records: Rows<Packed>,
    moments: Rows<Moments>,
    tilts: Rows<Tilt>,
    /// From [`FIRST_KEPT_NORMALS`] up.
    normals: Rows<IVec2>,
    /// The next row of pages to hand on.
    page_row: i32,
}

pub struct Pyramid<'a, S> {
    tree: Quadtree,
    baker: &'a Baker,
    levels: Vec<Level>,
    tile_row: i32,
    pub sink: S,
    pub has_land: bool,
    pub measuring_ms: f64,
}

/// A sample beyond the grid has the nearest one's height, and no flags.
fn beyond(sample: u32) -> u32 {
    sample & HEIGHT_MASK
}

/// What is taken from one tile's samples without measuring them.
struct Cut {
    /// Nothing if no sample is measured.
    tile: Option<Vec<u32>>,
    slopes: Vec<Vec2>,
    /// The samples of the first kept level.
    coarse: Vec<u32>,
}

fn cut(samples: &Rows<u32>, tree: Quadtree, index: IVec2) -> Cut {
    let mut tile =
        samples.window((index << TILE_BITS) - 1, IVec2::splat(TILE_PITCH as i32), beyond);
    flag_surface(&mut tile, TILE_PITCH);
    let stride = 1 << FIRST_KEPT_LEVEL;
    let mut coarse = Vec::new();
    for row in tile.chunks(TILE_PITCH).skip(1).step_by(stride) {
        coarse.extend(row[1..].iter().step_by(stride));
    }
    let slopes = slopes_in_tile(&tile, Page { level: TILE_LEVEL, index }, tree);
    let is_measured = tile.iter().any(|sample| sample & MEASURED != 0);
    Cut { tile: is_measured.then_some(tile), slopes, coarse }
}

impl<'a, S: Sink> Pyramid<'a, S> {
    pub fn new(tree: Quadtree, baker: &'a Baker, sink: S) -> Self {
        let level = |k: u32| Level {
            samples: Rows::new(tree.squares(k) + 1),
            slopes: Rows::new(tree.squares(k) + 1),
            records: Rows::new(tree.nodes_at(k)),
            moments: Rows::new(tree.nodes_at(k)),
            tilts: Rows::new(tree.nodes_at(k)),
            normals: Rows::new(tree.squares(k) + 1),
            page_row: 0,
        };
        let levels = (0..EXACT_LEVELS.max(tree.top_level + 1)).map(level).collect();
        Self { tree, baker, levels, tile_row: 0, sink, has_land: false, measuring_ms: 0.0 }
    }

    /// The first row of samples of the next row of tiles.
    pub fn next_row(&self) -> i32 {
        self.tile_row * TILE_CELLS
    }

    pub fn has_more(&self) -> bool {
        self.next_row() < self.tree.cells.y
    }

    pub fn add_tile_row(&mut self, samples: &Rows<u32>) -> Result<()> {
        let end = self.next_row() + TILE_CELLS;
        self.levels[TILE_LEVEL as usize].slopes.extend_to((end >> TILE_LEVEL) + 1);
        self.levels[FIRST_KEPT_LEVEL as usize].samples.extend_to((end >> FIRST_KEPT_LEVEL) + 1);
        for k in FIRST_KEPT_LEVEL..EXACT_LEVELS {
            self.levels[k as usize].records.extend_to(end >> (k + 1));
            self.levels[k as usize].tilts.extend_to(end >> (k + 1));
        }
        self.levels[FIRST_KEPT_NORMALS as usize].normals.extend_to((end >> FIRST_KEPT_NORMALS) + 1);
        self.levels[EXACT_LEVELS as usize - 1].moments.extend_to(end >> EXACT_LEVELS);
        let columns = self.tree.squares(TILE_BITS).x;
        for first in (0..columns).step_by(BATCH as usize) {
            self.add_tiles(samples, ivec2(first, self.tile_row), BATCH.min(columns - first))?;
        }
        self.tile_row += 1;

        for k in FIRST_KEPT_LEVEL..=self.tree.top_level {
            self.thin(k);
            if k >= EXACT_LEVELS {
                self.merge(k)?;
            }
        }
        let finest = &mut self.levels[TILE_LEVEL as usize].slopes;
        finest.drop_before(finest.end() - 2);
        (FIRST_KEPT_LEVEL..=self.tree.top_level).try_for_each(|k| self.hand_on(k))
    }

    fn add_tiles(&mut self, samples: &Rows<u32>, first: IVec2, count: i32) -> Result<()> {
        let tree = self.tree;
        let cuts: Vec<Cut> =
            (0..count).into_par_iter().map(|x| cut(samples, tree, first + ivec2(x, 0))).collect();
        let tiles: Vec<&[u32]> = cuts.iter().filter_map(|cut| cut.tile.as_deref()).collect();
        let mut all =
            self.baker.tiles(&tiles, FIRST_KEPT_LEVEL, &mut self.measuring_ms)?.into_iter();
        for (x, cut) in (0..).zip(&cuts) {
            let origin = (first + ivec2(x, 0)) << TILE_BITS;
            self.levels[TILE_LEVEL as usize].slopes.paste(origin >> TILE_LEVEL, &cut.slopes);
            let level = &mut self.levels[FIRST_KEPT_LEVEL as usize];
            level.samples.paste(origin >> FIRST_KEPT_LEVEL, &cut.coarse);
            let Some(baked) = cut.tile.as_ref().and_then(|_| all.next()) else { continue };
            for (k, (records, tilts)) in
                (FIRST_KEPT_LEVEL..).zip(baked.levels.iter().zip(&baked.tilts))
            {
                self.levels[k as usize].records.paste(origin >> (k + 1), records);
                self.levels[k as usize].tilts.paste(origin >> (k + 1), tilts);
            }
            let level = &mut self.levels[FIRST_KEPT_NORMALS as usize];
            level.normals.paste(origin >> FIRST_KEPT_NORMALS, &baked.normals);
            self.levels[EXACT_LEVELS as usize - 1]
                .moments
                .paste(origin >> EXACT_LEVELS, &baked.moments);
            self.has_land |= baked.has_land();
        }
        self.sink.put(TileId::Base(first), cuts.into_iter().map(|cut| cut.tile).collect())
    }

    /// Adds the samples, normals and slopes that the level below has come far enough for.
    fn thin(&mut self, k: u32) {
        let (finer, level) = self.levels.split_at_mut(k as usize);
        let (finer, level) = (&finer[k as usize - 1], &mut level[0]);
        let width = level.samples.size.x;
        if k > FIRST_KEPT_LEVEL {
            level.samples.thin_from(&finer.samples, beyond);
        }
        if k > FIRST_KEPT_NORMALS {
            level.normals.thin_from(&finer.normals, |_| IVec2::ZERO);
        }

        let first = level.slopes.end();
        let ready = (first..level.slopes.size.y).take_while(|y| finer.slopes.reaches(2 * y + 2));
        let added = level.slopes.extend_to(first + ready.count() as i32);
        added.par_chunks_mut(width as usize).enumerate().for_each(|(i, out)| {
            halve([-1, 0, 1].map(|down| finer.slopes.row(2 * (first + i as i32) + down)), out);
        });
    }

    /// Measures the rows of large nodes whose parts are all known.
    fn merge(&mut self, k: u32) -> Result<()> {
        let (nodes, side) = (self.tree.nodes_at(k), 1 << LATTICE_BITS);
        while let y = self.levels[k as usize].records.end()
            && y < nodes.y
            && (!self.has_more() || (y + 1) << (k + 1) <= self.next_row())
        {
            let below = |levels: u32| &self.levels[(k - levels) as usize];
            let (lattice, parts) = (ivec2(0, y * side), ivec2(nodes.x * side, side));
            let (first_child, children) = (ivec2(0, 2 * y), ivec2(2 * nodes.x, 2));
            let lattice = Lattice {
                level: k,
                first_falls: y % 2 == 0,
                parts: below(LATTICE_BITS).records.window(lattice, parts, |_| Packed::default()),
                samples: below(LATTICE_BITS - 1).samples.window(lattice, parts + 1, beyond),
                normals: below(LATTICE_BITS - 1)
                    .normals
                    .window(lattice, parts + 1, |_| IVec2::ZERO),
                tilts: below(1).tilts.window(first_child, children, |_| Tilt::default()),
                children: below(1).records.window(first_child, children, |_| Packed::default()),
                moments: below(1).moments.window(first_child, children, |_| Moments::default()),
            };
            let baked = self.baker.row(&lattice, &mut self.measuring_ms)?;
            let level = &mut self.levels[k as usize];
            level.records.extend_to(y + 1).copy_from_slice(&baked.levels[0]);
            level.tilts.extend_to(y + 1).copy_from_slice(&baked.tilts[0]);
            level.moments.extend_to(y + 1).copy_from_slice(&baked.moments);
        }
        Ok(())
    }

    /// Hands on the rows of pages that are whole. The coarser levels have taken what they need of
    /// them, because slopes are the last to be ready.
    fn hand_on(&mut self, k: u32) -> Result<()> {
        let (level, count) = (&mut self.levels[k as usize], Page::count(self.tree, k));
        while level.page_row < count.y
            && level.slopes.reaches(((level.page_row + 1) << PAGE_BITS) + 1)
        {
            for first in (0..count.x).step_by(BATCH as usize) {
                let page = |x| Page { level: k, index: ivec2(x, level.page_row) };
                let pages = (first..count.x.min(first + BATCH)).into_par_iter();
                let mut tiles: Vec<_> = pages.map(|x| level.tiles(page(x))).collect();
                let kinds = [TileId::Geometry, TileId::Shading, TileId::Normals];
                for (i, kind) in
                    kinds.iter().enumerate().take(2 + usize::from(k >= FIRST_KEPT_NORMALS))
                {
                    let run = tiles
                        .iter_mut()
                        .map(|all| all.as_mut().map(|all| std::mem::take(&mut all[i])));
                    self.sink.put(kind(page(first)), run.collect())?;
                }
            }
            level.page_row += 1;
            let first = level.page_row << PAGE_BITS;
            level.samples.drop_before(first);
            level.slopes.drop_before(first - 1);
            level.records.drop_before(first / 2);
            level.moments.drop_before(first / 2);
            level.tilts.drop_before(first / 2);
            level.normals.drop_before(first);
        }
        Ok(())
    }
}

impl Level {
    /// The geometry, the shading and the normals, if they are kept, of a page that has land.
    fn tiles(&self, page: Page) -> Option<[Vec<u32>; 3]> {
        let (origin, size) = (page.index << PAGE_BITS, IVec2::splat(PAGE_SAMPLES as i32));
        let nodes = IVec2::splat(PAGE_NODES as i32);
        let records = self.records.window(origin / 2, nodes, |_| Packed::default());
        has_land(&records).then(|| {
            let samples = self.samples.window(origin, size, beyond);
            let tilts = self.tilts.window(origin / 2, nodes, |_| Tilt::default());
            let geometry = Geometry::words(samples.into_iter(), &records, &tilts);
            let slopes = Slopes::new(self.slopes.window(origin, size, |slope| slope), &geometry);
            let normals = (page.level >= FIRST_KEPT_NORMALS).then(|| {
                Normals::words(&self.normals.window(origin, size, |_| IVec2::ZERO), &tilts)
            });
            [geometry, slopes.to_words(), normals.unwrap_or_default()]
        })
    }
}
