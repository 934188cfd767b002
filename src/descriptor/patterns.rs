//! Binary patterns: a pixel's code has a bit for each of its cell's neighbours.

use std::f64::consts::TAU;

use rand::seq::SliceRandom;

use super::{Cell, DescriptorRecipe, Plane};
use crate::sections::Sections;
use crate::simd::{Level, codes};
use crate::{Error, Result, seeded};

/// A neighbour's place relative to its pixel: right, then down.
pub type Offset = [i8; 2];

/// Every offset in the square of `radius` but its centre, row by row.
pub fn neighbourhood(radius: u32) -> Vec<Offset> {
    let span = -(radius as i8)..=radius as i8;
    let square = span.clone().flat_map(|dy| span.clone().map(move |dx| [dx, dy]));
    square.filter(|&offset| offset != [0, 0]).collect()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Patterns {
    /// The offsets of each cell; the first gives a code's lowest bit.
    pub cells: Vec<Vec<Offset>>,
}

impl Patterns {
    /// For every cell, the pixels nearest to `bits` points spread evenly round a circle.
    pub fn circle(cells: usize, bits: u32, radius: u32) -> Self {
        let point = |bit| {
            let (sin, cos) = (TAU * f64::from(bit) / f64::from(bits)).sin_cos();
            [cos, sin].map(|along| (along * f64::from(radius)).round() as i8)
        };
        Self { cells: vec![(0..bits).map(point).collect(); cells] }
    }

    /// For each cell, `bits` different neighbours of its own.
    ///
    /// # Panics
    /// If the [`neighbourhood`] of `radius` has fewer than `bits` offsets.
    pub fn random(cells: usize, bits: u32, radius: u32, seed: u64) -> Self {
        let draw = |cell| {
            let mut neighbours = neighbourhood(radius);
            neighbours.shuffle(&mut seeded::rng(seed, cell as u64));
            neighbours[..bits as usize].to_vec()
        };
        Self { cells: (0..cells).map(draw).collect() }
    }

    /// Replaces `codes` by those of the pixels of `cell`, which is number `index` of the grid.
    pub fn codes(&self, plane: &Plane, index: usize, cell: Cell, codes: &mut Vec<u16>) {
        let steps: Vec<isize> =
            self.cells[index].iter().map(|&offset| plane.step(offset)).collect();
        codes::pattern_codes(Level::new(), plane.window(cell), &steps, codes);
    }

    pub(super) fn save(&self, prefix: &str, sections: &mut Sections) {
        sections.put_array(&format!("{prefix}.offsets"), &self.cells.concat());
    }

    pub(super) fn load(
        recipe: &DescriptorRecipe,
        bits: u32,
        prefix: &str,
        sections: &Sections,
    ) -> Result<Self> {
        let cells = load_offsets(recipe, bits as usize, &format!("{prefix}.offsets"), sections)?;
        Ok(Self { cells })
    }
}

/// The section `name`, which holds `per_cell` offsets for each cell.
pub(super) fn load_offsets(
    recipe: &DescriptorRecipe,
    per_cell: usize,
    name: &str,
    sections: &Sections,
) -> Result<Vec<Vec<Offset>>> {
    let offsets: Vec<Offset> = sections.array(name, recipe.cells() * per_cell)?;
    if offsets.as_flattened().iter().any(|shift| u32::from(shift.unsigned_abs()) > recipe.radius) {
        return Err(Error::BadModel("an offset lies outside its radius".into()));
    }
    Ok(offsets.chunks(per_cell).map(<[_]>::to_vec).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_circle_is_the_classic_ring() {
        let ring = [[7, 0], [5, 5], [0, 7], [-5, 5], [-7, 0], [-5, -5], [0, -7], [5, -5]];
        assert_eq!(Patterns::circle(2, 8, 7).cells, [ring; 2]);
    }

    #[test]
    fn random_offsets_are_distinct_and_follow_the_seed() {
        let mut all = Patterns::random(1, 8, 1, 0).cells.concat();
        all.sort_by_key(|&[dx, dy]| (dy, dx));
        assert_eq!(all, neighbourhood(1));
        assert_ne!(Patterns::random(1, 8, 7, 0), Patterns::random(1, 8, 7, 1));
    }
}
