//! From the mouse and the keys to moves of the camera.

use egui::{Context, Event, Key, MouseWheelUnit, PointerButton, Pos2, Rect};
use terrafan::Result;
use terrafan::glam::{DVec2, DVec3, dvec2, dvec3};

use super::navigator::Navigator;

const RADIANS_FOR_EACH_POINT: f64 = 0.005;
/// What one notch of a wheel multiplies the distance by, and the points that a touchpad gives for one.
const NOTCH: f64 = 0.8;
const POINTS_IN_NOTCH: f32 = 50.0;
/// Heights above the ground that are flown in a second, and how many times more with Shift.
const SPEED: f64 = 0.7;
const HASTE: f64 = 4.0;
const TURN_RADIANS_FOR_EACH_S: f64 = 1.2;
/// A slower frame counts as this long, so that a stall does not fling the camera.
const LONGEST_STEP_S: f32 = 0.25;

#[derive(Debug, Clone, Copy)]
enum Gesture {
    Pan(DVec3),
    Orbit(DVec3),
    Look,
}

#[derive(Debug, Default)]
pub struct Controls {
    drag: Option<(PointerButton, Gesture)>,
    cursor: Option<Pos2>,
}

/// The picture's place in the window.
pub struct Viewport<'a> {
    pub context: &'a Context,
    pub rect: Rect,
}

impl Viewport<'_> {
    fn pixel(&self, at: Pos2) -> DVec2 {
        let offset = (at - self.rect.min) * self.context.pixels_per_point();
        dvec2(offset.x.into(), offset.y.into())
    }

    /// The pixel at a position, unless a panel or a window covers it.
    pub fn open_pixel(&self, at: Pos2) -> Option<DVec2> {
        let layer = self.context.layer_id_at(at);
        let is_covered = layer.is_some_and(|layer| layer.order != egui::Order::Background);
        (self.rect.contains(at) && !is_covered).then(|| self.pixel(at))
    }
}

impl Controls {
    /// Follows the events one by one, since a slow frame may hold a whole gesture.
    pub fn follow(&mut self, viewport: &Viewport, navigator: &mut Navigator) -> Result<()> {
        for event in viewport.context.input(|input| input.events.clone()) {
            let pointed = self.cursor.and_then(|at| viewport.open_pixel(at));
            match (event, pointed) {
                (Event::PointerButton { pos, button, pressed: true, modifiers }, _) => {
                    self.cursor = Some(pos);
                    let Some(pixel) = viewport.open_pixel(pos) else { continue };
                    let gesture = match button {
                        PointerButton::Primary if modifiers.shift => Gesture::Look,
                        PointerButton::Primary if !modifiers.ctrl => {
                            Gesture::Pan(navigator.grip(pixel)?)
                        }
                        PointerButton::Middle => Gesture::Look,
                        _ => Gesture::Orbit(navigator.grip(pixel)?),
                    };
                    self.drag = Some((button, gesture));
                }
                (Event::PointerButton { button, .. }, _) => {
                    self.drag.take_if(|(held, _)| *held == button);
                }
                (Event::WindowFocused(false), _) => self.drag = None,
                (Event::PointerMoved(to), _) => self.drag_to(to, viewport, navigator)?,
                (Event::MouseWheel { unit, delta, .. }, Some(pixel)) => {
                    let per_notch =
                        if unit == MouseWheelUnit::Point { POINTS_IN_NOTCH } else { 1.0 };
                    navigator.zoom(pixel, NOTCH.powf((delta.y / per_notch).into()))?;
                }
                (Event::Zoom(spread), Some(pixel)) => {
                    navigator.zoom(pixel, spread.recip().into())?
                }
                _ => (),
            }
        }
        if viewport.context.text_edit_focused() { Ok(()) } else { fly(viewport.context, navigator) }
    }

    fn drag_to(&mut self, to: Pos2, viewport: &Viewport, navigator: &mut Navigator) -> Result<()> {
        let from = self.cursor.replace(to).filter(|&from| from != to);
        let Some(((_, gesture), from)) = self.drag.zip(from) else { return Ok(()) };
        let angles = dvec2((to.x - from.x).into(), (from.y - to.y).into()) * RADIANS_FOR_EACH_POINT;
        match gesture {
            Gesture::Pan(held) => navigator.pan(held, viewport.pixel(from), viewport.pixel(to)),
            Gesture::Orbit(pivot) => navigator.orbit(pivot, angles),
            Gesture::Look => navigator.look(angles),
        }
    }
}

fn fly(context: &Context, navigator: &mut Navigator) -> Result<()> {
    // The arrows move a slider that has the focus.
    let has_arrows = !context.egui_wants_keyboard_input();
    let (step, angles, zoom) = context.input(|input| {
        let is_on =
            |key| !input.modifiers.command && (input.key_down(key) || input.key_pressed(key));
        let step_s = f64::from(input.stable_dt.min(LONGEST_STEP_S));
        let axis = |less, more| step_s * (f64::from(is_on(more)) - f64::from(is_on(less)));
        let speed = SPEED * if input.modifiers.shift { HASTE } else { 1.0 };
        let turn = dvec2(axis(Key::ArrowLeft, Key::ArrowRight), axis(Key::ArrowDown, Key::ArrowUp));
        (
            dvec3(axis(Key::A, Key::D), axis(Key::S, Key::W), axis(Key::Q, Key::E)) * speed,
            turn * TURN_RADIANS_FOR_EACH_S * f64::from(has_arrows),
            axis(Key::PageUp, Key::PageDown) * 2.0 * speed,
        )
    });
    if step != DVec3::ZERO {
        navigator.fly(step)?;
    }
    if angles != DVec2::ZERO {
        navigator.look(angles)?;
    }
    if zoom != 0.0 {
        navigator.zoom(navigator.camera.size.as_dvec2() / 2.0, zoom.exp())?;
    }
    if (step, angles, zoom) != Default::default() {
        context.request_repaint();
    }
    Ok(())
}
