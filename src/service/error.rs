//! Why a call failed, and the stable code that says so to programs.

use crate::Error;
use crate::store::StoreError;

pub type Result<T, E = ServiceError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    #[error(transparent)]
    Library(#[from] Error),
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The error of one picture of several, counted from 0.
    #[error("picture {}: {source}", index + 1)]
    InPicture { index: usize, source: Box<ServiceError> },
    #[error("{0} is not base64; send the file's own bytes in base64, as URLs are not fetched")]
    NotBase64(&'static str),
    #[error("{0}")]
    Unauthorized(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("{1}")]
    Unknown(Thing, String),
    #[error("{1}")]
    Conflict(Conflict, String),
    #[error("the upload stalled or crawled; send it again over a better connection")]
    Stalled,
    #[error("{0}")]
    Busy(&'static str),
    #[error("{0}")]
    Internal(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Thing {
    Collection,
    Person,
    Face,
    Picture,
    Job,
    Model,
    Key,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conflict {
    NameTaken,
    DuplicateFace,
    JobEnded,
    ModelServing,
    NoPictures,
    NotEmpty,
}

impl ServiceError {
    pub fn invalid(message: impl Into<String>) -> Self {
        Error::Invalid(message.into()).into()
    }

    /// The error itself, without the note of which picture it is about.
    pub fn cause(&self) -> &Self {
        match self {
            Self::InPicture { source, .. } => source,
            other => other,
        }
    }

    /// The HTTP status and the code. `docs/api.md` lists them, and clients branch on them.
    pub fn status_and_code(&self) -> (u16, &'static str) {
        match self {
            Self::InPicture { source, .. } => source.status_and_code(),
            Self::Library(Error::Invalid(_)) | Self::NotBase64(_) => (400, "bad_request"),
            Self::Library(Error::BadModel(_)) => (400, "bad_model"),
            Self::Unauthorized(_) => (401, "unauthorized"),
            Self::Forbidden(_) => (403, "forbidden"),
            Self::Unknown(Thing::Collection, _) => (404, "unknown_collection"),
            Self::Unknown(Thing::Person, _) => (404, "unknown_person"),
            Self::Unknown(Thing::Face, _) => (404, "unknown_face"),
            Self::Unknown(Thing::Picture, _) => (404, "no_picture"),
            Self::Unknown(Thing::Job, _) => (404, "unknown_job"),
            Self::Unknown(Thing::Model, _) => (404, "unknown_model"),
            Self::Unknown(Thing::Key, _) => (404, "unknown_key"),
            Self::Stalled => (408, "timeout"),
            Self::Conflict(Conflict::NameTaken, _) => (409, "name_taken"),
            Self::Conflict(Conflict::DuplicateFace, _) => (409, "duplicate_face"),
            Self::Conflict(Conflict::JobEnded, _) | Self::Library(Error::Cancelled) => {
                (409, "job_ended")
            }
            Self::Conflict(Conflict::ModelServing, _) => (409, "model_serving"),
            Self::Conflict(Conflict::NoPictures, _) => (409, "no_pictures"),
            Self::Conflict(Conflict::NotEmpty, _) => (409, "not_empty"),
            Self::Store(StoreError::NewerRelease) => (409, "newer_release"),
            Self::Library(Error::TooLarge(_)) => (413, "too_large"),
            Self::Library(Error::UnreadablePicture(_)) => (415, "unreadable_picture"),
            Self::Library(Error::NoFace) => (422, "no_face"),
            Self::Library(Error::MultipleFaces(_)) => (422, "multiple_faces"),
            Self::Library(Error::PoorQuality(_)) => (422, "poor_quality"),
            Self::Library(Error::NotEnoughData(_)) => (422, "not_enough_data"),
            Self::Busy(_) | Self::Store(StoreError::Unavailable(_)) => (503, "busy"),
            Self::Store(StoreError::DiskFull) => (507, "disk_full"),
            Self::Library(Error::Io { source, .. })
                if source.kind() == std::io::ErrorKind::StorageFull =>
            {
                (507, "disk_full")
            }
            Self::Library(Error::Io { .. } | Error::InFile { .. })
            | Self::Store(StoreError::Damaged(_) | StoreError::Database(_))
            | Self::Internal(_) => (500, "internal"),
        }
    }
}

/// None where the call failed only because there is no such `thing`.
pub fn unless_unknown<T>(thing: Thing, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(ServiceError::Unknown(unknown, _)) if unknown == thing => Ok(None),
        result => result.map(Some),
    }
}

impl From<tokio::task::JoinError> for ServiceError {
    fn from(_: tokio::task::JoinError) -> Self {
        Self::Internal(PANICKED.into())
    }
}

pub const PANICKED: &str = "this request met a bug in Lineament; the service's log has the details";
