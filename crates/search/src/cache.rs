//! Keeps what searches have worked out from segments, within a fixed size. What was used longest ago goes first.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use engine::{SegmentFile, SegmentView};
use mapping::FieldId;
use parking_lot::Mutex;

const MAX_ENTRIES: usize = 512;
const MAX_UNUSED: Duration = Duration::from_secs(120);

/// Empties the caches of what no search has used lately.
pub fn forget_unused() {
    crate::aggs::NUMBERINGS.forget_unused(Instant::now());
    crate::query::LEXICONS.forget_unused(Instant::now());
}

/// Names a field's values in one segment, whatever the checkpoint.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Origin {
    pub(crate) file: SegmentFile,
    /// The documents and the objects of each nested path share the file, and each have their own values of a field.
    pub(crate) path: Option<FieldId>,
    pub(crate) field: FieldId,
}

impl Origin {
    pub(crate) fn of(segment: &SegmentView, field: FieldId) -> Self {
        Self { file: segment.file(), path: segment.path(), field }
    }
}

pub(crate) struct Cache<T> {
    /// With ample memory.
    max_bytes: usize,
    /// Each with its size and its last use. The one that was used last comes first.
    kept: Mutex<VecDeque<(Arc<T>, usize, Instant)>>,
}

impl<T> Cache<T> {
    pub(crate) const fn new(max_bytes: usize) -> Self {
        Self { max_bytes, kept: Mutex::new(VecDeque::new()) }
    }

    pub(crate) fn max_bytes(&self) -> usize {
        model::memory::scaled(self.max_bytes)
    }

    pub(crate) fn recall(&self, is_wanted: impl Fn(&T) -> bool) -> Option<Arc<T>> {
        let mut kept = self.kept.lock();
        let position = kept.iter().position(|(value, ..)| is_wanted(value))?;
        let (value, bytes, _) = kept.remove(position)?;
        kept.push_front((value.clone(), bytes, Instant::now()));
        Some(value)
    }

    /// Keeps `value`, if it fits at all, in the place of those that it `replaces`.
    pub(crate) fn remember(&self, value: T, bytes: usize, replaces: impl Fn(&T, &T) -> bool) -> Arc<T> {
        let (value, mut total) = (Arc::new(value), bytes);
        let max_bytes = self.max_bytes();
        if bytes <= max_bytes {
            let mut kept = self.kept.lock();
            kept.retain(|(other, ..)| !replaces(&value, other));
            kept.truncate(MAX_ENTRIES - 1);
            kept.retain(|(_, bytes, _)| {
                total += bytes;
                total <= max_bytes
            });
            kept.push_front((value.clone(), bytes, Instant::now()));
        }
        value
    }

    fn forget_unused(&self, now: Instant) {
        self.kept.lock().retain(|&(.., used)| now - used < MAX_UNUSED);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_used_longest_ago_makes_room() {
        let cache = Cache::new(10);
        let remember = |name: char, bytes| cache.remember(name, bytes, char::eq_ignore_ascii_case);
        let has = |name| cache.recall(|&kept| kept == name).is_some();
        remember('a', 4);
        remember('b', 4);
        assert!(has('a'));
        remember('c', 4);
        remember('d', 11);
        remember('C', 1);
        assert_eq!(['a', 'b', 'c', 'C', 'd'].map(has), [true, false, false, true, false]);
        cache.forget_unused(Instant::now());
        assert!(has('a'));
        cache.forget_unused(Instant::now() + MAX_UNUSED);
        assert!(!has('a'));
    }
}
