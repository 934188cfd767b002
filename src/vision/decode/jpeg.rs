//! JPEG, decoded straight to grey where that is all that is needed.

use image::ImageBuffer;
use image::metadata::Orientation;
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use super::{Channels, Header, Pixels, checked_pixels};
use crate::{Error, Result};

const END: &[u8] = b"\xFF\xD9";

struct Opened<'a> {
    decoder: JpegDecoder<ZCursor<&'a [u8]>>,
    size: (u32, u32),
    pixels: usize,
    output: ColorSpace,
}

fn open(file: &[u8], wanted: Channels) -> Result<Opened<'_>> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options);
    decoder.decode_headers().map_err(unreadable)?;
    let info = decoder.info().expect("the headers are decoded");
    let size = (u32::from(info.width), u32::from(info.height));
    let output = match (decoder.input_colorspace(), wanted) {
        (Some(ColorSpace::Luma), _) | (Some(ColorSpace::YCbCr), Channels::Grey) => ColorSpace::Luma,
        _ => ColorSpace::RGB,
    };
    // Strict only from here on: a header may have harmless quirks, but scan data must not run out.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(output));
    Ok(Opened { decoder, size, pixels: checked_pixels(size)?, output })
}

pub(super) fn header(file: &[u8], wanted: Channels) -> Result<Header> {
    let Opened { decoder, pixels, output, .. } = open(file, wanted)?;
    // A progressive file's 16-bit coefficients are all held until its last scan.
    let coefficients = match (decoder.buffers_all_coefficients(), decoder.input_colorspace()) {
        (Some(true), Some(input)) => 2 * input.num_components(),
        _ => 0,
    };
    Ok(Header { pixels, decoder_bytes: pixels * (coefficients + output.num_components() + 1) })
}

pub(super) fn decode(file: &[u8], wanted: Channels) -> Result<(Pixels, Orientation)> {
    let Opened { mut decoder, size: (width, height), output, .. } = open(file, wanted)?;
    let values = match decoder.decode() {
        // A single scan shows by itself whether it is whole, so it needs no end marker.
        Err(cause)
            if cause.is_recoverable_eof()
                && decoder.buffers_all_coefficients() == Some(false)
                && !file.ends_with(END) =>
        {
            return decode(&[file, END].concat(), wanted);
        }
        values => values.map_err(unreadable)?,
    };
    let pixels = match output {
        ColorSpace::Luma => ImageBuffer::from_raw(width, height, values).map(Pixels::Grey),
        _ => ImageBuffer::from_raw(width, height, values).map(Pixels::Colour),
    };
    let pixels = pixels.ok_or_else(|| unreadable(DecodeErrors::FormatStatic("too few pixels")))?;
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    Ok((pixels, orientation.unwrap_or(Orientation::NoTransforms)))
}

fn unreadable(cause: DecodeErrors) -> Error {
    Error::UnreadablePicture(if cause.is_recoverable_eof() {
        "the JPEG is cut off before its end; send the whole file".into()
    } else {
        format!(
            "the JPEG is damaged: {}; send it unchanged (with curl, --data-binary and not -d)",
            cause.to_string().trim()
        )
    })
}
