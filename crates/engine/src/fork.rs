//! Keeps committed operations that the shard's primary lacks.
//!
//! Failover never leaves a copy with such operations. A store that comes back from an older backup can, since it may
//! name a stale copy as in sync, and so can a person who accepts a loss. The copy that has them is *set aside*: it
//! serves nothing, and only deleting its index deletes it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::disk::Dir;
use crate::{Error, Manifest, Result, Terms, layout};

/// The first operations of a copy's log, which it knows to be committed.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub(crate) ops: u64,
    pub(crate) terms: Terms,
}

impl Mark {
    pub(crate) fn load(dir: &Dir) -> Result<Self> {
        Ok(dir.load(layout::COMMITTED)?.unwrap_or_default())
    }

    pub(crate) fn save(&self, dir: &Dir) -> Result<()> {
        dir.save(layout::COMMITTED, self)
    }
}

pub(crate) fn set_aside(dir: &Dir) -> Result<()> {
    dir.save(layout::SET_ASIDE, &())
}

pub fn is_set_aside(dir: &Dir) -> Result<bool> {
    Ok(dir.has(layout::SET_ASIDE)?)
}

/// Sets a copy that is not open aside if it has committed operations that `primary` lacks, and returns whether so.
pub fn set_aside_if_ahead(dir: &Dir, primary: &Terms) -> Result<bool> {
    let mark: Mark = salvage(dir, layout::COMMITTED)?;
    let Manifest { summary, .. } = salvage(dir, layout::CHECKPOINT)?;
    let known = [(mark.terms, mark.ops), (summary.terms, summary.ops)];
    let is_ahead = known.iter().any(|(terms, ops)| terms.agreement(primary, *ops) < *ops);
    if is_ahead {
        set_aside(dir)?;
    }
    Ok(is_ahead)
}

/// A file that is missing or damaged proves nothing.
fn salvage<T: DeserializeOwned + Default>(dir: &Dir, name: &str) -> Result<T> {
    match dir.load(name) {
        Err(Error::Damaged(_)) => Ok(T::default()),
        loaded => Ok(loaded?.unwrap_or_default()),
    }
}
