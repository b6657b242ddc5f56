//! Byte strings in one buffer, without an allocation for each.

use std::hash::BuildHasher;

use hashbrown::HashTable;

/// A list of byte strings.
#[derive(Default)]
pub(crate) struct Strings {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Strings {
    pub(crate) fn len(&self) -> u32 {
        self.ends.len() as u32
    }

    pub(crate) fn push(&mut self, string: &[u8]) {
        self.bytes.extend_from_slice(string);
        self.ends.push(self.bytes.len());
    }

    #[inline]
    pub(crate) fn get(&self, n: u32) -> &[u8] {
        let start = n.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.bytes[start..self.ends[n as usize]]
    }

    /// The strings' numbers, in the byte order of the strings.
    pub(crate) fn sorted(&self) -> Vec<u32> {
        // Most comparisons end within a prefix, which then needs no trip to the buffer.
        let mut order: Vec<(u64, u32)> = (0..self.len()).map(|n| (prefix(self.get(n)), n)).collect();
        order.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| self.get(a.1).cmp(self.get(b.1))));
        order.into_iter().map(|(_, n)| n).collect()
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.bytes.capacity() + self.ends.capacity() * size_of::<usize>()
    }
}

/// The place of each number in an order such as [`Strings::sorted`] gives.
pub(crate) fn ranks(sorted: &[u32]) -> Vec<u32> {
    let mut ranks = vec![0; sorted.len()];
    (0..).zip(sorted).for_each(|(rank, &n)| ranks[n as usize] = rank);
    ranks
}

fn prefix(string: &[u8]) -> u64 {
    let mut first = [0; 8];
    let len = string.len().min(8);
    first[..len].copy_from_slice(&string[..len]);
    u64::from_be_bytes(first)
}

/// Numbers distinct byte strings in the order of their first appearance.
#[derive(Default)]
pub(crate) struct Interner {
    strings: Strings,
    /// Each string's hash and number. Keeping the hash lets the table grow without reading the strings.
    table: HashTable<(u32, u32)>,
    hasher: foldhash::fast::RandomState,
}

impl Interner {
    pub(crate) fn strings(&self) -> &Strings {
        &self.strings
    }

    pub(crate) fn find(&self, string: &[u8]) -> Option<u32> {
        self.find_hashed(self.hash(string), string)
    }

    #[inline]
    pub(crate) fn intern(&mut self, string: &[u8]) -> u32 {
        let hash = self.hash(string);
        self.find_hashed(hash, string).unwrap_or_else(|| {
            let n = self.strings.len();
            self.strings.push(string);
            self.table.insert_unique(widen(hash), (hash, n), |&(hash, _)| widen(hash));
            n
        })
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.strings.heap_bytes() + self.table.allocation_size()
    }

    #[inline]
    fn hash(&self, string: &[u8]) -> u32 {
        self.hasher.hash_one(string) as u32
    }

    #[inline]
    fn find_hashed(&self, hash: u32, string: &[u8]) -> Option<u32> {
        self.table.find(widen(hash), |&(other, n)| other == hash && self.strings.get(n) == string).map(|&(_, n)| n)
    }
}

/// The table reads both ends of a hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
