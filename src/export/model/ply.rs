//! Binary little-endian PLY, with `double` coordinates.

use std::fs::File;
use std::io::{self, Write};

use super::Model;
use super::blocks::{put_floats, write_each};
use crate::export::Surface;

const NORMAL: &str = "property float nx\nproperty float ny\nproperty float nz\n";

pub fn write(mut out: &File, model: &Model) -> io::Result<()> {
    let Surface { positions, triangles } = &model.surface;
    let system = model.frame.epsg.map_or(String::new(), |code| format!("comment epsg {code}\n"));
    let (unit_m, is_mirrored) = (model.frame.ply_unit_m, model.frame.is_mirrored());
    let unit = if unit_m == 1.0 { String::new() } else { format!("comment unit_m {unit_m}\n") };
    let normal = if model.normals.is_empty() { "" } else { NORMAL };
    let header = format!(
        "ply\nformat binary_little_endian 1.0\n{system}{unit}\
         element vertex {}\nproperty double x\nproperty double y\nproperty double z\n{normal}\
         element face {}\nproperty list uchar int vertex_indices\nend_header\n",
        positions.len(),
        triangles.len()
    );
    out.write_all(header.as_bytes())?;
    write_each(out, positions, |position, bytes| {
        let coordinates = [position.x, position.y, position.z / unit_m];
        bytes.extend_from_slice(coordinates.map(f64::to_le_bytes).as_flattened());
        if let Some(normal) = positions.element_offset(position).and_then(|i| model.normals.get(i))
        {
            put_floats(bytes, normal.to_array());
        }
    })?;
    write_each(out, triangles, |&[a, b, c], bytes| {
        let triangle = if is_mirrored { [a, c, b] } else { [a, b, c] };
        bytes.push(3);
        bytes.extend_from_slice(triangle.map(u32::to_le_bytes).as_flattened());
    })
}
