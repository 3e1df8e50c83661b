// The corners of one triangle over the whole picture, at infinite depth.
fn whole_picture(index: u32) -> vec4<f32> {
    return vec4(vec2<f32>(vec2(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

fn srgb_encoded(colour: vec4<f32>) -> vec4<f32> {
    let linear = saturate(colour.rgb);
    return vec4(select(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, linear < vec3(0.0031308)), colour.a);
}
