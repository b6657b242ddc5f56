//! `bucket_sort`: orders and cuts the buckets that its parent has chosen.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Pipeline, list, unlist};
use crate::aggs::Result;
use crate::aggs::reply::Level;
use crate::options::{Options, one_or_many};

const MAX_KEYS: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct BucketSort {
    /// For each of the pipeline's paths.
    descending: Vec<bool>,
    from: usize,
    size: usize,
}

impl BucketSort {
    /// Also gives the path of each key.
    pub(super) fn parse(options: &mut Options) -> Result<(Self, Vec<String>)> {
        let (mut paths, mut descending) = (Vec::new(), Vec::new());
        for key in options.take("sort").map_or(&[][..], one_or_many) {
            let (path, order) = match key {
                Value::String(path) => (path.clone(), None),
                _ => options.within("sort", key, |key| {
                    Ok((key.enter_field(Some("order"))?, key.word("order", &["asc", "desc"])?))
                })?,
            };
            paths.push(path);
            descending.push(order == Some("desc"));
        }
        let (from, size) = (options.count("from", 0)?.unwrap_or(0), options.count("size", 1)?);
        if paths.is_empty() && from == 0 && size.is_none() {
            return Err(options.error("needs a [sort], a [from] or a [size]"));
        }
        if paths.len() > MAX_KEYS {
            return Err(options.invalid("sort", &format!("at most {MAX_KEYS} keys")));
        }
        Ok((Self { descending, from: from as usize, size: size.unwrap_or(u64::MAX) as usize }, paths))
    }

    pub(super) fn run(&self, pipeline: &Pipeline, buckets: &mut Value, level: Level) {
        let rows = unlist(buckets).into_iter().map(|(name, bucket)| {
            let values = pipeline.paths.iter().map(|path| match path.is_key() {
                true => bucket.get("key").cloned().unwrap_or_else(|| name.clone().into()),
                false => path.read(&bucket, pipeline.gaps, level).into(),
            });
            (values.collect::<Vec<Value>>(), name, bucket)
        });
        // A gap is null here. A bucket with nothing else to be sorted by is dropped.
        let mut rows: Vec<_> =
            rows.filter(|(values, ..)| values.is_empty() || !values.iter().all(Value::is_null)).collect();
        rows.sort_by(|(a, ..), (b, ..)| {
            let orders = a.iter().zip(b).zip(&self.descending).map(|((a, b), descending)| match descending {
                _ if a.is_null() || b.is_null() => a.is_null().cmp(&b.is_null()),
                true => compare(b, a),
                false => compare(a, b),
            });
            orders.fold(Ordering::Equal, Ordering::then)
        });
        let page = rows.into_iter().skip(self.from).take(self.size).map(|(_, name, bucket)| (name, bucket));
        list(page, buckets);
    }
}

/// Orders two numbers, or two keys of one aggregation.
fn compare(a: &Value, b: &Value) -> Ordering {
    let first_difference = |pairs: &mut dyn Iterator<Item = (&Value, &Value)>| {
        pairs.map(|(a, b)| compare(a, b)).fold(Ordering::Equal, Ordering::then)
    };
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => match a.as_i128().zip(b.as_i128()) {
            Some((a, b)) => a.cmp(&b),
            None => a.as_f64().unwrap_or_default().total_cmp(&b.as_f64().unwrap_or_default()),
        },
        (Value::Array(a), Value::Array(b)) => first_difference(&mut a.iter().zip(b)),
        (Value::Object(a), Value::Object(b)) => first_difference(&mut a.values().zip(b.values())),
        _ => (!a.is_null(), a.as_bool(), a.as_str()).cmp(&(!b.is_null(), b.as_bool(), b.as_str())),
    }
}
