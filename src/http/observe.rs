//! What every request gets: an id, a line in the log, a count, and headers that keep it private.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header::{CACHE_CONTROL, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;
use uuid::Uuid;

use super::App;

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// Only the route's pattern is logged: a path or a query can hold a name or a key.
pub async fn observe(State(service): State<App>, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let given =
        request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(|id| is_plain(id));
    let id = given.map_or_else(|| Uuid::new_v4().to_string(), str::to_owned);
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let route = matched.as_ref().map_or("unknown", MatchedPath::as_str);
    let known_methods = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
    let method =
        known_methods.into_iter().find(|&known| request.method() == known).unwrap_or("other");

    let span = tracing::info_span!("request", %id, %method, %route);
    let mut response = next.run(request).instrument(span.clone()).await;
    let (status, took) = (response.status().as_u16(), started.elapsed());
    service.metrics.count_request(method, route, status, took);
    let micros = took.as_micros() as u64;
    span.in_scope(|| match route {
        "/health" | "/ready" | "/metrics" if status == 200 => {
            tracing::debug!(status, micros, "answered")
        }
        _ => tracing::info!(status, micros, "answered"),
    });

    let headers = response.headers_mut();
    headers.insert(REQUEST_ID, HeaderValue::from_str(&id).expect("the id is plain"));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    response
}

fn is_plain(id: &str) -> bool {
    (1..=128).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte))
}
