//! The documents that have one term.

use engine::{Blocks, Checkpoint, Positions, SegmentView};
use mapping::{Field, FieldId};
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::TermInfo;
use tantivy::{DocId, TERMINATED};

use super::bm25::{Bm25, Evidence, SegmentBm25};
use super::matcher::{Clause, Everything, Matcher, Size, Worth};
use super::node::Leaf;
use super::window::{SIZE, Scores, Slots, Window, slot};

/// Looking for one candidate takes about as long as reading this many postings.
const POSTINGS_PER_PROBE: u64 = 12;

/// A term, looked up in every segment of a checkpoint.
#[derive(Clone)]
pub(in crate::query) struct Term {
    field: FieldId,
    places: Vec<Option<TermInfo>>,
    bm25: Option<Bm25>,
}

impl Term {
    /// `None` if no document has the term.
    pub(in crate::query) fn find(checkpoint: &Checkpoint, field: &Field, term: &[u8]) -> Option<Self> {
        let look_up = |segment: &SegmentView| segment.postings(field.id)?.terms().get(term);
        let places: Vec<_> = checkpoint.segments().iter().map(look_up).collect();
        places.iter().any(Option::is_some).then_some(Self { field: field.id, places, bm25: None })
    }

    /// The number of documents with the term, dead ones among them.
    pub(in crate::query) fn doc_freq(&self) -> u64 {
        self.places.iter().flatten().map(|place| u64::from(place.doc_freq)).sum()
    }

    /// For a term of a text field.
    pub(in crate::query) fn scored_by(self, bm25: Bm25) -> Self {
        Self { bm25: Some(bm25), ..self }
    }

    pub(super) fn norms<'a>(&self, segment: &'a SegmentView) -> Option<&'a FieldNormReader> {
        segment.norms(self.field)
    }

    pub(super) fn postings(&self, segment: &SegmentView, number: usize) -> Option<Postings> {
        let place = self.places[number].as_ref()?;
        let blocks = segment.postings(self.field)?.blocks(place);
        let scoring = self.bm25.as_ref().map(|bm25| Scoring::new(bm25.on(segment, self.field)));
        let per_window = u64::from(place.doc_freq) * SIZE as u64 / u64::from(segment.max_doc());
        Some(Postings { blocks, few: (per_window / POSTINGS_PER_PROBE) as usize, scoring })
    }

    /// `None` if the term is not in the segment.
    pub(super) fn positions(&self, segment: &SegmentView, number: usize) -> Option<Positions> {
        Some(segment.postings(self.field)?.positions(self.places[number].as_ref()?))
    }
}

impl Leaf for Term {
    fn open(&self, segment: &SegmentView, number: usize) -> Option<Clause> {
        if !self.scores() && self.count(segment, number) == Some(segment.max_doc()) {
            return Some(Clause::new(Everything(segment.max_doc())));
        }
        self.postings(segment, number).map(Clause::new)
    }

    fn scores(&self) -> bool {
        self.bm25.is_some()
    }

    fn count(&self, _: &SegmentView, number: usize) -> Option<u32> {
        Some(self.places[number].as_ref().map_or(0, |place| place.doc_freq))
    }
}

pub(super) struct Postings {
    blocks: Blocks,
    /// Up to this many candidates in a window are looked for one by one.
    few: usize,
    scoring: Option<Scoring>,
}

struct Scoring {
    bm25: SegmentBm25,
    /// By slot, for the matches of the last window.
    frequencies: Box<[u32; SIZE]>,
    max_score: f32,
    tightened: bool,
    floor: f64,
    /// From this norm on, a document that has the term once does not pass the floor.
    too_long: u32,
}

impl Scoring {
    fn new(bm25: SegmentBm25) -> Self {
        let (max_score, frequencies) = (bm25.ceiling(), Box::new([0; SIZE]));
        Self { bm25, frequencies, max_score, tightened: false, floor: 0.0, too_long: u32::MAX }
    }

    /// Notes the frequencies of some documents of a window, and adds them to `found` if they may pass the floor.
    #[inline]
    fn take(&mut self, docs: &[DocId], frequencies: &[u32], found: &mut Slots) {
        let postings = docs.iter().zip(frequencies);
        if self.too_long > u8::MAX.into() {
            found.insert_sorted(docs);
            return postings.for_each(|(&doc, &frequency)| self.frequencies[slot(doc)] = frequency);
        }
        // Under a floor most fail, and a byte tells so without their score.
        for (&doc, &frequency) in postings {
            if (frequency > 1) | (u32::from(self.bm25.norm(doc)) < self.too_long) {
                found.insert(slot(doc));
                self.frequencies[slot(doc)] = frequency;
            }
        }
    }

    #[inline]
    fn score(&self, window: Window, slot: usize) -> f64 {
        self.bm25.score(window.doc(slot), self.frequencies[slot] as f32).into()
    }
}

impl Postings {
    /// For a scored term, in a document that the last narrowing left.
    #[inline]
    pub(super) fn frequency(&self, slot: usize) -> u32 {
        self.scoring.as_ref().map_or(1, |scoring| scoring.frequencies[slot])
    }

    /// Finds the first document from `target` on, past blocks that stay under the floor, and its place in its block.
    #[inline]
    fn seek(&mut self, target: DocId) -> (DocId, usize) {
        self.blocks.skip_to(target);
        if let Some(scoring) = self.scoring.as_mut().filter(|scoring| scoring.floor > 0.0) {
            while !self.blocks.is_done() && f64::from(scoring.bm25.block_bound(&mut self.blocks)) <= scoring.floor {
                self.blocks.next_block();
            }
        }
        self.blocks.seek(target)
    }

    fn probe_each(&mut self, window: Window, docs: &mut Slots) {
        let mut next = 0;
        docs.retain(|slot| {
            let doc = window.doc(slot);
            if next > doc {
                return false;
            }
            let at;
            (next, at) = self.seek(doc);
            if let Some(scoring) = self.scoring.as_mut().filter(|_| next == doc) {
                scoring.frequencies[slot] = self.blocks.frequency(at);
            }
            next == doc
        });
    }

    fn read_blocks(&mut self, window: Window, docs: &mut Slots) {
        let end = window.doc(SIZE);
        let (mut found, mut from) = (Slots::EMPTY, 0);
        while let Some(candidate) = docs.next_from(from) {
            let (first, at) = self.seek(window.doc(candidate));
            if first >= end {
                break;
            }
            let (block, frequencies) = match self.scoring {
                Some(_) => self.blocks.docs_and_frequencies(),
                None => (self.blocks.docs(), &[][..]),
            };
            let rest = &block[at..];
            let within =
                if rest[rest.len() - 1] < end { rest } else { &rest[..rest.partition_point(|&doc| doc < end)] };
            match &mut self.scoring {
                Some(scoring) => scoring.take(within, &frequencies[at..], &mut found),
                None => found.insert_sorted(within),
            }
            match within.last() {
                Some(&last) if within.len() == rest.len() => from = slot(last) + 1,
                _ => break,
            }
        }
        *docs &= &found;
    }
}

impl Matcher for Postings {
    fn size(&self) -> Size {
        let matches = self.blocks.doc_freq().into();
        Size { matches, cost: matches }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        let (doc, _) = self.seek(from.doc(0).min(TERMINATED));
        (doc != TERMINATED).then(|| Window::of(doc))
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        if self.few > 0 && docs.len() <= self.few {
            self.probe_each(window, docs);
        } else {
            self.read_blocks(window, docs);
        }
        if let Some(scoring) = self.scoring.as_ref().filter(|scoring| scoring.floor > 0.0) {
            docs.retain(|slot| scoring.score(window, slot) > scoring.floor);
        }
    }

    fn add_scores(&self, window: Window, docs: &Slots, scores: &mut Scores) {
        if let Some(scoring) = &self.scoring {
            docs.for_each(|slot| scores[slot] += scoring.score(window, slot));
        }
    }

    fn evidence(&self, window: Window, slot: usize) -> Option<Evidence> {
        Some(self.scoring.as_ref()?.bm25.evidence(window.doc(slot), self.frequency(slot) as f32))
    }

    fn max_score(&self) -> f64 {
        self.scoring.as_ref().map_or(0.0, |scoring| scoring.max_score.into())
    }

    fn tighten(&mut self, worth: Worth) {
        let Some(scoring) = self.scoring.as_mut().filter(|scoring| !scoring.tightened) else { return };
        if u64::from(self.blocks.doc_freq()) > worth.max_postings || f64::from(scoring.max_score) < worth.min_score {
            return;
        }
        let mut scout = self.blocks.clone();
        (scoring.max_score, scoring.tightened) = (0.0, true);
        while !scout.is_done() {
            scoring.max_score = scoring.max_score.max(scoring.bm25.block_bound(&mut scout));
            scout.next_block();
        }
    }

    fn raise_floor(&mut self, floor: f64) {
        if let Some(scoring) = self.scoring.as_mut().filter(|scoring| floor > scoring.floor) {
            (scoring.floor, scoring.too_long) = (floor, scoring.bm25.too_long(floor));
        }
    }
}
