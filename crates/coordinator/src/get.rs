//! Reads documents by id, from the primaries of their shards.

use std::sync::Arc;

use cluster::{Found, Maintenance};
use futures::{Stream, StreamExt, stream};
use model::{Failure, Kind, State};

use crate::{Coordinator, Result};

/// How many lookups of one request are under way at a time.
const CONCURRENT_LOOKUPS: usize = 16;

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
    pub async fn get(&self, lookup: &Lookup) -> Result<Option<Found>> {
        let state = self.state_with(std::slice::from_ref(lookup)).await?;
        self.look_up(&state, lookup).await
    }

    /// Reads documents, and yields them in order. Each may fail alone.
    pub async fn get_many(&self, lookups: &[Lookup]) -> Result<impl Stream<Item = Result<Option<Found>>> + Send> {
        let state = self.state_with(lookups).await?;
        let lookups = stream::iter(0..lookups.len()).map(move |at| {
            let state = state.clone();
            async move { self.look_up(&state, &lookups[at]).await }
        });
        Ok(lookups.buffered(CONCURRENT_LOOKUPS))
    }

    /// A state that has each index of the lookups, if it exists.
    async fn state_with(&self, lookups: &[Lookup]) -> Result<Arc<State>> {
        let state = self.cluster.state();
        let known = lookups.iter().all(|lookup| state.index_named(&lookup.index).is_some());
        if known { Ok(state) } else { self.cluster.fresh_state().await }
    }

    async fn look_up(&self, state: &State, lookup: &Lookup) -> Result<Option<Found>> {
        let index = state.index_named(&lookup.index).ok_or_else(|| Failure::no_such_index(&lookup.index))?;
        let routing = lookup.routing.as_deref().filter(|routing| !routing.is_empty());
        let shard = self.destination(index.clone())?.route(&lookup.id, routing)?;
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
