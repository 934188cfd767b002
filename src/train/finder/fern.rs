//! Chooses a fern's questions, one after another, to split faces from other windows.

use rand::RngExt;

use crate::seeded::Rng;
use crate::simd::ferns::{LEAVES, QUESTIONS, Question};
use crate::vision::detect::layer::{SIDE, WINDOW_BYTES};

/// Differences are counted in bins this wide, so thresholds lie this far apart.
const BIN_WIDTH: usize = 2;
const BINS: usize = 256 / BIN_WIDTH;

/// Faces and as many other windows, all of equal weight, stored place by place.
pub struct Draw {
    bytes: Vec<i8>,
    len: usize,
}

impl Draw {
    /// The faces are the first half of `windows`.
    pub fn new(windows: &[&[i8]]) -> Self {
        const TILE: usize = 16;
        let len = windows.len();
        let mut bytes = vec![0; WINDOW_BYTES * len];
        for (tile, windows) in windows.chunks(TILE).enumerate() {
            for place in 0..WINDOW_BYTES {
                let column = &mut bytes[place * len + tile * TILE..];
                column.iter_mut().zip(windows).for_each(|(byte, window)| *byte = window[place]);
            }
        }
        Self { bytes, len }
    }

    /// Each question is the best of `tries`: half of them at random, half small changes to the best.
    pub fn questions(&self, tries: usize, rng: &mut Rng) -> [Question; QUESTIONS] {
        // A window's group is its answers so far, above a bit that says whether it is a face.
        let mut groups: Vec<u8> =
            (0..self.len).map(|index| u8::from(index < self.len / 2)).collect();
        std::array::from_fn(|bit| {
            let mut best = (f32::MIN, Question::default());
            for attempt in 0..tries {
                let places = if attempt < tries / 2 {
                    random_places(rng)
                } else {
                    nudge(best.1.places, rng)
                };
                let (gain, threshold) = self.best_threshold(places, &groups, 1 << bit);
                if gain > best.0 {
                    best = (gain, Question { places, threshold });
                }
            }
            for (group, difference) in groups.iter_mut().zip(self.differences(best.1.places)) {
                *group |= u8::from(difference > best.1.threshold) << (bit + 1);
            }
            best.1
        })
    }

    fn differences(&self, places: [u32; 2]) -> impl Iterator<Item = i8> {
        let [a, b] = places.map(|place| &self.bytes[place as usize * self.len..][..self.len]);
        a.iter().zip(b).map(|(a, b)| a.saturating_sub(*b))
    }

    /// The threshold that most lowers the squared error when it splits each of `leaves` leaves.
    fn best_threshold(&self, places: [u32; 2], groups: &[u8], leaves: usize) -> (f32, i8) {
        let slot = |(difference, &group): (i8, &u8)| {
            u16::from(group) * BINS as u16 + u16::from(difference as u8 ^ 128) / BIN_WIDTH as u16
        };
        let slots: Vec<u16> = self.differences(places).zip(groups).map(slot).collect();
        let mut counts = [0u32; LEAVES * BINS];
        slots.iter().for_each(|&slot| counts[usize::from(slot) % (LEAVES * BINS)] += 1);
        let mut gains = [0.0; BINS];
        for counts in counts.as_chunks::<BINS>().0.chunks(2).take(leaves) {
            let [others, faces] = [0, 1].map(|side| {
                let mut sum = 0;
                counts[side].map(|count| {
                    sum += count;
                    sum as f32
                })
            });
            let fit = |faces: f32, others: f32| (faces - others).powi(2) / (faces + others + 4.0);
            for (bin, gain) in gains.iter_mut().enumerate() {
                *gain += fit(faces[bin], others[bin])
                    + fit(faces[BINS - 1] - faces[bin], others[BINS - 1] - others[bin]);
            }
        }
        let bin = (0..BINS).max_by(|&a, &b| gains[a].total_cmp(&gains[b])).expect("there are bins");
        (gains[bin], (((bin + 1) * BIN_WIDTH - 1) as u8 ^ 128) as i8)
    }
}

/// Two places in one channel, most often near each other.
fn random_places(rng: &mut Rng) -> [u32; 2] {
    let first = rng.random_range(0..WINDOW_BYTES as u32);
    let reach = [2, 4, 7, 14][rng.random_range(0..4)];
    [first, near(first, reach, rng)]
}

fn nudge(mut places: [u32; 2], rng: &mut Rng) -> [u32; 2] {
    let moved = &mut places[rng.random_range(0..2)];
    *moved = near(*moved, rng.random_range(1..4), rng);
    places
}

fn near(place: u32, reach: u32, rng: &mut Rng) -> u32 {
    let side = SIDE as u32;
    let mut along = |at: u32| rng.random_range(at.saturating_sub(reach)..side.min(at + reach + 1));
    place - place % (side * side) + along(place / side % side) * side + along(place % side)
}
