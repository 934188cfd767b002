use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;
use uuid::Uuid;

use super::shapes::{File, PictureJson, PictureParts, Rated, metadata, picture_options};
use crate::gallery::Reason;
use crate::geometry::{FaceBox, Point};
use crate::http::App;
use crate::http::extract::{WithPicture, WithPictures, flag};
use crate::model::Score;
use crate::service::{Asked, Caller, Name, Naming, Person, Result, SeenFace};
use crate::vision::Place;

picture_options! {
    struct DetectOptions {
        /// Allowed, as on the other calls; detection is the same in every collection.
        #[expect(dead_code, reason = "only allowed")]
        collection: Option<String>,
        /// Whether to add each face's 40 points.
        #[serde(default, deserialize_with = "flag")]
        landmarks: bool,
    }
}

picture_options! {
    struct IdentifyOptions {
        /// By default the key's own collection, or else `default`.
        collection: Option<String>,
        /// How many candidates to list; 3 by default.
        top: Option<usize>,
        /// The lowest score that is named; by default the collection's, which starts at 0.5.
        threshold: Option<f32>,
        /// Whether to add each face's 40 points.
        #[serde(default, deserialize_with = "flag")]
        landmarks: bool,
    }
}

picture_options! {
    struct VerifyOptions {
        /// Whom to compare one picture with. Without it, send two pictures.
        person: Option<String>,
        /// By default the key's own collection, or else `default`.
        collection: Option<String>,
        /// The lowest score that is a match; by default the collection's.
        threshold: Option<f32>,
    }
}

/// A face, in pixels of the picture as a viewer shows it.
#[derive(Serialize, ToSchema)]
pub struct Face {
    #[serde(rename = "box")]
    bounds: FaceBox,
    /// The picture's left eye, then its right, each as x and y.
    #[schema(value_type = Vec<Vec<f32>>)]
    eyes: [Point; 2],
    /// From 0 to 1: how surely this is a face.
    confidence: f32,
    #[serde(flatten)]
    rated: Rated,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<Vec<f32>>>)]
    landmarks: Option<Vec<Point>>,
}

impl Face {
    fn new(SeenFace { found, quality }: SeenFace, with_landmarks: bool) -> Self {
        let tenths = |point: Point| {
            Point::new((point.x * 10.0).round() / 10.0, (point.y * 10.0).round() / 10.0)
        };
        let landmarks = match found.place {
            Place::Landmarks { landmarks, .. } if with_landmarks => {
                Some(landmarks.map(tenths).into())
            }
            _ => None,
        };
        let eyes = [found.eyes.left, found.eyes.right].map(tenths);
        Self {
            bounds: found.bounds,
            eyes,
            confidence: found.confidence,
            rated: Rated::from(&quality),
            landmarks,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Detected {
    /// Largest first.
    faces: Vec<Face>,
}

#[derive(Serialize, ToSchema)]
pub struct Identified {
    model: String,
    threshold: f32,
    /// Largest first.
    faces: Vec<NamedFace>,
}

#[derive(Serialize, ToSchema)]
pub struct NamedFace {
    #[serde(flatten)]
    face: Face,
    /// Null unless the face is named; `reason` then says why.
    person: Option<String>,
    person_id: Option<Uuid>,
    /// The named person's metadata.
    #[schema(value_type = Option<Value>)]
    metadata: Option<Box<RawValue>>,
    reason: Option<Reason>,
    /// The best candidate's score, from 0 to 1.
    score: f32,
    /// Distinct people, best first. A key of scope `identify` sees only the one who is named.
    candidates: Vec<Candidate>,
}

#[derive(Serialize, ToSchema)]
pub struct Candidate {
    person: String,
    person_id: Uuid,
    score: f32,
}

impl From<(Arc<Person>, Score)> for Candidate {
    fn from((person, score): (Arc<Person>, Score)) -> Self {
        Self { person: person.profile.name.clone(), person_id: person.id, score: score.0 }
    }
}

impl NamedFace {
    fn new((seen, face): (SeenFace, Naming), with_landmarks: bool) -> Self {
        let person = face.person.as_deref().ok();
        Self {
            face: Face::new(seen, with_landmarks),
            person: person.map(|person| person.profile.name.clone()),
            person_id: person.map(|person| person.id),
            metadata: person.and_then(metadata),
            reason: face.person.as_ref().err().copied(),
            score: face.score.0,
            candidates: face.candidates.into_iter().map(Candidate::from).collect(),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Verified {
    #[serde(rename = "match")]
    is_match: bool,
    score: f32,
    threshold: f32,
    model: String,
    /// The face that was taken from each picture.
    faces: Vec<Face>,
}

/// Name the faces in a picture
#[utoipa::path(
    post, path = "/identify", tag = "Recognition", params(IdentifyOptions),
    request_body(content((File = "application/octet-stream"), (PictureParts = "multipart/form-data"), (PictureJson = "application/json"))),
    responses((status = 200, description = "Every face, named or not", body = Identified))
)]
pub async fn identify(
    State(service): State<App>,
    caller: Caller,
    WithPicture(options, picture): WithPicture<IdentifyOptions>,
) -> Result<Json<Identified>> {
    let asked = Asked { top: options.top, threshold: options.threshold.map(Score) };
    let answer = service
        .identify(&caller.on(options.collection.as_deref())?, picture, options.locate()?, asked)
        .await?;
    let faces =
        answer.faces.into_iter().map(|face| NamedFace::new(face, options.landmarks)).collect();
    Ok(Json(Identified { model: answer.model, threshold: answer.threshold.0, faces }))
}

/// Compare a picture with a person, or two pictures
#[utoipa::path(
    post, path = "/verify", tag = "Recognition", params(VerifyOptions),
    request_body(content((File = "application/octet-stream"), (PictureParts = "multipart/form-data"), (PictureJson = "application/json"))),
    responses((status = 200, description = "Whether they are the same person", body = Verified))
)]
pub async fn verify(
    State(service): State<App>,
    caller: Caller,
    WithPictures(options, pictures): WithPictures<VerifyOptions>,
) -> Result<Json<Verified>> {
    let target = caller.on(options.collection.as_deref())?;
    let name = options.person.as_deref().map(|name| Name::new("person", name)).transpose()?;
    let asked = Asked { top: None, threshold: options.threshold.map(Score) };
    let answer = service.verify(&target, name, pictures, options.locate()?, asked).await?;
    Ok(Json(Verified {
        is_match: answer.score >= answer.threshold,
        score: answer.score.0,
        threshold: answer.threshold.0,
        model: answer.model,
        faces: answer.faces.into_iter().map(|face| Face::new(face, false)).collect(),
    }))
}

/// Find the faces in a picture
#[utoipa::path(
    post, path = "/detect", tag = "Recognition", params(DetectOptions),
    request_body(content((File = "application/octet-stream"), (PictureParts = "multipart/form-data"), (PictureJson = "application/json"))),
    responses((status = 200, description = "Every face", body = Detected))
)]
pub async fn detect(
    State(service): State<App>,
    _: Caller,
    WithPicture(options, picture): WithPicture<DetectOptions>,
) -> Result<Json<Detected>> {
    let faces = service.detect(picture, options.locate()?).await?.faces;
    Ok(Json(Detected {
        faces: faces.into_iter().map(|face| Face::new(face, options.landmarks)).collect(),
    }))
}
