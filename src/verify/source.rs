//! Whether the baked samples are the source's values.

use glam::IVec2;
use rayon::prelude::*;

use super::Truth;
use super::truth::Tile;
use crate::bake::sample::{MEASURED, height};
use crate::geo::page::positions;
use crate::{Error, Result, Source};

/// On a terrain that is sampled, the maximum number of rows of tiles to compare. Each takes a read of
/// the source's whole width.
const MAX_TILE_ROWS: usize = 16;

/// How a terrain's samples compare with its source.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct SourceError {
    /// The largest difference between a baked height and the source's, in the source's own unit.
    pub max_difference: f64,
    /// How many samples are nodata in only one of the two.
    pub nodata_mismatches: u64,
    /// How many samples were compared.
    pub sample_count: u64,
}

impl SourceError {
    fn join(self, other: Self) -> Self {
        Self {
            max_difference: self.max_difference.max(other.max_difference),
            nodata_mismatches: self.nodata_mismatches + other.nodata_mismatches,
            sample_count: self.sample_count + other.sample_count,
        }
    }
}

/// Reads `source` again and compares it with the tiles of `truth`.
///
/// # Errors
/// If the source cannot be read, or its size is not the terrain's.
pub fn source_error(truth: &Truth, source: &mut dyn Source) -> Result<SourceError> {
    let (size, terrain) = (source.metadata().size, &truth.terrain);
    if size != terrain.size() {
        let message = format!("the source has {size} samples, and the terrain {}", terrain.size());
        return Err(Error::Setting(message));
    }
    // A last column that repeats the first is replaced by it.
    let tree = terrain.quadtree();
    let [first_source_row, last_source_row] = terrain.placement().caps.get_source_rows();
    let end = IVec2::new(tree.cells.x + i32::from(!tree.wraps), last_source_row + 1);

    let mut tiles = Vec::from_iter(&truth.tiles);
    tiles.sort_by_key(|tile| tile.origin.y);
    let tile_rows = Vec::from_iter(tiles.chunk_by(|a, b| a.origin.y == b.origin.y));
    let stride =
        if Truth::covers_all(terrain) { 1 } else { tile_rows.len().div_ceil(MAX_TILE_ROWS) };
    let (mut total, mut values) = (SourceError::default(), Vec::new());
    for tile_row in tile_rows.into_iter().step_by(stride.max(1)) {
        let first_row = tile_row[0].origin.y.max(first_source_row);
        let row_count = (tile_row[0].origin.y + tile_row[0].size.y).min(end.y) - first_row;
        if row_count <= 0 {
            continue;
        }
        values.resize(size.x as usize * row_count as usize, 0.0);
        source.read_rows((first_row - first_source_row) as u32, &mut values)?;
        let compare_sample = |tile: &Tile, at: IVec2| {
            let value = values[(at.y - first_row) as usize * size.x as usize + at.x as usize];
            let sample = tile.sample(at);
            let is_baked = sample & MEASURED != 0;
            let difference = (terrain.value_of(height(sample)) - f64::from(value)).abs();
            SourceError {
                max_difference: if is_baked && value.is_finite() { difference } else { 0.0 },
                nodata_mismatches: (is_baked != value.is_finite()).into(),
                sample_count: 1,
            }
        };
        let compare_tile = |tile: &&Tile| {
            let origin = tile.origin.with_y(first_row);
            let size = IVec2::new(tile.size.x.min(end.x - origin.x), row_count);
            (positions(size).map(|local| compare_sample(tile, origin + local)))
                .fold(SourceError::default(), SourceError::join)
        };
        total = total.join(
            tile_row.par_iter().map(compare_tile).reduce(Default::default, SourceError::join),
        );
    }
    Ok(total)
}
