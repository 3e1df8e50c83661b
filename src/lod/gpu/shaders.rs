//! The shaders of the level of detail, and the constants that they share with their twins.

use crate::bake::gpu::RECORD_CONSTANTS;
use crate::bake::tilt::NORMAL_CELLS;
use crate::gpu::atlas::PAGE_CONSTANTS;
use crate::gpu::shader::{Constants, Shader, constants, wgsl};
use crate::lod::cpu::decision::{FALLOFF, STEEPEST_BITS};
use crate::lod::feedback::{FEEDBACK_WORDS, NEEDED};
use crate::lod::light::SHININESS;
use crate::lod::stages::STAGE_LEVELS;
use crate::lod::view::BAND_RATE_BITS;
use crate::lod::{Criterion, FULL, Shading, Stitch};

/// A weight takes this many low bits of its word, and the frame's stamp the rest.
pub const WEIGHT_BITS: u32 = 16;
const CRITERION_BOUNDED: Criterion = Criterion::Bounded;
const CRITERION_ROUGHNESS: Criterion = Criterion::Roughness;
const STITCH_INSERT: Stitch = Stitch::Insert;
const SHADING_PIXEL: Shading = Shading::Pixel;
const SHADING_GOURAUD: Shading = Shading::Gouraud;

/// What it takes to place and to light a vertex.
pub const VERTEX_CONSTANTS: Constants =
    constants![FULL, WEIGHT_BITS, NORMAL_CELLS, SHININESS, SHADING_PIXEL, SHADING_GOURAUD];
/// What it takes to test a node, besides its records' own.
pub const TEST_CONSTANTS: Constants =
    constants![BAND_RATE_BITS, CRITERION_BOUNDED, CRITERION_ROUGHNESS, FALLOFF, STEEPEST_BITS];

/// The files that every shader of vertices starts with, and those that test a node.
pub const PLACES: &str = wgsl!("pages", "globe", "eye", "sun");
pub const TESTS: &str =
    wgsl!("record", "tilt", "view", "bounds", "criterion", "facing", "illumination");

pub const FRAME: Shader = Shader {
    name: "frame",
    constants: &[
        PAGE_CONSTANTS,
        RECORD_CONSTANTS,
        VERTEX_CONSTANTS,
        TEST_CONSTANTS,
        constants![NEEDED, FEEDBACK_WORDS, STITCH_INSERT, STAGE_LEVELS],
    ],
    body: &[PLACES, TESTS, wgsl!("seam", "frame", "select", "constrain", "emit")],
};
pub const MESH: Shader = Shader {
    name: "mesh",
    constants: &[PAGE_CONSTANTS, VERTEX_CONSTANTS],
    body: &[PLACES, wgsl!("morph", "mesh")],
};
