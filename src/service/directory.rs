//! A collection's people, by id and by name. A copy shares all that it has not changed.

use std::ops::Bound;
use std::sync::Arc;

use compact_str::CompactString;
use imbl::OrdMap;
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

#[derive(Debug)]
pub struct PeoplePage {
    pub people: Vec<Arc<Person>>,
    /// How many match, on all pages.
    pub total: usize,
    pub more: bool,
}

#[derive(Clone, Default)]
pub struct Directory {
    by_id: OrdMap<Uuid, Arc<Person>>,
    /// Short names lie in the map itself, so that a search reads them in order.
    by_folded_name: OrdMap<CompactString, Arc<Person>>,
}

impl Directory {
    pub fn len(&self) -> usize {
        self.by_id.len()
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

    /// Up to `limit` people whose names hold `search` and come after `after`, in the order of names.
    pub fn page(&self, search: &str, after: &str, limit: usize) -> PeoplePage {
        let (search, after) = (fold(search), CompactString::from(fold(after)));
        let matches = |(name, _): &(&CompactString, _)| name.contains(&search);
        let later = self.by_folded_name.range((Bound::Excluded(after.clone()), Bound::Unbounded));
        let mut later = later.filter(matches).map(|(_, person)| person);
        let people = Vec::from_iter(later.by_ref().take(limit).cloned());
        if search.is_empty() {
            return PeoplePage { people, total: self.len(), more: later.next().is_some() };
        }
        let (earlier, rest) = (self.by_folded_name.range(..=after).filter(matches), later.count());
        PeoplePage { total: earlier.count() + people.len() + rest, people, more: rest > 0 }
    }

    pub fn any_starts_with(&self, start: &str) -> bool {
        let start = CompactString::from(fold(start));
        self.by_folded_name
            .range(start.clone()..)
            .next()
            .is_some_and(|(name, _)| name.starts_with(&*start))
    }

    pub fn insert(&mut self, person: Person) {
        let person = Arc::new(person);
        self.by_folded_name.insert(CompactString::new(fold(&person.profile.name)), person.clone());
        self.by_id.insert(person.id, person);
    }

    pub fn remove(&mut self, id: Uuid) {
        if let Some(person) = self.by_id.remove(&id) {
            self.by_folded_name.remove(fold(&person.profile.name).as_str());
        }
    }
}
