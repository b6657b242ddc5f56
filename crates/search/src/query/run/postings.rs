//! The documents that have one term.

use engine::{Checkpoint, SegmentView};
use mapping::{Field, FieldId, FieldKind};
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::{BlockSegmentPostings, SegmentPostings, TermInfo};
use tantivy::schema::{self, IndexRecordOption};
use tantivy::{DocId, TERMINATED};

use super::bm25::{Bm25, Evidence, SegmentBm25};
use super::matcher::{Clause, Everything, Matcher, Size, Worth};
use super::node::Leaf;
use super::window::{SIZE, Scores, Slots, Window, slot};

/// Looking for one candidate takes about as long as reading this many postings.
const POSTINGS_PER_PROBE: u64 = 12;

/// tantivy's field for the postings of `field`, if any segment has some.
pub(super) fn postings_field(checkpoint: &Checkpoint, field: &Field) -> Option<schema::Field> {
    match field.kind {
        FieldKind::Text { .. } => checkpoint.text_field(field.id),
        _ => checkpoint.keyword_field(field.id),
    }
}

/// A term, looked up in every segment of a checkpoint.
#[derive(Clone)]
pub(in crate::query) struct Term {
    id: FieldId,
    field: schema::Field,
    places: Vec<Option<TermInfo>>,
    bm25: Option<Bm25>,
}

impl Term {
    /// `None` if no document has the term.
    pub(in crate::query) fn find(checkpoint: &Checkpoint, field: &Field, term: &[u8]) -> tantivy::Result<Option<Self>> {
        let id = field.id;
        let Some(field) = postings_field(checkpoint, field) else { return Ok(None) };
        let look_up = |segment: &SegmentView| Ok(segment.reader().inverted_index(field)?.terms().get(term)?);
        let places = checkpoint.segments().iter().map(look_up).collect::<tantivy::Result<Vec<_>>>()?;
        Ok(places.iter().any(Option::is_some).then_some(Self { id, field, places, bm25: None }))
    }

    /// The number of documents with the term, dead ones among them.
    pub(in crate::query) fn doc_freq(&self) -> u64 {
        self.places.iter().flatten().map(|place| u64::from(place.doc_freq)).sum()
    }

    /// For a term of a text field.
    pub(in crate::query) fn scored_by(self, bm25: Bm25) -> Self {
        Self { bm25: Some(bm25), ..self }
    }

    pub(super) fn norms(&self, segment: &SegmentView) -> tantivy::Result<FieldNormReader> {
        segment.reader().get_fieldnorms_reader(self.field)
    }

    pub(super) fn is_in(&self, number: usize) -> bool {
        self.places[number].is_some()
    }

    pub(super) fn postings(&self, segment: &SegmentView, number: usize) -> tantivy::Result<Option<Postings>> {
        let Some(place) = &self.places[number] else { return Ok(None) };
        let scoring = match &self.bm25 {
            Some(bm25) => Some(Scoring::new(bm25.on(segment, self.id, self.norms(segment)?))),
            None => None,
        };
        let record = if scoring.is_some() { IndexRecordOption::WithFreqs } else { IndexRecordOption::Basic };
        let blocks = segment.reader().inverted_index(self.field)?.read_block_postings_from_terminfo(place, record)?;
        let per_window = u64::from(place.doc_freq) * SIZE as u64 / u64::from(segment.max_doc());
        Ok(Some(Postings { blocks, few: (per_window / POSTINGS_PER_PROBE) as usize, scoring }))
    }

    /// `None` if the term is not in the segment.
    pub(super) fn positions(&self, segment: &SegmentView, number: usize) -> tantivy::Result<Option<SegmentPostings>> {
        let Some(place) = &self.places[number] else { return Ok(None) };
        let index = segment.reader().inverted_index(self.field)?;
        Ok(Some(index.read_postings_from_terminfo(place, IndexRecordOption::WithFreqsAndPositions)?))
    }
}

impl Leaf for Term {
    fn open(&self, segment: &SegmentView, number: usize) -> tantivy::Result<Option<Clause>> {
        if !self.scores() && self.count(number) == Some(segment.max_doc()) {
            return Ok(Some(Clause::new(Everything(segment.max_doc()))));
        }
        Ok(self.postings(segment, number)?.map(Clause::new))
    }

    fn scores(&self) -> bool {
        self.bm25.is_some()
    }

    fn count(&self, number: usize) -> Option<u32> {
        Some(self.places[number].as_ref().map_or(0, |place| place.doc_freq))
    }
}

pub(super) struct Postings {
    blocks: BlockSegmentPostings,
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
}

impl Scoring {
    fn new(bm25: SegmentBm25) -> Self {
        Self { max_score: bm25.ceiling(), bm25, frequencies: Box::new([0; SIZE]), tightened: false, floor: 0.0 }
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

    /// Moves to the first document from `target` on, past blocks that stay under the floor. Returns its place in its
    /// block.
    #[inline]
    fn seek(&mut self, target: DocId) -> usize {
        let mut at = self.blocks.seek(target);
        if let Some(scoring) = self.scoring.as_ref().filter(|scoring| scoring.floor > 0.0) {
            while self.blocks.doc(at) != TERMINATED
                && f64::from(scoring.bm25.block_bound(&mut self.blocks)) <= scoring.floor
            {
                self.blocks.advance();
                at = 0;
            }
        }
        at
    }

    fn probe_each(&mut self, window: Window, docs: &mut Slots) {
        let mut next = 0;
        docs.retain(|slot| {
            let doc = window.doc(slot);
            if next > doc {
                return false;
            }
            let at = self.blocks.seek(doc);
            next = self.blocks.doc(at);
            if let Some(scoring) = self.scoring.as_mut().filter(|_| next == doc) {
                scoring.frequencies[slot] = self.blocks.freq(at);
            }
            next == doc
        });
    }

    fn read_blocks(&mut self, window: Window, docs: &mut Slots) {
        let end = window.doc(SIZE);
        let (mut found, mut from) = (Slots::EMPTY, 0);
        while let Some(candidate) = docs.next_from(from) {
            let at = self.seek(window.doc(candidate));
            let rest = self.blocks.docs().get(at..).unwrap_or_default();
            let within = &rest[..rest.partition_point(|&doc| doc < end)];
            found.insert_sorted(within);
            if let Some(scoring) = &mut self.scoring {
                for (&doc, &frequency) in within.iter().zip(self.blocks.freqs().iter().skip(at)) {
                    scoring.frequencies[slot(doc)] = frequency;
                }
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
        let at = self.seek(from.doc(0).min(TERMINATED));
        Some(self.blocks.doc(at)).filter(|&doc| doc != TERMINATED).map(Window::of)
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
        while scout.doc(0) != TERMINATED {
            scoring.max_score = scoring.max_score.max(scoring.bm25.block_bound(&mut scout));
            scout.advance();
        }
    }

    fn raise_floor(&mut self, floor: f64) {
        if let Some(scoring) = &mut self.scoring {
            scoring.floor = scoring.floor.max(floor);
        }
    }
}
