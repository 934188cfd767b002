//! Training of what finds faces: the landmark model, and the detector with its check.

mod augment;
mod cascade;
pub mod detector;
mod faceless;
mod fern;
pub mod landmarks;
mod marked;
mod perceptron;
mod ridge;
pub mod sample_faces;

pub use faceless::load_backgrounds;
pub use marked::MarkedFace;

use crate::Result;
use crate::error::require_within;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    /// How many varied copies of the faces each stage learns from.
    pub samples: usize,
    pub seed: u64,
}

impl Settings {
    pub const DEFAULT: Self = Self { samples: 100_000, seed: 0 };

    fn check(self) -> Result<()> {
        require_within("samples", self.samples, 100..=500_000)
    }
}

/// The random stream of one item in one phase of training.
fn stream(seed: u64, phase: usize, item: usize) -> crate::seeded::Rng {
    crate::seeded::rng(seed, (phase as u64) << 32 | item as u64)
}
