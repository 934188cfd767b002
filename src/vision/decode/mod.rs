//! Bytes to pixels, upright as a viewer shows them. The format is told by content, never by name.

mod format;
mod jpeg;
mod orient;
mod other;

use image::{GrayImage, ImageFormat, RgbImage, buffer::ConvertBuffer, metadata::Orientation};

use super::resample::luma;
use crate::{Error, Result};

/// Above any phone's camera, the largest of which take 200 megapixels.
pub const MAX_PIXELS: u64 = 210_000_000;
/// JPEG's own limit.
pub const MAX_SIDE: u32 = 65_535;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channels {
    Grey,
    Colour,
}

/// A picture as its decoder gives it.
enum Pixels {
    Grey(GrayImage),
    Colour(RgbImage),
}

/// What is known of a picture before any of it is decoded.
struct Header {
    pixels: usize,
    /// The most that its decoder holds at once.
    decoder_bytes: usize,
}

pub fn grey(file: &[u8]) -> Result<GrayImage> {
    let (pixels, orientation) = decode(file, Channels::Grey)?;
    let stored = match pixels {
        Pixels::Grey(image) => image,
        Pixels::Colour(image) => luma(&image),
    };
    Ok(orient::upright(stored, orientation))
}

pub fn colour(file: &[u8]) -> Result<RgbImage> {
    Ok(match decode(file, Channels::Colour)? {
        (Pixels::Grey(image), orientation) => orient::upright(image, orientation).convert(),
        (Pixels::Colour(image), orientation) => orient::upright(image, orientation),
    })
}

/// The most bytes that decoding `file` and searching it for faces hold at once. Only the header is
/// read, and a picture past the limits is refused.
pub fn memory_needed(file: &[u8], channels: Channels) -> Result<usize> {
    let header = match format::of(file)? {
        ImageFormat::Jpeg => jpeg::header(file, channels)?,
        format => other::header(file, format)?,
    };
    // Turning a picture upright copies it, and the search's smaller copies add up to less.
    let upright = header.pixels * if channels == Channels::Grey { 2 } else { 6 };
    Ok(header.decoder_bytes.max(upright))
}

/// `wanted` is a hint: a decoder that can skip the colour does.
fn decode(file: &[u8], wanted: Channels) -> Result<(Pixels, Orientation)> {
    match format::of(file)? {
        ImageFormat::Jpeg => jpeg::decode(file, wanted),
        format => other::decode(file, format),
    }
}

/// The number of pixels, if it is within the limits.
fn checked_pixels((width, height): (u32, u32)) -> Result<usize> {
    match u64::from(width) * u64::from(height) {
        0 => Err(Error::UnreadablePicture("the picture has no pixels".into())),
        pixels @ 1..=MAX_PIXELS if width.max(height) <= MAX_SIDE => Ok(pixels as usize),
        _ => Err(Error::TooLarge(format!(
            "the picture is {width}×{height}, and the limits are {} megapixels and {MAX_SIDE} a side; scale it down",
            MAX_PIXELS / 1_000_000
        ))),
    }
}
