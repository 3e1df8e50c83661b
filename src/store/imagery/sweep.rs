//! Reads a picture once from top to bottom, and warps each page as soon as its rows are there.
//!
//! Only the rows that some page still needs are held, so memory follows the width and not the area,
//! however the picture is turned against the grid.

use std::collections::VecDeque;
use std::io::{self, Write};

use glam::IVec2;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::layout::Layout;
use super::patch::patches;
use super::pyramid::{Made, Pyramid};
use super::resample::{Lit, resample};
use super::section::Appender;
use crate::geo::page::{Page, positions};
use crate::source::Picture;
use crate::store::Progress;

/// The picture is read in strips of about this many rows.
const STRIP_ROWS: usize = 256;
/// Blocks that are taller than this are read in parts.
const MAX_STRIP_ROWS: usize = 1024;
/// The most pages that are warped before they are stored.
const BATCH_PAGES: usize = 256;
const MAX_WINDOW_BYTES: usize = 8 << 30;

/// Why a sweep stopped.
pub enum Fault {
    /// What is wrong with the picture.
    Picture(String),
    Output(io::Error),
}

/// The rows of the picture that are in memory.
pub struct Window {
    size: IVec2,
    strip_rows: usize,
    /// Neighbouring strips, with the number of each.
    strips: VecDeque<(usize, Vec<u32>)>,
}

impl Window {
    fn strip_of(&self, y: i32) -> usize {
        y.clamp(0, self.size.y - 1) as usize / self.strip_rows
    }

    /// Rows beyond the picture repeat its edge.
    pub fn row(&self, y: i32) -> &[u32] {
        let (y, width) = (y.clamp(0, self.size.y - 1), self.size.x as usize);
        let (_, strip) = &self.strips[self.strip_of(y) - self.strips[0].0];
        &strip[y as usize % self.strip_rows * width..][..width]
    }
}

/// A page of the finest level, and the first and last pixels that it is made of.
type Job = (Page, [IVec2; 2]);

fn union([a, b]: [IVec2; 2], [c, d]: [IVec2; 2]) -> [IVec2; 2] {
    [a.min(c), b.max(d)]
}

/// Finds the pages on the picture by spreading from some that are, so that the rest of the terrain
/// costs nothing. They come in the order of their last rows.
fn jobs(layout: &Layout) -> Vec<Job> {
    let (mut seen, mut jobs) = (FxHashSet::default(), Vec::new());
    let mut front = Vec::from_iter(layout.seeds());
    while !front.is_empty() {
        let around = |page: &Page| {
            let first = page.beside(IVec2::NEG_ONE);
            positions(IVec2::splat(3)).map(move |step| first.beside(step))
        };
        let is_new = |page: &Page| page.exists(layout.tree) && seen.insert(*page);
        let next = Vec::from_iter(front.iter().flat_map(around).filter(is_new));
        let job = |page: Page| {
            let pixels = patches(layout, page).into_iter().filter_map(|patch| patch.pixels(layout));
            Some((page, pixels.reduce(union)?))
        };
        let found: Vec<Job> = next.into_par_iter().filter_map(job).collect();
        front = found.iter().map(|(page, _)| *page).collect();
        jobs.extend(found);
    }
    jobs.sort_unstable_by_key(|(page, [_, last])| (last.y, page.index.y, page.index.x));
    jobs
}

/// Writes the records of all levels, and returns the offset of the root's.
pub fn sweep(
    picture: &mut Picture,
    layout: &Layout,
    out: &mut (dyn Write + Send),
    progress: Progress,
) -> Result<Option<u64>, Fault> {
    let (jobs, size) = (jobs(layout), picture.size().as_ivec2());
    let Some([first, last]) = jobs.iter().map(|job| job.1).reduce(union) else { return Ok(None) };
    if !layout.overlay.wraps() {
        picture.rows.focus(first.x.max(0) as u32..(last.x + 1).min(size.x) as u32);
    }
    let whole_blocks = STRIP_ROWS.next_multiple_of(picture.rows.block_rows().max(1) as usize);
    let strip_rows = if whole_blocks <= MAX_STRIP_ROWS { whole_blocks } else { STRIP_ROWS };
    let mut window = Window { size, strip_rows, strips: VecDeque::new() };
    // The first strip that each job, or any after it, needs.
    let mut oldest = Vec::from_iter(jobs.iter().map(|(_, [first, _])| window.strip_of(first.y)));
    (1..oldest.len()).rev().for_each(|i| oldest[i - 1] = oldest[i - 1].min(oldest[i]));
    let held = jobs.iter().zip(&oldest).map(|((_, [_, last]), old)| window.strip_of(last.y) - old);
    if held.max().unwrap_or(0) * strip_rows * size.x as usize * 4 > MAX_WINDOW_BYTES {
        return Err(Fault::Picture(format!(
            "it is so much finer than the terrain's grid can hold that warping it would take over \
             {} GiB of memory; reduce it with gdal_translate -outsize",
            MAX_WINDOW_BYTES >> 30
        )));
    }

    let pages = jobs.iter().map(|(page, _)| *page).collect();
    let mut pyramid = Pyramid::new(layout.tree, pages, Appender { out, end: 0 });
    let (mut done, mut spare, last_strip) = (0, Vec::new(), window.strip_of(last.y));
    for strip in oldest[0]..=last_strip + 1 {
        let ready = jobs.partition_point(|(_, [_, last])| window.strip_of(last.y) < strip);
        let read = || {
            let first = strip * strip_rows;
            let pixels = strip_rows.min(size.y as usize - first) * size.x as usize;
            // Fresh zeros take no memory in the columns that are passed over.
            let mut out =
                if spare.len() == pixels { std::mem::take(&mut spare) } else { vec![0; pixels] };
            picture.rows.read(first, &mut out).map(|()| (strip, out))
        };
        let warp = || {
            jobs[done..ready].chunks(BATCH_PAGES).try_for_each(|batch| {
                let made = batch.par_iter().map_init(Lit::default, |lit, &(page, _)| {
                    Made::new(page, resample(layout, &window, page, lit), [None; 4])
                });
                pyramid.add(made.collect::<io::Result<_>>()?)
            })
        };
        let (next, warped) = rayon::join(|| (strip <= last_strip).then(read).transpose(), warp);
        warped.map_err(Fault::Output)?;
        window.strips.extend(next.map_err(Fault::Picture)?);
        done = ready;
        let needed = oldest.get(done).copied().unwrap_or(0);
        while let Some((_, pixels)) = window.strips.pop_front_if(|(strip, _)| *strip < needed) {
            spare = pixels;
        }
        progress(done as f64 / jobs.len() as f64);
    }
    Ok(pyramid.root)
}
