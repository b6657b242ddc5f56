//! Reads a lifecycle policy: phases, each with the age at which it begins and its actions in their fixed order.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use model::lifecycle::Phase;
use model::rollover::Conditions;
use model::settings::{Changes, IndexSettings};
use model::{Block, IndexDefaults, Kind, units};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Result;

/// The actions that exist, in the order in which a phase runs them, each with the phases that may have it.
const ACTIONS: [(&str, &[Phase]); 7] = {
    use Phase::{Cold, Delete, Hot, Warm};
    [
        ("set_priority", &[Hot, Warm, Cold]),
        ("rollover", &[Hot]),
        ("readonly", &[Hot, Warm, Cold]),
        ("allocate", &[Warm, Cold]),
        ("migrate", &[Warm, Cold]),
        ("forcemerge", &[Hot, Warm]),
        ("delete", &[Delete]),
    ]
};

/// A policy as the API takes and shows it, which is also how it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    pub phases: BTreeMap<Phase, PhaseDefinition>,
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    meta: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deprecated: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PhaseDefinition {
    #[serde(default = "at_once")]
    min_age: String,
    #[serde(default)]
    actions: Map<String, Value>,
}

fn at_once() -> String {
    "0ms".to_owned()
}

/// Its stages are in the order of their phases.
#[derive(Clone, Debug)]
pub(super) struct Policy(pub(super) Vec<Stage>);

#[derive(Clone, Debug)]
pub(super) struct Stage {
    pub(super) phase: Phase,
    pub(super) min_age: Duration,
    pub(super) actions: Vec<Action>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Action {
    pub(super) name: &'static str,
    pub(super) work: Work,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Work {
    Configure(Changes),
    Rollover(Conditions),
    ReadOnly,
    ForceMerge { max_segments: u32 },
    Delete,
}

impl Policy {
    pub(super) fn new(definition: &Definition) -> Result<Self> {
        let stages: Vec<_> =
            definition.phases.iter().map(|(&phase, it)| Stage::new(phase, it)).collect::<Result<_>>()?;
        let ages: Vec<_> = stages.iter().map(|stage| stage.min_age).filter(|age| !age.is_zero()).collect();
        if !ages.is_sorted() {
            return Err(
                Kind::IllegalArgument.because("the [min_age] of a phase must not be less than that of an earlier one")
            );
        }
        Ok(Self(stages))
    }

    /// What the retention of a data stream amounts to.
    pub(super) fn of_retention(rollover: Conditions, period: Option<Duration>) -> Self {
        let stage = |phase, min_age, name, work| Stage { phase, min_age, actions: vec![Action { name, work }] };
        let hot = stage(Phase::Hot, Duration::ZERO, "rollover", Work::Rollover(rollover));
        Self([hot].into_iter().chain(period.map(|age| stage(Phase::Delete, age, "delete", Work::Delete))).collect())
    }
}

impl Stage {
    fn new(phase: Phase, PhaseDefinition { min_age, actions: given }: &PhaseDefinition) -> Result<Self> {
        let refuse =
            |why: std::fmt::Arguments| Kind::IllegalArgument.because(format_args!("in the phase [{phase}]: {why}"));
        for name in given.keys() {
            match ACTIONS.iter().find(|(known, _)| known == name) {
                None => return Err(refuse(format_args!("Ostraca does not implement the action [{name}]"))),
                Some((_, phases)) if !phases.contains(&phase) => {
                    return Err(refuse(format_args!("the action [{name}] is not allowed here")));
                }
                Some(_) if phase == Phase::Hot && name != "set_priority" && !given.contains_key("rollover") => {
                    return Err(refuse(format_args!("the action [{name}] needs a [rollover] before it")));
                }
                Some(_) => {}
            }
        }
        let mut actions = Vec::new();
        // An index moves to the pool of its phase, unless the phase places it otherwise.
        let places =
            |allocate: &Value| FILTERS.iter().any(|it| allocate[it].as_object().is_some_and(|it| !it.is_empty()));
        let implied = json!({"enabled": !given.get("allocate").is_some_and(places)});
        for (name, phases) in ACTIONS {
            let options = given.get(name).or((name == "migrate" && phases.contains(&phase)).then_some(&implied));
            let work = options.map(|options| Work::new(phase, name, options)).transpose();
            let work = work.map_err(|why| refuse(format_args!("the action [{name}] is invalid: {why}")))?;
            actions.extend(work.flatten().map(|work| Action { name, work }));
        }
        let min_age = units::parse_time("min_age", min_age)?;
        let min_age = min_age.ok_or_else(|| refuse(format_args!("[min_age] must be a time of zero or more")))?;
        Ok(Self { phase, min_age, actions })
    }
}

const FILTERS: [&str; 3] = ["require", "include", "exclude"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Priority {
    priority: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Allocate {
    number_of_replicas: Option<u32>,
    total_shards_per_node: Option<i32>,
    require: BTreeMap<String, Option<String>>,
    include: BTreeMap<String, Option<String>>,
    exclude: BTreeMap<String, Option<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Migrate {
    enabled: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ForceMerge {
    max_num_segments: NonZeroU32,
    /// There is one codec.
    #[serde(rename = "index_codec")]
    _codec: Option<String>,
}

/// There are no searchable snapshots.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Delete {
    #[serde(rename = "delete_searchable_snapshot")]
    _snapshot: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

fn read<T: DeserializeOwned>(options: &Value) -> Result<T> {
    T::deserialize(options).map_err(|error| Kind::Parsing.because(error))
}

impl Work {
    /// `None` if there is nothing to do.
    fn new(phase: Phase, name: &str, options: &Value) -> Result<Option<Self>> {
        let set = |name: &str, value: Option<String>| vec![(format!("index.{name}"), value)];
        let work = match name {
            "set_priority" => {
                Self::configure(set("priority", read::<Priority>(options)?.priority.map(|it| it.to_string())))?
            }
            "rollover" => Self::rollover(&read(options)?)?,
            "readonly" => read(options).map(|Nothing {}| Self::ReadOnly)?,
            "allocate" => Self::configure(read::<Allocate>(options)?.changes())?,
            "migrate" if read::<Migrate>(options)?.enabled == Some(false) => return Ok(None),
            "migrate" => {
                let tiers = if phase == Phase::Cold { "data_cold,data_warm,data_hot" } else { "data_warm,data_hot" };
                Self::configure(set("routing.allocation.include._tier_preference", Some(tiers.to_owned())))?
            }
            "forcemerge" => Self::ForceMerge { max_segments: read::<ForceMerge>(options)?.max_num_segments.get() },
            _ => read(options).map(|Delete { .. }| Self::Delete)?,
        };
        Ok(Some(work))
    }

    fn configure(changes: Changes) -> Result<Self> {
        if changes.is_empty() {
            return Err(Kind::Validation.because("it changes nothing"));
        }
        IndexSettings::default().changed(IndexDefaults::ALONE, &changes).map(|_| Self::Configure(changes))
    }

    fn rollover(options: &Map<String, Value>) -> Result<Self> {
        match Conditions::parse(options)? {
            conditions if conditions.is_empty() => Err(Kind::Validation.because("it needs a max_* condition")),
            conditions => conditions.for_policy().map(Self::Rollover),
        }
    }

    /// The settings that it changes.
    pub(super) fn changes(&self) -> Changes {
        match self {
            Self::Configure(changes) => changes.clone(),
            Self::ReadOnly => Block::Write.change(true),
            Self::Rollover(_) | Self::ForceMerge { .. } | Self::Delete => Changes::new(),
        }
    }
}

impl Allocate {
    fn changes(self) -> Changes {
        let counts = [
            ("index.number_of_replicas", self.number_of_replicas.map(|count| count.to_string())),
            (
                "index.routing.allocation.total_shards_per_node",
                self.total_shards_per_node.map(|count| count.to_string()),
            ),
        ];
        let mut changes: Changes =
            counts.into_iter().filter_map(|(name, to)| Some((name.to_owned(), Some(to?)))).collect();
        for (kind, filter) in FILTERS.into_iter().zip([self.require, self.include, self.exclude]) {
            changes.extend(filter.into_iter().map(|(key, to)| (format!("index.routing.allocation.{kind}.{key}"), to)));
        }
        changes
    }
}

impl Definition {
    pub(super) fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(|error| Kind::Internal.because(error))
    }

    /// That of the built-in templates. It deletes nothing.
    pub(super) fn built_in() -> Self {
        let rollover = json!({"max_age": "30d", "max_primary_shard_size": "50gb"});
        let policy = json!({
            "phases": {"hot": {"actions": {"rollover": rollover}}},
            "_meta": {"managed": true, "description": "built into Ostraca"},
        });
        read(&policy).expect("the built-in policy is valid")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(phases: Value) -> Result<Policy> {
        Policy::new(&read(&json!({"phases": phases}))?)
    }

    #[test]
    fn phases_and_actions_run_in_their_fixed_order_whatever_the_order_given() {
        let policy = policy(json!({
            "delete": {"min_age": "9d", "actions": {"delete": {}}},
            "warm": {"min_age": "1d", "actions": {"forcemerge": {"max_num_segments": 1}, "readonly": {}}},
            "cold": {"actions": {"migrate": {"enabled": false}, "allocate": {"number_of_replicas": 0}}},
            "hot": {"actions": {"rollover": {"max_size": "50gb", "max_age": "30d"}, "set_priority": {"priority": 100}}},
        }));
        let names: Vec<_> = policy.unwrap().0.iter().flat_map(|stage| &stage.actions).map(|it| it.name).collect();
        assert_eq!(names, ["set_priority", "rollover", "readonly", "migrate", "forcemerge", "allocate", "delete"]);
    }

    #[test]
    fn what_cannot_run_is_refused_by_name() {
        for (phases, name) in [
            (json!({"warm": {"actions": {"shrink": {"number_of_shards": 1}}}}), "[shrink]"),
            (json!({"frozen": {"actions": {"searchable_snapshot": {}}}}), "[searchable_snapshot]"),
            (json!({"warm": {"actions": {"rollover": {"max_docs": 1}}}}), "[rollover]"),
            (json!({"hot": {"actions": {"readonly": {}}}}), "[readonly]"),
            (json!({"hot": {"actions": {"rollover": {}}}}), "max_*"),
            (json!({"hot": {"actions": {"rollover": {"max_pots": 1}}}}), "[max_pots]"),
            (json!({"warm": {"actions": {"forcemerge": {}}}}), "max_num_segments"),
            (json!({"warm": {"actions": {"allocate": {"exclude": {"rack": "a"}}}}}), "exclude.rack"),
            (json!({"delete": {"actions": {"delete": {"softly": true}}}}), "softly"),
            (json!({"warm": {"min_age": "2d"}, "delete": {"min_age": "1d"}}), "[min_age]"),
            (json!({"tepid": {}}), "tepid"),
        ] {
            let failure = policy(phases).unwrap_err();
            assert!(failure.reason.contains(name) && failure.kind.class().0 == 400, "{failure}");
        }
    }
}
