use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::shapes::InCollection;
use crate::http::App;
use crate::http::extract::{Options, Path, Query};
use crate::model::Score;
use crate::service::{Caller, CollectionStart, Result, Snapshot};

#[derive(Serialize, ToSchema)]
pub struct Collection {
    id: Uuid,
    name: String,
    people: usize,
    faces: usize,
    /// The id of the serving model.
    model: String,
    /// The share of strangers who may score 0.5 or more.
    stranger_rate: f32,
    /// The lowest score that is named, unless a request says otherwise.
    threshold: f32,
    /// Whether it has grown enough to gain from `POST /train`.
    training_advised: bool,
}

impl From<Arc<Snapshot>> for Collection {
    fn from(snapshot: Arc<Snapshot>) -> Self {
        Self {
            id: snapshot.id(),
            name: snapshot.head.name.clone(),
            people: snapshot.people.len(),
            faces: snapshot.gallery.len(),
            model: snapshot.head.model.id.clone(),
            stranger_rate: snapshot.head.stranger_rate,
            threshold: snapshot.head.threshold.0,
            training_advised: snapshot.worth_training(),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Collections {
    collections: Vec<Collection>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCollection {
    name: String,
    /// The share of strangers who may be named; 0.01 by default.
    stranger_rate: Option<f32>,
    /// The built-in model to start with, instead of the `default_model` setting's.
    model: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CollectionFields {
    /// The share of strangers who may be named. Lower is stricter.
    stranger_rate: Option<f32>,
    /// The lowest score that is named. Higher is stricter.
    threshold: Option<f32>,
}

#[derive(Serialize, ToSchema)]
pub struct Scores {
    /// A face's score for its own person, the face itself left out; 0 if someone else is nearer.
    matches: Vec<Score>,
    /// A face's best score when its whole person is left out.
    strangers: Vec<Score>,
}

/// List collections
#[utoipa::path(get, path = "/collections", tag = "Collections", responses((status = 200, description = "Those that the key opens", body = Collections)))]
pub async fn list_collections(
    State(service): State<App>,
    caller: Caller,
) -> Result<Json<Collections>> {
    Ok(Json(Collections {
        collections: service.collections(&caller)?.into_iter().map(Collection::from).collect(),
    }))
}

/// Create a collection
#[utoipa::path(post, path = "/collections", tag = "Collections", request_body = NewCollection, responses((status = 201, description = "Created", body = Collection)))]
pub async fn create_collection(
    State(service): State<App>,
    caller: Caller,
    Options(new): Options<NewCollection>,
) -> Result<(StatusCode, Json<Collection>)> {
    let start = CollectionStart { stranger_rate: new.stranger_rate, model: new.model };
    Ok((
        StatusCode::CREATED,
        Json(service.create_collection(&caller.on(Some(&new.name))?, start).await?.into()),
    ))
}

/// Read a collection
#[utoipa::path(get, path = "/collections/{name}", tag = "Collections", params(("name" = String, Path)), responses((status = 200, description = "The collection", body = Collection)))]
pub async fn get_collection(
    State(service): State<App>,
    caller: Caller,
    Path(name): Path<String>,
    _: Query<InCollection>,
) -> Result<Json<Collection>> {
    Ok(Json(service.collection(&caller.on(Some(&name))?).await?.into()))
}

/// Make a collection stricter or looser
#[utoipa::path(patch, path = "/collections/{name}", tag = "Collections", params(("name" = String, Path)), request_body = CollectionFields, responses((status = 200, description = "Changed", body = Collection)))]
pub async fn change_collection(
    State(service): State<App>,
    caller: Caller,
    Path(name): Path<String>,
    Options(fields): Options<CollectionFields>,
) -> Result<Json<Collection>> {
    let (target, threshold) = (caller.on(Some(&name))?, fields.threshold.map(Score));
    Ok(Json(service.set_policy(&target, fields.stranger_rate, threshold).await?.into()))
}

/// Erase a collection, with its people, models, jobs and keys
#[utoipa::path(delete, path = "/collections/{name}", tag = "Collections", params(("name" = String, Path)), responses((status = 204, description = "Erased")))]
pub async fn delete_collection(
    State(service): State<App>,
    caller: Caller,
    Path(name): Path<String>,
    _: Query<InCollection>,
) -> Result<StatusCode> {
    service.delete_collection(&caller.on(Some(&name))?).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Score up to 300 of the collection's faces, as matches and as strangers
#[utoipa::path(get, path = "/collections/{name}/scores", tag = "Collections", params(("name" = String, Path)), responses((status = 200, description = "The scores", body = Scores)))]
pub async fn get_scores(
    State(service): State<App>,
    caller: Caller,
    Path(name): Path<String>,
) -> Result<Json<Scores>> {
    let scores = service.scores(&caller.on(Some(&name))?).await?;
    Ok(Json(Scores { matches: scores.matches, strangers: scores.strangers }))
}
