//! Terrain that is computed on demand.
//!
//! Its finest levels are baked from samples, like any other's. The coarser ones would need every
//! sample under them, so their errors and ranges come from the formula's own bound instead.

use std::sync::Arc;

use glam::{IVec2, UVec2, Vec2};

use super::header::{Header, Rounding};
use super::normals::Normals;
use super::pages::Geometry;
use super::shading::Slopes;
use super::tile::{TileId, Tiles, Words};
use crate::bake::record::Packed;
use crate::bake::sample::{HEIGHT_MASK, flag_surface, height};
use crate::bake::slopes::normal_amid;
use crate::bake::tilt::{NORMAL_CELLS, Tilt, encode_rise, pack_deviations};
use crate::bake::{NodeRecord, TILE_BITS, TILE_PITCH};
use crate::geo::page::{PAGE_SAMPLES, Page, positions};
use crate::geo::quadtree::{CORNERS, MAX_LEVELS, Quadtree, SIDES, half_edge};
use crate::{Error, Metadata, Result, Tally};

/// Heights as a function of column and row, with no holes. Values are in the unit that
/// [`Self::metadata`] gives.
///
/// It is asked about the whole of the smallest square of a power of two cells that covers the grid,
/// from many threads at once, and must always give the same answers. The pixel bound holds if
/// [`Self::deviation`] does. On a grid that goes round its ellipsoid, column 0 stands for the column
/// that is a whole turn from it.
pub trait Formula: Send + Sync + 'static {
    /// The grid, of up to 16,777,217 samples a side.
    fn metadata(&self) -> Metadata;

    /// No value is below the first of these or above the second.
    fn range(&self) -> [f64; 2];

    /// The value of a sample.
    fn value(&self, at: UVec2) -> f64;

    /// A bound for a square of `side` cells: if a right triangle in it has samples for corners, no
    /// sample under that triangle is further from its plane. A loose bound costs triangles.
    fn deviation(&self, corner: UVec2, side: u32) -> f64;

    /// The value with the detail narrower than `stride` cells smoothed away, for shading.
    fn smoothed(&self, at: UVec2, stride: u32) -> f64 {
        let _ = stride;
        self.value(at)
    }
}

pub struct Computed<F> {
    formula: F,
    pub header: Header,
    tree: Quadtree,
    range: [f64; 2],
}

impl<F: Formula> Computed<F> {
    pub fn new(formula: F) -> Result<Self> {
        let (meta, range) = (formula.metadata(), formula.range());
        let (size, most) = (meta.size, (1 << MAX_LEVELS) + 1);
        if size.min_element() < 2 || size.max_element() > most || !range.is_sorted() {
            return Err(Error::Terrain(format!(
                "a formula needs 2 to {most} samples a side and a range from low to high, not \
                 {}x{} and {range:?}",
                size.x, size.y
            )));
        }
        let rounding = Rounding::fitting(range, meta.z_scale);
        let mut header = Header::new(meta, Tally { range: Some(range), holes: 0 }, rounding);
        header.remove_pole_caps();
        header.check_step()?;
        Ok(Self { formula, tree: header.quadtree(), header, range })
    }

    fn within_root(&self, at: IVec2) -> IVec2 {
        at.clamp(IVec2::ZERO, 2 * self.tree.root())
    }

    /// A position in a page, or the nearest in the root.
    fn in_page(&self, page: Page, local: IVec2) -> IVec2 {
        let last = (2 * self.tree.root()) >> page.level;
        ((page.origin() >> page.level) + local).clamp(IVec2::ZERO, last) << page.level
    }

    fn sample(&self, at: IVec2) -> u32 {
        let on_seam = self.tree.wraps && at.x == self.tree.cells.x;
        let value = self
            .formula
            .value(self.within_root(if on_seam { at.with_x(0) } else { at }).as_uvec2());
        let sample = self.header.rounding.sample(value.max(self.range[0]).min(self.range[1]));
        if at == at.clamp(IVec2::ZERO, self.tree.cells) { sample } else { sample & HEIGHT_MASK }
    }

    fn base(&self, index: IVec2) -> Vec<u32> {
        let around = positions(IVec2::splat(TILE_PITCH as i32));
        let mut tile: Vec<u32> =
            around.map(|at| self.sample((index << TILE_BITS) + at - 1)).collect();
        flag_surface(&mut tile, TILE_PITCH);
        tile
    }

    /// The words of a page's geometry, and its tilts.
    fn geometry(&self, page: Page) -> (Vec<u32>, Vec<Tilt>) {
        let locals = positions(IVec2::splat(PAGE_SAMPLES as i32));
        let samples: Vec<u32> =
            locals.map(|local| self.sample(self.in_page(page, local))).collect();
        let record = |centre: IVec2| {
            let height = |step: IVec2| {
                let local = page.local(centre) + step;
                height(samples[(local.y * PAGE_SAMPLES as i32 + local.x) as usize])
            };
            let exists = self.tree.has_node(centre);
            if exists { self.record(centre, page.level, height) } else { Default::default() }
        };
        let (records, tilts): (Vec<Packed>, Vec<Tilt>) = page.centres().map(record).unzip();
        (Geometry::words(samples.into_iter(), &records, &tilts), tilts)
    }

    /// A node's triangles are within the formula's bound of those of its nine samples.
    fn record(&self, centre: IVec2, level: u32, height: impl Fn(IVec2) -> i32) -> (Packed, Tilt) {
        let mut record = NodeRecord::default();
        let mut slack = 0;
        for (i, corner) in CORNERS.into_iter().enumerate() {
            let first = centre + (corner.min(IVec2::ZERO) << level);
            record.covered |= u32::from(first.cmplt(self.tree.cells).all()) << i;
            record.whole |= u32::from((first + (1 << level)).cmple(self.tree.cells).all()) << i;
            let deviation = self.formula.deviation(first.as_uvec2(), 1 << level);
            let steps = (deviation * self.header.rounding.steps_per_unit).abs();
            // Rounding the samples adds up to a step.
            slack = slack.max(steps.min(HEIGHT_MASK.into()).ceil() as i32 + 1);
        }
        // Rounded up even where a float is too coarse to hold every step.
        let error = |middle: IVec2, half: IVec2| {
            let twice_off = 2 * height(middle) - height(middle + half) - height(middle - half);
            (((twice_off.abs() + 1) / 2 + slack).min(HEIGHT_MASK as i32) as f32).next_up()
        };
        record.edge_errors = SIDES.map(|side| error(side, side.perp()));
        record.delta = record.edge_errors.into_iter().fold(0.0, f32::max);
        record.centre_error = record.delta.max(error(IVec2::ZERO, half_edge(centre) >> level));

        let nine = positions(IVec2::splat(3)).map(|at| height(at - 1));
        let (low, high) = nine.fold((i32::MAX, 0), |(low, high), h| (low.min(h), high.max(h)));
        (record.low, record.high) = ((low - slack).max(0), (high + slack).min(HEIGHT_MASK as i32));
        record.variance = ((high - low) as f32 / 4.0).powi(2);

        // No rise is further from those between the nine samples than the slack at both its ends.
        let spread = [IVec2::X, IVec2::Y].map(|along| {
            let ends = positions(IVec2::splat(3) - along).map(|at| [at - 1, at - 1 + along]);
            let rises = ends.map(|[from, to]| (height(to) - height(from)) >> level);
            rises
                .fold([i32::MAX, i32::MIN], |[least, most], rise| [least.min(rise), most.max(rise)])
        });
        let [[left, right], [up, down]] = spread;
        let room = 2 * slack + 1 + (right - left).max(down - up);
        let rises = [right, down, -left, -up].map(|rise| encode_rise(rise + room) as u8);
        let [first, second] = pack_deviations([4.0 * NORMAL_CELLS as f32 * room as f32; 5]);
        (record.pack(), [u32::from_le_bytes(rises), first, second, 0])
    }

    fn normals(&self, page: Page) -> Vec<u32> {
        let normal = |local: IVec2| {
            let at = self.in_page(page, local);
            let mut around =
                Vec::from_iter(positions(IVec2::splat(3)).map(|step| self.sample(at + step - 1)));
            flag_surface(&mut around, 3);
            normal_amid(&around)
        };
        let normals = Vec::from_iter(positions(IVec2::splat(PAGE_SAMPLES as i32)).map(normal));
        Normals::words(&normals, &self.geometry(page).1)
    }

    fn shading(&self, page: Page) -> Slopes {
        let pitch = PAGE_SAMPLES as i32 + 2;
        let smoothed = |local: IVec2| {
            let at = self.in_page(page, local - 1);
            (at, self.header.rounding.steps(self.formula.smoothed(at.as_uvec2(), 1 << page.level)))
        };
        let around: Vec<(IVec2, f64)> = positions(IVec2::splat(pitch)).map(smoothed).collect();
        let slope = |local: IVec2| {
            let middle = (local.y + 1) * pitch + local.x + 1;
            Vec2::from([1, pitch].map(|step| {
                let [(from, low), (to, high)] =
                    [-step, step].map(|i| around[(middle + i) as usize]);
                ((high - low) / f64::from((to - from).element_sum().max(1))) as f32
            }))
        };
        let slopes = positions(IVec2::splat(PAGE_SAMPLES as i32)).map(slope).collect();
        Slopes::new(slopes, &self.geometry(page).0)
    }
}

impl<F: Formula> Tiles for Computed<F> {
    fn read(&self, id: TileId) -> Result<Option<Words>> {
        Ok(Some(match id {
            TileId::Base(index) => Arc::new(self.base(index)),
            TileId::Geometry(page) => Arc::new(self.geometry(page).0),
            TileId::Normals(page) => Arc::new(self.normals(page)),
            TileId::Shading(page) => Arc::new(self.shading(page).to_words()),
        }))
    }

    fn heights(&self, page: Page) -> Result<Option<Words>> {
        let locals = positions(IVec2::splat(PAGE_SAMPLES as i32));
        Ok(Some(Arc::new(
            locals.map(|local| self.sample(self.in_page(page, local)) & HEIGHT_MASK).collect(),
        )))
    }
}
