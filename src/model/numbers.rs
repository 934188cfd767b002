//! A template as a plain list of numbers, for programs that keep embeddings themselves.

use super::{Code, Space, Template};
use crate::descriptor::{CellLayout, Histograms};
use crate::{Error, Result};

/// A code's doubt comes last, and so small that it moves no cosine.
const DOUBT_SCALE: f32 = 1.0 / 1_048_576.0;

impl Template {
    /// For a code or a vector, the cosine of two lists is that of the templates.
    ///
    /// # Panics
    /// If it holds histograms that `space` has no room for.
    pub fn to_numbers(&self, space: &Space) -> Vec<f32> {
        match (self, space) {
            (Self::Vector(values), _) => values.clone(),
            (Self::Code(code), _) => {
                let unit = f32::from(Code::STEP) * (code.values().len() as f32).sqrt();
                code.values()
                    .iter()
                    .map(|&value| f32::from(value) / unit)
                    .chain([code.doubt() * DOUBT_SCALE])
                    .collect()
            }
            (Self::Histograms(histograms), Space::Histograms { cells, .. }) => {
                let mut counts = vec![0.0; bins(cells)];
                histograms.iter().for_each(|(bin, count)| counts[bin as usize] = count.into());
                counts
            }
            (Self::Histograms(_), _) => panic!("a template belongs to its own model's space"),
        }
    }

    /// Reads what [`Self::to_numbers`] gave, refusing what no face could have given.
    pub fn from_numbers(numbers: &[f32], space: &Space) -> Result<Self> {
        let template = match space {
            &Space::Vectors { unit, .. } => Self::from_bytes(bytemuck::cast_slice(numbers), space)
                .ok()
                .filter(|_| !unit || is_about_unit(numbers)),
            &Space::Codes { len } => code(numbers, len).map(Self::Code),
            Space::Histograms { cells, .. } => histograms(numbers, cells).map(Self::Histograms),
        };
        template
            .ok_or_else(|| Error::Invalid("these numbers are not a template of this model".into()))
    }
}

fn code(numbers: &[f32], len: usize) -> Option<Code> {
    let (doubt, values) = numbers.split_last()?;
    if values.len() != len || !is_about_unit(values) {
        return None;
    }
    let values = Vec::from_iter(values.iter().map(|value| value * (len as f32).sqrt()));
    Some(Code::new(&values, doubt / DOUBT_SCALE))
}

fn histograms(numbers: &[f32], cells: &[CellLayout]) -> Option<Histograms> {
    let histograms: Histograms = (0..).zip(numbers.iter().map(|&count| count as u16)).collect();
    let is_full = |(cell, _, counts): (&CellLayout, _, &[u16])| {
        counts.iter().map(|&count| usize::from(count)).sum::<usize>() == cell.pixels
    };
    let fits = numbers.len() == bins(cells) && histograms.by_cell(cells).all(is_full);
    fits.then_some(histograms)
}

fn bins(cells: &[CellLayout]) -> usize {
    cells.iter().map(|cell| cell.bins as usize).sum()
}

/// A short vector would lie near every other.
fn is_about_unit(values: &[f32]) -> bool {
    (0.8..1.2).contains(&values.iter().map(|value| value * value).sum::<f32>())
}
