//! The default model's template: many numbers of few bits each.
//!
//! Its numbers are about equally telling, so the room goes further as 2 bits of each than as 8 bits
//! of a quarter of them. A fresh code keeps 8 bits, which a probe makes use of.

use crate::simd::{two_bit, whole};

/// The doubt that the largest byte stands for.
const MAX_DOUBT: f32 = 0.51;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Code {
    /// A multiple of [`two_bit::GROUP`] of them.
    values: Vec<i8>,
    doubt: u8,
}

/// A [`Code`] as it is enrolled and stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PackedCode {
    pub words: Vec<u16>,
    pub doubt: u8,
}

/// What a doubt's byte stands for.
pub fn doubt_of(byte: f32) -> f32 {
    byte * (MAX_DOUBT / 255.0)
}

impl Code {
    /// The root mean square of a code's values, and the step between the four that are stored.
    pub(super) const STEP: i8 = 32;

    /// `vector` has a root mean square of 1. `doubt` is its expected cosine with a stranger's face
    /// in the same condition.
    pub fn new(vector: &[f32], doubt: f32) -> Self {
        let round = |value: &f32| whole((value * f32::from(Self::STEP)).clamp(-127.0, 127.0)) as i8;
        let values = vector.iter().map(round).collect();
        Self { values, doubt: (doubt / doubt_of(1.0)).round() as u8 }
    }

    pub fn values(&self) -> &[i8] {
        &self.values
    }

    /// The sum of the squares of its values, taken as 1 for a blank code so that it can divide.
    pub fn squares(&self) -> f32 {
        self.values.iter().map(|&value| i32::from(value).pow(2)).sum::<i32>().max(1) as f32
    }

    pub fn doubt(&self) -> f32 {
        doubt_of(self.doubt.into())
    }

    pub fn pack(&self) -> PackedCode {
        let level = |&value: &i8| (value.div_euclid(Self::STEP).clamp(-2, 1) + 2) as u8;
        let levels: Vec<u8> = self.values.iter().map(level).collect();
        PackedCode { words: two_bit::pack(&levels), doubt: self.doubt }
    }

    /// A code that packs to the same `words` again.
    pub fn unpack(words: &[u16], doubt: u8) -> Self {
        let value = |level: u8| (2 * level as i8 - 3) * (Self::STEP / 2);
        Self { values: two_bit::unpack(words).into_iter().map(value).collect(), doubt }
    }

    /// The packed words, little-endian, then the doubt.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let PackedCode { words, doubt } = self.pack();
        [bytemuck::cast_slice(&words), &[doubt]].concat()
    }

    pub(super) fn from_bytes(bytes: &[u8], len: usize) -> Option<Self> {
        let (&doubt, words) = bytes.split_last().filter(|(_, words)| 4 * words.len() == len)?;
        Some(Self::unpack(&bytemuck::pod_collect_to_vec(words), doubt))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn storing_rounds_once_and_then_changes_nothing() {
        let vector: Vec<f32> = [-9.0, -1.2, -0.3, 0.3, 1.2, 9.0, f32::NAN, 0.0].repeat(32);
        let stored = Code::new(&vector, 0.1).to_bytes();
        assert_eq!(stored.len(), 256 / 4 + 1);
        let read = Code::from_bytes(&stored, 256).unwrap();
        assert_eq!(read.values()[..8], [-48, -48, -16, 16, 48, 48, 16, 16]);
        assert!((read.doubt() - 0.1).abs() < 0.002);
        assert_eq!(read.to_bytes(), stored);
        assert_eq!(Code::from_bytes(&stored[1..], 256), None);
    }
}
