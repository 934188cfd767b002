//! Decision trees: a pixel's code is the leaf that it reaches in its cell's tree.

use super::patterns::load_offsets;
use super::{Cell, DescriptorRecipe, Offset, Plane};
use crate::Result;
use crate::sections::Sections;

/// The test of a node that does not split. No pixel is darker than itself, so all go one way.
pub const LEAF: Offset = [0, 0];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trees {
    /// The 2^depth − 1 tests of each cell. From node n, a pixel that is darker than the neighbour
    /// goes to node 2n + 2, and any other to 2n + 1.
    pub cells: Vec<Vec<Offset>>,
}

impl Trees {
    /// Replaces `codes` by those of the pixels of `cell`, which is number `index` of the grid.
    pub fn codes(&self, plane: &Plane, index: usize, cell: Cell, codes: &mut Vec<u16>) {
        let (window, tests) = (plane.window(cell), &self.cells[index]);
        codes.clear();
        codes.resize(cell.pixels(), 0);
        // All pixels go down one level together, so that no comparison waits for the one before.
        for level in 0..(tests.len() + 1).ilog2() {
            let tests = &tests[(1 << level) - 1..];
            for (y, row) in codes.chunks_exact_mut(cell.width).enumerate() {
                for (at, code) in (window.start + y * window.stride..).zip(row) {
                    let neighbour = at.wrapping_add_signed(plane.step(tests[usize::from(*code)]));
                    *code = *code << 1 | u16::from(window.plane[at] < window.plane[neighbour]);
                }
            }
        }
    }

    pub(super) fn save(&self, prefix: &str, sections: &mut Sections) {
        sections.put_array(&format!("{prefix}.tests"), &self.cells.concat());
    }

    pub(super) fn load(
        recipe: &DescriptorRecipe,
        depth: u32,
        prefix: &str,
        sections: &Sections,
    ) -> Result<Self> {
        let cells = load_offsets(recipe, (1 << depth) - 1, &format!("{prefix}.tests"), sections)?;
        Ok(Self { cells })
    }
}

#[cfg(test)]
mod tests {
    use image::GrayImage;

    use super::*;

    #[test]
    fn a_pixel_takes_the_path_of_its_comparisons() {
        let plane = Plane::new(&GrayImage::from_raw(2, 2, vec![1, 5, 9, 3]).unwrap(), 1);
        // Darker than the right neighbour: stop. Otherwise: darker than the left one?
        let trees = Trees { cells: vec![vec![[1, 0], [-1, 0], LEAF]] };
        let mut codes = vec![7];
        trees.codes(&plane, 0, Cell { x: 0, y: 0, width: 2, height: 2 }, &mut codes);
        assert_eq!(codes, [0b10, 0b00, 0b00, 0b01]);
    }
}
