//! Each patch shortened to its most telling numbers, and each region weighed by how face-like it is.

use image::GrayImage;

use super::EmbeddingRecipe;
use super::patches::{REGIONS, patches};
use crate::Result;
use crate::descriptor::Descriptor;
use crate::descriptor::steered::Filter;
use crate::model::Recipe;
use crate::sections::Sections;
use crate::vision::linear::Linear;

/// A region with this many times the usual energy keeps half of it; one with more, soon none. A mask
/// is far from every face, and in the same direction for every wearer, so it must count for nothing.
const MUTING_ENERGY: f32 = 1.3;

#[derive(Debug)]
pub struct Regions {
    filters: Vec<Filter>,
    /// For each filter or descriptor, each region's map. Over the training faces, a map's outputs
    /// have a mean of 0 and an *energy*, or squared length, of 1.
    maps: Vec<Vec<Linear>>,
    len: usize,
}

pub struct Reading {
    /// Every map's best output, then every map's second best, and so on; then zeros.
    pub values: Vec<f32>,
    /// Signs of the face's condition: the logarithms of each patch's energy and of its mean.
    pub signs: Vec<f32>,
}

impl Regions {
    pub fn new(settings: &EmbeddingRecipe, recipe: &Recipe, maps: Vec<Vec<Linear>>) -> Self {
        Self { filters: settings.filters.clone(), maps, len: settings.code_len(recipe) }
    }

    /// How many signs a [`Reading`] has.
    pub fn signs(&self) -> usize {
        2 * REGIONS * self.maps.len()
    }

    pub fn read(&self, descriptors: &[Descriptor], crop: &GrayImage) -> Reading {
        let mut signs = Vec::with_capacity(self.signs());
        let (mut shortened, mut energies) = (Vec::new(), [0.0; REGIONS]);
        for (maps, patches) in self.maps.iter().zip(patches(&self.filters, descriptors, crop)) {
            for (region, patch) in patches.chunks_exact(patches.len() / REGIONS).enumerate() {
                let outputs = maps[region].apply(patch);
                let energy: f32 = outputs.iter().map(|output| output * output).sum();
                let total: i32 = patch.iter().map(|&root| i32::from(root)).sum();
                energies[region] += energy / self.maps.len() as f32;
                signs.extend([energy + 0.05, (total / patch.len() as i32 + 50) as f32].map(log));
                shortened.push(outputs);
            }
        }
        let weights = energies.map(|energy| {
            let excess = energy / MUTING_ENERGY;
            (1.0 + (excess * excess) * (excess * excess)).sqrt().recip()
        });
        let mut values = Vec::with_capacity(self.len);
        for rank in 0..shortened.iter().map(Vec::len).max().unwrap_or(0) {
            let weighed = shortened.iter().zip(weights.iter().cycle());
            values
                .extend(weighed.filter_map(|(outputs, weight)| Some(outputs.get(rank)? * weight)));
        }
        values.resize(self.len, 0.0);
        Reading { values, signs }
    }

    pub(super) fn save(&self, sections: &mut Sections) {
        for (layer, maps) in self.maps.iter().enumerate() {
            for (region, map) in maps.iter().enumerate() {
                map.save(&prefix(layer, region), sections);
            }
        }
    }

    pub(super) fn load(
        settings: &EmbeddingRecipe,
        recipe: &Recipe,
        sections: &Sections,
    ) -> Result<Self> {
        let mut maps = Vec::new();
        for (layer, shape) in settings.layers(recipe).into_iter().enumerate() {
            let load = |at| Linear::load(&prefix(layer, at), shape.inputs, shape.outputs, sections);
            maps.push((0..REGIONS).map(load).collect::<Result<_>>()?);
        }
        Ok(Self::new(settings, recipe, maps))
    }
}

fn prefix(layer: usize, region: usize) -> String {
    format!("regions.{layer}.{region}")
}

/// The logarithm to base 2, joined by straight lines between the powers of 2. Unlike the system's,
/// it has the same bits on every machine.
fn log(value: f32) -> f32 {
    value.to_bits() as f32 / (1 << 23) as f32 - 127.0
}
