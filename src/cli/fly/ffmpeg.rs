//! The ffmpeg command that encodes the frames.

use std::path::Path;

use terrafan::glam::UVec2;

use super::frame_sequence::FRAME_PATTERN;
use crate::cli::is_printable;

/// A sentence and a POSIX shell command that encodes the frames in `directory`.
pub fn format_instructions(directory: &Path, fps: f64, size: UVec2) -> String {
    let (location, prefix) = match directory.to_str().filter(|name| is_printable(name)) {
        // Without `./`, ffmpeg parses `a:b` as a protocol and `-a` as an option.
        Some(name) if name.contains(':') || name.starts_with('-') => {
            ("", Path::new(".").join(name))
        }
        Some(name) => ("", name.into()),
        None => (", in their directory", Default::default()),
    };
    let pattern = Path::new(&prefix.to_string_lossy().replace('%', "%%")).join(FRAME_PATTERN);
    // yuv420p needs an even width and height.
    let filter = match size.to_array() {
        [1, _] | [_, 1] => " -vf 'pad=ceil(iw/2)*2:ceil(ih/2)*2'",
        [width, height] if width % 2 == 1 || height % 2 == 1 => {
            " -vf 'crop=trunc(iw/2)*2:trunc(ih/2)*2'"
        }
        _ => "",
    };
    format!(
        "To make a film of them{location}:\n  ffmpeg -framerate {fps} -i {}{filter} -pix_fmt yuv420p film.mp4",
        shlex::try_quote(&pattern.to_string_lossy()).unwrap_or_default(),
    )
}
