//! Loads that are larger than a node's indexing memory.

use futures::future::join_all;

use super::*;

const BUDGET: usize = 32 << 10;
const SMALL: Setup = Setup { refresh_interval: "-1", indexing_bytes: BUDGET, ..Setup::TWO_COPIES };
const DOCUMENTS: usize = 60;

/// Loads documents of 2 KB, each of which takes several times that in a buffer.
async fn load(client: Client, documents: usize) -> Result<(), Failure> {
    for _ in 0..documents {
        let words: Vec<_> = (0..120).map(|_| format!("{:016x}", fastrand::u64(..))).collect();
        client.apply(Op::unique().with_text("text", &words.join(" "))).await?;
    }
    Ok(())
}

/// Waits for the loads, and returns the most indexing memory that each node held meanwhile.
async fn peaks(world: &World, loads: Vec<Pending<()>>) -> [usize; 2] {
    let mut done = std::pin::pin!(join_all(loads.into_iter().map(Pending::outcome).collect::<Vec<_>>()));
    let mut peaks = [0; 2];
    loop {
        if let Ok(outcomes) = timeout(Duration::from_millis(1), &mut done).await {
            outcomes.into_iter().for_each(Result::unwrap);
            return peaks;
        }
        peaks = [0, 1].map(|host| peaks[host].max(world.node(host).unwrap().indexing_bytes()));
    }
}

#[test]
fn a_load_without_refreshes_stays_within_the_budget_and_unseen() {
    play(SMALL, async |world| {
        let [primary, replica] = world.roles();
        let peaks = peaks(world, vec![world.begin(replica, |client| load(client, DOCUMENTS))]).await;
        // A write that is let in at twice the budget may still double a buffer.
        assert!((BUDGET..4 * BUDGET).contains(&peaks[primary]) && peaks[replica] == 0, "{peaks:?}");
        assert!(!world.files(primary, ".segment").is_empty());
        assert!(world.visible(primary).await.is_empty());

        world.maintain(replica, Maintenance::Refresh).await;
        assert_eq!(world.visible(replica).await.len(), DOCUMENTS);
    });
}

#[test]
fn two_nodes_that_are_out_of_indexing_memory_still_take_each_others_batches() {
    play(Setup { shards: 2, ..SMALL }, async |world| {
        assert!((0..2).all(|host| world.node(host).unwrap().local_copy_stats().iter().any(|copy| copy.primary)));
        world.hosts.iter().for_each(|host| *host.process.slow.lock() = true);
        let peaks = peaks(world, (0..60).map(|n| world.begin(n % 2, |client| load(client, 2))).collect()).await;
        assert!(peaks.iter().all(|&peak| peak > 2 * BUDGET), "writes have had to wait on both nodes: {peaks:?}");
    });
}
