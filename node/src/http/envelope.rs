//! What happens around every handler: the parameters that shape a reply, the headers that clients check, and panics.

use std::panic::AssertUnwindSafe;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures::{FutureExt, StreamExt};
use model::{Failure, Kind};
use serde::Deserialize;

use super::filter_path::{FilterPath, Filtering};
use super::linger::lingering;
use super::params::Query;
use super::pretty::Indenter;
use super::reply::{Failed, JSON};
use super::{Error, compute};

/// Elastic's clients refuse a server that does not send it.
const PRODUCT: HeaderName = HeaderName::from_static("x-elastic-product");
const OPAQUE_ID: HeaderName = HeaderName::from_static("x-opaque-id");

/// The parameters that every endpoint takes. No reply has a form for humans or a stack trace to show.
pub(super) const SHARED_PARAMETERS: [&str; 4] = ["pretty", "filter_path", "human", "error_trace"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Style {
    pretty: bool,
    filter_path: Vec<String>,
}

pub(super) async fn wrap(request: Request, next: Next) -> Response {
    let opaque_id = request.headers().get(OPAQUE_ID).cloned();
    let outcome = AssertUnwindSafe(handle(lingering(request), next)).catch_unwind().await;
    let mut response = outcome.unwrap_or_else(|_| Err(panicked())).into_response();
    response.headers_mut().insert(PRODUCT, const { HeaderValue::from_static("Elasticsearch") });
    response.headers_mut().extend(opaque_id.map(|id| (OPAQUE_ID, id)));
    response
}

pub(super) fn panicked() -> Error {
    Error(Kind::Internal.because("the request hit a bug in Ostraca; the node's log has the details"))
}

async fn handle(request: Request, next: Next) -> Result<Response, Error> {
    let style: Style = Query::of(request.uri()).take()?;
    let filter = FilterPath::new(&style.filter_path)?;
    let response = next.run(request).await;
    // An error is never filtered, or a client that asks for a few fields would not learn what went wrong.
    let filter = filter.filter(|_| response.extensions().get::<Failed>().is_none());
    let is_json = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == JSON);
    if !((style.pretty || filter.is_some()) && is_json) {
        return Ok(response);
    }

    let (mut head, json) = response.into_parts();
    head.headers.remove(CONTENT_LENGTH);
    let (mut filter, mut indenter) = (filter.map(Filtering::new), style.pretty.then(Indenter::default));
    let mut restyle = move |piece: Result<Bytes, axum::Error>| {
        let mut json = piece.map_err(|error| Kind::Internal.because(error))?;
        if let Some(filter) = &mut filter {
            json = compute(json.len(), || filter.feed(&json))?.into();
        }
        if let Some(indenter) = &mut indenter {
            json = compute(json.len(), || indenter.feed(&json)).into();
        }
        Ok::<_, Failure>(json)
    };
    let json = match json.size_hint().exact() {
        Some(_) => restyle(axum::body::to_bytes(json, usize::MAX).await)?.into(),
        None => Body::from_stream(json.into_data_stream().map(restyle)),
    };
    Ok(Response::from_parts(head, json))
}

#[cfg(test)]
mod tests {
    use axum::Router;
    use axum::middleware::from_fn;
    use axum::routing::get;

    use super::*;

    #[tokio::test]
    async fn a_panic_fails_its_request_and_not_the_connection() {
        async fn faulty() {
            panic!("on purpose");
        }
        let router = Router::new().route("/", get(faulty)).layer(from_fn(wrap));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        tokio::spawn(async { axum::serve(listener, router).await });
        let outcome = tokio::task::spawn_blocking(|| ureq::get(url).call()).await.unwrap();
        assert!(matches!(outcome, Err(ureq::Error::StatusCode(500))), "{outcome:?}");
    }
}
