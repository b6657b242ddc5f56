//! Copies indices from another cluster, slice by slice.
//!
//! The slices that are done are noted in the `_meta` of the new index. That note is created with the index and deleted
//! with it, so it cannot speak of other data, and a copy can be resumed from any machine.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::access::Access;
use crate::bulk::Batch;
use crate::client::{Client, path, status_of};
use crate::hit::Hit;
use crate::options::Import;
use crate::progress;
use crate::scroll::{Scan, Slice};
use crate::tally::Tally;

/// The key of the [`Note`] in `_meta`.
const NOTE: &str = "ostraca_import";

/// To open a slice, Elasticsearch reads every id of a shard.
const MAX_SLICES: u64 = 256;

/// The settings under `index` that bear on what is accepted and found. The others are about the cluster that has them.
const SETTINGS: [&str; 12] = [
    "analysis",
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
}

/// The copying of one index.
struct Job<'a> {
    options: &'a Import,
    name: &'a str,
    /// What `GET /{index}` says of the original.
    original: &'a Value,
    from: Scan<'a>,
    to: Scan<'a>,
}

pub(crate) fn run(options: &Import, source: &Access) -> Result<()> {
    let (from, to) = (Client::new(source, options.pace)?, Client::new(&options.access, options.pace)?);
    let indices = from.json("GET", &path(&options.index, ""), &Value::Null)?;
    let indices = indices.as_object().with_context(|| from.unreadable())?;
    ensure!(!indices.is_empty(), "no index of {} matches [{}]", from.url, options.index);
    let mut failed = Vec::new();
    for (name, original) in indices {
        let scan = |client| Scan { client, indices: name, query: None, page_size: options.copy.page_size };
        match (Job { options, name, original, from: scan(&from), to: scan(&to) }).run() {
            Ok(summary) => println!("{name}: {summary}."),
            Err(error) => {
                eprintln!("{name}: {error:#}");
                failed.push(name.as_str());
            }
        }
    }
    ensure!(failed.is_empty(), "not copied whole: {}. The same command resumes", failed.join(", "));
    Ok(())
}

impl Job<'_> {
    fn run(&self) -> Result<String> {
        let (start, count) = (Instant::now(), self.from.count()?);
        let Some((note, meta)) = self.prepare(count)? else {
            let held = self.to.count()?;
            ensure!(
                held == count,
                "it exists with {held} documents, and the original has {count}: delete it to copy it"
            );
            return Ok(format!("it exists, and both clusters count {count} documents; nothing was copied"));
        };
        let (slices, earlier) = (note.slices, note.done.len());
        let note = Mutex::new(note);
        let copied = self.copy(count, &note, &meta)?;

        let (count, held) = (self.from.count()?, self.to.count()?);
        if held != count {
            let mut note = note.lock();
            note.done.clear();
            self.put_meta(noted(&meta, &note))?;
            bail!(
                "it has {held} documents, and the original has {count}. Stop the writes to the original and copy again; \
                 if they deleted documents, delete this index first"
            );
        }
        self.add_aliases()?;
        self.put_meta(meta)?;
        let resumed = if earlier > 0 { format!(", after {earlier} of {slices} slices earlier") } else { String::new() };
        let seconds = start.elapsed().as_secs_f64();
        Ok(format!("copied {copied} documents in {seconds:.1} s{resumed}; both clusters count {count}"))
    }

    /// The note of an index that is ready to be copied into, and the rest of its `_meta`. `None` if the index holds
    /// documents that no unfinished copy put there.
    fn prepare(&self, count: u64) -> Result<Option<(Note, Map<String, Value>)>> {
        let source =
            self.original["settings"]["index"]["uuid"].as_str().with_context(|| self.from.client.unreadable())?;
        let slices = count.div_ceil(self.options.copy.slice_size).clamp(1, MAX_SLICES) as u32;
        let fresh = Note { source: source.to_owned(), slices, done: BTreeSet::new() };
        let found = match self.to.client.json("GET", &path(self.name, "/_mapping"), &Value::Null) {
            Err(error) if status_of(&error) == Some(404) => {
                let meta = meta_of(self.original).0;
                self.create(noted(&meta, &fresh))?;
                return Ok(Some((fresh, meta)));
            }
            found => found?,
        };
        match meta_of(found.get(self.name).context("an alias has that name")?) {
            (meta, Some(note)) => {
                ensure!(note.source == source, "it is an unfinished copy of another index: delete it to start again");
                Ok(Some((note, meta)))
            }
            (_, None) if self.to.count()? > 0 => Ok(None),
            (meta, None) => self.put_meta(noted(&meta, &fresh)).map(|()| Some((fresh, meta))),
        }
    }

    fn create(&self, meta: Map<String, Value>) -> Result<()> {
        let kept = &self.original["mappings"]["_source"];
        ensure!(
            ["includes", "excludes"].iter().all(|list| kept[list].as_array().is_none_or(Vec::is_empty)),
            "its mapping leaves fields out of _source, so a copy would lack them; to copy the rest, create an empty \
             index of this name first"
        );
        let all = &self.original["settings"]["index"];
        let settings = Map::from_iter(SETTINGS.iter().filter_map(|&name| Some((name.into(), all.get(name)?.clone()))));
        let mut mappings = self.original["mappings"].as_object().cloned().unwrap_or_default();
        mappings.insert("_meta".into(), meta.into());
        let body = json!({"settings": {"index": settings}, "mappings": mappings});
        let created = self.to.client.json("PUT", &path(self.name, ""), &body).map(drop);
        created.context("cannot create it as the original is; an empty index that you create will be used as it is")
    }

    /// Copies the slices that are not done, and returns how many documents they had. One with a refusal stays undone.
    fn copy(&self, count: u64, note: &Mutex<Note>, meta: &Map<String, Value>) -> Result<u64> {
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
                if batch.bytes() >= self.options.bulk_size || at + 1 == hits.len() {
                    std::mem::take(&mut batch).write(self.to.client, self.name, &mut settle)?;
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
        let outcome = self.from.read(slices, self.options.pace.workers, write, finish);
        bar.finish_and_clear();
        let tally = tally.into_inner();
        tally.print_refusals("document", |_, _| false);
        outcome?;
        ensure!(tally.refused() == 0, "copied {} documents; {} refused", tally.indexed, tally.refused());
        Ok(tally.indexed)
    }

    /// They come last, so that no search through one finds half of the index.
    fn add_aliases(&self) -> Result<()> {
        for (alias, options) in self.original["aliases"].as_object().into_iter().flatten() {
            let added = self.to.client.json("PUT", &path(self.name, &format!("/_alias{}", path(alias, ""))), options);
            added.with_context(|| format!("its documents are copied, but not its alias [{alias}]"))?;
        }
        Ok(())
    }

    fn put_meta(&self, meta: Map<String, Value>) -> Result<()> {
        self.to.client.json("PUT", &path(self.name, "/_mapping"), &json!({"_meta": meta})).map(drop)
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
