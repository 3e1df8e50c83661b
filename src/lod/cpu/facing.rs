//! Leaves land coarse where all of it faces away from the eye. Twin of `shaders/facing.wgsl`.
//!
//! A ray from above the land meets a face that is turned toward it first, so such land is hidden at
//! any level of detail. `lod/backface.rs` says how far rays are sure to come from above.

use glam::{Vec4, Vec4Swizzles};

use super::criterion::Seen;
use crate::geo::exact::{length_squared, reciprocal, sum};
use crate::lod::FULL;

impl Seen<'_> {
    /// `FULL` where a node may show, falling to zero over a small angle as it turns away.
    pub fn facing_weight(&self, steepest: Vec4) -> u32 {
        let (view, bounds) = (self.view, self.bounds);
        let mut middle = 0.5 * (steepest.xy() - steepest.zw());
        let mut half = 0.5 * (steepest.xy() + steepest.zw());
        let mut doubt = 0.0;
        // Within a node on an ellipsoid, up turns and the cells change their size.
        if self.key.curved {
            // The recorded rises assume evenly spaced rows.
            if bounds.is_on_cap {
                return FULL;
            }
            (middle, half) = (middle * bounds.slopes.xw(), half * bounds.slopes.xw().abs());
            let slope = sum((middle.abs(), half).into());
            let narrowing = bounds.extent.y * reciprocal(bounds.axis_m.max(view.sun.min_axis_m));
            doubt =
                4.0 * (bounds.lean + slope * (view.slope_uncertainty + bounds.lean + narrowing));
        }
        // The least by which the plane of any triangle passes above the eye.
        let far = bounds.centre.abs() + bounds.extent;
        let rise = middle * bounds.centre.xy() + middle.abs() * bounds.extent.xy();
        let over = bounds.centre.z - bounds.extent.z - sum((rise, half * far.xy()).into());
        let gaps = bounds.far_gaps();
        let angle = over * bounds.metres.z * reciprocal(gaps.max_element()) - doubt;
        let sheltered = 1.0 - length_squared(gaps) * view.per_cull_range_squared;
        let hidden =
            (angle * view.fade_rate).min(sheltered * (2 * FULL) as f32).min(view.cull_range);
        FULL - hidden.max(0.0) as u32
    }
}
