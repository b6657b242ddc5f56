//! Moves in from another cluster: its indices and data streams, and the definitions that they and later ones need.
//!
//! Pipelines and policies come first, since settings name them. Templates follow the plain indices, which they would
//! otherwise change, and precede the data streams, which are made from them. One failure does not stop the rest.

mod check;
mod definitions;
mod held;
mod index;
mod selection;
mod stream;

use anyhow::{Context, Result, ensure};
use model::Section;
use model::settings::{IndexSettings, flatten};
use serde_json::Value;

use self::definitions::Definition;
use self::index::Job;
use self::selection::Selection;
use crate::access::Access;
use crate::client::{Client, path, segment, status_of};
use crate::options::Import;

/// The two clusters.
struct Ends<'a> {
    options: &'a Import,
    from: Client,
    to: Client,
}

/// Prints what became of each thing, and remembers what failed.
#[derive(Default)]
struct Summary {
    failed: Vec<String>,
}

pub(crate) fn run(options: &Import, source: &Access) -> Result<()> {
    let (from, to) = (Client::new(source, options.pace)?, Client::new(&options.access, options.pace)?);
    let (ends, mut summary) = (Ends { options, from, to }, Summary::default());
    let selection = Selection::read(&ends.from, options.index.as_deref())?;
    let definitions = match options.copy.skip_definitions {
        true => Vec::new(),
        false => definitions::read(&ends, &selection, &mut summary)?,
    };
    if options.copy.check {
        check::run(&ends, &selection, &definitions, &mut summary);
        ensure!(summary.failed.is_empty(), "these would be refused: {}", summary.failed.join(", "));
        return Ok(());
    }

    let is_template = |definition: &&Definition| ![Section::Pipeline, Section::Policy].contains(&definition.section);
    for definition in definitions.iter().filter(|definition| !is_template(definition)) {
        summary.note(definition, definition.copy(&ends.to));
    }
    for (name, original) in &selection.indices {
        summary.note(name, Job::new(&ends, name, original).copy());
    }
    for definition in definitions.iter().filter(is_template) {
        summary.note(definition, definition.copy(&ends.to));
    }
    for stream in &selection.streams {
        let outcome = stream.copy(&ends, &mut summary);
        summary.note(stream, outcome);
    }
    let mut copied = selection.indices.keys().filter(|name| !summary.failed.contains(name));
    if let Some(name) = copied.find(|name| ends.to.keeps_for_stream(name)) {
        eprintln!(
            "warning: a new name like [{name}] becomes a data stream, which takes only `create`. To go on writing plain \
             indices, put an index template of a higher priority for them."
        );
    }
    ensure!(summary.failed.is_empty(), "not copied whole: {}. The same command resumes", summary.failed.join(", "));
    Ok(())
}

impl Summary {
    fn note(&mut self, subject: impl ToString, outcome: Result<String>) {
        let subject = subject.to_string();
        match outcome {
            Ok(done) => println!("{subject}: {done}."),
            Err(error) => {
                eprintln!("{subject}: {error:#}");
                self.failed.push(subject);
            }
        }
    }
}

impl Client {
    /// Null if there is no such thing, or no such API.
    fn look_up(&self, path: &str) -> Result<Value> {
        match self.get(path) {
            Err(error) if matches!(status_of(&error), Some(400 | 404 | 405)) => Ok(Value::Null),
            reply => reply,
        }
    }

    /// What templates would give a new index.
    fn simulate_index(&self, name: &str) -> Result<Value> {
        self.json("POST", &format!("/_index_template/_simulate_index/{}", segment(name)), &Value::Null)
    }

    /// Gives an index or a data stream the `aliases` of its description.
    fn add_aliases(&self, name: &str, description: &Value) -> Result<()> {
        for (alias, options) in members(&description["aliases"]) {
            let added = self.json("PUT", &alias_path(name, alias), options);
            added.with_context(|| format!("its documents are copied, but not its alias [{alias}]"))?;
        }
        Ok(())
    }

    /// Whether the template for a name makes data streams. False if the cluster does not say.
    fn keeps_for_stream(&self, name: &str) -> bool {
        self.simulate_index(name).is_ok_and(|met| met["template"]["mappings"].get("_data_stream_timestamp").is_some())
    }
}

fn alias_path(name: &str, alias: &str) -> String {
    path(name, &format!("/_alias/{}", segment(alias)))
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// Settings by their full names, however they were nested.
fn flat(settings: &Value) -> serde_json::Map<String, Value> {
    flatten(settings).into_iter().flatten().map(|(name, text)| (IndexSettings::qualified(&name), text.into())).collect()
}
