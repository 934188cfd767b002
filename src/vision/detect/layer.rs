//! A picture shrunk until faces of one size fit the detector's window.

use std::iter::repeat_n;
use std::sync::LazyLock;

use crate::geometry::{Eyes, FaceBox, Point};
use crate::simd::Level;
use crate::simd::channels::{CHANNELS, channels};
use crate::simd::ferns::{self, LANES, Stage};
use crate::vision::octaves::Octaves;
use crate::vision::resample::resize;

/// The side of a window, in pixels of a layer.
pub const SIDE: usize = 22;
/// A window's bytes: by channel, then row, then column.
pub const WINDOW_BYTES: usize = CHANNELS * SIDE * SIDE;
/// The eye distance of a face that fits a window.
pub const EYE_DISTANCE: f32 = 7.2;
/// How far a window may hang over the picture's edge, where the edge pixel repeats.
const MARGIN: usize = 8;
/// A smaller layer has no room for two eyes and a mouth.
const MIN_SIDE: f32 = 10.0;
/// From a window's corner in the layer with its margin, to its middle in the layer without.
const TO_MIDDLE: f32 = (SIDE - 1) as f32 / 2.0 - MARGIN as f32;

/// Differences of logarithms do not change with exposure. The offset keeps the darkest noise down.
static LOGARITHMS: LazyLock<[u8; 256]> = LazyLock::new(|| {
    let log = |tone: usize| (1.0 + tone as f64 / 6.0).ln();
    std::array::from_fn(|tone| (255.0 * log(tone) / log(255)).round() as u8)
});

pub struct Layer {
    planes: Vec<i8>,
    /// The size with the margin.
    width: usize,
    height: usize,
    /// Pixels of the picture to one of the layer, across and down.
    shrunk: Point,
}

/// A window, by its top-left corner, that passed the cascade.
#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub corner: [usize; 2],
    pub score: i16,
}

impl Layer {
    /// The layer for faces whose eyes are `eye_distance` apart, unless the picture cannot hold one.
    pub fn new(picture: &Octaves, eye_distance: f32) -> Option<Self> {
        let (octave, halved) = picture.within(eye_distance / EYE_DISTANCE);
        let shrink = |len: u32| (len as f32 * halved * EYE_DISTANCE / eye_distance).round();
        let (columns, rows) = (shrink(octave.width()), shrink(octave.height()));
        if columns.min(rows) < MIN_SIDE {
            return None;
        }
        let small =
            resize(octave, FaceBox::whole(octave.dimensions()), (columns as u32, rows as u32));
        let shrunk =
            Point::new(octave.width() as f32 / columns, octave.height() as f32 / rows) * halved;
        let (columns, rows, logarithms) = (columns as usize, rows as usize, &*LOGARITHMS);
        let (width, height) = (columns + 2 * MARGIN, rows + 2 * MARGIN);
        let mut padded = Vec::with_capacity(width * height);
        for y in 0..height {
            let row =
                &small.as_raw()[y.saturating_sub(MARGIN).min(rows - 1) * columns..][..columns];
            let log = |&tone: &u8| logarithms[usize::from(tone)];
            padded.extend(repeat_n(log(&row[0]), MARGIN));
            padded.extend(row.iter().map(log));
            padded.extend(repeat_n(log(&row[columns - 1]), MARGIN));
        }
        Some(Self { planes: channels(Level::new(), &padded, width, LANES), width, height, shrunk })
    }

    /// A layer for every size of face from `eye_distance` up, four to each doubling.
    pub fn all<'a>(picture: &'a Octaves, eye_distance: f32) -> impl Iterator<Item = Self> + 'a {
        const STEPS: [f32; 4] = [1.0, 1.189_207, std::f32::consts::SQRT_2, 1.681_793];
        (0..).map_while(move |index: usize| {
            Self::new(picture, eye_distance * STEPS[index % 4] * (1u64 << (index / 4)) as f32)
        })
    }

    /// Where a byte of the top-left window lies in the planes.
    fn offset(&self, place: usize) -> usize {
        let (channel, y, x) = (place / (SIDE * SIDE), place / SIDE % SIDE, place % SIDE);
        (channel * self.height + y) * self.width + x
    }

    /// The windows that pass `stages`, whose places count a window's bytes.
    pub fn scan(&self, stages: &[Stage]) -> Vec<Hit> {
        let offsets: Vec<_> = (0..WINDOW_BYTES).map(|place| self.offset(place) as u32).collect();
        let mut stages = stages.to_vec();
        for fern in stages.iter_mut().flat_map(|stage| &mut stage.ferns) {
            for question in &mut fern.questions {
                question.places = question.places.map(|place| offsets[place as usize]);
            }
        }
        let windows = (self.height - SIDE + 1) * self.width - SIDE + 1;
        let passed = ferns::scan(Level::new(), &stages, &self.planes, windows).into_iter();
        let hits =
            passed.map(|(at, score)| Hit { corner: [at % self.width, at / self.width], score });
        // The rest wrap around from one row to the next.
        hits.filter(|hit| hit.corner[0] + SIDE <= self.width).collect()
    }

    pub fn window(&self, [x, y]: [usize; 2]) -> Vec<i8> {
        let mut bytes = Vec::with_capacity(WINDOW_BYTES);
        for place in (0..WINDOW_BYTES).step_by(SIDE) {
            bytes.extend(&self.planes[self.offset(place) + y * self.width + x..][..SIDE]);
        }
        bytes
    }

    /// The eyes, in the picture, of a face that fits the window at `corner`.
    pub fn eyes(&self, [x, y]: [usize; 2]) -> Eyes {
        let along = |corner: usize, shrunk: f32| (corner as f32 + TO_MIDDLE + 0.5) * shrunk - 0.5;
        let middle = Point::new(along(x, self.shrunk.x), along(y, self.shrunk.y));
        Eyes::level(middle, EYE_DISTANCE * self.shrunk.x)
    }

    /// The corner of the window whose middle is nearest a point of the picture.
    pub fn corner(&self, middle: Point) -> [usize; 2] {
        let along = |middle: f32, shrunk: f32, len: usize| {
            (((middle + 0.5) / shrunk - TO_MIDDLE) as usize).min(len - SIDE)
        };
        [along(middle.x, self.shrunk.x, self.width), along(middle.y, self.shrunk.y, self.height)]
    }
}
