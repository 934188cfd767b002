//! The parts that several requests and answers share.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::error::require_within;
use crate::service::{Person, Result, ServiceError, Thing};
use crate::store::{Page, created_at};
use crate::vision::{Flaw, Quality};

/// Declares the options of a call that takes pictures, adding those that locate faces.
macro_rules! picture_options {
    (struct $name:ident { $($fields:tt)* }) => {
        #[derive(serde::Deserialize, utoipa::IntoParams)]
        #[serde(deny_unknown_fields)]
        #[into_params(parameter_in = Query)]
        pub struct $name {
            $($fields)*
            /// `auto` (the default), `largest`, `center`, or `whole` for an aligned crop.
            face: Option<String>,
            /// `x1,y1,x2,y2`: the face is here, so none is searched for.
            eyes: Option<String>,
            /// The width in pixels of the smallest face to look for.
            min_face: Option<u32>,
        }

        impl $name {
            fn locate(&self) -> crate::Result<crate::vision::Locate> {
                crate::vision::Locate::parse(self.face.as_deref(), self.eyes.as_deref(), self.min_face)
            }
        }
    };
}
pub(super) use picture_options;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct InCollection {
    /// By default the key's own collection, or else `default`.
    pub collection: Option<String>,
}

/// A file's bytes.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct File(#[expect(dead_code, reason = "only describes a body")] Vec<u8>);

#[derive(ToSchema)]
#[expect(dead_code, reason = "only describes a body")]
pub struct PictureParts {
    #[schema(value_type = Vec<String>, format = Binary)]
    image: Vec<Vec<u8>>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "only describes a body")]
pub struct PictureJson {
    /// Each picture in base64. One picture may also come as a plain string.
    image: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Rated {
    /// From 0 to 1: how fit the face is for recognition.
    quality: f32,
    /// What lowers the quality.
    quality_reasons: Vec<QualityReason>,
}

#[derive(Serialize, ToSchema)]
pub struct QualityReason {
    code: Flaw,
    advice: String,
}

impl From<&Quality> for Rated {
    fn from(quality: &Quality) -> Self {
        let reason = |&flaw: &Flaw| QualityReason { code: flaw, advice: flaw.advice().to_string() };
        Self { quality: quality.score, quality_reasons: quality.flaws.iter().map(reason).collect() }
    }
}

/// A time in UTC, as RFC 3339 writes it.
#[derive(Serialize, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Time(pub Timestamp);

impl Time {
    pub fn of(id: Uuid) -> Self {
        Self(created_at(id))
    }
}

pub fn metadata(person: &Person) -> Option<Box<RawValue>> {
    person.profile.metadata.as_deref().and_then(|text| serde_json::from_str(text).ok())
}

pub fn page_size(limit: Option<usize>) -> Result<usize> {
    let limit = limit.unwrap_or(100);
    require_within("limit", limit, 1..=10_000)?;
    Ok(limit)
}

pub fn page(after: Option<Uuid>, limit: Option<usize>) -> Result<Page> {
    Ok(Page { after: after.unwrap_or_default(), limit: page_size(limit)? })
}

/// An id from a path. Text that cannot be an id names nothing, as an unknown id does.
pub fn id_of(thing: Thing, text: &str) -> Result<Uuid> {
    text.parse()
        .map_err(|_| ServiceError::Unknown(thing, "nothing has this id; an id is a UUID".into()))
}
