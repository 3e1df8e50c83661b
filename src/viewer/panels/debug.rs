//! The panel of debug views, with the key to their colours.

use clap::ValueEnum;
use egui::{Color32, Ui};
use terrafan::DebugView;

use super::widgets::{count, heading, help_of, swatch};
use crate::viewer::model::{Action, Model};

/// That of `shaders/trace.wgsl`, to which a test holds it.
pub const PALETTE: [u32; 9] =
    [0x404040, 0x3fb950, 0xf0e442, 0x2f5fd0, 0xb565d9, 0x56d4e9, 0xf09a30, 0xd9433b, 0xe8e8e8];

pub fn paint(index: usize) -> Color32 {
    let [_, r, g, b] = PALETTE[index].to_be_bytes();
    Color32::from_rgb(r, g, b)
}

pub fn title(view: DebugView) -> &'static str {
    match view {
        DebugView::Wireframe => "Wireframe",
        DebugView::Step => "Deciding test",
        DebugView::Level => "Level",
        DebugView::Shadow => "Shadow",
        DebugView::Morph => "Morph weight",
        DebugView::Forced => "Forced splits",
        DebugView::Error => "True error",
        DebugView::Tiles => "Tile residency",
        DebugView::Differences => "CPU/GPU differences",
    }
}

fn legend(view: DebugView) -> Vec<(Color32, &'static str)> {
    let grey = Color32::from_gray(158);
    let in_order = |meanings: [&'static str; 9]| (0..PALETTE.len()).map(paint).zip(meanings);
    match view {
        DebugView::Wireframe | DebugView::Shadow => Vec::new(),
        DebugView::Step => in_order([
            "Faces away",
            "Within the pixel error",
            "Too small to light apart",
            "Out of the sun",
            "Its light shifts little",
            "Its brightness is close enough",
            "Its light is nearly linear",
            "As fine as the data",
            "A larger one passed, or a tile is missing",
        ])
        .collect(),
        DebugView::Level | DebugView::Tiles => in_order([
            "Level 0, the finest (and 9, 18)",
            "Level 1",
            "Level 2",
            "Level 3",
            "Level 4",
            "Level 5",
            "Level 6",
            "Level 7",
            "Level 8",
        ])
        .collect(),
        DebugView::Morph => {
            vec![
                (paint(7), "Just appeared"),
                (paint(2), "Nearly there"),
                (grey, "At its true height"),
            ]
        }
        DebugView::Forced => {
            vec![(paint(6), "Split by the constraint"), (grey, "Split for its own error")]
        }
        DebugView::Error => vec![
            (paint(3), "No error"),
            (paint(1), "Half the pixel error"),
            (paint(2), "The whole pixel error"),
            (paint(7), "More than that"),
        ],
        DebugView::Differences => {
            vec![(paint(1), "The same, bit for bit"), (paint(7), "Different")]
        }
    }
}

pub fn show(ui: &mut Ui, model: &mut Model) {
    heading(ui, "Selection");
    let freeze = ui.checkbox(&mut model.frozen.is_some(), "Freeze, and fly round it");
    if freeze.on_hover_text("The mesh stays that of this view (F)").changed() {
        model.toggle_freeze();
    }
    ui.checkbox(&mut model.shows_matrix, "Show the Röttger matrix");

    heading(ui, "View");
    ui.spacing_mut().item_spacing.y = 2.0;
    let debug = &mut model.settings.style.debug;
    ui.radio_value(debug, None, "The picture");
    for &view in DebugView::value_variants() {
        ui.radio_value(debug, Some(view), title(view)).on_hover_text(help_of(view));
    }
    if let Some(view) = *debug {
        ui.separator();
        ui.weak(help_of(view));
        legend(view).into_iter().for_each(|(colour, meaning)| swatch(ui, colour, meaning));
        if let Some(differing) = model.frames.back().and_then(|stats| stats.differing_triangles) {
            ui.strong(format!("{} triangles differ", count(differing)));
        }
    }
    ui.separator();
    let hint = "Destroys the graphics device, as a driver's reset would, to see the viewer recover";
    if ui.button("Lose the device").on_hover_text(hint).clicked() {
        model.actions.push(Action::LoseDevice);
    }
}
