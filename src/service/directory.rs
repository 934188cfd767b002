//! A collection's people, by id and by name. A copy shares all that it has not changed.

use std::ops::Bound;
use std::sync::Arc;

use rpds::{HashTrieMapSync, RedBlackTreeMapSync};
use uuid::Uuid;

use super::name::fold;
use super::{Name, Result, ServiceError, Thing};
use crate::store::people::Profile;

#[derive(Debug, Clone, PartialEq)]
pub struct Person {
    pub id: Uuid,
    pub profile: Profile,
    pub faces: usize,
}

#[derive(Clone, Default)]
pub struct Directory {
    by_id: HashTrieMapSync<Uuid, Arc<Person>>,
    by_folded_name: RedBlackTreeMapSync<Box<str>, Arc<Person>>,
}

impl Directory {
    pub fn len(&self) -> usize {
        self.by_id.size()
    }

    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub fn by_id(&self, id: Uuid) -> Option<&Arc<Person>> {
        self.by_id.get(&id)
    }

    pub fn by_name(&self, name: &Name) -> Option<&Arc<Person>> {
        self.by_folded_name.get(name.folded().as_str())
    }

    pub fn named(&self, name: &Name) -> Result<&Arc<Person>> {
        let unknown = || {
            format!(
                "nobody called {:?} is in this collection; GET /people lists who is",
                name.as_str()
            )
        };
        self.by_name(name).ok_or_else(|| ServiceError::Unknown(Thing::Person, unknown()))
    }

    /// Those whose names come after `name`, in order, each with their folded name.
    pub fn after(&self, name: &str) -> impl Iterator<Item = (&str, &Arc<Person>)> {
        let later = (Bound::Excluded(Box::from(fold(name))), Bound::Unbounded);
        self.by_folded_name.range::<Box<str>, _>(later).map(|(folded, person)| (&**folded, person))
    }

    pub fn any_starts_with(&self, start: &str) -> bool {
        let start: Box<str> = fold(start).into();
        self.by_folded_name
            .range(start.clone()..)
            .next()
            .is_some_and(|(name, _)| name.starts_with(&*start))
    }

    pub fn insert(&mut self, person: Person) {
        let person = Arc::new(person);
        self.by_folded_name.insert_mut(fold(&person.profile.name).into(), person.clone());
        self.by_id.insert_mut(person.id, person);
    }

    pub fn remove(&mut self, id: Uuid) {
        if let Some(person) = self.by_id.get(&id) {
            self.by_folded_name.remove_mut(fold(&person.profile.name).as_str());
            self.by_id.remove_mut(&id);
        }
    }
}
