// Which test left a triangle as it is. Twin of src/lod/cpu/step.rs.

// The corners are in the order of the draw: the fan's centre first.
fn step_of(hub: vec2<i32>, p: vec2<i32>, q: vec2<i32>) -> u32 {
    let is_centre = any(p == hub) || any(q == hub);
    if is_centre && level_of(hub) == 0u {
        return STEP_FINEST;
    }
    // Half of an edge triangle is a centre triangle of the node's child.
    let corner = select(q, p, all(p != hub));
    let centre = select(hub, (hub + corner) >> vec2(1u), is_centre);
    let level = level_of(centre);
    let place = place_at_level(centre, level);
    let record = unpack_record(records[node_index(place)]);
    if record.covered == 0u {
        return STEP_INHERITED;
    }
    let bounds = bounds_of(centre, level, record);
    if facing_weight(bounds, place) < FULL {
        return STEP_BACK_FACING;
    }
    let toward = sign(p + q - 2 * hub);
    let is_side = toward.yxyx == vec4(-1, 1, 1, -1);
    let excess = excess_of(bounds, level, record);
    if select(dot(excess.edges, vec4<i32>(is_side)), excess.centre, is_centre) > 0 {
        return STEP_INHERITED;
    }
    if SHADING == SHADING_PIXEL {
        return STEP_GEOMETRY;
    }

    let a = unit_normal(bounds, place_beside(place, (select(hub, p + q - corner, is_centre) - centre) >> vec2(level)));
    let b = unit_normal(bounds, place_beside(place, (select(p, hub, is_centre) - centre) >> vec2(level)));
    let c = unit_normal(bounds, place_beside(place, (select(q, corner, is_centre) - centre) >> vec2(level)));
    let alphas = deviations_of(bounds, place);
    let deviation = select(largest(select(vec4(0.0), alphas.edges, is_side)), alphas.centre, is_centre);
    let tests = test_triangle(a, b, c, deviation, is_centre, surround_of(bounds));
    var step = select(STEP_BRIGHTNESS, STEP_SHIFT, tests.shift <= 0);
    step = select(step, STEP_LINEAR, tests.linear > min(tests.shift, tests.brightness));
    step = select(step, STEP_INHERITED, excess_in(tests) > 0);
    step = select(step, STEP_UNLIT, tests.unlit <= 0);
    return select(step, STEP_SMALL, tests.size <= 0);
}
