//! Puts a face's features at fixed places in a square crop.

use image::GrayImage;
use serde::{Deserialize, Serialize};

use super::face::{Face, Place};
use super::resample::{Sampler, resize};
use super::warp::warp;
use crate::geometry::{Eyes, FaceBox, Point, Similarity};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Alignment {
    /// The thesis's: turn, scale and shift until the eyes are at their places.
    Eyes,
    /// Bend the face until its 40 points are at their mean places. A face of which only the eyes
    /// are known is aligned by them.
    Warp,
}

impl Alignment {
    /// The aligned crop, `size` pixels square. A face that is a crop already is only stretched.
    pub fn apply(self, face: &Face, size: u32) -> GrayImage {
        match (&face.place, self) {
            (Place::Whole, _) => {
                resize(&face.pixels, FaceBox::whole(face.pixels.dimensions()), (size, size))
            }
            (Place::Landmarks { landmarks, .. }, Self::Warp) => warp(&face.pixels, landmarks, size),
            (Place::Eyes(eyes) | Place::Landmarks { eyes, .. }, _) => {
                by_eyes(&face.pixels, *eyes, size)
            }
        }
    }
}

/// Where the eyes lie in an aligned crop: (34.5, 46) and (76.5, 46) when it is 112 pixels square.
pub fn crop_eyes((width, height): (u32, u32)) -> Eyes {
    let at = |x: f32| {
        Point::new((x + 0.5) * width as f32 / 112.0 - 0.5, 46.5 * height as f32 / 112.0 - 0.5)
    };
    Eyes { left: at(34.5), right: at(76.5) }
}

fn by_eyes(picture: &GrayImage, eyes: Eyes, size: u32) -> GrayImage {
    let to_picture = Similarity::between(crop_eyes((size, size)), eyes);
    let sampler = Sampler::new(picture, to_picture.scale());
    let pixels = (0..size).flat_map(|y| (0..size).map(move |x| Point::new(x as f32, y as f32)));
    let (xs, ys): (Vec<_>, Vec<_>) =
        pixels.map(|pixel| to_picture.apply(pixel)).map(|at| (at.x, at.y)).unzip();
    GrayImage::from_raw(size, size, sampler.at_each(&xs, &ys)).expect("one value a pixel")
}

#[cfg(test)]
mod tests {
    use image::Luma;

    use super::*;

    #[test]
    fn the_eyes_land_at_their_places_whatever_the_size_and_tilt() {
        for (left, right) in [([300.0, 400.0], [340.0, 400.0]), ([200.0, 350.0], [500.0, 450.0])] {
            let eyes = Eyes { left: left.into(), right: right.into() };
            let photo = GrayImage::from_fn(900, 900, |x, y| {
                let near =
                    |eye| (Point::new(x as f32, y as f32) - eye).length() < eyes.distance() / 8.0;
                Luma([if near(eyes.left) { 100 } else { 200 * u8::from(near(eyes.right)) }])
            });
            let crop = Alignment::Eyes.apply(&Face::cut(&photo, &Place::Eyes(eyes)), 112);
            for (columns, want) in
                [(0..56, Point::new(34.5, 46.0)), (56..112, Point::new(76.5, 46.0))]
            {
                let (mut sum, mut mass) = (Point::default(), 0.0);
                for (x, y, pixel) in crop.enumerate_pixels().filter(|(x, ..)| columns.contains(x)) {
                    sum = sum + Point::new(x as f32, y as f32) * f32::from(pixel[0]);
                    mass += f32::from(pixel[0]);
                }
                assert!((sum * (1.0 / mass) - want).length() < 0.1, "{eyes:?}");
            }
            assert_eq!((crop[(34, 46)][0], crop[(77, 46)][0]), (100, 200));
        }
    }

    #[test]
    fn a_whole_crop_of_the_right_size_is_untouched() {
        let crop = GrayImage::from_fn(112, 112, |x, y| Luma([(x * y) as u8]));
        assert_eq!(Alignment::Eyes.apply(&Face::cut(&crop, &Place::Whole), 112), crop);
    }
}
