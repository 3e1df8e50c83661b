//! The smooth shape of the land, before gullies are cut into it.
//!
//! Points are in spans, the width of one mountain range, and heights in rises, its height.

use glam::{DVec2, Vec2, dvec2, vec2};

use super::noise::{noise, random};

/// Which relief a landscape has.
#[derive(Debug, Clone, Copy)]
pub enum Relief {
    Range,
    Continent,
}

impl Relief {
    /// The fewest points in a span that keep its creases.
    pub fn points(self) -> f64 {
        match self {
            Self::Range => 200.0,
            Self::Continent => 64.0,
        }
    }
}

/// The height at a point, in two parts.
#[derive(Clone, Copy)]
pub struct Ground {
    /// The level of the valley floors.
    pub floor: f32,
    /// What stands above them, from 0 to about 1.
    pub height: f32,
}

/// One range across the unit square, highest north of the middle.
#[inline(always)]
pub fn range(point: DVec2, salt: u32) -> Ground {
    let from_spine = (point.as_vec2() - vec2(0.5, 0.42)) / vec2(0.75, 0.5);
    let uplift = 0.15 + 0.85 / square(1.0 + from_spine.length_squared());
    Ground { floor: 0.23, height: uplift * massifs(point, salt) }
}

/// Endless land: winding ranges cut by rivers, with foothills that sink into plains.
#[inline(always)]
pub fn continent(point: DVec2, salt: u32) -> Ground {
    let (turned, twice) = (turn(point), turn(turn(point)));
    let bend = 1.2 * swirl(turned * 0.19, salt ^ 1) + 0.3 * swirl(twice * 0.71, salt ^ 2);
    let bent = point + bend;

    // Where the land is lifted. A range's spine follows a noise's zeros.
    let province = noise(turn(bent) * 0.053 + 0.37, salt ^ 3);
    let rugged = smoothstep(0.65 + 1.8 * province + 0.6 * noise(bent * 0.17 + 0.61, salt ^ 4));
    let from_spine = noise(turn(turn(bent)) * 0.1 + 0.19, salt ^ 5) / 0.22;
    let chain = rugged / square(1.0 + square(from_spine));
    let hills = smoothstep(0.15 + 0.55 * rugged + 1.2 * noise(turned * 0.37, salt ^ 6));

    // What its valleys leave standing.
    let meander = 0.15 * swirl(turned * 1.9, salt ^ 7) + 0.055 * swirl(point * 4.7, salt ^ 8);
    let winding = point + 0.5 * bend + meander;
    let above_river = flank(noise(turn(winding) * 0.31, salt ^ 9) * 2.2, 0.035);
    let above_stream = flank(noise(winding * 1.8, salt ^ 10), 0.22);
    let summits = 1.0 + 0.6 * noise(twice * 3.7, salt ^ 11);
    let massif = summits * above_river * (0.34 + 1.1 * above_stream);
    Ground {
        floor: 0.1 + 0.1 * province + 0.18 * chain + 0.02 * hills,
        height: (0.03 + 0.22 * hills + 0.85 * chain) * massif,
    }
}

/// The side of a valley that follows a noise's zeros: 0 on a floor of about `width`, rising to 1.
#[inline(always)]
fn flank(noise: f32, width: f32) -> f32 {
    let away = (square(noise) + square(width)).sqrt() - width;
    1.3 * away / (away + 0.24)
}

/// The highest of many random points of a continent.
pub fn high_ground(seed: u64, salt: u32) -> DVec2 {
    let coordinate = |n: u32| f64::from(random(seed, 1000 + n)) / f64::from(1 << 22);
    let points = (0..1024).map(|n| dvec2(coordinate(2 * n), coordinate(2 * n + 1)));
    let heights = points.map(|point| (continent(point, salt).height, point));
    heights.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(DVec2::ZERO, |(_, point)| point)
}

/// Smooth mountains between 0 and 1: peaks between winding valleys.
#[inline(always)]
fn massifs(point: DVec2, salt: u32) -> f32 {
    let bent = point + 0.04 * swirl(point * 5.0, salt);
    let (main, spurs) = (ridge(bent * 3.1 + 25.2, salt), ridge(bent * 6.7 + 1.7, salt));
    let summits = 0.8 + 0.6 * noise(bent * 7.3 + 19.1, salt);
    summits * (0.75 * main + 0.3 * spurs * (0.4 + main) + 0.05)
}

#[inline(always)]
fn ridge(point: DVec2, salt: u32) -> f32 {
    let height = 1.0 - 1.6 * (square(noise(point, salt)) + 0.001).sqrt();
    height * height * height
}

/// A smooth random displacement.
#[inline(always)]
fn swirl(point: DVec2, salt: u32) -> DVec2 {
    Vec2::new(noise(point + 11.3, salt), noise(point + 47.9, salt)).as_dvec2()
}

/// Turns by 37°, so that lattices do not line up with one another or with the grid.
#[inline(always)]
pub fn turn(point: DVec2) -> DVec2 {
    dvec2(0.8 * point.x - 0.6 * point.y, 0.6 * point.x + 0.8 * point.y)
}

#[inline(always)]
fn smoothstep(x: f32) -> f32 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}

#[inline(always)]
fn square(x: f32) -> f32 {
    x * x
}
