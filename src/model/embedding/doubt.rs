//! How alike strangers look in a face's condition, read from the face alone.

use crate::Result;
use crate::sections::Sections;
use crate::simd::{Level, vectors};

/// A weighted sum of rectified linear functions of a [`super::Reading`]'s signs.
#[derive(Debug, Clone, PartialEq)]
pub struct Doubt {
    /// A row for each function.
    pub weights: Vec<f32>,
    pub biases: Vec<f32>,
    /// What each function counts for.
    pub shares: Vec<f32>,
}

impl Doubt {
    pub const FUNCTIONS: usize = 48;

    /// The value of each function at `signs`.
    pub fn functions(&self, signs: &[f32]) -> Vec<f32> {
        let dots = vectors::dots(Level::new(), &self.weights, signs);
        dots.iter().zip(&self.biases).map(|(dot, bias)| (dot + bias).max(0.0)).collect()
    }

    /// The expected cosine of this face and a stranger's that is spoilt in the same way.
    pub fn of(&self, signs: &[f32]) -> f32 {
        self.functions(signs).iter().zip(&self.shares).map(|(value, share)| value * share).sum()
    }

    pub(super) fn save(&self, sections: &mut Sections) {
        sections.put_array("doubt.weights", &self.weights);
        sections.put_array("doubt.biases", &self.biases);
        sections.put_array("doubt.shares", &self.shares);
    }

    pub(super) fn load(signs: usize, sections: &Sections) -> Result<Self> {
        Ok(Self {
            weights: sections.floats("doubt.weights", Self::FUNCTIONS * signs)?,
            biases: sections.floats("doubt.biases", Self::FUNCTIONS)?,
            shares: sections.floats("doubt.shares", Self::FUNCTIONS)?,
        })
    }
}
