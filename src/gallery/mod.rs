//! An immutable snapshot of one model's templates, and the search through it.

mod block;
mod chunks;
pub mod decision;
mod histogram_block;
mod inverted_block;
mod means;
mod nearest;
mod review;
mod vector_block;

use std::sync::Arc;

use uuid::Uuid;

use crate::model::{Code, Distance, Model, Space, Template};
use chunks::Chunks;
pub use decision::{Candidate, Policy, Reason, Verdict, compare};
use means::Means;
use nearest::{Near, Nearest, Wanted};
pub use review::Review;

const FOREIGN: &str = "a gallery meets only its own model's templates";

/// Whose a template is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Owner {
    pub face: Uuid,
    pub person: Uuid,
}

impl Owner {
    /// For faces and people that are known by number, as in training and evaluation.
    pub fn numbered(face: usize, person: u32) -> Self {
        Self { face: Uuid::from_u128(face as u128), person: Uuid::from_u128(person.into()) }
    }
}

/// Cloning shares the templates, and a change copies only those stored beside the ones it touches.
#[derive(Debug, Clone)]
pub struct Gallery {
    model: Arc<Model>,
    store: Store,
    /// Whether everyone is scored, however many they are.
    exact: bool,
}

#[derive(Debug, Clone)]
enum Store {
    Chunks(Chunks),
    Means(Means),
}

fn code(template: &Template) -> &Code {
    let Template::Code(code) = template else { unreachable!("{FOREIGN}") };
    code
}

impl Gallery {
    pub fn new(model: Arc<Model>) -> Self {
        let store = match model.space() {
            Space::Codes { .. } => Store::Means(Means::default()),
            _ => Store::Chunks(Chunks::default()),
        };
        Self { model, store, exact: false }
    }

    /// The same gallery, searched without a shortlist: what a large one's search is measured against.
    pub fn exact(&self) -> Self {
        Self { exact: true, ..self.clone() }
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// The number of faces.
    pub fn len(&self) -> usize {
        match &self.store {
            Store::Chunks(chunks) => chunks.len(),
            Store::Means(means) => means.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.owners().next().is_none()
    }

    pub fn owners(&self) -> Box<dyn Iterator<Item = Owner> + Send + '_> {
        match &self.store {
            Store::Chunks(chunks) => Box::new(chunks.owners()),
            Store::Means(means) => Box::new(means.owners()),
        }
    }

    /// The memory that the templates take.
    pub fn template_bytes(&self) -> usize {
        match &self.store {
            Store::Chunks(chunks) => chunks.bytes(),
            Store::Means(means) => means.bytes(),
        }
    }

    /// Adds templates that this gallery's model made.
    pub fn extend(&mut self, entries: impl IntoIterator<Item = (Owner, Template)>) {
        let entries = entries.into_iter();
        match &mut self.store {
            Store::Chunks(chunks) => chunks.extend(self.model.space(), entries),
            Store::Means(means) => {
                means.extend(entries.map(|(owner, new)| (owner, code(&new).pack())).collect());
            }
        }
    }

    /// Looks at every face. [`Self::remove_from`] is quicker where the person is known.
    pub fn remove(&mut self, gone: impl Fn(Owner) -> bool) {
        self.remove_among(None, gone);
    }

    /// Removes the faces of `person` whose ids are `gone`.
    pub fn remove_from(&mut self, person: Uuid, gone: impl Fn(Uuid) -> bool) {
        self.remove_among(Some(person), |owner| owner.person == person && gone(owner.face));
    }

    /// Only faces of `person`, if one is given, are `gone`.
    fn remove_among(&mut self, person: Option<Uuid>, gone: impl Fn(Owner) -> bool) {
        match &mut self.store {
            Store::Chunks(chunks) => chunks.remove(self.model.space(), gone),
            Store::Means(means) => means.remove(person, gone),
        }
    }

    /// The `top` nearest people, nearest first. The model says whether a person is as near as their
    /// nearest face or as their mean. Equal distances are ordered by id, so that the answer does not
    /// depend on the order of enrolment.
    ///
    /// A large gallery of codes scores only a shortlist. Every distance is still exact, and a match is
    /// very nearly never missed, but a stranger among the runners-up may give way to the next.
    pub fn nearest_people(&self, probe: &Template, top: usize) -> Vec<(Uuid, Distance)> {
        let nearest = self.nearest(probe, Wanted::Nearest(top));
        nearest.iter().map(|near| (near.person, near.distance)).collect()
    }

    /// The nearest person, if they are near enough to be named, and otherwise someone about as near.
    /// In a large gallery this is quicker than [`Self::nearest_people`], as it seeks no runners-up.
    pub fn best_match(&self, probe: &Template) -> Option<(Uuid, Distance)> {
        self.nearest(probe, Wanted::Match).first().map(|near| (near.person, near.distance))
    }

    fn nearest(&self, probe: &Template, wanted: Wanted) -> Vec<Near> {
        self.nearest_to_each(&[probe], wanted).swap_remove(0)
    }

    /// Quicker than a search for each, as they share what is read from memory.
    fn nearest_to_each(&self, probes: &[&Template], wanted: Wanted) -> Vec<Vec<Near>> {
        let mut nearest = vec![Nearest::new(wanted.people()); probes.len()];
        let visit = |place: usize, near| nearest[place].offer(near);
        match &self.store {
            Store::Chunks(chunks) => chunks.scan(self.model.space(), probes, visit),
            Store::Means(means) => {
                let codes = Vec::from_iter(probes.iter().copied().map(code));
                means.scan(&codes, (!self.exact).then_some(wanted), visit);
            }
        }
        nearest.into_iter().map(Nearest::finish).collect()
    }

    /// How near one person is, if they have a face.
    fn near(&self, probe: &Template, person: Uuid) -> Option<Near> {
        let chunks = match &self.store {
            Store::Chunks(chunks) => chunks.holding(person),
            Store::Means(means) => return means.near(code(probe), person),
        };
        let mut own = Vec::new();
        let keep = |_, near: Near| own.extend((near.person == person).then_some(near));
        chunks.scan(self.model.space(), &[probe], keep);
        own.into_iter().min_by(|a, b| a.distance.0.total_cmp(&b.distance.0))
    }

    /// How many distances a search takes the best of: among everyone, or for one `person`.
    fn chances(&self, person: Option<Uuid>) -> usize {
        match (&self.store, person) {
            (Store::Chunks(chunks), None) => chunks.len(),
            (Store::Chunks(chunks), Some(person)) => {
                chunks.owners().filter(|owner| owner.person == person).count()
            }
            (Store::Means(means), None) => means.people(),
            (Store::Means(_), Some(_)) => 1,
        }
    }
}
