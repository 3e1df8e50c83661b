//! Warnings for options that have no effect beside the other arguments.

use std::path::Path;

use clap::ArgMatches;
use clap::parser::ValueSource;

use super::print_message;

/// The IDs of some options, whether they are ignored, and the end of the sentence that says so.
type Rule = (&'static [&'static str], bool, &'static str);

/// Prints a warning for each option on the command line that the command will ignore.
pub fn warn_if_ignored(matches: &ArgMatches) {
    let Some((command, matches)) = matches.subcommand() else { return };
    let is_given = |id: &str| {
        matches.ids().any(|known| known == id)
            && matches.value_source(id) == Some(ValueSource::CommandLine)
    };
    let get_value = |id: &str| {
        let value = matches.try_get_raw(id).ok().flatten().and_then(|mut values| values.next());
        value.unwrap_or_default().to_string_lossy().to_ascii_lowercase()
    };
    let has_extension = |id: &str, extension: &str| {
        Path::new(&get_value(id)).extension().is_some_and(|actual| actual == extension)
    };
    // The viewer's panels can change any setting later.
    let is_headless = command != "view";
    let writes_mesh = matches!(command, "mesh" | "simplify");
    let has_pixel_shading = is_headless && get_value("shading") == "pixel";
    let rules: &[Rule] = &[
        (
            &["nodata", "encoding", "raw_size", "raw_type", "raw_order"],
            !is_given("input"),
            "on the built-in terrain",
        ),
        (
            &["imagery", "colours", "contours", "water_level"],
            is_headless && is_given("debug") && get_value("debug") != "wireframe",
            "under this --debug view",
        ),
        (&["imagery"], !is_headless && get_value("look") == "plain", "under --look plain"),
        (&["imagery"], command == "verify", "on verify"),
        (
            &["no_morph", "gpu_memory", "sun", "material", "lod", "adapter"],
            is_given("max_error_m"),
            "with --max-error-m",
        ),
        (&["light_test"], has_pixel_shading, "under --shading pixel"),
        (
            &["sun", "material", "max_shading_error"],
            has_pixel_shading && writes_mesh,
            "on a mesh under --shading pixel",
        ),
        (&["texture_px"], !has_extension("output", "glb"), "unless the output is a .glb"),
        (
            &["lod", "adapter"],
            command == "generate" && !has_extension("output", "tfan"),
            "on a GeoTIFF, which is not baked",
        ),
        (
            &["lod", "adapter"],
            command == "bake" && has_extension("input", "tfan"),
            "on a .tfan, which is already baked",
        ),
        (
            &["adapter"],
            matches!(command, "bake" | "generate" | "mesh") && get_value("lod") == "cpu",
            "with --lod cpu",
        ),
    ];
    for id in matches.ids().map(clap::Id::as_str).filter(|id| is_given(id)) {
        if let Some((.., reason)) =
            rules.iter().find(|(ids, applies, _)| *applies && ids.contains(&id))
        {
            print_message(&format!("warning: --{} has no effect {reason}", id.replace('_', "-")));
        }
    }
}
