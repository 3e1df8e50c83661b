//! What Phong and Gouraud shading need of a page: vertex normals, and how far triangles deviate
//! from them. `bake/tilt.rs` explains both.

use std::sync::Arc;

use glam::IVec2;

use super::Terrain;
use super::pages::{Geometry, bake_page, in_base, node_index};
use super::tile::{TileId, Words};
use crate::Result;
use crate::bake::tilt::{Tilt, deviations};
use crate::bake::{FIRST_KEPT_NORMALS, TILE_BITS};
use crate::geo::page::{NODES_IN_PAGE, PAGE_BITS, PAGE_SAMPLES, Page, SAMPLES_IN_PAGE, positions};

/// Two words for each sample, then two for each node, row by row.
#[derive(Debug, Clone, Copy)]
pub struct Normals<'a>(pub &'a [u32]);

impl<'a> Normals<'a> {
    pub const WORDS: usize = 2 * (SAMPLES_IN_PAGE + NODES_IN_PAGE);

    pub fn words(normals: &[IVec2], tilts: &[Tilt]) -> Vec<u32> {
        let mut words = Vec::with_capacity(Self::WORDS);
        words.extend_from_slice(bytemuck::cast_slice(normals));
        words.extend(tilts.iter().flat_map(|tilt| [tilt[1], tilt[2]]));
        words
    }

    pub fn of_samples(self) -> &'a [[u32; 2]] {
        self.0[..2 * SAMPLES_IN_PAGE].as_chunks().0
    }

    pub fn of_nodes(self) -> &'a [[u32; 2]] {
        self.0[2 * SAMPLES_IN_PAGE..].as_chunks().0
    }

    pub fn normal(self, local: IVec2) -> IVec2 {
        bytemuck::cast(self.of_samples()[(local.y * PAGE_SAMPLES as i32 + local.x) as usize])
    }

    /// Those of the node whose centre is at this sample of the page.
    pub fn deviations(self, local: IVec2) -> [f32; 5] {
        deviations(self.of_nodes()[node_index(local)])
    }
}

/// Copies a square into a larger one.
fn paste<T: Copy>(square: &[T], origin: IVec2, whole: &mut [T]) {
    let (side, pitch) = (square.len().isqrt(), whole.len().isqrt());
    for (from, to) in square.chunks(side).zip(whole.chunks_mut(pitch).skip(origin.y as usize)) {
        to[origin.x as usize..][..side].copy_from_slice(from);
    }
}

impl Terrain {
    /// The finer levels are not kept, and are baked from the base tiles that they cover.
    fn normals(&self, page: Page) -> Result<Option<Words>> {
        if page.level >= FIRST_KEPT_NORMALS {
            return self.store.tiles.read(TileId::Normals(page));
        }
        let mut normals = vec![IVec2::ZERO; SAMPLES_IN_PAGE];
        let mut tilts = vec![Tilt::default(); NODES_IN_PAGE];
        let (first, start) = in_base(page);
        let bits = TILE_BITS.min(PAGE_BITS + page.level);
        let tiles = IVec2::splat(1 << (PAGE_BITS + page.level - bits));
        for step in positions(tiles.min(self.quadtree().squares(TILE_BITS) - first)) {
            let Some(tile) = self.base(first + step)? else { continue };
            let (baked, origin) =
                (bake_page(&tile, start, page.level, true), step << (bits - page.level));
            paste(&baked.normals, origin, &mut normals);
            paste(&baked.tilts[0], origin / 2, &mut tilts);
        }
        Ok(Some(Arc::new(Normals::words(&normals, &tilts))))
    }

    /// A page's geometry, followed by its normals.
    pub(crate) fn lit_geometry(&self, page: Page) -> Result<Geometry> {
        let normals = |page| self.with_borders(page, 2, Normals::WORDS, Self::normals);
        let mut words = [&self.geometry(page)?.0[..], &normals(page)?].concat();

        // Both sides of a seam must be lit alike, so the last column takes the first one's normals.
        let (tree, pitch) = (self.quadtree(), 2 * PAGE_SAMPLES as usize);
        let column = page.local(tree.cells).x as usize;
        if tree.wraps
            && tree.cells.x.trailing_zeros() >= page.level
            && column < PAGE_SAMPLES as usize
        {
            let first = normals(Page { index: page.index.with_x(0), ..page })?;
            let rows = words[Geometry::WORDS..].chunks_mut(pitch).zip(first.chunks(pitch));
            for (own, first) in rows.take(PAGE_SAMPLES as usize) {
                own[2 * column..][..2].copy_from_slice(&first[..2]);
            }
        }
        Ok(Geometry(Arc::new(words)))
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec2, DVec3, UVec2};

    use super::*;
    use crate::Dem;
    use crate::bake::tilt::NORMAL_CELLS;
    use crate::geo::quadtree::{CORNERS, half_edge};

    /// Each corner's share in a point, if that is in the triangle.
    fn shares(corners: [IVec2; 3], at: IVec2) -> Option<DVec3> {
        let [a, b, c] = corners.map(|corner| (corner - at).as_dvec2());
        let areas = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
        Some(areas / areas.element_sum()).filter(|shares| shares.min_element() >= 0.0)
    }

    #[test]
    fn no_true_normal_or_triangle_is_beyond_what_its_node_keeps() {
        let height = |col: u32, row: u32| {
            900.0 * (col as f32 / 70.0).sin() + ((col * row + col) % 7 * (row / 200)) as f32
        };
        let terrain = Terrain::new(Dem::from_fn(UVec2::new(513, 513), 1.0, height)).unwrap();
        let pages = positions(IVec2::splat(4))
            .map(|index| terrain.lit_geometry(Page { level: 0, index }).unwrap());
        let finest: Vec<Geometry> = pages.collect();
        let truth = |at: IVec2| {
            let page = Page::owning(at, 0);
            let geometry = &finest[(page.index.y * 4 + page.index.x) as usize];
            (geometry.normals().unwrap().normal(page.local(at)), geometry.height(page.local(at)))
        };
        let across = truth(IVec2::new(71, 9)).1 - truth(IVec2::new(69, 9)).1;
        assert_eq!(truth(IVec2::new(70, 9)).0, IVec2::new(across * NORMAL_CELLS as i32 / 2, 0));

        for level in 0..=terrain.quadtree().top_level {
            let page = Page::owning(IVec2::splat(250), level);
            let geometry = terrain.lit_geometry(page).unwrap();
            for centre in
                page.centres().filter(|&centre| terrain.quadtree().has_node(centre)).step_by(7)
            {
                let (local, half) = (page.local(centre), half_edge(centre));
                let corner = |i: usize| centre + (CORNERS[i % 4] << level);
                let edges = (0..4).map(|i| ([centre, corner(i), corner(i + 1)], i));
                let halves = [half.perp(), -half.perp()]
                    .map(|apex| ([centre + apex, centre - half, centre + half], 4));
                let (normals, rises) =
                    (geometry.normals().unwrap(), geometry.rises(local).as_dvec4());
                assert_eq!(normals.normal(local), truth(centre).0);
                for (corners, which) in edges.chain(halves) {
                    for at in positions(IVec2::splat((2 << level) + 1)).map(|step| corner(0) + step)
                    {
                        let Some(shares) = shares(corners, at) else { continue };
                        let between: DVec2 =
                            (0..3).map(|i| truth(corners[i]).0.as_dvec2() * shares[i]).sum();
                        let kept = f64::from(normals.deviations(local)[which]);
                        assert!(
                            between.distance(truth(at).0.as_dvec2()) <= kept + 1e-6,
                            "{centre} {at}"
                        );
                    }
                    let [a, b, c] = corners.map(|at| at.extend(truth(at).1).as_dvec3());
                    let normal = (b - a).cross(c - a);
                    let slope = -normal.truncate() / normal.z;
                    assert!(glam::DVec4::from((slope, -slope)).cmple(rises).all(), "{centre}");
                }
            }
        }
    }
}
