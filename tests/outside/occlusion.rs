//! A game's cubes and a ridge hide each other. `scripts/outside` runs this in a crate of its own.
//!
//! The game has Y up and an origin of its own, far from the terrain's. The eye is level with the crest,
//! which so runs through the middle of the picture's middle row.

use std::time::Duration;

use terrafan::glam::dcamera::rh::{proj::directx, view::look_at_mat4};
use terrafan::glam::{DMat4, DVec3, UVec2, dvec3};
use terrafan::wgpu::TextureFormat::{
    Bgra8Unorm, Depth24PlusStencil8, Depth32Float, Rgba8UnormSrgb,
};
use terrafan::{Dem, Depth, GpuMemory, Layer, Light, MatrixCamera, Style, Target, Terrain, View};

use crate::app::APP;
use crate::cubes::Cubes;

const SIZE: UVec2 = UVec2::new(320, 181);
const CREST_M: f64 = 100.0;
/// The middles of two cubes of this side: one behind the ridge, and one in front of it.
const CUBES: [DVec3; 2] = [dvec3(80.0, CREST_M, -300.0), dvec3(-80.0, CREST_M, 300.0)];
const SIDE_M: f64 = 80.0;

fn ridge() -> Terrain {
    let height_m = |_, row: u32| (CREST_M as f32 - 5.0 * row.abs_diff(100) as f32).max(0.0);
    let mut dem = Dem::from_fn(UVec2::splat(201), 10.0, height_m);
    dem.meta.georeference.geotransform = Some([598_995.0, 10.0, 0.0, 5_001_005.0, 0.0, -10.0]);
    Terrain::new(dem).unwrap()
}

fn assert_half_hidden(clip_from_view: DMat4, depth: Depth, target: Target) {
    let clip_from_game =
        clip_from_view * look_at_mat4(dvec3(0.0, CREST_M, 800.0), DVec3::Y * CREST_M, DVec3::Y);
    let game_from_world = DMat4::from_rotation_x(-90_f64.to_radians())
        * DMat4::from_translation(-dvec3(600_000.0, 5_000_000.0, 0.0));
    let camera =
        MatrixCamera { clip_from_world: clip_from_game * game_from_world, size: SIZE, depth };
    let placed = CUBES.map(|at| {
        clip_from_game * DMat4::from_translation(at) * DMat4::from_scale(DVec3::splat(SIDE_M))
    });

    let (views, style) = ([View::new(&camera, target)], Style::plain(Light::default()));
    let mut layer = Layer::new(&APP.gpu, &ridge(), GpuMemory::default()).unwrap();
    layer.load(&views, &style).unwrap();
    let cubes = Cubes::new(&APP.device, target, depth);
    let [picture, other_way] = [true, false].map(|cubes_first| {
        let mut encoder = APP.encoder();
        let drawing = &layer.prepare(&mut encoder, &views, &style, Duration::ZERO).unwrap()[0];
        APP.draw::<4>(encoder, (target, SIZE, depth), |pass| {
            for is_cubes in [cubes_first, !cubes_first] {
                if is_cubes { cubes.draw(pass, &placed) } else { drawing.draw(pass) }
            }
        })
    });
    assert!(picture == other_way, "{target:?}");

    let colour_at = |x: u32, y: u32| {
        let [first, green, last, _] = picture.pixels[(y * SIZE.x + x) as usize];
        (if target.colour == Some(Bgra8Unorm) { last } else { first }, green)
    };
    for (is_behind, cube) in [true, false].into_iter().zip(placed) {
        let [first, last] = [dvec3(-0.5, 0.5, 0.5), dvec3(0.5, -0.5, 0.5)].map(|corner| {
            let clip = cube.project_point3(corner);
            (dvec3(1.0 + clip.x, 1.0 - clip.y, 0.0).truncate() * SIZE.as_dvec2() / 2.0).as_uvec2()
        });
        assert!((last - first).min_element() > 12);
        for (x, y) in (first.y + 1..last.y).flat_map(|y| (first.x + 1..last.x).map(move |x| (x, y)))
        {
            let (red, green) = colour_at(x, y);
            let is_right = match y.cmp(&(SIZE.y / 2)) {
                _ if !is_behind => red > 200 && green == 0,
                std::cmp::Ordering::Less => red > 200 && green == 0,
                std::cmp::Ordering::Greater => red == green && green > 40,
                // Half of the samples on the crest are the cube's.
                std::cmp::Ordering::Equal => {
                    target.samples == 1 || (green > 20 && red > green + 40)
                }
            };
            assert!(is_right, "{target:?}, {depth:?}: {red} red and {green} green at {x}, {y}");
        }
    }
}

fn targets() -> impl Iterator<Item = Target> {
    let formats = [(Rgba8UnormSrgb, Depth32Float), (Bgra8Unorm, Depth24PlusStencil8)];
    let of_samples = move |samples| {
        formats.map(|(colour, depth)| Target { colour: Some(colour), depth, samples })
    };
    [1, 4].into_iter().flat_map(of_samples)
}

const ASPECT: f64 = SIZE.x as f64 / SIZE.y as f64;

#[test]
fn a_ridge_hides_half_a_cube_with_standard_depth() {
    for target in targets() {
        assert_half_hidden(directx::perspective(0.7, ASPECT, 1.0, 5000.0), Depth::Standard, target);
    }
}

#[test]
fn a_ridge_hides_half_a_cube_with_reversed_depth() {
    for target in targets() {
        assert_half_hidden(
            directx::perspective_infinite_reverse(0.7, ASPECT, 0.1),
            Depth::Reversed,
            target,
        );
    }
}

#[test]
fn a_ridge_hides_half_a_cube_from_parallel_rays() {
    let depths = [(Depth::Standard, [0.0, 3000.0]), (Depth::Reversed, [3000.0, 0.0])];
    for (target, (depth, [near, far])) in targets().skip(1).step_by(2).zip(depths) {
        let clip_from_view =
            directx::orthographic(-200.0 * ASPECT, 200.0 * ASPECT, -200.0, 200.0, near, far);
        assert_half_hidden(clip_from_view, depth, target);
    }
}
