// What a caller's material is told of the land under a pixel.
struct Ground {
    // The drawn point along the world's axes, in metres from the material's origin.
    position_m: vec3<f32>,
    // The unit normal: east, north and up.
    normal: vec3<f32>,
    // Exaggeration included. The plain look has the mesh's. The natural look has the terrain's, with
    // the terraces of rounded heights smoothed away.
    height_m: f32,
    // From 0 at the first column and row to 1 at the last.
    uv: vec2<f32>,
    // Pixels from the target's top left corner.
    pixel: vec2<f32>,
    // The look's own colour before it is lit, with imagery, water and contours. Plain land is white.
    albedo: vec3<f32>,
    // The shares of the sun and of the sky that other land does not hide. Plain land has all of both.
    sun: f32,
    sky: f32,
}
