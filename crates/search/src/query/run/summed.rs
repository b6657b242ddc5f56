//! The documents that have any of some terms, scored as if those were one term: synonyms in a field, or a word in
//! several fields that count as one. Frequencies and lengths add up, each by the weight of its field.

use engine::SegmentView;
use mapping::FieldId;
use tantivy::fieldnorm::FieldNormReader;

use super::bm25::{Bm25, Evidence};
use super::matcher::{Clause, Matcher, Size};
use super::node::Leaf;
use super::postings::{Postings, Term};
use super::window::{SIZE, Scores, Slots, Window};

pub(in crate::query) struct Summed {
    pub(in crate::query) terms: Vec<(Term, f32)>,
    pub(in crate::query) fields: Vec<(FieldId, f32)>,
    pub(in crate::query) bm25: Bm25,
}

impl Leaf for Summed {
    fn open(&self, segment: &SegmentView, number: usize) -> Option<Clause> {
        let (mut terms, mut norms) = (Vec::new(), Vec::new());
        for (term, weight) in &self.terms {
            let postings = term.clone().scored_by(self.bm25.clone()).postings(segment, number);
            terms.extend(postings.map(|postings| (postings, *weight)));
        }
        for &(field, weight) in &self.fields {
            norms.extend(segment.norms(field).map(|norms| (norms.clone(), weight)));
        }
        let cost = terms.iter().map(|(postings, _)| postings.size().cost).sum::<u64>();
        let size = Size { matches: cost.min(segment.max_doc().into()), cost };
        let (bm25, frequencies) = (self.bm25.clone(), Box::new([0.0; SIZE]));
        (cost > 0).then(|| Clause::new(Sums { terms, norms, bm25, size, frequencies }))
    }

    fn scores(&self) -> bool {
        true
    }
}

struct Sums {
    terms: Vec<(Postings, f32)>,
    norms: Vec<(FieldNormReader, f32)>,
    bm25: Bm25,
    size: Size,
    /// By slot, in the last window.
    frequencies: Box<[f32; SIZE]>,
}

impl Sums {
    #[inline]
    fn found(&self, window: Window, slot: usize) -> Evidence {
        let doc = window.doc(slot);
        let norm = match &self.norms[..] {
            [(norms, weight)] if *weight == 1.0 => norms.fieldnorm_id(doc),
            all => {
                let length: f32 = all.iter().map(|(norms, weight)| weight * norms.fieldnorm(doc) as f32).sum();
                FieldNormReader::fieldnorm_to_id(length.round() as u32)
            }
        };
        Evidence { frequency: self.frequencies[slot], norm }
    }
}

impl Matcher for Sums {
    fn size(&self) -> Size {
        self.size
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        self.terms.iter_mut().filter_map(|(postings, _)| postings.next_window(from)).min()
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        let candidates = std::mem::replace(docs, Slots::EMPTY);
        self.frequencies.fill(0.0);
        for (postings, weight) in &mut self.terms {
            let mut matched = candidates;
            postings.narrow(window, &mut matched);
            matched.for_each(|slot| self.frequencies[slot] += *weight * postings.frequency(slot) as f32);
            *docs |= &matched;
        }
    }

    fn add_scores(&self, window: Window, docs: &Slots, scores: &mut Scores) {
        docs.for_each(|slot| scores[slot] += f64::from(self.bm25.score(self.found(window, slot))));
    }

    fn evidence(&self, window: Window, slot: usize) -> Option<Evidence> {
        Some(self.found(window, slot))
    }

    fn max_score(&self) -> f64 {
        self.bm25.ceiling().into()
    }
}
