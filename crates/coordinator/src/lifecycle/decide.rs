//! Says where an index stands in its policy, and so what comes next for it. There is no I/O and no clock here.
//!
//! Nothing is remembered but what the state holds: the catalog says whether an index has rolled over, and its record
//! which other actions have run. So any node can decide, at any time, and decide again within a swap.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

use model::lifecycle::Phase;
use model::settings::IndexSettings;
use model::{IndexRecord, Section, State, Stream};

use super::policy::{Action, Definition, Policy, Stage, Work};
use crate::date_math::day_in_name;
use crate::template::BUILT_IN_POLICIES;

/// What looks after an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manager {
    Policy,
    /// That of its data stream.
    Retention,
}

impl Manager {
    /// That of an index with these settings, in this stream or in none.
    pub fn of(settings: &IndexSettings, stream: Option<&Stream>) -> Option<Self> {
        let is_retained = stream.and_then(|stream| stream.retention.as_ref()).is_some_and(|it| it.enabled);
        match settings.policy() {
            Some(_) if settings.prefers_policy() || !is_retained => Some(Self::Policy),
            _ => is_retained.then_some(Self::Retention),
        }
    }
}

/// One state, arranged so that deciding for an index takes a few lookups.
pub(super) struct Scene<'a> {
    state: &'a State,
    policies: BTreeMap<&'a str, Policy>,
    /// By the name of each stream that has one.
    retentions: HashMap<&'a str, Policy>,
    /// By the name of each backing index.
    streams: HashMap<&'a str, (&'a str, &'a Stream)>,
    /// The indices that a stream writes to, or an alias by `is_write_index`, each with the name of that.
    writers: HashMap<&'a str, &'a str>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Position {
    pub(super) manager: Manager,
    /// The time from which the index's age counts.
    pub(super) origin_ms: u64,
    /// The last phase that it has reached, and the time from which it could.
    pub(super) phase: Option<(Phase, u64)>,
    pub(super) next: Next,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Next {
    /// Until the index is old enough for another phase, if there is one.
    Rest,
    Run(Step),
    /// The action must wait while the alias or stream with this name writes to the index.
    Held(&'static str, String),
    /// Nothing happens until a person mends this.
    Stuck {
        action: Option<&'static str>,
        reason: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Step {
    pub(super) phase: Phase,
    pub(super) action: Action,
    /// The alias or stream that writes to the index. A rollover has one.
    pub(super) writer: Option<String>,
}

impl<'a> Scene<'a> {
    /// A policy that this release cannot read counts as missing.
    pub(super) fn new(state: &'a State) -> Self {
        let built_in = BUILT_IN_POLICIES.into_iter().filter(|name| state.definition(Section::Policy, name).is_none());
        let built_in = built_in.map(|name| (name, Ok(Definition::built_in())));
        let stored = state.definitions(Section::Policy).map(|it| (it.name, Definition::parse(it.json)));
        let policies = built_in.chain(stored).filter_map(|(name, it)| Some((name, Policy::new(&it.ok()?).ok()?)));
        let written = state.catalog.alias_pairs().filter(|(.., alias)| alias.is_write_index == Some(true));
        let mut scene = Self {
            state,
            policies: policies.collect(),
            retentions: HashMap::new(),
            streams: HashMap::new(),
            writers: written.map(|(alias, index, _)| (index, alias)).collect(),
        };
        for (name, stream) in &state.catalog.streams {
            scene.streams.extend(stream.indices().iter().map(|index| (index.as_str(), (name.as_str(), stream))));
            scene.writers.insert(stream.write_index(), name);
            if let Some(period) = stream.retention.as_ref().map(|retention| retention.period()) {
                scene
                    .retentions
                    .insert(name, Policy::of_retention(state.cluster.settings.stream_rollover(period), period));
            }
        }
        scene
    }

    /// The step that may be taken for an index now. A rollover still depends on its conditions.
    pub(super) fn due(&self, index: &IndexRecord, now_ms: u64) -> Option<Step> {
        let Position { manager, next: Next::Run(step), .. } = self.position(index, now_ms)? else { return None };
        let is_paused =
            manager == Manager::Policy && (self.state.catalog.policies_stopped || index.settings.skips_policy());
        (!is_paused).then_some(step)
    }

    /// `None` if nothing looks after the index.
    pub(super) fn position(&self, index: &IndexRecord, now_ms: u64) -> Option<Position> {
        let stream = self.streams.get(index.name.as_str());
        let manager = Manager::of(&index.settings, stream.map(|&(_, stream)| stream))?;
        let policy = match manager {
            Manager::Policy => self.policies.get(index.settings.policy()?),
            Manager::Retention => self.retentions.get(stream?.0),
        };
        let origin_ms = self.origin_ms(index);
        let stuck = |reason| (None, Next::Stuck { action: None, reason });
        let (phase, next) = match (policy, origin_ms) {
            (Some(policy), Some(origin_ms)) => self.follow(policy, index, origin_ms, now_ms),
            (None, _) => stuck(format!("policy [{}] does not exist", index.settings.policy()?)),
            (_, None) => {
                stuck("[index.lifecycle.parse_origination_date] needs a name that ends in -yyyy.MM.dd".to_owned())
            }
        };
        Some(Position { manager, origin_ms: origin_ms.unwrap_or(index.created_ms), phase, next })
    }

    fn origin_ms(&self, index: &IndexRecord) -> Option<u64> {
        match index.settings.origination_ms() {
            None if index.settings.originates_by_name() => day_in_name(&index.name),
            given => given.or(self.rolled_ms(index)).or(Some(index.created_ms)),
        }
    }

    fn rolled_ms(&self, index: &IndexRecord) -> Option<u64> {
        self.state.catalog.rolled_over.get(&index.id).copied()
    }

    fn follow(
        &self,
        policy: &Policy,
        index: &IndexRecord,
        origin_ms: u64,
        now_ms: u64,
    ) -> (Option<(Phase, u64)>, Next) {
        let entered = index.progress.as_ref().map(|progress| progress.phase);
        let mut reached = None;
        for Stage { phase, min_age, actions } in policy.0.iter().filter(|stage| Some(stage.phase) >= entered) {
            let (phase, min_age_ms) = (*phase, min_age.as_millis() as u64);
            // A rollover starts the age anew, which must not send the index back. Only age ever lets it be deleted.
            let has_begun = phase != Phase::Delete
                && (entered == Some(phase) || phase == Phase::Hot && self.rolled_ms(index).is_some());
            if !has_begun && now_ms.saturating_sub(origin_ms) < min_age_ms {
                break;
            }
            reached = Some((
                phase,
                if phase == Phase::Hot { index.created_ms } else { origin_ms }.saturating_add(min_age_ms),
            ));
            if let Some(action) = actions.iter().find(|action| !self.is_done(index, phase, action)) {
                return (reached, self.next(index, phase, action));
            }
        }
        (reached.or(index.progress.as_ref().map(|progress| (progress.phase, progress.phase_ms))), Next::Rest)
    }

    fn is_done(&self, index: &IndexRecord, phase: Phase, action: &Action) -> bool {
        let name = index.name.as_str();
        match (&action.work, self.streams.get(name)) {
            (Work::Rollover(_), Some((_, stream))) => stream.write_index() != name,
            (Work::Rollover(_), None) => self.rolled_ms(index).is_some() || index.settings.is_indexing_complete(),
            _ => index.progress.as_ref().is_some_and(|it| it.phase == phase && it.done.contains(action.name)),
        }
    }

    fn next(&self, index: &IndexRecord, phase: Phase, action: &Action) -> Next {
        let run =
            |writer: Option<&str>| Next::Run(Step { phase, action: action.clone(), writer: writer.map(str::to_owned) });
        match (&action.work, self.writer(index)) {
            (Work::Rollover(_), _) => match self.rollover_target(index) {
                Ok(target) => run(Some(target)),
                Err(reason) => Next::Stuck { action: Some(action.name), reason },
            },
            (Work::ReadOnly | Work::ForceMerge { .. } | Work::Delete, Some(writer)) => {
                Next::Held(action.name, writer.to_owned())
            }
            _ => run(None),
        }
    }

    /// An alias that merely has no other index does not count, unless it is the one that rolls over.
    fn writer<'b>(&'b self, index: &'b IndexRecord) -> Option<&'b str> {
        self.writers.get(index.name.as_str()).copied().or_else(|| self.rollover_target(index).ok())
    }

    fn rollover_target<'b>(&'b self, index: &'b IndexRecord) -> Result<&'b str, String> {
        let name = index.name.as_str();
        let target = self.streams.get(name).map(|&(stream, _)| stream).or(index.settings.rollover_alias());
        let target = target.ok_or_else(|| {
            format!("setting [index.lifecycle.rollover_alias] for index [{name}] is empty or not defined")
        })?;
        match self.state.catalog.rolling_index(target) {
            Ok(written) if written == name => Ok(target),
            Ok(_) => Err(format!("index [{name}] is not the write index for [{target}]")),
            Err(failure) => Err(failure.reason),
        }
    }
}
