//! Reads the surface in an OBJ, PLY or STL file. Colours, textures and normals are left out.

mod obj;
mod ply;
mod polygon;
mod stl;

use std::path::Path;

use crate::export::{MeshFormat, Surface};
use crate::source::handle::explain;
use crate::{Error, Result};

/// All the objects in an OBJ, PLY or STL file, in its own coordinates, with polygons cut into
/// triangles. Vertices are not yet welded.
///
/// # Errors
/// If the file is missing, of another kind or damaged, or has no faces.
pub fn read_model(path: impl AsRef<Path>) -> Result<Surface> {
    let path = path.as_ref();
    let read = || {
        let bytes = std::fs::read(path).map_err(explain)?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let surface = match MeshFormat::of(path) {
            _ if text.starts_with(b"ply\n") || text.starts_with(b"ply\r") => ply::read(text),
            _ if stl::is_binary(&bytes) => stl::read_binary(&bytes),
            _ if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
                Err("it is text in UTF-16; save it as UTF-8".into())
            }
            Some(MeshFormat::Ply) => ply::read(text),
            Some(MeshFormat::Obj) => obj::read(text),
            Some(MeshFormat::Stl) if memchr::memchr(0, text).is_some() => stl::read_binary(&bytes),
            Some(MeshFormat::Stl) => stl::read_text(text),
            _ => Err("a model must be an .obj, a .ply or an .stl; `terrafan mesh --tin` takes elevation files".into()),
        }?;
        if surface.triangles.is_empty() {
            return Err("it has no faces; a cloud of points must be meshed first".into());
        }
        match surface
            .triangles
            .iter()
            .position(|&corners| !surface.corners(corners).iter().all(|at| at.is_finite()))
        {
            Some(i) => Err(format!(
                "triangle {} has a corner that is not finite: {:?}",
                i + 1,
                surface.corners(surface.triangles[i]).map(|at| at.to_array())
            )),
            None => Ok(surface),
        }
    };
    read().map_err(|cause| Error::Read { path: path.to_owned(), cause })
}

/// The lines of a text, however they end, without the space round them.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let end = if memchr::memchr(b'\n', text).is_some() { b'\n' } else { b'\r' };
    let mut start = 0;
    memchr::memchr_iter(end, text)
        .chain([text.len()])
        .map(move |end| text[std::mem::replace(&mut start, end + 1)..end].trim_ascii())
}
