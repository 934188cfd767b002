//! A picture shrunk until faces of one size fit the detector's window.

use crate::geometry::{Eyes, Point};
use crate::simd::Level;
use crate::simd::channels::{CHANNELS, channels};
use crate::simd::ferns::{self, LANES, Stage};
use crate::simd::shrink::Shrink;
use crate::vision::octaves::Octaves;

/// The side of a window, in pixels of a layer.
pub const SIDE: usize = 22;
/// A window's bytes: by channel, then row, then column.
pub const WINDOW_BYTES: usize = CHANNELS * SIDE * SIDE;
/// The eye distance of a face that fits a window.
pub const EYE_DISTANCE: f32 = 7.2;
/// How far a window may hang over the picture's edge, where the edge pixel repeats.
const MARGIN: usize = 8;
/// A smaller layer has no room for two eyes and a mouth.
const MIN_SIDE: usize = 10;
/// From a window's corner in the layer with its margin, to its middle in the layer without.
const TO_MIDDLE: f32 = (SIDE - 1) as f32 / 2.0 - MARGIN as f32;

pub struct Layer {
    planes: Vec<i8>,
    /// With the margin. The width is odd, so that every other pixel makes a chequerboard.
    width: usize,
    height: usize,
    /// Pixels of the picture to one of the layer.
    shrunk: f32,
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
        let shrunk = (eye_distance / EYE_DISTANCE).max(1.0);
        let (octave, halved) = picture.within(shrunk);
        let step = shrunk / halved;
        let [columns, rows] =
            [octave.width(), octave.height()].map(|len| (len as f32 / step) as usize);
        if columns.min(rows) < MIN_SIDE {
            return None;
        }
        let (width, height) = ((columns + 2 * MARGIN) | 1, (rows + 2 * MARGIN).next_multiple_of(2));
        let shrink = Shrink { step, margin: MARGIN, width, height };
        let mut pixels = shrink.apply(Level::new(), octave, octave.width() as usize);
        let haze = picture.haze();
        pixels.iter_mut().for_each(|tone| *tone = tone.saturating_sub(haze));
        Some(Self { planes: channels(Level::new(), pixels, width, LANES), width, height, shrunk })
    }

    /// A layer for every size of face from `eye_distance` up, three to each doubling.
    pub fn all<'a>(picture: &'a Octaves, eye_distance: f32) -> impl Iterator<Item = Self> + 'a {
        const STEPS: [f32; 3] = [1.0, 1.26, 1.587];
        (0..).map_while(move |index: usize| {
            Self::new(picture, eye_distance * STEPS[index % 3] * (1u64 << (index / 3)) as f32)
        })
    }

    /// Where each byte of the window at `corner` lies in the planes.
    fn offsets(&self, [x, y]: [usize; 2]) -> Vec<u32> {
        let half = (self.width * self.height / 2) as u32;
        let mut offsets = Vec::with_capacity(WINDOW_BYTES);
        for channel in 0..CHANNELS as u32 {
            for row in y..y + SIDE {
                let first = (row * self.width + x) as u32;
                let pixels = first..first + SIDE as u32;
                offsets.extend(pixels.map(|pixel| (2 * channel + pixel % 2) * half + pixel / 2));
            }
        }
        offsets
    }

    /// The windows that pass `stages`, whose places count a window's bytes. Only the windows on one
    /// colour of a chequerboard are tried, as a face passes in several neighbouring ones.
    pub fn scan(&self, stages: &[Stage]) -> Vec<Hit> {
        let windows = ((self.height - SIDE + 1) * self.width - SIDE) / 2 + 1;
        let offsets = &self.offsets([0, 0]);
        let passed = ferns::scan(Level::new(), stages, offsets, &self.planes, windows).into_iter();
        let hits = passed
            .map(|(at, score)| Hit { corner: [2 * at % self.width, 2 * at / self.width], score });
        // The rest wrap around from one row to the next.
        hits.filter(|hit| hit.corner[0] + SIDE <= self.width).collect()
    }

    pub fn window(&self, corner: [usize; 2]) -> Vec<i8> {
        self.offsets(corner).into_iter().map(|offset| self.planes[offset as usize]).collect()
    }

    /// The eyes, in the picture, of a face that fits the window at `corner`.
    pub fn eyes(&self, corner: [usize; 2]) -> Eyes {
        let middle = corner.map(|corner| (corner as f32 + TO_MIDDLE + 0.5) * self.shrunk - 0.5);
        Eyes::level(middle.into(), EYE_DISTANCE * self.shrunk)
    }

    /// The corner of the window whose middle is nearest a point of the picture.
    pub fn corner(&self, middle: Point) -> [usize; 2] {
        let along = |middle: f32, len: usize| {
            (((middle + 0.5) / self.shrunk - TO_MIDDLE) as usize).min(len - SIDE)
        };
        [along(middle.x, self.width), along(middle.y, self.height)]
    }
}
