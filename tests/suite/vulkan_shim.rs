//! Puts a C library between a child process and the Vulkan loader.

use std::path::Path;
use std::process::Command;

use crate::support::gpu;

/// The path of the Vulkan loader that this process has mapped.
fn find_loader() -> String {
    gpu();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    maps.split_whitespace().find(|word| word.contains("/libvulkan.so")).unwrap().into()
}

/// Compiles `source_name`, of `tests/files`, into `directory`, and has `command` load it.
pub fn install_shim(command: &mut Command, source_name: &str, directory: &Path) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(source_name);
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC"]).arg(source).args(["-ldl", "-o"]);
    assert!(compiler.arg(directory.join("libvulkan.so.1")).status().unwrap().success());
    command.env("LD_LIBRARY_PATH", directory).env("REAL_LOADER", find_loader());
}
