use kubernetes::SearchClusterSpec;
use model::{Catalog, ClusterId, ClusterRecord, DEFAULT_POOL, IndexDefaults, NodeId, Profile, Restore, RestoreId};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use super::repository::{Mark, Shards, Snapshot, Stage};
use super::schedule::Plan;
use super::*;

const MINUTE: u64 = 60_000;
const HOUR: u64 = 60 * MINUTE;
/// 2026-01-01, at midnight.
const START: u64 = 1_767_225_600_000;

fn cluster() -> ClusterRecord {
    ClusterRecord::new(ClusterId(1), "logs", IndexDefaults::CLUSTER)
}

fn spec(mut fields: Value) -> BackupSpec {
    fields["store"] = json!({"claimName": "nas"});
    serde_json::from_value(fields).unwrap()
}

/// One that cluster `owner` began this long after [`START`], and that took a minute.
fn backup(owner: u128, after_ms: u64, state: Stage) -> Snapshot {
    let metadata = json!(Mark { scheduled_for: ClusterId(owner), scheduled_at_millis: START + after_ms });
    let (name, shards) = (format!("{owner}-{after_ms}"), Shards { total: 2, failed: 0 });
    Snapshot {
        name,
        state,
        reason: None,
        metadata,
        has_global_state: true,
        ended_ms: START + after_ms + MINUTE,
        shards,
    }
}

fn plan_at(after_ms: u64, snapshots: &[Snapshot]) -> Plan {
    schedule::plan(&spec(json!({})), &cluster(), snapshots, None, START + after_ms)
}

#[test]
fn the_first_backup_is_taken_at_once_and_missed_times_make_for_one() {
    assert_eq!(plan_at(HOUR, &[backup(2, 0, Stage::Success)]).take.unwrap().0, "logs-20260101-010000");
    let done = [backup(1, HOUR, Stage::Success)];
    assert_eq!([2 * HOUR - 1, 2 * HOUR, 99 * HOUR].map(|now| plan_at(now, &done).take.is_some()), [false, true, true]);
    let after_the_gap = plan_at(99 * HOUR + MINUTE, &[backup(1, 99 * HOUR, Stage::Success)]);
    assert_eq!(
        (after_the_gap.take, after_the_gap.status.due_time.0.to_string()),
        (None, "2026-01-06T02:00:00Z".into())
    );
}

#[test]
fn a_backup_that_runs_is_waited_for_and_falls_overdue() {
    let running = [backup(1, HOUR, Stage::Success), backup(1, 2 * HOUR, Stage::InProgress)];
    let seen = [4 * HOUR, 4 * HOUR + 1].map(|now| plan_at(now, &running)).map(|it| (it.take, it.verdict.reason));
    assert_eq!(seen, [(None, "Current"), (None, "Overdue")]);
}

#[test]
fn a_backup_without_success_is_tried_again_after_a_pause() {
    let partial = [backup(1, HOUR, Stage::Success), backup(1, 2 * HOUR, Stage::Partial)];
    let seen = [5, 6].map(|minutes| plan_at(2 * HOUR + minutes * MINUTE, &partial));
    assert_eq!(
        seen.map(|it| (it.take.is_some(), it.verdict.reason)),
        [(false, "BackupFailed"), (true, "BackupFailed")]
    );
}

#[test]
fn a_backup_from_a_clock_that_ran_ahead_holds_up_neither_the_next_nor_the_alert() {
    for state in [Stage::Success, Stage::Failed] {
        let plan = plan_at(HOUR, &[backup(1, 999 * HOUR, state)]);
        assert!(plan.take.is_some());
        assert_eq!(schedule::times(&spec(json!({})), &plan.status).deadline_ms, START + 3 * HOUR);
    }
    let caught_up = [backup(1, 999 * HOUR, Stage::Success), backup(1, HOUR, Stage::Success)];
    assert_eq!(plan_at(HOUR + MINUTE, &caught_up).take, None);
}

#[test]
fn the_deadline_holds_while_nothing_can_be_read_and_under_a_bad_schedule() {
    let [nightly, never] = [json!({}), json!({"schedule": "0 0 31 2 *"})].map(spec);
    assert_eq!(schedule::check(&never, START).unwrap_err().reason, "BadSchedule");
    let first = schedule::carried_over(&nightly, None, START);
    let done = plan_at(HOUR, &[backup(1, HOUR, Stage::Success)]).status;
    for (spec, earlier, deadline) in [(&nightly, &first, 2), (&nightly, &done, 4), (&never, &done, 4)] {
        let later = schedule::carried_over(spec, Some(earlier), START + 99 * HOUR);
        assert_eq!(schedule::times(spec, &later).deadline_ms, START + deadline * HOUR);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn retention_keeps_just_what_the_spec_says_and_all_that_is_anothers(
        history in prop::collection::vec((0..3u128, 0..5usize), 0..60),
        (keep_last, keep_days) in (1..5usize, 0..3u64),
    ) {
        let stages = [Stage::Success, Stage::Success, Stage::Partial, Stage::Failed, Stage::InProgress];
        let made = |(n, (owner, stage)): (u64, (u128, usize))| backup(owner.max(1), n * 5 * HOUR, stages[stage]);
        let before: Vec<_> = (0..).zip(history).map(made).collect();
        let now_ms = START + before.len() as u64 * 5 * HOUR;
        let spec = spec(json!({"retention": {"keepLast": keep_last, "keepDays": keep_days}}));
        let mut after = before.clone();
        for _ in 0..3 {
            let deleted = schedule::plan(&spec, &cluster(), &after, None, now_ms).delete;
            after.retain(|snapshot| !deleted.contains(&snapshot.name));
        }

        let names = |all: &[Snapshot], is_meant: &dyn Fn(&Snapshot) -> bool| -> Vec<_> {
            all.iter().filter(|it| is_meant(it)).map(|it| it.name.clone()).collect()
        };
        let is_untouchable = |it: &Snapshot| it.name.starts_with('2') || it.state == Stage::InProgress;
        prop_assert_eq!(names(&after, &is_untouchable), names(&before, &is_untouchable));
        let is_success = |it: &Snapshot| !is_untouchable(it) && it.state == Stage::Success;
        let recent = names(&before, &|it| is_success(it) && it.ended_ms - MINUTE + keep_days * 24 * HOUR > now_ms);
        let successes = names(&before, &is_success);
        prop_assert_eq!(&names(&after, &is_success), &successes[successes.len().saturating_sub(keep_last.max(recent.len()))..]);
        prop_assert!(names(&after, &|it| !is_untouchable(it) && !is_success(it)).len() <= 2);
    }
}

#[test]
fn a_new_cluster_restores_once_when_all_of_its_nodes_are_up() {
    let spec: SearchClusterSpec = serde_json::from_value(json!({"nodes": 1})).unwrap();
    let (mut record, mut catalog) = (cluster(), Catalog::default());
    let reason = |record: &ClusterRecord, catalog: &Catalog, now_ms| {
        let mut state = State::new(record.clone());
        state.set_catalog(catalog.clone());
        match restore::next(&spec, &state, now_ms) {
            Next::Start => "start",
            Next::Say(verdict) => verdict.reason,
        }
    };
    assert_eq!(reason(&record, &catalog, 0), "NotNew");
    record.starts_from_backup = true;
    assert_eq!(reason(&record, &catalog, 0), "WaitingForNodes");
    let (name, host, pool) = ("logs-0".into(), "a".into(), DEFAULT_POOL.into());
    record.join(NodeId(1), Profile { name, host, pool, transport: None, http: ([127, 0, 0, 1], 1).into() });
    assert_eq!(reason(&record, &catalog, 0), "start");

    let (nothing, begun) =
        (Catalog::default(), |ms| Restore::new(Purpose::Restore.repository(), "s", NodeId(1), 0, ms));
    catalog.begin_restore(RestoreId(1), &begun(0), &nothing).unwrap();
    assert_eq!(reason(&record, &catalog, 0), "Restoring");
    catalog.fail_restore(RestoreId(1), "a disk is full", 0);
    assert_eq!([1, PAUSE_MS].map(|now_ms| reason(&record, &catalog, now_ms)), ["RestoreFailed", "start"]);
    catalog.begin_restore(RestoreId(2), &begun(PAUSE_MS), &nothing).unwrap();
    catalog.finish_restore(RestoreId(2), &nothing, PAUSE_MS).unwrap();
    assert_eq!(reason(&record, &catalog, HOUR), "Restored");
    catalog.restores.clear();
    assert_eq!(reason(&record, &catalog, HOUR), "Restored");
}

/// The name of the snapshot, or the reason why there is none.
fn chosen<'a>(named: Option<&str>, snapshots: &'a [Snapshot]) -> Result<&'a str, &'static str> {
    let spec = RestoreSpec { store: spec(json!({})).store, snapshot: named.map(String::from) };
    restore::choose(&spec, snapshots).map(|snapshot| snapshot.name.as_str()).map_err(|verdict| verdict.reason)
}

#[test]
fn a_restore_takes_the_newest_whole_snapshot_that_is_not_empty() {
    let empty = Snapshot { shards: Shards { total: 0, failed: 0 }, ..backup(2, 4, Stage::Success) };
    let snapshots = [backup(1, 1, Stage::Success), backup(1, 2, Stage::Success), backup(1, 3, Stage::Partial), empty];
    let choose = |named| chosen(named, &snapshots);
    assert_eq!([None, Some("1-1"), Some("1-3")].map(choose), [Ok("1-2"), Ok("1-1"), Err("NoSnapshot")]);
}

#[test]
fn a_restore_does_not_guess_between_a_scheduled_backup_and_a_newer_snapshot_by_hand() {
    let by_hand = Snapshot { metadata: Value::Null, ..backup(1, 2, Stage::Success) };
    let snapshots = [backup(1, 1, Stage::Success), by_hand, backup(1, 3, Stage::Success)];
    assert_eq!(chosen(None, &snapshots[..2]), Err("AmbiguousSnapshot"));
    assert_eq!(chosen(Some("1-2"), &snapshots[..2]), Ok("1-2"));
    assert_eq!(chosen(None, &snapshots[1..2]), Ok("1-2"));
    assert_eq!(chosen(None, &snapshots), Ok("1-3"));
}
