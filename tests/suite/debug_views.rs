//! The views of how a mesh was chosen, and flying round a frozen one.

use std::time::Duration;

use terrafan::glam::IVec2;
use terrafan::{
    Camera, Criterion, DebugView, Extent, FrameStats, Image, Light, LodPath, LodSettings,
    NodeState, Renderer, Selector, Style,
};

use crate::support::{bound, camera, gpu, mountains};

type Picture = Image<[u8; 4]>;

fn view(debug: DebugView, settings: &LodSettings, path: LodPath) -> (Picture, FrameStats) {
    let (terrain, camera) = mountains();
    let mut renderer = Renderer::new(gpu(), &terrain, path).unwrap();
    let style = Style { debug: Some(debug), ..Style::plain(Light::default()) };
    let stats = renderer.render(&camera, settings, &style).unwrap();
    (renderer.picture().unwrap(), stats)
}

fn count(picture: &Picture, is_so: impl Fn([i32; 3]) -> bool) -> usize {
    picture.pixels.iter().filter(|&&[r, g, b, _]| is_so([r, g, b].map(i32::from))).count()
}

fn is_red([r, g, _]: [i32; 3]) -> bool {
    r > 2 * g + 10
}

fn is_warm([r, _, b]: [i32; 3]) -> bool {
    r > b + 30
}

#[test]
fn both_paths_draw_each_view_alike() {
    use DebugView::{Differences, Error, Forced, Morph, Tiles};
    let mut earlier = Vec::new();
    for debug in [Morph, Forced, Error, Tiles, Differences] {
        let [(a, stats), (b, _)] =
            [LodPath::Gpu, LodPath::Cpu].map(|path| view(debug, &bound(2.0), path));
        let is_unlike = |(a, b): &(&[u8; 4], &[u8; 4])| (0..3).any(|i| a[i].abs_diff(b[i]) > 1);
        let unlike = a.pixels.iter().zip(&b.pixels).filter(is_unlike).count();
        assert!(unlike < 20 && !earlier.contains(&a), "{debug:?}: {unlike}");
        assert_eq!(stats.differing_triangles, (debug == Differences).then_some(0));
        earlier.push(a);
    }
}

#[test]
fn the_colours_mean_what_they_are_said_to() {
    let picture = |debug, settings| view(debug, &settings, LodPath::Gpu).0;
    assert!(count(&picture(DebugView::Morph, bound(4.0)), is_warm) > 100);
    let unmorphed = LodSettings { morph: false, ..bound(4.0) };
    assert_eq!(count(&picture(DebugView::Morph, unmorphed), is_warm), 0);

    // Only the bounded criterion keeps the bound, and its errors come near to that.
    let errors = picture(DebugView::Error, bound(2.0));
    assert!(count(&errors, is_red) == 0 && count(&errors, is_warm) > 100);
    let unbounded = LodSettings { criterion: Criterion::Vertex, morph: false, ..bound(2.0) };
    assert!(count(&picture(DebugView::Error, unbounded), is_red) > 100);

    let forced = picture(DebugView::Forced, bound(4.0));
    assert!((10..forced.pixels.len() / 4).contains(&count(&forced, is_warm)));
}

#[test]
fn a_frozen_selection_is_the_same_mesh_from_anywhere() {
    let (terrain, among) = mountains();
    let above = camera([10_000.0, 9000.0, 25_000.0], [10_000.0, 10_000.0, 0.0]);
    let (settings, style) = (bound(2.0), Style::plain(Light::default()));
    for path in [LodPath::Gpu, LodPath::Cpu] {
        let mut renderer = Renderer::new(gpu(), &terrain, path).unwrap();
        let mut settle = |frozen: Option<Camera>, camera: &Camera| loop {
            renderer.freeze(frozen);
            renderer.stream(camera, &settings, &style, Duration::from_secs(1)).unwrap();
            let stats = renderer.finish().unwrap().unwrap();
            if stats.is_settled(None) {
                let land = renderer.depth().unwrap().pixels.iter().filter(|m| **m > 15e3).count();
                break (stats.lod.triangles, land);
            }
        };
        let ((_, all_land), (own, _)) = (settle(None, &above), settle(None, &among));
        let (frozen, land) = settle(Some(among), &above);
        assert!(frozen == own && (all_land / 5..all_land * 9 / 10).contains(&land));
    }
}

#[test]
fn the_matrix_has_an_entry_at_each_centre_and_nowhere_else() {
    let (terrain, camera) = mountains();
    let mut selector = Selector::on_gpu(gpu(), &terrain).unwrap();
    let whole = selector.select(&camera, &bound(2.0), Extent::InView).unwrap().matrix;
    let matrix = selector.resident_matrix(&camera, &bound(2.0)).unwrap();
    assert!(matrix == whole && matrix.side() == 257);
    let entries =
        Vec::from_iter((0..257 * 257).filter_map(|i| matrix.entry(IVec2::new(i % 257, i / 257))));
    assert_eq!(entries.len(), (256 * 256 - 1) / 3);
    assert_eq!(
        entries.iter().filter(|&&state| state == NodeState::Split).count(),
        matrix.split.len()
    );
}
