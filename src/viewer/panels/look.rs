//! The panel for the sun and the colours.

use egui::{ComboBox, Ui};
use terrafan::{Look, Ramp, Water};

use super::widgets::{choices, heading, row, slider};
use crate::viewer::Settings;
use crate::viewer::model::Model;

const NO_RAMP: &str = "land cover";

pub fn show(ui: &mut Ui, model: &mut Model) {
    let range_m = model.navigator.as_ref().map_or([0.0, 1.0], |navigator| {
        navigator.terrain().range_m().map(|height_m| height_m / model.shown_exaggeration)
    });
    let settings = &mut model.settings;
    heading(ui, "Relief");
    row(
        ui,
        "Exaggeration",
        "Heights are multiplied by this. The bound holds for the result",
        |ui| ui.add(slider(&mut settings.exaggeration, 0.1..=100.0, "×").logarithmic(true)),
    );

    heading(ui, "Sun");
    let style = &mut settings.style;
    row(ui, "Azimuth", "Degrees clockwise from north", |ui| {
        ui.add(slider(&mut style.light.azimuth_deg, 0.0..=360.0, "°").max_decimals(0))
    });
    row(ui, "Elevation", "Degrees above the horizon", |ui| {
        ui.add(slider(&mut style.light.elevation_deg, 0.0..=90.0, "°").max_decimals(0))
    });
    choices(ui, "Material", "How the land reflects the sun", &mut style.light.material);

    heading(ui, "Surface");
    choices(ui, "Style", "The materials and the sky", &mut style.look);
    ui.add_enabled_ui(style.look == Look::Natural, |ui| {
        colours(ui, settings);
        ui.checkbox(&mut settings.style.shadows, "Shadows");
        ui.checkbox(&mut settings.style.antialias, "Antialiasing");
        contours(ui, &mut settings.style.contours_m, range_m);
        water(ui, &mut settings.style.water, range_m);
    });
}

fn colours(ui: &mut Ui, Settings { style, ramp, .. }: &mut Settings) {
    row(ui, "Colours", "Plants, rock and snow, or a ramp by height", |ui| {
        let shown = match style.colours {
            None => NO_RAMP,
            Some(_) => Ramp::names().into_iter().find(|name| name == ramp).unwrap_or("custom"),
        };
        let list = |ui: &mut Ui| {
            for name in [NO_RAMP].into_iter().chain(Ramp::names()) {
                if ui.selectable_label(name == shown, name).clicked() {
                    (style.colours, *ramp) = (name.parse().ok(), name.into());
                }
            }
        };
        ComboBox::from_id_salt("colours").selected_text(shown).show_ui(ui, list).response
    });
}

fn contours(ui: &mut Ui, apart_m: &mut Option<f64>, [low_m, high_m]: [f64; 2]) {
    let usual_m = 10_f64.powf(((high_m - low_m).max(0.01) / 8.0).log10().floor());
    let mut is_on = apart_m.is_some();
    if ui.checkbox(&mut is_on, "Contour lines").changed() {
        *apart_m = is_on.then_some(usual_m);
    }
    if let Some(apart_m) = apart_m {
        row(ui, "Every", "The height from one line to the next", |ui| {
            ui.add(slider(apart_m, usual_m / 10.0..=usual_m * 10.0, " m").logarithmic(true))
        });
    }
}

fn water(ui: &mut Ui, water: &mut Water, [low_m, high_m]: [f64; 2]) {
    let flood = match *water {
        Water::Level(_) => *water,
        _ => Water::Level((low_m + (high_m - low_m) / 4.0).round()),
    };
    row(ui, "Water", "A sea is drawn if the terrain seems to have one", |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (choice, name) in [(Water::Sea, "Sea"), (Water::Dry, "Dry"), (flood, "Flood")] {
            if ui.add(egui::Button::new(name).selected(*water == choice)).clicked() {
                *water = choice;
            }
        }
        ui.response()
    });
    if let Water::Level(height_m) = water {
        row(ui, "Up to", "The height of the water", |ui| {
            ui.add(slider(height_m, low_m..=high_m, " m"))
        });
    }
}
