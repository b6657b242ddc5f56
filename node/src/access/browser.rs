//! Refuses what a web page can make its visitor's browser send, by the headers that no page can change.

use std::net::IpAddr;

use axum::body::HttpBody;
use axum::extract::Request;
use axum::http::header::{CONTENT_TYPE, HOST, ORIGIN};
use model::{Failure, Kind};

/// What a page may send to any address without asking first, as it may a body without a type.
const FORMS: [&str; 3] = ["application/x-www-form-urlencoded", "multipart/form-data", "text/plain"];

/// A browser names the page's origin with every method but GET and HEAD, and says of those whether it is another.
pub(super) fn check_origin(request: &Request) -> Result<(), Failure> {
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let is_own = |origin: &str| origin.split_once("://").is_some_and(|(_, it)| Some(it) == authority(request));
    if header(ORIGIN.as_str()).is_none_or(is_own)
        && header("sec-fetch-site").is_none_or(|site| matches!(site, "none" | "same-origin"))
    {
        return Ok(());
    }
    let is_form = match header(CONTENT_TYPE.as_str()) {
        Some(kind) => FORMS.iter().any(|form| kind.starts_with(form)),
        None => !request.body().is_end_stream(),
    };
    let kind = if is_form { Kind::NotAcceptable } else { Kind::Forbidden };
    Err(kind.because("a web page of another origin may not send requests, and [Origin] or [Sec-Fetch-Site] shows one"))
}

/// A page whose own name has been pointed at loopback is of the same origin, but its requests carry that name.
pub(super) fn check_host(request: &Request, published: Option<&str>) -> Result<(), Failure> {
    let Some(host) = authority(request).map(without_port) else { return Ok(()) };
    let is_known = |name: &str| name.eq_ignore_ascii_case(host);
    if host.parse::<IpAddr>().is_ok() || is_known("localhost") || published.map(without_port).is_some_and(is_known) {
        return Ok(());
    }
    Err(Kind::Forbidden.because(format_args!(
        "a node without users answers only to localhost, an IP address or its --publish-address, not to [{host:.255}]"
    )))
}

fn authority(request: &Request) -> Option<&str> {
    let host = || request.headers().get(HOST).map(|host| host.to_str().unwrap_or_default());
    request.uri().authority().map(|authority| authority.as_str()).or_else(host)
}

fn without_port(authority: &str) -> &str {
    let bracketed = authority.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    bracketed.or_else(|| authority.split_once(':')).map_or(authority, |(host, _)| host)
}
