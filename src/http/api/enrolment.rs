use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::recognition::Candidate;
use super::shapes::{File, PictureJson, PictureParts, Rated, picture_options};
use crate::geometry::FaceBox;
use crate::http::App;
use crate::http::extract::WithPictures;
use crate::service::{Caller, EnrolledFace, Name, Result};

picture_options! {
    struct EnrollOptions {
        /// Whose face it is. A new name makes a new person.
        #[param(required = true, value_type = String)]
        person: Option<String>,
        /// By default the key's own collection, or else `default`. A new name makes a new collection.
        collection: Option<String>,
    }
}

#[derive(Serialize, ToSchema)]
pub struct Enrolled {
    person: String,
    person_id: Uuid,
    /// One for each picture, in their order.
    faces: Vec<NewFace>,
    /// Whether the collection has grown enough to gain from `POST /train`.
    training_advised: bool,
}

#[derive(Serialize, ToSchema)]
pub struct NewFace {
    id: Uuid,
    #[serde(rename = "box")]
    bounds: FaceBox,
    #[serde(flatten)]
    rated: Rated,
    /// Whether the person had this very face before, so that nothing was added.
    already_enrolled: bool,
    /// Signs that the picture may show someone else. The face is stored all the same.
    warnings: Vec<Warning>,
}

#[derive(Serialize, ToSchema)]
pub struct Warning {
    /// `resembles_other_person` or `unlike_own_faces`.
    code: &'static str,
    message: String,
    /// The person whom the face resembles.
    #[serde(skip_serializing_if = "Option::is_none")]
    other: Option<Candidate>,
}

impl From<EnrolledFace> for NewFace {
    fn from(face: EnrolledFace) -> Self {
        let resembles = face.resembles.map(|other| Warning {
            code: "resembles_other_person",
            message: format!(
                "this face strongly matches {:?}; check the name, or merge the two",
                other.0.profile.name
            ),
            other: Some(other.into()),
        });
        let unlike = face.unlike_own.then(|| Warning {
            code: "unlike_own_faces",
            message: "this face is unlike the person's other faces; check that it is theirs".into(),
            other: None,
        });
        Self {
            id: face.id,
            bounds: face.details.bounds,
            rated: Rated::from(&face.details.quality),
            already_enrolled: face.already_enrolled,
            warnings: resembles.into_iter().chain(unlike).collect(),
        }
    }
}

/// Add faces to a person
///
/// Stores one face from each picture, or none if any picture fails. The answer means that they are
/// on disk and searchable.
#[utoipa::path(
    post, path = "/enroll", tag = "Recognition", params(EnrollOptions),
    request_body(content((File = "application/octet-stream"), (PictureParts = "multipart/form-data"), (PictureJson = "application/json"))),
    responses((status = 201, description = "Stored", body = Enrolled))
)]
pub async fn enroll(
    State(service): State<App>,
    caller: Caller,
    WithPictures(options, pictures): WithPictures<EnrollOptions>,
) -> Result<(StatusCode, Json<Enrolled>)> {
    let name = Name::new("person", options.person.as_deref().unwrap_or_default())?;
    let enrolment = service
        .enroll(&caller.on(options.collection.as_deref())?, &name, pictures, options.locate()?)
        .await?;
    let answer = Enrolled {
        person: enrolment.person.profile.name.clone(),
        person_id: enrolment.person.id,
        faces: enrolment.faces.into_iter().map(NewFace::from).collect(),
        training_advised: enrolment.worth_training,
    };
    Ok((StatusCode::CREATED, Json(answer)))
}
