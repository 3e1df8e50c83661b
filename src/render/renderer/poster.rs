//! Pictures of any size, a band at a time.
//!
//! Each tile is a crop of one projection, so it has the whole picture's focal length and morph band, and
//! reads its light and colour at the same places as its neighbours do.

use glam::{IVec2, UVec2, uvec2};

use super::Renderer;
use crate::geo::page::positions;
use crate::render::targets::{Image, MAX_SAMPLED_PIXELS, Targets};
use crate::{Error, FrameStats, LodSettings, Result, Style, Viewpoint};

/// The most pixels along a poster's side.
const MAX_SIDE: u32 = 1 << 17;
/// The size of a tile of a picture that takes several. Its height is what must be held of the picture.
const TILE: UVec2 = uvec2(4096, 1024);

/// Some whole rows of a picture.
#[derive(Debug, Clone, PartialEq)]
pub struct Band {
    /// The first of them, from the top.
    pub top: u32,
    /// As [`Renderer::picture`].
    pub picture: Image<[u8; 4]>,
    /// As [`Renderer::depth`], if that was asked for.
    pub depth: Option<Image<f32>>,
}

/// Lays images of one height side by side.
fn joined<T: Copy>(mut tiles: Vec<Image<T>>) -> Option<Image<T>> {
    if tiles.len() < 2 {
        return tiles.pop();
    }
    let size = tiles[0].size.with_x(tiles.iter().map(|tile| tile.size.x).sum());
    let mut pixels = Vec::with_capacity(size.element_product() as usize);
    for y in 0..size.y as usize {
        for Image { size, pixels: own } in &tiles {
            pixels.extend_from_slice(&own[y * size.x as usize..][..size.x as usize]);
        }
    }
    Some(Image { size, pixels })
}

impl Renderer {
    /// Draws a still picture of up to 131,072 pixels a side, and hands it to `take` in bands from the
    /// top, so that it is never held whole. One of up to 2²⁴ pixels that fits a texture is a single band,
    /// just as [`Self::render`] draws it. With `with_depth`, the bands have depth, and
    /// [`LodSettings::bound_depth`] is set.
    ///
    /// # Errors
    /// As [`Self::render`], or what `take` returns.
    pub fn render_bands(
        &mut self,
        camera: &dyn Viewpoint,
        settings: &LodSettings,
        style: &Style,
        with_depth: bool,
        mut take: impl FnMut(Band) -> Result<()>,
    ) -> Result<FrameStats> {
        let whole = camera.projection(self.layer.selector.terrain().placement())?;
        let size = whole.size;
        if size.max_element() > MAX_SIDE {
            let message = format!(
                "a picture of {}x{} is over the limit of {MAX_SIDE} pixels a side",
                size.x, size.y
            );
            return Err(Error::TooLarge(message));
        }
        let fits = size.max_element() <= Targets::limit(&self.layer.gpu)
            && size.as_u64vec2().element_product() <= MAX_SAMPLED_PIXELS;
        let tile_size = if fits { size } else { TILE };
        let tile_count = (size + tile_size - 1) / tile_size;
        let crop = |index: IVec2| {
            let first = index.as_uvec2() * tile_size;
            whole.cropped(first, tile_size.min(size - first))
        };
        let tiles = Vec::from_iter(positions(tile_count.as_ivec2()).map(crop));
        let settings = LodSettings { bound_depth: settings.bound_depth || with_depth, ..*settings };
        let (mut top, mut images, mut depths) = (0, Vec::new(), Vec::new());
        self.render_tiles(&whole, &tiles, &settings, style, |renderer| {
            images.push(renderer.picture()?);
            depths.extend(with_depth.then(|| renderer.depth()).transpose()?);
            if images.len() == tile_count.x as usize {
                let picture = joined(std::mem::take(&mut images)).expect("a band has a tile");
                take(Band { top, picture, depth: joined(std::mem::take(&mut depths)) })?;
                top += tile_size.y;
            }
            Ok(())
        })
    }
}
