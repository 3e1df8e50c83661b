// Draws the triangles themselves. No vertex is shared, so each knows its triangle.

// The start of the frame's `Counters`, and its index list.
@group(0) @binding(BIND_COUNTERS) var<storage, read> draws: array<u32, 10>;
@group(0) @binding(BIND_INDICES) var<storage, read> indices: array<u32>;

override VIEW: u32 = VIEW_WIREFRAME;
override IS_HOLED: bool = false;

// In the order of `Step`, which docs/light.md names: black, green, yellow, blue, purple, cyan, orange,
// red and white.
const PALETTE = array(0x404040u, 0x3fb950u, 0xf0e442u, 0x2f5fd0u, 0xb565d9u, 0x56d4e9u, 0xf09a30u, 0xd9433bu, 0xe8e8e8u);

struct Traced {
    @builtin(position) @invariant clip: vec4<f32>,
    @location(0) grid: vec3<f32>,
    @location(1) local_m: vec3<f32>,
    @location(2) seen_m: vec3<f32>,
    @location(3) light: vec2<f32>,
    // Each corner's share in the point.
    @location(4) shares: vec3<f32>,
    // What the view shows of the triangle. src/render/layer/debug_mesh.rs makes the same on the CPU.
    @location(5) @interpolate(flat) tag: u32,
    // The same as a share of FULL, blended between the corners.
    @location(6) amount: f32,
}

fn traced(in: Varyings, index: u32, tag: u32) -> Traced {
    return Traced(in.clip, in.grid, in.local_m, in.seen_m, in.light, vec3<f32>(vec3(index % 3u) == vec3(0u, 1u, 2u)), tag, f32(tag) / f32(FULL));
}

@vertex
fn traced_vertex(@builtin(vertex_index) index: u32) -> Traced {
    // Direct3D counts from 0 where others count from the draw's first, which this evens out.
    let draw = 5u * u32(IS_HOLED);
    let own = draws[draw + 2u] + index % draws[draw];
    let first = own - index % 3u;
    let hub = vertex_at(unpack_place(indices[first]));
    var tag = level_of(hub);
    if VIEW == VIEW_STEP {
        tag = step_of(hub, vertex_at(unpack_place(indices[first + 1u])), vertex_at(unpack_place(indices[first + 2u])));
    }
    if VIEW == VIEW_TILES {
        let page = page_owning(hub, tag);
        tag |= (find_page(page_slots, page, tag).fade << 16u) | (((page.x ^ page.y) & 1u) << 8u);
    }
    let placed = place_vertex(scene.eye, scene.sun, indices[own]);
    if VIEW == VIEW_MORPH {
        tag = placed.weight;
    }
    return traced(project(placed.point, placed.morphed), index, tag);
}

@vertex
fn given_traced_vertex(@builtin(vertex_index) index: u32, given: Given, @location(3) tag: u32) -> Traced {
    return traced(project(given.point, Morphed(given.moved, given.light)), index, tag);
}

fn paint(index: u32) -> vec3<f32> {
    var palette = PALETTE;
    return unpack4x8unorm(palette[index % 9u]).zyx;
}

// In sRGB.
fn tint_of(tag: u32, amount: f32) -> vec3<f32> {
    let grey = vec3(0.62);
    if VIEW == VIEW_MORPH {
        return select(mix(paint(7u), paint(2u), amount), grey, amount > 0.999);
    }
    if VIEW == VIEW_FORCED {
        return select(grey, paint(6u), tag == 1u);
    }
    if VIEW == VIEW_ERROR {
        let within = mix(mix(paint(3u), paint(1u), saturate(2.0 * amount)), paint(2u), saturate(2.0 * amount - 1.0));
        return select(within, paint(7u), tag > FULL);
    }
    if VIEW == VIEW_TILES {
        let chequered = paint(tag & 255u) * (1.0 - 0.25 * f32((tag >> 8u) & 1u));
        return mix(vec3(1.0), chequered, f32(tag >> 16u) / f32(FULL));
    }
    if VIEW == VIEW_DIFFERENCES {
        return paint(select(1u, 7u, tag == 1u));
    }
    return paint(tag);
}

@fragment
fn traced_fragment(traced: Traced) -> @location(0) vec4<f32> {
    let in = Varyings(traced.clip, traced.grid, traced.local_m, traced.seen_m, traced.light);
    let pixel = footprint_of(in);
    let is_land = has_land(pixel.from_eye, in.clip.w);
    var colour = fragment_colour(in, pixel).rgb;
    let heights_px = 1.0 / max(fwidth(traced.shares), vec3(1e-9));
    let gaps_px = traced.shares * heights_px;
    var ink = saturate(1.0 - 1.2 * min(min(gaps_px.x, gaps_px.y), gaps_px.z));
    if VIEW != VIEW_WIREFRAME {
        colour = pow(tint_of(traced.tag, traced.amount), vec3(2.2)) * saturate(0.55 + colour);
        // Small triangles would be all edge.
        ink *= 0.6 * past(2.0, 8.0, min(min(heights_px.x, heights_px.y), heights_px.z));
    }
    return outlined(in, is_land, vec4(colour * (1.0 - 0.9 * ink), 1.0));
}
