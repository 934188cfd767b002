use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::shapes::{InCollection, Time, metadata, page_size};
use crate::http::App;
use crate::http::extract::{Options, Path, Query, json_text};
use crate::service::{self, Caller, Name, PersonChange, Result, ServiceError};

#[derive(Serialize, ToSchema)]
pub struct Person {
    id: Uuid,
    name: String,
    /// How many faces they have.
    faces: usize,
    #[schema(value_type = Option<Value>)]
    metadata: Option<Box<RawValue>>,
    created_at: Time,
}

impl From<Arc<service::Person>> for Person {
    fn from(person: Arc<service::Person>) -> Self {
        let (id, faces) = (person.id, person.faces);
        Self {
            id,
            name: person.profile.name.clone(),
            faces,
            metadata: metadata(&person),
            created_at: Time::of(id),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct People {
    people: Vec<Person>,
    /// How many there are, on all pages.
    total: usize,
    /// What to pass as `after` for the next page; null on the last.
    next: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListOptions {
    /// By default the key's own collection, or else `default`.
    collection: Option<String>,
    /// Only people whose names hold this, in any case.
    search: Option<String>,
    /// The `next` of the page before.
    after: Option<String>,
    /// 100 by default, and at most 10,000.
    limit: Option<usize>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PersonFields {
    collection: Option<String>,
    name: Option<String>,
    /// Any JSON up to 16 KB, which `/identify` returns with the name. Null removes it.
    #[serde(default, deserialize_with = "json_text")]
    #[schema(value_type = Option<Value>)]
    metadata: Option<Box<RawValue>>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Merge {
    collection: Option<String>,
    /// The person who gets the faces.
    into: String,
}

/// List people, by name
#[utoipa::path(get, path = "/people", tag = "People", params(ListOptions), responses((status = 200, description = "A page", body = People)))]
pub async fn list_people(
    State(service): State<App>,
    caller: Caller,
    Query(options): Query<ListOptions>,
) -> Result<Json<People>> {
    // The cursor is a name, encoded so that it can be pasted into a URL as it is.
    let after = BASE64_URL_SAFE_NO_PAD
        .decode(options.after.unwrap_or_default())
        .ok()
        .and_then(|name| String::from_utf8(name).ok());
    let after =
        after.ok_or_else(|| ServiceError::invalid("after is not the `next` of an earlier page"))?;
    let (target, search) =
        (caller.on(options.collection.as_deref())?, options.search.unwrap_or_default());
    let page = service.people(&target, &search, &after, page_size(options.limit)?).await?;
    let next = page
        .people
        .last()
        .filter(|_| page.more)
        .map(|last| BASE64_URL_SAFE_NO_PAD.encode(&last.profile.name));
    Ok(Json(People {
        people: page.people.into_iter().map(Person::from).collect(),
        total: page.total,
        next,
    }))
}

/// Add a person who has no faces yet
#[utoipa::path(post, path = "/people", tag = "People", request_body = PersonFields, responses((status = 201, description = "Added", body = Person)))]
pub async fn create_person(
    State(service): State<App>,
    caller: Caller,
    Options(fields): Options<PersonFields>,
) -> Result<(StatusCode, Json<Person>)> {
    let name = Name::new("name", fields.name.as_deref().unwrap_or_default())?;
    let person = service
        .create_person(&caller.on(fields.collection.as_deref())?, &name, fields.metadata)
        .await?;
    Ok((StatusCode::CREATED, Json(person.into())))
}

/// Read a person
#[utoipa::path(get, path = "/people/{name}", tag = "People", params(("name" = String, Path), InCollection), responses((status = 200, description = "The person", body = Person)))]
pub async fn get_person(
    State(service): State<App>,
    caller: Caller,
    Path(name): Path<String>,
    Query(within): Query<InCollection>,
) -> Result<Json<Person>> {
    Ok(Json(
        service
            .person(&caller.on(within.collection.as_deref())?, &Name::new("person", &name)?)
            .await?
            .into(),
    ))
}

/// Rename a person, or change their metadata
#[utoipa::path(patch, path = "/people/{name}", tag = "People", params(("name" = String, Path)), request_body = PersonFields, responses((status = 200, description = "Changed", body = Person)))]
pub async fn change_person(
    State(service): State<App>,
    caller: Caller,
    Path(name): Path<String>,
    Options(fields): Options<PersonFields>,
) -> Result<Json<Person>> {
    let change = PersonChange {
        name: fields.name.map(|name| Name::new("name", &name)).transpose()?,
        metadata: fields.metadata,
    };
    Ok(Json(
        service
            .change_person(
                &caller.on(fields.collection.as_deref())?,
                &Name::new("person", &name)?,
                change,
            )
            .await?
            .into(),
    ))
}

/// Merge a person into another
#[utoipa::path(post, path = "/people/{name}/merge", tag = "People", params(("name" = String, Path)), request_body = Merge, responses((status = 200, description = "The person who is left", body = Person)))]
pub async fn merge_people(
    State(service): State<App>,
    caller: Caller,
    Path(name): Path<String>,
    Options(merge): Options<Merge>,
) -> Result<Json<Person>> {
    let (name, into) = (Name::new("person", &name)?, Name::new("into", &merge.into)?);
    Ok(Json(
        service.merge_people(&caller.on(merge.collection.as_deref())?, &name, &into).await?.into(),
    ))
}

/// Erase a person, with their faces
#[utoipa::path(delete, path = "/people/{name}", tag = "People", params(("name" = String, Path), InCollection), responses((status = 204, description = "Erased")))]
pub async fn delete_person(
    State(service): State<App>,
    caller: Caller,
    Path(name): Path<String>,
    Options(within): Options<InCollection>,
) -> Result<StatusCode> {
    service
        .delete_person(&caller.on(within.collection.as_deref())?, &Name::new("person", &name)?)
        .await?;
    Ok(StatusCode::NO_CONTENT)
}
