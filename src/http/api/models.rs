use axum::Json;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{Html, IntoResponse};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::shapes::{File, InCollection, Time};
use super::training::{Job, accepted};
use crate::http::extract::{Options, Path, Query};
use crate::http::{App, body};
use crate::service::{Caller, Result, Target};
use crate::store::models::{ModelRecord, Origin};

#[derive(Serialize, ToSchema)]
pub struct Model {
    id: String,
    /// Whether it is the one that serves.
    active: bool,
    origin: Origin,
    /// How many of the collection's faces there were when it was trained.
    trained_faces: usize,
    created_at: Time,
    /// Given when one model is read, and not in a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    recipe: Option<Value>,
}

impl Model {
    fn new(record: &ModelRecord, active: &str) -> Self {
        let &ModelRecord { ref id, origin, trained_faces, added_at, .. } = record;
        Self {
            id: id.clone(),
            active: id == active,
            origin,
            trained_faces,
            created_at: Time(added_at),
            recipe: None,
        }
    }

    async fn read(service: &App, target: &Target, id: &str) -> Result<Json<Self>> {
        let (list, recognizer) = (service.models(target).await?, service.model(target, id).await?);
        Ok(Json(Self {
            recipe: Some(json!(recognizer.model.recipe())),
            ..Self::new(list.get(id)?, &list.active)
        }))
    }
}

#[derive(Serialize, ToSchema)]
pub struct Models {
    models: Vec<Model>,
}

/// List a collection's models, newest first
#[utoipa::path(get, path = "/models", tag = "Models", params(InCollection), responses((status = 200, description = "The models", body = Models)))]
pub async fn list_models(
    State(service): State<App>,
    caller: Caller,
    Query(within): Query<InCollection>,
) -> Result<Json<Models>> {
    let list = service.models(&caller.on(within.collection.as_deref())?).await?;
    Ok(Json(Models {
        models: list.models.iter().map(|record| Model::new(record, &list.active)).collect(),
    }))
}

/// Add a model file, without activating it
#[utoipa::path(
    post, path = "/models", tag = "Models", params(InCollection), request_body(content = File, content_type = "application/octet-stream"),
    responses((status = 201, description = "Added", body = Model))
)]
pub async fn upload_model(
    State(service): State<App>,
    caller: Caller,
    Query(within): Query<InCollection>,
    request: Request,
) -> Result<(StatusCode, Json<Model>)> {
    let target = caller.on(within.collection.as_deref())?;
    // The file, the model, and the model written and sealed again.
    let (file, _reservation) = body::read(&service, request, 4).await?;
    let id = service.upload_model(&target, file).await?;
    Ok((StatusCode::CREATED, Model::read(&service, &target, &id).await?))
}

/// Read a model's recipe
#[utoipa::path(get, path = "/models/{id}", tag = "Models", params(("id" = String, Path), InCollection), responses((status = 200, description = "The model", body = Model)))]
pub async fn get_model(
    State(service): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    Query(within): Query<InCollection>,
) -> Result<Json<Model>> {
    Model::read(&service, &caller.on(within.collection.as_deref())?, &id).await
}

/// Download a model file
#[utoipa::path(
    get, path = "/models/{id}/file", tag = "Models", params(("id" = String, Path), InCollection),
    responses((status = 200, description = "The file", body = File, content_type = "application/octet-stream"))
)]
pub async fn download_model(
    State(service): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    Query(within): Query<InCollection>,
) -> Result<impl IntoResponse> {
    let file = service.model_file(&caller.on(within.collection.as_deref())?, &id).await?;
    let disposition = format!("attachment; filename=\"{id}.lmt\"");
    Ok((
        [(CONTENT_TYPE, "application/octet-stream".to_owned()), (CONTENT_DISPOSITION, disposition)],
        file,
    ))
}

/// Put a model into service
///
/// `id` may also be the name of a built-in model. Templates are rebuilt from the stored pictures.
#[utoipa::path(post, path = "/models/{id}/activate", tag = "Models", params(("id" = String, Path), InCollection), responses((status = 202, description = "Queued", body = Job)))]
pub async fn activate_model(
    State(service): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    Options(within): Options<InCollection>,
) -> Result<(StatusCode, Json<Job>)> {
    service.activate_model(&caller.on(within.collection.as_deref())?, &id).await.map(accepted)
}

/// Go back to the model that served before this one
#[utoipa::path(post, path = "/models/rollback", tag = "Models", params(InCollection), responses((status = 202, description = "Queued", body = Job)))]
pub async fn roll_back(
    State(service): State<App>,
    caller: Caller,
    Options(within): Options<InCollection>,
) -> Result<(StatusCode, Json<Job>)> {
    service.roll_back(&caller.on(within.collection.as_deref())?).await.map(accepted)
}

/// Delete a model that is not serving
#[utoipa::path(delete, path = "/models/{id}", tag = "Models", params(("id" = String, Path), InCollection), responses((status = 204, description = "Deleted")))]
pub async fn delete_model(
    State(service): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    Options(within): Options<InCollection>,
) -> Result<StatusCode> {
    service.delete_model(&caller.on(within.collection.as_deref())?, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Draw a model's learned offsets and cell weights on the collection's mean face
#[utoipa::path(
    get, path = "/models/{id}/patterns", tag = "Models", params(("id" = String, Path), InCollection),
    responses((status = 200, description = "HTML figures that hold SVG", body = String, content_type = "text/html"))
)]
pub async fn draw_patterns(
    State(service): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    Query(within): Query<InCollection>,
) -> Result<Html<String>> {
    service.patterns(&caller.on(within.collection.as_deref())?, &id).await.map(Html)
}
