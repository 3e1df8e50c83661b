//! A terrain in an application's own passes.

use std::time::Duration;

use terrafan::wgpu::TextureFormat::{Depth32Float, Rgba8Unorm, Rgba8UnormSrgb};
use terrafan::{
    Camera, Dem, Depth, Error, FrameStats, Gpu, GpuMemory, Image, Layer, Light, LodSettings, Style,
    Target, Terrain, View, wgpu,
};

use crate::app::APP;
use crate::support::{SMALL, bound, camera, draw, mountains};

pub const TARGET: Target = Target { colour: Some(Rgba8UnormSrgb), depth: Depth32Float, samples: 1 };
/// The shader encodes the colours, as it does for a `Renderer`.
const AS_RENDERER: Target = Target { colour: Some(Rgba8Unorm), ..TARGET };
const STEP: Duration = Duration::from_millis(100);

pub fn layer_of(terrain: &Terrain) -> Layer {
    Layer::new(&APP.gpu, terrain, GpuMemory::default()).unwrap()
}

/// One frame of views of `SMALL` with reversed depth.
pub fn frame<const BYTES: usize>(
    layer: &mut Layer,
    views: &[View],
    style: &Style,
) -> Vec<Image<[u8; BYTES]>> {
    let mut encoder = Some(APP.encoder());
    let drawings = layer.prepare(encoder.as_mut().unwrap(), views, style, STEP).unwrap();
    let of_view = |(drawing, view): (&terrafan::Drawing, &View)| {
        let encoder = encoder.take().unwrap_or_else(|| APP.encoder());
        APP.draw(encoder, (view.target, SMALL, Depth::Reversed), |pass| {
            drawing.draw(pass);
            drawing.draw_sky(pass);
        })
    };
    drawings.iter().zip(views).map(of_view).collect()
}

pub fn still<const BYTES: usize>(
    terrain: &Terrain,
    view: View,
    style: &Style,
) -> Image<[u8; BYTES]> {
    let mut layer = layer_of(terrain);
    layer.load(&[view], style).unwrap();
    frame(&mut layer, &[view], style).remove(0)
}

/// The most 8-bit levels by which two pictures differ.
pub fn levels_apart(a: &Image<[u8; 4]>, b: &Image<[u8; 4]>) -> u8 {
    assert_eq!(a.size, b.size);
    let pairs = a.pixels.as_flattened().iter().zip(b.pixels.as_flattened());
    pairs.map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

fn unaliased() -> Style {
    Style { antialias: false, ..Style::default() }
}

#[test]
fn a_loaded_layer_draws_what_a_renderer_does_whether_the_target_encodes_or_not() {
    let (terrain, camera) = mountains();
    let (expected, _) = draw(&terrain, &camera, &bound(1.0), &unaliased());
    let into = |target| still(&terrain, View::new(&camera, target), &unaliased());
    assert!(into(AS_RENDERER) == expected);
    assert!(levels_apart(&into(TARGET), &expected) <= 1);
}

#[test]
fn the_sky_lies_behind_the_land_with_standard_depth_too() {
    let (terrain, camera) = mountains();
    let matrix = camera.to_matrix(terrain.placement(), [50.0, 1e5], Depth::Standard).unwrap();
    let (views, mut layer, mut encoder) =
        ([View::new(&matrix, TARGET)], layer_of(&terrain), APP.encoder());
    layer.load(&views, &unaliased()).unwrap();
    let drawing = &layer.prepare(&mut encoder, &views, &unaliased(), STEP).unwrap()[0];
    let picture = APP.draw::<4>(encoder, (TARGET, SMALL, Depth::Standard), |pass| {
        drawing.draw_sky(pass);
        drawing.draw(pass);
        drawing.draw_sky(pass);
    });
    let (expected, depth) = draw(&terrain, &camera, &bound(1.0), &unaliased());
    let is_apart = |(a, b): &(&[u8; 4], &[u8; 4])| (0..3).any(|i| a[i].abs_diff(b[i]) > 2);
    assert!(picture.pixels.iter().zip(&expected.pixels).filter(is_apart).count() < 10);
    assert!(depth.pixels.iter().filter(|depth_m| depth_m.is_nan()).count() > 5000);
}

#[test]
fn a_pass_with_no_colour_gets_the_callers_own_depth() {
    let (terrain, camera) = mountains();
    let (style, [near_m, far_m]) = (Style::plain(Light::default()), [10.0, 50_000.0]);
    let matrix = camera.to_matrix(terrain.placement(), [near_m, far_m], Depth::Reversed).unwrap();
    let stored = still(&terrain, View::new(&matrix, Target { colour: None, ..TARGET }), &style);
    let (_, expected) = draw(&terrain, &camera, &bound(1.0), &style);
    let is_right =
        |(bytes, depth_m): &(&[u8; 4], &f32)| match f64::from(f32::from_ne_bytes(**bytes)) {
            0.0 => depth_m.is_nan(),
            stored => {
                (near_m * far_m / (near_m + stored * (far_m - near_m)) / f64::from(**depth_m) - 1.0)
                    .abs()
                    < 1e-3
            }
        };
    // The two matrices round differently, which can move an outline across a pixel's centre.
    assert!(stored.pixels.iter().zip(&expected.pixels).filter(|pair| !is_right(pair)).count() < 10);
    assert!(expected.pixels.iter().filter(|depth_m| !depth_m.is_nan()).count() > 20_000);
}

/// Draws frames until no view is waiting for a tile. Every third encoder is dropped.
fn settle(
    layer: &mut Layer,
    views: &[View],
    style: &Style,
) -> (Vec<Image<[u8; 4]>>, Vec<FrameStats>) {
    for round in 0..10_000 {
        if round % 3 == 0 {
            layer.prepare(&mut APP.encoder(), views, style, STEP).unwrap();
        }
        let pictures = frame(layer, views, style);
        let stats: Option<Vec<_>> =
            layer.drawings().iter().map(|own| own.stats().cloned()).collect();
        if let Some(stats) = stats.filter(|all| all.iter().all(|stats| !stats.loading)) {
            return (pictures, stats);
        }
    }
    panic!("the tiles never arrived");
}

#[test]
fn several_views_stream_into_one_set_of_tiles_and_each_is_as_it_would_be_alone() {
    let terrain = Terrain::new(Dem::demo(1025)).unwrap();
    let style = Style::plain(Light::default());
    let above = terrain.orthographic(&terrain.overview(60.0, SMALL)).unwrap();
    let cameras: [Camera; 3] =
        [mountains().1, camera([15_000.0, 17_000.0, 3500.0], [19_000.0, 19_000.0, 1000.0]), above];
    let views = [0, 1, 2].map(|i| View {
        settings: LodSettings { max_shading_error: 0.0, ..bound([1.0, 0.5, 2.0][i]) },
        ..View::new(&cameras[i], TARGET)
    });
    let mut layer = layer_of(&terrain);
    let (pictures, stats) = settle(&mut layer, &views, &style);
    let mut bytes_apart = 0;
    for (i, view) in views.iter().enumerate() {
        let (alone, stats_alone) = settle(&mut layer_of(&terrain), &[*view], &style);
        assert_eq!(stats[i].lod, stats_alone[0].lod);
        assert_eq!(stats[i].lod.error_bound_px, Some(view.settings.max_error_px));
        assert!(pictures[i] == alone[0], "{i}: {}", levels_apart(&pictures[i], &alone[0]));
        bytes_apart += stats_alone[0].gpu_bytes;
    }
    assert!(stats[0].gpu_bytes < bytes_apart, "{} of {bytes_apart}", stats[0].gpu_bytes);

    assert!(frame::<4>(&mut layer, &[], &style).is_empty());
    assert!(settle(&mut layer, &views[1..2], &style).0[0] == pictures[1]);
}

#[test]
fn a_target_that_cannot_be_drawn_into_is_an_error_and_the_layer_goes_on() {
    let ((terrain, camera), style) = (mountains(), Style::plain(Light::default()));
    let mut layer = layer_of(&terrain);
    for target in [
        Target { samples: 3, ..TARGET },
        Target { samples: 0, ..TARGET },
        Target { depth: Rgba8Unorm, ..TARGET },
        Target { colour: Some(Depth32Float), ..TARGET },
        Target { colour: Some(wgpu::TextureFormat::Rgba8Uint), ..TARGET },
    ] {
        let error = layer
            .prepare(&mut APP.encoder(), &[View::new(&camera, target)], &style, STEP)
            .unwrap_err();
        assert!(
            matches!(&error, Error::Setting(why) if why.contains("cannot draw into")),
            "{error}"
        );
    }
    let view = View::new(&camera, AS_RENDERER);
    layer.load(&[view], &style).unwrap();
    assert!(
        frame(&mut layer, &[view], &style)[0] == draw(&terrain, &camera, &bound(1.0), &style).0
    );
}

#[test]
fn a_device_with_less_than_the_default_limits_is_refused_by_name() {
    let required_limits = wgpu::Limits::downlevel_defaults();
    let wanted = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(APP.adapter.request_device(&wanted)).unwrap();
    let message = Gpu::from_device(&APP.adapter, &device, &queue).unwrap_err().to_string();
    assert!(message.contains("max_storage_buffers_per_shader_stage of 4; ask for 8"), "{message}");
}
