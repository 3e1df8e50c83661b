// The colour of a pixel of land.

override NATURAL: bool = true;
override IMAGERY: bool = false;
override SHOWS_SHADOW: bool = false;

// A pixel on the grid, in cells from the whole part of the eye's.
struct Footprint {
    from_eye: vec2<f32>,
    across: vec2<f32>,
    down: vec2<f32>,
    clip_w: f32,
}

fn highlight(normal: vec3<f32>, from_eye: vec3<f32>) -> f32 {
    let halfway = normalize(scene.sun.toward.xyz - normalize(from_eye));
    return pow(max(dot(normal, halfway), 1e-6), f32(SHININESS));
}

// As `exact_sunlit`, with what the device is quickest at.
fn pixel_sunlit(in: Varyings, own_normal: vec3<f32>) -> vec2<f32> {
    if SHADING == SHADING_GOURAUD {
        return in.light;
    }
    let normal = select(normalize(vec3(-in.light, 1.0)), own_normal, SHADING == SHADING_PIXEL);
    let cosine = max(dot(normal, scene.sun.toward.xyz), 0.0);
    if GLOSSY {
        return cosine * vec2(1.0, highlight(normal, seen_from(in)));
    }
    return vec2(cosine, 0.0);
}

// A level surface that mirrors the sky, over the colour of its depth.
fn water_colour(albedo: vec3<f32>, ray: vec3<f32>, sunshine: f32) -> vec3<f32> {
    let sun = scene.sun.toward.xyz;
    let body = albedo * (scene.atmosphere.sunlight * (sunshine * max(sun.z, 0.0)) + scene.atmosphere.skylight);
    // Waves turn their faces to the eye, so the sea mirrors higher sky than a mirror would.
    let rise = saturate(abs(ray.z) + 0.12);
    let grazing = (1.0 - rise) * (1.0 - rise);
    let mirrored = 0.02 + 0.98 * grazing * grazing * (1.0 - rise);
    let glint = (0.05 + mirrored) * sunshine * highlight(vec3(0.0, 0.0, 1.0), ray);
    return mix(body, sky_above(vec3(ray.xy, rise), rise, 1.0), mirrored) + glint * scene.atmosphere.sunlight;
}

// The land under a pixel, before it is lit.
struct Cover {
    texel: Texel,
    albedo: vec3<f32>,
    // The share of the sun that is above the horizon.
    sunshine: f32,
    // How far water hides it.
    murk: f32,
}

fn natural_at(pixel: Footprint) -> Cover {
    let texel = texel_at(pixel);
    // A shadow's edge is as soft as the sun is wide, or as a pixel is.
    let softness = max(scene.land.sun.y, 0.6 * fwidth(texel.horizon));
    let sunshine = saturate(0.5 + 0.5 * (scene.land.sun.x - texel.horizon) / softness);
    var rate = 0.0;
    if WATER || CONTOURS {
        rate = length(vec2(dpdx(texel.height), dpdy(texel.height)));
    }

    var albedo: vec3<f32>;
    if RAMP {
        albedo = ramp_cover(texel.height);
    } else {
        albedo = natural_cover(texel);
    }
    let water = scene.land.water;
    let wet = saturate(0.5 + (water.x - texel.height) / max(rate, 1e-9));
    let depth = saturate((water.x - texel.height) * water.y + water.z);
    if WATER {
        albedo = mix(albedo, water_cover(depth), wet);
    }
    var murk = wet * water.w * saturate(4.0 * depth);
    if IMAGERY {
        let draped = imagery_at(pixel);
        // Water that was asked for lies over the picture. A sea is in it already.
        let shows = 1.0 - select(0.0, murk, WATER & (water.y > 0.0));
        albedo = albedo * (1.0 - draped.a * shows) + draped.rgb * (SHOWN_AS_ALBEDO * shows);
        murk *= 1.0 - draped.a * f32(water.y == 0.0);
    }
    if CONTOURS {
        albedo = with_contours(albedo, texel.height, rate);
    }
    return Cover(texel, albedo, sunshine, murk);
}

fn natural_colour(in: Varyings, cover: Cover) -> vec3<f32> {
    let texel = cover.texel;
    let albedo = cover.albedo;
    let sunshine = cover.sunshine;
    if SHOWS_SHADOW {
        return vec3(sunshine);
    }
    let direct = pixel_sunlit(in, texel.normal) * sunshine;
    let open = 1.0 - texel.hidden;
    // What the sky does not light, the sunlit land round about does, a little.
    let bounced = scene.atmosphere.sunlight * (0.4 * texel.hidden * max(scene.sun.toward.z, 0.0));
    var colour = albedo * (scene.atmosphere.sunlight * (direct.x * (0.4 + 0.6 * open)) + scene.atmosphere.skylight * (open * (0.45 + 0.55 * open)) + bounced);
    if GLOSSY {
        colour += scene.atmosphere.sunlight * (SHOWN_AS_ALBEDO * scene.sun.gloss * direct.y);
    }
    if WATER {
        colour = mix(colour, water_colour(albedo, normalize(seen_from(in)), sunshine), cover.murk);
    }
    // Parallel rays come from no distance in particular.
    return tone_map(select(hazy(colour, in.local_m, texel.height), colour, PARALLEL));
}

fn cover_at(pixel: Footprint, needs_normal: bool) -> Cover {
    if NATURAL {
        return natural_at(pixel);
    }
    var texel = Texel();
    if needs_normal {
        texel.normal = texel_at(pixel).normal;
    }
    return Cover(texel, vec3(1.0), 1.0, 0.0);
}

fn colour_of(in: Varyings, cover: Cover) -> vec3<f32> {
    if NATURAL {
        return natural_colour(in, cover);
    }
    let direct = pixel_sunlit(in, cover.texel.normal);
    return cover.albedo * (scene.sun.ambient + dot(direct, vec2(scene.sun.diffuse, scene.sun.gloss)));
}
