//! Many files as one grid. A tile is open only while the rows being read pass through it.

mod directory;
mod layout;
mod tile;
pub mod vrt;

use std::ops::Range;
use std::path::{Path, PathBuf};

use glam::UVec2;
use rayon::prelude::*;

use self::tile::Tile;
use super::header::RasterHeader;
use super::holes::FillDetector;
use super::raster::{Raster, Rows, add_notes};
use super::{ReadOptions, format};

/// The maximum number of values that are held of one tile at a time.
const PIECE_SAMPLES: usize = 1 << 22;
/// A grid of more samples than this must have a tile sample for every `MAX_CELLS_PER_SAMPLE` cells,
/// or reading it would take hours for nothing.
const MAX_EMPTY_SAMPLES: u64 = 1 << 30;
const MAX_CELLS_PER_SAMPLE: u64 = 1000;

/// Opens the files and directories of `paths` as one grid.
pub fn open(paths: &[&Path], options: &ReadOptions) -> Result<Raster, String> {
    let prefix = if let [_] = paths { "in this directory, " } else { "" };
    let (files, note) =
        directory::find_tiles(paths, options).map_err(|cause| format!("{prefix}{cause}"))?;
    let mut raster = match &files[..] {
        [(path, _)] => format::open(path, options)?,
        _ => {
            let (header, tiles) = layout::arrange(&files, options)?;
            Mosaic::new(header.size, tiles).into_raster(header, &files)?
        }
    };
    raster.header.notes.extend(note);
    Ok(raster)
}

/// A file and its header.
type TileFile = (PathBuf, RasterHeader);

fn prefix_path(path: &Path, cause: &str) -> String {
    format!("{}: {cause}", path.display())
}

/// The scale and offset that convert the values of a file to those that `target` has for the same
/// heights.
fn get_conversion((path, own): &TileFile, target: &RasterHeader) -> Result<[f64; 2], String> {
    let errors = [own, target].map(|header| header.declared_unit_m().and_then(Result::err));
    if let Some(cause) = errors.iter().flatten().next().filter(|_| errors[0] != errors[1]) {
        return Err(prefix_path(path, &format!("its unit is not that of the first tile: {cause}")));
    }
    let ([scale, offset], [to_scale, to_offset]) =
        (own.metres_from_value(), target.metres_from_value());
    Ok([scale / to_scale, (offset - to_offset) / to_scale])
}

struct Mosaic {
    width: usize,
    /// Later tiles are pasted over earlier ones.
    tiles: Vec<Tile>,
    /// The value where there is no tile.
    background: f32,
    /// A grid of the same size that is positive where this one is valid.
    mask: Option<Box<Self>>,
    columns: Range<u32>,
    notes: Vec<String>,
}

impl Mosaic {
    fn new(size: UVec2, tiles: Vec<Tile>) -> Self {
        let (width, columns) = (size.x as usize, 0..size.x);
        Self { width, tiles, background: f32::NAN, mask: None, columns, notes: Vec::new() }
    }

    fn into_raster(self, mut header: RasterHeader, files: &[TileFile]) -> Result<Raster, String> {
        let get_area = |size: UVec2| size.as_u64vec2().element_product();
        let tile_area: u64 = self.tiles.iter().map(|tile| get_area(tile.size)).sum();
        let max_area = MAX_EMPTY_SAMPLES.max(tile_area.saturating_mul(MAX_CELLS_PER_SAMPLE));
        if get_area(header.size) > max_area {
            let key = |tile: &&Tile| tile.destination.element_sum();
            let ends = [self.tiles.iter().min_by_key(key), self.tiles.iter().max_by_key(key)];
            let ends: Vec<_> =
                ends.iter().flatten().map(|tile| tile.path.display().to_string()).collect();
            return Err(format!(
                "its tiles ({}) leave nearly all of a grid of {}x{} empty; name only those of one \
                 region",
                ends.join(" to "),
                header.size.x,
                header.size.y
            ));
        }
        for (_, file) in files {
            header.files.extend_from_slice(&file.files);
            add_notes(&mut header.notes, file.notes.iter().cloned());
        }
        // Each tile detects its own fill, in its stored values.
        Ok(Raster { fill_detector: None, ..Raster::new(header, self) })
    }

    /// Makes a tile that holds only a value such as 65535 decide by the nearest tile with terrain
    /// whether that is fill or a clipped plateau.
    fn share_nearest_survey(&mut self, index: usize) -> Result<(), String> {
        let get_centre = |tile: &Tile| (tile.destination + tile.size / 2).as_i64vec2();
        let centre = get_centre(&self.tiles[index]);
        let mut indices = Vec::from_iter(0..self.tiles.len());
        indices.sort_by_key(|&other| get_centre(&self.tiles[other]).distance_squared(centre));
        for other in indices {
            let survey = self.tiles[other].get_survey()?;
            if survey.has_terrain() {
                self.tiles[index].fill_detector = FillDetector::with_survey(survey);
                break;
            }
        }
        Ok(())
    }

    /// Pastes `rows` of the tiles with these `indices`, which ascend, over those rows in `out`.
    fn paste_tiles(
        &mut self,
        indices: &[usize],
        rows: &Range<usize>,
        out: &mut [f32],
    ) -> Result<(), String> {
        let tiles = self.tiles.iter_mut().enumerate().skip(indices[0]);
        let tiles = tiles.filter(|(index, _)| indices.contains(index)).take(indices.len());
        let tiles: Vec<&mut Tile> = tiles.map(|(_, tile)| tile).collect();
        let pieces: Vec<_> = tiles.into_par_iter().map(|tile| tile.read(rows)).collect();
        for (&index, values) in indices.iter().zip(pieces) {
            let mut values = values?;
            if self.tiles[index].fill_detector.is_undecided() {
                self.share_nearest_survey(index)?;
                self.tiles[index].take_notes();
                values = self.tiles[index].read(rows)?;
            }
            self.tiles[index].paste(&values, rows, out, self.width);
            add_notes(&mut self.notes, self.tiles[index].take_notes());
        }
        Ok(())
    }
}

impl Rows for Mosaic {
    fn read(&mut self, first: usize, out: &mut [f32]) -> Result<(), String> {
        let (width, run) = (self.width, first..first + out.len() / self.width);
        out.par_chunks_mut(1 << 16).for_each(|part| part.fill(self.background));
        let (needed, idle): (Vec<_>, Vec<_>) =
            (0..self.tiles.len()).partition(|&i| self.tiles[i].intersects(&self.columns, &run));
        idle.into_iter().for_each(|index| self.tiles[index].close());

        for group in needed.chunks(2 * rayon::current_num_threads()) {
            let widths = group.iter().map(|&index| self.tiles[index].file_size.x as usize);
            let step = PIECE_SAMPLES.div_ceil(widths.fold(1, usize::max));
            for (top, out) in run.clone().step_by(step).zip(out.chunks_mut(step * width)) {
                self.paste_tiles(group, &(top..run.end.min(top + step)), out)?;
            }
            for &index in group {
                if !self.tiles[index].intersects(&self.columns, &(run.end..usize::MAX)) {
                    self.tiles[index].close();
                }
            }
        }
        if let Some(mask) = &mut self.mask {
            let mut opacities = vec![0.0; out.len()];
            mask.read(first, &mut opacities)?;
            for (value, opacity) in out.iter_mut().zip(opacities) {
                *value = if opacity > 0.0 { *value } else { f32::NAN };
            }
        }
        Ok(())
    }

    fn focus(&mut self, columns: Range<u32>) {
        self.mask.iter_mut().for_each(|mask| mask.focus(columns.clone()));
        self.columns = columns;
    }

    fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }
}
