//! The picture that an enrolled face keeps, from which its templates are made and remade.

use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::{DynamicImage, RgbImage};

use super::decode;
use super::face::{Face, Place};
use super::resample::luma;
use crate::Result;

const JPEG_QUALITY: u8 = 95;

#[derive(Debug, Clone, PartialEq)]
pub struct Portrait {
    /// A JPEG or a PNG, without metadata.
    pub file: Vec<u8>,
    /// Where the face is in `file`.
    pub place: Place,
}

impl Portrait {
    pub fn cut(photo: &RgbImage, place: &Place) -> Self {
        let (pixels, place) = place.cut(photo);
        let is_grey = pixels.pixels().all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]);
        let pixels = if is_grey { DynamicImage::from(luma(&pixels)) } else { pixels.into() };
        let mut file = Vec::new();
        // Aligned crops are often tiny or dark, where JPEG's error would rival the face's own texture.
        let encoded = match place {
            Place::Whole => pixels.write_with_encoder(PngEncoder::new(&mut file)),
            _ => pixels.write_with_encoder(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY)),
        };
        encoded.expect("a small 8-bit picture encodes into memory");
        Self { file, place }
    }

    pub fn face(&self) -> Result<Face> {
        Ok(Face { pixels: decode::grey(&self.file)?, place: self.place.clone() })
    }
}
