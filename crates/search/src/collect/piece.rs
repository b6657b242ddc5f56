//! Cuts a shard into pieces for several threads. Merges leave most of a large shard in a few segments, or in one.

use std::ops::Range;

use tantivy::DocId;

/// Each piece opens the query again, and the first ones have no bar, which fewer documents would not repay.
const FEWEST_TO_CUT: u64 = if cfg!(test) { 40 } else { 100_000 };

/// Some documents of the segment with this number.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Piece {
    pub(super) number: usize,
    pub(super) docs: Range<DocId>,
}

/// In the order of the documents. A segment stays whole unless it has more than one thread's share of them.
pub(super) fn cut(max_docs: impl Iterator<Item = DocId> + Clone, threads: usize) -> Vec<Piece> {
    let share = max_docs.clone().map(u64::from).sum::<u64>().div_ceil(threads as u64).max(FEWEST_TO_CUT);
    let pieces = max_docs.map(u64::from).enumerate().flat_map(|(number, max_doc)| {
        let count = max_doc.div_ceil(share);
        let edge = move |n| (max_doc * n / count) as DocId;
        (0..count).map(move |n| Piece { number, docs: edge(n)..edge(n + 1) })
    });
    pieces.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_segment_with_more_than_its_share_is_cut() {
        let cut = |max_docs: &[DocId], threads| {
            Vec::from_iter(cut(max_docs.iter().copied(), threads).into_iter().map(|it| (it.number, it.docs)))
        };
        assert_eq!(cut(&[901, 99], 2), [(0, 0..450), (0, 450..901), (1, 0..99)]);
        assert_eq!(cut(&[901, 99], 1), [(0, 0..901), (1, 0..99)]);
        assert_eq!(cut(&[30, 5], 8), [(0, 0..30), (1, 0..5)]);
    }
}
