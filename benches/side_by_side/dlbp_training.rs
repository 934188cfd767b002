//! The thesis's full DLBP schedule, against a plain version that recomputes every histogram.

use lineament::dataset::Manifest;
use lineament::descriptor::patterns::neighbourhood;
use lineament::descriptor::{Cell, DescriptorRecipe, Offset, Plane, grid};
use lineament::eval::photos;
use lineament::model::Method;
use lineament::progress::Progress;
use lineament::train::dlbp::{Criterion, Search};
use lineament::train::pairs::Pairs;

use crate::harness::{best_seconds, data, row};

const FACES: usize = 762;
const CELLS: [usize; 3] = [8, 24, 38];

pub fn run() {
    let (part, progress) = (DescriptorRecipe::THESIS, &Progress::default());
    let recipe = "dlbp".parse::<Method>().unwrap().recipe().unwrap();
    let manifest = Manifest::read(&data("lfw.csv")).unwrap();
    let faces = photos::face_set(manifest.training_photos()).at_most(FACES, 0);
    let planes = &faces.map("", progress, |face| part.plane(&recipe.align(face))).unwrap();
    let pairs = &Pairs::sample(faces.people(), 2_000, 0);
    let search =
        Search { planes, pairs, bits: 8, radius: part.radius, schedule: recipe.schedule, seed: 0 };

    let (mut ours, mut theirs) = (0.0, 0.0);
    for (index, cell) in
        grid::cells(recipe.size, part.grid).enumerate().filter(|(i, _)| CELLS.contains(i))
    {
        let (mut fast, mut slow) = (None, None);
        let mut plain =
            Plain { planes, pairs, cell, neighbours: neighbourhood(part.radius), set: Vec::new() };
        ours += best_seconds(1, || fast = search.learn_cell(index, cell, progress).ok());
        theirs += best_seconds(1, || slow = search.climb(index, &mut plain, progress).ok());
        assert_eq!(fast.unwrap(), slow.unwrap(), "both versions learn the same offsets");
    }
    let task = format!(
        "DLBP training: {} cells, {FACES} faces, {} + 2,000 pairs",
        CELLS.len(),
        pairs.same.len()
    );
    row(&task, ours, "plain Rust", theirs);
}

struct Plain<'a> {
    planes: &'a [Plane],
    pairs: &'a Pairs,
    cell: Cell,
    neighbours: Vec<Offset>,
    set: Vec<usize>,
}

impl Criterion for Plain<'_> {
    fn move_to(&mut self, set: &[usize]) {
        self.set = set.to_vec();
    }

    fn tweaked(&mut self, slot: usize, neighbours: &[usize]) -> Vec<f64> {
        neighbours.iter().map(|&neighbour| self.separation(slot, neighbour)).collect()
    }
}

impl Plain<'_> {
    fn separation(&self, slot: usize, neighbour: usize) -> f64 {
        let mut steps: Vec<isize> =
            self.set.iter().map(|&n| self.planes[0].step(self.neighbours[n])).collect();
        steps[slot] = self.planes[0].step(self.neighbours[neighbour]);
        let histogram = |plane: &Plane| {
            let (window, mut counts) = (plane.window(self.cell), [0u16; 256]);
            for y in 0..window.height {
                for at in (window.start + y * window.stride..).take(window.width) {
                    let darker = |step| {
                        usize::from(window.plane[at] < window.plane[at.wrapping_add_signed(step)])
                    };
                    counts[steps
                        .iter()
                        .enumerate()
                        .map(|(bit, &step)| darker(step) << bit)
                        .sum::<usize>()] += 1;
                }
            }
            counts
        };
        let histograms: Vec<_> = self.planes.iter().map(histogram).collect();
        let moments = |pairs: &[[u32; 2]]| {
            pairs.iter().fold((0, 0), |(sum, squares), &[a, b]| {
                let bins = histograms[a as usize].iter().zip(&histograms[b as usize]);
                let distance: u32 = bins.map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
                let overlap = self.cell.pixels() as u64 - u64::from(distance) / 2;
                (sum + overlap, squares + overlap * overlap)
            })
        };
        self.pairs.separation_of(moments(&self.pairs.same), moments(&self.pairs.different))
    }
}
