//! `nested` and `reverse_nested`: one bucket of the objects within the documents, or of what the objects are within.
//!
//! Both go from one nested path to another: up to the innermost that holds the two, and down from there.

use std::ops::Range;

use engine::{SegmentView, ZONE_DOCS};
use mapping::FieldId;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tantivy::DocId;

use super::{Definition, Layout};
use crate::aggs::budget::Budget;
use crate::aggs::collector::{BLOCK_DOCS, Block, Collector, Scope, Slot};
use crate::aggs::field::FieldType;
use crate::aggs::part::Part;
use crate::aggs::reply::Level;
use crate::aggs::single::{self, Single};
use crate::aggs::{Aggregations, Result};
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Nested {
    /// `None` for the documents.
    path: Option<String>,
    pub(super) is_reverse: bool,
}

impl Nested {
    pub(super) fn parse(options: &mut Options, is_reverse: bool) -> Result<Self> {
        Ok(Self {
            path: if is_reverse { options.text("path")? } else { Some(options.required_text("path")?) },
            is_reverse,
        })
    }
}

impl Definition for Nested {
    fn type_name(&self, _: &[FieldType]) -> &'static str {
        if self.is_reverse { "reverse_nested" } else { "nested" }
    }

    fn layout(&self) -> Layout {
        Layout::Single
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        let mapping = scope.shard.mapping;
        let to = self.path.as_deref().and_then(|path| mapping.nested(path));
        if to.is_none() && self.path.is_some() {
            return single::collector(children, scope, |_, _| Ok(()));
        }
        let [ours, theirs] = [scope.shard.nested.map(|(from, _)| from), to]
            .map(|end| end.map_or(Vec::new(), |end| mapping.nesting(end.path)));
        let common = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).last().map(|(both, _)| both.id);
        Ok(Box::new(Crossing {
            segments: scope.shard.checkpoint.segments(),
            common,
            to: to.map(|to| to.id),
            last: Vec::new(),
            outer: Rows::default(),
            outlet: Outlet {
                rows: Rows::default(),
                bucket: Single::new(children, Scope { shard: scope.shard.within(to), ..scope })?,
            },
            budget: scope.budget,
            paid: 0,
        }))
    }

    fn finish(&self, parts: Vec<Part>, _: &[FieldType], children: Level, out: &mut Map<String, Value>) -> Result<()> {
        single::finish(parts, children, out)
    }
}

#[derive(Default)]
struct Rows {
    docs: Vec<DocId>,
    owners: Vec<Slot>,
}

struct Crossing<'a> {
    segments: &'a [SegmentView],
    common: Option<FieldId>,
    to: Option<FieldId>,
    /// By owner, the segment and the document at `common` that it came to last. Each counts once for it.
    last: Vec<Option<(u32, DocId)>>,
    outer: Rows,
    outlet: Outlet<'a>,
    budget: &'a Budget,
    paid: usize,
}

impl Collector for Crossing<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        let (last, outer, outlet) = (&mut self.last, &mut self.outer, &mut self.outlet);
        let (mut block, segment) = (block, &self.segments[block.segment]);
        let (Some(up), Some(down)) = (segment.join(self.common, segment.path()), segment.join(self.common, self.to))
        else {
            return Ok(());
        };
        if segment.path() != self.common {
            self.budget.respend(&mut self.paid, block.owner_count * size_of::<Option<(u32, DocId)>>())?;
            last.resize(block.owner_count, None);
            block.docs.clone_into(&mut outer.docs);
            up.lift(&mut outer.docs);
            outer.owners.clear();
            let mut owners = block.owners.iter();
            outer.docs.retain(|&doc| {
                let place = (block.segment as u32, doc);
                let new = owners.next().filter(|&&owner| last[owner as usize].replace(place) != Some(place));
                outer.owners.extend(new);
                new.is_some()
            });
            block = Block { docs: &outer.docs, owners: &outer.owners, ..block };
        }
        let mut row = 0;
        while let Some(&doc) = block.docs.get(row) {
            // Either one document for several owners, or several documents in a row for one.
            let rest = block.docs[row..].iter().zip(&block.owners[row..]);
            let owners = rest.clone().take_while(|&(&other, _)| other == doc).count();
            let mut docs =
                rest.zip(doc..).take_while(|&((&it, &owner), next)| it == next && owner == block.owners[row]).count();
            docs -= usize::from(docs > 1 && block.docs.get(row + docs) == Some(&block.docs[row + docs - 1]));
            outlet.push(block, down.inner(doc..doc + docs as DocId), &block.owners[row..row + owners])?;
            row += owners.max(docs);
        }
        outlet.flush(block)
    }

    fn end_pass(&mut self) -> Result<bool> {
        self.last.clear();
        self.outlet.bucket.end_pass()
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        self.outlet.bucket.part(owner)
    }
}

/// Cuts ascending documents into blocks for the bucket.
struct Outlet<'a> {
    rows: Rows,
    bucket: Single<'a>,
}

impl Outlet<'_> {
    /// Adds each of `docs` for each of `owners`, which came from `block`.
    #[inline]
    fn push(&mut self, block: Block, mut docs: Range<DocId>, owners: &[Slot]) -> Result<()> {
        while !docs.is_empty() {
            let zone = docs.start / ZONE_DOCS;
            if self.rows.docs.len() + owners.len() > BLOCK_DOCS
                || self.rows.docs.last().is_some_and(|last| last / ZONE_DOCS != zone)
            {
                self.flush(block)?;
            }
            let room = (BLOCK_DOCS.saturating_sub(self.rows.docs.len()) / owners.len()).max(1);
            let end = docs.end.min((zone + 1) * ZONE_DOCS).min(docs.start + room as DocId);
            if let [owner] = owners {
                self.rows.docs.extend(docs.start..end);
                self.rows.owners.resize(self.rows.docs.len(), *owner);
            } else {
                for doc in docs.start..end {
                    self.rows.owners.extend_from_slice(owners);
                    self.rows.docs.resize(self.rows.owners.len(), doc);
                }
            }
            docs.start = end;
        }
        Ok(())
    }

    fn flush(&mut self, block: Block) -> Result<()> {
        self.bucket.collect(Block { docs: &self.rows.docs, owners: &self.rows.owners, ..block })?;
        self.rows.docs.clear();
        self.rows.owners.clear();
        Ok(())
    }
}
