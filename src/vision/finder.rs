//! The models that find faces: built in, or read from files.

use std::sync::LazyLock;

use super::landmarks::Landmarker;

pub static LANDMARKER: LazyLock<Landmarker> = LazyLock::new(|| {
    Landmarker::from_bytes(include_bytes!("../../models/landmarks.lmt")).expect("a test loads it")
});
