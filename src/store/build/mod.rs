//! The bake: reads a source from top to bottom, and hands on each tile as soon as it is whole.
//!
//! Only a few hundred rows of each level are held, so memory follows the width and not the area.

mod filler;
mod pyramid;
mod rows;

use rayon::prelude::*;

use self::pyramid::Pyramid;
use self::rows::Rows;
use super::header::{Header, Rounding, no_surface, quadtree, round_in_place};
use super::tile::Sink;
use crate::bake::{Baker, TILE_CELLS};
use crate::geo::quadtree::Quadtree;
use crate::source::check_size;
use crate::{Error, Metadata, Result, Source, Tally};

/// A source of more samples than this is *large*: it is not read whole before its steps are chosen.
const MAX_SMALL: u64 = 1 << 25;
/// Rows on each side of a run that the filler of its holes takes into account.
const FILLER_ROWS: i32 = 32;
/// A large terrain whose relief is fewer steps than this is baked again with finer ones.
const LEAST_RELIEF: f64 = (1 << 14) as f64;

/// Told the share of a long job that is done, from 0 to 1. It starts again if the job does.
pub type Progress<'a> = &'a mut dyn FnMut(f64);

pub fn is_large(meta: &Metadata) -> bool {
    meta.size.as_u64vec2().element_product() > MAX_SMALL
}

/// How many rows of a source to read at a time.
fn run_length(source: &dyn Source) -> i32 {
    let size = source.metadata().size;
    let whole_blocks = (TILE_CELLS as u32).next_multiple_of(source.block_rows().clamp(1, size.y));
    match is_large(source.metadata()) {
        false => size.y as i32,
        true if whole_blocks <= 512 || whole_blocks <= (1 << 27) / size.x => whole_blocks as i32,
        true => TILE_CELLS,
    }
}

/// Reads a whole source, and keeps only its tally.
pub fn survey(source: &mut dyn Source, progress: Progress) -> Result<Tally> {
    let mut rows = Rows::<f32>::new(source.metadata().size.as_ivec2());
    let mut tally = Tally::default();
    while rows.end() < rows.size.y {
        let first = rows.end();
        rows.drop_before(first);
        let values = rows.extend_to(first + run_length(source));
        source.read_rows(first as u32, values)?;
        tally = tally.join(Tally::of(values));
        progress(f64::from(rows.end()) / f64::from(rows.size.y));
    }
    Ok(tally)
}

pub struct Built<S> {
    pub header: Header,
    pub sink: S,
    /// The time that the baker took.
    pub measuring_ms: f64,
}

/// Bakes a source. The steps of a large one are chosen from its first land, and in the rare case
/// that they do not suit the rest, it is baked again into a new sink.
pub fn build<S: Sink>(
    source: &mut dyn Source,
    baker: &Baker,
    new_sink: &mut dyn FnMut(Quadtree) -> Result<S>,
    progress: Progress,
) -> Result<Built<S>> {
    let size = source.metadata().size;
    check_size(size).map_err(Error::Terrain)?;
    if size.min_element() < 2 {
        let message =
            format!("{}x{} samples make no surface; it takes at least 2x2", size.x, size.y);
        return Err(Error::Terrain(message));
    }
    let tally = match attempt(source, baker, None, new_sink, progress)? {
        Some(built) if !is_large(&built.header.meta) || has_enough_steps(&built.header) => {
            return Ok(built);
        }
        Some(built) => built.header.tally,
        None => survey(source, progress)?,
    };
    let meta = source.metadata().clone();
    let rounding = Rounding::fitting(tally.range.ok_or_else(no_surface)?, meta.z_scale);
    attempt(source, baker, Some(&Header::new(meta, tally, rounding)), new_sink, progress)?
        .ok_or_else(|| Error::Terrain("its heights changed while they were being read".into()))
}

fn has_enough_steps(header: &Header) -> bool {
    let [low, high] = header.tally.range.unwrap_or_default();
    low == high || (high - low) * header.rounding.steps_per_unit.abs() >= LEAST_RELIEF
}

/// Makes each row end with the sample that it starts with.
fn close_seam(rows: &mut [u32], width: usize) {
    rows.chunks_mut(width).for_each(|row| row[width - 1] = row[0]);
}

/// Fills the rows of a pole cap with the mean of `adjacent_row`, and with nodata in the columns where
/// that row has it. All hold the bits of floats, and end with a copy of their first column.
fn fill_pole_cap(cap: &mut [u32], adjacent_row: &[u32]) {
    if cap.is_empty() {
        return;
    }
    let values = || adjacent_row[1..].iter().map(|&bits| f32::from_bits(bits));
    let valid_values = || values().filter(|value| value.is_finite()).map(f64::from);
    let mean = valid_values().sum::<f64>() / valid_values().count() as f64;
    for (word, &bits) in cap.iter_mut().zip(adjacent_row.iter().cycle()) {
        *word = if f32::from_bits(bits).is_finite() { (mean as f32).to_bits() } else { bits };
    }
}

/// Appends the next run of the source's rows to `samples` as the bits of floats, with the seam's column
/// and any adjacent pole cap. Returns the appended rows and the tally of the source's values.
fn read_run<'a>(
    source: &mut dyn Source,
    tree: Quadtree,
    samples: &'a mut Rows<u32>,
) -> Result<(&'a mut [u32], Tally)> {
    let size = source.metadata().size;
    let first_source_row = tree.first_source_row;
    let last_source_row = first_source_row + size.y as i32 - 1;
    let (width, source_width) = (samples.size.x as usize, size.x as usize);
    let start = samples.end().max(first_source_row);
    let end = (start + run_length(source)).min(last_source_row + 1);
    let (leading_rows, row_count) = ((start - samples.end()) as usize, (end - start) as usize);

    let run = samples.extend_to(if end > last_source_row { i32::MAX } else { end });
    let (leading_cap, rest) = run.split_at_mut(leading_rows * width);
    let (rows, trailing_cap) = rest.split_at_mut(row_count * width);
    let values = bytemuck::cast_slice_mut(&mut rows[..row_count * source_width]);
    source.read_rows((start - first_source_row) as u32, values)?;
    let tally = Tally::of(values);
    if tree.wraps {
        for row in (0..row_count).rev() {
            rows.copy_within(row * source_width..(row + 1) * source_width, row * width);
        }
        close_seam(rows, width);
        fill_pole_cap(leading_cap, &rows[..width]);
        fill_pole_cap(trailing_cap, &rows[rows.len() - width..]);
    }
    Ok((run, tally))
}

/// Returns nothing if a value does not fit the steps. `surveyed` has the steps and the tally of the
/// whole source, if it has been read before.
fn attempt<S: Sink>(
    source: &mut dyn Source,
    baker: &Baker,
    surveyed: Option<&Header>,
    new_sink: &mut dyn FnMut(Quadtree) -> Result<S>,
    progress: Progress,
) -> Result<Option<Built<S>>> {
    let size = source.metadata().size;
    let tree = quadtree(source.metadata(), source.metadata().georeference.period(size));
    let mut samples = Rows::<u32>::new(tree.cells + 1);
    let mut pyramid = Pyramid::new(tree, baker, new_sink(tree)?);
    let width = samples.size.x as usize;
    let (mut tally, mut header, mut filled) = (Tally::default(), None, 0);
    let mut rounding = surveyed.map(|header| header.rounding);
    while samples.end() < samples.size.y {
        let (run, run_tally) = read_run(source, tree, &mut samples)?;
        tally = tally.join(run_tally);

        let meta = source.metadata().clone();
        if let Some(range) = tally.range {
            let is_read_whole = !is_large(&meta);
            let choose = if is_read_whole { Rounding::fitting } else { Rounding::around };
            let rounding = *rounding.get_or_insert_with(|| choose(range, meta.z_scale));
            let header = header.insert(Header::new(meta, tally, rounding));
            header.placement(1.0)?;
            if let Some(Err(error)) =
                surveyed.or(is_read_whole.then_some(&*header)).map(Header::check_step)
            {
                if !rounding.is_exact(bytemuck::cast_slice(run)) {
                    return Err(error);
                }
                header.is_lossless = true;
            }
            if !rounding.holds(range) {
                return Ok(None);
            }
            run.par_chunks_mut(1 << 14).for_each(|words| round_in_place(words, rounding));
        } else {
            run.fill(0);
        }

        if tally.holes > 0 {
            let context = filled.min(FILLER_ROWS);
            let unit = rounding.map_or(1, |rounding| rounding.steps_per_unit.abs() as u32);
            filler::fill(samples.rest_mut(filled - context), width, context as usize, unit);
            if tree.wraps {
                close_seam(samples.rest_mut(filled), width);
            }
        }
        let is_last = samples.end() == samples.size.y;
        filled = samples.end() - if is_last { 0 } else { FILLER_ROWS };
        while pyramid.has_more() && (is_last || pyramid.next_row() + TILE_CELLS + 2 <= filled) {
            pyramid.add_tile_row(&samples)?;
        }
        if !is_last {
            samples.drop_before((pyramid.next_row() - 1).min(filled - FILLER_ROWS));
        }
        progress(f64::from(filled) / f64::from(samples.size.y));
    }
    let header = header.filter(|_| pyramid.has_land).ok_or_else(no_surface)?;
    Ok(Some(Built { header, measuring_ms: pyramid.measuring_ms, sink: pyramid.sink }))
}
