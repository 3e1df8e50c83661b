// Places a vertex between its edge and its true height. Twin of src/lod/cpu/morph.rs.
//
// A vertex of weight w is drawn (1 - w) of its own detail short of the true surface, plus half of
// what each end of its edge falls short. The loop walks up the triangles that hold the vertex,
// carrying each corner's share in it, and ends at the first whose apex is FULL.

@group(0) @binding(BIND_WEIGHTS) var<storage, read> weights: array<u32>;

struct Corner {
    at: vec2<i32>,
    height: i32,
    light: vec2<f32>,
    share: f32,
}

struct Morphed {
    // How far from its true position a vertex is drawn: in the world's metres on an ellipsoid, and
    // last in height steps.
    moved: vec4<f32>,
    // What `light_at` returns, morphed in the same way.
    light: vec2<f32>,
}

// Only vertices of the mesh are asked for, so the stamp is always this frame's.
fn weight_of(vertex: vec2<i32>, place: Place) -> u32 {
    let weight = weights[weight_index(place)] & ((1u << WEIGHT_BITS) - 1u);
    return select(weight, FULL, level_of(vertex) > grid.top_level);
}

fn corner_at(eye: Eye, sun: Sun, at: vec2<i32>, place: Place, share: f32) -> Corner {
    let height = height_at(place);
    return Corner(at, height, light_at(eye, sun, vec3(at, height), place), share);
}

fn choose(first: Corner, second: Corner, take_second: bool) -> Corner {
    return Corner(
        select(first.at, second.at, take_second),
        select(first.height, second.height, take_second),
        select(first.light, second.light, take_second),
        select(first.share, second.share, take_second),
    );
}

// Twice how far an edge's middle is from the vertex that splits it, as in `Morphed::moved`.
fn twice_off(eye: Eye, a: Corner, b: Corner, middle: Corner) -> vec4<f32> {
    var astray = vec4(0.0);
    if CURVED {
        let between = from_whole(eye, vec3(middle.at, middle.height));
        let to_a = pin4(from_whole(eye, vec3(a.at, a.height)) - between);
        astray = pin4(to_a + pin4(from_whole(eye, vec3(b.at, b.height)) - between));
    }
    return vec4(astray.xyz, f32(a.height + b.height - 2 * middle.height));
}

// An end of the edge that a vertex splits, which is always in that vertex's page.
fn end_at(eye: Eye, sun: Sun, at: vec2<i32>, middle: vec2<i32>, place: Place, share: f32) -> Corner {
    return corner_at(eye, sun, at, place_beside(place, sign(at - middle)), share);
}

fn morph(eye: Eye, sun: Sun, vertex: Corner, vertex_place: Place, vertex_weight: u32) -> Morphed {
    if vertex_weight == FULL {
        return Morphed(vec4(0.0), vertex.light);
    }
    let half = half_edge(vertex.at);
    var middle = vertex;
    var place = vertex_place;
    var a = end_at(eye, sun, vertex.at - half, vertex.at, place, 0.0);
    // Of the two triangles on the edge, the one nearer the origin always exists, if there are two.
    let across = select(half.yx, vec2(half.x, -half.y), all(half != vec2(0)));
    var apex = Corner(select(vertex.at - across, vertex.at + across, any(vertex.at < across)), 0, vec2(0.0), 0.0);
    var weight = vertex_weight;
    var offset = vec4(0.0);
    var turn = vec2(0.0);
    while weight < FULL {
        let b = end_at(eye, sun, 2 * middle.at - a.at, middle.at, place, middle.share * 0.5);
        let short = pin4(twice_off(eye, a, b, middle) * f32(FULL - weight));
        offset = pin4(offset + pin4(middle.share * short));
        if SHADING != SHADING_PIXEL {
            let unturned = pin2(pin2(pin2(a.light - middle.light) + pin2(b.light - middle.light)) * f32(FULL - weight));
            turn = pin2(turn + pin2(middle.share * unturned));
        }
        a.share += middle.share * 0.5;

        // The apex splits the next edge up, which starts at the older of a and b.
        place = place_of(apex.at);
        weight = weight_of(apex.at, place);
        middle = corner_at(eye, sun, apex.at, place, apex.share);
        let b_is_older = rank(b.at) > rank(a.at);
        apex = choose(b, a, b_is_older);
        a = choose(a, b, b_is_older);
    }
    return Morphed(offset * (0.5 / f32(FULL)), vertex.light + pin2(turn * (0.5 / f32(FULL))));
}

// A vertex of the draw: its column, row and true height, its weight, and where the morph takes it.
struct Placed {
    point: vec3<i32>,
    weight: u32,
    morphed: Morphed,
}

fn place_vertex(eye: Eye, sun: Sun, index: u32) -> Placed {
    let place = unpack_place(index);
    let vertex = corner_at(eye, sun, vertex_at(place), place, 1.0);
    let weight = weight_of(vertex.at, place);
    return Placed(vec3(vertex.at, vertex.height), weight, morph(eye, sun, vertex, place, weight));
}
