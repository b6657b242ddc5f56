//! Picks one of several operators to act. The lease guards nothing, since every write is safe with two: it only
//! spares the API server their quarrels.
//!
//! The holder renews the lease only when another operator has challenged it, so one that runs alone writes nothing.
//! A challenge that stays unanswered wins. Each operator measures that on its own clock.

use std::time::{Duration, Instant};

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::PostParams;
use kube::{Api, Client, ResourceExt};
use tokio::time::{sleep, timeout};

const CHALLENGER_ANNOTATION: &str = "ostraca.dev/challenger";

const HOLDER_INTERVAL: Duration = Duration::from_secs(2);
const CHALLENGER_INTERVAL: Duration = Duration::from_secs(4);
const PATIENCE: Duration = Duration::from_secs(8);

pub(crate) struct Election {
    leases: Api<Lease>,
    name: String,
    identity: String,
    /// The version of the lease that was last read, and since when it has had that.
    seen: Option<(Option<String>, Instant)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Move {
    Keep,
    Renew,
    Take,
    Challenge,
    Wait,
}

fn holder(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}

fn decide(lease: &Lease, identity: &str, unchanged_for: Duration) -> Move {
    match (holder(lease).map(|holder| holder == identity), lease.annotations().contains_key(CHALLENGER_ANNOTATION)) {
        (None, _) => Move::Take,
        (Some(true), false) => Move::Keep,
        (Some(true), true) => Move::Renew,
        (Some(false), false) => Move::Challenge,
        (Some(false), true) if unchanged_for >= PATIENCE => Move::Take,
        (Some(false), true) => Move::Wait,
    }
}

impl Election {
    pub(crate) fn new(client: &Client, namespace: &str, name: &str, identity: String) -> Self {
        Self { leases: Api::namespaced(client.clone(), namespace), name: name.to_owned(), identity, seen: None }
    }

    /// Returns once this operator holds the lease. `on_answer` hears of each answer from the API server.
    pub(crate) async fn win(&mut self, on_answer: impl Fn()) {
        while self.play().await.inspect(|_| on_answer()) != Some(true) {
            sleep(CHALLENGER_INTERVAL).await;
        }
    }

    /// Returns once another operator holds the lease, and not merely because the API server is away.
    pub(crate) async fn hold(&mut self) {
        while self.play().await != Some(false) {
            sleep(HOLDER_INTERVAL).await;
        }
    }

    /// Lets the next operator start without a challenge.
    pub(crate) async fn resign(&self) {
        let resign = async {
            if let Some(mut lease) = self.leases.get_opt(&self.name).await?
                && holder(&lease) == Some(&self.identity)
            {
                lease.spec.get_or_insert_default().holder_identity = None;
                self.leases.replace(&self.name, &PostParams::default(), &lease).await?;
            }
            kube::Result::<()>::Ok(())
        };
        if !matches!(timeout(HOLDER_INTERVAL, resign).await, Ok(Ok(()))) {
            tracing::warn!("cannot give up the lease");
        }
    }

    /// Whether this operator holds the lease after one move, if the API server has said.
    async fn play(&mut self) -> Option<bool> {
        match self.try_to_play().await {
            Ok(holds) => Some(holds),
            Err(kube::Error::Api(status)) if status.code == 409 => None,
            Err(error) => {
                tracing::warn!(%error, "cannot use the lease {}", self.name);
                None
            }
        }
    }

    async fn try_to_play(&mut self) -> kube::Result<bool> {
        let mut lease = self.leases.get_opt(&self.name).await?.unwrap_or_default();
        let version = lease.resource_version();
        let since = self.seen.take().filter(|(seen, _)| *seen == version).map_or_else(Instant::now, |(_, since)| since);
        self.seen = Some((version.clone(), since));

        let chosen = decide(&lease, &self.identity, since.elapsed());
        match chosen {
            Move::Keep | Move::Wait => return Ok(chosen == Move::Keep),
            Move::Challenge => {
                drop(lease.annotations_mut().insert(CHALLENGER_ANNOTATION.into(), self.identity.clone()))
            }
            Move::Renew | Move::Take => self.sign(&mut lease, chosen == Move::Take),
        }
        let written = match version {
            Some(_) => self.leases.replace(&self.name, &PostParams::default(), &lease).await?,
            None => self.leases.create(&PostParams::default(), &lease).await?,
        };
        self.seen = Some((written.resource_version(), Instant::now()));
        Ok(chosen != Move::Challenge)
    }

    fn sign(&self, lease: &mut Lease, is_new_holder: bool) {
        lease.metadata.name = Some(self.name.clone());
        lease.annotations_mut().remove(CHALLENGER_ANNOTATION);
        let spec = lease.spec.get_or_insert_default();
        spec.holder_identity = Some(self.identity.clone());
        spec.lease_duration_seconds = Some(PATIENCE.as_secs() as i32);
        spec.renew_time = Some(MicroTime(Timestamp::now()));
        if is_new_holder {
            spec.acquire_time = spec.renew_time.clone();
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lease(holder: Option<&str>, is_challenged: bool) -> Lease {
        let mut lease = Lease::default();
        lease.spec.get_or_insert_default().holder_identity = holder.map(str::to_owned);
        lease.annotations_mut().extend(is_challenged.then(|| (CHALLENGER_ANNOTATION.to_owned(), "c".to_owned())));
        lease
    }

    #[test]
    fn only_an_unanswered_challenge_takes_a_lease_that_is_held() {
        let long = 100 * PATIENCE;
        for (holder, is_challenged, unchanged_for, expected) in [
            (None, false, Duration::ZERO, Move::Take),
            (Some("a"), false, long, Move::Keep),
            (Some("a"), true, long, Move::Renew),
            (Some("b"), false, long, Move::Challenge),
            (Some("b"), true, PATIENCE / 2, Move::Wait),
            (Some("b"), true, PATIENCE, Move::Take),
        ] {
            assert_eq!(decide(&lease(holder, is_challenged), "a", unchanged_for), expected);
        }
    }
}
