//! Terrain among an application's own objects: `cargo run --release --example window [dem.tif]`.
//!
//! This file is the window and the device that any wgpu application has. `world.rs` has all that
//! terrafan adds.

mod cubes;
mod world;

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use terrafan::glam::UVec2;
use terrafan::{Dem, Gpu, Target, Terrain, wgpu};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use self::world::{DEPTH, World};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Screen {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    device: wgpu::Device,
    queue: wgpu::Queue,
    target: Target,
    /// The samples of colour and of depth. They are made when the surface is configured.
    attachments: Option<[wgpu::TextureView; 2]>,
    world: World,
    last_frame: Instant,
}

impl Screen {
    fn new(events: &ActiveEventLoop, terrain: &Terrain) -> Result<Self> {
        let window =
            Arc::new(events.create_window(Window::default_attributes().with_title("convoy"))?);
        let instance = wgpu::Instance::default();
        let surface = instance.create_surface(Arc::clone(&window))?;
        let options = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let config =
            surface.get_default_config(&adapter, 1, 1).ok_or("the adapter cannot draw here")?;

        let target = Target {
            colour: Some(config.format),
            depth: wgpu::TextureFormat::Depth32Float,
            samples: 4,
        };
        let world = World::new(&Gpu::from_device(&adapter, &device, &queue)?, terrain, target)?;
        let last_frame = Instant::now();
        Ok(Self {
            window,
            surface,
            config,
            device,
            queue,
            target,
            attachments: None,
            world,
            last_frame,
        })
    }

    fn configure(&mut self, size: UVec2) -> [wgpu::TextureView; 2] {
        (self.config.width, self.config.height) = size.into();
        self.surface.configure(&self.device, &self.config);
        [self.config.format, self.target.depth].map(|format| {
            let texture = self.device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: self.target.samples,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
                view_formats: &[],
            });
            texture.create_view(&Default::default())
        })
    }

    fn redraw(&mut self) -> Result<()> {
        self.window.request_redraw();
        let size = UVec2::from(<[u32; 2]>::from(self.window.inner_size())).max(UVec2::ONE);
        let kept = self
            .attachments
            .take()
            .filter(|_| size == (self.config.width, self.config.height).into());
        let [colour, depth] = kept.unwrap_or_else(|| self.configure(size));
        let (wgpu::CurrentSurfaceTexture::Success(frame)
        | wgpu::CurrentSurfaceTexture::Suboptimal(frame)) = self.surface.get_current_texture()
        else {
            return Ok(());
        };
        let (shown, store) = (frame.texture.create_view(&Default::default()), wgpu::StoreOp::Store);
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.world.draw(&mut encoder, size, elapsed, |encoder| {
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                    view: &colour,
                    depth_slice: None,
                    resolve_target: Some(&shown),
                    ops: wgpu::Operations { load: wgpu::LoadOp::Load, store },
                })],
                depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                    view: &depth,
                    depth_ops: Some(wgpu::Operations {
                        load: wgpu::LoadOp::Clear(DEPTH.far()),
                        store,
                    }),
                    stencil_ops: None,
                }),
                ..Default::default()
            })
        })?;
        self.queue.submit([encoder.finish()]);
        self.queue.present(frame);
        self.attachments = Some([colour, depth]);
        Ok(())
    }
}

struct App {
    terrain: Terrain,
    screen: Result<Option<Screen>>,
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.screen = Screen::new(events, &self.terrain).map(Some);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &mut self.screen) {
            (WindowEvent::CloseRequested, _) => events.exit(),
            (WindowEvent::RedrawRequested, Ok(Some(screen))) => {
                if let Err(error) = screen.redraw() {
                    self.screen = Err(error);
                }
            }
            _ => (),
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if self.screen.is_err() {
            events.exit();
        }
    }
}

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1);
    let terrain = path.map_or_else(|| Terrain::new(Dem::demo(1025)), Terrain::open)?;
    let mut app = App { terrain, screen: Ok(None) };
    EventLoop::new()?.run_app(&mut app)?;
    app.screen.map(drop)
}
