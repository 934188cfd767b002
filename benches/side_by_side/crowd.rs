//! Any number of made-up people, for galleries larger than the research data.
//!
//! Each is a blend of three real people from LFW's training rows, and each of their faces is a blend
//! of one photo of each, in shares of its own. So the codes vary as real ones do, within a person and
//! between people, and look-alikes abound. LFW's other people are strangers to them all.

use lineament::dataset::Manifest;
use lineament::dataset::people::group_by_person;
use lineament::eval::photos;
use lineament::model::{Code, Model, Template};
use lineament::progress::Progress;
use lineament::seeded;
use lineament::simd::whole;
use rand::RngExt;

use crate::harness::data;

const SOURCES: usize = 3;

pub struct Crowd {
    /// The codes of each real person.
    real: Vec<Vec<Code>>,
}

impl Crowd {
    /// `model` makes codes, as the default does.
    pub fn new(model: &Model) -> Self {
        let manifest = Manifest::read(&data("lfw.csv")).unwrap();
        let faces = photos::face_set(manifest.training_photos());
        let codes = faces.map("", &Progress::default(), |face| code(model.template(face))).unwrap();
        let own = |faces: &Vec<usize>| faces.iter().map(|&face| codes[face].clone()).collect();
        Self { real: group_by_person(faces.people()).iter().map(own).collect() }
    }

    /// The first `count` faces of made-up `person`, the same on every run.
    pub fn faces(&self, person: u32, count: usize) -> Vec<Code> {
        let mut rng = seeded::rng(0, person.into());
        let sources = [(); SOURCES].map(|()| {
            let photos = &self.real[rng.random_range(0..self.real.len())];
            (photos, rng.random_range(0..photos.len()))
        });
        let face = |index: usize| {
            blend(&sources.map(|(photos, first)| {
                (&photos[(first + index) % photos.len()], rng.random_range(0.7..1.3))
            }))
        };
        (0..count).map(face).collect()
    }
}

pub fn code(template: Template) -> Code {
    let Template::Code(code) = template else { panic!("the model does not make codes") };
    code
}

/// The weighted mean of some codes, at a code's usual length.
pub fn blend(parts: &[(&Code, f32)]) -> Code {
    let (mut sum, mut doubt) = (vec![0.0; parts[0].0.values().len()], 0.0);
    for &(code, weight) in parts {
        sum.iter_mut()
            .zip(code.values())
            .for_each(|(sum, &value)| *sum += weight * f32::from(value));
        doubt += code.doubt() / parts.len() as f32;
    }
    // Whole numbers, so that the sum vectorises.
    let squares: i32 = sum.iter().map(|&value| i32::from(whole(value)).pow(2)).sum();
    let scale = (sum.len() as f32 / squares.max(1) as f32).sqrt();
    sum.iter_mut().for_each(|value| *value *= scale);
    Code::new(&sum, doubt)
}
