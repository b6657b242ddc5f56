//! What an index's `settings` set.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Changes, Domain, Lookup, Setting, Values, inert, management, slow_log};
use crate::{Failure, IndexDefaults, Kind};

const SHARDS: Setting =
    Setting { name: "index.number_of_shards", default: "1", domain: Domain::Count { min: 1, max: 1024 } };
pub(super) const REPLICAS: Setting =
    Setting { name: "index.number_of_replicas", default: "0", domain: Domain::Count { min: 0, max: 1024 } };
const REFRESH_INTERVAL: Setting =
    Setting { name: "index.refresh_interval", default: "1s", domain: Domain::TimeOrNever };
const MAX_RESULT_WINDOW: Setting =
    Setting { name: "index.max_result_window", default: "10000", domain: Domain::at_least(1) };
const MAX_INNER_RESULT_WINDOW: Setting =
    Setting { name: "index.max_inner_result_window", default: "100", domain: Domain::at_least(1) };
const MAX_RESCORE_WINDOW: Setting =
    Setting { name: "index.max_rescore_window", default: "10000", domain: Domain::at_least(1) };
const MAX_TERMS_COUNT: Setting =
    Setting { name: "index.max_terms_count", default: "65536", domain: Domain::at_least(1) };
const GC_DELETES: Setting = Setting { name: "index.gc_deletes", default: "60s", domain: Domain::Time };
const TOTAL_FIELDS: Setting =
    Setting { name: "index.mapping.total_fields.limit", default: "1000", domain: Domain::at_least(0) };
const DEPTH: Setting = Setting { name: "index.mapping.depth.limit", default: "20", domain: Domain::at_least(1) };
const NESTED_FIELDS: Setting =
    Setting { name: "index.mapping.nested_fields.limit", default: "50", domain: Domain::at_least(0) };
const NESTED_OBJECTS: Setting =
    Setting { name: "index.mapping.nested_objects.limit", default: "10000", domain: Domain::at_least(0) };
const NODE_LEFT_DELAY: Setting =
    Setting { name: "index.unassigned.node_left.delayed_timeout", default: "5m", domain: Domain::Time };
const COERCE: Setting = Setting { name: "index.mapping.coerce", default: "true", domain: Domain::Flag };
const IGNORE_MALFORMED: Setting =
    Setting { name: "index.mapping.ignore_malformed", default: "false", domain: Domain::Flag };
const MAX_NGRAM_DIFF: Setting = Setting { name: "index.max_ngram_diff", default: "1", domain: Domain::at_least(0) };
const MAX_SHINGLE_DIFF: Setting = Setting { name: "index.max_shingle_diff", default: "3", domain: Domain::at_least(0) };
const MAX_TOKEN_COUNT: Setting =
    Setting { name: "index.analyze.max_token_count", default: "10000", domain: Domain::Count { min: 1, max: 100_000 } };
const MAX_DOCVALUE_FIELDS: Setting =
    Setting { name: "index.max_docvalue_fields_search", default: "100", domain: Domain::at_least(0) };
const MAX_REGEX_LENGTH: Setting =
    Setting { name: "index.max_regex_length", default: "1000", domain: Domain::at_least(1) };
const MAX_ANALYZED_OFFSET: Setting =
    Setting { name: "index.highlight.max_analyzed_offset", default: "1000000", domain: Domain::at_least(1) };
const DEFAULT_PIPELINE: Setting = Setting { name: "index.default_pipeline", default: "_none", domain: Domain::Text };
const FINAL_PIPELINE: Setting = Setting { name: "index.final_pipeline", default: "_none", domain: Domain::Text };
const DEFAULT_FIELD: Setting = Setting { name: "index.query.default_field", default: "*", domain: Domain::List };

/// The settings under these have names of the user's choosing. The mapping checks them.
const ANALYSIS: &str = "index.analysis.";
const SIMILARITY: &str = "index.similarity.";

const KNOWN: &[&Setting] = &[
    &super::allocation::REQUIRED_POOL,
    &super::allocation::TIER_PREFERENCE,
    &COERCE,
    &IGNORE_MALFORMED,
    &MAX_NGRAM_DIFF,
    &MAX_SHINGLE_DIFF,
    &MAX_TOKEN_COUNT,
    &MAX_DOCVALUE_FIELDS,
    &MAX_REGEX_LENGTH,
    &MAX_ANALYZED_OFFSET,
    &DEFAULT_FIELD,
    &DEFAULT_PIPELINE,
    &FINAL_PIPELINE,
    &SHARDS,
    &REPLICAS,
    &REFRESH_INTERVAL,
    &MAX_RESULT_WINDOW,
    &MAX_RESCORE_WINDOW,
    &MAX_INNER_RESULT_WINDOW,
    &MAX_TERMS_COUNT,
    &GC_DELETES,
    &TOTAL_FIELDS,
    &DEPTH,
    &NESTED_FIELDS,
    &NESTED_OBJECTS,
    &NODE_LEFT_DELAY,
];

/// The `index.` at the start of a name may be left out in changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct IndexSettings(pub(super) Values);

impl IndexSettings {
    /// The settings of a new index.
    pub fn new(defaults: IndexDefaults, changes: &Changes) -> Result<Self, Failure> {
        Self::default().with(defaults, changes)
    }

    /// The settings of an existing index after `changes`.
    pub fn changed(&self, defaults: IndexDefaults, changes: &Changes) -> Result<Self, Failure> {
        self.changed_but(defaults, changes, |name| is_final(name) || is_static(name))
    }

    /// The same for a closed index, which may also change how it analyses and scores.
    pub(crate) fn changed_while_closed(&self, defaults: IndexDefaults, changes: &Changes) -> Result<Self, Failure> {
        self.changed_but(defaults, changes, is_final)
    }

    fn changed_but(
        &self,
        defaults: IndexDefaults,
        changes: &Changes,
        is_fixed: fn(&str) -> bool,
    ) -> Result<Self, Failure> {
        if let Some(name) = changes.iter().map(|(name, _)| Self::qualified(name)).find(|name| is_fixed(name)) {
            let why = if is_final(&name) {
                "final: it can only be set when an index is created"
            } else {
                "static: it can only be set when an index is created or closed"
            };
            return Err(Kind::IllegalArgument.because(format_args!("the setting [{name}] is {why}")));
        }
        let mut changed = self.clone().with(defaults, changes)?;
        changed.0.extend(self.0.clone().into_iter().filter(|(name, _)| is_fixed(name)));
        Ok(changed)
    }

    /// Whether the two agree on every setting that a mapping is built on.
    pub fn analyzes_like(&self, other: &Self) -> bool {
        let is_basic = |(name, _): &(&String, &String)| is_basic(name);
        self.0.iter().filter(is_basic).eq(other.0.iter().filter(is_basic))
    }

    /// The name of a setting with the `index.` at its start.
    pub fn qualified(name: &str) -> String {
        format!("index.{}", name.strip_prefix("index.").unwrap_or(name))
    }

    fn with(mut self, defaults: IndexDefaults, changes: &Changes) -> Result<Self, Failure> {
        let changes = changes.iter().map(|(name, value)| (Self::qualified(name), value.clone()));
        let is_open_ended = |name: &str| (is_grouped(name) || inert::is_in_family(name)) && !name.ends_with('*');
        let (open_ended, changes): (Changes, Changes) = changes.partition(|(name, _)| is_open_ended(name));
        super::apply(&[KNOWN, management::OF_INDEX, slow_log::KNOWN, inert::KNOWN].concat(), &mut self.0, &changes)?;
        for (name, value) in open_ended {
            match value {
                Some(text) => self.0.insert(name, text),
                None => self.0.remove(&name),
            };
        }
        self.0.entry(SHARDS.name.to_owned()).or_insert_with(|| defaults.shards.to_string());
        self.0.entry(REPLICAS.name.to_owned()).or_insert_with(|| defaults.replicas.to_string());
        Ok(self)
    }

    pub fn defaults() -> Values {
        super::defaults(&[KNOWN, management::OF_INDEX, slow_log::KNOWN].concat())
    }

    /// The values that were set, and always the numbers of shards and replicas.
    pub fn values(&self) -> &Values {
        &self.0
    }

    pub fn number_of_shards(&self) -> u32 {
        self.count(&SHARDS)
    }

    pub fn number_of_replicas(&self) -> u32 {
        self.count(&REPLICAS)
    }

    /// `None` when the index refreshes only on request.
    pub fn refresh_interval(&self) -> Option<Duration> {
        self.time(&REFRESH_INTERVAL).filter(|interval| !interval.is_zero())
    }

    /// Whether a shard that nobody searches may stop refreshing. Setting an interval turns that off.
    pub fn may_idle(&self) -> bool {
        self.get(&REFRESH_INTERVAL).is_none()
    }

    pub fn max_result_window(&self) -> u32 {
        self.count(&MAX_RESULT_WINDOW)
    }

    pub fn max_rescore_window(&self) -> u32 {
        self.count(&MAX_RESCORE_WINDOW)
    }

    pub fn max_inner_result_window(&self) -> u32 {
        self.count(&MAX_INNER_RESULT_WINDOW)
    }

    pub fn max_terms_count(&self) -> u32 {
        self.count(&MAX_TERMS_COUNT)
    }

    /// How long the version of a deleted document is remembered.
    pub fn gc_deletes(&self) -> Duration {
        self.time(&GC_DELETES).unwrap_or_default()
    }

    /// How long the copies on a node that is down wait for it before they are replaced.
    pub fn node_left_delay(&self) -> Duration {
        self.time(&NODE_LEFT_DELAY).unwrap_or_default()
    }

    pub fn total_fields_limit(&self) -> u32 {
        self.count(&TOTAL_FIELDS)
    }

    pub fn depth_limit(&self) -> u32 {
        self.count(&DEPTH)
    }

    pub fn nested_fields_limit(&self) -> u32 {
        self.count(&NESTED_FIELDS)
    }

    /// The most nested objects in one document.
    pub fn nested_objects_limit(&self) -> u32 {
        self.count(&NESTED_OBJECTS)
    }

    /// Whether a number may come as a string, in a field that does not say.
    pub fn coerces(&self) -> bool {
        self.flag(&COERCE)
    }

    pub fn ignores_malformed(&self) -> bool {
        self.flag(&IGNORE_MALFORMED)
    }

    pub fn max_ngram_diff(&self) -> u32 {
        self.count(&MAX_NGRAM_DIFF)
    }

    pub fn max_shingle_diff(&self) -> u32 {
        self.count(&MAX_SHINGLE_DIFF)
    }

    /// The most tokens that `_analyze` shows.
    pub fn max_token_count(&self) -> u32 {
        self.count(&MAX_TOKEN_COUNT)
    }

    pub fn max_docvalue_fields(&self) -> u32 {
        self.count(&MAX_DOCVALUE_FIELDS)
    }

    pub fn max_analyzed_offset(&self) -> u32 {
        self.count(&MAX_ANALYZED_OFFSET)
    }

    pub fn max_regex_length(&self) -> u32 {
        self.count(&MAX_REGEX_LENGTH)
    }

    /// The default and the final ingest pipeline.
    pub fn pipelines(&self) -> [Option<&str>; 2] {
        [&DEFAULT_PIPELINE, &FINAL_PIPELINE].map(|it| Some(self.text(it)).filter(|name| !["", "_none"].contains(name)))
    }

    /// The names and patterns of the fields that a query searches if it names none.
    pub fn default_fields(&self) -> Vec<String> {
        let text = self.text(&DEFAULT_FIELD);
        serde_json::from_str(text).unwrap_or_else(|_| text.split(',').map(|name| name.trim().to_owned()).collect())
    }

    /// By section and name, the options of each analyzer and each of their parts.
    pub fn analysis(&self) -> Map<String, Value> {
        self.group(ANALYSIS, 3)
    }

    /// By name, the options of each similarity.
    pub fn similarities(&self) -> Map<String, Value> {
        self.group(SIMILARITY, 2)
    }

    /// The value of the setting `name` as JSON. It is a string, unless it was given as an array.
    pub fn show(name: &str, text: &str) -> Value {
        let is_list = name == DEFAULT_FIELD.name
            || is_grouped(name) && !name.ends_with("pattern") && !name.ends_with("replacement");
        let items = is_list.then(|| serde_json::from_str::<Vec<Value>>(text).ok()).flatten();
        items.map_or_else(|| text.into(), Value::Array)
    }

    /// The settings under `prefix` as objects, `levels` deep. A value that is in the way of others wins.
    fn group(&self, prefix: &str, levels: usize) -> Map<String, Value> {
        let mut group = Map::new();
        for (name, text) in self.0.iter().filter(|(name, _)| name.starts_with(prefix)) {
            let mut parts: Vec<_> = name[prefix.len()..].splitn(levels, '.').collect();
            let key = parts.pop().unwrap_or_default();
            let object = parts.into_iter().try_fold(&mut group, |object, part| {
                object.entry(part).or_insert_with(|| Map::new().into()).as_object_mut()
            });
            if let Some(object) = object {
                object.insert(key.to_owned(), Self::show(name, text));
            }
        }
        group
    }
}

impl Lookup for IndexSettings {
    fn get(&self, setting: &Setting) -> Option<&str> {
        self.0.get(setting.name).map(String::as_str)
    }
}

fn is_grouped(name: &str) -> bool {
    name.starts_with(ANALYSIS) || name.starts_with(SIMILARITY)
}

fn is_final(name: &str) -> bool {
    [SHARDS.name, management::PROVIDED_NAME].contains(&name)
}

/// The mapping is built on these.
fn is_basic(name: &str) -> bool {
    is_grouped(name) || [COERCE.name, IGNORE_MALFORMED.name].contains(&name)
}

fn is_static(name: &str) -> bool {
    is_basic(name) || name == inert::CODEC.name
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::settings::flatten;

    #[test]
    fn the_number_of_shards_never_changes() {
        let defaults = IndexDefaults::CLUSTER;
        let settings = IndexSettings::new(defaults, &flatten(&json!({"number_of_shards": 2})).unwrap()).unwrap();
        assert_eq!((settings.number_of_shards(), settings.number_of_replicas()), (2, 1));

        assert!(settings.changed(defaults, &flatten(&json!({"index": {"number_of_shards": 3}})).unwrap()).is_err());
        let reset = settings.changed(defaults, &flatten(&json!({"index.*": null})).unwrap()).unwrap();
        assert_eq!(reset.number_of_shards(), 2);
    }
}
