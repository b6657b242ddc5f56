//! The data directories in `tests/fixtures`, which released versions wrote, still open whole.
//!
//! Each holds what [`write`] does, so that and its helpers change only in ways that old directories pass too. To add
//! the directory of a new format:
//!
//! ```sh
//! WRITE_FIXTURE=format-3 cargo test -p ostraca --test it formats::this_version
//! ```

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Node, files_under, hits};

/// Fields that are named after their types, and whose buckets show the values in the source.
const COLUMNS: [&str; 13] = [
    "keyword",
    "long",
    "integer",
    "short",
    "byte",
    "double",
    "float",
    "half_float",
    "scaled_float",
    "date",
    "boolean",
    "ip",
    "unsigned_long",
];

/// Each document's version and source, by its number.
type Contents = BTreeMap<u32, (u64, Value)>;

enum Step {
    Index(Range<u32>),
    Delete(Range<u32>),
    Call(&'static str),
}

/// It leaves a merged segment and several others, with deletes, and a log of writes that no segment holds.
fn steps() -> [Step; 13] {
    use Step::{Call, Delete, Index};
    [
        Index(0..30),
        Index(20..50),
        Delete(0..4),
        Call("_forcemerge?max_num_segments=1"),
        Index(45..70),
        Index(70..90),
        Delete(10..12),
        Delete(72..74),
        Call("_flush"),
        Index(85..100),
        Delete(30..33),
        Index(2..3),
        Delete(98..100),
    ]
}

fn settings() -> Value {
    json!({
        "index.number_of_shards": "2",
        "index.number_of_replicas": "0",
        "index.refresh_interval": "-1",
        "index.max_result_window": "500",
        "index.max_terms_count": "99",
        "index.gc_deletes": "36500d",
        "index.mapping.total_fields.limit": "50",
        "index.mapping.depth.limit": "4",
        "index.unassigned.node_left.delayed_timeout": "7m",
    })
}

fn cluster_settings() -> Value {
    json!({"persistent": {"search.max_open_scroll_context": "9"}, "transient": {"search.max_buckets": "999"}})
}

fn properties() -> Value {
    let mut properties = Value::from_iter(COLUMNS.map(|kind| (kind, json!({"type": kind}))));
    properties["scaled_float"]["scaling_factor"] = json!(4.0);
    properties["text"] = json!({"type": "text", "fields": {"raw": {"type": "keyword"}}});
    properties["nanos"] = json!({"type": "date_nanos"});
    properties["alias"] = json!({"type": "alias", "path": "byte"});
    properties["object"] = json!({"properties": {"tags": {"type": "keyword"}}});
    properties
}

/// Only documents that are in the log alone have the field `late`, so the log holds a change to the mapping.
fn source(n: u32, version: u64) -> Value {
    let k = i64::from(n) + version as i64;
    let mut source = json!({
        "keyword": format!("glaze-{}", k % 7),
        "long": (k - 50) << 40,
        "integer": k * 1000 - 7,
        "short": k % 11 - 5,
        "byte": k % 5,
        "double": k as f64 / 8.0 - 3.0,
        "float": k as f64 / 4.0,
        "half_float": (k % 16) as f64 / 2.0,
        "scaled_float": k as f64 * 0.25,
        "date": format!("2020-02-{:02}T00:00:00.000Z", k % 29 + 1),
        "nanos": format!("2020-02-01T00:00:00.{k:09}Z"),
        "unsigned_long": (100 + k as u64) << 56,
        "boolean": k % 3 == 0,
        "ip": if k % 2 == 0 { format!("192.0.2.{k}") } else { format!("2001:db8::{k}") },
        "text": format!("ein {} Topf número {n}", if k % 2 == 0 { "blauer großer" } else { "großer blauer" }),
        "object": {"tags": [format!("a{}", k % 2), format!("b{}", k % 3)]},
    });
    if n.is_multiple_of(9) {
        source.as_object_mut().unwrap().remove(COLUMNS[n as usize / 9]);
    }
    if n >= 90 {
        source["late"] = json!(n);
    }
    source
}

fn routing(n: u32) -> Option<String> {
    n.is_multiple_of(5).then(|| format!("shelf-{}", n % 2))
}

/// Takes the steps, on a node if one is given. Returns what is left, and the version of each deleted document.
fn replay(node: Option<&Node>) -> (Contents, BTreeMap<u32, u64>) {
    let (mut contents, mut versions) = (Contents::new(), BTreeMap::new());
    for step in steps() {
        let (numbers, action) = match step {
            Step::Index(numbers) => (numbers, "index"),
            Step::Delete(numbers) => (numbers, "delete"),
            Step::Call(path) => {
                node.inspect(|node| _ = node.send("POST", &format!("/pots/{path}"), "").ok());
                continue;
            }
        };
        let mut body = String::new();
        for n in numbers {
            let version = *versions.entry(n).and_modify(|version| *version += 1).or_insert(1);
            let mut target = json!({"_id": n.to_string()});
            routing(n).into_iter().for_each(|routing| target["routing"] = routing.into());
            body += &format!("{}\n", json!({action: target}));
            contents.remove(&n);
            if action == "index" {
                body += &format!("{}\n", source(n, version));
                contents.insert(n, (version, source(n, version)));
            }
        }
        node.inspect(|node| assert_eq!(node.send("POST", "/pots/_bulk?refresh", &body).ok()["errors"], false));
    }
    versions.retain(|n, _| !contents.contains_key(n));
    (contents, versions)
}

/// Returns a node that has been killed.
fn write() -> Node {
    let mut node = Node::start();
    node.put("/_cluster/settings", cluster_settings()).ok();
    node.put("/pots", json!({"settings": settings(), "mappings": {"properties": properties()}})).ok();
    replay(Some(&node));
    node.kill();
    node
}

/// Leaves out the files that only hold space in reserve.
fn copy(from: &Path, to: &Path) {
    for file in files_under(from).into_iter().filter(|file| !file.to_string_lossy().ends_with("reserve")) {
        let target = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::copy(file, target).unwrap();
    }
}

fn path_of(n: u32) -> String {
    format!("/pots/_doc/{n}{}", routing(n).map(|routing| format!("?routing={routing}")).unwrap_or_default())
}

fn check_settings(node: &Node) {
    assert_eq!(node.get("/_cluster/settings?flat_settings").ok(), cluster_settings());
    let index = &node.get("/pots?flat_settings").ok()["pots"];
    for (name, value) in settings().as_object().unwrap() {
        assert_eq!(&index["settings"][name], value, "{name}");
    }
    let mut properties = properties();
    properties["late"] = json!({"type": "long"});
    assert_eq!(index["mappings"], json!({"properties": properties}));
}

fn check_documents(node: &Node, contents: &Contents) {
    for n in 0..100 {
        let found = node.get(&path_of(n)).body;
        let expected =
            contents.get(&n).map_or(json!([null, null, null]), |(version, it)| json!([version, it, routing(n)]));
        assert_eq!(json!([found["_version"], found["_source"], found["_routing"]]), expected);
    }
    let scrolled = node.finish_scroll(node.open_scroll("pots", json!({"size": 30})).ok());
    assert_eq!(scrolled.len(), contents.len());
    assert!(scrolled.iter().all(|hit| hit["_source"] == contents[&number(hit)].1));
}

fn number(hit: &Value) -> u32 {
    hit["_id"].as_str().unwrap().parse().unwrap()
}

fn check_queries(node: &Node, contents: &Contents) {
    let finds = |query: Value, matches: &dyn Fn(&Value) -> bool| {
        let mut found: Vec<_> =
            hits(&node.search("pots", json!({"query": query, "size": 500}))).iter().map(number).collect();
        found.sort();
        let expected: Vec<_> = contents.iter().filter(|(_, (_, source))| matches(source)).map(|(&n, _)| n).collect();
        assert!(found == expected && !found.is_empty(), "{query} finds {found:?}, not {expected:?}");
    };
    for field in COLUMNS.into_iter().chain(["late"]) {
        finds(json!({"exists": {"field": field}}), &|source| !source[field].is_null());
        let value = &contents[&95].1[field];
        finds(json!({"term": {field: value}}), &|source| source[field] == *value);

        // The values in the column are those in the sources.
        let terms = json!({"size": 0, "aggs": {"values": {"terms": {"field": field, "size": 200}}}});
        let buckets = node.search("pots", terms)["aggregations"]["values"]["buckets"].clone();
        let (buckets, values) = (buckets.as_array().unwrap(), contents.values().map(|(_, source)| &source[field]));
        let is_in = |bucket: &Value, value: &Value| match value {
            Value::Number(_) => bucket["key"].as_f64() == value.as_f64(),
            Value::Bool(flag) => bucket["key_as_string"] == if *flag { "true" } else { "false" },
            _ => bucket.get("key_as_string").unwrap_or(&bucket["key"]) == value,
        };
        for bucket in buckets {
            assert_eq!(bucket["doc_count"], values.clone().filter(|value| is_in(bucket, value)).count(), "{field}");
        }
        assert!(values.clone().all(|value| value.is_null() || buckets.iter().any(|it| is_in(it, value))), "{field}");
    }
    let text = |source: &Value| source["text"].as_str().unwrap().to_owned();
    finds(json!({"match": {"text": "TOPF"}}), &|_| true);
    finds(json!({"match_phrase": {"text": "blauer großer"}}), &|source| text(source).contains("blauer großer"));
    finds(json!({"term": {"text.raw": text(&contents[&40].1)}}), &|source| *source == contents[&40].1);
    finds(json!({"term": {"nanos": contents[&40].1["nanos"]}}), &|source| source["nanos"] == contents[&40].1["nanos"]);
    finds(json!({"term": {"alias": 3}}), &|source| source["byte"] == 3);
    finds(json!({"term": {"object.tags": "b1"}}), &|source| source["object"]["tags"][1] == "b1");
    finds(json!({"range": {"double": {"lt": 0}}}), &|source| source["double"].as_f64().is_some_and(|it| it < 0.0));
    finds(json!({"term": {"ip": "2001:db8::/32"}}), &|source| source["ip"].as_str().is_some_and(|ip| ip.contains(':')));
}

/// Opens a copy of a directory, and checks all of it: as it is, and again once this version has merged it.
fn check(directory: &Path) {
    let (scratch, (contents, deleted)) = (TempDir::new().unwrap(), replay(None));
    copy(directory, scratch.path());
    let mut node = Node::in_directory(scratch, &[]);
    let check_all = |node: &Node| {
        node.refresh("pots");
        check_settings(node);
        check_documents(node, &contents);
        check_queries(node, &contents);
    };
    check_all(&node);
    let shards = node.get("/_cat/shards?format=json&h=segments.count").ok();
    assert!(
        shards.as_array().unwrap().iter().all(|it| it["segments.count"].as_str().unwrap().parse::<u32>().unwrap() > 2),
        "{shards}"
    );

    node.send("POST", "/pots/_forcemerge?max_num_segments=1", "").ok();
    node.terminate();
    node.restart();
    check_all(&node);
    for (n, version) in deleted {
        assert_eq!(node.put(&path_of(n), json!({})).ok()["_version"], version + 1, "deleted document {n}");
    }
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures")
}

#[test]
fn every_fixture_opens_whole() {
    let directories: Vec<_> = fs::read_dir(fixtures()).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!directories.is_empty());
    directories.iter().for_each(|directory| check(directory));
}

#[test]
fn this_version_writes_a_directory_that_would_do_as_a_fixture() {
    let node = write();
    check(node.data_dir());
    if let Some(name) = std::env::var("WRITE_FIXTURE").ok().filter(|name| name.starts_with("format-")) {
        let _ = fs::remove_dir_all(fixtures().join(&name));
        copy(node.data_dir(), &fixtures().join(name));
    }
}
