//! Detecting, identifying and verifying. Nothing about a probe is stored.

use std::sync::Arc;

use super::pictures::each_picture;
use super::{
    Caller, Name, Person, Picture, Result, Scope, Service, ServiceError, Snapshot, Target,
};
use crate::Error;
use crate::gallery::{self, Policy, Reason, Verdict};
use crate::model::{Probe, Score};
use crate::vision::decode::Channels;
use crate::vision::locate::require_dominant;
use crate::vision::{Face, Found, Locate, Quality};

/// A request's changes to the collection's way of deciding.
#[derive(Debug, Clone, Copy, Default)]
pub struct Asked {
    pub top: Option<usize>,
    pub threshold: Option<Score>,
}

#[derive(Debug)]
pub struct SeenFace {
    pub found: Found,
    pub quality: Quality,
}

#[derive(Debug)]
pub struct Detection {
    /// The picture's, as a viewer shows it.
    pub size: (u32, u32),
    /// Largest first.
    pub faces: Vec<SeenFace>,
}

#[derive(Debug)]
pub struct Naming {
    pub person: Result<Arc<Person>, Reason>,
    /// The best candidate's, or 0 if nobody is enrolled.
    pub score: Score,
    pub candidates: Vec<(Arc<Person>, Score)>,
}

#[derive(Debug)]
pub struct Identification {
    pub model: String,
    pub threshold: Score,
    /// Largest first.
    pub faces: Vec<(SeenFace, Naming)>,
}

#[derive(Debug)]
pub struct Verification {
    pub model: String,
    pub score: Score,
    pub threshold: Score,
    /// The face of each picture.
    pub faces: Vec<SeenFace>,
}

impl Asked {
    pub(super) fn policy(self, snapshot: &Snapshot, caller: &Caller) -> Result<Policy> {
        let usual = snapshot.policy();
        let policy = Policy {
            top: self.top.unwrap_or(usual.top),
            threshold: self.threshold.unwrap_or(usual.threshold),
            ..usual
        };
        policy.check()?;
        // With a low threshold, such a key could draw out the names that are kept from it.
        if caller.scope == Scope::Identify && policy.threshold < usual.threshold {
            return Err(ServiceError::Forbidden(
                "a key of scope identify may raise the threshold, but not lower it".into(),
            ));
        }
        Ok(policy)
    }
}

impl Service {
    pub async fn detect(self: &Arc<Self>, picture: Picture, locate: Locate) -> Result<Detection> {
        self.with_picture(picture, Channels::Grey, move |service, file| {
            let (photo, faces) = service.find_faces(file, locate)?;
            let seen = |found: Found| SeenFace {
                quality: Quality::of(&Face::cut(&photo, &found.place)),
                found,
            };
            Ok(Detection { size: photo.dimensions(), faces: faces.into_iter().map(seen).collect() })
        })
        .await
    }

    pub async fn identify(
        self: &Arc<Self>,
        target: &Target,
        picture: Picture,
        locate: Locate,
        asked: Asked,
    ) -> Result<Identification> {
        let caller = target.caller;
        self.describe_then(target, picture, locate, move |service, described| {
            let (snapshot, (seen, probes)): (_, (Vec<_>, Vec<_>)) =
                (described.snapshot, described.faces.into_iter().unzip());
            let policy = asked.policy(&snapshot, &caller)?;
            let namings =
                service.metrics.time("search", || name_all(&snapshot, &caller, &probes, &policy));
            let faces = seen.into_iter().zip(namings).collect();
            Ok(Identification {
                model: snapshot.head.model.id.clone(),
                threshold: policy.threshold,
                faces,
            })
        })
        .await
    }

    /// Compares one picture with the person called `name`, or without a name, two pictures.
    pub async fn verify(
        self: &Arc<Self>,
        target: &Target,
        name: Option<Name>,
        pictures: Vec<Picture>,
        locate: Locate,
        asked: Asked,
    ) -> Result<Verification> {
        if pictures.len() != if name.is_some() { 1 } else { 2 } {
            return Err(ServiceError::invalid(
                "verify takes one picture with person=NAME, or two pictures without it",
            ));
        }
        let described = each_picture(pictures.into_iter().map(|picture| {
            self.describe_then(target, picture, locate, |_, mut described| {
                require_dominant(
                    described.faces.iter().map(|(seen, _)| seen.found.bounds).collect(),
                )?;
                Ok((described.snapshot, described.faces.swap_remove(0)))
            })
        }));
        let (snapshots, (faces, probes)): (Vec<_>, (Vec<_>, Vec<Probe>)) =
            described.await?.into_iter().unzip();
        let snapshot = snapshots[0].clone();
        snapshots.iter().try_for_each(|other| snapshot.require_same_model(other))?;
        let policy = asked.policy(&snapshot, &target.caller)?;
        self.compute(move || {
            let score = match name {
                Some(name) => snapshot.gallery.verify(
                    &snapshot.head.model.calibration,
                    &probes[0],
                    snapshot.people.named(&name)?.id,
                    &policy,
                ),
                None => {
                    Some(gallery::compare(&snapshot.recognizer(), &probes[0], &probes[1], &policy))
                }
            };
            let score = score.ok_or_else(|| {
                Error::NotEnoughData("this person has no faces; enrol one first".into())
            })?;
            Ok(Verification {
                model: snapshot.head.model.id.clone(),
                score,
                threshold: policy.threshold,
                faces,
            })
        })
        .await
    }
}

/// Decides about the faces of one picture, keeping from `caller` the names that they may not see.
pub(super) fn name_all(
    snapshot: &Snapshot,
    caller: &Caller,
    probes: &[Probe],
    policy: &Policy,
) -> Vec<Naming> {
    let person =
        |id| snapshot.people.by_id(id).expect("a snapshot's faces are its people's").clone();
    let naming = |verdict: Verdict| {
        let visible = verdict.candidates.iter().filter(|candidate| {
            caller.scope > Scope::Identify || verdict.person == Ok(candidate.person)
        });
        Naming {
            person: verdict.person.map(person),
            score: verdict.candidates.first().map_or(Score(0.0), |best| best.score),
            candidates: visible
                .map(|candidate| (person(candidate.person), candidate.score))
                .collect(),
        }
    };
    snapshot
        .gallery
        .identify(&snapshot.head.model.calibration, probes, policy)
        .into_iter()
        .map(naming)
        .collect()
}
