//! Models as people save them.

use terrafan::export::Surface;
use terrafan::tin::{Rules, read_model, simplify};

use super::measures::{corners, normal};
use super::models::assert_cube;
use super::shapes::cube;

fn read(name: &str, bytes: impl AsRef<[u8]>) -> terrafan::Result<Surface> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    read_model(folder.path().join(name))
}

fn assert_reads_a_cube(name: &str, bytes: impl AsRef<[u8]>) {
    assert_cube(&simplify(&read(name, bytes).unwrap(), 0.0, &Rules::default()).unwrap());
}

const OBJ: &str = "mtllib missing file.mtl\no top\nv -1 -1 1\nv 1 -1 1 0.5 0.5 0.5 1\nv 1 1 1 # note\n\tv  -1 1 1.0e0\n\
    vt 0.5\nvn 0 0 1\nusemtl a\ns 1\nf 1/1/1 2/1/1 3/1/1 4/1/1\ng rest\nv -1 -1 -1\nv 1 -1 -1\nv 1 1 -1\nv -1 1 -1\n\
    f -1//1 -2//1 -3//1 -4//1\nl 1 2 7\np 3\nusemtl b\nf 1 5 \\\n 6 2\nf 2 6 7 3\nf 3 7 8 4\nf 4 8 5\nf 4 5 1";

fn binary_stl(title: &str) -> Vec<u8> {
    let mut bytes = format!("{title:80}").into_bytes();
    bytes.extend(48_u32.to_le_bytes());
    for corners in corners(&cube(2)) {
        let numbers = [corners[0] * f64::NAN, corners[0], corners[1], corners[2]]
            .map(|at| at.as_vec3().to_array());
        bytes.extend(
            numbers.as_flattened().iter().flat_map(|number| number.to_le_bytes()).chain([0; 2]),
        );
    }
    bytes
}

fn text_stl() -> String {
    let facet = |corners: [_; 3]| {
        let lines = corners
            .map(|at: terrafan::glam::DVec3| format!("  vertex {:e} {} {}\n", at.x, at.y, at.z));
        format!(" facet normal nan 0 0\n outer loop\n{} endloop\n endfacet\n", lines.concat())
    };
    let facets = Vec::from_iter(corners(&cube(2)).map(facet));
    format!(
        "solid\n{}endsolid\n\nsolid Tür\n{}endsolid Tür\n",
        facets[..9].concat(),
        facets[9..].concat()
    )
}

fn ply(format: &str) -> Vec<u8> {
    let Surface { positions, triangles } = cube(2);
    let mut bytes = format!(
        "ply\nformat {format} 1.0\ncomment a scan\nelement vertex 26\nproperty float x\nproperty float y\nproperty float z\n\
         property uchar red\nelement face 48\nproperty list uchar uint vertex_index\nelement edge 0\nproperty int vertex1\nend_header\n"
    )
    .into_bytes();
    let word = |bits: u32| {
        if format == "binary_big_endian" { bits.to_be_bytes() } else { bits.to_le_bytes() }
    };
    for at in positions {
        match format {
            "ascii" => bytes.extend(format!("{} {} {} 7 \n", at.x, at.y, at.z).bytes()),
            _ => bytes.extend(
                at.to_array().into_iter().flat_map(|n| word((n as f32).to_bits())).chain([7]),
            ),
        }
    }
    for corners @ [a, b, c] in triangles {
        match format {
            "ascii" => bytes.extend(format!("3 {a} {b} {c}\n").bytes()),
            _ => bytes.extend([3].into_iter().chain(corners.into_iter().flat_map(word))),
        }
    }
    bytes
}

#[test]
fn every_way_of_saving_a_cube_gives_the_cube() {
    for (name, text) in [
        ("a.obj", OBJ.into()),
        ("a.STL", text_stl()),
        ("a.ply", String::from_utf8(ply("ascii")).unwrap()),
    ] {
        assert_reads_a_cube(name, &text);
        assert_reads_a_cube(name, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    assert_reads_a_cube("a.obj", OBJ.replace('\n', "\r"));
    assert_reads_a_cube("a.obj", [b"# Gr\xf6\xdfe\n", OBJ.as_bytes()].concat());
    assert_reads_a_cube("a.stl", text_stl().to_uppercase());
    assert_reads_a_cube("a.stl", binary_stl("solid but binary\n"));
    assert_reads_a_cube("a.stl", [binary_stl("solid with padding"), vec![0; 7]].concat());
    assert_reads_a_cube("a.dat", ply("binary_little_endian"));
    let big = ply("binary_big_endian");
    assert_reads_a_cube("a.ply", &big);
    let header = big.windows(11).position(|bytes| bytes == b"end_header\n").unwrap() + 11;
    let from_windows = String::from_utf8_lossy(&big[..header]).replace('\n', "\r\n");
    assert_reads_a_cube("a.ply", [from_windows.as_bytes(), &big[header..]].concat());
    let mut latin = big.clone();
    latin[big.windows(4).position(|bytes| bytes == b"scan").unwrap()] = 0xdf;
    assert_reads_a_cube("a.ply", latin);
}

#[test]
fn a_concave_face_keeps_its_shape_and_far_coordinates_their_digits() {
    let outline = [[2, 1], [1, 1], [1, 2], [0, 2], [0, 0], [1, 0], [2, 0]];
    let vertices = outline.map(|[x, y]| format!("v 60000{x}.001 0 500000{y}.001\n")).concat();
    let face = read("a.obj", vertices + "f 1 2 3 4 5 6 7").unwrap();
    assert!(face.triangles.len() == 5 && face.positions[0].z == 5_000_001.001);
    assert!(corners(&face).all(|corners| normal(corners).y < 0.0));
    assert!(
        (corners(&face).map(|corners| normal(corners).length()).sum::<f64>() - 6.0).abs() < 1e-6
    );
}

#[test]
fn a_fault_is_refused_with_its_place() {
    let ascii = String::from_utf8(ply("ascii")).unwrap();
    let faults: [(&str, Vec<u8>, &str); 12] = [
        ("a.obj", OBJ.replace("v 1 1 -1", "v 1,0 1,0 -1,0").into(), "line 15"),
        ("a.obj", OBJ.replace("f 2 6 7 3", "f 2 6 9 3").into(), "line 23"),
        ("a.obj", OBJ.replace("f 2 6 7 3", "f 2 x 7 3").into(), "line 23"),
        ("a.obj", OBJ.replace("v 1 1 -1", "v 1 nan -1").into(), "not finite"),
        ("a.obj", "v 0 0 0\nv 1 0 0\n".into(), "no faces"),
        ("a.obj", b"\xff\xfev\0".into(), "UTF-16"),
        ("a.stl", binary_stl("")[..600].into(), "facet 11"),
        ("a.stl", text_stl()[..600].into(), "facet"),
        ("a.ply", ply("binary_little_endian")[..700].into(), "not a whole PLY"),
        ("a.ply", ascii.replace("3 0 1 2\n", "3 0 1 26\n").into(), "face 1 "),
        ("a.ply", ascii.replace("face 48", "face 4000000000").into(), "too short"),
        ("a.tif", b"II*\0".into(), "must be an .obj"),
    ];
    for (name, bytes, words) in faults {
        let message = read(name, bytes).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(words), "{words}: {message}");
    }
}
