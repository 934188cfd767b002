//! Bilinear shrinking by less than half, with a margin in which the edge pixel repeats.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x32, u16x16};

const LANES: usize = 16;

#[derive(Debug, Clone, Copy)]
pub struct Shrink {
    /// Pixels of the source to one of the result: at least 1, and less than 2.
    pub step: f32,
    /// How many pixels of the result lie left of the source, and above it.
    pub margin: usize,
    pub width: usize,
    pub height: usize,
}

impl Shrink {
    /// The source pixel before a pixel of the result, and the next one's weight out of 256.
    fn source(self, index: usize, len: usize) -> (usize, u16) {
        let place = (index as f64 - self.margin as f64 + 0.5) * f64::from(self.step) - 0.5;
        let fixed = ((place * 256.0) as usize).min((len - 1) * 256);
        (fixed / 256, (fixed % 256) as u16)
    }

    /// Shrinks an image whose rows are `columns` long.
    pub fn apply(self, level: Level, image: &[u8], columns: usize) -> Vec<u8> {
        dispatch!(level, simd => self.fill(simd, image, columns))
    }

    #[inline(always)]
    fn fill<S: Simd>(self, simd: S, image: &[u8], columns: usize) -> Vec<u8> {
        // Sixteen neighbouring results draw on at most 32 neighbouring pixels.
        let block = |first: usize| {
            let sources: [_; LANES] =
                std::array::from_fn(|lane| self.source(first + lane, columns));
            let start = sources[0].0;
            let pairs: [u8; 2 * LANES] =
                std::array::from_fn(|at| (sources[at / 2].0 - start + at % 2) as u8);
            (start, pairs, sources.map(|source| source.1))
        };
        let blocks: Vec<_> = (0..self.width).step_by(LANES).map(block).collect();
        let (rows, mut mixed) = (image.len() / columns, vec![0; columns + 2 * LANES]);
        let mut result = vec![0; self.width * self.height + LANES];
        for y in 0..self.height {
            let (above, down) = self.source(y, rows);
            let row = |y: usize| &image[y.min(rows - 1) * columns..][..columns];
            for ((mixed, &a), &b) in mixed.iter_mut().zip(row(above)).zip(row(above + 1)) {
                *mixed = ((u16::from(a) * (256 - down) + u16::from(b) * down + 128) >> 8) as u8;
            }
            // Lanes past the row's end land on the next row, which then overwrites them.
            let outputs = result[y * self.width..].chunks_exact_mut(LANES);
            for ((start, pairs, across), output) in blocks.iter().zip(outputs) {
                let near = u8x32::from_slice(simd, &mixed[*start..][..2 * LANES]);
                let pairs: u16x16<S> =
                    near.swizzle_dyn(u8x32::load_array_ref(simd, pairs)).bitcast();
                let across = u16x16::load_array_ref(simd, across);
                let sums =
                    (pairs & 255) * (u16x16::splat(simd, 256) - across) + (pairs >> 8) * across;
                let (low, high) = ((sums + 128) >> 8).split();
                low.narrow(high).store_slice(output);
            }
        }
        result.truncate(self.width * self.height);
        result
    }
}

#[cfg(test)]
mod tests {
    use image::GrayImage;
    use rand::RngExt;

    use super::*;
    use crate::geometry::Point;
    use crate::{seeded, simd::supported_levels, vision::resample::Sampler};

    #[test]
    fn every_level_matches_plain_interpolation() {
        let mut rng = seeded::rng(1, 0);
        for (columns, step, width) in [(1, 1.0, 5), (40, 1.0, 47), (90, 1.41, 70), (99, 1.999, 64)]
        {
            let picture = GrayImage::from_fn(columns, 20, |_, _| [rng.random()].into());
            let shrink = Shrink { step, margin: 3, width, height: 27 };
            let first = shrink.apply(Level::baseline(), &picture, columns as usize);
            assert_eq!(first.len(), width * 27);
            let (oracle, place) =
                (Sampler::new(&picture, 1.0), |at| (at as f32 - 2.5) * step - 0.5);
            for (at, got) in first.iter().enumerate() {
                let want = oracle.at(Point::new(place(at % width), place(at / width)));
                assert!(got.abs_diff(want) <= 2, "step {step} at {at}");
            }
            for level in supported_levels() {
                assert_eq!(shrink.apply(level, &picture, columns as usize), first, "{level:?}");
            }
        }
    }
}
