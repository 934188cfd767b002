//! Light normalisation.

use std::sync::LazyLock;

use image::GrayImage;
use serde::{Deserialize, Serialize};

use crate::simd::contrast::{self, Steps};
use crate::simd::{Level, blur, whole};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Light {
    Unchanged,
    /// Only a slight blur (σ = 0.8), which keeps noise out of the codes.
    Smoothed,
    /// Gamma 0.2, a difference of Gaussians (σ = 1 and 2), then contrast equalisation
    /// (Tan and Triggs, 2007).
    TanTriggs,
}

impl Light {
    pub fn normalise(self, crop: &GrayImage) -> GrayImage {
        match self {
            Self::Unchanged => crop.clone(),
            Self::Smoothed => smoothed(crop),
            Self::TanTriggs => tan_triggs(crop, Steps::Even),
        }
    }

    /// For codes, which only compare pixels: the same order as [`Self::normalise`] gives, with
    /// fewer ties. Even steps would round the texture in a shadow to one value.
    pub fn normalise_for_codes(self, crop: &GrayImage) -> GrayImage {
        if self == Self::TanTriggs {
            tan_triggs(crop, Steps::FineNearZero)
        } else {
            self.normalise(crop)
        }
    }
}

fn smoothed(crop: &GrayImage) -> GrayImage {
    let tones: Vec<f32> = crop.iter().map(|&tone| tone.into()).collect();
    let blurred = blur::gaussian(Level::new(), &tones, crop.width() as usize, 0.8);
    let rounded = blurred.iter().map(|&tone| whole(tone) as u8).collect();
    GrayImage::from_raw(crop.width(), crop.height(), rounded).expect("one value a pixel")
}

fn tan_triggs(crop: &GrayImage, steps: Steps) -> GrayImage {
    static GAMMA: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|grey| (grey as f64).powf(0.2) as f32));
    let (level, width, gamma) = (Level::new(), crop.width() as usize, &*GAMMA);
    let compressed: Vec<f32> = crop.iter().map(|&grey| gamma[usize::from(grey)]).collect();
    let mut band = blur::gaussian(level, &compressed, width, 1.0);
    let shading = blur::gaussian(level, &compressed, width, 2.0);
    band.iter_mut().zip(shading).for_each(|(detail, shade)| *detail -= shade);
    GrayImage::from_raw(crop.width(), crop.height(), contrast::equalise(level, &band, steps))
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
        let (dim, bright) =
            (Light::TanTriggs.normalise(&lit(1)), Light::TanTriggs.normalise(&lit(2)));
        assert!(dim.iter().zip(bright.iter()).all(|(a, b)| a.abs_diff(*b) <= 1));
        assert!(dim.iter().max().unwrap() - dim.iter().min().unwrap() > 50);
    }

    #[test]
    fn codes_see_the_same_order_with_fewer_ties_in_faint_texture() {
        let texture = |x: u32, y: u32| (x * x + 7 * y * y + x * y) % if x < 16 { 3 } else { 100 };
        let crop = GrayImage::from_fn(64, 64, |x, y| Luma([100 + texture(x, y) as u8]));
        let even = Light::TanTriggs.normalise(&crop);
        let fine = Light::TanTriggs.normalise_for_codes(&crop);
        let mut pairs = Vec::from_iter(even.iter().zip(fine.iter()));
        pairs.sort();
        assert!(pairs.is_sorted_by_key(|(_, fine)| *fine));
        let ties = |picture: &GrayImage| {
            (0..8 * 64).filter(|i| picture[(i % 8, i / 8)] == picture[(i % 8 + 1, i / 8)]).count()
        };
        assert!(2 * ties(&fine) < ties(&even), "{} and {}", ties(&fine), ties(&even));
    }

    #[test]
    fn a_flat_picture_stays_flat() {
        for grey in 0..=255 {
            assert!(
                tan_triggs(&GrayImage::from_pixel(8, 8, Luma([grey])), Steps::FineNearZero)
                    .iter()
                    .all(|&value| value == 128)
            );
        }
    }
}
