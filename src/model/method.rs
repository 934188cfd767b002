//! The methods that users name, each a recipe with parameters that can be changed.

use std::str::FromStr;

use super::descriptor_params::{self, descriptor};
use super::embedding;
use super::params::Params;
use super::recipe::{Metric, Recipe, Schedule};
use super::subspace_method::{Parts, Preset};
use crate::vision::Alignment;
use crate::{Error, Result};

pub const NAMES: &[&str] = &[
    embedding::recipe::METHOD,
    "lbp",
    "rlbp",
    "dlbp",
    "dtlbp",
    "gabor-dlbp",
    "pca",
    "lpp",
    "fda",
    "kpca",
    "klpp",
    "kfda",
    "dkfda",
    "mdkfda",
];
/// The side of the crop that descriptors read.
const SIZE: u32 = 112;

/// A method's name and a user's changes to it, written `dlbp` or `dlbp:bits=9,weights=false`.
#[derive(Debug, Clone)]
pub struct Method {
    pub name: String,
    pub params: Params,
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, pairs) = text.split_once(':').unwrap_or((text, ""));
        let mut params = Params::default();
        params.insert_text(pairs)?;
        Ok(Self { name: name.trim().to_lowercase(), params })
    }
}

impl Method {
    /// The checked recipe.
    ///
    /// # Errors
    /// [`Error::Invalid`] for an unknown method or parameter, or a value out of range. Parsing a
    /// `Method` checks none of these.
    pub fn recipe(&self) -> Result<Recipe> {
        let mut params = self.params.clone();
        let recipe = match self.name.as_str() {
            embedding::recipe::METHOD => embedding::recipe::recipe(&mut params)?,
            _ => self.published(&mut params)?,
        };
        params.finish(&self.name)?;
        recipe.check()?;
        Ok(recipe)
    }

    /// The recipe of one of the thesis's methods or the paper's.
    fn published(&self, params: &mut Params) -> Result<Recipe> {
        let (size, descriptors, projection) = match Preset::named(&self.name) {
            Some(preset) => {
                let Parts { size, descriptors, projection } =
                    preset.parts(params, descriptor, SIZE)?;
                (size, descriptors, Some(projection))
            }
            None if descriptor_params::NAMES.contains(&self.name.as_str()) => {
                (params.take("size", SIZE)?, vec![descriptor(&self.name, params)?], None)
            }
            None => {
                return Err(Error::Invalid(format!(
                    "there is no method {:?}; use {}",
                    self.name,
                    NAMES.join(", ")
                )));
            }
        };
        let metric =
            if projection.is_none() { params.take("metric", Metric::L1)? } else { Metric::L1 };
        let schedule = if descriptors.is_empty() { Schedule::THESIS } else { schedule(params)? };
        Ok(Recipe {
            method: self.name.clone(),
            alignment: params.take("alignment", Alignment::Eyes)?,
            size,
            descriptors,
            projection,
            metric,
            schedule,
            seed: params.take("seed", 0)?,
        })
    }
}

fn schedule(params: &mut Params) -> Result<Schedule> {
    let thesis = Schedule::THESIS;
    Ok(Schedule {
        restarts: params.take("restarts", thesis.restarts)?,
        iterations: params.take("iterations", thesis.iterations)?,
        tweaks: params.take("tweaks", thesis.tweaks)?,
        max_faces: params.take("max_faces", thesis.max_faces)?,
        different_pairs: params.take("different_pairs", thesis.different_pairs)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::descriptor::Light;

    fn recipe(text: &str) -> Result<Recipe> {
        text.parse::<Method>()?.recipe()
    }

    #[test]
    fn parameters_change_the_recipe() {
        let descriptor = &recipe("DLBP: bits=5, tan-triggs=False").unwrap().descriptors[0];
        assert_eq!((descriptor.code.bins(), descriptor.light), (32, Light::Unchanged));
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, cause) in [
            ("dlpb", "no method \"dlpb\""),
            ("dlbp:bitz=5", "no parameter \"bitz\""),
            ("dlbp:bits=many", "parameter bits"),
            ("dlbp:bits=40", "bits is 40"),
            ("dlbp:bits", "name=value"),
        ] {
            let message = recipe(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }
}
