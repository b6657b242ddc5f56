//! Pins, which follow a shard's copies.

use model::{ContextId, Kind};
use ostraca_cluster::{Context, ContextKind, Which};

use super::*;
use crate::sim::clients::MERGE;

const KIND: ContextKind = ContextKind::Scroll;
const KEEP_ALIVE: Duration = Duration::from_secs(600);

async fn open(world: &World, host: usize, shards: Vec<ShardId>) -> Result<ContextId, Failure> {
    let id = ContextId::random();
    let context = Context { id, kind: KIND, opened_ms: 0, keep_alive: KEEP_ALIVE, request: "request".into() };
    world.on(host, |node| async move { node.open_context(context, &shards).await }).await?;
    Ok(id)
}

#[test]
fn a_pin_is_on_every_copy_and_keeps_its_files_until_it_is_closed() {
    play(Setup::TWO_COPIES, async |world| {
        let shard = world.shard_id();
        let value = world.put(0, "pinned").await;
        world.maintain(0, Maintenance::Refresh).await;
        let id = open(world, 0, vec![shard]).await.unwrap();
        world.put(0, "later").await;
        world.maintain(0, Maintenance::Refresh).await;
        world.maintain(0, MERGE).await;

        for host in [0, 1] {
            world.kill(host);
            world.until("the other copy goes on alone", |world| !world.is_in_sync(host)).await;
            world.restart(host).await;
            let node = world.node(host).unwrap();
            world.until("the pin is back", |_| node.pinned(id, shard).is_ok()).await;
            let facts = facts_in(&node.pinned(id, shard).unwrap());
            assert_eq!(facts.iter().map(|fact| fact.value).collect::<Vec<_>>(), [Some(value)]);
            let context = world.on(host, |node| async move { node.context(KIND, id).await }).await;
            assert_eq!(context.unwrap().request, "request");
            assert!(node.pinned_bytes() > 0);
            world.await_green().await;
        }

        assert_eq!(world.on(0, |node| async move { node.close_contexts(Which::All(KIND)).await }).await, [id]);
        world.until("only the merged segment is left", |world| world.files(0, ".segment").len() == 1).await;
    });
}

#[test]
fn a_copy_is_not_in_sync_again_before_it_has_the_pins() {
    play(Setup::TWO_COPIES, async |world| {
        let ([primary, replica], shard) = (world.roles(), world.shard_id());
        let mut ids = Vec::new();
        for round in 0..10 {
            world.put(primary, &format!("pinned-{round}")).await;
            world.maintain(primary, Maintenance::Refresh).await;
            ids.push(open(world, primary, vec![shard]).await.unwrap());
            world.maintain(primary, MERGE).await;
        }
        world.kill(replica);
        world.until("the primary goes on alone", |world| !world.is_in_sync(replica)).await;
        world.restart(replica).await;
        world.until("the copy is back", |world| world.is_in_sync(replica)).await;
        let held = |host| ids.iter().filter(|&&id| world.node(host).unwrap().pinned(id, shard).is_ok()).count();
        assert_eq!([primary, replica].map(held), [ids.len(); 2]);
    });
}

#[test]
fn a_primary_that_restarts_at_once_takes_the_pins_back_from_its_replica() {
    play(Setup::TWO_COPIES, async |world| {
        let ([primary, replica], shard) = (world.roles(), world.shard_id());
        let value = world.put(primary, "pinned").await;
        world.maintain(primary, Maintenance::Refresh).await;
        let id = open(world, primary, vec![shard]).await.unwrap();
        world.put(primary, "later").await;
        world.maintain(primary, Maintenance::Refresh).await;
        world.maintain(primary, MERGE).await;

        world.kill(primary);
        world.restart(primary).await;
        let node = world.node(primary).unwrap();
        world.until("the pin is back", |_| node.pinned(id, shard).is_ok()).await;
        assert_eq!(world.roles(), [primary, replica]);
        let facts = facts_in(&node.pinned(id, shard).unwrap());
        assert_eq!(facts.iter().map(|fact| fact.value).collect::<Vec<_>>(), [Some(value)]);
    });
}

#[test]
fn a_refused_context_holds_no_slot_on_any_node() {
    play(Setup::TWO_COPIES, async |world| {
        let [primary, replica] = world.roles();
        let limit = vec![("search.max_open_scroll_context".to_owned(), Some("1".to_owned()))];
        assert_eq!(world.on(0, |node| async move { node.change_settings(&limit, &Vec::new()).await }).await, Ok(true));
        open(world, replica, Vec::new()).await.unwrap();

        assert_eq!(open(world, primary, vec![world.shard_id()]).await.unwrap_err().kind, Kind::Rejected);
        let stats = world.node(primary).unwrap().context_stats(KIND);
        assert_eq!((stats.open, stats.rejected_total), (0, 1));
    });
}
