//! Recognising, detecting and verifying pictures.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use serde_json::{Value, json};
use uuid::Uuid;

use super::answer::{Extras, similarity, subjects};
use super::error::Result;
use super::request::{Client, Options, Path, pictures};
use crate::Error;
use crate::http::App;
use crate::model::Probe;
use crate::service::{Described, Detection, Picture, SeenFace, Snapshot, Target};
use crate::vision::Choice;

/// Which of a picture's faces the options ask for.
struct Sought {
    least_probability: f32,
    limit: usize,
}

impl Sought {
    fn new(options: &Options, choice: Choice) -> Result<Self> {
        let (least, limit) = (options.least_probability()?, options.number("limit")?);
        Ok(Self {
            least_probability: if choice == Choice::Crop { 0.0 } else { least },
            limit: limit.filter(|&limit| limit > 0).unwrap_or(usize::MAX),
        })
    }

    /// Leaves only those, and fails if there is none.
    fn keep<T>(&self, faces: &mut Vec<T>, seen: impl Fn(&T) -> &SeenFace) -> Result<()> {
        faces.retain(|face| seen(face).found.confidence >= self.least_probability);
        faces.truncate(self.limit);
        if faces.is_empty() { Err(Error::NoFace.into()) } else { Ok(()) }
    }
}

async fn describe(
    service: &App,
    target: &Target,
    picture: Picture,
    options: &Options,
    choice: Choice,
) -> Result<Described> {
    let sought = Sought::new(options, choice)?;
    let mut described = service.describe_faces(target, picture, choice.into()).await?;
    sought.keep(&mut described.faces, |(seen, _)| seen)?;
    Ok(described)
}

/// How alike each of `others` is to `one`.
pub async fn similarities(
    service: &App,
    snapshot: &Arc<Snapshot>,
    one: Probe,
    others: Vec<Probe>,
) -> Result<Vec<f64>> {
    let threshold = snapshot.head.threshold;
    let scores = service.compare(snapshot.clone(), one, others).await?;
    Ok(scores.into_iter().map(|score| similarity(score, threshold, score >= threshold)).collect())
}

fn with<T: Into<Value>>(
    mut faces: Vec<Value>,
    field: &str,
    values: impl IntoIterator<Item = T>,
) -> Vec<Value> {
    faces.iter_mut().zip(values).for_each(|(face, value)| face[field] = value.into());
    faces
}

pub async fn detect(
    State(service): State<App>,
    Client(target): Client,
    request: Request,
) -> Result<Json<Value>> {
    let (options, [picture]) = pictures(&service, request, &["file"]).await?;
    let extras = Extras::new(&options, false)?;
    if extras.is_outline_enough() {
        let sought = Sought::new(&options, Choice::Auto)?;
        let Detection { size, mut faces } = service.detect(picture, Choice::Auto.into()).await?;
        sought.keep(&mut faces, |seen| seen)?;
        let outlines = Value::from_iter(faces.iter().map(|seen| extras.outline(size, seen)));
        return Ok(Json(json!({"result": outlines})));
    }
    let described = describe(&service, &target, picture, &options, Choice::Auto).await?;
    Ok(Json(extras.with_versions(json!({"result": extras.faces(&described)}), &described)))
}

pub async fn recognize(
    State(service): State<App>,
    Client(target): Client,
    request: Request,
) -> Result<Json<Value>> {
    let (options, [picture]) = pictures(&service, request, &["file"]).await?;
    let choice = if options.flag("detect_faces", true)? { Choice::Auto } else { Choice::Crop };
    let (extras, top) =
        (Extras::new(&options, choice == Choice::Crop)?, options.prediction_count()?);
    let described = describe(&service, &target, picture, &options, choice).await?;
    let namings = service
        .name_probes(target.caller, described.snapshot.clone(), described.probes(), top)
        .await?;
    let subjects = namings.iter().map(|naming| subjects(naming, described.snapshot.head.threshold));
    Ok(Json(extras.with_versions(
        json!({"result": with(extras.faces(&described), "subjects", subjects)}),
        &described,
    )))
}

pub async fn verify_stored(
    State(service): State<App>,
    Client(target): Client,
    Path(id): Path<Uuid>,
    request: Request,
) -> Result<Json<Value>> {
    let (options, [picture]) = pictures(&service, request, &["file"]).await?;
    let extras = Extras::new(&options, false)?;
    let described = describe(&service, &target, picture, &options, Choice::Auto).await?;
    let (stored, probe) = service.stored_probe(&target.caller, &described.snapshot, id).await?;
    let similarities =
        similarities(&service, &described.snapshot, probe, described.probes()).await?;
    let faces = with(extras.faces(&described), "similarity", similarities);
    let faces = with(faces, "subject", std::iter::repeat(stored.person.profile.name.as_str()));
    Ok(Json(extras.with_versions(json!({"result": faces}), &described)))
}

pub async fn verify(
    State(service): State<App>,
    Client(target): Client,
    request: Request,
) -> Result<Json<Value>> {
    let (options, [source, other]) =
        pictures(&service, request, &["source_image", "target_image"]).await?;
    let (extras, describe) = (Extras::new(&options, false)?, |picture| {
        describe(&service, &target, picture, &options, Choice::Auto)
    });
    let (source, other) = tokio::try_join!(describe(source), describe(other))?;
    let [(_, probe)] = &source.faces[..] else {
        return Err(Error::MultipleFaces(
            source.faces.iter().map(|(seen, _)| seen.found.bounds).collect(),
        )
        .into());
    };
    source.snapshot.require_same_model(&other.snapshot)?;
    let similarities =
        similarities(&service, &source.snapshot, probe.clone(), other.probes()).await?;
    let answer = json!({"source_image_face": extras.faces(&source)[0], "face_matches": with(extras.faces(&other), "similarity", similarities)});
    Ok(Json(json!({"result": [extras.with_versions(answer, &source)]})))
}
