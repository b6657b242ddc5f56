//! What a node waits for between the signal to stop and stopping, so that no client notices.
//!
//! A Service goes on sending new connections for a while, and never takes back those that are open. Closing one races
//! with its next request. So each reply now asks its client to connect anew, and the node serves until none comes back.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::HeaderValue;
use axum::http::header::CONNECTION;
use axum::middleware::map_response_with_state;
use axum::response::Response;
use cluster::Cluster;
use model::{ClusterRecord, NodeId, Shard};
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::http::Connections;

/// A client that asks for this very node comes back for ever. A long `quiet` raises it.
const MAX_WAIT_FOR_CLIENTS: Duration = Duration::from_secs(20);

/// A connection that is open has a slow request, or a client that has yet to be told. It may also lie idle for ever.
const SILENCES_WHILE_CONNECTED: u32 = 3;

/// With the other waits of a stop, it fits in the grace period that the operator gives a pod.
const MAX_WAIT_FOR_COPIES: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Departure {
    has_begun: AtomicBool,
    replied: Notify,
}

impl Departure {
    pub(crate) fn announce_in(self: &Arc<Self>, router: Router) -> Router {
        router.layer(map_response_with_state(self.clone(), announce))
    }

    /// Returns once no reply has left for `quiet`, and no shard is about to get its second copy from this node.
    pub(crate) async fn wait(&self, cluster: &Cluster, connections: &Connections, quiet: Duration) {
        self.has_begun.store(true, Ordering::Relaxed);
        // A disruption budget lags behind the shards, and a pod can be deleted without asking it.
        let mut states = cluster.watch();
        let copies = states.wait_for(|state| {
            let mut shards = state.indices().flat_map(|index| &index.shards);
            !shards.any(|shard| is_sole_source(&state.cluster, shard, cluster.node()))
        });
        if timeout(MAX_WAIT_FOR_COPIES, copies).await.is_err() {
            tracing::warn!("stopping before another copy of each shard has caught up");
        }
        let clients = async {
            let mut silences = 0;
            while silences == 0 || (silences < SILENCES_WHILE_CONNECTED && connections.counts().open > 0) {
                silences = if timeout(quiet, self.replied.notified()).await.is_ok() { 0 } else { silences + 1 };
            }
        };
        if !quiet.is_zero() && timeout(longest_wait_for_clients(quiet), clients).await.is_err() {
            tracing::warn!("stopping while requests still arrive");
        }
    }
}

fn longest_wait_for_clients(quiet: Duration) -> Duration {
    quiet.saturating_mul(SILENCES_WHILE_CONNECTED + 1).max(MAX_WAIT_FOR_CLIENTS)
}

async fn announce(State(departure): State<Arc<Departure>>, mut response: Response) -> Response {
    if departure.has_begun.load(Ordering::Relaxed) {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        departure.replied.notify_one();
    }
    response
}

/// Whether `node` has the only copy of a shard that serves, and another is catching up.
fn is_sole_source(cluster: &ClusterRecord, shard: &Shard, node: NodeId) -> bool {
    let available = shard.copies.iter().filter(|copy| copy.is_available(cluster));
    let (serving, behind): (Vec<_>, Vec<_>) = available.partition(|copy| copy.in_sync);
    matches!(serving[..], [only] if only.node == node) && !behind.is_empty()
}

#[cfg(test)]
mod tests {
    use model::{ClusterId, CopyId, IndexDefaults, Profile};

    use super::*;

    #[test]
    fn a_long_quiet_is_not_cut_short() {
        let longest = |quiet| longest_wait_for_clients(Duration::from_secs(quiet)).as_secs();
        assert_eq!([3, 30, u64::MAX].map(longest), [20, 120, u64::MAX]);
    }

    #[test]
    fn a_node_stays_only_for_a_copy_that_is_catching_up_from_it() {
        let mut cluster = ClusterRecord::new(ClusterId(1), "logs", IndexDefaults::CLUSTER);
        let mut shard = Shard::default();
        for id in [1, 2] {
            let (name, http) = (id.to_string(), ([127, 0, 0, 1], 9200).into());
            cluster.join(NodeId(id), Profile { host: name.clone(), name, pool: "hot".into(), transport: None, http });
            shard.assign(CopyId(id), NodeId(id));
        }
        shard.promote(CopyId(1), 0);
        let stays = |cluster: &_, shard: &_| [1, 2].map(|id| is_sole_source(cluster, shard, NodeId(id)));
        assert_eq!(stays(&cluster, &shard), [true, false]);

        let mut caught_up = shard.clone();
        caught_up.set_in_sync(CopyId(1), 1, CopyId(2), true);
        assert_eq!(stays(&cluster, &caught_up), [false, false]);

        cluster.mark_down(NodeId(2), 0);
        assert_eq!(stays(&cluster, &shard), [false, false]);
    }
}
