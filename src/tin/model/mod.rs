//! Simplifies any surface by collapsing its edges, each measured against the original.

pub(super) mod collapse;
pub(super) mod coverage;
mod fragment;
pub(super) mod measure;
pub(super) mod original;
mod overlay;
mod pair;
pub(super) mod queue;
pub(super) mod scale;
pub(super) mod sector;
mod sharp;
mod trace;

use glam::Vec3;

use self::original::Original;
use self::queue::Queue;
use crate::export::Surface;
use crate::{Error, Result};

/// The fraction of the distance that [`simplify`] reaches by sampling. The rest is room for what the
/// samples miss. If that is not enough, it starts again without sampling.
const SAMPLED_FRACTION: f64 = 0.75;

/// How the way from a point of the original to a simpler surface is measured.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Distance {
    /// To its nearest point: the one-sided Hausdorff distance.
    #[default]
    Nearest,
    /// Along Z, for a surface that has no overhang. Its outline from above does not move.
    Vertical,
}

/// What a simplification keeps, and how it is measured.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rules {
    /// An edge whose faces' normals differ by more degrees than this stays an edge, unless it is a
    /// scan's noise. 180 keeps none.
    pub sharp_deg: f64,
    /// How distances are measured.
    pub distance: Distance,
}

impl Default for Rules {
    fn default() -> Self {
        Self { sharp_deg: 40.0, distance: Distance::default() }
    }
}

impl Rules {
    /// Checks the rules ahead of their use.
    ///
    /// # Errors
    /// If the angle is out of range.
    pub fn check(&self) -> Result<()> {
        if (1.0..=180.0).contains(&self.sharp_deg) {
            return Ok(());
        }
        Err(Error::Setting(format!(
            "the angle of a sharp edge must be 1° to 180°, not {:?}",
            self.sharp_deg
        )))
    }
}

pub(super) fn check_distance(max_distance: f64) -> Result<()> {
    if (0.0..f64::INFINITY).contains(&max_distance) {
        return Ok(());
    }
    Err(Error::Setting(format!("the distance must be finite and 0 or more, not {max_distance:?}")))
}

/// A surface of fewer triangles that every point of `surface` is within `max_distance` of, in the
/// surface's own unit. It has some of the same vertices, and the same topology.
///
/// Vertices at equal positions are welded, triangles that repeat or have no three corners are
/// dropped, and those that face against their neighbours are turned. It is the same for any number
/// of threads. A [`Hierarchy`](super::Hierarchy) takes longer, and then gives any distance at once.
///
/// # Errors
/// If the distance is negative or not finite, the rules are out of range, or the surface has no
/// triangle, a position that is not finite or a corner that is not there.
pub fn simplify(surface: &Surface, max_distance: f64, rules: &Rules) -> Result<Surface> {
    check_distance(max_distance)?;
    let original = Original::new(surface, rules)?;
    let mut queue = Queue::new(&original);
    // Fragments make a collapse four times as slow, so most collapses go by samples of the distance.
    // More limits would save under 1% of the triangles.
    queue.coarse.fragments = None;
    queue.run(SAMPLED_FRACTION * max_distance, 2, &mut ());
    let limit_count = if queue.restore_fragments(max_distance) {
        1
    } else {
        queue = Queue::new(&original);
        2
    };
    queue.run(max_distance, limit_count, &mut ());
    Ok(original.vertices.joined(queue.coarse.links.triangles()))
}

/// The same triangles with a unit normal for each vertex. One on a sharp edge is there once for each
/// side.
///
/// # Errors
/// As [`simplify`].
pub fn shade(surface: &Surface, rules: &Rules) -> Result<(Surface, Vec<Vec3>)> {
    let original = Original::new(surface, rules)?;
    let (surface, used) = original.vertices.apart(original.links.triangles());
    Ok((surface, used.into_iter().map(|vertex| original.normals[vertex as usize]).collect()))
}
