//! A device that the driver loses during a wait.

use crate::site::{Site, assert_refused};
use crate::vulkan_shim::install_shim;

#[test]
fn a_device_lost_during_a_wait_is_an_error() {
    let site = Site::new();
    let directory = site.0.path();
    for call in [
        "render dem.tif -o out.png --size 64x36",
        "verify dem.tif --size 64x36",
        "profile dem.tif --size 64x36 --frames 9",
    ] {
        for wait_count in [0, 1] {
            let mut command = site.command(call);
            install_shim(&mut command, "lose_device.c", directory);
            command.env("WAIT_COUNT", wait_count.to_string());
            let message = String::from_utf8(command.output().unwrap().stderr).unwrap();
            assert!(!message.contains("panicked"), "{call}: {message}");
            assert_refused(&mut command, 1, "device failed");
        }
    }
    assert!(!directory.join("out.png").exists());
}
