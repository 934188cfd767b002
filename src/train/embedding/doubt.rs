//! Fits the doubt's functions by stochastic gradient descent on the squared error.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::model::embedding::Doubt;
use crate::progress::Progress;
use crate::{Result, seeded};

const EPOCHS: usize = 30;
const FIRST_RATE: f32 = 0.002;
/// The share of the rate by which each step shrinks the weights.
const DECAY: f32 = 0.002;
/// The crowding that is 1 while fitting.
const UNIT: f32 = 0.1;

/// `samples` are signs with their crowding, and not empty.
pub(super) fn fit(
    mut samples: Vec<(Vec<f32>, f32)>,
    seed: u64,
    progress: &Progress,
) -> Result<Doubt> {
    let (len, count) = (samples[0].0.len(), samples.len() as f32);
    let mut standards = Vec::new();
    for sign in 0..len {
        let mean = samples.iter().map(|(signs, _)| signs[sign]).sum::<f32>() / count;
        let squares: f32 = samples.iter().map(|(signs, _)| (signs[sign] - mean).powi(2)).sum();
        let deviation = (squares / count).sqrt().max(0.1);
        samples.iter_mut().for_each(|(signs, _)| signs[sign] = (signs[sign] - mean) / deviation);
        standards.push((mean, deviation));
    }

    let (mut rng, reach) = (seeded::rng(seed, u64::MAX), (len as f32).sqrt().recip());
    let mut doubt = Doubt {
        weights: (0..Doubt::FUNCTIONS * len).map(|_| rng.random_range(-reach..reach)).collect(),
        biases: vec![0.0; Doubt::FUNCTIONS],
        shares: (0..Doubt::FUNCTIONS).map(|_| rng.random_range(-0.05..0.15)).collect(),
    };
    progress.begin("learning doubt", EPOCHS);
    for epoch in 0..EPOCHS {
        progress.step()?;
        samples.shuffle(&mut rng);
        let rate = FIRST_RATE * (1.0 - epoch as f32 / EPOCHS as f32).powi(2);
        for (signs, crowding) in &samples {
            descend(&mut doubt, signs, crowding / UNIT, rate);
        }
    }

    for (row, bias) in doubt.weights.chunks_exact_mut(len).zip(&mut doubt.biases) {
        for (weight, (mean, deviation)) in row.iter_mut().zip(&standards) {
            *weight /= deviation;
            *bias -= *weight * mean;
        }
    }
    doubt.shares.iter_mut().for_each(|share| *share *= UNIT);
    Ok(doubt)
}

fn descend(doubt: &mut Doubt, signs: &[f32], target: f32, rate: f32) {
    let values = doubt.functions(signs);
    let got: f32 = values.iter().zip(&doubt.shares).map(|(value, share)| value * share).sum();
    // The bound keeps one wild sample from throwing the weights far.
    let step = rate * (target - got).clamp(-2.0, 2.0);
    let rows = doubt.weights.chunks_exact_mut(signs.len()).zip(&mut doubt.biases);
    for (((row, bias), share), value) in rows.zip(&mut doubt.shares).zip(values) {
        if value > 0.0 {
            let (push, keep) = (step * *share, 1.0 - rate * DECAY);
            row.iter_mut()
                .zip(signs)
                .for_each(|(weight, sign)| *weight = keep * *weight + push * sign);
            *bias += push;
            *share = keep * *share + step * value;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_learns_that_straying_either_way_is_doubtful() {
        let mut rng = seeded::rng(5, 0);
        let mut sample = || {
            let signs: Vec<f32> = (0..4).map(|_| rng.random_range(7.0..9.0)).collect();
            let crowding = 0.3 * (signs[1] - 8.0).abs();
            (signs, crowding)
        };
        let doubt = fit((0..2_000).map(|_| sample()).collect(), 0, &Progress::default()).unwrap();
        for (signs, crowding) in (0..20).map(|_| sample()) {
            assert!((doubt.of(&signs) - crowding).abs() < 0.04, "{signs:?}");
        }
    }
}
