//! Fits each of a recipe's descriptors.

use image::GrayImage;
use rayon::prelude::*;

use super::pairs::Pairs;
use super::{FaceSet, dlbp, dtlbp};
use crate::dataset::people::require_repeats;
use crate::descriptor::{
    Cell, CodeRecipe, Coder, Descriptor, DescriptorRecipe, Patterns, Plane, grid,
};
use crate::model::Recipe;
use crate::progress::Progress;
use crate::{Error, Result};

/// The most memory that the training crops may take, and the most that learning one cell may.
const MAX_BYTES: usize = 256 << 20;

/// Takes from `trained` each descriptor that it has, and learns the others from `faces`.
pub fn fit_all(
    recipe: &Recipe,
    trained: &[Descriptor],
    faces: &FaceSet,
    progress: &Progress,
) -> Result<Vec<Descriptor>> {
    let known = |part| {
        let lent = trained.iter().find_map(|descriptor| descriptor.standing_in_for(part));
        lent.or_else(|| unlearned(part, recipe.seed).filter(|_| !part.weighted))
    };
    if let Some(all) = recipe.descriptors.iter().map(known).collect() {
        return Ok(all);
    }
    require_repeats(faces.people())?;
    let faces = faces.at_most(recipe.schedule.max_faces as usize, recipe.seed);
    recipe.descriptors.iter().try_for_each(|part| check_memory(part, recipe.size, faces.len()))?;
    let lesson = Lesson {
        recipe,
        crops: faces.map("aligning faces", progress, |face| recipe.align(face))?,
        people: faces.people(),
        pairs: Pairs::sample(faces.people(), recipe.schedule.different_pairs as usize, recipe.seed),
        progress,
    };
    recipe.descriptors.iter().map(|part| known(part).map_or_else(|| lesson.fit(part), Ok)).collect()
}

/// A descriptor whose codes need no training, its cells counting alike.
fn unlearned(part: &DescriptorRecipe, seed: u64) -> Option<Descriptor> {
    let patterns = match part.code {
        CodeRecipe::Lbp { bits } => Patterns::circle(part.cells(), bits, part.radius),
        CodeRecipe::Rlbp { bits } => Patterns::random(part.cells(), bits, part.radius, seed),
        _ => return None,
    };
    let weights = vec![1.0; part.cells()];
    Some(Descriptor { recipe: part.clone(), coder: Coder::Patterns(patterns), weights })
}

fn check_memory(part: &DescriptorRecipe, size: u32, faces: usize) -> Result<()> {
    let bytes_a_pixel = match part.code {
        CodeRecipe::Lbp { .. } | CodeRecipe::Rlbp { .. } => 2,
        CodeRecipe::Dlbp { .. } | CodeRecipe::GaborDlbp { .. } => 2 + part.neighbours() / 8,
        CodeRecipe::Dtlbp { .. } => 24,
    };
    let bytes_a_face = (size.div_ceil(part.grid).pow(2) * bytes_a_pixel).max(size * size);
    let most = MAX_BYTES / bytes_a_face as usize;
    if faces <= most {
        return Ok(());
    }
    Err(Error::TooLarge(format!(
        "learning this descriptor from {faces} faces would take too much memory; use \
         max_faces={most}, a finer grid, or a smaller size or radius"
    )))
}

/// What every descriptor of a recipe learns from.
struct Lesson<'a> {
    recipe: &'a Recipe,
    crops: Vec<GrayImage>,
    people: &'a [u32],
    pairs: Pairs,
    progress: &'a Progress,
}

impl Lesson<'_> {
    fn fit(&self, part: &DescriptorRecipe) -> Result<Descriptor> {
        let (coder, separations) = match part.code {
            CodeRecipe::Dlbp { bits } | CodeRecipe::GaborDlbp { bits, .. } => {
                self.climb(part, bits)?
            }
            CodeRecipe::Dtlbp { depth } => {
                let planes = &self.planes(part, 0);
                let grower =
                    dtlbp::Grower { planes, people: self.people, depth, radius: part.radius };
                let trees = grower.grow_grid(&self.cells(part), self.progress)?;
                self.weigh(part, Coder::Trees(trees), planes)?
            }
            CodeRecipe::Lbp { .. } | CodeRecipe::Rlbp { .. } => {
                let fixed = unlearned(part, self.recipe.seed).expect("these codes are not learned");
                self.weigh(part, fixed.coder, &self.planes(part, 0))?
            }
        };
        let mut weights: Vec<f32> = separations.into_iter().map(|j| j as f32).collect();
        // Where no cell tells anyone apart, as in flat pictures, all count alike.
        if !part.weighted || !weights.iter().sum::<f32>().is_normal() {
            weights.fill(1.0);
        }
        Ok(Descriptor { recipe: part.clone(), coder, weights })
    }

    fn cells(&self, part: &DescriptorRecipe) -> Vec<Cell> {
        grid::cells(self.recipe.size, part.grid).collect()
    }

    fn planes(&self, part: &DescriptorRecipe, band: usize) -> Vec<Plane> {
        self.crops.par_iter().map(|crop| part.band(crop, band)).collect()
    }

    /// The learned offsets of every band, and each cell's J.
    fn climb(&self, part: &DescriptorRecipe, bits: u32) -> Result<(Coder, Vec<f64>)> {
        let (mut cells, mut separations) = (Vec::new(), Vec::new());
        for band in 0..part.bands() {
            let search = dlbp::Search {
                planes: &self.planes(part, band),
                pairs: &self.pairs,
                bits,
                radius: part.radius,
                schedule: self.recipe.schedule,
                seed: self.recipe.seed,
            };
            let (patterns, of_band) =
                search.learn_grid(self.recipe.size, part.grid, self.progress)?;
            cells.extend(patterns.cells);
            separations.extend(of_band);
        }
        Ok((Coder::Patterns(Patterns { cells }), separations))
    }

    /// `coder`, and the J that each cell has under it.
    fn weigh(
        &self,
        part: &DescriptorRecipe,
        coder: Coder,
        planes: &[Plane],
    ) -> Result<(Coder, Vec<f64>)> {
        self.progress.begin("weighing cells", part.cells());
        let separation = |(index, cell)| {
            let sorted_codes = |plane| {
                let mut codes = Vec::new();
                coder.codes(plane, index, cell, &mut codes);
                codes.sort_unstable();
                codes
            };
            self.progress.step()?;
            Ok(self.pairs.separation_of_codes(&Vec::from_iter(planes.iter().map(sorted_codes))))
        };
        let separations: Result<_> =
            self.cells(part).into_par_iter().enumerate().map(separation).collect();
        Ok((coder, separations?))
    }
}
