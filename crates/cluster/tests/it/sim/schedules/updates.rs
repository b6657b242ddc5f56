//! Updates that race each other or a failover. They bypass the history, which expects every write to leave its value.

use model::Kind;
use ostraca_cluster::{Condition, Outcome, Refresh, Update, Write};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::*;

fn put(id: &str, source: Value) -> Write {
    let source = Some(source.to_string().into());
    Write { id: id.to_owned(), routing: None, source, condition: Condition::None, update: None }
}

fn update(id: &str, part: Value) -> Write {
    Write { update: Some(Box::new(Update::default())), ..put(id, part) }
}

fn delete(id: &str) -> Write {
    Write { source: None, ..put(id, Value::Null) }
}

impl World {
    async fn send_raw(&self, host: usize, writes: Vec<Write>) -> Pending<Vec<Result<Outcome, Kind>>> {
        let (node, shard) = (self.node(host).unwrap(), self.shard_id());
        let pending = self.begin(host, |_| async move {
            let committed = node.write(shard, writes, Refresh::No, Instant::now() + Duration::from_secs(30)).await?;
            Ok(committed.results.into_iter().map(|it| it.map(|it| it.outcome).map_err(|it| it.kind)).collect())
        });
        sleep(Duration::from_millis(200)).await;
        pending
    }

    /// The version and source of a document, which is then deleted, as the history knows nothing of it.
    async fn take(&self, host: usize, id: &'static str) -> Option<(u64, Value)> {
        let shard = self.shard_id();
        let found = self.on(host, |node| async move { node.get(shard, id, true).await }).await.unwrap();
        self.send_raw(host, vec![delete(id)]).await.outcome().await.unwrap();
        found.map(|found| (found.stamp.version, serde_json::from_slice(&found.source).unwrap()))
    }
}

#[test]
fn an_update_that_rests_on_an_uncommitted_write_waits_for_it_and_is_decided_again_if_that_is_lost() {
    for is_lost in [false, true] {
        play(Setup::SPARE_HOST, async |world| {
            let [primary, replica, other] = world.roles();
            let first = vec![put("jar", json!({"a": 0, "b": 0})), put("jug", json!({})), put("urn", json!({}))];
            world.send_raw(other, first).await.outcome().await.unwrap();
            world.stall(replica, "Append");
            let racing = vec![update("jar", json!({"a": 1})), update("jug", json!({"a": 1})), delete("urn")];
            let _winner = world.send_raw(primary, racing).await;
            let mut losers = Vec::new();
            for write in
                [update("jug", json!({"a": 1})), update("urn", json!({"a": 1})), update("jar", json!({"b": 2}))]
            {
                let loser = world.send_raw(other, vec![write]).await;
                assert!(loser.hangs().await);
                losers.push(loser);
            }

            if is_lost {
                world.kill(primary)
            } else {
                world.unstall()
            }
            let mut outcomes = Vec::new();
            for loser in losers {
                outcomes.extend(loser.outcome().await.unwrap());
            }
            let (expected, jar) = match is_lost {
                true => ([Ok(Outcome::Updated); 3], (2, json!({"a": 0, "b": 2}))),
                false => (
                    [Ok(Outcome::Noop), Err(Kind::DocumentMissing), Ok(Outcome::Updated)],
                    (3, json!({"a": 1, "b": 2})),
                ),
            };
            assert_eq!((outcomes, world.take(other, "jar").await), (expected.to_vec(), Some(jar)));
            world.send_raw(other, vec![delete("jug"), delete("urn")]).await.outcome().await.unwrap();
        });
    }
}

#[test]
fn a_resent_request_repeats_no_write_and_does_not_make_up_for_those_that_it_passed_over() {
    play(Setup::SPARE_HOST, async |world| {
        let [primary, _, other] = world.roles();
        world.send_raw(other, vec![put("jar", json!({"a": 1})), put("jug", json!({}))]).await.outcome().await.unwrap();
        world.network.links.lock().unanswered.insert((primary, "Apply"));
        let (writes, expected): (Vec<_>, Vec<_>) = [
            (update("jar", json!({"a": 1})), Ok(Outcome::Noop)),
            (update("jar", json!({"a": 2})), Ok(Outcome::Updated)),
            (Write { condition: Condition::Absent, ..put("jug", json!({})) }, Err(Kind::VersionConflict)),
            (delete("jug"), Ok(Outcome::Deleted)),
            (update("urn", json!({"a": 1})), Err(Kind::DocumentMissing)),
            (put("urn", json!({})), Ok(Outcome::Created)),
        ]
        .into_iter()
        .unzip();
        let bulk = world.send_raw(other, writes).await;
        assert!(bulk.hangs().await);

        world.kill(primary);
        assert_eq!(bulk.outcome().await.unwrap(), expected);
        assert_eq!(world.take(other, "jar").await, Some((2, json!({"a": 2}))));
        assert_eq!(world.take(other, "jug").await, None);
        assert_eq!(world.take(other, "urn").await, Some((1, json!({}))));
    });
}
