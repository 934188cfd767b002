//! Light normalisation.

use std::sync::LazyLock;

use image::GrayImage;
use serde::{Deserialize, Serialize};

use crate::simd::{Level, blur, contrast};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Light {
    Unchanged,
    /// Gamma 0.2, a difference of Gaussians (σ = 1 and 2), then contrast equalisation
    /// (Tan and Triggs, 2007).
    TanTriggs,
}

impl Light {
    pub fn normalise(self, crop: &GrayImage) -> GrayImage {
        match self {
            Self::Unchanged => crop.clone(),
            Self::TanTriggs => tan_triggs(crop),
        }
    }
}

fn tan_triggs(crop: &GrayImage) -> GrayImage {
    static GAMMA: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|grey| (grey as f64).powf(0.2) as f32));
    let (level, width, gamma) = (Level::new(), crop.width() as usize, &*GAMMA);
    let compressed: Vec<f32> = crop.iter().map(|&grey| gamma[usize::from(grey)]).collect();
    let mut band = blur::gaussian(level, &compressed, width, 1.0);
    let shading = blur::gaussian(level, &compressed, width, 2.0);
    band.iter_mut().zip(shading).for_each(|(detail, shade)| *detail -= shade);
    GrayImage::from_raw(crop.width(), crop.height(), contrast::equalise(level, &band))
        .expect("one value a pixel")
}

#[cfg(test)]
mod tests {
    use image::Luma;

    use super::*;

    #[test]
    fn halving_the_light_changes_next_to_nothing() {
        let lit = |gain: u32| {
            GrayImage::from_fn(64, 64, |x, y| Luma([((20 + (x * x + 7 * y) % 100) * gain) as u8]))
        };
        let (dim, bright) = (tan_triggs(&lit(1)), tan_triggs(&lit(2)));
        assert!(dim.iter().zip(bright.iter()).all(|(a, b)| a.abs_diff(*b) <= 1));
        assert!(dim.iter().max().unwrap() - dim.iter().min().unwrap() > 50);
    }

    #[test]
    fn a_flat_picture_stays_flat() {
        for grey in 0..=255 {
            assert!(
                tan_triggs(&GrayImage::from_pixel(8, 8, Luma([grey])))
                    .iter()
                    .all(|&value| value == 128)
            );
        }
    }
}
