//! Wavefront OBJ. Comments at its top record the frame.

use std::fs::File;
use std::io::{self, Write};

use super::Model;
use super::blocks::write_each;

/// The digits of the largest coordinate: enough to add nothing to the rounding of a reader's `f32`.
const DIGITS: i32 = 10;

pub fn write(
    mut out: &File,
    Model { surface, frame, bounds, normals, .. }: &Model,
) -> io::Result<()> {
    let join = |values: &[f64]| Vec::from_iter(values.iter().map(f64::to_string)).join(" ");
    let (keyword, values) = frame.get_header_entry();
    let mut header = format!(
        "# terrafan: Z is up, and a position in the input is origin + vertex / {keyword}\n\
         # origin {}\n# {keyword} {}\n",
        join(&frame.origin.to_array()),
        join(&values)
    );
    header.extend(frame.unit.map(|unit| format!("# unit {unit}\n")));
    header.extend(frame.epsg.map(|code| format!("# epsg {code}\n")));
    out.write_all(header.as_bytes())?;
    let [min, max] = frame.get_local_bounds(&surface.positions, bounds);
    let reach = min.abs().max(max.abs());
    let decimals = reach.map(|reach| 10_f64.powi(DIGITS - reach.max(1e-30).log10().ceil() as i32));
    write_each(out, &surface.positions, |&position, bytes| {
        bytes.push(b'v');
        let local = frame.to_local(position);
        // A surface that is no terrain keeps every digit, since it may have a far vertex.
        let rounded = frame.unit.map_or(local, |_| (local * decimals).round() / decimals);
        for number in (rounded + 0.0).to_array() {
            bytes.push(b' ');
            let mut digits = zmij::Buffer::new();
            let digits = digits.format_finite(number);
            bytes.extend_from_slice(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
        }
        bytes.push(b'\n');
    })?;
    write_each(out, normals, |normal, bytes| {
        bytes.extend(format!("vn {} {} {}\n", normal.x, normal.y, normal.z).bytes());
    })?;
    write_each(out, &surface.triangles, |triangle, bytes| {
        bytes.push(b'f');
        for index in triangle {
            bytes.push(b' ');
            let mut digits = itoa::Buffer::new();
            let digits = digits.format(index + 1).as_bytes();
            bytes.extend_from_slice(digits);
            if !normals.is_empty() {
                bytes.extend(b"//".iter().chain(digits));
            }
        }
        bytes.push(b'\n');
    })
}
