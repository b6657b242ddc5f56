//! Reads request bodies: their type, size and encoding, and the memory that they take.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body as Stream, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE, ORIGIN, REFERER};
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use http_body_util::BodyExt;
use model::{Failure, Kind, json_tree, memory};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout};

use super::budget::{Budget, Budgets, FREE_BYTES, Reservation};
use super::exchange::Exchange;
use super::{Error, compute};
use crate::Node;

const MAX_BYTES: usize = 100 << 20;
/// The longest body that is parsed as a whole, which takes many times its size.
const MAX_PARSED_BYTES: usize = 16 << 20;

/// What is reserved for a body whose length is not announced.
const UNANNOUNCED_BYTES: usize = 1 << 20;
/// No byte of gzip stands for more than this many.
const MAX_INFLATION: usize = 1032;
const INFLATION_STEP: usize = 64 << 10;

/// How long a sender may fall silent in the middle of a body.
const STALL: Duration = Duration::from_secs(30);
/// While others wait for the memory that a body holds, it must come at so many bytes a second, after a [`STALL`].
const SLOWEST_RATE: usize = 32 << 10;

const MEDIA_TYPES: [&str; 4] = [
    "application/json",
    "application/x-ndjson",
    "application/vnd.elasticsearch+json",
    "application/vnd.elasticsearch+x-ndjson",
];
/// What curl and many libraries call a body when they are told nothing.
const DEFAULT_MEDIA_TYPES: [&str; 3] = ["", "application/x-www-form-urlencoded", "text/plain"];
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// The longest body, before and after inflating.
pub(crate) fn max_bytes() -> usize {
    MAX_BYTES.min(memory::limit() / 5)
}

/// A body as bytes, inflated and without a byte-order mark. It counts against the node's budget until it is dropped.
pub(crate) struct Payload {
    pub(crate) bytes: Bytes,
    _reservation: Reservation,
}

impl FromRequest<Arc<Node>> for Payload {
    type Rejection = Error;

    async fn from_request(request: Request, node: &Arc<Node>) -> Result<Self, Error> {
        Ok(Self::read(request, &node.budgets, max_bytes()).await?)
    }
}

/// A body that is all to be [parsed](parse_object). What that makes counts against a budget until the reply is sent.
pub(crate) struct Parsed(pub(crate) Payload);

impl FromRequest<Arc<Node>> for Parsed {
    type Rejection = Error;

    async fn from_request(request: Request, node: &Arc<Node>) -> Result<Self, Error> {
        let exchange = request.extensions().get::<Arc<Exchange>>().cloned();
        let payload = Payload::read(request, &node.budgets, MAX_PARSED_BYTES.min(max_bytes())).await?;
        let bytes = compute(payload.bytes.len(), || json_tree::bytes(&payload.bytes));
        json_tree::check_bytes(bytes)?;
        let reservation = node.budgets.parsed.reserve(bytes).await?;
        if let Some(exchange) = exchange {
            exchange.keep(reservation);
        }
        Ok(Self(payload))
    }
}

/// A body that is one JSON object. An empty body reads as `{}`.
pub(crate) struct Body<T>(pub(crate) T);

impl<T: DeserializeOwned> FromRequest<Arc<Node>> for Body<T> {
    type Rejection = Error;

    async fn from_request(request: Request, node: &Arc<Node>) -> Result<Self, Error> {
        let Parsed(payload) = Parsed::from_request(request, node).await?;
        Ok(Self(parse_object(&payload.bytes)?))
    }
}

/// Reads one JSON object, or nothing as `{}`. A key that is repeated is refused: keeping only its last value would
/// drop a clause of a query without a word.
pub(crate) fn parse_object<T: DeserializeOwned>(json: &[u8]) -> Result<T, Failure> {
    let json: &[u8] = match json.trim_ascii_start() {
        [] => b"{}",
        [b'{', ..] => json,
        _ => return Err(Kind::Parsing.because("the request body must be a JSON object")),
    };
    let unreadable =
        |why: &dyn std::fmt::Display| Kind::Parsing.because(format_args!("cannot read the request body: {why}"));
    compute(json.len(), || {
        let parsed = serde_json::from_slice(json).map_err(|error| unreadable(&error))?;
        mapping::check_object(json).map(|()| parsed).map_err(|error| unreadable(&error))
    })
}

impl Payload {
    /// A compressed body has a budget of its own until its true length is known, so that it can wait for that much.
    async fn read(request: Request, budgets: &Budgets, limit: usize) -> Result<Self, Failure> {
        let (head, stream) = request.into_parts();
        let announced = stream.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        check_length(announced.unwrap_or(0), limit)?;
        // Clients label an empty body anything, and whether a chunked one is empty shows only once it is read.
        if announced.is_some_and(|length| length > 0) {
            check_media_type(&head.headers)?;
        }
        let gzipped = is_gzipped(&head.headers)?;
        let budget = if gzipped { &budgets.gzipped } else { &budgets.bodies };
        let mut intake = Intake::begin(budget, announced.unwrap_or(0), limit).await?;
        let mut bytes = intake.receive(stream, announced.unwrap_or(0)).await?;
        if announced.is_none() && !bytes.is_empty() {
            check_media_type(&head.headers)?;
        }
        if gzipped && !bytes.is_empty() {
            let claimed = claimed_length(&bytes);
            if claimed > limit {
                // It is too long or broken, and which of them shows without keeping any of it.
                let mut inflated = MultiGzDecoder::new(&bytes[..]).take(limit as u64 + 1);
                let length = compute(limit, || io::copy(&mut inflated, &mut io::sink())).map_err(not_gzip)?;
                check_length(length as usize, limit)?;
            }
            let mut inflating = Intake::begin(&budgets.bodies, claimed, limit).await?;
            bytes = compute(claimed, || inflating.inflate(&bytes, claimed))?;
            intake = inflating;
        }
        intake.budget.shrink(&mut intake.reservation, bytes.len());
        let start = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        if let [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [b'{', 0, ..] | [0, b'{', ..] = bytes[..] {
            return Err(Kind::Parsing.because("the request body is UTF-16; send it as UTF-8"));
        }
        Ok(Self { bytes: Bytes::from(bytes).slice(start..), _reservation: intake.reservation })
    }
}

/// One body on its way in, or out of its gzip.
struct Intake<'a> {
    budget: &'a Budget,
    reservation: Reservation,
    limit: usize,
}

impl<'a> Intake<'a> {
    /// Waits for room for a body of this length.
    async fn begin(budget: &'a Budget, length: usize, limit: usize) -> Result<Self, Failure> {
        Ok(Self { budget, reservation: budget.reserve(length.min(limit)).await?, limit })
    }

    async fn receive(&mut self, mut stream: Stream, announced: usize) -> Result<Vec<u8>, Failure> {
        let (mut bytes, mut admitted) = (Vec::with_capacity(announced), Instant::now());
        while let Some(chunk) = next_chunk(&mut stream).await? {
            let length = bytes.len() + chunk.len();
            check_length(length, self.limit)?;
            // Only a request that holds no room may wait for some.
            if self.reservation.is_empty() && length > FREE_BYTES {
                *self = Self::begin(self.budget, length.max(UNANNOUNCED_BYTES), self.limit).await?;
                admitted = Instant::now();
            }
            if !self.reservation.is_empty() && self.budget.waiting() > 0 {
                check_pace(length, admitted.elapsed())?;
            }
            self.make_room(&mut bytes, length)?;
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    fn inflate(&mut self, compressed: &[u8], claimed: usize) -> Result<Vec<u8>, Failure> {
        let mut decoder = MultiGzDecoder::new(compressed);
        let (mut bytes, mut step) = (Vec::with_capacity(claimed), vec![0; INFLATION_STEP]);
        while let read @ 1.. = decoder.read(&mut step).map_err(not_gzip)? {
            let length = bytes.len() + read;
            check_length(length, self.limit)?;
            self.make_room(&mut bytes, length)?;
            bytes.extend_from_slice(&step[..read]);
        }
        Ok(bytes)
    }

    fn make_room(&mut self, bytes: &mut Vec<u8>, length: usize) -> Result<(), Failure> {
        self.budget.grow(&mut self.reservation, length)?;
        if length > bytes.capacity().max(FREE_BYTES) {
            let capacity = (2 * length).min(self.limit);
            self.budget.check_room(capacity)?;
            bytes.reserve_exact(capacity - bytes.len());
        }
        Ok(())
    }
}

fn not_gzip(error: io::Error) -> Failure {
    Kind::Parsing.because(format_args!("the body is not valid gzip: {error}"))
}

/// Gzip ends with the inflated length, of its last member at least. It is only the sender's word.
fn claimed_length(compressed: &[u8]) -> usize {
    let claimed = compressed.last_chunk().map_or(0, |length| u32::from_le_bytes(*length) as usize);
    claimed.clamp(compressed.len(), compressed.len() * MAX_INFLATION)
}

/// The next bytes of a body, or `None` at its end.
async fn next_chunk(stream: &mut Stream) -> Result<Option<Bytes>, Failure> {
    let broken = |why: &dyn std::fmt::Display| Kind::Parsing.because(format_args!("the request body broke off: {why}"));
    while !stream.is_end_stream() {
        let frame = timeout(STALL, stream.frame()).await.map_err(|_| broken(&format_args!("silent for {STALL:?}")))?;
        let Some(frame) = frame.transpose().map_err(|error| broken(&error))? else { break };
        if let Some(chunk) = frame.into_data().ok().filter(|chunk| !chunk.is_empty()) {
            return Ok(Some(chunk));
        }
    }
    Ok(None)
}

fn check_length(length: usize, limit: usize) -> Result<(), Failure> {
    if length > limit {
        let cause = if limit == memory::limit() / 5 { "that [--memory-limit] sets" } else { "for this endpoint" };
        let reason = format!("the request body is longer than the limit of {} MB {cause}", limit >> 20);
        return Err(Kind::TooLarge.because(reason));
    }
    Ok(())
}

fn check_pace(received: usize, taken: Duration) -> Result<(), Failure> {
    if taken > STALL + Duration::from_secs((received / SLOWEST_RATE) as u64) {
        return Err(Kind::Rejected.because(format_args!(
            "the request body comes more slowly than the limit of {} KB a second, while other requests wait for its \
             memory; nothing was done, so send the request again",
            SLOWEST_RATE >> 10
        )));
    }
    Ok(())
}

/// A web page can send a form, plain text or an unlabelled body to any address without asking, but not JSON. So
/// those pass for JSON only without the headers that a browser adds, and that no page can take away.
fn check_media_type(headers: &HeaderMap) -> Result<(), Failure> {
    let header = String::from_utf8_lossy(headers.get(CONTENT_TYPE).map_or(&[], |value| value.as_bytes()));
    let media_type = header.split(';').next().unwrap_or_default().trim();
    let is_among = |known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(media_type));
    let is_from_browser =
        || headers.contains_key(ORIGIN) || headers.contains_key(REFERER) || headers.contains_key("sec-fetch-site");
    if is_among(&MEDIA_TYPES) || (is_among(&DEFAULT_MEDIA_TYPES) && !is_from_browser()) {
        return Ok(());
    }
    Err(Kind::NotAcceptable.because(format_args!(
        "Content-Type header [{header}] is not supported: send application/json or application/x-ndjson"
    )))
}

fn is_gzipped(headers: &HeaderMap) -> Result<bool, Failure> {
    let Some(encoding) = headers.get(CONTENT_ENCODING) else { return Ok(false) };
    match String::from_utf8_lossy(encoding.as_bytes()).to_ascii_lowercase().as_str() {
        "gzip" | "x-gzip" => Ok(true),
        "identity" | "" => Ok(false),
        other => {
            Err(Kind::IllegalArgument.because(format_args!("Content-Encoding [{other}] is not supported: use gzip")))
        }
    }
}

/// Middleware for the routes that take no body.
pub(super) async fn refuse(mut request: Request, next: Next) -> Result<Response, Error> {
    if next_chunk(request.body_mut()).await?.is_some() {
        let reason = format!("request [{} {}] does not support having a body", request.method(), request.uri().path());
        return Err(Kind::IllegalArgument.because(reason).into());
    }
    Ok(next.run(request).await)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    async fn read(headers: &[(&str, &str)], body: &[u8]) -> Result<Bytes, Kind> {
        let request = headers.iter().fold(Request::builder(), |request, (name, value)| request.header(*name, *value));
        let request = request.body(body.to_vec().into()).unwrap();
        let payload = Payload::read(request, &Budgets::new(), 1000).await;
        payload.map(|payload| payload.bytes).map_err(|failure| failure.kind)
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[tokio::test]
    async fn a_body_need_not_be_labelled_json_unless_a_browser_sent_it() {
        let vendor = [("content-type", "application/vnd.elasticsearch+x-ndjson;compatible-with=8")];
        let form = [("content-type", "application/x-www-form-urlencoded")];
        assert_eq!(read(&vendor, b"\xEF\xBB\xBF{}").await, Ok("{}".into()));
        assert_eq!(read(&[("content-type", "application/octet-stream")], b"").await, Ok("".into()));
        assert_eq!(read(&[("content-type", "application/cbor")], b"{}").await, Err(Kind::NotAcceptable));
        for label in [&form[..], &[("content-type", "text/plain;charset=UTF-8")], &[]] {
            assert_eq!(read(label, b"{}").await, Ok("{}".into()));
            for sign in [("origin", "null"), ("referer", "http://shop.example/"), ("sec-fetch-site", "cross-site")] {
                assert_eq!(read(&[label, &[sign]].concat(), b"{}").await, Err(Kind::NotAcceptable));
                assert_eq!(read(&[vendor[0], sign], b"{}").await, Ok("{}".into()));
            }
        }
    }

    #[tokio::test]
    async fn a_chunked_body_waits_for_room_only_once_it_is_large() {
        let budgets = Budgets::new();
        let everything = budgets.bodies.reserve(MAX_BYTES).await.unwrap();
        let read = |chunks| {
            let chunks = futures::stream::iter(vec![Ok::<_, Failure>(vec![b' '; FREE_BYTES]); chunks]);
            let request = Request::builder().header(CONTENT_TYPE, "application/json").body(Stream::from_stream(chunks));
            Payload::read(request.unwrap(), &budgets, MAX_BYTES)
        };
        assert!(read(1).await.is_ok());
        let mut large = std::pin::pin!(read(100));
        assert!(futures::poll!(&mut large).is_pending());
        drop(everything);
        let payload = large.await.unwrap();
        assert_eq!((payload.bytes.len(), budgets.bodies.used()), (100 * FREE_BYTES, 99 * FREE_BYTES as u64));
    }

    #[tokio::test(start_paused = true)]
    async fn a_body_may_trickle_only_while_nobody_waits_for_its_memory() {
        use futures::StreamExt;
        let budgets = Budgets::new();
        let trickle = async || {
            let drops = futures::stream::iter([2 * FREE_BYTES, 1, 1, 1]).then(async |length| {
                tokio::time::sleep(STALL / 2).await;
                Ok::<_, Failure>(vec![b' '; length])
            });
            let request = Request::new(Stream::from_stream(drops));
            Payload::read(request, &budgets, MAX_BYTES).await.map(drop).map_err(|failure| failure.kind)
        };
        assert_eq!(trickle().await, Ok(()));
        let other = async {
            tokio::time::sleep(STALL * 5 / 4).await;
            budgets.bodies.reserve(MAX_BYTES).await.is_ok()
        };
        assert_eq!(tokio::join!(trickle(), other), (Err(Kind::Rejected), true));
    }

    #[tokio::test]
    async fn the_limit_holds_before_and_after_inflating() {
        let headers = [("content-type", "application/json"), ("content-encoding", "gzip")];
        let full = gzip(&[b' '; 1000]);
        assert_eq!(read(&headers[..1], &[b' '; 1001]).await, Err(Kind::TooLarge));
        assert_eq!(read(&headers, &gzip(&[b' '; 1001])).await, Err(Kind::TooLarge));
        assert_eq!(read(&headers, &full).await, Ok(vec![b' '; 1000].into()));
        assert_eq!(read(&headers, &[full.clone(), gzip(b" ")].concat()).await, Err(Kind::TooLarge));
        assert_eq!(read(&headers, &full[..full.len() - 1]).await, Err(Kind::Parsing));
    }
}
