//! Still images. Each tile of an image is split into parts that fit the memory, and all parts share
//! one triangle budget.

use super::Renderer;
use crate::lod::budget::{LodRequest, max_triangle_count};
use crate::render::targets::{MAX_SAMPLED_PIXELS, Targets};
use crate::render::textures::Coarseness;
use crate::render::view::PreparedView;
use crate::{Error, FrameStats, Limit, LodSettings, Projection, Result, Style, View};

impl Renderer {
    /// Draws `tiles`, which are crops of `whole`, in order, and calls `on_tile` after each.
    pub(super) fn render_tiles(
        &mut self,
        whole: &Projection,
        tiles: &[Projection],
        settings: &LodSettings,
        style: &Style,
        mut on_tile: impl FnMut(&Self) -> Result<()>,
    ) -> Result<FrameStats> {
        self.aim(&tiles[0])?;
        let material = self.material.clone();
        let whole_view = View::new(whole, Targets::target(style.is_antialiased()));
        let whole_view = View { settings: *settings, material: material.as_ref(), ..whole_view };
        let mut view = self.layer.begin_still(&[whole_view], style)?.swap_remove(0);
        let key = (*whole, *settings, style.light);
        let is_resident = self.settled.take() == Some(key);

        let tiles = Vec::from_iter(tiles.iter().map(Projection::with_own_depths));
        let mut fixed_parts = None;
        if settings.max_triangles != LodSettings::NO_BUDGET && !is_resident {
            let list_parts = |tile: &Projection| self.list_parts(&view, *tile);
            let parts: Vec<_> = tiles.iter().map(list_parts).collect::<Result<_>>()?;
            if let all_parts @ [_, _, ..] = &parts.concat()[..] {
                view.request = self.fit_budget(&view.request, all_parts)?;
                fixed_parts = Some(parts);
            }
        }

        let mut part_stats = Vec::new();
        for (index, tile) in tiles.iter().enumerate() {
            self.aim(tile)?;
            let parts = fixed_parts.as_ref().map_or(vec![*tile], |parts| parts[index].clone());
            let mut draw =
                |renderer: &mut Self, mut view: PreparedView, shading, overflowed: bool| {
                    if overflowed {
                        let selector = &mut renderer.layer.selector;
                        view.request.settle(|request| selector.load_view(request))?;
                    }
                    renderer.submit_frame(view, shading)?;
                    part_stats.extend(renderer.wait_for_frames(0)?);
                    Ok(())
                };
            self.load_parts(&view, parts, fixed_parts.is_none(), is_resident, &mut draw)?;
            on_tile(self)?;
        }
        let mut total = (part_stats.into_iter().reduce(FrameStats::with_part))
            .expect("the smallest parts are always drawn");
        // Everything has been waited for, so what is missing had no room.
        (total.lod.limited_by, total.loading) =
            (total.lod.limited_by.min(Some(Limit::Memory)), false);
        self.settled = (total.parts == 1 && total.lod.limited_by.is_none()).then_some(key);
        Ok(total)
    }

    /// Loads the pages of each of `parts` in turn, and calls `on_part` with its view, its shading and
    /// whether its lists overflow. With `can_split`, a part that does not fit the memory is halved.
    /// With `is_resident`, its geometry is known to be loaded.
    fn load_parts<'a>(
        &mut self,
        view: &PreparedView<'a>,
        mut parts: Vec<Projection>,
        can_split: bool,
        is_resident: bool,
        mut on_part: impl FnMut(&mut Self, PreparedView<'a>, Coarseness, bool) -> Result<()>,
    ) -> Result<()> {
        parts.reverse();
        while let Some(part) = parts.pop() {
            let (view, halves) = (view.crop(part), part.halves().filter(|_| can_split));
            let pixel_count = (part.part[1] - part.part[0]).as_u64vec2().element_product();
            let mut shading = match view.target.samples > 1 && pixel_count > MAX_SAMPLED_PIXELS {
                true => None,
                false => self.layer.get_textures().complete(&[view.textures], halves.is_some())?,
            };
            let mut overflowed = false;
            if shading.is_some() && !is_resident {
                match self.layer.selector.load_views(&[&view.request], halves.is_some())? {
                    Some(results) => overflowed = results[0].overflowed(),
                    None => shading = None,
                }
            }
            match shading {
                Some(shading) => on_part(self, view, shading[0], overflowed)?,
                None => parts.extend(halves.into_iter().flatten().rev()),
            }
        }
        Ok(())
    }

    /// The parts that `tile` is drawn in.
    fn list_parts(&mut self, view: &PreparedView, tile: Projection) -> Result<Vec<Projection>> {
        let mut parts = Vec::new();
        self.load_parts(view, vec![tile], true, false, |_, view, _, _| {
            parts.push(view.textures.projection);
            Ok(())
        })?;
        Ok(parts)
    }

    /// The tightest loosening of `request` at which `parts` together keep its triangle budget. They
    /// share one bound, so the image has no step where they meet.
    fn fit_budget(&mut self, request: &LodRequest, parts: &[Projection]) -> Result<LodRequest> {
        let max_triangles = request.settings.max_triangles;
        let mut fits = |request: &LodRequest| {
            let mut triangle_count = 0;
            for &part in parts {
                let result = self.layer.selector.load_view(&request.within(part))?;
                // A part that is short of memory may differ when it is selected again.
                triangle_count += u64::from(match result.shortfall {
                    _ if result.overflowed() => max_triangle_count(result.capacity),
                    Some(_) => max_triangle_count(result.counts.split_nodes()),
                    None => result.counts.triangles,
                });
                if triangle_count > max_triangles.into() {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        if fits(request)? {
            return Ok(request.clone());
        }
        let loosened = request.loosen_until(&mut fits)?.with_limit(Limit::Budget);
        if fits(&loosened)? {
            return Ok(loosened);
        }
        Err(Error::TooLarge(format!(
            "a budget of {max_triangles} triangles cannot cover the {} parts of this image; raise \
             --max-triangles",
            parts.len()
        )))
    }
}
