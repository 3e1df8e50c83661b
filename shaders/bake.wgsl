// Bakes the records of one level from samples and the levels below. A team of threads measures
// each node, and its first thread finishes it.
// Twin of src/bake/cpu.rs and src/bake/node.rs.
//
// `records` starts with a place for each node's moments: its count of samples, their mean above the
// centre's height, and their variance. The job says where the rest lies.

struct Job {
    nodes: u32,
    level: u32,
    first_rises: u32,
    results_at: u32,
    children_at: u32,
    normals_at: u32,
    team: u32,
}

@group(0) @binding(BIND_SAMPLES) var<storage, read> samples: array<u32>;
@group(0) @binding(BIND_RECORDS) var<storage, read_write> records: array<vec4<u32>>;
@group(1) @binding(0) var<storage, read> job: Job;

// Where the node's centre is in `samples`, and the length of a row there.
var<private> middle: i32;
var<private> pitch: i32;

fn sample_at(offset: vec2<i32>) -> u32 {
    return samples[middle + offset.y * pitch + offset.x];
}

fn height_at(offset: vec2<i32>) -> i32 {
    return i32(sample_at(offset) & HEIGHT_MASK);
}

// The index of a child in a list whose rows are `children.y` long, with the first at `children.x`.
fn child_index(children: vec2<u32>, i: u32) -> u32 {
    let step = vec2<u32>(max(corner_step(i), vec2(0)));
    return children.x + step.y * children.y + step.x;
}

// A node's four edge triangles, and how far its two centre triangles lie below them at the centre.
// Distances are in height steps times `2 * reach`, which keeps them whole.
struct Planes {
    reach: i32,
    centre: i32,
    outward: vec4<i32>,
    along: vec4<i32>,
    bulge: i32,
}

struct Errors {
    edges: vec4<i32>,
    centre: i32,
}

// Planes over a node that is measured at `reach` points on each side of its centre.
fn planes_of(reach: i32, falls: bool) -> Planes {
    let corners = vec4(
        height_at(corner_step(0u) * reach),
        height_at(corner_step(1u) * reach),
        height_at(corner_step(2u) * reach),
        height_at(corner_step(3u) * reach),
    );
    let twice = 2 * height_at(vec2(0));
    let diagonal = select(corners.y + corners.w, corners.x + corners.z, falls);
    let outward = corners + corners.yzwx - twice;
    return Planes(reach, twice * reach, outward, corners.yzzw - corners.xywx, twice - diagonal);
}

// The errors of the triangles over one point, plus the `slack` of what lies between points.
fn measure(planes: Planes, at: vec2<i32>, height: i32, slack: i32, so_far: Errors) -> Errors {
    let ring = max(abs(at.x), abs(at.y));
    let inside = vec4(-at.y, at.x, at.y, -at.x) == vec4(ring);
    let off = 2 * planes.reach * height - planes.centre - ring * planes.outward - at.xyxy * planes.along;
    let off_edge = select(select(off.w, off.z, inside.z), select(off.y, off.x, inside.x), inside.x | inside.y);
    let off_centre = off_edge + (planes.reach - ring) * planes.bulge;
    return Errors(
        max(so_far.edges, select(vec4(0), vec4(abs(off_edge) + slack), inside)),
        max(so_far.centre, abs(off_centre) + slack),
    );
}

// Whole steps, rounded up even where a float is too coarse to hold them all.
fn to_steps(scaled: vec4<i32>, log2_scale: u32) -> vec4<f32> {
    let steps = min(((scaled - 1) >> vec4(log2_scale)) + 1, vec4(i32(HEIGHT_MASK)));
    return vec4<f32>(steps + (steps >> vec4(24u)));
}

fn with_errors(record: Record, errors: Errors, log2_scale: u32) -> Record {
    var result = record;
    result.edge_errors = max(record.edge_errors, to_steps(errors.edges, log2_scale));
    let edges = max(result.edge_errors.xy, result.edge_errors.zw);
    result.centre_error = max(max(edges.x, edges.y), to_steps(vec4(errors.centre), log2_scale).x);
    return result;
}

// All that a node takes from its own nine samples and its children, which are cells at a reach of 1.
fn inherit(reach: i32, children: vec2<u32>) -> Record {
    var record = Record();
    record.low = height_at(vec2(0));
    record.high = record.low;
    var child_errors = vec4(0.0);
    for (var i = 0u; i < 4u; i++) {
        let corner = height_at(corner_step(i) * reach);
        let next = height_at(corner_step((i + 1u) & 3u) * reach);
        let sample = sample_at(side_step(i) * reach);
        let midpoint = i32(sample & HEIGHT_MASK);
        record.low = min(record.low, min(corner, midpoint));
        record.high = max(record.high, max(corner, midpoint));
        if (sample & ON_SURFACE) != 0u {
            record.delta = max(record.delta, f32((abs(2 * midpoint - corner - next) + 1) >> 1u));
        }

        if reach == 1 {
            record.covered |= u32((sample_at(min(corner_step(i), vec2(0))) & VALID_CELL) != 0u) << i;
            record.whole = record.covered;
            continue;
        }
        let child = unpack_record(records[child_index(children, i)]);
        if child.covered != 0u {
            record.covered |= 1u << i;
            record.whole |= u32(child.whole == 15u) << i;
            record.low = min(record.low, child.low);
            record.high = max(record.high, child.high);
            record.delta = max(record.delta, child.delta);
            child_errors = select(child_errors, vec4(child.centre_error), vec4(0u, 1u, 2u, 3u) == vec4(i));
        }
    }
    record.edge_errors = max(child_errors, child_errors.yzwx);
    return record;
}

// What a thread has found in its part of a node: the errors, and sums of the samples' powers.
struct Found {
    errors: Errors,
    sums: vec4<f32>,
}

var<workgroup> found: array<Found, GROUP_SIZE>;

// What the team that starts at this thread has found.
fn pooled(thread: u32) -> Found {
    var all = found[thread];
    for (var i = thread + 1u; i < thread + job.team; i++) {
        let own = found[i];
        all.errors = Errors(max(all.errors.edges, own.errors.edges), max(all.errors.centre, own.errors.centre));
        all.sums = pin4(all.sums + own.sums);
    }
    return all;
}

// Small nodes are measured against every sample, some rows to a thread. `samples` holds tiles, and
// each level's records run tile after tile.
@compute @workgroup_size(GROUP_SIZE)
fn bake_exact(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = id.x >> firstTrailingBit(job.team);
    let member = thread & (job.team - 1u);
    let level = job.level;
    let bits = TILE_BITS - 1u - level;
    let tile = index >> (2u * bits);
    let node = vec2(index, index >> bits) & vec2((1u << bits) - 1u);
    let centre = centre_of(vec2<i32>(node), level) + 1;
    pitch = i32(TILE_PITCH);
    middle = (i32(tile) * pitch + centre.y) * pitch + centre.x;
    let reach = 1 << level;
    let falls = ((node.x + node.y) & 1u) == 0u;
    let planes = planes_of(reach, falls);
    let middle_height = height_at(vec2(0));

    // The last thread has the odd row too.
    let rows = (2 * reach) >> firstTrailingBit(job.team);
    let first = i32(member) * rows - reach;
    let end = first + rows + i32(member == job.team - 1u);
    var own = Found();
    for (var at = vec2(-reach, first); at.y < end; at = select(vec2(at.x + 1, at.y), vec2(-reach, at.y + 1), at.x == reach)) {
        let sample = sample_at(at);
        if (sample & ON_SURFACE) != 0u {
            let height = i32(sample & HEIGHT_MASK);
            own.errors = measure(planes, at, height, 0, own.errors);
            let above = f32(height - middle_height);
            own.sums = pin4(own.sums + vec4(1.0, above, pin(above * above), 0.0));
        }
    }
    found[thread] = own;
    workgroupBarrier();
    if member != 0u {
        return;
    }

    let all = pooled(thread);
    let sums = all.sums;
    let means = pin4(sums * reciprocal(max(sums.x, 1.0)));
    let children = vec2(job.children_at + 4u * (index - node.x) + 2u * node.x, 2u << bits);
    var record = with_errors(inherit(reach, children), all.errors, level + 1u);
    record.variance = max(pin(means.z - pin(means.y * means.y)), 0.0);
    records[job.results_at + index] = pack_record(record);
    tilts[job.results_at + index] = tilt_of(reach, falls, children, record);
    if level == EXACT_LEVELS - 1u {
        records[index] = bitcast<vec4<u32>>(vec4(sums.x, means.y, record.variance, 0.0));
    }
}

fn merge_moments(reach: i32, children: vec2<u32>) -> vec4<f32> {
    var counts = vec4(0.0);
    var means = vec4(0.0);
    var variances = vec4(0.0);
    for (var i = 0u; i < 4u; i++) {
        let child = bitcast<vec4<f32>>(records[child_index(children, i)]);
        // Each child is shifted in at the end, so they finish in order.
        counts = vec4(counts.yzw, child.x);
        means = vec4(means.yzw, pin(child.y + f32(height_at(corner_step(i) * reach / 2) - height_at(vec2(0)))));
        variances = vec4(variances.yzw, child.z);
    }
    let shares = pin4(counts * reciprocal(max(sum(counts), 1.0)));
    let mean = sum(pin4(shares * means));
    let apart = pin4(means - mean);
    return vec4(sum(counts), mean, sum(pin4(shares * pin4(variances + pin4(apart * apart)))), 0.0);
}

// Large nodes are measured at the corners of a lattice of smaller nodes, whose errors are the slack.
// The nodes make one row, with a workgroup to each. After their children come the children's moments,
// then the parts.
@compute @workgroup_size(GROUP_SIZE)
fn bake_merged(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let nodes = job.nodes;
    let index = group.x;
    let side = 1 << LATTICE_BITS;
    let reach = side / 2;
    pitch = i32(nodes) * side + 1;
    middle = reach * pitch + i32(index) * side + reach;
    let falls = (index & 1u) == job.first_rises;
    let planes = planes_of(reach, falls);
    let first_part = i32(job.children_at + 8u * nodes) + i32(index) * side;

    var errors = Errors();
    for (var i = i32(thread); i < side * side; i += i32(GROUP_SIZE)) {
        let part = vec2(i & (side - 1), i >> LATTICE_BITS);
        let record = unpack_record(records[first_part + part.y * (pitch - 1) + part.x]);
        if record.covered != 0u {
            let slack = i32(ceil(record.centre_error * f32(side)));
            for (var c = 0u; c < 4u; c++) {
                let corner = part - reach + max(corner_step(c), vec2(0));
                errors = measure(planes, corner, height_at(corner), slack, errors);
            }
        }
    }
    found[thread] = Found(errors, vec4(0.0));
    workgroupBarrier();
    if thread != 0u {
        return;
    }

    let all = pooled(thread);
    let children = vec2(job.children_at + 2u * index, 2u * nodes);
    let merged = merge_moments(reach, children + vec2(4u * nodes, 0u));
    var record = with_errors(inherit(reach, children), all.errors, LATTICE_BITS);
    record.variance = merged.z;
    records[job.results_at + index] = pack_record(record);
    tilts[job.results_at + index] = tilt_of(reach, falls, children, record);
    records[index] = bitcast<vec4<u32>>(merged);
}
