//! Keeps glibc's allocator from holding on to memory that a large photo or a training job needed once.
//! Other allocators give it back by themselves.
#![allow(unsafe_code, reason = "the allocator has no safe interface")]

use std::time::Duration;

use tokio::sync::Notify;

const TRIM_PAUSE: Duration = Duration::from_secs(1);

/// For a program to call as it starts. Left alone, glibc raises both limits to the largest block
/// that it has seen, and keeps that much for each of many threads.
pub fn return_large_blocks() {
    // SAFETY: `mallopt` takes no pointers, and these are documented settings.
    #[cfg(target_env = "gnu")]
    unsafe {
        // Just above a grey 1080p frame, so that a camera's pictures reuse their memory.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
        libc::mallopt(
            libc::M_ARENA_MAX,
            std::thread::available_parallelism().map_or(1, |cores| cores.get() as i32),
        );
    }
}

/// Trims soon after each wake-up. A change replaces a large page of a gallery, and the gap that the
/// old one leaves may never suit another.
pub(super) async fn trim_after(changed: &Notify) {
    loop {
        changed.notified().await;
        tokio::time::sleep(TRIM_PAUSE).await;
        tidy().await;
    }
}

/// Gives back the memory that has been freed.
pub(super) async fn tidy() {
    release(()).await;
}

/// Drops something large away from the async threads, and gives its memory back.
pub(super) async fn release(large: impl Send + 'static) {
    let work = move || {
        drop(large);
        trim();
    };
    _ = tokio::task::spawn_blocking(work).await;
}

/// Gives back the free pages between the blocks that are in use.
fn trim() {
    // SAFETY: `malloc_trim` takes no pointers, and may be called from any thread.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}
