//! From a model's distances to scores that mean the same for every model.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Lower is more alike. Comparable only within one model.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Distance(pub f32);

/// From 0 to 1; higher is more alike.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Score(pub f32);

impl Score {
    /// The default line between a match and a stranger.
    pub const LINE: Self = Self(0.5);
}

/// Where the distances between different people lie.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    pub mean: f32,
    pub deviation: f32,
}

impl Calibration {
    /// The score of a distance to the nearest of `faces` enrolled faces. More faces give a stranger
    /// more chances, so the line moves out as the tail of a normal distribution does.
    pub fn score(&self, distance: Distance, faces: usize) -> Score {
        const STRANGER_RATE: f32 = 0.01;
        let line = (2.0 * (faces.max(1) as f32 / STRANGER_RATE).ln()).sqrt();
        let standing = (self.mean - distance.0) / self.deviation;
        Score(1.0 / (1.0 + (line - standing).exp()))
    }

    pub fn check(&self) -> Result<()> {
        if self.mean.is_finite() && self.deviation.is_normal() && self.deviation > 0.0 {
            return Ok(());
        }
        Err(Error::Invalid("the calibration is not a mean with a positive deviation".into()))
    }
}
