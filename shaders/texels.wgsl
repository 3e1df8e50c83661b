// Reads the shading and the imagery under a pixel, from the levels that suit its size.
//
// They are filtered here and not by a sampler, whose rounding would make the picture depend on where
// in an atlas a page lies.

@group(0) @binding(BIND_SHADING_SLOTS) var shading_slots: texture_2d<u32>;
// See `Slopes::texels` in src/store/shading.rs, and `Shade` in src/store/relief/mod.rs.
@group(0) @binding(BIND_SHADING) var shading: texture_2d_array<u32>;
@group(0) @binding(BIND_RELIEF) var relief: texture_2d_array<u32>;
@group(0) @binding(BIND_IMAGERY_SLOTS) var imagery_slots: texture_2d<u32>;
@group(0) @binding(BIND_IMAGERY) var imagery: texture_2d_array<f32>;
@group(0) @binding(BIND_NEAREST) var nearest: sampler;

const BLEND = f32(BLEND_PERCENT) / 100.0;

// src/render/scene.rs explains the fields.
struct Pyramid {
    cells: vec2<i32>,
    shift: i32,
    top_level: u32,
    finest_level: f32,
    cells_for_each_m: f32,
}

// Where a pixel is in a pyramid. It takes the level nearest to its size, and blends two only half way
// between them. Whatever a page lacks of being faded in, the next coarser one makes up.
struct Search {
    // The cell stays an integer, because a float cannot address a large grid.
    cell: vec2<u32>,
    within: vec2<f32>,
    level: u32,
    share: f32,
}

// Four texels of one level.
struct Tap {
    texel: vec2<u32>,
    layer: u32,
    // Row by row.
    weights: vec4<f32>,
}

// `from_eye` is in the terrain's cells, and so is the pixel's size.
fn start_search(pyramid: Pyramid, from_eye: vec2<f32>, size_squared: f32, clip_w: f32) -> Search {
    // No finer than its distance alone calls for, which is what is streamed.
    let least = pyramid.cells_for_each_m / clip_w;
    let size = 0.5 * log2(max(size_squared, least * least)) + f32(pyramid.shift);
    let ideal = clamp(size, pyramid.finest_level, f32(pyramid.top_level));
    let level = u32(ideal + 0.5 - BLEND / 2.0);

    let up = vec2(u32(max(pyramid.shift, 0)));
    let down = vec2(u32(max(-pyramid.shift, 0)));
    let whole = scene.eye.whole.xy >> down;
    let at = (from_eye + vec2<f32>(scene.eye.whole.xy - (whole << down))) * bitcast<f32>((127 + pyramid.shift) << 23u);
    let requested = vec2<i32>(floor(at)) + (whole << up);
    let cell = clamp(requested, vec2(0), pyramid.cells - 1);
    let within = saturate(vec2<f32>(requested - cell) + fract(at));
    return Search(vec2<u32>(cell), within, level, saturate((f32(level) + 0.5 - ideal) / BLEND + 0.5));
}

// The four texels round a position in a page, for a share of the pixel.
fn tap_at(slot: u32, local: vec2<f32>, share: f32) -> Tap {
    let corner = min(floor(local), vec2(f32(PAGE_SAMPLES - 2u)));
    let parts = vec4(1.0 - (local - corner), local - corner);
    return Tap(atlas_origin(slot, PAGE_SAMPLES) + vec2<u32>(corner), atlas_layer(slot), parts.xzxz * (parts.yyww * share));
}

fn filtered_imagery(tap: Tap) -> vec4<f32> {
    return textureLoad(imagery, tap.texel, tap.layer, 0) * tap.weights.x
        + textureLoad(imagery, tap.texel + vec2(1u, 0u), tap.layer, 0) * tap.weights.y
        + textureLoad(imagery, tap.texel + vec2(0u, 1u), tap.layer, 0) * tap.weights.z
        + textureLoad(imagery, tap.texel + 1u, tap.layer, 0) * tap.weights.w;
}

fn gathered(atlas: texture_2d_array<u32>, tap: Tap) -> vec4<u32> {
    return textureGather(0, atlas, nearest, vec2<f32>(vec2<i32>(tap.texel + 1u)) / vec2<f32>(textureDimensions(atlas)), tap.layer).wzxy;
}

// Some bits of four words, filtered, from 0 to 1.
fn field(words: vec4<u32>, first: u32, bits: u32, tap: Tap) -> f32 {
    let most = (1u << bits) - 1u;
    return dot(vec4<f32>(vec4<i32>((words >> vec4(first)) & vec4(most))), tap.weights) * (1.0 / f32(most));
}

fn filtered_shading(tap: Tap) -> vec4<f32> {
    let words = gathered(shading, tap);
    return vec4(field(words, 0u, 10u, tap), field(words, 10u, 10u, tap), field(words, 20u, 10u, tap), 0.0);
}

// The height and the horizon.
fn filtered_relief(tap: Tap) -> vec2<f32> {
    let words = gathered(relief, tap);
    return vec2(field(words, HORIZON_BITS, 32u - HORIZON_BITS, tap), field(words, 0u, HORIZON_BITS, tap));
}

struct Blend {
    colour: vec4<f32>,
    relief: vec2<f32>,
}

// It is read within the loops below, because Mesa 22's lavapipe otherwise draws 40% slower.
fn top_level(is_imagery: bool) -> u32 {
    return select(grid.top_level, scene.imagery.top_level, is_imagery);
}

// Raises `level` to the first at which the page over a cell is resident. One loop serves for both the
// levels and the probes, which a software driver runs much faster than two.
fn find_finest(table: texture_2d<u32>, cell: vec2<u32>, level: ptr<function, u32>, top: u32) -> Resident {
    var entry: vec4<u32>;
    var probes = 0u;
    var is_found: bool;
    loop {
        let key = page_key(cell >> vec2(*level + PAGE_BITS), *level);
        entry = table_entry(table, key, probes);
        let is_missing = (entry.z == 0u) & (*level < top);
        is_found = !is_missing & ends_search(entry, key);
        *level += u32(is_missing);
        probes = select(probes + 1u, 0u, is_missing);
        continuing {
            break if is_found;
        }
    }
    return Resident(entry.z, entry.w);
}

fn blend(table: texture_2d<u32>, search: Search, is_imagery: bool) -> Blend {
    var colour = vec4(0.0);
    var of_relief = vec2(0.0);
    var level = search.level;
    var share = search.share;
    var left = 1.0;
    loop {
        let resident = find_finest(table, search.cell, &level, top_level(is_imagery));
        share = select(1.0, share, level == search.level);
        let page = search.cell >> vec2(level + PAGE_BITS);
        let in_page = vec2<f32>(search.cell - (page << vec2(level + PAGE_BITS))) + search.within;
        let weight = left * share * f32(resident.fade) * (1.0 / f32(FULL));
        let tap = tap_at(resident.slot, in_page * bitcast<f32>((127u - level) << 23u), weight);
        if is_imagery {
            colour += filtered_imagery(tap);
        } else {
            colour += filtered_shading(tap);
        }
        if NATURAL && !is_imagery {
            of_relief += filtered_relief(tap);
        }
        left -= weight;
        level++;
        continuing {
            break if (left <= 0.0) | (level > top_level(is_imagery));
        }
    }
    return Blend(colour, of_relief);
}

// The land under a pixel. The plain look has only its normal.
struct Texel {
    normal: vec3<f32>,
    // The share of the sky.
    hidden: f32,
    height: f32,
    horizon: f32,
}

fn texel_at(pixel: Footprint) -> Texel {
    // Between the pixel's two sides: the long one alone would blur all land seen at a slant.
    let sides = vec2(dot(pixel.across, pixel.across), dot(pixel.down, pixel.down));
    let size = max(min(sides.x, sides.y), max(sides.x, sides.y) / select(9.0, 5.0, NATURAL));
    // What is known of the terrain's own pyramid is spelt out, which spares the shader work.
    let own = Pyramid(grid.cells, 0, grid.top_level, scene.shading.finest_level, scene.shading.cells_for_each_m);
    let sum = blend(shading_slots, start_search(own, pixel.from_eye, size, pixel.clip_w), false);
    let lean = sum.colour.xy * (1023.0 / f32(NORMAL_ZERO)) - 1.0;
    return Texel(vec3(2.0 * lean, 1.0 - dot(lean, lean)) / (1.0 + dot(lean, lean)), sum.colour.z, sum.relief.x, sum.relief.y);
}

// Its colour times its coverage, and that. A picture has finer detail than slopes do, so it is read
// at up to four places along the pixel's long side.
fn imagery_at(pixel: Footprint) -> vec4<f32> {
    let sides = vec2(dot(pixel.across, pixel.across), dot(pixel.down, pixel.down));
    let long = select(pixel.down, pixel.across, sides.x > sides.y);
    let texel = bitcast<f32>((127 - 2 * scene.imagery.shift) << 23u);
    let size = max(max(min(sides.x, sides.y), dot(long, long) / 16.0), texel);
    let places = clamp(round(sqrt(dot(long, long) / size)), 1.0, 4.0);
    var sum = vec4(0.0);
    for (var place = 0.5; place < places; place += 1.0) {
        let search = start_search(scene.imagery, pixel.from_eye + long * (place / places - 0.5), size, pixel.clip_w);
        sum += blend(imagery_slots, search, true).colour;
    }
    return sum / places;
}

// Whether there is land in the square round a point that is as large as the outline may be wrong by.
// Call it before `texel_at`: Mesa 26's lavapipe crashes on reading the table again after that one's loops.
fn has_land(from_eye: vec2<f32>, clip_w: f32) -> bool {
    let cell = vec2<u32>(vec2<i32>(floor(from_eye)) + scene.eye.whole.xy);
    let is_in_grid = all(cell < vec2<u32>(grid.cells));
    if !HAS_HOLES {
        return is_in_grid;
    }
    var level = u32(clamp(log2(scene.outline_cells / clip_w), 0.0, f32(grid.top_level)));
    let slot = find_finest(shading_slots, cell * u32(is_in_grid), &level, grid.top_level).slot;
    let local = (cell >> vec2(level)) % (PAGE_SAMPLES - 1u);
    return is_in_grid & (textureLoad(shading, atlas_origin(slot, PAGE_SAMPLES) + local, atlas_layer(slot), 0).x >= (1u << 31u));
}
