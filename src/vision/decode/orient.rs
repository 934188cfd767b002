//! Applying an EXIF orientation. Phones store every upright photo on its side, so this is a hot path.

use fast_transpose::{FlipMode, FlopMode, transpose_plane, transpose_rgb};
use image::imageops::{flip_horizontal_in_place, flip_vertical_in_place, rotate180_in_place};
use image::{ImageBuffer, Pixel, metadata::Orientation};

pub(super) fn upright<P: Pixel<Subpixel = u8> + 'static>(
    mut image: ImageBuffer<P, Vec<u8>>,
    orientation: Orientation,
) -> ImageBuffer<P, Vec<u8>> {
    match orientation {
        Orientation::NoTransforms => {}
        Orientation::FlipHorizontal => flip_horizontal_in_place(&mut image),
        Orientation::FlipVertical => flip_vertical_in_place(&mut image),
        Orientation::Rotate180 => rotate180_in_place(&mut image),
        Orientation::Rotate90 => return transposed(&image, FlipMode::Flip, FlopMode::Flop),
        Orientation::Rotate90FlipH => return transposed(&image, FlipMode::NoFlip, FlopMode::Flop),
        Orientation::Rotate270 => return transposed(&image, FlipMode::NoFlip, FlopMode::NoFlop),
        Orientation::Rotate270FlipH => return transposed(&image, FlipMode::Flip, FlopMode::NoFlop),
    }
    image
}

fn transposed<P: Pixel<Subpixel = u8>>(
    image: &ImageBuffer<P, Vec<u8>>,
    flip: FlipMode,
    flop: FlopMode,
) -> ImageBuffer<P, Vec<u8>> {
    let (width, height, channels) =
        (image.width() as usize, image.height() as usize, usize::from(P::CHANNEL_COUNT));
    let transpose = if channels == 1 { transpose_plane } else { transpose_rgb };
    let mut turned = ImageBuffer::new(image.height(), image.width());
    transpose(image, width * channels, &mut turned, height * channels, width, height, flip, flop)
        .expect("both buffers fit their sizes");
    turned
}

#[cfg(test)]
mod tests {
    use image::{DynamicImage, Rgb, RgbImage};

    use super::*;
    use crate::vision::resample::luma;

    #[test]
    fn every_orientation_matches_the_plain_one_at_every_size() {
        for (width, height) in [(1, 1), (1, 9), (5, 3), (16, 16), (37, 70)] {
            let colour = RgbImage::from_fn(width, height, |x, y| {
                Rgb([x as u8 * 5, y as u8 * 3, (x * y) as u8])
            });
            for orientation in (1..=8).filter_map(Orientation::from_exif) {
                let mut want = DynamicImage::from(colour.clone());
                want.apply_orientation(orientation);
                let want = want.into_rgb8();
                assert!(
                    upright(colour.clone(), orientation) == want,
                    "{orientation:?}, {width}×{height}"
                );
                assert!(
                    upright(luma(&colour), orientation) == luma(&want),
                    "grey {orientation:?}, {width}×{height}"
                );
            }
        }
    }
}
