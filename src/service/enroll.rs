//! Adding faces to a person.

use std::collections::HashMap;
use std::sync::Arc;

use uuid::Uuid;

use super::edit::Edit;
use super::pictures::{each_picture, in_picture};
use super::{
    CollectionStart, Conflict, Name, Person, Picture, Result, Scope, Service, ServiceError,
    Snapshot, Target,
};
use crate::gallery::Review;
use crate::model::Score;
use crate::store::digest;
use crate::store::faces::{Details, Located, NewFace};
use crate::store::models::Origin;
use crate::store::people::Profile;
use crate::vision::decode::{self, Channels};
use crate::vision::{Choice, Found, Locate, Portrait, resample};

#[derive(Debug)]
pub struct Enrolment {
    pub person: Arc<Person>,
    /// One for each picture, in their order.
    pub faces: Vec<EnrolledFace>,
    pub worth_training: bool,
}

#[derive(Debug)]
pub struct EnrolledFace {
    pub id: Uuid,
    pub details: Details,
    /// Whether the person had this very face before.
    pub already_enrolled: bool,
    /// Someone else whom the face strongly matches.
    pub resembles: Option<(Arc<Person>, Score)>,
    /// Whether it is unlike the person's other faces.
    pub unlike_own: bool,
}

/// A face cut from its photo and described under one snapshot's model.
struct Prepared {
    portrait: Portrait,
    details: Details,
    digest: String,
    template: Vec<u8>,
    review: Review,
}

impl Service {
    /// Stores the one face of each picture, or none of them. The collection and the person are
    /// created if they are new.
    pub async fn enroll(
        self: &Arc<Self>,
        target: &Target,
        name: &Name,
        pictures: Vec<Picture>,
        locate: Locate,
    ) -> Result<Enrolment> {
        loop {
            let snapshot = match self.find(target, Scope::Manage)? {
                Some(collection) => self.latest(&collection).await?,
                None => self.unborn(target),
            };
            let person = snapshot.people.by_name(name).map_or(Uuid::nil(), |person| person.id);
            let prepared = each_picture(pictures.iter().map(|picture| {
                let snapshot = snapshot.clone();
                self.with_picture(picture.clone(), Channels::Colour, move |service, file| {
                    service.prepare(file, locate, &snapshot, person)
                })
            }));
            let prepared = prepared.await?;
            let (collection, _) =
                self.find_or_create(target, Scope::Manage, CollectionStart::default()).await?;
            let edit = self.edit(&collection, &target.caller).await?;
            // If the model was switched meanwhile, these templates are the old one's.
            if edit.snapshot.head.model.id == snapshot.head.model.id {
                return self.store_faces(edit, name, prepared).await;
            }
        }
    }

    fn prepare(
        &self,
        file: &[u8],
        locate: Locate,
        snapshot: &Snapshot,
        person: Uuid,
    ) -> Result<Prepared> {
        let photo = self.metrics.time("decode", || decode::colour(file))?;
        let Found { place, bounds, .. } = self
            .metrics
            .time("locate", || locate.one_with(&self.finder, &resample::luma(&photo)))?;
        let portrait = Portrait::cut(&photo, &place);
        // Describing the stored picture, not the photo, lets a rebuild give the same template.
        let face = portrait.face()?;
        let probe = self.metrics.time("describe", || snapshot.gallery.model().probe(&face));
        probe.quality.require_enrollable()?;
        let review = self.metrics.time("search", || {
            snapshot.gallery.review(&snapshot.head.model.calibration, &probe, person)
        });
        let located = match locate.choice {
            Choice::Whole => Located::Whole,
            Choice::Eyes(_) => Located::Eyes,
            Choice::Auto | Choice::Largest | Choice::Center | Choice::Crop => Located::Detected,
        };
        Ok(Prepared {
            details: Details { bounds, located, place: face.place, quality: probe.quality },
            digest: digest(&portrait.file),
            template: probe.template.to_bytes(),
            portrait,
            review,
        })
    }

    async fn store_faces(
        self: &Arc<Self>,
        mut edit: Edit,
        name: &Name,
        prepared: Vec<Prepared>,
    ) -> Result<Enrolment> {
        let before = edit.snapshot.clone();
        // Erasing someone replaces such a model, which takes every face's picture.
        if !self.settings.store_pictures
            && before.head.model.origin == Origin::Trained
            && before.gallery.model().holds_training_faces()
        {
            return Err(ServiceError::Conflict(
                Conflict::NoPictures,
                "this collection's model was trained on its faces, so it has to keep their pictures; turn store_pictures on, or activate the default model first".into(),
            ));
        }
        let person = match before.people.by_name(name) {
            Some(person) => person.id,
            None => {
                edit.write
                    .add_person(&Profile { name: name.as_str().to_owned(), metadata: None })
                    .await?
            }
        };
        let (count, mut added, mut faces) = (prepared.len(), HashMap::new(), Vec::new());
        for (index, face) in prepared.into_iter().enumerate() {
            let known = match self.store.face_with_digest(before.id(), &face.digest).await? {
                Some(other) if other.owner.person != person => {
                    return Err(in_picture(duplicate(&before, other.owner.person), index, count));
                }
                Some(same) => Some(same.owner.face),
                None => added.get(&face.digest).copied(),
            };
            let new = NewFace {
                person,
                digest: &face.digest,
                details: &face.details,
                picture: self.settings.store_pictures.then_some(&face.portrait.file),
                model: &before.head.model.id,
                template: &face.template,
            };
            let id = match known {
                Some(id) => id,
                None => edit.write.add_face(new).await?,
            };
            added.insert(face.digest, id);
            let resembles = face.review.resembles.filter(|other| other.person != person);
            faces.push(EnrolledFace {
                id,
                details: face.details,
                already_enrolled: known.is_some(),
                resembles: resembles.and_then(|other| {
                    Some((before.people.by_id(other.person)?.clone(), other.score))
                }),
                unlike_own: face.review.unlike_own,
            });
        }
        let after = self.commit(edit).await?;
        Ok(Enrolment {
            person: after.people.named(name)?.clone(),
            faces,
            worth_training: after.worth_training(),
        })
    }
}

fn duplicate(snapshot: &Snapshot, owner: Uuid) -> ServiceError {
    let name = snapshot.people.by_id(owner).map_or("someone else", |person| &person.profile.name);
    ServiceError::Conflict(
        Conflict::DuplicateFace,
        format!("this very face is enrolled as {name:?}; delete it there, or merge the two people"),
    )
}
