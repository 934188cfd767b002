//! A picture at full size, half size, quarter size and so on, so that reading it at any scale costs
//! only the pixels that are wanted.

use image::GrayImage;

use crate::geometry::{Point, Similarity};
use crate::simd::lattice::{self, Lattice};
use crate::simd::{Level, halve::halve};

/// Nothing is halved to less than this.
const MIN_SIDE: u32 = 8;
/// Samples may lie as close as this, in pixels of the octave that they are read from.
const MIN_SPACING: f32 = 0.8;

/// The darkest tone of a clear picture.
const USUAL_BLACK: u8 = 10;

pub struct Octaves<'a> {
    full: &'a GrayImage,
    halves: Vec<GrayImage>,
    haze: u8,
}

impl<'a> Octaves<'a> {
    pub fn new(full: &'a GrayImage) -> Self {
        let half = |picture: &GrayImage| {
            let (width, height) = (picture.width() / 2, picture.height() / 2);
            (width.min(height) >= MIN_SIDE).then(|| {
                let pixels = halve(Level::new(), picture, picture.width() as usize);
                GrayImage::from_raw(width, height, pixels).expect("one value a block")
            })
        };
        Self { full, halves: std::iter::successors(half(full), half).collect(), haze: 0 }
    }

    /// Measures [`Self::haze`]. Training does not, so that it also meets hazy faces in clear pictures.
    pub fn measuring_haze(self) -> Self {
        let darkest = self.within(2.0).0.iter().fold(u8::MAX, |darkest, &tone| darkest.min(tone));
        Self { haze: darkest.saturating_sub(USUAL_BLACK), ..self }
    }

    /// How far fog, glare or an infrared lamp has lifted the picture's black.
    pub fn haze(&self) -> u8 {
        self.haze
    }

    pub fn dimensions(&self) -> (u32, u32) {
        self.full.dimensions()
    }

    /// The smallest octave that is shrunk at most `limit` times, and how many times it is.
    pub fn within(&self, limit: f32) -> (&GrayImage, f32) {
        match (limit as u32).max(1).ilog2().min(self.halves.len() as u32) {
            0 => (self.full, 1.0),
            octave => (&self.halves[octave as usize - 1], (1 << octave) as f32),
        }
    }

    /// The values on a lattice that is given in pixels of the full picture.
    pub fn read(&self, lattice: Lattice) -> Vec<f32> {
        let (octave, shrunk) = self.within(lattice.across.length() / MIN_SPACING);
        let (corner, scale) = (Point::new(0.5, 0.5), 1.0 / shrunk);
        let origin = (lattice.origin + corner) * scale - corner;
        let (across, down) = (lattice.across * scale, lattice.down * scale);
        lattice::read(Level::new(), octave, Lattice { origin, across, down, ..lattice })
    }

    /// A square crop, whose pixels `to_picture` takes to those of the full picture.
    pub fn crop(&self, to_picture: Similarity, side: usize) -> Vec<f32> {
        let (origin, across) = (to_picture.shift, to_picture.axis);
        let down = to_picture.turn(Point::new(0.0, 1.0));
        self.read(Lattice { origin, across, down, columns: side, rows: side })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_octave_puts_a_point_at_the_same_place() {
        let ramp = GrayImage::from_fn(255, 201, |x, _| [x as u8].into());
        let octaves = Octaves::new(&ramp);
        for spacing in [0.5, 2.0, 5.0, 9.0, 30.0] {
            let to_picture =
                Similarity { axis: Point::new(spacing, 0.0), shift: Point::new(70.0, 50.0) };
            let crop = octaves.crop(to_picture, 2);
            assert!((crop[3] - (70.0 + spacing)).abs() <= 0.5, "{spacing}: {crop:?}");
        }
    }
}
