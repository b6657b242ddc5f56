//! What the aggregations of one bucket share. The bucket has the number of its owner, so it needs no table.

use serde_json::{Map, Value};

use super::budget::Budget;
use super::collector::{Block, Collector, Collectors, Scope, Slot};
use super::part::{Bucket, Key, Part};
use super::reply::Level;
use super::source::Values;
use super::{Aggregations, Result};

/// Counts documents, and passes them to the sub-aggregations.
pub(super) struct Single<'a> {
    children: Collectors<'a>,
    /// By owner.
    docs: Vec<u64>,
    counted: bool,
    budget: &'a Budget,
    paid: usize,
}

impl<'a> Single<'a> {
    pub(super) fn new(children: &'a Aggregations, scope: Scope<'a>) -> Result<Self> {
        let children = Collectors::new(children, scope)?;
        Ok(Self { children, docs: Vec::new(), counted: false, budget: scope.budget, paid: 0 })
    }
}

impl Collector for Single<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        if block.docs.is_empty() {
            return Ok(());
        }
        if !self.counted {
            self.budget.respend(&mut self.paid, block.owner_count * size_of::<u64>())?;
            self.docs.resize(block.owner_count, 0);
            match self.docs.as_mut_slice() {
                [only] => *only += block.docs.len() as u64,
                docs => block.owners.iter().for_each(|&owner| docs[owner as usize] += 1),
            }
        }
        self.children.collect(block)
    }

    fn end_pass(&mut self) -> Result<bool> {
        self.counted = true;
        self.children.end_pass()
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        let docs = self.docs.get(owner as usize).copied().unwrap_or(0);
        Ok(Part::Single(Box::new(Bucket { key: Key::Missing, docs, children: self.children.parts(owner)? })))
    }
}

/// A collector whose bucket holds the rows that `select` makes of each block. Their keys mean nothing.
pub(super) fn collector<'a>(
    children: &'a Aggregations,
    scope: Scope<'a>,
    select: impl FnMut(Block, &mut Values) -> Result<()> + 'a,
) -> Result<Box<dyn Collector + 'a>> {
    Ok(Box::new(Selecting { select, rows: Values::default(), bucket: Single::new(children, scope)? }))
}

struct Selecting<'a, F> {
    select: F,
    rows: Values,
    bucket: Single<'a>,
}

impl<F: FnMut(Block, &mut Values) -> Result<()>> Collector for Selecting<'_, F> {
    fn collect(&mut self, block: Block) -> Result<()> {
        self.rows.clear();
        (self.select)(block, &mut self.rows)?;
        self.bucket.collect(Block { docs: &self.rows.docs, owners: &self.rows.owners, ..block })
    }

    fn end_pass(&mut self) -> Result<bool> {
        self.bucket.end_pass()
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        self.bucket.part(owner)
    }
}

pub(super) fn finish(parts: Vec<Part>, children: Level, out: &mut Map<String, Value>) -> Result<()> {
    let docs: u64 = parts.iter().filter_map(Part::as_single).map(|bucket| bucket.docs).sum();
    out.insert("doc_count".into(), docs.into());
    let shards = parts.into_iter().filter_map(|part| match part {
        Part::Single(bucket) => Some(bucket.children),
        _ => None,
    });
    children.write(shards.collect(), out)
}
