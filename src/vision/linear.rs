//! An affine map with its weights rounded to bytes.

use crate::Result;
use crate::sections::Sections;
use crate::simd::{Level, affine};

#[derive(Debug, Clone, PartialEq)]
pub struct Linear {
    /// A row for each output.
    weights: Vec<i8>,
    /// What a weight of 1 is worth in each row.
    scales: Vec<f32>,
    biases: Vec<f32>,
}

impl Linear {
    /// Rounds `x ↦ rows · (x − centre) + at_centre`, keeping it exact at `centre`.
    pub fn quantise(rows: &[&[f64]], centre: &[f64], at_centre: &[f64]) -> Self {
        let mut linear = Self { weights: Vec::new(), scales: Vec::new(), biases: Vec::new() };
        for (row, value) in rows.iter().zip(at_centre) {
            let scale = row.iter().fold(1e-20, |largest, weight| weight.abs().max(largest)) / 127.0;
            let rounded = row.iter().map(|weight| (weight / scale).round());
            let offset: f64 = rounded.clone().zip(centre).map(|(weight, x)| weight * x).sum();
            linear.weights.extend(rounded.map(|weight| weight as i8));
            linear.scales.push(scale as f32);
            linear.biases.push((value - scale * offset) as f32);
        }
        linear
    }

    pub fn outputs(&self) -> usize {
        self.biases.len()
    }

    pub fn apply(&self, input: &[i16]) -> Vec<f32> {
        let products = affine::products(Level::new(), &self.weights, input);
        let terms = products.iter().zip(&self.scales).zip(&self.biases);
        terms.map(|((&product, scale), bias)| product as f32 * scale + bias).collect()
    }

    pub fn save(&self, prefix: &str, sections: &mut Sections) {
        sections.put_array(&format!("{prefix}.weights"), &self.weights);
        sections.put_array(&format!("{prefix}.scales"), &self.scales);
        sections.put_array(&format!("{prefix}.biases"), &self.biases);
    }

    pub fn load(prefix: &str, inputs: usize, outputs: usize, sections: &Sections) -> Result<Self> {
        Ok(Self {
            weights: sections.array(&format!("{prefix}.weights"), inputs * outputs)?,
            scales: sections.floats(&format!("{prefix}.scales"), outputs)?,
            biases: sections.floats(&format!("{prefix}.biases"), outputs)?,
        })
    }
}
