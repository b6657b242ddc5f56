//! Random queries against the naive model, on segments of several windows and many blocks of postings.

use fastrand::Rng;
use serde_json::{Value, json};
use tantivy::{DocId, TERMINATED};

use super::Index;
use super::naive::{Corpus, Document, Naive};
use crate::{Prepared, Query};

const SEGMENTS: [usize; 3] = [4096, 2500, 40];
const QUERIES: u64 = 400;
const DEPTH: u32 = 2;

/// Low numbers are far more common than high ones.
fn skewed(rng: &mut Rng, letter: char, most: f64) -> String {
    format!("{letter}{}", most.powf(rng.f64()) as u32)
}

fn words(rng: &mut Rng, count: usize) -> Vec<String> {
    (0..count).map(|_| skewed(rng, 'w', 400.0)).collect()
}

/// The first segment is like a log, with short lines that repeat no word and so tie often. The others are like prose.
fn document(rng: &mut Rng, number: usize) -> Document {
    let is_log = number < SEGMENTS[0];
    let length = if is_log { rng.usize(3..7) } else { rng.usize(0..60).saturating_sub(15) };
    let mut words = words(rng, length);
    let mut tags: Vec<_> = (0..rng.usize(0..3)).map(|_| skewed(rng, 't', 60.0)).collect();
    tags.sort();
    tags.dedup();
    if is_log {
        words.sort();
        words.dedup();
    }
    let sizes = (0..if is_log { 1 } else { rng.usize(0..3) }).map(|_| rng.i64(-50..50) * 3).collect();
    Document { words, tags, time: number as i64 + rng.i64(0..20), sizes }
}

fn query(rng: &mut Rng, depth: u32) -> Naive {
    let count = rng.usize(2..5);
    let clauses = |rng: &mut Rng, most: usize| (0..rng.usize(0..=most)).map(|_| query(rng, depth - 1)).collect();
    match rng.u32(0..if depth == 0 { 20 } else { 44 }) {
        0 => Naive::All,
        1..4 => Naive::Term("text", skewed(rng, 'w', 500.0)),
        4 => Naive::Term("tag", skewed(rng, 't', 70.0)),
        5 | 6 => Naive::Match { words: words(rng, count), needed: rng.usize(0..=count) },
        7 => Naive::Phrase((0..count.min(3)).map(|_| skewed(rng, 'w', 5.0)).collect()),
        8 => Naive::Tags((0..rng.usize(0..30)).map(|_| format!("t{}", rng.u32(0..70))).collect()),
        9 => Naive::TagRange(skewed(rng, 't', 30.0), format!("t{}", rng.u32(0..70))),
        10 => Naive::Numbers("size", (0..count).map(|_| rng.i64(-9..9)).collect()),
        11 => Naive::Range("size", rng.i64(-200..50), rng.i64(-160..200)),
        12 => Naive::Range("time", rng.i64(-500..4000), rng.i64(1000..8000)),
        13 => Naive::Exists(["text", "tag", "size"][rng.usize(0..3)]),
        14 if rng.bool() => Naive::Prefix("tag", skewed(rng, 't', 70.0)),
        14 => Naive::Prefix("text", skewed(rng, 'w', 70.0)),
        15 => Naive::Suffix(["text", "tag"][rng.usize(0..2)], rng.u32(0..30).to_string()),
        16 => Naive::Fuzzy(format!("w{}", rng.u32(300..2000))),
        17 => Naive::PhrasePrefix(skewed(rng, 'w', 5.0), skewed(rng, 'w', 40.0)),
        18 => Naive::WordsSet(words(rng, count + 2)),
        19 => Naive::Weighted(skewed(rng, 'w', 50.0), rng.u32(1..4)),
        20 | 21 => Naive::Boosted(Box::new(query(rng, depth - 1)), [0.0, 0.5, 3.0][rng.usize(0..3)]),
        22..26 => Naive::Best((0..count).map(|_| query(rng, depth - 1)).collect(), [0.0, 0.25, 1.0][rng.usize(0..3)]),
        26 | 27 => Naive::Demoted(Box::new([query(rng, depth - 1), query(rng, depth - 1)]), 0.25),
        // A boost would change what passes a least score, so only the outermost has one.
        28 | 29 => Naive::Timed(Box::new(query(rng, depth - 1)), (depth == DEPTH).then_some(2000.125)),
        30..34 => Naive::Bool { must: vec![], filter: vec![], should: clauses(rng, 5), must_not: vec![], needed: 0 },
        _ => Naive::Bool {
            must: clauses(rng, 1),
            filter: clauses(rng, 1),
            should: clauses(rng, 3),
            must_not: clauses(rng, 1),
            needed: rng.usize(0..4).saturating_sub(1),
        },
    }
}

#[test]
fn every_way_of_running_a_query_agrees_with_the_naive_model() {
    let mut rng = Rng::with_seed(1);
    let corpus = Corpus::new((0..SEGMENTS.iter().sum()).map(|number| document(&mut rng, number)).collect());
    let sources: Vec<_> = corpus.documents.iter().map(Document::to_json).collect();
    let mut rest = sources.as_slice();
    let index = Index::new(
        json!({ "properties": { "text": { "type": "text" }, "tag": { "type": "keyword" } } }),
        &SEGMENTS.map(|size| rest.split_off(..size).unwrap()),
    );

    let size = index.mapping.field("size").unwrap().id;
    assert!(index.checkpoint.segments()[0].column(size).unwrap().sketch().is_some());

    for seed in 0..QUERIES {
        let mut rng = Rng::with_seed(seed);
        let naive = query(&mut rng, DEPTH);
        let json = naive.to_json();
        println!("seed {seed}: {json}");
        let hits = index.hits(&json).unwrap();
        let expected: Vec<_> = (0..).zip(corpus.scores(&naive)).filter_map(|(id, score)| Some((id, score?))).collect();
        assert_eq!(hits.len(), expected.len());
        for (&(id, score), (expected_id, expected)) in hits.iter().zip(expected) {
            assert!(
                id == expected_id && (f64::from(score) - expected).abs() <= expected * 1e-5,
                "{id}: {score} {expected}"
            );
        }

        let scored = index.prepare(&json, true).unwrap();
        assert!(!scored.matches_all() || hits.len() == sources.len());
        assert!(scored.constant_score().is_none_or(|constant| hits.iter().all(|hit| hit.1 == constant)));
        for size in [1, 10, 200] {
            assert_eq!(best_with_pruning(&index, &scored, size), best(&hits, size));
        }
        check_min_score(&index, &json, &hits, &mut rng);
        check_seeks(&index, &scored, &hits, &mut rng);
        check_explanations(&index, &json, &hits, &mut rng);
        check_unscored(&index, &index.prepare(&json, false).unwrap(), &hits);
    }
}

fn best(hits: &[(usize, f32)], size: usize) -> Vec<(usize, f32)> {
    let mut best = hits.to_vec();
    best.sort_by(|a, b| b.1.total_cmp(&a.1));
    best.truncate(size);
    best
}

/// The least score is that of a hit, which must stay.
fn check_min_score(index: &Index, query: &Value, hits: &[(usize, f32)], rng: &mut Rng) {
    let Some(&(_, least)) = rng.choice(hits) else { return };
    let kept = Vec::from_iter(hits.iter().copied().filter(|hit| hit.1 >= least));
    let query = index.prepare(query, true).unwrap().at_least(least);
    assert_eq!(best_with_pruning(index, &query, 10), best(&kept, 10));
    check_unscored(index, &query, &kept);
}

fn best_with_pruning(index: &Index, query: &Prepared, size: usize) -> Vec<(usize, f32)> {
    let mut best: Vec<(usize, f32)> = Vec::new();
    let threshold = |best: &[(usize, f32)]| best.get(size - 1).map_or(f32::NEG_INFINITY, |hit| hit.1);
    for segment in index.checkpoint.segments() {
        let start = threshold(&best);
        let mut visit = |doc: DocId, score| {
            best.insert(best.partition_point(|hit| hit.1 >= score), (segment.base() as usize + doc as usize, score));
            best.truncate(size);
            threshold(&best)
        };
        query.for_each_above(segment, start, &mut visit).unwrap();
    }
    best
}

fn check_seeks(index: &Index, query: &Prepared, hits: &[(usize, f32)], rng: &mut Rng) {
    for segment in index.checkpoint.segments() {
        let (base, mut target) = (segment.base() as usize, 0);
        let mut scorer = query.scorer(segment);
        loop {
            let next = hits.get(hits.partition_point(|hit| hit.0 < base + target as usize));
            let next = next.filter(|hit| hit.0 < base + segment.max_doc() as usize);
            let found = (scorer.doc() != TERMINATED).then(|| (base + scorer.doc() as usize, scorer.score()));
            assert_eq!(found.as_ref(), next);
            if found.is_none() {
                break;
            }
            let distance = 1 << rng.u32(0..12);
            target = scorer.doc() + distance;
            if distance == 1 {
                scorer.advance()
            } else {
                scorer.seek(target)
            };
        }
    }
}

fn check_unscored(index: &Index, query: &Prepared, hits: &[(usize, f32)]) {
    let (mut ids, mut count) = (Vec::new(), 0);
    for segment in index.checkpoint.segments() {
        count += query.count(segment) as usize;
        assert!(query.least_count(segment) <= query.count(segment));
        let mut gather = |docs: &mut Vec<DocId>| {
            assert!(docs.iter().all(|doc| query.may_match(segment, (doc / engine::ZONE_DOCS) as usize)));
            ids.extend(docs.iter().map(|&doc| segment.base() as usize + doc as usize));
            Ok(())
        };
        query.for_each_zone(segment, &mut gather).unwrap();
    }
    assert_eq!(count, hits.len());
    assert!(ids.iter().eq(hits.iter().map(|hit| &hit.0)));
}

fn check_explanations(index: &Index, query: &Value, hits: &[(usize, f32)], rng: &mut Rng) {
    let mut explainer = Query::parse(query).unwrap().explainer(&index.shard()).unwrap();
    for id in rng.choice(hits).map(|hit| hit.0).into_iter().chain([rng.usize(..SEGMENTS.iter().sum::<usize>())]) {
        let (number, doc) = index.checkpoint.locate(id as u64).unwrap();
        let (matched, explanation) = explainer.explain(number, doc);
        let score = serde_json::to_value(explanation).unwrap()["value"].as_f64().unwrap() as f32;
        assert_eq!(matched.then_some(score), hits.iter().find(|hit| hit.0 == id).map(|hit| hit.1));
    }
}
