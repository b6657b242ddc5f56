//! Pipeline aggregations, which read no documents but the finished results of other aggregations.
//!
//! Some sum up the buckets of an aggregation *beside* them. The others work *within* their parent, on its buckets: they
//! add a result to each, or sort or drop them. All read the reply as it was written, so they work on every kind of
//! aggregation.

mod bucket_sort;
mod formula;
mod moving;
mod path;
mod running;
mod summary;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::bucket_sort::BucketSort;
use self::formula::Formula;
use self::path::{Gaps, Path};
use self::running::Running;
use self::summary::Summary;
use super::kinds::Layout;
use super::parse::Written;
use super::reply::Level;
use super::{Aggregation, Aggregations, Result, stats};
use crate::Error;
use crate::decimal::Decimal;
use crate::options::{Options, one_or_many};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Pipeline {
    name: String,
    meta: Option<String>,
    operation: Operation,
    /// What it reads: one number, or one for each key of a sort or variable of a script.
    paths: Vec<Path>,
    gaps: Gaps,
    format: Option<Decimal>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Operation {
    Summary(Summary),
    Running(Running),
    Sort(BucketSort),
    Formula(Formula),
}

/// A pipeline whose paths are still text, since they may name aggregations that come later.
pub(super) struct Draft {
    pipeline: Pipeline,
    paths: Vec<String>,
}

impl Draft {
    /// `None` if the aggregation is no pipeline.
    pub(super) fn parse(written: &Written) -> Result<Option<Self>> {
        let Written { name, kind, .. } = *written;
        let options = &mut Options::new(format!("[{kind}] aggregation [{name}]"), written.options)?;
        let Some((operation, paths)) = Operation::parse(kind, options)? else { return Ok(None) };
        let format = options.string("format")?.map(Decimal::parse).transpose()?;
        let gaps = if kind == "cumulative_sum" { Gaps::InsertZeros } else { Gaps::parse(options)? };
        options.finish()?;
        let pipeline =
            Pipeline { name: name.into(), meta: written.meta.clone(), operation, paths: Vec::new(), gaps, format };
        Ok(Some(Self { pipeline, paths }))
    }
}

/// Makes one level of aggregations: resolves the pipelines' paths, and puts each after those that it reads.
pub(super) fn link(collected: Vec<Aggregation>, drafts: Vec<Draft>) -> Result<Aggregations> {
    let (pipelines, texts): (Vec<_>, Vec<_>) = drafts.into_iter().map(|draft| (draft.pipeline, draft.paths)).unzip();
    let mut level = Aggregations { collected, pipelines };
    for (n, texts) in texts.iter().enumerate() {
        let pipeline = &level.pipelines[n];
        level.pipelines[n].paths = texts.iter().map(|text| pipeline.resolve(text, &level)).collect::<Result<_>>()?;
    }
    let mut waiting = std::mem::take(&mut level.pipelines);
    // A chain of pipelines that each read the next. The last is looked at first.
    let mut chain: Vec<Pipeline> = Vec::new();
    while let Some(pipeline) = chain.pop().or_else(|| (!waiting.is_empty()).then(|| waiting.remove(0))) {
        if chain.iter().chain([&pipeline]).any(|reader| pipeline.reads(reader)) {
            return Err(pipeline.refusal("reads its own result"));
        }
        match waiting.iter().position(|other| pipeline.reads(other)) {
            Some(other) => chain.extend([pipeline, waiting.remove(other)]),
            None => level.pipelines.push(pipeline),
        }
    }
    Ok(level)
}

/// Refuses the pipelines of `level` that cannot work within a parent of this layout, or without one.
pub(super) fn check_parent(level: &Aggregations, parent: Option<Layout>) -> Result<()> {
    level.pipelines.iter().try_for_each(|pipeline| match (&pipeline.operation, parent) {
        (Operation::Summary(_), _)
        | (Operation::Sort(_) | Operation::Formula(_), Some(Layout::Buckets | Layout::Series { .. })) => Ok(()),
        (Operation::Sort(_) | Operation::Formula(_), _) => {
            Err(pipeline.refusal("must be below an aggregation of several buckets"))
        }
        (Operation::Running(_), Some(Layout::Series { gapless: true })) => Ok(()),
        (Operation::Running(_), _) => Err(pipeline.refusal(
            "must be below a [histogram], [date_histogram] or [auto_date_histogram] whose [min_doc_count] is 0",
        )),
    })
}

/// Adds the results of the pipelines that sum up their siblings, whose results are in `out`.
pub(super) fn run_beside(level: Level, out: &mut Map<String, Value>) -> Result<()> {
    for pipeline in &level.aggregations.pipelines {
        let Operation::Summary(summary) = &pipeline.operation else { continue };
        let mut result = level.begin(&pipeline.name, pipeline.meta.as_deref())?;
        let numbers = pipeline.paths[0].read_each(out, pipeline.gaps, level);
        summary.write(numbers, |number| pipeline.print(number), level.budget, &mut result)?;
        out.insert(level.label(summary.type_name(), &pipeline.name), result.into());
    }
    Ok(())
}

/// Runs the pipelines of `level` on the buckets in their parent's result.
pub(super) fn run_within(level: Level, parent: &mut Map<String, Value>) -> Result<()> {
    for pipeline in &level.aggregations.pipelines {
        match (&pipeline.operation, parent.get_mut("buckets")) {
            (Operation::Running(running), Some(buckets)) => running.run(pipeline, buckets, level)?,
            (Operation::Sort(sort), Some(buckets)) => sort.run(pipeline, buckets, level),
            (Operation::Formula(formula), Some(buckets)) => formula.run(pipeline, buckets, level)?,
            _ => {}
        }
    }
    Ok(())
}

/// Takes the buckets out of a result's `buckets`, with their names if they are keyed.
fn unlist(buckets: &mut Value) -> Vec<(String, Value)> {
    match buckets {
        Value::Object(named) => std::mem::take(named).into_iter().collect(),
        Value::Array(listed) => listed.drain(..).map(|bucket| (String::new(), bucket)).collect(),
        _ => Vec::new(),
    }
}

/// Puts back buckets that were [taken out](unlist).
fn list(named: impl IntoIterator<Item = (String, Value)>, buckets: &mut Value) {
    let named = named.into_iter();
    *buckets = if buckets.is_object() { named.collect() } else { named.map(|(_, bucket)| bucket).collect() };
}

impl Operation {
    /// Also gives the paths that it reads. `None` if `kind` is no pipeline.
    fn parse(kind: &str, options: &mut Options) -> Result<Option<(Self, Vec<String>)>> {
        let operation = match kind {
            "bucket_sort" => return BucketSort::parse(options).map(|(sort, paths)| Some((Self::Sort(sort), paths))),
            "bucket_script" | "bucket_selector" => {
                let (formula, paths) = Formula::parse(options, kind == "bucket_selector")?;
                return Ok(Some((Self::Formula(formula), paths)));
            }
            _ => {
                Summary::parse(kind, options)?.map(Self::Summary).or(Running::parse(kind, options)?.map(Self::Running))
            }
        };
        let Some(operation) = operation else { return Ok(None) };
        let path = options.read("buckets_path", "one path", |json| match one_or_many(json) {
            [Value::String(path)] => Some(path.clone()),
            _ => None,
        })?;
        Ok(Some((operation, vec![path.ok_or_else(|| options.error("needs a [buckets_path]"))?])))
    }
}

impl Pipeline {
    fn resolve(&self, text: &str, level: &Aggregations) -> Result<Path> {
        let (lists, expected) = match self.operation {
            Operation::Summary(_) => (1, "a number in each bucket of an aggregation beside it"),
            _ => (0, "one number of an aggregation beside it"),
        };
        let path = Path::parse(text, level).filter(|path| path.lists() == lists);
        path.ok_or_else(|| self.refusal(&format!("has the path [{text}], which does not lead to {expected}")))
    }

    fn reads(&self, other: &Self) -> bool {
        self.paths.iter().any(|path| path.starts_at(&other.name))
    }

    /// Where in its result the number called `key`, or the only one, is.
    fn pointer(&self, key: Option<&str>) -> Option<String> {
        match &self.operation {
            Operation::Summary(summary) => summary.pointer(key),
            Operation::Running(running) => running.pointer(key),
            Operation::Formula(formula) if !formula.selects => stats::only_value(key),
            Operation::Formula(_) | Operation::Sort(_) => None,
        }
    }

    fn print(&self, number: f64) -> Option<String> {
        self.format.as_ref().map(|format| format.print(number))
    }

    fn refusal(&self, problem: &str) -> Error {
        Error::Validation(format!("the pipeline aggregation [{}] {problem}", self.name))
    }
}
