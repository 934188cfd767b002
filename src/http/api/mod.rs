//! The native API. A handler's annotation makes both its route and its description.

mod backup;
mod collections;
mod enrolment;
mod faces;
mod keys;
mod models;
mod people;
mod recognition;
mod session;
mod shapes;
mod status;
mod training;

use utoipa::OpenApi;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::App;
use super::error::ErrorAnswer;
pub use faces::picture_file;

#[derive(OpenApi)]
#[openapi(
    info(title = "Lineament"),
    servers((url = ".")),
    security(("bearer" = []), ("header" = [])),
    components(schemas(ErrorAnswer))
)]
struct Description;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::with_openapi(Description::openapi())
        .routes(routes!(enrolment::enroll))
        .routes(routes!(recognition::identify))
        .routes(routes!(recognition::verify))
        .routes(routes!(recognition::detect))
        .routes(routes!(people::list_people, people::create_person))
        .routes(routes!(people::get_person, people::change_person, people::delete_person))
        .routes(routes!(people::merge_people))
        .routes(routes!(faces::list_faces))
        .routes(routes!(faces::get_face, faces::delete_face))
        .routes(routes!(faces::get_face_picture))
        .routes(routes!(collections::list_collections, collections::create_collection))
        .routes(routes!(
            collections::get_collection,
            collections::change_collection,
            collections::delete_collection
        ))
        .routes(routes!(collections::get_scores))
        .routes(routes!(training::train, training::list_jobs))
        .routes(routes!(training::get_job, training::cancel_job))
        .routes(routes!(models::list_models, models::upload_model))
        .routes(routes!(models::get_model, models::delete_model))
        .routes(routes!(models::download_model))
        .routes(routes!(models::draw_patterns))
        .routes(routes!(models::activate_model))
        .routes(routes!(models::roll_back))
        .routes(routes!(keys::list_keys, keys::create_key))
        .routes(routes!(keys::revoke_key))
        .routes(routes!(keys::list_events))
        .routes(routes!(session::sign_in, session::get_rights, session::sign_out))
        .routes(routes!(backup::back_up))
        .routes(routes!(backup::restore))
        .routes(routes!(status::health))
        .routes(routes!(status::ready))
        .routes(routes!(status::metrics))
}
