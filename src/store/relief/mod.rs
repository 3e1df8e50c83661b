//! What the natural look takes from the heights round a page: smooth slopes, how much sky each
//! sample sees, and how high the sun must be to reach it. None of it depends on the mesh or the
//! camera.

mod heights;
mod horizon;
mod plane;
mod survey;
mod terraces;

use glam::{DVec2, IVec2, dvec2};
use multiversion::multiversion;

use self::heights::Heights;
use self::horizon::{Search, Way};
use self::plane::{Area, Plane};
pub use self::survey::{Sea, Survey};
use super::shading::{Slopes, nearest};
use crate::geo::page::{PAGE_BITS, PAGE_SAMPLES, Page, SAMPLES_IN_PAGE};
use crate::geo::quadtree::{CORNERS, SIDES};
use crate::{Result, Terrain};

/// The bits of a relief texel that hold the horizon. The height has the rest.
pub const HORIZON_BITS: u32 = 10;
/// Terraces that tilt a texel by less than this are left alone.
const LEAST_TERRACE_SLOPE: f64 = 0.003;

/// How high the horizon is, from 0 to 1. It is finest where shadows are longest.
#[inline(always)]
pub fn horizon_share(tangent: f32) -> f32 {
    (tangent / (1.0 + tangent)).sqrt()
}

/// A page's heights, and its horizons toward the sun.
#[derive(Debug)]
pub struct Shade {
    /// The sun's, in degrees.
    pub azimuth_deg: f64,
    /// For each sample: its [`horizon_share`], and above that its height as a share of the range.
    pub texels: Vec<u32>,
    /// The least and the most of those horizons in each quarter, clockwise from the top left.
    pub horizons: [[f32; 2]; 4],
}

#[derive(Debug)]
pub struct Relief {
    heights: Heights,
    pub survey: Survey,
}

fn area_of(page: Page) -> Area {
    Area { first: page.index << PAGE_BITS, last: (page.index + 1) << PAGE_BITS }
}

impl Relief {
    /// It keeps the heights of up to this many pages.
    pub fn new(terrain: &Terrain, pages: u32) -> Result<Self> {
        Ok(Self { heights: Heights::new(terrain, pages), survey: Survey::new(terrain)? })
    }

    fn grain_at(&self, level: u32) -> f32 {
        let (placement, grain) = (self.heights.terrain.placement(), f64::from(self.survey.grain));
        let slope = grain * placement.axes().z_axis.z / placement.cell_m().min_element();
        if slope < LEAST_TERRACE_SLOPE * f64::from(1 << level) { 0.0 } else { grain as f32 }
    }

    fn smoothed(&self, page: Page) -> Result<Plane> {
        terraces::smoothed(
            &self.heights,
            page.level,
            area_of(page).grown(1),
            self.grain_at(page.level),
        )
    }

    /// The texels of [`Slopes::texels`], with no terraces, and with the share of the sky that is
    /// hidden in their spare bits.
    pub fn page(
        &self,
        page: Page,
        slopes: &mut Slopes,
        azimuth_deg: f64,
    ) -> Result<(Vec<u32>, Shade)> {
        let smooth = self.smoothed(page)?;
        terraces::mend(&mut slopes.slopes, &smooth, page.level, self.grain_at(page.level));
        let mut texels = slopes.texels(self.heights.terrain.placement(), page);

        let ways =
            Vec::from_iter(SIDES.iter().chain(&CORNERS).map(|way| Way::InGrid(way.as_dvec2())));
        let grain = self.survey.grain as f32;
        let round = Search { ways: &ways, taps: &[2, 3, 5], far: 1, least_tangent: 0.05, grain };
        hide_sky(&mut texels, &round.tangents(&self.heights, page.level, area_of(page))?);
        Ok((texels, self.shade_on(&smooth, page, azimuth_deg)?))
    }

    pub fn shade(&self, page: Page, azimuth_deg: f64) -> Result<Shade> {
        self.shade_on(&self.smoothed(page)?, page, azimuth_deg)
    }

    fn shade_on(&self, smooth: &Plane, page: Page, azimuth_deg: f64) -> Result<Shade> {
        let (east, north) = (azimuth_deg % 360.0).to_radians().sin_cos();
        // A sun that is due west must not stray into the next row.
        let bearing: DVec2 = (dvec2(east, north) * 1e9).round();
        let taps: [i32; 32] = std::array::from_fn(|i| i as i32 + 1);
        let (ways, grain) = (&[Way::Bearing(bearing)], self.survey.grain as f32);
        let sunward =
            Search { ways, taps: &taps, far: taps.len() / 2, least_tangent: 0.004, grain };
        let tangents = sunward.tangents(&self.heights, page.level, area_of(page))?;
        let texels = pack(smooth, &tangents[0], self.heights.terrain.range());

        let (half, most) = (PAGE_SAMPLES as usize / 2, (1 << HORIZON_BITS) - 1);
        let horizons = CORNERS.map(|corner| {
            let start = corner.max(IVec2::ZERO).as_usizevec2() * half;
            let rows = texels.chunks(PAGE_SAMPLES as usize).skip(start.y).take(half + 1);
            let codes =
                rows.flat_map(|row| &row[start.x..=start.x + half]).map(|texel| texel & most);
            let range = codes.fold([most, 0], |[low, high], code| [low.min(code), high.max(code)]);
            range.map(|code| code as f32 / most as f32)
        });
        Ok(Shade { azimuth_deg, texels, horizons })
    }
}

/// Below a horizon lies the sine of its height, as a share of the sky in that direction.
#[multiversion(targets("x86_64+avx2"))]
fn hide_sky(texels: &mut [u32], tangents: &[Plane]) {
    let mut sines = vec![0.0; SAMPLES_IN_PAGE];
    for plane in tangents {
        for (sum, tangent) in sines.iter_mut().zip(&plane.values) {
            *sum += (1.0 - 1.0 / (1.0 + tangent * tangent)).sqrt();
        }
    }
    for (texel, sum) in texels.iter_mut().zip(sines) {
        *texel |= nearest(sum * (1023.0 / tangents.len() as f32)) << 20;
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn pack(smooth: &Plane, tangents: &Plane, [low, high]: [i32; 2]) -> Vec<u32> {
    let (most_height, most_horizon) =
        ((u32::MAX >> HORIZON_BITS) as f32, ((1 << HORIZON_BITS) - 1) as f32);
    let per_step = most_height / (high - low).max(1) as f32;
    let mut texels = vec![0; SAMPLES_IN_PAGE];
    let (rows, _) = texels.as_chunks_mut::<{ PAGE_SAMPLES as usize }>();
    for (y, row) in (tangents.area.first.y..).zip(rows) {
        let start = tangents.area.first.with_y(y);
        for ((texel, steps), &tangent) in
            row.iter_mut().zip(smooth.from(start)).zip(tangents.from(start))
        {
            let height = nearest(((steps - low as f32) * per_step).clamp(0.0, most_height));
            *texel =
                height << HORIZON_BITS | nearest(horizon_share(tangent.min(1e6)) * most_horizon);
        }
    }
    texels
}
