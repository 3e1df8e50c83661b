//! Small pictures, compared with those in `tests/files/snapshots` by FLIP, a model of what an eye
//! notices. `scripts/snapshots` updates them.

use std::path::Path;

use nv_flip::{DEFAULT_PIXELS_PER_DEGREE, FlipImageRgb8, FlipPool};
use terrafan::glam::UVec2;
use terrafan::{Camera, Dem, Ellipsoid, Image, LodSettings, Shading, Style, Terrain, Water};

use crate::bonnet;
use crate::support::{draw, mountains, sun};

const SIZE: UVec2 = UVec2::new(192, 108);
/// Drivers round and filter differently, by far less than these.
const MOST_MEAN: f32 = 0.015;
const MOST_OF_WORST_HUNDREDTH: f32 = 0.1;

/// The mean difference, and the least among the worst hundredth of the pixels.
fn difference(a: &[[u8; 4]], b: &[[u8; 4]]) -> [f32; 2] {
    let [a, b] = [a, b].map(|pixels| {
        let bytes = Vec::from_iter(pixels.iter().flat_map(|pixel| &pixel[..3]).copied());
        FlipImageRgb8::with_data(SIZE.x, SIZE.y, &bytes)
    });
    let mut pool = FlipPool::from_image(&nv_flip::flip(a, b, DEFAULT_PIXELS_PER_DEGREE));
    [pool.mean(), pool.get_percentile(0.99, false)]
}

fn is_alike([mean, worst]: [f32; 2]) -> bool {
    mean < MOST_MEAN && worst < MOST_OF_WORST_HUNDREDTH
}

fn picture(terrain: &Terrain, camera: Camera, shading: Shading, style: Style) -> Image<[u8; 4]> {
    draw(
        terrain,
        &Camera { size: SIZE, ..camera },
        &LodSettings { shading, ..LodSettings::default() },
        &style,
    )
    .0
}

fn assert_snapshot(name: &str, picture: &Image<[u8; 4]>) {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/files/snapshots/{name}.png"));
    if std::env::var_os("TERRAFAN_UPDATE_SNAPSHOTS").is_some() {
        picture.save_png(&path).unwrap();
    }
    let mut decoder = png::Decoder::new(std::io::Cursor::new(std::fs::read(&path).unwrap()));
    decoder.set_transformations(png::Transformations::ALPHA);
    let mut kept = vec![[0; 4]; picture.pixels.len()];
    decoder.read_info().unwrap().next_frame(kept.as_flattened_mut()).unwrap();
    let apart = difference(&kept, &picture.pixels);
    assert!(
        is_alike(apart),
        "{name} differs by {apart:?}; if that is meant, run scripts/snapshots"
    );
}

#[test]
fn mountains_by_day_and_at_dusk() {
    let (terrain, camera) = mountains();
    let by_day = picture(&terrain, camera, Shading::Pixel, Style::default());
    assert_snapshot("day", &by_day);
    assert_snapshot(
        "dusk",
        &picture(
            &terrain,
            camera,
            Shading::Pixel,
            Style { light: sun(20.0, 4.0), ..Style::default() },
        ),
    );
    // The comparison is close enough to notice a lost feature.
    let unshaded =
        picture(&terrain, camera, Shading::Pixel, Style { shadows: false, ..Style::default() });
    assert!(!is_alike(difference(&by_day.pixels, &unshaded.pixels)));
}

#[test]
fn a_flooded_map_in_degrees() {
    let mut dem = Dem::demo(257);
    dem.meta.georeference.geotransform = Some([7.0, 1e-3, 0.0, 46.0, 0.0, -7e-4]);
    dem.meta.georeference.ellipsoid = Some(Ellipsoid::WGS84);
    let terrain = Terrain::new(dem).unwrap();
    let style = Style {
        colours: "atlas".parse().ok(),
        contours_m: Some(500.0),
        water: Water::Level(900.0),
        ..Style::default()
    };
    assert_snapshot("map", &picture(&terrain, terrain.overview(60.0, SIZE), Shading::Pixel, style));
}

#[test]
fn a_glossy_bonnet() {
    let (terrain, (camera, light)) =
        (Terrain::new(bonnet::bonnet(257)).unwrap(), bonnet::view(SIZE));
    assert_snapshot("bonnet", &picture(&terrain, camera, Shading::Phong, Style::plain(light)));
}
