//! The parts of the original surface that a simplified triangle stands for.
//!
//! Each is a convex polygon in one original triangle, and together they cover the original. The
//! distance to a triangle is a convex function, so over a polygon it is largest at a corner.
//! Measuring the corners thus bounds the distance from every point of the original, however it
//! folds and wherever its borders run.

use std::ops::{Add, Mul};

use glam::{DVec2, DVec3, dvec2};

/// The barycentric coordinates of a triangle's own corners.
const TRIANGLE_CORNERS: [DVec2; 3] = [dvec2(0.0, 0.0), dvec2(1.0, 0.0), dvec2(0.0, 1.0)];
/// A corner within this barycentric distance of the line between its neighbours is dropped.
const COLLINEAR_TOLERANCE: f64 = 8.0 * f64::EPSILON;

/// A corner of a fragment. A fragment of one corner is the whole triangle.
#[derive(Debug, Clone, Copy)]
pub struct Corner {
    pub triangle: u32,
    /// Whether it starts a fragment, in a list of them.
    pub is_first: bool,
    /// The weights of the triangle's second and third vertices.
    barycentric: DVec2,
}

/// For each slot of a mesh, a list of fragments, or `None` while its triangle is the original's.
pub type SlotFragments = Vec<Option<Box<[Corner]>>>;

impl Corner {
    pub fn for_whole(triangle: u32) -> Self {
        Self { triangle, is_first: true, barycentric: DVec2::ZERO }
    }
}

/// The fragments in a list.
#[inline(always)]
pub fn iter_fragments(list: &[Corner]) -> impl Iterator<Item = &[Corner]> {
    list.chunk_by(|_, next| !next.is_first)
}

#[inline(always)]
pub fn append_fragment(list: &mut Vec<Corner>, fragment: &[Corner]) {
    list.extend(fragment.iter().enumerate().map(|(i, &at)| Corner { is_first: i == 0, ..at }));
}

/// The barycentric coordinates of a fragment's corners.
#[inline(always)]
pub fn iter_corners(fragment: &[Corner]) -> impl Iterator<Item = DVec2> {
    let (own, implied) = match fragment {
        [_] => (&[][..], &TRIANGLE_CORNERS[..]),
        _ => (fragment, &[][..]),
    };
    own.iter().map(|corner| corner.barycentric).chain(implied.iter().copied())
}

/// The value at a point of the linear function that has these values at a triangle's vertices.
#[inline(always)]
pub fn interpolate<T: Mul<f64, Output = T> + Add<Output = T>>([a, b, c]: [T; 3], at: DVec2) -> T {
    a * (1.0 - at.x - at.y) + b * at.x + c * at.y
}

/// A bound on the rounding error of a point in a triangle, with what cuts and merges have lost.
#[inline(always)]
pub fn get_rounding([a, b, c]: [DVec3; 3]) -> f64 {
    256.0 * f64::EPSILON * (a.abs() + b.abs() + c.abs()).element_sum()
}

/// Appends the convex hull of some corners in one triangle to `list`, unless it has no area.
/// Merging fragments like this keeps successive cuts from multiplying them.
pub fn append_hull(list: &mut Vec<Corner>, corners: &mut [Corner]) {
    if TRIANGLE_CORNERS.iter().all(|own| corners.iter().any(|at| at.barycentric == *own)) {
        return list.push(Corner::for_whole(corners[0].triangle));
    }
    // Andrew's monotone chain. The coordinates are not negative, so their bits sort as they do.
    corners.sort_unstable_by_key(|Corner { barycentric: at, .. }| {
        u128::from(at.x.to_bits()) << 64 | u128::from(at.y.to_bits())
    });
    let start = list.len();
    append_chain(list, corners.iter());
    append_chain(list, corners.iter().rev());
    match list.len() - start {
        0..3 => list.truncate(start),
        _ => list[start].is_first = true,
    }
}

/// Appends half of the convex hull of sorted corners, without its last corner.
#[inline(always)]
fn append_chain<'a>(list: &mut Vec<Corner>, corners: impl Iterator<Item = &'a Corner>) {
    let start = list.len();
    for &corner in corners {
        while let [.., a, b] = &list[start..] {
            let [to_middle, to_end] = [b, &corner].map(|end| end.barycentric - a.barycentric);
            if to_middle.perp_dot(to_end) > COLLINEAR_TOLERANCE * to_end.abs().max_element() {
                break;
            }
            list.pop();
        }
        list.push(Corner { is_first: false, ..corner });
    }
    list.pop();
}

/// Cuts parts off a fragment with planes.
#[derive(Debug, Default)]
pub struct Clipper {
    rest: Vec<Corner>,
    /// The part that was cut off, and the next `rest`.
    parts: [Vec<Corner>; 2],
}

impl Clipper {
    #[inline(always)]
    pub fn load(&mut self, fragment: &[Corner]) {
        self.rest.clear();
        self.rest.extend_from_slice(fragment);
    }

    /// What has not been cut off, which may be nothing.
    #[inline(always)]
    pub fn get_rest(&self) -> &[Corner] {
        &self.rest
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Cuts off and returns the part behind a plane, unless none is more than `tolerance` behind it.
    /// `vertices` are those of the fragment's triangle.
    #[inline(always)]
    pub fn cut(
        &mut self,
        vertices: [DVec3; 3],
        origin: DVec3,
        normal: DVec3,
        tolerance: f64,
    ) -> Option<&[Corner]> {
        let Self { rest, parts } = self;
        let sides = vertices.map(|at| normal.dot(at - origin));
        let tolerance = tolerance * normal.abs().element_sum();
        let (is_behind, is_ahead) = iter_corners(rest)
            .map(|at| interpolate(sides, at))
            .fold((false, false), |(a, b), side| (a | (side < -tolerance), b | (side > tolerance)));
        if !is_behind {
            return None;
        }
        parts.iter_mut().for_each(Vec::clear);
        if !is_ahead {
            std::mem::swap(rest, &mut parts[0]);
            return Some(&parts[0]);
        }
        if let [whole] = rest[..] {
            rest.clear();
            rest.extend(TRIANGLE_CORNERS.map(|barycentric| Corner { barycentric, ..whole }));
        }
        let mut from = rest[rest.len() - 1].barycentric;
        let mut from_side = interpolate(sides, from);
        for &to in &*rest {
            let side = interpolate(sides, to.barycentric);
            if from_side * side < 0.0 {
                let barycentric = from.lerp(to.barycentric, from_side / (from_side - side));
                parts.iter_mut().for_each(|part| part.push(Corner { barycentric, ..to }));
            }
            parts[usize::from(side > 0.0)].push(to);
            if side == 0.0 {
                parts[1].push(to);
            }
            (from, from_side) = (to.barycentric, side);
        }
        std::mem::swap(rest, &mut parts[1]);
        Some(&parts[0])
    }
}
