//! Hits that were found ahead of the page that needs them.
//!
//! In an order that no zone helps with, by score or by scattered values, a page costs a pass over the matches, and
//! reading them all would take quadratic time. So after a costly pass, the next one keeps a share of what it visits,
//! sorted. A whole scroll then takes a few passes over each segment. None of this changes a page: it may be dropped.

use foldhash::HashMap;

use super::top::Top;
use crate::sort::{Match, Order};
use crate::{Cursor, Error};

/// A pass that visits no more than this many matches, and a few pages' worth, is cheap enough to repeat.
const CHEAP_PASS: usize = if cfg!(test) { 0 } else { 4096 };
/// A pass keeps one in this many of the matches that the one before it visited.
const SHARE: usize = 8;
/// The most hits of one segment that are kept, beyond two pages.
const MAX_AHEAD: usize = 1 << 20;

/// What the pages of one search have learnt of one pinned checkpoint.
#[derive(Default)]
pub struct ReadAhead {
    /// By the number of their segment.
    runs: HashMap<usize, Run>,
    /// Of all the matches that were scored.
    pub(super) max_score: Option<f32>,
    /// How many matches all passes have visited.
    pub(super) visited: usize,
}

#[derive(Default)]
struct Run {
    /// How many matches the last pass visited.
    cost: usize,
    /// `matches` are the first after it, in order. `None` until some were kept.
    start: Option<Cursor>,
    matches: Vec<Match>,
    /// Whether the segment has no later ones.
    complete: bool,
}

impl ReadAhead {
    /// The memory that it takes. 0 if it is not worth keeping.
    pub fn bytes(&self) -> usize {
        self.runs.values().map(|run| 2 * size_of::<Run>() + run.matches.capacity() * size_of::<Match>()).sum()
    }

    /// The matches that `top`, which begins at `after`, would hold once `pass` had offered it all of a segment's.
    pub(super) fn fill(
        &mut self,
        segment: usize,
        mut top: Top,
        order: &Order,
        after: &Cursor,
        pass: impl FnOnce(&mut Top) -> Result<(), Error>,
    ) -> Result<Vec<Match>, Error> {
        let Some(run) = self.runs.get_mut(&segment) else {
            pass(&mut top)?;
            self.visited += top.offered;
            if top.offered > CHEAP_PASS + 4 * top.wanted {
                self.runs.insert(segment, Run { cost: top.offered, ..Run::default() });
            }
            return Ok(top.into_matches(1));
        };
        let has_begun = run.start.as_ref().is_some_and(|start| order.compare(start, after).is_le());
        if let Some(matches) = has_begun.then(|| run.page(&top)).flatten() {
            return Ok(matches.to_vec());
        }
        let wanted = 2 * top.wanted + MAX_AHEAD.min(run.cost / SHARE);
        let mut further = Top::new(top.cells, wanted, Some(after), None);
        pass(&mut further)?;
        self.visited += further.offered;
        let (cost, matches) = (further.offered, further.into_matches(1));
        *run = Run { cost, start: Some(after.clone()), complete: matches.len() < wanted, matches };
        Ok(run.page(&top).expect("it holds two pages, or all").to_vec())
    }
}

impl Run {
    /// `None` if the page may go on past the end of the run.
    fn page(&self, top: &Top) -> Option<&[Match]> {
        let rest = &self.matches[self.matches.partition_point(|&found| !top.is_after_cursor(top.row_of(found)))..];
        let length = rest[..rest.len().min(top.wanted)].partition_point(|&found| top.is_before_bar(top.row_of(found)));
        (self.complete || length == top.wanted || length < rest.len()).then(|| &rest[..length])
    }
}
