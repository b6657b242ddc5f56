//! A store that returns from a backup while no running node knows better, so that a stale copy leads.

use super::*;
use crate::sim::disk::Loss;

/// A copy that is away with a write that the shard's new primary lacks.
struct Fork {
    ahead: usize,
    dir: String,
    value: u64,
}

impl Fork {
    /// The copy that is ahead takes `restarts` new terms before its write.
    async fn new(world: &mut World, restarts: u32, flushes: bool) -> Self {
        let (ahead, stale) = (world.primary(), (0..2).find(|&host| host != world.primary()).unwrap());
        world.put(ahead, "shared").await;
        let backup = world.store.lock().list();
        world.kill(stale);
        for _ in 0..restarts {
            world.restart(ahead).await;
            world.get(ahead, "shared").await;
        }
        let value = world.put(ahead, "missed").await;
        if flushes {
            world.maintain(ahead, Maintenance::Flush).await;
        }
        world.cut_power(ahead, Loss::Total);
        world.store.lock().restore(backup);
        world.auditor.forget();
        world.restart(stale).await;
        world.put(stale, "instead").await;
        // Enough changes for this history to outrank the other.
        (0..10).for_each(|_| world.edit_shard(|_| {}));
        world.hosts[ahead].disk.lock().may_fail = true;
        Self { ahead, dir: world.copy_dirs(ahead).remove(0), value }
    }

    async fn assert_is_set_aside(self, world: &mut World) {
        let Self { ahead, dir, value } = self;
        world.start(ahead);
        world.await_green().await;
        pass_seconds(30).await;
        assert_eq!(world.files(ahead, "set-aside"), [format!("{dir}/set-aside")]);
        assert_eq!(world.hosts[ahead].disk.lock().logged(&dir, marker(value).as_bytes()), Logged::Synced);
        world.maintain(ahead, Maintenance::Refresh).await;
        assert_eq!(world.visible(ahead).await, ["shared", "instead"]);
    }
}

/// After one restart both histories have a term 2 that starts at the same operation. After two, the copy has seen a
/// higher term than its primary's.
#[test]
fn a_copy_with_acknowledged_writes_that_its_primary_lacks_is_set_aside() {
    for (restarts, flushes) in [(0, true), (0, false), (1, false), (2, false)] {
        play(Setup::TWO_COPIES, async |world| {
            let fork = Fork::new(world, restarts, flushes).await;
            let segments = world.files(fork.ahead, ".segment");
            let ahead = fork.ahead;
            fork.assert_is_set_aside(world).await;
            assert!(!flushes || segments.iter().any(|segment| world.files(ahead, ".segment").contains(segment)));
        });
    }
}

#[test]
fn a_forked_copy_is_set_aside_although_it_was_unassigned_while_it_was_away() {
    for flushes in [true, false] {
        play(Setup::TWO_COPIES, async |world| {
            let fork = Fork::new(world, 0, flushes).await;
            let copy = world.copy_on(fork.ahead).unwrap().id;
            world.edit_shard(|shard| assert!(shard.unassign(copy)));
            fork.assert_is_set_aside(world).await;
        });
    }
}
