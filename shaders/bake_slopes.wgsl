// Bakes vertex normals, and the tilts of nodes. Twin of src/bake/slopes.rs.

// The normals that are kept, then from `job.normals_at` one for each of `samples`.
@group(0) @binding(BIND_NORMALS) var<storage, read_write> normals: array<vec2<i32>>;
// Laid out as `records` is.
@group(0) @binding(BIND_TILTS) var<storage, read_write> tilts: array<vec4<u32>>;

// The mean slope of the valid cells round a sample. One thread to each sample of each tile.
@compute @workgroup_size(GROUP_SIZE)
fn bake_normals(@builtin(global_invocation_id) id: vec3<u32>) {
    let side = TILE_PITCH - 2u;
    let at = vec2(id.x % side, id.x / side);
    if at.y >= side {
        return;
    }
    pitch = i32(TILE_PITCH);
    middle = i32((id.y * TILE_PITCH + at.y + 1u) * TILE_PITCH + at.x + 1u);
    var sum = vec2(0);
    var count = 0u;
    for (var i = 0u; i < 4u; i++) {
        let cell = min(corner_step(i), vec2(0));
        let falling = height_at(cell + 1) - height_at(cell);
        let rising = height_at(cell + vec2(1, 0)) - height_at(cell + vec2(0, 1));
        let counts = (sample_at(cell) & VALID_CELL) != 0u;
        sum += select(vec2(0), vec2(falling + rising, falling - rising), counts);
        count += u32(counts);
    }
    let third = (sum >> vec2(2u)) + (sum >> vec2(4u)) + (sum >> vec2(6u));
    let normal = (sum << vec2(u32(count < 3u) + u32(count < 2u))) + select(vec2(0), third, count == 3u);
    normals[i32(job.normals_at) + middle] = normal;
    let kept = at >> vec2(FIRST_KEPT_NORMALS);
    if all(kept << vec2(FIRST_KEPT_NORMALS) == at) {
        let kept_side = (side >> FIRST_KEPT_NORMALS) + 1u;
        normals[(id.y * kept_side + kept.y) * kept_side + kept.x] = normal;
    }
}

// Twice the most and the least that the node's triangles rise over half of it, in one direction.
fn twice_rises(along: vec2<i32>) -> vec2<i32> {
    let aside = along.yx;
    let before = vec3(height_at(-along - aside), height_at(-along), height_at(aside - along));
    let between = vec3(height_at(-aside), height_at(vec2(0)), height_at(aside));
    let after = vec3(height_at(along - aside), height_at(along), height_at(along + aside));
    let first = vec4(2 * (between - before), 2 * between.y - before.x - before.z);
    let second = vec4(2 * (after - between), after.x + after.z - 2 * between.y);
    let most = max(first, second);
    let least = min(first, second);
    return vec2(max(max(most.x, most.y), max(most.z, most.w)), min(min(least.x, least.y), min(least.z, least.w)));
}

fn normal_at(offset: vec2<i32>) -> vec2<i32> {
    return normals[i32(job.normals_at) + middle + offset.y * pitch + offset.x];
}

// How far a normal is from the mean of those a step to either side, up to 9% too far.
fn off_line(at: vec2<i32>, step: vec2<i32>) -> f32 {
    let twice = abs(2 * normal_at(at) - normal_at(at - step) - normal_at(at + step));
    let less = min(twice.x, twice.y);
    return f32((max(twice.x, twice.y) + (less >> 1u) - (less >> 4u) + 1) >> 1u);
}

// A triangle's deviation is at most that of the node's nine normals, plus that of its children.
fn tilt_of(reach: i32, falls: bool, children: vec2<u32>, record: Record) -> vec4<u32> {
    let across = twice_rises(vec2(reach, 0));
    let down = twice_rises(vec2(0, reach));
    let twice = vec4(across.x, down.x, -across.y, -down.y);
    var rises = encode_rises(((twice - 1) >> vec4(job.level + 1u)) + 1);
    var own = vec4(0.0);
    var below = vec4(0.0);
    for (var i = 0u; i < 4u; i++) {
        let is_this = vec4(0u, 1u, 2u, 3u) == vec4(i);
        own = select(own, vec4(off_line(side_step(i) * reach, side_step(i).yx * reach)), is_this);
        let child = select(tilts[child_index(children, i)], vec4(0u), reach == 1);
        rises = max(rises, bytes_of(child.x));
        below = select(below, vec4(unpack_deviations(child.yz).centre), is_this);
    }
    let of_centre = max(off_line(vec2(0), vec2(reach, select(-reach, reach, falls))), largest(own));
    let deviations = Deviations(own + max(below, below.yzwx), of_centre + largest(below));
    let tilt = vec4(dot(rises, vec4(1u, 1u << 8u, 1u << 16u, 1u << 24u)), pack_deviations(deviations), 0u);
    return select(tilt, vec4(0u), record.covered == 0u);
}
