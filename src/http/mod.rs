//! HTTP: each handler translates a request, calls the service, and presents the answer.

mod api;
mod auth;
mod body;
mod compreface;
mod docs;
mod error;
mod extract;
mod observe;
mod page;
mod server;
mod upload;

use std::sync::Arc;

use axum::Router;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::cors::{AllowOrigin, Any, CorsLayer};

use crate::service::{PANICKED, Result, Service, ServiceError};
pub use server::serve;

type App = Arc<Service>;

pub fn router(service: App) -> Result<Router> {
    let (api, description) = api::routes().split_for_parts();
    let mut router = api
        .merge(docs::routes(description))
        .merge(page::routes())
        .fallback(async || {
            error::reply(
                StatusCode::NOT_FOUND,
                "unknown_route",
                "there is no such path; /docs lists them, and a slash in a name is written %2F",
            )
        })
        .method_not_allowed_fallback(async || {
            error::reply(
                StatusCode::METHOD_NOT_ALLOWED,
                "wrong_method",
                "this path takes another method; see /docs",
            )
        })
        .merge(compreface::routes())
        .layer(CatchPanicLayer::custom(|_| ServiceError::Internal(PANICKED.into()).into_response()))
        .layer(from_fn_with_state(service.clone(), body::drain_unread));
    if !service.settings.cors_origins.is_empty() {
        router = router.layer(cors(&service.settings.cors_origins)?);
    }
    Ok(router.layer(from_fn_with_state(service.clone(), observe::observe)).with_state(service))
}

fn cors(origins: &[String]) -> Result<CorsLayer> {
    let parse = |origin: &String| {
        let header = HeaderValue::from_str(&origin.trim_end_matches('/').to_lowercase())
            .ok()
            .filter(|_| origin.contains("://"));
        header.ok_or_else(|| {
            ServiceError::invalid(format!(
                "cors_origins has {origin:?}; write it as https://app.example"
            ))
        })
    };
    let allowed = match origins.iter().any(|origin| origin == "*") {
        true => AllowOrigin::any(),
        false => AllowOrigin::list(origins.iter().map(parse).collect::<Result<Vec<_>>>()?),
    };
    Ok(CorsLayer::new()
        .allow_origin(allowed)
        .allow_methods(Any)
        .allow_headers([AUTHORIZATION, CONTENT_TYPE, auth::API_KEY, observe::REQUEST_ID])
        .expose_headers([RETRY_AFTER, observe::REQUEST_ID]))
}
