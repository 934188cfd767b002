//! Keeping the nearest few people of the many that a search meets.

use std::collections::HashSet;

use uuid::Uuid;

use crate::model::Distance;

/// How near a person is to a probe.
#[derive(Debug, Clone, Copy)]
pub(super) struct Near {
    pub person: Uuid,
    pub distance: Distance,
    /// How many faces the distance is to the mean of.
    pub averaged: usize,
    /// The mean cosine between them; 0 for one face.
    pub agreement: f32,
    /// Their mean [`crate::model::Template::doubt`].
    pub doubt: f32,
}

/// Whom a search is for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Wanted {
    /// This many of the nearest people, however far they are.
    Nearest(usize),
    /// The nearest person, who matters only if they are near enough to be named.
    Match,
}

impl Wanted {
    pub fn people(self) -> usize {
        match self {
            Self::Nearest(top) => top,
            Self::Match => 1,
        }
    }
}

#[derive(Clone)]
pub(super) struct Nearest {
    top: usize,
    /// Nobody farther than this can be among the `top`.
    bound: Distance,
    kept: Vec<Near>,
}

impl Nearest {
    pub fn new(top: usize) -> Self {
        Self { top, bound: Distance(f32::INFINITY), kept: Vec::new() }
    }

    /// A person may be offered once for each of their faces.
    #[inline]
    pub fn offer(&mut self, near: Near) {
        if near.distance <= self.bound {
            self.kept.push(near);
            if self.kept.len() / 2 > self.top.max(16) {
                self.prune();
            }
        }
    }

    /// Distinct people, nearest first, and by id where they are equally near.
    pub fn finish(mut self) -> Vec<Near> {
        self.prune();
        self.kept
    }

    fn prune(&mut self) {
        self.kept.sort_unstable_by(|a, b| {
            a.distance.0.total_cmp(&b.distance.0).then(a.person.cmp(&b.person))
        });
        let mut seen = HashSet::with_capacity(self.kept.len());
        self.kept.retain(|near| seen.len() < self.top && seen.insert(near.person));
        if let Some(last) = self.kept.last().filter(|_| seen.len() == self.top) {
            self.bound = last.distance;
        }
    }
}
