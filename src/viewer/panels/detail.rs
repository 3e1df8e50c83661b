//! The panel for the level of detail.

use egui::Ui;
use terrafan::{GpuMemory, LodSettings, Shading};

use super::bars::bound;
use super::widgets::{choices, count, fact, heading, mib, row, slider};
use crate::viewer::model::Model;

pub fn show(ui: &mut Ui, model: &mut Model) {
    let (path, lod) = (&mut model.settings.path, &mut model.settings.lod);
    heading(ui, "Mesh");
    row(ui, "Pixel error", "The furthest that the drawn surface may be from the true one", |ui| {
        ui.add(slider(&mut lod.max_error_px, 0.1..=32.0, " px").logarithmic(true))
    });
    choices(ui, "Criterion", "The test that decides where to refine", &mut lod.criterion);
    choices(ui, "Stitch", "How cracks between levels are closed", &mut lod.stitch);
    choices(ui, "Selection", "Where the mesh is chosen. Both choose the same", path);
    ui.checkbox(&mut lod.morph, "Morph").on_hover_text("Vertices slide into place, and do not pop");

    heading(ui, "Shading");
    choices(ui, "Normals", "Where normals come from", &mut lod.shading);
    row(ui, "Light error", "How far brightness may be wrong, in 8-bit levels", |ui| {
        ui.add(
            slider(&mut lod.max_shading_error, 0.5..=64.0, " levels")
                .logarithmic(true)
                .max_decimals(1),
        )
    });
    ui.add_enabled_ui(lod.shading != Shading::Pixel, |ui| {
        choices(
            ui,
            "Light test",
            "How Phong and Gouraud decide where to refine",
            &mut lod.light_test,
        );
    });

    heading(ui, "Budget");
    row(ui, "Triangles", "The bound is loosened if the mesh may need more", |ui| {
        let range = 1000..=LodSettings::NO_BUDGET;
        let slider = slider(&mut lod.max_triangles, range, "").logarithmic(true);
        let parse = |text: &str| text.replace(',', "").trim().parse().ok();
        let format = |value: f64, _| match value as u32 {
            LodSettings::NO_BUDGET => "No limit".into(),
            triangle_count => count(triangle_count),
        };
        ui.add(slider.custom_formatter(format).custom_parser(parse))
    });
    let mut memory_mib = model.settings.memory.mib();
    row(ui, "GPU memory", "The most to use, apart from the picture's own", |ui| {
        ui.add(slider(&mut memory_mib, GpuMemory::LEAST_MIB..=8192, " MiB").logarithmic(true))
    });
    model.settings.memory = GpuMemory::from_mib(memory_mib).unwrap_or(model.settings.memory);

    let Some(stats) = model.frames.back() else { return };
    heading(ui, "This frame");
    fact(ui, "Error", bound(stats));
    fact(ui, "Mesh", format!("{} triangles", count(stats.lod.triangles)));
    fact(ui, "Fans", count(stats.lod.fans));
    fact(ui, "Nodes", format!("{} visited", count(stats.lod.nodes_visited)));
    let (forced, rounds) = (count(stats.lod.nodes_forced), stats.lod.constraint_iterations);
    fact(ui, "Forced", format!("{forced} in {rounds} rounds"));
    fact(ui, "Memory", format!("{:.0} MiB", mib(stats.gpu_bytes)));
}
