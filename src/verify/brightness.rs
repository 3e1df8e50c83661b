//! The error of a picture's brightness, against the full-resolution mesh under the same light.
//!
//! That mesh is rasterised here in `f64`, with several samples for each pixel. Its normals and its
//! light are worked out afresh.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::{DMat2, DVec2, DVec3, DVec4, IVec2, ivec2};
use rayon::prelude::*;

use super::Truth;
use super::slivers::Facet;
use super::truth::Tile;
use crate::bake::TILE_CELLS;
use crate::bake::sample::{VALID_CELL, height};
use crate::geo::page::positions;
use crate::lod::light::{AMBIENT, SHININESS};
use crate::store::surface::{QUADRANTS, falls, halves, shares};
use crate::{Image, Light, Projection, Shading};

/// Samples along a pixel's side. One is at its centre.
const SAMPLES: i32 = 3;
/// The share of the pixels that the errors hold for.
const MOST: f64 = 0.99;

/// How far a picture's brightness is from the truth, in 8-bit levels of sRGB.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct BrightnessError {
    /// What 99% of pixels are within of the true brightness at some point up to a pixel away.
    pub shifted: f64,
    /// The same for the true mean over some square of a pixel's size, up to a pixel away. It counts
    /// the aliasing of a picture with one sample for each pixel, which no mesh can mend.
    pub shifted_mean: f64,
    /// The root of the mean square of the difference from the truth at the pixel's own centre. Where
    /// that has no land, the difference is the outline's, and counts as none.
    pub rms: f64,
    /// How many pixels show land whose true surface is known.
    pub pixels: u64,
}

/// The plain look of the full-resolution mesh, supersampled.
#[derive(Debug)]
pub struct Reference {
    size: IVec2,
    /// The bits of the depth, and below them those of the linear light. All are set where no land is.
    samples: Vec<u64>,
    is_whole: bool,
}

/// A vertex of the true surface.
#[derive(Clone, Copy)]
struct Vertex {
    world: DVec3,
    projected: DVec3,
    slope: DVec2,
    /// East, north and up, as those are there.
    from_eye: DVec3,
    /// A bit for each side of the frustum that it is beyond.
    outside: u32,
}

fn brightness(light: &Light, sun: DVec3, slope: DVec2, from_eye: DVec3) -> f64 {
    let (normal, [diffuse, gloss]) = ((-slope).extend(1.0).normalize(), light.material.shares());
    let halfway = (sun - from_eye.normalize()).normalize();
    AMBIENT
        + normal.dot(sun).max(0.0)
            * (diffuse + gloss * normal.dot(halfway).max(0.0).powi(SHININESS as i32))
}

fn level(linear: f64) -> f64 {
    255.0
        * if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

fn vertices(truth: &Truth, projection: &Projection, tile: &Tile) -> Vec<Vertex> {
    let (placement, planes) = (truth.terrain.placement(), projection.planes(1.0));
    let of_row = |y: i32| {
        let axes = placement.axes_at_level(tile.origin.y + y, 0);
        let to_local = DMat2::from_mat3(axes).inverse().transpose() * axes.z_axis.z;
        (0..=TILE_CELLS).map(move |x| {
            let at = tile.origin + ivec2(x, y);
            let cells = QUADRANTS
                .iter()
                .map(|step| at - step)
                .filter(|&cell| tile.sample(cell) & VALID_CELL != 0);
            let slopes = cells.map(|cell| {
                let [a, b, c, d] =
                    QUADRANTS.map(|step| f64::from(height(tile.sample(cell + step))));
                DVec3::new(b - a + d - c, c - a + d - b, 2.0)
            });
            let (sum, world): (DVec3, _) = (slopes.sum(), truth.position(tile, at));
            let local =
                placement.east_north_up(placement.input_from_grid(at.as_dvec2().extend(0.0)));
            let beyond =
                |plane: DVec4| u32::from(plane.dot((world - projection.eye).extend(1.0)) > 0.0);
            Vertex {
                world,
                projected: projection.project(world),
                slope: to_local * sum.truncate() / sum.z.max(1.0),
                from_eye: local.transpose() * projection.line_to(world),
                outside: planes.into_iter().fold(0, |bits, plane| bits << 1 | beyond(plane)),
            }
        })
    };
    (0..=TILE_CELLS).flat_map(of_row).collect()
}

impl Reference {
    /// Under Gouraud shading the brightness of the mesh's vertices is interpolated, and otherwise
    /// their normals are. It takes 72 bytes for each pixel.
    pub fn new(truth: &Truth, projection: &Projection, light: &Light, shading: Shading) -> Self {
        let (fine, sun) = (&projection.magnified(SAMPLES as u32), light.toward_sun());
        let size = fine.size;
        let samples: Vec<AtomicU64> =
            (0..size.as_u64vec2().element_product()).map(|_| u64::MAX.into()).collect();
        let light_in = |corners: &[Vertex; 4], shares: DVec4| {
            let each = corners.iter().zip(shares.to_array());
            match shading {
                Shading::Gouraud => {
                    each.map(|(v, share)| share * brightness(light, sun, v.slope, v.from_eye)).sum()
                }
                _ => {
                    let slope = each.clone().map(|(v, share)| v.slope * share).sum();
                    brightness(light, sun, slope, each.map(|(v, share)| v.from_eye * share).sum())
                }
            }
        };
        let draw = |cell: IVec2, corners: [Vertex; 4], triangle: [usize; 3]| {
            let [a, b, c] = triangle.map(|i| corners[i]);
            let (low, high) = (
                a.projected.min(b.projected).min(c.projected),
                a.projected.max(b.projected).max(c.projected),
            );
            let is_between =
                low.z > 0.0 && low.truncate().round().cmpeq(high.truncate().round()).any();
            if is_between || a.outside & b.outside & c.outside != 0 {
                return;
            }
            let facet = Facet::of(
                truth,
                fine,
                [a.world, b.world, c.world],
                triangle.map(|i| QUADRANTS[i].as_dvec2()),
            );
            let [first, end] = facet.pixels.map(|pixel| pixel.as_ivec2());
            for at in positions(end - first).map(|step| first + step) {
                if let Some((depth_m, within)) =
                    facet.hit(fine.tangents(at.as_dvec2() + 0.5)).filter(|hit| hit.0 >= fine.near_m)
                {
                    let [depth, light] = [depth_m, light_in(&corners, shares(falls(cell), within))]
                        .map(|value| u64::from((value as f32).to_bits()));
                    samples[at.y as usize * size.x as usize + at.x as usize]
                        .fetch_min(depth << 32 | light, Relaxed);
                }
            }
        };
        truth.tiles.par_iter().for_each(|tile| {
            let vertices = vertices(truth, fine, tile);
            for local in positions(IVec2::splat(TILE_CELLS))
                .filter(|local| tile.sample(tile.origin + local) & VALID_CELL != 0)
            {
                let corners = QUADRANTS
                    .map(|step| vertices[(local + step).dot(ivec2(1, TILE_CELLS + 1)) as usize]);

                halves(local).into_iter().for_each(|triangle| draw(local, corners, triangle));
            }
        });
        let samples = samples.into_iter().map(AtomicU64::into_inner).collect();
        Self { size: size.as_ivec2(), samples, is_whole: Truth::covers_all(&truth.terrain) }
    }

    /// The depth and the light of a sample that has land.
    fn at(&self, at: IVec2) -> Option<(f32, f32)> {
        let at = at.clamp(IVec2::ZERO, self.size - 1).as_usizevec2();
        let bits = Some(self.samples[at.y * self.size.x as usize + at.x])
            .filter(|&bits| bits != u64::MAX)?;
        Some((f32::from_bits((bits >> 32) as u32), f32::from_bits(bits as u32)))
    }

    /// Measures a picture in the plain look, which is of the same camera.
    pub fn error(&self, picture: &Image<[u8; 4]>, depth: &Image<f32>) -> BrightnessError {
        const SIDE: usize = 3 * SAMPLES as usize;
        let of_pixel = |(index, (pixel, depth_m)): (usize, (&[u8; 4], &f32))| {
            let width = picture.size.x as usize;
            let first = (ivec2((index % width) as i32, (index / width) as i32) - 1) * SAMPLES;
            let round: [[_; SIDE]; SIDE] = std::array::from_fn(|y| {
                std::array::from_fn(|x| self.at(first + ivec2(x as i32, y as i32)))
            });
            // Where only some tiles were read, land in front of them is missing.
            let is_known = |sample: &Option<(f32, f32)>| {
                sample.is_some_and(|(true_m, _)| (true_m / depth_m - 1.0).abs() < 0.05)
            };
            if depth_m.is_nan() || !(self.is_whole || round.as_flattened().iter().all(is_known)) {
                return None;
            }
            let light = |at: IVec2| {
                round[at.y as usize][at.x as usize].map_or(0.0, |(_, light)| f64::from(light))
            };
            let mean = |at: IVec2| {
                positions(IVec2::splat(SAMPLES))
                    .map(|step| light(at + step - SAMPLES / 2))
                    .sum::<f64>()
                    / f64::from(SAMPLES * SAMPLES)
            };
            let drawn = f64::from(pixel[1]);
            let beyond = |of: &dyn Fn(IVec2) -> f64| {
                let near =
                    positions(IVec2::splat(2 * SAMPLES + 1)).map(|step| of(step + SAMPLES / 2));
                let (least, most) = near
                    .fold((1.0, 0.0), |(least, most), light| (light.min(least), light.max(most)));
                (level(least) - drawn).max(drawn - level(most)).max(0.0)
            };
            let off =
                round[SIDE / 2][SIDE / 2].map_or(0.0, |(_, light)| drawn - level(light.into()));
            Some([beyond(&light), beyond(&mean), off].map(|levels| levels as f32))
        };
        let mut errors: Vec<[f32; 3]> =
            picture.pixels.par_iter().zip(&depth.pixels).enumerate().filter_map(of_pixel).collect();
        if errors.is_empty() {
            return BrightnessError::default();
        }
        let (count, squares) =
            (errors.len(), errors.iter().map(|error| f64::from(error[2]).powi(2)).sum::<f64>());
        let [shifted, shifted_mean] = [0, 1].map(|i| {
            errors
                .select_nth_unstable_by((count as f64 * MOST) as usize, |a, b| {
                    a[i].total_cmp(&b[i])
                })
                .1[i]
                .into()
        });
        BrightnessError {
            shifted,
            shifted_mean,
            rms: (squares / count as f64).sqrt(),
            pixels: count as u64,
        }
    }
}
