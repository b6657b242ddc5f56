//! A table of what a node remembers for others, which forgets whatever they fail to come back for.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use model::ContextId;
use parking_lot::Mutex;
use tokio::time::Instant;

const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
/// Between two renewals, however short the lifetime.
const LEAST_PAUSE: Duration = Duration::from_millis(20);
/// How many entries of a table may be in their afterlife. Nothing else bounds them, since their scrolls may have ended.
const MOST_OVERDUE: usize = 10_000;

/// Runs `work`, and calls `renew` before, during and after it. So what `renew` keeps for `lifetime` cannot expire
/// while the work lasts, and its time counts from the end.
pub(super) async fn renewing<T>(lifetime: Duration, renew: impl Fn(), work: impl Future<Output = T>) -> T {
    let pause = (lifetime / 3).clamp(LEAST_PAUSE, SWEEP_INTERVAL);
    let mut work = std::pin::pin!(work);
    loop {
        renew();
        if let Ok(outcome) = tokio::time::timeout(pause, &mut work).await {
            renew();
            return outcome;
        }
    }
}

pub(super) struct Expiring<V>(Arc<Mutex<Entries<V>>>);

type Entries<V> = HashMap<ContextId, (V, Instant)>;

/// Takes out what is past its afterlife, and the oldest of too many that are in it.
fn sweep<V>(entries: &mut Entries<V>, afterlife: Duration, now: Instant) -> Vec<V> {
    let mut overdue = Vec::from_iter(entries.values().filter_map(|(_, expiry)| now.checked_duration_since(*expiry)));
    let crowded = (overdue.len() > MOST_OVERDUE).then(|| *overdue.select_nth_unstable(MOST_OVERDUE).1);
    let afterlife = crowded.map_or(afterlife, |crowded| crowded.min(afterlife));
    let expired =
        entries.extract_if(|_, (_, expiry)| *expiry + afterlife <= now).map(|(_, (value, _))| value).collect();
    entries.shrink_to(2 * entries.len());
    expired
}

impl<V: Send + 'static> Expiring<V> {
    pub(super) fn new() -> Self {
        Self::with_afterlife(Duration::ZERO)
    }

    /// Keeps entries for so much longer than their lifetimes, if there is room. Its task ends with the table.
    pub(super) fn with_afterlife(afterlife: Duration) -> Self {
        let table = Self(Arc::default());
        let entries = Arc::downgrade(&table.0);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(SWEEP_INTERVAL).await;
                let Some(entries) = entries.upgrade() else { return };
                let expired = sweep(&mut entries.lock(), afterlife, Instant::now());
                // Outside the lock, since a value may be the last owner of files.
                drop(expired);
            }
        });
        table
    }

    pub(super) fn insert(&self, id: ContextId, value: V, lifetime: Duration) {
        self.0.lock().insert(id, (value, Instant::now() + lifetime));
    }

    pub(super) fn get(&self, id: ContextId) -> Option<V>
    where
        V: Clone,
    {
        self.0.lock().get(&id).map(|(value, _)| value.clone())
    }

    /// Has `change` see an entry, if it is still there, and give it a new lifetime.
    pub(super) fn renew<T>(&self, id: ContextId, change: impl FnOnce(&mut V) -> (T, Duration)) -> Option<T> {
        let mut entries = self.0.lock();
        let (value, expiry) = entries.get_mut(&id)?;
        let (outcome, lifetime) = change(value);
        *expiry = Instant::now() + lifetime;
        Some(outcome)
    }

    pub(super) fn remove(&self, id: ContextId) -> Option<V> {
        self.0.lock().remove(&id).map(|(value, _)| value)
    }

    #[cfg(test)]
    pub(super) fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    /// Removes every entry, and returns each with the time that it had left.
    pub(super) fn drain(&self) -> Vec<(ContextId, V, Duration)> {
        let (entries, now) = (std::mem::take(&mut *self.0.lock()), Instant::now());
        entries.into_iter().map(|(id, (value, expiry))| (id, value, expiry.duration_since(now))).collect()
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_lifetime_counts_from_the_end_of_work_that_outlasts_it() {
        let (table, id, lifetime) = (Expiring::new(), ContextId(1), Duration::from_secs(10));
        table.insert(id, (), lifetime);
        renewing(lifetime, || _ = table.renew(id, |()| ((), lifetime)), sleep(5 * lifetime)).await;
        sleep(lifetime - SWEEP_INTERVAL / 2).await;
        assert_eq!(table.get(id), Some(()));
        sleep(2 * SWEEP_INTERVAL).await;
        assert_eq!(table.get(id), None);
    }

    #[tokio::test(start_paused = true)]
    async fn a_crowd_cuts_the_oldest_afterlives_short_and_no_lifetime() {
        let (minute, crowd) = (Duration::from_secs(60), MOST_OVERDUE as u64);
        let table = Expiring::with_afterlife(minute);
        let kept = |ids: std::ops::Range<u64>| ids.filter(|&id| table.get(ContextId(id.into())).is_some()).count();
        for id in 0..4 * crowd {
            let lifetime = if id < 2 * crowd { Duration::from_micros(id) } else { 10 * minute };
            table.insert(ContextId(id.into()), (), lifetime);
        }
        sleep(minute / 2).await;
        assert_eq!([kept(0..crowd), kept(crowd..2 * crowd)], [0, MOST_OVERDUE]);
        sleep(minute).await;
        assert_eq!([kept(0..2 * crowd), kept(2 * crowd..4 * crowd)], [0, 2 * MOST_OVERDUE]);
        sleep(10 * minute).await;
        assert_eq!(table.0.lock().capacity(), 0);
    }
}
