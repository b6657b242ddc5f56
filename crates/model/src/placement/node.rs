//! One member as placement sees it.

use std::time::Duration;

use crate::settings::Watermarks;
use crate::{Liveness, Member, NodeId};

/// How fit a member is to hold copies of the index at hand, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// Up, and takes new copies.
    Open,
    /// Down, and expected back.
    Down,
    OtherPool,
    Draining,
    /// Down for so long that its copies are replaced.
    Overdue,
    Gone,
}

impl Standing {
    /// For an index that lives in `pool`, and waits for `delay` for a member that is down.
    pub(super) fn of(member: &Member, down_for: Option<Duration>, pool: &str, delay: Duration) -> Self {
        match member.liveness {
            Liveness::Gone => Self::Gone,
            _ if down_for >= Some(delay) => Self::Overdue,
            _ if member.draining => Self::Draining,
            _ if member.profile.pool != pool => Self::OtherPool,
            Liveness::Down(_) => Self::Down,
            Liveness::Up => Self::Open,
        }
    }

    pub(super) fn keeps_copies(self) -> bool {
        self <= Self::Down
    }
}

/// A number of copies or primaries on a node. The index at hand is balanced first; the cluster breaks ties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Load {
    pub(super) of_index: i32,
    of_cluster: i32,
}

impl Load {
    pub(super) fn plus(self, count: i32) -> Self {
        Self { of_index: self.of_index + count, of_cluster: self.of_cluster + count }
    }
}

#[derive(Default)]
pub(super) struct Room {
    /// The bytes that it can take and stay short of the low watermark. `None` if its disk was not measured.
    spare: Option<i128>,
    /// Whether it is more than halfway from the low watermark to the high one. A move ends by dropping a copy on such
    /// a disk first. Being halfway, it holds of a move's source and not of its target, though both are written to
    /// meanwhile.
    pub(super) is_crowded: bool,
}

impl Room {
    pub(super) fn new(available: u64, Watermarks { low, high, .. }: Watermarks) -> Self {
        Self { spare: Some(i128::from(available) - i128::from(low)), is_crowded: available < low.midpoint(high) }
    }

    pub(super) fn holds(&self, bytes: u64) -> bool {
        self.spare.is_none_or(|spare| spare >= bytes.into())
    }

    pub(super) fn promise(&mut self, bytes: i128) {
        self.spare = self.spare.map(|spare| spare - bytes);
    }
}

pub(super) struct Node {
    pub(super) id: NodeId,
    pub(super) standing: Standing,
    pub(super) down_for: Option<Duration>,
    /// Hosts and zones are numbered, since they are compared far more often than there are nodes.
    pub(super) host: usize,
    pub(super) zone: Option<usize>,
    pub(super) room: Room,
    pub(super) copies: Load,
    pub(super) primaries: Load,
    /// Copies here that are catching up.
    pub(super) recovering: i32,
    /// Copies here whose shard is not at rest.
    pub(super) restless: i32,
    /// Copies here whose shard has one too many.
    pub(super) moving: i32,
}

impl Node {
    /// Whether every shard on it is at rest.
    pub(super) fn is_calm(&self) -> bool {
        self.restless == 0
    }
}
