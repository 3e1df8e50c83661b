//! `fly` replaces and deletes only its own frames.

use std::fs;

use super::{SMALL_RENDER, assert_fails_cleanly, encode_png, write_file};
use crate::site::Site;

fn format_fly_command(frame_count: u32) -> String {
    format!("fly dem.tif -o frames --frames {frame_count} {SMALL_RENDER}")
}

#[test]
fn fly_refuses_a_frame_that_it_did_not_write_or_that_has_changed() {
    let site = Site::new();
    site.run(&format_fly_command(3));
    site.run(&format!("render dem.tif -o still.png {SMALL_RENDER}"));
    let frame = site.read("frames/frame_000001.png");
    // Other pixels, followed by the original's text chunk, as an editor saves them.
    let marker_offset = frame.windows(4).rposition(|bytes| bytes == b"tEXt").unwrap() - 4;
    let other_png = encode_png([9; 4]);
    let edited_frame = [&other_png[..other_png.len() - 12], &frame[marker_offset..]].concat();

    for (name, contents) in [
        ("frame_000001.png", Vec::new()),
        ("frame_000001.png", site.read("still.png")),
        ("frame_000001.png", edited_frame),
        ("frame_000001.png", site.read("frames/frame_000002.png")),
        ("frame_000500.png", frame.clone()),
    ] {
        write_file(&site, &format!("frames/{name}"), contents);
        // The frame is reported before a device is opened.
        let command = format!("{} --adapter absent", format_fly_command(1));
        assert_fails_cleanly(&site, &command, 1, name);
        write_file(&site, "frames/frame_000001.png", &frame);
    }
    fs::remove_file(site.0.path().join("frames/frame_000500.png")).unwrap();
    site.run(&format_fly_command(1));
    assert_eq!(fs::read_dir(site.0.path().join("frames")).unwrap().count(), 1);
}

#[test]
fn fly_refuses_a_staging_directory_that_it_did_not_create() {
    let site = Site::new();
    write_file(&site, "frames/.terrafan-unfinished/frame_000000.png", "user data");
    assert_fails_cleanly(&site, &format_fly_command(1), 1, ".terrafan-unfinished");
}

#[cfg(unix)]
#[test]
fn fly_refuses_a_symlink_with_the_name_of_a_frame_or_of_its_staging_directory() {
    let site = Site::new();
    site.run(&format_fly_command(1));
    fs::rename(site.0.path().join("frames"), site.0.path().join("kept")).unwrap();
    fs::create_dir(site.0.path().join("frames")).unwrap();
    for (name, target) in
        [("frame_000000.png", "../kept/frame_000000.png"), (".terrafan-unfinished", "../kept")]
    {
        let link = site.0.path().join("frames").join(name);
        std::os::unix::fs::symlink(target, &link).unwrap();
        assert_fails_cleanly(&site, &format_fly_command(1), 1, name);
        fs::remove_file(link).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn the_ffmpeg_command_names_any_directory_as_a_file_pattern() {
    let site = Site::new();
    for (directory, expected_pattern) in [
        ("frames", "frames/frame_%06d.png"),
        ("take:2", "./take:2/frame_%06d.png"),
        ("-y", "./-y/frame_%06d.png"),
        ("it's 100%d", "it's 100%%d/frame_%06d.png"),
        ("a\x1bb", "frame_%06d.png"),
    ] {
        let mut command = site.command(&format!("fly dem.tif --frames 1 {SMALL_RENDER}"));
        let output = command.arg(format!("--output={directory}")).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        let arguments = shlex::split(message.lines().last().unwrap()).unwrap();
        assert_eq!(arguments[3..5], ["-i", expected_pattern], "{message}");
        assert_eq!(message.contains("in their directory"), !expected_pattern.contains('/'));
    }
}
