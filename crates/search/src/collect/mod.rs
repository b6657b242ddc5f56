//! Finds the first hits after a cursor in one shard. Every way of paging comes down to this.
//!
//! Segments are taken one at a time, the most promising first. The last of the best hits so far is a bar that the
//! next segment's documents must pass, so most segments, and most zones of the others, are never read. Where all
//! must be scored, several threads take segments, and each starts with the bar of those that are done.

mod ahead;
mod matches;
mod ranker;
#[cfg(test)]
mod tests;
mod top;
mod walk;

pub use ahead::ReadAhead;
use matches::{Count, Matches};
use parking_lot::Mutex;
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
    let (wanted, stride) = (window.depth(), window.stride as usize);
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

    let starts = starts(shard, rank, window);
    let cells_of = |number: usize| Cells::new(order, shard, rank, &segments[number], constant_score);
    let search = |number: usize, cells: &Cells, bar: Option<&Cursor>, ahead: Option<&mut ReadAhead>| {
        let groups = plan.collapse.as_ref().map(|grouping| grouping.groups(shard, cells.segment)).transpose()?;
        let matches = Matches { segment: cells.segment, query, listed: count.listed.get(&number).map(Vec::as_slice) };
        let score = constant_score.unwrap_or(0.0);
        let pass = |top: &mut Top| {
            match &scoring {
                Some(scoring) => scoring.walk(top, &matches)?,
                None if cells.follow_docs() && groups.is_none() => walk::in_doc_order(top, &matches, score),
                None => walk::by_zones(top, &matches, score),
            }
            Ok(())
        };
        let mut top = Top::new(cells, wanted * stride, starts[number], bar).collapsing(groups);
        let first = match ahead.zip(starts[number]) {
            Some((ahead, after)) => ahead.fill(number, top, order, after, pass)?,
            None => pass(&mut top).map(|()| top.into_matches(stride))?,
        };
        hits(cells, groups, &first)
    };
    if order.starts_with_best_score() && scoring.is_some() && ahead.is_none() && shard.threads.min(segments.len()) > 1 {
        // They are taken in order, so a bar always comes from earlier documents, which win a tie.
        let progress = Mutex::new((0..segments.len(), &mut found));
        let take = || {
            let (rest, found) = &mut *progress.lock();
            Some((rest.next()?, found.hits.get(wanted - 1).map(|hit| hit.cursor.clone())))
        };
        (0..shard.threads.min(segments.len())).into_par_iter().try_for_each(|_| {
            std::iter::from_fn(take).try_for_each(|(number, bar)| {
                let hits = search(number, &cells_of(number)?, bar.as_ref(), None)?;
                progress.lock().1.add_hits(hits, order, wanted);
                Ok::<_, Error>(())
            })
        })?;
    } else {
        let cells = (0..segments.len()).map(cells_of).collect::<Result<Vec<_>, _>>()?.into_iter();
        let mut cells: Vec<_> = cells.map(|cells| (cells.best_lead(), cells)).enumerate().collect();
        cells.sort_by(|(_, (a, cells)), (_, (b, _))| cells.compare_leads(a, b));
        for (number, (best_lead, cells)) in &cells {
            let bar = found.hits.get(wanted - 1).map(|hit| &hit.cursor);
            if scoring.is_none() && bar.is_some_and(|bar| cells.compare_leads(best_lead, &bar.values[0]).is_gt()) {
                break;
            }
            found.add_hits(search(*number, cells, bar, ahead.as_deref_mut())?, order, wanted);
        }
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
