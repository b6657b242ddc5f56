//! Finds the first hits after a cursor in one shard. Every way of paging comes down to this.
//!
//! Segments are taken one at a time, the most promising first. The last of the best hits so far is a bar that the
//! next segment's documents must pass, so most segments, and most zones of the others, are never read.

mod matches;
#[cfg(test)]
mod tests;
mod top;
mod walk;

use matches::{Count, Matches};
use top::Top;
use walk::Scoring;

use crate::sort::Cells;
use crate::{Error, Found, Plan, Prepared, Shard, Tracking, Window};

/// `rank` is the shard's place in the search.
pub(crate) fn collect(
    plan: &Plan,
    shard: &Shard,
    rank: u32,
    query: &Prepared,
    window: &Window,
) -> Result<Found, Error> {
    let segments = shard.checkpoint.segments();
    let wanted = window.depth();
    let constant_score = query.constant_score();
    let known = Count::known(segments, query);
    let mut scoring = (plan.scored && constant_score.is_none() && wanted > 0).then(|| Scoring {
        visited: 0,
        count_to: match window.tracking {
            Tracking::UpTo(limit) if known.is_none() => Some(limit.into()),
            _ => None,
        },
        max_score: None,
        prunes: plan.order.starts_with_best_score(),
    });
    let counts_itself = scoring.as_ref().is_some_and(|scoring| !scoring.prunes || scoring.count_to.is_some());
    let count = match known {
        Some(count) => count,
        None if counts_itself => Count::default(),
        None => Count::take(segments, query, window.tracking)?,
    };
    let mut found = Found { total: count.total, ..Found::default() };
    if wanted == 0 {
        return Ok(found);
    }

    let cells = segments.iter().map(|segment| Cells::new(&plan.order, shard, rank, segment, constant_score));
    let mut cells: Vec<_> = cells.map(|cells| (cells.best_lead(), cells)).enumerate().collect();
    cells.sort_by(|(_, (a, cells)), (_, (b, _))| cells.compare_leads(a, b));
    for (number, (best_lead, cells)) in &cells {
        let bar = found.hits.get(wanted - 1).map(|hit| &hit.cursor);
        if scoring.is_none() && bar.is_some_and(|bar| cells.compare_leads(best_lead, &bar.values[0]).is_gt()) {
            break;
        }
        let mut top = Top::new(cells, wanted, window.after.as_ref(), bar);
        let matches = Matches { segment: cells.segment, query, listed: count.listed.get(number).map(Vec::as_slice) };
        match &mut scoring {
            Some(scoring) => scoring.walk(&mut top, &matches)?,
            None if cells.follow_docs() => walk::in_doc_order(&mut top, &matches, constant_score.unwrap_or(0.0))?,
            None => walk::by_zones(&mut top, &matches, constant_score.unwrap_or(0.0))?,
        }
        found.add_hits(top.into_hits(), &plan.order, wanted);
    }

    match scoring {
        Some(scoring) => {
            found.max_score = scoring.max_score;
            found.total = if counts_itself { scoring.visited } else { count.total };
        }
        None => found.max_score = constant_score.filter(|_| count.total > 0 || !found.hits.is_empty()),
    }
    found.max_score = found.max_score.filter(|_| plan.shows_max_score);
    Ok(found)
}
