use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::shapes::{InCollection, Time, id_of, page};
use crate::http::App;
use crate::http::extract::{Options, Path, Query};
use crate::service::{Caller, Name, Result, Scope, Thing};
use crate::store::audit::Action;
use crate::store::keys;

#[derive(Serialize, ToSchema)]
pub struct Key {
    id: Uuid,
    label: String,
    scope: Scope,
    /// The only collection that it opens; null for all.
    collection: Option<String>,
    created_at: Time,
    /// The key itself, shown once, when it is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
}

impl From<(keys::Key, Option<String>)> for Key {
    fn from((key, collection): (keys::Key, Option<String>)) -> Self {
        Self {
            id: key.id,
            label: key.label,
            scope: key.scope,
            collection,
            created_at: Time::of(key.id),
            key: None,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Keys {
    keys: Vec<Key>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    scope: Scope,
    /// The only collection that the key opens. Without it, the key opens all.
    collection: Option<String>,
    /// A reminder of what the key is for.
    label: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Event {
    id: Uuid,
    at: Time,
    /// Null for the admin key and for the service itself.
    key_id: Option<Uuid>,
    action: Action,
    collection_id: Option<Uuid>,
    /// The id of what was acted on.
    subject: String,
}

#[derive(Serialize, ToSchema)]
pub struct Events {
    events: Vec<Event>,
    /// What to pass as `after` for the next page; null on the last.
    next: Option<Uuid>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventOptions {
    /// The id of the last event already seen.
    after: Option<Uuid>,
    /// 100 by default, and at most 10,000.
    limit: Option<usize>,
}

/// List keys
#[utoipa::path(get, path = "/keys", tag = "Keys", responses((status = 200, description = "Every key but the admin key", body = Keys)))]
pub async fn list_keys(State(service): State<App>, caller: Caller) -> Result<Json<Keys>> {
    Ok(Json(Keys { keys: service.keys(&caller).await?.into_iter().map(Key::from).collect() }))
}

/// Make a key
#[utoipa::path(post, path = "/keys", tag = "Keys", request_body = NewKey, responses((status = 201, description = "Made", body = Key)))]
pub async fn create_key(
    State(service): State<App>,
    caller: Caller,
    Options(new): Options<NewKey>,
) -> Result<(StatusCode, Json<Key>)> {
    let label = new.label.map(|label| Name::new("label", &label)).transpose()?;
    let (key, token) =
        service.create_key(&caller, new.scope, new.collection.as_deref(), label.as_ref()).await?;
    Ok((StatusCode::CREATED, Json(Key { key: Some(token), ..key.into() })))
}

/// Revoke a key
#[utoipa::path(delete, path = "/keys/{id}", tag = "Keys", params(("id" = Uuid, Path)), responses((status = 204, description = "Revoked")))]
pub async fn revoke_key(
    State(service): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    _: Query<InCollection>,
) -> Result<StatusCode> {
    service.revoke_key(&caller, id_of(Thing::Key, &id)?).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Read the audit trail, oldest first
#[utoipa::path(get, path = "/audit", tag = "Keys", params(EventOptions), responses((status = 200, description = "A page", body = Events)))]
pub async fn list_events(
    State(service): State<App>,
    caller: Caller,
    Query(options): Query<EventOptions>,
) -> Result<Json<Events>> {
    let page = page(options.after, options.limit)?;
    let (events, next) =
        page.cut(service.audit_trail(&caller, page.with_one_more()).await?, |event| event.id);
    let events = events.into_iter().map(|event| Event {
        id: event.id,
        at: Time::of(event.id),
        key_id: Some(event.key).filter(|key| !key.is_nil()),
        action: event.action,
        collection_id: event.collection,
        subject: event.subject,
    });
    Ok(Json(Events { events: events.collect(), next }))
}
