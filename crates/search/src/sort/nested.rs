//! The `nested` option of a sort: which of a document's nested objects give it its values.

use engine::{Join, SegmentView};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tantivy::{BitSet, DocId};

use crate::options::Options;
use crate::{Error, Query, Shard};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct NestedSort {
    /// The outermost first. Values are read from the last.
    levels: Vec<Level>,
    max_children: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Level {
    path: String,
    filter: Option<Query>,
}

/// A [`NestedSort`] in one segment.
pub(super) struct Objects {
    pub(super) join: Join,
    /// For each level with a filter, the way up to it, and its matches.
    filters: Vec<(Join, BitSet)>,
    /// How many objects with a value count.
    pub(super) limit: usize,
}

impl NestedSort {
    pub(super) fn parse(json: &Value) -> Result<Self, Error> {
        let (mut sort, mut next) = (Self::default(), Some(json));
        while let Some(json) = next {
            let mut options = Options::new("[nested] of a sort".into(), json)?;
            let (path, filter) =
                (options.required_text("path")?, options.take("filter").map(Query::parse).transpose()?);
            if sort.levels.is_empty() {
                sort.max_children = options.count("max_children", 1)?;
            }
            sort.levels.push(Level { path, filter });
            next = options.take("nested");
            options.finish()?;
        }
        Ok(sort)
    }

    pub(super) fn filters_mut(&mut self) -> impl Iterator<Item = &mut Query> {
        self.levels.iter_mut().filter_map(|level| level.filter.as_mut())
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.levels.iter().map(|level| level.path.as_str())
    }

    /// The objects within the documents of `segment`, and the view that has their values. `None` if there are none.
    pub(super) fn open<'a>(
        &self,
        shard: &Shard<'a>,
        segment: &SegmentView,
    ) -> Result<Option<(&'a SegmentView, Objects)>, Error> {
        let mut levels = Vec::new();
        for Level { path, filter } in &self.levels {
            let Some(nested) = shard.mapping.nested(path) else { return Ok(None) };
            let shard = shard.within(Some(nested));
            let filter = filter.as_ref().map(|filter| filter.prepare(&shard, false)).transpose()?;
            let Some(view) = shard.checkpoint.segments().iter().find(|view| view.file() == segment.file()) else {
                return Ok(None);
            };
            levels.push((view, filter));
        }
        let Some(&(innermost, _)) = levels.last() else { return Ok(None) };
        let Some(join) = segment.join(segment.path(), innermost.path()) else { return Ok(None) };
        let mut filters = Vec::new();
        for (view, filter) in levels {
            let Some(up) = segment.join(view.path(), innermost.path()) else { return Ok(None) };
            let Some(filter) = filter else { continue };
            let mut matches = BitSet::with_max_value(view.max_doc());
            filter.for_each_zone(view, &mut |docs| {
                docs.iter().for_each(|&doc| _ = matches.insert(doc));
                Ok(())
            })?;
            filter.check()?;
            filters.push((up, matches));
        }
        let limit = self.max_children.map_or(usize::MAX, |limit| limit as usize);
        Ok(Some((innermost, Objects { join, filters, limit })))
    }
}

impl Objects {
    /// Whether every object counts.
    pub(super) fn are_all(&self) -> bool {
        self.filters.is_empty() && self.limit == usize::MAX
    }

    /// Those within `doc` that pass the filters.
    #[inline]
    pub(super) fn of(&self, doc: DocId) -> impl Iterator<Item = DocId> {
        self.join
            .inner(doc..doc + 1)
            .filter(|&object| self.filters.iter().all(|(up, matches)| matches.contains(up.outer(object))))
    }
}
