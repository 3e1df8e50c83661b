// Draws the fans, and the sky behind them. The vertex shader morphs.

// src/render/scene.rs explains the fields.
struct Scene {
    eye: Eye,
    sun: Sun,
    atmosphere: Atmosphere,
    land: LandCover,
    clip_from_reach: mat4x4<f32>,
    local_from_reach: mat4x4<f32>,
    core_from_local: mat4x4<f32>,
    ray_from_clip: mat4x4<f32>,
    @align(16) @size(32) shading: Pyramid,
    @align(16) @size(32) imagery: Pyramid,
    world_from_local: mat4x4<f32>,
    heights: vec4<f32>,
    outline_cells: f32,
}

@group(0) @binding(BIND_SCENE) var<uniform> scene: Scene;

override HAS_HOLES: bool = true;
override FAR_DEPTH: f32 = 0.0;
// Whether the target holds sRGB, and leaves it to the shader to encode that.
override ENCODES: bool = false;

struct Varyings {
    // Solid and holed fans share edges, but not a pipeline.
    @builtin(position) @invariant clip: vec4<f32>,
    // The column, row and height in steps, measured from the whole part of the eye's.
    @location(0) grid: vec3<f32>,
    // Metres east, north and up from the eye, as those are at the eye.
    @location(1) local_m: vec3<f32>,
    // The line of sight, where that differs: on an ellipsoid it is in those as they are at the point.
    @location(2) seen_m: vec3<f32>,
    // See `light_at`.
    @location(3) light: vec2<f32>,
}

fn seen_from(in: Varyings) -> vec3<f32> {
    return select(in.local_m, in.seen_m, CURVED || PARALLEL);
}

fn project(point: vec3<i32>, morphed: Morphed) -> Varyings {
    let in_grid = vec3<f32>(point - scene.eye.whole) + vec3(0.0, 0.0, morphed.moved.w);
    var from_eye = vec4(in_grid - scene.eye.rest.xyz, 1.0);
    var out = Varyings();
    if PARALLEL {
        out.seen_m = scene.ray_from_clip[3].xyz;
    }
    if CURVED {
        let spot = spot_at(scene.eye.globe, point - scene.eye.whole);
        from_eye = vec4(spot.reach.xyz + morphed.moved.xyz - scene.eye.rest.xyz, 1.0);
        out.seen_m = (select(from_eye, scene.eye.ahead, PARALLEL) * east_north_up(spot)).xyz;
    }
    out.clip = scene.clip_from_reach * from_eye;
    out.grid = in_grid;
    out.local_m = (scene.local_from_reach * from_eye).xyz;
    out.light = morphed.light;
    return out;
}

// `Varyings`, and one more that makes a fragment shader that takes it run for each sample.
struct Sampled {
    @builtin(position) @invariant clip: vec4<f32>,
    @location(0) grid: vec3<f32>,
    @location(1) local_m: vec3<f32>,
    @location(2) seen_m: vec3<f32>,
    @location(3) light: vec2<f32>,
    @location(4) @interpolate(perspective, sample) at_sample: vec2<f32>,
}

fn sampled(in: Varyings) -> Sampled {
    return Sampled(in.clip, in.grid, in.local_m, in.seen_m, in.light, in.grid.xy);
}

@vertex
fn morph_vertex(@builtin(vertex_index) index: u32) -> Sampled {
    let placed = place_vertex(scene.eye, scene.sun, index);
    return sampled(project(placed.point, placed.morphed));
}

// A vertex that the CPU reference has morphed.
struct Given {
    @location(0) point: vec3<i32>,
    @location(1) moved: vec4<f32>,
    @location(2) light: vec2<f32>,
}

@vertex
fn given_vertex(given: Given) -> Sampled {
    return sampled(project(given.point, Morphed(given.moved, given.light)));
}

fn footprint_of(in: Varyings) -> Footprint {
    return Footprint(in.grid.xy, dpdx(in.grid.xy), dpdy(in.grid.xy), in.clip.w);
}

// Whether the line from the eye comes nearest to the centre within the core, and before the pixel's point.
fn is_behind_core(in: Varyings) -> bool {
    if PARALLEL {
        let point = (scene.core_from_local * vec4(in.local_m, 1.0)).xyz;
        let way = (scene.core_from_local * scene.ray_from_clip[3]).xyz;
        let moment = cross(point, way);
        return dot(point, way) > 0.0 && dot(moment, moment) < dot(way, way);
    }
    let eye = scene.core_from_local[3].xyz;
    let way = (scene.core_from_local * vec4(in.local_m, 0.0)).xyz;
    let toward = -dot(eye, way);
    let moment = cross(eye, way);
    return toward > 0.0 && max(toward, dot(moment, moment)) < dot(way, way);
}

fn for_target(colour: vec4<f32>) -> vec4<f32> {
    return select(colour, srgb_encoded(colour), ENCODES);
}

@fragment
fn solid_fragment(in: Varyings) -> @location(0) vec4<f32> {
    let colour = fragment_colour(in, footprint_of(in));
    if CURVED && is_behind_core(in) {
        discard;
    }
    return for_target(colour);
}

// It runs once for each sample. A sample mask would be cheaper, but naga's SPIR-V for one is invalid.
@fragment
fn holed_fragment(in: Varyings, @location(4) @interpolate(perspective, sample) at_sample: vec2<f32>) -> @location(0) vec4<f32> {
    let is_land = has_land(at_sample, in.clip.w);
    return outlined(in, is_land, fragment_colour(in, footprint_of(in)));
}

// The two, for a pass with no colour.
@fragment
fn solid_depth(in: Varyings) {
    _ = outlined(in, true, vec4(0.0));
}

@fragment
fn holed_depth(in: Varyings, @location(4) @interpolate(perspective, sample) at_sample: vec2<f32>) {
    _ = outlined(in, has_land(at_sample, in.clip.w), vec4(0.0));
}

fn outlined(in: Varyings, is_land: bool, colour: vec4<f32>) -> vec4<f32> {
    if !is_land || (CURVED && is_behind_core(in)) {
        discard;
    }
    return for_target(colour);
}

struct SkyVaryings {
    @builtin(position) clip: vec4<f32>,
    @location(0) ray: vec3<f32>,
}

@vertex
fn sky_vertex(@builtin(vertex_index) index: u32) -> SkyVaryings {
    let clip = whole_picture(index);
    return SkyVaryings(vec4(clip.xy, FAR_DEPTH, 1.0), (scene.ray_from_clip * clip).xyz);
}

@fragment
fn sky_fragment(in: SkyVaryings) -> @location(0) vec4<f32> {
    return for_target(vec4(tone_map(sky(normalize(in.ray))), 1.0));
}
