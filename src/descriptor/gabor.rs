//! A small bank of Gabor filters.

use std::f64::consts::{PI, TAU};

use image::GrayImage;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::require_within;
use crate::simd::{Level, blur};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GaborBank {
    /// Spread evenly over half a turn, the first answering to upright stripes.
    pub orientations: u32,
    /// Each has twice the wavelength of the one before.
    pub scales: u32,
    /// Of the finest scale, in pixels.
    pub wavelength: u32,
}

impl GaborBank {
    pub const SMALL: Self = Self { orientations: 4, scales: 1, wavelength: 8 };

    pub fn bands(self) -> usize {
        (self.orientations * self.scales) as usize
    }

    pub(super) fn check(self) -> Result<()> {
        require_within("orientations", self.orientations, 1..=8)?;
        require_within("scales", self.scales, 1..=3)?;
        require_within("wavelength", self.wavelength, 3..=16)
    }

    /// The magnitude of one band's response, on a scale of its own that keeps the pixels' order.
    ///
    /// A Gabor filter is a Gaussian times a wave. Multiplying the picture by the wave and then
    /// blurring gives the same magnitude, and the blur is separable.
    pub fn response(self, picture: &GrayImage, band: usize) -> GrayImage {
        let (scale, orientation) =
            (band as u32 / self.orientations, band as u32 % self.orientations);
        let wavelength = f64::from(self.wavelength << scale);
        let (down, across) = (PI * f64::from(orientation) / f64::from(self.orientations)).sin_cos();
        let wave = |len: u32, pace: f64| {
            let phases = (0..len).map(|at| (TAU * pace * f64::from(at) / wavelength).sin_cos());
            Vec::from_iter(phases.map(|(sin, cos)| (sin as f32, cos as f32)))
        };
        let (columns, rows) = (wave(picture.width(), across), wave(picture.height(), down));
        let total: u64 = picture.iter().map(|&grey| u64::from(grey)).sum();
        let mean = (total as f64 / picture.len() as f64) as f32;

        let (mut real, mut imaginary) = (Vec::new(), Vec::new());
        for (row, &(sin_y, cos_y)) in picture.chunks_exact(columns.len()).zip(&rows) {
            let pixels = || row.iter().map(|&grey| f32::from(grey) - mean).zip(&columns);
            real.extend(pixels().map(|(value, (sin, cos))| value * (cos * cos_y - sin * sin_y)));
            imaginary
                .extend(pixels().map(|(value, (sin, cos))| value * (sin * cos_y + cos * sin_y)));
        }
        let [real, imaginary] = [real, imaginary].map(|mut part| {
            clear_edge(&mut part, columns.len());
            blur::gaussian(Level::new(), &part, columns.len(), wavelength as f32 / 2.0)
        });
        // The root of the magnitude leaves weak responses enough of the 256 levels.
        let root = |(a, b): (&f32, &f32)| (a * a + b * b).sqrt().sqrt();
        let roots: Vec<f32> = real.iter().zip(&imaginary).map(root).collect();
        let gain = 255.0 / roots.iter().copied().fold(f32::EPSILON, f32::max);
        let levels = roots.iter().map(|root| (root * gain + 0.5) as u8).collect();
        GrayImage::from_raw(picture.width(), picture.height(), levels).expect("one value a pixel")
    }
}

/// The blur repeats the edge pixel, which would continue the wave with its phase standing still.
fn clear_edge(values: &mut [f32], width: usize) {
    let last_row = values.len() - width;
    values[..width].fill(0.0);
    values[last_row..].fill(0.0);
    values.chunks_exact_mut(width).for_each(|row| (row[0], row[width - 1]) = (0.0, 0.0));
}

#[cfg(test)]
mod tests {
    use image::Luma;

    use super::*;

    #[test]
    fn each_band_answers_to_its_own_stripes() {
        let bank = GaborBank { orientations: 4, scales: 2, wavelength: 4 };
        // A row of patches, each striped for one band.
        let picture = GrayImage::from_fn(8 * 32, 32, |x, y| {
            let (angle, wavelength) = (PI * f64::from(x / 32 % 4) / 4.0, f64::from(4 << (x / 128)));
            let along = f64::from(x) * angle.cos() + f64::from(y) * angle.sin();
            Luma([(128.0 + 100.0 * (TAU * along / wavelength).sin()) as u8])
        });
        for band in 0..8 {
            let response = bank.response(&picture, band as usize);
            for patch in 0..8 {
                let level = response[(32 * patch + 16, 16)][0];
                assert!(if patch == band { level > 240 } else { level < 160 }, "{band}, {patch}");
            }
        }
    }

    #[test]
    fn a_flat_picture_gives_no_response() {
        let flat = GrayImage::from_pixel(16, 16, Luma([77]));
        assert!(GaborBank::SMALL.response(&flat, 1).iter().all(|&level| level == 0));
    }
}
