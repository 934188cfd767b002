//! Reading a picture at other sizes and between its pixels.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8, U8x3};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use image::{GrayImage, ImageBuffer, Luma, Pixel, Rgb, RgbImage};

use crate::geometry::{FaceBox, Point};
use crate::simd::{Level, blur, scattered};

/// The two kinds of pixel that Lineament works with.
pub trait Resizable: Pixel<Subpixel = u8> + 'static {
    type Packed: PixelTrait;
}

impl Resizable for Luma<u8> {
    type Packed = U8;
}

impl Resizable for Rgb<u8> {
    type Packed = U8x3;
}

/// Stretches `region` of `image` to `size`, filtering so that shrinking does not alias.
pub fn resize<P: Resizable>(
    image: &ImageBuffer<P, Vec<u8>>,
    region: FaceBox,
    (width, height): (u32, u32),
) -> ImageBuffer<P, Vec<u8>> {
    const SIZED: &str = "an image's buffer fits its size";
    let mut resized = ImageBuffer::new(width, height);
    let source =
        TypedImageRef::<P::Packed>::from_buffer(image.width(), image.height(), image).expect(SIZED);
    let mut target = TypedImage::from_buffer(width, height, &mut resized).expect(SIZED);
    let options = ResizeOptions::new()
        .resize_alg(ResizeAlg::Convolution(FilterType::Bilinear))
        .crop(region.x.into(), region.y.into(), region.width.into(), region.height.into());
    Resizer::new()
        .resize_typed(&source, &mut target, &options)
        .expect("the region is in the image");
    resized
}

/// Where a point of the source lands in what [`resize`] makes of it.
pub fn resized_point(point: Point, region: FaceBox, (width, height): (u32, u32)) -> Point {
    let along = |value: f32, start: u32, from: u32, to: u32| {
        (value - start as f32 + 0.5) * to as f32 / from as f32 - 0.5
    };
    Point::new(
        along(point.x, region.x, region.width, width),
        along(point.y, region.y, region.height, height),
    )
}

/// Grey as JPEG defines it (BT.601), so that a photo is equally grey in every format.
pub fn luma(image: &RgbImage) -> GrayImage {
    let grey = image.as_chunks::<3>().0.iter().map(|&[r, g, b]| {
        ((19_595 * u32::from(r) + 38_470 * u32::from(g) + 7_471 * u32::from(b) + 32_768) >> 16)
            as u8
    });
    GrayImage::from_raw(image.width(), image.height(), grey.collect()).expect("one value a pixel")
}

/// A grey picture to be read between its pixels.
pub struct Sampler {
    values: Vec<f32>,
    width: usize,
    height: usize,
}

impl Sampler {
    /// Prepares for samples `spacing` pixels apart, first removing the detail that they would alias.
    pub fn new(image: &GrayImage, spacing: f32) -> Self {
        let (width, height) = (image.width() as usize, image.height() as usize);
        let mut values: Vec<f32> = image.iter().copied().map(f32::from).collect();
        let sigma = 0.5 * (spacing * spacing - 1.0).max(0.0).sqrt();
        if sigma > 0.25 {
            values = blur::gaussian(Level::new(), &values, width, sigma);
        }
        Self { values, width, height }
    }

    /// [`Self::at`] each of the places whose coordinates these are.
    pub fn at_each(&self, xs: &[f32], ys: &[f32]) -> Vec<u8> {
        scattered::read(Level::new(), &self.values, self.width, xs, ys)
    }

    /// The bilinear value at `point`. Beyond the border the edge pixel repeats.
    #[inline]
    pub fn at(&self, point: Point) -> u8 {
        let split = |value: f32, len: usize| {
            let value = value.max(0.0).min((len - 1) as f32);
            let before = value as u32 as usize;
            (before, (before + 1).min(len - 1), value - before as f32)
        };
        let ((left, right, across), (top, bottom, down)) =
            (split(point.x, self.width), split(point.y, self.height));
        let row = |y: usize| {
            let (a, b) = (self.values[y * self.width + left], self.values[y * self.width + right]);
            a + (b - a) * across
        };
        let (upper, lower) = (row(top), row(bottom));
        (upper + (lower - upper) * down + 0.5) as u8
    }
}
