//! Which searches are *brief*: none of their steps runs for long without a look at its [`Halt`](crate::Halt).

use crate::{Plan, Shard, Window};

const MAX_DEPTH: usize = 100;
const MAX_SHARDS: usize = 8;
/// Some steps grow with the index, such as a pass over the zones of a column.
const MAX_DOCS: u64 = 4_000_000;

impl Plan {
    pub fn is_brief<'a>(&self, window: &Window, shards: impl ExactSizeIterator<Item = Shard<'a>>) -> bool {
        let is_plain = window.aggregations.is_empty()
            && window.suggest.is_empty()
            && self.rescorers.is_empty()
            && self.collapse.is_none()
            && self.listing.fields.highlight.is_none()
            && self.matching.post_filter.is_none();
        let docs = |shard: Shard| {
            let is_plain = !shard.mapping.has_own_analysis()
                && shard.filter.into_iter().chain([&self.matching.query]).all(|query| query.is_brief(shard.mapping));
            is_plain.then(|| shard.checkpoint.live_docs())
        };
        is_plain
            && window.depth() <= MAX_DEPTH
            && shards.len() <= MAX_SHARDS
            && shards.map(docs).sum::<Option<u64>>().is_some_and(|docs| docs <= MAX_DOCS)
    }
}
