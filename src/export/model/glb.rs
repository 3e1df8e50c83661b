//! Binary glTF 2.0: one mesh of one primitive. `asset.extras` records the frame.

use std::fs::File;
use std::io::{self, Write};

use glam::{DMat3, DVec3, Vec3};
use serde_json::{Value, json};

use super::Model;
use super::blocks::{put_floats, write_each};
use super::frame::Frame;
use super::texture::{GREY, Picture};
use crate::export::Surface;
use crate::{Error, Result};

/// Three indices, and half a vertex with its normal.
pub const BYTES_PER_TRIANGLE: u32 = 24;

// OpenGL's names for them.
const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
const LINEAR: u32 = 9729;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;
const CLAMP_TO_EDGE: u32 = 33071;

fn y_up(Vec3 { x, y, z }: Vec3) -> [f32; 3] {
    [x, z, 0.0 - y]
}

/// The accessors of a file, and the views of its buffer.
#[derive(Default)]
struct Layout {
    views: Vec<Value>,
    accessors: Vec<Value>,
    bytes: usize,
}

impl Layout {
    fn view(&mut self, bytes: usize) -> usize {
        self.views.push(json!({ "buffer": 0, "byteOffset": self.bytes, "byteLength": bytes }));
        self.bytes += bytes.next_multiple_of(4);
        self.views.len() - 1
    }

    /// Adds `count` vectors of floats, or indices if they have one part.
    fn accessor(&mut self, count: usize, parts: usize) -> usize {
        let (kind, component, target) = match parts {
            1 => ("SCALAR".into(), UNSIGNED_INT, ELEMENT_ARRAY_BUFFER),
            _ => (format!("VEC{parts}"), FLOAT, ARRAY_BUFFER),
        };
        let view = self.view(4 * parts * count);
        self.views[view]["target"] = target.into();
        self.accessors.push(
            json!({ "bufferView": view, "componentType": component, "count": count, "type": kind }),
        );
        self.accessors.len() - 1
    }
}

/// A model that is known to fit a file.
pub struct Glb<'a> {
    model: &'a Model,
    frame: Frame,
    picture: Option<Picture>,
    /// All that comes before the buffer.
    head: Vec<u8>,
}

impl<'a> Glb<'a> {
    pub fn new(model: &'a Model) -> Result<Self> {
        let picture = model.texture.as_ref().map(|texture| texture.picture(&model.surface));
        let (picture, frame) = (picture.transpose()?, model.frame.in_metres());
        let mut glb = Self { model, frame, picture, head: Vec::new() };
        let (document, buffer_bytes) = glb.document();
        let mut text = document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let total = 28 + text.len() + buffer_bytes;
        if total > u32::MAX as usize {
            return Err(Error::TooLarge(format!(
                "a .glb ends at 4 GiB, and this one would take {:.1}; allow a larger error, take a \
                 smaller region, or write a .ply",
                total as f64 / f64::from(1 << 30)
            )));
        }
        let [version, total, text_bytes, buffer_bytes] =
            [2, total, text.len(), buffer_bytes].map(|n| (n as u32).to_le_bytes());
        glb.head =
            [b"glTF", &version, &total, &text_bytes, b"JSON", &text[..], &buffer_bytes, b"BIN\0"]
                .concat();
        Ok(glb)
    }

    /// The JSON, and the length of the buffer that it describes.
    fn document(&self) -> (Value, usize) {
        let (Model { surface, bounds, pieces, .. }, frame) = (self.model, &self.frame);
        let (mut layout, vertices) = (Layout::default(), surface.positions.len());
        let mut attributes = json!({ "POSITION": layout.accessor(vertices, 3) });
        let [a, b] = (frame.get_local_bounds(&surface.positions, bounds))
            .map(|corner| Vec3::from(y_up(corner.as_vec3())).as_dvec3());
        layout.accessors[0]["min"] = json!(a.min(b));
        layout.accessors[0]["max"] = json!(a.max(b));
        // With no normals each triangle is shaded flat, so a solid's edges are sharp though its
        // faces share their vertices.
        if pieces.is_none() {
            attributes["NORMAL"] = layout.accessor(vertices, 3).into();
        }
        if self.picture.is_some() {
            attributes["TEXCOORD_0"] = layout.accessor(vertices, 2).into();
        }
        let indices = layout.accessor(3 * surface.triangles.len(), 1);

        let (keyword, values) = frame.get_header_entry();
        let mut extras = json!({ "origin": frame.origin, keyword: values });
        extras["note"] =
            format!("a position in the input is origin + (x, -z, y) / {keyword}").into();
        frame.epsg.into_iter().for_each(|code| extras["epsg"] = code.into());
        let mut document = json!({
            "asset": { "version": "2.0", "generator": "terrafan", "extras": extras },
            "scene": 0,
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": attributes, "indices": indices, "material": 0 }] }],
        });
        let mut material = json!({ "metallicFactor": 0, "roughnessFactor": 1 });
        if let Some(picture) = &self.picture {
            material["baseColorTexture"] = json!({ "index": 0 });
            document["textures"] = json!([{ "source": 0, "sampler": 0 }]);
            document["images"] =
                json!([{ "bufferView": layout.view(picture.png.len()), "mimeType": "image/png" }]);
            document["samplers"] = json!([{
                "magFilter": LINEAR, "minFilter": LINEAR_MIPMAP_LINEAR,
                "wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE,
            }]);
        } else {
            material["baseColorFactor"] = json!([GREY, GREY, GREY, 1]);
        }
        document["materials"] =
            json!([{ "pbrMetallicRoughness": material, "doubleSided": pieces.is_none() }]);
        document["accessors"] = layout.accessors.into();
        document["bufferViews"] = layout.views.into();
        document["buffers"] = json!([{ "byteLength": layout.bytes }]);
        (document, layout.bytes)
    }

    pub fn write(&self, mut out: &File) -> io::Result<()> {
        let (surface, frame) = (&self.model.surface, &self.frame);
        out.write_all(&self.head)?;
        let (written, normals) = rayon::join(
            || {
                write_each(out, &surface.positions, |&at, bytes| {
                    put_floats(bytes, y_up(frame.to_local_f32(at)))
                })
            },
            || match &self.model.normals[..] {
                _ if self.model.pieces.is_some() => Vec::new(),
                [] => normals(surface, frame.matrix),
                given => given.iter().map(|normal| normal.as_dvec3()).collect(),
            },
        );
        written?;
        write_each(out, &normals, |normal, bytes| {
            put_floats(bytes, y_up(normal.normalize_or(DVec3::Z).as_vec3()));
        })?;
        if let Some(picture) = &self.picture {
            write_each(out, &surface.positions, |&at, bytes| {
                put_floats(bytes, picture.uv(at).into())
            })?;
        }
        write_each(out, &surface.triangles, |triangle, bytes| {
            bytes.extend_from_slice(triangle.map(u32::to_le_bytes).as_flattened());
        })?;
        let png = self.picture.as_ref().map_or(&[][..], |picture| &picture.png);
        out.write_all(png)?;
        out.write_all(&[0; 3][..png.len().next_multiple_of(4) - png.len()])
    }
}

/// The sum at each vertex of its triangles' normals, weighted by their areas.
fn normals(surface: &Surface, matrix: DMat3) -> Vec<DVec3> {
    let mut normals: Vec<DVec3> = bytemuck::zeroed_vec(surface.positions.len());
    for &triangle in &surface.triangles {
        let [a, b, c] = surface.corners(triangle);
        let normal = (matrix * (b - a)).cross(matrix * (c - a));
        triangle.into_iter().for_each(|i| normals[i as usize] += normal);
    }
    normals
}
