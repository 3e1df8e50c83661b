//! Where depth is an output, it is within the bound too.

use terrafan::glam::{DVec2, UVec2};
use terrafan::verify::{RayCaster, Truth, Verifier, depth_error};
use terrafan::{
    Camera, Dem, Ellipsoid, Extent, Image, Lens, LodPath, LodSettings, Renderer, Style, Terrain,
};

use crate::support::{SMALL, assert_still, bound, camera, gpu};

/// A camera straight above the middle of `Dem::demo(257)`.
fn make_overhead_camera(lens: Lens) -> Camera {
    Camera { lens, ..camera([11e3, 11e3, 14e3], [11e3, 11e3, 0.0]) }
}

/// The largest vertical distance from a pixel's point to the true surface, in pixel widths.
fn measure_depth_error_px(terrain: &Terrain, camera: &Camera, depth: &Image<f32>) -> f64 {
    let projection = camera.projection(terrain.placement()).unwrap();
    let measure_pixel = |(index, &depth_m): (u32, &f32)| {
        let pixel = UVec2::new(index % depth.size.x, index / depth.size.x).as_dvec2() + 0.5;
        let [point, neighbour] = [pixel, pixel + DVec2::X]
            .map(|pixel| projection.unproject(pixel.extend(depth_m.into())));
        let height_m = terrain.height_m(point.truncate()).ok()??;
        Some((point.z - height_m).abs() / point.distance(neighbour))
    };
    let errors_px = Vec::from_iter((0..).zip(&depth.pixels).filter_map(measure_pixel));
    assert!(errors_px.len() > depth.pixels.len() / 2);
    errors_px.into_iter().fold(0.0, f64::max)
}

#[test]
fn depth_from_above_is_within_the_bound() {
    let terrain = Terrain::new(Dem::demo(257)).unwrap();
    let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    let style = Style::plain(Default::default());

    let orthographic = make_overhead_camera(Lens::Orthographic { height_m: 12e3 });
    renderer.render(&orthographic, &bound(1.0), &style).unwrap();
    let error_px = measure_depth_error_px(&terrain, &orthographic, &renderer.depth().unwrap());
    assert!((0.5..=1.0).contains(&error_px), "{error_px}");

    let perspective = make_overhead_camera(Lens::Perspective { fov_deg: 40.0 });
    let mut error_px = f64::NAN;
    let measure_band = |band: terrafan::Band| {
        error_px = measure_depth_error_px(&terrain, &perspective, &band.depth.unwrap());
        Ok(())
    };
    renderer.render_bands(&perspective, &bound(1.0), &style, true, measure_band).unwrap();
    assert!((0.5..=1.0).contains(&error_px), "{error_px}");
}

#[test]
fn the_depth_check_catches_a_frame_that_is_bounded_only_on_screen() {
    let terrain = Terrain::new(Dem::demo(257)).unwrap();
    let camera = make_overhead_camera(Lens::Perspective { fov_deg: 40.0 });
    let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    renderer.render(&camera, &bound(1.0), &Style::plain(Default::default())).unwrap();
    let depth = renderer.depth().unwrap();
    let mesh = renderer.selector().select(&camera, &bound(1.0), Extent::InView).unwrap().mesh;
    let projection = camera.projection(terrain.placement()).unwrap();
    let caster = RayCaster::new(Truth::new(&terrain, &projection).unwrap());
    let [on_screen_px, in_space_px] = [false, true].map(|bounds_depth| {
        depth_error(&caster, &projection, &depth, &mesh, 1.0, bounds_depth).drawn_px
    });
    assert!(on_screen_px <= 1.0 && in_space_px > 2.0, "{on_screen_px} and {in_space_px}");
}

#[test]
fn depth_is_within_the_bound_on_a_plane_and_on_an_ellipsoid() {
    let mut in_degrees = Dem::demo(257);
    in_degrees.meta.georeference.geotransform = Some([7.0, 0.001, 0.0, 46.0, 0.0, -0.001]);
    in_degrees.meta.georeference.ellipsoid = Some(Ellipsoid::WGS84);
    for dem in [Dem::demo(257), in_degrees] {
        let terrain = Terrain::new(dem).unwrap();
        let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
        let oblique = terrain.overview(60.0, SMALL);
        let overhead = Camera { eye: oblique.target.with_z(15e3), ..oblique };
        let settings = LodSettings { bound_depth: true, ..bound(1.0) };
        for camera in [oblique, overhead, terrain.orthographic(&overhead).unwrap()] {
            assert!(assert_still(&mut verifier, &camera, &settings) > 0.4);
        }
    }
}
