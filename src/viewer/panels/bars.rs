//! The bars above and below the terrain.

use egui::{Align, Color32, Label, Layout, RichText, Ui};
use terrafan::{FrameStats, Limit};

use super::keys::{Command, SHORTCUTS};
use super::widgets::count;
use crate::viewer::controls::Viewport;
use crate::viewer::model::{Action, Model, Tab};
use crate::viewer::navigator::Navigator;

pub fn tools(ui: &mut Ui, model: &mut Model) {
    let record = match model.is_recording {
        true => RichText::new("Stop recording").color(Color32::LIGHT_RED),
        false => "Record".into(),
    };
    let left = [
        ("Open…".into(), Command::Open),
        ("Reset view".into(), Command::Ask(Action::ResetView)),
        ("Screenshot".into(), Command::Ask(Action::Screenshot)),
        ("Copy command".into(), Command::Ask(Action::CopyCommand)),
        (record, Command::Ask(Action::ToggleRecording)),
        ("Help".into(), Command::Keys),
    ];
    let tabs = [Tab::Detail, Tab::Look, Tab::Debug, Tab::Profiler];
    let button = |ui: &mut Ui, model: &mut Model, text: RichText, command: Command| {
        let is_on = matches!(command, Command::Show(tab) if model.tab == Some(tab));
        let mut response = ui.add(egui::Button::new(text).selected(is_on));
        if let Some((keys, meaning, _)) = SHORTCUTS.iter().find(|own| own.2 == command) {
            response = response.on_hover_text(format!("{meaning} ({})", keys[0].symbol_or_name()));
        }
        if response.clicked() {
            command.run(model);
        }
    };
    ui.add_space(2.0);
    ui.horizontal_wrapped(|ui| {
        left.into_iter().for_each(|(text, command)| button(ui, model, text, command));
        // The tabs stand over their panel, if there is room.
        ui.add_space((ui.available_size_before_wrap().x - super::SIDE_WIDTH + 16.0).max(0.0));
        for tab in tabs {
            button(ui, model, format!("{tab:?}").into(), Command::Show(tab));
        }
    });
    ui.add_space(1.0);
}

/// The coordinates and the source's height of the land under the cursor.
fn place(navigator: &Navigator, exaggeration: f64, viewport: &Viewport) -> Option<String> {
    let pixel = viewport.open_pixel(viewport.context.pointer_hover_pos()?)?;
    let placement = navigator.terrain().placement();
    let at = placement.input_from_world(navigator.land_at(pixel).ok()??);
    let decimals = (1.0 - placement.cell_m().min_element().log10()).ceil().max(1.0) as usize;
    let height = format!("height {:.decimals$} m", at.z / exaggeration);
    if !placement.is_geographic() {
        return Some(format!("X {:.decimals$}   Y {:.decimals$}   {height}", at.x, at.y));
    }
    let longitude = (at.x + 180.0).rem_euclid(360.0) - 180.0;
    let angle = |deg: f64, [less, more]: [char; 2]| {
        format!("{:.5}° {}", deg.abs(), if deg < 0.0 { less } else { more })
    };
    Some(format!("{}   {}   {height}", angle(at.y, ['S', 'N']), angle(longitude, ['W', 'E'])))
}

/// The bound that a frame has, and why it is not the one that was asked for.
pub fn bound(stats: &FrameStats) -> String {
    let reason = match stats.lod.limited_by {
        _ if stats.loading => ", loading",
        Some(Limit::Budget) => ", short of triangles",
        Some(Limit::Memory) => ", short of memory",
        Some(Limit::Unreadable) => ", with unreadable tiles",
        _ => "",
    };
    let within = |px| format!("within {px:.2} px");
    stats.lod.error_bound_px.map_or("no bound".into(), within) + reason
}

pub fn status(ui: &mut Ui, model: &Model, viewport: &Viewport) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let Some(navigator) = &model.navigator else { return };
        if let Some(stats) = model.frames.back() {
            let frozen = model.frozen.map_or("", |_| "Selection frozen: ");
            let triangles = count(stats.lod.triangles);
            ui.add(
                Label::new(format!("{frozen}{triangles} triangles, {}", bound(stats))).truncate(),
            );
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let hint = "Drag to pan, right-drag to orbit, scroll to zoom, W A S D to fly";
            let place = place(navigator, model.shown_exaggeration, viewport);
            ui.add(Label::new(place.map_or(RichText::new(hint).weak(), RichText::new)).truncate());
        });
    });
}
