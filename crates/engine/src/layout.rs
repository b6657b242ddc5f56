//! The entries in the directory of a shard copy.

/// The highest term that the copy has seen. It is written last, so a copy exists once it does.
pub(crate) const TERM: &str = "term";
/// The [`Manifest`](crate::Manifest) of the durable checkpoint.
pub(crate) const CHECKPOINT: &str = "checkpoint";
/// A directory with the operations since that checkpoint, and some before.
pub(crate) const LOG: &str = "log";
/// A directory with the segments of every checkpoint that is held.
pub(crate) const SEGMENTS: &str = "segments";
/// A [`Mark`](crate::fork::Mark), if the copy has gone on without another.
pub(crate) const COMMITTED: &str = "committed";
/// A time after every operation that has left the log, if some left it early.
pub(crate) const HORIZON: &str = "horizon";
/// It holds nothing, and marks a copy that [must be kept](crate::fork).
pub(crate) const SET_ASIDE: &str = "set-aside";
