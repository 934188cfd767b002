//! The planes that the detector reads: brightness, sharp and soft, and the strength of edges.

use fearless_simd::{Level, dispatch};

pub const CHANNELS: usize = 4;

/// Four planes end to end, then `spare` zeros: the image's logarithm, a blurred copy of that, and the
/// blurred strength of its change across and down. Rows, `width` long, are taken as laid end to end.
/// The image has an even number of pixels, and each plane has the even ones before the odd ones.
pub fn channels(level: Level, image: Vec<u8>, width: usize, spare: usize) -> Vec<i8> {
    dispatch!(level, _ => fill(image, width, spare))
}

/// Roughly 68 ln(1 + tone / 6). Differences of logarithms do not change with exposure, and the 1
/// keeps the darkest noise down.
#[inline(always)]
fn logarithm(tone: u8) -> u8 {
    let times = |factor: u8, plus: u8| tone.min((255 - plus) / factor) * factor + plus;
    let steep = times(8, 7).min(times(4, 23)).min(times(2, 53));
    steep.min(times(1, 94)).min((tone / 2).saturating_add(142)).min(tone / 4 + 192)
}

#[inline(always)]
fn fill(mut image: Vec<u8>, width: usize, spare: usize) -> Vec<i8> {
    let len = image.len();
    let mut planes = vec![0; CHANNELS * len + spare];
    image.iter_mut().for_each(|tone| *tone = logarithm(*tone));
    store(&image, &mut planes[..len]);
    let (mut plane, mut scratch) = (image.clone(), vec![0; len]);
    blur(&mut plane, &mut scratch, width);
    blur(&mut plane, &mut scratch, width);
    store(&plane, &mut planes[len..][..len]);
    for (channel, step) in [(2, 1), (3, width)] {
        plane[..step].fill(0);
        plane[len - step..].fill(0);
        filter(&image, step, &mut plane, |a, _, c| a.abs_diff(c).saturating_add(a.abs_diff(c)));
        blur(&mut plane, &mut scratch, width);
        store(&plane, &mut planes[channel * len..][..len]);
    }
    planes
}

#[inline(always)]
fn store(plane: &[u8], output: &mut [i8]) {
    let (evens, odds) = output.split_at_mut(plane.len() / 2);
    for ((even, odd), &pair) in evens.iter_mut().zip(odds).zip(plane.as_chunks().0) {
        let signed = u16::from_le_bytes(pair) ^ 0x8080;
        (*even, *odd) = (signed as i8, (signed >> 8) as i8);
    }
}

#[inline(always)]
fn blur(plane: &mut [u8], scratch: &mut [u8], width: usize) {
    let mean = |a: u8, b: u8| ((u16::from(a) + u16::from(b) + 1) >> 1) as u8;
    (scratch[0], scratch[plane.len() - 1]) = (plane[0], plane[plane.len() - 1]);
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
    fn the_logarithm_is_near_the_true_one_and_never_falls() {
        for tone in 1..=255 {
            assert!(
                (f32::from(logarithm(tone)) - 68.0 * (1.0 + f32::from(tone) / 6.0).ln()).abs()
                    < 10.0
            );
            assert!(logarithm(tone) >= logarithm(tone - 1));
        }
    }

    #[test]
    fn every_level_matches_plain_filters() {
        const WIDTH: usize = 37;
        let mut rng = seeded::rng(1, 0);
        let image: Vec<u8> = (0..WIDTH * 12).map(|_| rng.random()).collect();
        let blurred = |at: usize, value: &dyn Fn(usize) -> f32| {
            let row = |at: usize| value(at - 1) + 2.0 * value(at) + value(at + 1);
            (row(at - WIDTH) + 2.0 * row(at) + row(at + WIDTH)) / 16.0
        };
        let pixel = |at: usize| f32::from(logarithm(image[at]));
        let edge = |at: usize, step| (2.0 * (pixel(at + step) - pixel(at - step)).abs()).min(255.0);
        let first = channels(Level::baseline(), image.clone(), WIDTH, 3);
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
                let got = first[(2 * channel + at % 2) * image.len() / 2 + at / 2];
                let excess = f32::from(got) + 128.0 - want;
                assert!((0.0..=3.0).contains(&excess), "channel {channel} at {at}");
            }
        }
        for level in supported_levels() {
            assert_eq!(channels(level, image.clone(), WIDTH, 3), first, "{level:?}");
        }
    }
}
