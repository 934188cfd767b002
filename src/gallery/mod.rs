//! An immutable snapshot of one model's templates, and the search through it.

mod block;
pub mod decision;
mod histogram_block;
mod inverted_block;
mod vector_block;

use std::sync::Arc;

use uuid::Uuid;

use crate::model::{Distance, Model, Template};
use block::{Block, Probe};
pub use decision::{Candidate, Reason, Verdict};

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

/// Cloning shares the templates, and a change copies only the chunks that it touches.
#[derive(Debug, Clone)]
pub struct Gallery {
    model: Arc<Model>,
    chunks: Vec<Arc<Chunk>>,
}

#[derive(Debug)]
struct Chunk {
    owners: Vec<Owner>,
    block: Block,
}

impl Chunk {
    fn entries(&self) -> impl Iterator<Item = (Owner, Template)> {
        self.owners.iter().copied().zip(self.block.unpack())
    }
}

impl Gallery {
    pub fn new(model: Arc<Model>) -> Self {
        Self { model, chunks: Vec::new() }
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    pub fn len(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.owners.len()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    /// In the order of [`Self::distances`].
    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        self.chunks.iter().flat_map(|chunk| chunk.owners.iter().copied())
    }

    /// The memory that the templates take.
    pub fn template_bytes(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.block.bytes()).sum()
    }

    /// Adds templates that this gallery's model made.
    pub fn extend(&mut self, entries: impl IntoIterator<Item = (Owner, Template)>) {
        let capacity = Block::capacity(self.model.space());
        let mut entries = entries.into_iter().peekable();
        while entries.peek().is_some() {
            let mut batch: Vec<_> = entries.by_ref().take(capacity).collect();
            // Merging only into a chunk of like size repacks each template a logarithmic number of times.
            while let Some(last) = self.chunks.pop_if(|last| {
                last.owners.len() <= 2 * batch.len() && last.owners.len() + batch.len() <= capacity
            }) {
                batch.splice(..0, last.entries());
            }
            self.chunks.push(self.pack(batch));
        }
    }

    pub fn remove(&mut self, gone: impl Fn(Owner) -> bool) {
        let (touched, kept) = std::mem::take(&mut self.chunks)
            .into_iter()
            .partition::<Vec<_>, _>(|chunk| chunk.owners.iter().any(|&owner| gone(owner)));
        self.chunks = kept;
        self.extend(
            touched.iter().flat_map(|chunk| chunk.entries()).filter(|&(owner, _)| !gone(owner)),
        );
    }

    /// The distance from `probe` to every template.
    pub fn distances(&self, probe: &Template) -> Vec<Distance> {
        let probe = Probe::new(self.model.space(), probe);
        let mut distances = Vec::with_capacity(self.len());
        for chunk in &self.chunks {
            chunk.block.push_distances(&probe, &mut distances);
        }
        distances
    }

    /// The `top` nearest people, each by their nearest face, nearest first. Equal distances are
    /// ordered by id, so that the answer does not depend on the order of enrolment.
    pub fn nearest_people(&self, probe: &Template, top: usize) -> Vec<(Uuid, Distance)> {
        let mut nearest: Vec<(Distance, Uuid)> = Vec::new();
        for (owner, distance) in self.owners().zip(self.distances(probe)) {
            let entry = (distance, owner.person);
            if nearest.len() == top && nearest.last().is_none_or(|last| *last <= entry) {
                continue;
            }
            match nearest.iter().position(|&(_, person)| person == owner.person) {
                Some(known) if nearest[known] <= entry => continue,
                Some(known) => _ = nearest.remove(known),
                None => nearest.truncate(top - 1),
            }
            nearest.insert(nearest.partition_point(|other| *other < entry), entry);
        }
        nearest.into_iter().map(|(distance, person)| (person, distance)).collect()
    }

    fn pack(&self, entries: Vec<(Owner, Template)>) -> Arc<Chunk> {
        let (owners, templates): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        Arc::new(Chunk { owners, block: Block::pack(self.model.space(), &templates) })
    }
}
