//! Decides when to back up, and which backups to delete. It does no I/O.
//!
//! A backup is due at the first time of the schedule after the last success began. So times that were missed make for
//! one backup, at once.

use croner::parser::{CronParser, Seconds, Year};
use jiff::Timestamp;
use jiff::tz::Offset;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kubernetes::{BackupSpec, BackupStatus};
use model::ClusterRecord;

use super::repository::{Mark, Snapshot, Stage};
use super::{PAUSE_MS, Verdict};
use crate::conditions::time;
use crate::monitor::BackupTimes;

const DAY_MS: u64 = 24 * 60 * 60 * 1000;
/// Between the hosts of two operators.
const MAX_CLOCK_SKEW_MS: u64 = 60 * 1000;
/// Their names go into one URL.
const MAX_DELETIONS: usize = 20;

#[derive(Debug)]
pub(super) struct Plan {
    pub(super) take: Option<(String, Mark)>,
    pub(super) delete: Vec<String>,
    pub(super) status: BackupStatus,
    pub(super) verdict: Verdict,
}

/// A backup of this cluster, with when it began.
type Own<'a> = (u64, &'a Snapshot);

fn moment(ms: u64) -> Timestamp {
    Timestamp::from_second((ms / 1000) as i64).unwrap_or_default()
}

fn millis(Time(time): &Time) -> u64 {
    time.as_millisecond() as u64
}

fn next_after(spec: &BackupSpec, ms: u64) -> anyhow::Result<u64> {
    let cron =
        CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).build().parse(&spec.schedule)?;
    let next = cron.find_next_occurrence(&Offset::UTC.to_datetime(moment(ms)), false)?;
    Ok(Offset::UTC.to_timestamp(next)?.as_millisecond() as u64)
}

pub(super) fn check(spec: &BackupSpec, now_ms: u64) -> Result<(), Verdict> {
    let refuse =
        |why| Verdict::new(false, "BadSchedule", format_args!("spec.backup.schedule gives no next time: {why}"));
    next_after(spec, now_ms).map(drop).map_err(refuse)
}

/// `None` if the schedule has no next time, or if a clock that ran ahead has dated the backup. To wait for that date
/// would stop the backups, and the alert with them.
fn due_after(spec: &BackupSpec, began_ms: u64, now_ms: u64) -> Option<u64> {
    next_after(spec, began_ms).ok().filter(|_| began_ms <= now_ms + MAX_CLOCK_SKEW_MS)
}

/// The status after a success, or else since when the first has been due.
fn status(spec: &BackupSpec, last: Option<(u64, &str)>, earlier: Option<&BackupStatus>, now_ms: u64) -> BackupStatus {
    let waiting_since = earlier.map_or(now_ms, |earlier| millis(&earlier.due_time).min(now_ms));
    BackupStatus {
        last_snapshot: last.map(|(_, name)| name.to_owned()),
        last_success_time: last.map(|(ms, _)| time(ms)),
        due_time: time(last.and_then(|(ms, _)| due_after(spec, ms, now_ms)).unwrap_or(waiting_since)),
    }
}

/// The status without a look at the repository.
pub(super) fn carried_over(spec: &BackupSpec, earlier: Option<&BackupStatus>, now_ms: u64) -> BackupStatus {
    let last = earlier.and_then(|it| it.last_success_time.as_ref().map(millis).zip(it.last_snapshot.as_deref()));
    status(spec, last, earlier, now_ms)
}

pub(super) fn times(spec: &BackupSpec, status: &BackupStatus) -> BackupTimes {
    BackupTimes {
        last_success_ms: status.last_success_time.as_ref().map(millis),
        deadline_ms: millis(&status.due_time) + u64::from(spec.grace_minutes) * 60_000,
    }
}

pub(super) fn plan(
    spec: &BackupSpec,
    cluster: &ClusterRecord,
    snapshots: &[Snapshot],
    earlier: Option<&BackupStatus>,
    now_ms: u64,
) -> Plan {
    let began = |snapshot: &Snapshot| {
        snapshot.mark().filter(|mark| mark.scheduled_for == cluster.id).map(|mark| mark.scheduled_at_millis)
    };
    let newest_first: Vec<Own> = snapshots.iter().rev().filter_map(|it| Some((began(it)?, it))).collect();
    let newest = |is_wanted: fn(Stage) -> bool| newest_first.iter().copied().find(|(_, it)| is_wanted(it.state));
    let last = newest(|stage| stage == Stage::Success).map(|(ms, snapshot)| (ms, snapshot.name.as_str()));
    let status = status(spec, last, earlier, now_ms);
    let setback = newest(|stage| stage != Stage::InProgress).filter(|(_, ended)| ended.state != Stage::Success);

    let may_retry = |(began_ms, ended): Own| {
        now_ms >= ended.ended_ms + PAUSE_MS || due_after(spec, began_ms, now_ms).is_none_or(|due_ms| now_ms >= due_ms)
    };
    let is_running = newest(|stage| stage == Stage::InProgress).is_some();
    let take = (!is_running && now_ms >= millis(&status.due_time) && setback.is_none_or(may_retry)).then(|| {
        let name = format!("{}-{}", cluster.name, moment(now_ms).strftime("%Y%m%d-%H%M%S"));
        (name, Mark { scheduled_for: cluster.id, scheduled_at_millis: now_ms })
    });

    let verdict = match (setback, &status.last_snapshot) {
        (Some((_, ended)), _) => Verdict::new(false, "BackupFailed", describe_setback(ended)),
        _ if now_ms > times(spec, &status).deadline_ms => Verdict::new(
            false,
            "Overdue",
            format_args!("the backup that was due at {} has not ended", status.due_time.0),
        ),
        (None, Some(name)) => Verdict::new(true, "Current", format_args!("the last backup is {name}")),
        (None, None) => Verdict::new(false, "FirstBackup", "the first backup has not ended"),
    };
    let verdict = if is_running || take.is_some() { verdict.busy() } else { verdict };
    Plan { take, delete: expired(spec, &newest_first, now_ms), status, verdict }
}

fn describe_setback(Snapshot { name, reason, shards, .. }: &Snapshot) -> String {
    match reason {
        Some(why) => format!("{name} has failed: {why}"),
        None => format!("{name} lacks {} of {} shards; its failures say why", shards.failed, shards.total),
    }
}

/// Of those without success, only the newest of each kind stays, until a success follows it.
///
/// A backup without an index retires none that has one. Otherwise a cluster that was emptied by accident would go on
/// to delete every backup that could refill it.
fn expired(spec: &BackupSpec, newest_first: &[Own], now_ms: u64) -> Vec<String> {
    let mut expired = Vec::new();
    for (place, &(began_ms, backup)) in newest_first.iter().enumerate() {
        let successors = |stage: Stage| {
            let newer = newest_first[..place].iter();
            newer.filter(|(_, it)| it.state == stage && (it.has_index() || !backup.has_index())).count()
        };
        let is_recent = now_ms.saturating_sub(began_ms) < u64::from(spec.retention.keep_days) * DAY_MS;
        let stays = match backup.state {
            Stage::InProgress => true,
            Stage::Success => successors(Stage::Success) < spec.retention.keep_last.max(1) as usize || is_recent,
            Stage::Partial | Stage::Failed => successors(Stage::Success) == 0 && successors(backup.state) == 0,
        };
        expired.extend((!stays).then(|| backup.name.clone()));
    }
    expired.into_iter().rev().take(MAX_DELETIONS).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The places of those that go with `keepLast: 2`. Each backup is its state and its shards, the oldest first.
    fn retired(history: &[(&str, u32)]) -> Vec<String> {
        let spec = json!({"store": {"claimName": "nas"}, "retention": {"keepLast": 2}});
        let backups = history.iter().enumerate().map(|(place, (state, shards))| {
            json!({
                "snapshot": place.to_string(), "state": state, "shards": {"total": shards, "failed": 0},
                "include_global_state": true, "end_time_in_millis": 0,
            })
        });
        let backups: Vec<Snapshot> = serde_json::from_value(backups.collect()).unwrap();
        let newest_first: Vec<Own> = backups.iter().rev().map(|backup| (0, backup)).collect();
        expired(&serde_json::from_value(spec).unwrap(), &newest_first, DAY_MS)
    }

    #[test]
    fn backups_of_an_emptied_cluster_retire_only_each_other() {
        let (whole, partial, empty) = (("SUCCESS", 2), ("PARTIAL", 2), ("SUCCESS", 0));
        assert_eq!(retired(&[whole, whole, partial, empty, empty, empty]), ["3"]);
        assert_eq!(retired(&[whole, whole, partial, empty, empty, whole]), ["0", "2", "3"]);
    }
}
