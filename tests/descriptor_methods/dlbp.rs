//! What the DLBP search learns.

use image::{GrayImage, Luma};
use lineament::descriptor::patterns::neighbourhood;
use lineament::descriptor::{Cell, Offset, Patterns, Plane};
use lineament::model::recipe::Schedule;
use lineament::progress::Progress;
use lineament::seeded;
use lineament::train::dlbp::{Criterion, Search};
use lineament::train::pairs::Pairs;
use rand::RngExt;

const CELL: Cell = Cell { x: 0, y: 1, width: 17, height: 12 };
const RADIUS: u32 = 3;

/// Noise, on a slope from left to right whose steepness is the person's own. 35 faces leave the
/// last group of 16 partly empty.
fn crops(seed: u64) -> (Vec<GrayImage>, Pairs) {
    let mut rng = seeded::rng(seed, 0);
    let people = Vec::from_iter((0..35).map(|face| face % 5));
    let crop = |&person: &u32| {
        let slope = |x: u32| 90 + (2 * person as i32 - 4) * (x as i32 - 10);
        GrayImage::from_fn(20, 20, |x, _| Luma([(slope(x) + rng.random_range(0..40)) as u8]))
    };
    (people.iter().map(crop).collect(), Pairs::sample(&people, 200, 0))
}

/// J as the thesis defines it: from the pixels, through L1 distances.
fn plain_j(crops: &[GrayImage], pairs: &Pairs, offsets: &[Offset]) -> f64 {
    let histogram = |crop: &GrayImage| {
        let grey = |x: i32, y: i32| crop.get_pixel_checked(x as u32, y as u32).map_or(0, |p| p[0]);
        let mut counts = vec![0u32; 1 << offsets.len()];
        for y in (CELL.y as i32..).take(CELL.height) {
            for x in (CELL.x as i32..).take(CELL.width) {
                let bit = |&[dx, dy]: &Offset| grey(x, y) < grey(x + dx as i32, y + dy as i32);
                counts[offsets.iter().fold(0, |code, one| 2 * code + usize::from(bit(one)))] += 1;
            }
        }
        counts
    };
    let histograms: Vec<_> = crops.iter().map(histogram).collect();
    let moments = |pairs: &[[u32; 2]]| {
        let distances = pairs.iter().map(|&[a, b]| {
            let bins = histograms[a as usize].iter().zip(&histograms[b as usize]);
            f64::from(bins.map(|(a, b)| a.abs_diff(*b)).sum::<u32>())
        });
        let mean = distances.clone().sum::<f64>() / pairs.len() as f64;
        (mean, distances.map(|one| (one - mean).powi(2)).sum::<f64>() / pairs.len() as f64)
    };
    let (within, between) = (moments(&pairs.same), moments(&pairs.different));
    (between.0 - within.0).max(0.0).powi(2) / (within.1 + between.1)
}

struct Plain<'a>(&'a [GrayImage], &'a Pairs, Vec<usize>);

impl Criterion for Plain<'_> {
    fn move_to(&mut self, set: &[usize]) {
        self.2 = set.to_vec();
    }

    fn tweaked(&mut self, slot: usize, others: &[usize]) -> Vec<f64> {
        let (neighbours, mut set) = (neighbourhood(RADIUS), self.2.clone());
        let with = |&other: &usize| {
            set[slot] = other;
            plain_j(self.0, self.1, &Vec::from_iter(set.iter().map(|&one| neighbours[one])))
        };
        others.iter().map(with).collect()
    }
}

fn planes(crops: &[GrayImage]) -> Vec<Plane> {
    crops.iter().map(|crop| Plane::new(crop, RADIUS)).collect()
}

fn search<'a>(planes: &'a [Plane], pairs: &'a Pairs, bits: u32) -> Search<'a> {
    let schedule = Schedule { restarts: 2, iterations: 12, tweaks: 12, ..Schedule::THESIS };
    Search { planes, pairs, bits, radius: RADIUS, schedule, seed: 0 }
}

#[test]
fn the_search_equals_a_plain_recomputation() {
    let ((crops, pairs), progress) = (crops(0), &Progress::default());
    let planes = planes(&crops);
    for bits in [2, 5, 9] {
        let search = search(&planes, &pairs, bits);
        let fast = search.learn_cell(0, CELL, progress).unwrap();
        let plain = search.climb(0, &mut Plain(&crops, &pairs, Vec::new()), progress).unwrap();
        assert_eq!(fast.0, plain.0);
        assert!((fast.1 - plain.1).abs() < 1e-9, "{} against {}", fast.1, plain.1);
    }
}

#[test]
fn sorted_codes_give_the_same_j() {
    let ((crops, pairs), patterns) = (crops(0), Patterns::circle(1, 4, RADIUS));
    let sorted = |plane| {
        let mut codes = Vec::new();
        patterns.codes(plane, 0, CELL, &mut codes);
        codes.sort();
        codes
    };
    let got = pairs.separation_of_codes(&Vec::from_iter(planes(&crops).iter().map(sorted)));
    assert!(got > 0.1 && (got - plain_j(&crops, &pairs, &patterns.cells[0])).abs() < 1e-9);
}

#[test]
fn learned_offsets_look_along_the_slope_and_beat_random_ones_on_new_photos() {
    let ((training, pairs), (unseen, _)) = (crops(0), crops(1));
    let planes = planes(&training);
    let (learned, _) =
        search(&planes, &pairs, 3).learn_cell(0, CELL, &Progress::default()).unwrap();
    assert!(learned.iter().any(|[dx, _]| dx.abs() == 3), "{learned:?}");
    let random = Patterns::random(20, 3, RADIUS, 0).cells;
    let usual = random.iter().map(|offsets| plain_j(&unseen, &pairs, offsets)).sum::<f64>() / 20.0;
    assert!(plain_j(&unseen, &pairs, &learned) > 1.3 * usual);
}
