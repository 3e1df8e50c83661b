//! A square of the grid, with the range of heights in each of its 64×64 *leaves*.
//!
//! In tier 0 a block is a base tile, and a leaf is 4×4 cells. In each tier above, a leaf is a block
//! of the tier below, and its range is the one that the bake recorded.

use std::array::from_fn;
use std::hint::black_box;

use glam::{DVec2, DVec3, IVec2, dvec3, ivec2};

use crate::Result;
use crate::bake::record::Packed;
use crate::bake::sample::{ON_SURFACE, VALID_CELL, height};
use crate::bake::{NodeRecord, TILE_BITS, TILE_CELLS, TILE_PITCH};
use crate::geo::page::{PAGE_BITS, Page, positions};
use crate::geo::{Ellipsoid, Placement};
use crate::store::Terrain;
use crate::store::pages::Geometry;
use crate::store::tile::Words;

/// A block is `1 << LEAF_BITS` leaves wide, as a page is in nodes.
pub const LEAF_BITS: u32 = PAGE_BITS - 1;
const LEAVES: usize = 1 << LEAF_BITS;
/// A root, its 16 children and their 256.
const NODES: usize = 1 + 16 + 256;
/// The most that a block holds.
pub const BLOCK_BYTES: usize = 4 * TILE_PITCH * TILE_PITCH
    + size_of::<Block>()
    + TILE_PITCH * (size_of::<DVec2>() + size_of::<Parallel>());

/// The range of a square with no land, which no height is within.
const EMPTY: [f32; 2] = [1e30, -1e30];

/// A block of a tier is `1 << block_bits` cells wide.
pub fn block_bits(tier: usize) -> u32 {
    TILE_BITS + LEAF_BITS * tier as u32
}

/// The lowest and highest steps in each of 4×4 squares, row by row.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Node {
    pub low: [f32; 16],
    pub high: [f32; 16],
}

impl Node {
    fn new(range_of: impl Fn(usize, usize) -> [f32; 2]) -> Self {
        let ranges: [_; 16] = from_fn(|i| range_of(i % 4, i / 4));
        Self { low: ranges.map(|[low, _]| low), high: ranges.map(|[_, high]| high) }
    }

    /// Starts to bring it from memory.
    #[inline(always)]
    pub fn fetch(&self) {
        black_box(self.low[0].to_bits() ^ self.high[0].to_bits());
    }

    fn range(&self) -> [f32; 2] {
        [
            self.low.into_iter().fold(EMPTY[0], f32::min),
            self.high.into_iter().fold(EMPTY[1], f32::max),
        ]
    }
}

/// A row of samples on an ellipsoid.
#[derive(Clone, Copy)]
pub struct Parallel {
    /// The cosine and sine of its latitude.
    pub up: DVec2,
    /// Metres from the axis and from the equator's plane, at a height of zero.
    foot_m: DVec2,
}

impl Parallel {
    #[inline(always)]
    pub fn new(body: &Ellipsoid, up: DVec2) -> Self {
        let squeeze = DVec2::ONE.with_y(1.0 - body.eccentricity_squared());
        Self { up, foot_m: up * squeeze * body.radii_m(up.y)[0] }
    }

    /// The world position at a height, on the meridian with this cosine and sine.
    #[inline(always)]
    pub fn point(&self, meridian: DVec2, height_m: f64) -> DVec3 {
        let DVec2 { x: out_m, y: z_m } = self.foot_m + self.up * height_m;
        dvec3(meridian.x * out_m, meridian.y * out_m, z_m)
    }
}

#[repr(C)]
pub struct Block {
    /// In tier 0, the base tile.
    samples: Words,
    /// In tier 0 on an ellipsoid, the cosine and sine of each column's longitude, and each row.
    pub meridians: Vec<DVec2>,
    pub parallels: Vec<Parallel>,
    /// The lowest and highest steps.
    pub range: [f32; 2],
    /// The children of node `i` start at `16 * i + 1`, row by row.
    pub nodes: [Node; NODES],
}

impl Block {
    /// A block, or nothing where there is no land.
    pub fn read(terrain: &Terrain, tier: usize, index: IVec2) -> Result<Option<Self>> {
        if tier > 0 {
            let page = Page { level: block_bits(tier) - PAGE_BITS, index };
            let range = |packed: &Packed| match NodeRecord::unpack(*packed) {
                NodeRecord { covered: 0, .. } => EMPTY,
                record => [record.low as f32, record.high as f32],
            };
            let over = |words| Vec::from_iter(Geometry(words).records().iter().map(range));
            return Ok(terrain.geometry_with_land(page)?.map(|words| Self::over(&over(words))));
        }
        let Some(samples) = terrain.base(index)? else { return Ok(None) };
        let mut block = Self::over(&leaves_of(&samples));
        block.samples = samples;
        if let Some(body) = terrain.placement().ellipsoid() {
            for at in (0..=TILE_CELLS).map(|i| (index << TILE_BITS) + i) {
                let place = terrain.placement().place(at.extend(0).as_dvec3());
                block.meridians.push(DVec2::from_angle(place.x.to_radians()));
                // The samples on a pole must coincide, or a ray could hit a sliver between them.
                let up = match (place.y.abs() - 90.0).abs() < 1e-11 {
                    true => DVec2::Y * place.y.signum(),
                    false => DVec2::from_angle(place.y.to_radians()),
                };
                block.parallels.push(Parallel::new(&body, up));
            }
        }
        Ok(Some(block))
    }

    fn over(leaves: &[[f32; 2]]) -> Self {
        let mut nodes = [Node::new(|_, _| EMPTY); NODES];
        let squares = || positions(IVec2::splat(4));
        let firsts = squares().flat_map(|outer| squares().map(move |inner| 16 * outer + 4 * inner));
        for (node, first) in nodes[1 + 16..].iter_mut().zip(firsts) {
            let leaves = &leaves[first.y as usize * LEAVES + first.x as usize..];
            *node = Node::new(|x, y| leaves[y * LEAVES + x]);
        }
        for i in (0..1 + 16).rev() {
            nodes[i] = Node::new(|x, y| nodes[16 * i + 1 + 4 * y + x].range());
        }
        let (samples, meridians, parallels) = Default::default();
        Self { samples, meridians, parallels, range: nodes[0].range(), nodes }
    }

    /// The ranges of the 4×4 cells from one in the tile. Those of holes mean nothing.
    #[inline(always)]
    pub fn cells(&self, first: IVec2) -> Node {
        let samples = &self.samples[start_of(first)..][..4 * TILE_PITCH + 5];
        let corner = |first: usize| {
            let mut steps = [0; 16];
            for (y, row) in steps.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                row.copy_from_slice(&samples[first + y * TILE_PITCH..][..4]);
            }
            steps
        };
        let [a, b, c, d] = [corner(0), corner(1), corner(TILE_PITCH), corner(TILE_PITCH + 1)];
        let mut node = Node { low: [0.0; 16], high: [0.0; 16] };
        for i in 0..16 {
            let [a, b, c, d] = [height(a[i]), height(b[i]), height(c[i]), height(d[i])];
            (node.low[i], node.high[i]) =
                (a.min(b).min(c.min(d)) as f32, a.max(b).max(c.max(d)) as f32);
        }
        node
    }

    /// Starts to bring the samples of those from memory.
    #[inline(always)]
    pub fn fetch_cells(&self, first: IVec2) {
        let samples = &self.samples[start_of(first)..][..4 * TILE_PITCH + 5];
        black_box((0..5).fold(0, |sum, y| sum ^ samples[y * TILE_PITCH + 2]));
    }

    /// The sample in this column and row of the tile.
    #[inline(always)]
    pub fn sample(&self, local: IVec2) -> u32 {
        self.samples[start_of(local)]
    }

    /// One of the tile's cells, given its column and row in the grid.
    #[inline(always)]
    pub fn cell(&self, at: IVec2) -> Option<Cell<'_>> {
        let samples = self.samples.get(start_of(at & (TILE_CELLS - 1))..)?.first_chunk()?;
        Some(Cell { at, block: self, samples })
    }
}

/// A cell. Its corners are numbered row by row.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub at: IVec2,
    pub block: &'a Block,
    samples: &'a [u32; TILE_PITCH + 2],
}

impl Cell<'_> {
    #[inline(always)]
    pub fn is_land(&self) -> bool {
        self.samples[0] & VALID_CELL != 0
    }

    /// Starts to bring its corners from memory.
    #[inline(always)]
    pub fn fetch(&self) {
        black_box(self.samples[0] ^ self.samples[TILE_PITCH + 1]);
    }

    #[inline(always)]
    pub fn steps(&self, corner: usize) -> f64 {
        height(self.samples[(corner >> 1 & 1) * TILE_PITCH + (corner & 1)]).into()
    }

    /// The world positions of its corners.
    #[inline(always)]
    pub fn corners(&self, placement: &Placement) -> [DVec3; 4] {
        let mut corners = [DVec3::ZERO; 4];
        for (i, corner) in corners.iter_mut().enumerate() {
            *corner = match self.block.parallels.is_empty() {
                true => self.flat_corner(i, placement),
                false => self.round_corner(i, placement),
            };
        }
        corners
    }

    /// That of one on a plane.
    #[inline(always)]
    pub fn flat_corner(&self, corner: usize, placement: &Placement) -> DVec3 {
        placement.place((self.at + step_to(corner)).as_dvec2().extend(self.steps(corner)))
    }

    /// That of one on an ellipsoid.
    #[inline(always)]
    pub fn round_corner(&self, corner: usize, placement: &Placement) -> DVec3 {
        let local = ((self.at & (TILE_CELLS - 1)) + step_to(corner)).as_usizevec2();
        let height_m = placement.height_m(self.steps(corner));
        self.block.parallels[local.y].point(self.block.meridians[local.x], height_m)
    }
}

#[inline(always)]
fn step_to(corner: usize) -> IVec2 {
    ivec2(corner as i32 & 1, corner as i32 >> 1 & 1)
}

/// The index in a base tile of one of its cells' first corner.
#[inline(always)]
fn start_of(local: IVec2) -> usize {
    (local + 1).dot(ivec2(1, TILE_PITCH as i32)) as usize
}

/// The range of the samples on the surface in each leaf of a base tile.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn leaves_of(tile: &[u32]) -> Vec<[f32; 2]> {
    const SIDE: usize = TILE_CELLS as usize + 1;
    let mut leaves = Vec::with_capacity(LEAVES * LEAVES);
    for y in (0..TILE_CELLS).step_by(4) {
        let (mut lows, mut highs) = ([i32::MAX; SIDE], [-1; SIDE]);
        for row in tile[start_of(ivec2(0, y))..].chunks(TILE_PITCH).take(5) {
            for ((low, high), &sample) in lows.iter_mut().zip(&mut highs).zip(row) {
                let is_land = sample & ON_SURFACE != 0;
                *low = (*low).min(if is_land { height(sample) } else { i32::MAX });
                *high = (*high).max(if is_land { height(sample) } else { -1 });
            }
        }
        leaves.extend((0..LEAVES).map(|x| {
            let low = lows[4 * x..][..5].iter().copied().fold(i32::MAX, i32::min);
            let high = highs[4 * x..][..5].iter().copied().fold(-1, i32::max);
            if high < 0 { EMPTY } else { [low as f32, high as f32] }
        }));
    }
    leaves
}
