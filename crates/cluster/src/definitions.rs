//! Puts and deletes [definitions](model::Definition), and sweeps up the values that no name has any more.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use model::{Catalog, DefinitionId, Key, Kind, Section, State};
use serde_json::Value;
use tokio::time::Instant;

use crate::admin::{announce, edit_catalog, publish_catalog};
use crate::local::Local;
use crate::{Cluster, Result};

/// Far longer than a put takes from its record to its swap. Should one take longer, its node writes the record back.
const GRACE: Duration = Duration::from_secs(300);

impl Cluster {
    /// Gives `name` a value, if `check` accepts the state that results. The value that it has already changes nothing.
    pub async fn define(
        &self,
        section: Section,
        name: &str,
        value: &Value,
        check: impl Fn(&State) -> Result<()> + Sync,
    ) -> Result<bool> {
        let (local, json) = (&self.local, value.to_string());
        let state = self.fresh_state().await?;
        let same = state.definition(section, name).filter(|definition| definition.json == json);
        let (id, now_ms) = (same.map_or_else(DefinitionId::random, |same| same.id), local.tasks.now_ms());
        let record = model::Record::encode(Key::Definition(id), 1, value)?;
        let put = |state: &State, catalog: &mut Catalog| {
            catalog.define(section, name, id, now_ms);
            let mut state = state.clone();
            state.apply(&record)?;
            check(&with_catalog(state, catalog, |_| true)?)
        };
        // A value that is refused leaves no record.
        put(&state, &mut Catalog::clone(&state.catalog))?;
        local.records.create(record.key, value).await?;
        edit_catalog(local, |catalog| put(&local.state(), catalog)).await?;
        Ok(announce(local, vec![record.key, Key::Catalog]).await)
    }

    /// Deletes those of `names` that exist, if `check` accepts the state that results.
    pub async fn undefine(
        &self,
        section: Section,
        names: &[String],
        check: impl Fn(&State) -> Result<()> + Sync,
    ) -> Result<bool> {
        let delete = |catalog: &mut Catalog| {
            names.iter().for_each(|name| catalog.undefine(section, name));
            check(&with_catalog(State::clone(&self.state()), catalog, |_| true)?)
        };
        self.fresh_state().await?;
        publish_catalog(&self.local, delete).await
    }

    /// This node's state with the catalog on which a swap is being decided. It may lack indices, but no definition.
    pub fn state_with(&self, catalog: &Catalog) -> Result<State> {
        with_catalog(State::clone(&self.state()), catalog, |key| key.index().is_none())
    }
}

/// Fails, so that the swap is tried again, while the catalog is ahead of a record that is needed.
fn with_catalog(mut state: State, catalog: &Catalog, is_needed: fn(Key) -> bool) -> Result<State> {
    state.set_catalog(catalog.clone());
    let missing = state.named_keys().find(|&key| is_needed(key) && state.counter(key) == 0);
    match missing {
        Some(key) => Err(Kind::StoreUnavailable.because(format_args!("the record [{key}] has not arrived"))),
        None => Ok(state),
    }
}

/// Deletes the records of values that were replaced, deleted or never named.
#[derive(Default)]
pub(crate) struct Sweeper {
    unnamed_since: BTreeMap<DefinitionId, Instant>,
}

impl Sweeper {
    pub(crate) async fn sweep(&mut self, local: &Local, state: &State) -> Result<()> {
        let named: BTreeSet<_> = state.catalog.definition_ids().collect();
        let since = |id| (id, self.unnamed_since.get(&id).copied().unwrap_or_else(Instant::now));
        self.unnamed_since = state.definition_records().filter(|id| !named.contains(id)).map(since).collect();
        for (&id, since) in &self.unnamed_since {
            if since.elapsed() > GRACE {
                local.records.delete(Key::Definition(id)).await?;
            }
        }
        Ok(())
    }
}
