//! JSON replies, and the one place where a [`Failure`] becomes one.
//!
//! Replies are compact, because some shippers search them for bytes such as `"errors":true`.

use axum::Extension;
use axum::body::Body;
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use model::{Failure, Kind};
use serde::ser::{Serialize, SerializeStruct, Serializer};

pub(super) const JSON: &str = "application/json";

/// Some clients send their credentials only once they are asked.
const CHALLENGES: [&str; 2] = [r#"Basic realm="security", charset="UTF-8""#, "ApiKey"];

/// A reply in pieces is sent whole, with its length, unless it passes this many bytes.
const WHOLE_BYTES: usize = 4 << 20;

pub(crate) struct Json<T>(pub(crate) T);

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        match serde_json::to_vec(&self.0) {
            Ok(bytes) => JsonBytes(bytes).into_response(),
            Err(error) => Error(Kind::Internal.because(error)).into_response(),
        }
    }
}

/// A reply that is JSON already.
pub(crate) struct JsonBytes(pub(crate) Vec<u8>);

impl IntoResponse for JsonBytes {
    fn into_response(self) -> Response {
        json_response(self.0.into())
    }
}

fn json_response(body: Body) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, const { HeaderValue::from_static(JSON) });
    response
}

/// A reply whose pieces are made as the client reads them. Once it has begun, a failure can only break the connection.
///
/// A piece ends after a value, a comma, or the bracket that opens an array which is not empty.
pub(crate) async fn stream_json(
    pieces: impl Stream<Item = Result<Vec<u8>, Failure>> + Send + 'static,
) -> Result<Response, Error> {
    let mut pieces = pieces.boxed();
    let mut start = pieces.try_next().await?.unwrap_or_default();
    while start.len() <= WHOLE_BYTES {
        let Some(piece) = pieces.try_next().await? else { return Ok(json_response(start.into())) };
        start.extend(piece);
    }
    let rest = pieces.inspect_err(|failure| {
        // The reason of a request's own fault may quote a document.
        let (status, kind) = failure.kind.class();
        tracing::warn!(kind, reason = (status >= 500).then_some(failure.reason.as_str()), "breaking off a reply");
    });
    Ok(json_response(Body::from_stream(stream::iter([Ok(start)]).chain(rest))))
}

/// Writes JSON piece by piece, for replies that are long or that embed documents.
pub(crate) trait JsonWriter {
    /// Appends text that is JSON syntax already.
    fn raw(&mut self, json: &str) -> &mut Self;

    fn value(&mut self, value: &(impl Serialize + ?Sized)) -> &mut Self;
}

impl JsonWriter for Vec<u8> {
    #[inline]
    fn raw(&mut self, json: &str) -> &mut Self {
        self.extend_from_slice(json.as_bytes());
        self
    }

    #[inline]
    fn value(&mut self, value: &(impl Serialize + ?Sized)) -> &mut Self {
        serde_json::to_writer(&mut *self, value).expect("the parts of a reply are valid JSON values");
        self
    }
}

/// A failure as `{"type", "reason"}`, the form that it has inside a reply.
pub(crate) struct Cause<'a>(pub(crate) &'a Failure);

impl Serialize for Cause<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut cause = serializer.serialize_struct("Cause", 2)?;
        cause.serialize_field("type", self.0.kind.class().1)?;
        cause.serialize_field("reason", &self.0.reason)?;
        cause.end()
    }
}

/// A failure as the whole reply.
#[derive(Debug)]
pub(crate) struct Error(pub(crate) Failure);

/// Marks the response that an [`Error`] became.
#[derive(Clone)]
pub(super) struct Failed;

impl<E: Into<Failure>> From<E> for Error {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl Error {
    /// Writes the `error` member of a reply.
    pub(crate) fn write_member<'a>(&self, out: &'a mut Vec<u8>) -> &'a mut Vec<u8> {
        let Self(failure) = self;
        out.raw(r#""error":{"root_cause":["#).value(&Cause(failure));
        out.raw(r#"],"type":"#).value(failure.kind.class().1).raw(r#","reason":"#).value(&failure.reason);
        if failure.kind == Kind::Unauthenticated {
            out.raw(r#","header":{"WWW-Authenticate":"#).value(&CHALLENGES).raw("}");
        }
        out.raw("}")
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let Self(failure) = &self;
        let (status, _) = failure.kind.class();
        if failure.kind == Kind::Internal {
            tracing::error!(reason = ?failure.reason, "a request failed");
        }
        let mut out = Vec::from("{");
        self.write_member(&mut out).raw(r#","status":"#).value(&status).raw("}");
        let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let challenges = CHALLENGES.into_iter().filter(|_| failure.kind == Kind::Unauthenticated);
        let challenges = AppendHeaders(challenges.map(|challenge| (WWW_AUTHENTICATE, challenge)));
        (status, challenges, Extension(Failed), JsonBytes(out)).into_response()
    }
}
