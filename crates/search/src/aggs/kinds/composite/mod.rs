//! `composite`: a bucket for each combination of the values of several sources, a page at a time in the order of the keys.
//!
//! Counts are exact, since a key among the first of all is among the first of every shard that has it.

mod page;
mod source;

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::page::PageCollector;
use self::source::Component;
use super::{Definition, Layout};
use crate::aggs::collector::{Collector, Scope};
use crate::aggs::field::{FieldOptions, FieldType};
use crate::aggs::part::{Key, Part};
use crate::aggs::reply::{Level, Merged};
use crate::aggs::{Aggregations, Result};
use crate::options::{Options, one_or_many};

const MAX_SOURCES: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Composite {
    components: Vec<Component>,
    /// One for each component.
    fields: Vec<FieldOptions>,
    size: usize,
    /// For each component, the text of the value that the page comes after, or none for `null`.
    after: Option<Vec<Option<String>>>,
}

impl Composite {
    pub(super) fn parse(options: &mut Options) -> Result<Self> {
        let listed = options.take("sources").map(one_or_many).filter(|list| (1..=MAX_SOURCES).contains(&list.len()));
        let listed =
            listed.ok_or_else(|| options.invalid("sources", &format!("a list of 1 to {MAX_SOURCES} sources")))?;
        let (components, fields): (Vec<_>, _) =
            listed.iter().map(|json| Component::parse(options, json)).collect::<Result<_>>()?;
        if let Some(twice) =
            (1..components.len()).find(|&n| components[..n].iter().any(|it| it.name == components[n].name))
        {
            return Err(options.error(format_args!("has two sources named [{}]", components[twice].name)));
        }
        let after = options.take("after").map(|json| {
            options.within("after", json, |after| components.iter().map(|each| each.parse_after(after)).collect())
        });
        let size = options.count("size", 1)?.unwrap_or(10).min(i32::MAX as u64) as usize;
        Ok(Self { after: after.transpose()?, components, fields, size })
    }

    fn compare(&self, a: &Key, b: &Key) -> Ordering {
        let pairs = self.components.iter().zip(a.parts().iter().zip(b.parts()));
        pairs.map(|(component, (a, b))| component.compare(a, b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

impl Definition for Composite {
    fn fields(&self) -> &[FieldOptions] {
        &self.fields
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "composite"
    }

    fn layout(&self) -> Layout {
        Layout::Buckets
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        Ok(Box::new(PageCollector::new(self, children, scope)?))
    }

    fn finish(
        &self,
        parts: Vec<Part>,
        types: &[FieldType],
        children: Level,
        out: &mut Map<String, Value>,
    ) -> Result<()> {
        let sources = self.components.iter().zip(&self.fields).zip(types);
        let sources = sources
            .map(|((component, field), merged)| Ok((component, field, field.common_type(merged)?, field.zone()?)));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let buckets = Part::all_buckets(parts).map(|mut bucket| {
            let keys = bucket.key.parts().iter().zip(&sources);
            bucket.key =
                Key::Several(keys.map(|(key, (component, _, common, _))| component.convert(key, common)).collect());
            (bucket, 0)
        });
        let mut page = Merged::join(buckets.collect());
        page.sort_by(|a, b| self.compare(&a.key, &b.key));
        page.truncate(self.size);
        children.budget.show(page.len())?;

        let show = |key: &Key| -> Value {
            let keys = key.parts().iter().zip(&sources);
            keys.map(|(key, (component, field, common, zone))| {
                (&component.name, source::show(key, field, common, zone))
            })
            .collect()
        };
        out.extend(page.last().map(|last| ("after_key".into(), show(&last.key))));
        let buckets = page.into_iter().map(|bucket| {
            let object = Map::from_iter([("key".into(), show(&bucket.key)), ("doc_count".into(), bucket.docs.into())]);
            children.bucket(bucket, object)
        });
        out.insert("buckets".into(), buckets.collect::<Result<_>>()?);
        Ok(())
    }
}
