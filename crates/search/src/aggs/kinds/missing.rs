//! `missing`: one bucket of the documents that have no value in a field.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::collector::{Collector, Scope};
use crate::aggs::field::{Expects, FieldOptions, FieldType};
use crate::aggs::part::Part;
use crate::aggs::reply::Level;
use crate::aggs::source::Source;
use crate::aggs::{Aggregations, Result, single};
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Missing {
    field: FieldOptions,
}

impl Missing {
    pub(super) fn parse(options: &mut Options) -> Result<Self> {
        Ok(Self { field: FieldOptions::parse(options, Expects::Countable)? })
    }
}

impl Definition for Missing {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "missing"
    }

    fn layout(&self) -> Layout {
        Layout::Single
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        let source = Source::without_terms(&self.field, scope)?;
        single::collector(children, scope, move |block, rows| {
            rows.select_docs(block, 0, |doc| !source.has_value(block.segment, doc));
            Ok(())
        })
    }

    fn finish(&self, parts: Vec<Part>, _: &[FieldType], children: Level, out: &mut Map<String, Value>) -> Result<()> {
        single::finish(parts, children, out)
    }
}
