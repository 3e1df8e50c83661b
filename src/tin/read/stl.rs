//! STL, as text or binary.

use std::io::Cursor;

use glam::Vec3;

use super::lines;
use crate::export::Surface;

const TITLE_BYTES: usize = 80;

/// Whether its length is that of the triangles that it counts. Many such files start with "solid".
pub fn is_binary(bytes: &[u8]) -> bool {
    let count =
        bytes.get(TITLE_BYTES..).and_then(<[u8]>::first_chunk).copied().map(u32::from_le_bytes);
    count.is_some_and(|count| bytes.len() as u64 == TITLE_BYTES as u64 + 4 + 50 * u64::from(count))
}

pub fn read_binary(bytes: &[u8]) -> Result<Surface, String> {
    let mut untitled = bytes.to_vec();
    untitled.iter_mut().take(TITLE_BYTES).for_each(|byte| *byte = b'\n');
    read(untitled)
}

/// The parser takes one solid, in lower case, whose normals are finite.
pub fn read_text(text: &[u8]) -> Result<Surface, String> {
    let (mut plain, text) = (b"solid \n".to_vec(), text.to_ascii_lowercase());
    for line in
        lines(&text).filter(|line| !line.starts_with(b"solid") && !line.starts_with(b"endsolid"))
    {
        plain.extend(if line.starts_with(b"facet") { b"facet normal 0 0 0" } else { line });
        plain.push(b'\n');
    }
    if lines(&text)
        .filter(|line| !line.is_empty())
        .last()
        .is_some_and(|line| line.starts_with(b"endsolid"))
    {
        plain.extend(b"endsolid\n");
    }
    read(plain)
}

fn read(bytes: Vec<u8>) -> Result<Surface, String> {
    let (mut cursor, mut surface) = (Cursor::new(bytes), Surface::default());
    let explain = |i: usize, error| {
        format!("it is not a whole STL: facet {} is damaged or missing ({error})", i + 1)
    };
    for (i, facet) in
        stl_io::create_stl_reader(&mut cursor).map_err(|error| explain(0, error))?.enumerate()
    {
        let corners = facet.map_err(|error| explain(i, error))?.vertices;
        surface.triangles.push([0, 1, 2].map(|corner| surface.positions.len() as u32 + corner));
        surface.positions.extend(corners.map(|corner| Vec3::from(corner.0).as_dvec3()));
    }
    Ok(surface)
}
