//! How many connections a node keeps, and when it closes one whose client does nothing.
//!
//! Closing a connection races with its client's next request. So the node is patient until it is short of what the
//! connection holds: a place, or the memory of a reply that is not read. Requests only count; one [sweep] a second keeps
//! the time.
//!
//! Anybody can connect. So on a port that asks for credentials, a *stranger*, whose client has shown none, keeps its
//! place only until a newcomer needs it.
//!
//! [sweep]: Connections::sweep

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
use std::time::Duration;

use model::{Failure, Kind, memory};
use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use tokio::sync::Notify;

pub(super) const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

/// The seconds that a connection has to send its first request, and its next one while places are short.
const IDLE_SECONDS: u32 = 60;
const CROWDED_IDLE_SECONDS: u32 = 10;
/// The seconds that a client has to read a part of a reply, and one more for so many bytes of it.
const READ_SECONDS: u32 = 120;
const SLOWEST_RATE: usize = 128 << 10;
/// The same while unread replies are past their budget.
const PRESSED_READ_SECONDS: u32 = 5;

/// So many connections past the limit are kept for so many seconds, to tell them why they are refused.
const SPARE_PLACES: usize = 128;
const SPARE_SECONDS: u32 = 5;
const PROBE_PLACES: usize = 128;
/// About what the buffers of a busy connection take.
const CONNECTION_BYTES: usize = 256 << 10;

pub(crate) struct Connections {
    limit: usize,
    /// Whether a newcomer past the limit takes the place of the oldest stranger.
    evicts_strangers: bool,
    /// By their numbers.
    open: Mutex<BTreeMap<u64, Arc<Peer>>>,
    opened: AtomicU64,
    refused: AtomicU64,
    cut: AtomicU64,
    unread_budget: usize,
    unread: AtomicUsize,
}

/// The connections at one moment.
pub(crate) struct Counts {
    pub(crate) open: u64,
    /// All that there have been.
    pub(crate) opened: u64,
    /// Those that were past the limit.
    pub(crate) refused: u64,
    /// Those that were closed for their clients' slowness, or to make room.
    pub(crate) cut: u64,
}

/// One connection.
#[derive(Default)]
pub(super) struct Peer {
    is_spare: bool,
    has_asked: AtomicBool,
    has_signed_in: AtomicBool,
    requests: AtomicU32,
    unread: AtomicUsize,
    /// The sweeps since a request last came or was under way, and since a part of a reply was last read.
    idle_seconds: AtomicU32,
    unread_seconds: AtomicU32,
    cut: Notify,
}

/// A connection's place, which is free again once this is dropped.
pub(super) struct Place {
    connections: Arc<Connections>,
    number: u64,
    peer: Arc<Peer>,
}

/// What a request knows of its connection.
#[derive(Clone)]
pub(super) struct Line {
    connections: Arc<Connections>,
    peer: Arc<Peer>,
}

/// A request whose reply has not ended.
pub(super) struct UnderWay(Line);

/// Bytes of a reply that count against the budget until this is dropped.
pub(super) struct Unread(Line, usize);

#[derive(Clone, Copy)]
struct Shortage {
    of_places: bool,
    of_memory: bool,
}

impl Connections {
    /// Without a `limit`, connections leave half of the files that may be open to the shards.
    pub(crate) fn new(limit: Option<usize>, evicts_strangers: bool) -> Self {
        let files = getrlimit(Resource::Nofile).current.map_or(usize::MAX, |files| files as usize);
        Self {
            limit: limit.unwrap_or((memory::limit() / CONNECTION_BYTES).min(files / 2)),
            evicts_strangers,
            open: Mutex::default(),
            opened: AtomicU64::new(0),
            refused: AtomicU64::new(0),
            cut: AtomicU64::new(0),
            unread_budget: memory::limit() / 8,
            unread: AtomicUsize::new(0),
        }
    }

    /// Anybody may connect to the probes, and a probe that is refused gets the node killed.
    pub(crate) fn for_probes() -> Self {
        Self::new(Some(PROBE_PLACES), true)
    }

    pub(crate) fn counts(&self) -> Counts {
        let [opened, refused, cut] = [&self.opened, &self.refused, &self.cut].map(|count| count.load(Relaxed));
        Counts { open: self.open.lock().len() as u64, opened, refused, cut }
    }

    pub(crate) fn unread_bytes(&self) -> usize {
        self.unread.load(Relaxed)
    }

    /// `None` if there is not even the room to refuse it.
    pub(super) fn admit(self: &Arc<Self>) -> Option<Place> {
        let mut open = self.open.lock();
        let is_spare = open.len() >= self.limit && !self.evict_stranger(&mut open);
        self.refused.fetch_add(is_spare.into(), Relaxed);
        if open.len() >= self.limit.saturating_add(SPARE_PLACES) {
            return None;
        }
        let (number, peer) = (self.opened.fetch_add(1, Relaxed), Arc::new(Peer { is_spare, ..Peer::default() }));
        open.insert(number, peer.clone());
        Some(Place { connections: self.clone(), number, peer })
    }

    /// Returns whether that has freed a place.
    fn evict_stranger(&self, open: &mut BTreeMap<u64, Arc<Peer>>) -> bool {
        let is_stranger = |_: &u64, peer: &mut Arc<Peer>| !peer.is_spare && !peer.has_signed_in.load(Relaxed);
        self.evicts_strangers && open.extract_if(.., is_stranger).next().inspect(|(_, peer)| self.cut(peer)).is_some()
    }

    /// Lets a second pass, and cuts the connections whose time is up.
    pub(super) fn sweep(&self) {
        let open = self.open.lock();
        let shortage = Shortage { of_places: open.len() >= self.limit - self.limit / 10, of_memory: self.is_pressed() };
        open.values().filter(|peer| peer.ages_out(shortage)).for_each(|peer| self.cut(peer));
    }

    fn cut(&self, peer: &Peer) {
        self.cut.fetch_add(1, Relaxed);
        peer.cut.notify_one();
    }

    fn is_pressed(&self) -> bool {
        self.unread_bytes() > self.unread_budget
    }
}

impl Peer {
    fn ages_out(&self, shortage: Shortage) -> bool {
        let age = |seconds: &AtomicU32, goes_on: bool| {
            if !goes_on {
                seconds.store(0, Relaxed);
            }
            seconds.fetch_add(goes_on.into(), Relaxed)
        };
        let unread = self.unread.load(Relaxed);
        let idle_for = age(&self.idle_seconds, unread == 0 && self.requests.load(Relaxed) == 0);
        let may_idle = match (self.is_spare, shortage.of_places, self.has_asked.load(Relaxed)) {
            (true, ..) => SPARE_SECONDS,
            (_, true, _) => CROWDED_IDLE_SECONDS,
            (_, _, false) => IDLE_SECONDS,
            (_, _, true) => u32::MAX,
        };
        let may_read =
            if shortage.of_memory { PRESSED_READ_SECONDS } else { READ_SECONDS + (unread / SLOWEST_RATE) as u32 };
        age(&self.unread_seconds, unread > 0) >= may_read || idle_for >= may_idle
    }
}

impl Place {
    /// Notes that a request has come.
    pub(super) fn line(&self) -> Line {
        self.peer.has_asked.store(true, Relaxed);
        if !self.peer.is_spare {
            self.peer.idle_seconds.store(0, Relaxed);
        }
        Line { connections: self.connections.clone(), peer: self.peer.clone() }
    }

    /// Resolves when the connection is to be closed.
    pub(super) async fn lost(&self) {
        self.peer.cut.notified().await;
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.connections.open.lock().remove(&self.number);
    }
}

impl Line {
    /// Returns once the node may take the request on.
    pub(super) async fn admit(&self) -> Result<(), Failure> {
        self.check()?;
        self.await_room().await
    }

    /// Fails on a connection past the limit.
    fn check(&self) -> Result<(), Failure> {
        if self.peer.is_spare {
            return Err(Kind::Rejected.because(format_args!(
                "this node has its limit of {} connections, which [--max-connections] sets; nothing was done, so send \
                 the request again",
                self.connections.limit
            )));
        }
        Ok(())
    }

    pub(super) fn begin(&self) -> UnderWay {
        self.peer.requests.fetch_add(1, Relaxed);
        UnderWay(self.clone())
    }

    /// Waits while unread replies are past their budget, since the request would add one. Sweeps soon end that, unless
    /// many clients keep reading slowly.
    async fn await_room(&self) -> Result<(), Failure> {
        const STEP: Duration = Duration::from_millis(20);
        const STEPS: u32 = 1500;
        for _ in 0..STEPS {
            if !self.connections.is_pressed() {
                return Ok(());
            }
            tokio::time::sleep(STEP).await;
        }
        Err(Kind::Rejected.because(format_args!(
            "replies that are not read yet hold the {} MB that this node has for them, an eighth of its \
             [--memory-limit]; nothing was done, so send the request again",
            self.connections.unread_budget >> 20
        )))
    }

    /// One part takes at most half of the budget, so that a huge reply alone holds nobody up. Requests that were under
    /// way can pass the budget, and at twice its size their connections are cut at once.
    pub(super) fn hand_over(&self, bytes: usize) -> Unread {
        let Self { connections, peer } = self;
        let bytes = bytes.min(connections.unread_budget / 2);
        peer.unread.fetch_add(bytes, Relaxed);
        if connections.unread.fetch_add(bytes, Relaxed) + bytes > 2 * connections.unread_budget {
            connections.cut(peer);
        }
        Unread(self.clone(), bytes)
    }
}

impl UnderWay {
    /// Notes that the request has good credentials.
    pub(super) fn sign_in(&self) {
        self.0.peer.has_signed_in.store(true, Relaxed);
    }
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        self.0.peer.requests.fetch_sub(1, Relaxed);
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        let Self(Line { connections, peer }, bytes) = self;
        connections.unread.fetch_sub(*bytes, Relaxed);
        peer.unread.fetch_sub(*bytes, Relaxed);
        peer.unread_seconds.store(0, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn connections(limit: usize) -> Arc<Connections> {
        Arc::new(Connections { unread_budget: 1000, ..Connections::new(Some(limit), false) })
    }

    /// The whole seconds until a connection is cut, if that is within an hour.
    fn lifetime(place: &Place) -> Option<u32> {
        (0..3600).find(|_| {
            place.connections.sweep();
            place.lost().now_or_never().is_some()
        })
    }

    #[test]
    fn a_connection_that_has_asked_may_idle_until_places_are_short() {
        let connections = connections(2);
        assert_eq!(lifetime(&connections.admit().unwrap()), Some(IDLE_SECONDS));
        let known = connections.admit().unwrap();
        known.line();
        assert_eq!(lifetime(&known), None);

        let busy = connections.admit().unwrap();
        let request = busy.line().begin();
        assert_eq!((lifetime(&known), lifetime(&busy)), (Some(0), None));
        drop(request);
        assert_eq!(lifetime(&busy), Some(CROWDED_IDLE_SECONDS));
    }

    #[test]
    fn connections_past_the_limit_are_told_so_while_there_are_few() {
        let connections = connections(1);
        let mut places: Vec<_> = std::iter::from_fn(|| connections.admit()).collect();
        assert_eq!(places.len(), 1 + SPARE_PLACES);
        assert!(places[0].line().check().is_ok() && places[1].line().check().is_err());
        assert_eq!(lifetime(&places[1]), Some(SPARE_SECONDS));
        places.clear();
        assert!(connections.admit().unwrap().line().check().is_ok());
    }

    #[test]
    fn a_newcomer_takes_the_place_of_the_oldest_stranger_and_of_nobody_else() {
        let connections = Arc::new(Connections::new(Some(3), true));
        let [user, older, younger] = [(); 3].map(|()| connections.admit().unwrap());
        user.line().begin().sign_in();
        let newcomer = connections.admit().unwrap();
        assert!(newcomer.line().check().is_ok());
        assert_eq!([&user, &older, &younger].map(|place| place.lost().now_or_never().is_some()), [false, true, false]);

        [&younger, &newcomer].into_iter().for_each(|place| place.line().begin().sign_in());
        let refused = [(); 2].map(|()| connections.admit().unwrap());
        assert!(refused.iter().all(|place| place.line().check().is_err() && place.lost().now_or_never().is_none()));
    }

    #[tokio::test(start_paused = true)]
    async fn a_reader_has_less_time_the_more_is_unread() {
        let connections = connections(100);
        let places = [(); 5].map(|()| connections.admit().unwrap());
        places.iter().for_each(|place| drop(place.line()));
        let huge = places[0].line().hand_over(usize::MAX);
        assert!(places[1].line().await_room().await.is_ok());
        assert_eq!(lifetime(&places[0]), Some(READ_SECONDS));

        let others = [1, 2, 3].map(|n| places[n].line().hand_over(500));
        assert!(places[3].lost().now_or_never().is_none());
        drop(places[4].line().hand_over(1));
        assert!(places[4].lost().now_or_never().is_some());
        assert!(places[4].line().await_room().await.is_err());
        assert_eq!(lifetime(&places[1]), Some(PRESSED_READ_SECONDS));
        drop((huge, others));
        assert_eq!(connections.unread_bytes(), 0);
    }
}
