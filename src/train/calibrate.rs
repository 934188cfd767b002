//! Measures how far apart a model puts different people.

use std::sync::Arc;

use super::FaceSet;
use crate::Result;
use crate::model::{Calibration, Model};
use crate::progress::Progress;

/// More faces than this change the figures by less than their own error.
const MAX_FACES: usize = 1_000;

pub(super) fn calibrate(
    model: &Arc<Model>,
    faces: &FaceSet,
    progress: &Progress,
) -> Result<Calibration> {
    let faces = faces.at_most(MAX_FACES, model.recipe().seed);
    let gallery = faces.gallery(model, "calibrating", progress)?;
    let distances =
        faces.map("calibrating", progress, |face| gallery.distances(&model.template(face)))?;
    let people = faces.people();
    let mut between = Vec::new();
    for (row, person) in distances.iter().zip(people) {
        let others = row.iter().zip(people).filter(|(_, other)| *other != person);
        between.extend(others.map(|(distance, _)| f64::from(distance.0)));
    }
    let mean = between.iter().sum::<f64>() / between.len() as f64;
    let variance = between.iter().map(|distance| (distance - mean).powi(2)).sum::<f64>()
        / between.len() as f64;
    // A few people say little about strangers, so the deviation is never taken as less than is usual.
    let deviation = variance.sqrt().max(0.05 * mean).max(1e-6);
    Ok(Calibration { mean: mean as f32, deviation: deviation as f32 })
}
