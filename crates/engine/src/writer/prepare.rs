//! The part of a write that needs no lock: parsing and analysis, and so everything that can refuse a document.

use std::sync::Arc;

use mapping::{Analysis, Analyzed, Mapping};
use model::{Failure, Kind};

use crate::log::StoredMapping;
use crate::{Error, Result, Write};

/// A mapping with the counter of its record.
#[derive(Clone)]
pub struct VersionedMapping {
    pub version: u64,
    pub mapping: Arc<Mapping>,
}

impl VersionedMapping {
    pub(super) fn to_stored(&self) -> StoredMapping {
        StoredMapping { version: self.version, json: self.mapping.to_stored().to_string().into() }
    }
}

pub(super) fn decode_mapping(stored: &StoredMapping) -> Result<Mapping> {
    Mapping::from_stored(&serde_json::from_str(&stored.json.text()).map_err(Error::damaged)?).map_err(Error::damaged)
}

#[derive(Clone)]
pub(super) enum Verdict {
    /// With the number of its document in the analysis, unless it is a delete.
    Accepted(Option<usize>),
    Refused(Failure),
    NeedsFields,
}

/// Writes that were analysed under one mapping.
pub struct Prepared {
    pub(super) writes: Arc<[Write]>,
    pub(super) mapping: VersionedMapping,
    pub(super) analyzed: Analyzed,
    pub(super) verdicts: Vec<Verdict>,
}

impl Prepared {
    pub fn new(writes: Arc<[Write]>, mapping: VersionedMapping) -> Self {
        let mut analyzed = Analyzed::default();
        let judge = |write: &Write| {
            let Some(source) = &write.source else { return Verdict::Accepted(None) };
            match mapping.mapping.analyze(source, write.routing.as_deref(), &mut analyzed) {
                Ok(Analysis::Complete) => Verdict::Accepted(Some(analyzed.len() - 1)),
                Ok(Analysis::Incomplete) => Verdict::NeedsFields,
                Err(error) => Verdict::Refused(error.into()),
            }
        };
        let verdicts = writes.iter().map(judge).collect();
        Self { writes, mapping, analyzed, verdicts }
    }

    /// The writes that need fields which the mapping lacks, each with its place. The caller grows the mapping and
    /// prepares again, or refuses them.
    pub fn needing_fields(&self) -> impl Iterator<Item = (usize, &Write)> {
        self.writes.iter().enumerate().filter(|&(item, _)| matches!(self.verdicts[item], Verdict::NeedsFields))
    }

    /// Refuses the documents that have more than `limit` nested objects.
    pub fn limit_objects(mut self, limit: u32) -> Self {
        for verdict in &mut self.verdicts {
            if matches!(*verdict, Verdict::Accepted(Some(n)) if self.analyzed.objects(n).len() > limit as usize) {
                *verdict = Verdict::Refused(Kind::MapperParsing.because(format_args!(
                    "the document has more nested objects than [index.mapping.nested_objects.limit] allows: [{limit}]"
                )));
            }
        }
        self
    }

    pub fn bytes(&self) -> usize {
        self.writes.iter().map(Write::bytes).sum()
    }

    pub fn into_writes(self) -> Arc<[Write]> {
        self.writes
    }

    pub fn refuse(&mut self, item: usize, failure: Failure) {
        self.verdicts[item] = Verdict::Refused(failure);
    }

    pub fn refuse_all(mut self, failure: &Failure) -> Self {
        self.verdicts.fill_with(|| Verdict::Refused(failure.clone()));
        self
    }

    pub(super) fn document(&self, item: usize) -> Result<Option<usize>, Failure> {
        match &self.verdicts[item] {
            Verdict::Accepted(document) => Ok(*document),
            Verdict::Refused(failure) => Err(failure.clone()),
            Verdict::NeedsFields => Err(Kind::MapperParsing.because("the document has fields that are not mapped")),
        }
    }
}
