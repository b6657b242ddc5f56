//! Lifecycle policies, and the retention of data streams, which is a policy of two actions.
//!
//! `policy` reads one, `decide` says what is due for an index, and `runner` does it. Here they are put, listed,
//! deleted and explained.

mod decide;
mod policy;
mod runner;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use model::lifecycle::{Phase, Setback};
use model::{Access, IndexRecord, Kind, Section, State};

pub use self::decide::Manager;
use self::decide::{Next, Position, Scene};
use self::policy::Policy;
pub use self::policy::{Definition, PhaseDefinition};
use crate::template::BUILT_IN_POLICIES;
use crate::{Coordinator, Result, Target, name, now_ms};

pub struct Stored {
    pub definition: Definition,
    pub version: u64,
    pub modified_ms: u64,
}

/// The names of what has a policy.
pub struct Users {
    pub indices: Vec<String>,
    pub streams: Vec<String>,
    pub templates: Vec<String>,
}

/// Where an index stands.
pub struct Standing {
    pub manager: Manager,
    /// The time from which its age counts.
    pub origin_ms: u64,
    pub rolled_ms: Option<u64>,
    /// `None` before the first.
    pub phase: Option<Phase>,
    pub phase_ms: u64,
    pub step_ms: u64,
    /// `None` while the index rests.
    pub action: Option<&'static str>,
    pub obstacle: Option<Obstacle>,
}

pub enum Obstacle {
    /// The alias or data stream with this name still writes to the index.
    Written(String),
    Failed(Setback),
}

/// Every policy by name. A stored one takes the place of a built-in one.
pub fn policies(state: &State) -> Result<BTreeMap<&str, Stored>> {
    let built_in = BUILT_IN_POLICIES
        .map(|name| Ok((name, Stored { definition: Definition::built_in(), version: 1, modified_ms: 0 })));
    let stored =
        state.definitions(Section::Policy).map(|model::Definition { name, json, version, modified_ms, .. }| {
            Ok((name, Stored { definition: Definition::parse(json)?, version, modified_ms }))
        });
    built_in.into_iter().chain(stored).collect()
}

fn indices_using<'a>(state: &'a State, policy: &'a str) -> impl Iterator<Item = &'a String> {
    state.indices().filter(move |index| index.settings.policy() == Some(policy)).map(|index| &index.name)
}

impl Coordinator {
    pub fn check_policy(&self, name: &str, definition: &Definition) -> Result<()> {
        name::check_definition("policy", name)?;
        Policy::new(definition).map(drop)
    }

    /// Like the changes below, returns whether every member that is up has applied it.
    pub async fn put_policy(&self, name: &str, definition: &Definition) -> Result<bool> {
        self.check_policy(name, definition)?;
        let stored = serde_json::to_value(definition).map_err(|error| Kind::Internal.because(error))?;
        self.cluster.define(Section::Policy, name, &stored, |_| Ok(())).await
    }

    /// Deleting a policy that stands in for a built-in one brings that back.
    pub async fn delete_policy(&self, name: &str) -> Result<bool> {
        if self.cluster.fresh_state().await?.definition(Section::Policy, name).is_none() {
            return Err(match BUILT_IN_POLICIES.contains(&name) {
                true => {
                    Kind::IllegalArgument.because(format_args!("policy [{name}] is built in: put another in its place"))
                }
                false => Kind::NotFound.because(format_args!("Lifecycle policy not found: {name}")),
            });
        }
        let check = |state: &State| match indices_using(state, name).next() {
            Some(index) => Err(Kind::IllegalArgument.because(format_args!(
                "Cannot delete policy [{name}]. It is in use by one or more indices, such as [{index}]"
            ))),
            None => Ok(()),
        };
        self.cluster.undefine(Section::Policy, &[name.to_owned()], check).await
    }

    pub fn policy_users(&self, state: &State, policy: &str) -> Result<Users> {
        let templates = self.templates(state)?;
        let using = templates.using_policy(policy);
        let uses =
            |stream: &&String| templates.choose(stream).is_some_and(|chosen| using.contains(&chosen.name.as_str()));
        Ok(Users {
            indices: indices_using(state, policy).cloned().collect(),
            streams: state.catalog.streams.keys().filter(uses).cloned().collect(),
            templates: using.iter().map(|&name| name.to_owned()).collect(),
        })
    }

    /// Holds every policy, or lets them go on. The retention of data streams runs regardless.
    pub async fn stop_policies(&self, is_stopped: bool) -> Result<bool> {
        let set = |catalog: &mut model::Catalog| {
            catalog.policies_stopped = is_stopped;
            Ok(())
        };
        self.edit_catalog(set).await
    }

    /// Each index of a target, with its standing if something looks after it.
    pub async fn explain_lifecycle(&self, target: &Target) -> Result<Vec<(Arc<IndexRecord>, Option<Standing>)>> {
        let indices = self.resolve(target).await?;
        let (state, now_ms) = (self.cluster.state(), now_ms());
        let scene = Scene::new(&state);
        let explain = |index: Arc<IndexRecord>| {
            let standing = scene.position(&index, now_ms).map(|position| Standing::new(&state, &index, position));
            (index, standing)
        };
        Ok(indices.into_iter().map(explain).collect())
    }

    /// Forgets that a step failed. Each pass tries it again anyway.
    pub async fn retry_lifecycle(&self, target: &Target) -> Result<bool> {
        let explained = self.explain_lifecycle(target).await?;
        let has_failed = |standing: &Standing| matches!(standing.obstacle, Some(Obstacle::Failed(_)));
        if let Some((index, _)) = explained.iter().find(|(_, standing)| !standing.as_ref().is_some_and(has_failed)) {
            return Err(Kind::IllegalArgument.because(format_args!(
                "cannot retry an action for an index [{}] that has not encountered an error when running a Lifecycle Policy",
                index.name
            )));
        }
        let forget = |record: &mut IndexRecord| {
            record.progress.iter_mut().for_each(|progress| progress.setback = None);
            Ok(())
        };
        let mut acknowledged = true;
        for (index, _) in explained {
            acknowledged &= self.cluster.edit_index(index.id, forget).await?;
        }
        Ok(acknowledged)
    }

    /// Takes the policy off indices, with their progress. What its actions did stays.
    pub async fn remove_policy(&self, target: &Target) -> Result<bool> {
        let names = ["name", "rollover_alias", "indexing_complete", "skip"];
        let changes = names.map(|name| (format!("index.lifecycle.{name}"), None)).to_vec();
        let defaults = self.cluster.state().cluster.index_defaults;
        let remove = |record: &mut IndexRecord| {
            record.progress = None;
            record.configure(defaults, &changes)
        };
        let mut acknowledged = true;
        for index in self.resolve(&target.clone().to(Access::Alter)).await? {
            acknowledged &= self.cluster.edit_index(index.id, remove).await?;
        }
        Ok(acknowledged)
    }
}

impl Standing {
    fn new(state: &State, index: &IndexRecord, Position { manager, origin_ms, phase, next }: Position) -> Self {
        let (phase, due_ms) = phase.unzip();
        let progress = index.progress.as_ref().filter(|progress| Some(progress.phase) == phase);
        let rolled_ms = state.catalog.rolled_over.get(&index.id).copied();
        let phase_ms = progress.map(|progress| progress.phase_ms).or(due_ms).unwrap_or(0).max(index.created_ms);
        let step_ms = progress.map(|progress| progress.step_ms).max(rolled_ms).unwrap_or(0).max(phase_ms);
        let (action, obstacle) = match next {
            Next::Rest => (None, None),
            Next::Run(step) => {
                let setback = progress.and_then(|it| it.setback.clone()).filter(|it| it.action == step.action.name);
                (Some(step.action.name), setback.map(Obstacle::Failed))
            }
            Next::Held(action, writer) => (Some(action), Some(Obstacle::Written(writer))),
            Next::Stuck { action, reason } => {
                let kind = Kind::IllegalArgument.class().1.to_owned();
                (action, Some(Obstacle::Failed(Setback { action: action.unwrap_or("init").to_owned(), kind, reason })))
            }
        };
        Self { manager, origin_ms, rolled_ms, phase, phase_ms, step_ms, action, obstacle }
    }
}
