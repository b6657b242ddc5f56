//! BM25 as Elasticsearch computes it, on the statistics of one field.
//!
//! tantivy's own has fixed parameters, takes only whole frequencies, and counts documents that lack the field.

use std::sync::Arc;

use engine::{Blocks, Checkpoint, SegmentView, TermStats, partition_point};
use mapping::{FieldId, Similarity};
use tantivy::fieldnorm::FieldNormReader;

/// Allows for the rounding in a bound that is not a score itself.
const ROUNDING: f32 = 1.0001;

/// The `k1` and `b` by which tantivy notes the best document of a block.
const NOTED: (f32, f32) = (1.2, 0.75);

pub(in crate::query) fn field_stats(checkpoint: &Checkpoint, field: FieldId) -> TermStats {
    checkpoint.segments().iter().map(|segment| segment.term_stats(field)).sum()
}

/// What the terms of a field have in common.
pub(in crate::query) struct Formula {
    pub(in crate::query) similarity: Similarity,
    pub(in crate::query) docs: u64,
    pub(in crate::query) average_length: f32,
    /// By norm: the frequency at which a document gets half of a term's weight.
    halfway: [f32; 256],
    /// Whether its parameters are the [`NOTED`] ones.
    is_as_noted: bool,
}

impl Formula {
    pub(in crate::query) fn new(similarity: Similarity, stats: TermStats) -> Arc<Self> {
        let average_length = (stats.terms.max(1) as f64 / stats.docs.max(1) as f64) as f32;
        let (k1, b) = match similarity {
            Similarity::Bm25 { k1, b } => (k1, b),
            Similarity::Boolean => (0.0, 0.0),
        };
        let length = |norm: usize| FieldNormReader::id_to_fieldnorm(norm as u8) as f32;
        let halfway = std::array::from_fn(|norm| k1 * (1.0 - b + b * length(norm) / average_length));
        Arc::new(Self { similarity, docs: stats.docs, average_length, halfway, is_as_noted: (k1, b) == NOTED })
    }

    /// In `f64`, since in `f32` that of a very common term loses its digits.
    pub(in crate::query) fn idf(&self, doc_freq: u64) -> f64 {
        ((self.docs.saturating_sub(doc_freq) as f64 + 0.5) / (doc_freq as f64 + 0.5)).ln_1p()
    }

    /// The share of a term's weight that a document gets.
    #[inline]
    pub(in crate::query) fn saturation(&self, Evidence { frequency, norm }: Evidence) -> f32 {
        frequency / (frequency + self.halfway[usize::from(norm)])
    }
}

/// What a document has of a term or a phrase.
#[derive(Clone, Copy)]
pub(in crate::query) struct Evidence {
    pub(in crate::query) frequency: f32,
    /// The code of the field's length.
    pub(in crate::query) norm: u8,
}

impl Evidence {
    /// In a field that has no frequencies and no lengths.
    pub(in crate::query) const ONCE: Self = Self { frequency: 1.0, norm: 1 };
}

#[derive(Clone)]
pub(in crate::query) struct Bm25 {
    formula: Arc<Formula>,
    /// What no frequency passes.
    weight: f32,
}

impl Bm25 {
    /// For a term, or the terms of a phrase, that are in these numbers of documents.
    pub(in crate::query) fn new(formula: Arc<Formula>, doc_freqs: &[u64], boost: f32) -> Self {
        let weight = f64::from(boost) * doc_freqs.iter().map(|&doc_freq| formula.idf(doc_freq)).sum::<f64>();
        let weight = match formula.similarity {
            Similarity::Bm25 { k1, .. } => (weight * f64::from(k1 + 1.0)) as f32,
            Similarity::Boolean => boost,
        };
        Self { formula, weight }
    }

    #[inline]
    pub(in crate::query) fn score(&self, evidence: Evidence) -> f32 {
        self.weight * self.formula.saturation(evidence)
    }

    pub(super) fn ceiling(&self) -> f32 {
        self.weight
    }

    /// For a text field that has postings in the segment.
    pub(super) fn on(&self, segment: &SegmentView, field: FieldId) -> SegmentBm25 {
        let norms = segment.norms(field).expect("only text is scored by frequency").clone();
        let ratio = segment.term_stats(field).terms as f32 / segment.max_doc() as f32 / self.formula.average_length;
        SegmentBm25 { bm25: self.clone(), norms, slack: ratio.max(ratio.recip()) * ROUNDING, last_bound: None }
    }
}

/// [`Bm25`] with the lengths of one segment's documents.
pub(super) struct SegmentBm25 {
    bm25: Bm25,
    norms: FieldNormReader,
    /// tantivy notes the best document of each block of postings, by the segment's own average length. By the shard's
    /// average, another may score more, by at most this factor.
    slack: f32,
    /// That of the last block, for which nothing is noted.
    last_bound: Option<f32>,
}

impl SegmentBm25 {
    #[inline]
    pub(super) fn evidence(&self, doc: u32, frequency: f32) -> Evidence {
        Evidence { frequency, norm: self.norm(doc) }
    }

    #[inline]
    pub(super) fn score(&self, doc: u32, frequency: f32) -> f32 {
        self.bm25.score(self.evidence(doc, frequency))
    }

    pub(super) fn ceiling(&self) -> f32 {
        self.bm25.ceiling()
    }

    /// The least norm at which a document that has the term once scores no more than `floor`, or else 256.
    pub(super) fn too_long(&self, floor: f64) -> u32 {
        let score = |norm| self.bm25.score(Evidence { frequency: 1.0, norm: norm as u8 });
        partition_point(0..1 << u8::BITS, |norm| f64::from(score(norm)) > floor)
    }

    #[inline]
    pub(super) fn norm(&self, doc: u32) -> u8 {
        self.norms.fieldnorm_id(doc)
    }

    /// What no document in the current block of `postings` passes. They must be of the same term each time.
    #[inline]
    pub(super) fn block_bound(&mut self, postings: &mut Blocks) -> f32 {
        let Some(best) = postings.best() else { return self.last_bound(postings) };
        let score = self.bm25.score(Evidence { frequency: best.frequency as f32, norm: best.norm });
        // Where the term is once in each document, the shortest is the best by any average, and ties can be skipped.
        match (best.are_all_once, self.bm25.formula.is_as_noted) {
            (true, _) => score,
            (false, true) => (score * self.slack).min(self.ceiling()),
            (false, false) => self.ceiling(),
        }
    }

    fn last_bound(&mut self, postings: &mut Blocks) -> f32 {
        let bound = self.last_bound.unwrap_or_else(|| {
            let (docs, frequencies) = postings.docs_and_frequencies();
            docs.iter().zip(frequencies).map(|(&doc, &frequency)| self.score(doc, frequency as f32)).fold(0.0, f32::max)
        });
        *self.last_bound.insert(bound)
    }
}
