//! The API's description and its viewer. Every link is relative, so both work under a path prefix.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use utoipa::openapi::security::{ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};
use utoipa_swagger_ui::Config;

use super::extract::Path;
use super::{App, error};

pub fn routes(mut description: OpenApi) -> Router<App> {
    add_keys_and_errors(&mut description);
    let json = Bytes::from(description.to_json().expect("the description is plain data"));
    Router::new()
        .route("/openapi.json", get(async move || ([(CONTENT_TYPE, "application/json")], json)))
        .route("/docs", get(async || Redirect::to("docs/")))
        .route("/docs/", get(async || viewer_file("")))
        .route("/docs/{file}", get(async |Path(file): Path<String>| viewer_file(&file)))
}

/// What is the same for every call.
fn add_keys_and_errors(description: &mut OpenApi) {
    let components = description.components.get_or_insert_default();
    components
        .add_security_scheme("bearer", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.add_security_scheme(
        "header",
        SecurityScheme::ApiKey(ApiKey::Header(ApiKeyValue::new("x-api-key"))),
    );
    let error = ResponseBuilder::new()
        .description("An error")
        .content("application/json", Content::new(Some(Ref::from_schema_name("ErrorAnswer"))))
        .build();
    for path in description.paths.paths.values_mut() {
        for operation in
            [&mut path.get, &mut path.post, &mut path.patch, &mut path.delete].into_iter().flatten()
        {
            operation.responses.responses.insert("default".into(), error.clone().into());
        }
    }
}

fn viewer_file(name: &str) -> Response {
    let config = Config::from("../openapi.json").validator_url("none").use_base_layout();
    match utoipa_swagger_ui::serve(name, Arc::new(config)) {
        Ok(Some(file)) => ([(CONTENT_TYPE, file.content_type)], file.bytes).into_response(),
        _ => error::reply(StatusCode::NOT_FOUND, "unknown_route", "the viewer has no such file"),
    }
}
