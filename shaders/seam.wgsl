// The seam of a grid that goes round its ellipsoid. Twin of src/geo/seam.rs, which explains it.

override WRAPS: bool = false;

fn meets_across(level: u32) -> bool {
    return WRAPS && level < firstTrailingBit(u32(grid.cells.x));
}

// A vertex of a level that lies beyond either side of the grid, brought round to the other.
fn wrapped(vertex: vec2<i32>, level: u32) -> vec2<i32> {
    let turns = i32(vertex.x < 0) - i32(vertex.x > grid.cells.x);
    return vec2(vertex.x + select(0, turns * grid.cells.x, meets_across(level)), vertex.y);
}

// Nodes across and down at a level.
fn nodes_at(level: u32) -> vec2<i32> {
    return ((grid.cells - 1) >> vec2(level + 1u)) + 1;
}

fn is_pinned(centre: vec2<i32>, level: u32) -> bool {
    let column = centre.x >> (level + 1u);
    let is_outer = (column < 2) | (column >= nodes_at(level).x - 2);
    return WRAPS && (!meets_across(level) & is_outer & has_node(centre, level));
}

fn is_midpoint_pinned(centre: vec2<i32>, level: u32, side: u32) -> bool {
    let across = centre + (side_step(side) << vec2(level + 1u));
    return !has_node(across, level) | is_pinned(across, level);
}

fn pinned_count_at(level: u32) -> u32 {
    let nodes = nodes_at(level);
    return select(0u, u32(min(nodes.x, 4) * nodes.y), WRAPS && !meets_across(level));
}

// Threads enumerate the pinned nodes by indices below this. Each level has four indices for each row
// of the finest one, whose rows are padded to a power of two.
fn pinned_index_count() -> u32 {
    let finest = firstTrailingBit(u32(grid.cells.x));
    let level_count = grid.top_level + 1u - finest;
    return select(0u, (4u << pinned_row_bits()) * level_count, WRAPS);
}

// The base-2 logarithm of the padded row count of the finest level that has pinned nodes.
fn pinned_row_bits() -> u32 {
    return 32u - countLeadingZeros(u32(nodes_at(firstTrailingBit(u32(grid.cells.x))).y - 1));
}

// The centre for an index, which is a pinned node's unless `has_node` fails for it.
fn pinned_centre(index: u32) -> vec2<i32> {
    let level = firstTrailingBit(u32(grid.cells.x)) + (index >> (2u + pinned_row_bits()));
    let slot = i32(index & 3u);
    let column = select(slot, max(slot, nodes_at(level).x - 4 + slot), slot >= 2);
    let row = i32((index >> 2u) & ((1u << pinned_row_bits()) - 1u));
    return centre_of(vec2(column, min(row, nodes_at(level).y)), level);
}
