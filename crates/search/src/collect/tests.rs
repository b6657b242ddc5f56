//! The law of paging: whatever the documents, segments, shards, sort and page size, offsets, `search_after` and
//! scrolls all return the hits of a naive sort, each once.

mod shortcuts;
mod values;

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use engine::Checkpoint;
use engine::fixture::Fixture;
use fastrand::Rng;
use mapping::Mapping;
use model::settings::IndexSettings;
use model::{IndexId, IndexRecord};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::options::one_or_many;
use crate::{AggregationLimits, Cursor, Error, Found, Plan, Query, Request, Shard, Window};

struct TestShard {
    index: IndexRecord,
    mapping: Arc<Mapping>,
    checkpoint: Arc<Checkpoint>,
    sources: HashMap<String, Value>,
}

impl TestShard {
    fn new(name: &str, properties: Value, write: impl FnOnce(&mut Fixture, &mut HashMap<String, Value>)) -> Self {
        let mut fixture = Fixture::new(json!({"properties": properties}));
        let mut sources = HashMap::new();
        write(&mut fixture, &mut sources);
        let index = IndexRecord::new(IndexId(1), name, IndexSettings::default(), 0);
        Self { index, checkpoint: fixture.refresh(), mapping: fixture.mapping(), sources }
    }

    /// An index with one field, `v`, and a document for each value.
    fn of_values(name: &str, field_type: &str, values: &[Value]) -> Self {
        Self::new(name, json!({"v": {"type": field_type}}), |fixture, _| {
            for (n, value) in values.iter().enumerate() {
                fixture.index(&format!("{name}{n}"), &json!({"v": value}));
            }
        })
    }

    /// A shard after random writes, with a segment for each entry of `segments`, which gives its number of writes.
    fn random(rank: usize, segments: &[usize], rng: &mut Rng) -> Self {
        let properties = json!({
            "time": {"type": "date", "format": "epoch_millis"},
            "noise": {"type": "long"},
            "minute": {"type": "integer"},
            "group": {"type": "keyword"},
            "few": {"type": "long"},
            "real": {"type": "double"},
            "tags": {"type": "keyword"},
            "text": {"type": "text"},
        });
        Self::new(&format!("index-{}", rank / 2), properties, |fixture, sources| {
            let mut written = 0;
            for &writes in segments {
                let with_gaps = rng.bool();
                for _ in 0..writes {
                    written += 1;
                    let old = rng.u8(..8) == 0;
                    let id = format!("{}-{rank}", if old { rng.usize(1..=written) } else { written });
                    if old && rng.bool() {
                        fixture.delete(&id);
                        sources.remove(&id);
                    } else {
                        let source = document(written, with_gaps, rng);
                        fixture.index(&id, &source);
                        sources.insert(id, source);
                    }
                }
                fixture.refresh();
            }
        })
    }

    fn view(&self) -> Shard<'_> {
        Shard::new(&self.index, &self.mapping, &self.checkpoint, 0)
    }
}

fn pick<T: Clone>(choices: &[T], rng: &mut Rng) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn document(n: usize, with_gaps: bool, rng: &mut Rng) -> Value {
    let mut some = |choices: Value| -> Value {
        let count = if with_gaps { rng.usize(..4) } else { 1 };
        (0..count).map(|_| pick(one_or_many(&choices), rng)).collect()
    };
    json!({
        "few": some(json!([-3, 0, 1, 2, 7])),
        "real": some(json!([-1.5, 0.25, 0.5, 3.0])),
        "tags": some(json!(["", "b", "d", "dd", "é"])),
        "minute": (!n.is_multiple_of(5)).then_some(n / 4),
        "time": n / 3 + rng.usize(..4),
        "noise": rng.i32(-50_000..50_000),
        "group": pick(&["a", "a", "a", "b", "c"], rng),
        "text": (0..rng.usize(1..5)).map(|_| pick(&["red ", "green ", "blue ", "grey "], rng)).collect::<String>(),
    })
}

fn any_query(latest: usize, rng: &mut Rng) -> Value {
    let until = json!({"range": {"time": {"lte": rng.usize(..=latest)}}});
    let since = json!({"range": {"time": {"gte": rng.usize(..=latest)}}});
    let group = json!({"term": {"group": pick(&["a", "b"], rng)}});
    let words = json!({"match": {"text": pick(&["red", "red green blue"], rng)}});
    let filters = json!({"bool": {"filter": [group, pick(&[&until, &since], rng)]}});
    pick(&[json!({"match_all": {}}), until, since, group, words, filters], rng)
}

/// A field, and its options in the request.
type Key = (&'static str, Value);

fn any_key(rng: &mut Rng) -> Key {
    let field =
        pick(&["time", "time", "noise", "group", "few", "real", "tags", "_id", "_doc", "_score", "_index"], rng);
    let mut options = json!({"order": pick(&["asc", "desc"], rng)});
    let (substitutes, modes) = match field {
        "few" => (json!([1, 5]), ["min", "max", "sum", "avg", "median"].as_slice()),
        "real" => (json!([0.5, 1.0]), ["min", "max", "sum", "avg", "median"].as_slice()),
        "tags" => (json!(["b", "c"]), ["min", "max"].as_slice()),
        _ => return (field, options),
    };
    options["missing"] = pick(&[json!("_first"), json!("_last"), substitutes[0].clone(), substitutes[1].clone()], rng);
    if rng.bool() {
        options["mode"] = pick(modes, rng).into();
    }
    (field, options)
}

#[derive(Clone, Debug, PartialEq, PartialOrd)]
enum Naive {
    Lowest,
    Number(f64),
    Text(String),
    Highest,
}

impl From<&Value> for Naive {
    fn from(value: &Value) -> Self {
        value.as_f64().map_or_else(|| Self::Text(value.as_str().unwrap().into()), Self::Number)
    }
}

fn naive_value(source: &Value, (field, options): &Key) -> Naive {
    let descending = options["order"] == "desc";
    let mut values: Vec<_> = one_or_many(&source[field]).iter().map(Naive::from).collect();
    values.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let count = values.len();
    let sum = |values: &[Naive]| values.iter().map(|v| if let Naive::Number(v) = v { *v } else { 0.0 }).sum::<f64>();
    let rounded = |mean: f64| Naive::Number(if *field == "few" { (mean + 0.5).floor() } else { mean });
    match options["mode"].as_str().unwrap_or(if descending { "max" } else { "min" }) {
        _ if count == 0 => match options["missing"].as_str() {
            Some(end @ ("_first" | "_last")) if (end == "_first") == descending => Naive::Highest,
            Some("_first" | "_last") => Naive::Lowest,
            _ => Naive::from(&options["missing"]),
        },
        "min" => values[0].clone(),
        "max" => values[count - 1].clone(),
        "sum" => Naive::Number(sum(&values)),
        "avg" => rounded(sum(&values) / count as f64),
        _ => rounded((sum(&values[(count - 1) / 2..][..1]) + sum(&values[count / 2..][..1])) / 2.0),
    }
}

/// The id and sort values of every match, in order.
fn naive_search(shards: &[TestShard], query: &Value, keys: &[Key]) -> Vec<(String, Vec<Naive>)> {
    let mut matches = Vec::new();
    for shard in shards {
        let query = Query::parse(query).unwrap().prepare(&shard.view(), true).unwrap();
        for segment in shard.checkpoint.segments() {
            let mut visit = |doc, score: f32| {
                if segment.is_live(doc) {
                    let id = segment.id(doc);
                    let values = keys.iter().map(|key| match key.0 {
                        "_id" => Naive::Text(id.into()),
                        "_index" => Naive::Text(shard.index.name.clone()),
                        "_doc" => Naive::Number(matches.len() as f64),
                        "_score" => Naive::Number(score.into()),
                        _ => naive_value(&shard.sources[id], key),
                    });
                    matches.push((id.to_owned(), values.collect::<Vec<_>>()));
                }
                f32::NEG_INFINITY
            };
            query.for_each_above(segment, f32::NEG_INFINITY, &mut visit).unwrap();
        }
    }
    let descending: Vec<_> = keys.iter().map(|(_, options)| options["order"] == "desc").collect();
    matches.sort_by(|(_, a), (_, b)| {
        let mut orders =
            (0..keys.len()).map(|n| if descending[n] { b[n].partial_cmp(&a[n]) } else { a[n].partial_cmp(&b[n]) });
        orders.find_map(|order| order.filter(|order| order.is_ne())).unwrap_or(Ordering::Equal)
    });
    matches
}

struct Page {
    hits: Vec<Value>,
    last: Option<Cursor>,
    total: u64,
}

impl Page {
    fn ids(&self) -> Vec<&str> {
        self.hits.iter().map(|hit| hit["_id"].as_str().unwrap()).collect()
    }

    fn sort_values(&self) -> Value {
        self.hits.iter().map(|hit| hit["sort"][0].clone()).collect()
    }
}

/// The page that `body` asks for or, as in a scroll, the one after `cursor`.
fn page(shards: &[TestShard], body: &Value, cursor: Option<Cursor>) -> Result<Page, Error> {
    let mappings: Vec<_> = shards.iter().map(|shard| (shard.index.name.as_str(), &*shard.mapping)).collect();
    let (plan, window) = Plan::new(Request::parse(body)?, &mappings)?;
    let window = cursor.map_or(window.clone(), |cursor| Window::after(cursor, window.size));
    let shards: Vec<_> = (0..).zip(shards.iter().map(TestShard::view)).collect();
    let mut found = Found::default();
    for (rank, shard) in shards.iter().rev() {
        let part = plan.search(shard, *rank, &window, AggregationLimits { max_buckets: 0, shards: 1 }, None)?;
        found = plan.merge(found, part, &window);
    }
    let hits = found.hits.get(window.from as usize..).unwrap_or_default();
    let documents = plan.fetch(&shards, hits, usize::MAX)?;
    let last = hits.last().map(|hit| hit.cursor.clone());
    Ok(Page {
        hits: documents.iter().map(|hit| serde_json::from_slice(&hit).unwrap()).collect(),
        last,
        total: found.total,
    })
}

/// Reads up to `pages` pages of a random search in each way, starting at an offset below `depth`.
fn check_paging(shards: &[TestShard], latest: usize, (depth, max_size, pages): (usize, usize, usize), rng: &mut Rng) {
    let query = any_query(latest, rng);
    let keys: Vec<_> = (0..rng.usize(1..=3)).map(|_| any_key(rng)).collect();
    let expected = naive_search(shards, &query, &keys);
    let ids = |from: usize, size| expected.iter().skip(from).take(size).map(|(id, _)| id.as_str()).collect::<Vec<_>>();
    let (size, limit) = (rng.usize(1..=max_size), pick(&[0, 7, 10_000, i32::MAX as u64], rng));
    let sort: Value = keys.iter().map(|(field, options)| json!({*field: options})).collect();
    let body = json!({"query": query, "sort": sort, "size": size, "track_total_hits": limit, "track_scores": rng.u8(..8) == 0});
    let with = |option: &str, value: Value| {
        let mut body = body.clone();
        body[option] = value;
        page(shards, &body, None).unwrap()
    };

    let mut cursor = None;
    for from in (pick(&[0, rng.usize(..depth)], rng)..).step_by(size).take(pages) {
        let by_offset = with("from", from.into());
        assert_eq!(by_offset.ids(), ids(from, size), "from {from} in {body}");
        assert_eq!(by_offset.total.min(limit + 1), (expected.len() as u64).min(limit + 1), "the total of {body}");
        if let Some(cursor) = cursor {
            assert_eq!(page(shards, &body, Some(cursor)).unwrap().hits, by_offset.hits, "scrolled to {from} in {body}");
        }
        let Some(last) = by_offset.hits.last() else { break };
        if let Some(after) = last.get("sort") {
            let end = from + by_offset.hits.len();
            let tied = expected[end..].iter().take_while(|(_, values)| *values == expected[end - 1].1).count();
            assert_eq!(with("search_after", after.clone()).ids(), ids(end + tied, size), "after {after} in {body}");
        }
        cursor = by_offset.last;
    }
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        max_shrink_iters: 0,
        ..ProptestConfig::with_cases(cases)
    }
}

/// Large enough for zones to be skipped, visited in rounds and sifted.
static LARGE: LazyLock<[TestShard; 1]> =
    LazyLock::new(|| [TestShard::random(0, &[1500, 22_000, 2100], &mut Rng::with_seed(1))]);

proptest! {
    #![proptest_config(seeded(40))]
    #[test]
    fn every_way_of_paging_returns_each_hit_once_in_order(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let shards: Vec<_> = (0..rng.usize(1..=4)).map(|rank| {
            let segments: Vec<_> = (0..rng.usize(..4)).map(|_| rng.usize(1..20)).collect();
            TestShard::random(rank, &segments, rng)
        }).collect();
        for _ in 0..8 {
            check_paging(&shards, 15, (3, 12, usize::MAX), rng);
        }
    }
}

proptest! {
    #![proptest_config(seeded(80))]
    #[test]
    fn skipping_zones_loses_no_hit(seed: u64) {
        check_paging(&*LARGE, 8600, (3000, 30, 2), &mut Rng::with_seed(seed));
    }
}

#[test]
fn a_query_that_rules_out_the_best_zones_loses_no_hit() {
    for (excluded, order) in [(json!({"gt": 900}), "desc"), (json!({"lt": 7600}), "asc")] {
        let query = json!({"bool": {"must_not": {"range": {"time": excluded}}}});
        let expected = naive_search(&*LARGE, &query, &[("time", json!({"order": order}))]);
        let found = page(&*LARGE, &json!({"query": query, "sort": {"time": order}, "track_total_hits": false}), None);
        assert_eq!(found.unwrap().ids(), expected[..10].iter().map(|(id, _)| id).collect::<Vec<_>>());
    }
}

#[test]
fn numbers_of_different_types_sort_together() {
    let shards = [
        TestShard::of_values("a", "integer", &[json!(2), json!(-1), Value::Null]),
        TestShard::of_values("b", "double", &[json!(0.5), json!(2.5)]),
    ];
    let sorted = |body| page(&shards, &body, None).unwrap().sort_values();
    assert_eq!(sorted(json!({"sort": "v"})), json!([-1.0, 0.5, 2.0, 2.5, "Infinity"]));
    assert_eq!(sorted(json!({"sort": "v", "search_after": [0.5]})), json!([2.0, 2.5, "Infinity"]));
}

#[test]
fn numbers_and_keywords_do_not_sort_together() {
    let shards = [TestShard::of_values("a", "long", &[]), TestShard::of_values("b", "keyword", &[])];
    let error = page(&shards, &json!({"sort": "v"}), None).err().unwrap();
    assert_eq!(error.to_string(), "cannot sort on [v]: its types in [a] and [b] do not compare");
}

#[test]
fn a_sort_value_leads_on_from_its_hit_in_every_type() {
    for (field_type, options, values, shown) in [
        ("float", json!({}), json!([0.1, 0.2, null]), json!([0.1, 0.2, "Infinity"])),
        ("short", json!({"order": "desc"}), json!([2, 1, null]), json!([2, 1, i32::MIN])),
        ("long", json!({"mode": "sum"}), json!([1, [i64::MAX, 1]]), json!([1, i64::MAX])),
        ("boolean", json!({}), json!([false, true, null]), json!([0, 1, i32::MAX])),
        ("ip", json!({}), json!(["::1", "9.0.0.1", "10.0.0.1", null]), json!(["::1", "9.0.0.1", "10.0.0.1", null])),
        ("date", json!({"format": "dd.MM.yyyy"}), json!(["2020-02-03", null]), json!(["03.02.2020", i64::MAX])),
    ] {
        let shards = [TestShard::of_values("a", field_type, one_or_many(&values))];
        let sorted = |body| page(&shards, &body, None).unwrap().sort_values();
        assert_eq!(sorted(json!({"sort": {"v": options}})), shown);
        let shown = one_or_many(&shown);
        for (n, value) in shown.iter().enumerate() {
            assert_eq!(sorted(json!({"sort": {"v": options}, "search_after": [value]})), json!(shown[n + 1..]));
        }
    }
}
