//! MDKFDA and its baselines as methods: which parts each has, and their parameters.

use super::projection::Input;
use super::{Params, ProjectionRecipe};
use crate::descriptor::{DescriptorRecipe, Light};
use crate::error::counted;
use crate::subspace::recipe::{DEGREE, RIDGE, WIDTH};
use crate::subspace::{BaseKernel, Criterion, FactorRecipe, KernelKind, SubspaceRecipe};
use crate::{Error, Result};

/// The side of the picture that a kernel on pixels sees.
const PIXEL_SIDE: u32 = 32;

/// A descriptor's recipe from its name and the user's parameters.
type Describe = fn(&str, &mut Params) -> Result<DescriptorRecipe>;

#[derive(Clone, Copy)]
enum Goal {
    Variance,
    Locality,
    Fisher,
}

/// Each can do all that those before it can.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Kernels {
    Linear,
    One,
    OneWithFactor,
    SeveralWithFactor,
}

#[derive(Clone, Copy)]
pub(super) struct Preset {
    goal: Goal,
    kernels: Kernels,
}

/// What a preset puts into a recipe.
pub(super) struct Parts {
    pub size: u32,
    pub descriptors: Vec<DescriptorRecipe>,
    pub projection: ProjectionRecipe,
}

impl Preset {
    pub fn named(name: &str) -> Option<Self> {
        let (goal, kernels) = match name {
            "pca" => (Goal::Variance, Kernels::Linear),
            "lpp" => (Goal::Locality, Kernels::Linear),
            "fda" => (Goal::Fisher, Kernels::Linear),
            "kpca" => (Goal::Variance, Kernels::One),
            "klpp" => (Goal::Locality, Kernels::One),
            "kfda" => (Goal::Fisher, Kernels::One),
            "dkfda" => (Goal::Fisher, Kernels::OneWithFactor),
            "mdkfda" => (Goal::Fisher, Kernels::SeveralWithFactor),
            _ => return None,
        };
        Some(Self { goal, kernels })
    }

    /// `descriptor_size` is the side of the crop where a descriptor is among the inputs.
    pub fn parts(
        self,
        params: &mut Params,
        describe: Describe,
        descriptor_size: u32,
    ) -> Result<Parts> {
        let (names, kernels) =
            pair(&list(params, "input", "pixels")?, &self.kernel_kinds(params)?)?;
        if kernels.len() > 1 && self.kernels != Kernels::SeveralWithFactor {
            return Err(Error::Invalid(
                "this method has one kernel and one input; for several, use mdkfda".into(),
            ));
        }
        let only_pixels = names == ["pixels"];
        let size = params.take("size", if only_pixels { PIXEL_SIDE } else { descriptor_size })?;
        let (mut inputs, mut descriptors) = (Vec::new(), Vec::new());
        for name in names {
            inputs.push(if name == "pixels" {
                let normalised = params.take("tan_triggs", false)?;
                Input::Pixels {
                    side: if only_pixels { size } else { size.min(PIXEL_SIDE) },
                    light: if normalised { Light::TanTriggs } else { Light::Unchanged },
                }
            } else {
                descriptors.push(describe(&name, params)?);
                Input::Descriptor { index: descriptors.len() - 1 }
            });
        }
        let mut usual = SubspaceRecipe::mdkfda();
        let mut ridge = RIDGE;
        if !only_pixels {
            // Histograms are over ten times as long as pixels: each vector of the basis costs more,
            // more directions are of use, and more of them fit by chance.
            (usual.basis, usual.dimension, ridge) = (1_000, 256, 0.5);
        }
        let subspace = SubspaceRecipe {
            learn_weights: self.kernels == Kernels::SeveralWithFactor
                && params.take("learn_weights", true)?,
            kernels,
            factor: if self.kernels >= Kernels::OneWithFactor { factor(params)? } else { None },
            components: params.take("components", usual.components)?,
            criterion: self.criterion(params, ridge)?,
            dimension: params.take("dimension", usual.dimension)?,
            cosine: params.take("cosine", usual.cosine)?,
            basis: params.take("basis", usual.basis)?,
            fit_faces: params.take("fit_faces", usual.fit_faces)?,
        };
        Ok(Parts { size, descriptors, projection: ProjectionRecipe::Subspace { inputs, subspace } })
    }

    fn kernel_kinds(self, params: &mut Params) -> Result<Vec<KernelKind>> {
        let usual = match self.kernels {
            Kernels::Linear => return Ok(vec![KernelKind::Linear]),
            Kernels::One | Kernels::OneWithFactor => "gaussian",
            Kernels::SeveralWithFactor => "linear+gaussian+polynomial",
        };
        let names = list(params, "kernel", usual)?;
        let kernel = |name: &String| match name.as_str() {
            "linear" => Ok(KernelKind::Linear),
            "gaussian" => Ok(KernelKind::Gaussian { width: params.take("width", WIDTH)? }),
            "polynomial" => Ok(KernelKind::Polynomial { degree: params.take("degree", DEGREE)? }),
            unknown => Err(Error::Invalid(format!(
                "there is no kernel {unknown:?}; use linear, gaussian or polynomial"
            ))),
        };
        names.iter().map(kernel).collect()
    }

    fn criterion(self, params: &mut Params, ridge: f32) -> Result<Criterion> {
        Ok(match self.goal {
            Goal::Variance => Criterion::Variance,
            Goal::Locality => Criterion::Locality {
                neighbours: params.take("neighbours", 4)?,
                ridge: params.take("ridge", ridge)?,
            },
            Goal::Fisher => Criterion::Fisher { ridge: params.take("ridge", ridge)? },
        })
    }
}

/// A parameter whose values are joined by `+`, which a query string turns into a space.
fn list(params: &mut Params, name: &'static str, usual: &str) -> Result<Vec<String>> {
    let text = params.take(name, usual.to_owned())?.to_lowercase();
    Ok(text.split(['+', ' ']).filter(|value| !value.is_empty()).map(str::to_owned).collect())
}

/// The distinct inputs, and each kernel with the one that it sees. A lone input or kernel goes with
/// each of the others.
fn pair(inputs: &[String], kernels: &[KernelKind]) -> Result<(Vec<String>, Vec<BaseKernel>)> {
    let count = inputs.len().max(kernels.len());
    if count > 8 || ![inputs.len(), kernels.len()].iter().all(|&len| len == 1 || len == count) {
        return Err(Error::Invalid(format!(
            "the method has {} for {}; give one input, or one for each of up to 8 kernels, as in \
             input=pixels+dlbp,kernel=linear+gaussian",
            counted(inputs.len(), "input", "inputs"),
            counted(kernels.len(), "kernel", "kernels")
        )));
    }
    let mut distinct: Vec<String> = Vec::new();
    let base = |(name, &kernel): (&String, _)| {
        let input = distinct.iter().position(|known| known == name).unwrap_or_else(|| {
            distinct.push(name.clone());
            distinct.len() - 1
        });
        BaseKernel { kernel, input }
    };
    let paired = inputs.iter().cycle().zip(kernels.iter().cycle()).take(count).map(base).collect();
    Ok((distinct, paired))
}

fn factor(params: &mut Params) -> Result<Option<FactorRecipe>> {
    let usual = FactorRecipe::DEFAULT;
    let settings = FactorRecipe {
        gamma: params.take("factor_gamma", usual.gamma)?,
        rate: params.take("factor_rate", usual.rate)?,
        steps: params.take("factor_steps", usual.steps)?,
    };
    Ok(params.take("factor", true)?.then_some(settings))
}
