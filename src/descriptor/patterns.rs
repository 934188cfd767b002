//! Binary patterns: a pixel's code has a bit for each of its cell's neighbours.

use super::{Cell, DescriptorRecipe, Plane};
use crate::sections::Sections;
use crate::simd::{Level, codes};
use crate::{Error, Result};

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
        let offsets: Vec<Offset> =
            sections.array(&format!("{prefix}.offsets"), recipe.cells() * bits as usize)?;
        if offsets
            .as_flattened()
            .iter()
            .any(|shift| u32::from(shift.unsigned_abs()) > recipe.radius)
        {
            return Err(Error::BadModel("an offset lies outside its radius".into()));
        }
        Ok(Self { cells: offsets.chunks(bits as usize).map(<[_]>::to_vec).collect() })
    }
}
