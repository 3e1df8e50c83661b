//! The library given absurd numbers: each is an error or a harmless answer, and never a panic.

use terrafan::export::{write_depth_tiff, write_png};
use terrafan::glam::{DMat4, DVec2, DVec3, IVec2, UVec2};
use terrafan::{
    Camera, Dem, Depth, Extent, Image, Lens, Light, LodPath, MatrixCamera, Metadata, Renderer,
    Selector, Style, Terrain,
};

use crate::support::{bound, gpu, mountains};

const ABSURD: [f64; 6] = [0.0, -1.0, f64::NAN, f64::INFINITY, f64::MAX, f64::MIN_POSITIVE];
const SIZES: [UVec2; 4] = [UVec2::ZERO, UVec2::X, UVec2::new(1, u32::MAX), UVec2::MAX];

#[test]
fn grids_of_absurd_size_are_refused() {
    for size in SIZES {
        assert!(Terrain::new(Dem::from_fn(size, 1.0, |_, _| 0.0)).is_err(), "{size}");
        assert!(Terrain::new(Dem::demo(size.max_element())).is_err(), "{size}");
        assert!(Terrain::from_heights(size, 1.0, &[0.0; 4]).is_err(), "{size}");
    }
    for cell_m in ABSURD.into_iter().filter(|&cell_m| cell_m != -1.0) {
        assert!(Terrain::from_heights(UVec2::splat(2), cell_m, &[0.0; 4]).is_err(), "{cell_m}");
    }
    assert!(Terrain::from_heights(UVec2::splat(3), 1.0, &[0.0; 4]).is_err());
    let empty = Metadata::plain(UVec2::ZERO, 1.0);
    assert!(empty.cell_at(DVec2::ZERO).is_none() && empty.check_cell(UVec2::ZERO).is_err());
}

#[test]
fn absurd_cameras_are_refused() {
    let (terrain, good) = mountains();
    let mut cameras = Vec::from_iter(SIZES.map(|size| terrain.overview(60.0, size)));
    for number in ABSURD {
        cameras.push(terrain.overview(number, good.size));
        cameras.push(Camera { lens: Lens::Orthographic { height_m: number }, ..good });
    }
    let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    let style = Style::plain(Light::default());
    for camera in cameras {
        assert!(renderer.render(&camera, &bound(1.0), &style).is_err(), "{camera:?}");
        assert!(renderer.render_bands(&camera, &bound(1.0), &style, true, |_| Ok(())).is_err());
        let _ = terrain.orthographic(&camera);
    }
    assert!(terrain.pick(&good, DVec2::NAN).is_err());
}

#[test]
fn a_matrix_with_any_one_absurd_number_is_refused_or_drawn() {
    let (terrain, camera) = mountains();
    let mut selector = Selector::on_cpu(&terrain).unwrap();
    let mut refused = 0;
    for camera in [camera, terrain.orthographic(&camera).unwrap()] {
        let good = Camera { size: UVec2::new(16, 9), ..camera };
        let good = good.to_matrix(terrain.placement(), [1.0, 1e5], Depth::Reversed).unwrap();
        for (i, number) in (0..16).flat_map(|i| ABSURD.map(|number| (i, number))) {
            let mut numbers = good.clip_from_world.to_cols_array();
            numbers[i] = number;
            let camera = MatrixCamera { clip_from_world: DMat4::from_cols_array(&numbers), ..good };
            let is_refused = selector.select(&camera, &bound(4.0), Extent::InView).is_err();
            assert!(is_refused || number.is_finite(), "{camera:?}");
            refused += u32::from(is_refused);
        }
    }
    assert!((64..160).contains(&refused), "{refused}");
}

#[test]
fn places_far_off_the_grid_have_no_land() {
    let (terrain, camera) = mountains();
    let matrix = Selector::on_cpu(&terrain)
        .unwrap()
        .select(&camera, &bound(8.0), Extent::Whole)
        .unwrap()
        .matrix;
    for at in [IVec2::MIN, IVec2::MIN + 1, IVec2::MAX, IVec2::NEG_ONE] {
        assert_eq!((terrain.position(at).unwrap(), matrix.entry(at)), (None, None));
    }
    assert!(terrain.cast(DVec3::MAX, DVec3::Z, 1.0).is_err());
}

#[test]
fn pixels_that_do_not_fill_a_picture_are_not_written() {
    for (size, count) in [([0, 0], 0), ([0, 2], 2), ([2, 2], 3), ([2, 2], 6)] {
        let (size, mut out) = (UVec2::from(size), std::io::Cursor::new(Vec::new()));
        assert!(write_png(&mut out, &Image { size, pixels: vec![[0; 4]; count] }).is_err());
        assert!(
            write_depth_tiff(&mut out, size, [Image { size, pixels: vec![0.0; count] }]).is_err()
        );
    }
}
