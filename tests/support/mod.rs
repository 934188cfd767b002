//! What the test suites share: the real binary on a folder of its own, and pictures to send it.
#![allow(dead_code, reason = "each suite uses a part")]

pub mod api;
pub mod pictures;
pub mod server;

use std::time::{Duration, Instant};

/// Polls until `probe` gives a value. The limit is only there to end a test that is broken.
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(600);
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn contains(haystack: &[u8], needle: &[u8]) -> bool {
    haystack.windows(needle.len()).any(|window| window == needle)
}
