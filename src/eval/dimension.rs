//! Accuracy against dimension: how a projection does with only its leading directions.

use rayon::prelude::*;

use crate::Result;
use crate::model::{Model, Space, Template};
use crate::progress::Progress;
use crate::train::FaceSet;

/// How many probes are ranked first with 1, 2 and more directions. Empty unless `model` makes vectors.
pub(super) fn hits(
    model: &Model,
    gallery: &FaceSet,
    probes: &FaceSet,
    progress: &Progress,
) -> Result<Vec<usize>> {
    let &Space::Vectors { len, unit } = model.space() else { return Ok(Vec::new()) };
    let vectors = |faces: &FaceSet| {
        faces.map("cutting dimensions", progress, |face| match model.template(face) {
            Template::Vector(values) => values,
            _ => unreachable!("a space of vectors has vectors"),
        })
    };
    let directions = Directions::new(&vectors(gallery)?, len, unit);
    let hits = |(probe, person): (&Vec<f32>, &u32)| {
        let right =
            |face: Option<usize>| face.is_some_and(|face| gallery.people()[face] == *person);
        Vec::from_iter(directions.nearest(probe).map(|face| usize::from(right(face))))
    };
    let add = |a: Vec<usize>, b: Vec<usize>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    Ok(vectors(probes)?.par_iter().zip(probes.people()).map(hits).reduce(|| vec![0; len], add))
}

/// A gallery laid out so that one pass over the directions serves every dimension.
struct Directions {
    /// By direction, then face: the value, and the length of the face's vector up to there.
    rows: Vec<Vec<(f32, f32)>>,
    unit: bool,
}

impl Directions {
    fn new(gallery: &[Vec<f32>], len: usize, unit: bool) -> Self {
        let mut squares = vec![0.0; gallery.len()];
        let row = |direction: usize| {
            let extend = |(vector, square): (&Vec<f32>, &mut f32)| {
                *square += vector[direction].powi(2);
                (vector[direction], square.sqrt())
            };
            gallery.iter().zip(&mut squares).map(extend).collect()
        };
        Self { rows: (0..len).map(row).collect(), unit }
    }

    /// The nearest face under 1, 2 and more directions.
    fn nearest(&self, probe: &[f32]) -> impl Iterator<Item = Option<usize>> {
        let mut dots = vec![0.0; self.rows.first().map_or(0, Vec::len)];
        self.rows.iter().zip(probe).map(move |(row, sought)| {
            let mut best = (f32::NEG_INFINITY, None);
            for (face, (dot, &(value, length))) in dots.iter_mut().zip(row).enumerate() {
                *dot += sought * value;
                // The probe's own length is the same for every face, and is left out.
                let likeness = if self.unit {
                    *dot / length.max(f32::MIN_POSITIVE)
                } else {
                    *dot - length * length / 2.0
                };
                if likeness > best.0 {
                    best = (likeness, Some(face));
                }
            }
            best.1
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::seeded;

    #[test]
    fn each_dimension_finds_the_face_that_cut_templates_find() {
        let mut rng = seeded::rng(10, 0);
        let mut vector = || Vec::from_iter((0..12).map(|_| rng.random_range(-1.0..1.0f32)));
        let (gallery, probe) = (Vec::from_iter((0..30).map(|_| vector())), vector());
        for unit in [false, true] {
            for (len, got) in (1..).zip(Directions::new(&gallery, 12, unit).nearest(&probe)) {
                let cut = |values: &Vec<f32>| match Template::Vector(values.clone())
                    .leading(&Space::Vectors { len, unit })
                {
                    Template::Vector(values) => values,
                    _ => unreachable!(),
                };
                let distance = |face: &Vec<f32>| -> f32 {
                    cut(face).iter().zip(cut(&probe)).map(|(a, b)| (a - b).powi(2)).sum()
                };
                let least = gallery.iter().map(distance).fold(f32::INFINITY, f32::min);
                assert!(distance(&gallery[got.unwrap()]) - least < 1e-5, "{len} directions");
            }
        }
    }
}
