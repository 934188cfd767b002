//! CompreFace 1.2's API under `/api/v1`: a thin translation onto the same service calls.
//! `docs/compreface.md` says where it differs on purpose.

mod answer;
mod embeddings;
mod error;
mod faces;
mod matching;
mod request;
mod subjects;

use axum::Router;
use axum::routing::{delete, get, post, put};

use super::App;
use error::Fault;

pub fn routes() -> Router<App> {
    let subjects = get(subjects::list).post(subjects::create).delete(subjects::delete_all);
    let routes = [
        ("/recognition/subjects", subjects),
        ("/recognition/subjects/{name}", put(subjects::rename).delete(subjects::delete)),
        ("/recognition/faces", get(faces::list).post(faces::add).delete(faces::delete_of_subject)),
        ("/recognition/faces/delete", post(faces::delete_several)),
        ("/recognition/faces/{id}", delete(faces::delete)),
        ("/recognition/faces/{id}/img", get(faces::picture)),
        ("/recognition/faces/{id}/verify", post(matching::verify_stored)),
        ("/recognition/recognize", post(matching::recognize)),
        ("/recognition/embeddings/recognize", post(embeddings::recognize)),
        ("/recognition/embeddings/faces/{id}/verify", post(embeddings::verify_stored)),
        ("/detection/detect", post(matching::detect)),
        ("/verification/verify", post(matching::verify)),
        ("/verification/embeddings/verify", post(embeddings::verify)),
        ("/static/{key}/images/{id}", get(faces::static_picture)),
    ];
    let unknown = async || Fault::new(404, 0, "there is no such call");
    let router = routes.into_iter().fold(Router::new(), |router, (path, methods)| {
        let methods = methods.fallback(unknown);
        router.route(&format!("{path}/"), methods.clone()).route(path, methods)
    });
    Router::new().nest("/api/v1", router.fallback(unknown))
}
