//! A window's device and surface, and egui on them. All of it is made anew when either is lost.

use std::sync::Arc;

use egui::{FullOutput, TextureId, ViewportId};
use egui_wgpu::{RendererOptions, ScreenDescriptor};
use terrafan::wgpu::{self, CurrentSurfaceTexture};
use terrafan::{Error, Gpu, Result};
use winit::window::Window;

pub struct Screen {
    pub gpu: Gpu,
    pub input: egui_winit::State,
    /// What egui calls the terrain's picture.
    pub picture: TextureId,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    painter: egui_wgpu::Renderer,
}

/// egui blends sRGB values as they are stored, so it must read them undecoded.
fn undecoded(texture: &wgpu::Texture) -> wgpu::TextureView {
    let format = Some(texture.format().remove_srgb_suffix());
    texture.create_view(&wgpu::TextureViewDescriptor { format, ..Default::default() })
}

impl Screen {
    pub fn new(
        window: &Arc<Window>,
        adapter: Option<&str>,
        context: egui::Context,
    ) -> Result<Self> {
        let (gpu, surface) = Gpu::for_window(Arc::clone(window), adapter)?;
        let mut config = (surface.get_default_config(gpu.adapter(), 1, 1))
            .ok_or_else(|| Error::Device(format!("{} cannot draw in a window", gpu.name())))?;
        let formats = surface.get_capabilities(gpu.adapter()).formats;
        config.format = egui_wgpu::preferred_framebuffer_format(&formats).unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::AutoVsync;

        // Dithering would make the window differ from a screenshot.
        let options = RendererOptions { dithering: false, ..Default::default() };
        let mut painter = egui_wgpu::Renderer::new(gpu.device(), config.format, options);
        let blank = gpu.device().create_texture(&wgpu::TextureDescriptor {
            label: Some("no picture"),
            size: wgpu::Extent3d::default(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        });
        let filter = wgpu::FilterMode::Nearest;
        let picture = painter.register_native_texture(gpu.device(), &undecoded(&blank), filter);
        let (scale, side) = (window.scale_factor(), gpu.device().limits().max_texture_dimension_2d);
        let input = egui_winit::State::new(
            context,
            ViewportId::ROOT,
            window,
            Some(scale as f32),
            None,
            Some(side as usize),
        );
        Ok(Self { gpu, input, picture, surface, config, is_configured: false, painter })
    }

    /// The surface's next texture, unless there is none just now.
    fn acquire(&mut self, window: &Window) -> Result<Option<wgpu::SurfaceTexture>> {
        let (size, most) =
            (window.inner_size(), self.gpu.device().limits().max_texture_dimension_2d);
        let size = [size.width, size.height].map(|side| side.clamp(1, most));
        if !self.is_configured || size != [self.config.width, self.config.height] {
            [self.config.width, self.config.height] = size;
            self.surface.configure(self.gpu.device(), &self.config);
            self.gpu.check()?;
        }
        let current = self.surface.get_current_texture();
        self.is_configured = !matches!(
            current,
            CurrentSurfaceTexture::Outdated | CurrentSurfaceTexture::Suboptimal(_)
        );
        match current {
            CurrentSurfaceTexture::Success(texture)
            | CurrentSurfaceTexture::Suboptimal(texture) => Ok(Some(texture)),
            CurrentSurfaceTexture::Occluded => Ok(None),
            CurrentSurfaceTexture::Outdated | CurrentSurfaceTexture::Timeout => {
                window.request_redraw();
                Ok(None)
            }
            _ => Err(Error::Device("the window's surface was lost".into())),
        }
    }

    /// Shows what egui laid out, with the terrain's picture in it.
    pub fn paint(
        &mut self,
        window: &Window,
        mut output: FullOutput,
        picture: Option<&wgpu::Texture>,
    ) -> Result<()> {
        let set = std::mem::take(&mut output.textures_delta.set);
        let free = std::mem::take(&mut output.textures_delta.free);
        self.gpu.check()?;
        let (device, queue) = (self.gpu.device().clone(), self.gpu.queue().clone());
        for (id, deltas) in set {
            deltas.iter().for_each(|delta| self.painter.update_texture(&device, &queue, id, delta));
        }
        if let Some(view) = picture.map(undecoded) {
            let filter = wgpu::FilterMode::Nearest;
            self.painter.update_egui_texture_from_wgpu_texture(
                &device,
                &view,
                filter,
                self.picture,
            );
        }
        if let Some(target) = self.acquire(window)? {
            let pixels_per_point = output.pixels_per_point;
            let shapes = self.input.egui_ctx().tessellate(output.shapes, pixels_per_point);
            let size_in_pixels = [self.config.width, self.config.height];
            let screen = ScreenDescriptor { size_in_pixels, pixels_per_point };
            let mut encoder = device.create_command_encoder(&Default::default());
            let before =
                self.painter.update_buffers(&device, &queue, &mut encoder, &shapes, &screen);
            let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some("window"),
                color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                    view: &target.texture.create_view(&Default::default()),
                    depth_slice: None,
                    resolve_target: None,
                    ops: wgpu::Operations::default(),
                })],
                ..Default::default()
            });
            self.painter.render(&mut pass.forget_lifetime(), &shapes, &screen);
            queue.submit(before.into_iter().chain([encoder.finish()]));
            window.pre_present_notify();
            queue.present(target);
        }
        free.iter().for_each(|id| self.painter.free_texture(id));
        Ok(())
    }
}
