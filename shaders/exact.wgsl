// Arithmetic that gives the same bits on every device. Twin of src/geo/exact.rs.
//
// One float addition or multiplication is correctly rounded everywhere, but compilers fuse and
// reorder them. Passing each result through `pin`, an integer operation that they cannot see
// through, leaves them no such freedom. Division, roots and logarithms differ between devices, so
// they are built here from what does not.

fn pin(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) ^ grid.zero);
}

fn pin2(x: vec2<f32>) -> vec2<f32> {
    return bitcast<vec2<f32>>(bitcast<vec2<u32>>(x) ^ vec2(grid.zero));
}

fn pin4(x: vec4<f32>) -> vec4<f32> {
    return bitcast<vec4<f32>>(bitcast<vec4<u32>>(x) ^ vec4(grid.zero));
}

// The first three columns of `m` times `v`.
fn transform(m: mat4x4<f32>, v: vec4<f32>) -> vec4<f32> {
    return pin4(pin4(pin4(m[0] * v.x) + pin4(m[1] * v.y)) + pin4(m[2] * v.z));
}

fn sum(v: vec4<f32>) -> f32 {
    return pin(pin(v.x + v.y) + pin(v.z + v.w));
}

fn largest(v: vec4<f32>) -> f32 {
    return max(max(v.x, v.y), max(v.z, v.w));
}

fn length_squared(v: vec4<f32>) -> f32 {
    return sum(pin4(v * v));
}

// 1 / x for positive x, to a few parts in ten million.
fn reciprocal(x: f32) -> f32 {
    var y = bitcast<f32>(0x7ef311c7u - bitcast<u32>(x));
    y = pin(y * pin(2.0 - pin(x * y)));
    y = pin(y * pin(2.0 - pin(x * y)));
    return pin(y * pin(2.0 - pin(x * y)));
}

// 1 / √x for x above 1e-30, to a few parts in ten million.
fn inverse_root(x: f32) -> f32 {
    let half = pin(0.5 * x);
    var y = bitcast<f32>(0x5f375a86u - (bitcast<u32>(x) >> 1u));
    y = pin(y * pin(1.5 - pin(pin(half * y) * y)));
    y = pin(y * pin(1.5 - pin(pin(half * y) * y)));
    return pin(y * pin(1.5 - pin(pin(half * y) * y)));
}

fn unit(v: vec4<f32>) -> vec4<f32> {
    return pin4(v * inverse_root(max(length_squared(v), 1e-30)));
}

fn square_root(x: f32) -> f32 {
    return pin(x * inverse_root(max(x, 1e-30)));
}

// Base-2 logarithms in units of 1 / OCTAVE, continuous and within 0.001 of an octave.
fn log_fixed(x: vec4<f32>) -> vec4<i32> {
    let bits = bitcast<vec4<i32>>(max(x, vec4(1e-30)));
    let m = (bits >> vec4(8u)) & vec4(0x7fff);
    let bow = ((m * (0x8000 - m)) >> vec4(13u)) * (13850 - ((5200 * m) >> vec4(15u)));
    return (bits >> vec4(3u)) - 127 * i32(OCTAVE) + (bow >> vec4(12u));
}

// A power of two, given in units of 1 / OCTAVE. It is up to 7% too large, and never too small.
fn exp_above(log: i32) -> f32 {
    return bitcast<f32>((log + 127 * i32(OCTAVE)) << 3u);
}
