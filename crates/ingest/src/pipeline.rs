//! A compiled pipeline, and what all processors have in common.

use analysis::preview;
use model::Kind;
use script::{Purpose, Script};
use serde_json::{Value, json};

use crate::Result;
use crate::options::Options;
use crate::processor::{self, Edit};
use crate::template::Template;

/// In one pipeline, counting those that handle failures.
const MAX_PROCESSORS: usize = 2000;

pub struct Pipeline {
    pub(crate) steps: Vec<Step>,
    pub(crate) on_failure: Vec<Step>,
}

/// One processor.
pub(crate) struct Step {
    pub(crate) kind: String,
    pub(crate) tag: Option<String>,
    pub(crate) description: Option<String>,
    /// With its source.
    pub(crate) condition: Option<(Script, Value)>,
    pub(crate) action: Action,
    pub(crate) ignore_failure: bool,
    pub(crate) on_failure: Vec<Step>,
}

pub(crate) enum Action {
    Edit(Edit),
    /// An edit of `_index`, after which no other processor runs.
    Reroute(Edit),
    Drop,
    /// Ends this pipeline, but not one that has called it.
    Terminate,
    Call {
        name: Template,
        ignore_missing: bool,
    },
    ForEach {
        field: String,
        ignore_missing: bool,
        step: Box<Step>,
    },
}

impl Pipeline {
    pub fn parse(json: &Value) -> Result<Self> {
        let mut options = Options::new("a pipeline".to_owned(), json)?;
        options.text("description")?;
        options.typed("version", "a whole number", |value| value.as_i64().or_else(|| value.as_str()?.parse().ok()))?;
        options.typed("_meta", "an object", Value::as_object)?;
        options.flag("deprecated", false)?;
        let mut parser = Parser { processors: 0 };
        let steps = options.required("processors", |options, name| parser.steps(options, name))?;
        let on_failure = parser.handlers(&mut options)?;
        options.finish().map(|()| Self { steps, on_failure })
    }
}

struct Parser {
    processors: usize,
}

impl Parser {
    fn steps(&mut self, options: &mut Options, name: &'static str) -> Result<Option<Vec<Step>>> {
        let objects = |list| Value::as_array(list).filter(|items| items.iter().all(Value::is_object));
        let Some(list) = options.typed(name, "an array of objects", objects)? else { return Ok(None) };
        let named = list.iter().filter_map(Value::as_object).flatten();
        named.map(|(kind, json)| self.step(kind, json)).collect::<Result<_>>().map(Some)
    }

    fn handlers(&mut self, options: &mut Options) -> Result<Vec<Step>> {
        match self.steps(options, "on_failure")? {
            Some(steps) if steps.is_empty() => Err(options.invalid("on_failure", "must not be empty")),
            steps => Ok(steps.unwrap_or_default()),
        }
    }

    fn step(&mut self, kind: &str, json: &Value) -> Result<Step> {
        self.processors += 1;
        if self.processors > MAX_PROCESSORS {
            return Err(Kind::Parsing.because(format_args!("a pipeline may have at most {MAX_PROCESSORS} processors")));
        }
        let shorthand = (kind == "script" && json.is_string()).then(|| json!({"source": json}));
        let owner = format!("the [{}] processor", preview(kind));
        let mut options = Options::new(owner, shorthand.as_ref().unwrap_or(json))?;
        let condition = |json: &Value| {
            let source = json.get("source").unwrap_or(json).clone();
            Script::parse(json, Purpose::Condition).map(|script| (script, source))
        };
        let step = Step {
            kind: kind.to_owned(),
            action: self.action(kind, &mut options)?,
            tag: options.text("tag")?,
            description: options.text("description")?,
            condition: options.value("if").map(condition).transpose()?,
            ignore_failure: options.flag("ignore_failure", false)?,
            on_failure: self.handlers(&mut options)?,
        };
        options.finish().map(|()| step)
    }

    fn action(&mut self, kind: &str, options: &mut Options) -> Result<Action> {
        Ok(match kind {
            "drop" => Action::Drop,
            "terminate" => Action::Terminate,
            "reroute" => Action::Reroute(processor::reroute(options)?),
            "pipeline" => Action::Call {
                name: options.required("name", Options::template)?,
                ignore_missing: options.flag("ignore_missing_pipeline", false)?,
            },
            "foreach" => {
                let (kind, json) = options.required("processor", |options, name| {
                    let only = |json| Value::as_object(json).filter(|it| it.len() == 1)?.iter().next();
                    options.typed(name, "one processor", only)
                })?;
                Action::ForEach {
                    field: options.required("field", Options::text)?,
                    ignore_missing: options.flag("ignore_missing", false)?,
                    step: self.step(kind, json)?.into(),
                }
            }
            _ => Action::Edit(processor::build(kind, options)?),
        })
    }
}
