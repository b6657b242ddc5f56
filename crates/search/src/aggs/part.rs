//! What shards send to the node that merges.

use serde::{Deserialize, Serialize};

use super::distribution::Packed;
use super::field::FieldType;
use super::kinds::{Distinct, Spread};
use super::stats::{Stats, Sum};
use super::{Aggregations, Result};
use crate::Shard;
use crate::top_hits::Best;

/// What one shard found for one aggregation, within one bucket of its parent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Part {
    Stats(Stats),
    Buckets(BucketList),
    Single(Box<Bucket>),
    Distinct(Distinct),
    Distribution(Packed),
    Weighted { products: Sum, weights: Sum },
    Hits(Best),
    Spread(Box<Spread>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct BucketList {
    pub(super) buckets: Vec<Bucket>,
    /// The sum of the counts of the buckets that were left out.
    pub(super) other_docs: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Bucket {
    pub(super) key: Key,
    pub(super) docs: u64,
    /// One for each sub-aggregation, or none if the bucket is empty.
    pub(super) children: Vec<Part>,
}

/// A value that means the same on every shard. Values of one variant sort as their buckets do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Key {
    Whole(i64),
    /// In [`mapping::code`].
    Float(u64),
    Bytes(Vec<u8>),
    /// The `missing` value, from an index that lacks the field and so cannot tell its type. In a `composite`, no value.
    Missing,
    Unsigned(u64),
    /// One for each field of a `multi_terms` or a `composite`.
    Several(Vec<Key>),
}

/// The types of the fields that a tree of aggregations reads. A shard sends them once, not with each bucket.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Shape {
    pub(super) types: Vec<FieldType>,
    pub(super) children: Vec<Shape>,
}

impl Part {
    /// The memory that it takes besides its own, but for a list of buckets, each of which is paid for as it is made.
    pub(super) fn heap_bytes(&self) -> usize {
        match self {
            Self::Single(bucket) => bucket.children.iter().map(|part| size_of::<Self>() + part.heap_bytes()).sum(),
            Self::Distinct(distinct) => distinct.heap_bytes(),
            Self::Distribution(packed) => packed.heap_bytes(),
            Self::Hits(best) => best.heap_bytes(),
            _ => 0,
        }
    }

    pub(super) fn as_single(&self) -> Option<&Bucket> {
        if let Self::Single(bucket) = self { Some(bucket) } else { None }
    }

    /// The buckets of all the parts that are lists.
    pub(super) fn all_buckets(parts: Vec<Self>) -> impl Iterator<Item = Bucket> {
        parts.into_iter().filter_map(Self::into_buckets).flat_map(|list| list.buckets)
    }

    pub(super) fn into_buckets(self) -> Option<BucketList> {
        match self {
            Self::Buckets(list) => Some(list),
            _ => None,
        }
    }
}

impl Key {
    pub(super) fn float(value: f64) -> Self {
        Self::Float(mapping::code::from_f64(value))
    }

    pub(super) fn parts(&self) -> &[Self] {
        if let Self::Several(keys) = self { keys } else { std::slice::from_ref(self) }
    }

    /// The memory that it takes besides its own.
    pub(super) fn heap_bytes(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Several(keys) => keys.iter().map(|key| size_of::<Self>() + key.heap_bytes()).sum(),
            _ => 0,
        }
    }

    pub(super) fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Whole(value) => Some(value as f64),
            Self::Unsigned(value) => Some(value as f64),
            Self::Float(code) => Some(mapping::code::to_f64(code)),
            Self::Bytes(_) | Self::Missing | Self::Several(_) => None,
        }
    }
}

impl Shape {
    /// The shapes on `shard`, or where no field is mapped.
    pub(super) fn of(aggregations: &Aggregations, shard: Option<&Shard>) -> Result<Vec<Self>> {
        let shapes = aggregations.collected.iter().map(|aggregation| {
            let types = aggregation.kind.definition().fields().iter().map(|field| field.type_on(shard));
            Ok(Self { types: types.collect::<Result<_>>()?, children: Self::of(&aggregation.children, shard)? })
        });
        shapes.collect()
    }

    pub(super) fn merge(shapes: &mut [Self], others: Vec<Self>) {
        for (shape, other) in shapes.iter_mut().zip(others) {
            shape.types.iter_mut().zip(other.types).for_each(|(ours, theirs)| ours.merge(theirs));
            Self::merge(&mut shape.children, other.children);
        }
    }
}
