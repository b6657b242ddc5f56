//! `rescore`: scores the best hits of each shard again, by a query that would cost too much for all matches.

use mapping::code;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::hit::SortValue;
use crate::options::{Options, one_or_many};
use crate::sort::Order;
use crate::{Error, Found, Hit, Prepared, Query, Shard};

const MAX_RESCORERS: usize = 32;
const DEFAULT_WINDOW: u64 = 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rescorer {
    /// How many of a shard's hits it applies to.
    window: u32,
    pub(crate) query: Query,
    /// The factors on the old score, and on that of its query.
    weights: (f32, f32),
    mode: Mode,
}

/// How the two scores make one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Mode {
    Total,
    Multiply,
    Avg,
    Max,
    Min,
}

/// A search's rescorers, bound to one shard. They apply to its hits, and to those of each `top_hits` that is by score.
pub(crate) struct Rescoring<'a> {
    rescorers: Vec<(&'a Rescorer, Prepared)>,
    shard: Shard<'a>,
}

impl<'a> Rescoring<'a> {
    pub(crate) fn new(rescorers: &'a [Rescorer], shard: &Shard<'a>) -> Result<Self, Error> {
        let prepared = rescorers.iter().map(|it| Ok((it, it.query.prepare(shard, true)?.until(shard.halt))));
        Ok(Self { rescorers: prepared.collect::<Result<_, Error>>()?, shard: *shard })
    }

    /// The first `depth` hits by their new scores. `found` must reach as far as [`Rescorer::reach`] says.
    pub(crate) fn apply(&self, mut found: Found, order: &Order, depth: usize) -> Result<Found, Error> {
        for (rescorer, query) in &self.rescorers {
            rescorer.apply(query, &self.shard, order, &mut found.hits)?;
            query.check()?;
            found.max_score = found.hits.first().map(|hit| hit.score);
        }
        found.hits.truncate(depth);
        Ok(found)
    }
}

impl Rescorer {
    /// How many hits a shard must find, to give its first `depth` after `rescorers`.
    pub(crate) fn reach(rescorers: &[Self], depth: usize) -> u32 {
        rescorers.iter().map(|rescorer| rescorer.window).fold(depth.try_into().unwrap_or(u32::MAX), u32::max)
    }

    /// What it does with the score of its query, for an explanation.
    pub(crate) fn describe(&self) -> String {
        let Self { window, weights: (old, new), mode, .. } = self;
        let mode = format!("{mode:?}").to_lowercase();
        format!("the score so far times {old:?}, and for a match in the best {window} its {mode} with {new:?} times:")
    }

    pub(crate) fn parse_all(json: &Value) -> Result<Vec<Self>, Error> {
        if one_or_many(json).len() > MAX_RESCORERS {
            return Err(Error::IllegalArgument(format!("[rescore] takes at most {MAX_RESCORERS} rescorers")));
        }
        one_or_many(json).iter().map(Self::parse).collect()
    }

    fn parse(json: &Value) -> Result<Self, Error> {
        let mut options = Options::new("[rescore]".into(), json)?;
        let window = options.count("window_size", 0)?.unwrap_or(DEFAULT_WINDOW).try_into().unwrap_or(u32::MAX);
        let body = options.take("query");
        options.finish()?;
        options.within("query", body.ok_or_else(|| options.error("needs a [query]"))?, |options| {
            let query = options.take("rescore_query").ok_or_else(|| options.error("needs a [rescore_query]"))?;
            let mut weight = |name| options.number(name).map(|weight| weight.unwrap_or(1.0) as f32);
            let weights = (weight("query_weight")?, weight("rescore_query_weight")?);
            let modes = [
                ("total", Mode::Total),
                ("multiply", Mode::Multiply),
                ("avg", Mode::Avg),
                ("max", Mode::Max),
                ("min", Mode::Min),
            ];
            let mode = options.choice("score_mode", &modes)?.unwrap_or(Mode::Total);
            Ok(Self { window, query: Query::parse(query)?, weights, mode })
        })
    }

    pub(crate) fn check_window(&self, shard: &Shard) -> Result<(), Error> {
        let (limit, window) = (shard.index.settings.max_rescore_window(), self.window);
        if window <= limit {
            return Ok(());
        }
        Err(Error::IllegalArgument(format!(
            "Rescore window [{window}] is too large. It must be at most [{limit}]. This limit can be set by changing \
             the [index.max_rescore_window] setting of [{}].",
            shard.index.name
        )))
    }

    /// Gives the `hits` of one shard new scores, and puts them back in `order`, which is by score alone.
    fn apply(&self, query: &Prepared, shard: &Shard, order: &Order, hits: &mut [Hit]) -> Result<(), Error> {
        hits.iter_mut().for_each(|hit| hit.score *= self.weights.0);
        let end = hits.len().min(self.window as usize);
        let window = &mut hits[..end];
        window.sort_unstable_by_key(|hit| hit.cursor.address);
        let place = |hit: &Hit| shard.checkpoint.locate(hit.cursor.address.position()).expect("it was found there");
        for hits in window.chunk_by_mut(|a, b| place(a).0 == place(b).0) {
            let mut scorer = query.scorer(&shard.checkpoint.segments()[place(&hits[0]).0]);
            for hit in hits {
                if let Some(score) = scorer.score_of(place(hit).1) {
                    hit.score = self.mode.combine(hit.score, score * self.weights.1);
                }
            }
        }
        hits.iter_mut().for_each(|hit| hit.cursor.values[0] = SortValue::Number(code::from_f64(hit.score.into())));
        hits.sort_by(|a, b| order.compare(&a.cursor, &b.cursor));
        Ok(())
    }
}

impl Mode {
    fn combine(self, old: f32, new: f32) -> f32 {
        match self {
            Self::Total => old + new,
            Self::Multiply => old * new,
            Self::Avg => (old + new) / 2.0,
            Self::Max => old.max(new),
            Self::Min => old.min(new),
        }
    }
}
