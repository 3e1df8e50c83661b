// What the bake keeps for a node, in 16 bytes. Twin of src/bake/record.rs, which has the layout.

struct Record {
    edge_errors: vec4<f32>,
    centre_error: f32,
    delta: f32,
    variance: f32,
    // One bit for each quadrant: it has a valid cell; it has only valid cells.
    covered: u32,
    whole: u32,
    low: i32,
    high: i32,
}

// The top bits of a float that is zero or at least one, rounded up.
fn encode(value: vec4<f32>, shift: vec4<u32>) -> vec4<u32> {
    let above_half = bitcast<vec4<u32>>(max(value, vec4(1.0))) - HALF_BITS;
    return select(((above_half - 1u) >> shift) + 1u, vec4(0u), value == vec4(0.0));
}

fn decode(code: vec4<u32>, shift: vec4<u32>) -> vec4<f32> {
    return select(bitcast<vec4<f32>>((code << shift) + HALF_BITS), vec4(0.0), code == vec4(0u));
}

const NODE_SHIFTS = vec4(ERROR_SHIFT, DELTA_SHIFT, VARIANCE_SHIFT, 0u);

fn pack_record(record: Record) -> vec4<u32> {
    let edges = encode(record.edge_errors, vec4(ERROR_SHIFT));
    let node = encode(vec4(record.centre_error, record.delta, record.variance, 0.0), NODE_SHIFTS);
    let bits = vec4(
        edges.x | (edges.y << 12u) | (record.covered << 24u) | (record.whole << 28u),
        edges.z | (edges.w << 12u),
        node.x | (node.y << 12u) | (node.z << 22u),
        u32(record.low >> RANGE_SHIFT) | (u32(record.high >> RANGE_SHIFT) << 16u),
    );
    return select(bits, vec4(0u), record.covered == 0u);
}

fn unpack_record(bits: vec4<u32>) -> Record {
    let edges = (bits.xxyy >> vec4(0u, 12u, 0u, 12u)) & vec4(0xfffu);
    let codes = (bits.zzzz >> vec4(0u, 12u, 22u, 0u)) & vec4(0xfffu, 0x3ffu, 0x3ffu, 0u);
    let node = decode(codes, NODE_SHIFTS);
    return Record(
        decode(edges, vec4(ERROR_SHIFT)),
        node.x,
        node.y,
        node.z,
        (bits.x >> 24u) & 15u,
        bits.x >> 28u,
        i32(bits.w & 0xffffu) << RANGE_SHIFT,
        ((i32(bits.w >> 16u) + 1) << RANGE_SHIFT) - 1,
    );
}
