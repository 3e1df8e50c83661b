// Merges the four samples of each pixel of a part into the picture.

@group(0) @binding(BIND_SAMPLED_COLOUR) var colours: texture_multisampled_2d<f32>;
@group(0) @binding(BIND_SAMPLED_DEPTH) var depths: texture_multisampled_2d<f32>;
// The part's first pixel.
@group(1) @binding(0) var<storage, read> first: vec2<i32>;

@vertex
fn resolve_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return whole_picture(index);
}

struct Resolved {
    @location(0) colour: vec4<f32>,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn resolve_fragment(@builtin(position) clip: vec4<f32>) -> Resolved {
    let at = vec2<i32>(clip.xy) - first;
    let colour = textureLoad(colours, at, 0) + textureLoad(colours, at, 1) + textureLoad(colours, at, 2) + textureLoad(colours, at, 3);
    let near = vec4(textureLoad(depths, at, 0).x, textureLoad(depths, at, 1).x, textureLoad(depths, at, 2).x, textureLoad(depths, at, 3).x);
    // On one surface their mean is the depth at the centre. Across an edge it would be in mid air.
    let is_one = largest(near) < -1.02 * largest(-near);
    return Resolved(srgb_encoded(colour / 4.0), select(largest(near), dot(near, vec4(0.25)), is_one));
}
