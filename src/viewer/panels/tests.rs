//! The panels, driven with no window and no device.

use std::assert_matches;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueEnum;
use egui::{Key, Role, TextureId};
use egui_kittest::kittest::Queryable;
use terrafan::glam::UVec2;
use terrafan::{
    Criterion, DebugView, Extent, FrameStats, LodPath, Look, Ramp, Selector, Shading, Stitch, Water,
};

use super::{debug, overlay};
use crate::cli::input::Input;
use crate::viewer::controls::Controls;
use crate::viewer::loading::Step;
use crate::viewer::model::{Action, HISTORY, Model};
use crate::viewer::tests::navigators;

type Harness = egui_kittest::Harness<'static, (Model, UVec2)>;

/// What the harness leaves round the window.
const MARGIN: f32 = 8.0;

fn harness(pixels_per_point: f32) -> Harness {
    let [navigator, ..] = navigators();
    let mut selector = Selector::on_cpu(navigator.terrain()).unwrap();
    let selection =
        selector.select(&navigator.camera, &Default::default(), Extent::InView).unwrap();
    let (navigator, matrix) = (Some(navigator), Some(selection.matrix));
    let mut model = Model { navigator, matrix, shown_exaggeration: 1.0, ..Model::default() };
    let passes = ["uploads", "select", "constrain", "emit", "draw", "resolve", "bake"];
    for i in 0..300 {
        model.remember(FrameStats {
            lod: selection.stats,
            texel_px: 1.0,
            loading: false,
            read_error: None,
            parts: 1,
            gpu_bytes: 40 << 20,
            adapter: "An adapter with a long name (version 15.0.6, 256 bits)".into(),
            passes_ms: passes.map(|name| (name, f64::from(i))).into(),
            cpu_ms: [("horizons", 1.5), ("shadows", 2.5)].into(),
            differing_triangles: Some(1234),
        });
    }
    let mut controls = Controls::default();
    let show = move |ui: &mut egui::Ui, (model, size): &mut (Model, UVec2)| {
        *size = super::show(ui, model, &mut controls, TextureId::default());
    };
    let builder = Harness::builder()
        .with_size([1280.0 + 2.0 * MARGIN, 720.0 + 2.0 * MARGIN])
        .with_pixels_per_point(pixels_per_point);
    builder.with_context_setup(super::set_style).build_ui_state(show, (model, UVec2::ZERO))
}

fn click(harness: &mut Harness, labels: &[&str]) {
    for label in labels {
        harness.get_by_label(label).click();
        harness.run_ok();
    }
}

fn press(harness: &mut Harness, key: Key) {
    harness.key_press(key);
    harness.run_ok();
}

fn slide(harness: &mut Harness, label: &str, value: f64) {
    harness.get_by_role_and_label(Role::Slider, label).set_value_accesskit(value);
    harness.run_ok();
}

fn model(harness: &mut Harness) -> &mut Model {
    &mut harness.state_mut().0
}

#[test]
fn the_panels_set_what_they_name_and_the_command_says_so() {
    let harness = &mut harness(1.0);
    click(harness, &["Detail", "Vertex", "Delete", "CPU", "Morph", "Phong", "Cones"]);
    slide(harness, "Pixel error", 4.0);
    slide(harness, "Triangles", 5000.0);
    slide(harness, "GPU memory", 64.0);
    click(harness, &["Look", "Glossy", "Shadows", "Contour lines", "Flood"]);
    slide(harness, "Azimuth", 90.0);
    slide(harness, "Exaggeration", 2.0);
    harness.get_by_role(Role::ComboBox).click();
    harness.run_ok();
    click(harness, &["magma"]);

    let Model { settings, navigator, .. } = model(harness);
    let (lod, style) = (settings.lod, settings.style);
    assert_eq!(
        (lod.criterion, lod.stitch, lod.shading),
        (Criterion::Vertex, Stitch::Delete, Shading::Phong)
    );
    assert_eq!((settings.path, style.colours), (LodPath::Cpu, "magma".parse().ok()));
    assert_matches!(style.water, Water::Level(_));
    let camera = navigator.as_ref().unwrap().camera;
    let command = |settings: &crate::viewer::Settings| {
        let text = settings.command(&Input::default(), None, &camera, Path::new("a.png")).unwrap();
        shlex::split(&text).unwrap()[12..].join(" ")
    };
    let common = "--exaggeration 2 --max-error 4 --criterion vertex --stitch delete --max-triangles 5000 \
        --gpu-memory 64 --lod cpu --shading phong --light-test cones";
    let sun = format!("--sun 90,{} --material glossy", style.light.elevation_deg);
    let natural = "--colours magma --contours 100 --water-level -450";
    assert_eq!(command(settings), format!("{common} {sun} {natural} --no-morph --no-shadows"));
    // `render` refuses colours under the plain look.
    settings.style.look = Look::Plain;
    assert_eq!(command(settings), format!("{common} {sun} --look plain --no-morph --no-shadows"));
    assert!(Ramp::names().iter().all(|name| name.parse::<Ramp>().is_ok()));
}

#[test]
fn a_panel_leaves_a_value_from_the_command_line_alone() {
    let harness = &mut harness(1.0);
    let settings = &mut model(harness).settings;
    (settings.lod.max_error_px, settings.lod.max_triangles) = (0.012_345, 9);
    (settings.style.light.azimuth_deg, settings.exaggeration) = (-12.345, 1234.5);
    let before = settings.clone();
    click(harness, &["Detail", "Look"]);
    assert_eq!(model(harness).settings, before);
}

#[test]
fn each_debug_view_has_a_button_and_a_key() {
    let harness = &mut harness(1.0);
    click(harness, &["Debug"]);
    for &view in DebugView::value_variants() {
        press(harness, Key::V);
        assert_eq!(model(harness).settings.style.debug, Some(view));
        click(harness, &["The picture", debug::title(view)]);
        assert_eq!(model(harness).settings.style.debug, Some(view));
    }
    harness.get_by_label("1,234 triangles differ");
    click(harness, &["Freeze, and fly round it", "Show the Röttger matrix"]);
    harness.get_by_label_contains("Columns 0 to 128");
    let frozen = model(harness).frozen.unwrap();
    press(harness, Key::W);
    assert_ne!(model(harness).navigator.as_ref().unwrap().camera.eye, frozen.eye);
    assert_eq!(model(harness).frozen, Some(frozen));

    let palette = debug::PALETTE.map(|colour| format!("{colour:#08x}u")).join(", ");
    assert!(include_str!("../../../shaders/trace.wgsl").contains(&palette));
}

#[test]
fn the_profiler_gives_the_spread_of_the_last_frames_and_names_its_clocks() {
    let harness = &mut harness(1.0);
    click(harness, &["Profiler"]);
    assert_eq!(model(harness).frames.len(), HISTORY);
    assert_eq!(harness.get_all_by_label("179.00").count(), 6);
    assert_eq!(harness.get_all_by_label("CPU workers").count(), 2);
    for label in ["1074.00", "The bake took 299.0 ms, once, on the GPU."] {
        harness.get_by_label(label);
    }
    model(harness).frames.iter_mut().for_each(|frame| frame.passes_ms.clear());
    harness.run_ok();
    harness.get_by_label_contains("CPU timings");
}

#[test]
fn every_panel_fits_the_window_and_leaves_the_terrain_most_of_it() {
    for scale in [1.0, 2.0] {
        let harness = &mut harness(scale);
        model(harness).settings.style.debug = Some(DebugView::Step);
        model(harness).settings.style.water = Water::Level(-123.4);
        model(harness).settings.style.contours_m = Some(100.0);
        for key in [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::H] {
            press(harness, key);
            let window = harness.ctx.content_rect().shrink(MARGIN);
            for node in harness
                .query_all_by(|node| node.bounding_box().is_some() && node.children().len() == 0)
            {
                assert!(window.contains_rect(node.rect()), "{key:?}: {node:?}");
            }
            let size = harness.state().1.as_vec2() / scale;
            assert!(size.x > 0.75 * 1280.0 && size.y > 0.89 * 720.0, "{key:?}: {size}");
        }
    }
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        Err("a terrain is opened by its path".into())
    }
}

#[test]
fn files_open_by_drop_or_dialog_and_a_load_can_be_cancelled() {
    let harness = &mut harness(1.0);
    let tiles = vec![PathBuf::from("a.hgt"), "b.hgt".into()];
    for tile in &tiles {
        harness.input_mut().dropped_files.push(Arc::new(Dropped(tile.clone())));
    }
    click(harness, &["Open…"]);
    harness.get_by_role(Role::TextInput).type_text("wasd.tif");
    // While a path is typed, letters are not commands.
    press(harness, Key::P);
    click(harness, &["Open", "Choose files…"]);
    press(harness, Key::Escape);

    let (name, doing) = ("wasd.tif".into(), "Baking".into());
    model(harness).loading = Some(Step { name, doing, share: Some(0.25) });
    model(harness).complain("cannot read a.hgt".into());
    harness.run_ok();
    harness.get_by_label("cannot read a.hgt");
    harness.get_by_role(Role::ProgressIndicator);
    click(harness, &["Cancel", "Dismiss", overlay::COMPASS, "Screenshot"]);
    assert!(model(harness).notice.is_none());
    let (dropped, typed) = (Action::Open(tiles), Action::Open(vec!["wasd.tif".into()]));
    let others = [Action::PickFiles, Action::CancelLoading, Action::FaceNorth, Action::Screenshot];
    assert_eq!(model(harness).actions, [&[dropped, typed][..], &others].concat());
}

#[test]
fn the_status_bar_gives_the_place_under_the_cursor_and_the_sources_height() {
    let harness = &mut harness(1.0);
    for (navigator, unit) in navigators().into_iter().zip(["Y ", "° N", "° "]) {
        (model(harness).navigator, model(harness).shown_exaggeration) = (Some(navigator), 1000.0);
        harness.hover_at(egui::pos2(640.0, 380.0));
        harness.run_ok();
        let text = harness.get_by_label_contains("height").value().unwrap();
        let height_m: f64 = text.rsplit(' ').nth(1).unwrap().parse().unwrap();
        assert!(text.contains(unit) && height_m.abs() < 9.0, "{text}");
    }
}
