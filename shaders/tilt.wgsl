// What the bake keeps of a node's slopes. Twin of src/bake/tilt.rs, which has the layout.

struct Deviations {
    edges: vec4<f32>,
    centre: f32,
}

fn bytes_of(word: u32) -> vec4<u32> {
    return (vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u);
}

// Rises in steps for each cell, rounded up. The codes are in the same order as the rises.
fn encode_rises(rises: vec4<i32>) -> vec4<u32> {
    let bits = max(bitcast<vec4<u32>>(vec4<f32>(abs(rises))), vec4(HALF_BITS)) - HALF_BITS;
    let up = (bits + ((1u << RISE_SHIFT) - 1u)) >> vec4(RISE_SHIFT);
    return select(128u - (bits >> vec4(RISE_SHIFT)), 128u + up, rises > vec4(0));
}

fn unpack_rises(word: u32) -> vec4<f32> {
    let codes = vec4<i32>(bytes_of(word)) - 128;
    let sizes = decode(vec4<u32>(abs(codes)), vec4(RISE_SHIFT));
    return select(sizes, -sizes, codes < vec4(0));
}

fn pack_deviations(deviations: Deviations) -> vec2<u32> {
    let most = vec4(f32(MOST_DEVIATION));
    let edges = encode(min(deviations.edges, most), vec4(DEVIATION_SHIFT));
    let centre = encode(min(vec4(deviations.centre), most), vec4(DEVIATION_SHIFT)).x;
    return vec2(edges.x | (edges.y << 10u) | (edges.z << 20u), edges.w | (centre << 10u));
}

fn unpack_deviations(words: vec2<u32>) -> Deviations {
    let edges = (words.xxxy >> vec4(0u, 10u, 20u, 0u)) & vec4(0x3ffu);
    let shift = vec4(DEVIATION_SHIFT);
    return Deviations(decode(edges, shift), decode(vec4((words.y >> 10u) & 0x3ffu), shift).x);
}
