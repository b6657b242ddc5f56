//! What a search runs against.

use std::sync::Arc;

use engine::Checkpoint;
use mapping::{FieldId, Mapping, Nested};
use model::{Catalog, IndexRecord};

use crate::{Census, Halt, Query};

static NEVER: Halt = Halt::NEVER;

/// One shard as one search sees it.
#[derive(Clone, Copy)]
pub struct Shard<'a> {
    pub index: &'a IndexRecord,
    pub mapping: &'a Mapping,
    pub checkpoint: &'a Arc<Checkpoint>,
    /// What `now` means in date math: the same on every shard, and on every page of a scroll.
    pub now_ms: i64,
    /// The filter of the aliases that the search came through. No query matches a document outside it.
    pub filter: Option<&'a Query>,
    /// `None` scores by the shard's own statistics.
    pub statistics: Option<Census<'a>>,
    /// It has the index's other names.
    pub catalog: Option<&'a Catalog>,
    pub halt: &'a Halt,
    /// How many threads of the current pool a search may keep busy.
    pub threads: usize,
    /// Set where `checkpoint` holds nested objects: their path, and the checkpoint of the documents.
    pub nested: Option<(Nested<'a>, &'a Arc<Checkpoint>)>,
}

impl<'a> Shard<'a> {
    pub fn new(index: &'a IndexRecord, mapping: &'a Mapping, checkpoint: &'a Arc<Checkpoint>, now_ms: i64) -> Self {
        let (filter, statistics, catalog, nested) = Default::default();
        Self { index, mapping, checkpoint, now_ms, filter, statistics, catalog, halt: &NEVER, threads: 1, nested }
    }

    /// What a query on `_index` may call its index: by its own name, its data stream's, or an alias of either.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let name = self.index.name.as_str();
        let stream = self.catalog.and_then(|catalog| catalog.stream_of(name)).map(|(stream, _)| stream.as_str());
        let aliases = self.catalog.into_iter().flat_map(Catalog::alias_pairs);
        let aliases = aliases.filter(move |&(_, member, _)| member == name || Some(member) == stream);
        std::iter::once(name).chain(stream).chain(aliases.map(|(alias, ..)| alias))
    }

    /// The shard as if its documents were the objects of a nested path, or else the real documents again. It has no
    /// filter, so the caller must come to them from documents that passed it.
    pub(crate) fn within(&self, path: Option<Nested<'a>>) -> Self {
        let documents = self.nested.map_or(self.checkpoint, |(_, documents)| documents);
        let checkpoint = path.map_or(documents, |path| documents.nested(path.id));
        Self { checkpoint, filter: None, nested: path.map(|path| (path, documents)), ..*self }
    }

    /// The nested path that it is [within](Self::within).
    pub(crate) fn path(&self) -> Option<FieldId> {
        self.nested.map(|(path, _)| path.id)
    }
}
