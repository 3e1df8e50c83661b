//! Land that faces away is left coarse, but only where that cannot show.

use terrafan::glam::{DMat4, dvec3};
use terrafan::verify::{Truth, Verifier, mesh_error};
use terrafan::{
    Camera, Dem, Depth, Ellipsoid, Extent, Lens, Light, LodPath, Mesh, Renderer, Selector, Stitch,
    Style, Terrain, Viewpoint,
};

use crate::support::{assert_smooth, assert_still, at, bound, camera, gpu, random};

/// A plain in the west, and then a ridge whose far side is steep and rough.
fn ridge(has_hole: impl Fn(u32, u32) -> bool + Sync) -> Dem {
    Dem::from_fn([257, 257].into(), 10.0, |col, row| match col {
        _ if has_hole(col, row) => f32::NAN,
        0..96 => 1000.0,
        96..128 => 1000.0 + 4.0 * (col - 96) as f32,
        _ => 1128.0 - 12.0 * (col - 128) as f32 + 2.0 * random(col, row, 3),
    })
}

fn on_far_side(mesh: &Mesh) -> usize {
    mesh.vertices
        .iter()
        .filter(|vertex| vertex.at.x > 140 && vertex.at.y.abs_diff(128) < 64)
        .count()
}

/// The vertices on the far side, in a frame that keeps every promise.
fn far_vertices(terrain: &Terrain, camera: &Camera) -> usize {
    assert_still(&mut Verifier::new(gpu(), terrain, LodPath::Gpu).unwrap(), camera, &bound(0.05));
    on_far_side(
        &Selector::on_gpu(gpu(), terrain)
            .unwrap()
            .select(camera, &bound(0.05), Extent::InView)
            .unwrap()
            .mesh,
    )
}

fn from(x: f64, z: f64) -> Camera {
    camera([x, 1280.0, z], [1800.0, 1280.0, 700.0])
}

#[test]
fn the_far_side_is_coarse_unless_its_underside_can_show() {
    let whole = Terrain::new(ridge(|_, _| false)).unwrap();
    let hidden = far_vertices(&whole, &from(500.0, 1100.0));
    let pierced =
        Terrain::new(ridge(|col, row| (70..90).contains(&col) && (100..160).contains(&row)))
            .unwrap();
    for (terrain, camera) in [
        (&whole, from(500.0, 990.0)),
        (&whole, from(-300.0, 1020.0)),
        (&pierced, from(500.0, 1100.0)),
    ] {
        let shown = far_vertices(terrain, &camera);
        assert!(shown > 5 * hidden.max(100), "{camera:?}: {shown} {hidden}");
    }
    assert_smooth(
        &mut Verifier::new(gpu(), &whole, LodPath::Gpu).unwrap(),
        &from(1000.0, 1370.0),
        Stitch::Insert,
    );
}

#[test]
fn the_upper_side_is_drawn_however_the_grid_and_the_picture_are_mirrored() {
    let down = camera([1280.0, 1200.0, 1300.0], [1280.0, 1280.0, 1000.0]);
    for [across, along] in [[10.0, -10.0], [10.0, 10.0], [-10.0, -10.0], [-10.0, 10.0]] {
        let mut dem = ridge(|_, _| false);
        let [x, y] = [across, along].map(|step| 1280.0 - 128.0 * step);
        dem.meta.georeference.geotransform = Some([x, across, 0.0, y, 0.0, along]);
        let terrain = Terrain::new(dem).unwrap();
        let plain = down.to_matrix(terrain.placement(), [1.0, 1e5], Depth::Standard).unwrap();
        let mut mirrored = plain;
        mirrored.clip_from_world = DMat4::from_scale(dvec3(-1.0, 1.0, 1.0)) * plain.clip_from_world;
        for path in [LodPath::Gpu, LodPath::Cpu] {
            let mut renderer = Renderer::new(gpu(), &terrain, path).unwrap();
            for camera in [&down as &dyn Viewpoint, &plain, &mirrored] {
                renderer.render(camera, &bound(1.0), &Style::plain(Light::default())).unwrap();
                let middle_m = at(&renderer.depth().unwrap(), 160, 90);
                assert!(
                    (150.0..200.0).contains(&middle_m),
                    "{across} {along} {path:?}: {middle_m}"
                );
            }
        }
    }
}

#[test]
fn no_sky_shows_through_land_that_is_seen_edge_on() {
    let dem = Dem::from_fn([513, 513].into(), 10.0, |col, row| 0.02 * random(col, row, 1));
    let mut renderer = Renderer::new(gpu(), &Terrain::new(dem).unwrap(), LodPath::Gpu).unwrap();
    let mut pinholes = 0;
    for y in (2000..3600).step_by(40).map(f64::from) {
        let level = Camera {
            lens: Lens::Perspective { fov_deg: 20.0 },
            size: [300, 1000].into(),
            ..camera([300.0, y, 2.02], [1300.0, y + 33.0, 2.02])
        };
        renderer.render(&level, &bound(0.001), &Style::plain(Light::default())).unwrap();
        let depths = renderer.depth().unwrap().pixels;
        assert!(depths[0].is_nan() && !depths[depths.len() - 1].is_nan());
        let in_columns = depths.iter().zip(&depths[300..]);
        pinholes += in_columns.filter(|(over, under)| !over.is_nan() && under.is_nan()).count();
    }
    assert_eq!(pinholes, 0);
}

#[test]
fn it_is_so_on_an_ellipsoid_within_the_distance_of_the_border() {
    let mut dem = ridge(|_, _| false);
    dem.meta.georeference.ellipsoid = Some(Ellipsoid::WGS84);
    dem.meta.georeference.geotransform = Some([0.0, 1.8e-3, 0.0, 60.1, 0.0, -9e-4]);
    let terrain = Terrain::new(dem).unwrap().exaggerated(4.0).unwrap();
    let within = |z| Camera {
        lens: Lens::Perspective { fov_deg: 90.0 },
        ..camera([0.19, 59.985, z], [0.29, 59.985, 2500.0])
    };
    let near = |z| {
        assert_still(
            &mut Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap(),
            &within(z),
            &bound(0.05),
        );
        let mesh = Selector::on_cpu(&terrain)
            .unwrap()
            .select(&within(z), &bound(0.05), Extent::InView)
            .unwrap()
            .mesh;
        mesh.vertices
            .iter()
            .filter(|vertex| (130..146).contains(&vertex.at.x) && vertex.at.y.abs_diff(128) < 16)
            .count()
    };
    let (above, beneath) = (near(4400.0), near(4100.0));
    assert!(4 * above < beneath, "{above} {beneath}");
}

#[test]
fn the_check_exempts_only_what_is_hidden() {
    let terrain = Terrain::new(ridge(|_, _| false)).unwrap();
    let mesh = Selector::on_cpu(&terrain)
        .unwrap()
        .select(&from(500.0, 1100.0), &bound(0.05), Extent::InView)
        .unwrap()
        .mesh;
    let error_px = |camera: Camera, mesh: &Mesh| {
        let projection = camera.projection(terrain.placement()).unwrap();
        mesh_error(&Truth::new(&terrain, &projection).unwrap(), &projection, mesh).max_px
    };
    assert!(error_px(from(500.0, 1100.0), &mesh) <= 0.05);
    // From beneath the land, the same far side is in plain view.
    assert!(error_px(from(500.0, 990.0), &mesh) > 0.1);

    // Raised above the ridge, a hidden sample is drawn where it shows.
    let mut raised = mesh.clone();
    let spike = raised
        .vertices
        .iter_mut()
        .filter(|vertex| vertex.at.x > 140)
        .min_by_key(|vertex| vertex.at.y.abs_diff(128));
    spike.unwrap().offset += (1100.0 / terrain.placement().axes().z_axis.z) as f32;
    assert!(error_px(from(500.0, 1100.0), &raised) > 20.0);
}
