// Leaves land coarse where all of it faces away from the eye. Twin of src/lod/cpu/facing.rs.

@group(0) @binding(BIND_RISES) var rises: texture_2d_array<u32>;

// FULL where a node may show, falling to zero over a small angle as it turns away.
fn facing_weight(bounds: Bounds, place: Place) -> u32 {
    let steepest = unpack_rises(textureLoad(rises, node_texel(place), atlas_layer(place.slot), 0).x);
    var middle = pin2(0.5 * pin2(steepest.xy - steepest.zw));
    var half = pin2(0.5 * pin2(steepest.xy + steepest.zw));
    var doubt = 0.0;
    if CURVED {
        // The recorded rises assume evenly spaced rows.
        if bounds.is_on_cap {
            return FULL;
        }
        middle = pin2(middle * bounds.slopes.xw);
        half = pin2(half * abs(bounds.slopes.xw));
        let slope = sum(vec4(abs(middle), half));
        let narrowing = pin(bounds.extent.y * reciprocal(max(bounds.axis_m, view.sun.min_axis_m)));
        let of_slope = pin(slope * pin(pin(view.slope_uncertainty + bounds.lean) + narrowing));
        doubt = pin(4.0 * pin(bounds.lean + of_slope));
    }
    // The least by which the plane of any triangle passes above the eye.
    let far = pin4(abs(bounds.centre) + bounds.extent);
    let rise = pin2(pin2(middle * bounds.centre.xy) + pin2(abs(middle) * bounds.extent.xy));
    let over = pin(pin(bounds.centre.z - bounds.extent.z) - sum(vec4(rise, pin2(half * far.xy))));
    let gaps = far_gaps(bounds);
    let angle = pin(pin(pin(over * bounds.metres.z) * reciprocal(largest(gaps))) - doubt);
    let sheltered = pin(1.0 - pin(length_squared(gaps) * view.per_cull_range_squared));
    let hidden = min(min(pin(angle * view.fade_rate), pin(sheltered * f32(2u * FULL))), view.cull_range);
    return FULL - u32(max(hidden, 0.0));
}
