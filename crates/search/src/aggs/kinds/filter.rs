//! `filter`: one bucket of the documents that match a query.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::Query;
use crate::aggs::collector::{Collector, Scope};
use crate::aggs::field::FieldType;
use crate::aggs::matches::Matches;
use crate::aggs::part::Part;
use crate::aggs::reply::Level;
use crate::aggs::{Aggregations, Result, single};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Filter(pub(super) Box<Query>);

impl Filter {
    pub(super) fn parse(json: &Value) -> Result<Self> {
        Ok(Self(Box::new(Query::parse(json)?)))
    }
}

impl Definition for Filter {
    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "filter"
    }

    fn layout(&self) -> Layout {
        Layout::Single
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        let mut matches = Matches::new(&self.0, scope)?;
        single::collector(children, scope, move |block, rows| {
            matches.enter(block)?;
            rows.select_docs(block, 0, |doc| matches.contains(doc));
            Ok(())
        })
    }

    fn finish(&self, parts: Vec<Part>, _: &[FieldType], children: Level, out: &mut Map<String, Value>) -> Result<()> {
        single::finish(parts, children, out)
    }
}
