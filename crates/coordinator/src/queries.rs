//! What is done to a query before any shard sees it: its terms are looked up, or it is only checked.

use std::sync::Arc;
use std::time::SystemTime;

use engine::Checkpoint;
use mapping::Mapping;
use model::{Failure, IndexRecord, Kind, units};
use search::{Query, Shard};

use crate::{Coordinator, Lookup, Result, Target};

/// The most that the lookups of one request may yield.
const MAX_LOOKED_UP_BYTES: usize = 32 << 20;

/// What a query means in one index, or why it means nothing there.
pub struct Validated {
    pub index: Arc<IndexRecord>,
    pub meaning: Result<String>,
}

impl Coordinator {
    /// Gives each `terms` that names a document the values that it has now.
    pub(crate) async fn look_terms_up(&self, queries: Vec<&mut Query>) -> Result<()> {
        let lookups: Vec<_> = queries.into_iter().flat_map(Query::lookups).collect();
        let mut bytes = 0;
        for terms in lookups {
            let (index, id, routing) =
                (terms.index.as_str().into(), terms.id.clone(), terms.routing.as_deref().map(Arc::from));
            let found =
                self.get(&mut Lookup { index, id, routing, version: None, realtime: true, refresh: false }).await?;
            bytes += terms.resolve(found.as_ref().map(|found| &found.source[..]))?;
            if bytes > MAX_LOOKED_UP_BYTES {
                let limit = MAX_LOOKED_UP_BYTES >> 20;
                return Err(Kind::IllegalArgument.because(format_args!("terms lookups may yield at most {limit} MB")));
            }
        }
        Ok(())
    }

    pub async fn validate(&self, target: &Target, mut query: Query) -> Result<Vec<Validated>> {
        self.look_terms_up(vec![&mut query]).await?;
        let mut indices = Vec::new();
        for index in self.reach(target, &[]).await?.indices {
            indices.push((self.cluster.mapping(index.id)?, index));
        }
        let validate = move |(mapping, index): (Arc<Mapping>, Arc<IndexRecord>)| Validated {
            meaning: describe(&query, &index, &mapping),
            index,
        };
        let validating = tokio::task::spawn_blocking(move || indices.into_iter().map(validate).collect());
        validating.await.map_err(|error| Kind::Internal.because(error))
    }
}

/// What a query means in an index, whatever documents that has.
pub(crate) fn describe(query: &Query, index: &IndexRecord, mapping: &Mapping) -> Result<String> {
    let (checkpoint, now_ms) = (&Checkpoint::empty()?, units::epoch_ms(SystemTime::now()) as i64);
    let shard = Shard { index, mapping, checkpoint, now_ms, filter: None, statistics: None, nested: None };
    query.describe(&shard).map_err(Failure::from)
}
