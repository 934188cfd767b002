//! Which format a file is, and what to do about one that is not read.

use image::ImageFormat;

use crate::{Error, Result};

const READ: &str = "JPEG, PNG, WebP, GIF, BMP, TIFF or PGM";

pub(super) fn of(file: &[u8]) -> Result<ImageFormat> {
    if file.is_empty() {
        return Err(Error::Invalid(format!("the picture is empty; send a {READ}")));
    }
    if let Some(format) = image::guess_format(file).ok().filter(ImageFormat::reading_enabled) {
        return Ok(format);
    }
    Err(Error::UnreadablePicture(match unread_format(file) {
        Some("HEIC") => {
            "this is a HEIC picture, which is not read; convert it to JPEG, or set the iPhone's \
                         camera to Formats > Most Compatible"
                .into()
        }
        Some(name) => format!("this is {name}, which is not read; convert it to JPEG or PNG"),
        None if file.iter().take(1_000).all(u8::is_ascii) => {
            format!(
                "this is text, and not a picture that can be read; send the bytes of a {READ} (with curl, --data-binary @FILE), or base64 inside JSON"
            )
        }
        None => format!("this is not a picture that can be read; send a {READ}"),
    }))
}

/// The formats that people take for ordinary pictures.
fn unread_format(file: &[u8]) -> Option<&'static str> {
    if file.get(4..8) == Some(b"ftyp") {
        let brands = || file[8..].as_chunks::<4>().0.iter().take(12);
        return Some(match () {
            () if brands().any(|brand| brand.starts_with(b"avi")) => "an AVIF picture",
            () if brands().any(|brand| brand.starts_with(b"hei") || brand == b"mif1") => "HEIC",
            () => "a video",
        });
    }
    let signatures: [(&[u8], _); 3] =
        [(b"\xFF\x0A", "JPEG XL"), (b"\0\0\0\x0CJXL ", "JPEG XL"), (b"%PDF", "a PDF")];
    signatures.into_iter().find(|(start, _)| file.starts_with(start)).map(|(_, name)| name)
}
