// A box round a node, as the camera sees it. Twin of src/lod/cpu/bounds.rs.

// It is along the grid's axes on a plane, and along east, north and up on an ellipsoid.
struct Bounds {
    // From the eye.
    centre: vec4<f32>,
    extent: vec4<f32>,
    // The line of sight to the centre.
    line: vec4<f32>,
    // As in `View`, for these axes.
    metres: vec4<f32>,
    planes: mat4x4<f32>,
    axes: mat4x4<f32>,
    // The radians by which up differs within the node.
    lean: f32,
    // How far the centre's triangles and the edges' stray for lying flat, in any direction.
    sag_m: vec2<f32>,
    // As in `Sun`, at the centre, which is this far from an ellipsoid's axis.
    slopes: vec4<f32>,
    axis_m: f32,
    // Whether the node overlaps a pole cap, whose rows are not evenly spaced.
    is_on_cap: bool,
}

fn bounds_of(centre: vec2<i32>, level: u32, record: Record) -> Bounds {
    let half_range = (record.high + 1 - record.low) >> 1u;
    let middle = vec3(centre, record.low + half_range);
    let extent = vec4<f32>(vec4(1 << level, 1 << level, half_range, 0));
    if CURVED {
        let apart = middle - view.eye.whole;
        let cap_rows = view.eye.globe.cap_rows;
        let is_on_cap = apart.y - (1 << level) < cap_rows.x || apart.y + (1 << level) > cap_rows.y;
        return curved_bounds(spot_at(view.eye.globe, apart), extent, is_on_cap);
    }
    let from_eye = pin4(from_whole(view.eye, middle) - view.eye.rest);
    return Bounds(from_eye, extent, select(from_eye, view.eye.ahead, PARALLEL), view.metres, view.planes, view.axes, 0.0, vec2(0.0), view.sun.slopes, 0.0, false);
}

fn curved_bounds(spot: Spot, in_grid: vec4<f32>, is_on_cap: bool) -> Bounds {
    let frame = east_north_up(spot);
    let east = frame[0];
    let north = frame[1];
    let up = frame[2];
    let centre = transform(transpose(frame), pin4(spot.reach - view.eye.rest));

    let half = pin4(in_grid * view.metres);
    let lean = pin(in_grid.x * view.bow.z);
    let bow_m = pin2(pin2(pin(in_grid.x * in_grid.x) * view.bow.xy) + pin(half.z * lean));
    let sag_m = pin2(bow_m + select(0.0, view.cap_shift_m, is_on_cap));
    let extent = pin4(vec4(pin(half.x * abs(spot.axis_m)), half.yzw) + vec4(vec3(sag_m.x), 0.0));

    let planes = mat4x4(transform(view.planes, east), transform(view.planes, north), transform(view.planes, up), vec4(0.0));
    // The lever's parts are along the camera's right and up, each crossed with the node's up.
    let of_east = transform(view.axes, east);
    let of_north = transform(view.axes, north);
    let depth_of_up = vec4(transform(view.axes, up).x, 0.0, 0.0, 0.0);
    let axes = mat4x4(vec4(of_east.x, of_north.yz, 0.0), vec4(of_north.x, -of_east.yz, 0.0), depth_of_up, vec4(0.0));
    let line = select(centre, transform(transpose(frame), view.eye.ahead), PARALLEL);
    return Bounds(centre, extent, line, vec4(1.0, 1.0, 1.0, 0.0), planes, axes, lean, sag_m, slopes_at(view.sun, spot.axis_m), spot.axis_m, is_on_cap);
}

fn absolute(m: mat4x4<f32>) -> mat4x4<f32> {
    return mat4x4(abs(m[0]), abs(m[1]), abs(m[2]), m[3]);
}

// Metres to the box's near and far sides along each axis.
fn near_gaps(bounds: Bounds) -> vec4<f32> {
    return pin4(max(pin4(abs(bounds.centre) - bounds.extent), vec4(0.0)) * bounds.metres);
}

fn far_gaps(bounds: Bounds) -> vec4<f32> {
    return pin4(pin4(abs(bounds.centre) + bounds.extent) * bounds.metres);
}

// FULL where the box touches the frustum, falling to zero over a small angle beyond it.
fn frustum_weight(bounds: Bounds) -> u32 {
    let outside = pin4(transform(bounds.planes, bounds.centre) - transform(absolute(bounds.planes), bounds.extent));
    var angle = pin(max(largest(outside), 0.0) * reciprocal(largest(far_gaps(bounds))));
    if PARALLEL {
        angle = max(largest(pin4(outside + view.planes[3])), 0.0);
    }
    return FULL - u32(min(pin(angle * view.fade_rate), f32(FULL)));
}
