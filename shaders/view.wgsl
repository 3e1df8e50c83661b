// What the tests of a node read. src/lod/view.rs explains the fields.

struct View {
    eye: Eye,
    sun: Sun,
    planes: mat4x4<f32>,
    axes: mat4x4<f32>,
    metres: vec4<f32>,
    bow: vec4<f32>,
    cap_shift_m: f32,
    near_m: f32,
    cone_cos_squared: f32,
    fade_rate: f32,
    min_error: f32,
    min_gain: i32,
    max_gain: i32,
    scale: i32,
    pixel_scale: i32,
    level_scale: i32,
    cull_range: f32,
    per_cull_range_squared: f32,
    slope_uncertainty: f32,
    band: i32,
    band_rate: u32,
    min_weight: u32,
    cull: u32,
    capacity: u32,
    stamp: u32,
}

override CRITERION: u32 = CRITERION_BOUNDED;

@group(0) @binding(BIND_VIEW) var<uniform> view: View;
@group(0) @binding(BIND_RECORDS) var<storage, read> records: array<vec4<u32>>;
