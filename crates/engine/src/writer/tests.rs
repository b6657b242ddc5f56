//! Drives one shard with random operations, beside a plain map.

use std::collections::BTreeMap;

use mapping::{FieldId, Limits, Mapping};
use model::Kind;
use model::settings::IndexSettings;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tantivy::DocId;

use super::*;
use crate::disk::Dir;
use crate::{Attempt, Condition, MergeGoal, Outcome, SegmentView, Write, Written};

const NOW: Moment = Moment { time_ms: 10, deletes_since_ms: 0 };

struct Shard {
    dir: tempfile::TempDir,
    writer: Writer,
    mapping: VersionedMapping,
    requests: u128,
}

impl Shard {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        ShardStore::create(&Dir::native(dir.path())).unwrap();
        let writer = Self::lead(dir.path(), 1);
        let nested = json!({"properties": {"o": {"type": "nested", "properties": {"p": {"type": "nested"}}}}});
        let mapping = Mapping::default().merge(&nested, Limits::from(&IndexSettings::default())).unwrap();
        Self { dir, writer, mapping: VersionedMapping { version: 1, mapping: Arc::new(mapping) }, requests: 0 }
    }

    fn lead(dir: &std::path::Path, term: Term) -> Writer {
        let store = ShardStore::open(&Dir::native(dir)).unwrap();
        assert!(store.lead(term).unwrap());
        Writer::open(Arc::new(store), term, Memory::default()).unwrap()
    }

    fn crash(&mut self) {
        self.writer = Self::lead(self.dir.path(), self.writer.term + 1);
    }

    fn attempt(&mut self, writes: Vec<Write>, attempt: Attempt) -> Vec<Result<Written, model::Failure>> {
        for source in writes.iter().filter_map(|write| write.source.as_ref()) {
            let grown = self.mapping.mapping.grow(source, Limits::from(&IndexSettings::default())).unwrap();
            if grown != *self.mapping.mapping {
                self.mapping = VersionedMapping { version: self.mapping.version + 1, mapping: Arc::new(grown) };
            }
        }
        let prepared = Prepared::new(writes.into(), self.mapping.clone());
        self.writer.write(prepared, 0.., &crate::Request::new(attempt), NOW).unwrap().unwrap().results
    }

    fn write(&mut self, writes: Vec<Write>) -> Vec<Result<Written, model::Failure>> {
        self.requests += 1;
        self.attempt(writes, Attempt { request: self.requests, is_retry: false })
    }

    fn flush(&self) {
        self.writer.store.persist(&self.writer.seal().unwrap(), u64::MAX).unwrap();
        self.writer.store.sweep().unwrap();
    }

    /// Each live document, or each object within one, put together again from the postings and columns of `field` alone.
    fn indexed(&self, checkpoint: &Checkpoint, field: &str) -> BTreeMap<String, Vec<String>> {
        let mut found = BTreeMap::<String, Vec<String>>::new();
        let Some(id) = self.mapping.mapping.field(field).map(|field| field.id) else { return found };
        let paths: Vec<_> = self.mapping.mapping.nesting(field).iter().map(|nested| nested.id).collect();
        let (documents, checkpoint) =
            (checkpoint, paths.last().map_or(checkpoint, |&path| checkpoint.nested(path).as_ref()));
        for (view, documents) in checkpoint.segments().iter().zip(documents.segments()) {
            let mut note = |doc, value| found.entry(place(view, &paths, doc)).or_default().push(value);
            let is_live = |doc| documents.is_live(view.document(doc));
            if let Some(text) = view.postings(id).filter(|postings| postings.norms().is_some()) {
                let (mut terms, mut tokens) = (text.terms().at(0), BTreeMap::new());
                while let Some(term) = terms.term() {
                    let mut reader = text.positions(terms.info());
                    text.blocks(terms.info()).for_each(|doc| {
                        let mut positions = Vec::new();
                        reader.append(doc, &mut positions);
                        for at in positions.iter().filter(|_| is_live(doc)) {
                            tokens.insert((doc, *at), str::from_utf8(term).unwrap().to_owned());
                        }
                    });
                    terms.advance();
                }
                for (&(doc, at), term) in &tokens {
                    // Positions go on rising from one object of a document to the next.
                    let first = if paths.is_empty() { 0 } else { tokens.range((doc, 0)..).next().unwrap().0.1 };
                    note(doc, format!("{}{term}", at - first));
                }
            }
            for doc in (0..view.max_doc()).filter(|&doc| is_live(doc)) {
                for value in view.column(id).into_iter().flat_map(|column| column.values_for_doc(doc)) {
                    let mut term = mapping::code::to_i64(value).to_string().into_bytes();
                    view.dictionary(id).inspect(|dictionary| dictionary.term(value, &mut term));
                    note(doc, String::from_utf8(term).unwrap());
                }
            }
        }
        found.values_mut().for_each(|values| values.sort());
        found
    }
}

/// A document's id, followed for an object within it by its offset at each of `paths`.
fn place(view: &SegmentView, paths: &[FieldId], doc: DocId) -> String {
    let mut place = view.id(doc).to_owned();
    for (outer, &inner) in [None].into_iter().chain(paths.iter().copied().map(Some)).zip(paths) {
        let object = view.join(Some(inner), view.path()).unwrap().outer(doc);
        let parent = view.join(outer, view.path()).unwrap().outer(doc);
        let siblings = view.join(outer, Some(inner)).unwrap().inner(parent..parent + 1);
        assert!(siblings.contains(&object));
        place += &format!("/{}of{}", object - siblings.start, siblings.len());
    }
    place
}

fn write(id: &str, source: Option<&Value>, condition: Condition) -> Write {
    Write { id: id.to_owned(), routing: None, source: source.map(|it| it.to_string().into()), condition, update: None }
}

#[derive(Clone, Debug)]
enum Step {
    Write(Vec<(String, Option<Value>)>),
    Seal,
    Flush,
    StartMerge,
    FinishMerge,
    Crash,
}

fn any_object() -> impl Strategy<Value = Value> {
    let words = prop::collection::vec(prop::sample::select(&["ash", "tin", "salt"][..]), 1..5);
    (0..3u8, words, prop::collection::vec(-3..3i64, 0..3))
        .prop_map(|(field, words, numbers)| json!({format!("t{field}"): words.join(" "), "n": numbers}))
}

/// An object with some of `inner` under `key`.
fn holding(key: &'static str, inner: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    (any_object(), prop::option::of(prop::collection::vec(inner, 0..3))).prop_map(move |(mut object, inner)| {
        object[key] = inner.into();
        object
    })
}

fn any_step() -> impl Strategy<Value = Step> {
    let source = holding("o", holding("p", any_object()));
    let write = ((0..12u8).prop_map(|id| id.to_string()), prop::option::weighted(0.7, source));
    prop_oneof![
        6 => prop::collection::vec(write, 1..8).prop_map(Step::Write),
        3 => Just(Step::Seal),
        1 => Just(Step::Flush),
        2 => Just(Step::StartMerge),
        2 => Just(Step::FinishMerge),
        1 => Just(Step::Crash),
    ]
}

/// What [`Shard::indexed`] should find.
fn expected(model: &BTreeMap<String, (u64, Option<Value>)>, field: &str) -> BTreeMap<String, Vec<String>> {
    let mut keys: Vec<_> = field.trim_end_matches(".keyword").split('.').collect();
    let leaf = keys.pop().unwrap();
    let values = |source: &Value| -> Vec<String> {
        match &source[leaf] {
            Value::String(text) if field.ends_with(".keyword") => vec![text.clone()],
            Value::String(text) => text.split(' ').enumerate().map(|(at, word)| format!("{at}{word}")).collect(),
            numbers => numbers.as_array().into_iter().flatten().map(Value::to_string).collect(),
        }
    };
    let mut live: Vec<_> = model.iter().filter_map(|(id, (_, source))| Some((id.clone(), source.as_ref()?))).collect();
    for key in keys {
        for (place, parent) in std::mem::take(&mut live) {
            let objects = parent[key].as_array().map_or(&[][..], Vec::as_slice);
            live.extend(objects.iter().enumerate().map(|(n, it)| (format!("{place}/{n}of{}", objects.len()), it)));
        }
    }
    let live = live.into_iter().map(|(place, object)| (place, values(object)));
    let mut live: BTreeMap<_, _> = live.filter(|(_, values)| !values.is_empty()).collect();
    live.values_mut().for_each(|values| values.sort());
    live
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_shard_holds_what_a_map_holds(steps in prop::collection::vec(any_step(), 1..30)) {
        let mut shard = Shard::new();
        let mut model = BTreeMap::<String, (u64, Option<Value>)>::new();
        let mut merge = None;
        for step in steps.into_iter().chain([Step::Seal, Step::FinishMerge]) {
            match step {
                Step::Write(changes) => {
                    let writes = changes.iter().map(|(id, source)| write(id, source.as_ref(), Condition::None));
                    for (result, (id, source)) in shard.write(writes.collect()).into_iter().zip(changes) {
                        let (version, held) = model.entry(id).or_default();
                        let Written { outcome, stamp } = result.unwrap();
                        prop_assert_eq!((outcome, stamp.version), (Outcome::of(source.is_none(), held.is_some()), *version + 1));
                        (*version, *held) = (stamp.version, source);
                    }
                }
                Step::Seal => drop(shard.writer.seal().unwrap()),
                Step::Flush => shard.flush(),
                Step::StartMerge => merge = shard.writer.merge(MergeGoal::AtMost(1), NOW).unwrap(),
                Step::FinishMerge => drop(merge.take().map(|merge| shard.writer.finish_merge(merge).unwrap())),
                Step::Crash => {
                    merge = None;
                    shard.crash();
                }
            }
            for (id, (version, source)) in &model {
                let found = shard.writer.get(id).unwrap().0.map(|found| (found.stamp.version, found.source));
                prop_assert_eq!(found, source.as_ref().map(|source| (*version, source.to_string().into())));
            }
        }
        let sealed = shard.writer.sealed();
        prop_assert_eq!(sealed.live_docs(), model.values().filter(|(_, source)| source.is_some()).count() as u64);
        for field in ["t0", "t1", "t2.keyword", "n", "o.t0", "o.t1.keyword", "o.n", "o.p.t0", "o.p.t2.keyword", "o.p.n"] {
            prop_assert_eq!(shard.indexed(&sealed, field), expected(&model, field));
        }
        for view in sealed.segments() {
            let (ids, ranks) = (view.dictionary(FieldId::ID).unwrap(), view.column(FieldId::ID).unwrap());
            for doc in 0..view.max_doc() {
                prop_assert!(ids.ords(view.id(doc).as_bytes()).contains(&ranks.first(doc).unwrap()));
            }
        }
    }
}

#[test]
fn a_request_that_is_sent_again_after_a_crash_is_applied_once() {
    let mut shard = Shard::new();
    let source = json!({"n": 1});
    let writes = vec![write("a", Some(&source), Condition::Absent), write("b", Some(&source), Condition::GeneratedId)];
    let first = shard.attempt(writes.clone(), Attempt { request: 7, is_retry: false });
    shard.crash();
    assert_eq!(shard.attempt(writes, Attempt { request: 7, is_retry: true }), first);
    assert_eq!(shard.writer.store.log().end(), 2);
}

#[test]
fn a_deletes_version_outlasts_a_merge_and_a_crash_until_it_is_old() {
    let mut shard = Shard::new();
    let external = |version| Condition::External { version, or_equal: false };
    shard.write(vec![write("a", Some(&json!({})), external(1)), write("a", None, external(10))]);
    shard.writer.seal().unwrap();
    let merge = shard.writer.merge(MergeGoal::ExpungeDeletes, NOW).unwrap().unwrap();
    shard.writer.finish_merge(merge).unwrap();
    shard.flush();
    shard.crash();
    let late = shard.write(vec![write("a", Some(&json!({})), external(9))]);
    assert_eq!(late[0].as_ref().unwrap_err().kind, Kind::VersionConflict);

    let merge = shard.writer.merge(MergeGoal::Upkeep, Moment { time_ms: 99, deletes_since_ms: 11 }).unwrap().unwrap();
    assert!(shard.writer.finish_merge(merge).unwrap().segments().is_empty());
}

#[test]
fn a_segment_that_was_never_flushed_is_kept_until_a_checkpoint_is_shown() {
    let mut shard = Shard::new();
    shard.write(vec![write("a", Some(&json!({"n": 1})), Condition::None)]);
    let file = shard.writer.seal().unwrap().segments()[0].file();
    shard.crash();
    let store = &shard.writer.store;
    store.sweep().unwrap();
    assert!(store.segment(file).is_some());

    store.show(&shard.writer.sealed());
    store.sweep().unwrap();
    assert!(store.segment(file).is_none() && !store.segments_dir().has(&file.name()).unwrap());
}

#[test]
fn a_flipped_bit_in_a_segment_stops_the_copy_from_opening() {
    let mut shard = Shard::new();
    shard.write(vec![write("a", Some(&json!({"n": 1})), Condition::None)]);
    shard.flush();
    let path = shard.writer.store.segments_dir().path().join(shard.writer.sealed().segments()[0].file().name());
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[5] ^= 1;
    std::fs::write(&path, bytes).unwrap();
    assert!(matches!(ShardStore::open(&Dir::native(shard.dir.path())), Err(Error::Damaged(_))));
}

#[test]
fn a_get_does_not_serve_a_document_that_is_damaged_in_the_log() {
    let mut shard = Shard::new();
    shard.write(["clay", "sand"].map(|id| write(id, Some(&json!({"of": format!("{id}!")})), Condition::None)).into());
    let path = shard.dir.path().join(format!("log/{:020}.log", 0));
    let mut bytes = std::fs::read(&path).unwrap();
    let at = memchr::memmem::find(&bytes, b"clay!").unwrap();
    bytes[at] ^= 1;
    std::fs::write(&path, bytes).unwrap();
    assert!(matches!(shard.writer.get("clay"), Err(Error::Damaged(_))));
    assert!(shard.writer.get("sand").unwrap().0.is_some());
}

#[test]
fn after_a_panic_in_indexing_nothing_is_sealed_until_the_log_is_replayed() {
    let mut shard = Shard::new();
    shard.write(vec![write("clay", Some(&json!({"n": 1})), Condition::None)]);
    shard.writer.store.log().sync().unwrap();
    shard.writer.unindexed.lock()[0].documents[0] = Some(99);
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| shard.writer.index())).is_err());
    assert!(matches!(shard.writer.seal(), Err(Error::Interrupted)));
    shard.crash();
    assert!(shard.writer.sealed().get("clay").unwrap().is_some());
}
