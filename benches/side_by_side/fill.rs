//! Making a stopped service's gallery large, by writing straight to its database.

use std::ops::Range;

use lineament::model::Template;
use lineament::store::faces::{Faces, NewFace};
use lineament::store::people::Profile;
use lineament::store::{Page, Store};
use uuid::Uuid;

use crate::support::server::{Server, block_on};

const PER_COMMIT: usize = 10_000;

/// Adds people with one face each, like the service's first face but for their `template`.
pub fn fill(
    server: &Server,
    people: Range<u32>,
    with_pictures: bool,
    template: impl Fn(u32) -> Template,
) {
    block_on(async {
        let store = match server.settings.get("database_url") {
            Some(url) => Store::connect(url).await.unwrap(),
            None => Store::open(&server.data().join("lineament.db")).await.unwrap(),
        };
        let id = store.versions().await.unwrap()[0].collection;
        let model = store.read(id).await.unwrap().unwrap().finish().await.unwrap().model.id;
        let first =
            store.faces(id, Faces::OfCollection(id), Page::first(1), 0).await.unwrap().remove(0);
        let portrait = store.portrait(first.owner.face).await.unwrap().unwrap().open().unwrap();
        for numbers in Vec::from_iter(people).chunks(PER_COMMIT) {
            let (mut write, _) = store.write(id, Uuid::nil()).await.unwrap().unwrap();
            for &number in numbers {
                // Names and digests come in no order, as real ones do.
                let digest = Uuid::new_v4().simple().to_string().repeat(2);
                let profile = Profile { name: format!("Person {digest:.12}"), metadata: None };
                let face = NewFace {
                    person: write.add_person(&profile).await.unwrap(),
                    digest: &digest,
                    details: &first.details,
                    picture: with_pictures.then_some(&portrait.file),
                    model: &model,
                    template: &template(number).to_bytes(),
                };
                write.add_face(face).await.unwrap();
            }
            write.commit().await.unwrap();
        }
        store.close().await;
    });
}
