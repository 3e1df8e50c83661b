// Colours a pixel by a caller's `material`. ground.wgsl has what that is given.

var<private> own_varyings: Varyings;
var<private> own_cover: Cover;

// What the look makes of this albedo at this pixel: its light, shadow, water and haze.
fn shade(albedo: vec3<f32>) -> vec3<f32> {
    var cover = own_cover;
    cover.albedo = albedo;
    return colour_of(own_varyings, cover);
}

fn fragment_colour(in: Varyings, pixel: Footprint) -> vec4<f32> {
    let cover = cover_at(pixel, true);
    own_varyings = in;
    own_cover = cover;
    let heights_m = scene.heights.xz + scene.heights.yw * vec2(in.grid.z, cover.texel.height);
    return material(Ground(
        (scene.world_from_local * vec4(in.local_m, 1.0)).xyz,
        cover.texel.normal,
        select(heights_m.x, heights_m.y, NATURAL),
        (vec2<f32>(scene.eye.whole.xy) + in.grid.xy) / vec2<f32>(grid.cells),
        in.clip.xy,
        cover.albedo,
        cover.sunshine,
        1.0 - cover.texel.hidden,
    ));
}
