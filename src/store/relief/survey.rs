//! What a sample of a terrain's heights says of how to draw it.

use glam::IVec2;

use crate::bake::sample::{ON_SURFACE, height};
use crate::geo::page::{PAGE_SAMPLES, Page, positions};
use crate::{Result, Terrain};

/// Below the shore of the Dead Sea.
const LOWEST_LAND_M: f64 = -500.0;
/// Heights with fewer values than this are taken for steps that are really there.
const LEAST_TERRACES: i32 = 16;
/// A sea that is recorded as a height of zero is at least this share of a terrain.
const LEAST_SEA: f64 = 0.01;
/// The share of the land that lies below [`Survey::summits_m`].
const BELOW_SUMMITS: f64 = 0.97;

/// What lies below a height of zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sea {
    None,
    /// Nothing: the sea is recorded as its surface.
    Surface,
    Floor,
}

/// Heights are the source's, with no exaggeration.
#[derive(Debug, Clone, Copy)]
pub struct Survey {
    pub range_m: [f64; 2],
    /// The steps to which the source's heights were rounded, or zero.
    pub grain: i32,
    /// Whether the terrain is on the Earth, as far as is known.
    pub is_earth: bool,
    pub sea: Sea,
    /// The least height that is land beside a [`Sea::Surface`].
    pub shore_m: f64,
    /// The height that only the highest land is above.
    pub summits_m: f64,
}

fn common_divisor(a: i32, b: i32) -> i32 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

/// The grid positions and heights of a page's samples that lie on the surface.
fn land_in(terrain: &Terrain, page: Page) -> Result<Vec<(IVec2, i32)>> {
    let places =
        positions(IVec2::splat(PAGE_SAMPLES as i32)).map(|at| page.origin() + (at << page.level));
    let samples = places.zip(terrain.samples(page)?.unwrap_or_default());
    let on_land = samples.filter(|&(at, sample)| {
        at.cmple(terrain.quadtree().cells).all() && sample & ON_SURFACE != 0
    });
    Ok(on_land.map(|(at, sample)| (at, height(sample))).collect())
}

impl Survey {
    /// From the finest page that covers the whole terrain.
    pub fn new(terrain: &Terrain) -> Result<Self> {
        let (tree, [low, high]) = (terrain.quadtree(), terrain.range());
        let page = Page::summit(tree).last().expect("the root has a page");
        let land = land_in(terrain, page)?;
        let mut heights = Vec::from_iter(land.iter().map(|&(_, steps)| steps));
        heights.sort_unstable();

        // Samples far apart on an even slope would suggest too coarse a grain.
        let near = land.get(land.len() / 2).map(|&(at, _)| land_in(terrain, Page::owning(at, 0)));
        let all = land.into_iter().chain(near.transpose()?.into_iter().flatten());
        let grain =
            all.fold(high - low, |grain, (_, steps)| common_divisor((steps - low).abs(), grain));
        let grain = if grain > 1 && (high - low) / grain >= LEAST_TERRACES { grain } else { 0 };
        let range_m @ [low_m, high_m] =
            terrain.tally().range_m(terrain.metadata()).unwrap_or_default();
        let step_m = (high_m - low_m) / f64::from((high - low).max(1));
        let heights_m = heights.iter().map(|steps| low_m + f64::from(steps - low) * step_m);

        let place = terrain.metadata().georeference;
        let is_earth = place.get_non_earth_body().is_none();
        let count_within =
            |reach_m: f64| heights_m.clone().filter(|m| m.abs() <= reach_m).count() as f64;
        let (at_zero, near_zero) = (count_within(step_m), count_within(step_m + 3.0));
        let is_placed = place.epsg.is_some() || place.ellipsoid.is_some();
        let sea = match is_earth {
            true if low_m < LOWEST_LAND_M => Sea::Floor,
            true if is_placed
                && at_zero > (LEAST_SEA * heights.len() as f64).max(near_zero / 2.0) =>
            {
                Sea::Surface
            }
            _ => Sea::None,
        };
        let dry: Vec<f64> = heights_m.filter(|&m| sea == Sea::None || m > step_m).collect();
        Ok(Self {
            range_m,
            grain,
            // Smoothing may raise the sea by half the grain.
            shore_m: step_m * (0.6 * f64::from(grain) + 1.0),
            is_earth,
            sea,
            summits_m: dry
                .get((dry.len() as f64 * BELOW_SUMMITS) as usize)
                .copied()
                .unwrap_or(high_m),
        })
    }

    /// A height as a share of the way from the lowest to the highest.
    pub fn share(&self, height_m: f64) -> f64 {
        (height_m - self.range_m[0]) / self.relief_m()
    }

    /// It is above zero.
    pub fn relief_m(&self) -> f64 {
        (self.range_m[1] - self.range_m[0]).max(1e-6)
    }
}
