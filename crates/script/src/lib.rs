//! The everyday part of Painless: expressions, assignments and `if`, over JSON.
//!
//! It has no loops and no functions, so a script ends after at most one step for each of its operators. Whatever else
//! Painless has is refused by name when the script is compiled.

mod function;
mod heap;
mod method;
mod operator;
mod parse;
mod print;
mod run;
#[cfg(test)]
mod tests;
mod token;
mod tree;
mod value;

use std::sync::Arc;

use model::{Failure, Kind};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

pub use self::print::print;
use self::run::Run;
use self::tree::Program;
use self::value::Value;

const MAX_SOURCE_BYTES: usize = 65_535;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The JSON around the source is wrong.
    #[error("{0}")]
    Definition(String),
    #[error("cannot compile the script: {problem}, at [{near}]")]
    Compile { problem: String, near: String },
    #[error("the script failed: {0}")]
    Run(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Definition(_) => Kind::IllegalArgument.because(error),
            Error::Compile { .. } | Error::Run(_) => Kind::Script.because(error),
        }
    }
}

type Result<T, E = Error> = std::result::Result<T, E>;

/// What a script is for, which says what it may read and change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// It changes `ctx`.
    Edit,
    /// It reads `ctx`, and changes nothing.
    Condition,
    /// It has only `params`.
    Formula,
}

/// A compiled script with its parameters. Cheap to clone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Script(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    source: String,
    purpose: Purpose,
    params: Json,
    program: Program,
}

impl Script {
    /// Takes a script as requests give it: its source, or an object with `source`, `params` and `lang`.
    pub fn parse(json: &Json, purpose: Purpose) -> Result<Self> {
        let wrong = |problem: String| Err(Error::Definition(problem));
        let (mut source, mut params) = (json.as_str(), Map::new());
        for (key, value) in json.as_object().into_iter().flatten() {
            match (key.as_str(), value) {
                ("source" | "inline", Json::String(text)) => source = Some(text),
                ("params", Json::Object(given)) => params = given.clone(),
                ("params", Json::Null) => {}
                ("lang", lang) if lang == "painless" => {}
                ("lang", lang) => return wrong(format!("the script language {lang} is not supported")),
                ("source" | "inline" | "params", _) => return wrong(format!("a script's [{key}] has the wrong type")),
                ("id", _) => return wrong("stored scripts are not supported: give [source] instead of [id]".into()),
                _ => return wrong(format!("a script does not support [{key}]")),
            }
        }
        let Some(source) = source else { return wrong("a script needs a [source]".into()) };
        Self::compile(source.to_owned(), params.into(), purpose)
    }

    fn compile(source: String, params: Json, purpose: Purpose) -> Result<Self> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(Error::Definition(format!("a script may have at most {MAX_SOURCE_BYTES} bytes")));
        }
        let program = parse::program(&source, purpose)?;
        Ok(Self(Arc::new(Compiled { source, purpose, params, program })))
    }

    /// Lets the script change `ctx`. After an error it is as it was.
    pub fn edit(&self, ctx: &mut Json) -> Result<()> {
        self.edited(ctx).map(|edited| *ctx = edited)
    }

    /// What the script makes of `ctx`.
    pub fn edited(&self, ctx: &Json) -> Result<Json> {
        let mut run = Run::new(&self.0.program, &self.0.params, ctx)?;
        run.finish()?;
        run.into_ctx()
    }

    /// Whether a condition holds for `ctx`.
    pub fn holds_for(&self, ctx: &Json) -> Result<bool> {
        Run::reading(&self.0.program, &self.0.params, ctx).finish()?.truth()
    }

    /// A formula's number, or `None` for null, with some more `params`.
    pub fn number_with(&self, numbers: &[(&str, Option<f64>)]) -> Result<Option<f64>> {
        match self.formula(numbers)? {
            Value::Null => Ok(None),
            value => value.double().map(Some),
        }
    }

    /// Whether a formula holds, with some more `params`.
    pub fn holds_with(&self, numbers: &[(&str, Option<f64>)]) -> Result<bool> {
        self.formula(numbers)?.truth()
    }

    fn formula<'a>(&'a self, numbers: &[(&'a str, Option<f64>)]) -> Result<Value<'a>> {
        let mut run = Run::new(&self.0.program, &self.0.params, &Json::Null)?;
        numbers
            .iter()
            .try_for_each(|&(name, number)| run.set_param(name, number.map_or(Value::Null, Value::Double)))?;
        run.finish()
    }
}

impl PartialEq for Script {
    fn eq(&self, other: &Self) -> bool {
        (&self.0.source, &self.0.params, self.0.purpose) == (&other.0.source, &other.0.params, other.0.purpose)
    }
}

/// A script between nodes, with its parameters as JSON text.
#[derive(Serialize, Deserialize)]
struct Stored(String, String, Purpose);

impl From<Script> for Stored {
    fn from(Script(script): Script) -> Self {
        Self(script.source.clone(), script.params.to_string(), script.purpose)
    }
}

impl TryFrom<Stored> for Script {
    type Error = Error;

    fn try_from(Stored(source, params, purpose): Stored) -> Result<Self> {
        let params = serde_json::from_str(&params).map_err(|error| Error::Definition(error.to_string()))?;
        Self::compile(source, params, purpose)
    }
}

fn failed<T>(problem: impl ToString) -> Result<T> {
    Err(Error::Run(problem.to_string()))
}
