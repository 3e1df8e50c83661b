//! Places a vertex between its edge and its true height. Twin of `shaders/morph.wgsl`.
//!
//! With `h` the true height and `a`, `b` the ends of the vertex's edge, the drawn height is
//! `z(v) = (z(a) + z(b)) / 2 + w(v) * (h(v) - (h(a) + h(b)) / 2)`. The loop unrolls that recursion
//! up the triangles that hold the vertex, carrying each corner's share in it. On an ellipsoid the same
//! holds for each coordinate of its position, and it holds for what lights it.

use glam::{IVec2, Vec2, Vec3, Vec4};

use super::Weights;
use super::pages::Pages;
use crate::geo::exact::transform;
use crate::geo::quadtree::{half_edge, level_of, rank};
use crate::lod::light::local_slope;
use crate::lod::settings::PipelineKey;
use crate::lod::view::View;
use crate::lod::{FULL, MeshVertex, Shading};

#[derive(Clone, Copy)]
struct Corner {
    at: IVec2,
    share: f32,
}

/// What is interpolated from a vertex to light a pixel. Twin of `light_at` in `shaders/sun.wgsl`.
fn light_at(pages: &Pages, View { eye, sun, .. }: &View, key: PipelineKey, at: IVec2) -> Vec2 {
    if key.shading == Shading::Pixel {
        return Vec2::ZERO;
    }
    let apart = at.extend(pages.height(at)) - eye.whole;
    let (slopes, local, reach) = match key.curved.then(|| eye.globe.spot_at(apart)) {
        Some(spot) => (sun.slopes_at(spot.axis_m), spot.east_north_up().transpose(), spot.reach),
        None => (sun.slopes, sun.local, apart.extend(0).as_vec4()),
    };
    let slope = local_slope(slopes, pages.normal(at));
    if key.shading == Shading::Gouraud {
        sun.sunlit(
            slope,
            transform(&local, if key.parallel { eye.ahead } else { reach - eye.rest }),
        )
    } else {
        slope
    }
}

pub fn morph(
    pages: &Pages,
    weights: &Weights,
    view: &View,
    key: PipelineKey,
    vertex: IVec2,
) -> MeshVertex {
    let (curved, light) = (key.curved.then_some(&view.eye), |at| light_at(pages, view, key, at));
    let top_level = pages.tree.top_level;
    let weight = |at| if level_of(at) > top_level { FULL } else { weights.get(at) };
    let height = |corner: Corner| pages.height(corner.at);
    let unshared = |at| Corner { at, share: 0.0 };

    // Of the two triangles on the edge, the one nearer the origin always exists, if there are two.
    let half = half_edge(vertex);
    let across = if half.cmpne(IVec2::ZERO).all() {
        half.with_y(-half.y)
    } else {
        IVec2::new(half.y, half.x)
    };
    let mut apex =
        unshared(if vertex.cmplt(across).any() { vertex + across } else { vertex - across });
    let (mut a, mut b) = (unshared(vertex - half), unshared(vertex + half));
    let mut middle = Corner { at: vertex, share: 1.0 };
    let (mut offset, mut turn) = (Vec4::ZERO, Vec2::ZERO);
    while weight(middle.at) < FULL {
        let astray = curved.map_or(Vec3::ZERO, |eye| {
            let reach = |at: Corner| eye.globe.spot_at(at.at.extend(height(at)) - eye.whole).reach;
            ((reach(a) - reach(middle)) + (reach(b) - reach(middle))).truncate()
        });
        let twice_off = astray.extend((height(a) + height(b) - 2 * height(middle)) as f32);
        offset += middle.share * (twice_off * (FULL - weight(middle.at)) as f32);
        let twice_off = (light(a.at) - light(middle.at)) + (light(b.at) - light(middle.at));
        turn += middle.share * (twice_off * (FULL - weight(middle.at)) as f32);
        a.share += middle.share * 0.5;
        b.share += middle.share * 0.5;

        // The apex splits the next edge up, which starts at the older of a and b.
        middle = apex;
        (a, apex) = if rank(b.at) > rank(a.at) { (b, a) } else { (a, b) };
        b = unshared(2 * middle.at - a.at);
    }
    let offset = offset * (0.5 / FULL as f32);
    let (height, weight) = (pages.height(vertex), weight(vertex));
    let light = light(vertex) + turn * (0.5 / FULL as f32);
    MeshVertex { at: vertex, height, weight, offset: offset.w, shift_m: offset.truncate(), light }
}

#[cfg(test)]
mod tests {
    use glam::{UVec2, dvec3};
    use rustc_hash::FxHashMap;

    use super::*;
    use crate::{Camera, Dem, Extent, Lens, LodSettings, Selector, Stitch, Terrain};

    fn by_recursion(vertices: &FxHashMap<IVec2, &MeshVertex>, at: IVec2) -> f64 {
        let height = |at| f64::from(vertices[&at].height);
        if vertices[&at].weight == FULL {
            return height(at);
        }
        let [a, b] = [at - half_edge(at), at + half_edge(at)];
        let weight = f64::from(vertices[&at].weight) / f64::from(FULL);
        (by_recursion(vertices, a) + by_recursion(vertices, b)) / 2.0
            + weight * (height(at) - (height(a) + height(b)) / 2.0)
    }

    #[test]
    fn the_loop_computes_the_recursion() {
        let mut selector = Selector::on_cpu(&Terrain::new(Dem::demo(257)).unwrap()).unwrap();
        let (eye, target) = (dvec3(9000.0, 2000.0, 4000.0), dvec3(12000.0, 9000.0, 1000.0));
        let camera = Camera {
            eye,
            target,
            lens: Lens::Perspective { fov_deg: 40.0 },
            size: UVec2::new(320, 200),
        };
        for stitch in [Stitch::Insert, Stitch::Delete] {
            let settings = LodSettings { max_error_px: 4.0, stitch, ..LodSettings::default() };
            let mesh = selector.select(&camera, &settings, Extent::Whole).unwrap().mesh;
            assert!(mesh.vertices.iter().filter(|vertex| vertex.offset != 0.0).count() > 100);
            let vertices = mesh.vertices.iter().map(|vertex| (vertex.at, vertex)).collect();
            for vertex in &mesh.vertices {
                assert!((vertex.in_grid().z - by_recursion(&vertices, vertex.at)).abs() < 1.0);
            }
        }
    }
}
