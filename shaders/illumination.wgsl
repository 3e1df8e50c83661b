// Whether a triangle's interpolated light will do. Twin of src/lod/cpu/illumination.rs and
// decision.rs, which explains the tests.

@group(0) @binding(BIND_DEVIATIONS) var deviations: texture_2d_array<u32>;

override CONES: bool = false;

// What a node's triangles share.
struct Surround {
    halfway: vec4<f32>,
    halfway_spread: f32,
    // The logarithm of the square of the pixels from the centre to a side.
    size: i32,
}

// Logarithms of how many times over its limit each test is.
struct Tests {
    size: i32,
    unlit: i32,
    shift: i32,
    brightness: i32,
    linear: i32,
}

fn surround_of(bounds: Bounds) -> Surround {
    let half = pin4(bounds.extent * bounds.metres);
    let size = log_fixed(vec4(length_squared(vec4(max(half.x, half.y), half.z, 0.0, 0.0)), depth_squared(bounds), 0.0, 0.0));
    let from_eye = transform(view.sun.local, bounds.line);
    let between = pin4(view.sun.toward - unit(from_eye));
    let apart = max(pin(length_squared(from_eye) * length_squared(between)), length_squared(half));
    let spread = square_root(pin(length_squared(half) * reciprocal(apart)));
    return Surround(unit(between), spread, size.x - size.y + 2 * view.pixel_scale);
}

fn unit_normal(bounds: Bounds, place: Place) -> vec4<f32> {
    return unit(vec4(-local_slope(bounds.slopes, place), 1.0, 0.0));
}

// A node's deviations as slopes.
fn deviations_of(bounds: Bounds, place: Place) -> Deviations {
    let kept = unpack_deviations(textureLoad(deviations, node_texel(place), atlas_layer(place.slot), 0).xy);
    let sizes = pin2(abs(bounds.slopes.xy) + abs(bounds.slopes.zw));
    let scale = pin(max(sizes.x, sizes.y) * (1.0 / f32(NORMAL_CELLS)));
    return Deviations(pin4(kept.edges * scale), pin(kept.centre * scale));
}

fn chord_squared(a: vec4<f32>, b: vec4<f32>) -> f32 {
    return length_squared(pin4(a - b));
}

// No less than the highlight's strength, at a chord from its middle.
fn highlight_above(chord: f32) -> f32 {
    return exp_above(-i32(min(pin(pin(chord * chord) * f32(FALLOFF)), f32(40u * OCTAVE))));
}

// `a` is at the right angle.
fn test_triangle(a: vec4<f32>, b: vec4<f32>, c: vec4<f32>, deviation: f32, is_centre: bool, surround: Surround) -> Tests {
    let size = surround.size + select(1, 2, is_centre) * i32(OCTAVE);
    let sun = view.sun;
    let axis = unit(pin4(b + c));
    let spread = square_root(max(chord_squared(axis, a), chord_squared(axis, b)));
    let alpha = min(pin(deviation * min(pin(pin(axis.z + spread) + deviation), 1.0)), 2.0);
    let cosines = vec3(sum(pin4(a * sun.toward)), sum(pin4(b * sun.toward)), sum(pin4(c * sun.toward)));
    let brightest = max(max(cosines.x, cosines.y), cosines.z);
    let darkest = min(min(cosines.x, cosines.y), cosines.z);
    let dark = clamp(pin(darkest - alpha), 0.0, 1.0);
    let sine = square_root(pin(1.0 - pin(dark * dark)));

    var share = sun.diffuse;
    var slope = pin(sine * share);
    var bend = 0.0;
    if GLOSSY {
        let gap = square_root(chord_squared(axis, surround.halfway));
        let wide = pin(spread + surround.halfway_spread);
        let nearest = max(pin(gap - pin(wide + alpha)), 0.0);
        let steepest = clamp(bitcast<f32>(STEEPEST_BITS), nearest, pin(gap + pin(wide + alpha)));
        let strength = pin(sun.gloss * highlight_above(nearest));
        let shine = f32(SHININESS);
        share = pin(share + strength);
        slope = pin(pin(sine * share) + pin(pin(pin(sun.gloss * shine) * steepest) * highlight_above(steepest)));
        let curve = min(pin(strength * pin(1.0 + pin(shine * pin(nearest * nearest)))), sun.gloss);
        bend = pin(pin(curve * shine) * pin(wide * wide));
    }
    bend = pin(bend + pin(pin(share + pin(2.0 * slope)) * pin(spread * spread)));
    let kink = pin(share * max(min(brightest, -darkest), 0.0));

    let along = pin4(b - a);
    let across = pin4(c - a);
    let area = length_squared(pin4(pin4(along.yzxw * across.zxyw) - pin4(along.zxyw * across.yzxw)));
    let turn = log_fixed(vec4(alpha, area, pin(length_squared(along) + length_squared(across)), 0.0));
    let light = log_fixed(vec4(
        pin(sun.ambient + pin(sun.diffuse * dark)),
        pin(share * max(pin(brightest + alpha), 0.0)),
        pin(slope * select(alpha, pin(2.0 * pin(spread + alpha)), CONES)),
        pin(pin(0.5 * bend) + kink),
    ));
    let levels = view.level_scale - (light.x >> 7u) * 75;
    let shift = select(turn.x + ((size + turn.z - turn.y) >> 1u), 64 * i32(OCTAVE), CONES);
    let linear = select(-64 * i32(OCTAVE), levels + light.w, SHADING == SHADING_GOURAUD);
    return Tests(size >> 1u, levels + light.y, shift, levels + light.z, linear);
}

fn excess_in(tests: Tests) -> i32 {
    return min(min(tests.size, tests.unlit), max(min(tests.shift, tests.brightness), tests.linear));
}

fn light_excess(bounds: Bounds, centre: vec2<i32>, place: Place) -> LogErrorRatio {
    let surround = surround_of(bounds);
    let alphas = deviations_of(bounds, place);
    let hub = unit_normal(bounds, place);
    // Corners `a` and `c` are the ends of the diagonal that the centre splits.
    let first = u32(half_edge(centre).y < 0);
    var a = unit_normal(bounds, place_beside(place, corner_step(first)));
    var b = unit_normal(bounds, place_beside(place, corner_step(first + 1u)));
    var c = unit_normal(bounds, place_beside(place, corner_step(first + 2u)));
    var d = unit_normal(bounds, place_beside(place, corner_step((first + 3u) & 3u)));
    var excess = LogErrorRatio(-128 * i32(OCTAVE), vec4(0));
    // The two centre triangles, and then the four edge triangles.
    for (var i = 0u; i < 6u; i++) {
        let is_centre = i < 2u;
        let is_side = vec4(0u, 1u, 2u, 3u) == vec4((first + i + 2u) & 3u);
        let deviation = select(largest(select(vec4(0.0), alphas.edges, is_side)), alphas.centre, is_centre);
        let over = excess_in(test_triangle(select(hub, b, is_centre), a, select(b, c, is_centre), deviation, is_centre, surround));
        excess.centre = max(excess.centre, select(excess.centre, over, is_centre));
        excess.edges = select(excess.edges, vec4(over), is_side);
        // Half a turn, or a quarter.
        let turned = array(select(b, c, is_centre), select(c, d, is_centre), select(d, a, is_centre), select(a, b, is_centre));
        a = turned[0];
        b = turned[1];
        c = turned[2];
        d = turned[3];
    }
    return excess;
}
