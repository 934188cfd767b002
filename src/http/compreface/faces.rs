//! Stored faces.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use serde_json::{Value, json};
use uuid::Uuid;

use super::error::{Fault, MISSING_PARAMETER, Result};
use super::request::{Body, Client, Options, Path, pictures};
use super::subjects::require_unambiguous;
use crate::http::App;
use crate::http::api::picture_file;
use crate::service::{FacePage, FaceRecord, Thing, unless_unknown};
use crate::store::Page;
use crate::vision::Locate;

const PAGE_SIZE: usize = 20;
const MAX_PAGE_SIZE: usize = 2_000;

fn entry(face: &FaceRecord) -> Value {
    json!({"image_id": face.id, "subject": face.person.profile.name})
}

pub async fn add(
    State(service): State<App>,
    Client(target): Client,
    request: Request,
) -> Result<(StatusCode, Json<Value>)> {
    let (options, [picture]) = pictures(&service, request, &["file"]).await?;
    if !options.has("subject") {
        return Err(Fault::bad(MISSING_PARAMETER, "Required parameter subject is missing"));
    }
    let name = options.subject()?;
    options.least_probability()?;
    require_unambiguous(&service, &target, &name, &['#']).await?;
    let enrolled = service.enroll(&target, &name, vec![picture], Locate::default()).await?;
    Ok((
        StatusCode::CREATED,
        Json(json!({"image_id": enrolled.faces[0].id, "subject": enrolled.person.profile.name})),
    ))
}

pub async fn list(
    State(service): State<App>,
    Client(target): Client,
    options: Options,
) -> Result<Json<Value>> {
    let usable = |name| options.number::<usize>(name).ok().flatten();
    let (number, size) = (
        usable("page").unwrap_or(0),
        usable("size").filter(|&size| size > 0).unwrap_or(PAGE_SIZE).min(MAX_PAGE_SIZE),
    );
    let person = options.text("subject").map(|_| options.subject()).transpose()?;
    let skip = number.saturating_mul(size).min(u32::MAX as usize);
    let found = unless_unknown(
        Thing::Person,
        service.faces(&target, person.as_ref(), Page::first(size), skip).await,
    )?;
    let FacePage { faces, total } = found.unwrap_or_default();
    Ok(Json(json!({
        "faces": Value::from_iter(faces.iter().map(entry)),
        "page_number": number,
        "page_size": size,
        "total_pages": total.div_ceil(size),
        "total_elements": total,
    })))
}

/// The subject goes too.
pub async fn delete_of_subject(
    State(service): State<App>,
    Client(target): Client,
    options: Options,
) -> Result<Json<Value>> {
    let name = options.subject()?;
    require_unambiguous(&service, &target, &name, &['#', '+']).await?;
    let person = unless_unknown(Thing::Person, service.delete_person(&target, &name).await)?;
    Ok(Json(json!({"deleted": person.map_or(0, |person| person.faces)})))
}

pub async fn delete(
    State(service): State<App>,
    Client(target): Client,
    Path(id): Path<Uuid>,
) -> Result<Json<Value>> {
    Ok(Json(entry(&service.delete_face(&target.caller, id).await?)))
}

pub async fn delete_several(
    State(service): State<App>,
    Client(target): Client,
    Body(ids, _held): Body<Vec<Uuid>>,
) -> Result<Json<Value>> {
    Ok(Json(service.delete_faces(&target.caller, &ids).await?.iter().map(entry).collect()))
}

pub async fn picture(
    State(service): State<App>,
    Client(target): Client,
    Path(id): Path<Uuid>,
) -> Result<Response> {
    Ok(picture_file(service.face_picture(&target.caller, id).await?))
}

/// The key is in the path, for `<img>` tags. The log has only the route's pattern.
pub async fn static_picture(
    State(service): State<App>,
    Path((key, id)): Path<(String, Uuid)>,
) -> Result<Response> {
    let client = Client::with_key(&service, &key).await?;
    picture(State(service), client, Path(id)).await
}
