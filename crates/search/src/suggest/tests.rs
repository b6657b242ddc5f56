//! Suggestions do not depend on how documents are spread over segments and shards, nor on deleted ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use engine::Checkpoint;
use engine::fixture::Fixture;
use fastrand::Rng;
use mapping::Mapping;
use model::settings::IndexSettings;
use model::{IndexId, IndexRecord};
use serde_json::{Value, json};

use super::Suggesters;
use crate::{Request, Shard};

fn fixture() -> Fixture {
    Fixture::new(json!({"properties": {"word": {"type": "text"}, "start": {"type": "completion"}}}))
}

fn word(rng: &mut Rng) -> String {
    (0..rng.usize(4..7)).map(|_| rng.char('a'..='c')).collect()
}

fn options(shards: &[(Arc<Checkpoint>, Arc<Mapping>)], suggester: &Value) -> Value {
    let suggesters = Suggesters::parse(&json!({ "s": suggester })).unwrap();
    let (index, fields) =
        (&IndexRecord::new(IndexId(1), "index", IndexSettings::default(), 0), Request::default().fields().unwrap());
    let parts = shards.iter().zip(0..).map(|((checkpoint, mapping), rank)| {
        let shard = Shard::new(index, mapping, checkpoint, 0);
        postcard::from_bytes(&postcard::to_stdvec(&suggesters.collect(&shard, rank, &fields).unwrap()).unwrap())
            .unwrap()
    });
    serde_json::from_slice::<Value>(&suggesters.finish(parts.collect(), false).unwrap()).unwrap()["s"][0]["options"]
        .take()
}

#[test]
fn scattered_and_rewritten_documents_give_what_one_fresh_segment_gives() {
    let mut rng = Rng::with_seed(1);
    let (mut scattered, mut whole, mut live) = ([fixture(), fixture(), fixture()], fixture(), BTreeMap::new());
    for n in 0..900 {
        let (id, weight) = (rng.usize(..500), n * 7919 % 997);
        let source =
            json!({"word": word(&mut rng), "start": {"input": [word(&mut rng), word(&mut rng)], "weight": weight}});
        scattered[id % 3].index(&id.to_string(), &source);
        live.insert(id, source);
        (n % 100 == 0).then(|| scattered[id % 3].refresh());
    }
    live.iter().for_each(|(id, source)| whole.index(&id.to_string(), source));
    let scattered = scattered.each_mut().map(|fixture| (fixture.refresh(), fixture.mapping()));
    let whole = [(whole.refresh(), whole.mapping())];

    let mut suggested = 0;
    for round in 0..30 {
        let (text, mode) = (word(&mut rng), ["missing", "popular", "always"][round % 3]);
        let prefix = &text[..1 + round % 4];
        let spelling = json!({"text": text, "term": {"field": "word", "suggest_mode": mode}});
        suggested += options(&whole, &spelling).as_array().unwrap().len();
        for suggester in
            [spelling, json!({"prefix": prefix, "completion": {"field": "start", "fuzzy": round % 3 == 0}})]
        {
            assert_eq!(options(&scattered, &suggester), options(&whole, &suggester), "{suggester}");
        }

        let starts_so =
            |source: &&Value| (0..2).any(|n| source["start"]["input"][n].as_str().unwrap().starts_with(prefix));
        let mut weights: Vec<_> =
            live.values().filter(starts_so).map(|it| it["start"]["weight"].as_f64().unwrap()).collect();
        weights.sort_by(|a, b| b.total_cmp(a));
        let found = options(&scattered, &json!({"prefix": prefix, "completion": {"field": "start"}}));
        let scores: Vec<_> =
            found.as_array().unwrap().iter().map(|option| option["_score"].as_f64().unwrap()).collect();
        assert_eq!(scores, weights[..weights.len().min(5)]);
    }
    assert!(suggested > 50, "{suggested}");
}
