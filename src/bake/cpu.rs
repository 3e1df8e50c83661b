//! Measures nodes on the CPU. Twin of `shaders/bake.wgsl`.

use std::ops::Range;

use glam::{IVec2, Vec4, ivec2};
use multiversion::multiversion;

use super::node::{LANES, Lanes, Node, Records, lanes, record_in};
use super::record::{LATTICE_BITS, Packed};
use super::sample::{ON_SURFACE, height};
use super::slopes::{self, Nine, Normals, Tilts, nine};
use super::tilt::Tilt;
use super::{Baked, Lattice, Moments, NodeRecord, TILE_PITCH, team};
use crate::geo::exact::{reciprocal, sum};
use crate::geo::page::positions;
use crate::geo::quadtree::CORNERS;

/// A square is cut into this many blocks a side, one for each lane.
const BLOCKS: i32 = LANES.isqrt() as i32;

fn block_of(lane: usize) -> IVec2 {
    ivec2(lane as i32 % BLOCKS, lane as i32 / BLOCKS)
}

/// A square of samples, or of their normals, with one lane for each block.
struct Blocks<T> {
    pitch: i32,
    /// How many rows and columns come before each block's first.
    ring: i32,
    values: Vec<T>,
}

impl<T> Blocks<T> {
    #[inline(always)]
    fn at(&self, at: IVec2) -> &T {
        &self.values[((at.y + self.ring) * self.pitch + at.x + self.ring) as usize]
    }
}

#[inline(always)]
fn cut_samples(samples: &[u32], cells: i32) -> Blocks<Lanes<u32>> {
    let pitch = cells + 3;
    let mut values = vec![[0; LANES]; (pitch * pitch) as usize];
    for (y, row) in (0..).zip(values.chunks_exact_mut(pitch as usize)) {
        for lane in 0..LANES {
            let start = block_of(lane) * cells + ivec2(0, y);
            let from = &samples[start.y as usize * TILE_PITCH + start.x as usize..];
            row.iter_mut().zip(from).for_each(|(to, from)| to[lane] = *from);
        }
    }
    Blocks { pitch, ring: 1, values }
}

#[multiversion(targets("x86_64+avx2"))]
fn bake_normals(samples: &Blocks<Lanes<u32>>) -> Blocks<Normals> {
    let pitch = samples.pitch - 2;
    let mut values = Vec::with_capacity((pitch * pitch) as usize);
    for y in 0..pitch {
        for x in 0..pitch {
            values.push(slopes::normals(nine(|step| samples.at(ivec2(x, y) + step))));
        }
    }
    Blocks { pitch, ring: 0, values }
}

/// The normals at the samples of a level, in the rows of the whole square.
fn normals_in_rows(normals: &Blocks<Normals>, level: u32) -> Vec<IVec2> {
    let cells = normals.pitch - 1;
    let normal = |at: IVec2| {
        let block = (at >> cells.ilog2()).min(IVec2::splat(BLOCKS - 1));
        let [x, y] = normals.at(at - block * cells);
        let lane = (block.y * BLOCKS + block.x) as usize;
        ivec2(x[lane], y[lane])
    };
    positions(IVec2::splat(((BLOCKS * cells) >> level) + 1)).map(|at| normal(at << level)).collect()
}

/// The tilts of nodes whose records are known. With no normals, they have no deviations.
#[inline(always)]
fn tilts_of(
    (level, falls, records): (u32, Lanes<bool>, &Records),
    samples: Nine<Lanes<u32>>,
    normals: Option<Nine<Normals>>,
    children: [&Tilts; 4],
) -> Tilts {
    let mut tilts = [slopes::steepest(level, samples, children), [0; LANES], [0; LANES]];
    if let Some(normals) = normals {
        [tilts[1], tilts[2]] = slopes::deviate(falls, normals, children);
    }
    for words in &mut tilts {
        *words = lanes(|lane| if records[0][lane] == 0 { 0 } else { words[lane] });
    }
    tilts
}

fn tilt_in(tilts: &Tilts, lane: usize) -> Tilt {
    [tilts[0][lane], tilts[1][lane], tilts[2][lane], 0]
}

/// Small nodes are measured against every sample. `samples` starts a row and a column before a
/// square of `side` cells in a tile. The nodes must be no wider than a quarter of it. Deviations are
/// baked only along with the normals of some level.
#[multiversion(targets("x86_64+avx2"))]
pub fn bake_exact(samples: &[u32], side: i32, kept: Range<u32>, normals_of: Option<u32>) -> Baked {
    let cells = side / BLOCKS;
    let blocks = cut_samples(samples, cells);
    let normals = normals_of.map(|_| bake_normals(&blocks));
    let mut baked = Baked::default();
    if let Some((normals, level)) = normals.as_ref().zip(normals_of) {
        baked.normals = normals_in_rows(normals, level);
    }

    let mut below: Vec<(Records, Tilts)> = Vec::new();
    let of_cells = Default::default();
    for level in 0..kept.end {
        let (reach, count) = (1 << level, cells >> (level + 1));
        let mut nodes = Vec::with_capacity((count * count) as usize);
        let mut moments = Vec::new();
        for at in positions(IVec2::splat(count)) {
            let centre = (2 * at + 1) * reach;
            let sample = |to: IVec2| *blocks.at(centre + to);
            let falls = lanes(|lane| (block_of(lane) * count + at).element_sum() & 1 == 0);
            let mut node = Node::new(reach, falls, sample);
            let [samples, mean, variance] = measure_samples(&mut node, level, sample);
            let child = |i: usize| {
                let child = 2 * at + CORNERS[i].max(IVec2::ZERO);
                below.get((child.y * 2 * count + child.x) as usize).unwrap_or(&of_cells)
            };
            let [a, b, c, d] = [child(0), child(1), child(2), child(3)];
            let records = match level {
                0 => node.finish_over_cells(&variance),
                _ => node.finish_over(&variance, [&a.0, &b.0, &c.0, &d.0]),
            };
            let tilts = tilts_of(
                (level, falls, &records),
                nine(|step| blocks.at(centre + step * reach)),
                normals.as_ref().map(|normals| nine(|step| normals.at(centre + step * reach))),
                [&a.1, &b.1, &c.1, &d.1],
            );
            nodes.push((records, tilts));
            if level + 1 == kept.end {
                moments.push([samples, mean, variance]);
            }
        }
        if kept.contains(&level) {
            baked.levels.push(in_rows(&nodes, count, |node, lane| record_in(&node.0, lane)));
            baked.tilts.push(in_rows(&nodes, count, |node, lane| tilt_in(&node.1, lane)));
        }
        baked.moments = in_rows(&moments, count, |[count, mean, variance], lane| Moments {
            count: count[lane],
            mean: mean[lane],
            variance: variance[lane],
            unused: 0.0,
        });
        below = nodes;
    }
    baked
}

/// Puts what was found for the `count`² nodes of every block into the rows of the whole square.
fn in_rows<T, U>(found: &[T], count: i32, of_lane: impl Fn(&T, usize) -> U) -> Vec<U> {
    let mut all = Vec::with_capacity(found.len() * LANES);
    for first_lane in (0..LANES).step_by(BLOCKS as usize) {
        for row in found.chunks(count as usize) {
            for lane in first_lane..first_lane + BLOCKS as usize {
                all.extend(row.iter().map(|node| of_lane(node, lane)));
            }
        }
    }
    all
}

/// Returns the count, mean and variance of the samples.
#[inline(always)]
fn measure_samples(
    node: &mut Node,
    level: u32,
    sample: impl Fn(IVec2) -> Lanes<u32>,
) -> [Lanes<f32>; 3] {
    let (reach, is_shared) = (1 << level, team(level) > 1);
    let (mut own_total, mut own_squares) = ([0.0_f32; LANES], [0.0_f32; LANES]);
    let (mut count, mut total, mut squares) = ([0; LANES], [0.0_f32; LANES], [0.0_f32; LANES]);
    for y in -reach..reach + 1 {
        for x in -reach..reach + 1 {
            let samples = sample(ivec2(x, y));
            let counts = lanes(|lane| -i32::from(samples[lane] & ON_SURFACE != 0));
            let above = lanes(|lane| height(samples[lane]).wrapping_sub(height(node.middle[lane])));
            node.measure(ivec2(x, y), &above, &[0; LANES], &counts);
            let above = lanes(|lane| (above[lane] & counts[lane]) as f32);
            count = lanes(|lane| i32::wrapping_sub(count[lane], counts[lane]));
            own_total = lanes(|lane| own_total[lane] + above[lane]);
            own_squares = lanes(|lane| own_squares[lane] + above[lane] * above[lane]);
        }
        // In a team each thread has one row, and the last has two.
        if y == reach || (is_shared && y < reach - 1) {
            total = lanes(|lane| total[lane] + own_total[lane]);
            squares = lanes(|lane| squares[lane] + own_squares[lane]);
            (own_total, own_squares) = Default::default();
        }
    }
    let share = lanes(|lane| reciprocal(count[lane].max(1) as f32));
    let mean = lanes(|lane| total[lane] * share[lane]);
    let variance = lanes(|lane| (squares[lane] * share[lane] - mean[lane] * mean[lane]).max(0.0));
    [lanes(|lane| count[lane] as f32), mean, variance]
}

/// Large nodes are measured at the corners of a lattice of smaller nodes. The true surface is
/// within a part's own error of its corners' planes, so the sum is never too small.
#[multiversion(targets("x86_64+avx2"))]
pub fn bake_merged(lattice: &Lattice) -> Baked {
    let (nodes, side) = (lattice.nodes() as i32, 1 << LATTICE_BITS);
    let (mut records, mut tilts, mut moments): (Vec<Packed>, Vec<Tilt>, Vec<Moments>) =
        Default::default();
    for first in (0..nodes).step_by(LANES) {
        let column = lanes(|lane| (first + lane as i32).min(nodes - 1));
        // An index in a list that has `each` columns for a node, and `more` after the last.
        let index = |lane: usize, each: i32, more: i32, at: IVec2| {
            (at.y * (nodes * each + more) + column[lane] * each + at.x) as usize
        };
        let sample = |to: IVec2| lanes(|lane| lattice.samples[index(lane, side, 1, to + side / 2)]);
        let falls = lanes(|lane| (column[lane] & 1 == 0) == lattice.first_falls);
        let mut node = Node::new(side / 2, falls, sample);
        let middle = node.middle;
        let above = |to: IVec2| {
            let samples = sample(to);
            lanes(|lane| height(samples[lane]) - height(middle[lane]))
        };

        for part in positions(IVec2::splat(side)) {
            let record = |lane| NodeRecord::unpack(lattice.parts[index(lane, side, 0, part)]);
            let slack = lanes(|lane| (record(lane).centre_error * side as f32).ceil() as i32);
            let counts = lanes(|lane| -i32::from(record(lane).covered != 0));
            for corner in CORNERS.map(|corner| part - side / 2 + corner.max(IVec2::ZERO)) {
                node.measure(corner, &above(corner), &slack, &counts);
            }
        }

        let child = |i: usize, lane| index(lane, 2, 0, CORNERS[i].max(IVec2::ZERO));
        let rises = CORNERS.map(|corner| above(corner * side / 4));
        let merged = lanes(|lane| {
            merge([0, 1, 2, 3].map(|i| (lattice.moments[child(i, lane)], rises[i][lane])))
        });
        let children = [0, 1, 2, 3]
            .map(|i| [0, 1, 2, 3].map(|word| lanes(|lane| lattice.children[child(i, lane)][word])));
        let finished = node.finish_over(&merged.map(|all| all.variance), children.each_ref());
        records.extend((0..LANES).map(|lane| record_in(&finished, lane)));
        moments.extend(merged);

        let steps = Vec::from_iter(positions(IVec2::splat(3)).map(|at| at * side / 2));
        let normal = |at: IVec2| {
            [0, 1].map(|axis| lanes(|lane| lattice.normals[index(lane, side, 1, at)][axis]))
        };
        let (samples, normals): (Vec<_>, Vec<_>) =
            steps.iter().map(|&at| (sample(at - side / 2), normal(at))).unzip();
        let of_step = |step: IVec2| (3 * step.y + step.x + 4) as usize;
        let children = [0, 1, 2, 3]
            .map(|i| [0, 1, 2].map(|word| lanes(|lane| lattice.tilts[child(i, lane)][word])));
        let tilted = tilts_of(
            (lattice.level, falls, &finished),
            nine(|step| &samples[of_step(step)]),
            Some(nine(|step| &normals[of_step(step)])),
            children.each_ref(),
        );
        tilts.extend((0..LANES).map(|lane| tilt_in(&tilted, lane)));
    }
    records.truncate(nodes as usize);
    moments.truncate(nodes as usize);
    tilts.truncate(nodes as usize);
    Baked { levels: vec![records], tilts: vec![tilts], normals: Vec::new(), moments }
}

/// A node's moments from its children's, each with its centre's height above the node's.
fn merge(children: [(Moments, i32); 4]) -> Moments {
    let counts = Vec4::from_array(children.map(|(child, _)| child.count));
    let means = Vec4::from_array(children.map(|(child, rise)| child.mean + rise as f32));
    let variances = Vec4::from_array(children.map(|(child, _)| child.variance));
    let shares = counts * reciprocal(sum(counts).max(1.0));
    let mean = sum(shares * means);
    let apart = means - mean;
    let variance = sum(shares * (variances + apart * apart));
    Moments { count: sum(counts), mean, variance, unused: 0.0 }
}
