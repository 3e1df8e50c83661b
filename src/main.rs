//! The `terrafan` command line.

mod cli;
#[cfg(feature = "viewer")]
mod viewer;

fn main() -> std::process::ExitCode {
    // Outside a desktop session, Mesa's device-selection layer looks for a Wayland display and prints
    // a false "error: XDG_RUNTIME_DIR is invalid" on every run. It has no job there unless asked.
    let wanted = ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"];
    if wanted.iter().all(|name| std::env::var_os(name).is_none()) {
        // SAFETY: no other thread has been started.
        #[expect(unsafe_code)]
        unsafe {
            std::env::set_var("NODEVICE_SELECT", "1");
        }
    }
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        if !terrafan::Gpu::is_poll_panic(info.payload()) {
            print_panic(info);
        }
    }));
    cli::run()
}
