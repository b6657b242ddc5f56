//! Log lines with what the rarer families of searches need: tags, a place, nested spans and a completion.

use fastrand::Rng;
use serde_json::{Value, json};

use super::logs::{self, SERVICES, pick, skewed, word};
use super::{Document, Ids, Schema, Values};

const TOWNS: usize = 300;
const TAGS: usize = 40;

pub(super) fn schema() -> Schema {
    let mut schema = Schema { name: "traces", ids: Ids::Own, ..logs::schema() };
    let span = json!({"service": {"type": "keyword"}, "micros": {"type": "long"}});
    for (name, field) in [
        ("title", json!({"type": "text"})),
        ("tags", json!({"type": "keyword"})),
        ("retries", json!({"type": "integer"})),
        ("place", json!({"type": "geo_point"})),
        ("spans", json!({"type": "nested", "properties": span})),
        ("completion", json!({"type": "completion"})),
    ] {
        schema.mappings["properties"][name] = field;
    }
    schema
}

pub(super) fn extend(Document { mut source, values }: Document) -> Document {
    let mut rng = seeded(&values);
    let place = place_near_a_town(&mut rng);
    let span = |rng: &mut Rng| json!({"service": pick(rng, SERVICES), "micros": rng.u32(..1_000_000)});
    let mut more = json!({
        "title": Vec::from_iter((0..3).map(|_| word(skewed(&mut rng, 5000)))).join(" "),
        "tags": Value::from_iter((0..rng.usize(1..=3)).map(|_| tag(&mut rng))),
        "place": place,
        "spans": Value::from_iter((0..rng.usize(..=2)).map(|_| span(&mut rng))),
        "completion": {"input": values.owner, "weight": rng.i32(0..)},
    });
    if rng.u8(..4) == 0 {
        more["retries"] = rng.u8(1..=3).into();
    }
    source.pop();
    source.extend([",", &more.to_string()[1..]]);
    Document { source, values }
}

pub(crate) fn tag(rng: &mut Rng) -> String {
    word(skewed(rng, TAGS))
}

/// The longitude and latitude of a document.
pub(crate) fn place(values: &Values) -> [f64; 2] {
    place_near_a_town(&mut seeded(values))
}

fn seeded(values: &Values) -> Rng {
    Rng::with_seed(u64::from_str_radix(&values.unique, 16).expect("a request id is hexadecimal"))
}

fn place_near_a_town(rng: &mut Rng) -> [f64; 2] {
    let mut town = Rng::with_seed(skewed(rng, TOWNS) as u64);
    [340.0, 120.0].map(|span| (((town.f64() - 0.5) * span + rng.f64() - rng.f64()) * 1e5).round() / 1e5)
}
