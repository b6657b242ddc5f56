//! Counts the live documents that a query matches, and reads them range by range.

use std::ops::Range;

use engine::SegmentView;
use foldhash::HashMap;
use tantivy::DocId;

use crate::query::WalkScorer;
use crate::{Prepared, Tracking};

/// Past this many matches, counting them all is no slower than stopping at a limit.
const MAX_LISTED: u32 = 1 << 17;

/// The number of matches, which may stop anywhere above the limit of tracking.
#[derive(Default)]
pub(super) struct Count {
    pub(super) total: u64,
    /// The matches of some segments, by number. They are a by-product, and save running the query there again.
    pub(super) listed: HashMap<usize, Vec<DocId>>,
}

impl Count {
    /// The count, if it takes no search. Past the limit of tracking, a lower bound will do.
    pub(super) fn known(segments: &[SegmentView], query: &Prepared, tracking: Tracking) -> Option<Self> {
        let Tracking::UpTo(limit) = tracking else {
            let total = segments.iter().map(|segment| known_in(segment, query)).sum::<Option<u64>>()?;
            return Some(Self { total, ..Self::default() });
        };
        let (mut total, mut is_exact) = (0, true);
        for segment in segments {
            let known = known_in(segment, query);
            let dead = segment.max_doc() - segment.live_docs();
            total += known.unwrap_or_else(|| query.least_count(segment).saturating_sub(dead).into());
            is_exact &= known.is_some();
            if total > limit.into() {
                return Some(Self { total, ..Self::default() });
            }
        }
        is_exact.then(|| Self { total, ..Self::default() })
    }

    pub(super) fn take(segments: &[SegmentView], query: &Prepared, tracking: Tracking) -> Self {
        let mut count = Self::default();
        for (number, segment) in segments.iter().enumerate() {
            match (tracking, known_in(segment, query)) {
                (Tracking::Off, _) => break,
                (Tracking::UpTo(limit), _) if count.total > limit.into() => break,
                (_, Some(known)) => count.total += known,
                (Tracking::UpTo(limit), None) if limit <= MAX_LISTED => {
                    let (room, mut docs) = ((u64::from(limit) - count.total) as usize, Vec::new());
                    Matches { segment, query, listed: None }.pass().read(0..segment.max_doc(), room + 1, &mut docs);
                    count.total += docs.len() as u64;
                    if docs.len() <= room {
                        count.listed.insert(number, docs);
                    }
                }
                _ if segment.has_deletes() => count.total += count_live(segment, query),
                _ => count.total += u64::from(query.count(segment)),
            }
        }
        count
    }
}

fn known_in(segment: &SegmentView, query: &Prepared) -> Option<u64> {
    if query.matches_all() {
        return Some(segment.live_docs().into());
    }
    if segment.has_deletes() { None } else { query.known_count(segment).map(u64::from) }
}

fn count_live(segment: &SegmentView, query: &Prepared) -> u64 {
    let (mut scorer, mut rest, mut docs, mut live) = (query.scorer(segment), 0..segment.max_doc(), Vec::new(), 0);
    while !rest.is_empty() {
        docs.clear();
        rest.start = scorer.read(rest.clone(), &mut docs);
        live += docs.iter().filter(|&&doc| segment.is_live(doc)).count() as u64;
    }
    live
}

/// The matches of one segment.
pub(super) struct Matches<'a> {
    pub(super) segment: &'a SegmentView,
    pub(super) query: &'a Prepared,
    pub(super) listed: Option<&'a [DocId]>,
}

impl<'a> Matches<'a> {
    pub(super) fn pass(&self) -> Pass<'a> {
        let docs = match self.listed {
            _ if self.query.matches_all() => Docs::All,
            Some(docs) => Docs::Listed(docs),
            None => self.query.matches(self.segment).map_or(Docs::Listed(&[]), |matches| Docs::Found(matches.into())),
        };
        Pass { segment: self.segment, docs }
    }
}

/// One pass over the matches of a segment: the ranges that it is asked for must ascend.
pub(super) struct Pass<'a> {
    segment: &'a SegmentView,
    docs: Docs<'a>,
}

enum Docs<'a> {
    All,
    Listed(&'a [DocId]),
    Found(Box<WalkScorer>),
}

impl Pass<'_> {
    /// Whether ranges may come in any order after all.
    pub(super) fn can_go_back(&self) -> bool {
        !matches!(self.docs, Docs::Found(_))
    }

    /// A guess at the number of matches.
    pub(super) fn size_hint(&self) -> usize {
        match &self.docs {
            Docs::All => self.segment.max_doc() as usize,
            Docs::Listed(docs) => docs.len(),
            Docs::Found(scorer) => scorer.size_hint(),
        }
    }

    /// Replaces `out` with the live matches in `range`, or the first `limit` of them.
    pub(super) fn read(&mut self, range: Range<DocId>, limit: usize, out: &mut Vec<DocId>) {
        let segment = self.segment;
        out.clear();
        match &mut self.docs {
            Docs::All if segment.has_deletes() => out.extend(range.filter(|&doc| segment.is_live(doc)).take(limit)),
            Docs::All => out.extend(range.take(limit)),
            Docs::Listed(docs) => {
                let docs = &docs[docs.partition_point(|&doc| doc < range.start)..];
                out.extend(docs.iter().take_while(|&&doc| doc < range.end).take(limit));
            }
            Docs::Found(matches) => {
                let mut rest = range;
                while out.len() < limit && !rest.is_empty() {
                    let before = out.len();
                    rest.start = matches.read(rest.clone(), out);
                    if segment.has_deletes() {
                        out.extract_if(before.., |doc| !segment.is_live(*doc)).for_each(drop);
                    }
                }
                out.truncate(limit);
            }
        }
    }
}
