//! What a model makes of one face. Templates of different models are never compared.

use super::{Code, Space};
use crate::descriptor::Histograms;
use crate::subspace::{Subspace, scale_to_unit};
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq)]
pub enum Template {
    Histograms(Histograms),
    Vector(Vec<f32>),
    Code(Code),
}

impl Template {
    /// The stored form. For histograms: how many bins are filled, then for each the gap since the
    /// one before and its count, all as LEB128. For a vector: its values, little-endian. For a
    /// code: 2 bits of each value, which is all that a gallery keeps, then a byte of doubt.
    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Histograms(histograms) => {
                let mut next = 0;
                let gap = |(bin, count)| (bin - std::mem::replace(&mut next, bin + 1), count);
                let gaps: Vec<(u32, u16)> = histograms.iter().map(gap).collect();
                postcard::to_stdvec(&gaps).expect("numbers always serialise")
            }
            Self::Vector(values) => bytemuck::cast_slice(values).to_vec(),
            Self::Code(code) => code.to_bytes(),
        }
    }

    /// The cosine that the model expects between this face and a stranger's in the same condition;
    /// 0 where the model cannot say.
    pub fn doubt(&self) -> f32 {
        if let Self::Code(code) = self { code.doubt() } else { 0.0 }
    }

    /// The template that [`super::Model::leading`] makes of the same face, given that model's `space`.
    pub fn leading(&self, space: &Space) -> Self {
        let (Self::Vector(values), &Space::Vectors { len, unit }) = (self, space) else {
            return self.clone();
        };
        let mut values = values[..len].to_vec();
        if unit {
            scale_to_unit(&mut values);
        }
        Self::Vector(values)
    }

    /// Reads what [`Self::to_bytes`] wrote, checking that it fits `space`.
    pub fn from_bytes(bytes: &[u8], space: &Space) -> Result<Self> {
        let template = match space {
            Space::Histograms { cells, .. } => {
                histograms(bytes, cells.iter().map(|cell| cell.bins).sum()).map(Self::Histograms)
            }
            Space::Vectors { len, .. } => vector(bytes, *len).map(Self::Vector),
            Space::Codes { len } => Code::from_bytes(bytes, *len).map(Self::Code),
        };
        template.ok_or_else(|| {
            Error::Invalid("the template is damaged, or was made by another model".into())
        })
    }
}

fn vector(bytes: &[u8], len: usize) -> Option<Vec<f32>> {
    let values =
        (bytes.len() == len * size_of::<f32>()).then(|| bytemuck::pod_collect_to_vec(bytes));
    values.filter(|values: &Vec<f32>| values.iter().all(|value| value.abs() <= Subspace::MAX_VALUE))
}

fn histograms(bytes: &[u8], bins: u32) -> Option<Histograms> {
    let gaps: Vec<(u32, u16)> = postcard::from_bytes(bytes).ok()?;
    let mut next = 0u32;
    let place = |(gap, count)| {
        let bin = next.checked_add(gap).filter(|&bin| bin < bins)?;
        next = bin + 1;
        Some((bin, count))
    };
    gaps.into_iter().map(place).collect()
}
