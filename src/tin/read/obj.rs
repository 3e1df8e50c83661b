//! Wavefront OBJ.

use std::io::Cursor;

use glam::DVec3;
use tobj::{LoadError, LoadOptions};

use super::lines;
use crate::export::Surface;

/// The positions and faces alone, on their own lines. The parser would refuse comments in other
/// encodings and some kinds of colour, and would take a polyline for a face.
fn geometry(text: &[u8]) -> Vec<u8> {
    let (mut kept, mut joined) = (Vec::with_capacity(text.len()), Vec::new());
    for line in lines(text) {
        let line = &line[..memchr::memchr(b'#', line).unwrap_or(line.len())];
        joined.extend(line.strip_suffix(b"\\").unwrap_or(line).iter().chain(b" "));
        if !line.ends_with(b"\\") || !matches!(joined[..], [b'v' | b'f', b' ' | b'\t', ..]) {
            let words = joined.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
            let count = match words.clone().next() {
                Some(b"v") => 4,
                Some(b"f") => usize::MAX,
                _ => 0,
            };
            for word in words.take(count) {
                kept.extend(word.iter().take_while(|&&byte| byte != b'/').chain(b" "));
            }
            joined.clear();
        }
        kept.push(b'\n');
    }
    kept
}

pub fn read(text: &[u8]) -> Result<Surface, String> {
    let mut cursor = Cursor::new(geometry(text));
    let options = LoadOptions { ignore_points: true, ignore_lines: true, ..Default::default() };
    let loaded = tobj::load_obj_buf(&mut cursor, &options, |_| Ok(Default::default()));
    let (models, _) = loaded.map_err(|error| {
        let line =
            memchr::memchr_iter(b'\n', &cursor.get_ref()[..cursor.position() as usize]).count();
        match error {
            LoadError::FaceVertexOutOfBounds => {
                let count = lines(cursor.get_ref()).filter(|line| line.starts_with(b"v")).count();
                let is_beyond = |word: &str| {
                    word.parse().is_ok_and(|i: i64| i == 0 || i.unsigned_abs() > count as u64)
                };
                let has_one = |line: &[u8]| {
                    line.starts_with(b"f")
                        && String::from_utf8_lossy(line).split(' ').any(is_beyond)
                };
                let place = lines(cursor.get_ref())
                    .position(has_one)
                    .map_or("a face".into(), |i| format!("the face on line {}", i + 1));
                format!("{place} names a vertex that is not among the file's {count}")
            }
            LoadError::PositionParseError => {
                format!("the vertex on line {line} is not three numbers")
            }
            _ => format!("line {line} is neither a vertex nor a face ({error})"),
        }
    })?;
    let Some(tobj::Model { mesh, .. }) = models.first() else { return Ok(Surface::default()) };
    let positions = mesh.positions.as_chunks().0.iter().copied().map(DVec3::from_array).collect();
    let (mut surface, mut rest) = (Surface { positions, triangles: Vec::new() }, &mesh.indices[..]);
    let mut counts = mesh.face_arities.iter().copied().chain(std::iter::repeat(3));
    while let Some(corners) = counts.next().and_then(|count| rest.split_off(..count as usize)) {
        surface.add_polygon(corners);
    }
    Ok(surface)
}
