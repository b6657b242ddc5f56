//! Admits requests by the memory that they will take: for a gzipped body, for a body, and then for what that is parsed
//! into or for the actions of a bulk.
//!
//! A request waits its turn for the bytes that it announces, which slows its sender down. While the queue moves that
//! is better than a refusal, after which the body would be sent again. It never waits for a budget of which it holds
//! bytes, nor for an earlier one, so requests cannot block each other. One that needs more than the whole budget takes
//! all of it, and so runs alone.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use model::{Failure, Kind, memory};
use serde::{Deserialize, Serialize};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::heap::Thrift;

/// With ample memory.
const GZIPPED_BYTES: usize = 32 << 20;
const BODY_BYTES: usize = 96 << 20;
const PARSED_BYTES: usize = 128 << 20;
const ACTION_BYTES: usize = 64 << 20;
/// A request is refused once its queue has stood still for this long, or it has waited so many times as long.
const PATIENCE: Duration = Duration::from_secs(30);
const MAX_WAITS: u32 = 10;

/// So much of each body is not charged, so that searches do not queue behind bulks. A connection's own buffers are
/// as large.
pub(super) const FREE_BYTES: usize = 32 << 10;

/// A node's budgets, or the [`Usage`] of each, in the order in which a request waits for them.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Budgets<T = Budget> {
    /// For gzipped bodies, until they are inflated.
    pub(crate) gzipped: T,
    pub(crate) bodies: T,
    /// For what bodies are parsed into.
    pub(crate) parsed: T,
    /// For the actions of bulks, which with short documents take many times the memory of the body.
    pub(crate) actions: T,
}

impl Budgets {
    pub(crate) fn new() -> Self {
        Self {
            // Its holders go on to wait for `bodies`, so those that wait for it are more patient.
            gzipped: Budget::new("gzipped bodies", memory::scaled(GZIPPED_BYTES), 2 * PATIENCE),
            bodies: Budget::new("request bodies", memory::scaled(BODY_BYTES), PATIENCE),
            parsed: Budget::new("parsed bodies", memory::scaled(PARSED_BYTES), PATIENCE),
            // One bulk may keep it for long, and those that wait for it have been read already.
            actions: Budget::new("the actions of bulks", memory::scaled(ACTION_BYTES), 2 * PATIENCE),
        }
    }

    pub(crate) fn usage(&self) -> Budgets<Usage> {
        let Self { gzipped, bodies, parsed, actions } = self;
        Budgets { gzipped: gzipped.usage(), bodies: bodies.usage(), parsed: parsed.usage(), actions: actions.usage() }
    }
}

impl Budgets<Usage> {
    pub(crate) fn sum(&self, part: fn(Usage) -> u64) -> u64 {
        part(self.gzipped) + part(self.bodies) + part(self.parsed) + part(self.actions)
    }
}

pub(crate) struct Budget {
    purpose: &'static str,
    capacity: usize,
    patience: Duration,
    room: Arc<Semaphore>,
    /// Each request that waits holds a clone.
    line: Arc<()>,
    admitted: AtomicU64,
    rejected: AtomicU64,
}

/// A budget at one moment.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub(crate) used: u64,
    pub(crate) capacity: u64,
    /// Requests that are in line.
    pub(crate) waiting: u64,
    pub(crate) rejected: u64,
}

/// Bytes that one request holds until this is dropped.
#[derive(Default)]
pub(crate) struct Reservation(Option<OwnedSemaphorePermit>);

impl Reservation {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl Budget {
    fn new(purpose: &'static str, capacity: usize, patience: Duration) -> Self {
        let room = Arc::new(Semaphore::new(capacity));
        Self {
            purpose,
            capacity,
            patience,
            room,
            line: Arc::default(),
            admitted: AtomicU64::new(0),
            rejected: AtomicU64::new(0),
        }
    }

    pub(super) fn used(&self) -> u64 {
        (self.capacity - self.room.available_permits()) as u64
    }

    fn rejected(&self) -> u64 {
        self.rejected.load(Ordering::Relaxed)
    }

    pub(super) fn waiting(&self) -> u64 {
        Arc::strong_count(&self.line) as u64 - 1
    }

    fn usage(&self) -> Usage {
        Usage { used: self.used(), capacity: self.capacity as u64, waiting: self.waiting(), rejected: self.rejected() }
    }

    pub(crate) async fn reserve(&self, bytes: usize) -> Result<Reservation, Failure> {
        let charge = self.charge(bytes);
        if charge == 0 {
            return Ok(Reservation::default());
        }
        let mut turn = std::pin::pin!(self.room.clone().acquire_many_owned(charge as u32));
        let _waiting = (charge > self.room.available_permits()).then(|| (Thrift::begin(), self.line.clone()));
        for _ in 0..MAX_WAITS {
            let admitted = self.admitted.load(Ordering::Relaxed);
            if let Ok(Ok(permit)) = tokio::time::timeout(self.patience, &mut turn).await {
                self.admitted.fetch_add(1, Ordering::Relaxed);
                self.check_room(bytes)?;
                return Ok(Reservation(Some(permit)));
            }
            if self.admitted.load(Ordering::Relaxed) == admitted {
                break;
            }
        }
        Err(self.reject())
    }

    /// Makes a reservation cover `bytes`, if there is room now.
    pub(super) fn grow(&self, reservation: &mut Reservation, bytes: usize) -> Result<(), Failure> {
        let held = reservation.0.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
        let missing = self.charge(bytes).saturating_sub(held);
        if missing > 0 {
            let more = self.room.clone().try_acquire_many_owned(missing as u32).map_err(|_| self.reject())?;
            match &mut reservation.0 {
                Some(permit) => permit.merge(more),
                none => *none = Some(more),
            }
        }
        Ok(())
    }

    /// Gives back what a reservation holds beyond `bytes`.
    pub(super) fn shrink(&self, reservation: &mut Reservation, bytes: usize) {
        if let Some(permit) = &mut reservation.0 {
            drop(permit.split(permit.num_permits().saturating_sub(self.charge(bytes))));
        }
    }

    fn charge(&self, bytes: usize) -> usize {
        bytes.saturating_sub(FREE_BYTES).min(self.capacity)
    }

    pub(super) fn check_room(&self, bytes: usize) -> Result<(), Failure> {
        memory::check_room(bytes).inspect_err(|_| _ = self.rejected.fetch_add(1, Ordering::Relaxed))
    }

    fn reject(&self) -> Failure {
        self.rejected.fetch_add(1, Ordering::Relaxed);
        Kind::Rejected.because(format_args!(
            "other requests hold the {} MB that this node has for {}, by its [--memory-limit]; nothing was done, so \
             send the request again",
            self.capacity >> 20,
            self.purpose
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: usize = 1 << 20;

    #[tokio::test]
    async fn a_request_waits_for_room_and_a_small_one_passes_it() {
        let budget = Budget::new("tests", MB, Duration::from_secs(3600));
        let alone = budget.reserve(100 * MB).await.unwrap();
        let mut waiting = std::pin::pin!(budget.reserve(MB));
        assert!(futures::poll!(&mut waiting).is_pending());
        assert!(budget.reserve(FREE_BYTES).await.is_ok());
        assert_eq!(budget.usage().waiting, 1);
        drop(alone);
        drop(waiting.await.unwrap());
        assert_eq!((budget.used(), budget.rejected()), (0, 0));
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_waits_past_its_patience_while_the_queue_moves() {
        let budget = Budget::new("tests", MB, PATIENCE);
        let hold = async |time| {
            let _reservation = budget.reserve(2 * MB).await?;
            tokio::time::sleep(time).await;
            Ok::<_, Failure>(())
        };
        assert!(futures::future::try_join_all([PATIENCE * 3 / 4; 10].map(hold)).await.is_ok());
        assert!(futures::future::try_join_all([PATIENCE * 3; 2].map(hold)).await.is_err());
    }

    #[tokio::test]
    async fn without_room_a_request_is_refused_at_the_deadline_and_growth_at_once() {
        let budget = Budget::new("tests", 4 * MB, Duration::ZERO);
        let mut first = budget.reserve(3 * MB).await.unwrap();
        assert_eq!(budget.reserve(2 * MB).await.err().unwrap().kind, Kind::Rejected);
        let mut second = budget.reserve(0).await.unwrap();
        assert!(budget.grow(&mut second, 2 * MB).is_err());
        budget.shrink(&mut first, MB);
        assert!(budget.grow(&mut second, 2 * MB).is_ok());
        assert_eq!((budget.used(), budget.rejected()), ((3 * MB - 2 * FREE_BYTES) as u64, 2));
    }
}
