//! The true pixel error of a mesh, at every sample.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::{DMat3, DVec3, IVec2, ivec2};
use rayon::prelude::*;

use super::Truth;
use super::hidden::{Screen, hides_true};
use super::truth::Tile;
use crate::bake::sample::ON_SURFACE;
use crate::bake::{TILE_BITS, TILE_CELLS};
use crate::geo::page::positions;
use crate::{Mesh, MeshVertex, Projection};

/// How far a mesh is from the true surface on screen.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct MeshError {
    /// The largest distance between a sample's true and drawn positions, in pixels. It leaves out a
    /// sample on land that faces away, if rays find both positions hidden.
    pub max_px: f64,
    /// The mean of those distances. One that is left out counts as the largest.
    pub mean_px: f64,
    /// How many samples were measured: all whose true or drawn position is in the picture, even if
    /// other land hides it.
    pub samples: u64,
    /// How many samples in the picture have no triangle over them.
    pub missing: u64,
}

/// Measures a mesh against every sample of `truth`.
pub fn mesh_error(truth: &Truth, projection: &Projection, mesh: &Mesh) -> MeshError {
    Projected::of_mesh(truth, projection, Cow::Borrowed(mesh)).error(truth, projection)
}

/// A position in the picture is kept in this many parts of a pixel.
const PARTS: f64 = 65_536.0;
/// What is kept for a sample that no triangle covers, and for one that is nearer than is drawn.
const UNCOVERED: u64 = 1 << 63;
const BEHIND: u64 = UNCOVERED + 1;

fn pack(projected: DVec3, projection: &Projection) -> u64 {
    // Rounding by a cast takes a fraction of the time of a call to `round`.
    let parts = (projected.truncate() * PARTS).map(|part| part + 0.5_f64.copysign(part));
    let parts = parts.as_ivec2().max(IVec2::MIN + 1).as_uvec2();
    if projected.z < projection.near_m && !projection.is_parallel {
        BEHIND
    } else {
        u64::from(parts.x) << 32 | u64::from(parts.y)
    }
}

fn unpack(bits: u64, projection: &Projection) -> Option<DVec3> {
    let pixel = ivec2((bits >> 32) as i32, bits as i32).as_dvec2() / PARTS;
    (bits != UNCOVERED).then(|| pixel.extend(if bits == BEHIND { 0.0 } else { projection.near_m }))
}

/// The largest distance that any thread has found. Floats that are not negative sort as their bits do.
#[derive(Default)]
struct Largest(AtomicU64);

impl Largest {
    /// `counts` is slow, and is asked only of a distance that would be the largest.
    fn raise(&self, distance_px: f64, counts: impl FnOnce() -> bool) {
        if distance_px.to_bits() > self.0.load(Relaxed) && counts() {
            self.0.fetch_max(distance_px.to_bits(), Relaxed);
        }
    }

    fn px(self) -> f64 {
        f64::from_bits(self.0.into_inner())
    }
}

/// For each sample of each tile, where a mesh puts it in the picture.
pub(super) struct Projected<'a> {
    places: Vec<Vec<AtomicU64>>,
    mesh: Cow<'a, Mesh>,
    /// Made when a sample is first found to be truly hidden.
    screen: OnceLock<Screen>,
}

fn index_in(tile: &Tile, at: IVec2) -> usize {
    ((at.y - tile.origin.y) * tile.size.x + at.x - tile.origin.x) as usize
}

impl<'a> Projected<'a> {
    pub fn of_mesh(truth: &Truth, projection: &Projection, mesh: Cow<'a, Mesh>) -> Self {
        let none =
            |tile: &Tile| (0..tile.size.element_product()).map(|_| UNCOVERED.into()).collect();
        let places: Vec<Vec<AtomicU64>> = truth.tiles.par_iter().map(none).collect();
        let in_view = |vertex: &MeshVertex| projection.in_view(vertex.position(&truth.terrain));
        let in_view: Vec<DVec3> = mesh.vertices.par_iter().map(in_view).collect();
        mesh.solid.par_iter().chain(&mesh.holed).for_each(|triangle| {
            let [a, b, c] = triangle.map(|index| in_view[index as usize]);
            let corners = DMat3::from_cols(a, b, c);
            let [a, b, c] = triangle.map(|index| mesh.vertices[index as usize].at);
            let (low, high) = (a.min(b).min(c), a.max(b).max(c));
            let fill = |number: usize| {
                let tile = &truth.tiles[number];
                let within = [low.max(tile.origin), high.min(tile.origin + tile.size - 1)];
                for_each_sample([a, b, c], within, |at, shares| {
                    let bits = pack(projection.project_from_view(corners * shares), projection);
                    places[number][index_in(tile, at)].store(bits, Relaxed);
                });
            };
            if (high - low).max_element() > 4 * TILE_CELLS {
                return (0..truth.tiles.len()).for_each(fill);
            }
            let first = (low - 1) >> TILE_BITS;
            let touched = positions((high >> TILE_BITS) - first + 1);
            touched.filter_map(|step| truth.number(first + step)).for_each(fill);
        });
        Self { places, mesh, screen: OnceLock::new() }
    }

    /// Whether a sample cannot be seen where it is drawn.
    fn hides(&self, truth: &Truth, projection: &Projection, at: IVec2, drawn: DVec3) -> bool {
        let screen = || self.screen.get_or_init(|| Screen::new(truth, projection, &self.mesh));
        !projection.shows(drawn)
            || screen().hides(truth, projection, &self.mesh, at, drawn.truncate())
    }

    /// How many samples it draws in the picture.
    pub fn count_shown(&self, projection: &Projection) -> u64 {
        let is_shown = |bits: &&AtomicU64| {
            unpack(bits.load(Relaxed), projection).is_some_and(|drawn| projection.shows(drawn))
        };
        self.places.par_iter().map(|tile| tile.iter().filter(is_shown).count() as u64).sum()
    }

    /// The furthest that a sample which can be seen lies from its place in another surface.
    pub fn jump_px(&self, other: &Self, truth: &Truth, projection: &Projection) -> f64 {
        let largest = Largest::default();
        (&truth.tiles, &self.places, &other.places).into_par_iter().for_each(
            |(tile, own, theirs)| {
                for (index, (a, b)) in (0..).zip(own.iter().zip(theirs)) {
                    let [a, b] = [a.load(Relaxed), b.load(Relaxed)];
                    if a != b
                        && let Some((a, b)) = unpack(a, projection).zip(unpack(b, projection))
                    {
                        largest.raise(apart_px(projection, a, b), || {
                            let at = tile.origin + ivec2(index % tile.size.x, index / tile.size.x);
                            tile.sample(at) & ON_SURFACE != 0
                                && (projection.shows(a) || projection.shows(b))
                                && !(hides_true(truth, projection, truth.position(tile, at))
                                    && self.hides(truth, projection, at, a)
                                    && other.hides(truth, projection, at, b))
                        });
                    }
                }
            },
        );
        largest.px()
    }

    /// How far on screen this surface is from the true one.
    fn error(&self, truth: &Truth, projection: &Projection) -> MeshError {
        let largest = Largest::default();
        let of_tile = |(tile, places): (&Tile, &Vec<AtomicU64>)| {
            let (mut distances_px, mut missing) = (Vec::new(), 0);
            let samples = positions(tile.size).map(|local| tile.origin + local).zip(places);
            for (at, place) in samples.filter(|&(at, _)| tile.sample(at) & ON_SURFACE != 0) {
                let world = truth.position(tile, at);
                let truly = projection.project(world);
                match unpack(place.load(Relaxed), projection) {
                    None => missing += u64::from(projection.shows(truly)),
                    Some(drawn) if projection.shows(drawn) || projection.shows(truly) => {
                        let distance_px = apart_px(projection, drawn, truly);
                        distances_px.push(distance_px as f32);
                        largest.raise(distance_px, || {
                            !(hides_true(truth, projection, world)
                                && self.hides(truth, projection, at, drawn))
                        });
                    }
                    Some(_) => (),
                }
            }
            (distances_px, missing)
        };
        let (distances_px, missing): (Vec<Vec<f32>>, Vec<u64>) =
            truth.tiles.par_iter().zip(&self.places).map(of_tile).unzip();
        let (max_px, samples) =
            (largest.px(), distances_px.iter().map(Vec::len).sum::<usize>() as u64);
        let total_px: f64 =
            distances_px.iter().flatten().map(|&px| f64::from(px).min(max_px)).sum();
        MeshError {
            max_px,
            mean_px: total_px / samples.max(1) as f64,
            samples,
            missing: missing.iter().sum(),
        }
    }
}

/// The distance between two projected points, which is unlimited if one is behind the eye.
pub(super) fn apart_px(projection: &Projection, a: DVec3, b: DVec3) -> f64 {
    if projection.divisor(a.z.min(b.z)) > 0.0 {
        a.truncate().distance(b.truncate())
    } else {
        f64::INFINITY
    }
}

/// Visits the samples of a rectangle that are in a triangle or on its edges, with each corner's
/// share in them.
fn for_each_sample(
    corners: [IVec2; 3],
    [low, high]: [IVec2; 2],
    mut visit: impl FnMut(IVec2, DVec3),
) {
    let [a, b, c] = corners.map(|corner| corner.as_dvec2());
    let per_area = (b - a).perp_dot(c - a).recip();
    let per_column = DVec3::new(b.y - c.y, c.y - a.y, a.y - b.y) * per_area;
    let columns = per_column.recip();
    for y in low.y..=high.y {
        let start = ivec2(low.x, y).as_dvec2();
        let [a, b, c] = [a - start, b - start, c - start];
        let mut shares = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) * per_area;
        // The columns at which each share passes zero.
        let zeros = -shares * columns;
        let first = DVec3::select(per_column.cmpgt(DVec3::ZERO), zeros, DVec3::ZERO).max_element();
        let last = DVec3::select(per_column.cmplt(DVec3::ZERO), zeros, DVec3::MAX).min_element();
        let (first, last) = (first.max(0.0) as i32, (last + 0.5) as i32);
        shares += per_column * f64::from(first);
        for column in first..last.min(high.x - low.x) + 1 {
            if shares.cmpge(DVec3::ZERO).all() {
                visit(ivec2(low.x + column, y), shares);
            }
            shares += per_column;
        }
    }
}
