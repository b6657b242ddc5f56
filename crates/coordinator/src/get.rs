//! Reads documents by id, from the primaries of their shards.

use std::sync::Arc;

use cluster::{Found, Maintenance};
use futures::{Stream, StreamExt, stream};
use model::{Access, Failure, IndexPrivilege, Kind, State};

use crate::{Coordinator, Result, resolve_name};

/// How many lookups of one request are under way at a time.
const CONCURRENT_LOOKUPS: usize = 16;

/// A lookup only reads, whatever the request that makes it does elsewhere.
const READ: &[IndexPrivilege] = &[IndexPrivilege::Read];

/// One document to read.
#[derive(Clone, Debug)]
pub struct Lookup {
    pub index: Arc<str>,
    pub id: String,
    pub routing: Option<Arc<str>>,
    /// The version that the document must have, if it exists.
    pub version: Option<u64>,
    /// Whether to see writes that searches do not see yet.
    pub realtime: bool,
    /// Whether to refresh the document's shard first.
    pub refresh: bool,
}

impl Coordinator {
    /// Like [`Self::get_many`], it replaces an alias in the lookup by the index and the routing that it stands for.
    pub async fn get(&self, lookup: &mut Lookup) -> Result<Option<Found>> {
        let state = self.unalias(std::slice::from_mut(lookup)).await?;
        self.look_up(&state, lookup).await
    }

    /// Reads documents, and yields them in order, each with its lookup. Each may fail alone.
    pub async fn get_many<'a>(
        &'a self,
        lookups: &'a mut [Lookup],
    ) -> Result<impl Stream<Item = (&'a Lookup, Result<Option<Found>>)> + Send> {
        let state = self.unalias(lookups).await?;
        let lookups = &*lookups;
        let lookups = stream::iter(0..lookups.len()).map(move |at| {
            let state = state.clone();
            async move { (&lookups[at], self.look_up(&state, &lookups[at]).await) }
        });
        Ok(lookups.buffered(CONCURRENT_LOOKUPS))
    }

    /// Replaces the aliases that can be followed, and returns a state that has each index of the lookups, if it exists.
    async fn unalias(&self, lookups: &mut [Lookup]) -> Result<Arc<State>> {
        for lookup in lookups.iter_mut().filter(|lookup| lookup.index.starts_with('<')) {
            lookup.index = resolve_name(&lookup.index)?.into();
        }
        let names: Vec<&str> = lookups.iter().map(|lookup| &*lookup.index).collect();
        let state = self.state_knowing(&names).await?;
        for lookup in lookups.iter_mut().filter(|lookup| state.catalog.aliases.contains_key(&*lookup.index)) {
            if self.permit.needing(READ).allows(&state.catalog, &lookup.index)
                && let Ok(Some(named)) = state.single_index(&lookup.index)
                && let Ok(routing) = named.routing(lookup.routing.as_deref().filter(|routing| !routing.is_empty()))
            {
                (lookup.routing, lookup.index) = (routing.map(Arc::from), named.index.name.as_str().into());
            }
        }
        Ok(state)
    }

    async fn look_up(&self, state: &State, lookup: &Lookup) -> Result<Option<Found>> {
        self.permit.needing(READ).check(&state.catalog, &lookup.index)?;
        let named = state.single_index(&lookup.index)?.ok_or_else(|| Failure::no_such_index(&lookup.index))?;
        named.index.permit(Access::Read)?;
        let routing = lookup.routing.as_deref().filter(|routing| !routing.is_empty());
        let shard = self.destination(named)?.route(&lookup.id, routing)?;
        if lookup.refresh {
            self.cluster.maintain(shard, Maintenance::Refresh).await?;
        }
        let found = self.cluster.get(shard, &lookup.id, lookup.realtime).await?;
        match found.as_ref().map(|found| found.stamp.version).zip(lookup.version) {
            Some((current, wanted)) if current != wanted => Err(Kind::VersionConflict.because(format_args!(
                "[{}]: version conflict, current version [{current}] is different than the one provided [{wanted}]",
                lookup.id
            ))),
            _ => Ok(found),
        }
    }
}
