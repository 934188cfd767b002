//! Templates, keyed by face and model. A job stages the next model's beside the serving one's.

use uuid::Uuid;

use super::columns::Columns;
use super::faces::StoredPortrait;
use super::{Page, Result, Sealed, Store, Transaction, Write};

/// A template sealed under its face's secret, ready to be stored.
pub struct StagedTemplate {
    face: Uuid,
    sealed: Vec<u8>,
}

impl StoredPortrait {
    pub fn stage(&self, template: &[u8]) -> StagedTemplate {
        StagedTemplate { face: self.face, sealed: self.picture.secret.seal(template) }
    }
}

/// Does nothing if the face has been erased meanwhile.
pub(super) async fn insert_template(
    tx: &mut Transaction,
    face: Uuid,
    model: &str,
    sealed: Vec<u8>,
) -> Result<()> {
    let insert = sqlx::query(
        "INSERT INTO templates (face_id, model_id, sealed_template)
         SELECT id, $2, $3 FROM faces WHERE id = $1 ON CONFLICT (face_id, model_id) DO NOTHING",
    );
    insert.bind(face.to_string()).bind(model).bind(sealed).execute(&mut **tx).await?;
    Ok(())
}

impl Store {
    pub async fn template(&self, face: Uuid, model: &str) -> Result<Option<Sealed>> {
        let select = sqlx::query(
            "SELECT sealed_template, secret FROM templates JOIN secrets ON owner = face_id
             WHERE face_id = $1 AND model_id = $2",
        );
        let row = select.bind(face.to_string()).bind(model).fetch_optional(&self.readers).await?;
        row.map(|row| Sealed::of(&row, "sealed_template")).transpose()
    }

    /// The pictures of faces that have no template under `model`.
    pub async fn portraits_to_describe(
        &self,
        collection: Uuid,
        model: &str,
        page: Page,
    ) -> Result<Vec<StoredPortrait>> {
        let rows = sqlx::query(
            "SELECT id, sealed_details, sealed_picture, secret
             FROM faces JOIN secrets ON owner = id JOIN pictures ON face_id = id
             WHERE collection_id = $1 AND id > $3
               AND NOT EXISTS (SELECT 1 FROM templates WHERE templates.face_id = faces.id AND model_id = $2)
             ORDER BY id LIMIT $4",
        )
        .bind(collection.to_string())
        .bind(model)
        .bind(page.after.to_string())
        .bind(page.limit as i64)
        .fetch_all(&self.readers)
        .await?;
        rows.iter().map(StoredPortrait::of).collect()
    }

    pub async fn stage_templates(
        &self,
        collection: Uuid,
        model: &str,
        templates: Vec<StagedTemplate>,
    ) -> Result<()> {
        if templates.is_empty() {
            return Ok(());
        }
        let mut tx = self.begin_locked(collection).await?;
        for template in templates {
            insert_template(&mut tx, template.face, model, template.sealed).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Deletes the templates of every model but the serving one, a few at a time so that writes go on.
    pub async fn drop_idle_templates(&self, collection: Uuid) -> Result<()> {
        let (id, mut after) = (collection.to_string(), Uuid::nil());
        loop {
            let batch_end = sqlx::query(
                "SELECT MAX(id) AS id FROM
                 (SELECT id FROM faces WHERE collection_id = $1 AND id > $2 ORDER BY id LIMIT 1000) AS batch",
            );
            let row = batch_end.bind(&id).bind(after.to_string()).fetch_one(&self.readers).await?;
            let Some(last) = row.optional_id("id")? else { return Ok(()) };
            let delete = sqlx::query(
                "DELETE FROM templates WHERE model_id <> (SELECT model_id FROM collections WHERE id = $1)
                 AND face_id IN (SELECT id FROM faces WHERE collection_id = $1 AND id > $2 AND id <= $3)",
            );
            let mut tx = self.begin_locked(collection).await?;
            delete
                .bind(&id)
                .bind(after.to_string())
                .bind(last.to_string())
                .execute(&mut *tx)
                .await?;
            tx.commit().await?;
            after = last;
        }
    }
}

impl Write {
    pub async fn faces_without_templates(&mut self, model: &str) -> Result<usize> {
        let select = sqlx::query(
            "SELECT COUNT(*) AS faces FROM faces WHERE collection_id = $1
             AND NOT EXISTS (SELECT 1 FROM templates WHERE face_id = faces.id AND model_id = $2)",
        );
        select
            .bind(self.collection.to_string())
            .bind(model)
            .fetch_one(&mut *self.tx)
            .await?
            .count("faces")
    }
}
