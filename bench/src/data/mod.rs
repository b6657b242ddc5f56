//! The documents to index, ready to send, with what is needed to query them and to check the answers.

mod logs;
mod packages;
pub(crate) mod traces;

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::options::Options;

/// How many documents lend their values to queries.
const SAMPLE_SIZE: usize = 50_000;

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Source {
    /// Generated log lines, with generated ids and an explicit mapping
    Logs,
    /// The same lines, with random ids of their own and dynamic mapping
    DynamicLogs,
    /// Debian's package descriptions, with their own ids and dynamic mapping
    Packages,
}

/// Who names the documents.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ids {
    Generated,
    Own,
}

pub(crate) struct Schema {
    pub name: &'static str,
    pub ids: Ids,
    pub mappings: Value,
    pub fields: Fields,
}

/// The field that plays each part in queries, so that one query serves every data set.
pub(crate) struct Fields {
    /// Prose.
    pub text: &'static str,
    /// A keyword with a few dozen values.
    pub category: &'static str,
    /// A keyword with thousands of values, some far more common than others.
    pub owner: &'static str,
    /// A keyword that no two documents share.
    pub unique: &'static str,
    /// A number that has nothing to do with the order of the documents.
    pub number: &'static str,
    /// What ranges select and listings are sorted by: the time, where there is one.
    pub axis: &'static str,
    pub axis_is_time: bool,
}

/// One document's values in the [`Fields`].
pub(crate) struct Values {
    pub text: String,
    pub category: String,
    pub owner: String,
    pub unique: String,
    pub number: u64,
    pub axis: i64,
}

struct Document {
    source: String,
    /// Where ids are the data's own, `unique` is the id.
    values: Values,
}

/// Tells documents apart across engines, which generate different ids but return the source byte for byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    pub(crate) fn of(ids: Ids, id: &str, source: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        ((ids == Ids::Own).then_some(id), source).hash(&mut hasher);
        Self(hasher.finish())
    }
}

/// How much of a source to take, and how to cut it.
#[derive(Clone, Copy)]
pub(crate) struct Draw {
    pub documents: usize,
    pub bulk_size: usize,
    pub seed: u64,
}

pub(crate) struct DataSet {
    pub schema: Schema,
    /// The bodies of the `_bulk` requests.
    pub bulks: Vec<String>,
    /// Every document with its value on the axis, in that order.
    pub documents: Vec<(i64, Fingerprint)>,
    /// The values of documents drawn evenly at random. Never empty.
    pub sample: Vec<Values>,
}

impl DataSet {
    pub(crate) fn prepare(source: Source, documents: usize, options: &Options) -> Result<Self> {
        let draw = Draw { documents, bulk_size: options.bulk_size.get(), seed: options.seed };
        match source {
            Source::Logs => Self::collect(logs::schema(), logs::generate(options.seed), draw),
            Source::DynamicLogs => Self::collect(logs::dynamic_schema(), logs::generate(options.seed), draw),
            Source::Packages => {
                let list = packages::read(options.packages.as_deref())?;
                Self::collect(packages::schema(), packages::parse(&list), draw)
            }
        }
    }

    pub(crate) fn logs(draw: Draw) -> Result<Self> {
        Self::collect(logs::schema(), logs::generate(draw.seed), draw)
    }

    pub(crate) fn traces(draw: Draw) -> Result<Self> {
        Self::collect(traces::schema(), logs::generate(draw.seed).map(traces::extend), draw)
    }

    fn collect(schema: Schema, documents: impl Iterator<Item = Document>, draw: Draw) -> Result<Self> {
        let mut rng = Rng::with_seed(draw.seed);
        let mut set = Self { schema, bulks: Vec::new(), documents: Vec::new(), sample: Vec::new() };
        for (n, Document { source, values }) in documents.take(draw.documents).enumerate() {
            let action = match set.schema.ids {
                Ids::Generated => json!({"index": {}}),
                Ids::Own => json!({"index": {"_id": values.unique}}),
            };
            if n % draw.bulk_size == 0 {
                set.bulks.push(String::new());
            }
            set.bulks[n / draw.bulk_size].extend([&action.to_string(), "\n", &source, "\n"]);
            set.documents.push((values.axis, Fingerprint::of(set.schema.ids, &values.unique, &source)));
            if n < SAMPLE_SIZE {
                set.sample.push(values);
            } else if let Some(replaced) = set.sample.get_mut(rng.usize(..=n)) {
                *replaced = values;
            }
        }
        ensure!(!set.documents.is_empty(), "the data set `{}` is empty", set.schema.name);
        set.documents.sort_unstable();
        Ok(set)
    }

    /// The value on the axis that this share of the documents lies below.
    pub(crate) fn quantile(&self, share: f64) -> i64 {
        self.documents[((self.documents.len() - 1) as f64 * share) as usize].0
    }

    /// The two lines of each document in a bulk, each with its newline.
    pub(crate) fn actions(&self) -> impl Iterator<Item = [&str; 2]> + Clone {
        let lines = self.bulks.iter().flat_map(|bulk| bulk.split_inclusive('\n'));
        lines.clone().step_by(2).zip(lines.skip(1).step_by(2)).map(Into::into)
    }

    pub(crate) fn title(&self) -> String {
        let bytes: usize = self.bulks.iter().map(String::len).sum();
        format!("{}: {} documents, {:.0} MB", self.schema.name, self.documents.len(), bytes as f64 / 1e6)
    }
}
