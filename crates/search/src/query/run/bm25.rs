//! BM25 as Elasticsearch computes it, on a shard's statistics for one field.
//!
//! The formula is tantivy's. Its statistics are not, since they count documents that lack the field.

use engine::{Checkpoint, SegmentView, TermStats};
use mapping::FieldId;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::BlockSegmentPostings;
use tantivy::query::Bm25Weight;

/// Allows for the rounding in a bound that is not a score itself.
const ROUNDING: f32 = 1.0001;

pub(in crate::query) fn field_stats(checkpoint: &Checkpoint, field: FieldId) -> TermStats {
    let stats = checkpoint.segments().iter().map(|segment| segment.term_stats(field));
    stats
        .fold(TermStats::default(), |sum, more| TermStats { docs: sum.docs + more.docs, terms: sum.terms + more.terms })
}

#[derive(Clone)]
pub(in crate::query) struct Bm25 {
    weight: Bm25Weight,
    average_length: f32,
}

impl Bm25 {
    /// For a term, or the terms of a phrase, that are in these numbers of documents.
    pub(in crate::query) fn new(stats: TermStats, doc_freqs: &[u64], boost: f32) -> Self {
        let average_length = (stats.terms as f64 / stats.docs as f64) as f32;
        let idf = |docs: u64| (((stats.docs - docs) as f64 + 0.5) / (docs as f64 + 0.5)).ln_1p();
        // tantivy's own idf is in f32, where that of a very common term loses its digits. So the one that it is
        // given here is a fixed one, which the boost replaces.
        let factor = f64::from(boost) * doc_freqs.iter().copied().map(idf).sum::<f64>() / std::f64::consts::LN_2;
        let weight = Bm25Weight::for_one_term_without_explain(1, 2, average_length).boost_by(factor as f32);
        Self { weight, average_length }
    }

    /// The score in a field that has no frequencies and no lengths.
    pub(in crate::query) fn of_single_term(&self) -> f32 {
        self.weight.score(FieldNormReader::fieldnorm_to_id(1), 1)
    }

    pub(super) fn on(&self, segment: &SegmentView, field: FieldId, norms: FieldNormReader) -> SegmentBm25 {
        let ratio = segment.term_stats(field).terms as f32 / segment.max_doc() as f32 / self.average_length;
        SegmentBm25 { weight: self.weight.clone(), norms, slack: ratio.max(ratio.recip()) * ROUNDING }
    }
}

/// [`Bm25`] with the lengths of one segment's documents.
#[derive(Clone)]
pub(super) struct SegmentBm25 {
    weight: Bm25Weight,
    norms: FieldNormReader,
    /// tantivy notes the best document of each block of postings, by the segment's own average length. By the shard's
    /// average, another may score more, by at most this factor.
    slack: f32,
}

impl SegmentBm25 {
    #[inline]
    pub(super) fn score(&self, doc: u32, frequency: u32) -> f32 {
        self.weight.score(self.norms.fieldnorm_id(doc), frequency)
    }

    /// The score for a frequency that need not be whole, as that of a sloppy phrase.
    pub(super) fn score_fraction(&self, doc: u32, frequency: f32) -> f32 {
        // A score is ceiling * f / (f + k), so that of one occurrence gives the document's k away.
        let (ceiling, once) = (f64::from(self.ceiling()), f64::from(self.score(doc, 1)));
        let frequency = f64::from(frequency);
        if once > 0.0 { (ceiling * frequency / (frequency + ceiling / once - 1.0)) as f32 } else { 0.0 }
    }

    /// What no frequency passes.
    pub(super) fn ceiling(&self) -> f32 {
        self.weight.score(0, u32::MAX)
    }

    /// What no document in the current block of `postings` passes.
    pub(super) fn block_bound(&self, postings: &mut BlockSegmentPostings) -> f32 {
        let noted = postings.block_max_score(&self.norms, &self.weight);
        // Where the term is once in each document, the shortest is the best by any average, and ties can be skipped.
        let all_once = postings.freqs().iter().fold(0, |bits, frequency| bits | frequency) == 1;
        if all_once { noted } else { (noted * self.slack).min(self.ceiling()) }
    }
}
