//! Keeps the places of the operations that end before they reach a shard.

use cluster::{Outcome, Written};
use model::Failure;

use super::{Applied, Item};
use crate::{Operation, ShardSummary};

/// The items of operations that were never sent, with their places in the request.
#[derive(Default)]
pub(crate) struct SetAside(Vec<(usize, Item)>);

impl SetAside {
    /// Without a failure, a pipeline has dropped the document. Places must rise.
    pub(crate) fn push(&mut self, position: usize, operation: Operation, failure: Option<Failure>) {
        let written = Written { outcome: Outcome::Noop, stamp: Default::default() };
        let result = failure.map_or(Ok(Applied { written, shards: ShardSummary::default(), source: None }), Err);
        let Operation { action, index, id, .. } = operation;
        let id = id.unwrap_or_else(|| "auto-generated".to_owned());
        self.0.push((position, Item { action, index, id, result, pipelines: Vec::new() }));
    }

    /// Takes out the operations that `refusal` has a failure for.
    pub(super) fn refused(
        operations: &mut Vec<Operation>,
        mut refusal: impl FnMut(usize, &Operation) -> Option<Failure>,
    ) -> Self {
        let mut refused = Self::default();
        for (position, operation) in std::mem::take(operations).into_iter().enumerate() {
            match refusal(position, &operation) {
                None => operations.push(operation),
                failure => refused.push(position, operation, failure),
            }
        }
        refused
    }

    /// Puts them among the items of the other operations.
    pub(super) fn merge(self, sent: Vec<Item>) -> Vec<Item> {
        if self.0.is_empty() {
            return sent;
        }
        let (mut items, mut sent) = (Vec::with_capacity(self.0.len() + sent.len()), sent.into_iter());
        for (position, item) in self.0 {
            items.extend(sent.by_ref().take(position - items.len()));
            items.push(item);
        }
        items.extend(sent);
        items
    }
}
