// The quadtree over the grid. Twin of src/geo/quadtree.rs, which explains the terms.

struct Grid {
    cells: vec2<i32>,
    top_level: u32,
    // Always zero, which no compiler can know. See exact.wgsl.
    zero: u32,
}

@group(0) @binding(BIND_GRID) var<uniform> grid: Grid;

// The step to a node's top, right, bottom or left.
fn side_step(side: u32) -> vec2<i32> {
    let toward = select(-1, 1, side == 1u || side == 2u);
    return select(vec2(0, toward), vec2(toward, 0), (side & 1u) == 1u);
}

// The step to a node's corner or child, clockwise from the top left.
fn corner_step(corner: u32) -> vec2<i32> {
    return select(vec2(-1), vec2(1), vec2(corner == 1u || corner == 2u, corner >= 2u));
}

fn level_of(vertex: vec2<i32>) -> u32 {
    return min(firstTrailingBit(u32(vertex.x | vertex.y)), MAX_LEVELS);
}

fn centre_of(node: vec2<i32>, level: u32) -> vec2<i32> {
    return (node * 2 + 1) << vec2(level);
}

fn root() -> vec2<i32> {
    return centre_of(vec2(0), grid.top_level);
}

fn has_node(centre: vec2<i32>, level: u32) -> bool {
    let origin = centre - (1 << level);
    return all(vec2<u32>(origin) < vec2<u32>(grid.cells));
}

fn is_centre(vertex: vec2<i32>, level: u32) -> bool {
    return (((vertex.x & vertex.y) >> level) & 1) == 1;
}

fn rank(vertex: vec2<i32>) -> u32 {
    let level = level_of(vertex);
    return 2u * level + u32(is_centre(vertex, level));
}

fn half_edge(vertex: vec2<i32>) -> vec2<i32> {
    let level = level_of(vertex);
    let step = (vertex >> vec2(level)) & vec2(1);
    let rising = is_centre(vertex, level) & ((((vertex.x ^ vertex.y) >> level) & 2) != 0);
    return vec2(step.x, select(step.y, -1, rising)) << vec2(level);
}
