//! Storing described faces. Enrolments that arrive while another is being written share the next
//! commit, as waiting for the disk is most of what one costs.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::oneshot;
use uuid::Uuid;

use super::catch_up::Turn;
use super::pictures::in_picture;
use super::registry::Collection;
use super::{Caller, Conflict, Name, PANICKED, Person, Result, Service, ServiceError, Snapshot};
use crate::gallery::{Owner, Review};
use crate::model::{Probe, Score};
use crate::store::Write;
use crate::store::faces::{Details, NewFace};
use crate::store::models::Origin;
use crate::store::people::Profile;
use crate::vision::Portrait;

/// The most enrolments in one commit, which bounds how long other writers wait.
const GROUP: usize = 64;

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
pub(super) struct Prepared {
    pub portrait: Portrait,
    pub details: Details,
    pub digest: String,
    pub probe: Probe,
    /// The stored form of the probe's.
    pub template: Vec<u8>,
    pub review: Review,
}

/// One request's faces, which are stored all or none.
pub(super) struct Arrival {
    pub caller: Caller,
    pub name: Name,
    /// The id of the model that described them.
    pub model: String,
    pub faces: Vec<Prepared>,
}

/// None if the model was switched meanwhile, so that the faces have to be described again.
type Answer = Result<Option<Enrolment>>;
type Waiting = (Arrival, oneshot::Sender<Answer>);

/// The enrolments that wait for a collection's next commit.
#[derive(Default)]
pub struct Intake(Mutex<VecDeque<Waiting>>);

impl Intake {
    fn queue(&self) -> MutexGuard<'_, VecDeque<Waiting>> {
        self.0.lock().expect("no panic holds this lock")
    }

    /// The oldest whose callers still wait.
    fn take_group(&self) -> Vec<Waiting> {
        let mut queue = self.queue();
        let oldest = std::iter::from_fn(|| queue.pop_front());
        oldest.filter(|(_, reply)| !reply.is_closed()).take(GROUP).collect()
    }
}

/// What a shared write started from, and what it has added since, which no reader sees yet.
struct Group {
    before: Arc<Snapshot>,
    /// By folded name.
    people: HashMap<String, Uuid>,
    /// By digest, each with its person's name.
    faces: HashMap<String, (Owner, String)>,
}

impl Service {
    pub(super) async fn store_faces(
        self: &Arc<Self>,
        collection: Arc<Collection>,
        arrival: Arrival,
    ) -> Answer {
        let (reply, answer) = oneshot::channel();
        collection.intake.queue().push_back((arrival, reply));
        self.tasks.spawn(self.clone().store_waiting(collection));
        answer.await.unwrap_or_else(|_| Err(ServiceError::Internal(PANICKED.into())))
    }

    async fn store_waiting(self: Arc<Self>, collection: Arc<Collection>) {
        while !collection.intake.queue().is_empty() {
            let turn = collection.turn().await;
            let (arrivals, replies): (Vec<_>, Vec<_>) =
                collection.intake.take_group().into_iter().unzip();
            match self.store_group(turn, &arrivals).await {
                Ok(answers) => {
                    replies.into_iter().zip(answers).for_each(|(reply, one)| _ = reply.send(one));
                }
                // There is one error to give, so the others try again.
                Err(error) => {
                    let mut waiting = arrivals.into_iter().zip(replies);
                    _ = waiting.next().map(|(_, reply)| reply.send(Err(error)));
                    waiting.rev().for_each(|one| collection.intake.queue().push_front(one));
                }
            }
        }
    }

    /// An answer for each, unless the write as a whole fails.
    async fn store_group(
        self: &Arc<Self>,
        turn: Turn,
        arrivals: &[Arrival],
    ) -> Result<Vec<Answer>> {
        let Some(first) = arrivals.first() else { return Ok(Vec::new()) };
        let mut edit = self.edit_in_turn(turn, &first.caller).await?;
        let mut group =
            Group { before: edit.snapshot.clone(), people: HashMap::new(), faces: HashMap::new() };
        let mut outcomes = Vec::new();
        for arrival in arrivals {
            outcomes.push(match self.admit(&group, arrival).await {
                Ok(Some(known)) => {
                    Ok(Some(self.write_faces(&mut edit.write, &mut group, arrival, known).await?))
                }
                refused => refused.map(|_| None),
            });
        }
        let after = match group.faces.is_empty() {
            true => group.before,
            false => self.commit(edit).await?,
        };
        let answer = |(outcome, arrival): (Result<Option<_>>, &Arrival)| {
            let Some(faces) = outcome? else { return Ok(None) };
            let person = after.people.named(&arrival.name)?.clone();
            Ok(Some(Enrolment { person, faces, worth_training: after.worth_training() }))
        };
        Ok(outcomes.into_iter().zip(arrivals).map(answer).collect())
    }

    /// Checks all that could refuse `arrival`, before any of it is written. Returns the id of each
    /// face that its person has already, or nothing if its templates are an old model's.
    async fn admit(&self, group: &Group, arrival: &Arrival) -> Result<Option<Vec<Option<Uuid>>>> {
        let before = &group.before;
        if before.head.model.id != arrival.model {
            return Ok(None);
        }
        self.require_pictures_kept(before)?;
        let (person, mut known) = (group.person(&arrival.name), Vec::new());
        for (index, face) in arrival.faces.iter().enumerate() {
            match self.twin(group, &face.digest).await? {
                Some((owner, name)) if Some(owner.person) != person => {
                    return Err(in_picture(duplicate(&name), index, arrival.faces.len()));
                }
                twin => known.push(twin.map(|(owner, _)| owner.face)),
            }
        }
        Ok(Some(known))
    }

    /// Erasing someone replaces a model that holds their face, which takes every face's picture.
    fn require_pictures_kept(&self, snapshot: &Snapshot) -> Result<()> {
        let holds_faces = snapshot.head.model.origin == Origin::Trained
            && snapshot.gallery.model().holds_training_faces();
        if holds_faces && !self.settings.store_pictures {
            let message = "this collection's model was trained on its faces, so it has to keep their \
                pictures; turn store_pictures on, or activate the default model first";
            return Err(ServiceError::Conflict(Conflict::NoPictures, message.into()));
        }
        Ok(())
    }

    /// The face that has this very picture, and its person's name.
    async fn twin(&self, group: &Group, digest: &str) -> Result<Option<(Owner, String)>> {
        if let Some(added) = group.faces.get(digest) {
            return Ok(Some(added.clone()));
        }
        let before = &group.before;
        Ok(self.store.face_with_digest(before.id(), digest).await?.map(|stored| {
            let person = before.people.by_id(stored.owner.person);
            (stored.owner, person.map_or("someone else", |person| &person.profile.name).to_owned())
        }))
    }

    async fn write_faces(
        &self,
        write: &mut Write,
        group: &mut Group,
        arrival: &Arrival,
        known: Vec<Option<Uuid>>,
    ) -> Result<Vec<EnrolledFace>> {
        write.act_for(arrival.caller.key);
        let (person, mut enrolled) = (group.find_or_add(write, &arrival.name).await?, Vec::new());
        for (face, known) in arrival.faces.iter().zip(known) {
            // One request may hold the same picture twice.
            let known = known.or(group.faces.get(&face.digest).map(|(owner, _)| owner.face));
            let new = NewFace {
                person,
                digest: &face.digest,
                details: &face.details,
                picture: self.settings.store_pictures.then_some(&face.portrait.file),
                model: &arrival.model,
                template: &face.template,
            };
            let id = match known {
                Some(id) => id,
                None => group.add_face(write, new, &arrival.name).await?,
            };
            let resembles = face.review.resembles.filter(|other| other.person != person);
            let people = &group.before.people;
            enrolled.push(EnrolledFace {
                id,
                details: face.details.clone(),
                already_enrolled: known.is_some(),
                resembles: resembles
                    .and_then(|other| Some((people.by_id(other.person)?.clone(), other.score))),
                unlike_own: face.review.unlike_own,
            });
        }
        Ok(enrolled)
    }
}

impl Group {
    fn person(&self, name: &Name) -> Option<Uuid> {
        let stored = self.before.people.by_name(name).map(|person| person.id);
        stored.or_else(|| self.people.get(&name.folded()).copied())
    }

    async fn find_or_add(&mut self, write: &mut Write, name: &Name) -> Result<Uuid> {
        if let Some(person) = self.person(name) {
            return Ok(person);
        }
        let profile = Profile { name: name.as_str().to_owned(), metadata: None };
        let person = write.add_person(&profile).await?;
        self.people.insert(name.folded(), person);
        Ok(person)
    }

    async fn add_face(&mut self, write: &mut Write, new: NewFace<'_>, name: &Name) -> Result<Uuid> {
        let (person, digest) = (new.person, new.digest.to_owned());
        let face = write.add_face(new).await?;
        self.faces.insert(digest, (Owner { face, person }, name.as_str().to_owned()));
        Ok(face)
    }
}

fn duplicate(name: &str) -> ServiceError {
    ServiceError::Conflict(
        Conflict::DuplicateFace,
        format!("this very face is enrolled as {name:?}; delete it there, or merge the two people"),
    )
}
