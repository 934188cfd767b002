//! Bilinear reading of a picture on an evenly spaced, possibly turned lattice.

use fearless_simd::{Level, Simd, dispatch, f32x16, i32x16, prelude::*};
use image::GrayImage;

use crate::geometry::Point;

const LANES: usize = 16;

/// The points `origin + across · column + down · row`.
#[derive(Debug, Clone, Copy)]
pub struct Lattice {
    pub origin: Point,
    pub across: Point,
    pub down: Point,
    pub columns: usize,
    pub rows: usize,
}

/// The picture's value at each point, row by row. Beyond the border the edge pixel repeats. A
/// picture one pixel thin has nothing to interpolate, and reads as black.
pub fn read(level: Level, picture: &GrayImage, lattice: Lattice) -> Vec<f32> {
    let len = lattice.columns * lattice.rows;
    let mut values = vec![0.0; len + LANES];
    if picture.width() > 1 && picture.height() > 1 {
        dispatch!(level, simd => fill(simd, picture, lattice, &mut values));
    }
    values.truncate(len);
    values
}

#[inline(always)]
fn fill<S: Simd>(simd: S, picture: &GrayImage, lattice: Lattice, values: &mut [f32]) {
    let (width, height) = (picture.width() as i32, picture.height() as i32);
    let upper_rows = &picture.as_raw()[..(width * (height - 1)) as usize];
    let lower_rows = &picture.as_raw()[width as usize..][..upper_rows.len()];
    let lanes = f32x16::from_fn(simd, |lane| lane as f32);
    let mut corners = vec![[0; LANES]; lattice.columns.div_ceil(LANES)];
    let mut fractions = vec![[[0.0; LANES]; 2]; corners.len()];
    for row in 0..lattice.rows {
        let start = lattice.origin + lattice.down * row as f32;
        for (block, (corners, fractions)) in corners.iter_mut().zip(&mut fractions).enumerate() {
            let columns = lanes + (block * LANES) as f32;
            let (x, across) = split(simd, columns * lattice.across.x + start.x, width);
            let (y, down) = split(simd, columns * lattice.across.y + start.y, height);
            (y * width + x).store_array(corners);
            *fractions = [across.to_array(), down.to_array()];
        }
        // Each index gives way to the four pixels around its point, packed into one number.
        for corner in corners.as_flattened_mut() {
            let at = *corner as u32 as usize;
            let pair = |rows: &[u8]| u16::from_le_bytes(rows[at..at + 2].try_into().unwrap());
            *corner = i32::from(pair(upper_rows)) | i32::from(pair(lower_rows)) << 16;
        }
        for (block, (corners, [across, down])) in corners.iter().zip(&fractions).enumerate() {
            let packed = i32x16::load_array_ref(simd, corners);
            let (a, b): (f32x16<S>, f32x16<S>) =
                ((packed & 255).to_float(), ((packed >> 8) & 255).to_float());
            let (c, d): (f32x16<S>, f32x16<S>) =
                (((packed >> 16) & 255).to_float(), ((packed >> 24) & 255).to_float());
            let across = f32x16::load_array_ref(simd, across);
            let (upper, lower) = (a + (b - a) * across, c + (d - c) * across);
            // Lanes past the row's end land on the next row, which then overwrites them.
            (upper + (lower - upper) * f32x16::load_array_ref(simd, down))
                .store_slice(&mut values[row * lattice.columns + block * LANES..][..LANES]);
        }
    }
}

/// The pixel before each place, and how far past it the place is.
#[inline(always)]
fn split<S: Simd>(simd: S, places: f32x16<S>, len: i32) -> (i32x16<S>, f32x16<S>) {
    let places = places.max(0.0).min((len - 1) as f32);
    let before = places.to_int::<i32x16<S>>().max(i32x16::splat(simd, 0)).min(len - 2);
    (before, places - before.to_float::<f32x16<S>>())
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{seeded, simd::supported_levels, vision::resample::Sampler};

    #[test]
    fn every_level_matches_plain_interpolation() {
        let mut rng = seeded::rng(1, 0);
        for (width, height, columns) in [(2, 2, 1), (9, 40, 16), (50, 31, 37)] {
            let picture = GrayImage::from_fn(width, height, |_, _| [rng.random()].into());
            let (across, down) = (Point::new(1.3, 0.4), Point::new(-0.5, 1.1));
            let origin = Point::new(-2.5, -4.2);
            let lattice = Lattice { origin, across, down, columns, rows: 45 };
            let first = read(Level::baseline(), &picture, lattice);
            assert_eq!(first.len(), columns * 45);
            let oracle = Sampler::new(&picture, 1.0);
            for (i, got) in first.iter().enumerate() {
                let point = origin + across * (i % columns) as f32 + down * (i / columns) as f32;
                assert!((got - f32::from(oracle.at(point))).abs() < 0.51, "{point:?}");
            }
            for level in supported_levels() {
                assert_eq!(read(level, &picture, lattice), first, "{level:?}");
                let nowhere = Point::new(f32::NAN, f32::INFINITY);
                read(level, &picture, Lattice { origin: nowhere, ..lattice });
            }
        }
    }
}
