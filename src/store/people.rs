//! People. Their names are sealed, so a name is looked up in a snapshot and never in SQL.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::audit::Action;
use super::faces::Faces;
use super::vault::Secret;
use super::{Result, Write};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub name: String,
    /// Any JSON, kept as text because that takes a tenth of the memory.
    pub metadata: Option<Box<str>>,
}

impl Write {
    pub async fn add_person(&mut self, profile: &Profile) -> Result<Uuid> {
        let id = Uuid::now_v7();
        let secret = Secret::new().save(&mut self.tx, id).await?;
        sqlx::query("INSERT INTO people (id, collection_id, sealed_profile) VALUES ($1, $2, $3)")
            .bind(id.to_string())
            .bind(self.collection.to_string())
            .bind(secret.seal_json(profile))
            .execute(&mut *self.tx)
            .await?;
        self.changed(id, None).await?;
        self.audit(Action::PersonCreated, id).await?;
        Ok(id)
    }

    pub async fn set_profile(&mut self, person: Uuid, profile: &Profile) -> Result<()> {
        let secret = Secret::load(&mut self.tx, person).await?;
        let update = sqlx::query("UPDATE people SET sealed_profile = $1 WHERE id = $2");
        update
            .bind(secret.seal_json(profile))
            .bind(person.to_string())
            .execute(&mut *self.tx)
            .await?;
        self.changed(person, None).await?;
        self.audit(Action::PersonChanged, person).await
    }

    /// Gives every face of `person` to `into`, and erases `person`.
    pub async fn merge_person(&mut self, person: Uuid, into: Uuid) -> Result<()> {
        sqlx::query(
            "INSERT INTO changes (collection_id, revision, person_id, added_face, removed_face)
             SELECT collection_id, $1, $2, id, NULL FROM faces WHERE person_id = $3
             UNION ALL SELECT collection_id, $1, $3, NULL, id FROM faces WHERE person_id = $3",
        )
        .bind(self.revision)
        .bind(into.to_string())
        .bind(person.to_string())
        .execute(&mut *self.tx)
        .await?;
        let hand_over = sqlx::query("UPDATE faces SET person_id = $1 WHERE person_id = $2");
        hand_over.bind(into.to_string()).bind(person.to_string()).execute(&mut *self.tx).await?;
        self.erase_profile(person).await?;
        self.audit(Action::PersonMerged, format!("{person} into {into}")).await
    }

    pub async fn erase_person(&mut self, person: Uuid) -> Result<()> {
        self.erase_faces(Faces::OfPerson(person)).await?;
        self.erase_profile(person).await?;
        self.audit(Action::PersonDeleted, person).await
    }

    async fn erase_profile(&mut self, person: Uuid) -> Result<()> {
        Secret::erase(&mut self.tx, person).await?;
        self.erases = true;
        sqlx::query("DELETE FROM people WHERE id = $1")
            .bind(person.to_string())
            .execute(&mut *self.tx)
            .await?;
        self.changed(person, None).await
    }
}
