//! All that is drawn round the terrain and over it.

mod bars;
mod debug;
mod detail;
mod dialogs;
mod keys;
mod look;
mod matrix;
mod overlay;
mod profiler;
#[cfg(test)]
mod tests;
mod widgets;

use egui::emath::GuiRounding;
use egui::{Color32, Panel, Rect, ScrollArea, TextureId, Ui, pos2};
use terrafan::glam::{UVec2, vec2};

use super::controls::{Controls, Viewport};
use super::model::{Model, Tab};

const SIDE_WIDTH: f32 = 308.0;

pub fn set_style(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        // Each frame of an animation costs a frame of the window.
        style.animation_time = 0.0;
        style.visuals.text_cursor.blink = false;
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(200);
        style.visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(220);
        style.visuals.weak_text_alpha = 0.72;
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing.y = 5.0;
        style.spacing.button_padding.x = 6.0;
        style.spacing.slider_width = 104.0;
        style.spacing.combo_width = 104.0;
        style.spacing.scroll = egui::style::ScrollStyle::thin();
    });
}

/// Lays out the window, and follows the input. Returns the size in pixels of the room that is left
/// for the terrain's `picture`.
pub fn show(ui: &mut Ui, model: &mut Model, controls: &mut Controls, picture: TextureId) -> UVec2 {
    let context = &ui.ctx().clone();
    keys::follow(context, model);
    let mut status_bar = None;
    if !model.hides_panels {
        Panel::top("tools").show(ui, |ui| bars::tools(ui, model));
        // It is filled last, when the camera has moved.
        let reserve = |ui: &mut Ui| ui.allocate_space(egui::vec2(ui.available_width(), 18.0)).1;
        status_bar = Some(Panel::bottom("status").show(ui, reserve).inner);
        side_panel(ui, model);
    }

    let rect = ui.available_rect_before_wrap().round_to_pixels(context.pixels_per_point());
    let size = (vec2(rect.width(), rect.height()) * context.pixels_per_point()).round().as_uvec2();
    let (size, viewport) = (size.max(UVec2::ONE), Viewport { context, rect });
    if let Some(navigator) = &mut model.navigator {
        navigator.camera.size = size;
        let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
        ui.painter().image(picture, rect, whole, Color32::WHITE);
        if let Err(error) = controls.follow(&viewport, navigator) {
            model.complain(error.to_string());
        }
    } else {
        ui.painter().rect_filled(rect, 0.0, ui.visuals().extreme_bg_color);
    }
    if let Some(bar) = status_bar {
        ui.scope_builder(egui::UiBuilder::new().max_rect(bar), |ui| {
            bars::status(ui, model, &viewport)
        });
        overlay::compass(&viewport, model);
    }
    overlay::frozen_frustum(ui, &viewport, model);
    dialogs::show(&viewport, model);
    size
}

fn side_panel(ui: &mut Ui, model: &mut Model) {
    let Some(tab) = model.tab else { return };
    let contents = match tab {
        Tab::Detail => detail::show,
        Tab::Look => look::show,
        Tab::Debug => debug::show,
        Tab::Profiler => profiler::show,
    };
    Panel::right("side").resizable(false).exact_size(SIDE_WIDTH).show(ui, |ui| {
        ScrollArea::vertical()
            .id_salt(tab as u8)
            .auto_shrink(false)
            .show(ui, |ui| contents(ui, model));
    });
}
