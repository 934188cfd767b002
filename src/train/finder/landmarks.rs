//! Trains the landmark model, a stage at a time.
//!
//! Every stage learns from newly varied copies of the faces, so it meets the mistakes that the
//! earlier stages make on pictures that they were not fitted to.

use rand::RngExt;
use rayon::prelude::*;

use super::augment::{ratio, vary_face, window_eyes};
use super::marked::mean_shape;
use super::ridge::Ridge;
use super::{MarkedFace, Settings, stream};
use crate::Result;
use crate::geometry::Landmarks;
use crate::progress::Progress;
use crate::seeded::Rng;
use crate::vision::landmarks::{Landmarker, Stage, View};
use crate::vision::octaves::Octaves;

const ROUGH: [View; 3] =
    [View { side: 32, cell: 0.45 }, View { side: 32, cell: 0.36 }, View { side: 48, cell: 0.28 }];
const FINE: [View; 3] =
    [View { side: 64, cell: 0.22 }, View { side: 96, cell: 0.16 }, View { side: 128, cell: 0.12 }];
const BATCH: usize = 2_000;
/// A step is cut to this many times its batch's median, so that wrong labels and lost faces do not
/// outweigh the rest.
const LONGEST_STEP: f32 = 2.5;

/// Fits each stage by ridge regression: supervised descent (Xiong and De la Torre, CVPR 2013).
pub fn train(faces: &[MarkedFace], settings: Settings, progress: &Progress) -> Result<Landmarker> {
    settings.check()?;
    let mut model = Landmarker { mean: mean_shape(faces)?, rough: Vec::new(), fine: Vec::new() };
    let views = [ROUGH, FINE].concat();
    for (phase, &view) in views.iter().enumerate() {
        progress.begin(&format!("landmarks {} of {}", phase + 1, views.len()), settings.samples);
        let mut ridge = Ridge::new(View::FEATURES, 2 * Landmarks::COUNT);
        for start in (0..settings.samples).step_by(BATCH) {
            let one = |item| {
                let rng = &mut stream(settings.seed, phase, item);
                progress.step().map(|()| sample(&model, view, faces, rng))
            };
            let items = start..settings.samples.min(start + BATCH);
            let mut batch = items.into_par_iter().map(one).collect::<Result<Vec<_>>>()?;
            shorten_outliers(&mut batch);
            ridge.add(&batch);
        }
        // Fewer faces, or fewer copies of them, are easier to learn by heart.
        let penalty = 20_000.0 / faces.len() as f64 + 300_000.0 / settings.samples as f64;
        let stages = if phase < ROUGH.len() { &mut model.rough } else { &mut model.fine };
        stages.push(Stage { view, steps: ridge.solve(penalty)? });
    }
    Ok(model)
}

/// What `view` sees of a random face after the stages so far, and the steps that are still to go.
fn sample(
    model: &Landmarker,
    view: View,
    faces: &[MarkedFace],
    rng: &mut Rng,
) -> (Vec<i16>, Vec<f32>) {
    let eye_distance = if rng.random() { ratio(rng, 12.0..30.0) } else { ratio(rng, 30.0..48.0) };
    let face = vary_face(&faces[rng.random_range(0..faces.len())], eye_distance, rng);
    let picture = Octaves::new(&face.pixels);
    let slack = rng.random_range(0.5..3.0);
    let shape = model.locate(&picture, window_eyes(face.landmarks.eyes(), slack, rng));
    let to_mean = model.mean.frame(&shape).inverse();
    let steps = face.landmarks.0.iter().zip(shape.0).map(|(&goal, at)| to_mean.turn(goal - at));
    (view.features(&picture, &model.mean, &shape), steps.flat_map(<[f32; 2]>::from).collect())
}

fn shorten_outliers(batch: &mut [(Vec<i16>, Vec<f32>)]) {
    let length = |steps: &[f32]| steps.iter().map(|step| step * step).sum::<f32>().sqrt();
    let mut lengths: Vec<f32> = batch.iter().map(|(_, steps)| length(steps)).collect();
    lengths.sort_by(f32::total_cmp);
    let longest = LONGEST_STEP * lengths[lengths.len() / 2];
    for (_, steps) in batch {
        let factor = (longest / length(steps)).min(1.0);
        steps.iter_mut().for_each(|step| *step *= factor);
    }
}
