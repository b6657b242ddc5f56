//! A table of what a node remembers for others, which forgets whatever they fail to come back for.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use model::{ContextId, memory};
use parking_lot::Mutex;
use tokio::time::Instant;

const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
/// Between two renewals, however short the lifetime.
const LEAST_PAUSE: Duration = Duration::from_millis(20);
/// What a table with an afterlife may hold. Nothing else bounds it, since the scrolls of its entries may have ended.
const BUDGET_BYTES: usize = if cfg!(test) { 1 << 20 } else { 64 << 20 };
/// What an entry takes of its table, with the room around it.
const ENTRY_BYTES: usize = 256;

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

pub(super) struct Expiring<V>(Arc<Mutex<Table<V>>>);

struct Table<V> {
    entries: HashMap<ContextId, Entry<V>>,
    afterlife: Duration,
    /// What a value takes outside the table. `None` if others bound the entries.
    weigh: Option<fn(&V) -> usize>,
}

struct Entry<V> {
    value: V,
    used: Instant,
    expiry: Instant,
    bytes: usize,
}

impl<V> Table<V> {
    fn insert(&mut self, id: ContextId, value: V, lifetime: Duration) {
        let (used, bytes) = (Instant::now(), self.weigh.map_or(0, |weigh| ENTRY_BYTES + weigh(&value)));
        self.entries.insert(id, Entry { value, used, expiry: used + lifetime, bytes });
    }

    /// Takes out what is past its afterlife. Past the budget go those in their afterlife first, then the least used.
    fn sweep(&mut self, now: Instant) -> Vec<Entry<V>> {
        let Self { entries, afterlife, .. } = self;
        let mut gone = Vec::from_iter(entries.extract_if(|_, it| it.expiry + *afterlife <= now).map(|(_, it)| it));
        let (mut bytes, budget) = (entries.values().map(|it| it.bytes).sum::<usize>(), memory::scaled(BUDGET_BYTES));
        if bytes > budget {
            let mut order = Vec::from_iter(entries.iter().map(|(&id, it)| (it.expiry > now, it.used, id)));
            order.sort_unstable();
            let mut spare = order.into_iter().filter_map(|(.., id)| entries.remove(&id));
            while bytes > budget
                && let Some(entry) = spare.next()
            {
                bytes -= entry.bytes;
                gone.push(entry);
            }
        }
        entries.shrink_to(2 * entries.len());
        gone
    }
}

impl<V: Send + 'static> Expiring<V> {
    pub(super) fn new() -> Self {
        Self::start(Table { entries: HashMap::new(), afterlife: Duration::ZERO, weigh: None })
    }

    /// Keeps entries for so much longer than their lifetimes, but within a budget.
    pub(super) fn with_afterlife(afterlife: Duration, weigh: fn(&V) -> usize) -> Self {
        Self::start(Table { entries: HashMap::new(), afterlife, weigh: Some(weigh) })
    }

    /// Starts a task that sweeps the table, and ends with it.
    fn start(table: Table<V>) -> Self {
        let expiring = Self(Arc::new(Mutex::new(table)));
        let table = Arc::downgrade(&expiring.0);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(SWEEP_INTERVAL).await;
                let Some(table) = table.upgrade() else { return };
                let gone = table.lock().sweep(Instant::now());
                // Outside the lock, since a value may be the last owner of files.
                drop(gone);
            }
        });
        expiring
    }

    pub(super) fn insert(&self, id: ContextId, value: V, lifetime: Duration) {
        self.0.lock().insert(id, value, lifetime);
    }

    pub(super) fn get(&self, id: ContextId) -> Option<V>
    where
        V: Clone,
    {
        self.0.lock().entries.get(&id).map(|entry| entry.value.clone())
    }

    /// Has `change` see an entry, if it is still there, and give it a new lifetime.
    pub(super) fn renew<T>(&self, id: ContextId, change: impl FnOnce(&mut V) -> (T, Duration)) -> Option<T> {
        let mut table = self.0.lock();
        let mut value = table.entries.remove(&id)?.value;
        let (outcome, lifetime) = change(&mut value);
        table.insert(id, value, lifetime);
        Some(outcome)
    }

    pub(super) fn remove(&self, id: ContextId) -> Option<V> {
        self.0.lock().entries.remove(&id).map(|entry| entry.value)
    }

    #[cfg(test)]
    pub(super) fn is_empty(&self) -> bool {
        self.0.lock().entries.is_empty()
    }

    /// Removes every entry, and returns each with the time that it had left.
    pub(super) fn drain(&self) -> Vec<(ContextId, V, Duration)> {
        let (entries, now) = (std::mem::take(&mut self.0.lock().entries), Instant::now());
        entries.into_iter().map(|(id, entry)| (id, entry.value, entry.expiry.duration_since(now))).collect()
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
    async fn a_full_table_gives_up_afterlives_first_and_then_what_is_least_used() {
        let minute = Duration::from_secs(60);
        let table = Expiring::with_afterlife(10 * minute, |()| BUDGET_BYTES / 3 - ENTRY_BYTES);
        let add = async |id, lifetime| {
            table.insert(ContextId(id), (), lifetime);
            sleep(minute).await;
            Vec::from_iter((0..9).filter(|&id| table.get(ContextId(id)).is_some()))
        };
        add(0, 60 * minute).await;
        add(1, 600 * minute).await;
        assert_eq!(add(2, Duration::ZERO).await, [0, 1, 2]);
        assert_eq!(add(3, 60 * minute).await, [0, 1, 3]);
        table.renew(ContextId(0), |()| ((), 60 * minute));
        assert_eq!(add(4, 60 * minute).await, [0, 3, 4]);
        sleep(70 * minute).await;
        assert_eq!(table.0.lock().entries.capacity(), 0);
    }
}
