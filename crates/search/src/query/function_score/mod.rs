//! `function_score`: the matches of a query, with scores that functions of each document have changed.

mod decay;
mod distance_feature;
mod field_value;
mod random;

use std::sync::Arc;

use mapping::{Field, FieldKind, NANOS_PER_MS};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::decay::{Curve, Decay};
pub(super) use self::distance_feature::DistanceFeature;
use self::field_value::FieldValue;
use self::random::Random;
use super::binder::Binder;
use super::expr::{Expr, Scorer};
use super::run::{self, Adjustment, BoostMode, Factor, ScoreMode};
use super::{Parser, Query, factor};
use crate::Error;
use crate::options::Options;

const SOURCES: [&str; 6] = ["field_value_factor", "random_score", "gauss", "exp", "linear", "script_score"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FunctionScore {
    pub(super) query: Box<Query>,
    functions: Vec<Function>,
    adjustment: Adjustment,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Function {
    filter: Query,
    source: Option<Source>,
    weight: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Source {
    FieldValue(FieldValue),
    Random(Random),
    Decay(Decay),
}

impl FunctionScore {
    pub(super) fn parse(options: &mut Options, parser: &mut Parser) -> Result<Self, Error> {
        let query = Box::new(options.take("query").map(|json| parser.query(json)).transpose()?.unwrap_or_default());
        let listed = options.read("functions", "a list", Value::as_array)?;
        let mut functions = Vec::from_iter(Function::parse(options, Query::default())?);
        if listed.is_some() && !functions.is_empty() {
            return Err(options.error("takes one function or a list of [functions], not both"));
        }
        for json in listed.into_iter().flatten() {
            functions.push(options.within("functions", json, |options| {
                let filter = options.take("filter").map(|json| parser.query(json)).transpose()?;
                parser.count_clause()?;
                let function = Function::parse(options, filter.unwrap_or_default())?;
                function.ok_or_else(|| options.error("needs a function or a [weight] in each entry"))
            })?);
        }
        let score_modes = [
            ("multiply", ScoreMode::Multiply),
            ("sum", ScoreMode::Sum),
            ("avg", ScoreMode::Avg),
            ("first", ScoreMode::First),
            ("max", ScoreMode::Max),
            ("min", ScoreMode::Min),
        ];
        let boost_modes = [
            ("multiply", BoostMode::Multiply),
            ("replace", BoostMode::Replace),
            ("sum", BoostMode::Sum),
            ("avg", BoostMode::Avg),
            ("max", BoostMode::Max),
            ("min", BoostMode::Min),
        ];
        let mut adjustment = Adjustment {
            score_mode: options.choice("score_mode", &score_modes)?.unwrap_or_default(),
            boost_mode: options.choice("boost_mode", &boost_modes)?.unwrap_or_default(),
            max_boost: factor(options, "max_boost")?,
            min_score: options.number("min_score")?.map(|least| least as f32),
        };
        // Elasticsearch does not divide such a function by its own weight.
        if matches!(&functions[..], [only] if only.filter.is_match_all()) {
            adjustment.score_mode = ScoreMode::First;
        }
        Ok(Self { query, functions, adjustment })
    }

    pub(super) fn queries_mut(&mut self) -> impl Iterator<Item = &mut Query> {
        self.functions.iter_mut().map(|function| &mut function.filter).chain([&mut *self.query])
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let query = Box::new(self.query.bind(binder)?);
        let scorers = self.functions.iter().map(|function| function.bind(binder)).collect::<Result<_, _>>()?;
        Ok(Expr::Adjusted(query, scorers, self.adjustment))
    }
}

impl Function {
    /// `None` if the options hold none.
    fn parse(options: &mut Options, filter: Query) -> Result<Option<Self>, Error> {
        let weight = factor(options, "weight")?;
        let source = options.take_first_of(&SOURCES).map(|(name, json)| {
            options.within(name, json, |options| match name {
                "field_value_factor" => FieldValue::parse(options).map(Source::FieldValue),
                "random_score" => Random::parse(options).map(Source::Random),
                "gauss" => Decay::parse(options, Curve::Gauss).map(Source::Decay),
                "exp" => Decay::parse(options, Curve::Exp).map(Source::Decay),
                "linear" => Decay::parse(options, Curve::Linear).map(Source::Decay),
                _ => Err(options.error("is not supported")),
            })
        });
        if let Some((second, _)) = options.take_first_of(&SOURCES) {
            return Err(options.error(format_args!("has a second function, [{second}]: list them in [functions]")));
        }
        let source = source.transpose()?;
        Ok((source.is_some() || weight.is_some()).then(|| Self { filter, source, weight: weight.unwrap_or(1.0) }))
    }

    fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Scorer<'a>, Error> {
        let (factor, shown): (Option<Arc<dyn Factor>>, _) = match &self.source {
            None => (None, "1".to_owned()),
            Some(Source::FieldValue(source)) => (Some(Arc::new(source.bind(&binder.shard)?)), source.to_string()),
            Some(Source::Random(source)) => (Some(Arc::new(source.bind(&binder.shard)?)), "random_score".to_owned()),
            Some(Source::Decay(source)) => (Some(Arc::new(source.bind(&binder.shard)?)), source.to_string()),
        };
        Ok(Scorer {
            filter: self.filter.bind(binder)?,
            function: run::Function { factor, weight: self.weight },
            description: format!("weight {:?} * {shown}", self.weight),
        })
    }
}

/// Fails unless functions can read the field's values as numbers.
fn check_numeric(field: &Field) -> Result<(), Error> {
    if field.doc_values && (field.kind.is_date() || matches!(field.kind, FieldKind::Number(_) | FieldKind::Boolean)) {
        return Ok(());
    }
    Err(Error::QueryShard(format!("a score function needs numbers with doc values, and [{}] has none", field.name)))
}

/// A date is in milliseconds, whatever its precision.
#[inline]
fn number(kind: &FieldKind, code: u64) -> f64 {
    match kind {
        FieldKind::DateNanos(_) => (mapping::code::to_i64(code) / i64::from(NANOS_PER_MS)) as f64,
        kind => kind.to_f64(code),
    }
}
