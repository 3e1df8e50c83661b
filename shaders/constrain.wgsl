// Raises every vertex to the weight of all that need it, which completes the Röttger matrix.
// Twin of src/lod/cpu/constrain.rs.
//
// Needs only point up the tree, so the rounds run from fine levels to coarse. Whichever thread
// raises a vertex carries its needs into the next round, and stops when it raises nothing. No thread
// waits for another, all rounds fit in one dispatch, and the result is the same in any order.

// Raises a centre, and lists its node if it was not split before.
fn raise_centre(centre: vec2<i32>, level: u32, weight: u32) -> bool {
    if !has_node(centre, level) {
        return false;
    }
    let place = place_at_level(centre, level);
    let before = raise(place, weight);
    if before == 0u {
        mark_split(place);
        atomicAdd(&counters.forced[level], 1u);
        // The list has room for every node that can be forced: see FORCED_PER_SELECTED.
        forced[atomicAdd(&counters.forced_total, 1u)] = pack_place(place);
    }
    return before < weight;
}

// Raises a midpoint, and its twin across a seam. Returns whether it rose.
fn raise_midpoint(midpoint: vec2<i32>, level: u32, weight: u32) -> bool {
    let at = wrapped(midpoint, level);
    var before = raise(place_at_level(at, level), weight);
    if meets_across(level) && (at.x == 0 || at.x == grid.cells.x) {
        before = min(before, raise(place_at_level(vec2(grid.cells.x - at.x, at.y), level), weight));
    }
    return before < weight;
}

// A round's nodes always lie in the 3×3 round an ancestor of the first: one bit for each.
fn bit_of(offset: vec2<i32>) -> u32 {
    return 1u << u32(offset.y * 4 + offset.x + 5);
}

// A node needs the two midpoints of its parent that are its corners, and they need the centres on
// both their sides. Returns those centres, as bits round `anchor`, where a midpoint rose.
fn raise_corners(node: vec2<i32>, level: u32, weight: u32, anchor: vec2<i32>) -> u32 {
    // The parent of the largest node across a seam is pinned, with its midpoints.
    if WRAPS && !meets_across(level + 1u) && !has_node(centre_of(node, level), level) {
        return 0u;
    }
    let parent = node >> vec2(1u);
    let outward = (node & vec2(1)) * 2 - 1;
    let sideways = vec2(outward.x, 0);
    let upright = vec2(0, outward.y);
    let centre = parent * 2 + 1;
    let rose_sideways = raise_midpoint((centre + sideways) << vec2(level + 1u), level + 1u, weight);
    let rose_upright = raise_midpoint((centre + upright) << vec2(level + 1u), level + 1u, weight);
    let offset = parent - anchor;
    return select(0u, bit_of(offset) | bit_of(offset + sideways), rose_sideways)
        | select(0u, bit_of(offset) | bit_of(offset + upright), rose_upright);
}

// Runs the rounds from the nodes in `first`. Returns a bit for each level at which a centre rose.
fn force(first_anchor: vec2<i32>, first_level: u32, first: u32, weight: u32) -> u32 {
    var anchor = first_anchor;
    var level = first_level;
    var round = first;
    var next_round = 0u;
    var raised_levels = 0u;
    while round != 0u {
        let bit = firstTrailingBit(round);
        round &= round - 1u;
        let node = anchor + vec2<i32>(vec2(bit & 3u, bit >> 2u)) - 1;
        // The root is always FULL, so a node that rises has a parent.
        if raise_centre(wrapped(centre_of(node, level), level), level, weight) {
            raised_levels |= 1u << level;
            next_round |= raise_corners(node, level, weight, anchor >> vec2(1u));
        }
        if round == 0u {
            round = next_round;
            next_round = 0u;
            anchor >>= vec2(1u);
            level++;
        }
    }
    return raised_levels;
}

// Raises a pinned node and its pinned midpoints. Other threads raise all that those need. Returns the
// level's bit if the centre rose.
fn raise_pinned(centre: vec2<i32>) -> u32 {
    let level = level_of(centre);
    if !has_node(centre, level) {
        return 0u;
    }
    for (var side = 0u; side < 4u; side++) {
        if is_midpoint_pinned(centre, level, side) {
            raise(place_at_level(centre + (side_step(side) << vec2(level)), level), FULL);
        }
    }
    return u32(raise_centre(centre, level, FULL)) << level;
}

// One thread to each side of a selected node, and to each pinned node.
@compute @workgroup_size(GROUP_SIZE)
fn constrain(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let lengths = selected_lengths();
    let total = dot(lengths, vec3(1u));
    var raised_levels = 0u;
    for (var i = id.x; i < 4u * total; i += groups.x * GROUP_SIZE) {
        let entry = selected_at(lengths, i >> 2u);
        let side = i & 3u;
        let weight = (select(entry.z, entry.w, side >= 2u) >> ((side & 1u) * 16u)) & 0xffffu;
        var centre = vec2<i32>(entry.xy);
        var level = level_of(centre);
        var needed = weight > 0u;
        if !midpoints_force() {
            // The node itself needs the parent's midpoints on its two outer sides.
            let parent = centre_of(centre >> vec2(level + 2u), level + 1u);
            needed = needed && level < grid.top_level && dot(centre - parent, side_step(side)) > 0;
            centre = parent;
            level++;
        }
        // This side's centre is heavy enough already; the far side's may not be.
        var first = 0u;
        if needed && raise_midpoint(centre + (side_step(side) << vec2(level)), level, weight) {
            first = bit_of(side_step(side));
        }
        raised_levels |= force(centre >> vec2(level + 1u), level, first, weight);
    }
    if WRAPS {
        for (var i = id.x; i < pinned_index_count(); i += groups.x * GROUP_SIZE) {
            raised_levels |= raise_pinned(pinned_centre(i));
        }
    }
    if raised_levels != 0u {
        atomicOr(&counters.raised_levels, raised_levels);
    }
}
