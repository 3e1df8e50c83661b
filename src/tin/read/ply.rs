//! PLY, as text or in either byte order.

use std::io::Read;

use glam::DVec3;
use ply_rs_bw::parser::{ParseError, Parser, Reader};
use ply_rs_bw::ply::{Property, PropertyAccess, PropertyAccessResult};

use crate::export::Surface;

const AXES: [&str; 3] = ["x", "y", "z"];

struct Vertex(DVec3);

/// Its corners, unless they are missing or negative.
struct Face(Option<Vec<u32>>);

impl PropertyAccess for Vertex {
    fn new() -> Self {
        Self(DVec3::NAN)
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let Some(axis) = AXES.iter().position(|axis| *axis == name) else {
            return PropertyAccessResult::Ignored;
        };
        self.0[axis] = match property {
            Property::Double(number) => number,
            Property::Int(number) => number.into(),
            Property::UInt(number) => number.into(),
            other => other.to_f32_lossy().map_or(f64::NAN, f64::from),
        };
        PropertyAccessResult::Set
    }
}

impl PropertyAccess for Face {
    fn new() -> Self {
        Self(None)
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        if !matches!(name, "vertex_indices" | "vertex_index") {
            return PropertyAccessResult::Ignored;
        }
        self.0 = property.to_u32_list();
        PropertyAccessResult::Set
    }
}

pub fn read(bytes: &[u8]) -> Result<Surface, String> {
    let explain = |error: ParseError| {
        format!("it is not a whole PLY ({})", error.to_string().replace(['\n', '\t'], " "))
    };
    // The parser takes comments in UTF-8 only.
    let (head, body) = bytes.split_at(memchr::memmem::find(bytes, b"\nend_header").unwrap_or(0));
    let head = String::from_utf8_lossy(head);
    let (mut reader, parser) = (Reader::new(head.as_bytes().chain(body)), Parser::<Face>::new());
    let header = parser.read_header(&mut reader).map_err(explain)?;
    let (mut surface, mut faces) = (Surface::default(), Vec::new());
    for (name, element) in
        header.elements.iter().filter(|(_, element)| !element.properties.is_empty())
    {
        if element.count > bytes.len() {
            return Err(format!(
                "it is too short for the {} elements that its header names",
                element.count
            ));
        } else if name == "vertex" {
            let vertices =
                Parser::<Vertex>::new().read_payload_for_element(&mut reader, element, &header);
            surface.positions =
                vertices.map_err(explain)?.into_iter().map(|vertex| vertex.0).collect();
        } else {
            let read =
                parser.read_payload_for_element(&mut reader, element, &header).map_err(explain)?;
            faces = if name == "face" { read } else { faces };
        }
    }
    let count = surface.positions.len();
    for (i, Face(corners)) in faces.into_iter().enumerate() {
        let corners =
            corners.filter(|corners| corners.iter().all(|&corner| (corner as usize) < count));
        surface.add_polygon(&corners.ok_or_else(|| {
            format!(
                "face {} has no vertex_indices, or one that is not among the file's {count}",
                i + 1
            )
        })?);
    }
    Ok(surface)
}
