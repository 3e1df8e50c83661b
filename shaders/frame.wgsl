// What select, constrain and emit write in a frame. src/lod/gpu/counters.rs explains the fields.

struct DrawArguments {
    index_count: atomic<u32>,
    instance_count: u32,
    first_index: atomic<u32>,
    base_vertex: i32,
    first_instance: u32,
}

struct Counters {
    solid: DrawArguments,
    holed: DrawArguments,
    fans: atomic<u32>,
    forced_total: atomic<u32>,
    raised_levels: atomic<u32>,
    first: array<atomic<u32>, MAX_LEVELS>,
    selected: array<atomic<u32>, MAX_LEVELS>,
    forced: array<atomic<u32>, MAX_LEVELS>,
    worst: array<atomic<i32>, MAX_LEVELS>,
}

override STITCH: u32 = STITCH_INSERT;

@group(0) @binding(BIND_COUNTERS) var<storage, read_write> counters: Counters;
// A vertex's weight, under the frame's stamp. Stamps rise, so an old weight loses to any new one.
@group(0) @binding(BIND_WEIGHTS) var<storage, read_write> weights: array<atomic<u32>>;
// The nodes that select split: the centre, then four edge weights. The levels of a stage are appended
// at once, so they take turns among three lists, each of `view.capacity` entries.
@group(0) @binding(BIND_SELECTED) var<storage, read_write> selected: array<vec4<u32>>;
// The packed places of the nodes that constrain split.
@group(0) @binding(BIND_FORCED) var<storage, read_write> forced: array<u32>;
// The Röttger matrix: a node is 1 when its texel holds the frame's stamp.
@group(0) @binding(BIND_STATES) var states_out: texture_storage_2d_array<r32uint, write>;

fn stamped(weight: u32) -> u32 {
    return (view.stamp << WEIGHT_BITS) | weight;
}

fn unstamped(word: u32) -> u32 {
    return max(word, stamped(0u)) & ((1u << WEIGHT_BITS) - 1u);
}

// Raises a vertex to at least `weight`, and returns the weight that it had.
fn raise(place: Place, weight: u32) -> u32 {
    return unstamped(atomicMax(&weights[weight_index(place)], stamped(weight)));
}

fn mark_split(place: Place) {
    textureStore(states_out, node_texel(place), atlas_layer(place.slot), vec4(view.stamp));
}

fn pick(values: vec4<u32>, i: u32) -> u32 {
    let pair = select(values.xy, values.zw, (i & 2u) != 0u);
    return select(pair.x, pair.y, (i & 1u) != 0u);
}

fn edge_weights(entry: vec4<u32>) -> vec4<u32> {
    return (entry.zzww >> vec4(0u, 16u, 0u, 16u)) & vec4(0xffffu);
}

// Under the paper's criteria, edge deletion lets no midpoint force the node across from it.
fn midpoints_force() -> bool {
    return CRITERION == CRITERION_BOUNDED || STITCH == STITCH_INSERT;
}

const_assert STAGE_LEVELS == 3u;

// Where a level ends in its list, whether it fitted or not.
fn end_of(level: u32) -> u32 {
    return atomicLoad(&counters.first[level]) + atomicLoad(&counters.selected[level]);
}

// Where the list of a level starts in `selected`.
fn list_of(level: u32) -> u32 {
    return level % STAGE_LEVELS * view.capacity;
}

// The lengths of the lists, with only the levels that fitted whole.
fn selected_lengths() -> vec3<u32> {
    var lengths = vec3(end_of(0u), end_of(1u), end_of(2u));
    for (var level = 0u; dot(lengths, vec3(1u)) > view.capacity; level++) {
        let is_own = vec3(level % STAGE_LEVELS) == vec3(0u, 1u, 2u);
        lengths = select(lengths, vec3(atomicLoad(&counters.first[level])), is_own);
    }
    return lengths;
}

// An entry of the lists, taken as one.
fn selected_at(lengths: vec3<u32>, i: u32) -> vec4<u32> {
    let is_past = vec2(i) >= vec2(lengths.x, lengths.x + lengths.y);
    return selected[i + dot(vec2<u32>(is_past), view.capacity - lengths.xy)];
}
