//! `bucket_script` and `bucket_selector`: a script over some numbers of each bucket, which adds one or drops the bucket.

use script::{Purpose, Script};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::path::Gaps;
use super::{Pipeline, list, unlist};
use crate::aggs::reply::Level;
use crate::aggs::{Result, stats};
use crate::options::Options;

const MAX_VARIABLES: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Formula {
    script: Script,
    /// The name in `params` of each of the pipeline's paths.
    variables: Vec<String>,
    pub(super) selects: bool,
}

impl Formula {
    /// Also gives the path of each variable.
    pub(super) fn parse(options: &mut Options, selects: bool) -> Result<(Self, Vec<String>)> {
        let expected = format!("a path, or an object or a list of at most {MAX_VARIABLES} paths");
        let named = options.read("buckets_path", &expected, |json| {
            let named: Vec<_> = match json {
                Value::Object(named) => named.iter().map(|(name, path)| (name.clone(), path)).collect(),
                Value::Array(listed) => listed.iter().zip(0..).map(|(path, n)| (format!("_value{n}"), path)).collect(),
                path => vec![("_value".into(), path)],
            };
            let texts = named.into_iter().map(|(name, path)| Some((name, path.as_str()?.to_owned())));
            texts.collect::<Option<(Vec<_>, Vec<_>)>>().filter(|(names, _)| names.len() <= MAX_VARIABLES)
        })?;
        let (variables, paths) = named.ok_or_else(|| options.error("needs a [buckets_path]"))?;
        let script = options.take("script").ok_or_else(|| options.error("needs a [script]"))?;
        Ok((Self { script: Script::parse(script, Purpose::Formula)?, variables, selects }, paths))
    }

    pub(super) fn run(&self, pipeline: &Pipeline, buckets: &mut Value, level: Level) -> Result<()> {
        let mut kept = Vec::new();
        for (name, mut bucket) in unlist(buckets) {
            let numbers = pipeline.paths.iter().map(|path| path.read(&bucket, pipeline.gaps, level));
            let params: Vec<_> = self.variables.iter().map(String::as_str).zip(numbers).collect();
            let skipped = pipeline.gaps != Gaps::InsertZeros && params.iter().any(|(_, it)| it.is_none_or(f64::is_nan));
            if self.selects {
                if !self.script.holds_with(&params)? {
                    continue;
                }
            } else if !skipped && let Some(value) = self.script.number_with(&params)? {
                let mut result = level.begin(&pipeline.name, pipeline.meta.as_deref())?;
                stats::write_number("value", value, |number| pipeline.print(number), &mut result);
                bucket[level.label("simple_value", &pipeline.name)] = result.into();
            }
            kept.push((name, bucket));
        }
        list(kept, buckets);
        Ok(())
    }
}
