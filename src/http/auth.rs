//! Reading the key from a request.

use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName};

use super::App;
use crate::service::{Caller, Result, ServiceError};

pub const API_KEY: HeaderName = HeaderName::from_static("x-api-key");

/// `x-api-key` comes first, as a proxy in front may use `Authorization` for itself.
pub fn token(headers: &HeaderMap) -> Option<&str> {
    let text = |name| std::str::from_utf8(headers.get(name)?.as_bytes()).ok();
    let bearer = || {
        text(AUTHORIZATION)?
            .split_once(' ')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
    };
    text(API_KEY).or_else(|| Some(bearer()?.1)).map(str::trim)
}

impl FromRequestParts<App> for Caller {
    type Rejection = ServiceError;

    async fn from_request_parts(parts: &mut Parts, service: &App) -> Result<Self> {
        let missing = ServiceError::Unauthorized(
            "send a key as `Authorization: Bearer KEY` or `x-api-key: KEY`; the admin key is LINEAMENT_API_KEY, or \
             admin.key in the data folder",
        );
        service.authenticate(token(&parts.headers).ok_or(missing)?).await
    }
}
