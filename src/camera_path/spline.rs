//! The curve through keyframes: cubics that agree on the velocity at each.

use glam::{DVec2, DVec3};

/// The point between the middle two of four. An end of the path is given twice. `width_at` is the
/// length of a unit of X at a point, in units of Y.
pub fn follow(
    times: [f64; 4],
    points: [DVec3; 4],
    time: f64,
    width_at: impl Fn(DVec3) -> f64,
) -> DVec3 {
    let spans = [0, 1, 2].map(|i| times[i + 1] - times[i]);
    if spans[1] == 0.0 {
        return points[1];
    }
    let means = [0, 1, 2].map(|i| (points[i + 1] - points[i]) / spans[i]);
    let [leaving, arriving] = [1, 2].map(|key| {
        let (spans, sides) = ([spans[key - 1], spans[key]], [means[key - 1], means[key]]);
        if spans.contains(&0.0) {
            return DVec3::ZERO;
        }
        let scale = DVec2::new(width_at(points[key]), 1.0);
        let level = velocity(spans, sides.map(|mean| mean.truncate() * scale)) / scale;
        level.extend(velocity(spans, sides.map(|mean| DVec2::X * mean.z)).x) - means[1]
    });
    let t = (time - times[1]) / spans[1];
    points[1] + spans[1] * t * (means[1] + (1.0 - t) * (leaving * (1.0 - t) - arriving * t))
}

/// The velocity at a keyframe, from the seconds and the mean velocities before it and after it.
fn velocity([before, after]: [f64; 2], [arriving, leaving]: [DVec2; 2]) -> DVec2 {
    // A weighted harmonic mean is zero beside a rest, and never above three times the lesser speed,
    // so that nothing overshoots along a line (Fritsch and Butland, 1984).
    let slowness =
        (2.0 * after + before) / arriving.length() + (2.0 * before + after) / leaving.length();
    // It keeps that speed round any corner up to a right angle, and stops to go back.
    let bisector = arriving.normalize_or_zero() + leaving.normalize_or_zero();
    3.0 * (before + after) / slowness * bisector / bisector.length_squared().max(2.0).sqrt()
}
