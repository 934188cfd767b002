//! Soft histograms of the directions of edges or lines. Nothing in them is learned.

use std::sync::LazyLock;

use image::GrayImage;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::require_within;
use crate::simd::steered::{self, CHANNELS, Pooled, SIDE};
use crate::simd::{Level, blur};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    pub finds: Finds,
    /// The blur that sets the scale, in pixels.
    pub sigma: f32,
    /// The response that counts half, in [`log_tones`]. Weaker ones are mostly noise.
    pub softness: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finds {
    Edges,
    Ridges,
}

/// Tones on a scale where more light only adds a constant. Near mid-grey, a step is about one tone.
pub fn log_tones(crop: &GrayImage) -> Vec<f32> {
    static TONES: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|grey| (110.0 * (grey as f64 + 8.0).ln()) as f32));
    let tones = &*TONES;
    crop.iter().map(|&grey| tones[usize::from(grey)]).collect()
}

impl Filter {
    /// `tones` are the [`log_tones`] of a crop [`SIDE`] pixels square.
    pub fn pool(&self, tones: &[f32]) -> Box<Pooled> {
        let blurred = blur::gaussian(Level::new(), tones, SIDE, self.sigma);
        match self.finds {
            Finds::Edges => steered::edges(Level::new(), &blurred, self.softness),
            Finds::Ridges => steered::ridges(Level::new(), &blurred, self.softness),
        }
    }

    /// What each channel becomes in a mirror.
    pub fn mirrored_channels(&self) -> [usize; CHANNELS] {
        match self.finds {
            Finds::Edges => [4, 3, 2, 1, 0, 7, 6, 5],
            Finds::Ridges => [0, 3, 2, 1, 4, 7, 6, 5],
        }
    }

    pub fn check(&self) -> Result<()> {
        require_within("a filter's sigma", self.sigma, 0.3..=8.0)?;
        require_within("a filter's softness", self.softness, 0.01..=100.0)
    }
}
