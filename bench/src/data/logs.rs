//! Generates the request log of an imaginary set of web services.
//!
//! As in real logs, a few users, addresses, paths and words account for most lines, sizes have a long tail, and
//! lines arrive only roughly in the order of their times.

use std::iter;
use std::net::Ipv4Addr;

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::json;

use super::{Document, Fields, Ids, Schema, Values};

/// 2025-01-01T00:00:00Z. A million lines cover about a week from there.
const START_MS: i64 = 1_735_689_600_000;
const LONGEST_GAP_MS: i64 = 1200;
const LONGEST_DELAY_MS: i64 = 5000;

const USERS: usize = 50_000;
const ADDRESSES: usize = 200_000;
const HOSTS: usize = 200;
const WORDS: usize = 20_000;

pub(super) const SERVICES: &[&str] = &[
    "gateway",
    "catalog",
    "search",
    "cart",
    "accounts",
    "checkout",
    "payments",
    "images",
    "reviews",
    "inventory",
    "shipping",
    "pricing",
    "sessions",
    "mail",
    "billing",
    "reports",
    "coupons",
    "returns",
    "audit",
    "exports",
];
const METHODS: &[&str] = &["GET", "GET", "POST", "GET", "PUT", "DELETE", "HEAD", "PATCH"];
const RESOURCES: &[&str] =
    &["item", "order", "basket", "invoice", "profile", "address", "parcel", "photo", "voucher", "token", "report"];
const CAUSES: &[&str] = &[
    "connection reset by peer",
    "upstream timed out",
    "no route to host",
    "too many open connections",
    "deadlock detected while waiting for a lock",
    "the certificate has expired",
    "no space left on device",
];
const SYLLABLES: &[&str] = &[
    "ba", "cor", "da", "el", "fin", "go", "hal", "is", "jo", "ka", "lum", "mi", "nor", "o", "pra", "qui", "ren", "sa",
    "tu", "ul", "ver", "wen", "xa", "yo", "zel",
];

pub(super) fn schema() -> Schema {
    let properties = [
        ("@timestamp", "date"),
        ("level", "keyword"),
        ("service", "keyword"),
        ("host", "keyword"),
        ("request_id", "keyword"),
        ("client_ip", "ip"),
        ("user", "keyword"),
        ("method", "keyword"),
        ("path", "keyword"),
        ("status", "short"),
        ("bytes", "long"),
        ("duration_ms", "float"),
        ("message", "text"),
    ];
    let properties: serde_json::Value =
        properties.into_iter().map(|(name, kind)| (name, json!({"type": kind}))).collect();
    let fields = Fields {
        text: "message",
        category: "service",
        owner: "user",
        unique: "request_id",
        number: "bytes",
        axis: "@timestamp",
        axis_is_time: true,
    };
    Schema { name: "logs", ids: Ids::Generated, mappings: json!({"properties": properties}), fields }
}

pub(super) fn dynamic_schema() -> Schema {
    let (category, owner, unique) = ("service.keyword", "user.keyword", "request_id.keyword");
    let fields = Fields { category, owner, unique, ..schema().fields };
    Schema { name: "dynamic-logs", ids: Ids::Own, mappings: json!({}), fields }
}

/// Lines without end. One seed always gives the same ones.
pub(super) fn generate(seed: u64) -> impl Iterator<Item = Document> {
    let mut rng = Rng::with_seed(seed);
    let mut now_ms = START_MS;
    iter::repeat_with(move || {
        now_ms += rng.i64(0..=LONGEST_GAP_MS);
        line(now_ms - rng.i64(0..LONGEST_DELAY_MS), &mut rng)
    })
}

fn line(time_ms: i64, rng: &mut Rng) -> Document {
    let (level, status) = match rng.u8(..100) {
        0..80 => ("info", 200),
        80..90 => ("info", pick(rng, &[304, 201, 204, 302])),
        90..97 => ("warn", pick(rng, &[404, 400, 401, 403, 429])),
        _ => ("error", pick(rng, &[500, 503, 502, 504])),
    };
    let resource = pick(rng, RESOURCES);
    let values = Values {
        text: message(level, resource, rng),
        category: pick(rng, SERVICES).to_owned(),
        owner: word(WORDS + skewed(rng, USERS)),
        unique: format!("{:016x}", rng.u64(..)),
        number: long_tailed(rng, 16.0) as u64,
        axis: time_ms,
    };
    let time = Timestamp::from_millisecond(time_ms).expect("it is in this century");
    let source = json!({
        "@timestamp": format!("{time:.3}"),
        "level": level,
        "service": values.category,
        "host": format!("node-{:03}", rng.usize(..HOSTS)),
        "request_id": values.unique,
        "client_ip": Ipv4Addr::from_bits(Rng::with_seed(skewed(rng, ADDRESSES) as u64).u32(..)),
        "user": values.owner,
        "method": pick(rng, METHODS),
        "path": format!("/api/{resource}/{}", skewed(rng, 100_000)),
        "status": status,
        "bytes": values.number,
        "duration_ms": (long_tailed(rng, 8.0) * 100.0).round() / 100.0,
        "message": values.text,
    });
    Document { source: source.to_string(), values }
}

fn message(level: &str, resource: &str, rng: &mut Rng) -> String {
    let name: Vec<_> = (0..rng.usize(1..=4)).map(|_| word(skewed(rng, WORDS))).collect();
    let (name, count) = (name.join(" "), 1 + skewed(rng, 5000));
    let (service, cause) = (pick(rng, SERVICES), pick(rng, CAUSES));
    match (level, skewed(rng, 5)) {
        ("error", 0 | 1) => format!("Failed to load {resource} \"{name}\" from {service}: {cause}"),
        ("error", _) => format!("Giving up on {resource} \"{name}\" after {count} ms, last error was: {cause}"),
        ("warn", 0 | 1) => format!("No {resource} named \"{name}\" was found in {service}"),
        ("warn", _) => format!("Rejected a change to {resource} \"{name}\": the request is not valid"),
        (_, 0) => format!("Served {resource} \"{name}\" from the cache in {count} ms"),
        (_, 1) => format!("Search for \"{name}\" returned {count} results from {service}"),
        (_, 2) => format!("Updated {resource} \"{name}\" and notified {service} of the change"),
        (_, 3) => format!("Cache miss for {resource} \"{name}\", fetched {count} rows from the database"),
        (_, _) => format!("Queued {resource} \"{name}\" for {service} behind {count} other jobs"),
    }
}

/// A made-up word for each number, shorter for smaller ones.
pub(super) fn word(number: usize) -> String {
    let base = SYLLABLES.len();
    let digits = iter::successors(Some(number + base), |rest| Some(rest / base).filter(|rest| *rest > 0));
    digits.map(|rest| SYLLABLES[rest % base]).collect()
}

/// A number below `count` by Zipf's law: the nth is about 1/n as likely as the first.
pub(super) fn skewed(rng: &mut Rng, count: usize) -> usize {
    ((count + 1) as f64).powf(rng.f64()) as usize - 1
}

pub(super) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[skewed(rng, choices.len())]
}

/// Roughly log-normal, between 1 and e to the power of `exponent`.
fn long_tailed(rng: &mut Rng, exponent: f64) -> f64 {
    ((rng.f64() + rng.f64() + rng.f64()) / 3.0 * exponent).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_seed_decides_the_lines() {
        let lines = |seed| generate(seed).take(50).map(|line| line.source).collect::<Vec<_>>();
        assert_eq!(lines(1), lines(1));
        assert_ne!(lines(1), lines(2));
    }

    #[test]
    fn a_line_has_exactly_the_fields_of_the_mapping() {
        let line: serde_json::Value = serde_json::from_str(&generate(1).next().unwrap().source).unwrap();
        let names = |object: &serde_json::Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
        assert_eq!(names(&line), names(&schema().mappings["properties"]));
    }
}
