//! The window and its events. It sleeps until one comes, or until egui asks for a frame.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Instant;

use egui::OutputCommand;
use terrafan::glam::UVec2;
use terrafan::{Error, Result};
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy};
use winit::window::{Window, WindowId};

use super::Launch;
use super::app::App;
use super::controls::Controls;
use super::panels;
use super::screen::Screen;
use crate::cli::{Failure, print_message};

const USUAL_SIZE: LogicalSize<u32> = LogicalSize::new(1280, 720);
/// A device that fails this many times with no good frames between is given up.
const MOST_FAILURES: u32 = 3;
const GOOD_FRAMES: u32 = 4;

pub struct Shell {
    pub app: App,
    controls: Controls,
    /// Dropped before the window that it draws in.
    screen: Option<Screen>,
    window: Option<Arc<Window>>,
    size: Size,
    title: String,
    is_occluded: bool,
    /// When a frame is next wanted. Any thread can send a time.
    due: Option<Instant>,
    alarm: EventLoopProxy<Instant>,
    clipboard: Option<arboard::Clipboard>,
    failures: u32,
    good_frames: u32,
}

impl Shell {
    pub fn new(launch: Launch, alarm: EventLoopProxy<Instant>) -> Self {
        let in_pixels = |size: UVec2| PhysicalSize::new(size.x, size.y).into();
        let (size, waker) =
            (launch.framing.size.map_or(USUAL_SIZE.into(), in_pixels), alarm.clone());
        Self {
            // Nobody needs waking once the loop has ended.
            app: App::new(launch, Arc::new(move || _ = waker.send_event(Instant::now()))),
            controls: Controls::default(),
            screen: None,
            window: None,
            size,
            title: "terrafan".into(),
            is_occluded: false,
            due: None,
            alarm,
            clipboard: arboard::Clipboard::new().ok(),
            failures: 0,
            good_frames: 0,
        }
    }

    fn open_screen(&self, window: &Arc<Window>) -> Result<Screen> {
        let (context, alarm) = (egui::Context::default(), self.alarm.clone());
        panels::set_style(&context);
        context.set_request_repaint_callback(move |request| {
            if let Some(due) = Instant::now().checked_add(request.delay) {
                _ = alarm.send_event(due);
            }
        });
        Screen::new(window, self.app.work.adapter.as_deref(), context)
    }

    fn frame(&mut self, window: &Window, screen: &mut Screen) -> Result<()> {
        screen.gpu.check()?;
        let (context, input) =
            (screen.input.egui_ctx().clone(), screen.input.take_egui_input(window));
        let mut size = UVec2::ONE;
        let mut output = context.run_ui(input, |ui| {
            size = panels::show(ui, &mut self.app.model, &mut self.controls, screen.picture);
        });
        let platform = std::mem::take(&mut output.platform_output);
        for command in &platform.commands {
            if let OutputCommand::CopyText(text) = command
                && self.clipboard.as_mut().is_none_or(|clipboard| clipboard.set_text(text).is_err())
            {
                let advice = "the clipboard is out of reach; a copied command is also printed";
                self.app.model.complain(advice.into());
            }
        }
        screen.input.handle_platform_output(window, platform);
        let updated = self.app.update(&screen.gpu, &context, size);
        if self.app.title() != self.title {
            self.title = self.app.title();
            window.set_title(&self.title);
        }
        screen.paint(window, output, self.app.picture()).and(updated)
    }

    /// Draws a frame. If the device or the surface is lost, the next frame has new ones.
    fn redraw(&mut self, window: &Arc<Window>) -> Result<()> {
        let mut screen = self.screen.take().map_or_else(|| self.open_screen(window), Ok)?;
        // wgpu and egui panic if the device is lost in the middle of some calls.
        let drawn = catch_unwind(AssertUnwindSafe(|| self.frame(window, &mut screen)))
            .unwrap_or_else(|panic| {
                Err(screen.gpu.check().err().unwrap_or_else(|| resume_unwind(panic)))
            });
        let Err(error) = drawn else {
            self.good_frames = self.good_frames.saturating_add(1);
            self.screen = Some(screen);
            return Ok(());
        };
        self.failures = if self.good_frames < GOOD_FRAMES { self.failures + 1 } else { 1 };
        self.good_frames = 0;
        if self.failures == MOST_FAILURES || !matches!(error, Error::Device(_)) {
            return Err(error);
        }
        print_message(&format!("warning: {error}; opening it again"));
        self.app.forget_device();
        self.app.model.announce(format!("Started again, because {error}"));
        window.request_redraw();
        Ok(())
    }
}

impl ApplicationHandler<Instant> for Shell {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.window.is_none() {
            let attributes =
                Window::default_attributes().with_title(&self.title).with_inner_size(self.size);
            match event_loop.create_window(attributes) {
                Ok(window) => self.window.insert(Arc::new(window)).request_redraw(),
                Err(cause) => self.app.ending = Some(Err(super::no_window(cause))),
            }
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, due: Instant) {
        self.due = Some(self.due.map_or(due, |other| other.min(due)));
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(window) = self.window.clone().filter(|_| self.app.ending.is_none()) else {
            return;
        };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.app.ending = Some(Ok(())),
            WindowEvent::Occluded(is_occluded) => self.is_occluded = is_occluded,
            WindowEvent::RedrawRequested => {
                let size = window.inner_size();
                let is_hidden = self.is_occluded || window.is_minimized() == Some(true);
                if !is_hidden && size.width.min(size.height) > 0 {
                    self.due = None;
                    if let Err(error) = self.redraw(&window) {
                        self.app.ending = Some(Err(Failure::from(error)));
                    }
                }
                return;
            }
            _ => (),
        }
        let Some(screen) = &mut self.screen else { return window.request_redraw() };
        // egui pastes from a clipboard of its own, which is filled as the keys for that go down.
        if matches!(&event, WindowEvent::ModifiersChanged(keys) if !keys.state().is_empty())
            && screen.input.egui_ctx().text_edit_focused()
            && let Some(text) = self.clipboard.as_mut().and_then(|own| own.get_text().ok())
        {
            screen.input.set_clipboard_text(text);
        }
        if screen.input.on_window_event(&window, &event).repaint {
            window.request_redraw();
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if self.app.ending.is_some() {
            event_loop.exit();
        }
        if self.due.take_if(|due| *due <= Instant::now()).is_some() {
            self.window.iter().for_each(|window| window.request_redraw());
        }
        event_loop.set_control_flow(self.due.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }

    /// The surface must go while the display is still open.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.app.forget_device();
        (self.screen, self.window) = (None, None);
    }
}
