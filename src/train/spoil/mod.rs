//! Ways to spoil a face. One [`Spoiling`] can be done to many faces, as one bad camera or one kind of
//! mask would, to find out how alike that makes them.

mod cover;
mod shading;

use image::GrayImage;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::FaceSet;
use crate::Result;
use crate::geometry::{FaceBox, Point, Similarity};
use crate::seeded::Rng;
use crate::simd::{Level, blur};
use crate::vision::align::crop_eyes;
use crate::vision::resample::{Sampler, resize};
use crate::vision::{Choice, Face, Locate, Place};
use cover::Cover;
use shading::Shading;

/// Places on a face are given in pixels of an aligned crop of this side.
const FRAME: u32 = 112;
/// The middle of the frame along either axis. That column runs down the middle of the face.
const MIDDLE: f32 = (FRAME - 1) as f32 / 2.0;

/// Steps in the order in which they would happen to a real photo.
pub struct Spoiling(Vec<Step>);

/// A [`Step`] before its amounts are drawn.
#[derive(Clone, Copy)]
enum Kind {
    Cover,
    Shade,
    Expose,
    Shrink,
    Focus,
    Tone,
    Reframe,
}

/// How likely each kind of step is, in the order in which they are done.
const CHANCES: [(Kind, f64); 7] = [
    (Kind::Cover, 0.3),
    (Kind::Shade, 0.16),
    (Kind::Expose, 0.2),
    (Kind::Shrink, 0.18),
    (Kind::Focus, 0.16),
    (Kind::Tone, 0.14),
    (Kind::Reframe, 0.08),
];

enum Step {
    Cover(Box<Cover>),
    Shade(Shading),
    /// Scales the tones until the middle of the face has this mean, and clips them.
    Expose {
        mean: f32,
    },
    /// Shrinks the picture until the eyes are this far apart, and enlarges it again.
    Shrink {
        eye_distance: f32,
    },
    /// Blurs by `sigma` pixels of the frame, or at a negative `amount` sharpens.
    Focus {
        sigma: f32,
        amount: f32,
    },
    Tone {
        gamma: f32,
        noise: f32,
    },
    /// Gives an aligned crop that is framed by other rules than the model's.
    Reframe {
        zoom: Point,
        drop: f32,
    },
}

/// One face each of `size` people, or of all, spoilt alike. `people` has the indices of each one's faces.
pub fn spoilt_group(
    faces: &FaceSet,
    people: &[Vec<usize>],
    size: usize,
    rng: &mut Rng,
) -> Result<Vec<Face>> {
    // Some groups are left as they are, to show what a clear face's crowding is.
    let spoiling = if rng.random_bool(0.85) { Spoiling::draw(rng) } else { Spoiling(Vec::new()) };
    let chosen: Vec<&Vec<usize>> = people.sample(rng, size).collect();
    let one = |own: &Vec<usize>| {
        let face = faces.face(*own.choose(rng).expect("a person has a face"))?;
        Ok(spoiling.apply(face, rng))
    };
    chosen.into_iter().map(one).collect()
}

impl Spoiling {
    /// One to three steps.
    pub fn draw(rng: &mut Rng) -> Self {
        loop {
            let chosen = CHANCES.iter().filter(|&&(_, chance)| rng.random_bool(chance));
            let kinds = Vec::from_iter(chosen.map(|&(kind, _)| kind));
            if (1..=3).contains(&kinds.len()) {
                return Self(kinds.into_iter().map(|kind| Step::draw(kind, rng)).collect());
            }
        }
    }

    /// The spoilt face, with its landmarks found again, as spoiling misleads them too.
    pub fn apply(&self, mut face: Face, rng: &mut Rng) -> Face {
        for step in &self.0 {
            face = step.apply(face, rng);
        }
        if !self.0.is_empty()
            && let Place::Landmarks { eyes, .. } = &face.place
            && let Ok(found) = Locate::from(Choice::Eyes(*eyes)).one(&face.pixels)
        {
            face.place = found.place;
        }
        face
    }
}

impl Step {
    fn draw(kind: Kind, rng: &mut Rng) -> Self {
        let mut within = |low: f32, high: f32| rng.random_range(low..high);
        match kind {
            Kind::Cover => Self::Cover(Box::new(Cover::draw(rng))),
            Kind::Shade => Self::Shade(Shading::draw(rng)),
            Kind::Expose if within(0.0, 1.0) < 0.3 => Self::Expose { mean: within(10.0, 55.0) },
            Kind::Expose => Self::Expose { mean: within(170.0, 420.0) },
            Kind::Shrink => Self::Shrink { eye_distance: 6.0 + 16.0 * within(0.0, 1.0).powi(2) },
            Kind::Focus if within(0.0, 1.0) < 0.4 => {
                Self::Focus { sigma: within(1.0, 4.0), amount: 1.0 }
            }
            Kind::Focus => Self::Focus { sigma: within(0.7, 2.0), amount: -within(0.5, 2.5) },
            Kind::Tone => Self::Tone {
                gamma: within(-0.7, 0.7).exp(),
                noise: 12.0 * within(0.0, 1.0).powi(2),
            },
            Kind::Reframe => {
                let across = within(0.7, 1.3);
                let zoom = Point::new(across, across * within(0.85, 1.15));
                Self::Reframe { zoom, drop: within(-14.0, 18.0) }
            }
        }
    }

    fn apply(&self, Face { mut pixels, place }: Face, rng: &mut Rng) -> Face {
        let (size, frame_eyes) = (pixels.dimensions(), crop_eyes((FRAME, FRAME)));
        let eyes = place.eyes().unwrap_or(crop_eyes(size));
        // No two people wear a mask, or are framed, in quite the same place.
        let mut off = || Point::new(rng.random_range(-1.5..1.5), rng.random_range(-1.5..1.5));
        let mut slipped = frame_eyes;
        (slipped.left, slipped.right) = (slipped.left + off(), slipped.right + off());
        let (to_frame, to_picture) =
            (Similarity::between(eyes, slipped), Similarity::between(slipped, eyes));
        match self {
            Self::Cover(cover) => repaint(&mut pixels, to_frame, |at, tone| cover.paint(at, tone)),
            Self::Shade(shading) => {
                repaint(&mut pixels, to_frame, |at, tone| tone * shading.at(at))
            }
            Self::Expose { mean } => {
                let middle = FaceBox::around(eyes.face_centre(), 1.5 * eyes.distance(), size);
                let gain = mean / f32::from(resize(&pixels, middle, (1, 1))[(0, 0)][0].max(1));
                repaint(&mut pixels, to_frame, |_, tone| tone * gain);
            }
            Self::Shrink { eye_distance } => {
                let scale = (eye_distance / eyes.distance()).min(1.0);
                let small = [size.0, size.1].map(|len| ((len as f32 * scale) as u32).max(1)).into();
                let shrunk = resize(&pixels, FaceBox::whole(size), small);
                pixels = resize(&shrunk, FaceBox::whole(small), size);
            }
            Self::Focus { sigma, amount } => {
                let tones: Vec<f32> = pixels.iter().map(|&tone| tone.into()).collect();
                let sigma = (sigma * to_picture.scale()).clamp(0.3, 20.0);
                let mut soft =
                    blur::gaussian(Level::new(), &tones, size.0 as usize, sigma).into_iter();
                repaint(&mut pixels, to_frame, |_, tone| {
                    tone + amount * (soft.next().unwrap_or(tone) - tone)
                });
            }
            Self::Tone { gamma, noise } => {
                let curve: [f32; 256] =
                    std::array::from_fn(|tone| 255.0 * (tone as f32 / 255.0).powf(*gamma));
                repaint(&mut pixels, to_frame, |_, tone| {
                    curve[tone as usize] + noise * rng.random_range(-1.0..1.0)
                });
            }
            Self::Reframe { zoom, drop } => {
                let sampler = Sampler::new(&pixels, to_picture.scale() * zoom.x);
                let pixels = GrayImage::from_fn(FRAME, FRAME, |x, y| {
                    let at = Point::new(zoom.x * (x as f32 - MIDDLE), zoom.y * (y as f32 - MIDDLE));
                    [sampler.at(to_picture.apply(at + Point::new(MIDDLE, MIDDLE + drop)))].into()
                });
                return Face { pixels, place: Place::Whole };
            }
        }
        Face { pixels, place }
    }
}

/// Replaces each tone, row by row, by what `paint` makes of it and of its place in the frame.
fn repaint(pixels: &mut GrayImage, to_frame: Similarity, mut paint: impl FnMut(Point, f32) -> f32) {
    for (x, y, pixel) in pixels.enumerate_pixels_mut() {
        let at = to_frame.apply(Point::new(x as f32, y as f32));
        pixel[0] = (paint(at, pixel[0].into()) + 0.5) as u8;
    }
}
