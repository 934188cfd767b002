use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::IntoResponse;
use serde::Deserialize;
use tokio_util::io::ReaderStream;
use utoipa::IntoParams;

use super::shapes::File;
use crate::http::extract::{Query, flag};
use crate::http::{App, body};
use crate::service::{Caller, Result};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RestoreOptions {
    /// Whether to replace what the service holds. Without it, the service has to be empty.
    #[serde(default, deserialize_with = "flag")]
    overwrite: bool,
}

/// Download a backup of everything
#[utoipa::path(get, path = "/backup", tag = "Operations", responses((status = 200, description = "The backup", body = File, content_type = "application/octet-stream")))]
pub async fn back_up(State(service): State<App>, caller: Caller) -> Result<impl IntoResponse> {
    let (file, len) = service.back_up(&caller).await?;
    let headers = [
        (CONTENT_TYPE, "application/octet-stream"),
        (CONTENT_DISPOSITION, "attachment; filename=\"lineament.backup\""),
    ];
    Ok((
        headers,
        [(CONTENT_LENGTH, len)],
        Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file), 1 << 18)),
    ))
}

/// Restore a backup
#[utoipa::path(
    post, path = "/restore", tag = "Operations", params(RestoreOptions), request_body(content = File, content_type = "application/octet-stream"),
    responses((status = 204, description = "Restored"))
)]
pub async fn restore(
    State(service): State<App>,
    caller: Caller,
    Query(options): Query<RestoreOptions>,
    upload: Body,
) -> Result<StatusCode> {
    service.restore(&caller, body::chunks(&service, upload), options.overwrite).await?;
    Ok(StatusCode::NO_CONTENT)
}
