//! Spoilt pictures, painted otherwise than those that the model was trained on.

use image::{Rgb, RgbImage, imageops};
use lineament::geometry::{Eyes, FaceBox, Point, Similarity};
use lineament::vision::resample::resize;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Spoil {
    None,
    /// Until the eyes are this many pixels apart, and enlarged again.
    Shrunk(u8),
    Masked,
    Sunglasses,
    Overexposed,
    /// Checked cloth from the nose down, unlike any mask that training paints.
    Scarf,
}

impl Spoil {
    pub const ALL: [Self; 5] =
        [Self::Shrunk(12), Self::Shrunk(8), Self::Masked, Self::Sunglasses, Self::Overexposed];

    pub fn apply(self, mut picture: RgbImage, eyes: Eyes) -> RgbImage {
        let (width, height) = picture.dimensions();
        match self {
            Self::None => {}
            Self::Shrunk(distance) => {
                let shrunk = |len| (len as f32 * f32::from(distance) / eyes.distance()) as u32;
                let whole = FaceBox::whole((width, height));
                let small = resize(&picture, whole, (shrunk(width), shrunk(height)));
                return imageops::resize(&small, width, height, imageops::FilterType::CatmullRom);
            }
            Self::Masked => paint(&mut picture, eyes, [170, 205, 235], |x, y| {
                y > 0.35 + 0.1 * x && x < 1.0 - 0.15 * (y - 0.45) && y < 1.85 - 0.53 * x
            }),
            Self::Sunglasses => paint(&mut picture, eyes, [15; 3], |x, y| {
                ((x - 0.5) / 0.42).hypot(y / 0.3) < 1.0 || (x < 1.1 && (y + 0.1).abs() < 0.04)
            }),
            Self::Scarf => {
                paint(&mut picture, eyes, [90; 3], |x, y| x < 1.4 && y > 0.55 - 0.1 * x);
                paint(&mut picture, eyes, [190; 3], |x, y| {
                    let stripes = |along: f32| (5.0 * along).rem_euclid(2.0) < 1.0;
                    x < 1.4 && y > 0.55 && stripes(x + y) != stripes(x - y)
                });
            }
            Self::Overexposed => picture.iter_mut().for_each(|tone| *tone = tone.saturating_mul(2)),
        }
        picture
    }
}

/// `covers` takes how far aside and down a pixel is from between the eyes, in eye distances.
fn paint(picture: &mut RgbImage, eyes: Eyes, colour: [u8; 3], covers: fn(f32, f32) -> bool) {
    let unit = Eyes { left: Point::new(-0.5, 0.0), right: Point::new(0.5, 0.0) };
    let to_face = Similarity::between(eyes, unit);
    for (x, y, pixel) in picture.enumerate_pixels_mut() {
        let at = to_face.apply(Point::new(x as f32, y as f32));
        if covers(at.x.abs(), at.y) {
            *pixel = Rgb(colour);
        }
    }
}
