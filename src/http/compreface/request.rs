//! Requests as CompreFace's clients really send them.

use std::str::FromStr;
use std::sync::Arc;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use uuid::Uuid;

use super::error::{BAD_VALUE, Fault, MISSING_FIELD, MISSING_PART, NO_FACE, NO_KEY, Result};
use crate::http::extract::parse_flag;
use crate::http::upload::{Upload, parse_json, query_fields};
use crate::http::{App, auth, body};
use crate::service::{Name, Picture, Reservation, ServiceError, Target};

const OPTIONS: [&str; 7] = [
    "limit",
    "det_prob_threshold",
    "prediction_count",
    "face_plugins",
    "status",
    "detect_faces",
    "subject",
];

/// The caller, on the collection that their key selects.
pub struct Client(pub Target);

impl Client {
    pub async fn with_key(service: &App, key: &str) -> Result<Self> {
        match service.authenticate(key).await {
            Err(ServiceError::Unauthorized(_)) if Uuid::from_str(key).is_err() => {
                Err(Fault::bad(BAD_VALUE, "the API key should be a UUID"))
            }
            caller => Ok(Self(caller?.on(None)?)),
        }
    }
}

impl FromRequestParts<App> for Client {
    type Rejection = Fault;

    async fn from_request_parts(parts: &mut Parts, service: &App) -> Result<Self> {
        Self::with_key(
            service,
            auth::token(&parts.headers)
                .ok_or_else(|| Fault::bad(NO_KEY, "Missing header: x-api-key"))?,
        )
        .await
    }
}

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<App> for Path<T> {
    type Rejection = Fault;

    async fn from_request_parts(parts: &mut Parts, service: &App) -> Result<Self> {
        Ok(Self(crate::http::extract::Path::from_request_parts(parts, service).await?.0))
    }
}

/// The query's options and the body's. Unknown ones are ignored, and an empty one is not given.
pub struct Options(Vec<(String, String)>);

impl Options {
    fn of_query(query: Option<&str>) -> Self {
        // The JavaScript SDK starts some options with `?` where `&` belongs.
        let mend = |query: String, name| query.replace(&format!("?{name}="), &format!("&{name}="));
        Self(query_fields(Some(&OPTIONS.iter().fold(query.unwrap_or_default().to_owned(), mend))))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|(given, value)| given == name && !value.is_empty())
            .map(|(_, value)| value.as_str())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(given, _)| given == name)
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let parse = |text: &str| {
            text.trim().parse().map_err(|_| {
                Fault::bad(BAD_VALUE, format!("{name} should be a number that is not negative"))
            })
        };
        self.text(name).map(parse).transpose()
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        self.text(name)
            .map_or(Some(default), parse_flag)
            .ok_or_else(|| Fault::bad(BAD_VALUE, format!("{name} should be true or false")))
    }

    pub fn has_plugin(&self, plugin: &str) -> bool {
        self.text("face_plugins").is_some_and(|list| {
            list.split(',').any(|name| name.trim().eq_ignore_ascii_case(plugin))
        })
    }

    pub fn least_probability(&self) -> Result<f32> {
        let least = self.number("det_prob_threshold")?.unwrap_or(0.0);
        (0.0..=1.0)
            .contains(&least)
            .then_some(least)
            .ok_or_else(|| Fault::bad(NO_FACE, "det_prob_threshold should be from 0 to 1"))
    }

    pub fn prediction_count(&self) -> Result<usize> {
        let count = self.number("prediction_count")?.unwrap_or(1);
        (count > 0)
            .then_some(count)
            .ok_or_else(|| Fault::bad(BAD_VALUE, "prediction_count should be 1 or more"))
    }

    /// The SDKs paste a name into the query as it is, so the words that follow it without a value
    /// are the rest of a name that holds `&`.
    pub fn subject(&self) -> Result<Name> {
        let mut fields = self.0.iter().skip_while(|(name, _)| name != "subject");
        let start = fields.next().map(|(_, value)| value.as_str());
        let rest = fields
            .take_while(|(name, value)| value.is_empty() && !OPTIONS.contains(&name.as_str()));
        let pieces = Vec::from_iter(start.into_iter().chain(rest.map(|(name, _)| name.as_str())));
        Ok(Name::new("subject", &pieces.join("&"))?)
    }
}

impl FromRequestParts<App> for Options {
    type Rejection = Fault;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        Ok(Self::of_query(parts.uri.query()))
    }
}

/// The options, and the picture under each of `names`.
pub async fn pictures<const N: usize>(
    service: &App,
    request: Request,
    names: &'static [&'static str; N],
) -> Result<(Options, [Picture; N])> {
    let mut options = Options::of_query(request.uri().query());
    let is_multipart = request
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/"));
    let Upload { pictures, fields } = Upload::read(service, request, names).await?;
    options.0.extend(fields);
    let mut found = Vec::new();
    for name in names {
        let missing = || {
            Fault::bad(
                if is_multipart { MISSING_PART } else { MISSING_FIELD },
                format!("the request has no {name}"),
            )
        };
        found.push(pictures.iter().find(|(under, _)| under == name).ok_or_else(missing)?.1.clone());
    }
    Ok((options, found.try_into().expect("one for each name")))
}

/// A JSON body, with the memory that it was admitted under.
pub struct Body<T>(pub T, pub Arc<Reservation>);

impl<T: DeserializeOwned + Send + 'static> FromRequest<App> for Body<T> {
    type Rejection = Fault;

    async fn from_request(request: Request, service: &App) -> Result<Self> {
        // Numbers take several times the room of their text.
        let (body, reservation) = body::read(service, request, 6).await?;
        Ok(Self(service.compute(move || parse_json(&body)).await?, reservation))
    }
}

pub fn required<T>(field: Option<T>, name: &str) -> Result<T> {
    field.ok_or_else(|| Fault::bad(MISSING_FIELD, format!("the request has no {name}")))
}
