// Positions on an ellipsoid, measured from a sample near the eye. Twin of src/geo/globe.rs, which
// explains the fields.
//
// `sin` may be wrong by kilometres at the Earth's radius, and a float holds that radius only to half
// a metre. So this works in differences from the anchor's angles and radii, by series, and its error
// is a few parts in ten million of the distance from there.

struct Globe {
    period: vec2<i32>,
    turns: vec2<f32>,
    half_step: vec2<f32>,
    half_spare: vec2<f32>,
    sines: vec2<f32>,
    cosines: vec2<f32>,
    radii: vec4<f32>,
    swell: f32,
    squash: f32,
    step_m: f32,
    row_shift: f32,
    cap_row_shifts: vec4<f32>,
    cap_rows: vec2<i32>,
}

struct Spot {
    // Metres along the world's axes, from the anchor.
    reach: vec4<f32>,
    // Of longitude and latitude.
    sines: vec2<f32>,
    cosines: vec2<f32>,
    // Metres from the axis of rotation.
    axis_m: f32,
}

// The sines and then the cosines of two angles of up to 2 radians, by Taylor's series.
fn sines_and_cosines(angles: vec2<f32>) -> vec4<f32> {
    let square = pin4(angles.xyxy * angles.xyxy);
    var series = vec4(1.0);
    series = series_term(series, square, 1.0 / vec2(210.0, 182.0));
    series = series_term(series, square, 1.0 / vec2(156.0, 132.0));
    series = series_term(series, square, 1.0 / vec2(110.0, 90.0));
    series = series_term(series, square, 1.0 / vec2(72.0, 56.0));
    series = series_term(series, square, 1.0 / vec2(42.0, 30.0));
    series = series_term(series, square, 1.0 / vec2(20.0, 12.0));
    series = series_term(series, square, 1.0 / vec2(6.0, 2.0));
    return pin4(series * vec4(angles, 1.0, 1.0));
}

fn series_term(inner: vec4<f32>, square: vec4<f32>, factors: vec2<f32>) -> vec4<f32> {
    return pin4(1.0 - pin4(pin4(square * factors.xxyy) * inner));
}

// The shift for the row that is `rows` from the anchor.
fn get_row_shift(globe: Globe, rows: i32) -> f32 {
    let into_caps = vec2(globe.cap_rows.x - rows, rows - globe.cap_rows.y);
    let shifts = select(globe.cap_row_shifts.yw, globe.cap_row_shifts.xz, into_caps == vec2(1));
    return select(select(globe.row_shift, shifts.y, into_caps.y > 0), shifts.x, into_caps.x > 0);
}

// The spot that is `apart` columns, rows and height steps from the anchor.
fn spot_at(globe: Globe, apart: vec3<i32>) -> Spot {
    // Whole turns are taken off in integers, so both sides of a seam get the same bits.
    let turns = floor(pin2(pin2(vec2<f32>(apart.xy) * globe.turns) + 0.5));
    let cells = vec2<f32>(apart.xy - vec2<i32>(turns) * globe.period);
    let within = pin2(cells + vec2(0.0, get_row_shift(globe, apart.y)));
    let half_angles = pin2(pin2(within * globe.half_step) + pin2(turns * globe.half_spare));
    let half = sines_and_cosines(clamp(half_angles, vec2(-2.0), vec2(2.0)));
    let twice = pin2(half.xy + half.xy);
    let sine = pin2(twice * half.zw);
    let versine = pin2(twice * half.xy);
    let more_sine = pin2(pin2(globe.cosines * sine) - pin2(globe.sines * versine));
    let less_cosine = pin2(pin2(globe.sines * sine) + pin2(globe.cosines * versine));
    let sines = pin2(globe.sines + more_sine);
    let cosines = pin2(globe.cosines - less_cosine);

    // How much longer the normal is than at the anchor: 1 / √(1 - t) - 1 of it.
    let t = pin(pin(globe.swell * more_sine.y) * pin(globe.sines.y + sines.y));
    let series = pin(0.5 + pin(t * pin(0.375 + pin(t * pin(0.3125 + pin(t * 0.2734375))))));
    let longer = pin(pin(globe.radii.z * t) * series);
    let higher = pin(f32(apart.z) * globe.step_m);
    let outward = pin(pin(pin(longer + higher) * cosines.y) - pin(globe.radii.x * less_cosine.y));
    let north = pin(pin(pin(pin(longer * globe.squash) + higher) * sines.y) + pin(globe.radii.y * more_sine.y));
    let turned = pin2(globe.radii.w * vec2(-less_cosine.x, more_sine.x));
    let level = pin2(turned + pin2(outward * vec2(cosines.x, sines.x)));
    return Spot(vec4(level, north, 0.0), sines, cosines, pin(globe.radii.w + outward));
}

// The world directions of those at a spot, as columns.
fn east_north_up(spot: Spot) -> mat4x4<f32> {
    let outward = vec2(spot.cosines.x, spot.sines.x);
    let north = vec4(-pin2(spot.sines.y * outward), spot.cosines.y, 0.0);
    let up = vec4(pin2(spot.cosines.y * outward), spot.sines.y, 0.0);
    return mat4x4(vec4(-outward.y, outward.x, 0.0, 0.0), north, up, vec4(0.0));
}
