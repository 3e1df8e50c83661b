// Top-down selection, with one thread to a child of a split node. Twin of src/lod/cpu/select.rs.
//
// A dispatch is a stage of src/lod/stages.rs. A workgroup takes a batch of the nodes that the stage
// before split last, and carries them down the levels in a queue of its own.

// The stage's finest level, and its coarsest.
@group(1) @binding(0) var<storage, read> stage: vec2<u32>;
@group(0) @binding(BIND_FEEDBACK) var<storage, read_write> feedback: array<atomic<u32>>;

const MAX_BATCH_SIZE = 16u;

// A batch, its children and theirs, as in `selected`.
var<workgroup> queue: array<vec4<u32>, MAX_BATCH_SIZE * (1u + 4u + 16u)>;
var<workgroup> queued: atomic<u32>;
var<workgroup> plan: Plan;

struct Plan {
    levels: vec2<u32>,
    // Where the parents start in `selected`, and how many there are.
    parents_at: u32,
    parents: u32,
    // Where each of the finest levels starts in its list. Above those is only the root.
    first: vec4<u32>,
}

var<private> level: u32;

// Asks for a page round a slot's own: one of its four children, or of its four neighbours.
// src/lod/feedback.rs explains the priority.
fn ask(slot: u32, which: u32, excess: i32, needed: bool, in_view: bool) {
    let ahead = u32(clamp(i32(NEEDED) + excess, 0, i32(select(NEEDED / 2u, NEEDED - 1u, in_view))));
    let priority = select(ahead, NEEDED + u32(select(0, max(excess, 0), in_view)), needed);
    let index = slot * FEEDBACK_WORDS + which;
    if priority > atomicLoad(&feedback[index]) {
        atomicMax(&feedback[index], priority);
    }
}

// A midpoint on the page's border needs the page across, and weighs no more than that one's fade.
fn cap_at_borders(centre: vec2<i32>, place: Place, edges: vec4<u32>, excess: vec4<i32>, in_view: bool) -> vec4<u32> {
    let last = PAGE_SAMPLES - 2u;
    var sides = dot(vec4<u32>(place.local.yxyx == vec4(1u, last, last, 1u)), vec4(1u, 2u, 4u, 8u));
    sides |= select(0u, 2u, meets_across(level) && centre.x + (1 << level) == grid.cells.x);
    var capped = edges;
    for (; sides != 0u; sides &= sides - 1u) {
        let side = firstTrailingBit(sides);
        let across = wrapped(centre + (side_step(side) << vec2(level + 1u)), level);
        if has_node(across, level) {
            ask(place.slot, 4u + side, excess[side], edges[side] > 0u, in_view);
            let fade = find_page(page_slots, page_owning(across, level), level).fade;
            // FXC, the DirectX 12 compiler, rejects a store to a vector at a dynamic index.
            let is_side = vec4(side) == vec4(0u, 1u, 2u, 3u);
            capped = select(capped, min(capped, vec4(select(0u, fade, fade >= view.min_weight))), is_side);
        }
    }
    return capped;
}

// The page of a node's children, whose errors are no more than those of the edges that they touch.
fn request_children(place: Place, covered: u32, edges: vec4<u32>, excess: vec4<i32>, in_view: bool) {
    let has_land = (vec4(covered) & vec4(1u, 2u, 4u, 8u)) != vec4(0u);
    let worst = select(vec4(-i32(NEEDED)), min(excess, excess.wxyz), has_land);
    let needed = any(has_land & (min(edges, edges.wxyz) > vec4(0u)));
    let half = place.local / (PAGE_SAMPLES / 2u);
    ask(place.slot, (half.y * 3u) ^ half.x, max(max(worst.x, worst.y), max(worst.z, worst.w)), needed, in_view);
}

// Weighs a node's five vertices. If its centre exists, it is appended after `first`, and perhaps queued.
fn visit(centre: vec2<i32>, parent_cap: u32, first: u32, queues: bool) {
    let page = page_owning(centre, level);
    let resident = find_page(page_slots, page, level);
    let place = place_in(resident.slot, page, centre, level);
    let record = unpack_record(records[node_index(place)]);
    // The slot of a missing page has no land.
    if record.covered == 0u {
        return;
    }
    let bounds = bounds_of(centre, level, record);
    var excess = excess_of(bounds, level, record);
    if SHADING != SHADING_PIXEL {
        let of_light = light_excess(bounds, centre, place);
        excess = LogErrorRatio(max(excess.centre, of_light.centre), max(excess.edges, of_light.edges));
    }
    let in_view = min(frustum_weight(bounds), facing_weight(bounds, place));
    let own_weight = weights_of(vec4(excess.centre), min(min(parent_cap, resident.fade), in_view)).x;
    let own_edges = weights_of(excess.edges, own_weight);
    let edges = cap_at_borders(centre, place, own_edges, excess.edges, in_view == FULL);
    if level > 0u {
        request_children(place, record.covered, edges, excess.edges, in_view == FULL);
    }
    let weight = select(own_weight, FULL, level == grid.top_level);
    if weight == 0u {
        return;
    }
    atomicStore(&weights[weight_index(place)], stamped(weight));
    mark_split(place);
    let index = first + atomicAdd(&counters.selected[level], 1u);
    let entry = vec4(vec2<u32>(centre), edges.xz | (edges.yw << vec2(16u)));
    if index < view.capacity {
        selected[list_of(level) + index] = entry;
    }
    if queues && any(min(edges, edges.wxyz) > vec4(0u)) {
        queue[atomicAdd(&queued, 1u)] = entry;
    }
    if excess.centre > atomicLoad(&counters.worst[level]) {
        atomicMax(&counters.worst[level], excess.centre);
    }
}

// It reads only what earlier stages counted. After one that overflowed, there are no parents.
fn plan_stage() -> Plan {
    let above = stage.y + 1u;
    let ends = vec3(end_of(above), end_of(above + 1u), end_of(above + 2u));
    let parents = select(0u, atomicLoad(&counters.selected[above]), dot(ends, vec3(1u)) <= view.capacity);
    // The root has a parent of its own below, and the list that it is in may have a second level.
    let is_first = stage.y == grid.top_level;
    let first = select(ends, vec3(u32(stage.y - stage.x == STAGE_LEVELS), 0u, 0u), is_first);
    return Plan(stage, list_of(above) + ends.x - parents, select(parents, 1u, is_first), vec4(first, 0u));
}

fn visit_child(parent: vec4<u32>, corner: u32, first: u32, queues: bool) {
    let edges = edge_weights(parent);
    let step = corner_step(corner);
    let cap = min(select(edges.w, edges.y, step.x > 0), select(edges.x, edges.z, step.y > 0));
    let centre = vec2<i32>(parent.xy) + (step << vec2(level));
    if cap > 0u && has_node(centre, level) {
        visit(centre, cap, first, queues);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn select_stage(
    @builtin(local_invocation_index) thread: u32,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
) {
    if thread == 0u {
        plan = plan_stage();
    }
    let own = workgroupUniformLoad(&plan);
    if group.x == 0u && thread < STAGE_LEVELS {
        atomicStore(&counters.first[own.levels.x + thread], pick(own.first, thread));
    }
    let above_root = vec4(vec2<u32>(2 * root()), vec2(FULL | (FULL << 16u)));
    let batch = min((own.parents + groups.x - 1u) / groups.x, MAX_BATCH_SIZE);
    for (var start = group.x * batch; start < own.parents; start += groups.x * batch) {
        var end = min(batch, own.parents - start);
        if thread < end {
            queue[thread] = select(selected[own.parents_at + start + thread], above_root, own.levels.y == grid.top_level);
            atomicStore(&queued, end);
        }
        workgroupBarrier();
        var begin = 0u;
        for (var below = own.levels.y + 1u - own.levels.x; below > 0u; below--) {
            level = own.levels.x + below - 1u;
            for (var i = 4u * begin + thread; i < 4u * end; i += GROUP_SIZE) {
                visit_child(queue[i >> 2u], i & 3u, pick(own.first, below - 1u), below > 1u);
            }
            begin = end;
            end = workgroupUniformLoad(&queued);
        }
    }
}
