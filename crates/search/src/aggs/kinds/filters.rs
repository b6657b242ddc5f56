//! `filters`: a bucket for each of several queries, and perhaps one for the documents that match none.
//!
//! Between nodes a bucket's key is the place of its query.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::Query;
use crate::aggs::buckets::Buckets;
use crate::aggs::collector::{Block, Collector, Scope, Slot};
use crate::aggs::field::FieldType;
use crate::aggs::matches::Matches;
use crate::aggs::part::Part;
use crate::aggs::reply::{self, Level, Merged};
use crate::aggs::source::Values;
use crate::aggs::{Aggregations, Result};
use crate::options::Options;

const MAX_FILTERS: usize = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Filters {
    pub(super) queries: Vec<Query>,
    /// One for each query, and one more if there is a bucket for the other documents.
    names: Vec<String>,
    naming: Naming,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Naming {
    Anonymous,
    Keyed,
    /// In a list, each with its `key`.
    Listed,
}

impl Filters {
    pub(super) fn parse(options: &mut Options) -> Result<Self> {
        let keyed = options.flag("keyed")?.unwrap_or(true);
        let (naming, mut written): (_, Vec<_>) = match options.take("filters") {
            Some(Value::Object(named)) => (
                if keyed { Naming::Keyed } else { Naming::Listed },
                named.iter().map(|(name, json)| (name.clone(), json)).collect(),
            ),
            Some(Value::Array(listed)) => {
                (Naming::Anonymous, listed.iter().map(|json| (String::new(), json)).collect())
            }
            _ => (Naming::Anonymous, Vec::new()),
        };
        if !(1..=MAX_FILTERS).contains(&written.len()) {
            return Err(options.invalid("filters", &format!("an object or a list of 1 to {MAX_FILTERS} queries")));
        }
        written.sort_by(|(a, _), (b, _)| a.cmp(b));
        let queries = written.iter().map(|(_, json)| Query::parse(json)).collect::<Result<_>>()?;
        let mut names: Vec<_> = written.into_iter().map(|(name, _)| name).collect();
        let other_name = options.text("other_bucket_key")?;
        if options.flag("other_bucket")?.unwrap_or(other_name.is_some()) {
            names.push(other_name.unwrap_or_else(|| "_other_".into()));
        }
        Ok(Self { queries, names, naming })
    }
}

impl Definition for Filters {
    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "filters"
    }

    fn layout(&self) -> Layout {
        Layout::Buckets
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        Ok(Box::new(FiltersCollector {
            filters: self.queries.iter().map(|query| Matches::new(query, scope)).collect::<Result<_>>()?,
            has_other: self.names.len() > self.queries.len(),
            rows: Values::default(),
            buckets: Buckets::new(children, scope, true)?,
        }))
    }

    fn finish(&self, parts: Vec<Part>, _: &[FieldType], children: Level, out: &mut Map<String, Value>) -> Result<()> {
        children.budget.show(self.names.len())?;
        let buckets = self.names.iter().zip(Merged::by_place(parts)).map(|(name, bucket)| {
            let mut object =
                Map::from_iter((self.naming == Naming::Listed).then(|| ("key".into(), name.clone().into())));
            object.insert("doc_count".into(), bucket.docs.into());
            Ok((name.clone(), children.bucket(bucket, object)?))
        });
        out.insert("buckets".into(), reply::listing(buckets, self.naming == Naming::Keyed)?);
        Ok(())
    }
}

struct FiltersCollector<'a> {
    filters: Vec<Matches<'a>>,
    has_other: bool,
    rows: Values,
    buckets: Buckets<'a>,
}

impl Collector for FiltersCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        for (place, filter) in (0..).zip(&mut self.filters) {
            filter.enter(block)?;
            self.rows.select_docs(block, place, |doc| filter.contains(doc));
            self.buckets.collect_one_key(block, &mut self.rows)?;
        }
        if self.has_other {
            let place = self.filters.len() as u64;
            self.rows.select_docs(block, place, |doc| !self.filters.iter().any(|filter| filter.contains(doc)));
            self.buckets.collect_one_key(block, &mut self.rows)?;
        }
        Ok(())
    }

    fn end_pass(&mut self) -> Result<bool> {
        self.buckets.end_pass()
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        self.buckets.export_places(owner, self.filters.len() + usize::from(self.has_other))
    }
}
