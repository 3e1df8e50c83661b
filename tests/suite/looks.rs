//! The natural look and its options, and which texels are worth loading.

use terrafan::glam::{DVec3, UVec2};
use terrafan::{
    Cache, Camera, Dem, Image, Lens, LodPath, LodSettings, Renderer, Style, Terrain, Water,
};

use crate::imagery::{QUADRANTS, quadrants};
use crate::site::{Site, assert_refused};
use crate::support::{at, bound, camera, draw, gpu, mountains, random, sun, terrain};

type Picture = Image<[u8; 4]>;

fn picture(terrain: &Terrain, camera: &Camera, style: &Style) -> Picture {
    draw(terrain, camera, &bound(1.0), style).0
}

/// Straight down on a point, with a pixel to each of these metres.
fn map(x: f64, y: f64, pixel_m: f64) -> Camera {
    Camera {
        lens: Lens::Perspective { fov_deg: 1.0 },
        ..camera([x, y, 90.0 * pixel_m / 0.5_f64.to_radians().tan()], [x, y, 0.0])
    }
}

fn grey() -> Style {
    Style { colours: Some("aaaaaa".parse().unwrap()), antialias: false, ..Style::default() }
}

fn largest_difference(a: &Picture, b: &Picture) -> u8 {
    a.pixels
        .as_flattened()
        .iter()
        .zip(b.pixels.as_flattened())
        .map(|(a, b)| a.abs_diff(*b))
        .max()
        .unwrap()
}

fn spread_along_row(picture: &Picture) -> u8 {
    let greens = (20..300).map(|x| at(picture, x, 90)[1]);
    greens.clone().max().unwrap() - greens.min().unwrap()
}

#[test]
fn whole_metres_leave_no_terraces_on_any_level() {
    let slope =
        terrain(1500, 600, 2.0, |col, row| ((col as f32 + row as f32 / 3.0) / 25.0).round());
    for pixel_m in [0.5, 2.0, 5.0] {
        let view = map(1500.0, 600.0, pixel_m);
        let [natural, plain] = [grey(), Style::plain(grey().light)]
            .map(|style| spread_along_row(&picture(&slope, &view, &style)));
        assert!(natural <= 4 && plain > 20, "{pixel_m}: {natural} {plain}");
    }
}

#[test]
fn pages_and_levels_meet_with_no_seam() {
    let dome = terrain(1025, 1025, 1.0, |col, row| {
        -((col as f32 - 512.0).powi(2) + (row as f32 - 512.0).powi(2)) / 4000.0
    });
    let view = Camera {
        lens: Lens::Perspective { fov_deg: 30.0 },
        ..camera([500.0, 20.0, 60.0], [520.0, 330.0, -30.0])
    };
    let (picture, depth) =
        draw(&dome, &view, &bound(1.0), &Style { light: sun(200.0, 50.0), ..grey() });
    let inner = (1..179)
        .flat_map(|y| (1..319).map(move |x| (x, y)))
        .filter(|&(x, y)| at(&depth, x, y - 1) < 400.0);
    let bend = |(x, y): (u32, u32)| {
        let green = |x, y| i32::from(at(&picture, x, y)[1]);
        (green(x - 1, y) + green(x + 1, y) - 2 * green(x, y))
            .abs()
            .max((green(x, y - 1) + green(x, y + 1) - 2 * green(x, y)).abs())
    };
    assert!(inner.clone().count() > 20_000);
    assert!(inner.map(bend).max().unwrap() <= 2);
}

#[test]
fn distant_land_does_not_shimmer() {
    let rough = terrain(2049, 1025, 1.0, |col, row| 0.7 * random(col, row, 5));
    let mean_change = |pixel_m: f64| {
        let [a, b] = [0.0, 0.25]
            .map(|px| picture(&rough, &map(1024.0 + px * pixel_m, 512.0, pixel_m), &grey()));
        a.pixels.iter().zip(b.pixels).map(|(a, b)| f64::from(a[1].abs_diff(b[1]))).sum::<f64>()
            / a.pixels.len() as f64
    };
    let (near, far) = (mean_change(1.0), mean_change(5.0));
    assert!(far < 1.5 && 3.0 * far < near, "{near} {far}");
}

#[test]
fn colours_contours_and_water_are_at_the_heights_asked_for_whatever_the_exaggeration() {
    // A pixel is a metre of height, and the picture's first is at 40.
    let ramp = terrain(401, 401, 100.0, |col, _| col as f32 + 0.001 * (col % 2) as f32)
        .exaggerated(2.0)
        .unwrap();
    let (view, high) = (map(20_000.0, 20_000.0, 100.0), sun(90.0, 80.0));
    let row = |style: Style| {
        let picture = picture(&ramp, &view, &Style { light: high, ..style });
        Vec::from_iter((0..320).map(|x| at(&picture, x, 90)))
    };
    let coloured = row(Style {
        colours: Some("#ff0000, #00FF00".parse().unwrap()),
        colour_range_m: Some([100.0, 200.0]),
        ..grey()
    });
    assert!(
        coloured[55][0] > 200
            && coloured[165][1] > 200
            && coloured[110][0].abs_diff(coloured[110][1]) < 8,
        "{coloured:?}"
    );

    let lined = row(Style { contours_m: Some(50.0), ..grey() });
    let inked =
        Vec::from_iter((0..320).filter(|&x| lined[x][1] + 25 < lined[0][1]).map(|x| x + 40));
    assert_eq!(inked, [50, 100, 150, 200, 250, 300, 350]);
    assert!(lined[210][1] + 15 < lined[160][1]);

    let flooded = row(Style { water: Water::Level(150.5), ..grey() });
    assert_eq!(
        flooded.iter().position(|&[red, _, blue, _]| i32::from(blue) - i32::from(red) < 25),
        Some(111)
    );
}

#[test]
fn a_sea_that_is_recorded_as_zero_is_water_only_on_a_known_earth() {
    let mut dem =
        Dem::from_fn([200, 200].into(), 30.0, |col, _| (col as f32 - 100.0).max(0.0) * 3.0);
    let is_blue = |dem: &Dem, water| {
        let [red, green, blue, _] = at(
            &picture(
                &Terrain::new(dem.clone()).unwrap(),
                &map(3000.0, 3000.0, 15.0),
                &Style { water, ..Style::default() },
            ),
            60,
            90,
        );
        blue > green && green > red
    };
    assert!(!is_blue(&dem, Water::Sea));
    dem.meta.georeference.epsg = Some(32610);
    assert!(is_blue(&dem, Water::Sea) && !is_blue(&dem, Water::Dry));
}

#[test]
fn the_sky_and_the_haze_follow_the_sun() {
    let (terrain, view) =
        (mountains().0, camera([10_000.0, -30_000.0, 3000.0], [10_000.0, 10_000.0, 3000.0]));
    let under = |azimuth_deg, elevation_deg| {
        picture(
            &terrain,
            &view,
            &Style { light: sun(azimuth_deg, elevation_deg), ..Style::default() },
        )
    };
    let [dawn, behind, noon, night] = [(0.0, 2.0), (180.0, 2.0), (180.0, 60.0), (0.0, -20.0)]
        .map(|(azimuth, elevation)| at(&under(azimuth, elevation), 140, 78));
    assert!(
        dawn[0] > dawn[2]
            && dawn[0] > behind[0] + 30
            && noon[2] > noon[0] + 15
            && 2 * night[1] < noon[1],
        "{dawn:?} {behind:?} {noon:?} {night:?}"
    );
}

#[test]
fn antialiasing_softens_silhouettes_and_outlines_and_parts_leave_no_mark() {
    let disc = terrain(300, 300, 1.0, |col, row| {
        if (col as f32 - 150.0).hypot(row as f32 - 150.0) < 120.0 { 0.0 } else { f32::NAN }
    });
    let shades = |antialias| {
        let picture = picture(
            &disc,
            &map(150.0, 150.0, 1.7),
            &Style { antialias, colours: Some("000000".parse().unwrap()), ..Style::default() },
        );
        let (land, void) = (at(&picture, 160, 90)[2], at(&picture, 2, 2)[2]);
        picture
            .pixels
            .iter()
            .filter(|pixel| pixel[2].abs_diff(land).min(pixel[2].abs_diff(void)) > 8)
            .count()
    };
    assert!(shades(false) == 0 && shades(true) > 200);

    let terrain = Terrain::new(Dem::demo(1025)).unwrap();
    let view = terrain.overview(60.0, UVec2::new(480, 270));
    let [whole, in_parts] = [1024, 10].map(|mib| {
        let mut renderer = Renderer::with_memory(
            gpu(),
            &terrain,
            LodPath::Gpu,
            terrafan::GpuMemory::from_mib(mib).unwrap(),
        )
        .unwrap();
        assert_eq!(
            renderer.render(&view, &bound(1.0), &Style::default()).unwrap().parts > 1,
            mib < 100
        );
        renderer.picture().unwrap()
    });
    let differing =
        whole.pixels.iter().zip(&in_parts.pixels).filter(|(a, b)| a[1].abs_diff(b[1]) > 24).count();
    assert!(differing < 200, "{differing}");
}

#[test]
fn imagery_lies_where_it_was_draped_at_any_resolution() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache { folder: folder.path().into(), ..Cache::default() };
    for (cells, pixels, is_finer) in [(40, 900, true), (1200, 24, false)] {
        std::fs::write(folder.path().join("a.png"), quadrants(pixels, pixels)).unwrap();
        let bare = Terrain::new(Dem::from_fn(
            UVec2::splat(cells + 1),
            1000.0 / f64::from(cells),
            |_, _| 0.0,
        ))
        .unwrap();
        let draped = bare.with_imagery(folder.path().join("a.png"), &cache, &mut |_| ()).unwrap();
        assert_eq!(draped.imagery().unwrap().info().shift > 0, is_finer);
        let middle = draped.placement().world_from_grid(DVec3::splat(f64::from(cells) / 2.0));
        let (pixel_m, reach) = if is_finer { (0.5, 5) } else { (4.0, 14) };
        let picture = picture(
            &draped,
            &map(middle.x, middle.y, pixel_m),
            &Style { light: sun(0.0, 40.0), ..Style::default() },
        );
        for (i, expected) in (0..).zip(QUADRANTS) {
            let shown = at(
                &picture,
                160 - reach + i % 2 * (2 * reach - 1),
                90 - reach + i / 2 * (2 * reach - 1),
            );
            assert!(
                shown.iter().zip(expected).all(|(shown, expected)| shown.abs_diff(expected) < 40),
                "{cells}, {i}: {shown:?}"
            );
        }
    }
}

#[test]
fn flat_or_unlit_land_loads_less_and_looks_the_same() {
    // Rough land that falls to the east, and land that is almost level.
    let falling = terrain(1025, 1025, 1.0, |col, row| 0.2 * random(col, row, 1) - col as f32);
    let level = terrain(1025, 1025, 1.0, |col, row| 1e-3 * random(col, row, 1));
    let view = Camera { size: UVec2::splat(600), ..map(512.0, 512.0, 5.0) };
    let frame = |terrain: &Terrain, style: Style, max_shading_error| {
        let mut renderer = Renderer::new(gpu(), terrain, LodPath::Gpu).unwrap();
        let stats = renderer
            .render(&view, &LodSettings { max_shading_error, ..bound(8.0) }, &style)
            .unwrap();
        (stats.gpu_bytes, renderer.picture().unwrap(), renderer)
    };
    let spared = |less: u64, all: u64| less + 50 * 4 * 129 * 129 < all;
    let [(unlit, dark, _), (lit, ..)] =
        [270.0, 90.0].map(|azimuth| frame(&falling, Style::plain(sun(azimuth, 20.0)), 4.0));
    assert!(spared(unlit, lit) && at(&dark, 300, 300)[0] == 56, "{unlit} {lit}");
    for style in [Style::plain(sun(270.0, 20.0)), grey()] {
        let [(less, coarse, _), (all, fine, mut renderer)] =
            [4.0, 0.0].map(|levels| frame(&level, style, levels));
        assert!(spared(less, all) && largest_difference(&coarse, &fine) <= 4, "{less} {all}");
        // Pages that are left from an earlier picture are not used.
        renderer.render(&view, &bound(8.0), &style).unwrap();
        assert!(renderer.picture().unwrap() == coarse);
    }
}

#[test]
fn the_options_reach_the_picture_or_are_refused() {
    let site = Site::new();
    let picture = |options: &str| {
        site.run(&format!("render dem.tif -o a.png --size 80x45 {options}"));
        site.read("a.png")
    };
    let all = [
        "--sun 255,19",
        "--colours viridis",
        "--water-level 600 --contours 50",
        "--no-shadows",
        "--no-antialias",
        "--shading phong --material glossy",
        "--debug level",
    ];
    assert_eq!(
        all.map(picture).into_iter().collect::<std::collections::HashSet<_>>().len(),
        all.len()
    );
    for (options, words) in [
        ("--colours mauve", "viridis"),
        ("--colours grey --colour-range 5,5", "two different"),
        ("--contours 0", "above zero"),
        ("--water-level nan", "finite"),
        ("--max-shading-error -1", "0 levels or more"),
        ("--sun 0,91", "elevation"),
        ("--look plain --contours 10", "--look plain"),
    ] {
        assert_refused(&mut site.command(&format!("render dem.tif -o b.png {options}")), 2, words);
    }
}
