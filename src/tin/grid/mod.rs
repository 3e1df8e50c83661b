//! An irregular mesh of a terrain of any size, within a vertical distance of its whole true surface.
//!
//! Each tile's *block* fits a core's cache, and is meshed independently: *refined* until every
//! point of it is within the bound, and then *decimated* for as long as that stays true.

mod block;
mod crossings;
mod decimate;
mod mesh;
mod raster;
mod refine;
mod seeds;

use glam::{IVec2, IVec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::block::Block;
use super::links::NONE;
use crate::bake::{TILE_BITS, TILE_CELLS};
use crate::export::{Budget, Region, Surface, Tolerance};
use crate::geo::page::positions;
use crate::{Progress, Result, Terrain};

/// Blocks for each thread between two joins.
const BATCH_SIZE: usize = 128;

/// A block's mesh, in the terrain's grid space.
#[derive(Default)]
struct BlockOutput {
    points: Vec<IVec3>,
    triangles: Vec<[u32; 3]>,
}

/// Meshes the cells of the tile at `origin` that are between the samples `bounds`.
fn triangulate_block(
    terrain: &Terrain,
    origin: IVec2,
    bounds: [IVec2; 2],
    tolerance: &Tolerance,
) -> Result<BlockOutput> {
    let bounds = bounds.map(|at| (at - origin).clamp(IVec2::ZERO, IVec2::splat(TILE_CELLS)));
    if bounds[0].cmpge(bounds[1]).any() {
        return Ok(BlockOutput::default());
    }
    let Some(tile) = terrain.base(origin >> TILE_BITS)? else { return Ok(BlockOutput::default()) };
    let block = Block { tile: &tile, bounds, tolerance, has_nodata: terrain.has_holes() };
    let (mesh, mut points) = (block.triangulate(), Vec::new());
    let mut indices = vec![NONE; mesh.points.len()];
    let mut get_index = |vertex: u32| {
        if indices[vertex as usize] == NONE {
            indices[vertex as usize] = points.len() as u32;
            let point = mesh.get_point(vertex);
            points.push((origin + point.at).extend(point.height));
        }
        indices[vertex as usize]
    };
    let triangles = mesh.links.triangles().map(|corners| corners.map(&mut get_index)).collect();
    Ok(BlockOutput { points, triangles })
}

/// An irregular mesh of a region that is nowhere more than `max_error_m` above or below the true
/// surface, exaggeration included. Its vertices are samples, and it has exactly the terrain's holes.
///
/// It leaves room for a [`Model`](crate::export::Model)'s rounding to `f32`. It needs no device, is
/// the same for any number of threads, and its memory follows the size of the result.
///
/// # Errors
/// If the bound is negative or not finite, a tile cannot be read, or the mesh would have more than
/// about `max_triangles`, which stops the work early.
pub fn triangulate(
    terrain: &Terrain,
    max_error_m: f64,
    region: Region,
    max_triangles: u32,
    progress: Progress,
) -> Result<Surface> {
    let region = region.on(terrain);
    let (tolerance, [first, last]) =
        (Tolerance::new(terrain, max_error_m, region)?, region.samples());
    let count = ((last - 1) >> TILE_BITS) - (first >> TILE_BITS) + 1;
    let origins =
        Vec::from_iter(positions(count).map(|step| ((first >> TILE_BITS) + step) << TILE_BITS));
    let mesh_block = |origin: IVec2| triangulate_block(terrain, origin, [first, last], &tolerance);
    let budget = Budget::new(max_triangles);
    budget.forecast(origins.iter(), |origin| Ok(mesh_block(origin)?.triangles.len() / 2))?;

    let (mut grid, mut boundary_indices, mut done) = (Surface::default(), FxHashMap::default(), 0);
    for batch in origins.chunks(BATCH_SIZE * rayon::current_num_threads()) {
        let outputs = batch.par_iter().with_max_len(1).map(|&origin| {
            let output = mesh_block(origin)?;
            budget.spend(output.triangles.len() / 2).map(|()| output)
        });
        for BlockOutput { points, triangles } in outputs.collect::<Result<Vec<_>>>()? {
            let indices = Vec::from_iter(points.into_iter().map(|point| {
                let (at, next_index) = (point.truncate(), grid.positions.len() as u32);
                let is_on_boundary = (at % TILE_CELLS).min_element() == 0;
                let index = if is_on_boundary {
                    *boundary_indices.entry(at).or_insert(next_index)
                } else {
                    next_index
                };
                grid.positions.extend((index == next_index).then(|| point.as_dvec3()));
                index
            }));
            grid.triangles
                .extend(triangles.iter().map(|corners| corners.map(|i| indices[i as usize])));
        }
        done += batch.len();
        progress(done as f64 / origins.len() as f64);
    }
    Surface::from_grid(terrain, grid, region)
}
