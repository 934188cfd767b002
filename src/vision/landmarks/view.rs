//! What a face looks like about its landmarks, as numbers.

use serde::{Deserialize, Serialize};

use crate::error::require_within;
use crate::geometry::{Eyes, Landmarks, Point, Similarity};
use crate::simd::{Level, orientations};
use crate::vision::octaves::Octaves;
use crate::{Error, Result};

/// The side of the crop, in eye distances.
const SPAN: f32 = 3.8;
/// How much one eye distance between a landmark and its usual place counts for.
const SHAPE_UNIT: f32 = 2_000.0;

/// The average face, with its eyes at [`MeanShape::EYES`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct MeanShape(pub Landmarks);

impl MeanShape {
    /// One unit apart, and placed so that the origin is the middle of the landmarks' extent.
    pub const EYES: Eyes = Eyes { left: Point::new(-0.5, -0.52), right: Point::new(0.5, -0.52) };

    /// The average face, moved to have these eyes.
    pub fn at(&self, eyes: Eyes) -> Landmarks {
        let to_picture = Similarity::between(Self::EYES, eyes);
        self.0.map(|point| to_picture.apply(point))
    }

    /// What takes the average face nearest to `shape`.
    pub fn frame(&self, shape: &Landmarks) -> Similarity {
        Similarity::fit(&self.0.0, &shape.0)
    }

    /// The middle of a face, and how far apart its eyes would be if it looked at the camera.
    pub fn extent(&self, shape: &Landmarks) -> (Point, f32) {
        let frame = self.frame(shape);
        (frame.apply(Self::EYES.face_centre()), frame.scale())
    }

    pub fn check(&self) -> Result<()> {
        let near = self.0.0.iter().all(|point| point.length() < SPAN);
        if near && (self.0.eyes().distance() - 1.0).abs() < 0.1 {
            return Ok(());
        }
        Err(Error::Invalid("the mean of the landmarks is not the shape of a face".into()))
    }
}

/// How closely a face is looked at.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// The side of the upright crop, in pixels.
    pub side: usize,
    /// The width of a histogram's cell, in eye distances.
    pub cell: f32,
}

impl View {
    pub const FEATURES: usize = Landmarks::COUNT * (orientations::PER_POINT + 2);

    pub fn check(self) -> Result<()> {
        require_within("a crop's side", self.side, 16..=256)?;
        require_within("a cell's width", self.cell, 0.01..=1.0)
    }

    /// The gradients about each point of `shape`, then each point's distance from its usual place.
    pub fn features(self, picture: &Octaves, mean: &MeanShape, shape: &Landmarks) -> Vec<i16> {
        let (frame, pixels_per_unit) = (mean.frame(shape), self.side as f32 / SPAN);
        let middle = Point::new(1.0, 1.0) * ((self.side - 1) as f32 / 2.0);
        let to_picture = Similarity {
            axis: frame.axis * (1.0 / pixels_per_unit),
            shift: frame.apply(middle * (-1.0 / pixels_per_unit)),
        };
        let to_mean = frame.inverse();
        let upright = shape.map(|point| to_mean.apply(point));
        let mut features = orientations::describe(
            Level::new(),
            &picture.crop(to_picture, self.side),
            &upright.map(|point| point * pixels_per_unit + middle).0,
            self.cell * pixels_per_unit,
        );
        let offsets = upright.0.iter().zip(mean.0.0).map(|(&point, usual)| point - usual);
        features.extend(offsets.flat_map(<[f32; 2]>::from).map(|off| (off * SHAPE_UNIT) as i16));
        features
    }
}
