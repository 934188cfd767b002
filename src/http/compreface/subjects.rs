//! Subjects, which are people.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{BAD_VALUE, Fault, Result};
use super::request::{Body, Client, Options, Path};
use crate::http::App;
use crate::http::upload::query_fields;
use crate::service::{Conflict, Name, PersonChange, ServiceError, Target};

#[derive(Deserialize)]
pub struct Subject {
    subject: Option<String>,
}

impl Subject {
    fn name(&self) -> Result<Name> {
        Ok(Name::new("subject", self.subject.as_deref().unwrap_or_default())?)
    }
}

/// The SDKs paste names into URLs as they are, and a URL ends a name at one of `cutters`. So a
/// request for "a#2" arrives as one for "a", and if both are enrolled, nothing tells which was meant.
pub async fn require_unambiguous(
    service: &App,
    target: &Target,
    name: &Name,
    cutters: &[char],
) -> Result<()> {
    let snapshot = service.collection(target).await?;
    let longer = cutters.iter().flat_map(|cutter| {
        [format!("{}{cutter}", name.as_str()), format!("{} {cutter}", name.as_str())]
    });
    // In a query, `+` arrives as a space.
    let with_plus = name.as_str().replace(' ', "+");
    let is_plus_taken = cutters.contains(&'+')
        && with_plus != name.as_str()
        && snapshot.people.by_name(&Name::new("subject", &with_plus)?).is_some();
    if is_plus_taken || longer.into_iter().any(|start| snapshot.people.any_starts_with(&start)) {
        return Err(Fault::bad(
            BAD_VALUE,
            format!(
                "{:?} may be what a URL left of another subject's name, so nothing was changed; use Lineament's \
                 own API or page for these subjects",
                name.as_str()
            ),
        ));
    }
    Ok(())
}

/// These calls take no options, so a query is the rest of a name that holds `?`.
async fn named_in_path(service: &App, target: &Target, start: String, uri: &Uri) -> Result<Name> {
    let pair = |(name, value): (String, String)| {
        if value.is_empty() { name } else { format!("{name}={value}") }
    };
    let rest = uri.query().map(|query| {
        format!("?{}", Vec::from_iter(query_fields(Some(query)).into_iter().map(pair)).join("&"))
    });
    let name = Name::new("subject", &(start + &rest.unwrap_or_default()))?;
    require_unambiguous(service, target, &name, &['#', '?', '/']).await?;
    Ok(name)
}

/// There is no paging, so a large collection's answer is written in the pool.
pub async fn list(State(service): State<App>, Client(target): Client) -> Result<Response> {
    let people = service.people(&target, "", "", usize::MAX).await?.people;
    let answer = service.compute(move || {
        let subjects = Vec::from_iter(people.iter().map(|person| person.profile.name.as_str()));
        Ok(Json(BTreeMap::from([("subjects", subjects)])).into_response())
    });
    Ok(answer.await?)
}

pub async fn create(
    State(service): State<App>,
    Client(target): Client,
    Body(new, _held): Body<Subject>,
) -> Result<(StatusCode, Json<Value>)> {
    let person = service.create_person(&target, &new.name()?, None).await?;
    Ok((StatusCode::CREATED, Json(json!({"subject": person.profile.name}))))
}

/// Renaming to a name that is taken merges the two.
pub async fn rename(
    State(service): State<App>,
    Client(target): Client,
    Path(name): Path<String>,
    uri: Uri,
    Body(new, _held): Body<Subject>,
) -> Result<Json<Value>> {
    let (name, new) = (named_in_path(&service, &target, name, &uri).await?, new.name()?);
    let is_new = service.person(&target, &name).await?.profile.name != new.as_str();
    if is_new {
        match service
            .change_person(&target, &name, PersonChange { name: Some(new.clone()), metadata: None })
            .await
        {
            Err(ServiceError::Conflict(Conflict::NameTaken, _)) => {
                service.merge_people(&target, &name, &new).await
            }
            renamed => renamed,
        }?;
    }
    Ok(Json(json!({"updated": is_new})))
}

pub async fn delete(
    State(service): State<App>,
    Client(target): Client,
    Path(name): Path<String>,
    uri: Uri,
) -> Result<Json<Value>> {
    let person = service
        .delete_person(&target, &named_in_path(&service, &target, name, &uri).await?)
        .await?;
    Ok(Json(json!({"subject": person.profile.name})))
}

/// Deleting an empty name sends this very request, so it has to be confirmed.
pub async fn delete_all(
    State(service): State<App>,
    Client(target): Client,
    options: Options,
) -> Result<Json<Value>> {
    if !service.collection(&target).await?.people.is_empty() && !options.flag("confirm", false)? {
        return Err(Fault::bad(
            BAD_VALUE,
            "the subject's name is empty; to delete every subject, add ?confirm=true",
        ));
    }
    Ok(Json(json!({"deleted": service.delete_everyone(&target).await?})))
}
