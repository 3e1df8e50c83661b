//! The part of a terrain that is exported.

use glam::{DVec2, IVec2, dvec2};

use crate::{Error, Result, Terrain};

/// The share of a cell by which a side may pass a line of samples and still end on it.
const SLACK_CELLS: f64 = 1e-3;

/// A rectangle of a terrain's samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Region {
    pub(super) first: IVec2,
    pub(super) last: IVec2,
    /// The number that these give to the source's first row.
    first_source_row: i32,
}

impl Region {
    /// All of a terrain.
    pub fn whole(terrain: &Terrain) -> Self {
        let last = terrain.quadtree().cells.with_y(terrain.size().y as i32 - 1);
        Self { first: IVec2::ZERO, last, first_source_row: 0 }
    }

    /// The fewest rows and columns that cover the box between two opposite corners, which are in
    /// the input's own X and Y. Longitudes go east from the first corner to the second, and count
    /// modulo 360°.
    ///
    /// # Errors
    /// If the box has no area, lies off the terrain, or covers two separate ends of it.
    pub fn new(terrain: &Terrain, [from, mut to]: [DVec2; 2]) -> Result<Self> {
        let name = format!("the region {:?},{:?},{:?},{:?}", from.x, from.y, to.x, to.y);
        let refuse = |fault: &str| Err(Error::Setting(format!("{name} {fault}")));
        if !from.is_finite() || !to.is_finite() || from.cmpeq(to).any() {
            return refuse("has no area; give two opposite corners");
        }
        let (placement, whole) = (terrain.placement(), Self::whole(terrain));
        let origin = DVec2::Y * f64::from(placement.get_first_source_row());
        let [low, high] = box_round([whole.first, whole.last].map(|at| at.as_dvec2()), |at| {
            (placement.input_from_grid((origin + at).extend(0.0)).truncate() * 1e6).round() / 1e6
        });
        let covering = |east_deg: f64, to: DVec2| {
            let [low, high] = box_round([from, to].map(|at| at + DVec2::X * east_deg), |at| {
                placement.grid_from_input(at.extend(0.0)).truncate() - origin
            });
            let (first, last) = ((low + SLACK_CELLS).floor(), (high - SLACK_CELLS).ceil());
            let [first, last] = [first, last.max(first + 1.0)]
                .map(|at| at.as_ivec2().clamp(whole.first, whole.last));
            Some(Self { first, last, ..whole }).filter(|region| region.size().min_element() > 0)
        };
        let mut turns = vec![0.0];
        if placement.is_geographic() {
            to.x += if to.x < from.x { 360.0 } else { 0.0 };
            let nearest = ((low.x - from.x) / 360.0).floor();
            turns = Vec::from_iter((0..3).map(|turn| (nearest + f64::from(turn)) * 360.0));
        }
        match Vec::from_iter(turns.into_iter().filter_map(|east| covering(east, to)))[..] {
            [] => refuse(&format!(
                "lies off the terrain, which reaches from {},{} to {},{} in its own coordinates",
                low.x, low.y, high.x, high.y
            )),
            [region] => Ok(region),
            [a, b] if a.first.x.max(b.first.x) > a.last.x.min(b.last.x) => refuse(&format!(
                "covers both ends of the terrain, which reaches from longitude {} to {}; give the \
                 western corner first, or export each end alone",
                low.x, high.x
            )),
            [region, ..] => Ok(Self {
                first: region.first.with_x(0),
                last: region.last.with_x(whole.last.x),
                ..whole
            }),
        }
    }

    /// The column and row of its first sample, and of its last.
    pub fn samples(&self) -> [IVec2; 2] {
        [self.first, self.last]
    }

    /// Its cells across and down.
    pub(super) fn size(&self) -> IVec2 {
        self.last - self.first
    }

    /// As much of it as a terrain's source has, in the terrain's grid space.
    pub(crate) fn on(self, terrain: &Terrain) -> Self {
        let (whole, first_source_row) =
            (Self::whole(terrain), terrain.placement().get_first_source_row());
        let [first, last] = self.samples().map(|at| {
            (at - IVec2::Y * self.first_source_row).clamp(whole.first, whole.last)
                + IVec2::Y * first_source_row
        });
        Self { first, last, first_source_row }
    }

    /// Whether it shares some area with the box between two samples.
    pub(super) fn overlaps(&self, [low, high]: [IVec2; 2]) -> bool {
        low.cmplt(self.last).all() && high.cmpgt(self.first).all()
    }

    pub(super) fn holds(&self, [low, high]: [IVec2; 2]) -> bool {
        low.cmpge(self.first).all() && high.cmple(self.last).all()
    }
}

/// The box round what an affine map makes of the box between two corners.
pub fn box_round([a, b]: [DVec2; 2], map: impl Fn(DVec2) -> DVec2) -> [DVec2; 2] {
    let [a, b, c, d] = [a, b, dvec2(a.x, b.y), dvec2(b.x, a.y)].map(map);
    [a.min(b).min(c).min(d), a.max(b).max(c).max(d)]
}
