//! Finds the first hits after a cursor in one shard. Every way of paging comes down to this.
//!
//! Segments are taken one at a time, the most promising first. The last of the best hits so far is a bar that the
//! next segment's documents must pass, so most segments, and most zones of the others, are never read. Where all
//! must be scored, several threads take pieces of segments, and each starts with the bar of those that are done.

mod ahead;
mod matches;
mod piece;
mod ranker;
#[cfg(test)]
mod tests;
mod top;
mod walk;

pub use ahead::ReadAhead;
use matches::{Count, Matches};
use parking_lot::Mutex;
use piece::Piece;
pub(crate) use ranker::Ranker;
use rayon::prelude::*;
use top::Top;
use walk::Scoring;

use crate::collapse::Groups;
use crate::listing::Listing;
use crate::sort::{Cells, Match};
use crate::{Cursor, Error, Found, Hit, Plan, Prepared, Shard, Tracking, Window};

/// `rank` is the shard's place in the search. `ahead` must come from other pages of this plan on this checkpoint.
pub(crate) fn collect(
    plan: &Plan,
    shard: &Shard,
    rank: u32,
    query: &Prepared,
    window: &Window,
    ahead: Option<&mut ReadAhead>,
) -> Result<Found, Error> {
    let Listing { order, scored, shows_max_score, .. } = &plan.listing;
    let segments = shard.checkpoint.segments();
    let wanted = window.depth();
    let mut ahead = ahead.filter(|_| window.after.is_some() && plan.collapse.is_none());
    let constant_score = query.constant_score();
    let known = Count::known(segments, query, window.tracking);
    let may_count = known.is_none() && ahead.is_none();
    let scoring = (*scored && constant_score.is_none() && wanted > 0).then(|| Scoring {
        visited: 0.into(),
        count_to: match window.tracking {
            Tracking::UpTo(limit) if may_count => Some(limit.into()),
            _ => None,
        },
        max_score: ahead.as_ref().and_then(|ahead| ahead.max_score).into(),
        prunes: order.starts_with_best_score(),
    });
    let counts_itself = may_count && scoring.as_ref().is_some_and(|it| !it.prunes || it.count_to.is_some());
    let count = match known {
        Some(count) => count,
        None if counts_itself => Count::default(),
        None => Count::take(segments, query, window.tracking),
    };
    let mut found = Found { total: count.total, segments: segments.len() as u32, ..Found::default() };
    if wanted == 0 {
        return Ok(found);
    }

    let search = Search {
        plan,
        shard,
        rank,
        query,
        window,
        starts: starts(shard, rank, window),
        constant_score,
        scoring: scoring.as_ref(),
        count: &count,
    };
    if shard.threads > 1 && order.starts_with_best_score() && scoring.is_some() && ahead.is_none() {
        search.side_by_side(&mut found)?;
    } else {
        search.in_turn(ahead.as_deref_mut(), &mut found)?;
    }

    match scoring {
        Some(scoring) => {
            found.max_score = scoring.max_score.into_inner();
            found.total = if counts_itself { scoring.visited.into_inner() } else { count.total };
        }
        None => found.max_score = constant_score.filter(|_| count.total > 0 || !found.hits.is_empty()),
    }
    if let Some(ahead) = ahead {
        ahead.max_score = found.max_score;
    }
    found.max_score = found.max_score.filter(|_| *shows_max_score);
    Ok(found)
}

/// What the segments of one shard share while their hits are found.
struct Search<'a> {
    plan: &'a Plan,
    shard: &'a Shard<'a>,
    rank: u32,
    query: &'a Prepared,
    window: &'a Window,
    starts: Vec<Option<&'a Cursor>>,
    constant_score: Option<f32>,
    /// Set if the matches must be scored one by one.
    scoring: Option<&'a Scoring>,
    count: &'a Count,
}

impl<'a> Search<'a> {
    /// Takes the most promising segments first, until no other can have a hit.
    fn in_turn(&self, mut ahead: Option<&mut ReadAhead>, found: &mut Found) -> Result<(), Error> {
        let mut segments = Vec::with_capacity(self.starts.len());
        for number in 0..self.starts.len() {
            let cells = self.cells(number)?;
            segments.push((number, cells.best_lead(), cells));
        }
        segments.sort_by(|(_, a, cells), (_, b, _)| cells.compare_leads(a, b));
        for (number, best_lead, cells) in &segments {
            let bar = self.bar(found);
            if self.scoring.is_none() && bar.is_some_and(|bar| cells.compare_leads(best_lead, &bar.values[0]).is_gt()) {
                break;
            }
            let whole = Piece { number: *number, docs: 0..cells.segment.max_doc() };
            let hits = self.in_piece(whole, cells, bar, ahead.as_deref_mut())?;
            self.add(hits, found);
        }
        Ok(())
    }

    /// Threads take the pieces in order, so a bar always comes from earlier documents, which win a tie.
    fn side_by_side(&self, found: &mut Found) -> Result<(), Error> {
        // A survey counts its strides in whole segments.
        let shares = if self.window.stride == 1 { self.shard.threads } else { 1 };
        let pieces = piece::cut(self.shard.checkpoint.segments().iter().map(|segment| segment.max_doc()), shares);
        let threads = self.shard.threads.min(pieces.len());
        let progress = Mutex::new((pieces.into_iter(), found));
        let take = || {
            let (rest, found) = &mut *progress.lock();
            Some((rest.next()?, self.bar(found).cloned()))
        };
        (0..threads).into_par_iter().try_for_each(|_| {
            while let Some((piece, bar)) = take() {
                let cells = self.cells(piece.number)?;
                let hits = self.in_piece(piece, &cells, bar.as_ref(), None)?;
                self.add(hits, progress.lock().1);
            }
            Ok(())
        })
    }

    /// The first hits of a piece that come before `bar`. Only a search that scores may take less than a segment.
    fn in_piece(
        &self,
        Piece { number, docs }: Piece,
        cells: &Cells,
        bar: Option<&Cursor>,
        ahead: Option<&mut ReadAhead>,
    ) -> Result<Vec<Hit>, Error> {
        let Self { plan, shard, query, window, .. } = *self;
        let (segment, start, stride) = (cells.segment, self.starts[number], window.stride as usize);
        let groups = plan.collapse.as_ref().map(|grouping| grouping.groups(shard, segment)).transpose()?;
        let matches = Matches { segment, query, listed: self.count.listed.get(&number).map(Vec::as_slice) };
        let score = self.constant_score.unwrap_or(0.0);
        let pass = |top: &mut Top| {
            match self.scoring {
                Some(scoring) => scoring.walk(top, &matches, docs.clone())?,
                None if cells.follow_docs() && groups.is_none() => walk::in_doc_order(top, &matches, score),
                None => walk::by_zones(top, &matches, score),
            }
            Ok(())
        };
        let mut top = Top::new(cells, window.depth() * stride, start, bar).collapsing(groups);
        let first = match ahead.zip(start) {
            Some((ahead, after)) => ahead.fill(number, top, &plan.listing.order, after, pass)?,
            None => pass(&mut top).map(|()| top.into_matches(stride))?,
        };
        hits(cells, groups, &first)
    }

    fn cells(&self, number: usize) -> Result<Cells<'a>, Error> {
        let segment = &self.shard.checkpoint.segments()[number];
        Cells::new(&self.plan.listing.order, self.shard, self.rank, segment, self.constant_score)
    }

    /// What a hit must come before, once enough are found.
    fn bar<'f>(&self, found: &'f Found) -> Option<&'f Cursor> {
        found.hits.get(self.window.depth() - 1).map(|hit| &hit.cursor)
    }

    fn add(&self, hits: Vec<Hit>, found: &mut Found) {
        found.add_hits(hits, &self.plan.listing.order, self.window.depth());
    }
}

/// For each segment, the place that its hits must come after.
fn starts<'a>(shard: &Shard, rank: u32, window: &'a Window) -> Vec<Option<&'a Cursor>> {
    let mut starts = vec![window.after.as_ref(); shard.checkpoint.segments().len()];
    for mark in window.marks.iter().filter(|mark| mark.address.shard() == rank) {
        if let Some((segment, _)) = shard.checkpoint.locate(mark.address.position()) {
            starts[segment] = Some(mark);
        }
    }
    starts
}

/// `matches` in a form that other segments' hits compare with.
fn hits(cells: &Cells, groups: Option<Groups>, matches: &[Match]) -> Result<Vec<Hit>, Error> {
    let mut hits = cells.hits(matches.iter().copied());
    if let Some(groups) = groups {
        for (hit, found) in hits.iter_mut().zip(matches) {
            hit.group = Some(groups.value(found.doc)?.into());
        }
    }
    Ok(hits)
}
