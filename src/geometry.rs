//! Places in a picture. Coordinates are pixels, with (0, 0) at the centre of the top-left pixel.

use std::ops::{Add, Mul, Sub};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f32; 2]", into = "[f32; 2]")]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

impl Point {
    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    pub fn length(self) -> f32 {
        (self.x * self.x + self.y * self.y).sqrt()
    }

    pub fn midpoint(self, other: Self) -> Self {
        (self + other) * 0.5
    }
}

impl From<[f32; 2]> for Point {
    fn from([x, y]: [f32; 2]) -> Self {
        Self { x, y }
    }
}

impl From<Point> for [f32; 2] {
    fn from(point: Point) -> Self {
        [point.x, point.y]
    }
}

impl Add for Point {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Point {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

/// The centres of the eyes. Left is the picture's left.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Eyes {
    pub left: Point,
    pub right: Point,
}

impl Eyes {
    /// How far the eyes are above the middle of the face, in eye distances.
    const ABOVE_CENTRE: f32 = 0.45;

    /// Takes the two eyes in either order, as people differ on whose left is meant.
    pub fn either_order(a: Point, b: Point) -> Self {
        if a.x <= b.x { Self { left: a, right: b } } else { Self { left: b, right: a } }
    }

    /// The level eyes, `distance` apart, of a face whose middle is `centre`.
    pub fn level(centre: Point, distance: f32) -> Self {
        let at = |side: f32| centre + Point::new(side, -Self::ABOVE_CENTRE) * distance;
        Self { left: at(-0.5), right: at(0.5) }
    }

    pub fn distance(self) -> f32 {
        (self.right - self.left).length()
    }

    /// The middle of the face: on the nose, a little under half an eye distance below the eyes.
    pub fn face_centre(self) -> Point {
        let across = self.right - self.left;
        self.left.midpoint(self.right) + Point::new(-across.y, across.x) * Self::ABOVE_CENTRE
    }

    pub fn map(self, transform: impl Fn(Point) -> Point) -> Self {
        Self { left: transform(self.left), right: transform(self.right) }
    }
}

/// The 40 points of a face, in the order that `docs/training.md` lists.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Point>", into = "Vec<Point>")]
pub struct Landmarks(pub [Point; Landmarks::COUNT]);

impl Landmarks {
    pub const COUNT: usize = 40;

    /// The points that change places in a mirror.
    #[rustfmt::skip]
    const MIRROR_PAIRS: [(usize, usize); 15] = [
        (0, 5), (1, 4), (2, 6), (3, 7), (8, 13), (9, 12), (10, 11), (18, 19), (20, 21),
        (26, 34), (27, 33), (28, 32), (29, 31), (35, 36), (38, 39),
    ];

    /// Each eye's centre is the mean of its corners.
    pub fn eyes(&self) -> Eyes {
        Eyes { left: self.0[0].midpoint(self.0[1]), right: self.0[4].midpoint(self.0[5]) }
    }

    pub fn map(&self, transform: impl Fn(Point) -> Point) -> Self {
        Self(self.0.map(transform))
    }

    /// The mean distance from the points of `truth`, as a share of the distance between its eyes.
    pub fn error(&self, truth: &Self) -> f32 {
        let total: f32 = self.0.iter().zip(truth.0).map(|(&a, b)| (a - b).length()).sum();
        total / (Self::COUNT as f32 * truth.eyes().distance())
    }

    /// The same face after its picture, `width` pixels wide, is flipped left to right.
    pub fn mirrored(&self, width: u32) -> Self {
        let mut flipped = self.map(|point| Point::new((width - 1) as f32 - point.x, point.y));
        for (a, b) in Self::MIRROR_PAIRS {
            flipped.0.swap(a, b);
        }
        flipped
    }
}

impl TryFrom<Vec<Point>> for Landmarks {
    type Error = String;
    fn try_from(points: Vec<Point>) -> Result<Self, String> {
        let count = points.len();
        points
            .try_into()
            .map(Self)
            .map_err(|_| format!("a face has {} landmarks, not {count}", Self::COUNT))
    }
}

impl From<Landmarks> for Vec<Point> {
    fn from(landmarks: Landmarks) -> Self {
        landmarks.0.to_vec()
    }
}

/// A rectangle of whole pixels inside a picture.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct FaceBox {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl FaceBox {
    /// The square of side `side` about `centre`, clipped to a picture of the given size and never empty.
    ///
    /// # Panics
    /// If the picture has no pixels.
    pub fn around(centre: Point, side: f32, (width, height): (u32, u32)) -> Self {
        let span = |middle: f32, limit: u32| {
            let start = ((middle + 0.5 - side / 2.0).round() as u32).min(limit - 1);
            let end = ((middle + 0.5 + side / 2.0).round() as u32).clamp(start + 1, limit);
            (start, end - start)
        };
        let ((x, width), (y, height)) = (span(centre.x, width), span(centre.y, height));
        Self { x, y, width, height }
    }

    pub fn whole((width, height): (u32, u32)) -> Self {
        Self { x: 0, y: 0, width, height }
    }

    pub fn area(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Whether `point` lies on one of its pixels, their outer edges included.
    pub fn contains(self, point: Point) -> bool {
        let within = |value: f32, start: u32, len: u32| {
            (0.0..=len as f32).contains(&(value + 0.5 - start as f32))
        };
        within(point.x, self.x, self.width) && within(point.y, self.y, self.height)
    }
}

/// A rotation, a uniform scaling and a shift.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Similarity {
    /// Where the unit step along x goes.
    pub axis: Point,
    pub shift: Point,
}

impl Similarity {
    /// The transform that takes one pair of eyes to another.
    pub fn between(from: Eyes, to: Eyes) -> Self {
        Self::fit(&[from.left, from.right], &[to.left, to.right])
    }

    /// The transform that takes `from` nearest to `to`, in the least-squares sense.
    pub fn fit(from: &[Point], to: &[Point]) -> Self {
        let mean = |points: &[Point]| {
            points.iter().fold(Point::default(), |sum, &point| sum + point)
                * (1.0 / points.len() as f32)
        };
        let (from_mean, to_mean) = (mean(from), mean(to));
        let (mut axis, mut spread) = (Point::default(), f32::MIN_POSITIVE);
        for (&a, &b) in from.iter().zip(to) {
            let (a, b) = (a - from_mean, b - to_mean);
            axis = axis + Point::new(a.x * b.x + a.y * b.y, a.x * b.y - a.y * b.x);
            spread += a.x * a.x + a.y * a.y;
        }
        let turn = Self { axis: axis * (1.0 / spread), shift: Point::default() };
        Self { shift: to_mean - turn.turn(from_mean), ..turn }
    }

    /// Rotates and scales a displacement.
    pub fn turn(self, step: Point) -> Point {
        let Point { x: cos, y: sin } = self.axis;
        Point::new(cos * step.x - sin * step.y, sin * step.x + cos * step.y)
    }

    pub fn apply(self, point: Point) -> Point {
        self.turn(point) + self.shift
    }

    /// Not finite if the scale is 0.
    pub fn inverse(self) -> Self {
        let Point { x, y } = self.axis;
        let back = Self { axis: Point::new(x, -y) * (1.0 / (x * x + y * y)), ..self };
        Self { shift: back.turn(self.shift) * -1.0, ..back }
    }

    pub fn scale(self) -> f32 {
        self.axis.length()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_similarity_takes_eyes_to_eyes_and_keeps_right_angles() {
        let from = Eyes { left: Point::new(0.0, 0.0), right: Point::new(2.0, 0.0) };
        let to = Eyes { left: Point::new(10.0, 10.0), right: Point::new(10.0, 16.0) };
        let transform = Similarity::between(from, to);
        assert_eq!(from.map(|eye| transform.apply(eye)), to);
        assert_eq!(transform.apply(Point::new(0.0, 1.0)), Point::new(7.0, 10.0));
    }

    #[test]
    fn a_box_is_clipped_to_the_picture() {
        let clipped = FaceBox::around(Point::new(4.5, 94.5), 40.0, (50, 100));
        assert_eq!(clipped, FaceBox { x: 0, y: 75, width: 25, height: 25 });
        assert_eq!(FaceBox::around(Point::new(-90.0, 900.0), 4.0, (50, 100)).area(), 1);
    }
}
