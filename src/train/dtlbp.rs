//! Grows each cell's decision tree by ID3 (Maturana, Mery and Soto, ACCV 2010).

use std::sync::LazyLock;

use rayon::prelude::*;

use crate::Result;
use crate::descriptor::trees::LEAF;
use crate::descriptor::{Cell, Offset, Plane, Trees};
use crate::progress::Progress;
use crate::simd::Level;
use crate::simd::codes::{SPARE, count_brighter};

/// A node with fewer pixels is a leaf.
const MIN_SAMPLES: usize = 10;
/// Entropies are whole numbers of these parts of a nat, so that ties are exact.
const PARTS: f64 = (1 << 24) as f64;
/// A smaller gain is the rounding of those parts.
const MIN_GAIN: i64 = 1 << 14;

/// One pixel of one training face.
#[derive(Debug, Clone, Copy)]
struct Sample {
    face: u32,
    /// Its index in the face's plane.
    at: u32,
}

pub struct Grower<'a> {
    /// The training crops, their light normalised.
    pub planes: &'a [Plane],
    /// Each plane's person.
    pub people: &'a [u32],
    pub depth: u32,
    pub radius: u32,
}

impl Grower<'_> {
    pub fn grow_grid(&self, cells: &[Cell], progress: &Progress) -> Result<Trees> {
        progress.begin("growing trees", cells.len());
        let grow = |&cell| {
            let mut tests = vec![LEAF; (1 << self.depth) - 1];
            self.grow(&mut self.samples(cell), 0, &mut tests, progress)?;
            progress.step().map(|()| tests)
        };
        Ok(Trees { cells: cells.par_iter().with_max_len(1).map(grow).collect::<Result<_>>()? })
    }

    /// Ordered by person, which every split keeps.
    fn samples(&self, cell: Cell) -> Vec<Sample> {
        let window = self.planes[0].window(cell);
        let rows = (0..cell.height).map(|y| window.start + y * window.stride);
        let places = Vec::from_iter(rows.flat_map(|start| start..start + cell.width));
        let mut faces = Vec::from_iter(0..self.planes.len() as u32);
        faces.sort_by_key(|&face| self.people[face as usize]);
        let of_face = |face| places.iter().map(move |&at| Sample { face, at: at as u32 });
        faces.into_iter().flat_map(of_face).collect()
    }

    fn grow(
        &self,
        samples: &mut [Sample],
        node: usize,
        tests: &mut [Offset],
        progress: &Progress,
    ) -> Result<()> {
        if node >= tests.len() || samples.len() < MIN_SAMPLES {
            return progress.check();
        }
        let Some(test) = self.best_test(samples) else { return Ok(()) };
        tests[node] = test;
        let step = self.planes[0].step(test);
        let (darker, others): (Vec<Sample>, Vec<Sample>) = samples.iter().partition(|sample| {
            let (plane, at) = (self.planes[sample.face as usize].bytes(), sample.at as usize);
            plane[at] < plane[at.wrapping_add_signed(step)]
        });
        let (left, right) = samples.split_at_mut(others.len());
        left.copy_from_slice(&others);
        right.copy_from_slice(&darker);
        // Or every level of the recursion would hold a copy of its samples.
        drop((others, darker));
        self.grow(left, 2 * node + 1, tests, progress)?;
        self.grow(right, 2 * node + 2, tests, progress)
    }

    /// The test with the largest entropy gain, the first in reading order among equals.
    ///
    /// With f(n) = n ln n, a test that sends c of n pixels one way has `split(c, n) = f(n) − f(c) −
    /// f(n − c)`. Its gain times n is the split of all the pixels less the splits of each person's.
    fn best_test(&self, samples: &[Sample]) -> Option<Offset> {
        let (radius, side) = (self.radius as i8, 2 * self.radius as usize + 1);
        // The neighbourhood is read in strips of `SPARE` pixels, the last of a row running past it.
        let strips = (-radius..=radius)
            .flat_map(|dy| (0..side).step_by(SPARE).map(move |dx| [dx as i8 - radius, dy]));
        let strips: Vec<Offset> = strips.collect();
        let steps = Vec::from_iter(strips.iter().map(|&strip| self.planes[0].step(strip)));
        let count = |samples: &[Sample], counts: &mut [[u32; SPARE]]| {
            let pixels =
                samples.iter().map(|one| (self.planes[one.face as usize].bytes(), one.at as usize));
            count_brighter(Level::new(), pixels, &steps, counts);
        };

        let (mut totals, mut counts) =
            (vec![[0; SPARE]; strips.len()], vec![[0; SPARE]; strips.len()]);
        let (mut within, mut splits) = (vec![0i64; strips.len() * SPARE], Vec::new());
        let person = |sample: &Sample| self.people[sample.face as usize];
        for own in samples.chunk_by(|a, b| person(a) == person(b)).filter(|own| own.len() > 1) {
            counts.fill([0; SPARE]);
            count(own, &mut counts);
            splits.clear();
            splits.extend((0..=own.len()).map(|count| split(count, own.len())));
            for (sum, &count) in within.iter_mut().zip(counts.as_flattened()) {
                *sum += splits[count as usize];
            }
        }
        count(samples, &mut totals);

        let lanes = |&[dx, dy]: &Offset| (0..SPARE as i8).map(move |lane| [dx + lane, dy]);
        let mut best = (MIN_GAIN, None);
        for ((test, &total), within) in
            strips.iter().flat_map(lanes).zip(totals.as_flattened()).zip(within)
        {
            let gain = split(total as usize, samples.len()) - within;
            if test[0] <= radius && gain > best.0 {
                best = (gain, Some(test));
            }
        }
        best.1
    }
}

/// `split(count, of)` of [`Grower::best_test`], in [`PARTS`] of a nat.
fn split(count: usize, of: usize) -> i64 {
    fn exact(n: usize) -> i64 {
        (n as f64 * (n.max(1) as f64).ln() * PARTS).round() as i64
    }
    static SMALL: LazyLock<Vec<i64>> = LazyLock::new(|| (0..1 << 14).map(exact).collect());
    let small = &**SMALL;
    let f = |n: usize| small.get(n).copied().unwrap_or_else(|| exact(n));
    f(of) - f(count) - f(of - count)
}

#[cfg(test)]
mod tests {
    use image::{GrayImage, Luma};
    use rand::RngExt;

    use super::*;
    use crate::descriptor::patterns::neighbourhood;
    use crate::seeded;

    const CELL: Cell = Cell { x: 2, y: 3, width: 7, height: 6 };

    /// The entropy of the people, times their number.
    fn disorder(people: &[u32]) -> f64 {
        let counts = (0..3).map(|one| people.iter().filter(|&&other| other == one).count() as f64);
        counts.filter(|&n| n > 0.0).map(|n| -n * (n / people.len() as f64).ln()).sum()
    }

    #[test]
    fn every_node_has_the_largest_gain_by_the_textbook_formula() {
        let (mut rng, people) = (seeded::rng(8, 0), [0, 1, 2, 1, 0, 2, 2]);
        for radius in [1, 7, 9] {
            let mut noise =
                || GrayImage::from_fn(12, 12, |_, _| Luma([rng.random_range(0..4u8) * 85]));
            let planes = people.map(|_| Plane::new(&noise(), radius));
            let grower = Grower { planes: &planes, people: &people, depth: 7, radius };
            let tests = &grower.grow_grid(&[CELL], &Progress::default()).unwrap().cells[0];
            let mut nodes = vec![(0, grower.samples(CELL))];
            while let Some((node, samples)) = nodes.pop() {
                let divide = |test| -> (Vec<Sample>, Vec<Sample>) {
                    samples.iter().partition(|sample| {
                        let (plane, at) = (&planes[sample.face as usize], sample.at as usize);
                        plane.bytes()[at] >= plane.bytes()[at.wrapping_add_signed(plane.step(test))]
                    })
                };
                let of = |samples: &[Sample]| {
                    disorder(&Vec::from_iter(samples.iter().map(|one| people[one.face as usize])))
                };
                let gain = |test| of(&samples) - of(&divide(test).0) - of(&divide(test).1);
                let best = neighbourhood(radius).into_iter().map(gain).fold(0.0, f64::max);
                if samples.len() < MIN_SAMPLES || best < 1e-3 {
                    assert_eq!(tests[node], LEAF);
                    continue;
                }
                assert!((gain(tests[node]) - best).abs() < 1e-4, "radius {radius}, node {node}");
                let children = (2 * node + 1..tests.len()).zip(<[_; 2]>::from(divide(tests[node])));
                nodes.extend(children);
            }
        }
    }
}
