//! The settings that an index gets only once it is whole: its pipelines, which its documents have passed already, and
//! its lifecycle, which must not act on half of them.
//!
//! A copy is as old as its original, for a policy. One that has yet to roll over is given no age, because that would
//! count from its creation even afterwards, and have its newest documents deleted early.

use anyhow::Result;
use serde_json::{Map, Value};

use super::flat;
use super::index::Job;
use crate::client::{path, segment};

pub(super) type Settings = Map<String, Value>;

const POLICY: &str = "index.lifecycle.name";
const ORIGIN: &str = "index.lifecycle.origination_date";
const COMPLETE: &str = "index.lifecycle.indexing_complete";
const ROLLOVER_ALIAS: &str = "index.lifecycle.rollover_alias";
const ORIGIN_IN_NAME: &str = "index.lifecycle.parse_origination_date";

/// These make something happen.
pub(super) const ACTIVE: [&str; 3] = ["index.default_pipeline", "index.final_pipeline", POLICY];
const PASSIVE: [&str; 6] =
    [ORIGIN, COMPLETE, ROLLOVER_ALIAS, ORIGIN_IN_NAME, "index.lifecycle.prefer_ilm", "index.lifecycle.skip"];

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Plain,
    /// With the index that it rolled over to, if it has.
    Backing {
        next: Option<&'a Value>,
    },
}

/// Those of an index, as `GET /{index}` describes it.
pub(super) fn of(index: &Value) -> Settings {
    let mut settings = flat(&index["settings"]);
    settings.retain(|name, _| ACTIVE.iter().chain(&PASSIVE).any(|held| held == name));
    settings
}

impl Job<'_> {
    /// `settings`, with what the original's lifecycle has come to.
    pub(super) fn aged(&self, mut settings: Settings) -> Result<Settings> {
        let own = of(self.original);
        let text = |name: &str| own.get(name).and_then(Value::as_str);
        let policy = text(POLICY).filter(|name| !name.is_empty());
        let explained = policy.map(|_| self.ends.from.look_up(&path(self.name, "/_ilm/explain"))).transpose()?;
        let standing = &explained.as_ref().unwrap_or(&Value::Null)["indices"][self.name];
        let has_rolled = match self.place {
            Place::Backing { next } => next.is_some(),
            Place::Plain => {
                let is_retired = |alias: &str| self.original["aliases"][alias]["is_write_index"] == false;
                let is_past_hot = match standing["phase"].as_str() {
                    Some("hot") => standing["action"] == "complete",
                    phase => phase.is_some_and(|phase| phase != "new"),
                };
                is_past_hot || text(COMPLETE) == Some("true") || text(ROLLOVER_ALIAS).is_some_and(is_retired)
            }
        };
        let origin = match (policy, self.place) {
            _ if text(ORIGIN).is_some_and(|it| it != "-1") || text(ORIGIN_IN_NAME) == Some("true") => None,
            (_, Place::Backing { next: Some(next) }) => flat(&next["settings"]).remove("index.creation_date"),
            (Some(policy), _) if has_rolled || !self.rolls_over(policy)? => {
                standing.get("lifecycle_date_millis").cloned()
            }
            _ => None,
        };
        settings.extend(origin.map(|origin| (ORIGIN.to_owned(), origin)));
        if settings.contains_key(POLICY) && (has_rolled || matches!(self.place, Place::Backing { .. })) {
            settings.insert(COMPLETE.to_owned(), "true".into());
        }
        Ok(settings)
    }

    fn rolls_over(&self, policy: &str) -> Result<bool> {
        let reply = self.ends.from.look_up(&format!("/_ilm/policy/{}", segment(policy)))?;
        Ok(reply[policy]["policy"]["phases"]["hot"]["actions"].get("rollover").is_some())
    }

    /// Switches off what a template, or the user, has given the new index.
    pub(super) fn hold(&self, copy: &Value) -> Result<()> {
        let given = of(copy);
        let active = ACTIVE.into_iter().filter(|name| given.contains_key(*name));
        self.put_settings(active.map(|name| (name.to_owned(), Value::Null)).collect())
    }

    pub(super) fn put_settings(&self, settings: Settings) -> Result<()> {
        if settings.is_empty() {
            return Ok(());
        }
        self.ends.to.json("PUT", &path(self.name, "/_settings"), &settings.into()).map(drop)
    }
}
