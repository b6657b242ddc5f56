//! The law of paging, on three nodes: for any documents, shard count, sort, page size, byte bound and slicing, every
//! method returns the same hits, each once.

use fastrand::Rng;

use super::*;

/// One search, to be read in every way.
struct Reading<'a> {
    trio: &'a Trio,
    scope: Scope,
    body: Value,
    rng: Rng,
}

impl Reading<'_> {
    fn node(&mut self) -> Arc<Coordinator> {
        self.trio.nodes[self.rng.usize(..3)].clone()
    }

    fn request(&self, more: &Value) -> Request {
        let mut request = Request::parse(&self.body).unwrap();
        more.as_object().unwrap().iter().for_each(|(name, value)| request.set(name, value).unwrap());
        request
    }

    /// Checks where the page ends.
    fn hits(&self, reply: &Reply) -> Vec<Value> {
        let limit = self.body["max_result_size"].as_u64().unwrap_or(u64::MAX);
        let bytes = |hits: &[bytes::Bytes]| hits.iter().map(|hit| hit.len() as u64).sum::<u64>();
        assert!(reply.hits.split_last().is_none_or(|(_, others)| bytes(others) < limit), "{}", self.body);
        assert!(!reply.truncated || bytes(&reply.hits) >= limit, "{}", self.body);
        reply.hits.iter().map(|hit| serde_json::from_slice(hit).unwrap()).collect()
    }

    /// Searches until a page is empty. `next` gives the options that follow the hits so far.
    async fn searches(&mut self, mut more: Value, next: fn(&[Value]) -> (&str, Value)) -> Vec<Value> {
        let scope = if more.get("pit").is_some() { Scope::default() } else { self.scope.clone() };
        let (mut all, mut has_ended) = (Vec::new(), false);
        loop {
            let reply = self.node().search(&scope, self.request(&more)).await.unwrap();
            if reply.hits.is_empty() {
                return all;
            }
            assert!(!has_ended, "a short page did not say that it was cut: {}", self.body);
            has_ended = !reply.truncated && self.body["size"] != reply.hits.len();
            all.extend(self.hits(&reply));
            let (name, value) = next(&all);
            more[name] = value;
        }
    }

    async fn scroll(&mut self, more: Value) -> Vec<Value> {
        let mut reply = self.node().open_scroll(&self.scope, self.request(&more), MINUTE).await.unwrap();
        let (mut all, stubborn) = (Vec::new(), self.rng.bool().then(|| id(&reply)));
        while !reply.hits.is_empty() {
            all.extend(self.hits(&reply));
            reply = self.node().scroll(stubborn.clone().unwrap_or_else(|| id(&reply)), None).await.unwrap();
        }
        all
    }
}

fn by_offset(hits: &[Value]) -> (&str, Value) {
    ("from", hits.len().into())
}

fn by_sort_values(hits: &[Value]) -> (&str, Value) {
    ("search_after", hits[hits.len() - 1]["sort"].clone())
}

fn ids(hits: &[Value]) -> Vec<u64> {
    hits.iter().map(|hit| hit["_source"]["n"].as_u64().unwrap()).collect()
}

async fn any_index(trio: &Trio, name: &str, rng: &mut Rng) -> u64 {
    let settings = vec![("index.number_of_shards".to_owned(), Some(rng.u32(1..6).to_string()))];
    let properties = json!({"few": {"type": "long"}, "tag": {"type": "keyword"}, "note": {"type": "text"}});
    trio.create(name, &settings, &json!({"properties": properties})).await;
    let documents = rng.u64(1..50);
    // The second round replaces some documents.
    for numbers in [0..documents * 2 / 3, documents / 2..documents] {
        let document = |n| {
            let (few, tag) = (rng.choice([None, Some(1), Some(2)]), rng.choice([None, Some("a"), Some("b")]));
            json!({"n": n, "few": few, "tag": tag, "note": "ash ".repeat(rng.choice([1, 2, 3, 200]).unwrap())})
        };
        trio.put(name, numbers.map(document)).await;
    }
    documents
}

async fn check(trio: &Trio, index: &str, documents: u64, rng: &mut Rng) {
    let key = |_| {
        let (field, order) = (rng.choice(["few", "tag", "_score", "_doc"]).unwrap(), rng.choice(["asc", "desc"]));
        let missing = rng.choice(["_first", "_last"]);
        json!({field: if field.starts_with('_') { json!(order) } else { json!({"order": order, "missing": missing}) }})
    };
    let sort: Vec<_> = (0..2).map(key).collect();
    let mut body = json!({"query": {"match": {"note": "ash"}}, "sort": sort, "size": rng.u32(2..20)});
    if rng.bool() {
        body["max_result_size"] = rng.u32(1..4000).into();
    }
    let scope = Scope { target: Target::new(index), ..Scope::default() };
    let (pit, _) = trio.nodes[0].open_pit(&scope, MINUTE).await.unwrap();
    let pit = json!({"id": pit.id.to_string()});
    let mut reading = Reading { trio, scope, body: body.clone(), rng: rng.fork() };

    let order = ids(&reading.scroll(json!({})).await);
    assert_eq!(sorted(order.clone()), Vec::from_iter(0..documents), "{body}");
    assert_eq!(ids(&reading.searches(json!({"pit": pit}), by_offset).await), order, "{body}");
    assert_eq!(ids(&reading.searches(json!({"pit": pit}), by_sort_values).await), order, "{body}");
    assert_eq!(ids(&reading.searches(json!({}), by_offset).await), order, "{body}");
    let unique = json!({"sort": [sort[0], sort[1], "_doc"]});
    assert_eq!(ids(&reading.searches(unique, by_sort_values).await), order, "{body}");

    let (max, mut all) = (rng.u32(2..4), Vec::new());
    for slice in (0..max).map(|id| json!({"id": id, "max": max})) {
        let share = ids(&reading.scroll(json!({"slice": slice})).await);
        assert_eq!(share, Vec::from_iter(order.iter().copied().filter(|n| share.contains(n))), "{body}");
        assert_eq!(ids(&reading.searches(json!({"pit": pit, "slice": slice}), by_sort_values).await), share, "{body}");
        all.extend(share);
    }
    assert_eq!(sorted(all), Vec::from_iter(0..documents), "{body}");
}

#[tokio::test(flavor = "multi_thread")]
async fn every_way_of_paging_returns_the_same_hits_each_once() {
    let trio = Trio::start(1).await;
    for seed in 0..6 {
        let (rng, index) = (&mut Rng::with_seed(seed), format!("seed-{seed}"));
        let documents = any_index(&trio, &index, rng).await;
        // A merge between two searches would drop dead documents and so change scores. Only a context is safe from that.
        let settle = Maintenance::ForceMerge { max_segments: None, only_expunge_deletes: true };
        for task in [settle, Maintenance::Refresh] {
            trio.nodes[0].maintain(&Target::new(&index), task).await.unwrap();
        }
        for _ in 0..4 {
            check(&trio, &index, documents, rng).await;
        }
    }
    trio.until_nothing_is_held().await;
}
