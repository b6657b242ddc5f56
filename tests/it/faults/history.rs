//! What clients asked and were told, and whether one order of events explains it.
//!
//! No search among orders is needed. Deletes are remembered for the whole run, so a document's versions count its
//! writes, and every reply that shows a version names its place in that order. Every write has a token of its own, so
//! a read names the write that it saw. A write without a reply may take effect at any later time, or never.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

/// Each index has one shard, so sequence numbers are unique within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Document {
    pub index: usize,
    pub id: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    pub version: u64,
    pub seq_no: u64,
    pub term: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Request {
    Index {
        token: u64,
    },
    /// With `if_seq_no` and `if_primary_term`.
    Update {
        token: u64,
        of: Stamp,
    },
    Delete {
        token: u64,
    },
    /// A get, or a search after a refresh.
    Read,
    /// It may see an old version, but only one that is there to stay.
    Search,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Written { stamp: Stamp, existed: bool },
    Conflict,
    Found { stamp: Stamp, token: u64 },
    Missing,
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Operation {
    pub request: Request,
    pub outcome: Outcome,
    pub began: Duration,
    pub ended: Duration,
}

#[derive(Default)]
pub(super) struct History(BTreeMap<Document, Vec<Operation>>);

/// A version of a document, as some reply showed it.
#[derive(Clone, Copy)]
struct Version<'a> {
    stamp: Stamp,
    write: &'a Operation,
}

type Versions<'a> = BTreeMap<u64, Version<'a>>;

macro_rules! require {
    ($condition:expr, $($complaint:tt)+) => {
        if !$condition {
            return Err(format!($($complaint)+));
        }
    };
}

impl Operation {
    fn token(&self) -> Option<u64> {
        match self.request {
            Request::Index { token } | Request::Update { token, .. } | Request::Delete { token } => Some(token),
            Request::Read | Request::Search => None,
        }
    }

    fn deletes(&self) -> bool {
        matches!(self.request, Request::Delete { .. })
    }

    pub(super) fn acknowledged(&self) -> Option<Stamp> {
        if let Outcome::Written { stamp, .. } = self.outcome { Some(stamp) } else { None }
    }
}

impl History {
    pub(super) fn record(&mut self, document: Document, operation: Operation) {
        self.0.entry(document).or_default().push(operation);
    }

    pub(super) fn documents(&self) -> impl Iterator<Item = Document> {
        self.0.keys().copied()
    }

    pub(super) fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.0.values().flatten()
    }

    /// Names the first broken promise that it finds.
    pub(super) fn check(&self) -> Result<(), String> {
        let mut numbered = HashMap::new();
        for (document, operations) in &self.0 {
            let checked = versions(operations).and_then(|versions| {
                check_succession(&versions)?;
                check_times(operations, &versions)?;
                Ok(versions)
            });
            for Version { stamp, .. } in checked.map_err(|broken| format!("{document:?}: {broken}"))?.into_values() {
                if let Some(other) = numbered.insert((document.index, stamp.seq_no), document) {
                    return Err(format!("a sequence number is granted twice: {stamp:?} to {other:?} and {document:?}"));
                }
            }
        }
        Ok(())
    }
}

/// Pairs versions with writes, one to one.
fn versions(operations: &[Operation]) -> Result<Versions<'_>, String> {
    let writes: HashMap<_, _> = operations.iter().filter_map(|write| Some((write.token()?, write))).collect();
    let (mut versions, mut stamps) = (Versions::new(), HashMap::new());
    for operation in operations {
        let (stamp, write) = match operation.outcome {
            Outcome::Written { stamp, .. } => (stamp, operation),
            Outcome::Found { stamp, token } => match writes.get(&token) {
                Some(write) if write.outcome != Outcome::Conflict && write.began < operation.ended => (stamp, *write),
                write => return Err(format!("{operation:?} sees what was not written: {write:?}")),
            },
            Outcome::Conflict | Outcome::Missing | Outcome::Unknown => continue,
        };
        let first = *stamps.entry(write.token()).or_insert(stamp);
        require!(first == stamp, "a write is applied twice: {write:?} as {first:?} and as {stamp:?}");
        let first = versions.entry(stamp.version).or_insert(Version { stamp, write }).write;
        require!(first.token() == write.token(), "a version is granted twice: to {first:?} and to {write:?}");
    }
    let unanswered = writes.values().filter(|write| write.outcome == Outcome::Unknown);
    let unseen = unanswered.filter(|write| !stamps.contains_key(&write.token())).count();
    let last = versions.keys().last().copied().unwrap_or(0);
    require!(last <= (versions.len() + unseen) as u64, "version {last} is more than all its writes can make");
    Ok(versions)
}

/// Checks each version against the one before it.
fn check_succession(versions: &Versions) -> Result<(), String> {
    let mut before: Option<&Version> = None;
    for version @ Version { stamp, write } in versions.values() {
        if let Request::Update { of, .. } = write.request {
            require!(stamp.version == of.version + 1, "an update wins on an old version: {write:?} as {stamp:?}");
        }
        let in_order =
            before.is_none_or(|before| before.stamp.seq_no < stamp.seq_no && before.stamp.term <= stamp.term);
        require!(in_order, "{stamp:?} is numbered before an older version");
        if let Outcome::Written { existed, .. } = write.outcome
            && before.map_or(0, |before| before.stamp.version) + 1 == stamp.version
        {
            let exists = before.is_some_and(|before| !before.write.deletes());
            require!(existed == exists, "{write:?} is wrong about the version before it");
        }
        before = Some(version);
    }
    Ok(())
}

/// Checks that each operation takes effect after all that ended before it began.
fn check_times(operations: &[Operation], versions: &Versions) -> Result<(), String> {
    let mut operations: Vec<_> = operations.iter().collect();
    operations.sort_by_key(|operation| operation.ended);
    let writes: BTreeSet<_> = operations.iter().filter_map(|it| Some((it.began, it.acknowledged()?.version))).collect();
    let lost_delete =
        operations.iter().filter(|it| it.deletes() && it.outcome == Outcome::Unknown).map(|it| it.began).min();
    // The newest version that is known to exist, by the end of each operation.
    let mut known: Vec<(Duration, u64)> = Vec::new();
    for operation in operations {
        let oldest = known[..known.partition_point(|(ended, _)| *ended < operation.began)].last().map_or(0, |it| it.1);
        // Nothing can see a write that has not begun, nor any after it.
        let too_new = || writes.range((operation.ended, u64::MAX)..).map(|it| it.1).min().unwrap_or(u64::MAX);
        let is_absent = |number: &u64| match versions.get(number) {
            Some(Version { write, .. }) => write.deletes() && write.began < operation.ended,
            None => *number == 0 || lost_delete.is_some_and(|began| began < operation.ended),
        };
        let seen = match (operation.request, operation.outcome) {
            (Request::Search, Outcome::Found { stamp, .. }) => Some(stamp.version),
            (Request::Search, _) | (_, Outcome::Unknown) => Some(oldest),
            (_, Outcome::Written { stamp, .. }) => Some(stamp.version).filter(|version| *version > oldest),
            (_, Outcome::Found { stamp, .. }) => Some(stamp.version).filter(|version| *version >= oldest),
            (_, Outcome::Missing) => {
                let unseen = versions.keys().last().map_or(1, |last| last + 1);
                (oldest..=unseen.max(oldest)).find(is_absent).filter(|version| *version == 0 || *version < too_new())
            }
            (Request::Update { of, .. }, Outcome::Conflict) if of.version + 1 < too_new() => Some(of.version + 1),
            (_, Outcome::Conflict) => return Err(format!("{operation:?} conflicts with nothing")),
        };
        let seen = seen.ok_or_else(|| format!("version {oldest} is lost to {operation:?}"))?;
        known.push((operation.ended, known.last().map_or(seen, |(_, newest)| seen.max(*newest))));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Outcome::{Conflict, Missing, Unknown};
    use super::Request::{Delete, Index, Read, Search};
    use super::*;

    type Line = (Request, Outcome);

    fn stamp(version: u64) -> Stamp {
        Stamp { version, seq_no: version, term: 1 }
    }

    fn written(version: u64) -> Outcome {
        Outcome::Written { stamp: stamp(version), existed: version > 1 }
    }

    fn found(version: u64, token: u64) -> Outcome {
        Outcome::Found { stamp: stamp(version), token }
    }

    fn index(token: u64, version: u64) -> Line {
        (Index { token }, written(version))
    }

    fn update(token: u64, of: u64) -> Request {
        Request::Update { token, of: stamp(of) }
    }

    /// The operations follow each other, after an acknowledged first version with token 1.
    fn history(lines: &[Line]) -> History {
        let mut history = History::default();
        for (n, &(request, outcome)) in (0..).zip([index(1, 1)].iter().chain(lines)) {
            let [began, ended] = [2 * n, 2 * n + 1].map(Duration::from_secs);
            history.record(Document { index: 0, id: 0 }, Operation { request, outcome, began, ended });
        }
        history
    }

    #[test]
    fn a_write_without_a_reply_may_land_late_or_never() {
        let (index_lost, delete_lost) = ((Index { token: 2 }, Unknown), (Delete { token: 2 }, Unknown));
        for lines in [
            &[index_lost, (Read, found(1, 1)), index(3, 2)][..],
            &[index_lost, index(3, 2), (Read, found(3, 2)), (Search, found(1, 1))],
            &[index_lost, (update(3, 1), Conflict), index(4, 3)],
            &[delete_lost, (Read, found(1, 1)), (Read, Missing)],
        ] {
            assert_eq!(history(lines).check(), Ok(()));
        }
    }

    #[test]
    fn each_broken_promise_is_named() {
        let (index_lost, delete_lost) = ((Index { token: 2 }, Unknown), (Delete { token: 2 }, Unknown));
        for (lines, complaint) in [
            (&[(Read, Missing)][..], "version 1 is lost"),
            (&[index(2, 2), (Read, found(1, 1))], "version 2 is lost"),
            (&[(Delete { token: 2 }, written(2)), (Read, found(1, 1))], "version 2 is lost"),
            (&[index_lost, (Search, found(2, 2)), (Read, found(1, 1))], "version 2 is lost"),
            (&[delete_lost, (Read, Missing), (Read, found(1, 1))], "version 2 is lost"),
            (&[delete_lost, (Read, Missing), index(3, 2)], "version 1 is lost"),
            (&[index(2, 2), index(3, 2)], "version is granted twice"),
            (&[(update(2, 1), written(2)), (update(3, 1), written(3))], "wins on an old version"),
            (&[(update(2, 1), Conflict), index(3, 2)], "conflicts with nothing"),
            (&[(update(2, 1), Conflict), (Read, found(2, 2))], "not written"),
            (&[index(2, 2), (Read, found(3, 2))], "applied twice"),
            (&[index(2, 3)], "more than all its writes"),
            (&[(Delete { token: 2 }, written(2)), index(3, 3)], "wrong about the version before"),
        ] {
            let broken = history(lines).check().expect_err(complaint);
            assert!(broken.contains(complaint), "{broken}");
        }
    }

    #[test]
    fn two_documents_may_not_share_a_sequence_number() {
        let mut history = history(&[]);
        let write = *history.operations().next().unwrap();
        history.record(Document { index: 1, id: 1 }, write);
        assert_eq!(history.check(), Ok(()));
        history.record(Document { index: 0, id: 1 }, write);
        assert!(history.check().unwrap_err().contains("sequence number is granted twice"));
    }
}
