//! Learns each cell's offsets by stochastic hill climbing (Maturana, Mery and Soto, FG 2011).

mod cell_codes;

use std::collections::HashMap;

use rand::RngExt;
use rayon::prelude::*;

use super::pairs::Pairs;
use crate::descriptor::patterns::neighbourhood;
use crate::descriptor::{Cell, Offset, Patterns, Plane, grid};
use crate::model::recipe::Schedule;
use crate::progress::Progress;
use crate::{Result, seeded};
use cell_codes::CellCodes;

/// Measures the criterion J of sets of neighbours, each known by its place in the neighbourhood.
pub trait Criterion {
    /// Makes `set` the one that tweaks start from.
    fn move_to(&mut self, set: &[usize]);
    /// J of the current set with its member at `slot` replaced by each of `neighbours` in turn.
    fn tweaked(&mut self, slot: usize, neighbours: &[usize]) -> Vec<f64>;
}

/// What the search of every cell shares. Each cell has a random stream of its own.
pub struct Search<'a> {
    /// The training crops, their light normalised.
    pub planes: &'a [Plane],
    pub pairs: &'a Pairs,
    pub bits: u32,
    pub radius: u32,
    pub schedule: Schedule,
    pub seed: u64,
}

impl Search<'_> {
    /// The offsets of every cell, and the J that each reaches.
    pub fn learn_grid(
        &self,
        size: u32,
        grid: u32,
        progress: &Progress,
    ) -> Result<(Patterns, Vec<f64>)> {
        let cells: Vec<Cell> = grid::cells(size, grid).collect();
        let steps = cells.len() * (self.schedule.restarts * self.schedule.iterations) as usize;
        progress.begin("learning patterns", steps);
        let learn = |(index, &cell)| self.learn_cell(index, cell, progress);
        let learned: Vec<_> =
            cells.par_iter().with_max_len(1).enumerate().map(learn).collect::<Result<_>>()?;
        let (cells, separations) = learned.into_iter().unzip();
        Ok((Patterns { cells }, separations))
    }

    /// The offsets of `cell`, which is number `index` of its grid, and their J.
    pub fn learn_cell(
        &self,
        index: usize,
        cell: Cell,
        progress: &Progress,
    ) -> Result<(Vec<Offset>, f64)> {
        progress.check()?;
        let mut codes =
            CellCodes::new(self.planes, cell, &neighbourhood(self.radius), self.bits, self.pairs);
        self.climb(index, &mut codes, progress)
    }

    /// The thesis's search over any way of measuring J.
    pub fn climb(
        &self,
        index: usize,
        criterion: &mut impl Criterion,
        progress: &Progress,
    ) -> Result<(Vec<Offset>, f64)> {
        let neighbours = neighbourhood(self.radius);
        let (mut rng, bits) = (seeded::rng(self.seed, index as u64), self.bits as usize);
        let mut best = (Vec::new(), f64::NEG_INFINITY);
        for _ in 0..self.schedule.restarts {
            // The first `bits` places of `order` are the set, and a tweak swaps one with a later place.
            let mut order: Vec<usize> = (0..neighbours.len()).collect();
            for slot in 0..bits {
                order.swap(slot, rng.random_range(slot as u32..neighbours.len() as u32) as usize);
            }
            criterion.move_to(&order[..bits]);
            let mut current = criterion.tweaked(0, &order[..1])[0];
            // While the search stays at one set, it draws many tweaks again.
            let mut tried = HashMap::new();
            for _ in 0..self.schedule.iterations {
                progress.step()?;
                let draw = |_| {
                    let slot = rng.random_range(0..self.bits) as usize;
                    (slot, rng.random_range(self.bits..order.len() as u32) as usize)
                };
                let count = if bits < order.len() { self.schedule.tweaks } else { 0 };
                let tweaks = Vec::from_iter((0..count).map(draw));
                measure(criterion, &order, &tweaks, &mut tried);
                let mut leader = None;
                for tweak in tweaks {
                    if tried[&tweak] >= current {
                        (current, leader) = (tried[&tweak], Some(tweak));
                    }
                }
                if let Some((slot, other)) = leader {
                    order.swap(slot, other);
                    criterion.move_to(&order[..bits]);
                    tried.clear();
                }
            }
            if current > best.1 {
                best = (
                    order[..bits].iter().map(|&neighbour| neighbours[neighbour]).collect(),
                    current,
                );
            }
        }
        Ok(best)
    }
}

/// Adds the J of each tweak that is not yet `tried`. A tweak is a slot and a place in `order`.
fn measure(
    criterion: &mut impl Criterion,
    order: &[usize],
    tweaks: &[(usize, usize)],
    tried: &mut HashMap<(usize, usize), f64>,
) {
    let mut new = Vec::from_iter(tweaks.iter().copied().filter(|one| !tried.contains_key(one)));
    new.sort_unstable();
    new.dedup();
    for of_slot in new.chunk_by(|a, b| a.0 == b.0) {
        let neighbours = Vec::from_iter(of_slot.iter().map(|&(_, place)| order[place]));
        tried.extend(of_slot.iter().copied().zip(criterion.tweaked(of_slot[0].0, &neighbours)));
    }
}
