//! What a caller asks to have drawn, and into what.

use wgpu::TextureFormat;

use super::CustomMaterial;
use super::textures::TextureRequest;
use crate::lod::budget::LodRequest;
use crate::{LodSettings, Projection, Viewpoint};

/// The attachments of a render pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Target {
    /// The format of its one colour attachment, or none for a pass that only writes depth. A float
    /// format is given linear light, and any other sRGB.
    pub colour: Option<TextureFormat>,
    /// The format of its depth attachment. A stencil is left as it is.
    pub depth: TextureFormat,
    /// Samples for each pixel.
    pub samples: u32,
}

impl Target {
    /// Whether the shader must encode its colours as sRGB.
    pub(super) fn is_encoded_by_shader(self) -> bool {
        use TextureFormat::*;
        let is_float = |format| {
            [R16Float, Rg16Float, Rgba16Float, R32Float, Rg32Float, Rgba32Float, Rg11b10Ufloat]
                .contains(&format)
        };
        self.colour.is_some_and(|format| !format.is_srgb() && !is_float(format))
    }
}

/// One picture of a [`Layer`](crate::Layer).
#[derive(Debug, Clone, Copy)]
pub struct View<'a> {
    /// Its size is that of the viewport. A [`MatrixCamera`](crate::MatrixCamera) brings its own depth,
    /// and a [`Camera`](crate::Camera) has [`Depth::Reversed`](crate::Depth::Reversed).
    pub camera: &'a dyn Viewpoint,
    /// The pass that it will be drawn in.
    pub target: Target,
    /// How finely to draw.
    pub settings: LodSettings,
    /// What colours the land, in place of the style's look.
    pub material: Option<&'a CustomMaterial>,
    /// Another camera to choose the mesh for, so that one can fly round a selection.
    pub frozen: Option<&'a dyn Viewpoint>,
}

impl<'a> View<'a> {
    /// A view with the default settings, in the style's own look.
    pub fn new(camera: &'a dyn Viewpoint, target: Target) -> Self {
        Self { camera, target, settings: LodSettings::default(), material: None, frozen: None }
    }
}

/// A view, placed in the world.
#[derive(Debug, Clone)]
pub struct PreparedView<'a> {
    pub request: LodRequest,
    pub textures: TextureRequest,
    pub target: Target,
    pub material: Option<&'a CustomMaterial>,
}

impl PreparedView<'_> {
    /// The same for the part of the image that `projection` covers.
    pub fn crop(&self, projection: Projection) -> Self {
        let textures = TextureRequest { projection, ..self.textures };
        Self { request: self.request.within(projection), textures, ..*self }
    }
}
