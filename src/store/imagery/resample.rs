//! The texels of the finest level, from the picture's pixels.
//!
//! The filter is Catmull-Rom's, kept within the four nearest pixels so that edges get no halo. A
//! texel that is larger than a pixel is the mean of several samples.

use glam::{DVec2, I64Vec2, IVec2, Vec4};
use multiversion::multiversion;

use super::layout::Layout;
use super::light::{from_pixel, to_texel};
use super::patch::{Patch, patches};
use super::sweep::Window;
use crate::geo::page::{PAGE_SAMPLES, Page, SAMPLES_IN_PAGE};

/// Places are in fixed point, so that a texel's does not depend on where its row was started.
const FRACTION_BITS: u32 = 32;
const PHASE_BITS: u32 = 8;
/// The most pixels from one sample of a texel to the next.
const SAMPLE_SPACING_PX: f64 = 1.25;
/// The most samples along a side of a texel.
const MAX_SAMPLES: f64 = 64.0;

/// The weights of four pixels, for each place between the middle two.
static WEIGHTS: [[f32; 4]; 1 << PHASE_BITS] = {
    let mut all = [[0.0; 4]; 1 << PHASE_BITS];
    let mut phase = 0;
    while phase < all.len() {
        let t = phase as f32 / all.len() as f32;
        let u = 1.0 - t;
        all[phase] = [
            -0.5 * t * u * u,
            1.0 + t * t * (1.5 * t - 2.5),
            1.0 + u * u * (1.5 * u - 2.5),
            -0.5 * t * t * u,
        ];
        phase += 1;
    }
    all
};

fn fixed(place: DVec2) -> I64Vec2 {
    (place * (1_u64 << FRACTION_BITS) as f64).as_i64vec2()
}

/// A rectangle of the picture in linear light.
#[derive(Default)]
pub struct Lit {
    light: Vec<Vec4>,
    width: usize,
    /// The place whose first pixel is the rectangle's, less half a phase.
    start: I64Vec2,
}

impl Lit {
    /// Pixels beyond the picture repeat its edge, or come from its other side if it `wraps`.
    fn fill(&mut self, window: &Window, [first, last]: [IVec2; 2], wraps: bool) {
        self.width = (last.x - first.x + 1) as usize;
        self.start = fixed(first.as_dvec2() + 1.5) - (1 << (FRACTION_BITS - PHASE_BITS - 1));
        self.light.clear();
        for y in first.y..=last.y {
            let row = window.row(y);
            let width = row.len() as i32;
            let beyond = |x: i32| {
                row[if wraps { x.rem_euclid(width) } else { x.clamp(0, width - 1) } as usize]
            };
            let (from, to) = (first.x.max(0), (last.x + 1).min(width));
            self.light.extend((first.x..from).map(beyond).map(from_pixel));
            self.light
                .extend(row[from as usize..to as usize].iter().map(|&pixel| from_pixel(pixel)));
            self.light.extend((to..=last.x).map(beyond).map(from_pixel));
        }
    }

    #[inline(always)]
    fn sample(&self, place: I64Vec2) -> Vec4 {
        let place = place - self.start;
        let weights = |along: i64| {
            WEIGHTS[usize::from((along >> (FRACTION_BITS - PHASE_BITS)) as u8)].map(Vec4::splat)
        };
        let (across, down) = (weights(place.x), weights(place.y));
        let first =
            (place.y >> FRACTION_BITS) as usize * self.width + (place.x >> FRACTION_BITS) as usize;
        let row = |y: usize| &self.light[first + y * self.width..][..4];
        let mix = |[a, b, c, d]: [Vec4; 4], four: &[Vec4]| {
            (a * four[0] + b * four[1]) + (c * four[2] + d * four[3])
        };
        let (upper, lower) = (row(1), row(2));
        let rows =
            [mix(across, row(0)), mix(across, upper), mix(across, lower), mix(across, row(3))];
        let least = upper[1].min(upper[2]).min(lower[1].min(lower[2]));
        let most = upper[1].max(upper[2]).max(lower[1].max(lower[2]));
        mix(down, &rows).max(least).min(most)
    }
}

/// The steps from a texel's place to those of its samples.
fn spread(patch: &Patch) -> Vec<I64Vec2> {
    let [across, down] = patch.footprint().map(|side| {
        let count = (side.length() / SAMPLE_SPACING_PX).ceil().clamp(1.0, MAX_SAMPLES);
        (0..count as u32).map(move |i| side * ((f64::from(i) + 0.5) / count - 0.5))
    });
    down.flat_map(|y| across.clone().map(move |x| fixed(x + y))).collect()
}

#[multiversion(targets("x86_64+avx2"))]
pub fn resample(layout: &Layout, window: &Window, page: Page, lit: &mut Lit) -> Vec<u32> {
    let mut texels = vec![0; SAMPLES_IN_PAGE];
    let [low, high] = layout.overlay.outline_px().map(fixed);
    let onto_picture = |place: I64Vec2| place.max(low).min(high);
    for patch in patches(layout, page) {
        let Some(pixels) = patch.pixels(layout) else { continue };
        lit.fill(window, pixels, layout.overlay.wraps());
        let ([first, last], spread) = (patch.texels, spread(&patch));
        for y in first.y..=last.y {
            let [left, step] = patch.row(y).map(fixed);
            let start = page.local(first.with_y(y)).as_usizevec2();
            let row = &mut texels[start.y * PAGE_SAMPLES as usize + start.x..]
                [..=(last.x - first.x) as usize];
            for (steps, texel) in (i64::from(patch.steps_to(first.x))..).zip(row) {
                let place = left + step * steps;
                if place != onto_picture(place) {
                    continue;
                }
                *texel = to_texel(match spread.len() {
                    1 => lit.sample(place),
                    count => {
                        let samples =
                            spread.iter().map(|&step| lit.sample(onto_picture(place + step)));
                        samples.sum::<Vec4>() / count as f32
                    }
                });
            }
        }
    }
    texels
}
