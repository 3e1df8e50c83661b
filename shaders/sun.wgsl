// The sun, the material, and the light at a vertex. src/lod/light.rs explains the fields.

// Only under Phong and Gouraud shading.
@group(0) @binding(BIND_NORMALS) var normals: texture_2d_array<i32>;

override SHADING: u32 = SHADING_PIXEL;
override GLOSSY: bool = false;

struct Sun {
    local: mat4x4<f32>,
    toward: vec4<f32>,
    slopes: vec4<f32>,
    ambient: f32,
    diffuse: f32,
    gloss: f32,
    min_axis_m: f32,
}

// `Sun::slopes` at a distance from an ellipsoid's axis.
fn slopes_at(sun: Sun, axis_m: f32) -> vec4<f32> {
    return vec4(pin(sun.slopes.x * reciprocal(max(axis_m, sun.min_axis_m))), sun.slopes.yzw);
}

// What a vertex's normal stands on: metres of rise for each metre east and north.
fn local_slope(slopes: vec4<f32>, place: Place) -> vec2<f32> {
    let texel = atlas_origin(place.slot, PAGE_SAMPLES) + place.local;
    let in_grid = pin2(vec2<f32>(textureLoad(normals, texel, atlas_layer(place.slot), 0).xy) * (1.0 / f32(NORMAL_CELLS)));
    return pin2(pin2(slopes.xy * in_grid.x) + pin2(slopes.zw * in_grid.y));
}

// The diffuse and the specular light, as shares of their most.
fn exact_sunlit(sun: Sun, slope: vec2<f32>, from_eye: vec4<f32>) -> vec2<f32> {
    let normal = unit(vec4(-slope, 1.0, 0.0));
    let cosine = max(sum(pin4(normal * sun.toward)), 0.0);
    // The floor keeps its powers above what devices may flush to zero.
    var highlight = max(sum(pin4(normal * unit(pin4(sun.toward - unit(from_eye))))), 0.5);
    for (var power = 1u; power < SHININESS; power *= 2u) {
        highlight = pin(highlight * highlight);
    }
    return vec2(cosine, pin(cosine * highlight));
}

// What is interpolated from a vertex to light a pixel. Twin of `light_at` in src/lod/cpu/morph.rs.
fn light_at(eye: Eye, sun: Sun, point: vec3<i32>, place: Place) -> vec2<f32> {
    if SHADING == SHADING_PIXEL {
        return vec2(0.0);
    }
    var slopes = sun.slopes;
    var local = sun.local;
    if CURVED {
        let spot = spot_at(eye.globe, point - eye.whole);
        slopes = slopes_at(sun, spot.axis_m);
        local = transpose(east_north_up(spot));
    }
    let slope = local_slope(slopes, place);
    if SHADING == SHADING_GOURAUD {
        let line = select(pin4(from_whole(eye, point) - eye.rest), eye.ahead, PARALLEL);
        return exact_sunlit(sun, slope, transform(local, line));
    }
    return slope;
}
