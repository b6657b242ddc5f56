//! Three ways through a segment, each of which skips what cannot be among the first hits.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use engine::{ZONE_DOCS, partition_point};
use parking_lot::Mutex;
use tantivy::DocId;

use super::matches::{Matches, Pass};
use super::top::Top;
use crate::Error;
use crate::sort::Match;

/// For an order that follows the documents: seeks to the cursor, and stops at the last hit that is wanted.
pub(super) fn in_doc_order(top: &mut Top, matches: &Matches, score: f32) {
    let cells = top.cells;
    let row = |doc| top.row_of(Match { doc, score });
    let end = partition_point(0..cells.segment.max_doc(), |doc| top.is_before_bar(row(doc)));
    let start = partition_point(0..end, |doc| !top.is_after_cursor(row(doc)));
    if start < end {
        let mut docs = Vec::new();
        matches.pass().read(start..end, top.wanted, &mut docs);
        for found in docs.into_iter().map(|doc| Match { doc, score }) {
            top.offer(cells.lead(found), found);
        }
    }
}

/// What scoring walks learn on their way, over all segments. Several may run at once.
pub(super) struct Scoring {
    /// The live matches that were visited.
    pub(super) visited: AtomicU64,
    /// Until more than this many are visited, none is skipped. `None` if skipping may start at once.
    pub(super) count_to: Option<u64>,
    pub(super) max_score: Mutex<Option<f32>>,
    /// Whether the order starts with the best score, so that lower ones can be skipped.
    pub(super) prunes: bool,
}

impl Scoring {
    /// For a search that needs the score of each hit, where scores differ.
    pub(super) fn walk(&self, top: &mut Top, matches: &Matches, docs: Range<DocId>) -> Result<(), Error> {
        const VISITS_PER_REPORT: u64 = 256;
        let Matches { segment, query, .. } = matches;
        let may_skip = |visited| self.prunes && self.count_to.is_none_or(|limit| visited > limit);
        let (mut skips, mut unreported, mut max_score) = (may_skip(self.visited.load(Relaxed)), 0, None::<f32>);
        let threshold = |top: &Top, skips| if skips { top.score_to_beat() } else { f32::NEG_INFINITY };
        // What scores no more than this is only counted.
        let mut to_beat = threshold(top, self.prunes);
        query.for_each_above_in(segment, docs, threshold(top, skips), &mut |doc, score| {
            if segment.is_live(doc) {
                max_score = Some(max_score.map_or(score, |max| max.max(score)));
                if score > to_beat || !self.prunes {
                    top.offer(top.cells.lead(Match { doc, score }), Match { doc, score });
                    top.tighten();
                    to_beat = threshold(top, self.prunes);
                }
                unreported += 1;
                if unreported == VISITS_PER_REPORT {
                    skips = may_skip(self.visited.fetch_add(unreported, Relaxed) + std::mem::take(&mut unreported));
                }
            }
            if skips { to_beat } else { f32::NEG_INFINITY }
        })?;
        self.visited.fetch_add(unreported, Relaxed);
        let mut overall = self.max_score.lock();
        *overall = overall.iter().copied().chain(max_score).reduce(f32::max);
        Ok(())
    }
}

/// For an order by columns: visits the zones whose values promise most, until no other can compete.
///
/// A query only moves forward through a segment. So zones are taken in rounds that grow quickly, each a pass of its
/// own in the order of the documents.
pub(super) fn by_zones(top: &mut Top, matches: &Matches, score: f32) {
    const GROWTH: usize = 8;
    let mut zones = promising_zones(top, matches);
    let mut reader = ZoneReader { score, docs: Vec::new(), leads: Vec::new() };
    let mut round_size = 0;
    let mut sifted = false;
    while !zones.is_empty() {
        let mut pass = matches.pass();
        if pass.can_go_back() {
            reader.visit(top, &mut pass, &zones);
            break;
        }
        let per_zone = pass.size_hint() as f64 * f64::from(ZONE_DOCS) / f64::from(matches.segment.max_doc());
        let enough = (2.0 * top.wanted as f64 / per_zone).ceil() as usize;
        round_size = zones.len().min(enough.max(2).max(round_size * GROWTH));
        let mut round: Vec<_> = zones.drain(..round_size).collect();
        round.sort_unstable();
        let matched = reader.visit(top, &mut pass, &round);
        zones.retain(|&zone| top.wants(zone));
        // The query may rule out the best values, as the name of a retired host rules out the newest times. Rounds
        // would then grow large before they met a match.
        if !matched && !sifted && zones.len() > round_size * GROWTH {
            keep_zones_with_matches(&mut zones, top, matches.pass());
            (round_size, sifted) = (0, true);
        }
    }
}

/// The zones that can compete, the most promising first.
fn promising_zones(top: &Top, matches: &Matches) -> Vec<usize> {
    let lows = |zone| top.cells.spans(zone).map(|(low, _)| low);
    let wanted = top.cells.zones().filter(|&zone| top.wants(zone) && matches.query.may_match(matches.segment, zone));
    let mut zones: Vec<_> = wanted.map(|zone| (lows(zone).next(), zone)).collect();
    zones.sort_by(|(a_lead, a), (b_lead, b)| a_lead.cmp(b_lead).then_with(|| lows(*a).skip(1).cmp(lows(*b).skip(1))));
    zones.into_iter().map(|(_, zone)| zone).collect()
}

fn keep_zones_with_matches(zones: &mut Vec<usize>, top: &Top, mut pass: Pass) {
    let mut ascending = zones.clone();
    ascending.sort_unstable();
    let mut first = Vec::new();
    ascending.retain(|&zone| {
        pass.read(top.cells.docs_of(zone), 1, &mut first);
        !first.is_empty()
    });
    zones.retain(|zone| ascending.binary_search(zone).is_ok());
}

struct ZoneReader {
    score: f32,
    docs: Vec<DocId>,
    leads: Vec<u64>,
}

impl ZoneReader {
    /// Offers the matches of each zone that can still compete when its turn comes. Returns whether there were any.
    fn visit(&mut self, top: &mut Top, pass: &mut Pass, zones: &[usize]) -> bool {
        let mut matched = false;
        for &zone in zones {
            if !top.wants(zone) {
                continue;
            }
            pass.read(top.cells.docs_of(zone), usize::MAX, &mut self.docs);
            top.cells.leads(&self.docs, top.leads.1, &mut self.leads);
            let offer = |(&doc, &lead)| top.offer(lead, Match { doc, score: self.score });
            // Starting at the better end sets a bar that turns most of a sorted zone away.
            let candidates = self.docs.iter().zip(&self.leads);
            if self.leads.first() <= self.leads.last() {
                candidates.for_each(offer);
            } else {
                candidates.rev().for_each(offer);
            }
            top.tighten();
            matched |= !self.docs.is_empty();
        }
        matched
    }
}
