//! The global allocator, which turns a failed allocation into an error message and exit status 1.
//! Rust's default is to abort.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};

struct ExitOnFailure;

#[global_allocator]
static ALLOCATOR: ExitOnFailure = ExitOnFailure;

#[inline]
fn exit_if_null(pointer: *mut u8, byte_count: usize) -> *mut u8 {
    if pointer.is_null() {
        // This does not allocate. The lock is never released, so only one thread prints.
        let mut stderr = io::stderr().lock();
        let _ = writeln!(
            stderr,
            "error: not enough memory to allocate {byte_count} more bytes; allow a larger error, or \
             use a smaller input, region or --size"
        );
        // `_exit` runs no exit handlers, which would race with the other threads.
        signal_hook::low_level::exit(1);
    }
    pointer
}

// SAFETY: each method passes its arguments to `System`, and returns the result or exits.
#[expect(unsafe_code)]
unsafe impl GlobalAlloc for ExitOnFailure {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        exit_if_null(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        exit_if_null(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        exit_if_null(unsafe { System.realloc(pointer, layout, new_size) }, new_size)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}
