use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::shapes::{File, InCollection, Rated, Time, id_of, page};
use crate::geometry::FaceBox;
use crate::http::App;
use crate::http::extract::{Path, Query};
use crate::service::{Caller, FaceRecord, Name, Result, Thing};
use crate::store::faces::Located;

#[derive(Serialize, ToSchema)]
pub struct StoredFace {
    id: Uuid,
    person: String,
    person_id: Uuid,
    /// Where the face was in the photo that it was enrolled from.
    #[serde(rename = "box")]
    bounds: FaceBox,
    located: Located,
    #[serde(flatten)]
    rated: Rated,
    created_at: Time,
}

impl From<FaceRecord> for StoredFace {
    fn from(FaceRecord { id, person, details }: FaceRecord) -> Self {
        Self {
            id,
            person: person.profile.name.clone(),
            person_id: person.id,
            bounds: details.bounds,
            located: details.located,
            rated: Rated::from(&details.quality),
            created_at: Time::of(id),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct StoredFaces {
    faces: Vec<StoredFace>,
    /// How many there are, on all pages.
    total: usize,
    /// What to pass as `after` for the next page; null on the last.
    next: Option<Uuid>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListOptions {
    /// By default the key's own collection, or else `default`.
    collection: Option<String>,
    /// Only this person's faces.
    person: Option<String>,
    /// The `next` of the page before.
    after: Option<Uuid>,
    /// 100 by default, and at most 10,000.
    limit: Option<usize>,
}

/// List faces, oldest first
#[utoipa::path(get, path = "/faces", tag = "Faces", params(ListOptions), responses((status = 200, description = "A page", body = StoredFaces)))]
pub async fn list_faces(
    State(service): State<App>,
    caller: Caller,
    Query(options): Query<ListOptions>,
) -> Result<Json<StoredFaces>> {
    let person = options.person.map(|name| Name::new("person", &name)).transpose()?;
    let page = page(options.after, options.limit)?;
    let found = service
        .faces(&caller.on(options.collection.as_deref())?, person.as_ref(), page.with_one_more(), 0)
        .await?;
    let (faces, next) = page.cut(found.faces, |face| face.id);
    Ok(Json(StoredFaces {
        faces: faces.into_iter().map(StoredFace::from).collect(),
        total: found.total,
        next,
    }))
}

/// Read a face
#[utoipa::path(get, path = "/faces/{id}", tag = "Faces", params(("id" = Uuid, Path)), responses((status = 200, description = "The face", body = StoredFace)))]
pub async fn get_face(
    State(service): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    _: Query<InCollection>,
) -> Result<Json<StoredFace>> {
    Ok(Json(service.face(&caller, id_of(Thing::Face, &id)?).await?.into()))
}

/// View a face's stored picture
#[utoipa::path(
    get, path = "/faces/{id}/picture", tag = "Faces", params(("id" = Uuid, Path)),
    responses((status = 200, description = "A JPEG, or a PNG if it was enrolled whole", body = File, content_type = "application/octet-stream"))
)]
pub async fn get_face_picture(
    State(service): State<App>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Response> {
    service.face_picture(&caller, id_of(Thing::Face, &id)?).await.map(picture_file)
}

pub fn picture_file(file: Vec<u8>) -> Response {
    let format = image::guess_format(&file)
        .map_or("application/octet-stream", |format| format.to_mime_type());
    ([(CONTENT_TYPE, format)], file).into_response()
}

/// Erase a face
#[utoipa::path(delete, path = "/faces/{id}", tag = "Faces", params(("id" = Uuid, Path)), responses((status = 204, description = "Erased; the person stays")))]
pub async fn delete_face(
    State(service): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    _: Query<InCollection>,
) -> Result<StatusCode> {
    service.delete_face(&caller, id_of(Thing::Face, &id)?).await?;
    Ok(StatusCode::NO_CONTENT)
}
