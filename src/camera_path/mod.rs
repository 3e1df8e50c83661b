//! Cameras that move: `[{"time": seconds, "eye": [x, y, z], "target": [x, y, z]}, ...]`.

mod orbit;
mod spline;

use std::io::{self, BufReader, Write};
use std::path::Path;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::{Camera, Error, Placement, Result};

/// Near a pole, a degree of longitude counts as no less than this share of one of latitude.
const NARROWEST: f64 = 1e-3;

/// Where a camera is at one time, in the coordinates of [`Camera`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keyframe {
    /// Seconds from any start.
    #[serde(rename = "time")]
    pub time_s: f64,
    /// See [`Camera::eye`].
    pub eye: DVec3,
    /// See [`Camera::target`].
    pub target: DVec3,
}

/// A flight through keyframes.
///
/// Its velocity is continuous, and it rounds corners without stopping. The camera stands still
/// between equal keyframes, and is never lower than both of its neighbours.
#[derive(Debug, Clone, PartialEq)]
pub struct CameraPath {
    keyframes: Vec<Keyframe>,
    /// Whether its end is its start again, and so has no frame of its own.
    is_loop: bool,
}

impl CameraPath {
    /// A path through these keyframes.
    ///
    /// # Errors
    /// If there are none, a number is not finite, or the times do not rise.
    pub fn new(keyframes: Vec<Keyframe>) -> Result<Self> {
        let is_wild = |key: &Keyframe| {
            !(key.time_s.abs() < 1e15 && key.eye.is_finite() && key.target.is_finite())
        };
        let fault = if keyframes.is_empty() {
            "it has no keyframes".into()
        } else if let Some(i) = keyframes.iter().position(is_wild) {
            format!("keyframe {} has a number that is out of range", i + 1)
        } else if let Some(i) = keyframes.windows(2).position(|k| k[1].time_s <= k[0].time_s) {
            format!("keyframe {} must have a later time than the one before it", i + 2)
        } else {
            return Ok(Self { keyframes, is_loop: false });
        };
        Err(Error::Setting(fault))
    }

    /// Reads a path from a JSON file.
    ///
    /// # Errors
    /// If the file cannot be read, has an unknown key, or does not hold what [`Self::new`] takes.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let refuse = |cause: String| Error::Read { path: path.as_ref().into(), cause };
        let file = std::fs::File::open(&path).map_err(|cause| refuse(cause.to_string()))?;
        let keyframes = serde_json::from_reader(BufReader::new(file)).map_err(|cause| {
            let form = r#"[{"time": seconds, "eye": [x, y, z], "target": [x, y, z]}, ...]"#;
            refuse(format!("{cause}; a camera path is {form}"))
        })?;
        Self::new(keyframes).map_err(|fault| refuse(fault.to_string()))
    }

    /// Writes it as JSON, a keyframe to a line.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let lines: Vec<_> =
            self.keyframes.iter().map(serde_json::to_string).collect::<Result<_, _>>()?;
        writeln!(out, "[\n  {}\n]", lines.join(",\n  "))
    }

    /// The keyframes, of which there is at least one.
    pub fn keyframes(&self) -> &[Keyframe] {
        &self.keyframes
    }

    /// Seconds from the first keyframe to the last.
    pub fn duration_s(&self) -> f64 {
        self.keyframes[self.keyframes.len() - 1].time_s - self.keyframes[0].time_s
    }

    /// The seconds from the start of one of `frames` evenly spaced frames, from end to end. An
    /// [orbit](Self::orbit)'s stop one short, so that they loop.
    pub fn frame_time_s(&self, frame: u32, frames: u32) -> f64 {
        let steps = frames.saturating_sub(u32::from(!self.is_loop)).max(1);
        self.duration_s() * (f64::from(frame) / f64::from(steps))
    }

    /// Moves a camera to where the path is, some seconds after its start. Beyond its ends it stands
    /// still. On an ellipsoid, longitudes go the short way round.
    pub fn place(&self, camera: Camera, after_s: f64, placement: &Placement) -> Camera {
        let (keys, time_s) = (&self.keyframes, self.keyframes[0].time_s + after_s);
        let next = keys.partition_point(|key| key.time_s <= time_s);
        let round = [-2, -1, 0, 1].map(|i| keys[next.saturating_add_signed(i).min(keys.len() - 1)]);
        // A path over an equirectangular globe is interpolated in degrees.
        let is_projected_globe = placement.ellipsoid().is_some() && !placement.is_geographic();
        let convert = |point, map: fn(&Placement, DVec3) -> DVec3| {
            if is_projected_globe { map(placement, point) } else { point }
        };
        let round = round.map(|key| {
            let [eye, target] =
                [key.eye, key.target].map(|point| convert(point, Placement::place_from_input));
            Keyframe { eye, target, ..key }
        });
        let follow = |mut points: [DVec3; 4]| {
            for (own, nearer) in [(0, 1), (2, 1), (3, 2)] {
                let turns = ((points[nearer].x - points[own].x) / 360.0).round_ties_even();
                points[own].x += placement.ellipsoid().map_or(0.0, |_| 360.0 * turns);
            }
            let width_at = |point: DVec3| {
                placement.ellipsoid().map_or(1.0, |_| point.y.to_radians().cos().max(NARROWEST))
            };
            spline::follow(round.map(|key| key.time_s), points, time_s, width_at)
        };
        let [eye, target] = [round.map(|key| key.eye), round.map(|key| key.target)].map(follow);
        // A curve between keyframes may swing past a pole.
        let most = DVec3::INFINITY.with_y(placement.ellipsoid().map_or(f64::INFINITY, |_| 90.0));
        let is_sound = round.iter().all(|key| key.eye.y.abs().max(key.target.y.abs()) <= most.y);
        let [eye, target] =
            [eye, target].map(|point| if is_sound { point.clamp(-most, most) } else { point });
        let [eye, target] = [eye, target].map(|point| convert(point, Placement::input_from_place));
        Camera { eye, target, ..camera }
    }
}
