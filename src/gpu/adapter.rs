//! Choosing an adapter, and opening a device on it.

use super::context::device_error;
use crate::{Error, Result};

pub fn instance() -> wgpu::Instance {
    // Indirect arguments come from our own shaders, so wgpu need not spend a dispatch on them.
    let descriptor = wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    wgpu::Instance::new(descriptor.with_env())
}

/// The adapter with this number or part of a name, or else the fastest. It can draw on `surface`.
pub fn choose(
    instance: &wgpu::Instance,
    requested: Option<&str>,
    surface: Option<&wgpu::Surface>,
) -> Result<wgpu::Adapter> {
    let Some(requested) = requested else {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env()
                .unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface: surface,
            ..Default::default()
        };
        return pollster::block_on(instance.request_adapter(&options))
            .map_err(|_| Error::NoAdapter);
    };
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    if adapters.is_empty() {
        return Err(Error::NoAdapter);
    }
    let names = Vec::from_iter(adapters.iter().map(|adapter| {
        let info = adapter.get_info();
        format!("{} ({:?}, {:?})", info.name, info.device_type, info.backend)
    }));
    let adapter = adapters.swap_remove(find(&names, requested)?);
    if surface.is_some_and(|surface| !adapter.is_surface_supported(surface)) {
        let name = adapter.get_info().name;
        return Err(device_error(format!("{name} cannot draw in this window; choose another")));
    }
    Ok(adapter)
}

/// A number that is too large for the list may still be part of a name, as 4090 is.
fn find(names: &[String], requested: &str) -> Result<usize> {
    let by_name =
        || names.iter().position(|name| name.to_lowercase().contains(&requested.to_lowercase()));
    requested.parse().ok().filter(|&number| number < names.len()).or_else(by_name).ok_or_else(|| {
        let lines = names.iter().enumerate().map(|(number, name)| format!("\n  {number}: {name}"));
        Error::Setting(format!(
            "no adapter matches {requested:?}; give the number or part of the name of one of these:{}",
            String::from_iter(lines)
        ))
    })
}

/// Says what a device lacks, of all that the shaders need.
pub fn check(adapter: &wgpu::Adapter, limits: &wgpu::Limits) -> Result<()> {
    let name = adapter.get_info().name;
    // A vertex's index is its place in the pages, which takes more than 24 bits.
    let needed = wgpu::DownlevelFlags::FULL_DRAW_INDEX_UINT32
        | wgpu::DownlevelFlags::COMPUTE_SHADERS
        | wgpu::DownlevelFlags::INDIRECT_EXECUTION
        | wgpu::DownlevelFlags::MULTISAMPLED_SHADING
        | wgpu::DownlevelFlags::VERTEX_STORAGE;
    let missing = needed - adapter.get_downlevel_capabilities().flags;
    if !missing.is_empty() {
        return Err(device_error(format!("{name} lacks {missing:?}")));
    }
    macro_rules! at_least_default {
        ($($limit:ident),*) => {$(
            let (own, least) = (limits.$limit, wgpu::Limits::default().$limit);
            if own < least {
                let limit = stringify!($limit);
                return Err(device_error(format!("{name} was opened with a {limit} of {own}; ask for {least}")));
            }
        )*};
    }
    at_least_default!(
        max_storage_buffers_per_shader_stage,
        max_storage_textures_per_shader_stage,
        max_sampled_textures_per_shader_stage,
        max_storage_buffer_binding_size,
        max_buffer_size,
        max_texture_dimension_2d,
        max_texture_array_layers,
        max_compute_invocations_per_workgroup,
        max_compute_workgroup_size_x,
        max_compute_workgroups_per_dimension
    );
    Ok(())
}

pub fn open(adapter: &wgpu::Adapter) -> Result<(wgpu::Device, wgpu::Queue)> {
    let best = adapter.limits();
    pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
        // The default takes memory in blocks of up to 256 MiB, which would make a budget meaningless.
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        required_limits: wgpu::Limits {
            max_buffer_size: best.max_buffer_size,
            max_storage_buffer_binding_size: best.max_storage_buffer_binding_size,
            max_texture_dimension_2d: best.max_texture_dimension_2d,
            ..Default::default()
        },
        ..Default::default()
    }))
    .map_err(device_error)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_adapter_is_found_by_number_or_by_part_of_its_name() {
        let names = ["Intel Arc 1 (IntegratedGpu)", "GeForce 4090 (DiscreteGpu)"].map(String::from);
        let found = ["0", "1", "4090", "intel", "DISCRETE"].map(|text| super::find(&names, text));
        assert_eq!(found.map(Result::unwrap), [0, 1, 1, 0, 1]);
        let message = super::find(&names, "2").unwrap_err().to_string();
        assert!(message.contains("\n  1: GeForce"), "{message}");
    }
}
