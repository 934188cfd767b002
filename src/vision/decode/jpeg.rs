//! JPEG, decoded straight to grey where that is all that is needed.

use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use super::{Channels, check_size};
use crate::{Error, Result};

pub(super) fn decode(bytes: &[u8], wanted: Channels) -> Result<(DynamicImage, Orientation)> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    // This makes running out of scan data an error, without strict mode's refusal of harmless quirks.
    decoder.set_incremental_mode(true);
    decoder.decode_headers().map_err(unreadable)?;
    let info = decoder.info().expect("the headers are decoded");
    let (width, height) = (u32::from(info.width), u32::from(info.height));
    check_size((width, height))?;

    let output = match (decoder.input_colorspace(), wanted) {
        (Some(ColorSpace::Luma), _) | (Some(ColorSpace::YCbCr), Channels::Grey) => ColorSpace::Luma,
        _ => ColorSpace::RGB,
    };
    decoder.set_options(options.jpeg_set_out_colorspace(output));
    let pixels = decoder.decode().map_err(unreadable)?;
    let image = match output {
        ColorSpace::Luma => {
            ImageBuffer::from_raw(width, height, pixels).map(DynamicImage::ImageLuma8)
        }
        _ => ImageBuffer::from_raw(width, height, pixels).map(DynamicImage::ImageRgb8),
    };
    let image = image.ok_or_else(|| unreadable(DecodeErrors::FormatStatic("too few pixels")))?;
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    Ok((image, orientation.unwrap_or(Orientation::NoTransforms)))
}

fn unreadable(cause: DecodeErrors) -> Error {
    Error::UnreadablePicture(if cause.is_recoverable_eof() {
        "the JPEG is cut off before its end; send the whole file".into()
    } else {
        format!("the JPEG is damaged: {}", cause.to_string().trim())
    })
}
