// The vertex stage of CDLOD. It follows terrafan's own draw, whose fragment stage it uses.

override PATCH_CELLS: u32;

// The levels side by side. A texel has the height, and twice how far the next level lies above it.
@group(1) @binding(0) var levels: texture_2d<i32>;

struct Instance {
    // The first vertex: in the grid, and in the texture.
    @location(0) origins: vec4<i32>,
    @location(1) level: u32,
    // A factor and a term that give the morph from the distance in metres.
    @location(2) ramp: vec2<f32>,
}

@vertex
fn patch_vertex(@builtin(vertex_index) index: u32, instance: Instance) -> Varyings {
    let vertex = vec2<i32>(vec2(index % (PATCH_CELLS + 1u), index / (PATCH_CELLS + 1u)));
    let texel = textureLoad(levels, instance.origins.zw + vertex, 0);
    let point = vec3(instance.origins.xy + (vertex << vec2(instance.level)), texel.x);
    let from_eye = vec4(vec3<f32>(point - scene.eye.whole) - scene.eye.rest.xyz, 1.0);
    let morphed = saturate(length((scene.local_from_reach * from_eye).xyz) * instance.ramp.x + instance.ramp.y);
    return project(point, Morphed(vec4(0.0, 0.0, 0.0, 0.5 * morphed * f32(texel.y)), vec2(0.0)));
}
