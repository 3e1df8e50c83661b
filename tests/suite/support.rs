//! What the tests share.

use std::sync::LazyLock;

use terrafan::glam::{DVec3, UVec2};
use terrafan::verify::{Check, Outcome, Unit, Verifier};
use terrafan::{
    Baker, Camera, Dem, Gpu, Image, Lens, Light, LodPath, LodSettings, Renderer, Stitch, Style,
    Terrain,
};

pub const SMALL: UVec2 = UVec2::new(320, 180);

pub fn gpu() -> &'static Gpu {
    static GPU: LazyLock<Gpu> =
        LazyLock::new(|| Gpu::new().unwrap_or_else(|error| panic!("{error}")));
    &GPU
}

/// Baked by the shaders, and checked against their twin.
pub fn terrain(
    width: u32,
    height: u32,
    cell_m: f64,
    height_m: impl Fn(u32, u32) -> f32 + Sync,
) -> Terrain {
    let dem = Dem::from_fn(UVec2::new(width, height), cell_m, height_m);
    let [on_gpu, on_cpu] = [Baker::Gpu(gpu().clone()), Baker::Cpu]
        .map(|baker| Terrain::bake(&mut &dem, &baker).unwrap());
    assert!(on_gpu.records().unwrap() == on_cpu.records().unwrap());
    on_gpu
}

pub fn camera(eye: [f64; 3], target: [f64; 3]) -> Camera {
    Camera {
        eye: DVec3::from_array(eye),
        target: DVec3::from_array(target),
        lens: Lens::Perspective { fov_deg: 60.0 },
        size: SMALL,
    }
}

/// Mountains of 257² samples, and a view from among them.
pub fn mountains() -> (Terrain, Camera) {
    (
        Terrain::new(Dem::demo(257)).unwrap(),
        camera([7000.0, 3000.0, 3600.0], [11000.0, 11000.0, 1500.0]),
    )
}

/// A still picture and its depth.
pub fn draw(
    terrain: &Terrain,
    camera: &Camera,
    settings: &LodSettings,
    style: &Style,
) -> (Image<[u8; 4]>, Image<f32>) {
    let mut renderer = Renderer::new(gpu(), terrain, LodPath::Gpu).unwrap();
    renderer.render(camera, settings, style).unwrap();
    (renderer.picture().unwrap(), renderer.depth().unwrap())
}

pub fn at<T: Copy>(image: &Image<T>, x: u32, y: u32) -> T {
    image.pixels[(y * image.size.x + x) as usize]
}

pub fn sun(azimuth_deg: f64, elevation_deg: f64) -> Light {
    Light { azimuth_deg, elevation_deg, ..Light::default() }
}

pub fn bound(max_error_px: f64) -> LodSettings {
    LodSettings { max_error_px, ..LodSettings::default() }
}

/// Four bounds, with and without the morph, under both stitches. A view takes each bound with one of
/// those, so that any four views in a row have all sixteen. `TERRAFAN_ALL_SETTINGS` gives each view all.
pub fn settings_for(view: usize) -> impl Iterator<Item = LodSettings> {
    let variants = [
        (true, Stitch::Insert),
        (true, Stitch::Delete),
        (false, Stitch::Insert),
        (false, Stitch::Delete),
    ];
    let of_bound =
        move |px| variants.map(|(morph, stitch)| LodSettings { morph, stitch, ..bound(px) });
    let takes_all = std::env::var_os("TERRAFAN_ALL_SETTINGS").is_some();
    let all = [0.5, 1.0, 4.0, 8.0].into_iter().flat_map(of_bound).enumerate();
    all.filter(move |(i, _)| takes_all || i % 4 == (view + i / 4) % 4).map(|(_, settings)| settings)
}

/// A repeatable number in 0..1 for each column, row and seed.
pub fn random(col: u32, row: u32, seed: u32) -> f32 {
    let mix = |bits: u32, more: u32| {
        (bits ^ (bits >> 15) ^ more).wrapping_mul(0x9E37_79B1).rotate_left(13)
    };
    (mix(mix(mix(mix(1, seed), col), row), 0) >> 8) as f32 / (1 << 24) as f32
}

/// Asserts that one frame, which may show no terrain, keeps every promise at the bound asked for. Returns its largest error as
/// a share of that bound.
pub fn assert_still(verifier: &mut Verifier, camera: &Camera, settings: &LodSettings) -> f64 {
    let report = verifier.check_still(camera, settings).unwrap();
    assert_eq!(report.count(Outcome::Fail), 0, "{camera:?}\n{settings:?}\n{report}");
    assert_eq!(report.stats.error_bound_px, Some(settings.max_error_px));
    let errors = report.checks.iter().filter(|check| check.unit == Unit::Pixels);
    errors.map(|check| check.measured / settings.max_error_px).fold(0.0, f64::max)
}

/// Asserts that the jumps at 8 px are within their limits, and returns them.
pub fn assert_smooth(verifier: &mut Verifier, camera: &Camera, stitch: Stitch) -> Vec<f64> {
    let checks = verifier.check_motion(camera, &LodSettings { stitch, ..bound(8.0) }).unwrap();
    assert!(
        checks.iter().all(|check| check.limit.is_some_and(|limit| check.measured <= limit)),
        "{camera:?}\n{stitch:?}\n{checks:#?}"
    );
    checks.iter().map(|check: &Check| check.measured).collect()
}
