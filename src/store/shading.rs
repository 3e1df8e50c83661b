//! What a page is lit and outlined by.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Vec2, Vec4, Vec4Swizzles};
use multiversion::multiversion;

use super::pages::{Cover, Geometry};
use super::surface::QUADRANTS;
use crate::Placement;
use crate::bake::NodeRecord;
use crate::bake::tilt::rises;
use crate::geo::page::{PAGE_NODES, PAGE_SAMPLES, Page, SAMPLES_IN_PAGE, positions};
use crate::geo::placement::slopes_from_grid;
use crate::geo::quadtree::{CORNERS, quadrant_of};

/// The ten bits that stand for zero in a component of a normal.
pub const NORMAL_ZERO: u32 = 511;
/// A kept slope is the signed square of a code of this many bits, times the tile's unit.
pub const SLOPE_BITS: u32 = 15;
const CODE_ZERO: i32 = 1 << (SLOPE_BITS - 1);
/// The code of a tile's mean slope, which is then kept to 1.6%.
const MEAN_CODE: f32 = 64.0;

/// What decides whether the finer page over a quarter of a page is needed.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Quadrant {
    /// 0 if it has no land, 1 if it has holes, and 2 if it has none.
    cover: u32,
    /// The lowest and highest heights.
    pub range: [i32; 2],
    /// The least and the most of its slopes at any level, in steps for each cell.
    pub slopes: [Vec2; 2],
    /// The furthest that those of a finer level are from the page's own.
    pub deviation: Vec2,
}

impl Quadrant {
    pub fn cover(&self) -> Cover {
        [Cover::None, Cover::Part, Cover::All][self.cover.min(2) as usize]
    }
}

/// Clockwise from the top left.
pub type Quadrants = [Quadrant; 4];

/// A page's shading before the grid's placement is applied.
#[derive(Debug)]
pub struct Slopes {
    /// In steps for each cell.
    pub slopes: Vec<Vec2>,
    /// Whether the square that starts at each sample has land.
    covered: Vec<bool>,
    pub quadrants: Quadrants,
}

impl Default for Slopes {
    fn default() -> Self {
        let (slopes, covered) = (vec![Vec2::ZERO; SAMPLES_IN_PAGE], vec![false; SAMPLES_IN_PAGE]);
        Self { slopes, covered, quadrants: Quadrants::default() }
    }
}

fn index(at: IVec2) -> usize {
    (at.y * PAGE_SAMPLES as i32 + at.x) as usize
}

impl Slopes {
    /// A word for each sample, the quadrants, then the unit of slope as a float.
    pub const WORDS: usize = SAMPLES_IN_PAGE + size_of::<Quadrants>() / 4 + 1;

    /// `geometry` is the words of the page's [`Geometry`].
    pub fn new(slopes: Vec<Vec2>, geometry: &[u32]) -> Self {
        let (records, packed_rises) =
            geometry[SAMPLES_IN_PAGE..].split_at(Geometry::RISES_AT - SAMPLES_IN_PAGE);
        let mut covered = vec![false; SAMPLES_IN_PAGE];
        let (range, bounds) = ([i32::MAX, 0], [Vec2::MAX, Vec2::MIN]);
        let mut quadrants = [Quadrant { range, slopes: bounds, ..Quadrant::default() }; 4];
        let mut whole = [15; 4];
        let nodes = records.as_chunks().0.iter().zip(packed_rises);
        for (node, (&packed, &steepest)) in positions(IVec2::splat(PAGE_NODES as i32)).zip(nodes) {
            let (record, half) = (NodeRecord::unpack(packed), 2 * node / PAGE_NODES as i32);
            let which = quadrant_of(half);
            whole[which] &= record.whole;
            if record.covered == 0 {
                continue;
            }
            for (i, corner) in CORNERS.into_iter().enumerate() {
                covered[index(2 * node + corner.max(IVec2::ZERO))] = record.covered >> i & 1 == 1;
            }
            // Of the page's own slopes: the most, and the least negated, as rises are.
            let mut own = Vec4::MIN;
            for row in 0..3 {
                for slope in &slopes[index(2 * node + IVec2::Y * row)..][..3] {
                    own = own.max((*slope, -*slope).into());
                }
            }
            let (finer, quadrant) = (rises(steepest), &mut quadrants[which]);
            let (apart, both) = (finer + own.zwxy(), finer.max(own));
            *quadrant = Quadrant {
                cover: 1,
                range: [quadrant.range[0].min(record.low), quadrant.range[1].max(record.high)],
                slopes: [quadrant.slopes[0].min(-both.zw()), quadrant.slopes[1].max(both.xy())],
                deviation: quadrant.deviation.max(apart.xy()).max(apart.zw()),
            };
        }
        for (quadrant, whole) in quadrants.iter_mut().zip(whole) {
            quadrant.cover += u32::from(whole == 15);
        }
        Self { slopes, covered, quadrants }
    }

    /// Whether all the page's squares that touch a sample have land.
    pub fn is_amid_land(&self, at: IVec2) -> bool {
        let last = IVec2::splat(PAGE_SAMPLES as i32 - 2);
        QUADRANTS.iter().all(|&step| self.covered[index((at - step).clamp(IVec2::ZERO, last))])
    }

    pub fn to_words(&self) -> Vec<u32> {
        let on_land = self.slopes.iter().zip(&self.covered).filter(|(_, covered)| **covered);
        let (total, count) = on_land.fold((0.0, 0.0), |(total, count), (slope, _)| {
            (total + slope.abs().element_sum(), count + 2.0)
        });
        let unit = (total / f32::max(count, 1.0) / MEAN_CODE.powi(2)).max(1e-6);
        let mut words = encode(&self.slopes, &self.covered, unit);
        words.extend(bytemuck::cast_slice(&self.quadrants).iter().chain([&unit.to_bits()]));
        words
    }

    pub fn from_words(words: &[u32]) -> Self {
        let (samples, rest) = words.split_at(SAMPLES_IN_PAGE);
        let (quadrants, unit) = (&rest[..rest.len() - 1], f32::from_bits(rest[rest.len() - 1]));
        let slope = |bits: u32| {
            let code = (bits as i32 & (2 * CODE_ZERO - 1)) - CODE_ZERO;
            (code * code.abs()) as f32 * unit
        };
        Self {
            slopes: samples.iter().map(|&w| Vec2::new(slope(w), slope(w >> SLOPE_BITS))).collect(),
            covered: samples.iter().map(|word| word >> (2 * SLOPE_BITS) != 0).collect(),
            quadrants: *bytemuck::from_bytes(bytemuck::cast_slice(quadrants)),
        }
    }

    /// For each sample: its normal, projected from straight below, in 2 × 10 bits; 10 that are zero;
    /// and whether the square that starts there has land.
    pub fn texels(&self, placement: &Placement, page: Page) -> Vec<u32> {
        let (mut texels, width) = (vec![0; SAMPLES_IN_PAGE], PAGE_SAMPLES as usize);
        let rows = self.slopes.chunks(width).zip(self.covered.chunks(width));
        for ((y, out), (slopes, covered)) in (0..).zip(texels.chunks_mut(width)).zip(rows) {
            let axes = placement.axes_at_level(page.origin().y + (y << page.level), page.level);
            let to_local = slopes_from_grid(axes);
            normals(slopes, covered, to_local.as_mat2().to_cols_array(), out);
        }
        texels
    }
}

/// The whole number nearest to one from 0 to 2²² - 1, in a way that vectorises.
#[inline(always)]
pub(crate) fn nearest(value: f32) -> u32 {
    (value + (1 << 23) as f32).to_bits() & 0x3f_ffff
}

#[multiversion(targets("x86_64+avx2"))]
fn encode(slopes: &[Vec2], covered: &[bool], unit: f32) -> Vec<u32> {
    let code = |slope: f32| {
        let size = (slope.abs() / unit).sqrt().min((CODE_ZERO - 1) as f32);
        nearest(size.copysign(slope) + CODE_ZERO as f32)
    };
    let mut words = vec![0; slopes.len()];
    for ((word, slope), &covered) in words.iter_mut().zip(slopes).zip(covered) {
        *word =
            code(slope.x) | code(slope.y) << SLOPE_BITS | u32::from(covered) << (2 * SLOPE_BITS);
    }
    words
}

#[multiversion(targets("x86_64+avx2"))]
fn normals(slopes: &[Vec2], covered: &[bool], [a, b, c, d]: [f32; 4], texels: &mut [u32]) {
    for ((texel, slope), &covered) in texels.iter_mut().zip(slopes).zip(covered) {
        let (east, north) = (a * slope.x + c * slope.y, b * slope.x + d * slope.y);
        let scale = -(NORMAL_ZERO as f32) / ((east * east + north * north + 1.0).sqrt() + 1.0);
        let bits = |part: f32| nearest(part * scale + NORMAL_ZERO as f32) & 1023;
        *texel |= bits(east) | bits(north) << 10 | (3 * u32::from(covered)) << 30;
    }
}
