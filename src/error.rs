//! The one error type of the library. Each message names the cause and, where there is one, the cure.

use std::path::{Path, PathBuf};

use crate::geometry::FaceBox;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An option, a parameter or a line of a file that cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// Bytes that are not a whole picture in a known format.
    #[error("{0}")]
    UnreadablePicture(String),
    /// Input past a stated limit.
    #[error("{0}")]
    TooLarge(String),
    #[error(
        "no face was found; send a clearer, upright picture, lower min_face, or say where the face is with \
         eyes=x1,y1,x2,y2"
    )]
    NoFace,
    #[error(
        "the picture shows {} faces of similar size; crop it to one, or choose with face=largest, \
         face=center or eyes=x1,y1,x2,y2", .0.len()
    )]
    MultipleFaces(Vec<FaceBox>),
    /// A face that was found, but is too poor to use.
    #[error("{0}")]
    PoorQuality(String),
    /// Faces that are too few, or too alike, to train or to evaluate on.
    #[error("{0}")]
    NotEnoughData(String),
    #[error("the model file cannot be used: {0}")]
    BadModel(String),
    #[error("the work was cancelled")]
    Cancelled,
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    /// Another error, with the file that caused it.
    #[error("{}: {source}", path.display())]
    InFile { path: PathBuf, source: Box<Error> },
}

impl Error {
    /// For `map_err` on a file operation.
    pub fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    /// For `map_err` on work done with a file's content.
    pub fn in_file(path: &Path) -> impl FnOnce(Self) -> Self {
        move |source| Self::InFile { path: path.to_owned(), source: Box::new(source) }
    }
}

/// `count` with the noun that fits it, for a message: "1 person", "2 people".
pub(crate) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// Refuses a parameter outside `range`, naming both.
pub fn require_within<T: PartialOrd + std::fmt::Display>(
    name: &str,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let (low, high) = range.into_inner();
    Err(Error::Invalid(format!("{name} is {value}; it must be from {low} to {high}")))
}
