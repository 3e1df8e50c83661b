//! The resources of bind group 0. Each has one number, the same in every shader.

use wgpu::{ShaderStages, TextureViewDimension};

use super::Gpu;
use super::atlas::Atlas;

macro_rules! bindings {
    ($($variant:ident = $wgsl:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Binding { $($variant,)* }

        /// Each binding's name in WGSL, and its number.
        pub const BINDINGS: &[(&str, u32)] = &[$(($wgsl, Binding::$variant as u32),)*];
    };
}

bindings! {
    Grid = "BIND_GRID",
    PageSlots = "BIND_PAGE_SLOTS",
    SlotPages = "BIND_SLOT_PAGES",
    Heights = "BIND_HEIGHTS",
    Records = "BIND_RECORDS",
    Tilts = "BIND_TILTS",
    Rises = "BIND_RISES",
    Normals = "BIND_NORMALS",
    Deviations = "BIND_DEVIATIONS",
    Samples = "BIND_SAMPLES",
    View = "BIND_VIEW",
    Counters = "BIND_COUNTERS",
    Weights = "BIND_WEIGHTS",
    Feedback = "BIND_FEEDBACK",
    Selected = "BIND_SELECTED",
    Forced = "BIND_FORCED",
    States = "BIND_STATES",
    Indices = "BIND_INDICES",
    Vertices = "BIND_VERTICES",
    Scene = "BIND_SCENE",
    ShadingSlots = "BIND_SHADING_SLOTS",
    Shading = "BIND_SHADING",
    Relief = "BIND_RELIEF",
    ImagerySlots = "BIND_IMAGERY_SLOTS",
    Imagery = "BIND_IMAGERY",
    Nearest = "BIND_NEAREST",
    SampledColour = "BIND_SAMPLED_COLOUR",
    SampledDepth = "BIND_SAMPLED_DEPTH",
}

#[derive(Debug, Clone, PartialEq)]
enum Resource {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView, TextureViewDimension),
    Sampler(wgpu::Sampler),
}

impl Resource {
    /// How a shader that only reads it binds it.
    fn binding_type(&self) -> wgpu::BindingType {
        match self {
            Self::Buffer(buffer) => wgpu::BindingType::Buffer {
                ty: match buffer.usage().contains(wgpu::BufferUsages::UNIFORM) {
                    true => wgpu::BufferBindingType::Uniform,
                    false => wgpu::BufferBindingType::Storage { read_only: true },
                },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            Self::Texture(view, view_dimension) => wgpu::BindingType::Texture {
                sample_type: view.texture().format().sample_type(None, None).unwrap_or_default(),
                view_dimension: *view_dimension,
                multisampled: false,
            },
            Self::Sampler(_) => wgpu::BindingType::Sampler(wgpu::SamplerBindingType::NonFiltering),
        }
    }
}

/// Resources by binding, from which each pass picks those that it uses.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Resources(Vec<(Binding, Resource)>);

impl Resources {
    fn with(mut self, binding: Binding, resource: Resource) -> Self {
        self.0.retain(|(other, _)| *other != binding);
        self.0.push((binding, resource));
        self
    }

    pub fn with_all(self, others: &Self) -> Self {
        others.0.iter().fold(self, |all, (binding, resource)| all.with(*binding, resource.clone()))
    }

    pub fn with_buffer(self, binding: Binding, buffer: &wgpu::Buffer) -> Self {
        self.with(binding, Resource::Buffer(buffer.clone()))
    }

    pub fn with_texture(self, binding: Binding, view: &wgpu::TextureView) -> Self {
        self.with(binding, Resource::Texture(view.clone(), TextureViewDimension::D2))
    }

    pub fn with_atlas(self, binding: Binding, atlas: &Atlas) -> Self {
        self.with(binding, Resource::Texture(atlas.view.clone(), TextureViewDimension::D2Array))
    }

    /// It must not filter.
    pub fn with_sampler(self, binding: Binding, sampler: &wgpu::Sampler) -> Self {
        self.with(binding, Resource::Sampler(sampler.clone()))
    }

    /// The device memory that the resources take.
    pub fn bytes(&self) -> u64 {
        let bytes = |(_, resource): &(Binding, Resource)| match resource {
            Resource::Buffer(buffer) => buffer.size(),
            Resource::Texture(view, _) => {
                view.texture().format().theoretical_memory_footprint(view.texture().size())
            }
            Resource::Sampler(_) => 0,
        };
        self.0.iter().map(bytes).sum()
    }

    /// A layout for reading some of the resources, each in some stages.
    pub fn layout(&self, gpu: &Gpu, used: &[(Binding, ShaderStages)]) -> wgpu::BindGroupLayout {
        let entry = |(binding, resource): &(Binding, Resource)| {
            let &(_, visibility) = used.iter().find(|(other, _)| other == binding)?;
            let (binding, ty) = (*binding as u32, resource.binding_type());
            Some(wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
        };
        let entries = &Vec::from_iter(self.0.iter().filter_map(entry));
        gpu.device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
    }

    /// A bind group of the resources in `used`.
    pub fn group(
        &self,
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        used: &[Binding],
    ) -> wgpu::BindGroup {
        let requested = self.0.iter().filter(|(binding, _)| used.contains(binding));
        let entries: Vec<_> = requested
            .map(|(binding, resource)| wgpu::BindGroupEntry {
                binding: *binding as u32,
                resource: match resource {
                    Resource::Buffer(buffer) => buffer.as_entire_binding(),
                    Resource::Texture(view, _) => wgpu::BindingResource::TextureView(view),
                    Resource::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
                },
            })
            .collect();
        gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }
}
