//! Sets of terms that are described and not listed, and how they are found in a dictionary.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included};
use std::ops::RangeBounds;
use std::sync::Arc;

use engine::{SegmentView, TermDictionary};
use mapping::{Field, FieldId};
use tantivy::postings::TermInfo;

use super::accepted::Accepted;
use super::bm25::field_stats;
use super::column::{TermRange, ordinals};
use super::edits::Neighbours;
use super::lexicon::Lexicon;
use crate::Shard;
use crate::cache::Origin;
use crate::regexp::{Machine, Regexp, Utf8};

/// Looking a term up in a dictionary takes about as long as walking past this many.
const TERMS_PER_LOOKUP: usize = 16;

#[derive(Clone)]
pub(crate) enum Pattern {
    Range(TermRange),
    Regexp(Arc<Regexp>),
    Fuzzy(Arc<Neighbours>),
}

/// A term that a pattern stands for.
pub(in crate::query) struct Expansion {
    pub(in crate::query) term: Vec<u8>,
    pub(in crate::query) doc_freq: u64,
    /// Below 1 for a term that is not quite the word of a fuzzy pattern. It may be negative.
    pub(in crate::query) likeness: f32,
}

/// Returns whether to go on.
type Visit<'a> = &'a mut dyn FnMut(&[u8], &TermInfo) -> bool;

impl Pattern {
    pub(in crate::query) fn prefix(start: &[u8]) -> Self {
        Self::Range(starting_with(start))
    }

    pub(crate) fn matches(&self, term: &[u8]) -> bool {
        match self {
            Self::Range((lower, upper)) => {
                let bounds = (lower.as_ref().map(Vec::as_slice), upper.as_ref().map(Vec::as_slice));
                RangeBounds::<[u8]>::contains(&bounds, term)
            }
            Self::Regexp(regexp) => regexp.is_match(&String::from_utf8_lossy(term)),
            Self::Fuzzy(neighbours) => neighbours.accepts(neighbours.walk(&String::from_utf8_lossy(term))),
        }
    }

    /// The `most` terms of a field that fit best, and among equals those that sort first. Dead documents count.
    /// Where shards share their statistics, these are the best of them all.
    pub(in crate::query) fn expand(&self, shard: &Shard, field: &Field, most: usize) -> Vec<Expansion> {
        let checkpoint = shard.checkpoint;
        if !checkpoint.has_postings(field.id) {
            return Vec::new();
        }
        // Its documents count also if it has none of the terms.
        shard.field_stats(field, field_stats(checkpoint, field.id));
        let shared = shard.shared_terms(field).filter(|term| self.matches(term));
        let mut doc_freqs: BTreeMap<_, u64> = shared.map(|term| (term.to_vec(), 0)).collect();
        for segment in checkpoint.segments() {
            let mut seen = 0;
            self.for_each_term_in(segment, field.id, &mut |term, place| {
                *doc_freqs.entry(term.to_vec()).or_default() += u64::from(place.doc_freq);
                seen += 1;
                seen < most || matches!(self, Self::Fuzzy(_))
            });
        }
        let expansion = |(term, doc_freq): (Vec<u8>, u64)| Expansion { likeness: self.likeness(&term), term, doc_freq };
        let mut expansions: Vec<_> = doc_freqs.into_iter().map(expansion).collect();
        expansions.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
        expansions.truncate(most);
        expansions.sort_by(|a, b| a.term.cmp(&b.term));
        expansions.iter_mut().for_each(|it| it.doc_freq = shard.doc_freq(field, &it.term, it.doc_freq));
        expansions
    }

    fn likeness(&self, term: &[u8]) -> f32 {
        match self {
            Self::Fuzzy(neighbours) => neighbours.likeness(&String::from_utf8_lossy(term)),
            Self::Range(_) | Self::Regexp(_) => 1.0,
        }
    }

    /// The same as [`for_each_term`](Self::for_each_term), by way of a lexicon where that is quicker.
    pub(super) fn for_each_term_in(&self, segment: &SegmentView, field: FieldId, visit: Visit) {
        let Some(dictionary) = segment.postings(field).map(|postings| postings.terms()) else { return };
        if let Self::Regexp(regexp) = self
            && regexp.is_open_at_the_start()
            && let Some(lexicon) = Lexicon::of(Origin::of(segment, field), dictionary)
        {
            let automaton = Utf8(&**regexp);
            let terms = lexicon.holding(regexp.piece.as_bytes()).filter(|term| automaton.matches(term));
            let most = dictionary.len() as usize / TERMS_PER_LOOKUP;
            let terms: Vec<_> = terms.take(most + 1).collect();
            if terms.len() <= most {
                let info = |term| dictionary.get(term).expect("the lexicon is of this dictionary");
                terms.into_iter().all(|term| visit(term, &info(term)));
                return;
            }
        }
        self.for_each_term(dictionary, visit);
    }

    /// Visits its terms in order.
    pub(crate) fn for_each_term(&self, dictionary: &TermDictionary, visit: Visit) {
        match self {
            Self::Range(range) => {
                let ords = ordinals(dictionary, range);
                let mut terms = dictionary.at(ords.start);
                while terms.term().is_some_and(|term| terms.ord() < ords.end && visit(term, terms.info())) {
                    terms.advance();
                }
            }
            Self::Regexp(regexp) => search(dictionary, &**regexp, visit),
            Self::Fuzzy(neighbours) => search(dictionary, &**neighbours, visit),
        }
    }
}

fn search(dictionary: &TermDictionary, machine: &impl Machine, visit: Visit) {
    let ords = ordinals(dictionary, &starting_with(machine.sure_start().as_bytes()));
    let mut terms = Accepted::new(dictionary.at(ords.start), Utf8(machine));
    while terms.next_before(ords.end).is_some_and(|(term, info)| visit(term, info)) {}
}

fn starting_with(start: &[u8]) -> TermRange {
    // No byte of UTF-8 is 0xFF.
    (Included(start.to_vec()), Excluded([start, &[0xFF]].concat()))
}
