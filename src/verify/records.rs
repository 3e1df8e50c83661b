//! Whether the two bakers agree, and whether what the terrain keeps is true to its samples.

use glam::IVec2;
use rayon::prelude::*;

use super::Truth;
use super::truth::Tile;
use crate::bake::record::{EXACT_LEVELS, Packed};
use crate::bake::sample::{MEASURED, height};
use crate::bake::{Baked, TILE_CELLS};
use crate::geo::page::{Page, positions};
use crate::geo::quadtree::centre_of;
use crate::store::pages::Geometry;
use crate::store::tile::FIRST_KEPT_LEVEL;
use crate::{Baker, Dem, Gpu, NodeRecord, Result, Terrain};

/// Tiles that are baked at once.
const BATCH: usize = 32;

/// Nodes whose records are wrong.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RecordFaults {
    /// The shaders and their twin bake them, or their normals, differently.
    pub differing: usize,
    /// The terrain has them with less error, range or land than their samples do. Only nodes of up
    /// to 64 cells are compared.
    pub understated: usize,
    /// How many nodes both bakers baked.
    pub baked_count: usize,
    /// How many of the terrain's nodes were compared with their samples.
    pub kept_count: usize,
}

/// Bakes the tiles of `truth` again, with both bakers.
///
/// # Errors
/// If a tile cannot be read, or the device fails.
pub fn record_faults(gpu: &Gpu, truth: &Truth) -> Result<RecordFaults> {
    let mut faults = RecordFaults::default();
    for tiles in truth.tiles.chunks(BATCH) {
        let words: Vec<&[u32]> = tiles.iter().map(|tile| &tile.words[..]).collect();
        let bakers = [Baker::Gpu(gpu.clone()), Baker::Cpu];
        let [on_gpu, on_cpu] = bakers.each_ref().map(|baker| baker.tiles(&words, 0, &mut 0.0));
        let [on_gpu, on_cpu] = [on_gpu?, on_cpu?];
        let records = |all: &[Baked]| -> Vec<NodeRecord> {
            let levels = all.iter().flat_map(|baked| &baked.levels);
            levels.flatten().map(|&bits| NodeRecord::unpack(bits)).collect()
        };
        let cpu_records = records(&on_cpu);
        faults.differing += differing_records(&records(&on_gpu), &cpu_records);
        faults.baked_count += cpu_records.iter().filter(|record| record.covered != 0).count();
        for (a, b) in on_gpu.iter().zip(&on_cpu) {
            faults.differing += differing_records(&a.tilts.concat(), &b.tilts.concat());
            faults.differing += differing_records(&a.normals, &b.normals);
        }
        if let Some((tile, _)) = tiles.iter().zip(&on_cpu).find(|(_, baked)| baked.has_land()) {
            let [on_gpu, on_cpu] = bakers.each_ref().map(|baker| as_terrain(tile, baker));
            let [on_gpu, on_cpu] = [on_gpu?, on_cpu?];
            faults.differing += differing_records(&on_gpu.records()?, &on_cpu.records()?);
            for page in Page::summit(on_cpu.quadtree()) {
                let [a, b] = [on_gpu.lit_geometry(page)?, on_cpu.lit_geometry(page)?];
                faults.differing +=
                    differing_records(&a.0[Geometry::RISES_AT..], &b.0[Geometry::RISES_AT..]);
            }
        }
        let of_tiles = tiles
            .par_iter()
            .zip(&on_cpu)
            .map(|(tile, baked)| understated(truth, tile.origin, baked));
        for [understated, kept_count] in of_tiles.collect::<Result<Vec<_>>>()? {
            faults.understated += understated;
            faults.kept_count += kept_count;
        }
    }
    Ok(faults)
}

/// A tile baked as a terrain of its own, which takes in the larger nodes too.
fn as_terrain(tile: &Tile, baker: &Baker) -> Result<Terrain> {
    // Heights are whole steps, and on cells this wide a step of 1 m is within the limit.
    let dem = Dem::from_fn(IVec2::splat(TILE_CELLS + 1).as_uvec2(), 4096.0, |col, row| {
        let sample = tile.sample(tile.origin + IVec2::new(col as i32, row as i32));
        if sample & MEASURED == 0 { f32::NAN } else { height(sample) as f32 }
    });
    Terrain::bake(&mut &dem, baker)
}

/// Counts the nodes for which two bakes differ.
pub fn differing_records<T: PartialEq>(a: &[T], b: &[T]) -> usize {
    a.iter().zip(b).filter(|(a, b)| a != b).count() + a.len().abs_diff(b.len())
}

/// Counts the nodes that understate their samples, and all that were compared. The finest levels are
/// baked from the samples whenever they are read, so only the kept ones can be wrong.
fn understated(truth: &Truth, origin: IVec2, baked: &Baked) -> Result<[usize; 2]> {
    let (mut count, mut compared_count) = (0, 0);
    for level in FIRST_KEPT_LEVEL..EXACT_LEVELS.min(truth.terrain.quadtree().top_level + 1) {
        let nodes = positions(IVec2::splat(TILE_CELLS >> (level + 1)));
        for (node, &bits) in
            nodes.zip(&baked.levels[level as usize]).filter(|(_, bits)| **bits != Packed::default())
        {
            let (kept, fresh) = (
                truth.terrain.record(origin + centre_of(node, level), level)?,
                NodeRecord::unpack(bits),
            );
            let errors =
                |record: NodeRecord| record.edge_errors.into_iter().chain([record.centre_error]);
            let holds = errors(kept).zip(errors(fresh)).all(|(kept, fresh)| kept >= fresh)
                && (kept.low <= fresh.low && kept.high >= fresh.high)
                && kept.covered == fresh.covered;
            count += usize::from(!holds);
            compared_count += 1;
        }
    }
    Ok([count, compared_count])
}
