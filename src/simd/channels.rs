//! The planes that the detector reads: brightness, sharp and soft, and the strength of edges.

use fearless_simd::{Level, dispatch};

pub const CHANNELS: usize = 4;

/// Four planes end to end, then `spare` zeros: the image, a blurred copy, and the blurred strength of
/// its change across and down. Rows, `width` long, are taken as laid end to end.
pub fn channels(level: Level, image: &[u8], width: usize, spare: usize) -> Vec<i8> {
    dispatch!(level, _ => fill(image, width, spare))
}

#[inline(always)]
fn fill(image: &[u8], width: usize, spare: usize) -> Vec<i8> {
    let mut planes = Vec::with_capacity(CHANNELS * image.len() + spare);
    let mut push = |plane: &[u8]| planes.extend(plane.iter().map(|&value| (value ^ 128) as i8));
    push(image);
    let (mut plane, mut scratch) = (image.to_vec(), vec![0; image.len()]);
    blur(&mut plane, &mut scratch, width);
    blur(&mut plane, &mut scratch, width);
    push(&plane);
    for step in [1, width] {
        plane.fill(0);
        filter(image, step, &mut plane, |a, _, c| a.abs_diff(c).saturating_add(a.abs_diff(c)));
        blur(&mut plane, &mut scratch, width);
        push(&plane);
    }
    planes.resize(CHANNELS * image.len() + spare, 0);
    planes
}

#[inline(always)]
fn blur(plane: &mut [u8], scratch: &mut [u8], width: usize) {
    let mean = |a: u8, b: u8| ((u16::from(a) + u16::from(b) + 1) >> 1) as u8;
    scratch.copy_from_slice(plane);
    filter(plane, 1, scratch, |a, b, c| mean(mean(a, c), b));
    filter(scratch, width, plane, |a, b, c| mean(mean(a, c), b));
}

/// Combines each value with those `step` before and after it. The ends of `output` stay as they are.
#[inline(always)]
fn filter(input: &[u8], step: usize, output: &mut [u8], combine: impl Fn(u8, u8, u8) -> u8) {
    let triples = input.iter().zip(&input[step..]).zip(&input[2 * step..]);
    for (output, ((&a, &b), &c)) in output[step..].iter_mut().zip(triples) {
        *output = combine(a, b, c);
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    #[test]
    fn every_level_matches_plain_filters() {
        const WIDTH: usize = 37;
        let mut rng = seeded::rng(1, 0);
        let image: Vec<u8> = (0..WIDTH * 12).map(|_| rng.random()).collect();
        let blurred = |at: usize, value: &dyn Fn(usize) -> f32| {
            let row = |at: usize| value(at - 1) + 2.0 * value(at) + value(at + 1);
            (row(at - WIDTH) + 2.0 * row(at) + row(at + WIDTH)) / 16.0
        };
        let pixel = |at: usize| f32::from(image[at]);
        let edge = |at: usize, step| (2.0 * (pixel(at + step) - pixel(at - step)).abs()).min(255.0);
        let first = channels(Level::baseline(), &image, WIDTH, 3);
        assert_eq!(first.len(), CHANNELS * image.len() + 3);
        for at in 3 * WIDTH..9 * WIDTH {
            let plain = [
                pixel(at),
                blurred(at, &|at| blurred(at, &pixel)),
                blurred(at, &|at| edge(at, 1)),
                blurred(at, &|at| edge(at, WIDTH)),
            ];
            for (channel, want) in plain.into_iter().enumerate() {
                // Every mean rounds up.
                let excess = f32::from(first[channel * image.len() + at]) + 128.0 - want;
                assert!((0.0..=3.0).contains(&excess), "channel {channel} at {at}");
            }
        }
        for level in supported_levels() {
            assert_eq!(channels(level, &image, WIDTH, 3), first, "{level:?}");
        }
    }
}
