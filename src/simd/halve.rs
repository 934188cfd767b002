//! Shrinking to half size, as fast as memory delivers the pixels.

use fearless_simd::{Level, dispatch};

/// The mean of each 2×2 block of an image whose rows are `width` long. An odd last row or column is
/// dropped.
pub fn halve(level: Level, image: &[u8], width: usize) -> Vec<u8> {
    let mut half = vec![0; (width / 2) * (image.len() / width / 2)];
    dispatch!(level, _ => fill(image, width, &mut half));
    half
}

#[inline(always)]
fn fill(image: &[u8], width: usize, half: &mut [u8]) {
    for (rows, means) in image.chunks_exact(2 * width).zip(half.chunks_exact_mut(width / 2)) {
        let (upper, lower) = (rows[..width].as_chunks().0, rows[width..].as_chunks().0);
        for ((mean, &upper), &lower) in means.iter_mut().zip(upper).zip(lower) {
            let (upper, lower) = (u16::from_le_bytes(upper), u16::from_le_bytes(lower));
            *mean = (((upper & 255) + (upper >> 8) + (lower & 255) + (lower >> 8) + 2) / 4) as u8;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels};

    #[test]
    fn every_level_matches_plain_means() {
        let mut rng = seeded::rng(1, 0);
        for (width, height) in [(2, 2), (3, 5), (261, 4)] {
            let image: Vec<u8> = (0..width * height).map(|_| rng.random()).collect();
            let mean = |i: usize| {
                let at = i / (width / 2) * 2 * width + i % (width / 2) * 2;
                let block = [0, 1, width, width + 1].map(|step| f32::from(image[at + step]));
                (block.iter().sum::<f32>() / 4.0).round() as u8
            };
            let plain: Vec<u8> = (0..(width / 2) * (height / 2)).map(mean).collect();
            for level in supported_levels() {
                assert_eq!(halve(level, &image, width), plain, "{level:?}");
            }
        }
    }
}
