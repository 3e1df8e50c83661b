//! What the panels set, and the `render` command that sets the same.

use std::ffi::OsString;
use std::path::Path;

use terrafan::glam::DVec3;
use terrafan::{Camera, GpuMemory, Lens, LodPath, LodSettings, Look, Style, Water};

use crate::cli::input::Input;
use crate::cli::input::arguments::name_of;
use crate::cli::is_printable;

#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    pub lod: LodSettings,
    pub style: Style,
    /// The text of `style.colours`.
    pub ramp: String,
    pub path: LodPath,
    pub memory: GpuMemory,
    pub exaggeration: f64,
}

impl Default for Settings {
    fn default() -> Self {
        let (lod, style, ramp, path, memory) = Default::default();
        Self { lod, style, ramp, path, memory, exaggeration: 1.0 }
    }
}

impl Settings {
    /// Each option that takes a value, with its value if it has one, and then the switches that are on.
    fn options(&self) -> (Vec<(&'static str, Option<String>)>, Vec<&'static str>) {
        // No `..`, so that a new setting cannot be forgotten here.
        let Self { lod, style, ramp, path, memory, exaggeration } = self;
        let LodSettings {
            max_error_px,
            criterion,
            stitch,
            morph,
            // The viewer outputs no depth.
            bound_depth: _,
            max_triangles,
            shading,
            max_shading_error,
            light_test,
        } = *lod;
        let Style {
            look,
            light,
            colours,
            colour_range_m,
            contours_m,
            water,
            shadows,
            antialias,
            debug,
        } = *style;
        let mut options = vec![
            ("--exaggeration", Some(exaggeration.to_string())),
            ("--max-error", Some(max_error_px.to_string())),
            ("--criterion", Some(name_of(criterion))),
            ("--stitch", Some(name_of(stitch))),
            ("--max-triangles", Some(max_triangles.to_string())),
            ("--gpu-memory", Some(memory.mib().to_string())),
            ("--lod", Some(name_of(*path))),
            ("--shading", Some(name_of(shading))),
            ("--max-shading-error", Some(max_shading_error.to_string())),
            ("--light-test", Some(name_of(light_test))),
            ("--sun", Some(format!("{},{}", light.azimuth_deg, light.elevation_deg))),
            ("--material", Some(name_of(light.material))),
            ("--look", Some(name_of(look))),
            ("--debug", debug.map(name_of)),
        ];
        if look == Look::Natural {
            let water = match water {
                Water::Sea => None,
                Water::Dry => Some("none".into()),
                Water::Level(height_m) => Some(height_m.to_string()),
            };
            let range = colours.and(colour_range_m).map(|[low, high]| format!("{low},{high}"));
            options.extend([
                ("--colours", colours.map(|_| ramp.clone())),
                ("--colour-range", range),
                ("--contours", contours_m.map(|metres| metres.to_string())),
                ("--water-level", water),
            ]);
        }
        let switches =
            [("--no-morph", morph), ("--no-shadows", shadows), ("--no-antialias", antialias)];
        (options, switches.into_iter().filter(|(_, is_on)| !is_on).map(|pair| pair.0).collect())
    }

    /// The shell command that draws this view to `output`. It leaves out what has its default.
    pub fn command(
        &self,
        input: &Input,
        adapter: Option<&str>,
        camera: &Camera,
        output: &Path,
    ) -> Result<String, String> {
        let point = |at: DVec3| Some(format!("{},{},{}", at.x, at.y, at.z));
        let view = [
            ("--size", Some(format!("{}x{}", camera.size.x, camera.size.y))),
            ("--eye", point(camera.eye)),
            ("--target", point(camera.target)),
            match camera.lens {
                Lens::Perspective { fov_deg } => ("--fov", Some(fov_deg.to_string())),
                Lens::Orthographic { height_m } => ("--ortho-height", Some(height_m.to_string())),
            },
            ("--adapter", adapter.map(String::from)),
        ];
        let ((own, switches), (usual, _)) = (self.options(), Self::default().options());
        let options = view.into_iter().chain(own.into_iter().filter(|own| !usual.contains(own)));

        let mut words = vec![OsString::from("terrafan"), "render".into()];
        words.extend(input.arguments(self.style.look == Look::Natural));
        words.extend(["-o".into(), output.into()]);
        words
            .extend(options.filter_map(|(name, text)| Some([name.into(), text?.into()])).flatten());
        words.extend(switches.into_iter().map(OsString::from));
        // No quoting makes a control character safe to paste into a terminal.
        let words = words.iter().map(|word| {
            word.to_str().filter(|text| is_printable(text)).ok_or_else(|| {
                format!("{word:?} cannot be pasted into a command safely; rename the file")
            })
        });
        shlex::try_join(words.collect::<Result<Vec<_>, _>>()?).map_err(|cause| cause.to_string())
    }
}
