//! The settings of a subspace, before anything is learned.

use serde::{Deserialize, Serialize};

use crate::dataset::people::{require_people, require_repeats};
use crate::error::require_within;
use crate::{Error, Result};

/// The most values in a basis: 256 MB in the model, and three times that while training.
const MAX_BASIS_VALUES: usize = 64_000_000;
/// The most kernel values of the training faces, which take 8 bytes each.
const MAX_KERNEL_VALUES: u32 = 80_000_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SubspaceRecipe {
    pub kernels: Vec<BaseKernel>,
    /// Whether the kernels' weights maximise the margin, or are equal.
    pub learn_weights: bool,
    pub factor: Option<FactorRecipe>,
    /// How many principal components the criterion chooses among; all of them if none is given.
    pub components: Option<u32>,
    pub criterion: Criterion,
    /// The most numbers in a template.
    pub dimension: u32,
    /// Whether templates are compared by their angle alone.
    pub cosine: bool,
    /// The most vectors that a face is compared with. Past this many, training faces are pooled.
    pub basis: u32,
    /// Past this many faces, a seeded choice of people is learned from.
    pub fit_faces: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BaseKernel {
    pub kernel: KernelKind,
    /// Which of a face's inputs it sees.
    pub input: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum KernelKind {
    Linear,
    /// σ is `width` times the median distance between training faces.
    Gaussian {
        width: f32,
    },
    /// `(1 + x · y) ^ degree`.
    Polynomial {
        degree: u8,
    },
}

/// The data-dependent factor `q(x) = α₀ + Σ αⱼ exp(−γ ‖x − eⱼ‖²)`, and the ascent that finds α.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FactorRecipe {
    /// γ, times the median squared distance between training faces.
    pub gamma: f32,
    /// The first step's size η₀, times the number of cores.
    pub rate: f32,
    pub steps: u32,
}

/// What makes a direction worth keeping. A `ridge` is in mean variances of the training faces.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Criterion {
    /// Faces spread along it (PCA).
    Variance,
    /// Faces spread along it, yet stay near their nearest `neighbours` (LPP).
    Locality { neighbours: u32, ridge: f32 },
    /// People spread along it, yet each one's faces stay together (LDA).
    Fisher { ridge: f32 },
}

impl KernelKind {
    pub const GAUSSIAN: Self = Self::Gaussian { width: WIDTH };
    pub const POLYNOMIAL: Self = Self::Polynomial { degree: DEGREE };

    pub fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Gaussian { .. } => "gaussian",
            Self::Polynomial { .. } => "polynomial",
        }
    }
}

/// The default of [`KernelKind::Gaussian`].
pub const WIDTH: f32 = 2.0;
/// The default of [`KernelKind::Polynomial`].
pub const DEGREE: u8 = 2;
/// The default of a [`Criterion`] on pixels.
pub const RIDGE: f32 = 0.05;

impl FactorRecipe {
    pub const DEFAULT: Self = Self { gamma: 4.0, rate: 2.0, steps: 20 };
}

impl SubspaceRecipe {
    /// MDKFDA with all three base kernels on one input.
    pub fn mdkfda() -> Self {
        let kernels = [KernelKind::Linear, KernelKind::GAUSSIAN, KernelKind::POLYNOMIAL];
        Self {
            kernels: kernels.map(|kernel| BaseKernel { kernel, input: 0 }).into(),
            learn_weights: true,
            factor: Some(FactorRecipe::DEFAULT),
            components: None,
            criterion: Criterion::Fisher { ridge: RIDGE },
            dimension: 128,
            cosine: true,
            basis: 2_000,
            fit_faces: 20_000,
        }
    }

    /// Whether the whole projection is linear, so that the model needs no training face.
    pub fn is_linear(&self) -> bool {
        self.factor.is_none()
            && self.kernels.iter().all(|base| base.kernel == KernelKind::Linear && base.input == 0)
    }

    /// Refuses faces that the recipe cannot learn from. `people` has each face's person.
    pub fn require_enough(&self, people: &[u32]) -> Result<()> {
        let supervised = matches!(self.criterion, Criterion::Fisher { .. })
            || self.learn_weights
            || self.factor.is_some();
        if supervised { require_repeats(people) } else { require_people(people) }
    }

    /// Refuses settings that make no sense for inputs of these lengths, or would exhaust the machine.
    pub fn check(&self, lens: &[usize]) -> Result<()> {
        require_within("the number of kernels", self.kernels.len(), 1..=8)?;
        let seen = |input| self.kernels.iter().any(|base| base.input == input);
        if self.kernels.iter().any(|base| base.input >= lens.len())
            || !(0..lens.len()).all(seen)
            || lens.contains(&0)
        {
            return Err(Error::Invalid(
                "each kernel needs an input, and each input a kernel".into(),
            ));
        }
        for base in &self.kernels {
            match base.kernel {
                KernelKind::Linear => {}
                KernelKind::Gaussian { width } => require_within("width", width, 0.1..=100.0)?,
                KernelKind::Polynomial { degree } => require_within("degree", degree, 1..=10)?,
            }
        }
        if let Some(factor) = self.factor {
            require_within("factor_gamma", factor.gamma, 0.01..=100.0)?;
            require_within("factor_rate", factor.rate, 0.0..=1_000.0)?;
            require_within("factor_steps", factor.steps, 0..=1_000)?;
        }
        if let Criterion::Locality { neighbours, .. } = self.criterion {
            require_within("neighbours", neighbours, 1..=50)?;
        }
        if let Criterion::Locality { ridge, .. } | Criterion::Fisher { ridge } = self.criterion {
            require_within("ridge", ridge, 0.000_1..=1_000.0)?;
        }
        require_within("dimension", self.dimension, 1..=1_024)?;
        require_within("components", self.components.unwrap_or(1), 1..=4_000)?;
        let longest_basis = (MAX_BASIS_VALUES / lens.iter().sum::<usize>()).min(4_000);
        require_within("basis", self.basis as usize, 8..=longest_basis)?;
        require_within("fit_faces", self.fit_faces, 8..=100_000.min(MAX_KERNEL_VALUES / self.basis))
    }
}
