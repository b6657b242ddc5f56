//! What `_cluster/settings` sets.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Changes, Domain, Lookup, Setting, Values, allocation, management};
use crate::Failure;

const MAX_OPEN_SCROLLS: Setting =
    Setting { name: "search.max_open_scroll_context", default: "500", domain: Domain::at_least(0) };
const MAX_OPEN_PITS: Setting =
    Setting { name: "search.max_open_pit_context", default: "10000", domain: Domain::at_least(0) };
const MAX_KEEP_ALIVE: Setting = Setting { name: "search.max_keep_alive", default: "24h", domain: Domain::Time };
const MAX_BUCKETS: Setting = Setting { name: "search.max_buckets", default: "65535", domain: Domain::at_least(0) };
const MAX_SHARDS_PER_NODE: Setting =
    Setting { name: "cluster.max_shards_per_node", default: "1000", domain: Domain::at_least(1) };
const RECOVERY_RATE: Setting =
    Setting { name: "indices.recovery.max_bytes_per_sec", default: "125mb", domain: Domain::Bytes };
const SCRUB_RATE: Setting = Setting { name: "indices.scrub.max_bytes_per_sec", default: "4mb", domain: Domain::Bytes };

const KNOWN: &[&Setting] = &[
    &allocation::CONCURRENT_REBALANCE,
    &allocation::CONCURRENT_RECOVERIES,
    &allocation::THRESHOLD_ENABLED,
    &allocation::LOW,
    &allocation::HIGH,
    &allocation::FLOOD,
    &allocation::LOW_HEADROOM,
    &allocation::HIGH_HEADROOM,
    &allocation::FLOOD_HEADROOM,
    &MAX_OPEN_SCROLLS,
    &MAX_OPEN_PITS,
    &MAX_KEEP_ALIVE,
    &MAX_BUCKETS,
    &MAX_SHARDS_PER_NODE,
    &RECOVERY_RATE,
    &SCRUB_RATE,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Persistent,
    /// Overrides a persistent value. It is stored like one, so it also outlasts a restart.
    Transient,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClusterSettings {
    persistent: Values,
    transient: Values,
}

impl ClusterSettings {
    pub fn defaults() -> Values {
        super::defaults(&[KNOWN, management::OF_CLUSTER].concat())
    }

    pub fn values(&self, scope: Scope) -> &Values {
        match scope {
            Scope::Persistent => &self.persistent,
            Scope::Transient => &self.transient,
        }
    }

    pub fn changed(mut self, scope: Scope, changes: &Changes) -> Result<Self, Failure> {
        let values = match scope {
            Scope::Persistent => &mut self.persistent,
            Scope::Transient => &mut self.transient,
        };
        super::apply(&[KNOWN, management::OF_CLUSTER].concat(), values, changes)?;
        self.check_watermarks()?;
        Ok(self)
    }

    pub fn max_open_scroll_context(&self) -> u32 {
        self.count(&MAX_OPEN_SCROLLS)
    }

    pub fn max_open_pit_context(&self) -> u32 {
        self.count(&MAX_OPEN_PITS)
    }

    pub fn max_keep_alive(&self) -> Duration {
        self.time(&MAX_KEEP_ALIVE).unwrap_or_default()
    }

    pub fn max_buckets(&self) -> u32 {
        self.count(&MAX_BUCKETS)
    }

    pub fn max_shards_per_node(&self) -> u32 {
        self.count(&MAX_SHARDS_PER_NODE)
    }

    /// How many bytes a second a node may take in for the copies that it rebuilds. `None` for no limit.
    pub fn recovery_rate(&self) -> Option<u64> {
        Some(self.bytes(&RECOVERY_RATE)).filter(|&rate| rate > 0)
    }

    /// How many bytes a second a node reads to look for damage. `None` if it does not look.
    pub fn scrub_rate(&self) -> Option<u64> {
        Some(self.bytes(&SCRUB_RATE)).filter(|&rate| rate > 0)
    }
}

impl Lookup for ClusterSettings {
    fn get(&self, setting: &Setting) -> Option<&str> {
        self.transient.get(setting.name).or_else(|| self.persistent.get(setting.name)).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::settings::flatten;

    fn set(settings: ClusterSettings, scope: Scope, changes: Value) -> Result<ClusterSettings, Failure> {
        settings.changed(scope, &flatten(&changes)?)
    }

    #[test]
    fn a_transient_value_overrides_a_persistent_one_until_it_is_removed() {
        let settings = ClusterSettings::default();
        assert_eq!(settings.max_open_scroll_context(), 500);
        let settings = set(settings, Scope::Persistent, json!({"search.max_open_scroll_context": 2})).unwrap();
        let settings = set(settings, Scope::Transient, json!({"search": {"max_open_scroll_context": "3"}})).unwrap();
        assert_eq!(settings.max_open_scroll_context(), 3);
        let settings = set(settings, Scope::Transient, json!({"search.*": null})).unwrap();
        assert_eq!(settings.max_open_scroll_context(), 2);
    }

    #[test]
    fn a_bad_name_or_value_is_refused_by_name() {
        for (name, value) in
            [("search.max_scrolls", "1"), ("search.max_buckets", "-1"), ("search.max_keep_alive", "-1")]
        {
            let failure = set(ClusterSettings::default(), Scope::Persistent, json!({name: value})).unwrap_err();
            assert!(failure.reason.contains(name), "{failure}");
        }
    }
}
