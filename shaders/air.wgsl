// The sky, the haze, and the response to light. Directions are east, north and up.

// src/render/atmosphere.rs explains the fields.
struct Atmosphere {
    horizon: vec4<f32>,
    sunlight: vec3<f32>,
    haze_per_m: f32,
    skylight: vec3<f32>,
    scattered: vec3<f32>,
    glow: vec3<f32>,
}

// Blue scatters most, so thin air is blue and thick air is pale.
const SCATTERING = vec3f(0.42, 0.8, 1.75);

// What the air adds along a ray for being near the sun.
fn glow(ray: vec3<f32>) -> vec3<f32> {
    let near_sun = 1.0 / (5.0 - 4.0 * dot(ray, scene.sun.toward.xyz));
    return scene.atmosphere.glow * (near_sun * near_sun);
}

// What endless air looks like.
fn airlight(ray: vec3<f32>) -> vec3<f32> {
    return scene.atmosphere.scattered + glow(ray);
}

// `rise` is the sine of the ray's height above the horizon.
fn sky_above(ray: vec3<f32>, rise: f32, share: f32) -> vec3<f32> {
    let filled = 1.0 - exp2(SCATTERING * (-0.125 * share / (rise + 0.008)));
    return scene.atmosphere.scattered * filled + glow(ray) * filled.y;
}

fn sky(ray: vec3<f32>) -> vec3<f32> {
    let seen = scene.atmosphere.horizon;
    let rise = (ray.z + seen.y) * seen.z * seen.z;
    let share = mix(1.0 / (1.0 + 400.0 * rise * rise), 1.0, seen.w);
    let disc = smoothstep(0.99995, 0.99997, dot(ray, scene.sun.toward.xyz));
    let above = sky_above(ray, max(rise, 0.0), share) + 20.0 * disc * scene.atmosphere.sunlight;
    // Beyond the land lies more haze, over darker ground.
    let below = airlight(ray) * mix(vec3(0.26, 0.27, 0.26), vec3(1.0), 1.0 / (1.0 - 6.0 * min(rise, 0.0)));
    return select(below, above, rise > 0.0);
}

// Air thins with height, so a steep line of sight crosses less of it, and more lies in the valleys.
fn hazy(colour: vec3<f32>, from_eye_m: vec3<f32>, altitude: f32) -> vec3<f32> {
    let per_m = inverseSqrt(dot(from_eye_m, from_eye_m));
    let ray = from_eye_m * per_m;
    var steepness = ray.z;
    if CURVED {
        steepness = dot(ray, normalize(from_eye_m * scene.atmosphere.horizon.x + vec3(0.0, 0.0, 1.0)));
    }
    let haze = scene.atmosphere.haze_per_m;
    let thickness = haze * (1.3 - 0.6 * altitude) / (per_m + haze * abs(steepness) * (8.0 + 30.0 * abs(steepness)));
    // It sets in more slowly than real air does, which keeps near land clear.
    let depth = (0.8 * SCATTERING + 0.2) * (thickness * (0.25 + 3.6 * thickness));
    return mix(airlight(ray), colour, 1.0 / (1.0 + depth));
}

// A film's curve, with a slight toe and a long shoulder.
fn tone_map(colour: vec3<f32>) -> vec3<f32> {
    return colour * (colour + 0.04) / (colour * (0.8 * colour + 0.5) + 0.055);
}
