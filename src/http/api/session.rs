use std::time::Duration;

use axum::Json;
use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::http::upload::parse_json;
use crate::http::{App, auth};
use crate::service::{Caller, Result, Scope, ServiceError};

/// Anyone may send this body, so it is held to a token's size and reserves no memory.
const MAX_BODY: usize = 1_024;

#[derive(Deserialize, ToSchema)]
pub struct Link {
    /// The token of the link that the service printed.
    token: String,
}

#[derive(Serialize, ToSchema)]
pub struct Session {
    /// It has the admin key's rights, for 12 hours or until the service stops.
    key: String,
}

#[derive(Serialize, ToSchema)]
pub struct Rights {
    scope: Scope,
    /// The only collection that the key opens; null for all.
    collection: Option<String>,
}

/// Exchange a sign-in link's token for a key
#[utoipa::path(post, path = "/session", tag = "Keys", security(()), request_body = Link, responses((status = 201, description = "Signed in", body = Session)))]
pub async fn sign_in(
    State(service): State<App>,
    body: Body,
) -> Result<(StatusCode, Json<Session>)> {
    let stall = Duration::from_secs(service.settings.stall_seconds);
    let body = tokio::time::timeout(stall, to_bytes(body, MAX_BODY))
        .await
        .map_err(|_| ServiceError::Stalled)?;
    let link: Link = parse_json(&body.unwrap_or_default())?;
    Ok((StatusCode::CREATED, Json(Session { key: service.sessions.redeem(&link.token)? })))
}

/// Read what this key may do
#[utoipa::path(get, path = "/session", tag = "Keys", responses((status = 200, description = "Its rights", body = Rights)))]
pub async fn get_rights(State(service): State<App>, caller: Caller) -> Json<Rights> {
    Json(Rights { scope: caller.scope, collection: service.collection_name(caller.collection) })
}

/// End the session that a sign-in link began
#[utoipa::path(delete, path = "/session", tag = "Keys", responses((status = 204, description = "Ended; any other kind of key stays valid")))]
pub async fn sign_out(State(service): State<App>, _: Caller, headers: HeaderMap) -> StatusCode {
    service.sessions.end(auth::token(&headers).unwrap_or_default());
    StatusCode::NO_CONTENT
}
