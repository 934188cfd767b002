//! Listing, renaming, merging and deleting people.

use std::sync::Arc;

use serde_json::value::RawValue;

use super::edit::{ERASURES_AT_ONCE, Edit};
use super::{
    CollectionStart, Conflict, Name, PeoplePage, Person, Result, Scope, Service, ServiceError,
    Target,
};
use crate::Error;
use crate::store::people::Profile;

/// Metadata stays in memory and comes back with every match, so it is kept small.
const MAX_METADATA_BYTES: usize = 16 << 10;

/// None leaves a field as it is. Null metadata removes it.
#[derive(Debug, Clone, Default)]
pub struct PersonChange {
    pub name: Option<Name>,
    pub metadata: Option<Box<RawValue>>,
}

impl PersonChange {
    fn apply(self, mut profile: Profile) -> Result<Profile> {
        if let Some(name) = self.name {
            profile.name = name.as_str().to_owned();
        }
        if let Some(metadata) = self.metadata {
            let text = metadata.get();
            if text.len() > MAX_METADATA_BYTES {
                return Err(Error::TooLarge(format!(
                    "metadata is {} bytes; the limit is {MAX_METADATA_BYTES}",
                    text.len()
                ))
                .into());
            }
            profile.metadata = (text != "null").then(|| text.into());
        }
        Ok(profile)
    }
}

impl Service {
    /// Up to `limit` people whose names hold `search` and come after `after`, in the order of names.
    pub async fn people(
        &self,
        target: &Target,
        search: &str,
        after: &str,
        limit: usize,
    ) -> Result<PeoplePage> {
        let snapshot = self.view(target, Scope::Manage).await?;
        let (search, after) = (search.to_owned(), after.to_owned());
        self.compute(move || Ok(snapshot.people.page(&search, &after, limit))).await
    }

    pub async fn person(&self, target: &Target, name: &Name) -> Result<Arc<Person>> {
        self.view(target, Scope::Manage).await?.people.named(name).cloned()
    }

    /// Adds a person who has no faces yet.
    pub async fn create_person(
        self: &Arc<Self>,
        target: &Target,
        name: &Name,
        metadata: Option<Box<RawValue>>,
    ) -> Result<Arc<Person>> {
        let blank = Profile { name: name.as_str().to_owned(), metadata: None };
        let profile = PersonChange { name: None, metadata }.apply(blank)?;
        let (collection, _) =
            self.find_or_create(target, Scope::Manage, CollectionStart::default()).await?;
        let mut edit = self.edit(&collection, &target.caller).await?;
        if edit.snapshot.people.by_name(name).is_some() {
            return Err(name_taken(name));
        }
        edit.write.add_person(&profile).await?;
        self.commit(edit).await?.people.named(name).cloned()
    }

    pub async fn change_person(
        self: &Arc<Self>,
        target: &Target,
        name: &Name,
        change: PersonChange,
    ) -> Result<Arc<Person>> {
        let (mut edit, person) = self.edit_person(target, name).await?;
        let new_name = change.name.clone().unwrap_or_else(|| name.clone());
        if edit.snapshot.people.by_name(&new_name).is_some_and(|holder| holder.id != person.id) {
            return Err(name_taken(&new_name));
        }
        edit.write.set_profile(person.id, &change.apply(person.profile.clone())?).await?;
        self.commit(edit).await?.people.named(&new_name).cloned()
    }

    /// Gives the faces of `name` to `into`, who also gets the metadata if they have none.
    pub async fn merge_people(
        self: &Arc<Self>,
        target: &Target,
        name: &Name,
        into: &Name,
    ) -> Result<Arc<Person>> {
        let (mut edit, person) = self.edit_person(target, name).await?;
        let heir = edit.snapshot.people.named(into)?.clone();
        if heir.id == person.id {
            return Err(ServiceError::invalid("a person cannot be merged into themselves"));
        }
        if let (None, Some(metadata)) = (&heir.profile.metadata, &person.profile.metadata) {
            edit.write
                .set_profile(
                    heir.id,
                    &Profile { metadata: Some(metadata.clone()), ..heir.profile.clone() },
                )
                .await?;
        }
        edit.write.merge_person(person.id, heir.id).await?;
        self.commit(edit).await?.people.named(into).cloned()
    }

    /// Erases the person, and returns them as they were.
    pub async fn delete_person(
        self: &Arc<Self>,
        target: &Target,
        name: &Name,
    ) -> Result<Arc<Person>> {
        let (mut edit, person) = self.edit_person(target, name).await?;
        edit.write.erase_person(person.id).await?;
        self.commit(edit).await?;
        Ok(person)
    }

    /// Erases everyone who is enrolled now, and returns how many they were. The collection stays.
    pub async fn delete_everyone(self: &Arc<Self>, target: &Target) -> Result<usize> {
        let target = target.clone();
        self.detached(|service| async move { service.erase_everyone(&target).await }).await
    }

    async fn erase_everyone(self: &Arc<Self>, target: &Target) -> Result<usize> {
        let (everyone, mut erased) = (self.people(target, "", "", usize::MAX).await?.people, 0);
        for people in everyone.chunks(ERASURES_AT_ONCE) {
            let mut edit =
                self.edit(&self.existing(target, Scope::Manage)?, &target.caller).await?;
            for person in people {
                if edit.snapshot.people.by_id(person.id).is_some() {
                    edit.write.erase_person(person.id).await?;
                    erased += 1;
                }
            }
            self.commit(edit).await?;
        }
        Ok(erased)
    }

    async fn edit_person(&self, target: &Target, name: &Name) -> Result<(Edit, Arc<Person>)> {
        if self.find(target, Scope::Manage)?.is_none() {
            // While `default` is not stored, it is the person who is unknown.
            self.person(target, name).await?;
        }
        let edit = self.edit(&self.existing(target, Scope::Manage)?, &target.caller).await?;
        let person = edit.snapshot.people.named(name)?.clone();
        Ok((edit, person))
    }
}

fn name_taken(name: &Name) -> ServiceError {
    let message = format!(
        "someone is called {:?} already; choose another name, or merge the two",
        name.as_str()
    );
    ServiceError::Conflict(Conflict::NameTaken, message)
}
