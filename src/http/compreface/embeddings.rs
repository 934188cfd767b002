//! The embedding calls. An embedding is a template as numbers, followed by five tiny ones: the
//! face's quality and flaws, and a mark of the model, so that another model's embedding is refused.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::answer::subjects;
use super::error::{BAD_VALUE, Fault, MISSING_FIELD, Result, TOO_FEW_EMBEDDINGS};
use super::matching::similarities;
use super::request::{Body, Client, Options, Path, required};
use crate::http::App;
use crate::model::{Probe, Template};
use crate::service::Snapshot;
use crate::vision::{Flaw, Quality};

/// Small enough not to move a cosine, and exact in a 32-bit float.
const TINY: f64 = 1.0 / (1u64 << 30) as f64;
const QUALITY_STEPS: f64 = 4_096.0;

/// Each has the bit of its place here.
const FLAWS: [Flaw; 6] = [
    Flaw::TooSmall,
    Flaw::Blurred,
    Flaw::TooDark,
    Flaw::Overexposed,
    Flaw::Covered,
    Flaw::TurnedAway,
];

type Embedding = Vec<f64>;

fn mark(snapshot: &Snapshot) -> [f64; 3] {
    let sum = crc32fast::hash(snapshot.head.model.id.as_bytes());
    [0, 11, 22].map(|shift| f64::from(sum >> shift & 0x7FF) * TINY)
}

pub fn numbers(probe: &Probe, snapshot: &Snapshot) -> Embedding {
    let quality = (f64::from(probe.quality.score) * QUALITY_STEPS).round() * TINY;
    let bit = |(place, flaw)| u8::from(probe.quality.flaws.contains(flaw)) << place;
    let flaws = f64::from(FLAWS.iter().enumerate().map(bit).sum::<u8>()) * TINY;
    probe
        .template
        .to_numbers(snapshot.gallery.model().space())
        .into_iter()
        .map(f64::from)
        .chain([quality, flaws])
        .chain(mark(snapshot))
        .collect()
}

fn probe(embedding: &[f64], snapshot: &Snapshot) -> Result<Probe> {
    let foreign = || {
        let model = &snapshot.head.model.id;
        Fault::bad(
            BAD_VALUE,
            format!(
                "the embedding was not made by this collection's model, {model}; calculate it again"
            ),
        )
    };
    let (numbers, &[quality, flaws, given_mark @ ..]) =
        embedding.split_last_chunk::<5>().ok_or_else(foreign)?;
    let is_marked =
        given_mark.iter().zip(mark(snapshot)).all(|(given, own)| (given - own).abs() < TINY / 2.0);
    let score = (quality / TINY).round() / QUALITY_STEPS;
    let numbers = Vec::from_iter(numbers.iter().map(|&number| number as f32));
    let template = Template::from_numbers(&numbers, snapshot.gallery.model().space()).ok();
    let template =
        template.filter(|_| is_marked && (0.0..=1.0).contains(&score)).ok_or_else(foreign)?;
    let has = |&(place, _): &(usize, Flaw)| ((flaws / TINY).round() as u8) >> place & 1 == 1;
    let flaws = FLAWS.into_iter().enumerate().filter(has).map(|(_, flaw)| flaw).collect();
    Ok(Probe { template, quality: Quality { score: score as f32, flaws } })
}

fn probes(embeddings: &[Embedding], snapshot: &Snapshot) -> Result<Vec<Probe>> {
    embeddings.iter().map(|embedding| probe(embedding, snapshot)).collect()
}

#[derive(Deserialize)]
pub struct Embeddings {
    embeddings: Option<Vec<Embedding>>,
}

impl Embeddings {
    fn some(self) -> Result<Vec<Embedding>> {
        self.embeddings
            .filter(|list| !list.is_empty())
            .ok_or_else(|| Fault::bad(MISSING_FIELD, "the request has no embeddings"))
    }
}

#[derive(Deserialize)]
pub struct SourceAndTargets {
    source: Option<Embedding>,
    targets: Option<Vec<Embedding>>,
}

async fn ranked(
    service: &App,
    snapshot: &Arc<Snapshot>,
    one: Probe,
    others: Vec<Embedding>,
) -> Result<Json<Value>> {
    let similarities = similarities(service, snapshot, one, probes(&others, snapshot)?).await?;
    let mut results = Vec::from_iter(others.into_iter().zip(similarities));
    results.sort_by(|a, b| b.1.total_cmp(&a.1));
    let entry = |(embedding, similarity): (Embedding, f64)| json!({"embedding": embedding, "similarity": similarity});
    Ok(Json(json!({"result": Value::from_iter(results.into_iter().map(entry))})))
}

pub async fn recognize(
    State(service): State<App>,
    Client(target): Client,
    options: Options,
    Body(body, _held): Body<Embeddings>,
) -> Result<Json<Value>> {
    let (snapshot, top, mut results) =
        (service.snapshot_to_search(&target).await?, options.prediction_count()?, Vec::new());
    // One at a time: they need not come from one picture, so two may get the same name.
    for embedding in body.some()? {
        let namings = service
            .name_probes(target.caller, snapshot.clone(), vec![probe(&embedding, &snapshot)?], top)
            .await?;
        results.push(json!({"embedding": embedding, "similarities": subjects(&namings[0], snapshot.head.threshold)}));
    }
    Ok(Json(json!({"result": results})))
}

pub async fn verify_stored(
    State(service): State<App>,
    Client(target): Client,
    Path(id): Path<Uuid>,
    Body(body, _held): Body<Embeddings>,
) -> Result<Json<Value>> {
    let (snapshot, embeddings) = (service.snapshot_to_search(&target).await?, body.some()?);
    let (_, stored) = service.stored_probe(&target.caller, &snapshot, id).await?;
    ranked(&service, &snapshot, stored, embeddings).await
}

pub async fn verify(
    State(service): State<App>,
    Client(target): Client,
    Body(body, _held): Body<SourceAndTargets>,
) -> Result<Json<Value>> {
    let (source, targets) = (required(body.source, "source")?, required(body.targets, "targets")?);
    if targets.is_empty() {
        return Err(Fault::bad(TOO_FEW_EMBEDDINGS, "targets should hold at least one embedding"));
    }
    let snapshot = service.snapshot_to_search(&target).await?;
    ranked(&service, &snapshot, probe(&source, &snapshot)?, targets).await
}
