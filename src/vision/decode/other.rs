//! Every format but JPEG.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage};

use super::{Header, Pixels, checked_pixels};
use crate::{Error, Result};

fn open(file: &[u8], format: ImageFormat) -> Result<(impl ImageDecoder, usize)> {
    let decoder =
        ImageReader::with_format(Cursor::new(file), format).into_decoder().map_err(unreadable)?;
    let pixels = checked_pixels(decoder.dimensions())?;
    Ok((decoder, pixels))
}

pub(super) fn header(file: &[u8], format: ImageFormat) -> Result<Header> {
    let (decoder, pixels) = open(file, format)?;
    // Most decoders fill a buffer of their own first, and then it is converted to 8-bit colour.
    Ok(Header { pixels, decoder_bytes: 2 * decoder.total_bytes() as usize + 3 * pixels })
}

pub(super) fn decode(file: &[u8], format: ImageFormat) -> Result<(Pixels, Orientation)> {
    let (mut decoder, _) = open(file, format)?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let image = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    let pixels = match image.color() {
        kind if kind.has_alpha() => Pixels::Colour(on_white(image)),
        kind if kind.has_color() => Pixels::Colour(image.into_rgb8()),
        _ => Pixels::Grey(image.into_luma8()),
    };
    Ok((pixels, orientation))
}

/// What lies under a transparent pixel is arbitrary, and may be a face that was cut out on purpose.
fn on_white(image: DynamicImage) -> RgbImage {
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image[(x, y)].0.map(u32::from);
        Rgb([red, green, blue]
            .map(|value| ((value * alpha + 255 * (255 - alpha) + 127) / 255) as u8))
    })
}

fn unreadable(cause: ImageError) -> Error {
    match cause {
        ImageError::Limits(_) => {
            Error::TooLarge("the picture is too large to decode; scale it down".into())
        }
        ImageError::Unsupported(cause) => {
            Error::UnreadablePicture(format!("{cause}; save it as a plain JPEG or PNG"))
        }
        // A decoder's own message may quote the file, so only so much of it is kept.
        cause => Error::UnreadablePicture(format!(
            "the picture is damaged or cut off: {:.200}",
            cause.to_string()
        )),
    }
}
