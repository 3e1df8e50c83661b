//! The imagery over a surface, as one picture whose rows and columns are the grid's.

use fast_srgb8::{f32_to_srgb8, srgb8_to_f32};
use glam::{DVec2, DVec3, IVec2, Vec2};
use rayon::prelude::*;

use crate::export::{Surface, write_png};
use crate::geo::page::{PAGE_BITS, PAGE_SAMPLES, Page};
use crate::{Error, Image, Imagery, Placement, Result, Terrain};

/// The colour of land with no imagery, in linear light.
pub const GREY: f32 = 0.5;

/// Imagery that has not been read yet.
#[derive(Debug, Clone)]
pub struct Texture {
    imagery: Imagery,
    placement: Placement,
    max_side: u32,
}

/// The texels of one level of the imagery, from `first` on.
pub struct Picture {
    pub png: Vec<u8>,
    placement: Placement,
    texels_per_cell: f64,
    first: IVec2,
    size: IVec2,
}

/// A texel over the grey that shows where it is transparent.
fn opaque(texel: u32) -> [u8; 4] {
    let mut bytes = texel.to_le_bytes();
    if bytes[3] < u8::MAX {
        let showing = GREY * (1.0 - f32::from(bytes[3]) / 255.0);
        bytes = bytes.map(|byte| f32_to_srgb8(srgb8_to_f32(byte) + showing));
    }
    bytes
}

impl Texture {
    pub fn new(terrain: &Terrain, max_side: u32) -> Option<Self> {
        let imagery = terrain.imagery().filter(|imagery| !imagery.is_empty())?.clone();
        Some(Self { imagery, placement: *terrain.placement(), max_side })
    }

    /// The finest level at which the texels round a surface are few enough.
    pub fn picture(&self, surface: &Surface) -> Result<Picture> {
        let (tree, placement) = (self.imagery.quadtree(), self.placement);
        let in_grid =
            surface.positions.par_iter().map(|&at| [placement.grid_from_input(at).truncate(); 2]);
        let [low, high] = in_grid.reduce(
            || [DVec2::INFINITY, DVec2::NEG_INFINITY],
            |a, b| [a[0].min(b[0]), a[1].max(b[1])],
        );
        let at_level = |level: u32| {
            let texels_per_cell = f64::from(self.imagery.shift() - level as i32).exp2();
            let [first, last] =
                [(low * texels_per_cell + 1e-3).floor(), (high * texels_per_cell - 1e-3).ceil()]
                    .map(|at| at.as_ivec2().clamp(IVec2::ZERO, tree.squares(level)));
            let size = (last - first).max(IVec2::ZERO) + 1;
            Picture { png: Vec::new(), placement, texels_per_cell, first, size }
        };
        let fits = |&level: &u32| at_level(level).size.max_element() as u32 <= self.max_side;
        let level = (0..tree.top_level).find(fits).unwrap_or(tree.top_level);
        let mut picture = at_level(level);
        let texels = self.texels(level, picture.first, picture.size)?;
        write_png(&mut picture.png, &texels)
            .map_err(|cause| Error::TooLarge(format!("cannot encode the imagery: {cause}")))?;
        Ok(picture)
    }

    fn texels(&self, level: u32, first: IVec2, size: IVec2) -> Result<Image<[u8; 4]>> {
        let mut pixels = vec![opaque(0); size.x as usize * size.y as usize];
        let owner = |at: IVec2| Page::owning(at << level, level).index;
        let mut rows = Vec::from_iter((first.y..).zip(pixels.chunks_mut(size.x as usize)));
        let row_of_pages = |y: i32| owner(IVec2::splat(y)).y;
        rows.par_chunk_by_mut(|a, b| row_of_pages(a.0) == row_of_pages(b.0)).try_for_each(
            |rows| {
                for column in owner(first).x..=owner(first + size - 1).x {
                    let index = IVec2::new(column, row_of_pages(rows[0].0));
                    let Some(texels) = self.imagery.page(Page { level, index })? else { continue };
                    let origin = index << PAGE_BITS;
                    let start = first.x.max(origin.x);
                    for (y, row) in rows.iter_mut() {
                        let from = &texels[((*y - origin.y) * PAGE_SAMPLES as i32) as usize..];
                        let from = &from[(start - origin.x) as usize..PAGE_SAMPLES as usize];
                        let to = &mut row[(start - first.x) as usize..];
                        to.iter_mut().zip(from).for_each(|(to, &from)| *to = opaque(from));
                    }
                }
                Ok::<_, Error>(())
            },
        )?;
        Ok(Image { size: size.as_uvec2(), pixels })
    }
}

impl Picture {
    /// Where a position is in the picture, from 0 to 1 across and down.
    pub fn uv(&self, position: DVec3) -> Vec2 {
        let texel = self.placement.grid_from_input(position).truncate() * self.texels_per_cell;
        ((texel - self.first.as_dvec2() + 0.5) / self.size.as_dvec2()).as_vec2()
    }
}
