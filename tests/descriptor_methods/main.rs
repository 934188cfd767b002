//! The thesis's descriptors, from a method's name to a saved model, a gallery and a report.

mod dlbp;
mod gallery;
mod models;

use image::{GrayImage, Luma};
use lineament::model::{Method, Recipe};
use lineament::seeded;
use lineament::train::FaceSet;
use lineament::vision::{Face, Place};
use rand::RngExt;

/// Small enough to train in moments. `changes` are further parameters.
fn recipe(name: &str, changes: &str) -> Recipe {
    let method =
        format!("{name}:size=32,grid=2,radius=3,restarts=1,iterations=4,tweaks=4,{changes}");
    method.parse::<Method>().unwrap().recipe().unwrap()
}

/// A texture that belongs to `person`, under noise that belongs to `photo`.
fn photo(person: u32, photo: usize) -> Face {
    let (mut own, mut noise) = (seeded::rng(1, person.into()), seeded::rng(2, photo as u64));
    let grey = |_, _| Luma([20 + own.random_range(0..200) + noise.random_range(0..8)]);
    Face { pixels: GrayImage::from_fn(32, 32, grey), place: Place::Whole }
}

/// Three photos of each of six people.
fn faces() -> FaceSet<'static> {
    FaceSet::new((0..18).map(|index| index % 6).collect(), |index| {
        Ok(photo(index as u32 % 6, index))
    })
}
