//! Pictures to test with, all made from the sample faces, which are of no real person.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use image::{DynamicImage, GrayImage, ImageFormat, Luma, imageops};
use lineament::seeded;
use rand::RngExt;

pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

pub fn project_file(relative: &str) -> Vec<u8> {
    std::fs::read(project_path(relative)).unwrap()
}

/// Picture 1 to 4 of face a to e.
pub fn sample(face: char, number: usize) -> Vec<u8> {
    project_file(&format!("samples/{face}/{number}.jpg"))
}

pub fn pixels(file: &[u8]) -> GrayImage {
    image::load_from_memory(file).unwrap().into_luma8()
}

pub fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// One of endlessly many different files: a sample under a little seeded noise.
pub fn variation(seed: usize) -> Vec<u8> {
    let mut rng = seeded::rng(seed as u64, 0);
    let mut picture = pixels(&sample(['a', 'b', 'c', 'd', 'e'][seed % 5], 1 + seed / 5 % 3));
    picture.iter_mut().for_each(|grey| *grey = grey.saturating_add(rng.random_range(0..4)));
    encode(picture, ImageFormat::Bmp)
}

/// A grey picture of the given size, with each picture pasted at its place.
pub fn scene((width, height): (u32, u32), pasted: &[(&GrayImage, i64, i64)]) -> GrayImage {
    let mut canvas = GrayImage::from_pixel(width, height, Luma([120]));
    pasted.iter().for_each(|&(picture, x, y)| imageops::replace(&mut canvas, picture, x, y));
    canvas
}

/// A picture with no face in it.
pub fn blank() -> Vec<u8> {
    encode(scene((200, 200), &[]), ImageFormat::Png)
}
