//! The viewer in a real window.

use std::path::Path;
use std::process::Command;

use terrafan::glam::{DVec2, DVec3, UVec2, dvec2};
use terrafan::{Camera, CameraPath, Dem, Image, Lens, ReadOptions, Terrain};

use crate::desktop::{Desktop, Process, wait_for};
use crate::site::{Site, assert_refused};

/// A name that a shell would take apart.
const ODD_NAME: &str = "it's_$HOME;*.tif";

fn read_png(path: impl AsRef<Path>) -> Image<[u8; 3]> {
    let file = std::io::Cursor::new(std::fs::read(path).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    Image { size: reader.info().size().into(), pixels: bytes.as_chunks().0.to_vec() }
}

fn numbers(command: &str, option: &str) -> Vec<f64> {
    let words = shlex::split(command).unwrap();
    let value = words.iter().skip_while(|word| *word != option).nth(1);
    let value = value.unwrap_or_else(|| panic!("{command} lacks {option}"));
    value.split([',', 'x']).map(|text| text.parse().unwrap()).collect()
}

struct Session {
    viewer: Process,
    desktop: Desktop,
    site: Site,
}

impl Session {
    fn new(arguments: &str, scale: u32) -> Self {
        let (site, desktop) = (Site::new(), Desktop::new());
        std::fs::write(site.0.path().join(ODD_NAME), site.read("dem.tif")).unwrap();
        Self { viewer: desktop.start(&mut site.command(arguments), scale), desktop, site }
    }

    /// Acts, and returns the command for the view that results.
    fn command_after(&self, line: &str) -> String {
        self.desktop.act(line);
        self.viewer.wait_for_rest();
        self.desktop.act("key c");
        self.viewer.result()
    }

    fn camera_after(&self, line: &str) -> Camera {
        let command = self.command_after(line);
        let [eye, target] = ["--eye", "--target"].map(|o| DVec3::from_slice(&numbers(&command, o)));
        let size = DVec2::from_slice(&numbers(&command, "--size")).as_uvec2();
        Camera { eye, target, lens: Lens::Perspective { fov_deg: 60.0 }, size }
    }

    fn open(&self, name: &str) {
        self.desktop.act("key o");
        self.viewer.wait_for_rest();
        self.desktop.act(&format!("type {name}"));
        self.desktop.act("key Return");
    }

    /// Takes a screenshot, and asserts that the window shows it when nothing covers it.
    fn screenshot_of_bare_window(&self) -> Image<[u8; 3]> {
        self.desktop.act("key p");
        let picture = read_png(self.viewer.result());
        self.desktop.act("key Escape");
        self.viewer.wait_for_rest();
        let screen = self.desktop.screen();
        let shown = screen.pixels.chunks(screen.size.x as usize);
        let rows = picture.pixels.chunks(picture.size.x as usize).zip(shown);
        let pairs = rows.flat_map(|(a, b)| a.as_flattened().iter().zip(b.as_flattened()));
        let worst = pairs.map(|(a, b)| a.abs_diff(*b)).max();
        assert!(worst <= Some(1), "the window is {worst:?} levels from its screenshot");
        assert!(picture.pixels.iter().any(|pixel| *pixel != picture.pixels[0]));
        picture
    }

    fn quit(mut self) -> Site {
        self.desktop.act("key ctrl+q");
        assert!(wait_for("the viewer to end", || self.viewer.ending()).success());
        self.site
    }
}

#[test]
fn a_user_opens_a_file_flies_changes_a_setting_and_takes_the_view_away() {
    let session = Session::new("dem.tif --size 640x400", 1);
    let Session { viewer, desktop, site } = &session;
    let dem = Dem::open(site.0.path().join("dem.tif"), &ReadOptions::default()).unwrap();
    let terrain = Terrain::new(dem).unwrap();
    desktop.window("dem.tif");
    session.open(ODD_NAME);
    let window = desktop.window("it.s");

    // With no panels, a pixel of the window is one of the picture.
    let home = session.camera_after("key u mousemove 320 220");
    assert_eq!(home.size, UVec2::new(640, 400));
    let seen = |camera: &Camera| camera.projection(terrain.placement()).unwrap();
    let held = terrain
        .cast(seen(&home).eye, seen(&home).ray(dvec2(320.0, 220.0)), f64::INFINITY)
        .unwrap()
        .unwrap()
        .world;
    let assert_held = |camera: &Camera| {
        let pixel = seen(camera).project(held).truncate();
        assert!(pixel.distance(dvec2(380.0, 250.0)) < 0.1, "{pixel}");
    };
    let panned =
        session.camera_after("key k mousedown 1 mousemove 350 230 mousemove 380 250 mouseup 1");
    assert_held(&panned);
    let zoomed = session.camera_after("click 4");
    assert_held(&zoomed);
    assert!(seen(&zoomed).eye.distance(held) < 0.9 * seen(&panned).eye.distance(held));
    let turned = session.camera_after("mousedown 3 mousemove 480 270 mouseup 3");
    assert_held(&turned);
    assert!(turned.eye.distance(zoomed.eye) > 0.3 * seen(&zoomed).eye.distance(held));
    let flown = session.camera_after("key w");
    assert!((flown.eye - turned.eye).dot(turned.target - turned.eye) > 0.0);

    desktop.act("key k");
    let recorded = viewer.result();
    let keyframes = CameraPath::read(&recorded).unwrap().keyframes().to_vec();
    assert_eq!(keyframes.last().unwrap().eye, flown.eye);
    assert!(
        [panned, zoomed].iter().all(|camera| keyframes.iter().any(|key| key.eye == camera.eye))
    );

    // A bad file leaves the terrain and the view as they were.
    std::fs::write(site.0.path().join("notes.tif"), "these are not heights").unwrap();
    session.open("notes.tif");
    viewer.expect_message("cannot read notes.tif");
    assert_eq!(session.camera_after("key Escape"), flown);

    desktop.act("key u key 1");
    viewer.wait_for_rest();
    desktop.act("mousemove 505 97 mousedown 1");
    viewer.wait_for_rest();
    let command = session.command_after("mouseup 1");
    assert!(numbers(&command, "--max-error")[0] > 2.0, "{command}");
    let command = session.command_after(&format!("key u windowsize {window} 500 300"));
    assert_eq!(numbers(&command, "--size"), [500.0, 300.0]);
    wait_for("the clipboard", || {
        desktop.run("xclip -o -selection clipboard").filter(|text| *text == command)
    });

    // The command runs from anywhere. The screenshot then takes the next name, and is the same.
    let folder = Path::new(env!("CARGO_BIN_EXE_terrafan")).parent().unwrap();
    let mut shell = Command::new("/bin/sh");
    assert!(shell.args(["-c", &command]).env("PATH", folder).status().unwrap().success());
    let screenshot = session.screenshot_of_bare_window();
    assert_eq!(screenshot.size, UVec2::new(500, 300));
    assert!(site.read("terrafan-1.png") == site.read("terrafan-2.png"));

    let reset = session.camera_after("key r");
    assert_eq!(reset, terrain.overview(60.0, reset.size));
    session.quit().run(&format!("profile dem.tif --size 64x40 --frames 3 --path {recorded}"));
}

#[test]
fn the_window_survives_hidpi_hiding_and_a_lost_device() {
    let session = Session::new("view dem.tif --size 1400x860 --look plain", 2);
    let Session { viewer, desktop, .. } = &session;
    let window = desktop.window("dem.tif");
    let with_bars = session.camera_after("mousemove 1000 880").size;
    // The bars are about 56 points high.
    assert!(with_bars.x == 1400 && (740..760).contains(&with_bars.y), "{with_bars}");

    desktop.act("key Escape key 3");
    viewer.wait_for_rest();
    desktop.act("mousemove 884 746 click 1");
    viewer.expect_message("it was lost");
    viewer.wait_for_rest();
    desktop.act(&format!("windowsize {window} 1 1"));
    viewer.wait_for_rest();
    desktop.act(&format!("windowunmap --sync {window} windowsize {window} 601 403"));
    viewer.wait_for_rest();
    desktop.act(&format!("windowmap --sync {window}"));
    desktop.window("dem.tif");
    desktop.act("mousemove 1000 880 key u");
    viewer.wait_for_rest();
    assert_eq!(session.screenshot_of_bare_window().size, UVec2::new(601, 403));
    session.quit();
}

/// `scripts/viewer-memory` does the same for 10,000 frames.
#[test]
fn memory_is_flat_in_flight() {
    let (site, desktop) = (Site::new(), Desktop::new());
    let lap = |i: u32| {
        let (x, y) = (f64::from(i).sin() * 900.0 - 2100.0, f64::from(i).cos() * 900.0 - 1750.0);
        serde_json::json!({"time": i, "eye": [x, y, 1300], "target": [-2100, -1750, 600]})
    };
    let path = serde_json::to_string(&Vec::from_iter((0..40).map(lap))).unwrap();
    std::fs::write(site.0.path().join("laps.json"), path).unwrap();
    let line = "dem.tif --size 160x120 --no-antialias --path laps.json --frames 600";
    let mut viewer = desktop.start(&mut site.command(line), 1);
    desktop.window("dem.tif");

    // The kernel's high-water mark, against the main thread's sleeps, which follow the frames.
    let mut samples = Vec::new();
    let ending = wait_for("the flight to end", || {
        samples.extend(viewer.status("voluntary_ctxt_switches").zip(viewer.status("VmHWM")));
        viewer.ending()
    });
    assert!(ending.success());
    let (sleeps, last_kib) = samples[samples.len() - 1];
    let (early, early_kib) = *samples.iter().find(|sample| sample.0 > sleeps / 2).unwrap();
    assert!(early < sleeps * 3 / 4, "too few samples: {samples:?}");
    assert!(last_kib < early_kib + 2048, "{early_kib} KiB grew to {last_kib}");
}

#[test]
fn with_no_display_the_error_points_to_render() {
    let site = Site::new();
    let mut bare = Command::new(env!("CARGO_BIN_EXE_terrafan"));
    let mut others = ["dem.tif", "view dem.tif", "--fov 30"].map(|line| site.command(line));
    for command in others.iter_mut().chain([&mut bare]) {
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        assert_refused(command, 1, "terrafan render");
    }
    assert_refused(&mut site.command("rendr dem.tif -o a.png"), 2, "'render'");
    assert_refused(&mut site.command("dem.tif --max-error -1"), 2, "0 px or more");
    assert_refused(&mut site.command("dem.tif --captures absent"), 2, "absent");
}
