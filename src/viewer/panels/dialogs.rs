//! The small windows over the terrain: opening, progress, messages, the keys and the matrix.

use std::time::Instant;

use egui::{
    Align2, Area, Frame, Id, Key, Label, ProgressBar, RichText, TextEdit, Ui, Window, vec2,
};

use super::{keys, matrix};
use crate::cli::escape_control_chars;
use crate::viewer::controls::Viewport;
use crate::viewer::model::{Action, Model};

const WIDTH: f32 = 460.0;

pub fn show(viewport: &Viewport, model: &mut Model) {
    let (context, room) = (viewport.context, viewport.rect);
    let width = WIDTH.min(room.width() - 32.0).max(100.0);
    let window = |title| Window::new(title).collapsible(false).resizable(false).constrain_to(room);
    let centred = |title| window(title).anchor(Align2::CENTER_CENTER, [0.0; 2]);

    centred("Controls").open(&mut model.shows_keys).show(context, |ui| {
        egui::ScrollArea::vertical().min_scrolled_height(room.height() - 80.0).show(ui, keys::list)
    });
    let mut is_open = model.typed_path.is_some();
    centred("Open a terrain").open(&mut is_open).show(context, |ui| opening(ui, model, width));
    model.typed_path.take_if(|_| !is_open);
    let mut is_open = model.shows_matrix;
    (window("Röttger matrix")
        .default_width(matrix::SIDE)
        .default_pos(room.min + vec2(12.0, 12.0))
        .open(&mut is_open))
    .show(context, |ui| matrix::show(ui, model));
    model.shows_matrix = is_open;

    if let Some(until) = model.notice.as_ref().and_then(|notice| notice.until) {
        context.request_repaint_after(until.saturating_duration_since(Instant::now()));
        model.notice.take_if(|_| until <= Instant::now());
    }
    let is_hovering = context.input(|input| !input.raw.hovered_files.is_empty());
    if is_hovering || model.notice.is_some() || model.loading.is_some() || model.navigator.is_none()
    {
        let area = Area::new(Id::unique("messages")).pivot(Align2::CENTER_BOTTOM);
        area.fixed_pos(room.center_bottom() - vec2(0.0, 16.0)).show(context, |ui| {
            Frame::popup(ui.style()).inner_margin(10.0).show(ui, |ui| {
                ui.set_width(width);
                messages(ui, model, is_hovering);
            });
        });
    }
}

fn opening(ui: &mut Ui, model: &mut Model, width: f32) {
    let Some(typed) = &mut model.typed_path else { return };
    ui.set_width(width);
    let name = ui
        .label("An elevation file, a folder of tiles or a .tfan. Type its path, or drop it here.");
    let field = ui.add(TextEdit::singleline(typed).desired_width(width)).labelled_by(name.id);
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    if ui.memory(|memory| memory.focused().is_none()) {
        field.request_focus();
    }
    ui.horizontal(|ui| {
        let text = typed.trim();
        if (ui.button("Open").clicked() || is_entered) && !text.is_empty() {
            let in_home =
                text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
            model.actions.push(Action::Open(vec![in_home.unwrap_or_else(|| text.into())]));
        }
        let hint = "The desktop's own dialog. On Linux it needs xdg-desktop-portal or zenity";
        for (name, action) in
            [("Choose files…", Action::PickFiles), ("Choose a folder…", Action::PickFolder)]
        {
            if ui.button(name).on_hover_text(hint).clicked() {
                model.actions.push(action);
            }
        }
    });
}

fn messages(ui: &mut Ui, model: &mut Model, is_hovering: bool) {
    if let Some(notice) = &model.notice {
        let (is_error, text) =
            (notice.until.is_none(), RichText::new(escape_control_chars(&notice.text)));
        let colour = if is_error { egui::Color32::LIGHT_RED } else { ui.visuals().text_color() };
        ui.add(Label::new(text.color(colour)).wrap().selectable(is_error));
        if is_error && ui.button("Dismiss").clicked() {
            model.notice = None;
        }
    }
    if let Some(step) = &model.loading {
        ui.add(Label::new(format!("{}: {}", step.doing, escape_control_chars(&step.name))).wrap());
        ui.horizontal(|ui| {
            if ui.button("Cancel").clicked() {
                model.actions.push(Action::CancelLoading);
            }
            if let Some(share) = step.share {
                ui.add(ProgressBar::new(share).show_percentage());
            }
        });
    } else if is_hovering || model.navigator.is_none() {
        ui.label("Drop an elevation file here, or press O to open one.");
    }
}
