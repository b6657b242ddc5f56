//! The documents that have some terms next to each other.
//!
//! Positions are read only for documents that have all the terms. An exact phrase occurs no more often than its rarest
//! term, so that term, scored as the phrase is, also drops the documents that cannot pass the floor.

use engine::{Checkpoint, SegmentView};
use mapping::Field;
use tantivy::postings::{Postings as _, SegmentPostings};
use tantivy::{DocId, DocSet};

use super::bm25::{Bm25, SegmentBm25, field_stats};
use super::conjunction::common_window;
use super::matcher::{Clause, Matcher, Size, Worth};
use super::node::Leaf;
use super::positions::{self, Sloppy};
use super::postings::{Postings, Term};
use super::window::{SIZE, Scores, Slots, Window};

/// Reading a document's positions takes about as long as reading this many postings.
const POSITIONS_COST: u64 = 20;

pub(in crate::query) struct Phrase {
    /// The distinct terms, the rarest first.
    terms: Vec<Term>,
    /// For each word of the phrase, its term.
    words: Vec<usize>,
    slop: u32,
}

impl Phrase {
    /// `None` if one of the words is in no document. Without a boost, matches score 0.
    pub(in crate::query) fn find(
        checkpoint: &Checkpoint,
        field: &Field,
        words: &[String],
        slop: u32,
        boost: Option<f32>,
    ) -> tantivy::Result<Option<Self>> {
        let mut found: Vec<(&String, Term)> = Vec::new();
        for word in words {
            if found.iter().all(|(known, _)| *known != word) {
                let Some(term) = Term::find(checkpoint, field, word.as_bytes())? else { return Ok(None) };
                found.push((word, term));
            }
        }
        found.sort_by_key(|(_, term)| term.doc_freq());
        let words: Vec<_> =
            words.iter().filter_map(|word| found.iter().position(|(known, _)| *known == word)).collect();
        let doc_freqs: Vec<_> = words.iter().map(|&term| found[term].1.doc_freq()).collect();
        let mut bm25 = boost.map(|boost| Bm25::new(field_stats(checkpoint, field.id), &doc_freqs, boost));
        let terms = found.into_iter().map(|(_, term)| match bm25.take() {
            Some(bm25) => term.scored_by(bm25),
            None => term,
        });
        Ok(Some(Self { terms: terms.collect(), words, slop }))
    }
}

impl Leaf for Phrase {
    fn open(&self, segment: &SegmentView, number: usize) -> tantivy::Result<Option<Clause>> {
        let terms = self.terms.iter().map(|term| term.postings(segment, number));
        let Some(terms) = terms.collect::<Result<Option<Vec<_>>, _>>()? else { return Ok(None) };
        let readers = self.terms.iter().map(|term| term.positions(segment, number)).collect::<Result<_, _>>()?;
        Ok(Some(Clause::new(PhraseMatcher {
            bm25: terms[0].bm25().cloned(),
            positions: vec![Vec::new(); terms.len()],
            terms,
            readers,
            words: self.words.clone(),
            sloppy: (self.slop > 0).then(|| Sloppy::new(&self.words, self.slop)),
            starts: Vec::new(),
            scores: Box::new([0.0; SIZE]),
        })))
    }

    fn scores(&self) -> bool {
        self.terms[0].scores()
    }
}

struct PhraseMatcher {
    terms: Vec<Postings>,
    readers: Vec<SegmentPostings>,
    words: Vec<usize>,
    sloppy: Option<Sloppy>,
    bm25: Option<SegmentBm25>,
    /// By term, in the document at hand.
    positions: Vec<Vec<u32>>,
    starts: Vec<u32>,
    /// By slot, for the matches of the last window.
    scores: Box<[f32; SIZE]>,
}

impl PhraseMatcher {
    /// The score of a document that has all the terms, if it has the phrase.
    fn check(&mut self, doc: DocId) -> Option<f32> {
        for (reader, positions) in self.readers.iter_mut().zip(&mut self.positions) {
            reader.seek(doc);
            reader.positions(positions);
        }
        let bm25 = self.bm25.as_ref();
        if let Some(sloppy) = &mut self.sloppy {
            let frequency = sloppy.frequency(&self.positions)?;
            return Some(bm25.map_or(0.0, |bm25| bm25.score_fraction(doc, frequency)));
        }
        let frequency = positions::exact_frequency(&self.words, &self.positions, &mut self.starts);
        (frequency > 0).then(|| bm25.map_or(0.0, |bm25| bm25.score(doc, frequency)))
    }
}

impl Matcher for PhraseMatcher {
    fn size(&self) -> Size {
        let matches = self.terms[0].size().matches;
        Size { matches: matches.div_ceil(2), cost: matches * self.terms.len() as u64 * POSITIONS_COST }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        common_window(&mut self.terms, from)
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        self.terms.iter_mut().for_each(|term| term.narrow(window, docs));
        docs.retain(|slot| self.check(window.doc(slot)).map(|score| self.scores[slot] = score).is_some());
    }

    fn add_scores(&self, _: Window, docs: &Slots, scores: &mut Scores) {
        docs.for_each(|slot| scores[slot] += f64::from(self.scores[slot]));
    }

    fn max_score(&self) -> f64 {
        self.terms[0].max_score()
    }

    fn tighten(&mut self, worth: Worth) {
        if self.sloppy.is_none() {
            self.terms[0].tighten(worth);
        }
    }

    fn raise_floor(&mut self, floor: f64) {
        if self.sloppy.is_none() {
            self.terms[0].raise_floor(floor);
        }
    }
}
