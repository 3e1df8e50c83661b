//! Binary STL. Its header records the frame.

use std::fs::File;
use std::io::{self, Write};

use super::Model;
use super::blocks::{put_floats, write_each};
use super::frame::Frame;

const HEADER_BYTES: usize = 80;

/// The origin and the scale, with as many digits as there is room for.
fn header(frame: &Frame) -> String {
    let with_digits = |digits: usize| {
        let number = |n: f64| {
            let n: f64 = format!("{n:.*e}", digits - 1).parse().unwrap_or(n);
            std::cmp::min_by_key(format!("{n}"), format!("{n:e}"), String::len)
        };
        let join = |values: &[f64]| Vec::from_iter(values.iter().copied().map(number)).join(" ");
        let (keyword, values) = frame.get_header_entry();
        format!("origin {} {keyword} {}", join(&frame.origin.to_array()), join(&values))
    };
    let fitting = (1..=17).rev().map(with_digits).find(|text| text.len() <= HEADER_BYTES);
    format!("{:HEADER_BYTES$}", fitting.unwrap_or_default())
}

pub fn write(mut out: &File, Model { surface, frame, .. }: &Model) -> io::Result<()> {
    out.write_all(header(frame).as_bytes())?;
    out.write_all(&(surface.triangles.len() as u32).to_le_bytes())?;
    write_each(out, &surface.triangles, |&triangle, bytes| {
        let [a, b, c] = surface.corners(triangle).map(|corner| frame.to_local_f32(corner));
        let normal = (b - a).as_dvec3().cross((c - a).as_dvec3()).normalize_or_zero().as_vec3();
        put_floats::<12>(bytes, bytemuck::cast([normal, a, b, c]));
        bytes.extend_from_slice(&[0; 2]);
    })
}
