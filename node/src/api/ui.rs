//! `/_ui`: the files of the built-in page. They are the same for every user, and the page asks the API for the rest.

use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use model::Kind;
use serde::Deserialize;

use crate::http::{Error, Params, Path};

/// The page reaches only its own node, no other page may frame it, and no script can turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; \
    trusted-types 'none'";

const SCRIPT: &str = "text/javascript; charset=utf-8";

/// The name, media type and text of each file.
const FILES: [(&str, &str, &str); 12] = [
    ("index.html", "text/html; charset=utf-8", include_str!("../../ui/index.html")),
    ("style.css", "text/css; charset=utf-8", include_str!("../../ui/style.css")),
    ("icon.svg", "image/svg+xml", include_str!("../../ui/icon.svg")),
    ("api.js", SCRIPT, include_str!("../../ui/api.js")),
    ("console.js", SCRIPT, include_str!("../../ui/console.js")),
    ("contexts.js", SCRIPT, include_str!("../../ui/contexts.js")),
    ("health.js", SCRIPT, include_str!("../../ui/health.js")),
    ("indices.js", SCRIPT, include_str!("../../ui/indices.js")),
    ("overview.js", SCRIPT, include_str!("../../ui/overview.js")),
    ("pages.js", SCRIPT, include_str!("../../ui/pages.js")),
    ("shards.js", SCRIPT, include_str!("../../ui/shards.js")),
    ("view.js", SCRIPT, include_str!("../../ui/view.js")),
];

#[derive(Deserialize)]
pub(super) struct File {
    file: Option<String>,
}

pub(super) async fn file(Path(File { file }): Path<File>, _: Params<()>) -> Result<Response, Error> {
    let wanted = file.as_deref().unwrap_or("index.html");
    let (_, media_type, text) = FILES
        .into_iter()
        .find(|(name, ..)| *name == wanted)
        .ok_or_else(|| Kind::NotFound.because(format_args!("[/_ui] has no file [{wanted:.255}]")))?;
    let headers = [
        (CONTENT_TYPE, media_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-cache"),
    ];
    Ok((headers, text).into_response())
}
