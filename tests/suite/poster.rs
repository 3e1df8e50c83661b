//! Pictures that are larger than a texture.

use terrafan::glam::{DMat4, UVec2, dvec3};
use terrafan::{Band, Camera, Depth, LodPath, MatrixCamera, Renderer, Style};

use crate::app::APP;
use crate::site::{Site, assert_refused};
use crate::support::{at, bound, mountains};

#[test]
fn a_poster_has_no_seam_where_its_tiles_meet() {
    let (terrain, camera) = mountains();
    let mut renderer = Renderer::new(&APP.gpu, &terrain, LodPath::Gpu).unwrap();
    let style = Style { antialias: false, ..Style::default() };
    // Each is a strip of one large picture. A window in its middle is drawn again, in one piece.
    let large = Camera { size: UVec2::splat(8400), ..camera };
    let large = large.to_matrix(terrain.placement(), [1.0, 1e6], Depth::Reversed).unwrap();
    let middle_of = |size: UVec2| {
        let zoom = large.size.as_dvec2() / size.as_dvec2();
        let clip_from_world = DMat4::from_scale(dvec3(zoom.x, zoom.y, 1.0)) * large.clip_from_world;
        MatrixCamera { clip_from_world, size, ..large }
    };
    for (size, window) in [([8400, 24], [400, 24]), ([24, 8400], [24, 400])] {
        let (size, window) = (UVec2::from(size), UVec2::from(window));
        assert!(renderer.render(&middle_of(size), &bound(1.0), &style).is_err());
        let mut bands: Vec<Band> = Vec::new();
        let keep = |band| {
            bands.push(band);
            Ok(())
        };
        let stats =
            renderer.render_bands(&middle_of(size), &bound(1.0), &style, true, keep).unwrap();
        assert!(stats.parts >= 3 && stats.lod.error_bound_px == Some(1.0), "{stats:?}");
        assert_eq!(bands.iter().map(|band| band.picture.size.y).sum::<u32>(), size.y);

        renderer.render(&middle_of(window), &bound(1.0), &style).unwrap();
        let (picture, depth) = (renderer.picture().unwrap(), renderer.depth().unwrap());
        for (x, y) in (0..window.y).flat_map(|y| (0..window.x).map(move |x| (x, y))) {
            let in_poster = UVec2::new(x, y) + (size - window) / 2;
            let band = bands.iter().rfind(|band| band.top <= in_poster.y).unwrap();
            let (column, row) = (in_poster.x, in_poster.y - band.top);
            let (own, whole) = (at(&band.picture, column, row), at(&picture, x, y));
            assert!(
                (0..3).all(|i| own[i].abs_diff(whole[i]) <= 2),
                "{own:?} for {whole:?} at {in_poster}"
            );
            let ratio = at(band.depth.as_ref().unwrap(), column, row) / at(&depth, x, y);
            assert!((ratio - 1.0).abs() < 1e-3, "{ratio} at {in_poster}");
        }
    }
}

#[test]
fn render_writes_a_poster_and_its_depth_or_nothing() {
    let site = Site::new();
    site.run("render dem.tif -o wide.png --depth wide.tif --size 17000x20 --fov 0.1 --look plain");
    let png = png::Decoder::new(std::io::Cursor::new(site.read("wide.png"))).read_info().unwrap();
    let mut tiff =
        tiff::decoder::Decoder::new(std::io::Cursor::new(site.read("wide.tif"))).unwrap();
    assert_eq!([png.info().size(), tiff.dimensions().unwrap()], [(17_000, 20); 2]);

    assert_refused(
        &mut site.command("render dem.tif -o a.png --size 200000x10"),
        1,
        "131072 pixels",
    );
    let lost = "render dem.tif -o a.png --depth missing/a.tif --size 20x17000 --look plain";
    assert_refused(&mut site.command(lost), 1, "missing/a.tif");
    assert!(!site.0.path().join("a.png").exists());
}
