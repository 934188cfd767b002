//! Bilinear reading of a picture at any places.

use fearless_simd::{Level, Simd, dispatch, f32x16, i32x16, prelude::*};

const LANES: usize = 16;

/// The nearest whole tone at each place of a picture whose rows are `width` long. Beyond the border
/// the edge pixel repeats. There are as many `xs` as `ys`.
pub fn read(level: Level, tones: &[f32], width: usize, xs: &[f32], ys: &[f32]) -> Vec<u8> {
    let mut read = vec![[0; LANES]; xs.len().div_ceil(LANES)];
    dispatch!(level, simd => {
        for (read, (xs, ys)) in read.iter_mut().zip(xs.chunks(LANES).zip(ys.chunks(LANES))) {
            *read = read_block(simd, tones, width, whole_block(simd, xs), whole_block(simd, ys));
        }
    });
    let mut read = read.into_flattened();
    read.truncate(xs.len());
    read
}

#[inline(always)]
fn whole_block<S: Simd>(simd: S, places: &[f32]) -> f32x16<S> {
    match places.first_chunk() {
        Some(whole) => f32x16::load_array_ref(simd, whole),
        None => f32x16::from_fn(simd, |lane| places[lane.min(places.len() - 1)]),
    }
}

#[inline(always)]
fn read_block<S: Simd>(
    simd: S,
    tones: &[f32],
    width: usize,
    xs: f32x16<S>,
    ys: f32x16<S>,
) -> [u8; LANES] {
    let ([left, right], across) = split(xs, width as i32);
    let (rows, down) = split(ys, (tones.len() / width) as i32);
    let [top, bottom] = [rows[0] * width as i32, rows[1] * width as i32];
    let (a, b) = (gather(simd, tones, top + left), gather(simd, tones, top + right));
    let (c, d) = (gather(simd, tones, bottom + left), gather(simd, tones, bottom + right));
    let (upper, lower) = (a + (b - a) * across, c + (d - c) * across);
    let rounded: i32x16<S> = (upper + (lower - upper) * down + 0.5).to_int();
    rounded.to_array().map(|tone| tone as u8)
}

/// The pixels before and after each place, and how far past the first the place is.
#[inline(always)]
fn split<S: Simd>(places: f32x16<S>, len: i32) -> ([i32x16<S>; 2], f32x16<S>) {
    let places = places.max_precise(0.0).min((len - 1) as f32);
    let before = places.to_int::<i32x16<S>>();
    ([before, (before + 1).min(len - 1)], places - before.to_float::<f32x16<S>>())
}

#[inline(always)]
fn gather<S: Simd>(simd: S, tones: &[f32], places: i32x16<S>) -> f32x16<S> {
    let (places, last) = (places.to_array(), tones.len() - 1);
    f32x16::from_fn(simd, |lane| tones[(places[lane] as u32 as usize).min(last)])
}

#[cfg(test)]
mod tests {
    use image::GrayImage;
    use rand::RngExt;

    use super::*;
    use crate::geometry::Point;
    use crate::vision::resample::Sampler;
    use crate::{seeded, simd::supported_levels};

    #[test]
    fn every_level_matches_reading_one_place_at_a_time() {
        let mut rng = seeded::rng(5, 0);
        for (width, height, count) in [(1, 1, 3), (1, 9, 16), (40, 23, 1_001), (2, 2, 0)] {
            let picture = GrayImage::from_fn(width, height, |_, _| [rng.random()].into());
            let mut places = |len: u32| {
                let usual = std::iter::repeat_with(|| rng.random_range(-3.0..len as f32 + 3.0));
                let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, (len - 1) as f32];
                Vec::from_iter(odd.into_iter().chain(usual).take(count))
            };
            let (xs, ys, oracle) = (places(width), places(height), Sampler::new(&picture, 1.0));
            let want =
                Vec::from_iter(xs.iter().zip(&ys).map(|(&x, &y)| oracle.at(Point::new(x, y))));
            let tones = Vec::from_iter(picture.iter().copied().map(f32::from));
            for level in supported_levels() {
                assert_eq!(read(level, &tones, width as usize, &xs, &ys), want, "{level:?}");
            }
        }
    }
}
