//! The settings that say how indices are found, guarded, created and aged, and not what they hold.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use super::index::REPLICAS;
use super::{ClusterSettings, Domain, IndexSettings, Lookup, Setting};
use crate::placement::pool_for;
use crate::rollover::Conditions;
use crate::{Block, ClusterRecord, wildcard};

const fn flag(name: &'static str, default: &'static str) -> Setting {
    Setting { name, default, domain: Domain::Flag }
}

const HIDDEN: Setting = flag("index.hidden", "false");
const AUTO_EXPAND: Setting = Setting {
    name: "index.auto_expand_replicas",
    default: "false",
    domain: Domain::Passing(
        |text| text == "false" || replica_range(text).is_some(),
        "false, or a range such as 0-1 or 0-all",
    ),
};
const POLICY: Setting = Setting { name: "index.lifecycle.name", default: "", domain: Domain::Text };
const ROLLOVER_ALIAS: Setting = Setting { name: "index.lifecycle.rollover_alias", default: "", domain: Domain::Text };
const ORIGINATION_DATE: Setting = Setting {
    name: "index.lifecycle.origination_date",
    default: "-1",
    domain: Domain::Passing(|text| text == "-1" || text.parse::<u64>().is_ok(), "milliseconds since 1970"),
};
const PARSE_ORIGINATION_DATE: Setting = flag("index.lifecycle.parse_origination_date", "false");
const INDEXING_COMPLETE: Setting = flag("index.lifecycle.indexing_complete", "false");
const PREFER_POLICY: Setting = flag("index.lifecycle.prefer_ilm", "true");
const SKIP_POLICY: Setting = flag("index.lifecycle.skip", "false");

/// The date math that an index's name came from. No user sets it.
pub(super) const PROVIDED_NAME: &str = "index.provided_name";

pub(super) const OF_INDEX: &[&Setting] = &[
    &HIDDEN,
    &AUTO_EXPAND,
    &flag(Block::Read.setting(), "false"),
    &flag(Block::Write.setting(), "false"),
    &flag(Block::Metadata.setting(), "false"),
    &flag(Block::ReadOnly.setting(), "false"),
    &flag(Block::ReadOnlyAllowDelete.setting(), "false"),
    &POLICY,
    &ROLLOVER_ALIAS,
    &ORIGINATION_DATE,
    &PARSE_ORIGINATION_DATE,
    &INDEXING_COMPLETE,
    &PREFER_POLICY,
    &SKIP_POLICY,
];

const AUTO_CREATE: Setting = Setting { name: "action.auto_create_index", default: "true", domain: Domain::Text };
const REQUIRES_NAME: Setting = flag("action.destructive_requires_name", "false");
const BUILT_IN_TEMPLATES: Setting = flag("stack.templates.enabled", "true");
const POLICY_POLL: Setting = Setting { name: "indices.lifecycle.poll_interval", default: "10s", domain: Domain::Time };
const STREAM_POLL: Setting = Setting { name: "data_streams.lifecycle.poll_interval", ..POLICY_POLL };
const STREAM_ROLLOVER: Setting = Setting {
    name: "cluster.lifecycle.default.rollover",
    default: "max_age=auto,max_primary_shard_size=50gb,min_docs=1,max_primary_shard_docs=200000000",
    domain: Domain::Passing(
        |text| Conditions::parse_list(text, None).is_ok(),
        "conditions such as max_age=auto,min_docs=1",
    ),
};

pub(super) const OF_CLUSTER: &[&Setting] =
    &[&AUTO_CREATE, &REQUIRES_NAME, &BUILT_IN_TEMPLATES, &POLICY_POLL, &STREAM_POLL, &STREAM_ROLLOVER];

/// A shorter poll interval counts as this.
const MIN_POLL: Duration = Duration::from_millis(100);

fn replica_range(text: &str) -> Option<RangeInclusive<u32>> {
    const MOST: u32 = 1024;
    let (min, max) = text.split_once('-')?;
    let range = min.parse().ok()?..=if max == "all" { MOST } else { max.parse().ok()? };
    Some(range).filter(|range| !range.is_empty() && *range.end() <= MOST)
}

impl IndexSettings {
    /// Whether patterns pass over the index.
    pub fn is_hidden(&self) -> bool {
        self.flag(&HIDDEN)
    }

    pub fn has(&self, block: Block) -> bool {
        self.0.get(block.setting()).is_some_and(|text| text == "true")
    }

    pub fn provided_name(&self) -> Option<&str> {
        self.0.get(PROVIDED_NAME).map(String::as_str)
    }

    pub fn set_provided_name(&mut self, name: &str) {
        self.0.insert(PROVIDED_NAME.to_owned(), name.to_owned());
    }

    /// The number of replicas that `auto_expand_replicas` asks for. Members that are down count, so that a restart
    /// drops no copy.
    pub fn fitting_replicas(&self, cluster: &ClusterRecord) -> Option<u32> {
        let range = replica_range(self.get(&AUTO_EXPAND)?)?;
        let pool = pool_for(cluster, self);
        let staying = cluster.staying().filter(|member| member.profile.pool == pool);
        let places = match cluster.copies_may_share_host {
            true => staying.count(),
            false => staying.map(|member| &member.profile.host).collect::<BTreeSet<_>>().len(),
        };
        Some((places.saturating_sub(1) as u32).clamp(*range.start(), *range.end()))
    }

    pub fn fit_replicas(&mut self, cluster: &ClusterRecord) {
        if let Some(replicas) = self.fitting_replicas(cluster) {
            self.0.insert(REPLICAS.name.to_owned(), replicas.to_string());
        }
    }

    /// The name of the index's lifecycle policy.
    pub fn policy(&self) -> Option<&str> {
        Some(self.text(&POLICY)).filter(|name| !name.is_empty())
    }

    pub fn rollover_alias(&self) -> Option<&str> {
        Some(self.text(&ROLLOVER_ALIAS)).filter(|name| !name.is_empty())
    }

    /// The time from which the index's age counts, if that is given.
    pub fn origination_ms(&self) -> Option<u64> {
        self.text(&ORIGINATION_DATE).parse().ok()
    }

    /// Whether the index's age counts from the date in its name.
    pub fn originates_by_name(&self) -> bool {
        self.flag(&PARSE_ORIGINATION_DATE)
    }

    /// Whether a policy passes over its rollover.
    pub fn is_indexing_complete(&self) -> bool {
        self.flag(&INDEXING_COMPLETE)
    }

    /// Whether a policy wins over the retention of the index's data stream.
    pub fn prefers_policy(&self) -> bool {
        self.flag(&PREFER_POLICY)
    }

    pub fn skips_policy(&self) -> bool {
        self.flag(&SKIP_POLICY)
    }
}

impl ClusterSettings {
    /// Whether a write may create `name`. Of a list of patterns, the first that matches decides.
    pub fn may_auto_create(&self, name: &str) -> bool {
        let list = self.text(&AUTO_CREATE);
        let verdict = |part: &str| {
            let pattern = part.strip_prefix(['+', '-']).unwrap_or(part);
            wildcard::matches(pattern, name).then(|| !part.starts_with('-'))
        };
        list.parse().unwrap_or_else(|_| list.split(',').map(str::trim).find_map(verdict).unwrap_or(false))
    }

    /// Whether deleting, closing, opening and blocking take no patterns.
    pub fn destruction_requires_name(&self) -> bool {
        self.flag(&REQUIRES_NAME)
    }

    pub fn has_built_in_templates(&self) -> bool {
        self.flag(&BUILT_IN_TEMPLATES)
    }

    /// Policies and retention are looked after together, at the shorter interval of those that are set.
    pub fn lifecycle_poll_interval(&self) -> Duration {
        let set = [&POLICY_POLL, &STREAM_POLL].into_iter().filter(|it| self.get(it).is_some());
        set.filter_map(|it| self.time(it)).min().or_else(|| self.time(&POLICY_POLL)).unwrap_or_default().max(MIN_POLL)
    }

    /// When a data stream with this `retention` rolls over.
    pub fn stream_rollover(&self, retention: Option<Duration>) -> Conditions {
        Conditions::parse_list(self.text(&STREAM_ROLLOVER), retention).expect("checked when it was set")
    }
}
