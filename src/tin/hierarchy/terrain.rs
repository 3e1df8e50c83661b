//! The hierarchy of a terrain's true surface.

use super::Hierarchy;
use crate::export::Region;
use crate::export::Surface;
use crate::geo::page::positions;
use crate::store::surface::{QUADRANTS, halves};
use crate::tin::{Distance, Rules};
use crate::{Error, Result, Terrain};

/// The most samples along each side of a square terrain. They take about 12 GiB.
const MOST_SIDE: u64 = 4097;

impl Hierarchy {
    /// That of a terrain's true surface, in its world and for its cameras. Distances are vertical on
    /// a plane, and to the nearest point on an ellipsoid.
    ///
    /// # Errors
    /// If a tile cannot be read, or it has more than 4,097² samples.
    /// [`triangulate`](crate::tin::triangulate) takes any number.
    pub fn of_terrain(terrain: &Terrain) -> Result<Self> {
        let (placement, [_, cells]) = (*terrain.placement(), Region::whole(terrain).samples());
        if (cells + 1).as_u64vec2().element_product() > MOST_SIDE * MOST_SIDE {
            return Err(Error::TooLarge(format!("a hierarchy takes {MOST_SIDE}² samples at most")));
        }
        let samples =
            positions(cells + 1).map(|at| terrain.position(at)).collect::<Result<Vec<_>>>()?;
        let (mut triangles, is_mirrored) = (Vec::new(), placement.axes().determinant() < 0.0);
        for cell in positions(cells) {
            let corners =
                QUADRANTS.map(|step| ((cell.y + step.y) * (cells.x + 1) + cell.x + step.x) as u32);
            if corners.iter().all(|&i| samples[i as usize].is_some()) {
                let upward =
                    |[a, b, c]: [usize; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] };
                triangles.extend(halves(cell).map(|half| upward(half).map(|i| corners[i])));
            }
        }
        let positions = samples.into_iter().map(Option::unwrap_or_default).collect();
        let distance = placement.ellipsoid().map_or(Distance::Vertical, |_| Distance::Nearest);
        let rules = Rules { sharp_deg: 180.0, distance };
        Ok(Self { placement, ..Self::new(&Surface { positions, triangles }, &rules)? })
    }
}
