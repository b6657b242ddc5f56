//! Accounts for a request from its head to the last byte of its reply.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::HeaderValue;
use axum::http::header::CONNECTION;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http_body::{Frame, SizeHint};

use super::Error;
use super::budget::{FREE_BYTES, Reservation};
use super::connections::{Line, UnderWay, Unread};
use super::linger::lingering;

/// What a request holds until its reply has ended.
pub(super) struct Exchange {
    under_way: UnderWay,
    parsed: OnceLock<Reservation>,
}

impl Exchange {
    /// A request has one body.
    pub(super) fn keep(&self, parsed: Reservation) {
        self.parsed.get_or_init(|| parsed);
    }
}

/// Notes that a request has good credentials, so that no newcomer takes the place of its connection.
pub(crate) fn sign_in(request: &Request) {
    if let Some(exchange) = request.extensions().get::<Arc<Exchange>>() {
        exchange.under_way.sign_in();
    }
}

/// Middleware. It belongs inside that which compresses, which keeps a whole reply while it hands on a little.
pub(super) async fn attend(mut request: Request, next: Next) -> Response {
    let Some(line) = request.extensions_mut().remove::<Line>() else { return next.run(request).await };
    let exchange = Arc::new(Exchange { under_way: line.begin(), parsed: OnceLock::new() });
    if let Err(failure) = line.admit().await {
        drop(lingering(request));
        return ([(CONNECTION, HeaderValue::from_static("close"))], Error(failure)).into_response();
    }
    request.extensions_mut().insert(exchange.clone());
    next.run(request).await.map(|body| match body.size_hint().exact() {
        Some(length) if length <= FREE_BYTES as u64 => body,
        _ => Body::new(Outgoing { body, line, last: None, _exchange: exchange }),
    })
}

struct Outgoing {
    body: Body,
    line: Line,
    /// A part may be copied and dropped at once. Until the next is asked for, it is the client's turn all the same.
    last: Option<Arc<Unread>>,
    _exchange: Arc<Exchange>,
}

/// A part of a reply. It is dropped once all of it is written.
struct Part(Bytes, #[expect(dead_code, reason = "it is only held")] Arc<Unread>);

impl AsRef<[u8]> for Part {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl HttpBody for Outgoing {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        self.last = None;
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        let count = |bytes: Bytes| {
            let unread = Arc::new(self.line.hand_over(bytes.len()));
            self.last = Some(unread.clone());
            Bytes::from_owner(Part(bytes, unread))
        };
        Poll::Ready(frame.map(|frame| Ok(frame?.map_data(count))))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
