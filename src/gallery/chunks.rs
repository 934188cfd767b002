//! Templates in the order in which they were added, each person scoring by their nearest face.

use std::sync::Arc;

use uuid::Uuid;

use super::block::{Block, Probe};
use super::{Near, Owner};
use crate::model::{Space, Template};

#[derive(Debug, Clone, Default)]
pub(super) struct Chunks(Vec<Arc<Chunk>>);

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

impl Chunks {
    pub fn len(&self) -> usize {
        self.0.iter().map(|chunk| chunk.owners.len()).sum()
    }

    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        self.0.iter().flat_map(|chunk| chunk.owners.iter().copied())
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|chunk| chunk.block.bytes()).sum()
    }

    pub fn extend(&mut self, space: &Space, entries: impl Iterator<Item = (Owner, Template)>) {
        let capacity = Block::capacity(space);
        let mut entries = entries.peekable();
        while entries.peek().is_some() {
            let mut batch: Vec<_> = entries.by_ref().take(capacity).collect();
            // Merging only into a chunk of like size repacks each template a logarithmic number of times.
            while let Some(last) = self.0.pop_if(|last| {
                last.owners.len() <= 2 * batch.len() && last.owners.len() + batch.len() <= capacity
            }) {
                batch.splice(..0, last.entries());
            }
            let (owners, templates): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
            self.0.push(Arc::new(Chunk { owners, block: Block::pack(space, &templates) }));
        }
    }

    pub fn remove(&mut self, space: &Space, gone: impl Fn(Owner) -> bool) {
        let (touched, kept) = std::mem::take(&mut self.0)
            .into_iter()
            .partition::<Vec<_>, _>(|chunk| chunk.owners.iter().any(|&owner| gone(owner)));
        self.0 = kept;
        let entries = touched.iter().flat_map(|chunk| chunk.entries());
        self.extend(space, entries.filter(|&(owner, _)| !gone(owner)));
    }

    /// The chunks that have a face of `person`, among others.
    pub fn holding(&self, person: Uuid) -> Self {
        let holds = |chunk: &&Arc<Chunk>| chunk.owners.iter().any(|owner| owner.person == person);
        Self(self.0.iter().filter(holds).cloned().collect())
    }

    /// Gives `visit` each probe's place and its distance to each face. All the probes read a chunk
    /// while it is in the cache.
    pub fn scan(&self, space: &Space, probes: &[&Template], mut visit: impl FnMut(usize, Near)) {
        let probes = Vec::from_iter(probes.iter().map(|probe| Probe::new(space, probe)));
        let mut distances = Vec::new();
        for chunk in &self.0 {
            for (place, probe) in probes.iter().enumerate() {
                chunk.block.push_distances(probe, &mut distances);
                for (owner, distance) in chunk.owners.iter().zip(distances.drain(..)) {
                    let person = owner.person;
                    visit(
                        place,
                        Near { person, distance, averaged: 1, agreement: 0.0, doubt: 0.0 },
                    );
                }
            }
        }
    }
}
