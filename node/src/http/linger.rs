//! Reads the rest of a body that its request was refused without.
//!
//! Most clients send all of a body before they read the reply. If the connection closed under them they would see a
//! broken pipe, and not why they were refused. One that sent `Expect` reads the reply first.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::header::EXPECT;
use bytes::Bytes;
use http_body::{Frame, SizeHint};
use http_body_util::BodyExt;
use tokio::time::timeout;

/// How long the rest is read and thrown away.
const LINGER: Duration = Duration::from_secs(5);

/// Makes a request's body read itself to the end if it is dropped before.
pub(super) fn lingering(request: Request) -> Request {
    if request.body().is_end_stream() || request.headers().contains_key(EXPECT) {
        return request;
    }
    request.map(|stream| Body::new(Lingering(stream)))
}

struct Lingering(Body);

impl HttpBody for Lingering {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut self.0).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}

impl Drop for Lingering {
    fn drop(&mut self) {
        if !self.0.is_end_stream()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let mut stream = std::mem::take(&mut self.0);
            runtime.spawn(timeout(LINGER, async move { while let Some(Ok(_)) = stream.frame().await {} }));
        }
    }
}
