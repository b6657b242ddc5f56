//! Copies one index from another cluster, slice by slice.
//!
//! The slices that are done are noted in the `_meta` of the new index. That note is created with the index and deleted
//! with it, so it cannot speak of other data, and a copy can be resumed from any machine.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::held::{self, Place};
use super::{Ends, alias_path, members};
use crate::bulk::Batch;
use crate::client::{Client, path, segment, status_of};
use crate::hit::Hit;
use crate::progress;
use crate::scroll::{Scan, Slice};
use crate::tally::Tally;

/// The key of the [`Note`] in `_meta`.
const NOTE: &str = "ostraca_import";

/// To open a slice, Elasticsearch reads every id of a shard.
const MAX_SLICES: u64 = 256;

/// The settings under `index` that bear on what is accepted and found. The others are about the cluster that has them.
const SETTINGS: [&str; 13] = [
    "analysis",
    "hidden",
    "highlight",
    "mapping",
    "max_inner_result_window",
    "max_ngram_diff",
    "max_regex_length",
    "max_result_window",
    "max_shingle_diff",
    "max_terms_count",
    "number_of_shards",
    "query",
    "similarity",
];

#[derive(Serialize, Deserialize)]
struct Note {
    /// The UUID of the original.
    source: String,
    slices: u32,
    done: BTreeSet<u32>,
    /// Those that are held back until the end.
    #[serde(default)]
    settings: held::Settings,
}

/// The copying of one index.
pub(super) struct Job<'a> {
    pub(super) ends: &'a Ends<'a>,
    pub(super) name: &'a str,
    /// What `GET /{index}` says of the original.
    pub(super) original: &'a Value,
    pub(super) place: Place<'a>,
}

/// An index that has its note, and the rest of its `_meta`.
pub(super) struct Unfinished {
    note: Note,
    meta: Map<String, Value>,
}

impl<'a> Job<'a> {
    pub(super) fn new(ends: &'a Ends, name: &'a str, original: &'a Value) -> Self {
        Self { ends, name, original, place: Place::Plain }
    }

    fn scan(&self, client: &'a Client) -> Scan<'a> {
        Scan { client, indices: self.name, query: None, page_size: self.ends.options.copy.page_size }
    }

    pub(super) fn copy(&self) -> Result<String> {
        let (done, unfinished) = self.fill()?;
        unfinished.map_or(Ok(()), |unfinished| self.finish(unfinished)).map(|()| done)
    }

    /// Copies the documents, and says what it did. There is nothing to finish if an earlier run has.
    pub(super) fn fill(&self) -> Result<(String, Option<Unfinished>)> {
        let (from, to) = (self.scan(&self.ends.from), self.scan(&self.ends.to));
        let (start, count) = (Instant::now(), from.count()?);
        let Some(Unfinished { note, meta }) = self.prepare(count)? else {
            let held = to.count()?;
            ensure!(
                held == count,
                "it exists with {held} documents, and the original has {count}: delete it to copy it"
            );
            return Ok((format!("it exists, and both clusters count {count} documents; nothing was copied"), None));
        };
        let (slices, earlier) = (note.slices, note.done.len());
        let note = Mutex::new(note);
        let copied = self.copy_slices(count, &note, &meta)?;

        let (count, held, mut note) = (from.count()?, to.count()?, note.into_inner());
        if held != count {
            note.done.clear();
            self.put_meta(noted(&meta, &note))?;
            bail!(
                "it has {held} documents, and the original has {count}. Stop the writes to the original and copy again; \
                 if they deleted documents, delete this index first"
            );
        }
        let resumed = if earlier > 0 { format!(", after {earlier} of {slices} slices earlier") } else { String::new() };
        let seconds = start.elapsed().as_secs_f64();
        let done = format!("copied {copied} documents in {seconds:.1} s{resumed}; both clusters count {count}");
        Ok((done, Some(Unfinished { note, meta })))
    }

    /// Aliases wait until now, so that no search through one finds half of the index. The note goes last, so that a run
    /// which stops here is resumed.
    pub(super) fn finish(&self, Unfinished { note, meta }: Unfinished) -> Result<()> {
        self.ends.to.add_aliases(self.name, self.original)?;
        self.put_settings(self.aged(note.settings)?)?;
        match self.put_meta(meta) {
            // Its policy has found it old enough to go.
            Err(error) if status_of(&error) == Some(404) => Ok(()),
            outcome => outcome,
        }
    }

    /// What `GET /{index}` says on the new cluster, if it has the index.
    pub(super) fn find_copy(&self) -> Result<Option<Value>> {
        match self.ends.to.get(&path(self.name, "")) {
            Err(error) if status_of(&error) == Some(404) => Ok(None),
            found => Ok(Some(found?.get(self.name).context("an alias or a data stream has that name")?.clone())),
        }
    }

    pub(super) fn is_unfinished(&self, copy: &Value) -> Result<bool> {
        let Some(note) = meta_of(copy).1 else { return Ok(false) };
        ensure!(note.source == self.source()?, "it is an unfinished copy of another index: delete it to start again");
        Ok(true)
    }

    fn source(&self) -> Result<&str> {
        self.original["settings"]["index"]["uuid"].as_str().with_context(|| self.ends.from.unreadable())
    }

    /// Makes the index ready to be copied into. `None` if it holds documents that no unfinished copy put there.
    fn prepare(&self, count: u64) -> Result<Option<Unfinished>> {
        let slices = count.div_ceil(self.ends.options.copy.slice_size).clamp(1, MAX_SLICES) as u32;
        let source = self.source()?;
        let fresh =
            |like: &Value| Note { source: source.to_owned(), slices, done: BTreeSet::new(), settings: held::of(like) };
        let copy = match self.find_copy()? {
            None => self.create(&fresh(self.original))?,
            Some(copy) if self.is_unfinished(&copy)? => copy,
            Some(copy) if copy.get("data_stream").is_some() || self.scan(&self.ends.to).count()? > 0 => {
                return Ok(None);
            }
            Some(copy) => {
                let (meta, note) = (meta_of(&copy).0, fresh(&copy));
                self.put_meta(noted(&meta, &note))?;
                return self.hold(&copy).map(|()| Some(Unfinished { note, meta }));
            }
        };
        let (meta, note) = meta_of(&copy);
        self.hold(&copy)?;
        Ok(Some(Unfinished { note: note.with_context(|| self.ends.to.unreadable())?, meta }))
    }

    pub(super) fn check_sources(&self) -> Result<()> {
        let kept = &self.original["mappings"]["_source"];
        ensure!(kept["enabled"] != false, "it does not keep the _source of its documents");
        ensure!(
            ["includes", "excludes"].iter().all(|list| kept[list].as_array().is_none_or(Vec::is_empty)),
            "its mapping leaves fields out of _source, so a copy would lack them; to copy the rest, create an empty \
             index of this name first"
        );
        Ok(())
    }

    /// The settings and mappings that the copy starts with.
    pub(super) fn blueprint(&self) -> Value {
        let all = &self.original["settings"]["index"];
        let settings = SETTINGS.iter().filter_map(|&name| Some((name.to_owned(), all.get(name)?.clone())));
        let mut settings: Value = settings.collect();
        // Elasticsearch gives it to all logs. Without it, a document that needs it is refused and reported.
        if let Some(Value::Object(limits)) = settings.pointer_mut("/mapping/total_fields") {
            limits.shift_remove("ignore_dynamic_beyond_limit");
        }
        let mut mappings = self.original["mappings"].as_object().cloned().unwrap_or_default();
        // A data stream adds it to the indices that join it.
        mappings.shift_remove("_data_stream_timestamp");
        json!({"settings": {"index": settings}, "mappings": mappings})
    }

    /// Returns the new index as it was created.
    fn create(&self, note: &Note) -> Result<Value> {
        self.check_sources()?;
        let mut body = self.blueprint();
        body["mappings"]["_meta"] = noted(&meta_of(self.original).0, note).into();
        let created = self.put_plain(&body);
        created.context("cannot create it as the original is; an empty index that you create will be used as it is")?;
        let copy = self.find_copy()?.context("it was deleted as soon as it was created")?;
        // These are a template's.
        for (alias, _) in members(&copy["aliases"]) {
            self.ends.to.json("DELETE", &alias_path(self.name, alias), &Value::Null)?;
        }
        Ok(copy)
    }

    /// A template that keeps the name for a data stream is outranked for a moment, by one for this name alone.
    fn put_plain(&self, body: &Value) -> Result<Value> {
        let to = &self.ends.to;
        let put = || to.json("PUT", &path(self.name, ""), body);
        match put() {
            Err(error) if status_of(&error) == Some(400) && to.keeps_for_stream(self.name) => {}
            outcome => return outcome,
        }
        let name = format!("ostraca-import-{}", self.source()?.to_lowercase());
        let template = format!("/_index_template/{}", segment(&name));
        to.json("PUT", &template, &json!({"index_patterns": [self.name], "priority": i32::MAX}))?;
        let created = put();
        created.and(to.json("DELETE", &template, &Value::Null))
    }

    /// Copies the slices that are not done, and returns how many documents they had. One with a refusal stays undone.
    fn copy_slices(&self, count: u64, note: &Mutex<Note>, meta: &Map<String, Value>) -> Result<u64> {
        let (max, done) = {
            let note = note.lock();
            (note.slices, note.done.clone())
        };
        let slices: Vec<_> = (0..max).filter(|id| !done.contains(id)).map(|id| Slice { id, max }).collect();
        let bar = progress::of_documents(self.name, count * slices.len() as u64 / u64::from(max.max(1)));
        let tally = Mutex::new(Tally::new());
        let write = |has_refusals: &mut bool, hits: &[Hit]| {
            let mut settle = |at: usize, refusal: Option<String>| {
                *has_refusals |= refusal.is_some();
                tally.lock().settle(format!("{:?}", hits[at].id.as_deref().unwrap_or_default()), refusal);
            };
            let mut batch = Batch::default();
            for (at, hit) in hits.iter().enumerate() {
                batch.push(at, hit);
                if batch.bytes() >= self.ends.options.bulk_size || at + 1 == hits.len() {
                    std::mem::take(&mut batch).write(&self.ends.to, self.name, &mut settle)?;
                }
            }
            bar.inc(hits.len() as u64);
            Ok(())
        };
        let finish = |slice: Slice, has_refusals: bool| {
            let mut note = note.lock();
            note.done.extend((!has_refusals).then_some(slice.id));
            self.put_meta(noted(meta, &note))
        };
        let outcome = self.scan(&self.ends.from).read(slices, self.ends.options.pace.workers, write, finish);
        bar.finish_and_clear();
        let tally = tally.into_inner();
        tally.print_refusals("document", |_, _| false);
        outcome?;
        ensure!(tally.refused() == 0, "copied {} documents; {} refused", tally.indexed, tally.refused());
        Ok(tally.indexed)
    }

    fn put_meta(&self, meta: Map<String, Value>) -> Result<()> {
        self.ends.to.json("PUT", &path(self.name, "/_mapping"), &json!({"_meta": meta})).map(drop)
    }
}

/// The `_meta` of an index, and apart from it the note.
fn meta_of(index: &Value) -> (Map<String, Value>, Option<Note>) {
    let mut meta = index["mappings"]["_meta"].as_object().cloned().unwrap_or_default();
    let note = meta.shift_remove(NOTE).and_then(|note| serde_json::from_value(note).ok());
    (meta, note)
}

fn noted(meta: &Map<String, Value>, note: &Note) -> Map<String, Value> {
    meta.clone().into_iter().chain([(NOTE.to_owned(), json!(note))]).collect()
}
