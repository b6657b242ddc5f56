//! Runs a pipeline on sample documents, and describes what became of each.

use model::{Failure, Kind};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::Result;
use crate::document::{Document, Metadata, Moment, is_metadata};
use crate::pipeline::{Pipeline, Step};
use crate::run::{Event, Fate, Pipelines, Run};

/// A verbose reply holds a document once for each processor.
const MAX_REPLY_BYTES: usize = 64 << 20;

/// Hits of a search may be given as they are, so other keys are passed over.
#[derive(Deserialize)]
struct Sample<'a> {
    #[serde(borrow)]
    _source: &'a RawValue,
    _index: Option<Value>,
    _id: Option<Value>,
    _routing: Option<Value>,
    _version: Option<u64>,
    _version_type: Option<String>,
    _if_seq_no: Option<u64>,
    _if_primary_term: Option<u64>,
}

/// The reply, as JSON, for the array `docs`.
pub fn simulate(
    (name, pipeline): (&str, &Pipeline),
    docs: &RawValue,
    is_verbose: bool,
    pipelines: &dyn Pipelines,
    now: &Moment,
) -> Result<Vec<u8>> {
    let samples: Vec<Sample> = serde_json::from_str(docs.get())
        .map_err(|error| Kind::Parsing.because(format_args!("cannot read [docs]: {error}")))?;
    if samples.is_empty() {
        return Err(Kind::IllegalArgument.because("must specify at least one document in [docs]"));
    }
    let mut out = Vec::from(r#"{"docs":["#);
    for sample in samples {
        let mut document = sample.document(now)?;
        if is_verbose {
            trace(name, pipeline, &mut document, pipelines, &mut out);
        } else {
            match Run::new(pipelines).through(name, pipeline, &mut document) {
                Ok(Fate::Dropped) => out.extend(b"null"),
                Ok(Fate::Kept | Fate::Rerouted) => write(json!({}), Some(&document), &mut out),
                Err(failure) => write(error(&failure), None, &mut out),
            }
        }
        out.push(b',');
        if out.len() > MAX_REPLY_BYTES {
            let reason = format!("the reply would pass {} MB: simulate fewer documents", MAX_REPLY_BYTES >> 20);
            return Err(Kind::TooLarge.because(reason));
        }
    }
    close(&mut out);
    Ok(out)
}

impl Sample<'_> {
    fn document(self, now: &Moment) -> Result<Document> {
        let text = |value: Option<Value>| Some(mapping::scalar_text(&value?)?.into_owned());
        let metadata = Metadata {
            index: text(self._index).unwrap_or("_index".into()),
            id: text(self._id).or(Some("_id".into())),
            routing: text(self._routing),
            version: self._version,
            version_type: self._version_type,
            if_seq_no: self._if_seq_no,
            if_primary_term: self._if_primary_term,
            dynamic_templates: Vec::new(),
        };
        Document::new(self._source.get().as_bytes(), metadata, now)
    }
}

fn trace(name: &str, pipeline: &Pipeline, document: &mut Document, pipelines: &dyn Pipelines, out: &mut Vec<u8>) {
    out.extend(br#"{"processor_results":["#);
    let mut watcher = |step: &Step, event: Event| {
        if out.len() <= MAX_REPLY_BYTES {
            write_step(step, &event, out);
            out.push(b',');
        }
    };
    let mut run = Run::new(pipelines);
    run.watcher = Some(&mut watcher);
    // The processor that failed has been shown.
    drop(run.through(name, pipeline, document));
    close(out);
}

fn write_step(step: &Step, event: &Event, out: &mut Vec<u8>) {
    let (status, mut members, document) = match *event {
        Event::Skipped => ("skipped", json!({}), None),
        Event::Entered => ("success", json!({}), None),
        Event::Done(document) => ("success", json!({}), Some(document)),
        Event::Dropped => ("dropped", json!({}), None),
        Event::Ignored(failure, document) => {
            ("error_ignored", json!({"ignored_error": error(failure)}), Some(document))
        }
        Event::Failed(failure) => ("error", error(failure), None),
    };
    (members["processor_type"], members["status"]) = (step.kind.as_str().into(), status.into());
    for (key, text) in [("description", &step.description), ("tag", &step.tag)] {
        if let Some(text) = text {
            members[key] = text.as_str().into();
        }
    }
    if let Some((_, source)) = &step.condition {
        members["if"] = json!({"condition": source, "result": !matches!(event, Event::Skipped)});
    }
    write(members, document, out);
}

/// Writes an object, with a document as its member `doc`.
fn write(members: Value, document: Option<&Document>, out: &mut Vec<u8>) {
    let Some(document) = document else { return out.extend(members.to_string().bytes()) };
    let metadata = document.entries().filter(|(key, value)| is_metadata(key) && !value.is_null());
    let mut doc: Value = metadata.map(|(key, value)| (key, document.print(value))).collect();
    doc["_ingest"] = document.ingest.clone();
    open(&members, "doc", out);
    open(&doc, "_source", out);
    out.extend(document.source());
    out.extend(b"}}");
}

/// Writes an object up to the value of one more member.
fn open(object: &Value, key: &str, out: &mut Vec<u8>) {
    out.extend(object.to_string().bytes());
    out.pop();
    out.extend((out.last() != Some(&b'{')).then_some(b','));
    out.extend(format!(r#""{key}":"#).bytes());
}

/// Ends an array whose items are each followed by a comma, and the object around it.
fn close(out: &mut Vec<u8>) {
    out.pop_if(|last| *last == b',');
    out.extend(b"]}");
}

fn error(Failure { kind, reason }: &Failure) -> Value {
    let (_, name) = kind.class();
    json!({"error": {"root_cause": [{"type": name, "reason": reason}], "type": name, "reason": reason}})
}
