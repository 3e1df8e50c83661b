//! How much more memory this process can use.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The largest allocation that succeeds, which `ulimit -v` and `ulimit -d` restrict, up to
/// [`get_unused_bytes`].
pub fn get_available_bytes() -> u64 {
    let max_bytes = get_unused_bytes().and_then(|bytes| bytes.try_into().ok());
    find_largest_allocation(max_bytes.unwrap_or(usize::MAX)) as u64
}

/// The system's available memory and swap, or the unused part of the cgroup's limit if that is less.
/// An allocation beyond it may succeed, but the process is killed when it touches the pages.
fn get_unused_bytes() -> Option<u64> {
    let mut system = System::new().ok()?;
    let pid = sysinfo::get_current_pid().ok()?;
    system.refresh_memory();
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        false,
        ProcessRefreshKind::nothing(),
    );
    // A cgroup's `free_memory` counts the page cache as used, though it can be reclaimed.
    let cgroup_limits = system.process(pid)?.cgroup_limits();
    let cgroup_bytes =
        cgroup_limits.map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some(cgroup_bytes.min(system.available_memory() + system.free_swap()))
}

/// Bisects for the largest allocation of up to `max_bytes`, to within 1 MiB. No page is touched.
fn find_largest_allocation(max_bytes: usize) -> usize {
    let (mut low_bytes, mut high_bytes) = (0, max_bytes);
    while high_bytes - low_bytes > 1 << 20 {
        let middle_bytes = low_bytes.midpoint(high_bytes);
        // The global allocator would exit on a failure.
        let mut buffer = Vec::<u8, _>::new_in(std::alloc::System);
        match buffer.try_reserve_exact(middle_bytes) {
            Ok(()) => low_bytes = middle_bytes,
            Err(_) => high_bytes = middle_bytes,
        }
        std::hint::black_box(buffer);
    }
    low_bytes
}
