//! What an index's `settings` set.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Changes, Domain, Setting, Values};
use crate::{Failure, IndexDefaults, Kind};

const SHARDS: Setting =
    Setting { name: "index.number_of_shards", default: "1", domain: Domain::Count { min: 1, max: 1024 } };
const REPLICAS: Setting =
    Setting { name: "index.number_of_replicas", default: "0", domain: Domain::Count { min: 0, max: 1024 } };
const REFRESH_INTERVAL: Setting =
    Setting { name: "index.refresh_interval", default: "1s", domain: Domain::TimeOrNever };
const MAX_RESULT_WINDOW: Setting =
    Setting { name: "index.max_result_window", default: "10000", domain: Domain::at_least(1) };
const MAX_INNER_RESULT_WINDOW: Setting =
    Setting { name: "index.max_inner_result_window", default: "100", domain: Domain::at_least(1) };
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

const KNOWN: &[&Setting] = &[
    &SHARDS,
    &REPLICAS,
    &REFRESH_INTERVAL,
    &MAX_RESULT_WINDOW,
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
pub struct IndexSettings(Values);

impl IndexSettings {
    /// The settings of a new index.
    pub fn new(defaults: IndexDefaults, changes: &Changes) -> Result<Self, Failure> {
        Self::default().with(defaults, changes)
    }

    /// The settings of an existing index after `changes`.
    pub fn changed(&self, defaults: IndexDefaults, changes: &Changes) -> Result<Self, Failure> {
        if changes.iter().any(|(name, _)| qualified(name) == SHARDS.name) {
            let reason = format!("the setting [{}] is final: it can only be set when an index is created", SHARDS.name);
            return Err(Kind::IllegalArgument.because(reason));
        }
        self.clone().with(IndexDefaults { shards: self.number_of_shards(), ..defaults }, changes)
    }

    fn with(mut self, defaults: IndexDefaults, changes: &Changes) -> Result<Self, Failure> {
        let changes = changes.iter().map(|(name, value)| (qualified(name), value.clone())).collect();
        super::apply(KNOWN, &mut self.0, &changes)?;
        self.0.entry(SHARDS.name.to_owned()).or_insert_with(|| defaults.shards.to_string());
        self.0.entry(REPLICAS.name.to_owned()).or_insert_with(|| defaults.replicas.to_string());
        Ok(self)
    }

    pub fn defaults() -> Values {
        super::defaults(KNOWN)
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
        !self.0.contains_key(REFRESH_INTERVAL.name)
    }

    pub fn max_result_window(&self) -> u32 {
        self.count(&MAX_RESULT_WINDOW)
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

    fn count(&self, setting: &Setting) -> u32 {
        setting.count(self.0.get(setting.name))
    }

    fn time(&self, setting: &Setting) -> Option<Duration> {
        setting.time(self.0.get(setting.name))
    }
}

fn qualified(name: &str) -> String {
    format!("index.{}", name.strip_prefix("index.").unwrap_or(name))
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
