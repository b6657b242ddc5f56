//! Numbers a field's terms across all segments of a shard, in their order.
//!
//! That takes a pass over the segments' dictionaries, so the numberings that were used last are kept, within a fixed
//! size. They are found by the [`Origin`] of their terms, and so hold on to no checkpoint and outlast deletes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::sync::Arc;

use engine::{Dictionary, SegmentView};
use mapping::FieldId;

use crate::cache::{Cache, Origin};

pub(crate) static CACHE: Cache<Numbering> = Cache::new(64 << 20);

pub(super) struct Ordinals<'a> {
    segments: &'a [SegmentView],
    numbering: Arc<Numbering>,
}

pub(crate) struct Numbering {
    field: FieldId,
    origins: Vec<Origin>,
    /// For each segment, the shard's ordinal for each of its own.
    maps: Vec<Vec<u32>>,
    terms: u64,
    /// The hash of each term, if that was asked for.
    hashes: Option<Vec<u64>>,
}

impl<'a> Ordinals<'a> {
    pub(super) fn new(segments: &'a [SegmentView], field: FieldId, hashed: bool) -> Self {
        let origins: Vec<_> = segments.iter().map(|segment| Origin::of(segment, field)).collect();
        let kept = CACHE.recall(|kept| kept.field == field && kept.origins == origins);
        let numbering = kept.filter(|kept| kept.hashes.is_some() || !hashed).unwrap_or_else(|| {
            let mut hashes = hashed.then(Vec::new);
            let (maps, terms) = number(segments, field, |term| hashes.iter_mut().for_each(|all| all.push(hash(term))));
            Numbering { field, origins, maps, terms, hashes }.remember()
        });
        Self { segments, numbering }
    }

    pub(super) fn len(&self) -> u64 {
        self.numbering.terms
    }

    /// The shard's ordinal for each of the segment's.
    pub(super) fn map(&self, segment: usize) -> &[u32] {
        &self.numbering.maps[segment]
    }

    /// The [`hash`] of a term, if hashes were asked for.
    #[inline]
    pub(super) fn hash(&self, ordinal: u64) -> u64 {
        self.numbering.hashes.as_ref().map_or(ordinal, |hashes| hashes[ordinal as usize])
    }

    pub(super) fn term(&self, ordinal: u64) -> Vec<u8> {
        let mut term = Vec::new();
        let found = self.segments.iter().zip(&self.numbering.maps).find_map(|(segment, map)| {
            let own = map.binary_search(&(ordinal as u32)).ok()?;
            Some((segment.dictionary(self.numbering.field)?, own))
        });
        if let Some((dictionary, own)) = found {
            dictionary.term(own as u64, &mut term);
        }
        term
    }

    /// The term's ordinal, or else the one that it would get.
    pub(super) fn find(&self, term: &[u8]) -> Result<u64, u64> {
        let mut next = self.len();
        for (segment, map) in self.segments.iter().zip(&self.numbering.maps) {
            let Some(own) = segment.dictionary(self.numbering.field).map(|terms| terms.ords(term)) else { continue };
            match map.get(own.start as usize) {
                Some(&ordinal) if !own.is_empty() => return Ok(ordinal.into()),
                Some(&ordinal) => next = next.min(ordinal.into()),
                None => {}
            }
        }
        Err(next)
    }
}

pub(super) fn hash(term: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(term)
}

/// Merges the segments' dictionaries, and visits each distinct term. Gives each one's map, and the number of terms.
fn number(segments: &[SegmentView], field: FieldId, mut visit: impl FnMut(&[u8])) -> (Vec<Vec<u32>>, u64) {
    let dictionaries: Vec<_> = segments.iter().map(|segment| segment.dictionary(field)).collect();
    let mut readers: Vec<_> = dictionaries.iter().map(|dictionary| dictionary.map(Dictionary::reader)).collect();
    let mut read = |segment: usize, term: &mut Vec<u8>| readers[segment].as_mut().is_some_and(|read| read(term));
    let mut maps = Vec::new();
    let mut heads = BinaryHeap::new();
    for (segment, dictionary) in dictionaries.iter().enumerate() {
        maps.push(Vec::with_capacity(dictionary.as_ref().map_or(0, |terms| terms.len() as usize)));
        let mut term = Vec::new();
        if read(segment, &mut term) {
            heads.push(Reverse((term, segment)));
        }
    }
    let (mut terms, mut last) = (0, Vec::new());
    while let Some(mut head) = heads.peek_mut() {
        let Reverse((term, segment)) = &mut *head;
        if terms == 0 || *term != last {
            terms += 1;
            visit(term);
            std::mem::swap(term, &mut last);
        }
        maps[*segment].push(terms - 1);
        if !read(*segment, term) {
            PeekMut::pop(head);
        }
    }
    (maps, terms.into())
}

impl Numbering {
    fn remember(self) -> Arc<Self> {
        let hashes = self.hashes.as_deref().map_or(0, size_of_val);
        let bytes = hashes + self.maps.iter().map(|map| size_of_val(map.as_slice())).sum::<usize>();
        // One that shares a segment with this is of the same shard, and most likely of a checkpoint that has passed.
        CACHE.remember(self, bytes, |new, old| old.origins.iter().any(|origin| new.origins.contains(origin)))
    }
}
