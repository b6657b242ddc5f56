//! Reading ahead, skipping to an offset, fetching in parts and collapsing, each against the plain way.

use super::*;
use crate::{Hit, Members, ReadAhead};

struct Search<'a> {
    plan: Plan,
    window: Window,
    shards: Vec<(u32, Shard<'a>)>,
}

impl<'a> Search<'a> {
    fn new(shards: &'a [TestShard], body: &Value) -> Self {
        let mappings: Vec<_> = shards.iter().map(|shard| (shard.index.name.as_str(), &*shard.mapping)).collect();
        let (plan, window) = Plan::new(Request::parse(body).unwrap(), &mappings).unwrap();
        Self { plan, window, shards: (0..).zip(shards.iter().map(TestShard::view)).collect() }
    }

    /// `ahead` is empty, or has one for each shard.
    fn find(&self, window: &Window, ahead: &mut [ReadAhead]) -> Found {
        let limits = AggregationLimits { max_buckets: 0, shards: 1 };
        let search = |(rank, shard): &(u32, Shard)| {
            self.plan.search(shard, *rank, window, limits, ahead.get_mut(*rank as usize)).unwrap()
        };
        let mut found = self.shards.iter().map(search).fold(Found::default(), |a, b| self.plan.merge(a, b, window));
        found.skip(window.from);
        found
    }

    fn fetch(&self, hits: &[Hit], budget: usize) -> Vec<bytes::Bytes> {
        self.plan.fetch(&self.shards, hits, budget).unwrap().iter().collect()
    }
}

fn places(hits: &[Hit]) -> Vec<&Cursor> {
    hits.iter().map(|hit| &hit.cursor).collect()
}

fn any_shards(rng: &mut Rng) -> Vec<TestShard> {
    let shard = |rank| {
        let segments: Vec<_> = (0..rng.usize(1..4)).map(|_| rng.usize(1..90)).collect();
        TestShard::random(rank, &segments, rng)
    };
    (0..3).map(shard).collect()
}

fn any_sort(rng: &mut Rng) -> (Vec<Key>, Value) {
    let keys: Vec<_> = (0..rng.usize(1..=2)).map(|_| any_key(rng)).collect();
    let sort = keys.iter().map(|(field, options)| json!({*field: options})).collect();
    (keys, sort)
}

fn check_reading_ahead(shards: &[TestShard], body: &Value, rng: &mut Rng) {
    let search = Search::new(shards, body);
    let all = search.find(&search.window, &mut []);
    let mut ahead = [(); 3].map(|()| ReadAhead::default());
    let mut served = 1;
    while served <= all.hits.len() {
        let size = rng.usize(1..8);
        let mut window = Window::after(all.hits[served - 1].cursor.clone(), size as u32);
        window.tracking = crate::Tracking::Exact;
        let page = search.find(&window, &mut ahead);
        assert_eq!(places(&page.hits), places(&all.hits[served..all.hits.len().min(served + size)]), "{body}");
        assert_eq!((page.total, page.max_score), (all.total, all.max_score), "{body}");
        // Now and then a page is asked for again, or was served by another copy.
        served = pick(&[served + size, served + size, served + 3 * size, served.saturating_sub(3).max(1)], rng);
    }
}

fn check_skipping(shards: &[TestShard], body: &Value, rng: &mut Rng) {
    let mut search = Search::new(shards, body);
    let all = search.find(&search.window, &mut []).hits;
    let whole = search.fetch(&all, usize::MAX);
    let threads = rng.usize(1..6);
    search.shards.iter_mut().for_each(|(_, shard)| shard.threads = threads);
    let window = Window { from: rng.u32(..all.len() as u32 + 20), ..Window::first(10) };
    let survey = window.survey(1);
    let page = search.find(&window.clone().skipping(&survey, search.find(&survey, &mut [])), &mut []);
    assert_eq!(places(&page.hits), Vec::from_iter(places(&all).into_iter().skip(window.from as usize).take(10)));

    assert_eq!(search.fetch(&all, usize::MAX), whole);
    let budget = rng.usize(..20_000);
    let part = search.fetch(&all, budget);
    assert_eq!(part, whole[..part.len()]);
    let bytes = |hits: &[bytes::Bytes]| hits.iter().map(|hit| hit.len()).sum::<usize>();
    assert!(part.len() == whole.len().min(1) || !part.is_empty() && bytes(&part) <= budget);
    assert!(part.len() == whole.len() || bytes(&whole) > budget);
}

fn check_collapsing(shards: &[TestShard], query: &Value, rng: &mut Rng) {
    let ((keys, sort), (inner_keys, inner_sort)) = (any_sort(rng), any_sort(rng));
    let (field, from, size) = (pick(&["group", "minute", "noise"], rng), rng.usize(..3), rng.usize(1..12));
    let group = |id: &str| shards.iter().find_map(|shard| shard.sources.get(id)).unwrap()[field].to_string();
    let mut seen = std::collections::HashSet::new();
    let heads = naive_search(shards, query, &keys).into_iter().filter(|(id, _)| seen.insert(group(id)));
    let members = naive_search(shards, query, &inner_keys);
    let expected = heads.skip(from).take(size).map(|(head, _)| {
        let members: Vec<_> = members.iter().map(|(id, _)| id).filter(|id| group(id) == group(&head)).collect();
        json!([head, members.len(), Vec::from_iter(members.iter().skip(1).take(2))])
    });

    let collapse = json!({"field": field, "inner_hits": {"name": "some", "from": 1, "size": 2, "sort": inner_sort}});
    let body = json!({"query": query, "sort": sort, "from": from, "size": size, "collapse": collapse});
    let search = Search::new(shards, &body);
    let heads = search.find(&search.window, &mut []).hits;
    let members = search.shards.iter().map(|(rank, shard)| search.plan.members(shard, *rank, &heads).unwrap());
    let members = members.fold(Members::default(), |a, b| search.plan.merge_members(a, b));
    let mut rendered = search.fetch(&heads, usize::MAX);
    search.plan.attach(&members, &mut rendered).unwrap();
    let found = rendered.iter().map(|hit| serde_json::from_slice::<Value>(hit).unwrap()).map(|hit| {
        let inner = &hit["inner_hits"]["some"]["hits"];
        let ids: Vec<_> = one_or_many(&inner["hits"]).iter().map(|hit| &hit["_id"]).collect();
        json!([hit["_id"], inner["total"]["value"], ids])
    });
    assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "{body}");
}

proptest! {
    #![proptest_config(seeded(12))]
    #[test]
    fn no_shortcut_changes_a_page(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let shards = any_shards(rng);
        for _ in 0..8 {
            let query = any_query(60, rng);
            let body = json!({"query": query, "sort": any_sort(rng).1, "size": 1000, "track_scores": rng.u8(..8) == 0});
            check_reading_ahead(&shards, &body, rng);
            check_skipping(&shards, &body, rng);
            check_collapsing(&shards, &query, rng);
        }
    }
}

#[test]
fn a_whole_scroll_in_scattered_or_score_order_takes_a_few_passes() {
    for body in [json!({"sort": "noise"}), json!({"query": {"match": {"text": "red green blue"}}})] {
        let search = Search::new(&*LARGE, &body);
        let (mut ahead, mut page, mut served) = ([ReadAhead::default()], search.find(&search.window, &mut []).hits, 0);
        while let Some(last) = page.last() {
            served += page.len();
            page = search.find(&Window::after(last.cursor.clone(), 50), &mut ahead).hits;
            assert!(ahead[0].bytes() < 2 * LARGE[0].sources.len());
        }
        // A pass for each page would be 400.
        let passes = ahead[0].visited / served;
        assert!(served > 19_000 && (1..20).contains(&passes), "{passes} passes over {served} hits for {body}");
    }
}

#[test]
fn a_deep_offset_holds_few_of_the_hits_before_it() {
    let search = Search::new(&*LARGE, &json!({"sort": "noise", "from": 20_000}));
    let survey = search.plan.survey(&search.window, 1).unwrap();
    let near = search.window.clone().skipping(&survey, search.find(&survey, &mut []));
    assert!(survey.depth() < 1000 && near.depth() < 1000);
    assert_eq!(places(&search.find(&near, &mut []).hits), places(&search.find(&search.window, &mut []).hits));
}

#[test]
fn several_threads_find_what_one_does() {
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let segments: Vec<_> = (0..rng.usize(1..5)).map(|_| rng.usize(1..2500)).collect();
        let shards = [TestShard::random(0, &segments, &mut rng)];
        for (sort, limit) in [(json!([]), 10), (json!([]), 300), (json!(["_score", "noise"]), 10_000)] {
            let query = json!({"match": {"text": pick(&["red", "red green", "red green blue"], &mut rng)}});
            let mut body = json!({"query": query, "sort": sort, "size": rng.usize(1..30), "track_total_hits": limit});
            match seed % 4 {
                0 => body["collapse"] = json!({"field": "minute"}),
                1 => body["terminate_after"] = json!(700),
                _ => {}
            }
            let mut search = Search::new(&shards, &body);
            let alone = search.find(&search.window, &mut []);
            search.shards[0].1.threads = 3;
            let shared = search.find(&search.window, &mut []);
            assert_eq!(places(&shared.hits), places(&alone.hits), "seed {seed}: {body}");
            let summary = |found: &Found| (found.total.min(limit + 1), found.max_score);
            assert_eq!(summary(&shared), summary(&alone), "seed {seed}: {body}");
        }
        check_skipping(&shards, &json!({"query": {"match": {"text": "red green"}}, "size": 10_000}), &mut rng);
    }
}

#[test]
fn an_attempt_that_runs_out_of_time_says_so_and_spares_the_search() {
    let shards = [TestShard::random(0, &[50], &mut Rng::with_seed(1))];
    let (halt, now) = (crate::Halt::new(None), std::time::Instant::now());
    let attempts = [now, now + std::time::Duration::from_secs(3600)].map(|moment| halt.giving_up_at(moment));
    let mut search = Search::new(&shards, &json!({"query": {"match": {"text": "red"}}}));
    let found = attempts.each_ref().map(|attempt| {
        search.shards[0].1.halt = attempt;
        let limits = AggregationLimits { max_buckets: 0, shards: 1 };
        search.plan.search(&search.shards[0].1, 0, &search.window, limits, None).ok().map(|found| found.hits.len())
    });
    assert_eq!(found, [None, Some(10)]);
    assert_eq!([&attempts[0], &attempts[1], &halt].map(crate::Halt::is_abandoned), [true, false, false]);
}
