//! The mesh formats, read back, and the `mesh` command.

use std::collections::HashMap;

use serde_json::Value;
use terrafan::export::{MeshFormat, Model, ModelOptions, Region, Surface};
use terrafan::glam::{DVec3, UVec2, Vec2, Vec3, dvec3};
use terrafan::{Dem, Ellipsoid, ReadOptions, Terrain};

use crate::imagery::{QUADRANTS, quadrants};
use crate::mesh_checks::{rasterised_error_m, solid_volume};
use crate::site::{Site, assert_refused};

/// A file's triangles with Z up, and its origin and scale.
struct Local(Surface, [DVec3; 2]);

impl Local {
    fn in_input(mut self) -> Surface {
        let [origin, scale] = self.1;
        self.0.positions.iter_mut().for_each(|at| *at = origin + *at / scale);
        self.0
    }

    fn size(&self) -> DVec3 {
        let end = |pick| self.0.positions.iter().copied().reduce(pick).unwrap();
        end(DVec3::max as fn(_, _) -> _) - end(DVec3::min)
    }
}

/// The three numbers after each place where a word stands alone.
fn after<'a>(word: &'a str, text: &'a str) -> impl Iterator<Item = DVec3> {
    let words = Vec::from_iter(text.split_whitespace());
    (0..words.len()).filter_map(move |i| {
        let number = |step: usize| words.get(i + step)?.parse().ok();
        (words[i] == word).then(|| Some(dvec3(number(1)?, number(2)?, number(3)?)))?
    })
}

fn frame(text: &str) -> [DVec3; 2] {
    ["origin", "scale"].map(|word| after(word, text).next().unwrap())
}

struct Glb<'a>(Value, &'a [u8]);

impl<'a> Glb<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let word = |at: usize| bytemuck::pod_read_unaligned::<u32>(&bytes[at..at + 4]) as usize;
        assert!(bytes.starts_with(b"glTF") && word(8) == bytes.len());
        Self(serde_json::from_slice(&bytes[20..20 + word(12)]).unwrap(), &bytes[28 + word(12)..])
    }

    fn view(&self, index: &Value) -> &[u8] {
        let view = &self.0["bufferViews"][index.as_u64().unwrap() as usize];
        let [start, length] = ["byteOffset", "byteLength"].map(|key| view[key].as_u64().unwrap());
        &self.1[start as usize..][..length as usize]
    }

    fn list<T: bytemuck::Pod>(&self, name: &str) -> Vec<T> {
        let accessor = self.0.pointer(&format!("/meshes/0/primitives/0/{name}")).unwrap();
        let accessor = &self.0["accessors"][accessor.as_u64().unwrap() as usize];
        bytemuck::pod_collect_to_vec(self.view(&accessor["bufferView"]))
    }

    fn z_up(&self, name: &str) -> Vec<DVec3> {
        self.list(name).into_iter().map(|v: Vec3| Vec3::new(v.x, -v.z, v.y).as_dvec3()).collect()
    }
}

fn read(site: &Site, name: &str) -> Local {
    let bytes = site.read(name);
    match name.rsplit('.').next().unwrap() {
        "glb" => {
            let glb = Glb::new(&bytes);
            let extra =
                |key| serde_json::from_value(glb.0["asset"]["extras"][key].clone()).unwrap();
            let (positions, triangles) = (glb.z_up("attributes/POSITION"), glb.list("indices"));
            Local(Surface { positions, triangles }, ["origin", "scale"].map(extra))
        }
        "obj" => {
            let text = std::str::from_utf8(&bytes).unwrap();
            let triangles = after("f", text).map(|face| (face - 1.0).as_uvec3().into()).collect();
            Local(Surface { positions: after("v", text).collect(), triangles }, frame(text))
        }
        "stl" => {
            let (mut surface, mut known) = (Surface::default(), HashMap::new());
            for facet in bytes[84..].chunks(50) {
                let corners: [Vec3; 3] = bytemuck::pod_read_unaligned(&facet[12..48]);
                surface.triangles.push(corners.map(|at| {
                    *known.entry(at.to_array().map(f32::to_bits)).or_insert_with(|| {
                        surface.positions.push(at.as_dvec3());
                        surface.positions.len() as u32 - 1
                    })
                }));
            }
            assert_eq!(bytes[80..84], (surface.triangles.len() as u32).to_le_bytes());
            Local(surface, frame(std::str::from_utf8(&bytes[..80]).unwrap()))
        }
        _ => {
            let start = bytes.windows(11).position(|text| text == b"end_header\n").unwrap() + 11;
            let header = std::str::from_utf8(&bytes[..start]).unwrap();
            let count = |line: &str| line.strip_prefix("element vertex ")?.parse::<usize>().ok();
            let (vertices, faces) =
                bytes[start..].split_at(24 * header.lines().find_map(count).unwrap());
            let triangles =
                faces.chunks(13).map(|face| bytemuck::pod_read_unaligned(&face[1..])).collect();
            let positions = bytemuck::pod_collect_to_vec(vertices);
            let unit = |line: &str| line.strip_prefix("comment unit_m ")?.parse::<f64>().ok();
            let scale = DVec3::ONE.with_z(header.lines().find_map(unit).unwrap_or(1.0).recip());
            Local(Surface { positions, triangles }, [DVec3::ZERO, scale])
        }
    }
}

fn save(site: &Site, name: &str, model: &Model) -> Local {
    let path = site.0.path().join(name);
    model.save(&path, MeshFormat::of(&path).unwrap()).unwrap();
    read(site, name)
}

#[test]
fn every_format_keeps_the_bound_in_metres_feet_and_degrees() {
    let site = Site::new();
    let mut dem = Dem::demo(97);
    dem.values.iter_mut().for_each(|value| *value = value.round());
    // The sizes are those of 96 cells. A degree at 60° north is 55,800 m by 111,412 m.
    for (numbers, unit_m, ellipsoid, size_m) in [
        ([5e5, 30.0, 0.0, 4e6, 0.0, -30.0], 1.0, None, [2880.0; 2]),
        ([2345678.9, 10.1, 0.0, 654321.7, 0.0, 10.1], 0.3048, None, [295.534; 2]),
        (
            [-122.7, 0.001, 0.0, 60.0485, 0.0, -0.001],
            1.0,
            Some(Ellipsoid::WGS84),
            [5356.8, 10695.6],
        ),
    ] {
        let place = &mut dem.meta.georeference;
        (place.geotransform, place.unit_m, place.ellipsoid) = (Some(numbers), unit_m, ellipsoid);
        let terrain = Terrain::new(dem.clone()).unwrap();
        let whole = Region::whole(&terrain);
        let surface = Surface::within(&terrain, 10.0, whole, u32::MAX).unwrap();
        let model = Model::of_terrain(surface, &terrain, &ModelOptions::default()).unwrap();
        for name in ["a.ply", "a.glb", "a.obj", "a.stl"] {
            let local = save(&site, name, &model);
            assert!(
                name == "a.ply" || local.size().truncate().abs_diff_eq(size_m.into(), 0.2),
                "{name}"
            );
            let error_m = rasterised_error_m(&dem, &local.in_input(), whole);
            assert!((9.5..=10.0 + 1e-9).contains(&error_m), "{name} in {numbers:?}: {error_m}");
        }
        assert_eq!(model.rounding_over_m(10.0), None);
        assert_eq!(model.rounding_over_m(0.0).is_some(), numbers[1] != 30.0);
    }
}

#[test]
fn a_plain_surface_keeps_its_origin_unless_that_is_far() {
    let site = Site::new();
    for (offset, moves) in [(2.0, false), (5e6, true)] {
        let positions = [DVec3::X, DVec3::Y, DVec3::Z].map(|at| at * 0.7 + offset).to_vec();
        let model =
            Model::new(Surface { positions: positions.clone(), triangles: vec![[0, 1, 2]] });
        for name in ["a.glb", "a.obj", "a.stl"] {
            let local = save(&site, name, model.as_ref().unwrap());
            assert_eq!(local.1[0] != DVec3::ZERO, moves);
            let read = local.in_input().positions;
            assert!(read.iter().zip(&positions).all(|(a, b)| a.distance(*b) < 1e-6), "{name}");
        }
    }
}

#[test]
fn a_glb_has_normals_and_the_imagery_in_its_place() {
    let site = Site::new();
    std::fs::write(site.0.path().join("map.png"), quadrants(300, 250)).unwrap();
    site.run("bake dem.tif --imagery map.png -o dem.tfan --lod cpu");
    site.run("mesh dem.tif --imagery map.png -o a.glb --max-error-m 1");
    site.run(
        "mesh dem.tfan -o b.glb --max-error-m 1 --region -2700,-2200,-1500,-1100 --texture-px 200",
    );
    for (name, sides) in [("a.glb", 300..2000), ("b.glb", 100..201)] {
        let (bytes, surface) = (site.read(name), read(&site, name).in_input());
        let glb = Glb::new(&bytes);
        let png = std::io::Cursor::new(glb.view(&glb.0["images"][0]["bufferView"]));
        let mut reader = png::Decoder::new(png).read_info().unwrap();
        let mut rgb = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut rgb).unwrap();
        let size = UVec2::from(reader.info().size());
        assert!(sides.contains(&size.max_element()), "{size}");

        let (normals, uvs) =
            (glb.z_up("attributes/NORMAL"), glb.list::<Vec2>("attributes/TEXCOORD_0"));
        for ((at, normal), uv) in surface.positions.iter().zip(normals).zip(uvs) {
            let (from_middle, texel) =
                (*at - dvec3(-2100.0, -1750.0, 0.0), (uv * size.as_vec2()).as_uvec2());
            if from_middle.truncate().abs().min_element() > 40.0 {
                let quadrant =
                    usize::from(from_middle.x > 0.0) + 2 * usize::from(from_middle.y < 0.0);
                assert_eq!(
                    rgb[3 * (texel.y * size.x + texel.x) as usize..][..3],
                    QUADRANTS[quadrant][..3]
                );
                let of_cone = (from_middle.truncate().normalize() * 0.4).extend(1.0).normalize();
                assert!(normal.dot(of_cone) > 0.98 && normal.is_normalized(), "{at}: {normal}");
            }
        }
    }
    assert!(site.run("mesh dem.tfan -o a.obj --max-error-m 1")[1].contains("only a .glb"));
}

#[test]
fn the_command_needs_no_device_and_makes_a_print() {
    let site = Site::new();
    let dem = Dem::open(site.0.path().join("dem.tif"), &ReadOptions::default()).unwrap();
    let whole = Region::whole(&Terrain::new(dem.clone()).unwrap());
    let mut command = site.command("mesh dem.tif -o a.ply --max-error-m 3");
    assert!(command.env("WGPU_BACKEND", "none").status().unwrap().success());
    assert!((2.5..3.000_001).contains(&rasterised_error_m(&dem, &read(&site, "a.ply").0, whole)));

    for (name, unit_mm) in [("a.stl", 1.0), ("a.obj", 1.0), ("a.glb", 1000.0)] {
        let options = "--max-error-m 0 --solid --size-mm 177 --base-mm 4 --exaggeration 2";
        let [_, note] = site.run(&format!("mesh dem.tif -o {name} {options}"));
        // At the equator, a Web Mercator unit is 0.993306 m from north to south.
        assert!(note.contains("177.0 x 146.0 x 97.6 mm"), "{note}");
        let local = read(&site, name);
        assert!((local.size() * unit_mm).abs_diff_eq(dvec3(177.0, 146.016, 97.6), 1e-3), "{name}");
        assert!(solid_volume(&local.0) > 0.0 && local.0.positions.iter().all(|at| at.z >= 0.0));
    }
    site.run(
        "mesh dem.tif -o b.ply --lod cpu --solid --base-m 50 --region -2700,-2200,-1500,-1100",
    );
    assert_eq!(read(&site, "b.ply").size().truncate(), [1230.0, 1140.0].into());
    assert!(solid_volume(&read(&site, "b.ply").0) > 50.0 * 1230.0 * 1140.0);
}

#[test]
fn wrong_calls_and_empty_meshes_write_nothing() {
    let site = Site::new();
    for (options, status, words) in [
        ("a.fbx", 2, ".ply or .glb or .obj or .stl"),
        ("a.glb --max-error-m -1", 2, "0 or more"),
        ("a.glb --max-error-m 1 --eye 0,0,900", 2, "cannot be used with"),
        ("a.ply --max-error-m 1 --size-mm 100", 2, "input's coordinates"),
        ("a.stl --max-error-m 1 --solid --base-mm 3", 2, "--size-mm"),
        ("a.stl --max-error-m 1 --size-mm 1e300", 2, "size and base"),
        ("a.glb --max-error-m 1 --texture-px 0", 2, "texture"),
        ("a.glb --max-error-m 1 --region 0,0,10,10", 2, "lies off the terrain"),
        ("a.glb --max-error-m 1 --region -2390,-1110,-2380,-1100", 1, "only holes"),
    ] {
        assert_refused(&mut site.command(&format!("mesh dem.tif -o {options}")), status, words);
    }
    assert_eq!(std::fs::read_dir(site.0.path()).unwrap().count(), 1);
}

#[test]
fn a_bound_that_the_floats_of_a_format_cannot_hold_is_an_error() {
    let site = crate::site::Site::new();
    let mut command = site.command("mesh dem.tif -o out.stl --max-error-m 1e-9");
    crate::site::assert_refused(&mut command, 1, "write a .ply");
    assert!(!site.0.path().join("out.stl").exists());
    site.run("mesh dem.tif -o out.ply --max-error-m 1e-9");
}
