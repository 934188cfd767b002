//! The error format.

use axum::Json;
use axum::http::header::{CONNECTION, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Error;
use crate::geometry::FaceBox;
use crate::service::ServiceError;

#[derive(Serialize, ToSchema)]
pub struct ErrorAnswer {
    error: Problem,
}

#[derive(Serialize, ToSchema)]
pub struct Problem {
    /// Stable, for programs to branch on.
    #[schema(example = "no_face")]
    code: String,
    /// The cause and the cure, for people.
    message: String,
    /// Which of several pictures failed, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    picture: Option<usize>,
    /// The faces that were found, with `multiple_faces`.
    #[serde(skip_serializing_if = "Option::is_none")]
    boxes: Option<Vec<FaceBox>>,
}

impl Problem {
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), picture: None, boxes: None }
    }
}

pub fn reply(status: StatusCode, code: &str, message: &str) -> Response {
    (status, Json(ErrorAnswer { error: Problem::new(code, message) })).into_response()
}

pub fn log_if_ours(error: &ServiceError) {
    if matches!(error.status_and_code().0, 500 | 507) {
        tracing::error!(%error, "request failed");
    }
}

/// Adds the header that an error's status calls for.
pub fn with_headers(mut response: Response) -> Response {
    let header = match response.status() {
        StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Bearer")),
        StatusCode::REQUEST_TIMEOUT => Some((CONNECTION, "close")),
        StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, "1")),
        _ => None,
    };
    response
        .headers_mut()
        .extend(header.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

impl IntoResponse for ServiceError {
    fn into_response(self) -> Response {
        let (status, code) = self.status_and_code();
        let mut error = Problem::new(code, self.to_string());
        if let Self::InPicture { index, .. } = self {
            error.picture = Some(index + 1);
        }
        if let Self::Library(Error::MultipleFaces(boxes)) = self.cause() {
            error.boxes = Some(boxes.clone());
        }
        let status = StatusCode::from_u16(status).expect("the table holds real statuses");
        log_if_ours(&self);
        with_headers((status, Json(ErrorAnswer { error })).into_response())
    }
}
