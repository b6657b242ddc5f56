//! Mappings and their changes. Each version is decoded when it is first needed, and shares what it can with others.

use std::collections::HashMap;
use std::sync::Arc;

use engine::{Prepared, VersionedMapping};
use mapping::{Analysis, Analyzed, Limits, Mapping};
use model::{Failure, IndexId, Key, MappingRecord, SharedText, State};
use parking_lot::Mutex;

use crate::local::Local;
use crate::{Result, admin};

/// Each with the text that it was decoded from.
#[derive(Default)]
pub(crate) struct Mappings(Mutex<HashMap<IndexId, (SharedText, VersionedMapping)>>);

impl Mappings {
    pub(crate) fn get(&self, state: &State, index: IndexId) -> Result<VersionedMapping> {
        let record = state.mapping(index).ok_or_else(|| Failure::no_such_index(index))?;
        let decoded = self.0.lock();
        if let Some((_, mapping)) = decoded.get(&index).filter(|(_, mapping)| mapping.version >= record.counter) {
            return Ok(mapping.clone());
        }
        let likest = record.body.likest(decoded.values().map(|entry| (&entry.0, entry))).cloned();
        drop(decoded);

        let decode = || Ok::<_, Failure>(Mapping::from_stored(&record.decode::<MappingRecord>()?.definition)?);
        let mapping = match likest {
            Some((text, same)) if text == record.body => same.mapping,
            Some((_, similar)) => Arc::new(decode()?.sharing_with(&similar.mapping)),
            None => Arc::new(decode()?),
        };
        let mapping = VersionedMapping { version: record.counter, mapping };
        let mut decoded = self.0.lock();
        decoded.retain(|&other, _| state.mapping(other).is_some());
        if decoded.get(&index).is_none_or(|(_, newest)| newest.version < mapping.version) {
            decoded.insert(index, (record.body.clone(), mapping.clone()));
        }
        Ok(mapping)
    }
}

/// Changes an index's mapping, and returns whether every member that is up has the result.
pub(crate) async fn change(
    local: &Local,
    index: IndexId,
    mut change: impl FnMut(Mapping, Limits) -> Result<Mapping> + Send,
) -> Result<bool> {
    let limits = Limits::from(&local.state().index(index).ok_or_else(|| Failure::no_such_index(index))?.settings);
    let edit = |record: &mut MappingRecord| {
        record.definition = change(Mapping::from_stored(&record.definition)?, limits)?.to_stored();
        Ok(())
    };
    local.records.edit(Key::Mapping(index), edit).await?;
    Ok(admin::announce(local, vec![Key::Mapping(index)]).await)
}

/// Adds the fields that some writes need, in their order. Returns the writes that cannot have theirs, and why.
pub(crate) async fn grow(local: &Local, index: IndexId, prepared: &Prepared) -> Result<Vec<(usize, Failure)>> {
    let mut refused = Vec::new();
    let grow = |mut mapping: Mapping, limits| {
        refused.clear();
        for (item, write) in prepared.needing_fields() {
            let source = write.source.as_deref().unwrap_or_default();
            if let Ok(Analysis::Incomplete) = mapping.analyze(source, None, &mut Analyzed::default()) {
                match mapping.grow(source, limits) {
                    Ok(grown) => mapping = grown,
                    Err(error) => refused.push((item, error.into())),
                }
            }
        }
        Ok(mapping)
    };
    change(local, index, grow).await?;
    Ok(refused)
}
