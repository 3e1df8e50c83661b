//! Each check passes on an honest frame, and catches a fault planted in it.

use terrafan::glam::IVec2;
use terrafan::verify::{
    Check, DepthError, Differences, JUMP_STEPS_PX, Outcome, RayCaster, Seams, Truth, Verifier,
    depth_error, differences, differing_records, incomplete_nodes, largest_jumps, mesh_error,
    seams,
};
use terrafan::{
    Camera, Criterion, Extent, Image, LodPath, LodSettings, Mesh, MeshVertex, Renderer, Selection,
    Selector, Style, Terrain,
};

use crate::support::{SMALL, bound, gpu, mountains, terrain};

fn select(terrain: &Terrain, camera: &Camera, settings: &LodSettings) -> Selection {
    Selector::on_cpu(terrain).unwrap().select(camera, settings, Extent::Whole).unwrap()
}

/// The index of a triangle that is in the picture and at least eight cells wide.
fn large_triangle(terrain: &Terrain, camera: &Camera, mesh: &Mesh) -> usize {
    let projection = camera.projection(terrain.placement()).unwrap();
    let is_large = |triangle: &[u32; 3]| {
        let corners = triangle.map(|index| mesh.vertices[index as usize]);
        let shown = corners
            .iter()
            .all(|vertex| projection.shows(projection.project(vertex.position(terrain))));
        let inland = corners
            .iter()
            .all(|vertex| vertex.at.min_element() > 0 && vertex.at.max_element() < 256);
        shown && inland && (corners[1].at - corners[2].at).abs().max_element() >= 8
    };
    mesh.solid.iter().position(is_large).unwrap()
}

#[test]
fn the_mesh_check_catches_a_moved_vertex_and_a_lost_triangle() {
    let (terrain, camera) = mountains();
    let projection = camera.projection(terrain.placement()).unwrap();
    let truth = Truth::new(&terrain, &projection).unwrap();
    let mut mesh = select(&terrain, &camera, &bound(2.0)).mesh;
    let honest = mesh_error(&truth, &projection, &mesh);
    assert!((1.0..=2.0).contains(&honest.max_px) && honest.missing == 0 && honest.samples > 10_000);

    let large = large_triangle(&terrain, &camera, &mesh);
    let vertex = &mut mesh.vertices[mesh.solid[large][0] as usize];
    vertex.offset = 4e6;
    let [drawn, wanted] =
        [vertex.position(&terrain), terrain.position(vertex.at).unwrap().unwrap()]
            .map(|p| projection.project(p));
    let planted_px = drawn.truncate().distance(wanted.truncate());
    assert!(planted_px > 4.0);
    assert!((mesh_error(&truth, &projection, &mesh).max_px / planted_px - 1.0).abs() < 1e-5);

    mesh.solid.remove(large);
    assert!(mesh_error(&truth, &projection, &mesh).missing > 0);
}

#[test]
fn the_seam_check_catches_a_crack_an_overlap_and_a_t_junction() {
    let (terrain, camera) = mountains();
    let honest = select(&terrain, &camera, &bound(2.0)).mesh;
    assert_eq!(seams(&terrain, &honest).unwrap(), Seams::default());
    let large = large_triangle(&terrain, &camera, &honest);

    let mut mesh = honest.clone();
    mesh.solid.push(mesh.solid[large]);
    assert_eq!(seams(&terrain, &mesh).unwrap(), Seams { open_edges: 3, t_junctions: 0 });

    let mut mesh = honest.clone();
    let [hub, start, end] = mesh.solid.remove(large);
    assert_eq!(seams(&terrain, &mesh).unwrap(), Seams { open_edges: 3, t_junctions: 0 });

    let middle = mesh.vertices.len() as u32;
    let at = (mesh.vertices[start as usize].at + mesh.vertices[end as usize].at) / 2;
    mesh.vertices.push(MeshVertex { at, ..mesh.vertices[0] });
    mesh.solid.extend([[hub, start, middle], [hub, middle, end]]);
    assert_eq!(seams(&terrain, &mesh).unwrap().t_junctions, 1);
}

#[test]
fn the_matrix_check_catches_an_orphan_and_an_unreached_neighbour() {
    let sea = terrain(65, 65, 1.0, |_, _| 0.0);
    let mut matrix = select(&sea, &sea.overview(60.0, SMALL), &bound(8.0)).matrix;
    let mut count = |centres: &[[i32; 2]]| {
        matrix.split = centres.iter().copied().map(IVec2::from).collect();
        incomplete_nodes(&matrix)
    };
    assert_eq!(count(&[[32, 32], [16, 16], [8, 8]]), 0);
    assert_eq!(count(&[[32, 32], [8, 8]]), 1);
    assert_eq!(count(&[[32, 32], [16, 16], [24, 8]]), 1);
    assert_eq!(count(&[[32, 32], [16, 16], [48, 16], [24, 8]]), 0);
}

/// The error of a picture of `drawn`, after `tamper`, when `truth` is what it should show.
fn picture_error(
    drawn: &Terrain,
    truth: &Terrain,
    camera: &Camera,
    tamper: impl FnOnce(&mut Image<f32>),
) -> DepthError {
    let mut renderer = Renderer::new(gpu(), drawn, LodPath::Gpu).unwrap();
    renderer.render(camera, &bound(1.0), &Style::plain(Default::default())).unwrap();
    let mut depth = renderer.depth().unwrap();
    tamper(&mut depth);
    let mesh = select(drawn, camera, &bound(1.0)).mesh;
    let projection = camera.projection(truth.placement()).unwrap();
    depth_error(
        &RayCaster::new(Truth::new(truth, &projection).unwrap()),
        &projection,
        &depth,
        &mesh,
        1.0,
        false,
    )
}

#[test]
fn the_depth_check_catches_one_wrong_pixel_and_one_pinhole() {
    let (terrain, camera) = mountains();
    let pixel = (150 * SMALL.x + 160) as usize;
    let honest = picture_error(&terrain, &terrain, &camera, |_| ());
    assert!((0.3..=1.0).contains(&honest.drawn_px) && (0.3..=1.0).contains(&honest.missing_px));
    assert!(
        picture_error(&terrain, &terrain, &camera, |depth| depth.pixels[pixel] *= 0.95).drawn_px
            > 2.0
    );
    assert!(
        picture_error(&terrain, &terrain, &camera, |depth| depth.pixels[pixel] = f32::NAN)
            .missing_px
            > 2.0
    );
}

#[test]
fn the_depth_check_catches_a_missing_spike_and_a_filled_hole() {
    let with_middle = |middle: f32| {
        terrain(65, 65, 10.0, |col, row| if (col, row) == (31, 31) { middle } else { 0.0 })
    };
    let (plain, camera) =
        (with_middle(0.0), crate::support::camera([315.0, 100.0, 120.0], [315.0, 335.0, 0.0]));
    assert!(picture_error(&plain, &with_middle(80.0), &camera, |_| ()).missing_px > 10.0);
    assert_eq!(
        picture_error(&plain, &with_middle(f32::NAN), &camera, |_| ()).drawn_px,
        f64::INFINITY
    );
}

#[test]
fn the_jump_check_catches_a_mesh_that_pops() {
    let (terrain, camera) = mountains();
    let mut lod = Selector::on_cpu(&terrain).unwrap();
    let truth = Truth::new(&terrain, &camera.projection(terrain.placement()).unwrap()).unwrap();
    let mut jumps = |morph| {
        largest_jumps(&mut lod, &truth, &camera, &LodSettings { morph, ..bound(8.0) }, 2000.0)
            .unwrap()
            .0
    };
    let sliding = jumps(true);
    assert!(sliding[0] > 0.01);
    assert!((0..3).all(|i| sliding[i] < 0.5 * JUMP_STEPS_PX[i]), "{sliding:?}");
    assert!(jumps(false).iter().all(|&jump_px| jump_px > 1.0));
}

#[test]
fn the_comparison_catches_one_changed_bit_of_each_kind() {
    let (terrain, camera) = mountains();
    let honest = select(&terrain, &camera, &bound(2.0));
    let after = |tamper: fn(&mut Selection)| {
        let mut copy = honest.clone();
        tamper(&mut copy);
        differences(&honest, &copy)
    };
    let none = Differences::default();
    assert_eq!(after(|_| ()), none);
    assert_eq!(
        after(|s| assert!(s.matrix.split.remove(&IVec2::splat(128)))),
        Differences { node_states: 1, ..none }
    );
    assert_eq!(after(|s| s.mesh.solid[9].swap(1, 2)), Differences { triangles: 2, ..none });
    assert_eq!(after(|s| s.mesh.solid.push(s.mesh.solid[9])), Differences { triangles: 1, ..none });
    assert_eq!(after(|s| s.mesh.vertices[9].weight ^= 1), Differences { vertices: 2, ..none });
    assert_eq!(
        after(|s| s.mesh.vertices[9].offset = s.mesh.vertices[9].offset.next_up()),
        Differences { vertices: 2, ..none }
    );

    let records = terrain.records().unwrap();
    let mut changed = records.clone();
    changed[77].edge_errors[2] *= 1.01;
    assert_eq!(
        [differing_records(&records, &records), differing_records(&records, &changed)],
        [0, 1]
    );
}

#[test]
fn a_report_fails_on_any_value_over_its_limit() {
    let (terrain, camera) = mountains();
    let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Cpu).unwrap();
    let report = verifier.check(&camera, &bound(1.0)).unwrap();
    assert!(report.checks.iter().all(|check| check.outcome() == Outcome::Pass), "{report}");
    for (i, wrong) in (0..report.checks.len()).flat_map(|i| [(i, 1.001), (i, f64::NAN)]) {
        let mut planted = report.clone();
        planted.checks[i] = Check { measured: wrong, ..report.checks[i].clone() };
        assert!(!planted.passed() && planted.to_string().contains("FAILED"));
    }

    let unproven = verifier
        .check_still(&camera, &LodSettings { criterion: Criterion::Vertex, ..bound(1.0) })
        .unwrap();
    assert!(unproven.passed() && unproven.checks[0].measured > 1.0);
    assert_eq!(unproven.checks[0].outcome(), Outcome::NoPromise);
}
