//! What is done to a query before any shard sees it: its terms are looked up, or it is only checked or tried.

use std::collections::HashSet;
use std::sync::Arc;

use engine::Checkpoint;
use mapping::Mapping;
use model::{IndexRecord, Kind, memory};
use search::{Aggregations, Insight, Query, Question, Request, Shard, SourceFilter};
use serde::Deserialize;
use serde_json::json;

use crate::{Coordinator, Lookup, Partial, Result, Scope, Target, now_ms};

/// The most that the lookups of one request may yield.
const MAX_LOOKED_UP_BYTES: usize = 32 << 20;
/// More need room on the heap, since no budget for bodies has seen them.
const FEW_LOOKED_UP_BYTES: usize = 1 << 20;

/// What a query means in one shard, or why it means nothing there.
pub struct Validated {
    pub index: String,
    pub shard: u32,
    pub meaning: Result<String>,
}

impl Coordinator {
    /// Gives each `terms` that names a document the values that it has now.
    pub(crate) async fn look_terms_up(&self, queries: Vec<&mut Query>) -> Result<()> {
        let lookups: Vec<_> = queries.into_iter().flat_map(Query::lookups).collect();
        let mut bytes = 0;
        for terms in lookups.into_iter().filter(|terms| !terms.is_resolved()) {
            let (index, id, routing) =
                (terms.index.as_str().into(), terms.id.clone(), terms.routing.as_deref().map(Arc::from));
            let found =
                self.get(&mut Lookup { index, id, routing, version: None, realtime: true, refresh: false }).await?;
            bytes += terms.resolve(found.as_ref().map(|found| &found.source[..]))?;
            if bytes > MAX_LOOKED_UP_BYTES {
                let limit = MAX_LOOKED_UP_BYTES >> 20;
                return Err(Kind::IllegalArgument.because(format_args!("terms lookups may yield at most {limit} MB")));
            }
            if bytes > FEW_LOOKED_UP_BYTES {
                memory::check_room(bytes)?;
            }
        }
        Ok(())
    }

    /// Asks the first shard of each index, or all. With `rewrite`, patterns give way to the terms that they stand for.
    pub async fn validate(
        &self,
        target: &Target,
        mut query: Query,
        rewrite: bool,
        all_shards: bool,
    ) -> Result<Vec<Validated>> {
        self.look_terms_up(vec![&mut query]).await?;
        let mut validated = Vec::new();
        for index in self.reach(target, &[]).await?.indices {
            for shard in 0..if all_shards { index.settings.number_of_shards() } else { 1 } {
                match self.meaning(&query, &index, shard, rewrite).await {
                    Err(failure) if failure.kind.class().0 != 400 => return Err(failure),
                    meaning => validated.push(Validated { index: index.name.clone(), shard, meaning }),
                }
            }
        }
        Ok(validated)
    }

    /// The indices of `target`, without those in which `query` is known to find nothing. One stays if it has a match or
    /// cannot be searched, or if the query would match whatever it held.
    pub async fn indices_for(&self, target: &Target, mut query: Query) -> Result<Vec<Arc<IndexRecord>>> {
        self.look_terms_up(vec![&mut query]).await?;
        let mut indices = self.resolve(target).await?;
        let by_index = json!({"matched": {"terms": {"field": "_index", "size": indices.len().max(1)}}});
        let request = Request {
            query: query.clone(),
            size: 0,
            terminate_after: Some(1),
            aggregations: Aggregations::parse(&by_index)?,
            ..Request::default()
        };
        let scope = Scope { target: target.clone(), partial: Partial::Always, ..Scope::default() };
        let reply = self.search(&scope, request).await?;
        let buckets = reply.aggregations.iter().filter_map(|found| found["matched"]["buckets"].as_array()).flatten();
        let failed = reply.failures.iter().map(|failure| failure.index.as_str());
        let kept: HashSet<_> = buckets.filter_map(|bucket| bucket["key"].as_str()).chain(failed).collect();

        let (checkpoint, state) = (Checkpoint::empty(), self.cluster.state());
        let matches_all = |index: &IndexRecord| {
            let mapping = self.cluster.mapping(index.id).ok()?;
            let shard =
                Shard { catalog: Some(&state.catalog), ..Shard::new(index, &mapping, &checkpoint, now_ms() as i64) };
            Some(query.prepare(&shard, false).ok()?.matches_all())
        };
        indices.retain(|index| kept.contains(index.name.as_str()) || matches_all(index) == Some(true));
        Ok(indices)
    }

    /// It comes with any one hit from the shard.
    async fn meaning(&self, query: &Query, index: &IndexRecord, shard: u32, rewrite: bool) -> Result<String> {
        #[derive(Deserialize)]
        struct Hit {
            meaning: String,
        }
        let request = Request {
            size: 1,
            source: Some(SourceFilter::disabled()),
            insight: Insight { trial: Some((query.clone(), Question::Meaning { rewrite })), ..Insight::default() },
            ..Request::default()
        };
        let scope = Scope { target: Target::new(index.name.as_str()), shards: vec![shard], ..Scope::default() };
        match self.search(&scope, request).await?.hits.pop() {
            Some(hit) => serde_json::from_slice::<Hit>(&hit)
                .map(|hit| hit.meaning)
                .map_err(|error| Kind::Internal.because(error)),
            None => describe(query, index, &*self.cluster.mapping(index.id)?, rewrite),
        }
    }
}

/// What a query means in a shard without documents.
pub(crate) fn describe(query: &Query, index: &IndexRecord, mapping: &Mapping, rewrite: bool) -> Result<String> {
    Ok(query.describe(&Shard::new(index, mapping, &Checkpoint::empty(), now_ms() as i64), rewrite)?)
}
