//! The panel that plots what the last frames cost.

use egui::{Align, Color32, Grid, Layout, Ui};
use egui_plot::{AxisHints, GridInput, GridMark, Line, Plot, PlotPoints};
use terrafan::FrameStats;

use super::debug::paint;
use super::widgets::{heading, mib, swatch};
use crate::cli::profile::stages::{Clock, Spread, Stage, bake, stages};
use crate::viewer::model::Model;

fn colour_of(stage: Stage) -> Color32 {
    let names = ["select", "constrain", "draw", "resolve", "emit", "uploads", "horizons"];
    let other =
        if stage.clock == Clock::Workers { Color32::from_rgb(255, 150, 190) } else { paint(8) };
    names.iter().position(|name| *name == stage.name).map_or(other, |i| paint(1 + i))
}

type Series<'a> = (&'a str, Color32, Vec<f64>);

/// About three round numbers up an axis.
fn marks(input: GridInput) -> Vec<GridMark> {
    let rough = (input.bounds.1 / 4.0).max(1e-6);
    let power = 10_f64.powf(rough.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|digit| digit * power);
    let step_size = steps.into_iter().find(|&step| step >= rough).unwrap_or(10.0 * power);
    let marks = (0..5).map(|i| GridMark { value: f64::from(i) * step_size, step_size });
    marks.filter(|mark| mark.value <= input.bounds.1).collect()
}

fn plot<'a>(ui: &mut Ui, name: &str, height: f32, series: impl IntoIterator<Item = Series<'a>>) {
    let axis = AxisHints::new_y().label_spacing(4.0..=8.0).min_thickness(34.0);
    let plot = Plot::new(name).height(height).show_axes([false, true]).show_grid([false, true]);
    let plot = plot.custom_y_axes(vec![axis]).y_grid_spacer(marks).include_y(0.0).include_x(30.0);
    let plot = plot.allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false);
    let shown =
        plot.allow_axis_zoom_drag(false).set_margin_fraction([0.0, 0.1].into()).show(ui, |plot| {
            for (name, colour, values) in series {
                plot.line(Line::new(name, PlotPoints::from_ys_f64(&values)).color(colour));
            }
        });
    shown.response.accessible_name(name);
}

fn table(ui: &mut Ui, model: &Model, stages: &[Stage]) {
    let numbers = |ui: &mut Ui, texts: [String; 2]| {
        for text in texts {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.label(text));
        }
        ui.end_row();
    };
    let spread = |of: &dyn Fn(&FrameStats) -> f64| {
        let Spread { median, p99, .. } = Spread::of(model.frames.iter().map(of));
        [median, p99].map(|ms| format!("{ms:.2}"))
    };
    Grid::new("stages").striped(true).min_col_width(52.0).spacing([8.0, 1.0]).show(ui, |ui| {
        ui.weak("ms");
        ui.weak("clock");
        numbers(ui, ["median", "p99"].map(String::from));
        for &stage in stages {
            swatch(ui, colour_of(stage), stage.name);
            ui.weak(stage.clock.label());
            numbers(ui, spread(&|frame| stage.ms_in(frame)));
        }
        let passes = stages.iter().filter(|stage| stage.clock == Clock::Gpu);
        if passes.clone().next().is_some() {
            ui.strong("all passes");
            ui.weak(Clock::Gpu.label());
            numbers(ui, spread(&|frame| passes.clone().map(|pass| pass.ms_in(frame)).sum()));
        }
    });
}

pub fn show(ui: &mut Ui, model: &mut Model) {
    ui.add_space(4.0);
    ui.checkbox(&mut model.draws_always, "Draw continuously")
        .on_hover_text("Otherwise frames are drawn, and timed, only while the picture changes");
    let Some(last) = model.frames.back() else { return };
    ui.weak(&last.adapter);
    if last.passes_ms.is_empty() {
        ui.label("This adapter has no timestamps, so these are CPU timings.");
    }

    heading(ui, &format!("Milliseconds, last {} frames", model.frames.len()));
    let stages = stages(&model.frames);
    let values = |of: &dyn Fn(&FrameStats) -> f64| Vec::from_iter(model.frames.iter().map(of));
    let times =
        |&stage: &Stage| (stage.name, colour_of(stage), values(&|frame| stage.ms_in(frame)));
    plot(ui, "Times", 130.0, stages.iter().map(times));
    table(ui, model, &stages);
    if let Some((clock, ms)) = bake(last) {
        ui.weak(format!("The bake took {ms:.1} ms, once, on the {}.", clock.label()));
    }

    let thousands = |frame: &FrameStats| f64::from(frame.lod.triangles) / 1e3;
    heading(ui, &format!("Triangles: {:.1} thousand", thousands(last)));
    plot(ui, "Triangles", 68.0, [("thousands", paint(8), values(&thousands))]);
    let (used_mib, most_mib) = (mib(last.gpu_bytes), model.settings.memory.mib());
    heading(ui, &format!("GPU memory: {used_mib:.0} of {most_mib} MiB"));
    plot(ui, "Memory", 68.0, [("MiB", paint(8), values(&|frame| mib(frame.gpu_bytes)))]);
}
