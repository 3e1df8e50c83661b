// Gives vertices of the draw the positions that the vertex shader would, for export and checks.

// As `MeshVertex` in src/lod/mesh.rs. `weight` comes in as the vertex's index in the draw.
struct Vertex {
    column: i32,
    row: i32,
    height: i32,
    weight: u32,
    shift_m: array<f32, 3>,
    offset: f32,
    light: array<f32, 2>,
}

struct StartOfView {
    eye: Eye,
    sun: Sun,
}

@group(0) @binding(BIND_VIEW) var<uniform> view: StartOfView;
@group(0) @binding(BIND_VERTICES) var<storage, read_write> vertices: array<Vertex>;

@compute @workgroup_size(256)
fn morph_vertices(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= arrayLength(&vertices) {
        return;
    }
    let placed = place_vertex(view.eye, view.sun, vertices[id.x].weight);
    let at = placed.point;
    let moved = placed.morphed.moved;
    let light = array(placed.morphed.light.x, placed.morphed.light.y);
    vertices[id.x] = Vertex(at.x, at.y, at.z, placed.weight, array(moved.x, moved.y, moved.z), moved.w, light);
}
