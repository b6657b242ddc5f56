use std::time::Duration;

use model::{ContextId, Kind, Status};
use ostraca_cluster::Maintenance;

use crate::world::{World, documents, eventually};

const MINUTE: Duration = Duration::from_secs(60);

#[tokio::test(flavor = "multi_thread")]
async fn a_pin_is_on_every_copy_and_keeps_its_files_until_it_is_closed() {
    let mut world = World::new(2, 1).await;
    let (id, shard) = (ContextId::random(), world.shard);
    world.create(0..10).await;
    world.maintain(Maintenance::Refresh).await;
    world.any().open_context(id, &[shard], MINUTE, "request".into()).await.unwrap();
    world.create(10..20).await;
    world.maintain(Maintenance::ForceMerge { max_segments: Some(1), only_expunge_deletes: false }).await;

    for n in [0, 1] {
        world.crash(n).await;
        world.await_health(Status::Yellow).await;
        world.start(n).await;
        world.await_health(Status::Green).await;
        let pinned = eventually("the pin is back", async || world.node(n).pinned(id, shard).ok()).await;
        assert_eq!(documents(&pinned), (0..10).collect::<Vec<_>>());
        assert_eq!(world.node(n).context_request(id).await.unwrap(), "request");
        assert!(world.node(n).context_stats().pinned_bytes > 0);
    }

    assert_eq!(world.any().close_contexts(None).await, [id]);
    let segments = world.copy_dirs(0).remove(0).join("segments");
    eventually("only the merged segment is left", async || (segments.read_dir().unwrap().count() == 1).then_some(()))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_context_holds_no_slot_on_any_node() {
    let world = World::new(2, 1).await;
    let limit = vec![("search.max_open_scroll_context".to_owned(), Some("1".to_owned()))];
    assert!(world.any().change_settings(&limit, &Vec::new()).await.unwrap());
    let [primary, replica] = world.holders().await[..] else { panic!("two copies") };
    world.node(replica).open_context(ContextId::random(), &[], MINUTE, "".into()).await.unwrap();

    let refused = world.node(primary).open_context(ContextId::random(), &[world.shard], MINUTE, "".into()).await;
    assert_eq!(refused.unwrap_err().kind, Kind::Rejected);
    let stats = world.node(primary).context_stats();
    assert_eq!((stats.open, stats.rejected_total), (0, 1));
}
