// Turns a node's record and the camera into weights. Twin of src/lod/cpu/criterion.rs.

// Logarithms of how many times over the bound a node's triangles are.
struct LogErrorRatio {
    centre: i32,
    edges: vec4<i32>,
}

// The least in the part of the box that is in view. Where rays are parallel, all is as if at 1 m.
fn depth_squared(bounds: Bounds) -> f32 {
    if PARALLEL {
        return 1.0;
    }
    let nearest = pin(transform(bounds.axes, bounds.centre).x - transform(absolute(bounds.axes), bounds.extent).x);
    let tallness = pin(bounds.extent.z * bounds.metres.z);
    let depth = max(pin(nearest - 0.5 * tallness), view.near_m);
    return max(pin(depth * depth), pin(length_squared(near_gaps(bounds)) * view.cone_cos_squared));
}

// The most in the box.
fn lever_squared(bounds: Bounds) -> f32 {
    let centre = transform(bounds.axes, bounds.centre);
    let extent = transform(absolute(bounds.axes), bounds.extent);
    return length_squared(vec4(pin4(abs(centre) + extent).yz, 0.0, 0.0));
}

fn bounded_excess(bounds: Bounds, level: u32, record: Record) -> LogErrorRatio {
    let logs = log_fixed(vec4(depth_squared(bounds), lever_squared(bounds), 0.0, 0.0));
    // Where rays are parallel, the gain is 1.
    let gain = select(clamp(logs.y - logs.x, view.min_gain, view.max_gain), 0, PARALLEL);
    let scale = view.scale + ((gain - logs.x) >> 1u);
    let of_centre = error_logs(vec4(record.centre_error), bounds.sag_m.x, bounds.lean, gain, level);
    return LogErrorRatio(scale + of_centre.x, scale + error_logs(record.edge_errors, bounds.sag_m.y, bounds.lean, gain, level));
}

// What curvature adds may lie in any direction, so it counts as the vertical step that would move as far.
fn error_logs(vertical: vec4<f32>, sag_m: f32, lean: f32, gain: i32, level: u32) -> vec4<i32> {
    let errors = max(vertical, vec4(view.min_error * f32(1 << level)));
    if CURVED {
        let astray = pin4(pin(sag_m * view.bow.w) + pin4(errors * lean));
        return log_fixed(pin4(errors + pin4(astray * exp_above((view.max_gain - gain) >> 1u))));
    }
    return log_fixed(errors);
}

// The paper's two criteria, which decide for all five vertices of a node at once.
fn paper_excess(bounds: Bounds, level: u32, record: Record) -> i32 {
    let near = near_gaps(bounds);
    let far = far_gaps(bounds);
    let by_roughness = CRITERION == CRITERION_ROUGHNESS;
    let distance = length_squared(select(near, pin4(bounds.centre * bounds.metres), by_roughness));
    let size = select(record.delta, record.variance, by_roughness);
    let logs = log_fixed(vec4(length_squared(vec4(far.xy, 0.0, 0.0)), length_squared(vec4(far.xy, near.z, 0.0)), distance, size));
    let error = select(logs.w, (logs.w >> 1u) + i32(level + 1u) * i32(OCTAVE), by_roughness);
    let gain = select(logs.x - logs.y - logs.z, 0, PARALLEL);
    return select(view.scale + error + (gain >> 1u), -128 * i32(OCTAVE), size == 0.0);
}

fn excess_of(bounds: Bounds, level: u32, record: Record) -> LogErrorRatio {
    if CRITERION == CRITERION_BOUNDED {
        return bounded_excess(bounds, level, record);
    }
    var excess = paper_excess(bounds, level, record);
    // They know nothing of curvature, and would leave a sea as flat as the root.
    if CURVED {
        excess = max(excess, bounded_excess(bounds, level, Record()).centre);
    }
    return LogErrorRatio(excess, vec4(excess));
}

// Rises across the morph band to FULL at the bound, and no higher than `cap`.
fn weights_of(excess: vec4<i32>, cap: u32) -> vec4<u32> {
    let short = vec4<u32>(clamp(-excess, vec4(0), vec4(view.band)));
    let weights = min(FULL - min((short * view.band_rate) >> vec4(BAND_RATE_BITS), vec4(FULL)), vec4(cap));
    return select(vec4(0u), weights, weights >= vec4(view.min_weight));
}
