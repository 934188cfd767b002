//! Adding faces to a person: each is cut out and described here, and stored by `intake`.

use std::sync::Arc;

use uuid::Uuid;

use super::intake::{Arrival, Prepared};
use super::pictures::each_picture;
use super::{CollectionStart, Enrolment, Name, Picture, Result, Scope, Service, Snapshot, Target};
use crate::digest::digest;
use crate::gallery::{Gallery, Owner};
use crate::store::faces::{Details, Located};
use crate::vision::decode::{self, Channels};
use crate::vision::{Choice, Found, Locate, Portrait, resample};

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
        // Again only if the model is switched meanwhile.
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
            let mut faces = prepared.await?;
            if faces.len() > 1 && snapshot.people.by_id(person).is_none_or(|known| known.faces == 0)
            {
                let snapshot = snapshot.clone();
                faces = self.compute(move || Ok(review_together(&snapshot, faces))).await?;
            }
            let (collection, _) =
                self.find_or_create(target, Scope::Manage, CollectionStart::default()).await?;
            let model = snapshot.head.model.id.clone();
            let arrival = Arrival { caller: target.caller, name: name.clone(), model, faces };
            if let Some(enrolment) = self.store_faces(collection, arrival).await? {
                return Ok(enrolment);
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
            details: Details { bounds, located, place: face.place, quality: probe.quality.clone() },
            digest: digest(&portrait.file),
            template: probe.template.to_bytes(),
            probe,
            portrait,
            review,
        })
    }
}

/// A person's first faces have only each other to be compared with.
fn review_together(snapshot: &Snapshot, mut faces: Vec<Prepared>) -> Vec<Prepared> {
    let (mut all, owner) =
        (Gallery::new(snapshot.gallery.model().clone()), |at| Owner::numbered(at, 0));
    all.extend(faces.iter().enumerate().map(|(at, face)| (owner(at), face.probe.template.clone())));
    for (at, face) in faces.iter_mut().enumerate() {
        let review = all.review_left_out(&snapshot.head.model.calibration, &face.probe, owner(at));
        face.review.unlike_own = review.unlike_own;
    }
    faces
}
