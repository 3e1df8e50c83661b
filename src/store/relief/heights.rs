//! Any rectangle of any level's heights, from pages that are kept after use.

use std::sync::Arc;

use glam::{USizeVec2, ivec2};

use super::plane::{Area, Plane};
use crate::bake::sample::{ON_SURFACE, height};
use crate::geo::page::{PAGE_BITS, PAGE_SAMPLES, Page, SAMPLES_IN_PAGE};
use crate::{Result, Terrain};

/// Heights are in steps. Those that are filler and not land have their sign bit set.
#[derive(Debug)]
pub struct Heights {
    pub terrain: Terrain,
    recent: quick_cache::sync::Cache<Page, Arc<[f32]>>,
}

/// A column or row of a window, as one of a page.
#[derive(Clone, Copy)]
struct Line {
    page: i32,
    local: usize,
    is_beyond: bool,
}

impl Heights {
    pub fn new(terrain: &Terrain, pages: u32) -> Self {
        Self { terrain: terrain.clone(), recent: quick_cache::sync::Cache::new(pages as usize) }
    }

    fn page(&self, page: Page) -> Result<Arc<[f32]>> {
        self.recent.get_or_insert_with(&page, || {
            let samples = self.terrain.samples(page)?.unwrap_or_else(|| vec![0; SAMPLES_IN_PAGE]);
            let signed = |&sample: &u32| {
                let steps = height(sample) as f32;
                if sample & ON_SURFACE == 0 { -steps } else { steps }
            };
            Ok(samples.iter().map(signed).collect())
        })
    }

    /// What lies beyond the grid continues its border, or comes round from the other side of a seam.
    /// The line that first reaches the border stands for it, so that shadows run right up to there.
    fn lines(&self, level: u32, area: Area, axis: usize) -> Vec<Line> {
        let tree = self.terrain.quadtree();
        let (cells, pages) = (i64::from(tree.cells[axis]), Page::count(tree, level)[axis]);
        let line = |i: i32| {
            let mut at = i64::from(i) << level;
            if tree.wraps && axis == 0 {
                at = at.rem_euclid(cells);
            }
            let within = ((at + (1 << level) - 1) >> level)
                .clamp(0, tree.squares(level)[axis].into()) as i32;
            let page = (within >> PAGE_BITS).min(pages - 1);
            Line {
                page,
                local: (within - (page << PAGE_BITS)) as usize,
                is_beyond: !(0..cells + (1 << level)).contains(&at),
            }
        };
        (area.first[axis]..=area.last[axis]).map(line).collect()
    }

    pub fn window(&self, level: u32, area: Area) -> Result<Plane> {
        let [columns, rows] = [0, 1].map(|axis| self.lines(level, area, axis));
        let follows = |a: &Line, b: &Line| {
            (a.page, a.local + 1, a.is_beyond) == (b.page, b.local, b.is_beyond)
        };
        let (mut plane, mut corner) = (Plane::zeros(area), USizeVec2::ZERO);
        for band in rows.chunk_by(|a, b| a.page == b.page) {
            for run in columns.chunk_by(follows) {
                let page = self.page(Page { level, index: ivec2(run[0].page, band[0].page) })?;
                for (row, out) in
                    band.iter().zip(plane.values.chunks_exact_mut(columns.len()).skip(corner.y))
                {
                    let out = &mut out[corner.x..][..run.len()];
                    out.copy_from_slice(
                        &page[row.local * PAGE_SAMPLES as usize + run[0].local..][..run.len()],
                    );
                    if row.is_beyond || run[0].is_beyond {
                        out.iter_mut().for_each(|steps| *steps = -steps.abs());
                    }
                }
                corner.x += run.len();
            }
            corner = (0, corner.y + band.len()).into();
        }
        Ok(plane)
    }
}
