//! Decides from a seed which faults strike, and when.

use std::time::Duration;

use fastrand::Rng;

use super::NODES;

/// Milliseconds from the start of one fault to that of the next, unless the next must wait.
const GAP: std::ops::Range<u64> = 0..3200;
/// Some faults end before anyone notices them, and some in the middle of a failover.
const LENGTH: std::ops::Range<u64> = 50..4500;
/// One in this many outlasts the ten seconds that a node waits when it hears no other.
const LONG_ONE_IN: u8 = 40;
const LONG_LENGTH: std::ops::Range<u64> = 11_000..15_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Kill(usize),
    Terminate(usize),
    Freeze(usize),
    KillAll,
    /// From both other nodes. Clients and the API server still reach it.
    Isolate(usize),
    /// The third node still reaches both.
    Cut(usize, usize),
    CutOneWay {
        from: usize,
        to: usize,
    },
    CutFromApi(usize),
    PauseApi,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Begin(Fault),
    End(Fault),
}

impl Fault {
    pub(super) fn kind(self) -> &'static str {
        match self {
            Self::Kill(_) => "kill -9",
            Self::Terminate(_) => "SIGTERM",
            Self::Freeze(_) => "SIGSTOP",
            Self::KillAll => "kill -9 of all nodes",
            Self::Isolate(_) => "node cut off from both others",
            Self::Cut(..) => "two nodes cut apart",
            Self::CutOneWay { .. } => "one-way cut",
            Self::CutFromApi(_) => "node cut off from the API server",
            Self::PauseApi => "API server paused",
        }
    }

    /// Whether packets from one node to another are lost.
    pub(super) fn cuts(self, from: usize, to: usize) -> bool {
        match self {
            Self::Isolate(node) => from != to && (node == from || node == to),
            Self::Cut(a, b) => (a, b) == (from, to) || (b, a) == (from, to),
            _ => self == Self::CutOneWay { from, to },
        }
    }

    fn stops(self, node: usize) -> bool {
        [Self::Kill(node), Self::Terminate(node), Self::Freeze(node), Self::KillAll].contains(&self)
    }

    fn excludes(self, other: Self) -> bool {
        self == other || (0..NODES).any(|node| self.stops(node) && other.stops(node))
    }
}

/// The steps of `count` faults, in order, each with its time from the start. Faults overlap unless they cannot.
pub(super) fn plan(rng: &mut Rng, count: usize) -> Vec<(Duration, Step)> {
    let faults: Vec<_> = std::iter::repeat_with(|| deck(rng)).flatten().take(count).collect();
    let (mut steps, mut now) = (Vec::new(), 0);
    for fault in faults {
        let ends = steps.iter().filter(|(_, step)| matches!(step, Step::End(other) if fault.excludes(*other)));
        now = ends.map(|(end, _)| *end).fold(now + rng.u64(GAP), u64::max);
        let lengths = if rng.u8(..LONG_ONE_IN) == 0 { LONG_LENGTH } else { LENGTH };
        steps.extend([(now, Step::Begin(fault)), (now + rng.u64(lengths), Step::End(fault))]);
    }
    steps.sort_by_key(|(time, _)| *time);
    steps.into_iter().map(|(time, step)| (Duration::from_millis(time), step)).collect()
}

/// Twenty faults in a random order, so that even a short run has every kind.
fn deck(rng: &mut Rng) -> Vec<Fault> {
    type Kind = fn(usize, usize) -> Fault;
    let kinds: [(usize, Kind); _] = [
        (4, |a, _| Fault::Kill(a)),
        (2, |a, _| Fault::Terminate(a)),
        (3, |a, _| Fault::Freeze(a)),
        (1, |_, _| Fault::KillAll),
        (2, |a, _| Fault::Isolate(a)),
        (2, Fault::Cut),
        (2, |from, to| Fault::CutOneWay { from, to }),
        (2, |a, _| Fault::CutFromApi(a)),
        (2, |_, _| Fault::PauseApi),
    ];
    let aim = |kind: Kind| {
        let node = rng.usize(..NODES);
        kind(node, (node + rng.usize(1..NODES)) % NODES)
    };
    let mut deck: Vec<_> =
        kinds.into_iter().flat_map(|(count, kind)| std::iter::repeat_n(kind, count)).map(aim).collect();
    rng.shuffle(&mut deck);
    deck
}

#[test]
fn faults_overlap_but_never_on_one_process() {
    let (mut active, mut overlapping) = (Vec::<Fault>::new(), 0);
    for (_, step) in plan(&mut Rng::with_seed(1), 1000) {
        match step {
            Step::Begin(fault) => {
                assert!(!active.iter().any(|other| other.excludes(fault)), "{fault:?} during {active:?}");
                overlapping += usize::from(!active.is_empty());
                active.push(fault);
            }
            Step::End(fault) => active.retain(|other| *other != fault),
        }
    }
    assert!(active.is_empty() && overlapping > 500, "{overlapping} overlap, and {active:?} never end");
}
