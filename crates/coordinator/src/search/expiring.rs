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

pub(super) struct Expiring<V>(Arc<Mutex<HashMap<ContextId, (V, Instant)>>>);

impl<V: Send + 'static> Expiring<V> {
    /// Starts a task that drops expired entries, and ends with the table.
    pub(super) fn new() -> Self {
        let table = Self(Arc::default());
        let entries = Arc::downgrade(&table.0);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(SWEEP_INTERVAL).await;
                let Some(entries) = entries.upgrade() else { return };
                let now = Instant::now();
                let expired: Vec<_> = entries.lock().extract_if(|_, (_, expiry)| *expiry <= now).collect();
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
}
