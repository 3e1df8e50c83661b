//! The Röttger matrix as a picture: an entry at the centre of each node.

use egui::{Color32, Mesh, Rect, Sense, Stroke, Ui, Vec2, vec2};
use terrafan::glam::{DVec2, IVec2, ivec2};
use terrafan::{Matrix, NodeState};

use super::widgets::{row, slider, swatch};
use crate::viewer::model::Model;

/// Steps between the entries that are shown, along a side.
const STEPS: i32 = 128;
pub const SIDE: f32 = 2.0 * (STEPS + 1) as f32;

const STATES: [(NodeState, Color32, &str); 3] = [
    (NodeState::Split, Color32::WHITE, "1: split"),
    (NodeState::Leaf, Color32::from_rgb(240, 140, 30), "0: leaf"),
    (NodeState::Unreached, Color32::from_rgb(40, 50, 75), "?: not reached"),
];

/// Every `stride`-th row and column of a square of the matrix.
struct Excerpt {
    first: IVec2,
    stride: i32,
    steps: i32,
}

impl Excerpt {
    fn most_zoom(matrix: &Matrix) -> u32 {
        ((matrix.side() - 1) / STEPS as u32).max(1).ilog2()
    }

    fn round(focus: IVec2, matrix: &Matrix, zoom: u32) -> Self {
        let last = matrix.side() as i32 - 1;
        let (stride, steps) = (1 << Self::most_zoom(matrix).saturating_sub(zoom), STEPS.min(last));
        let first =
            (focus / stride - steps / 2).clamp(IVec2::ZERO, IVec2::splat(last / stride - steps));
        Self { first: first * stride, stride, steps }
    }
}

pub fn show(ui: &mut Ui, model: &mut Model) {
    ui.set_max_width(SIDE);
    let (Some(matrix), Some(navigator)) = (&model.matrix, &model.navigator) else {
        ui.weak("There is no selection yet.");
        return;
    };
    let (placement, camera) =
        (navigator.terrain().placement(), model.frozen.unwrap_or(navigator.camera));
    let eye = placement.grid_from_world(placement.world_from_input(camera.eye)).truncate();
    let last = (navigator.terrain().size() - 1).as_dvec2()
        + DVec2::Y * f64::from(placement.get_first_source_row());
    let excerpt =
        Excerpt::round(eye.max(Default::default()).min(last).as_ivec2(), matrix, model.matrix_zoom);
    let Excerpt { first, stride, steps } = excerpt;

    let (response, painter) = ui.allocate_painter(Vec2::splat(SIDE), Sense::hover());
    let (corner, pitch) = (response.rect.min, SIDE / (steps + 1) as f32);
    let mut mesh = Mesh::default();
    mesh.add_colored_rect(response.rect, Color32::BLACK);
    for step in (0..=steps).flat_map(|y| (0..=steps).map(move |x| ivec2(x, y))) {
        let state = matrix.entry(first + step * stride);
        if let Some((_, colour, _)) = STATES.iter().find(|own| Some(own.0) == state) {
            let at = corner + vec2(step.x as f32, step.y as f32) * pitch;
            mesh.add_colored_rect(Rect::from_min_size(at, Vec2::splat(pitch)), *colour);
        }
    }
    painter.add(mesh);
    let eye = ((eye - first.as_dvec2()) / f64::from(stride) + 0.5).as_vec2();
    let mark = response.rect.clamp(corner + vec2(eye.x, eye.y) * pitch);
    painter.circle_stroke(mark, 5.0, Stroke::new(2.0, Color32::LIGHT_GREEN));

    ui.horizontal(|ui| STATES.iter().for_each(|(_, colour, meaning)| swatch(ui, *colour, meaning)));
    let (end, level) = (first + steps * stride, stride.ilog2());
    ui.weak(format!(
        "Columns {} to {}, rows {} to {}, from level {level} up. The ring is the eye.",
        first.x, end.x, first.y, end.y
    ));
    let most_zoom = Excerpt::most_zoom(matrix);
    if most_zoom > 0 {
        row(ui, "Zoom", "Each step shows one finer level, round the eye", |ui| {
            ui.add(slider(&mut model.matrix_zoom, 0..=most_zoom, ""))
        });
    }
}
