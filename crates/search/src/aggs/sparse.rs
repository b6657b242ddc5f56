//! Finds the values of some documents in a column where each may have none, or several.
//!
//! How many a document has cannot be predicted, so nothing here branches on it: each step is one plain pass.

use std::ops::Range;

use engine::Column;
use tantivy::DocId;
use tantivy::columnar::ColumnIndex;
use tantivy::columnar::column_index::MultiValueIndex;

use super::collector::BLOCK_DOCS;

/// A row for each value of the first documents: as many of them as fill about a block.
pub(super) struct Sparse {
    /// For each row, its document's place among those asked about, and its value's place in the column.
    pub(super) holders: Vec<u32>,
    pub(super) positions: Vec<u32>,
    /// For each document that was taken, its first row and how many values it has.
    taken: Vec<[u32; 2]>,
}

impl Sparse {
    /// With `pads`, a document without a value gets one row, whose position means nothing.
    pub(super) fn of(spans: &[[u32; 2]], pads: bool) -> Self {
        let (mut taken, mut rows) = (Vec::with_capacity(spans.len()), 0);
        for &[start, end] in spans {
            if rows as usize >= 4 * BLOCK_DOCS {
                break;
            }
            taken.push([rows, end - start]);
            rows += (end - start).max(pads.into());
        }
        // Each document marks its first row, over the mark of one that has none. The marks then spread to the right.
        let mut holders = vec![0; rows as usize + 1];
        (0..).zip(&taken).for_each(|(holder, &[first, _])| holders[first as usize] = holder);
        holders.pop();
        let mut last = 0;
        for holder in &mut holders {
            last = last.max(*holder);
            *holder = last;
        }
        let position = |(row, &holder): (u32, &u32)| spans[holder as usize][0] + (row - taken[holder as usize][0]);
        Self { positions: (0..rows).zip(&holders).map(position).collect(), holders, taken }
    }

    pub(super) fn taken(&self) -> usize {
        self.taken.len()
    }

    /// The rows that are padding.
    pub(super) fn lacking(&self) -> impl Iterator<Item = usize> {
        self.taken.iter().filter(|[_, count]| *count == 0).map(|&[first, _]| first as usize)
    }
}

/// `numbers` as a range, if there are some and each follows the last.
pub(super) fn run(numbers: &[u32]) -> Option<Range<u32>> {
    // No early exit, so that the test is vectorized.
    let consecutive = numbers.windows(2).fold(true, |so_far, pair| so_far & (pair[0] + 1 == pair[1]));
    numbers.first().filter(|_| consecutive).map(|&first| first..first + numbers.len() as u32)
}

/// Where each document's values start and end. For one that has none, both are 0.
pub(super) fn spans(column: &Column, docs: &[DocId]) -> Vec<[u32; 2]> {
    let (present, starts) = match &column.index {
        ColumnIndex::Optional(present) => (present, None),
        ColumnIndex::Multivalued(MultiValueIndex::MultiValueIndexV2(index)) => {
            (&index.optional_index, Some(&index.start_index_column))
        }
        index => return docs.iter().map(|&doc| index.value_row_ids(doc)).map(|rows| [rows.start, rows.end]).collect(),
    };
    let (mut holding, mut ranks) = (Vec::new(), Vec::new());
    if present.num_non_nulls() == present.num_docs() {
        (holding, ranks) = (docs.to_vec(), docs.to_vec());
    } else {
        present.rank_if_exists_batch(docs, &mut holding, &mut ranks);
    }
    let mut ends = Vec::from_iter(ranks.iter().map(|&rank| [rank, rank + 1])).into_flattened();
    if let Some(starts) = starts {
        starts.get_vals(&ends.clone(), &mut ends);
    }
    // What a document that holds nothing is compared with, and what it gets.
    holding.push(DocId::MAX);
    ends.extend([0, 0]);
    let mut next = 0;
    let span = |&doc: &DocId| {
        let holds = holding[next] == doc;
        let at = if holds { next } else { ranks.len() };
        next += usize::from(holds);
        [ends[2 * at], ends[2 * at + 1]]
    };
    docs.iter().map(span).collect()
}
