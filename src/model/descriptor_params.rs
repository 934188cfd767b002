//! The descriptors that users name, and their parameters.

use super::Params;
use crate::descriptor::{CodeRecipe, DescriptorRecipe, Light};
use crate::{Error, Result};

pub const NAMES: &[&str] = &["dlbp"];

/// The descriptor `name` with the thesis's settings, except where `params` has others.
pub fn descriptor(name: &str, params: &mut Params) -> Result<DescriptorRecipe> {
    let thesis = DescriptorRecipe::THESIS;
    let code = match name {
        "dlbp" => CodeRecipe::Dlbp { bits: params.take("bits", 8)? },
        _ => {
            return Err(Error::Invalid(format!(
                "there is no descriptor {name:?}; use {}",
                NAMES.join(", ")
            )));
        }
    };
    Ok(DescriptorRecipe {
        code,
        light: if params.take("tan_triggs", true)? { Light::TanTriggs } else { Light::Unchanged },
        grid: params.take("grid", thesis.grid)?,
        radius: params.take("radius", thesis.radius)?,
        weighted: params.take("weights", thesis.weighted)?,
    })
}
