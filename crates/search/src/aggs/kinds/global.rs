//! `global`: one bucket of all documents, whatever the search's query. The filter of an alias still holds.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::collector::{self, Block, Collector, Scope, Slot};
use crate::aggs::field::FieldType;
use crate::aggs::part::Part;
use crate::aggs::reply::Level;
use crate::aggs::single::{self, Single};
use crate::aggs::{Aggregations, Result};
use crate::{Prepared, Query};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Global;

impl Definition for Global {
    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "global"
    }

    fn layout(&self) -> Layout {
        Layout::Single
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        Ok(Box::new(GlobalCollector { scope, bucket: Single::new(children, Scope { query: None, ..scope })? }))
    }

    fn finish(&self, parts: Vec<Part>, _: &[FieldType], children: Level, out: &mut Map<String, Value>) -> Result<()> {
        single::finish(parts, children, out)
    }
}

/// Passes over the search's documents, and at the end finds its own.
struct GlobalCollector<'a> {
    scope: Scope<'a>,
    bucket: Single<'a>,
}

impl Collector for GlobalCollector<'_> {
    fn collect(&mut self, _: Block) -> Result<()> {
        Ok(())
    }

    fn end_pass(&mut self) -> Result<bool> {
        let Self { scope, bucket } = self;
        let everything = Query::default().prepare(&scope.shard, false)?;
        let is_late = || scope.query.is_some_and(Prepared::is_late);
        loop {
            collector::scan(
                &scope.shard,
                Some(&everything),
                |block| if is_late() { Ok(()) } else { bucket.collect(block) },
            )?;
            if !bucket.end_pass()? {
                return Ok(false);
            }
        }
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        self.bucket.part(owner)
    }
}
