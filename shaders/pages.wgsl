// Finds a sample or a node in the pyramid of pages. src/geo/page.rs describes the pyramid, and
// src/gpu/atlas.rs the tables and atlases.

@group(0) @binding(BIND_PAGE_SLOTS) var page_slots: texture_2d<u32>;
@group(0) @binding(BIND_SLOT_PAGES) var slot_pages: texture_2d<u32>;
@group(0) @binding(BIND_HEIGHTS) var heights: texture_2d_array<i32>;

// Both are zero for a page that is missing.
struct Resident {
    slot: u32,
    fade: u32,
}

// A sample within a page.
struct Place {
    slot: u32,
    local: vec2<u32>,
}

fn table_texel(index: u32) -> vec2<u32> {
    return vec2(index % TABLE_WIDTH, index / TABLE_WIDTH);
}

fn page_key(page: vec2<u32>, level: u32) -> vec2<u32> {
    return vec2(page.x, page.y | (level << LEVEL_SHIFT));
}

// Where a key is looked for, after some entries that held others.
fn table_entry(table: texture_2d<u32>, key: vec2<u32>, probes: u32) -> vec4<u32> {
    let last = TABLE_WIDTH * textureDimensions(table).y - 1u;
    let index = ((key.x * HASH_X + key.y * HASH_Y) >> countLeadingZeros(last)) + probes;
    return textureLoad(table, table_texel(index & last), 0);
}

fn ends_search(entry: vec4<u32>, key: vec2<u32>) -> bool {
    return all(entry.xy == key) | (entry.z == 0u);
}

fn find_page(table: texture_2d<u32>, page: vec2<u32>, level: u32) -> Resident {
    let key = page_key(page, level);
    var entry: vec4<u32>;
    var probes = 0u;
    loop {
        entry = table_entry(table, key, probes);
        probes++;
        continuing {
            break if ends_search(entry, key);
        }
    }
    return Resident(entry.z, entry.w);
}

// A sample on the border between two pages of a level belongs to the first.
fn page_owning(at: vec2<i32>, level: u32) -> vec2<u32> {
    return (max(vec2<u32>(at) >> vec2(level), vec2(1u)) - 1u) >> vec2(PAGE_BITS);
}

fn place_in(slot: u32, page: vec2<u32>, at: vec2<i32>, level: u32) -> Place {
    return Place(slot, (vec2<u32>(at) >> vec2(level)) - (page << vec2(PAGE_BITS)));
}

fn place_at_level(at: vec2<i32>, level: u32) -> Place {
    let page = page_owning(at, level);
    return place_in(find_page(page_slots, page, level).slot, page, at, level);
}

// The one place that owns a vertex's weight.
fn place_of(vertex: vec2<i32>) -> Place {
    return place_at_level(vertex, min(level_of(vertex), grid.top_level));
}

// A place in the same page.
fn place_beside(place: Place, step: vec2<i32>) -> Place {
    return Place(place.slot, vec2<u32>(vec2<i32>(place.local) + step));
}

fn vertex_at(place: Place) -> vec2<i32> {
    let key = textureLoad(slot_pages, table_texel(place.slot), 0).xy;
    let origin = (key & vec2((1u << LEVEL_SHIFT) - 1u)) << vec2(PAGE_BITS);
    return vec2<i32>((origin + place.local) << vec2(key.y >> LEVEL_SHIFT));
}

// A place in 32 bits: a vertex's index in the draw. Both coordinates share the low byte, so that
// neighbouring vertices do not evict each other from a direct-mapped vertex cache.
fn pack_place(place: Place) -> u32 {
    let spread = (place.local & vec2(15u)) | ((place.local & vec2(240u)) << vec2(4u));
    return (place.slot << 16u) | (spread.y << 4u) | spread.x;
}

fn unpack_place(packed: u32) -> Place {
    let spread = vec2(packed, packed >> 4u);
    return Place(packed >> 16u, (spread & vec2(15u)) | ((spread >> vec2(4u)) & vec2(240u)));
}

// Where a page starts in its layer of an atlas whose pages are `pitch` texels wide.
fn atlas_origin(slot: u32, pitch: u32) -> vec2<u32> {
    return (vec2(slot, slot / ATLAS_PAGES) & vec2(ATLAS_PAGES - 1u)) * pitch;
}

fn atlas_layer(slot: u32) -> u32 {
    return slot / (ATLAS_PAGES * ATLAS_PAGES);
}

fn height_at(place: Place) -> i32 {
    let texel = atlas_origin(place.slot, PAGE_SAMPLES) + place.local;
    return textureLoad(heights, texel, atlas_layer(place.slot), 0).x;
}

fn weight_index(place: Place) -> u32 {
    return (place.slot * PAGE_SAMPLES + place.local.y) * PAGE_SAMPLES + place.local.x;
}

// The index of the node whose centre is at `place`.
fn node_index(place: Place) -> u32 {
    let node = place.local >> vec2(1u);
    return (place.slot * PAGE_NODES + node.y) * PAGE_NODES + node.x;
}

fn node_texel(place: Place) -> vec2<u32> {
    return atlas_origin(place.slot, PAGE_NODES) + (place.local >> vec2(1u));
}
