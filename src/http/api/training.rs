use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use uuid::Uuid;

use super::shapes::{InCollection, Time, id_of};
use crate::http::App;
use crate::http::error::Problem;
use crate::http::extract::{Options, Path, Query, json_text};
use crate::model::{Method, Recipe};
use crate::service::{Caller, JobView, Result, ServiceError, Thing};
use crate::store::jobs::{self, Activate, JobProgress, Task};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TrainOptions {
    collection: Option<String>,
    /// Such as `dlbp` or `mdkfda:input=dlbp`. Without it, the default model is adapted to the collection.
    method: Option<String>,
    /// Changes to the method's parameters, such as `{"bits": 9}`.
    #[serde(default, deserialize_with = "json_text")]
    #[schema(value_type = Option<Object>)]
    params: Option<Value>,
    #[serde(default)]
    activate: Activate,
}

impl TrainOptions {
    fn recipe(&self) -> Result<Option<Recipe>> {
        let params = match &self.params {
            None | Some(Value::Null) => Vec::new(),
            Some(Value::Object(params)) => params.iter().collect(),
            Some(_) => return Err(ServiceError::invalid("params must be a JSON object")),
        };
        match self.method.as_deref() {
            None if params.is_empty() => Ok(None),
            None => Err(ServiceError::invalid("params needs a method")),
            Some(method) => {
                let mut method: Method = method.parse()?;
                params
                    .into_iter()
                    .for_each(|(name, value)| method.params.insert(name, value.clone()));
                Ok(Some(method.recipe()?))
            }
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Job {
    id: Uuid,
    collection: String,
    /// `train`, `activate`, or `forget` where the service replaces a model that held a deleted face.
    kind: &'static str,
    state: jobs::State,
    progress: JobProgress,
    /// Whether the job put its model into service.
    activated: bool,
    /// The id of the model that it made or activated.
    model: Option<String>,
    /// What training tried and measured. `summary` says it in words, and `mislabelled` lists the ids
    /// of faces that look like someone else's.
    #[schema(value_type = Option<Object>)]
    report: Option<Value>,
    error: Option<Problem>,
    created_at: Time,
}

impl From<JobView> for Job {
    fn from(JobView { job, collection }: JobView) -> Self {
        let mut progress = job.progress;
        if job.state == jobs::State::Succeeded {
            progress = JobProgress { stage: "done".into(), done: 1, total: 1 };
        }
        Self {
            id: job.id,
            collection,
            kind: match job.task {
                Task::Train { .. } => "train",
                Task::Activate { .. } => "activate",
                Task::Forget => "forget",
            },
            state: job.state,
            progress,
            activated: job.outcome.activated,
            model: job.outcome.model,
            report: job.outcome.report,
            error: job.outcome.error.map(|(code, message)| Problem::new(code, message)),
            created_at: Time::of(job.id),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Jobs {
    jobs: Vec<Job>,
}

pub fn accepted(job: JobView) -> (StatusCode, Json<Job>) {
    (StatusCode::ACCEPTED, Json(job.into()))
}

/// Train a model on the collection's faces
///
/// The old model serves until the new one and all its templates go live in one step.
#[utoipa::path(post, path = "/train", tag = "Training", request_body = Option<TrainOptions>, responses((status = 202, description = "Queued", body = Job)))]
pub async fn train(
    State(service): State<App>,
    caller: Caller,
    Options(options): Options<TrainOptions>,
) -> Result<(StatusCode, Json<Job>)> {
    service
        .train(&caller.on(options.collection.as_deref())?, options.recipe()?, options.activate)
        .await
        .map(accepted)
}

/// List the latest 100 jobs, newest first
#[utoipa::path(get, path = "/train", tag = "Training", params(InCollection), responses((status = 200, description = "The jobs", body = Jobs)))]
pub async fn list_jobs(
    State(service): State<App>,
    caller: Caller,
    Query(within): Query<InCollection>,
) -> Result<Json<Jobs>> {
    let jobs = service.jobs(&caller.on(within.collection.as_deref())?).await?;
    Ok(Json(Jobs { jobs: jobs.into_iter().map(Job::from).collect() }))
}

/// Read a job
#[utoipa::path(get, path = "/train/{id}", tag = "Training", params(("id" = Uuid, Path)), responses((status = 200, description = "The job", body = Job)))]
pub async fn get_job(
    State(service): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    _: Query<InCollection>,
) -> Result<Json<Job>> {
    Ok(Json(service.job(&caller, id_of(Thing::Job, &id)?).await?.into()))
}

/// Cancel a job
#[utoipa::path(delete, path = "/train/{id}", tag = "Training", params(("id" = Uuid, Path)), responses((status = 200, description = "Cancelled", body = Job)))]
pub async fn cancel_job(
    State(service): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    _: Query<InCollection>,
) -> Result<Json<Job>> {
    Ok(Json(service.cancel_job(&caller, id_of(Thing::Job, &id)?).await?.into()))
}
