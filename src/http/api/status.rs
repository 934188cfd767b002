use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::App;
use crate::service::{Caller, Result};

#[derive(Serialize, ToSchema)]
pub struct Health {
    status: &'static str,
    version: &'static str,
}

/// Check that the process answers
#[utoipa::path(get, path = "/health", tag = "Operations", security(()), responses((status = 200, description = "Alive", body = Health)))]
pub async fn health() -> Json<Health> {
    Json(Health { status: "ok", version: env!("CARGO_PKG_VERSION") })
}

/// Check that requests can be served
#[utoipa::path(get, path = "/ready", tag = "Operations", security(()), responses((status = 200, description = "Ready", body = Health)))]
pub async fn ready(State(service): State<App>) -> Result<Json<Health>> {
    service.check_ready()?;
    Ok(health().await)
}

/// Read the metrics, for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "Operations", responses((status = 200, description = "OpenMetrics text", body = String, content_type = "text/plain")))]
pub async fn metrics(State(service): State<App>, caller: Caller) -> Result<impl IntoResponse> {
    let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(CONTENT_TYPE, format)], service.metrics_text(&caller).await?))
}
