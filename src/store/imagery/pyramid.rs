//! Stores pages, and filters each coarser one as soon as all that it is made of are there.

use std::io;
use std::sync::Arc;

use glam::{IVec2, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::light::{from_texel, to_texel};
use super::section::{Appender, place_in_parent, record};
use crate::geo::page::{PAGE_BITS, PAGE_SAMPLES, Page, SAMPLES_IN_PAGE, positions};
use crate::geo::quadtree::Quadtree;

const SIDE: usize = PAGE_SAMPLES as usize;

/// A page that is ready to be stored.
pub struct Made {
    page: Page,
    /// Its texels and its record, unless it is left out.
    kept: Option<(Arc<Vec<u32>>, Vec<u8>)>,
}

impl Made {
    /// A transparent page is kept only as the way to those under it.
    pub fn new(page: Page, texels: Vec<u32>, children: [Option<u64>; 4]) -> io::Result<Self> {
        let is_kept = children != [None; 4] || texels.iter().any(|&texel| texel != 0);
        let record = is_kept.then(|| record(page, children, &texels)).transpose()?;
        Ok(Self { page, kept: record.map(|record| (Arc::new(texels), record)) })
    }
}

/// What a coarser page has so far of the finer ones that its filter reaches.
#[derive(Default)]
struct Gathered {
    finer: FxHashMap<IVec2, Arc<Vec<u32>>>,
    children: [Option<u64>; 4],
}

pub struct Pyramid<'a> {
    tree: Quadtree,
    out: Appender<'a>,
    /// How many finer pages each coarser one still waits for.
    missing: FxHashMap<Page, u8>,
    gathered: FxHashMap<Page, Gathered>,
    pub root: Option<u64>,
}

/// The coarser pages whose filters reach a page.
fn reaching(page: Page, tree: Quadtree) -> impl Iterator<Item = Page> {
    let first = page.beside(IVec2::NEG_ONE).parent();
    positions(IVec2::splat(2)).map(move |step| first.beside(step)).filter(move |p| p.exists(tree))
}

impl<'a> Pyramid<'a> {
    /// Each of the `finest` pages must be added once.
    pub fn new(tree: Quadtree, mut finest: Vec<Page>, out: Appender<'a>) -> Self {
        let mut missing = FxHashMap::default();
        while let Some(page) = finest.pop() {
            for coarser in reaching(page, tree) {
                *missing.entry(coarser).or_insert_with(|| {
                    finest.push(coarser);
                    0
                }) += 1;
            }
        }
        Self { tree, out, missing, gathered: FxHashMap::default(), root: None }
    }

    pub fn add(&mut self, mut batch: Vec<Made>) -> io::Result<()> {
        while !batch.is_empty() {
            let mut ready = Vec::new();
            for made in batch {
                self.store(made, &mut ready)?;
            }
            let tree = self.tree;
            let make = |(page, gathered): (Page, Gathered)| {
                Made::new(page, gathered.filter(page, tree), gathered.children)
            };
            batch = ready.into_par_iter().map(make).collect::<io::Result<_>>()?;
        }
        Ok(())
    }

    fn store(
        &mut self,
        Made { page, kept }: Made,
        ready: &mut Vec<(Page, Gathered)>,
    ) -> io::Result<()> {
        let offset = kept.as_ref().map(|(_, record)| self.out.append(record)).transpose()?;
        if page.level == self.tree.top_level {
            self.root = offset;
        }
        for coarser in reaching(page, self.tree) {
            let gathered = self.gathered.entry(coarser).or_default();
            gathered.finer.extend(kept.iter().map(|(texels, _)| (page.index, texels.clone())));
            if coarser == page.parent() {
                gathered.children[place_in_parent(page)] = offset;
            }
            let missing = self.missing.entry(coarser).or_insert(1);
            *missing -= 1;
            if *missing == 0 {
                ready.extend(self.gathered.remove_entry(&coarser));
            }
        }
        Ok(())
    }
}

impl Gathered {
    /// A tent of 3×3 finer texels round each of the page's. Both repeat the last that the grid has.
    fn filter(&self, page: Page, tree: Quadtree) -> Vec<u32> {
        let mut texels = vec![0; SAMPLES_IN_PAGE];
        if self.finer.is_empty() {
            return texels;
        }
        let (first, last_finer) = (page.index << PAGE_BITS, tree.squares(page.level - 1));
        let count =
            (tree.squares(page.level) - first + 1).min(IVec2::splat(SIDE as i32)).as_usizevec2();
        let last_page = Page::count(tree, page.level - 1) - 1;
        // The finer page that a column or a row is in, and its place there.
        let locate = |axis: usize, step: usize| {
            let at = (2 * first[axis] + step as i32 - 1).clamp(0, last_finer[axis]);
            let index = (at >> PAGE_BITS).min(last_page[axis]);
            (index, (at - (index << PAGE_BITS)) as usize)
        };
        let columns = Vec::from_iter((0..=2 * count.x).map(|step| locate(0, step)));
        let runs = Vec::from_iter(columns.chunk_by(|a, b| a.0 == b.0));
        let mut line = Vec::with_capacity(columns.len());
        let mut narrowed = |step: usize| -> Vec<Vec4> {
            let (index_y, y) = locate(1, step);
            line.clear();
            for run in &runs {
                match self.finer.get(&IVec2::new(run[0].0, index_y)) {
                    Some(finer) => {
                        line.extend(run.iter().map(|&(_, x)| from_texel(finer[y * SIDE + x])))
                    }
                    None => line.resize(line.len() + run.len(), Vec4::ZERO),
                }
            }
            (0..count.x).map(|x| tent(line[2 * x], line[2 * x + 1], line[2 * x + 2])).collect()
        };
        let mut above = narrowed(0);
        for (y, row) in texels.chunks_mut(SIDE).take(count.y).enumerate() {
            let (middle, below) = (narrowed(2 * y + 1), narrowed(2 * y + 2));
            for (texel, ((&a, &b), &c)) in row.iter_mut().zip(above.iter().zip(&middle).zip(&below))
            {
                *texel = to_texel(tent(a, b, c));
            }
            let edge = row[count.x - 1];
            row[count.x..].fill(edge);
            above = below;
        }
        for y in count.y..SIDE {
            texels.copy_within((y - 1) * SIDE..y * SIDE, y * SIDE);
        }
        texels
    }
}

#[inline(always)]
fn tent(before: Vec4, middle: Vec4, after: Vec4) -> Vec4 {
    (before + after) * 0.25 + middle * 0.5
}
