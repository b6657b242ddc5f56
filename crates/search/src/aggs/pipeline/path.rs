//! A `buckets_path`: checked against the request once, and then followed through the reply.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::aggs::kinds::Layout;
use crate::aggs::path::Element;
use crate::aggs::reply::{self, Level};
use crate::aggs::{Aggregations, Result};
use crate::options::Options;

type Object = Map<String, Value>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Path {
    steps: Vec<Step>,
    end: End,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Step {
    /// To the result of the aggregation with this name.
    Into(String),
    /// To its bucket with this key.
    Bucket(String),
    /// To each of its buckets.
    Each,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum End {
    Count,
    Key,
    BucketCount,
    /// To the number at this JSON pointer.
    Value(String),
}

/// What becomes of a bucket that is empty, or has no number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Gaps {
    Skip,
    InsertZeros,
    /// Skips only if there is no number.
    KeepValues,
}

impl Gaps {
    pub(super) fn parse(options: &mut Options) -> Result<Self> {
        let policies = [("skip", Self::Skip), ("insert_zeros", Self::InsertZeros), ("keep_values", Self::KeepValues)];
        Ok(options.choice("gap_policy", &policies)?.unwrap_or(Self::Skip))
    }
}

impl Path {
    pub(super) fn parse(text: &str, level: &Aggregations) -> Option<Self> {
        let ending = |end| Some(Self { steps: Vec::new(), end });
        match text {
            "_count" => return ending(End::Count),
            "_key" => return ending(End::Key),
            _ => {}
        }
        let collected = |name: &str| level.collected.iter().find(|each| each.name == name);
        let pipeline = |name: &str| level.pipelines.iter().find(|each| each.name == name);
        let Element { name, key, rest } =
            Element::first(text, |name| collected(name).is_some() || pipeline(name).is_some())?;
        let below = |text| Self::parse(text, &collected(name)?.children);
        let definition = collected(name).map(|each| each.kind.definition());
        let path = match (definition.map_or(Layout::Metric, |it| it.layout()), key.zip(rest), key.or(rest)) {
            (Layout::Metric, None, key) => ending(End::Value(match definition {
                Some(definition) => definition.pointer(key)?,
                None => pipeline(name)?.pointer(key)?,
            }))?,
            (Layout::Single, None, Some(rest)) => {
                below(rest).filter(|path| path.end != End::Key || !path.steps.is_empty())?
            }
            (Layout::Metric | Layout::Single, ..) | (_, None, None) => return None,
            (_, None, Some("_bucket_count")) => ending(End::BucketCount)?,
            (_, None, Some(rest)) => below(rest)?.after(Step::Each),
            (_, Some((key, rest)), _) => {
                below(rest)?.after(Step::Bucket(key.strip_prefix('\'')?.strip_suffix('\'')?.into()))
            }
        };
        Some(path.after(Step::Into(name.into())))
    }

    fn after(mut self, step: Step) -> Self {
        self.steps.insert(0, step);
        self
    }

    /// How many lists of buckets it passes through whole.
    pub(super) fn lists(&self) -> usize {
        self.steps.iter().filter(|step| **step == Step::Each).count()
    }

    pub(super) fn starts_at(&self, name: &str) -> bool {
        matches!(self.steps.first(), Some(Step::Into(first)) if first == name)
    }

    pub(super) fn is_key(&self) -> bool {
        self.steps.is_empty() && self.end == End::Key
    }

    /// The number in one bucket: NaN for a gap, and `None` if the bucket lacks the aggregation.
    pub(super) fn read(&self, bucket: &Value, gaps: Gaps, level: Level) -> Option<f64> {
        self.read_from(&self.steps, bucket, gaps, level)
    }

    /// The name and the number of each bucket that has one, in the list that the path passes through.
    pub(super) fn read_each(&self, results: &Object, gaps: Gaps, level: Level) -> Vec<(String, f64)> {
        let each = self.steps.iter().position(|step| *step == Step::Each).unwrap_or_default();
        let (to_list, within) = (&self.steps[..each], &self.steps[each + 1..]);
        let buckets = follow(to_list, results, level).into_iter().flat_map(named_buckets);
        let numbers = buckets.filter_map(|(name, bucket)| Some((name, self.read_from(within, bucket, gaps, level)?)));
        numbers.filter(|(_, number)| !number.is_nan()).collect()
    }

    fn read_from(&self, steps: &[Step], bucket: &Value, gaps: Gaps, level: Level) -> Option<f64> {
        let found = if steps.is_empty() { bucket } else { follow(steps, bucket.as_object()?, level)? };
        let number = match &self.end {
            End::Count => found["doc_count"].as_f64(),
            End::Key => found["key"].as_f64(),
            End::BucketCount => Some(named_buckets(found).count() as f64),
            End::Value(pointer) => found.pointer(pointer).and_then(Value::as_f64),
        };
        let is_own_count = steps.is_empty() && self.end == End::Count;
        let is_empty = bucket["doc_count"] == 0 && !is_own_count && gaps != Gaps::KeepValues;
        Some(number.filter(|_| !is_empty).unwrap_or(if gaps == Gaps::InsertZeros { 0.0 } else { f64::NAN }))
    }
}

/// Takes `steps`, of which there is at least one.
fn follow<'a>(steps: &[Step], start: &'a Object, level: Level) -> Option<&'a Value> {
    steps.iter().try_fold(None, |at: Option<&'a Value>, step| match step {
        Step::Into(name) => level.result(at.map_or(Some(start), Value::as_object)?, name).map(Some),
        Step::Bucket(key) => named_buckets(at?).find(|(name, _)| name == key).map(|(_, bucket)| Some(bucket)),
        Step::Each => None,
    })?
}

/// The buckets of a result, each with its key as text.
fn named_buckets(result: &Value) -> impl Iterator<Item = (String, &Value)> {
    let keyed = result["buckets"].as_object().into_iter().flatten().map(|(name, bucket)| (name.clone(), bucket));
    let listed = result["buckets"].as_array().into_iter().flatten().enumerate().map(|(place, bucket)| {
        (bucket.get("key_as_string").or(bucket.get("key")).map_or_else(|| place.to_string(), text_of), bucket)
    });
    keyed.chain(listed)
}

fn text_of(key: &Value) -> String {
    match key {
        Value::String(text) => text.clone(),
        Value::Object(members) => {
            let members: Vec<_> = members.iter().map(|(name, key)| format!("{name}={}", text_of(key))).collect();
            format!("{{{}}}", members.join(", "))
        }
        _ => reply::name_of(key),
    }
}
