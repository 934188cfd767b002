//! Typed options and path values, refused in the service's own error format.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};

use super::App;
use super::upload::{Upload, query_fields};
use crate::service::{Picture, Result, ServiceError};

/// Options from the query string.
pub struct Query<T>(pub T);

/// Options from the query string and the body.
pub struct Options<T>(pub T);

/// Options, and at least one picture.
pub struct WithPictures<T>(pub T, pub Vec<Picture>);

/// Options, and exactly one picture.
pub struct WithPicture<T>(pub T, pub Picture);

pub struct Path<T>(pub T);

/// Left empty, as forms send them, these count as not given. An empty name is never a default, or a
/// slip could act on the wrong collection; nor is the `not` of a name such as `why?not` ignored.
const MAY_BE_EMPTY: [&str; 16] = [
    "activate",
    "after",
    "eyes",
    "face",
    "label",
    "landmarks",
    "limit",
    "metadata",
    "method",
    "min_face",
    "model",
    "params",
    "search",
    "stranger_rate",
    "threshold",
    "top",
];

pub fn typed<T: DeserializeOwned>(mut fields: Vec<(String, String)>) -> Result<T> {
    fields.retain(|(name, value)| !value.is_empty() || !MAY_BE_EMPTY.contains(&name.as_str()));
    let encoded = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
    let options = serde_urlencoded::Deserializer::new(form_urlencoded::parse(encoded.as_bytes()));
    serde_path_to_error::deserialize(options).map_err(|cause| {
        let message = cause
            .to_string()
            .replace(" field", " option")
            .replace("invalid float literal", "give a number such as 0.6")
            .replace("invalid digit found in string", "give a whole number");
        ServiceError::invalid(format!("{message:.300}"))
    })
}

impl<T: DeserializeOwned> FromRequestParts<App> for Query<T> {
    type Rejection = ServiceError;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        typed(query_fields(parts.uri.query())).map(Self)
    }
}

impl<T: DeserializeOwned> FromRequest<App> for Options<T> {
    type Rejection = ServiceError;

    async fn from_request(request: Request, service: &App) -> Result<Self> {
        typed(Upload::read(service, request, &[]).await?.fields).map(Self)
    }
}

impl<T: DeserializeOwned> FromRequest<App> for WithPictures<T> {
    type Rejection = ServiceError;

    async fn from_request(request: Request, service: &App) -> Result<Self> {
        let Upload { pictures, fields } = Upload::read(service, request, &["image"]).await?;
        if pictures.is_empty() {
            return Err(ServiceError::invalid(
                "the request has no picture: its body is empty or has no \"image\"; send the picture as the body, as a \
                 multipart part named image, or as base64 under \"image\" in JSON",
            ));
        }
        Ok(Self(typed(fields)?, pictures.into_iter().map(|(_, picture)| picture).collect()))
    }
}

impl<T: DeserializeOwned> FromRequest<App> for WithPicture<T> {
    type Rejection = ServiceError;

    async fn from_request(request: Request, service: &App) -> Result<Self> {
        let WithPictures(options, pictures) = WithPictures::from_request(request, service).await?;
        let [picture] = pictures
            .try_into()
            .map_err(|_| ServiceError::invalid("this call takes one picture at a time"))?;
        Ok(Self(options, picture))
    }
}

impl<T: DeserializeOwned + Send> FromRequestParts<App> for Path<T> {
    type Rejection = ServiceError;

    async fn from_request_parts(parts: &mut Parts, service: &App) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, service).await;
        path.map(|path| Self(path.0)).map_err(|cause| ServiceError::invalid(cause.body_text()))
    }
}

/// For an option whose text is JSON.
pub fn json_text<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    text: D,
) -> Result<Option<T>, D::Error> {
    serde_json::from_str(&String::deserialize(text)?)
        .map(Some)
        .map_err(|cause| D::Error::custom(format!("give JSON ({cause})")))
}

/// For a yes-or-no option.
pub fn flag<'de, D: Deserializer<'de>>(text: D) -> Result<bool, D::Error> {
    parse_flag(&String::deserialize(text)?).ok_or_else(|| D::Error::custom("use true or false"))
}

/// Takes booleans as each language prints them.
pub fn parse_flag(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Some(true),
        "false" | "0" | "no" | "off" => Some(false),
        _ => None,
    }
}
