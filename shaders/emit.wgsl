// Appends each split node's fan to the index list, and fills in the indirect draws.
// Twin of src/lod/cpu/emit.rs.

@group(0) @binding(BIND_STATES) var states: texture_2d_array<u32>;
// Solid fans grow from the front, and fans that touch a hole from the back.
@group(0) @binding(BIND_INDICES) var<storage, read_write> indices: array<u32>;

fn weight_at(place: Place) -> u32 {
    return unstamped(atomicLoad(&weights[weight_index(place)]));
}

// The finest level that fits in the capacity with all those above it, and the pinned nodes below it.
fn finest_level() -> u32 {
    var total = end_of(0u) + end_of(1u) + end_of(2u) + atomicLoad(&counters.forced_total);
    var finest = 0u;
    for (; total > view.capacity; finest++) {
        total -= atomicLoad(&counters.selected[finest]) + atomicLoad(&counters.forced[finest]);
        total += pinned_count_at(finest);
    }
    return finest;
}

// One bit for each child that is split, and so draws its quadrant itself. They share a page.
fn split_children(centre: vec2<i32>, level: u32) -> u32 {
    let first = place_at_level(centre - (1 << (level - 1u)), level - 1u);
    let texel = node_texel(first);
    let layer = atlas_layer(first.slot);
    let stamps = vec4(
        textureLoad(states, texel, layer, 0).x,
        textureLoad(states, texel + vec2(1u, 0u), layer, 0).x,
        textureLoad(states, texel + vec2(1u, 1u), layer, 0).x,
        textureLoad(states, texel + vec2(0u, 1u), layer, 0).x,
    );
    return dot(vec4<u32>(stamps == vec4(view.stamp)), vec4(1u, 2u, 4u, 8u));
}

// The same for children at a level that was dropped.
fn pinned_children(centre: vec2<i32>, level: u32) -> u32 {
    var children = 0u;
    for (var corner = 0u; corner < 4u; corner++) {
        children |= u32(is_pinned(centre + (corner_step(corner) << vec2(level - 1u)), level - 1u)) << corner;
    }
    return children;
}

// The sides of a pinned node that have a midpoint, at a level that was dropped.
fn pinned_midpoints(centre: vec2<i32>, level: u32) -> u32 {
    var sides = 0u;
    for (var side = 0u; side < 4u; side++) {
        sides |= u32(is_midpoint_pinned(centre, level, side)) << side;
    }
    return sides;
}

// Whether the fan has the midpoint on a side, as that side's bit.
fn stitch(centre: vec2<i32>, level: u32, weight: u32, side: u32, midpoint: Place) -> u32 {
    if STITCH == STITCH_INSERT {
        return u32(weight_at(midpoint) > 0u) << side;
    }
    // The lesser of the two centres. The node across, if it is split, stores the same.
    let across = wrapped(centre + (side_step(side) << vec2(level + 1u)), level);
    var lesser = weight;
    if has_node(across, level) {
        lesser = min(weight, weight_at(place_at_level(across, level)));
    }
    atomicStore(&weights[weight_index(midpoint)], stamped(lesser));
    return u32(lesser > 0u) << side;
}

// Reserves `count` indices in one of the two draws.
fn reserve(count: u32, holed: bool) -> u32 {
    if holed {
        atomicAdd(&counters.holed.index_count, count);
        return atomicSub(&counters.holed.first_index, count) - count;
    }
    return atomicAdd(&counters.solid.index_count, count);
}

fn packed_corner(centre: vec2<i32>, level: u32, corner: u32) -> u32 {
    return pack_place(place_of(centre + (corner_step(corner) << vec2(level))));
}

// A record whose heights hold the morphed fan, give or take the bound. Under the paper's criteria
// there is no bound, so it is that of the first node up the tree that is not morphing.
fn drawn_range(centre: vec2<i32>, record: Record) -> Record {
    if CRITERION == CRITERION_BOUNDED {
        return record;
    }
    var level = level_of(centre);
    var place = place_at_level(centre, level);
    while weight_at(place) < FULL {
        level++;
        place = place_at_level(centre_of(centre >> vec2(level + 1u), level), level);
    }
    return unpack_record(records[node_index(place)]);
}

// Returns whether the node drew anything.
fn emit_fan(centre: vec2<i32>, finest: u32) -> bool {
    let level = level_of(centre);
    let place = place_at_level(centre, level);
    let weight = weight_at(place);
    let top = place_at_level(centre + (side_step(0u) << vec2(level)), level);
    let right = place_beside(place, side_step(1u));
    let bottom = place_beside(place, side_step(2u));
    let left = place_at_level(centre + (side_step(3u) << vec2(level)), level);
    var halved = stitch(centre, level, weight, 0u, top) | stitch(centre, level, weight, 1u, right)
        | stitch(centre, level, weight, 2u, bottom) | stitch(centre, level, weight, 3u, left);
    if WRAPS && level < finest {
        halved = pinned_midpoints(centre, level);
    }

    let record = unpack_record(records[node_index(place)]);
    let bounds = bounds_of(centre, level, drawn_range(centre, record));
    let seen = (view.cull == 0u) | (frustum_weight(bounds) == FULL);
    var quadrants = select(0u, record.covered, seen);
    if level > finest {
        quadrants &= ~split_children(centre, level);
    } else if WRAPS && level > 0u {
        quadrants &= ~pinned_children(centre, level);
    }
    if quadrants == 0u {
        return false;
    }

    // Side i runs from quadrant i to the next. A side with no midpoint is one triangle, counted
    // with the first halves; it touches a hole if either of its quadrants does.
    let following = (quadrants >> 1u) | ((quadrants & 1u) << 3u);
    let first_halves = quadrants | (following & ~halved);
    let second_halves = following & halved;
    let uncut = first_halves & ~halved;
    let touched = quadrants | uncut | ((uncut << 1u) & 15u) | (uncut >> 3u);
    var triangles = first_halves | (second_halves << 4u);
    var cursor = reserve(3u * countOneBits(triangles), (touched & ~record.whole) != 0u);

    let hub = pack_place(place);
    let midpoints = vec4(pack_place(top), pack_place(right), pack_place(bottom), pack_place(left));
    let corners = vec4(
        packed_corner(centre, level, 0u),
        packed_corner(centre, level, 1u),
        packed_corner(centre, level, 2u),
        packed_corner(centre, level, 3u),
    );
    for (; triangles != 0u; triangles &= triangles - 1u) {
        let i = firstTrailingBit(triangles);
        let midpoint = pick(midpoints, i);
        indices[cursor] = hub;
        indices[cursor + 1u] = select(pick(corners, i), midpoint, i >= 4u);
        indices[cursor + 2u] = select(pick(corners, i + 1u), midpoint, ((halved >> i) & 1u) == 1u);
        cursor += 3u;
    }
    return true;
}

// One thread to a split node.
@compute @workgroup_size(GROUP_SIZE)
fn emit(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let finest = finest_level();
    let lengths = selected_lengths();
    let selected_count = dot(lengths, vec3(1u));
    let listed_count = selected_count + atomicLoad(&counters.forced_total);
    // The lists may lack the pinned nodes of the levels that were dropped.
    let total = listed_count + select(0u, pinned_index_count(), finest > 0u);
    var fans = 0u;
    for (var i = id.x; i < total; i += groups.x * GROUP_SIZE) {
        var centre: vec2<i32>;
        if i < selected_count {
            centre = vec2<i32>(selected_at(lengths, i).xy);
        } else if !WRAPS || i < listed_count {
            centre = vertex_at(unpack_place(forced[i - selected_count]));
        } else {
            centre = pinned_centre(i - listed_count);
        }
        let level = level_of(centre);
        if select(level >= finest, (level < finest) & has_node(centre, level), WRAPS && i >= listed_count) {
            fans += u32(emit_fan(centre, finest));
        }
    }
    if fans > 0u {
        atomicAdd(&counters.fans, fans);
    }
}
