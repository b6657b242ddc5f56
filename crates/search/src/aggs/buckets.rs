//! What every collector that sorts documents into buckets does: count them, and pass them to its sub-aggregations.

use super::collector::{Block, Collectors, Scope, Slot};
use super::order::SortValue;
use super::part::{Bucket, BucketList, Key, Part};
use super::source::Values;
use super::table::{Entry, Table};
use super::{Aggregations, Result};

pub(super) struct Buckets<'a> {
    table: Table,
    aggregations: &'a Aggregations,
    children: Collectors<'a>,
    /// The children's scope.
    scope: Scope<'a>,
    pass: Pass,
    /// The slots in the order of their owners, from the end of the first pass on.
    by_owner: Vec<Slot>,
    paid: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// Makes and counts buckets, and feeds the children.
    First,
    /// Only makes and counts buckets, so that the children need not work for those that will be dropped.
    Survey,
    /// Only feeds the children.
    Repeat,
}

impl<'a> Buckets<'a> {
    /// `keeps_all` says that each bucket that is made will be shown, if its owner is.
    pub(super) fn new(aggregations: &'a Aggregations, scope: Scope<'a>, keeps_all: bool) -> Result<Self> {
        let scope = Scope { shown: scope.shown && keeps_all, ..scope };
        let children = Collectors::new(aggregations, scope)?;
        Ok(Self {
            table: Table::default(),
            aggregations,
            children,
            scope,
            pass: Pass::First,
            by_owner: vec![],
            paid: 0,
        })
    }

    /// Leaves the children out of the first pass, after which the caller must say what to [keep](Self::keep).
    pub(super) fn survey_first(&mut self) {
        self.pass = Pass::Survey;
    }

    pub(super) fn is_surveying(&self) -> bool {
        self.pass == Pass::Survey
    }

    /// Whether it has no use for the documents behind the keys.
    pub(super) fn only_counts(&self) -> bool {
        self.pass != Pass::Repeat && self.aggregations.is_empty()
    }

    /// Takes documents with the keys of their buckets.
    pub(super) fn collect(&mut self, block: Block, values: &mut Values) -> Result<()> {
        values.drop_repeats();
        if self.pass == Pass::Repeat {
            values.filter(|owner, key| self.table.find(owner, key));
        } else {
            self.count(|table| table.count(&mut values.owners, &values.keys, block.owner_count))?;
        }
        if self.pass == Pass::Survey || values.docs.is_empty() {
            return Ok(());
        }
        let owner_count = self.table.entries().len();
        self.children.collect(Block { docs: &values.docs, owners: &values.owners, owner_count, ..block })
    }

    /// Takes rows that all have one key.
    pub(super) fn collect_one_key(&mut self, block: Block, values: &mut Values) -> Result<()> {
        values.drop_repeats();
        let Some(&key) = values.keys.first() else { return Ok(()) };
        let counted = self.collect_alike(Block { docs: &values.docs, owners: &values.owners, ..block }, key)?;
        if counted { Ok(()) } else { self.collect(block, values) }
    }

    /// Takes a block whose documents all have one key, if counting them is all there is to do.
    pub(super) fn collect_alike(&mut self, block: Block, key: u64) -> Result<bool> {
        let only_counts = self.only_counts() && block.owner_count == 1;
        if only_counts {
            self.count(|table| table.count_alike(key, block.docs.len() as u32))?;
        }
        Ok(only_counts)
    }

    /// Pays for the buckets that counting makes.
    fn count(&mut self, count: impl FnOnce(&mut Table)) -> Result<()> {
        let before = self.table.entries().len();
        count(&mut self.table);
        self.scope.budget.respend(&mut self.paid, self.table.bytes())?;
        if self.scope.shown { self.scope.budget.show(self.table.entries().len() - before) } else { Ok(()) }
    }

    pub(super) fn end_pass(&mut self) -> Result<bool> {
        if self.pass != Pass::Repeat {
            self.sort_by_owner();
        }
        match std::mem::replace(&mut self.pass, Pass::Repeat) {
            Pass::Survey => Ok(true),
            Pass::First | Pass::Repeat => self.children.end_pass(),
        }
    }

    /// Drops all but these buckets, after a survey.
    pub(super) fn keep(&mut self, slots: impl IntoIterator<Item = Slot>) -> Result<()> {
        self.table = Table::of(slots.into_iter().map(|slot| self.table.entries()[slot as usize]).collect());
        self.sort_by_owner();
        self.scope.budget.respend(&mut self.paid, self.table.bytes())
    }

    /// One more than the last owner that has a bucket.
    pub(super) fn owner_count(&self) -> Slot {
        self.by_owner.last().map_or(0, |&slot| self.table.entries()[slot as usize].owner + 1)
    }

    pub(super) fn of(&self, owner: Slot) -> impl Iterator<Item = (Slot, Entry)> {
        let entries = self.table.entries();
        let first = self.by_owner.partition_point(|&slot| entries[slot as usize].owner < owner);
        let rest = self.by_owner[first..].iter().map(|&slot| (slot, entries[slot as usize]));
        rest.take_while(move |(_, entry)| entry.owner == owner)
    }

    pub(super) fn has(&self, owner: Slot, key: u64) -> bool {
        self.table.find(owner, key).is_some()
    }

    /// What a bucket is ordered by. One without documents has no slot.
    pub(super) fn sort_value(&self, slot: Option<Slot>, by: &SortValue) -> Result<f64> {
        let part = slot.map(|slot| self.children.part(by.child, slot)).transpose()?;
        Ok(by.of(self.aggregations, &mut part.iter()))
    }

    /// A bucket as it leaves the shard.
    pub(super) fn export(&self, slot: Option<Slot>, key: Key) -> Result<Bucket> {
        self.scope
            .budget
            .spend(size_of::<Bucket>() + key.heap_bytes() + self.aggregations.collected.len() * size_of::<Part>())?;
        let Some(slot) = slot else { return Ok(Bucket { key, docs: 0, children: Vec::new() }) };
        let children = self.children.parts(slot)?;
        self.scope.budget.spend(children.iter().map(Part::heap_bytes).sum())?;
        Ok(Bucket { key, docs: self.table.entries().get(slot as usize).map_or(0, |entry| entry.docs.into()), children })
    }

    /// All of the owner's buckets. `key` gives the value that a key in the table stands for.
    pub(super) fn export_all(&self, owner: Slot, key: impl Fn(u64) -> Key) -> Result<Part> {
        let buckets = self.of(owner).map(|(slot, entry)| self.export(Some(slot), key(entry.key)));
        Ok(Part::Buckets(BucketList { buckets: buckets.collect::<Result<_>>()?, other_docs: 0 }))
    }

    /// The owner's bucket for each of the keys up to `count`. Empty ones have sub-aggregations too, in which a `terms`
    /// with `min_doc_count: 0` lists its terms.
    pub(super) fn export_places(&self, owner: Slot, count: usize) -> Result<Part> {
        let vacant = self.table.entries().len() as Slot;
        let slots = (0..count as u64).map(|place| (place, self.table.find(owner, place).unwrap_or(vacant)));
        let buckets = slots.map(|(place, slot)| self.export(Some(slot), Key::Whole(place as i64)));
        Ok(Part::Buckets(BucketList { buckets: buckets.collect::<Result<_>>()?, other_docs: 0 }))
    }

    fn sort_by_owner(&mut self) {
        let entries = self.table.entries();
        self.by_owner = (0..entries.len() as Slot).collect();
        self.by_owner.sort_unstable_by_key(|&slot| entries[slot as usize].owner);
    }
}
