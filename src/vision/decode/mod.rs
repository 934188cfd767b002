//! Bytes to pixels, upright as a viewer shows them. The format is told by content, never by name.

mod jpeg;

use std::io::Cursor;

use image::metadata::Orientation;
use image::{
    DynamicImage, GrayImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbImage,
};

use super::resample::luma;
use crate::{Error, Result};

/// Above any phone's camera, the largest of which take 200 megapixels.
pub const MAX_PIXELS: u64 = 250_000_000;
const FORMATS: &str = "JPEG, PNG, WebP, GIF, BMP, TIFF or PGM";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Channels {
    Grey,
    Colour,
}

pub fn grey(bytes: &[u8]) -> Result<GrayImage> {
    Ok(match upright(bytes, Channels::Grey)? {
        DynamicImage::ImageLuma8(image) => image,
        image => luma(&image.into_rgb8()),
    })
}

pub fn colour(bytes: &[u8]) -> Result<RgbImage> {
    Ok(upright(bytes, Channels::Colour)?.into_rgb8())
}

/// `wanted` is a hint: a decoder that can skip the colour does.
fn upright(bytes: &[u8], wanted: Channels) -> Result<DynamicImage> {
    let (mut image, orientation) = match format(bytes)? {
        ImageFormat::Jpeg => jpeg::decode(bytes, wanted)?,
        format => decode_other(bytes, format)?,
    };
    image.apply_orientation(orientation);
    Ok(image)
}

fn format(bytes: &[u8]) -> Result<ImageFormat> {
    let unreadable = |message: String| Err(Error::UnreadablePicture(message));
    match image::guess_format(bytes) {
        _ if bytes.is_empty() => {
            Err(Error::Invalid(format!("the picture is empty; send a {FORMATS}")))
        }
        Ok(format) if format.reading_enabled() => Ok(format),
        _ => unreadable(format!("this is not a picture that can be read; send a {FORMATS}")),
    }
}

fn decode_other(bytes: &[u8], format: ImageFormat) -> Result<(DynamicImage, Orientation)> {
    let damaged = |cause: ImageError| {
        Error::UnreadablePicture(format!("the picture cannot be read: {cause}"))
    };
    let mut decoder =
        ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(damaged)?;
    check_size(decoder.dimensions())?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok((DynamicImage::from_decoder(decoder).map_err(damaged)?, orientation))
}

fn check_size((width, height): (u32, u32)) -> Result<()> {
    match u64::from(width) * u64::from(height) {
        0 => Err(Error::UnreadablePicture("the picture has no pixels".into())),
        1..=MAX_PIXELS => Ok(()),
        _ => Err(Error::TooLarge(format!(
            "the picture is {width}×{height} and the limit is {} megapixels; scale it down",
            MAX_PIXELS / 1_000_000
        ))),
    }
}
