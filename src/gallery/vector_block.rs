//! Vector templates, end to end.

use crate::model::Distance;
use crate::simd::{Level, vectors};

#[derive(Debug)]
pub(super) struct VectorBlock {
    len: usize,
    values: Vec<f32>,
}

impl VectorBlock {
    pub const CAPACITY: usize = 1_024;

    /// Each of `vectors` is `len` long.
    pub fn pack(len: usize, vectors: &[&[f32]]) -> Self {
        Self { len, values: vectors.concat() }
    }

    pub fn unpack(&self) -> impl Iterator<Item = Vec<f32>> {
        self.values.chunks_exact(self.len).map(<[f32]>::to_vec)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.values[..])
    }

    pub fn push_distances(&self, probe: &[f32], distances: &mut Vec<Distance>) {
        let squared = vectors::squared_distances(Level::new(), &self.values, probe);
        distances.extend(squared.into_iter().map(|squared| Distance(squared / 2.0)));
    }
}
