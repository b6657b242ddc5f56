//! Takes one document through pipelines: conditions, calls, loops and the handling of failures.

use std::sync::Arc;

use analysis::preview;
use model::Failure;
use serde_json::{Map, Value};

use crate::document::{Document, mistyped};
use crate::pipeline::{Action, Pipeline, Step};
use crate::{Result, fault};

/// Pipelines that each call the next one twice would otherwise take for ever.
const MAX_STEPS: usize = 1_000_000;
/// Of calls, loops and handlers inside each other.
const MAX_NESTING: usize = 100;

/// Where a run finds the pipelines that are called by name.
pub trait Pipelines {
    fn find(&self, name: &str) -> Result<Option<Arc<Pipeline>>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Kept,
    /// It starts over with the default pipeline of its new index.
    Rerouted,
    Dropped,
}

/// What became of a processor, for a verbose simulation.
pub(crate) enum Event<'a> {
    Skipped,
    /// Calls and loops are shown before the processors inside them.
    Entered,
    Done(&'a Document),
    Dropped,
    Ignored(&'a Failure, &'a Document),
    Failed(&'a Failure),
}

type Watcher<'a> = &'a mut dyn FnMut(&Step, Event);

/// The passage of one document.
pub struct Run<'a> {
    pipelines: &'a dyn Pipelines,
    pub(crate) watcher: Option<Watcher<'a>>,
    /// The pipelines that are running, the outermost first.
    calls: Vec<String>,
    steps: usize,
    nesting: usize,
}

enum Flow {
    Next,
    Terminate,
    End(Fate),
}

/// A failure, and the processor that it came from.
struct Raised {
    failure: Failure,
    kind: String,
    tag: Option<String>,
    pipeline: Option<String>,
}

type Outcome = Result<Flow, Box<Raised>>;

impl<'a> Run<'a> {
    pub fn new(pipelines: &'a dyn Pipelines) -> Self {
        Self { pipelines, watcher: None, calls: Vec::new(), steps: 0, nesting: 0 }
    }

    pub fn named(&mut self, name: &str, document: &mut Document) -> Result<Fate> {
        let pipeline = self.pipelines.find(name)?.ok_or_else(|| unknown(name))?;
        self.through(name, &pipeline, document)
    }

    pub fn through(&mut self, name: &str, pipeline: &Pipeline, document: &mut Document) -> Result<Fate> {
        let outcome = self.pipeline(name, pipeline, document);
        // No handler makes up for a document that has used up its steps or its bytes.
        self.check_limits().and(document.check_size())?;
        Ok(if let Flow::End(fate) = outcome.map_err(|raised| raised.failure)? { fate } else { Fate::Kept })
    }

    fn check_limits(&self) -> Result<()> {
        if self.steps > MAX_STEPS {
            return Err(fault(format_args!("one document may pass at most {MAX_STEPS} processors")));
        }
        if self.nesting > MAX_NESTING {
            return Err(fault(format_args!("pipelines, loops and handlers may nest at most {MAX_NESTING} deep")));
        }
        Ok(())
    }

    fn pipeline(&mut self, name: &str, pipeline: &Pipeline, document: &mut Document) -> Outcome {
        self.calls.push(name.to_owned());
        let outer = swap(document, "pipeline", Some(name.into()));
        let outcome = self.steps(&pipeline.steps, document);
        let outcome = outcome.or_else(|raised| self.handle(raised, &pipeline.on_failure, document));
        swap(document, "pipeline", outer);
        self.calls.pop();
        outcome.map(|flow| if let Flow::Terminate = flow { Flow::Next } else { flow })
    }

    fn steps(&mut self, steps: &[Step], document: &mut Document) -> Outcome {
        for step in steps {
            match self.step(step, document)? {
                Flow::Next => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    fn step(&mut self, step: &Step, document: &mut Document) -> Outcome {
        (self.steps, self.nesting) = (self.steps + 1, self.nesting + 1);
        let outcome = match self.check_limits().and_then(|()| self.act(step, document)) {
            Ok(outcome) => outcome,
            Err(failure) => {
                let event =
                    if step.ignore_failure { Event::Ignored(&failure, document) } else { Event::Failed(&failure) };
                self.tell(step, event);
                let (kind, tag, pipeline) = (step.kind.clone(), step.tag.clone(), self.calls.last().cloned());
                Err(Box::new(Raised { failure, kind, tag, pipeline }))
            }
        };
        let outcome = match outcome {
            Err(_) if step.ignore_failure => Ok(Flow::Next),
            Err(raised) => self.handle(raised, &step.on_failure, document),
            flow => flow,
        };
        self.nesting -= 1;
        outcome
    }

    /// Fails for the processor itself. The outcome inside is that of the processors that it runs.
    fn act(&mut self, step: &Step, document: &mut Document) -> Result<Outcome> {
        if let Some((condition, _)) = &step.condition
            && !condition.holds_for(&document.ctx)?
        {
            self.tell(step, Event::Skipped);
            return Ok(Ok(Flow::Next));
        }
        let flow = match &step.action {
            Action::Edit(edit) => edit(document).map(|()| Flow::Next)?,
            Action::Reroute(edit) => edit(document).map(|()| Flow::End(Fate::Rerouted))?,
            Action::Terminate => Flow::Terminate,
            Action::Drop => Flow::End(Fate::Dropped),
            Action::Call { name, ignore_missing } => {
                return self.call(step, &name.render(document)?, *ignore_missing, document);
            }
            Action::ForEach { field, ignore_missing, step: inner } => {
                let items = document.input(field, *ignore_missing)?.cloned();
                self.tell(step, Event::Entered);
                return items.map_or(Ok(Ok(Flow::Next)), |items| self.for_each(inner, field, items, document));
            }
        };
        self.tell(step, if let Flow::End(Fate::Dropped) = flow { Event::Dropped } else { Event::Done(document) });
        Ok(Ok(flow))
    }

    fn call(&mut self, step: &Step, name: &str, ignore_missing: bool, document: &mut Document) -> Result<Outcome> {
        if self.calls.iter().any(|running| running == name) {
            return Err(fault(format_args!("Cycle detected for pipeline: {name}")));
        }
        let pipeline = self.pipelines.find(name)?;
        if pipeline.is_none() && !ignore_missing {
            return Err(unknown(name));
        }
        self.tell(step, Event::Entered);
        Ok(pipeline.map_or(Ok(Flow::Next), |pipeline| self.pipeline(name, &pipeline, document)))
    }

    /// The processor sees each item as `_ingest._value`, and each key of an object as `_ingest._key`.
    fn for_each(&mut self, step: &Step, field: &str, items: Value, document: &mut Document) -> Result<Outcome> {
        let is_array = items.is_array();
        let entries: Vec<(Option<Value>, Value)> = match items {
            Value::Array(items) => items.into_iter().map(|item| (None, item)).collect(),
            Value::Object(members) => members.into_iter().map(|(key, item)| (Some(key.into()), item)).collect(),
            _ => return Err(mistyped(field, "an array or an object")),
        };
        let (mut items, mut members) = (Vec::new(), Map::new());
        for (key, item) in entries {
            let outer_key = key.map(|key| swap(document, "_key", Some(key)));
            let outer_item = swap(document, "_value", Some(item));
            let outcome = self.step(step, document);
            let item = swap(document, "_value", outer_item).unwrap_or_default();
            let key = outer_key.and_then(|outer| swap(document, "_key", outer));
            match (outcome, key) {
                (Ok(Flow::Next), _) if is_array => items.push(item),
                (Ok(Flow::Next), Some(Value::String(key))) if !key.is_empty() => drop(members.insert(key, item)),
                (Ok(Flow::Next), _) => {}
                (outcome, _) => return Ok(outcome),
            }
        }
        document.set(field, if is_array { items.into() } else { members.into() }).map(|()| Ok(Flow::Next))
    }

    fn handle(&mut self, raised: Box<Raised>, handlers: &[Step], document: &mut Document) -> Outcome {
        if handlers.is_empty() {
            return Err(raised);
        }
        let Raised { failure, kind, tag, pipeline } = *raised;
        let facts = [
            ("on_failure_message", failure.reason.into()),
            ("on_failure_processor_type", kind.into()),
            ("on_failure_processor_tag", tag.into()),
            ("on_failure_pipeline", pipeline.into()),
        ];
        let outer = facts.map(|(key, fact)| (key, swap(document, key, Some(fact))));
        let outcome = self.steps(handlers, document);
        outer.into_iter().for_each(|(key, fact)| drop(swap(document, key, fact)));
        outcome
    }

    fn tell(&mut self, step: &Step, event: Event) {
        if let Some(watcher) = &mut self.watcher {
            watcher(step, event);
        }
    }
}

/// Puts or removes a member of `_ingest`, and returns what was there.
fn swap(document: &mut Document, key: &str, value: Option<Value>) -> Option<Value> {
    let members = document.ingest.as_object_mut()?;
    match value {
        Some(value) => members.insert(key.to_owned(), value),
        None => members.swap_remove(key),
    }
}

fn unknown(name: &str) -> Failure {
    fault(format_args!("pipeline with id [{}] does not exist", preview(name)))
}
