//! Finds a shard's first combinations after a given one, in memory that depends only on the size of the page.
//!
//! Up to twice the page is gathered and then cut, which sets a bar that only ever moves forward. So a combination that
//! is kept has been counted from its first document on. Sub-aggregations get a second pass, once the page is known.

use foldhash::HashMap;

use super::Composite;
use super::source::{Cell, Cells, Reader};
use crate::aggs::buckets::Buckets;
use crate::aggs::collector::{BLOCK_DOCS, Block, Collector, Scope, Slot};
use crate::aggs::part::{Bucket, BucketList, Key, Part};
use crate::aggs::source::{Rows, Values};
use crate::aggs::{Aggregations, Result};

/// Roughly what a combination takes besides its cells.
const OVERHEAD_BYTES: usize = 64;

pub(super) struct PageCollector<'a> {
    scope: Scope<'a>,
    readers: Vec<Reader<'a>>,
    page: Page,
    paid: usize,
    /// The page in order with its counts, from the end of the first pass on.
    settled: Option<Vec<(Box<[Cell]>, u64)>>,
    /// Only if there are sub-aggregations. A bucket's key is its place in the page.
    buckets: Option<Buckets<'a>>,
}

struct Page {
    size: usize,
    after: Option<Vec<Cell>>,
    /// The last combination that may still be in the page.
    bar: Option<Box<[Cell]>>,
    /// The count of each combination; in a later pass, its place.
    found: HashMap<Box<[Cell]>, u64>,
}

impl<'a> PageCollector<'a> {
    pub(super) fn new(composite: &'a Composite, children: &'a Aggregations, scope: Scope<'a>) -> Result<Self> {
        let readers = composite.components.iter().zip(&composite.fields);
        let readers =
            readers.map(|(component, field)| Reader::new(component, field, scope)).collect::<Result<Vec<_>>>()?;
        let after = composite.after.as_ref().map(|texts| {
            readers.iter().zip(texts).map(|(reader, text)| reader.place(text.as_deref(), scope.shard.now_ms)).collect()
        });
        let page = Page { size: composite.size, after: after.transpose()?, bar: None, found: HashMap::default() };
        let buckets = (!children.is_empty()).then(|| Buckets::new(children, scope, false)).transpose()?;
        Ok(Self { scope, readers, page, paid: 0, settled: None, buckets })
    }

    fn key(&self, cells: &[Cell]) -> Key {
        Key::Several(self.readers.iter().zip(cells).map(|(reader, &cell)| reader.key(cell)).collect())
    }
}

impl Collector for PageCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        let Self { scope, readers, page, paid, settled, buckets } = self;
        if readers[0].bounds(block).is_some_and(|[first, last]| !page.admits(&[first], &[last])) {
            return Ok(());
        }
        let columns =
            readers.iter_mut().map(|reader| Ok((reader.cells, reader.read(block)?))).collect::<Result<Vec<_>>>()?;
        let (mut prefix, mut rows) = (Vec::with_capacity(columns.len()), Values::default());
        let Some(buckets) = buckets.as_mut().filter(|_| settled.is_some()) else {
            let bytes_each = OVERHEAD_BYTES + columns.len() * size_of::<Cell>();
            let mut count = |page: &mut Page, cells: &[Cell]| match page.count(cells) {
                true => scope.budget.respend(paid, page.found.len() * bytes_each),
                false => Ok(()),
            };
            return (0..block.docs.len())
                .try_for_each(|row| page.walk(&columns, row, &mut prefix, &mut count).map(drop));
        };
        for (row, (&doc, &owner)) in block.docs.iter().zip(block.owners).enumerate() {
            page.walk(&columns, row, &mut prefix, &mut |page: &mut Page, cells: &[Cell]| {
                page.found.get(cells).into_iter().for_each(|&place| rows.push(doc, owner, place));
                Ok(())
            })?;
            if rows.keys.len() >= BLOCK_DOCS || row + 1 == block.docs.len() {
                buckets.collect(block, &mut rows)?;
                rows.clear();
            }
        }
        Ok(())
    }

    fn end_pass(&mut self) -> Result<bool> {
        if let (Some(_), Some(buckets)) = (&self.settled, &mut self.buckets) {
            return buckets.end_pass();
        }
        let mut settled: Vec<_> = self.page.found.drain().collect();
        settled.sort_unstable();
        settled.truncate(self.page.size);
        if self.buckets.is_some() {
            self.page.bar = settled.last().map(|(cells, _)| cells.clone());
            self.page.found.extend(settled.iter().map(|(cells, _)| cells.clone()).zip(0..));
        }
        self.settled = Some(settled);
        Ok(self.buckets.is_some())
    }

    /// A `composite` is only ever below single buckets, and so has one owner.
    fn part(&self, owner: Slot) -> Result<Part> {
        let settled = self.settled.as_deref().unwrap_or_default();
        if let Some(buckets) = &self.buckets {
            return buckets.export_all(owner, |place| self.key(&settled[place as usize].0));
        }
        self.scope.budget.show(settled.len())?;
        let buckets = settled.iter().map(|(cells, docs)| {
            let key = self.key(cells);
            self.scope.budget.spend(size_of::<Bucket>() + key.heap_bytes())?;
            Ok(Bucket { key, docs: *docs, children: Vec::new() })
        });
        Ok(Part::Buckets(BucketList { buckets: buckets.collect::<Result<_>>()?, other_docs: 0 }))
    }
}

impl Page {
    /// Whether a combination that starts with anything from `first` to `last` can be in the page.
    fn admits(&self, first: &[Cell], last: &[Cell]) -> bool {
        !self.is_past_bar(first) && !self.is_done(last)
    }

    #[inline]
    fn is_past_bar(&self, prefix: &[Cell]) -> bool {
        self.bar.as_ref().is_some_and(|bar| *prefix > bar[..prefix.len()])
    }

    /// Whether all that starts with `prefix` was in earlier pages.
    #[inline]
    fn is_done(&self, prefix: &[Cell]) -> bool {
        self.after.as_ref().is_some_and(|after| *prefix < after[..prefix.len()] || prefix == after)
    }

    /// Visits in order the combinations of one document that start with `prefix` and can be in the page. It takes time
    /// for those alone, however many others there are. Returns false if the document has none at all.
    fn walk(
        &mut self,
        columns: &[(Cells, Rows)],
        row: usize,
        prefix: &mut Vec<Cell>,
        visit: &mut impl FnMut(&mut Self, &[Cell]) -> Result<()>,
    ) -> Result<bool> {
        let (cells, rows) = &columns[prefix.len()];
        let codes = rows.of(row);
        for n in 0..codes.len().max(1) {
            let code = codes.get(if cells.descending { codes.len().wrapping_sub(n + 1) } else { n });
            let Some(cell) = code.map(|&code| cells.of(code)).or(cells.absent) else { return Ok(false) };
            prefix.push(cell);
            let past = self.is_past_bar(prefix);
            let has_any = match prefix.len() == columns.len() {
                _ if past || self.is_done(prefix) => true,
                true => visit(self, prefix).map(|()| true)?,
                false => self.walk(columns, row, prefix, visit)?,
            };
            prefix.pop();
            if past || !has_any {
                return Ok(has_any);
            }
        }
        Ok(true)
    }

    /// Returns whether the combination is new.
    #[inline]
    fn count(&mut self, cells: &[Cell]) -> bool {
        if let Some(docs) = self.found.get_mut(cells) {
            *docs += 1;
            return false;
        }
        self.found.insert(cells.into(), 1);
        // The first cut comes early, since few combinations may never fill the page twice.
        if self.found.len() >= if self.bar.is_none() { self.size } else { 2 * self.size } {
            let mut all: Vec<_> = self.found.keys().collect();
            let bar = Box::clone(all.select_nth_unstable(self.size - 1).1);
            self.found.retain(|cells, _| *cells <= bar);
            self.bar = Some(bar);
        }
        true
    }
}
