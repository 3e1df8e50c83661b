//! Vertex normals, and the tilts of nodes, for several side by side. Twin of
//! `shaders/bake_slopes.wgsl`.

use glam::{IVec2, ivec2};

use super::node::{LANES, Lanes, lanes};
use super::sample::{VALID_CELL, height};
use super::tilt::{deviations, encode_rise, half_length, pack_deviations};

/// The parts of normals along the row and down the column.
pub type Normals = [Lanes<i32>; 2];
/// The three words of tilts.
pub type Tilts = [Lanes<u32>; 3];
/// A node's nine samples, or their normals, row by row.
pub type Nine<'a, T> = [[&'a T; 3]; 3];

#[inline(always)]
pub fn nine<'a, T>(at: impl Fn(IVec2) -> &'a T) -> Nine<'a, T> {
    let row = |y| [at(ivec2(-1, y)), at(ivec2(0, y)), at(ivec2(1, y))];
    [row(-1), row(0), row(1)]
}

/// The mean slope of the valid cells round the middle sample.
#[inline(always)]
pub fn normals(samples: Nine<Lanes<u32>>) -> Normals {
    let (mut across, mut down, mut count) = ([0_i32; LANES], [0_i32; LANES], [0_i32; LANES]);
    for (x, y) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
        for lane in 0..LANES {
            let h = |x: usize, y: usize| height(samples[y][x][lane]);
            let counts = -i32::from(samples[y][x][lane] & VALID_CELL != 0);
            let falling = h(x + 1, y + 1).wrapping_sub(h(x, y));
            let rising = h(x + 1, y).wrapping_sub(h(x, y + 1));
            across[lane] = across[lane].wrapping_add(falling.wrapping_add(rising) & counts);
            down[lane] = down[lane].wrapping_add(falling.wrapping_sub(rising) & counts);
            count[lane] = count[lane].wrapping_sub(counts);
        }
    }
    let as_of_four = |sum: i32, count: i32| {
        let third = (sum >> 2).wrapping_add(sum >> 4).wrapping_add(sum >> 6);
        let more = if count == 3 { third } else { 0 };
        (sum << (i32::from(count < 3) + i32::from(count < 2))).wrapping_add(more)
    };
    [
        lanes(|lane| as_of_four(across[lane], count[lane])),
        lanes(|lane| as_of_four(down[lane], count[lane])),
    ]
}

/// The same for one sample, amid nine.
pub fn normal_amid(samples: &[u32]) -> IVec2 {
    let samples: [Lanes<u32>; 9] = std::array::from_fn(|i| [samples[i]; LANES]);
    normals(nine(|step| &samples[(3 * step.y + step.x + 4) as usize])).map(|part| part[0]).into()
}

/// The steepest rises of the triangles between a node's nine samples, and of those in its children.
#[inline(always)]
pub fn steepest(level: u32, samples: Nine<Lanes<u32>>, children: [&Tilts; 4]) -> Lanes<u32> {
    let [[a, b, c], [d, e, f], [g, h, i]] = samples;
    let across = rise_codes(level, samples);
    let down = rise_codes(level, [[a, d, g], [b, e, h], [c, f, i]]);
    let mut codes: [u8; 4 * LANES] = bytemuck::cast(lanes(|lane| across[lane] | down[lane] << 8));
    for child in children {
        let theirs: &[u8; 4 * LANES] = bytemuck::cast_ref(&child[0]);
        codes.iter_mut().zip(theirs).for_each(|(code, theirs)| *code = (*code).max(*theirs));
    }
    bytemuck::cast(codes)
}

/// The codes of the steepest rise along the rows, and 16 bits up, of that against them.
#[inline(always)]
fn rise_codes(level: u32, [top, middle, bottom]: Nine<Lanes<u32>>) -> Lanes<u32> {
    // Twice the rise over half the node: of two edge triangles, then of the fan's.
    let beyond_centre = |x: usize| {
        lanes(|lane| {
            let ends = height(top[x][lane]).wrapping_add(height(bottom[x][lane]));
            ends.wrapping_sub(height(middle[1][lane]) << 1)
        })
    };
    let (left, right) = (beyond_centre(0), beyond_centre(2));
    let mut most = lanes(|lane| right[lane].max(left[lane].wrapping_neg()));
    let mut least = lanes(|lane| right[lane].min(left[lane].wrapping_neg()));
    for row in [top, middle, bottom] {
        for x in 0..2 {
            let rise =
                lanes(|lane| height(row[x + 1][lane]).wrapping_sub(height(row[x][lane])) << 1);
            most = lanes(|lane| most[lane].max(rise[lane]));
            least = lanes(|lane| least[lane].min(rise[lane]));
        }
    }
    let mut codes = [0; LANES];
    for (codes, (most, least)) in codes.iter_mut().zip(most.into_iter().zip(least)) {
        let whole = |twice: i32| (twice.wrapping_sub(1) >> (level + 1)).wrapping_add(1);
        *codes = encode_rise(whole(most)) | encode_rise(whole(least.wrapping_neg())) << 16;
    }
    codes
}

/// A triangle's deviation is at most that of the node's nine normals, plus that of its children.
/// `falls` is whether the diagonal that the centre splits falls to the right.
#[inline(always)]
pub fn deviate(
    falls: Lanes<bool>,
    normals: Nine<Normals>,
    children: [&Tilts; 4],
) -> [Lanes<u32>; 2] {
    let [[a, top, b], [left, centre, right], [d, bottom, c]] = normals;
    let off = |middle: &Normals, from: &Normals, to: &Normals| {
        lanes(|lane| {
            let part = |i: usize| {
                (middle[i][lane] << 1).wrapping_sub(from[i][lane]).wrapping_sub(to[i][lane])
            };
            half_length(ivec2(part(0), part(1)))
        })
    };
    let edges = [off(top, a, b), off(right, b, c), off(bottom, c, d), off(left, d, a)];
    let (falling, rising) = (off(centre, a, c), off(centre, b, d));
    let mut words = [[0; LANES]; 2];
    for lane in 0..LANES {
        let larger = |a: f32, b: f32| f32::from_bits(a.to_bits().max(b.to_bits()));
        let below = |i: usize| deviations([0, children[i][2][lane]])[4];
        let edge = |i: usize| edges[i][lane] + larger(below(i), below((i + 1) % 4));
        let own =
            larger(larger(edges[0][lane], edges[1][lane]), larger(edges[2][lane], edges[3][lane]));
        let own = larger(own, if falls[lane] { falling[lane] } else { rising[lane] });
        let centre = own + larger(larger(below(0), below(1)), larger(below(2), below(3)));
        [words[0][lane], words[1][lane]] =
            pack_deviations([edge(0), edge(1), edge(2), edge(3), centre]);
    }
    words
}
