//! Linear maps that shrink the directions in which photos of one person differ.

use crate::error::require_within;
use crate::sections::Sections;
use crate::simd::whole;
use crate::subspace::linalg::View;
use crate::vision::linear::Linear;
use crate::{Error, Result};

/// The rows of a triangle that are stored as one rectangle.
const BAND: usize = 64;
/// What 1 is as a whole number. Inputs stay below 8, so no sum over a row overflows.
const UNIT: f32 = 512.0;

/// A lower triangle, so that the first numbers of a code are a whitened code by themselves.
#[derive(Debug)]
pub struct Whitening {
    /// Apart from the rest, which it would leave few of a byte's steps.
    diagonal: Vec<f32>,
    bands: Vec<Linear>,
}

/// Takes from a vector a share of its part along each of a few directions.
#[derive(Debug, Clone)]
pub struct Adaptation {
    measure: Linear,
    restore: Linear,
}

fn whole_numbers(values: &[f32]) -> Vec<i16> {
    values.iter().map(|value| whole(UNIT * value.clamp(-8.0, 8.0))).collect()
}

/// For inputs that are [`whole_numbers`].
fn quantise(rows: View, weight: impl Fn(usize, usize) -> f64) -> Linear {
    let row = |row| {
        let weighed = |column| rows[(row, column)] * weight(row, column) / f64::from(UNIT);
        Vec::from_iter((0..rows.ncols()).map(weighed))
    };
    let scaled: Vec<Vec<f64>> = (0..rows.nrows()).map(row).collect();
    let zeros = vec![0.0; rows.nrows().max(rows.ncols())];
    Linear::quantise(&Vec::from_iter(scaled.iter().map(Vec::as_slice)), &zeros, &zeros)
}

/// Scales `vector` to a root mean square of 1.
fn normalised(mut vector: Vec<f32>) -> Vec<f32> {
    let squares: f32 = vector.iter().map(|value| value * value).sum();
    let scale = (vector.len() as f32 / squares.max(1e-20)).sqrt();
    vector.iter_mut().for_each(|value| *value *= scale);
    vector
}

impl Whitening {
    /// The side of `lower` is a multiple of 64.
    pub fn new(lower: View) -> Self {
        let band = |first| {
            let below_diagonal = |row, column| f64::from(column < first + row);
            quantise(lower.get(first..first + BAND, ..first + BAND), below_diagonal)
        };
        Self {
            diagonal: (0..lower.nrows()).map(|index| lower[(index, index)] as f32).collect(),
            bands: (0..lower.nrows()).step_by(BAND).map(band).collect(),
        }
    }

    pub(in crate::model) fn len(&self) -> usize {
        self.diagonal.len()
    }

    /// The result has a root mean square of 1.
    pub fn apply(&self, values: &[f32]) -> Vec<f32> {
        let (inputs, mut outputs) = (whole_numbers(values), Vec::with_capacity(values.len()));
        for band in &self.bands {
            outputs.extend(band.apply(&inputs[..outputs.len() + BAND]));
        }
        for ((output, value), weight) in outputs.iter_mut().zip(values).zip(&self.diagonal) {
            *output += value * weight;
        }
        normalised(outputs)
    }

    pub(super) fn save(&self, sections: &mut Sections) {
        sections.put_array("whitening.diagonal", &self.diagonal);
        for (index, band) in self.bands.iter().enumerate() {
            band.save(&format!("whitening.{index}"), sections);
        }
    }

    pub(super) fn load(len: usize, sections: &Sections) -> Result<Self> {
        let band =
            |index| Linear::load(&format!("whitening.{index}"), (index + 1) * BAND, BAND, sections);
        Ok(Self {
            diagonal: sections.floats("whitening.diagonal", len)?,
            bands: (0..len / BAND).map(band).collect::<Result<_>>()?,
        })
    }
}

impl Adaptation {
    /// The most directions that it changes.
    pub const MAX_RANK: usize = 384;

    /// `directions` are orthonormal columns, and `shares` says how much of each is taken away.
    pub fn new(directions: View, shares: &[f64]) -> Self {
        // A vector can lie along one direction, where it measures up to 50; inputs stay below 8.
        const HEADROOM: f64 = 8.0;
        Self {
            measure: quantise(directions.transpose(), |row, _| shares[row] / HEADROOM),
            restore: quantise(directions, |_, _| HEADROOM),
        }
    }

    /// `vector` and the result have a root mean square of 1.
    pub fn apply(&self, mut vector: Vec<f32>) -> Vec<f32> {
        let parts = self.measure.apply(&whole_numbers(&vector));
        let taken = self.restore.apply(&whole_numbers(&parts));
        vector.iter_mut().zip(taken).for_each(|(value, taken)| *value -= taken);
        normalised(vector)
    }

    pub(super) fn save(&self, sections: &mut Sections) {
        sections.put_json("adaptation.rank", &self.measure.outputs());
        self.measure.save("adaptation.measure", sections);
        self.restore.save("adaptation.restore", sections);
    }

    pub(super) fn load(len: usize, sections: &Sections) -> Result<Option<Self>> {
        if !sections.contains("adaptation.rank") {
            return Ok(None);
        }
        let rank: usize = sections.json("adaptation.rank")?;
        require_within("the adaptation's rank", rank, 1..=Self::MAX_RANK)
            .map_err(|cause| Error::BadModel(cause.to_string()))?;
        Ok(Some(Self {
            measure: Linear::load("adaptation.measure", len, rank, sections)?,
            restore: Linear::load("adaptation.restore", rank, len, sections)?,
        }))
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::seeded;
    use crate::subspace::linalg::Matrix;

    fn assert_near(got: Vec<f32>, want: Vec<f32>) {
        let pairs = got.into_iter().zip(normalised(want));
        pairs.for_each(|(got, want)| assert!((got - want).abs() < 0.02, "{got} against {want}"));
    }

    #[test]
    fn bytes_keep_the_product_with_a_triangle() {
        let mut rng = seeded::rng(4, 0);
        let lower = Matrix::from_fn(128, 128, |row, column| {
            f64::from(row == column) + f64::from(column <= row) * rng.random_range(-0.05..0.05)
        });
        let values: Vec<f32> = (0..128).map(|_| rng.random_range(-1.0..1.0)).collect();
        let plain = |row| (0..128).map(|at| lower[(row, at)] as f32 * values[at]).sum();
        assert_near(Whitening::new(lower.as_ref()).apply(&values), (0..128).map(plain).collect());
    }

    #[test]
    fn an_adaptation_shrinks_only_its_directions() {
        let direction = Matrix::from_fn(4, 1, |row, _| [0.6, 0.8, 0.0, 0.0][row]);
        let adapted = Adaptation::new(direction.as_ref(), &[0.5]).apply(vec![0.6, 0.8, 1.0, -1.4]);
        assert_near(adapted, vec![0.3, 0.4, 1.0, -1.4]);
    }
}
