//! Nested aggregations on documents whose objects span many zones, beside counts of the sources.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{TestShard, search};

fn list(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

#[test]
fn each_bucket_has_the_objects_of_its_documents_and_each_of_their_documents_once() {
    let mut rng = Rng::with_seed(1);
    let mut live = BTreeMap::new();
    let shard = TestShard::new("index", &[("o", "nested")], |fixture| {
        for n in 0..1800 {
            let (id, objects) = (rng.u32(..1500).to_string(), if n % 700 == 0 { 1100 } else { rng.usize(..4) });
            let objects: Value = (0..objects).map(|_| json!({"x": [rng.u8(..3), rng.u8(..3)]})).collect();
            let source = json!({"tags": &[0, 1][..if n < 600 { 1 } else { rng.usize(..3) }], "o": objects});
            fixture.index(&id, &source);
            live.insert(id, source);
            (n == 1400).then(|| fixture.refresh());
        }
    });
    let by_x = json!({"terms": {"field": "o.x", "order": {"_key": "asc"}}, "aggs": {"up": {"reverse_nested": {}}}});
    let aggs =
        json!({"tags": {"terms": {"field": "tags"}, "aggs": {"o": {"nested": {"path": "o"}, "aggs": {"x": by_x}}}}});
    let reply = search(&[shard], &json!({"match_all": {}}), &aggs, 100, false).unwrap();

    let tags = list(&reply["tags"]["buckets"]);
    assert_eq!(tags.len(), 2);
    for tag in tags {
        let documents = || live.values().filter(|source| list(&source["tags"]).contains(&tag["key"]));
        assert_eq!(tag["o"]["doc_count"], documents().map(|source| list(&source["o"]).len()).sum::<usize>());
        for x in 0..3 {
            let having =
                |source: &Value| list(&source["o"]).iter().filter(|it| list(&it["x"]).contains(&x.into())).count();
            let bucket = &tag["o"]["x"]["buckets"][x];
            assert_eq!(bucket["doc_count"], documents().map(having).sum::<usize>());
            assert_eq!(bucket["up"]["doc_count"], documents().filter(|source| having(source) > 0).count());
        }
    }
}

#[test]
fn a_keyword_of_nested_objects_has_terms_there_and_none_in_the_documents() {
    let shards = [TestShard::new("index", &[("o", "nested")], |fixture| {
        fixture.index("1", &json!({"o": [{"glaze": "tin"}, {"glaze": "ash"}, {"glaze": "tin"}]}));
    })];
    let glazes = json!({"terms": {"field": "o.glaze.keyword"}});
    let aggs = json!({"glazes": glazes, "o": {"nested": {"path": "o"}, "aggs": {"glazes": glazes}}});
    let reply = search(&shards, &json!({"match_all": {}}), &aggs, 100, false).unwrap();
    assert_eq!(reply["glazes"]["buckets"], json!([]));
    assert_eq!(
        reply["o"]["glazes"]["buckets"],
        json!([{"key": "tin", "doc_count": 2}, {"key": "ash", "doc_count": 1}])
    );
}
