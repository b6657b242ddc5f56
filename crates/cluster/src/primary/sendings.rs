//! Keeps the sendings of one request in order.
//!
//! A call that its sender has given up on may still be running, or still be on its way. If it went on after a later
//! sending had been answered, it could apply a write which that answer reported as a conflict, or has applied already.
//! So the sendings of a request take turns, and one that comes after a later one is refused.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use engine::Attempt;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::{Result, unavailable};

/// How long a request that was sent again is remembered. TCP gives up on a closed connection's bytes far sooner.
const REMEMBERED_FOR: Duration = Duration::from_secs(30 * 60);

#[derive(Default)]
pub(crate) struct Sendings(Mutex<BTreeMap<u128, Request>>);

#[derive(Default)]
struct Request {
    /// Holds the age of the latest sending that has had it.
    turn: Arc<tokio::sync::Mutex<Duration>>,
    resent_at: Option<Instant>,
}

impl Sendings {
    /// Runs the sending that was made `age` after a request's first.
    pub(crate) async fn run<T>(
        &self,
        attempt: Attempt,
        age: Duration,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let Attempt { request, is_retry } = attempt;
        let turn = {
            let mut requests = self.0.lock();
            let entry = requests.entry(request).or_default();
            if is_retry {
                entry.resent_at = Some(Instant::now());
            }
            Arc::clone(&entry.turn)
        };
        let _running = Running { sendings: self, request };
        let mut latest = turn.lock().await;
        if age < *latest {
            return Err(unavailable("the request has been sent again since"));
        }
        *latest = age;
        work.await
    }

    /// Whether a request that was sent again is running, and so may be looking for its batches in the log.
    pub(super) fn has_retry(&self) -> bool {
        self.0.lock().values().any(|request| request.resent_at.is_some() && Arc::strong_count(&request.turn) > 1)
    }

    pub(super) fn forget_old(&self) {
        self.0.lock().retain(|_, request| request.resent_at.is_none_or(|at| at.elapsed() < REMEMBERED_FOR));
    }
}

/// Forgets a request that was sent only once when it ends.
struct Running<'a> {
    sendings: &'a Sendings,
    request: u128,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let mut requests = self.sendings.0.lock();
        if requests.get(&self.request).is_some_and(|request| request.resent_at.is_none()) {
            requests.remove(&self.request);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_retry_waits_for_a_sending_that_still_runs_and_only_retries_are_remembered() {
        let sendings = Sendings::default();
        let (first, retry) = (Attempt { request: 1, is_retry: false }, Attempt { request: 1, is_retry: true });
        assert_eq!(sendings.run(first, Duration::ZERO, ready(Ok(()))).now_or_never(), Some(Ok(())));
        assert!(sendings.0.lock().is_empty());

        let mut running = sendings.run::<()>(first, Duration::ZERO, pending()).boxed();
        assert!((&mut running).now_or_never().is_none() && !sendings.has_retry());
        let mut waiting = sendings.run(retry, Duration::from_secs(1), ready(Ok(()))).boxed();
        assert!((&mut waiting).now_or_never().is_none() && sendings.has_retry());
        drop(running);
        assert_eq!((waiting.now_or_never(), sendings.has_retry()), (Some(Ok(())), false));
        assert!(sendings.run(first, Duration::ZERO, ready(Ok(()))).now_or_never().unwrap().is_err());
    }
}
