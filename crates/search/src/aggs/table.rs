//! Numbers and counts the buckets of one aggregation on one shard.
//!
//! A bucket is an owner and a key. While those are small it is found in an array, and otherwise in a hash map; the
//! table moves between the two so that its memory stays in proportion to its buckets. Keys should start near 0.

use foldhash::HashMap;

use super::collector::Slot;

const VACANT: Slot = Slot::MAX;
/// An array of this many cells is worth its memory however few of them are used.
const FREE_CELLS: u128 = 1 << 16;
/// The cells per bucket at which an array is taken up, and given up. The gap keeps the table from flapping.
const ENTER_CELLS: u128 = 8;
const LEAVE_CELLS: u128 = 32;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) key: u64,
    pub(super) owner: Slot,
    pub(super) docs: u32,
}

#[derive(Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    /// Every key fits in this many bits.
    key_bits: u32,
    index: Index,
}

enum Index {
    /// A row of `1 << key_bits` cells for each owner.
    Dense(Vec<Slot>),
    Sparse(HashMap<(Slot, u64), Slot>),
}

impl Default for Index {
    fn default() -> Self {
        Self::Dense(Vec::new())
    }
}

impl Table {
    /// A table that holds `entries`, numbered in their order.
    pub(super) fn of(entries: Vec<Entry>) -> Self {
        let owner_count = entries.iter().map(|entry| entry.owner as usize + 1).max().unwrap_or(0);
        let any_key = entries.iter().fold(0, |bits, entry| bits | entry.key);
        let mut table = Self { entries, ..Self::default() };
        table.make_room(owner_count, any_key);
        table
    }

    /// The buckets, by slot.
    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(super) fn bytes(&self) -> usize {
        let index = match &self.index {
            Index::Dense(cells) => size_of_val(cells.as_slice()),
            Index::Sparse(map) => map.capacity() * size_of::<((Slot, u64), Slot)>(),
        };
        index + size_of_val(self.entries.as_slice())
    }

    /// Counts a document in the bucket of each owner and key, and replaces the owner by that bucket's slot.
    pub(super) fn count(&mut self, owners: &mut [Slot], keys: &[u64], owner_count: usize) {
        self.make_room(owner_count, keys.iter().fold(0, |bits, key| bits | key));
        let (entries, key_bits) = (&mut self.entries, self.key_bits);
        let mut count = |cell: &mut Slot, owner: Slot, key: u64| {
            if *cell == VACANT {
                *cell = entries.len() as Slot;
                entries.push(Entry { key, owner, docs: 0 });
            }
            entries[*cell as usize].docs += 1;
            *cell
        };
        let rows = owners.iter_mut().zip(keys);
        match &mut self.index {
            Index::Dense(cells) => {
                rows.for_each(|(owner, &key)| *owner = count(&mut cells[cell(*owner, key, key_bits)], *owner, key));
            }
            Index::Sparse(map) => {
                rows.for_each(|(owner, &key)| *owner = count(map.entry((*owner, key)).or_insert(VACANT), *owner, key));
            }
        }
    }

    /// Counts some documents, at least one, in one bucket of the only owner.
    pub(super) fn count_alike(&mut self, key: u64, docs: u32) {
        let mut slot = [0];
        self.count(&mut slot, &[key], 1);
        self.entries[slot[0] as usize].docs += docs - 1;
    }

    pub(super) fn find(&self, owner: Slot, key: u64) -> Option<Slot> {
        match &self.index {
            Index::Dense(_) if key >> self.key_bits != 0 => None,
            Index::Dense(cells) => cells.get(cell(owner, key, self.key_bits)).copied().filter(|&slot| slot != VACANT),
            Index::Sparse(map) => map.get(&(owner, key)).copied(),
        }
    }

    /// Makes the index fit `owner_count` owners, and keys with no higher bit than those of `any_key`.
    fn make_room(&mut self, owner_count: usize, any_key: u64) {
        let key_bits = self.key_bits.max(u64::BITS - any_key.leading_zeros());
        let widened = std::mem::replace(&mut self.key_bits, key_bits) != key_bits;
        let needed = (owner_count.max(1) as u128) << key_bits;
        let affordable = |per_bucket| needed <= FREE_CELLS + per_bucket * self.entries.len() as u128;
        let dense = affordable(if matches!(self.index, Index::Dense(_)) { LEAVE_CELLS } else { ENTER_CELLS });
        let slots = self.entries.iter().zip(0..);
        match (&mut self.index, dense) {
            (Index::Sparse(_), false) => {}
            (Index::Dense(cells), true) if !widened && !cells.is_empty() => cells.resize(needed as usize, VACANT),
            (_, true) => {
                let mut cells = vec![VACANT; needed as usize];
                slots.for_each(|(entry, slot)| cells[cell(entry.owner, entry.key, key_bits)] = slot);
                self.index = Index::Dense(cells);
            }
            (_, false) => {
                self.index = Index::Sparse(slots.map(|(entry, slot)| ((entry.owner, entry.key), slot)).collect())
            }
        }
    }
}

fn cell(owner: Slot, key: u64, key_bits: u32) -> usize {
    (owner as usize) << key_bits | key as usize
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn counts_survive_moves_between_the_array_and_the_map() {
        let (mut table, mut expected, mut kinds) = (Table::default(), BTreeMap::new(), Vec::new());
        let rounds = [(1, 0..10), (3, 0..300), (3, 60_000..60_010), (3, 0..60_000), (4, u64::MAX - 5..u64::MAX)];
        for (owner_count, keys) in rounds {
            for keys in keys.collect::<Vec<_>>().chunks(1000) {
                let owners: Vec<_> = keys.iter().map(|key| (key % owner_count) as Slot).collect();
                let mut slots = owners.clone();
                table.count(&mut slots, keys, owner_count as usize);
                for ((owner, &key), slot) in owners.into_iter().zip(keys).zip(slots) {
                    *expected.entry((owner, key)).or_insert(0) += 1;
                    assert_eq!(table.find(owner, key), Some(slot));
                }
            }
            kinds.push(matches!(table.index, Index::Dense(_)));
        }
        assert_eq!(kinds, [true, true, false, true, false]);
        let counted = table.entries().iter().map(|entry| ((entry.owner, entry.key), entry.docs));
        assert_eq!(counted.collect::<BTreeMap<_, _>>(), expected);
        assert_eq!(table.entries().len(), expected.len());
    }
}
