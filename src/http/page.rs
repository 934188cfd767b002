//! The web page's files, which are built into the binary.

use axum::Router;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::routing::get;

use super::App;

/// Only the page's own files run or load, and no markup can carry a script or a style.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! files {
    ($($content_type:literal: $($name:literal)+;)+) => {
        [$($((concat!("/page/", $name), $content_type, include_str!(concat!("../../web/", $name))),)+)+]
    };
}

pub fn routes() -> Router<App> {
    let files = files! {
        "image/svg+xml": "icon.svg";
        "text/css; charset=utf-8": "style.css";
        "text/javascript; charset=utf-8":
            "api.js" "camera.js" "controls.js" "dom.js" "faces.js" "import.js" "main.js" "people.js"
            "person.js" "recognise.js" "settings.js" "threshold.js" "training.js";
    };
    let index = ("/", "text/html; charset=utf-8", include_str!("../../web/index.html"));
    files.into_iter().chain([index]).fold(Router::new(), |router, (path, content_type, content)| {
        router.route(
            path,
            get(async move || {
                ([(CONTENT_TYPE, content_type), (CONTENT_SECURITY_POLICY, POLICY)], content)
            }),
        )
    })
}
