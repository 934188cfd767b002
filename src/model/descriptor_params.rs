//! The descriptors that users name, and their parameters.

use super::Params;
use crate::descriptor::{CodeRecipe, DescriptorRecipe, GaborBank, Light};
use crate::{Error, Result};

pub const NAMES: &[&str] = &["lbp", "rlbp", "dlbp", "dtlbp", "gabor-dlbp"];

/// The descriptor `name` with the thesis's settings, except where `params` has others.
pub fn descriptor(name: &str, params: &mut Params) -> Result<DescriptorRecipe> {
    let thesis = DescriptorRecipe::THESIS;
    let bits = thesis.code.bits();
    let code = match name {
        "lbp" => CodeRecipe::Lbp { bits: params.take("bits", bits)? },
        "rlbp" => CodeRecipe::Rlbp { bits: params.take("bits", bits)? },
        "dlbp" => CodeRecipe::Dlbp { bits: params.take("bits", bits)? },
        "dtlbp" => CodeRecipe::Dtlbp { depth: params.take("depth", 13)? },
        // Four bands of 6 bits have as many bins as one of 8.
        "gabor-dlbp" => {
            CodeRecipe::GaborDlbp { bits: params.take("bits", 6)?, bank: bank(params)? }
        }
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

fn bank(params: &mut Params) -> Result<GaborBank> {
    let small = GaborBank::SMALL;
    Ok(GaborBank {
        orientations: params.take("orientations", small.orientations)?,
        scales: params.take("scales", small.scales)?,
        wavelength: params.take("wavelength", small.wavelength)?,
    })
}
