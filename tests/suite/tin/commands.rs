//! `mesh --tin` and `simplify`.

use terrafan::export::{MeshFormat, Model};
use terrafan::glam::{DVec3, dvec3};
use terrafan::tin::read_model;

use super::measures::{is_near, topology};
use super::shapes::{rock, welded};
use crate::site::{Site, assert_refused};

#[test]
fn mesh_writes_irregular_triangles_in_every_format() {
    let site = Site::new();
    let read = |name: &str| read_model(site.0.path().join(name)).unwrap();
    site.run("mesh dem.tif -o quadtree.ply --max-error-m 2");
    for name in ["a.ply", "a.obj", "a.stl", "a.glb"] {
        assert_eq!(site.run(&format!("mesh dem.tif -o {name} --max-error-m 2 --tin")), ["", ""]);
    }
    let surface = read("a.ply");
    assert!(2 * surface.triangles.len() < read("quadtree.ply").triangles.len());
    assert_eq!(topology(&surface), (0, 2));
    assert!(
        ["a.obj", "a.stl"].iter().all(|name| read(name).triangles.len() == surface.triangles.len())
    );

    site.run(
        "mesh dem.tif -o solid.stl --max-error-m 2 --tin --solid --region -2900,-2000,-2000,-1020",
    );
    assert_eq!(topology(&welded(super::measures::corners(&read("solid.stl")))), (0, 0));
    assert_refused(&mut site.command("mesh dem.tif -o b.ply --tin"), 2, "--max-error-m");
}

#[test]
fn simplify_keeps_a_distance_or_follows_a_camera() {
    let (site, original) = (Site::new(), rock(16, 1, 0.0));
    let read = |name: &str| read_model(site.0.path().join(name)).unwrap();
    Model::new(original.clone())
        .unwrap()
        .save(site.0.path().join("rock.stl"), MeshFormat::Stl)
        .unwrap();
    let [out, _] = site.run("simplify rock.stl -o a.obj --max-distance 0.02");
    let simple = read("a.obj");
    assert_eq!(out, format!("{} triangles, from 3072\n", simple.triangles.len()));
    assert!(simple.triangles.len() < 1000 && topology(&simple) == (2, 0));
    assert!(original.positions.iter().all(|&at| is_near(at, &simple, 0.02001)));
    site.run("simplify rock.stl -o a.glb --max-distance 0.02");

    let view = "--eye -3,-4,2 --target 0,0,0 --size 400x300 --sun 200,40 --max-error 3";
    site.run(&format!("simplify rock.stl -o shape.ply {view} --shading pixel"));
    site.run(&format!("simplify rock.stl -o lit.ply {view} --max-shading-error 8"));
    site.run(&format!("simplify rock.stl -o lit.obj {view} --max-shading-error 8"));
    let [shape, lit, obj] =
        ["shape.ply", "lit.ply", "lit.obj"].map(|name| read(name).triangles.len());
    assert!(2 * shape < lit && lit < 3072 && lit == obj, "{shape} {lit}");
    assert!(String::from_utf8_lossy(&site.read("lit.ply")).contains("property float nx"));
    assert!(String::from_utf8_lossy(&site.read("lit.obj")).contains("\nvn "));

    for (line, status, words) in [
        ("rock.stl -o b.ply", 2, "--max-distance"),
        ("rock.stl -o b.ply --max-distance -1", 2, "0 or more"),
        ("rock.stl -o b.ply --max-distance 1 --eye 1,2,3", 2, "--eye"),
        ("rock.stl -o b.ply --max-distance 1 --sharp-angle 0", 2, "sharp edge"),
        ("rock.stl -o b.ply --eye 1,2,3 --target 1,2,3", 2, "same point"),
        ("rock.stl -o rock.stl --max-distance 1", 2, "also the input"),
        ("none.obj -o b.ply --max-distance 1", 1, "none.obj"),
        ("dem.tif -o b.ply --max-distance 1", 1, "mesh --tin"),
    ] {
        assert_refused(&mut site.command(&format!("simplify {line}")), status, words);
    }
    assert!(!site.0.path().join("b.ply").exists());
}

#[test]
fn every_format_keeps_the_distance_beside_a_far_vertex_or_is_rejected() {
    let (site, mut original) = (Site::new(), rock(16, 1, 0.0));
    let get_path = |name: &str| site.0.path().join(name);
    let first = original.positions.len() as u32;
    original.positions.extend(DVec3::AXES.map(|axis| axis + dvec3(1e9 + 0.3, 0.0, 0.0)));
    original.triangles.push([first, first + 1, first + 2]);
    Model::new(original.clone()).unwrap().save(get_path("far.ply"), MeshFormat::Ply).unwrap();
    for name in ["a.ply", "a.obj"] {
        site.run(&format!("simplify far.ply -o {name} --max-distance 0.01"));
        let simplified = read_model(get_path(name)).unwrap();
        assert!(original.positions.iter().all(|&at| is_near(at, &simplified, 0.01)), "{name}");
    }
    for name in ["a.stl", "a.glb"] {
        let line = format!("simplify far.ply -o {name} --max-distance 0.01");
        assert_refused(&mut site.command(&line), 1, "32-bit floats");
        assert!(!get_path(name).exists());
    }

    // Floats near 30,000 are 0.002 apart, which is within the distance if room is left for it.
    original.positions.truncate(first as usize);
    original.positions.iter_mut().for_each(|at| at.x += 3e4);
    original.positions.extend(DVec3::AXES);
    Model::new(original.clone()).unwrap().save(get_path("wide.ply"), MeshFormat::Ply).unwrap();
    site.run("simplify wide.ply -o wide.stl --max-distance 0.01");
    let simplified = read_model(get_path("wide.stl")).unwrap();
    assert!(original.positions.iter().all(|&at| is_near(at, &simplified, 0.01)));
}
