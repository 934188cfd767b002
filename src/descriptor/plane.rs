//! A crop inside a black border, so that every pixel has all its neighbours.

use image::GrayImage;

use super::{Cell, Offset};
use crate::simd::codes::{SPARE, Window};

#[derive(Debug, Clone)]
pub struct Plane {
    bytes: Vec<u8>,
    stride: usize,
    border: usize,
}

impl Plane {
    /// `border` is at least the radius of the codes that will be read.
    pub fn new(crop: &GrayImage, border: u32) -> Self {
        let (width, border) = (crop.width() as usize, border as usize);
        let stride = width + 2 * border;
        let mut bytes = vec![0; stride * (crop.height() as usize + 2 * border) + SPARE];
        for (y, row) in crop.chunks_exact(width).enumerate() {
            bytes[(y + border) * stride + border..][..width].copy_from_slice(row);
        }
        Self { bytes, stride, border }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where `cell` of the crop lies in [`Self::bytes`].
    pub fn window(&self, cell: Cell) -> Window<'_> {
        let start = (cell.y + self.border) * self.stride + cell.x + self.border;
        Window {
            plane: &self.bytes,
            stride: self.stride,
            start,
            width: cell.width,
            height: cell.height,
        }
    }

    /// How many bytes away a neighbour lies.
    pub fn step(&self, [dx, dy]: Offset) -> isize {
        isize::from(dy) * self.stride as isize + isize::from(dx)
    }
}
