//! The models that find faces: built in, or read from files.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::detect::Detector;
use super::landmarks::Landmarker;
use crate::{Error, Result};

static DETECTOR: LazyLock<Detector> = LazyLock::new(|| {
    Detector::from_bytes(include_bytes!("../../models/detector.lmt")).expect("tests load it")
});
static LANDMARKER: LazyLock<Landmarker> = LazyLock::new(|| {
    Landmarker::from_bytes(include_bytes!("../../models/landmarks.lmt")).expect("tests load it")
});

/// A detector and a landmark model. By default both are the built-in ones, loaded on first use.
#[derive(Debug, Clone, Default)]
pub struct Finder {
    detector: Option<Arc<Detector>>,
    landmarker: Option<Arc<Landmarker>>,
}

impl Finder {
    /// Reads the files that are named, and takes the built-in model for one that is not.
    pub fn read(detector: Option<&Path>, landmarks: Option<&Path>) -> Result<Self> {
        Ok(Self {
            detector: detector.map(|path| read(path, Detector::from_bytes)).transpose()?,
            landmarker: landmarks.map(|path| read(path, Landmarker::from_bytes)).transpose()?,
        })
    }

    pub fn detector(&self) -> &Detector {
        self.detector.as_deref().unwrap_or_else(|| &DETECTOR)
    }

    pub fn landmarker(&self) -> &Landmarker {
        self.landmarker.as_deref().unwrap_or_else(|| &LANDMARKER)
    }
}

fn read<T>(path: &Path, parse: fn(&[u8]) -> Result<T>) -> Result<Arc<T>> {
    parse(&std::fs::read(path).map_err(Error::io(path))?)
        .map(Arc::new)
        .map_err(Error::in_file(path))
}
