//! Turns a node's record and the camera into weights. Twin of `shaders/criterion.wgsl`.

use glam::{Vec4, vec4};

use super::bounds::Bounds;
use crate::NodeRecord;
use crate::geo::exact::{OCTAVE, exp_above, length_squared, log_fixed};
use crate::lod::settings::PipelineKey;
use crate::lod::view::{BAND_RATE_BITS, View};
use crate::lod::{Criterion, FULL};

/// Logarithms of how many times over the bound a node's triangles are.
pub struct LogErrorRatio {
    pub centre: i32,
    pub edges: [i32; 4],
}

/// A node as the camera sees it.
pub struct Seen<'a> {
    pub view: &'a View,
    pub key: PipelineKey,
    pub bounds: &'a Bounds,
    pub level: u32,
}

impl Seen<'_> {
    pub fn excess(&self, record: &NodeRecord) -> LogErrorRatio {
        if self.key.criterion == Criterion::Bounded {
            return self.bounded_excess(record);
        }
        let mut excess = self.paper_excess(record);
        // They know nothing of curvature, and would leave a sea as flat as the root.
        if self.key.curved {
            excess = excess.max(self.bounded_excess(&NodeRecord::default()).centre);
        }
        LogErrorRatio { centre: excess, edges: [excess; 4] }
    }

    /// The least in the part of the box that is in view. Where rays are parallel, all is as if at 1 m.
    pub fn depth_squared(&self) -> f32 {
        if self.key.parallel {
            return 1.0;
        }
        let (view, bounds) = (self.view, self.bounds);
        let (centre, extent) = bounds.through(&bounds.axes);
        // The least depth of a tall box swings as the camera tilts, too fast for a smooth morph.
        // Understating it leaves such a box to the bound by distance, which does not.
        let tallness = bounds.extent.z * bounds.metres.z;
        let nearest = (centre.x - extent.x - 0.5 * tallness).max(view.near_m);
        (nearest * nearest).max(length_squared(bounds.near_gaps()) * view.cone_cos_squared)
    }

    /// The logarithm of the square of the most gain in the box, given that of the depth. Where rays
    /// are parallel, the gain is 1.
    fn gain(&self, depth: i32) -> i32 {
        if self.key.parallel {
            return 0;
        }
        let (centre, extent) = self.bounds.through(&self.bounds.axes);
        let furthest = centre.abs() + extent;
        let lever = vec4(furthest.y, furthest.z, 0.0, 0.0);
        (log_fixed(length_squared(lever)) - depth).clamp(self.view.min_gain, self.view.max_gain)
    }

    /// `focal * error * gain / depth`, with each term at its worst over the part of the box in view.
    /// Depth and gain are squared until their logarithms are halved.
    fn bounded_excess(&self, record: &NodeRecord) -> LogErrorRatio {
        let (view, bounds) = (self.view, self.bounds);
        let depth = log_fixed(self.depth_squared());
        let gain = self.gain(depth);

        let excess = |vertical: f32, sag_m: f32| {
            let mut error = vertical.max(view.min_error * (1 << self.level) as f32);
            // What curvature adds may lie in any direction, so it counts as the vertical step that
            // would move as far.
            if self.key.curved {
                let astray = sag_m * view.bow.w + error * bounds.lean;
                error += astray * exp_above((view.max_gain - gain) >> 1);
            }
            view.scale + ((gain - depth) >> 1) + log_fixed(error)
        };
        LogErrorRatio {
            centre: excess(record.centre_error, bounds.sag_m.x),
            edges: record.edge_errors.map(|error| excess(error, bounds.sag_m.y)),
        }
    }

    /// `δ * sin θ / d` or `l * r * sin θ / d`, which decide for all five vertices of a node at once.
    fn paper_excess(&self, record: &NodeRecord) -> i32 {
        let (near, far) = (self.bounds.near_gaps(), self.bounds.far_gaps());
        let log_squared = |v: Vec4| log_fixed(length_squared(v));
        let sine = log_squared(vec4(far.x, far.y, 0.0, 0.0))
            - log_squared(vec4(far.x, far.y, near.z, 0.0));
        let (size, error, distance) = if self.key.criterion == Criterion::Roughness {
            let error = (log_fixed(record.variance) >> 1) + (self.level as i32 + 1) * OCTAVE;
            (record.variance, error, log_squared(self.bounds.centre * self.bounds.metres))
        } else {
            (record.delta, log_fixed(record.delta), log_squared(near))
        };
        let gain = if self.key.parallel { 0 } else { sine - distance };
        if size == 0.0 { -128 * OCTAVE } else { self.view.scale + error + (gain >> 1) }
    }
}

/// Rises across the morph band to `FULL` at the bound, and no higher than `cap`.
pub fn weight_of(view: &View, excess: i32, cap: u32) -> u32 {
    let short = (-excess).clamp(0, view.band) as u32;
    let weight = FULL.saturating_sub((short * view.band_rate) >> BAND_RATE_BITS).min(cap);
    if weight >= view.min_weight { weight } else { 0 }
}
