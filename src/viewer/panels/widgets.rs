//! The rows that the panels are made of: a name with a hint, and a control.

use std::ops::RangeInclusive;

use clap::ValueEnum;
use egui::emath::Numeric;
use egui::{Align, Color32, Layout, Response, RichText, Sense, Slider, SliderClamping, Ui, vec2};

use crate::cli::input::arguments::name_of;

const NAME_WIDTH: f32 = 84.0;

pub fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(6.0);
    ui.label(RichText::new(text).strong().size(14.0));
}

fn name(ui: &mut Ui, text: &str) -> Response {
    let (size, layout) = (vec2(NAME_WIDTH, 18.0), Layout::left_to_right(Align::Center));
    let label = |ui: &mut Ui| {
        ui.set_min_width(NAME_WIDTH);
        ui.label(text)
    };
    ui.allocate_ui_with_layout(size, layout, label).inner
}

pub fn row(ui: &mut Ui, text: &str, hint: &str, control: impl FnOnce(&mut Ui) -> Response) {
    ui.horizontal(|ui| {
        let name = name(ui, text).on_hover_text(hint);
        control(ui).labelled_by(name.id);
    });
}

/// A fact, in line with the controls.
pub fn fact(ui: &mut Ui, text: &str, value: String) {
    ui.horizontal(|ui| {
        name(ui, text);
        ui.strong(value);
    });
}

/// A slider that leaves a value from the command line as it is, even outside its range.
pub fn slider<'a, N: Numeric>(
    value: &'a mut N,
    range: RangeInclusive<N>,
    unit: &str,
) -> Slider<'a> {
    Slider::new(value, range)
        .clamping(SliderClamping::Edits)
        .suffix(unit)
        .update_while_editing(false)
}

/// A choice's name as a word of a sentence.
pub fn title_of(choice: impl ValueEnum) -> String {
    let name = name_of(choice);
    let capitals = if name.ends_with("pu") { name.len() } else { 1 };
    name[..capitals].to_uppercase() + &name[capitals..]
}

/// The help that the command line gives for a choice.
pub fn help_of(choice: impl ValueEnum) -> String {
    let value = choice.to_possible_value();
    value.and_then(|value| Some(value.get_help()?.to_string())).unwrap_or_default()
}

/// A button for each choice that the command line has.
pub fn choices<T: ValueEnum + PartialEq + Copy>(
    ui: &mut Ui,
    text: &str,
    hint: &str,
    value: &mut T,
) {
    ui.horizontal(|ui| {
        name(ui, text).on_hover_text(hint);
        ui.spacing_mut().item_spacing.x = 2.0;
        for &choice in T::value_variants() {
            let button = egui::Button::new(title_of(choice)).selected(*value == choice);
            if ui.add(button).on_hover_text(help_of(choice)).clicked() {
                *value = choice;
            }
        }
    });
}

/// A colour, and what it stands for.
pub fn swatch(ui: &mut Ui, colour: Color32, meaning: &str) {
    ui.horizontal(|ui| {
        let (rect, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
        ui.painter().rect_filled(rect, 2.0, colour);
        ui.label(meaning);
    });
}

/// With commas between the thousands.
pub fn count(number: u32) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

pub fn mib(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}
