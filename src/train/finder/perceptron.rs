//! Fits a perceptron with one hidden layer to two classes, by Adam (Kingma and Ba, ICLR 2015).

use rand::RngExt;
use rand::seq::SliceRandom;

use super::augment::centred;
use crate::Result;
use crate::progress::Progress;
use crate::seeded::Rng;
use crate::simd::orientations::PER_POINT;
use crate::subspace::linalg::{Matrix, product};
use crate::vision::linear::Linear;

const UNITS: usize = 48;
const EPOCHS: usize = 8;
const BATCH: usize = 128;
const LEARNING_RATE: f64 = 1e-3;
const WEIGHT_DECAY: f64 = 0.3;
/// The chance that a landmark's inputs are hidden, so that no one part of a face decides.
const DROPOUT: f64 = 0.15;

/// The inputs, and the class.
type Sample = (Vec<i16>, bool);

/// The hidden layer, and the output's weights followed by its bias. The output is the log-odds of
/// `true`.
pub fn fit(
    mut samples: Vec<Sample>,
    rng: &mut Rng,
    progress: &Progress,
) -> Result<(Linear, Vec<f32>)> {
    let inputs = samples[0].0.len();
    let (means, scales) = standardisation(&samples);
    // The last input is always 1, and makes the bias.
    let mut hidden = Matrix::from_fn(inputs + 1, UNITS, |_, _| 0.02 * f64::from(centred(rng)));
    let mut output = Matrix::from_fn(UNITS + 1, 1, |_, _| 0.3 * f64::from(centred(rng)));
    let (mut hidden_adam, mut output_adam) = (Adam::new(&hidden), Adam::new(&output));
    let (steps, mut step) = (EPOCHS * samples.len().div_ceil(BATCH), 0);
    progress.begin("fitting the check", steps);
    for _ in 0..EPOCHS {
        samples.shuffle(rng);
        for batch in samples.chunks(BATCH) {
            let seen = with_dropout(batch, &means, &scales, rng);
            let (hidden_slope, output_slope) = slopes(&hidden, &output, &seen, batch);
            step += 1;
            // It warms up over the first 100 steps, and falls to 0 at the last.
            let rate =
                LEARNING_RATE * (1.0 - step as f64 / steps as f64) * (step as f64 / 100.0).min(1.0);
            hidden_adam.descend(&mut hidden, &hidden_slope, rate);
            output_adam.descend(&mut output, &output_slope, rate);
            progress.step()?;
        }
    }
    let biases: Vec<f64> = (0..UNITS).map(|unit| hidden[(inputs, unit)]).collect();
    let unscaled =
        Matrix::from_fn(inputs, UNITS, |input, unit| hidden[(input, unit)] * scales[input]);
    let output = output.col_as_slice(0).iter().map(|&weight| weight as f32).collect();
    let rows: Vec<_> = (0..UNITS).map(|unit| unscaled.col_as_slice(unit)).collect();
    Ok((Linear::quantise(&rows, &means, &biases), output))
}

/// A column for each sample: its standardised inputs, some landmarks' hidden, and then a 1.
fn with_dropout(batch: &[Sample], means: &[f64], scales: &[f64], rng: &mut Rng) -> Matrix {
    let inputs = means.len();
    let mut seen = Matrix::zeros(inputs + 1, batch.len());
    for (index, (features, _)) in batch.iter().enumerate() {
        let column = seen.col_as_slice_mut(index);
        for (((cell, &x), mean), scale) in column.iter_mut().zip(features).zip(means).zip(scales) {
            *cell = (f64::from(x) - mean) * scale * (1.0 / (1.0 - DROPOUT));
        }
        column
            .chunks_mut(PER_POINT)
            .filter(|_| rng.random_bool(DROPOUT))
            .for_each(|part| part.fill(0.0));
        column[inputs] = 1.0;
    }
    seen
}

/// The slopes of the cross-entropy at the `hidden` and the `output` weights, by backpropagation.
fn slopes(hidden: &Matrix, output: &Matrix, seen: &Matrix, batch: &[Sample]) -> (Matrix, Matrix) {
    let mut units = product(hidden.transpose(), seen.as_ref());
    let mut output_slope = Matrix::zeros(UNITS + 1, 1);
    for (index, &(_, class)) in batch.iter().enumerate() {
        let (units, weights) = (units.col_as_slice_mut(index), output.col_as_slice(0));
        let sum: f64 = units.iter().zip(weights).map(|(unit, w)| unit.max(0.0) * w).sum();
        let error = 1.0 / (1.0 + (-sum - weights[UNITS]).exp()) - f64::from(class);
        output_slope[(UNITS, 0)] += error;
        // Each unit's value gives way to the slope of the loss at it.
        for (index, unit) in units.iter_mut().enumerate() {
            output_slope[(index, 0)] += error * unit.max(0.0);
            *unit = if *unit > 0.0 { error * weights[index] } else { 0.0 };
        }
    }
    (product(seen.as_ref(), units.transpose()), output_slope)
}

/// Each input's mean, and the factor that brings its spread near 1.
fn standardisation(samples: &[Sample]) -> (Vec<f64>, Vec<f64>) {
    let mut moments = vec![(0.0, 0.0); samples[0].0.len()];
    for (features, _) in samples {
        for ((sum, squares), &x) in moments.iter_mut().zip(features) {
            (*sum, *squares) = (*sum + f64::from(x), *squares + f64::from(x).powi(2));
        }
    }
    let count = samples.len() as f64;
    let standardise = |(sum, squares): (f64, f64)| {
        (sum / count, 1.0 / (squares / count - (sum / count).powi(2) + 25.0).sqrt())
    };
    moments.into_iter().map(standardise).unzip()
}

/// The running means of each weight's slope, and of its square.
struct Adam(Vec<(f64, f64)>);

impl Adam {
    fn new(weights: &Matrix) -> Self {
        Self(vec![(0.0, 0.0); weights.nrows() * weights.ncols()])
    }

    fn descend(&mut self, weights: &mut Matrix, slopes: &Matrix, rate: f64) {
        for (column, moments) in self.0.chunks_mut(weights.nrows()).enumerate() {
            let pairs =
                weights.col_as_slice_mut(column).iter_mut().zip(slopes.col_as_slice(column));
            for ((weight, slope), (mean, square)) in pairs.zip(moments) {
                *mean += 0.1 * (slope - *mean);
                *square += 0.01 * (slope * slope - *square);
                *weight -= rate * (*mean / (*square + 1e-12).sqrt() + WEIGHT_DECAY * *weight);
            }
        }
    }
}
