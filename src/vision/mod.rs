//! From the bytes of a picture to an aligned face.

pub mod align;
pub mod decode;
pub mod detect;
pub mod face;
pub mod finder;
pub mod landmarks;
pub mod linear;
pub mod locate;
mod locate_options;
pub mod octaves;
pub mod portrait;
pub mod quality;
pub mod resample;
pub mod warp;

pub use align::Alignment;
pub use detect::MAX_FACES;
pub use face::{Face, Place};
pub use finder::Finder;
pub use locate::{Choice, Found, Locate};
pub use portrait::Portrait;
pub use quality::{Flaw, Quality};
