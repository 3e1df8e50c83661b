// What the land is covered with, in linear light.

// src/render/land_cover.rs explains the fields.
struct LandCover {
    ramp: array<vec4<f32>, RAMP_STOPS>,
    water: vec4<f32>,
    zone: vec2<f32>,
    stop: vec2<f32>,
    contour: vec2<f32>,
    sun: vec2<f32>,
}

override RAMP: bool = false;
override WATER: bool = false;
override CONTOURS: bool = false;

// Rises from 0 to 1 between two values.
fn past(start: f32, end: f32, value: f32) -> f32 {
    return saturate((value - start) * (1.0 / (end - start)));
}

// Fields, forest, meadow, rock and snow by height. Hollows hold trees and snow further than ridges do,
// and so does the shady side; steep ground holds neither.
fn natural_cover(texel: Texel) -> vec3<f32> {
    let slope = length(texel.normal.xy);
    let hollow = texel.hidden - 0.36 * slope;
    let zone = texel.height * scene.land.zone.x + scene.land.zone.y;
    let shady = texel.normal.y;

    let rock = mix(vec3(0.21, 0.165, 0.115), vec3(0.115, 0.1, 0.088), past(0.3, 0.7, slope + 0.5 * hollow));
    let forest = mix(vec3(0.075, 0.09, 0.034), vec3(0.034, 0.06, 0.028), past(-0.1, 0.16, hollow + 0.1 * shady + 0.1 * zone - 0.04));
    var colour = mix(vec3(0.125, 0.15, 0.055), forest, past(0.02, 0.42, 1.1 * zone + 0.6 * slope + hollow));
    colour = mix(colour, vec3(0.15, 0.135, 0.06), past(0.6, 0.82, zone - 0.7 * hollow - 0.08 * shady));
    colour = mix(colour, rock, max(past(0.78, 0.92, zone - 0.3 * hollow + 0.1 * slope), past(0.62, 0.82, slope + 0.08 * zone)));
    let snow = past(1.0, 1.07, zone + 1.1 * hollow + 0.16 * shady - 0.15 * slope);
    return mix(colour, vec3(0.6, 0.62, 0.66), snow * past(0.66, 0.56, slope - 2.2 * hollow - 0.12 * min(zone - 1.0, 1.0)));
}

fn ramp_cover(height: f32) -> vec3<f32> {
    let stop = clamp(height * scene.land.stop.x + scene.land.stop.y, 0.0, f32(RAMP_STOPS - 1u));
    let first = min(u32(stop), RAMP_STOPS - 2u);
    let srgb = mix(scene.land.ramp[first], scene.land.ramp[first + 1u], stop - f32(first)).xyz;
    return SHOWN_AS_ALBEDO * srgb * (srgb * (srgb * 0.305 + 0.682) + 0.013);
}

// The albedo at which a colour that is meant for a screen looks about the same on sunlit land.
const SHOWN_AS_ALBEDO = 0.5;

// How much ink lines at whole numbers leave in a pixel. They fade out before they crowd.
fn ink(count: f32, for_each_px: f32, width_px: f32) -> f32 {
    let gap_px = abs(count - round(count)) / max(for_each_px, 1e-9);
    return saturate(0.5 * width_px + 0.5 - gap_px) * past(0.4, 0.2, for_each_px);
}

// Every fifth line is heavier.
fn with_contours(albedo: vec3<f32>, height: f32, height_for_each_px: f32) -> vec3<f32> {
    let count = height * scene.land.contour.x + scene.land.contour.y;
    let rate = height_for_each_px * scene.land.contour.x;
    return albedo * (1.0 - max(0.6 * ink(count, rate, 0.9), 0.85 * ink(0.2 * count, 0.2 * rate, 1.6)));
}

// `depth` is 0 at the shore, and 1 where the water is darkest.
fn water_cover(depth: f32) -> vec3<f32> {
    let shallow = (1.0 - depth) * (1.0 - depth);
    return mix(vec3(0.006, 0.026, 0.075), vec3(0.075, 0.2, 0.25), shallow);
}
