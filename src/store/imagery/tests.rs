//! What the renderer relies on in the pages.

use glam::{IVec2, UVec2, Vec4, ivec2};

use super::light::{from_texel, to_texel};
use super::*;
use crate::geo::page::{SAMPLES_IN_PAGE, positions};
use crate::{Cache, Metadata};

const SIDE: i32 = PAGE_SAMPLES as i32;

fn noise(at: IVec2) -> u32 {
    ((at.x * 7919 + at.y * 104_729) as u32).wrapping_pow(3).wrapping_mul(0x9E37_79B1)
}

/// Warps a picture, with a world file if one is given, onto a grid of 1 m cells.
fn warp(samples: UVec2, size: IVec2, world: Option<&str>, pixel: impl Fn(IVec2) -> u32) -> Imagery {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("picture.png");
    let mut encoder =
        png::Encoder::new(std::fs::File::create(&path).unwrap(), size.x as u32, size.y as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fastest);
    let bytes = Vec::from_iter(positions(size).flat_map(|at| pixel(at).to_le_bytes()));
    encoder.write_header().unwrap().write_image_data(&bytes).unwrap();
    world.iter().for_each(|text| std::fs::write(path.with_extension("pgw"), text).unwrap());
    let drape = Drape::new(&path, &Metadata::plain(samples, 1.0)).unwrap();
    drape.warp(&Cache { folder: folder.path().into(), limit_bytes: 0 }, &mut |_| ()).unwrap()
}

/// A level's texels up to the far borders of its last pages, having checked that pages agree.
fn level(imagery: &Imagery, level: u32) -> impl Fn(IVec2) -> u32 {
    let count = Page::count(imagery.quadtree(), level);
    let size = count * (SIDE - 1) + 1;
    let mut all = vec![None; size.element_product() as usize];
    for index in positions(count) {
        let texels = imagery.page(Page { level, index }).unwrap();
        let texels = texels.unwrap_or(vec![0; SAMPLES_IN_PAGE]);
        for (local, texel) in positions(IVec2::splat(SIDE)).zip(texels) {
            let at = index * (SIDE - 1) + local;
            let first = *all[(at.y * size.x + at.x) as usize].get_or_insert(texel);
            assert_eq!(first, texel, "texel {at} of level {level}");
        }
    }
    move |at| all[(at.y * size.x + at.x) as usize].unwrap()
}

#[test]
fn pages_share_borders_and_each_level_is_the_tent_of_the_one_below() {
    // Turned by 30°, with pixels that are five times as long as wide, and partly off the grid.
    let world = "0.433\n0.25\n1.25\n-2.165\n-40\n300\n";
    let imagery = warp(UVec2::new(334, 297), ivec2(700, 150), Some(world), noise);
    let tree = imagery.quadtree();
    assert_eq!((imagery.shift(), tree.cells), (2, ivec2(1332, 1184)));
    for k in 1..=tree.top_level {
        let (finer, own) = (level(&imagery, k - 1), level(&imagery, k));
        let mut covered = 0;
        for at in positions(Page::count(tree, k) * (SIDE - 1) + 1) {
            let weighted = |step: IVec2| {
                let finer_at = (2 * at.min(tree.squares(k)) + step - 1)
                    .clamp(IVec2::ZERO, tree.squares(k - 1));
                from_texel(finer(finer_at)) * (1 << (step % 2).element_sum()) as f32 / 16.0
            };
            let expected = to_texel(positions(IVec2::splat(3)).map(weighted).sum::<Vec4>());
            let pairs = expected.to_le_bytes().into_iter().zip(own(at).to_le_bytes());
            let is_faint = expected.max(own(at)) >> 24 <= 1;
            assert!(is_faint || pairs.clone().all(|(a, b)| a.abs_diff(b) <= 1), "{at} of {k}");
            covered += usize::from(own(at) != 0);
        }
        assert!(covered > 0);
    }
}

#[test]
fn pixels_that_fall_on_texels_are_kept_exactly_and_the_edge_goes_on() {
    let (size, opaque) = (ivec2(1500, 900), |at| noise(at) | 0xff << 24);
    let imagery = warp(size.as_uvec2(), size, None, opaque);
    assert_eq!(imagery.shift(), 0);
    let texel = level(&imagery, 0);
    assert!(positions(ivec2(1537, 1025)).all(|at| texel(at) == opaque(at.min(size - 1))));
}

#[test]
fn black_and_white_mix_in_linear_light_and_hidden_colours_do_not_bleed() {
    let size = ivec2(1200, 1000);
    let chequer = |even: u32, odd: u32| {
        let pixel = |at: IVec2| if at.element_sum() % 2 == 0 { even } else { odd };
        level(&warp(size.as_uvec2(), size, None, pixel), 2)(ivec2(128, 128)).to_le_bytes()
    };
    assert_eq!(chequer(0xff00_0000, 0xffff_ffff), [188, 188, 188, 255]);
    assert_eq!(chequer(0x0000_ff00, 0xff00_00ff), [188, 0, 0, 128]);
}

#[test]
fn a_small_picture_on_a_huge_grid_costs_only_its_own_pages() {
    let world = "0.1\n0\n0\n-0.1\n700000.05\n300000.05\n";
    let imagery = warp(UVec2::splat(1 << 20), ivec2(100, 100), Some(world), |_| u32::MAX);
    let tree = imagery.quadtree();
    assert_eq!((imagery.shift(), tree.cells.x), (4, (1 << 24) - 16));
    let mut pages = vec![Page { level: tree.top_level, index: IVec2::ZERO }];
    // The picture is lost in the coarsest texels, but their page still leads to it.
    assert_eq!(imagery.page(pages[0]).unwrap(), Some(vec![0; SAMPLES_IN_PAGE]));
    for _ in 0..tree.top_level {
        let children = pages.iter().flat_map(|page| (0..4).map(|quadrant| page.child(quadrant)));
        pages = children.filter(|&page| imagery.page(page).unwrap().is_some()).collect();
        assert!((1..=9).contains(&pages.len()));
    }
    let middle = DVec2::new(700_004.5, f64::from(1 << 20) - 299_995.5);
    assert_eq!(imagery.colour_at(middle, 0).unwrap(), [255; 4]);
}

#[test]
fn pixels_that_are_finer_than_any_texel_are_averaged() {
    // Nine pixels to a texel each way, of which every third column is white.
    let world = format!("{0}\n0\n0\n-{0}\n100\n100\n", 1.0 / 144.0);
    let stripes = |at: IVec2| if at.x % 3 == 0 { u32::MAX } else { 0xff00_0000 };
    let imagery = warp(UVec2::splat(1 << 20), ivec2(720, 720), Some(&world), stripes);
    for step in 0..20 {
        let grid = DVec2::new(101.0 + f64::from(step) / 16.0, f64::from(1 << 20) - 98.0);
        let [grey, .., alpha] = imagery.colour_at(grid, 0).unwrap();
        assert!(alpha == 255 && grey.abs_diff(156) <= 12, "{grey}");
    }
}
