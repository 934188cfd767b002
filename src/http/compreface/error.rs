//! CompreFace's error format and numeric codes.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::Error;
use crate::service::{Conflict, ServiceError, Thing};

pub type Result<T, E = Fault> = std::result::Result<T, E>;

pub const MISSING_FIELD: u16 = 5;
pub const NO_KEY: u16 = 20;
pub const NOT_BASE64: u16 = 21;
pub const BAD_VALUE: u16 = 26;
pub const NO_FACE: u16 = 28;
pub const MISSING_PARAMETER: u16 = 33;
pub const MISSING_PART: u16 = 34;
pub const TOO_FEW_EMBEDDINGS: u16 = 37;

pub struct Fault {
    status: u16,
    code: u16,
    message: String,
}

impl Fault {
    pub fn new(status: u16, code: u16, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into() }
    }

    pub fn bad(code: u16, message: impl Into<String>) -> Self {
        Self::new(400, code, message)
    }
}

impl From<ServiceError> for Fault {
    fn from(error: ServiceError) -> Self {
        let (status, code) = match error.cause() {
            // Clients compare this text.
            ServiceError::Library(Error::NoFace) => {
                return Self::bad(NO_FACE, "No face is found in the given image");
            }
            ServiceError::Library(Error::PoorQuality(_) | Error::UnreadablePicture(_)) => {
                (400, NO_FACE)
            }
            ServiceError::Library(Error::MultipleFaces(faces)) => {
                return Self::bad(
                    31,
                    format!("{} faces are in the image, and one is needed; crop it", faces.len()),
                );
            }
            ServiceError::NotBase64(_) => (400, NOT_BASE64),
            ServiceError::Unauthorized(_)
            | ServiceError::Forbidden(_)
            | ServiceError::Unknown(Thing::Collection, _) => (404, 10),
            ServiceError::Unknown(Thing::Person, _) => (404, 42),
            ServiceError::Unknown(Thing::Face | Thing::Picture, _) => (404, 44),
            ServiceError::Conflict(Conflict::NameTaken, _) => (400, 43),
            ServiceError::Library(Error::Invalid(_)) | ServiceError::Conflict(..) => {
                (400, BAD_VALUE)
            }
            ServiceError::Library(Error::TooLarge(_)) => (400, 0),
            other => (other.status_and_code().0, 0),
        };
        crate::http::error::log_if_ours(&error);
        Self::new(status, code, error.to_string())
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        ServiceError::from(error).into()
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).expect("the codes are real statuses");
        crate::http::error::with_headers(
            (status, Json(json!({"message": self.message, "code": self.code}))).into_response(),
        )
    }
}
