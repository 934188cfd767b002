//! Describing faces, and deciding about descriptions later: for callers that hold embeddings.

use std::sync::Arc;
use std::time::{Duration, Instant};

use uuid::Uuid;

use super::catch_up::just_deleted;
use super::recognize::{Naming, name_all};
use super::{
    Asked, Caller, FaceRecord, Picture, Result, Scope, SeenFace, Service, ServiceError, Snapshot,
    Target,
};
use crate::gallery::{self, Policy};
use crate::model::{Probe, Score, Template};
use crate::vision::decode::Channels;
use crate::vision::{Face, Found, Locate};

/// The faces of a picture, largest first, under one snapshot's model.
pub struct Described {
    pub snapshot: Arc<Snapshot>,
    pub size: (u32, u32),
    pub faces: Vec<(SeenFace, Probe)>,
    /// The time spent on decoding and finding, and on describing.
    pub finding: Duration,
    pub describing: Duration,
}

impl Described {
    pub fn probes(&self) -> Vec<Probe> {
        self.faces.iter().map(|(_, probe)| probe.clone()).collect()
    }
}

impl Service {
    pub async fn describe_faces(
        self: &Arc<Self>,
        target: &Target,
        picture: Picture,
        locate: Locate,
    ) -> Result<Described> {
        self.describe_then(target, picture, locate, |_, described| Ok(described)).await
    }

    /// Describes a picture's faces, and goes on to `then` without leaving the pool.
    pub(super) async fn describe_then<T: Send + 'static>(
        self: &Arc<Self>,
        target: &Target,
        picture: Picture,
        locate: Locate,
        then: impl FnOnce(&Self, Described) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let at_arrival = self.view(target, Scope::Identify).await?;
        self.with_picture(picture, Channels::Grey, move |service, file| {
            let started = Instant::now();
            let (photo, found) = service.find_faces(file, locate)?;
            let finding = started.elapsed();
            // Someone may have been deleted while this waited its turn.
            let snapshot = match service.collections.by_id(at_arrival.id()) {
                Some(collection) => collection.snapshot.load_full(),
                None if at_arrival.id().is_nil() => at_arrival,
                None => return Err(just_deleted()),
            };
            let describe = |found: Found| {
                let probe = service.metrics.time("describe", || {
                    snapshot.gallery.model().probe(&Face::cut(&photo, &found.place))
                });
                (SeenFace { found, quality: probe.quality.clone() }, probe)
            };
            let faces = found.into_iter().map(describe).collect();
            then(
                service,
                Described {
                    snapshot,
                    size: photo.dimensions(),
                    faces,
                    finding,
                    describing: started.elapsed() - finding,
                },
            )
        })
        .await
    }

    /// The snapshot for [`Self::name_probes`] and [`Self::compare`], where there is no picture.
    pub async fn snapshot_to_search(&self, target: &Target) -> Result<Arc<Snapshot>> {
        self.view(target, Scope::Identify).await
    }

    /// Names the faces of one picture, which were described under `snapshot`'s model.
    pub async fn name_probes(
        &self,
        caller: Caller,
        snapshot: Arc<Snapshot>,
        probes: Vec<Probe>,
        top: usize,
    ) -> Result<Vec<Naming>> {
        let policy = Asked { top: Some(top.min(Policy::MAX_TOP)), threshold: None }
            .policy(&snapshot, &caller)?;
        self.compute(move || Ok(name_all(&snapshot, &caller, &probes, &policy))).await
    }

    /// The one-against-one score of each of `others` with `one`.
    pub async fn compare(
        &self,
        snapshot: Arc<Snapshot>,
        one: Probe,
        others: Vec<Probe>,
    ) -> Result<Vec<Score>> {
        let (policy, recognizer) = (snapshot.policy(), snapshot.recognizer());
        self.compute(move || {
            Ok(others
                .iter()
                .map(|other| gallery::compare(&recognizer, &one, other, &policy))
                .collect())
        })
        .await
    }

    /// An enrolled face of `snapshot`'s collection, as if it had just been described.
    pub async fn stored_probe(
        &self,
        caller: &Caller,
        snapshot: &Snapshot,
        face: Uuid,
    ) -> Result<(FaceRecord, Probe)> {
        caller.require(Scope::Manage)?;
        let record = self.face_in(snapshot, face).await?;
        let sealed =
            self.store.template(face, &snapshot.head.model.id).await?.ok_or(MODEL_CHANGED)?;
        let template = Template::from_bytes(&sealed.open()?, snapshot.gallery.model().space())?;
        let probe = Probe { template, quality: record.details.quality.clone() };
        Ok((record, probe))
    }
}

const MODEL_CHANGED: ServiceError =
    ServiceError::Busy("the model changed during this request; try again");

impl Snapshot {
    /// Templates are never compared across models.
    pub fn require_same_model(&self, other: &Self) -> Result<()> {
        if self.head.model.id == other.head.model.id { Ok(()) } else { Err(MODEL_CHANGED) }
    }
}
