//! A bounded number of templates, laid out as their space is searched fastest.

use super::histogram_block::{HistogramBlock, HistogramProbe};
use crate::model::{Distance, Space, Template};

#[derive(Debug)]
pub(super) enum Block {
    Histograms(HistogramBlock),
}

/// A template, prepared once to be compared with every block.
pub(super) enum Probe {
    Histograms(HistogramProbe),
}

impl Probe {
    pub fn new(space: &Space, template: &Template) -> Self {
        match (space, template) {
            (Space::Histograms { cells, .. }, Template::Histograms(histograms)) => {
                Self::Histograms(HistogramProbe::new(cells, histograms))
            }
        }
    }
}

impl Block {
    /// The most templates that one block holds.
    pub fn capacity(space: &Space) -> usize {
        match space {
            Space::Histograms { .. } => HistogramBlock::CAPACITY,
        }
    }

    pub fn pack(space: &Space, templates: &[Template]) -> Self {
        match space {
            Space::Histograms { cells, .. } => {
                let histograms: Vec<_> =
                    templates.iter().map(|Template::Histograms(inner)| inner).collect();
                Self::Histograms(HistogramBlock::pack(cells, &histograms))
            }
        }
    }

    /// Exactly the templates that were packed.
    pub fn unpack(&self) -> Vec<Template> {
        match self {
            Self::Histograms(block) => block.unpack().map(Template::Histograms).collect(),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Histograms(block) => block.bytes(),
        }
    }

    pub fn push_distances(&self, probe: &Probe, distances: &mut Vec<Distance>) {
        match (self, probe) {
            (Self::Histograms(block), Probe::Histograms(probe)) => {
                block.push_distances(probe, distances)
            }
        }
    }
}
