//! The commands at the ends of their ranges, and in awkward surroundings.

use std::collections::BTreeSet;

use crate::site::{Site, assert_refused};

/// Each command, with all that it needs. It is quick, and draws on the CPU.
const CALLS: [&str; 7] = [
    "mesh dem.tif -o out.stl --lod cpu --solid",
    "render dem.tif -o out.png --lod cpu --colours ice --size 16x9",
    "fly dem.tif -o frames --lod cpu --look plain --size 16x9 --frames 2",
    "profile dem.tif --lod cpu --look plain --size 16x9 --frames 1",
    "simplify model.ply -o out.ply --max-error 2",
    "generate -o out.tif --size 9x9",
    "probe dem.tif",
];
/// What stands for a number in the help.
const NUMBERS: [&str; 11] = ["M", "K", "V", "D", "N", "PX", "MM", "MIB", "DEG", "RATE", "LEVELS"];

/// An option's value with this for each of its numbers, if it has any.
fn filled(value_name: &str, number: &str) -> Option<String> {
    match value_name {
        "WxH" => Some(format!("{number}x{number}")),
        _ if NUMBERS.contains(&value_name) => Some(number.into()),
        _ if value_name.contains(',') && !value_name.contains('.') => {
            Some(vec![number; value_name.split(',').count()].join(","))
        }
        _ => None,
    }
}

#[test]
fn each_numeric_option_gives_a_result_or_one_short_error() {
    let (site, mut tried) = (Site::new(), BTreeSet::new());
    site.run("mesh dem.tif -o model.ply --max-error-m 20");
    for call in CALLS {
        let [help, _] = site.run(&format!("{call} --help"));
        let options =
            help.lines().filter_map(|line| line.trim().strip_suffix('>')?.split_once(" <"));
        for (option, value_name) in options.filter(|(option, _)| option.starts_with("--")) {
            if !tried.insert((option.to_owned(), call.starts_with(['s', 'g']))) {
                continue;
            }
            let others = call.split(&format!(" {option} ")).next().unwrap();
            for value in
                ["0", "-1", "nan", "1e300"].iter().filter_map(|number| filled(value_name, number))
            {
                let output = site.command(&format!("{others} {option} {value}")).output().unwrap();
                let message = String::from_utf8(output.stderr).unwrap();
                let errors = match output.status.code() {
                    Some(0) => 0,
                    Some(1 | 2) => 1,
                    _ => panic!("{option} {value}: {message}"),
                };
                let is_clear = message.len() < 300 && !message.contains("unexpected argument");
                assert!(
                    is_clear && message.matches("error:").count() == errors,
                    "{option} {value}: {message}"
                );
            }
        }
    }
    assert!(tried.len() > 50, "{tried:?}");
}

#[test]
fn names_may_have_spaces_and_any_script() {
    let site = Site::new();
    std::fs::create_dir(site.0.path().join("Höhe 山")).unwrap();
    std::fs::write(site.0.path().join("Höhe 山/-рельеф 1.tif"), site.read("dem.tif")).unwrap();
    site.run("bake dem.tif -o plain.tfan");
    let mut bake = site.command("bake");
    assert!(
        bake.args(["Höhe 山/-рельеф 1.tif", "-o", "Höhe 山/地 形.tfan"])
            .status()
            .unwrap()
            .success()
    );
    assert!(site.read("Höhe 山/地 形.tfan") == site.read("plain.tfan"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_and_a_closed_pipe_is_none() {
    let site = Site::new();
    assert_refused(&mut site.command("mesh dem.tif --max-error-m 1 -o /dev/full"), 1, "No space");
    let full = std::fs::File::create("/dev/full").unwrap();
    assert_refused(site.command("info dem.tif").stdout(full), 1, "standard output");

    let (_, closed) = std::io::pipe().unwrap();
    let output = site.command("info dem.tif").stdout(closed).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
