//! A bounded number of templates, laid out as their space is searched fastest.

use super::FOREIGN;
use super::histogram_block::{HistogramBlock, HistogramProbe};
use super::inverted_block::{InvertedBlock, InvertedProbe};
use super::vector_block::VectorBlock;
use crate::model::{Distance, Space, Template};

const IN_MEANS: &str = "codes are kept by person, not in blocks";

#[derive(Debug)]
pub(super) enum Block {
    Histograms(HistogramBlock),
    Inverted(InvertedBlock),
    Vectors(VectorBlock),
}

/// A template, prepared once to be compared with every block.
pub(super) enum Probe {
    Histograms(HistogramProbe),
    Inverted(InvertedProbe),
    Vector(Vec<f32>),
}

impl Probe {
    pub fn new(space: &Space, template: &Template) -> Self {
        match (space, template) {
            (Space::Histograms { cells, metric }, Template::Histograms(histograms)) => {
                if HistogramBlock::suits(cells, *metric) {
                    Self::Histograms(HistogramProbe::new(cells, histograms))
                } else {
                    Self::Inverted(InvertedProbe::new(cells, *metric, histograms))
                }
            }
            (Space::Vectors { .. }, Template::Vector(values)) => Self::Vector(values.clone()),
            _ => unreachable!("{FOREIGN}"),
        }
    }
}

impl Block {
    /// The most templates that one block holds.
    pub fn capacity(space: &Space) -> usize {
        match space {
            Space::Histograms { cells, metric } if HistogramBlock::suits(cells, *metric) => {
                HistogramBlock::CAPACITY
            }
            Space::Histograms { .. } => InvertedBlock::CAPACITY,
            Space::Vectors { .. } => VectorBlock::CAPACITY,
            Space::Codes { .. } => unreachable!("{IN_MEANS}"),
        }
    }

    pub fn pack(space: &Space, templates: &[Template]) -> Self {
        match space {
            Space::Histograms { cells, metric } => {
                let histograms: Vec<_> = templates
                    .iter()
                    .map(|template| match template {
                        Template::Histograms(inner) => inner,
                        _ => unreachable!("{FOREIGN}"),
                    })
                    .collect();
                if HistogramBlock::suits(cells, *metric) {
                    Self::Histograms(HistogramBlock::pack(cells, &histograms))
                } else {
                    Self::Inverted(InvertedBlock::pack(cells, &histograms))
                }
            }
            Space::Vectors { len, .. } => {
                let vectors: Vec<_> = templates
                    .iter()
                    .map(|template| match template {
                        Template::Vector(values) => &values[..],
                        _ => unreachable!("{FOREIGN}"),
                    })
                    .collect();
                Self::Vectors(VectorBlock::pack(*len, &vectors))
            }
            Space::Codes { .. } => unreachable!("{IN_MEANS}"),
        }
    }

    /// Exactly the templates that were packed.
    pub fn unpack(&self) -> Vec<Template> {
        match self {
            Self::Histograms(block) => block.unpack().map(Template::Histograms).collect(),
            Self::Inverted(block) => block.unpack().map(Template::Histograms).collect(),
            Self::Vectors(block) => block.unpack().map(Template::Vector).collect(),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Histograms(block) => block.bytes(),
            Self::Inverted(block) => block.bytes(),
            Self::Vectors(block) => block.bytes(),
        }
    }

    pub fn push_distances(&self, probe: &Probe, distances: &mut Vec<Distance>) {
        match (self, probe) {
            (Self::Histograms(block), Probe::Histograms(probe)) => {
                block.push_distances(probe, distances)
            }
            (Self::Inverted(block), Probe::Inverted(probe)) => {
                block.push_distances(probe, distances)
            }
            (Self::Vectors(block), Probe::Vector(probe)) => block.push_distances(probe, distances),
            _ => unreachable!("{FOREIGN}"),
        }
    }
}
