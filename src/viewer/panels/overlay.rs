//! What is drawn over the terrain: the compass, and the frustum of a frozen selection.

use egui::{Align2, Area, Color32, FontId, Id, Sense, Shape, Stroke, Ui, Vec2, WidgetInfo, vec2};
use terrafan::glam::{DVec2, DVec3};

use crate::viewer::controls::Viewport;
use crate::viewer::model::{Action, Model};

const COMPASS_RADIUS: f32 = 26.0;
const MARGIN: f32 = 12.0;
pub const COMPASS: &str = "Face north";

pub fn compass(viewport: &Viewport, model: &mut Model) {
    let Some(heading) = model.navigator.as_ref().and_then(|own| own.heading().ok()) else { return };
    let corner = viewport.rect.right_top() + vec2(-MARGIN - 2.0 * COMPASS_RADIUS, MARGIN);
    Area::new(Id::unique("compass")).fixed_pos(corner).show(viewport.context, |ui| {
        let (response, painter) =
            ui.allocate_painter(Vec2::splat(2.0 * COMPASS_RADIUS), Sense::CLICK);
        response.widget_info(|| WidgetInfo::labeled(egui::Role::Button, true, COMPASS));
        let (centre, (sine, cosine)) = (response.rect.center(), (heading as f32).sin_cos());
        let north = vec2(-sine, -cosine);
        painter.circle_filled(centre, COMPASS_RADIUS, Color32::from_black_alpha(170));
        for (way, colour) in [(north, Color32::from_rgb(240, 80, 70)), (-north, Color32::WHITE)] {
            let corners = [way * 13.0, -way.rot90() * 4.5, way.rot90() * 4.5].map(|to| centre + to);
            painter.add(Shape::convex_polygon(corners.into(), colour, Stroke::NONE));
        }
        let font = FontId::proportional(11.0);
        painter.text(centre + north * 19.0, Align2::CENTER_CENTER, "N", font, Color32::WHITE);
        let degrees = heading.to_degrees().round().rem_euclid(360.0) + 0.0;
        if response.on_hover_text(format!("Heading {degrees}°. Click to face north (N)")).clicked()
        {
            model.actions.push(Action::FaceNorth);
        }
    });
}

/// The edges of the view that a frozen selection is for, as far as its target.
pub fn frozen_frustum(ui: &Ui, viewport: &Viewport, model: &Model) -> Option<()> {
    let (navigator, camera) = model.navigator.as_ref().zip(model.frozen)?;
    let placement = navigator.terrain().placement();
    let (frozen, seen) = (camera.projection(placement).ok()?, navigator.projection().ok()?);
    if frozen.eye == seen.eye {
        return None;
    }
    let reach_m = frozen.eye.distance(placement.world_from_input(camera.target));
    let corners = [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y]
        .map(|corner| frozen.eye + frozen.ray(corner * camera.size.as_dvec2()) * reach_m);

    let (painter, near_m) = (ui.painter_at(viewport.rect), reach_m / 1000.0);
    let on_screen = |world: DVec3| {
        let pixel = seen.project(world).as_vec3();
        viewport.rect.min + vec2(pixel.x, pixel.y) / viewport.context.pixels_per_point()
    };
    for [a, b] in
        (0..4).flat_map(|i| [[frozen.eye, corners[i]], [corners[i], corners[(i + 1) % 4]]])
    {
        let [depth_a, depth_b] = [a, b].map(|end| seen.project(end).z);
        if depth_a.max(depth_b) > near_m {
            let cut = a.lerp(b, (near_m - depth_a) / (depth_b - depth_a));
            let ends = [(a, depth_a), (b, depth_b)]
                .map(|(end, depth)| if depth < near_m { cut } else { end });
            painter.line_segment(ends.map(on_screen), Stroke::new(1.5, Color32::YELLOW));
        }
    }
    Some(())
}
