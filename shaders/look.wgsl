// The built-in material.
fn fragment_colour(in: Varyings, pixel: Footprint) -> vec4<f32> {
    return vec4(colour_of(in, cover_at(pixel, SHADING == SHADING_PIXEL)), 1.0);
}
