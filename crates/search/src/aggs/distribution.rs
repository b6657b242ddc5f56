//! How numbers are spread: exactly while they are few, and then as a t-digest.

use std::io;

use datasketches::tdigest::TDigestMut;
use serde::{Deserialize, Serialize};

use super::Result;

/// About what a digest would take in memory.
const MAX_EXACT: usize = 2048;
/// How many evenly spaced quantiles stand for a digest's values.
const SAMPLES: u32 = 4001;

#[derive(Clone)]
pub(super) enum Distribution {
    Exact(Vec<f64>),
    Digest(Box<TDigestMut>),
}

/// A distribution between nodes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Packed {
    Exact(Vec<f64>),
    Digest(Vec<u8>),
}

/// The `k` of a digest: it keeps about as many centroids.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Accuracy(u16);

impl Accuracy {
    pub(super) fn of(compression: f64) -> Self {
        Self((2.0 * compression).clamp(20.0, 10_000.0) as u16)
    }
}

impl Distribution {
    pub(super) const EMPTY: Self = Self::Exact(Vec::new());

    #[inline]
    pub(super) fn add(&mut self, value: f64, accuracy: Accuracy) -> Result<()> {
        match self {
            Self::Exact(values) if values.len() < MAX_EXACT => values.push(value),
            Self::Exact(_) => self.digest(accuracy)?.update(value),
            Self::Digest(digest) => digest.update(value),
        }
        Ok(())
    }

    fn digest(&mut self, accuracy: Accuracy) -> Result<&mut TDigestMut> {
        match self {
            Self::Digest(digest) => Ok(digest),
            Self::Exact(values) => {
                let mut digest = TDigestMut::new(accuracy.0).map_err(io::Error::other)?;
                values.iter().for_each(|&value| digest.update(value));
                *self = Self::Digest(Box::new(digest));
                self.digest(accuracy)
            }
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        match self {
            Self::Exact(values) => values.capacity() * size_of::<f64>(),
            Self::Digest(digest) => digest.estimated_size(),
        }
    }

    pub(super) fn pack(&self) -> Packed {
        match self {
            Self::Exact(values) => Packed::Exact(values.clone()),
            Self::Digest(digest) => Packed::Digest(TDigestMut::clone(digest).serialize()),
        }
    }

    /// Joins what shards sent into a distribution that can be asked about.
    pub(super) fn merge<'a>(shards: impl Iterator<Item = &'a Packed>, accuracy: Accuracy) -> Result<Self> {
        let mut all = Self::EMPTY;
        for packed in shards {
            match packed {
                Packed::Exact(values) => values.iter().try_for_each(|&value| all.add(value, accuracy))?,
                Packed::Digest(bytes) => {
                    all.digest(accuracy)?.merge(&TDigestMut::deserialize(bytes).map_err(io::Error::other)?);
                }
            }
        }
        if let Self::Exact(values) = &mut all {
            values.sort_unstable_by(f64::total_cmp);
        }
        Ok(all)
    }

    /// The value that has this share of the values before it. Like the others, NaN if there are none.
    pub(super) fn quantile(&mut self, share: f64) -> f64 {
        let quantile = match self {
            Self::Exact(values) => values.get((share * values.len() as f64) as usize).or(values.last()).copied(),
            Self::Digest(digest) => digest.quantile(share).ok().flatten(),
        };
        quantile.unwrap_or(f64::NAN)
    }

    /// The share of the values below `value`, with half of those that equal it.
    pub(super) fn rank(&mut self, value: f64) -> f64 {
        match self {
            Self::Exact(values) => {
                let ends = values.partition_point(|&it| it < value) + values.partition_point(|&it| it <= value);
                ends as f64 / 2.0 / values.len() as f64
            }
            Self::Digest(digest) => digest.rank(value).ok().flatten().unwrap_or(f64::NAN),
        }
    }

    /// The median distance from the median.
    pub(super) fn median_deviation(&mut self) -> f64 {
        let median = self.quantile(0.5);
        let mut values = match self {
            Self::Exact(values) => values.clone(),
            Self::Digest(_) => (0..SAMPLES).map(|n| self.quantile((f64::from(n) + 0.5) / f64::from(SAMPLES))).collect(),
        };
        values.iter_mut().for_each(|value| *value = (*value - median).abs());
        values.sort_unstable_by(f64::total_cmp);
        Self::Exact(values).quantile(0.5)
    }
}

impl Packed {
    pub(super) fn heap_bytes(&self) -> usize {
        match self {
            Self::Exact(values) => size_of_val(values.as_slice()),
            Self::Digest(bytes) => bytes.len(),
        }
    }
}
