//! `ip_range`: a bucket for each given range of addresses, or network.

use std::net::Ipv6Addr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout, range};
use crate::aggs::collector::{Collector, Scope};
use crate::aggs::field::{Expects, FieldOptions, FieldType, ValueType};
use crate::aggs::part::{Key, Part};
use crate::aggs::reply::{self, Level, Merged};
use crate::aggs::source::Source;
use crate::aggs::{Aggregations, Result};
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct IpRanges {
    field: FieldOptions,
    /// In the order in which they are shown.
    ranges: Vec<Range>,
    keyed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Range {
    key: Option<String>,
    from: Option<u128>,
    to: Option<u128>,
}

impl IpRanges {
    pub(super) fn parse(options: &mut Options) -> Result<Self> {
        let mut ranges = range::parse_list(options, Range::parse)?;
        ranges.sort_by_key(|range| (range.from, range.to.is_none(), range.to));
        let field = FieldOptions::parse(options, Expects::Addresses)?;
        Ok(Self { field, ranges, keyed: options.flag("keyed")?.unwrap_or(false) })
    }
}

impl Range {
    fn parse(options: &mut Options) -> Result<Self> {
        let key = options.text("key")?;
        if let Some(mask) = options.string("mask")? {
            let (first, last) = mapping::ip::network(mask)?;
            let from = Some(u128::from_be_bytes(first)).filter(|&first| first > 0);
            return Ok(Self { key: key.or(Some(mask.into())), from, to: u128::from_be_bytes(last).checked_add(1) });
        }
        let mut end = |key| -> Result<_> {
            Ok(options.string(key)?.map(mapping::ip::parse).transpose()?.map(u128::from_be_bytes))
        };
        Ok(Self { key, from: end("from")?, to: end("to")? })
    }
}

impl Definition for IpRanges {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "ip_range"
    }

    fn layout(&self) -> Layout {
        Layout::Buckets
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        let source = Source::new(&self.field, scope)?;
        if source.field_type().values != ValueType::Ip {
            return Err(self.field.refusal("holds no addresses, which [ip_range] needs"));
        }
        let ordinal = |end: Option<u128>, open: f64| {
            end.map_or(open, |end| {
                let (Ok(ordinal) | Err(ordinal)) = source.place(&Key::Bytes(end.to_be_bytes().into()));
                ordinal as f64
            })
        };
        let ranges =
            self.ranges.iter().map(|range| [ordinal(range.from, 0.0), ordinal(range.to, f64::INFINITY)]).collect();
        range::collector(source, ranges, children, scope)
    }

    fn finish(&self, parts: Vec<Part>, _: &[FieldType], children: Level, out: &mut Map<String, Value>) -> Result<()> {
        children.budget.show(self.ranges.len())?;
        let buckets = self.ranges.iter().zip(Merged::by_place(parts)).map(|(range, bucket)| {
            let [from, to] = [range.from, range.to].map(|end| Some(Ipv6Addr::from(end?).to_canonical().to_string()));
            let name = || format!("{}-{}", from.as_deref().unwrap_or("*"), to.as_deref().unwrap_or("*"));
            let key = range.key.clone().unwrap_or_else(name);
            let members = [("key", Some(key.clone()).filter(|_| !self.keyed)), ("from", from), ("to", to)];
            let mut object: Map<_, _> =
                members.into_iter().filter_map(|(name, text)| Some((name.into(), text?.into()))).collect();
            object.insert("doc_count".into(), bucket.docs.into());
            Ok((key, children.bucket(bucket, object)?))
        });
        out.insert("buckets".into(), reply::listing(buckets, self.keyed)?);
        Ok(())
    }
}
