//! An application that knows wgpu, with a device of its own: default limits, no optional feature, and
//! all of wgpu's validation.

use std::sync::LazyLock;

use terrafan::glam::UVec2;
use terrafan::wgpu::{self, TextureUsages};
use terrafan::{Depth, Gpu, Image, Target};

pub struct App {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub gpu: Gpu,
}

pub static APP: LazyLock<App> = LazyLock::new(|| {
    let flags = wgpu::InstanceFlags::VALIDATION | wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { flags, ..descriptor });
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    App { gpu: Gpu::from_device(&adapter, &device, &queue).unwrap(), adapter, device, queue }
});

impl App {
    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Adds a pass and submits. Returns the colour's bytes, or the depth's if there is no colour.
    pub fn draw<const BYTES: usize>(
        &self,
        mut encoder: wgpu::CommandEncoder,
        (target, size, depth): (Target, UVec2, Depth),
        draw: impl FnOnce(&mut wgpu::RenderPass),
    ) -> Image<[u8; BYTES]> {
        let attachment = |format, sample_count| {
            let texture = self.device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
                view_formats: &[],
            });
            texture.create_view(&Default::default())
        };
        let colours = target.colour.map(|format| attachment(format, target.samples));
        let resolved =
            target.colour.filter(|_| target.samples > 1).map(|format| attachment(format, 1));
        let (depths, store) = (attachment(target.depth, target.samples), wgpu::StoreOp::Store);
        let colour = colours.as_ref().map(|view| wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: resolved.as_ref(),
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store },
        });
        draw(&mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &Vec::from_iter(colour.map(Some)),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depths,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(depth.far()), store }),
                stencil_ops: None,
            }),
            ..Default::default()
        }));
        self.read(encoder, resolved.or(colours).unwrap_or(depths).texture())
    }

    fn read<const BYTES: usize>(
        &self,
        mut encoder: wgpu::CommandEncoder,
        texture: &wgpu::Texture,
    ) -> Image<[u8; BYTES]> {
        let size = UVec2::new(texture.width(), texture.height());
        let pitch = (size.x * BYTES as u32).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = &self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (pitch * size.y).into(),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(pitch), ..Default::default() };
        let to = wgpu::TexelCopyBufferInfo { buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), to, texture.size());
        let (sender, mapped) = std::sync::mpsc::channel();
        encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., move |result| {
            sender.send(result).unwrap()
        });
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        mapped.recv().unwrap().unwrap();
        let bytes = buffer.get_mapped_range(..).unwrap();
        let rows =
            bytes.chunks(pitch as usize).flat_map(|row| &row.as_chunks().0[..size.x as usize]);
        Image { size, pixels: rows.copied().collect() }
    }
}
