//! Projections that are learned from labelled vectors: MDKFDA, and the baselines that leave out or
//! swap some of its parts.
//!
//! A face is one or more vectors, its *inputs*. Base kernels compare it with a *basis* of training
//! faces; their weighted sum, times a factor that depends on the face, is its *kernel row*; and a
//! linear map takes that row to a few numbers.
//!
//! MDKFDA is multiple data-dependent kernel Fisher discriminant analysis; see `docs/mdkfda.md`.

mod criterion;
mod dual;
mod factor;
mod fit;
mod kernel;
pub mod linalg;
mod loader;
mod margin;
mod primal;
pub mod recipe;
#[cfg(test)]
mod tests;
mod trained;

pub use fit::fit;
pub use loader::Load;
pub use recipe::{BaseKernel, Criterion, FactorRecipe, KernelKind, SubspaceRecipe};
pub use trained::{Change, Findings, KernelWeight, Subspace, scale_to_unit};
