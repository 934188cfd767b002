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
/// Each side is muted apart, which leaves the near side of a turned face and the lit side of a dark one.
const MUTING_ENERGY: f32 = 1.2;

#[derive(Debug)]
pub struct Regions {
    filters: Vec<Filter>,
    /// For each filter or descriptor, each region's map. Over the training faces, a map's outputs
    /// have a mean of 0 and an *energy*, or squared length, of 1.
    maps: Vec<Vec<Linear>>,
    len: usize,
}

pub struct Reading {
    /// Every map's best output, then every map's second best, and so on; then zeros. Each is the
    /// sum of the two sides.
    pub values: Vec<f32>,
    /// Signs of the face's condition: the logarithms of each patch's energy on either side, and
    /// of its mean.
    pub signs: Vec<f32>,
}

impl Regions {
    pub fn new(settings: &EmbeddingRecipe, recipe: &Recipe, maps: Vec<Vec<Linear>>) -> Self {
        Self { filters: settings.filters.clone(), maps, len: settings.code_len(recipe) }
    }

    /// How many signs a [`Reading`] has.
    pub fn signs(&self) -> usize {
        3 * REGIONS * self.maps.len()
    }

    pub fn read(&self, descriptors: &[Descriptor], crop: &GrayImage) -> Reading {
        let mut signs = Vec::with_capacity(self.signs());
        let (mut shortened, mut energies) = (Vec::new(), [[0.0; 2]; REGIONS]);
        for (maps, sides) in self.maps.iter().zip(patches(&self.filters, descriptors, crop)) {
            let len = sides[0].len() / REGIONS;
            for (region, (map, energies)) in maps.iter().zip(&mut energies).enumerate() {
                let patches = sides.each_ref().map(|side| &side[region * len..][..len]);
                let outputs = patches.map(|patch| map.apply(patch));
                let [left, right]: [f32; 2] =
                    outputs.each_ref().map(|side| side.iter().map(|value| value * value).sum());
                *energies = [energies[0] + left, energies[1] + right];
                let total = |patch: &[i16]| patch.iter().map(|&root| i32::from(root)).sum::<i32>();
                let mean = (total(patches[0]) + total(patches[1])) as f32 / len as f32;
                signs
                    .extend([left.min(right) + 0.05, left.max(right) + 0.05, mean + 50.0].map(log));
                shortened.push(outputs);
            }
        }
        Reading { values: self.join(&shortened, energies), signs }
    }

    /// [`Reading::values`], from the two sides of each map's outputs and of each region's energy.
    fn join(&self, shortened: &[[Vec<f32>; 2]], energies: [[f32; 2]; REGIONS]) -> Vec<f32> {
        let weight = |energy: f32| {
            let excess = energy / (MUTING_ENERGY * self.maps.len() as f32);
            (1.0 + (excess * excess) * (excess * excess)).sqrt().recip()
        };
        let weights = energies.map(|sides| sides.map(weight));
        let mut values = Vec::with_capacity(self.len);
        for rank in 0..shortened.iter().map(|[left, _]| left.len()).max().unwrap_or(0) {
            for ([left, right], weights) in shortened.iter().zip(weights.iter().cycle()) {
                if let Some((left, right)) = left.get(rank).zip(right.get(rank)) {
                    values.push(left * weights[0] + right * weights[1]);
                }
            }
        }
        values.resize(self.len, 0.0);
        values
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
