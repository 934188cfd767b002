//! The options that say where to look for faces, as users write them.

use super::{Choice, Locate};
use crate::{Error, Result};

impl Locate {
    /// From the options `face`, `eyes` and `min_face`.
    pub fn parse(face: Option<&str>, eyes: Option<&str>, min_face: Option<u32>) -> Result<Self> {
        let choice = match (face.map(str::parse).transpose()?, eyes) {
            (Some(Choice::Whole), Some(_)) => {
                return Err(Error::Invalid(
                    "face=whole and eyes both say where the face is; give one".into(),
                ));
            }
            (_, Some(eyes)) => Choice::Eyes(eyes.parse()?),
            (choice, None) => choice.unwrap_or_default(),
        };
        Ok(Self { choice, min_face })
    }
}
